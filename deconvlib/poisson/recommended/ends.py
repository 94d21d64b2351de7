r"""Ends that nearly meet.

Classes and visits cut the line at points where some intervals end and others begin. People often
write such a point down in two ways: one class is "5 to 9" and the next "10 to 14", or both
intervals take in the day of a visit. Left as it is, a sliver between two would seem empty, and an
overlap would seem full. The fit would answer with peaks, and more events would only sharpen them.
"""

import numpy as np

from deconvlib._arrays import Array

SURE = 3.0  # standard errors by which a guess about the records must win
UNEVEN = 0.1  # of its step: how much a grid may vary, as the months do
_NEARLY = 0.25  # of the distance between two classes: by less, they neither overlap nor lie apart
_TAIL = 0.01  # of the events, at each end, where intervals need not meet
_ROUNDS = 60  # of EM, for a rough intensity; with 8, what is left of its start passes for misfit


def are_apart(y: Array, a: Array) -> bool:
    """Whether the intervals have some width, and hardly overlap."""
    order = np.argsort(y)
    a = np.broadcast_to(a, y.shape)[order]
    return bool(a.min() > 0 and np.all(np.diff(y[order]) >= (1 - _NEARLY) * (a[1:] + a[:-1])))


def rough_step(ordered: Array) -> float:
    """The step of which most gaps are nearly whole multiples, or 0."""
    gaps = np.diff(ordered)
    if gaps.size < 3:
        return 0.0
    steps = gaps / np.quantile(gaps, 0.25, method="lower")
    whole = (np.abs(steps - steps.round()) < UNEVEN) & (steps > 0.5)
    return float(gaps[whole].sum() / steps[whole].round().sum()) if whole.mean() >= 0.8 else 0.0


def recounted(y: Array, a: Array, counts: Array, tolerance: float) -> tuple[Array, Array]:
    """The intervals, one step wider or narrower if ends on a lattice clearly meet better so."""
    distinct, index = np.unique([y - a, y + a], return_inverse=True)
    gaps = np.diff(distinct, prepend=-np.inf)
    if not (step := rough_step(distinct[gaps > tolerance])):
        return y, a
    steps = np.rint(gaps / step).clip(max=3)  # a longer gap is more than any lag, and is closed up
    first, last = np.cumsum(steps, dtype=int)[index]
    long = last > first + 1  # an interval of one step would meet itself
    if not (lag := _best_lag(first[long], last[long], counts[long], a[long])):
        return y, a
    # The shape of the intensity alone can suggest a lag. So the lag must also mend a misfit.
    as_written = _misfit(first, last, counts)
    if as_written - _misfit(first, last + lag, counts) < SURE * np.sqrt(2 * as_written):
        return y, a
    inner = np.array([first > first.min(), last < last.max()])  # the outermost ends meet nothing
    before, after = lag * step / 2 * ((lag > 0) | (inner & long))
    return y + (after - before) / 2, a + (after + before) / 2


def _best_lag(first: Array, last: Array, counts: Array, a: Array) -> int:
    """1 or -1 if intervals begin that many steps after others end. Ends that slide give 0."""
    # Spread over its interval, an event steps the intensity up at one end and down at the other.
    size = last.max(initial=0) + 3
    ups, downs = (np.bincount(end, counts / a, size) for end in (first, last))
    # How well they cancel at each lag. Each meeting is counted twice.
    meetings = {lag: (ups[last + lag] + downs[first - lag]) / a for lag in range(-2, 3)}
    for lag in 1, -1:
        leads = meetings[lag] - [meetings[lag - 1], meetings[lag + 1]]
        if np.all(leads @ counts / 2 > SURE * np.sqrt(leads**2 @ counts)):
            return lag
    return 0


def _misfit(first: Array, last: Array, counts: Array) -> float:
    r"""Pearson's $\chi^2$ between the intervals that begin at each point and those that end there.

    Give an event the weight $1 / \Lambda(I)$. On average, the weights of the intervals over any
    point sum to 1. So as much weight must begin at a point as ends there.
    """
    last = np.maximum(last, first + 1)
    masses = np.ones(last.max() + 1)
    for _ in range(_ROUNDS):
        before = np.cumsum(masses) - masses
        weights = 1 / np.maximum(before[last] - before[first], 1e-9)
        surplus = np.bincount(first, counts * weights, masses.size)
        surplus -= np.bincount(last, counts * weights)
        masses *= np.cumsum(surplus)
    noise = np.bincount(np.append(first, last), np.tile(counts * weights**2, 2))
    # That needs events on both sides. Before the first event, intervals can only begin.
    low = np.quantile(last, _TAIL, weights=counts, method="inverted_cdf")
    high = np.quantile(first, 1 - _TAIL, weights=counts, method="inverted_cdf")
    inner = slice(low, high + 1)
    return float(np.sum(surplus[inner] ** 2 / (noise[inner] + 1e-300)))


def make_meet(y: Array, a: Array, chosen: Array, window: tuple[float, float]) -> None:
    """Move the ends of classes that nearly meet, such as months of 30.4 days, until they do."""
    rows = np.flatnonzero(chosen)[np.argsort(y[chosen])]
    if rows.size < 2 or not are_apart(y[rows], a[rows]):
        return
    spaces = np.diff(y[rows]) - a[rows[1:]] - a[rows[:-1]]
    near = np.abs(spaces) <= _NEARLY * np.diff(y[rows])
    usual = np.median(spaces[near]) if near.any() else 0
    growth = np.concatenate([[usual], np.where(near, spaces, usual), [usual]]) / 2
    outer = rows[[0, -1]]
    slivers = (y[outer] - window) * [1, -1] - a[outer]
    growth[[0, -1]] = np.maximum(
        usual / 2, np.where(slivers < _NEARLY * a[outer], slivers, -np.inf)
    )
    y[rows] += np.diff(growth) / 2
    a[rows] += (growth[1:] + growth[:-1]) / 2
