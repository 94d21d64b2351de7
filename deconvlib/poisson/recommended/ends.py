"""Ends that nearly meet.

Classes and visits cut the line at points where some intervals end and others begin. People often
write such a point down in two ways: one class is "5 to 9" and the next "10 to 14", or both
intervals take in the day of a visit. Left as it is, a sliver between two would seem empty, and an
overlap would seem full. The fit would answer with peaks, and more events would only sharpen them.
Classes that hardly overlap are simply made to meet. Times between visits need a `recount`.
"""

from typing import NamedTuple

import numpy as np

from deconvlib._arrays import Array

SURE = 3.0  # standard errors by which a guess about the records must win
UNEVEN = 0.1  # of its step: how much a grid may vary, as the months do
_NEARLY = 0.25  # of the distance between two classes: by less, they neither overlap nor lie apart


class Reading(NamedTuple):
    """One way to read the rows: midpoints, half-widths, counts, and the half-widths as written."""

    y: Array
    a: Array
    counts: Array
    given: Array

    def moved(self, side: int, distance: Array) -> "Reading":
        """Move the left (-1) or the right (1) ends by this `distance` to the right."""
        return self._replace(y=self.y + distance / 2, a=self.a + side * distance / 2)

    def or_else(self, other: "Reading", chance: Array) -> "Reading":
        """Share out each row by the `chance` of the other reading. The smaller parts go last."""
        likelier, less_likely = np.where(chance > 1 / 2, [other, self], [self, other])
        part = np.minimum(chance, 1 - chance)
        likelier[2] *= 1 - part
        less_likely[2] *= part
        return Reading(*np.hstack([likelier, less_likely[:, part > 1e-9]]))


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


def make_meet(rows: Reading, chosen: Array, window: tuple[float, float]) -> float:
    """Move the ends of classes that nearly meet, such as months of 30.4 days, until they do.

    Return the number of events in those that changed.
    """
    classes = np.flatnonzero(chosen & (rows.counts > 1))
    classes = classes[np.argsort(rows.y[classes])]
    y, a, counts, _ = (column[classes] for column in rows)
    if y.size < 2 or not are_apart(y, a):
        return 0
    spaces = np.diff(y) - a[1:] - a[:-1]
    # A sliver shows only between two full classes, which rows that are equal by chance are not.
    full = np.minimum(counts[1:], counts[:-1]) > SURE**2
    near = full & (np.abs(spaces) <= _NEARLY * np.diff(y))
    usual = np.median(spaces[near]) if near.any() else 0
    slivers = (y[[0, -1]] - window) * [1, -1] - a[[0, -1]]
    first, last = np.maximum(usual / 2, np.where(slivers < _NEARLY * a[[0, -1]], slivers, -np.inf))
    growth = np.r_[first, np.where(near, spaces, usual) / 2, last]
    narrower = np.minimum(np.r_[a[0], a], np.r_[a, a[-1]])
    growth = np.maximum(growth, -narrower / 2)  # or a narrow class could shrink to nothing
    rows.y[classes] += np.diff(growth) / 2
    rows.a[classes] += (growth[1:] + growth[:-1]) / 2
    return counts @ (np.abs(rows.a[classes] - a) > 1e-3 * a)
