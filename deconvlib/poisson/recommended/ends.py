"""Ends that nearly meet.

Classes and visits cut the line at points where some intervals end and others begin. People often
write such a point down in two ways: one class is "5 to 9" and the next "10 to 14", or both
intervals take in the day of a visit. Left as it is, a sliver between two would seem empty, and an
overlap would seem full. The fit would answer with peaks, and more events would only sharpen them.
Classes that hardly overlap are simply made to meet. Times between visits need a `recount`.
"""

import numpy as np

from deconvlib._arrays import Array

SURE = 3.0  # standard errors by which a guess about the records must win
UNEVEN = 0.1  # of its step: how much a grid may vary, as the months do
_NEARLY = 0.25  # of the distance between two classes: by less, they neither overlap nor lie apart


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
