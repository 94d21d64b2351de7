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

from deconvlib._arrays import Array
from deconvlib.poisson.events import Events
from deconvlib.poisson.recommended.conversions import regridded
from deconvlib.poisson.recommended.ends import SURE, UNEVEN, Reading, are_apart
from deconvlib.poisson.recommended.recount import recounted
from deconvlib.poisson.recommended.ties import RARE, spread

Repeats: TypeAlias = Literal["auto", "separate", "copies"]
_ROUNDING = 1e-9  # of the sample's spread: positions that differ by less are equal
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
    if counts is None and repeats != "copies" and midpoints.size >= (1 - RARE) * y.size:
        return Sample(y, a, np.ones(y.size), np.arange(y.size) if labelled else None, midpoints)

    widths = _distinct(np.unique(a), tolerance)
    keys = _places(y, midpoints)
    keys += _places(a, widths) * midpoints.size
    keys, index = np.unique(keys, return_inverse=True)
    y = midpoints[keys % midpoints.size]
    a = widths[keys // midpoints.size]
    counts = np.bincount(index, counts).astype(float)
    rows, step = Reading(y, a, counts, a), 0.0
    alike = (a == 0) | (widths.size == 1)
    if recount and repeats != "copies" and (meant := regridded(rows, alike)):
        sample = _as_meant(events, meant, index)
        sample.findings["converted"] = round(counts[alike].sum())
        return sample

    irregular, explained = _repeats(y, a, counts, tolerance)
    beyond_doubt = irregular - explained > SURE * np.sqrt(irregular + explained)
    copies = counts.max() > 1 and (beyond_doubt if repeats == "auto" else repeats == "copies")
    findings = Counter(repeated=int(np.sum(counts > 1)), irregular=irregular, explained=explained)
    if copies:
        findings["copies"] = int(counts.sum() - y.size)
    elif recount and (meant := recounted(rows, tolerance)):
        sample = _as_meant(events, meant, index)
        findings["wider"] = round(meant.counts[meant.a > meant.given].sum())
        findings["narrower"] = round(meant.counts[meant.a < meant.given].sum())
        findings.update({key: sample.findings[key] for key in ("rounded", "heaped", "met")})
        return replace(sample, findings=findings)
    else:
        rows, step = spread(rows, events.window, tolerance, findings)
    a = np.asarray(rows.a[0]) if np.ptp(rows.a) == 0 else rows.a
    return Sample(
        rows.y, a, rows.counts, index, midpoints, step, bool(copies), findings, rows.given
    )


def _as_meant(events: Events, meant: Reading, index: Array) -> Sample:
    """Describe another reading of the rows. `index` is that of each event's row in it."""
    events = replace(events, y=meant.y, half_width=meant.a, counts=meant.counts)
    sample = describe(events, "separate", recount=False)
    return replace(sample, index=np.asarray(sample.index)[index])


def _distinct(ordered: Array, tolerance: float) -> Array:
    return ordered[np.append(True, np.diff(ordered) > tolerance)]


def _places(values: Array, distinct: Array) -> Array:
    ordered, back = np.unique(values, return_inverse=True)  # far quicker to look up in order
    return np.searchsorted(distinct[1:], ordered, side="right")[back].reshape(values.shape)


def _repeats(y: Array, a: Array, counts: Array, tolerance: float) -> tuple[int, int]:
    """How many repeated intervals are irregular, and how many a grid or chance accounts for.

    The intervals come sorted by `a`, and then by `y`.
    """
    repeated = counts > 1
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
    # However uneven the grid, a cell twice as long catches twice as many. So the log count rises
    # with the log length at a slope of 1. For a number of copies the slope is 0.
    longer, more = np.diff(np.log([gaps[:-1] + gaps[1:] + tolerance, counts[order][1:-1]]))
    by_length = longer @ more > longer @ longer / 2
    on_grid = np.sum(even | shared.any(axis=0) | by_length)
    return int(y.size - on_grid), int(max(on_grid, neighbours))
