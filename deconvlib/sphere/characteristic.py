r"""The characteristic functions of the sample and of a law on a sphere.

$$\tilde\psi_n(t) = \frac1n \sum_\ell e^{it \cdot Y_\ell}, \qquad
\Psi_{f,R}(t) = \int e^{iR\,t \cdot s} f(s)\,ds. \tag{4}$$

A plane wave splits into spherical harmonics with Bessel functions as coefficients. With
$z = R|t|$ and $\lambda = d/2 - 1$, a harmonic H of degree l in f adds

$$i^l\,\Gamma(d/2)\,(2/z)^\lambda J_{l+\lambda}(z)\,H(t/|t|)$$

to $\Psi$. For d = 2 this is the series of Section 7.4, $\sum_p i^p f_p J_p(z) e^{-ip\theta}$.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from deconvlib._arrays import Array, finite_array
from deconvlib.sphere.densities import Density, HarmonicDensity, uniform, weighted_directions
from deconvlib.sphere.harmonics import degrees, harmonics
from deconvlib.sphere.points import lengths
from deconvlib.sphere.waves import mean_waves


def empirical_characteristic(points: ArrayLike, t: ArrayLike) -> Array:
    r"""$\tilde\psi_n$ at the frequencies along the last axis of t.

    >>> complex(empirical_characteristic([[1, 0], [-1, 0]], [np.pi, 5]).round(9)).real
    -1.0
    """
    y = np.require(finite_array(points, "points"), requirements=["C", "W"])
    t = finite_array(t, "t")
    if y.ndim != 2 or len(y) == 0 or t.shape[-1:] != y.shape[1:]:
        raise ValueError(f"points (n, d) and t (..., d) must agree, but are {y.shape}, {t.shape}")
    flat = np.array(t.reshape(-1, y.shape[1]), order="C")
    parts = np.array_split(flat, len(flat) // 256 + 1)
    means = [mean_waves(part, y, lambda block: np.ones(len(block))) for part in parts]
    return np.concatenate(means).reshape(t.shape[:-1])


def signal_characteristic(t: ArrayLike, radius: float, density: Density = uniform) -> Array:
    r"""$\Psi_{f,R}(t)$: by its series if `density` is a `HarmonicDensity`, else by integrating (4).

    >>> from scipy.special import j0
    >>> bool(np.isclose(signal_characteristic([0.3, 0.4], 3.0), j0(1.5)))
    True
    """
    t = finite_array(t, "t")
    flat = t.reshape(-1, t.shape[-1])
    if isinstance(density, HarmonicDensity):
        values = BesselSeries(flat, density.order).terms(radius) @ density.coefficients
    else:
        directions, weights = weighted_directions(density, t.shape[-1])
        parts = np.array_split(flat, len(flat) * len(weights) // 2**20 + 1)
        values = np.concatenate([np.exp(1j * radius * p @ directions.T) @ weights for p in parts])
    return values.reshape(t.shape[:-1])


class BesselSeries:
    """The terms of the series at fixed frequencies, ready for any radius."""

    def __init__(self, t: Array, order: int) -> None:
        self.dimension, self.order = t.shape[1], order
        size = np.maximum(lengths(t), 1e-20)
        self.degrees = degrees(self.dimension, order)
        self.angular = 1j**self.degrees * harmonics(t / size[:, None], order)
        # Mirror images share their length, and Bessel functions are what takes the time.
        self.sizes, self.which = np.unique(size, return_inverse=True)

    def _radial(self, radius: ArrayLike, order: int) -> Array:
        lam, z = self.dimension / 2 - 1, np.multiply.outer(radius, self.sizes)[..., None]
        return math.gamma(lam + 1) * (2 / z) ** lam * special.jv(np.arange(order + 1) + lam, z)

    def _spread(self, radial: Array) -> Array:
        return radial[..., self.which, :][..., self.degrees] * self.angular

    def terms(self, radius: ArrayLike) -> Array:
        """What each harmonic adds: shape (radii, frequencies, harmonics)."""
        return self._spread(self._radial(radius, self.order))

    def terms_and_slopes(self, radius: Array) -> tuple[Array, Array]:
        """The terms, and their derivatives in the radius."""
        radial = self._radial(radius, self.order + 1)
        own, above = radial[..., :-1], radial[..., 1:]
        degree = np.arange(self.order + 1)
        slopes = degree / radius[..., None, None] * own - self.sizes[:, None] * above
        return self._spread(own), self._spread(slopes)
