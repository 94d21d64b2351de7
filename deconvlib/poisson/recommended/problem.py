"""From checked events to what is fitted.

The `edges` set the domain of the curve, and for a cut sample its `exposure`.
"""

from dataclasses import dataclass

import numpy as np

from deconvlib._arrays import Array
from deconvlib.poisson.events import Events, span
from deconvlib.poisson.recommended.dependence import Groups
from deconvlib.poisson.recommended.exposure import EVERYWHERE, Kept
from deconvlib.poisson.recommended.grid import Grid
from deconvlib.poisson.recommended.sample import Repeats, Sample, describe


@dataclass(frozen=True, eq=False)
class Problem:
    """One sample, ready to be fitted."""

    sample: Sample
    domain: tuple[float, float]
    kept: Kept | None
    groups: Groups | None
    variances: Array  # of each interval's count; with groups, the most that it can be
    grid: Grid

    @classmethod
    def of(
        cls,
        events: Events,
        *,
        repeats: Repeats = "auto",
        recount: bool = True,
        groups: Groups | None = None,
        kept: Kept | None = None,
    ) -> "Problem":
        """`kept` gives the chance that an interval was kept, apart from any cut at the window."""
        repeats = "separate" if repeats == "auto" and events.counts is not None else repeats
        sample = describe(events, repeats, recount, labelled=groups is not None)
        low, high = events.window
        if events.edges == "view":
            first, last = span(sample.y, sample.a)
            low, high = min(low, first), max(high, last)
        elif events.edges == "cut":
            (low, high), kept = _cut(sample, events.window, kept)
        variances = sample.variances
        if groups is not None and sample.index is not None:
            variances = np.bincount(sample.index, groups.largest_variances(), sample.y.size)
        sample.findings.update(events=sample.count, told=repeats != "auto", grouped=bool(groups))
        return cls(sample, (low, high), kept, groups, variances, Grid.of(sample, (low, high), kept))


def _cut(
    sample: Sample, window: tuple[float, float], kept: Kept | None
) -> tuple[tuple[float, float], Kept | None]:
    """The domain of a sample that was cut at the window, and which intervals were kept."""
    low, high = window
    margin = widest = float(sample.a.max())
    if sample.tiles:  # past the last class, only room for another shows that there were no events
        first, last = span(sample.y, sample.a)
        low = first if first - low < widest else low
        high = last if high - last < widest else high
        margin = 0
    elif sample.step:  # each point of the lattice stands for the step around it
        first, last = sample.midpoints[[0, -1]]
        low = first - sample.step * (np.floor((first - low) / sample.step + 1e-6) + 0.5)
        high = last + sample.step * (np.floor((high - last) / sample.step + 1e-6) + 0.5)
    domain = min(low - margin, window[0]), max(high + margin, window[1])
    return domain, lambda a: (EVERYWHERE if kept is None else kept(a)).within(low, high)
