r"""The sieve's model of a noisy ring in the plane.

$$p(y) = (1 - \pi) \sum_m w_m\,g_1(y_1 - C_1 - R\cos\theta_m)\,g_2(y_2 - C_2 - R\sin\theta_m)
+ \frac\pi{\text{area}}.$$

The nodes $\theta_m$ are evenly spaced on the circle, or on an arc whose ends are parameters.
$\log w$ is a trigonometric polynomial on the circle and a Legendre one on the arc. Each $g_j$ is a
mixture of Gaussians, and $\pi$ is the share of clutter. All parameters sit in one vector, of which
a model frees some; lengths are in units of the pilot's radial scatter.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from deconvlib._arrays import NUDGE, Array
from deconvlib.sphere.densities import ANGLES, CircularDensity
from deconvlib.sphere.harmonics import on_circle
from deconvlib.sphere.pilot import MAX_CLUTTER

TERMS = 24  # of log w, which are freed in pairs
RADIUS = 0  # and then the centre
MIDDLE = 3
HALF_ARC = 4
CLUTTER = 5  # as a logit
STRETCH = 6  # half the log of the ratio of the axes' standard deviations
EXTRA = 7  # the angles that the series cannot hold, on a log scale about `_USUAL_EXTRA`
SERIES = slice(8, 8 + TERMS)
ANGULAR = slice(EXTRA, SERIES.stop)
NOISE = slice(SERIES.stop, None)  # (logit, mean, log sd) by component, for one axis or for each
_NO_CLUTTER = -25.0
_FAINT = 0.05  # the precision of a prior that only keeps a parameter finite
_STRETCH_SD = 0.35  # of its prior: one axis is twice as noisy as the other at one sd
# Of the prior on a component's log sd. A flat one lets a spike settle on a dozen points that happen
# to line up, and the radius then looks several times surer than it is.
_WIDTH_SD = 0.8
_LEGENDRE_SD = 1.8  # over the degree; else high terms pile the angles up at an end
# The harmonic from which the prior tightens. A shift of the centre mimics the harmonic after the
# last, in proportion to that last one. So a series that ends abruptly pulls the circle.
_TAPER = 5
# Under a tall peak the series leaves no density for a faint rest of the ring, and the circle would
# shrink to reach it. So on a circle an extra share is spread evenly. On an arc it lies on the two
# ends, where the series could only draw a one-sided peak, for which the noise would be skewed.
_USUAL_EXTRA = 0.01
_FINE = 256  # places, which show the narrowest peak of the series


@dataclass(frozen=True, eq=False)
class Ring:
    """The parameters, and which of them are free."""

    values: Array
    free: Array
    shared: bool  # one mixture serves both axes, up to a stretch

    @classmethod
    def simplest(cls, radius: float, arc: tuple[float, float] | None = None) -> "Ring":
        """Round Gaussian noise and even angles. An `arc` is its middle and half its length."""
        values = np.r_[radius, 0, 0, arc or (0, np.pi), _NO_CLUTTER, np.zeros(2 + TERMS)]
        free = np.arange(NOISE.start) < (CLUTTER if arc else MIDDLE)
        # With a level density, an arc would shrink to its crowded part and call the rest noise.
        free[SERIES][:2] = bool(arc)
        return cls(values, free, True)._with_noise(np.zeros((1, 1, 3)))

    @property
    def arc(self) -> bool:
        """Whether the angles fill only a part of the circle."""
        return bool(self.free[HALF_ARC])

    @property
    def curve(self) -> Array:
        """The radius, the angle of the arc's middle, and half the arc's length."""
        return self.values[[RADIUS, MIDDLE, HALF_ARC]]

    @property
    def noise(self) -> Array:
        """The noise's parameters, with shape (1 or 2, components, 3)."""
        return self.values[NOISE].reshape(1 if self.shared else 2, -1, 3)

    @property
    def stretch(self) -> Array:
        """The log of the factor by which the noise is widened, in a row for each axis."""
        return self.values[STRETCH] * np.array([[1], [-1]])

    @property
    def ridge(self) -> Array:
        """The precision of a normal prior about zero, on all but the geometry and the clutter."""
        precision = np.full(self.values.size, _FAINT)
        precision[:STRETCH] = 1e-12
        precision[STRETCH] = _STRETCH_SD**-2
        precision[NOISE][2::3] = _WIDTH_SD**-2
        if self.arc:
            precision[SERIES] = (np.arange(1, TERMS + 1) / _LEGENDRE_SD) ** 2
        else:
            precision[SERIES] *= 1 + ((np.arange(TERMS) // 2 + 1) / _TAPER) ** 4
        return precision

    def weights(self, nodes: int, wanted: Array) -> tuple[Array, Array]:
        r"""$w$, and the slopes of $\log w$ in those `ANGULAR` parameters that are `wanted`."""
        terms = wanted[SERIES].sum()  # the first so many, as none is ever skipped
        basis = _basis(nodes, self.arc, terms)
        log_w = basis @ self.values[SERIES][:terms]
        if self.arc:
            lift = np.zeros(nodes)
            lift[[0, -1]] = self.free[EXTRA] * nodes * _USUAL_EXTRA * np.exp(self.values[EXTRA])
            w = special.softmax(log_w + np.log1p(lift))
            slopes = np.column_stack([lift / (1 + lift), basis]) if wanted[EXTRA] else basis
            return w, slopes - w @ slopes
        shaped = special.softmax(log_w)
        even = special.expit(self.values[EXTRA] + special.logit(_USUAL_EXTRA))
        w = (1 - even) * shaped + even / nodes
        slopes = shaped[:, None] * (basis - shaped @ basis)
        if wanted[EXTRA]:
            slopes = np.column_stack([even * (1 / nodes - shaped), slopes])
        return w, np.ascontiguousarray(slopes * ((1 - even) / (w + 1e-300))[:, None])

    def mixtures(self, floor: float) -> tuple[Array, Array, Array]:
        """The weights, means and standard deviations of the components, a row for each axis."""
        logits, means, log_sds = self.noise[[0, -1]].transpose(2, 0, 1)
        factor = np.exp(self.stretch)
        shares = special.softmax(logits, axis=1)
        return shares, factor * means, np.hypot(floor, factor * np.exp(log_sds))

    def geometry(self) -> Array:
        """The radius, and the centre moved by the noise's mean."""
        shares, means, _ = self.mixtures(0)
        return self.values[:MIDDLE] + [0, *np.sum(shares * means, axis=1)]

    def geometry_slopes(self, chosen: Array) -> Array:
        """The derivatives of `geometry`, in a row for each `chosen` parameter."""
        nudged = self.values + NUDGE * np.eye(chosen.size)[chosen]
        moved = np.array([replace(self, values=values).geometry() for values in nudged])
        return (moved - self.geometry()) / NUDGE

    def mean_direction(self) -> Array:
        """The mean of the unit vectors at the angles."""
        _, middle, half_arc = self.curve
        return self.weights(_FINE, self.free)[0] @ on_circle(middle + half_arc * places(_FINE))

    def density(self, signs: Array) -> CircularDensity:
        """The density of the angles, after each axis is multiplied by its sign."""
        _, middle, half_arc = self.curve
        angles = np.arctan2(signs[1] * np.sin(ANGLES), signs[0] * np.cos(ANGLES))
        u = ((angles - middle + np.pi) % (2 * np.pi) - np.pi) / half_arc
        w = np.interp(u, places(ANGLES.size), self.weights(ANGLES.size, self.free)[0])
        return CircularDensity(w * (abs(u) <= max(1 + 1e-3, abs(u).min())))  # never empty

    def nodes_needed(self, floor: float) -> int:
        """Enough for the narrowest noise, and for the peaks of $w$, whose product is integrated.

        With fewer, a peak could sit on one node, and the centre would move to put a node there.
        """
        length = 2 * self.values[HALF_ARC] * self.values[RADIUS]
        by_noise = length / self.mixtures(floor)[2].min()
        log_w = _basis(_FINE, self.arc, TERMS) @ self.values[SERIES]
        by_angles = _FINE * np.sqrt(special.softmax(log_w)[1:-1] @ np.abs(np.diff(log_w, 2)))
        spacing = 1.0 if self.arc else 1.5  # in sds, at which an even rule is exact to 1e-3
        return max(2 * TERMS, math.ceil(np.hypot(by_noise, by_angles) / spacing))

    def moved(self, move: Array) -> "Ring":
        """Add `move` to the free parameters, and keep them all within their limits."""
        values = self.values.copy()
        values[self.free] += move
        values[RADIUS] = max(values[RADIUS], 0.05)
        values[HALF_ARC] = np.clip(values[HALF_ARC], 1e-4, np.pi)
        values[CLUTTER] = np.clip(values[CLUTTER], _NO_CLUTTER, special.logit(MAX_CLUTTER))
        values[NOISE] = np.clip(values[NOISE].reshape(-1, 3), [-12, -10, -5], [12, 10, 2.3]).ravel()
        return replace(self, values=values)

    def cluttered(self, share: float) -> "Ring":
        """The same ring in this share of clutter, which is free if there is any."""
        chosen = (np.arange(self.values.size) == CLUTTER) & (share > 0)
        values = np.where(chosen, special.logit(share), self.values)
        return Ring(values, self.free | chosen, self.shared)

    def split(self, children: ArrayLike) -> "Ring":
        """Replace the component that holds the most variance by its `children`.

        A child is a change in the parent's logit, in its mean (in sds) and in its log sd.
        """
        axes = np.arange(len(self.noise))
        widest = np.argmax(self.noise[..., 0] + 1.5 * self.noise[..., 2], axis=1)
        parent = self.noise[axes, widest][:, None]
        family = parent + np.exp(parent[..., 2:] * [0, 1, 0]) * np.asarray(children)
        larger = np.concatenate([self.noise, family[:, 1:]], axis=1)
        larger[axes, widest] = family[:, 0]
        return self._with_noise(larger)

    def unshared(self) -> "Ring":
        """The same law, with a mixture for each axis in place of the stretch."""
        noise = self.noise.repeat(2, axis=0)
        noise[..., 1] *= np.exp(self.stretch)
        noise[..., 2] += self.stretch
        ring = self._with_noise(noise)
        ring.values[STRETCH] = ring.free[STRETCH] = False
        return ring

    def _with_noise(self, noise: Array) -> "Ring":
        free = np.ones(noise.shape, dtype=bool)
        free[:, 0, :2] = False  # the other logits and the centre cover the first logit and mean
        values = np.r_[self.values[: NOISE.start], noise.ravel()]
        return Ring(values, np.r_[self.free[: NOISE.start], free.ravel()], len(noise) == 1)


def places(nodes: int) -> Array:
    """Even positions $u$ along the circle or the arc, from -1 to 1."""
    return (2 * np.arange(nodes) + 1) / nodes - 1


@lru_cache(4)
def _basis(nodes: int, arc: bool, terms: int) -> Array:
    r"""The first terms of $\log w$ at those places."""
    k = np.arange(terms)
    if arc:
        return np.polynomial.legendre.legvander(places(nodes), terms)[:, 1:] * np.sqrt(k + 1.5)
    return np.cos(np.pi * (np.outer(places(nodes), k // 2 + 1) - k % 2 / 2))
