r"""Average over the order of the penalty, since the data may not settle it.

Differences of order $k$ vanish on polynomials of degree $k - 1$. So the first order prefers an
intensity that is level in stretches, the second one that is exponential, and the third Gaussian
bells. Each is fitted in the same way, and the estimate is the mean of their mixture.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from deconvlib._arrays import Array, gauss_legendre
from deconvlib.poisson.recommended import banded
from deconvlib.poisson.recommended.dependence import Dependence, InGroups, Noise
from deconvlib.poisson.recommended.grid import Grid
from deconvlib.poisson.recommended.likelihood import Likelihood
from deconvlib.poisson.recommended.scoring import Scoring
from deconvlib.poisson.recommended.smoothing import Tuning, freedom, smooth

ORDERS = 1, 2, 3
_NODES = 3  # of Gauss-Legendre in a cell; an odd number, so that one is its middle
_NEGLIGIBLE = 1e-3  # the weight below which an order's failure to converge does not matter


@dataclass(frozen=True, eq=False)
class Curve:
    """The fit of one piece, in events per unit of [0, 1]. The last axis is for the orders."""

    grid: Grid
    weights: Array
    coefficients: Array
    covariances: Array  # entry [j, k] is for splines j and j + k, were the events independent
    dispersion: Array  # near each spline
    noise: Noise | None
    degrees_of_freedom: float
    log_likelihood: float
    converged: bool

    def __call__(self, u: Array) -> Array:
        """The estimate at each u."""
        return _estimates(self.coefficients, *self.grid.basis.at(u)) @ self.weights

    def masses(self) -> Array:
        """The estimate's mass in each cell."""
        edges = self.grid.basis.cell_edges
        return self((edges[:-1] + edges[1:]) / 2) * np.diff(edges)

    def moments(self, u: Array) -> tuple[Array, Array]:
        """The mean and the variance of the mixture at each u."""
        values, first = self.grid.basis.at(u)
        estimates = _estimates(self.coefficients, values, first)
        mean = estimates @ self.weights
        # $$\mathrm{Var}(\log\lambda) = \sum_{j,k} B_j B_k\, \mathrm{Cov}(\beta_j, \beta_k)$$
        j, k = np.triu_indices(4)
        products = values[:, j] * values[:, k] * np.where(j == k, 1, 2)
        covariances = self.covariances.reshape(-1, self.weights.size)
        places = 4 * first[:, None] + (4 * j + k - j)
        log_variances = banded.sparse_rows(products, places, len(covariances)) @ covariances
        phi = np.interp(u, self.grid.basis.knots, self.dispersion[1:-1])
        # The mean of the variances, and that of the means: the band is wide where orders disagree.
        within = phi * ((estimates**2 * log_variances) @ self.weights)
        between = (estimates - mean[:, None]) ** 2 @ self.weights
        return mean, within + between

    def dispersion_over(self, region: Array) -> float:
        """The dispersion of a region's total, in which even loose clusters count in full."""
        first, last = self.grid.basis.at(region)[1]
        splines = slice(first + 1, last + 3)
        local = float(self.dispersion[splines].mean())
        if self.noise is None:
            return local
        total = self.noise.dispersion(lambda draw: draw[splines].sum(), self.noise.caution)
        return max(float(total), local)


def _estimates(coefficients: Array, values: Array, first: Array) -> Array:
    """Each order's intensity, where the four splines from `first` on have these `values`."""
    logs = banded.short_rows(values, first, len(coefficients)) @ coefficients
    return np.exp(logs.clip(-200, 200))


class _Orders(NamedTuple):
    """The fit of one order, or those of all with the order as the last axis."""

    coefficients: Array  # these three are for each spline
    covariances: Array
    dispersion: Array
    degrees_of_freedom: Array  # the rest are for each piece
    typical_dispersion: Array
    log_likelihood: Array
    converged: Array


def fit_curves(likelihood: Likelihood, dependence: Dependence, tuning: Tuning) -> Iterator[Curve]:
    """Fit each order, and weigh them in each piece."""
    each = [_fit_order(likelihood, ORDERS[0], dependence, tuning)]
    busy = each[0].degrees_of_freedom > tuning.busy
    if not busy.all():
        each += [_fit_order(likelihood, order, dependence, tuning) for order in ORDERS[1:]]
    fits = _Orders(*(np.stack(field, axis=-1) for field in zip(*each, strict=True)))
    if not all(np.isfinite(field).all() for field in fits):
        raise ValueError("the fit is not finite: these intervals determine no intensity")
    phi = fits.typical_dispersion.mean(axis=1, keepdims=True)
    # With $\nu$ degrees of freedom at the price $\kappa$, an order weighs in proportion to
    # $$\exp\{(\ell / \phi - \kappa\nu) / \theta\}$$
    merits = fits.log_likelihood / phi - tuning.price * fits.degrees_of_freedom
    merits[busy, 1:] = -np.inf
    all_weights = special.softmax(merits / tuning.temperature, axis=1)
    noise = None
    if isinstance(dependence, InGroups):  # such a piece is fitted alone
        logs = np.sum(fits.coefficients * all_weights[likelihood.piece], axis=1)
        noise = dependence.noise(likelihood.masses(logs))
    for k, (grid, weights) in enumerate(zip(likelihood.grids, all_weights, strict=True)):
        own = slice(*likelihood.first_spline[k : k + 2])
        yield Curve(
            grid=grid,
            weights=weights,
            coefficients=_normalised(grid, fits.coefficients[own]),
            covariances=fits.covariances[own],
            dispersion=fits.dispersion[own] @ weights,
            noise=noise,
            degrees_of_freedom=float(fits.degrees_of_freedom[k] @ weights),
            log_likelihood=float(fits.log_likelihood[k] @ weights),
            converged=bool(fits.converged[k, weights > _NEGLIGIBLE].all()),
        )


def _fit_order(
    likelihood: Likelihood, order: int, dependence: Dependence, tuning: Tuning
) -> _Orders:
    """Smooth with one order of differences, and find the covariance for the band."""
    scoring = Scoring(likelihood, order)
    differences = scoring.differences
    fit, phi, noise = smooth(scoring, dependence, tuning)
    r = freedom(scoring, fit.factor, fit.variances)
    # The variances are estimates too. The data can seldom rule out a few times as much, nor, where
    # they are near zero, the variance that lets a few slow waves run across the knots.
    frequency = np.pi * tuning.waves / (np.diff(likelihood.first_spline) - 3)
    waves = frequency ** (2 * order) / math.comb(2 * order, order)
    plausible = tuning.doubt * fit.variances + waves[differences.piece] * differences.unit
    precision = fit.information + scoring.penalty(plausible)
    covariance = banded.inverted(banded.factorised(precision, likelihood.band))
    near_diagonal = np.minimum(likelihood.band[:-1, None] + np.arange(4), covariance.size - 1)

    # A coefficient's dispersion is at least that of the differences beside it. Groups of equal size
    # show no noise in their total, though their number may be random, but differences still do.
    levels = np.ones(likelihood.size)
    if isinstance(noise, Noise):
        levels = noise.dispersion(lambda draw: banded.solved(fit.factor, draw), noise.caution)
    for beside in differences.first_spline + np.arange(order + 1)[:, None]:
        levels[beside] = np.maximum(levels[beside], phi)
    return _Orders(
        coefficients=fit.top.coefficients,
        covariances=covariance[near_diagonal],
        dispersion=levels,
        degrees_of_freedom=differences.sums(r) + order,
        typical_dispersion=differences.sums(r * phi) / differences.sums(r),
        log_likelihood=fit.top.log_likelihood,
        converged=fit.converged,
    )


def _normalised(grid: Grid, coefficients: Array) -> Array:
    """Shift the splines so that the curve holds the events seen, where the likelihood put them.

    That took the intensity as level in each cell, which at a very steep peak is far too little.
    """
    u, du = gauss_legendre(grid.basis.cell_edges, _NODES)
    values, first = grid.basis.at(u)
    weights = du.reshape(-1, _NODES, 1) * grid.mean_exposure[:, None, None]
    middle = slice(_NODES // 2, None, _NODES)
    shares = banded.short_rows(values[middle], first[middle], len(coefficients)).T
    rates = _estimates(coefficients, values, first)
    level = shares @ (weights.sum(axis=1) * rates[middle])
    curved = shares @ np.sum(weights * rates.reshape(len(weights), _NODES, -1), axis=1)
    coefficients = coefficients + np.log((level + 1e-300) / (curved + 1e-300))
    expected = weights.ravel() @ _estimates(coefficients, values, first)
    return coefficients + np.log(grid.seen.weight.sum() / expected)
