"""Paper II, Section 2: the sphere is identifiable, and the contrast finds it."""

import itertools
from collections.abc import Callable

import numpy as np
from scipy import special

from deconvlib import sphere
from deconvlib._arrays import Array
from deconvlib.claims.evidence import Outcome, identity, inequality, monte_carlo
from deconvlib.claims.ledger import Trial, claim

S4, R, NU = sphere.SCENARIOS["S4"], 3.0, 0.8
T = np.random.default_rng(0).uniform(-1, 1, (12, 2))


def tilted(strength: float, turn: float = 0) -> Callable[[Array], Array]:
    """A von Mises density, up to a factor. Scenario S4 has strength 1."""
    return lambda angle: np.exp(strength * np.cos(angle - turn))


def circle_transform(t: Array) -> Array:
    """Psi for scenario S4."""
    return sphere.signal_characteristic(t, R, S4.density)


def true_contrast(characteristic: Callable[[Array], Array] = S4.characteristic) -> sphere.Contrast:
    """M in the plane."""
    return sphere.Contrast.of_law(characteristic, dimension=2, nu=NU)


def sample_transform(rng: np.random.Generator) -> dict[str, Array]:
    """The empirical characteristic function of a sample, at the frequencies T."""
    return {"psi": sphere.empirical_characteristic(S4.simulate(500, rng=rng), T)}


@claim("II", "(4)")
def transform_factorises(trial: Trial, radius: float = R) -> Outcome:
    """The characteristic function of an observation is Psi times those of the noise's coordinates.

    Simulated empirical characteristic functions, against the product.
    """
    psi = trial.draws(sample_transform, 200)["psi"]
    stated = sphere.Scenario("", S4.noise, S4.density, radius).characteristic(T)
    return monte_carlo(np.c_[psi.real, psi.imag], np.r_[stated.real, stated.imag])


@claim("II", "Section 7.4")
def bessel_series_on_circle(trial: Trial, unit: complex = 1j) -> Outcome:
    """On a circle, Psi is the sum of i^p f_p J_p(rR) exp(-i p theta).

    The integral (4), against the series with the von Mises coefficients I_p(1) / I_0(1).
    """
    p, (r, theta) = np.arange(-20, 21)[:, None], (np.hypot(*T.T), np.arctan2(T[:, 1], T[:, 0]))
    f_p = special.iv(p, 1) / special.i0(1)
    terms = unit**p * f_p * special.jv(p, r * R) * np.exp(-1j * p * theta)
    return identity(circle_transform(T), terms.sum(axis=0))


@claim("II", "Section 7.4")
def bessel_series_in_any_dimension(trial: Trial, radius: float = 1.5) -> Outcome:
    """Psi's Bessel series carries over to spherical harmonics, and is how the library computes it.

    The integral (4), against the series, for a quadratic density in 3, 4 and 5 dimensions.
    """

    def density(s: Array) -> Array:
        return (1 + s[:, 0] - s[:, -1]) ** 2

    integrals, series = [], []
    for d in (3, 4, 5):
        t = T.ravel()[: 4 * d].reshape(4, d)
        harmonic = sphere.HarmonicDensity.of(density, dimension=d, order=2)
        integrals.append(sphere.signal_characteristic(t, 1.5, density))
        series.append(sphere.signal_characteristic(t, radius, harmonic))
    return identity(integrals, series)


@claim("II", "Theorem 2")
def light_tails(trial: Trial, growth: float = R) -> Outcome:
    """A signal on a sphere meets the tail assumption: E exp(lambda . X) <= exp(R |lambda|).

    The expectation under scenario S4 by quadrature, against the bound.
    """
    angle, size = np.linspace(0, 2 * np.pi, 400, endpoint=False), np.linspace(0.1, 5, 30)
    expectation = np.exp(R * np.outer(size, np.cos(angle))) @ S4.density(angle) * 2 * np.pi / 400
    return inequality(expectation, np.exp(growth * size))


@claim("II", "Lemma 1")
def coordinates_depend(trial: Trial, psi: Callable[[Array], Array] = circle_transform) -> Outcome:
    """Fixing one coordinate of the frequency never makes Psi vanish in the other.

    A floor of 0.1, against the largest |Psi| along each line of a grid.
    """
    axis = np.linspace(0, 2 * np.pi / R, 41)
    size = np.abs(psi(np.stack(np.meshgrid(axis, axis), axis=-1)))
    return inequality(0.1, [size.max(axis=0), size.max(axis=1)])


@claim("II", "Theorem 2")
def contrast_vanishes_at_truth(trial: Trial, radius: float = R) -> Outcome:
    """M is zero at the true radius and density, whatever the noise.

    M at the truth over M at radius 2 in the four scenarios, against rounding error.
    """
    ratios = []
    for scenario in sphere.SCENARIOS.values():
        contrast = true_contrast(scenario.characteristic)
        density = sphere.HarmonicDensity.of(scenario.density, dimension=2, order=16)
        ratios.append(contrast(radius, density) / contrast(2.0, density))
    return inequality(ratios, 1e-20)


@claim("II", "Theorem 2")
def contrast_vanishes_nowhere_else(trial: Trial, truth: tuple = (R, 1, 0)) -> Outcome:
    """M is positive at any other radius or density.

    A floor of 1e-6, against M on a grid of radii and von Mises densities.
    """
    grid = itertools.product((2, 2.5, 2.9, R, 3.1, 3.5, 5), (0.5, 1, 2), (0, 0.5, np.pi))
    contrast, others = true_contrast(), sorted(set(grid) - {truth})
    return inequality(1e-6, [contrast(radius, tilted(*shape)) for radius, *shape in others])


@claim("II", "Theorem 2")
def dependent_noise_misleads(trial: Trial, correlation: float = 0.7) -> Outcome:
    """Without (H1), M no longer vanishes at the truth.

    A floor of 1e-6, against M near the truth under correlated Gaussian noise.
    """

    def observed(t: Array) -> Array:
        form = t[:, 0] ** 2 + 2 * correlation * t[:, 0] * t[:, 1] + t[:, 1] ** 2
        return circle_transform(t) * np.exp(-(0.5**2) * form / 2)

    return inequality(1e-6, true_contrast(observed)(np.linspace(2.5, 3.5, 11), S4.density))


@claim("II", "Section 2.2")
def angles_distort_area(trial: Trial, moments: tuple = (1 / 2, 1 / 4, 1 / 4)) -> Outcome:
    """For d = 3 a uniform u is not uniform on the sphere: the second moments are 1/2, 1/4, 1/4.

    The mean of S(u) squared over a grid, against those values.
    """
    u = np.stack(np.meshgrid(*[(np.arange(32) + 0.5) / 32] * 2), axis=-1)
    return identity(np.mean(sphere.spherical_coordinates(u) ** 2, axis=(0, 1)), moments)
