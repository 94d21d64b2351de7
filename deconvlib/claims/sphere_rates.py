"""Paper II, Sections 2.3 to 4: consistency, the rates, and the limit law."""

from typing import Any

import numpy as np
from scipy import special, stats

from deconvlib import sphere
from deconvlib._arrays import Array
from deconvlib.claims.evidence import Outcome, identity, inequality, monte_carlo, rate
from deconvlib.claims.ledger import Trial, claim
from deconvlib.claims.sphere_bounds import integrated_gap
from deconvlib.claims.sphere_contrast import NU, S4, R, true_contrast

SIZES, K = (1000, 100_000), np.arange(-12, 13)
TRUE_HARMONICS = special.iv(K, 1) / special.i0(1)
KNOWN = sphere.HarmonicDensity.of(S4.density, dimension=2, order=10)


def circle_errors(rng: np.random.Generator, n: int) -> dict[str, Any]:
    """Squared errors in scenario S4, with the density unknown."""
    fit = sphere.minimum_contrast(S4.simulate(n, rng=rng), order=6)
    return {
        "radius": (fit.radius - R) ** 2,
        "center": np.sum((fit.center - S4.center) ** 2),
        "psi": integrated_gap(fit.radius, fit.density, 0.5),
        "harmonics": np.abs(fit.density.fourier(K) - TRUE_HARMONICS) ** 2,
    }


def ball_error(rng: np.random.Generator, n: int) -> dict[str, float]:
    """The squared error of the radius in three dimensions, under skewed noise."""
    points = sphere.Scenario("", (sphere.Noise.exponential(0.4),) * 3).simulate(n, rng=rng)
    return {"radius": (sphere.minimum_contrast(points, order=2).radius - R) ** 2}


def cauchy_error(rng: np.random.Generator, n: int) -> dict[str, float]:
    """The squared error of the radius under noise with no mean."""
    points = R * sphere.random_directions(n, 2, rng=rng) + 0.2 * rng.standard_cauchy((2, n)).T
    fit = sphere.minimum_contrast(points, nu=1, radius_bounds=(2, 4.5), order=2)
    return {"radius": (fit.radius - R) ** 2}


def known_density_fit(rng: np.random.Generator) -> dict[str, Any]:
    """The error of (R, C) whitened by its estimated covariance, and the curvature of M_n."""
    points = S4.simulate(4000, rng=rng)
    fit = sphere.minimum_contrast(points, density=S4.density, order=10, nu=NU)
    assert fit.covariance is not None
    error = np.r_[fit.radius - R, fit.center - S4.center]
    return {
        "whitened": np.linalg.solve(np.linalg.cholesky(fit.covariance), error),
        "curvature": _curvature(sphere.Contrast.of_sample(points, nu=NU), fit.radius),
    }


def _curvature(contrast: sphere.Contrast, radius: float) -> float:
    return contrast(radius + np.array([-1e-3, 0, 1e-3]), KNOWN) @ [1, -2, 1] / 1e-6


def _circle_errors(trial: Trial, name: str) -> Array:
    return trial.draws(circle_errors, 48, n=SIZES)[name]


@claim("II", "Corollary 1")
def transform_rate(trial: Trial, exponent: float = -1) -> Outcome:
    """The integrated squared error of the fitted Psi falls almost like 1/n (Proposition 1's rate).

    Simulated errors in scenario S4, from n = 1e3 to 1e5.
    """
    return rate(SIZES, _circle_errors(trial, "psi"), exponent)


@claim("II", "Proposition 2")
def consistent_without_moments(trial: Trial, exponent: float = -1) -> Outcome:
    """The radius is consistent even if the noise has no mean; we find that it keeps the rate too.

    Simulated squared errors under Cauchy noise, from n = 1e3 to 1e5.
    """
    return rate(SIZES, trial.draws(cauchy_error, 48, n=SIZES)["radius"], exponent)


@claim("II", "Theorem 3")
def radius_rate_on_circle(trial: Trial, exponent: float = -1) -> Outcome:
    """For d = 2, the squared error of the radius falls almost like 1/n.

    Simulated errors in scenario S4, from n = 1e3 to 1e5.
    """
    return rate(SIZES, _circle_errors(trial, "radius"), exponent)


@claim("II", "Theorem 3")
def radius_rate_on_sphere(trial: Trial, exponent: float = -1) -> Outcome:
    """For d = 3, the squared error of the radius falls almost like 1/n.

    Simulated errors under exponential noise, from n = 1e3 to 1e5.
    """
    return rate(SIZES, trial.draws(ball_error, 48, n=SIZES)["radius"], exponent)


@claim("II", "Proposition 3")
def harmonics_rate(trial: Trial, exponent: float = -1) -> Outcome:
    """For fixed N, the squared error of the first N harmonics falls almost like 1/n.

    Simulated errors for N = 2 in scenario S4, from n = 1e3 to 1e5.
    """
    return rate(SIZES, _circle_errors(trial, "harmonics")[..., abs(K) <= 2].sum(axis=-1), exponent)


@claim("II", "Theorem 4")
def density_risk(trial: Trial, scale: float = 1) -> Outcome:
    """The risk of T_N f is at most about L^2 (alpha log n / log log n)^(-2 beta), as in (11).

    Simulated risk in scenario S4 for alpha = 0.49, against the bound for beta = 1.
    """
    risks, bounds = [], []
    for n, errors in zip(SIZES, _circle_errors(trial, "harmonics"), strict=True):
        kept = abs(K) <= sphere.paper_order(n, alpha=0.49)
        risks.append(np.where(kept, errors.mean(axis=0), TRUE_HARMONICS**2).sum())
        order = 0.49 * np.log(n) / np.log(np.log(n))
        bounds.append(np.sum((K * TRUE_HARMONICS) ** 2) / order**2)
    return inequality(scale * np.array(risks), bounds)


@claim("II", "Theorem 5")
def center_rate(trial: Trial, exponent: float = -1) -> Outcome:
    """The squared error of the centre falls almost like 1/n.

    Simulated errors in scenario S4, from n = 1e3 to 1e5.
    """
    return rate(SIZES, _circle_errors(trial, "center"), exponent)


@claim("II", "Lemma 2")
def contrast_curvature(trial: Trial, factor: float = 2) -> Outcome:
    """M'' at the truth is twice the integral of the squared slope of the integrand, and not zero.

    Second differences of M, against the integral.
    """
    contrast = true_contrast()
    t, radii = contrast.frequencies, (R - 1e-5, R + 1e-5)
    below, above = (contrast.gap(sphere.signal_characteristic(t, r, S4.density)) for r in radii)
    integral = np.sum(np.abs((above - below) / 2e-5) ** 2)
    return identity(_curvature(contrast, R), factor * integral, tolerance=1e-5)


@claim("II", "Lemma 2")
def curvature_converges(trial: Trial, factor: float = 1) -> Outcome:
    """The curvature of M_n at the estimate tends to that of M at the truth.

    Simulated curvatures at n = 4,000, against M''.
    """
    curvatures = trial.draws(known_density_fit, 500)["curvature"]
    return monte_carlo(curvatures, factor * _curvature(true_contrast(), R))


@claim("II", "Theorem 6")
def limit_covariance(trial: Trial, variance: float = 1) -> Outcome:
    """With the density known, the radius and the centre have covariance Sigma / n.

    Second moments of the simulated errors, whitened by the estimated Sigma, against the identity.
    """
    z, (i, j) = trial.draws(known_density_fit, 500)["whitened"], np.triu_indices(3)
    return monte_carlo(z[:, i] * z[:, j], variance * (i == j))


@claim("II", "Theorem 6")
def limit_normality(trial: Trial, law: Any = stats.norm) -> Outcome:
    """With the density known, the errors of the radius and the centre are normal, with mean zero.

    The share of whitened errors below five thresholds, against the normal law.
    """
    z, thresholds = trial.draws(known_density_fit, 500)["whitened"], np.linspace(-1.2, 1.2, 5)
    return monte_carlo(z[..., None] < thresholds, law.cdf(thresholds))
