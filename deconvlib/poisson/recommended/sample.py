r"""Equal intervals: separate events, or copies?

The paper's intervals slide: each is laid over its event at random, so no two are alike. Real ones
are often alike, for one of two opposite reasons.

- They were recorded on a *grid*: classes, days of visits, rounded positions. The repeats are then
  separate events, but they say nothing about the inside of a class.
- They are *copies* of one event, and say no more than it does.

We take repeats as separate unless many of them lie where neither a grid nor chance would put them.
{ref}`intensity-likelihood-repeats` has examples.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from deconvlib._arrays import Array, lattice_step
from deconvlib.poisson.events import Events
from deconvlib.poisson.recommended.ends import SURE, UNEVEN, are_apart, make_meet, rough_step
from deconvlib.poisson.recommended.heaps import find_heaps, with_classes
from deconvlib.poisson.recommended.recount import recounted

Repeats: TypeAlias = Literal["auto", "separate", "copies"]
_ROUNDING = 1e-9  # of the sample's spread: positions that differ by less are equal
_RARE = 0.01  # ties in a smaller share of the rows change no answer, and are not gathered
_CROWDED = 50  # other ends inside an interval; among so many, a few may match its own by chance


@dataclass(frozen=True, eq=False)
class Sample:
    """Intervals by midpoint and half-width, each with the number of events that have it."""

    y: Array
    a: Array  # one, or one each
    counts: Array
    index: Array | None  # of each given row's interval, if it was asked for
    midpoints: Array  # sorted and distinct
    step: float = 0.0  # of the lattice that the midpoints fill, if they do
    copies: bool = False
    findings: Counter[str] = field(default_factory=Counter)  # for the summary
    given: Array | None = None  # the half-widths before ties were spread out

    @property
    def count(self) -> int:
        """The number of events."""
        return round(self.counts.sum())

    @property
    def variances(self) -> Array:
        """The variance of each count: $m$ for $m$ separate events, and $m^2$ for copies."""
        return self.counts**2 if self.copies else self.counts

    @property
    def tiles(self) -> bool:
        """Whether the intervals are classes: they are repeated, and do not overlap."""
        repeated = self.y.size < self.count and not self.copies
        return self.findings["heaped"] == self.count or (repeated and are_apart(self.y, self.a))

    @cached_property
    def width_quantiles(self) -> Array:
        """A hundred evenly spaced quantiles of the events' half-widths."""
        if self.a.ndim == 0:
            return np.full(100, self.a)
        ranks = (np.arange(100) + 0.5) * self.count / 100
        if self.count == self.y.size:
            return np.sort(self.a)[ranks.astype(int)]
        order = np.argsort(self.a)
        return self.a[order[np.searchsorted(np.cumsum(self.counts[order]), ranks)]]

    def part(self, chosen: Array) -> "Sample":
        """The sample of some of the intervals."""
        y = self.y[chosen]
        a = self.a[chosen]
        return Sample(y, a, self.counts[chosen], None, np.unique(y), copies=self.copies)


def describe(
    events: Events, repeats: Repeats = "auto", recount: bool = True, *, labelled: bool = False
) -> Sample:
    """Gather equal intervals and judge why they are equal. `labelled` asks for the index."""
    y, a, counts = events.y, events.half_width, events.counts
    midpoints = np.sort(y)
    low, high = midpoints[[y.size // 20, -1 - y.size // 20]]  # so that no wild event sets these
    last_digits = 8 * np.spacing(max(-low, high) + a.max())
    tolerance = max(_ROUNDING * (high - low), last_digits)
    if np.ptp(a) <= tolerance:
        a = np.asarray(a.max())
    y = y if labelled or a.ndim or counts is not None else midpoints  # quicker to look up in order
    midpoints = _distinct(midpoints, tolerance)
    if counts is None and repeats != "copies" and midpoints.size >= (1 - _RARE) * y.size:
        return Sample(y, a, np.ones(y.size), np.arange(y.size) if labelled else None, midpoints)

    widths = _distinct(np.unique(a), tolerance)
    keys = _places(y, midpoints)
    keys += _places(a, widths) * midpoints.size
    index, keys = pd.factorize(keys, sort=True)
    y = midpoints[keys % midpoints.size]
    a = widths[keys // midpoints.size]
    counts = np.bincount(index, counts).astype(float)

    irregular, explained = _repeats(y, a, counts > 1, tolerance)
    beyond_doubt = irregular - explained > SURE * np.sqrt(irregular + explained)
    copies = counts.max() > 1 and (beyond_doubt if repeats == "auto" else repeats == "copies")
    findings = Counter(repeated=int(np.sum(counts > 1)), irregular=irregular, explained=explained)
    if recount and not copies and (read := recounted(y, a, counts, tolerance)) is not None:
        y, a, counts, growth = read
        sample = describe(replace(events, y=y, half_width=a, counts=counts), "separate", False)
        findings["wider"] = round(counts @ (growth > 0))
        findings["narrower"] = round(counts @ (growth < 0))
        findings["rounded"] = sample.findings["rounded"]
        return replace(sample, index=np.asarray(sample.index)[index], findings=findings)
    step, rounded = _rounding(y, a, counts > 1, tolerance)
    given = a.copy()
    heaps = None if copies or a.any() else find_heaps(y, counts)
    if copies:
        findings["copies"] = int(counts.sum() - y.size)
    else:
        # A rounded midpoint adds a uniform error of one step. Its variance joins the interval's
        # own, and whole steps cover the line evenly.
        a[rounded] = np.round(np.hypot(2 * a[rounded] / step, 1)) * step / 2
        exact = given == 0
        if exact.any():
            before, after = _local_steps(y[exact], counts[exact] > 1, 2 * a[exact])
            y[exact] += (after - before) / 4
            a[exact] = (after + before) / 4
        for chosen in rounded, ~rounded:
            make_meet(y, a, chosen & (counts > 1), events.window)
        if midpoints.size > 1:
            # A pile on one exact point has no best fit, so it gets the usual gap between events.
            piled = (a == 0) & (counts > 1)
            reach = np.median(np.diff(midpoints)) / 2
            ends = np.clip(y[piled] + [[-reach], [reach]], midpoints[0], midpoints[-1])
            y[piled], a[piled] = ends.mean(axis=0), np.ptp(ends, axis=0) / 2
        findings["rounded"] = int(counts[np.abs(a - given) > 1e-3 * a].sum())
    step *= not copies and counts[~rounded].sum() <= _RARE * counts.sum()
    if heaps:
        y, a, counts = with_classes(y, a, counts, *heaps)
        given = np.zeros(y.size)
        findings["heaped"], findings["rounded"] = round(heaps[1].sum()), 0
    a = np.asarray(a[0]) if a.min() == a.max() else a
    return Sample(y, a, counts, index, midpoints, step, bool(copies), findings, given)


def _distinct(ordered: Array, tolerance: float) -> Array:
    return ordered[np.append(True, np.diff(ordered) > tolerance)]


def _places(values: Array, distinct: Array) -> Array:
    return np.searchsorted(distinct[1:], values, side="right")


def _repeats(y: Array, a: Array, repeated: Array, tolerance: float) -> tuple[int, int]:
    """How many repeated intervals are irregular, and how many a grid or chance accounts for.

    The intervals come sorted by `a`, and then by `y`.
    """
    if not repeated.any():
        return 0, 0
    # Chance. If each point of a lattice holds a Poisson count of mean $m$, it is repeated less
    # often than it and the next are both hit: $1 - e^{-m}(1 + m) \le (1 - e^{-m})^2$.
    # Its step is the commonest gap. Off a lattice, no gap is common.
    gaps = np.sort(np.diff(y)[np.diff(a) == 0])
    neighbours = np.max(gaps.searchsorted(gaps * 1.01) - gaps.searchsorted(gaps), initial=0)

    # A grid. Its intervals follow one another evenly or in even ratio, or share their ends.
    order = np.flatnonzero(repeated)[np.argsort(y[repeated], kind="stable")]
    y, a = y[order], a[order]
    ends = np.array([y - a, y + a])
    spaces = ends[0, 1:] - ends[1, :-1]
    even = np.zeros(y.size, bool)
    even[1:-1] = np.abs(np.diff(spaces)) <= UNEVEN * (y[2:] - y[:-2]) / 2
    gaps = np.diff(y)
    even[1:-2] |= np.abs(gaps[:-2] * gaps[2:] - gaps[1:-1] ** 2) < UNEVEN * gaps[1:-1] ** 2
    misprint = min(1e-4 * a.max(), 1e-2 * np.ptp(ends) / ends.size)  # as from single precision
    distinct = _distinct(np.sort(ends, axis=None), max(tolerance, misprint))
    place = _places(ends, distinct)
    others = np.bincount(place.ravel())[place] - 1 - (place[0] == place[1])
    shared = others > np.where(place[1] - place[0] < _CROWDED, 0, 2 + y.size / _CROWDED)
    on_grid = np.sum(even | shared.any(axis=0))
    return int(y.size - on_grid), int(max(on_grid, neighbours))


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
    return np.maximum(step, np.where(sides > 0, sides, np.minimum(sides[::-1], room)))
