"""Separate events that are tied, because their positions were rounded.

They say nothing about the inside of a cell, so each is spread over its own. The cells, and any
classes beside them, must then fit together with no sliver and no overlap.
"""

from collections import Counter

import numpy as np

from deconvlib._arrays import Array, lattice_step
from deconvlib.poisson.events import span
from deconvlib.poisson.recommended.ends import (
    UNEVEN,
    Reading,
    are_apart,
    make_meet,
    rough_step,
)
from deconvlib.poisson.recommended.heaps import find_heaps
from deconvlib.poisson.recommended.limits import at_borders

RARE = 0.01  # ties in a smaller share of the rows change no answer


def spread(
    written: Reading, window: tuple[float, float], tolerance: float, findings: Counter[str]
) -> tuple[Reading, float]:
    """The rows as they were meant, and the step of a lattice that their midpoints fill, or 0.

    They come sorted by half-width, and then by midpoint.
    """
    rows = y, a, counts, given = Reading(*np.array(written))
    repeated = counts > 1
    exact = given == 0

    # **Rounding** adds a uniform error of one step. Its variance joins the interval's own, and
    # whole steps cover the line evenly.
    step, rounded = _rounding(y, a, repeated, tolerance)
    a[rounded] = np.round(np.hypot(2 * a[rounded] / step, 1)) * step / 2
    step *= counts[~rounded].sum() <= RARE * counts.sum()
    if exact.any():
        before, after = _local_steps(y[exact], repeated[exact], 2 * a[exact])
        y[exact] += (after - before) / 4
        a[exact] = (after + before) / 4
    if np.ptp(y) > 0 and (piled := (a == 0) & repeated).any():
        # A pile on one exact point has no best fit, so it gets the usual gap between events.
        reach = np.median(np.diff(np.unique(y))) / 2
        ends = np.clip(y[piled] + [[-reach], [reach]], y.min(), y.max())
        y[piled], a[piled] = ends.mean(axis=0), np.ptp(ends, axis=0) / 2
    findings["rounded"] = round(counts @ (np.abs(a - given) > 1e-3 * a))

    # **Heaps** get classes. If all events go to those, they are the cells from here on.
    widest = np.inf
    extent = span(written.y, given)
    if exact.any() and (heaps := find_heaps(written.y[exact], counts[exact], extent)):
        ends, moved = heaps
        classes, chance = Reading(*np.array(rows)), np.zeros(y.size)
        classes.y[exact], classes.a[exact] = ends.mean(axis=0), np.ptp(ends, axis=0) / 2
        chance[exact] = np.maximum(moved / counts[exact], 0)
        rows = rows.or_else(classes, chance)
        findings["heaped"], findings["rounded"] = round(moved.sum()), 0
        widest = 1.5 * np.quantile(rows.a[rows.given == 0], 0.25)  # of one cell, and not two

    # **Ends.** The narrowest rows may be cells, among which wider ones have their limits.
    is_cell = (rows.given == given[0]) & (rows.a > 0) & (rows.a <= widest)
    several = given[0] < given[-1] and is_cell.sum() > 2
    if several and (exact[0] or are_apart(y[is_cell], a[is_cell])):
        rows = at_borders(rows, is_cell, findings)
    for chosen in rows.given == 0, rows.given > 0:
        findings["met"] += round(make_meet(rows, chosen, window))
    return rows, step


def _rounding(y: Array, a: Array, repeated: Array, tolerance: float) -> tuple[float, Array]:
    """The step to which midpoints were rounded, and which of them were."""
    alike = np.ptp(a[repeated]) <= 1e-3 * a[repeated].max() if repeated.any() else False
    if not alike and are_apart(y, a):  # classes of unequal widths are meant as they stand
        return 0.0, np.zeros(y.size, bool)
    if step := lattice_step(y, tolerance):
        return step, np.ones(y.size, bool)
    # Otherwise only the repeated ones may be: round values, or the first of each month.
    tied = repeated & (alike | (a == 0))
    step = rough_step(np.unique(y[tied]))
    return step, tied & (step > 0)


def _local_steps(y: Array, repeated: Array, step: Array) -> Array:
    """The step before and after each position. With significant figures, it changes along the way.

    Two gaps in a row between repeated positions are steps. But if most such gaps are one step of
    a lattice, a longer one may be truly empty, as a closed Sunday is. The two must then be alike.
    """
    gaps = np.diff(y)
    tied = repeated[:-1] & repeated[1:]
    even = tied[:-1] & tied[1:]
    single = gaps < 1.5 * step[1:]  # nearer to one step than to two
    if np.sum(tied & single) >= np.sum(tied & ~single):
        even &= np.abs(np.diff(gaps)) <= UNEVEN * gaps[1:]
    steps = gaps * (np.append(even, False) | np.append(False, even)) if even.any() else 0 * gaps
    sides = np.array([np.append(0, steps), np.append(steps, 0)])
    room = np.array([np.append(np.inf, gaps), np.append(gaps, np.inf)])
    return np.where(sides > 0, sides, np.maximum(step, np.minimum(sides[::-1], room)))
