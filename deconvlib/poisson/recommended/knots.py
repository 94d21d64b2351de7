"""Where the knots go.

They only set how fine the fit can be; the penalty decides how fine it is. So there are more
than a smooth curve needs, and more again wherever the events crowd or thin out abruptly. That is
what keeps a narrow peak on a long chromosome, at a cost in proportion to the events. These
are the first knots; the `check` adds more if the fit turns out to need them.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from deconvlib._arrays import Array
from deconvlib.poisson.recommended.sample import Sample

_FEWEST = 12  # gaps between knots, enough for a hump or two
_EVEN_SHARE = 0.4  # of the first knots are spread evenly, so that empty stretches have some
_EVENTS_PER_KNOT = 3  # a finer spline could only follow single events
_KNOTS_PER_ROOT = 5  # times the root of the count; a smooth fit uses about the fifth root
_FALSE_ALARMS = 0.2  # expected of chance at each length of run; each would let in a needless bend
_MOST_IN_A_VOID = 16  # knots between two midpoints, where the events can tell them little
_GRADE = 4.1  # the most by which a gap may exceed its neighbour; not 4, which halving hits exactly
_KNOTS_PER_INTERVAL = 32  # the blur leaves nothing finer, and the cost grows as its square
_FEWEST_ON_GRID = 240  # events' worth of knots for a few classes, so that the band can widen inside
_OPEN = 1 / 8  # of the span of the other ends: how much of an open interval's far part counts


def first_knots(sample: Sample, domain: tuple[float, float]) -> Array:
    """Knots from 0 to 1, which stand for the ends of the domain."""
    sample = _closed_up(sample)
    low, high = domain
    length = high - low
    first, last = np.searchsorted(sample.midpoints, [low + 1e-12 * length, high - 1e-12 * length])
    inside = (sample.midpoints[first:last] - low) / length if last > first else np.array([0.5])
    count = sample.midpoints.size
    if not sample.copies:
        count = max(count, min(sample.count, _FEWEST_ON_GRID))
    # The wide intervals set the cost, but must not hide what the narrow half can resolve.
    typical = sample.width_quantiles / length
    closest = max(min(2 * typical[90] / _KNOTS_PER_INTERVAL, typical[50] / 2), 1e-12)
    if sample.step and not sample.tiles:
        closest = max(closest, sample.step / length)  # or the fit ripples with the lattice
    return _placed(inside, count, closest)


def _closed_up(sample: Sample) -> Sample:
    """The sample with its open intervals shortened.

    Where one was closed says nothing of the events. Its midpoint would draw the knots away from the
    other ends, and its width would keep them too far apart there.
    """
    if sample.a.ndim == 0:
        return sample
    starts, ends = sample.y - sample.a, sample.y + sample.a
    last, after = _last_void(starts, ends)
    first, before = _last_void(-ends, -starts) * [-1, 1]
    room = _OPEN * (last - first)
    if not 0 < room < max(before, after):
        return sample
    starts += (starts < first) * max(before - room, 0)
    ends -= (ends > last) * max(after - room, 0)
    y = (starts + ends) / 2
    midpoints = first + room * np.unique(np.round((y - first) / room, 9))
    return replace(sample, y=y, a=(ends - starts) / 2, midpoints=midpoints)


def _last_void(starts: Array, ends: Array) -> Array:
    """The place and the length of the widest gap between ends, after the last start."""
    last = starts.max()
    beyond = np.sort(np.append(ends[ends >= last], last))
    gaps = np.diff(beyond)
    return np.array([beyond[gaps.argmax()], gaps.max()])


def _placed(y: Array, count: int, closest: float) -> Array:
    """Knots on [0, 1] for `count` events at the sorted distinct `y`, at least `closest` apart."""
    total = min(_FEWEST + count / _EVENTS_PER_KNOT, _KNOTS_PER_ROOT * np.sqrt(count) + _FEWEST)
    following = (1 - _EVEN_SHARE) * min(total, count)
    # Runs of events are counted off from each end in turn, so that left and right are alike.
    ranks, from_left = _knots_by_rank(y, following / y.size)
    mirrored, from_right = _knots_by_rank(-y[::-1], following / y.size)
    both = np.union1d(ranks, y.size - 1 - mirrored)
    running = np.interp(both, ranks, from_left) - np.interp(y.size - 1 - both, mirrored, from_right)
    marks = np.concatenate([[0], y[both], [1]])
    lengths = np.diff(marks)
    wanted = np.minimum(_EVEN_SHARE * total * lengths, _MOST_IN_A_VOID)
    wanted[1:-1] += np.diff(running) / 2
    return spread_knots(marks, np.minimum(wanted, lengths / closest), min(_FEWEST, 1 / closest))


def spread_knots(marks: Array, wanted: Array, fewest: float = 0) -> Array:
    """Knots from 0 to 1, with about as many between each two `marks` as are `wanted`."""
    running = np.append(0, np.cumsum(wanted))
    gaps = max(int(running[-1] + 0.499), int(fewest + 1e-6), 2)
    knots = np.interp(np.arange(gaps + 1) * (running[-1] / gaps), running, marks)
    knots[[0, -1]] = 0, 1
    return _graded(knots)


def _knots_by_rank(y: Array, least: float) -> tuple[Array, Array]:
    """Ranks that cut y into runs, and the number of knots that the events deserve up to each.

    Under a level intensity, the ratio of the lengths of two runs of $k$ events has the law
    $F(2k, 2k)$. Where two runs in a row differ by more than that allows, they and their neighbours
    get four knots each.
    """
    run = 4
    ranks = np.append(np.arange(0, y.size - 1, run), y.size - 1)
    per_event = np.full(ranks.size - 1, least)
    while 4 / run > least and y.size > 2 * run:
        ratios = np.diff(np.log(np.diff(y[::run])))
        limit = special.fdtri(2 * run, 2 * run, 1 - _FALSE_ALARMS / (2 * ratios.size))
        abrupt = np.flatnonzero(np.abs(ratios) > np.log(limit))
        near = (run // 4) * abrupt[:, None] + np.arange(-run // 4, 3 * run // 4)
        near = near.clip(0, per_event.size - 1)
        per_event[near] = np.maximum(per_event[near], min(4 / run, 1 / 2))
        run *= 2
    # Elsewhere, a few marks to a knot are enough to follow the events.
    refined = per_event > least
    keep = refined | np.append(True, refined[:-1])
    keep[:: max(int(1 / (16 * least)), 1)] = True
    ranks = np.append(ranks[:-1][keep], y.size - 1)
    return ranks, np.append(0, np.cumsum(per_event[keep] * np.diff(ranks)))


def _graded(knots: Array) -> Array:
    """Halve any gap far longer than its neighbour, so that a fit can fall away beside a cluster."""
    while True:
        gaps = np.diff(knots)
        padded = np.concatenate([[np.inf], gaps, [np.inf]])
        long = (gaps > _GRADE * np.minimum(padded[:-2], padded[2:])) & (gaps > 1e-13)
        if not long.any():
            return knots
        knots = np.sort(np.concatenate([knots, knots[:-1][long] + gaps[long] / 2]))
