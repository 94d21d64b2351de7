"""The whole path, from the intervals to the result.

Describe the `sample`, lay it on a `grid`, and fit a `curve`. Then `check` that curve, refine its
knots where they fall short, and widen the band for what is still unexplained.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from deconvlib._arrays import Array, group_numbers, one_of
from deconvlib.poisson.events import Edges, checked_events, counted
from deconvlib.poisson.recommended import widths
from deconvlib.poisson.recommended.check import check
from deconvlib.poisson.recommended.curve import Curve, fit_curves
from deconvlib.poisson.recommended.dependence import Dependence, Groups, InGroups
from deconvlib.poisson.recommended.grid import Grid, joined_rows
from deconvlib.poisson.recommended.likelihood import Likelihood
from deconvlib.poisson.recommended.problem import Problem
from deconvlib.poisson.recommended.result import IntensityFit, Stretch
from deconvlib.poisson.recommended.sample import Repeats, Sample
from deconvlib.poisson.recommended.smoothing import Tuning
from deconvlib.poisson.recommended.splines import CELLS, Basis
from deconvlib.poisson.recommended.ties import RARE

TUNING = Tuning()
_BATCH = 5000  # splines fitted at once: enough to hide Python's overhead, and within the cache
_REFINEMENTS = 2  # at most; each goes straight to the scale that the check found


def fit_intensity(
    y: ArrayLike,
    half_width: ArrayLike,
    *,
    window: ArrayLike | None = None,
    n: float = 1,
    edges: Edges = "view",
    groups: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    repeats: Repeats = "auto",
    recount: bool = True,
) -> IntensityFit:
    """Estimate an intensity from events that are each known to lie in an interval.

    The method is ours, and {doc}`intensity-likelihood` derives it.

    Parameters
    ----------
    y
        The intervals' midpoints.
    half_width
        One number, or one for each event. Zero is an exact position, though positions that are
        tied on a grid are taken as rounded to it.
    window
        Where the estimate is wanted. By default it spans the intervals.
    n
        The estimate is of the intensity divided by n; with 1, it is in events per unit length.
    edges
        "view" if no event was left out, "support" if the intensity is zero outside the window,
        "cut" if only the events with their midpoint inside the window were kept. A cut needs
        intervals that are laid over their events at random, or one set of classes.
    groups
        A label for each event. Events with one label may depend on one another, as in a cluster or
        from one subject; the groups are independent and alike.
    counts
        The number of events in each row, as for classes. They are separate events, unless
        `repeats` says that they are copies.
    repeats
        Whether equal intervals are "separate" events or "copies" of one. With "auto" they are
        separate, unless many of them repeat where neither a grid nor chance would put them. Rows
        of different `groups` are never copies.
    recount
        Whether ends on a lattice, such as days of visits, are taken to be miscounted by one step
        when that clearly makes them meet, and values to be converted from another unit when their
        last digits clearly show it.

    Returns
    -------
    IntensityFit
        Call it for the estimate. It has a `band`, the `resolution` that the band is for, the `mass`
        of a region, a `plot`, and a `summary` of what the fit decided.

    Examples
    --------
    >>> from deconvlib.poisson import SCENARIOS
    >>> _, y = SCENARIOS[0].simulate(rng=0)
    >>> low, high = fit_intensity(y, 0.05, window=(0, 1), n=500).band(0.5)
    >>> bool(low < 1.5 < high)
    True
    """
    events = checked_events(y, half_width, window, edges, n)
    one_of(repeats, get_args(Repeats), "repeats")
    if groups is not None and repeats == "copies":
        raise ValueError("with groups, give copies the same label in place of repeats='copies'")
    label = None if groups is None else group_numbers(groups, events.y.size)
    if counts is not None:
        events, occupied = counted(events, counts)
        label = None if label is None else group_numbers(label[occupied], events.y.size)
    if label is not None and _tied_across_groups(events.y, label):
        repeats = "separate"
    labelled = None if label is None else Groups.of(label, events)
    (stretch,) = fit_all([Problem.of(events, repeats=repeats, recount=recount, groups=labelled)])
    return IntensityFit.of(events, stretch)


def _tied_across_groups(y: Array, label: Array) -> bool:
    """Whether groups share midpoints. They are independent, so those cannot be copies."""
    return np.unique(y + 1j * label).size > (1 + RARE) * np.unique(y).size


def fit_all(problems: Iterable[Problem], tuning: Tuning = TUNING) -> Iterator[Stretch]:
    """Fit each problem as if it were alone. Small ones are taken together, which is quicker."""
    for batch in _batches(problems):
        grids = [problem.grid for problem in batch]
        pooled = _fit(grids, [problem.sample for problem in batch], batch[0], grids[0].row, tuning)
        for problem, curve in zip(batch, pooled, strict=True):
            yield _checked(problem, curve, tuning)


def _checked(problem: Problem, curve: Curve, tuning: Tuning) -> Stretch:
    """Refine the knots while the check asks for it, allow for widths, and note what we did."""
    sample = problem.sample
    first_knots = curve.grid.basis.knots.size
    residuals = check(problem, curve)
    for _ in range(_REFINEMENTS):
        if residuals.knots.size <= curve.grid.basis.knots.size:
            break
        grid = Grid.of(sample, problem.domain, problem.kept, Basis(residuals.knots))
        (curve,) = _fit([grid], [sample], problem, grid.row, tuning)
        residuals = check(problem, curve)
    curve, classes = _by_width(problem, curve, tuning)
    if classes:
        residuals = check(problem, curve)

    knots = curve.grid.basis.knots.size
    in_doubt = (residuals.unexplained > 1e-6).repeat(CELLS)
    found = sample.findings.copy()
    found["knots"] = knots
    found["added"] = knots - first_knots
    found["by width"] = sample.count * bool(classes)
    if in_doubt.any():
        found["unexplained"] = round((curve.masses() * curve.grid.mean_exposure) @ in_doubt)
    grids = tuple(each.grid for each in classes or [curve])
    return Stretch(problem.domain, curve, residuals.unexplained, grids, found)


def _batches(problems: Iterable[Problem]) -> Iterator[list[Problem]]:
    batch: list[Problem] = []
    size = 0
    for problem in problems:
        if batch and (size + problem.grid.basis.size > _BATCH or problem.groups or batch[0].groups):
            yield batch
            batch, size = [], 0
        batch.append(problem)
        size += problem.grid.basis.size
    if batch:
        yield batch


def _fit(
    grids: Sequence[Grid], samples: Sequence[Sample], problem: Problem, row: Array, tuning: Tuning
) -> list[Curve]:
    """A curve for each grid. If the `problem` has groups, `row` locates each of its intervals."""
    likelihood = Likelihood(grids)
    dependence: Dependence = None
    if problem.groups is not None:
        dependence = InGroups(likelihood, problem.groups, row[problem.sample.index])
    elif any(sample.copies for sample in samples):
        squares = [
            np.bincount(grid.row, sample.variances)
            for grid, sample in zip(grids, samples, strict=True)
        ]
        dependence = np.concatenate(squares)
    return list(fit_curves(likelihood, dependence, tuning))


def _by_width(problem: Problem, pooled: Curve, tuning: Tuning) -> tuple[Curve, list[Curve]]:
    """The pooled curve or, if widths depend on position, a better one and those of the classes."""
    sample, domain, kept = problem.sample, problem.domain, problem.kept
    label = widths.classes_to_try(sample, pooled, domain, kept)
    if label is None:
        return pooled, []
    parts = [sample.part(label == c) for c in range(label.max() + 1)]
    grids = [Grid.of(part, domain, kept) for part in parts]
    classes = _fit(grids, parts, problem, joined_rows(grids, label), tuning)
    if not widths.worth_it(pooled, classes, tuning.price):
        return pooled, []
    basis = pooled.grid.basis
    grids = [Grid.of(part, domain, kept, basis) for part in parts]
    layered = pooled.grid.layered(grids, widths.chances(classes, basis), label)
    (curve,) = _fit([layered], [sample], problem, layered.row, tuning)
    # The classes are there to take false structure away. A far rougher curve has their false peaks.
    rougher = curve.degrees_of_freedom > pooled.degrees_of_freedom + len(classes)
    return (pooled, []) if rougher else (curve, classes)
