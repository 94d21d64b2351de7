r"""Events that come in groups, or as copies.

The fit answers to the score, a sum over the events of their shares $s$. For independent events its
variance is $\sum_i s_i s_i^\top$. If only groups are independent, it is

$$\sum_g (S_g - w_g S)(S_g - w_g S)^\top / (1 - w_g),$$

where $S_g$ is the sum of a group's shares, $S$ the sum of all, and $w_g$ the part of it that the
group should hold. For any feature of the fit, the ratio of the two is its *dispersion* $\phi$: the
number of events that are worth one independent event. It differs from place to place and from scale
to scale.

Neither matrix is formed. Dealing the groups into a few piles, each group with a random sign, gives
a few vectors whose outer products have the same sum on average. Those are the *draws* of the noise.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import special

from deconvlib._arrays import Array
from deconvlib.poisson.events import Events, span
from deconvlib.poisson.recommended.likelihood import Likelihood

_PILES = 64  # which gives a variance to within a fifth


@dataclass(frozen=True, eq=False)
class Groups:
    """Each row's group, numbered from 0, and the part of all events that each should hold."""

    label: Array
    parts: Array
    counts: Array | None  # of each row

    @classmethod
    def of(cls, label: Array, events: Events, sizes: Array | None = None) -> "Groups":
        """Number the groups by their contents, so that names, order and mirroring do not matter."""
        sizes = np.ones(label.max() + 1) if sizes is None else sizes
        counts = 1 if events.counts is None else events.counts
        low, high = span(events.y, events.half_width)
        u = np.interp(events.y, (low, high), (-1, 1))
        u *= np.copysign(1, np.sum(counts * u))
        # On a lattice, sums of positions would often tie. Sums of a curved function do not.
        u += events.half_width * (np.pi / (high - low + 1e-300))
        contents = np.bincount(label, counts * np.exp(u, out=u), sizes.size)
        order = np.lexsort([contents.round(7), sizes])
        numbers = np.argsort(order).astype(np.int32)
        return cls(numbers[label], sizes[order] / sizes.sum(), events.counts)

    def largest_variances(self) -> Array:
        """By Cauchy and Schwarz, no event adds more to a variance than the size of its group."""
        sizes = np.bincount(self.label, self.counts).astype(float)[self.label]
        return sizes if self.counts is None else sizes * self.counts


@dataclass(frozen=True, eq=False)
class Noise:
    """Draws of the score's noise, as it is and as it would be for independent events."""

    actual: Array
    independent: Array
    caution: float  # what Student's law adds to the variance, since groups may be few

    def dispersion(
        self,
        features: Callable[[Array], Array],
        caution: float = 1.0,
        pooled: Callable = np.asarray,
    ) -> Array:
        """That of some linear `features` of a draw, whose squares may first be `pooled`."""
        both = self.actual, self.independent
        actual, independent = (pooled(sum(features(draw) ** 2 for draw in draws)) for draws in both)
        return dispersion(caution * actual, independent)


def dispersion(actual: Array, independent: Array) -> Array:
    """The ratio of two variances. Events are never trusted to be better than independent."""
    return np.maximum(actual / np.maximum(independent, 1e-300), 1)


class InGroups:
    """Noise from groups that were given. `row` is the likelihood's row for each of theirs."""

    def __init__(self, likelihood: Likelihood, groups: Groups, row: Array) -> None:
        self._likelihood = likelihood
        seen = likelihood.seen
        parts = groups.parts
        signs = _signs(parts.size) / np.sqrt(1 - parts)
        signed = signs[groups.label] * (1 if groups.counts is None else groups.counts)
        due = np.bincount(np.arange(parts.size) % _PILES, signs * parts)
        slots = row * due.size + groups.label % _PILES
        held = np.bincount(slots, signed, seen.weight.size * due.size).reshape(-1, due.size)
        self._actual = np.ascontiguousarray(held.T - np.outer(due, seen.weight))
        student = special.stdtrit(parts.size - 1, 0.975)
        self._caution = float(student / special.ndtri(0.975)) ** 2

        # The rows are dealt from the middle outwards, whatever the order of the events.
        cells = likelihood.grids[0].basis.cells
        middle = (seen.start + seen.end - cells * (2 * (seen.first // cells) + 1)).round(3)
        middle *= np.copysign(1, middle @ seen.weight)
        order = np.lexsort([middle, seen.weight, (seen.end - seen.start).round(3), np.abs(middle)])
        rank = np.argsort(order)
        signed = _signs(rank.size)[rank] * np.sqrt(seen.weight)
        self._independent = signed * (rank % _PILES == np.arange(_PILES)[:, None])

    def noise(self, masses: Array) -> Noise:
        """The draws, when the cells have these masses."""
        actual, independent = (
            np.array([self._likelihood.received(counts, masses) for counts in piles])
            for piles in (self._actual, self._independent)
        )
        return Noise(actual, independent, self._caution)


# What is known of the dependence: groups, or for copies the variance of each row's count.
Dependence: TypeAlias = InGroups | Array | None


def _signs(count: int) -> Array:
    """The same random signs every time, so that a fit can be repeated."""
    return np.sign(np.random.default_rng(0).random(count) - 0.5)
