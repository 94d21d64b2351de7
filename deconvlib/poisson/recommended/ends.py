r"""Ends that nearly meet.

Classes and visits cut the line at points where some intervals end and others begin. People often
write such a point down in two ways: one class is "5 to 9" and the next "10 to 14", or both
intervals take in the day of a visit. Left as it is, a sliver between two would seem empty, and an
overlap would seem full. The fit would answer with peaks, and more events would only sharpen them.
"""

import numpy as np

from deconvlib._arrays import Array

UNEVEN = 0.1  # of its step: how much a grid may vary, as the months do
_NEARLY = 0.25  # of the distance between two classes: by less, they neither overlap nor lie apart
_SURE = 3.0  # standard errors by which a miscount must win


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
    """The intervals, one step wider or narrower if ends on a lattice clearly meet better so.

    Ends that slide have no best lag, and stay as they are.
    """
    distinct, index = np.unique([y - a, y + a], return_inverse=True)
    gaps = np.diff(distinct, prepend=-np.inf)
    if not (step := rough_step(distinct[gaps > tolerance])):
        return y, a
    # No lag is above 2, so longer gaps are closed up, and the lattice is padded by as much.
    steps = np.rint(gaps / step).clip(max=3)
    first, last = np.cumsum(steps, dtype=int)[index]
    # Spread over its interval, an event steps the intensity up at one end and down at the other.
    height = (2 * a > 1.5 * step) / np.maximum(2 * a, step)  # in one step, it meets only itself
    ups, downs = (np.bincount(end, counts * height, last.max() + 3) for end in (first, last))
    # How well they cancel, if the steps up come `lag` later. Each meeting is counted twice.
    meetings = {lag: height * (ups[last + lag] + downs[first - lag]) for lag in range(-2, 3)}
    for lag in 1, -1:
        leads = meetings[lag] - [meetings[lag - 1], meetings[lag + 1]]
        if np.all(leads @ counts / 2 > _SURE * np.sqrt(leads**2 @ counts)):
            # None narrows to less than a step, nor at the outermost ends, which meet nothing.
            moves = (lag > 0) | (height > 0) & np.array([first > first.min(), last < last.max()])
            before, after = moves * lag * step / 2
            return y + (after - before) / 2, a + (after + before) / 2
    return y, a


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
