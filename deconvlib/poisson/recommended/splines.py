"""Cubic B-splines, and where their knots go.

The knots only set how fine the fit can be; the penalty decides how fine it is. So there are more
than a smooth curve needs, and more again wherever the events crowd or thin out abruptly. That is
what keeps a narrow peak on a long chromosome, at a cost in proportion to the events. These
are the first knots; the `check` adds more if the fit turns out to need them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from deconvlib._arrays import Array
from deconvlib._compile import compiled

CELLS = 4  # integration cells between two knots
_FEWEST = 12  # gaps between knots, enough for a hump or two
_EVEN_SHARE = 0.4  # of the first knots are spread evenly, so that empty stretches have some
_EVENTS_PER_KNOT = 3  # a finer spline could only follow single events
_KNOTS_PER_ROOT = 5  # times the root of the count; a smooth fit uses about the fifth root
_FALSE_ALARMS = 0.2  # expected of chance at each length of run; each would let in a needless bend
_MOST_IN_A_VOID = 16  # knots between two midpoints, where the events can tell them little
_GRADE = 4.1  # the most by which a gap may exceed its neighbour; not 4, which halving hits exactly


def place_knots(y: Array, count: int, closest: float) -> Array:
    """Knots on [0, 1] for `count` events at the sorted distinct `y`, at least `closest` apart."""
    total = min(_FEWEST + count / _EVENTS_PER_KNOT, _KNOTS_PER_ROOT * np.sqrt(count) + _FEWEST)
    following = (1 - _EVEN_SHARE) * min(total, y.size)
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


@dataclass(frozen=True, eq=False)
class Basis:
    """Cubic B-splines on increasing `knots` from 0 to 1."""

    knots: Array

    @property
    def size(self) -> int:
        """The number of splines."""
        return self.knots.size + 2

    @property
    def cells(self) -> int:
        """The number of cells on which the intensity is integrated."""
        return CELLS * (self.knots.size - 1)

    @property
    def cell_edges(self) -> Array:
        """Where those cells begin and end."""
        return np.interp(np.arange(self.cells + 1) / CELLS, np.arange(self.knots.size), self.knots)

    @cached_property
    def padded_knots(self) -> Array:
        """The knots, carried on past each end at the same spacing."""
        before = self.knots[1] * np.arange(-3, 0)
        after = 1 + (1 - self.knots[-2]) * np.arange(1, 4)
        return np.concatenate([before, self.knots, after])

    def in_cells(self, u: Array) -> Array:
        """How many cells lie to the left of each u, with a fraction for the one that holds it."""
        return np.interp(u, self.knots, CELLS * np.arange(self.knots.size, dtype=float))

    def at(self, u: Array) -> tuple[Array, Array]:
        """The values of the four splines that are not zero at each u, and the first one's index."""
        first = np.searchsorted(self.knots[1:-1], u, side="right")
        return _de_boor(u, first, self.padded_knots), first

    def differences(self, order: int) -> Array:
        """Weights for that derivative's coefficients, scaled so squares sum to an integral."""
        t = self.padded_knots
        rows = np.ones((self.size, 1))
        for k in range(1, order + 1):
            lengths = (t[4 : t.size - k] - t[k:-4]) / (4 - k)
            change = np.zeros((lengths.size, k + 1))
            change[:, 1:] = rows[1:]
            change[:, :-1] -= rows[:-1]
            rows = change / lengths[:, None]
        return rows * np.sqrt(lengths)[:, None]


@compiled
def _de_boor(u: Array, first: Array, t: Array) -> Array:
    """Raise the degree from 0 to 3: each spline is shared between the two of the next degree."""
    values = np.ones((u.size, 4))
    for i in range(u.size):
        gap = first[i] + 3
        for degree in range(1, 4):
            carried = 0.0
            for k in range(degree):
                low, high = t[gap + k + 1 - degree], t[gap + k + 1]
                part = values[i, k] / (high - low)
                values[i, k] = carried + (high - u[i]) * part
                carried = (u[i] - low) * part
            values[i, degree] = carried
    return values
