r"""The chance that an event is in the sample, when some intervals were left out.

Say that an interval with midpoint $y$ and half-width $a$ is kept with chance $w_a(y)$, a step
function of $y$: 1 inside a cut and 0 outside it, or 0 where the interval would touch a gap. An
event at $x$ has its midpoint anywhere within $a$ of it, so its *exposure* is

$$e(x) = \mathbb E\, \frac1{2a} \int_{x-a}^{x+a} w_a(y)\, dy,$$

where the mean is over the half-widths. Each step of $w_a$ becomes a ramp of length $2a$.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from deconvlib._arrays import Array

_MOST_STAIRS = 32  # more are as good as a ramp


@dataclass(frozen=True, eq=False)
class Steps:
    """The function that is `levels[k]` between `breaks[k - 1]` and `breaks[k]`."""

    breaks: Array
    levels: Array

    @classmethod
    def outside(cls, starts: Array, ends: Array, depth: float = 1.0) -> "Steps":
        """One, less `depth` for each of the regions that holds the point."""
        breaks, index = np.unique(np.concatenate([starts, ends]), return_inverse=True)
        changes = np.bincount(index, np.repeat([1, -1], starts.size), breaks.size)
        return cls(breaks, np.clip(1 - depth * np.append(0, np.cumsum(changes)), 0, 1))

    def __call__(self, y: Array) -> Array:
        """The level at each y."""
        return self.levels[np.searchsorted(self.breaks, y)]

    def within(self, low: float, high: float) -> "Steps":
        """The same between `low` and `high`, and zero elsewhere."""
        first = np.searchsorted(self.breaks, low, side="right")
        last = np.searchsorted(self.breaks, high)
        breaks = np.concatenate([[low], self.breaks[first:last], [high]])
        return Steps(breaks, np.concatenate([[0], self.levels[first : last + 1], [0]]))

    def blurred_integrals(self, edges: Array, a: float) -> Array:
        """The integral, between each two `edges`, of the function's mean over $x ± a$."""
        inside = self.within(edges[0], edges[-1])
        running = np.append(0, np.cumsum(inside.levels[1:-1] * np.diff(inside.breaks)))
        sharp = np.diff(np.interp(edges, inside.breaks, running))
        if a == 0:
            return sharp
        # Up to a point $u$ from a unit step, the ramp has $(a - |u|)^2 / 4a$ more area.
        step, edge = pairs_within(edges, self.breaks - a, self.breaks + a)
        extra = (a - np.abs(edges[edge] - self.breaks[step])) ** 2 / (4 * a)
        return sharp + np.diff(np.bincount(edge, np.diff(self.levels)[step] * extra, edges.size))


Kept: TypeAlias = Callable[[float], Steps]  # from a half-width a to the function w_a
EVERYWHERE = Steps(np.empty(0), np.ones(1))


def by_class(kept: Kept, y: Array, a: Array, given: Array, domain: tuple[float, float]) -> Steps:
    """The exposure if the intervals are classes, each of which is kept whole or not at all.

    Those that were empty or left out are not known, so gaps are cut into classes like the widest.
    Each was judged by the half-width that it was `given`, which is 0 for a rounded position.
    """
    ends = np.unique(np.concatenate([domain, y - a, y + a]))
    nearly = 1 - 1e-9  # so that a class may fill a gap, or touch what is left out
    classes = np.maximum(np.diff(ends) // (2 * nearly * a.max()), 1)
    numbers = np.append(0, np.cumsum(classes))
    of_the_widest = kept(nearly * given.max())
    changes = np.interp(of_the_widest.breaks, ends, numbers)
    marks = np.unique(np.concatenate([numbers, np.floor(changes), np.ceil(changes)]))
    edges = np.interp(marks, numbers, ends)
    middles = (edges[:-1] + edges[1:]) / 2
    levels = of_the_widest(middles)
    # A narrower class may have been seen where the widest could not.
    is_seen = Steps.outside(y - a, y + a)(middles) == 0
    levels = np.where(is_seen & (levels == 0), kept(0)(middles), levels)
    return Steps(edges, np.pad(levels, 1))


def pairs_within(points: Array, lows: Array, highs: Array) -> tuple[Array, Array]:
    """The indices of each range and of each of the sorted `points` in it."""
    first = np.searchsorted(points, lows)
    counts = np.searchsorted(points, highs, side="right") - first
    ranges = np.repeat(np.arange(counts.size), counts)
    return ranges, np.arange(ranges.size) + (first + counts - np.cumsum(counts))[ranges]


def exposure(edges: Array, a: Array, counts: Array, kept: Kept, step: float = 0.0) -> Array:
    """The mean of $e(x)$ between each two `edges`, for `counts` events of each half-width `a`.

    If midpoints lie on a lattice of this `step`, an event can have few: a ramp is a staircase.
    """
    total = np.zeros(edges.size - 1)
    for width, share in zip(*_width_rule(a, counts), strict=True):
        chance = kept(width)
        stairs = round(2 * width / step) if step else 0
        if 0 < stairs <= _MOST_STAIRS:
            shifts = step * (np.arange(stairs) - (stairs - 1) / 2)
            total += share * np.mean(
                [chance.blurred_integrals(edges + s, 0) for s in shifts], axis=0
            )
        else:
            total += share * chance.blurred_integrals(edges, width)
    return np.clip(total / np.diff(edges), 0, 1)


def _width_rule(a: Array, counts: Array) -> tuple[Array, Array]:
    """A few half-widths and their shares, which stand for all.

    Widths within a tenth of one another are shared between the least and the greatest of them. So
    no interval reaches a place without exposure, where the likelihood would have no maximum.
    """
    if a.min() == a.max():
        return a.ravel()[:1], np.ones(1)
    relative = np.maximum(a / a.max(), 1e-9)
    label = (-np.log(relative) / 0.1).astype(int)
    least = np.full(label.max() + 1, np.inf)
    greatest = np.zeros(least.size)
    np.minimum.at(least, label, a)
    np.maximum.at(greatest, label, a)
    lean = (a - least[label]) / np.maximum(greatest - least, 1e-300)[label]
    shares = np.append(np.bincount(label, counts * (1 - lean)), np.bincount(label, counts * lean))
    return np.append(least, greatest)[shares > 0], shares[shares > 0] / counts.sum()
