import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize
from scipy.interpolate import BSpline

from deconvlib.poisson.events import checked_events
from deconvlib.poisson.recommended.banded import short_rows
from deconvlib.poisson.recommended.exposure import EVERYWHERE, Steps, exposure
from deconvlib.poisson.recommended.grid import Grid
from deconvlib.poisson.recommended.likelihood import Likelihood
from deconvlib.poisson.recommended.sample import describe
from deconvlib.poisson.recommended.scoring import Scoring
from deconvlib.poisson.recommended.splines import Basis
from tests.poisson.recommended import slow


def likelihood_of(y, a, kept=None):
    cut = kept and (lambda a: EVERYWHERE.within(*kept))
    grid = Grid.of(describe(checked_events(y, a, (0, 1), "view", 1)), (0, 1), cut)
    return Likelihood([grid]), grid.basis


@pytest.mark.parametrize("order", [1, 2, 3])
def test_differences_approximate_the_integral_of_a_squared_derivative(order):
    basis = Basis(np.linspace(0, 1, 200) ** 1.1)
    t = basis.padded_knots
    coefficients = np.sin(5 * (t[1:-3] + t[2:-2] + t[3:-1]) / 3)
    integral = np.mean(BSpline(t, coefficients, 3)(slow.X, nu=order) ** 2)
    windows = np.lib.stride_tricks.sliding_window_view(coefficients, order + 1)
    d = np.sum(basis.differences(order) * windows, axis=1)
    assert d @ d == pytest.approx(integral, rel=0.03)


@pytest.mark.parametrize("count", [60, 30_000])  # the larger is merged by cells
@pytest.mark.parametrize("kept", [None, (0.2, 0.8)])
def test_log_likelihood_and_score_match_the_formula(rng, count, kept):
    y, a = rng.uniform(0.2, 0.8, count), np.resize([0, 0.04, 0.1], count)
    likelihood, basis = likelihood_of(y, a, kept)
    exposed = slow.exposure(a[:3], *kept) if kept else 1
    flat = np.full(basis.size, np.log(count))
    wavy = flat + np.sin(9 * basis.padded_knots[2:-2])
    intensities = np.exp(slow.splines(basis) @ np.c_[wavy, flat])
    logs = sum(
        np.log(slow.blur(*part) @ intensities).sum(axis=0)
        for part in np.array_split(np.array([y, a]), 30, axis=1)
    )
    literal = logs - np.mean(exposed * intensities.T, axis=1)

    def fast(beta):
        return likelihood.value_and_score(likelihood.masses(beta))

    assert fast(wavy)[0] - fast(flat)[0] == pytest.approx(
        literal[0] - literal[1], abs=0.03 * count**0.5
    )
    direction = rng.normal(size=basis.size)
    slope = (fast(wavy + 1e-6 * direction)[0] - fast(wavy - 1e-6 * direction)[0]) / 2e-6
    assert fast(wavy)[1] @ direction == pytest.approx(slope[0], rel=1e-4)


@pytest.mark.parametrize("widths", [[0.07], [0.02, 0.3]])
def test_information_is_the_sum_of_the_squared_shares(rng, widths):
    y, a = rng.random(300), np.resize(widths, 300)
    likelihood, basis = likelihood_of(y, a)
    # So low an intensity expects less than it receives, and has no shortfall.
    beta, splines = np.sin(4 * basis.padded_knots[2:-2]), slow.splines(basis)
    slopes = slow.blur(y, a) @ (splines * np.exp(splines @ beta)[:, None])
    shares = slopes / slopes.sum(axis=1, keepdims=True)
    fast = slow.dense(likelihood.band, likelihood.information(likelihood.masses(beta)))
    assert_allclose(fast, shares.T @ shares, atol=0.01 * fast.max())


def test_information_is_the_curvature_where_nothing_was_seen(rng):
    likelihood, basis = likelihood_of(rng.uniform(0, 0.1, 50), 0.01)
    splines = slow.splines(basis)[:, -3:]
    fast = slow.dense(
        likelihood.band, likelihood.information(likelihood.masses(np.zeros(basis.size)))
    )
    assert_allclose(fast[-3:, -3:], splines.T @ splines / slow.X.size, atol=0.03 * fast[-3, -3])


def test_splines_are_scipys(rng):
    basis = Basis(np.r_[0, np.sort(rng.random(20)), 1])
    u = np.r_[0, rng.random(200), basis.knots]
    values, first = basis.at(u)
    theirs = BSpline.design_matrix(u, basis.padded_knots, 3).toarray()
    assert_allclose(short_rows(values, first, basis.size).toarray(), theirs, atol=1e-12)


def test_five_classes_inform_five_directions():
    edges = np.array([0, 0.25, 0.4, 0.45, 0.8, 1])
    likelihood, _ = likelihood_of(
        np.repeat(edges[1:] + edges[:-1], 400) / 2, np.repeat(np.diff(edges), 400) / 2
    )
    information = likelihood.information(likelihood.masses(np.zeros(likelihood.size)))
    assert np.linalg.matrix_rank(slow.dense(likelihood.band, information), tol=1e-6) == 5


@pytest.mark.parametrize("order", [1, 2, 3])
def test_scoring_reaches_the_optimum_of_the_literal_objective(rng, order):
    y = rng.beta(3, 5, 120) * 0.8 + 0.1
    a = rng.uniform(0.02, 0.1, y.size)
    likelihood, basis = likelihood_of(y, a)
    scoring = Scoring(likelihood, order)
    variances = 30.0 ** (order + rng.random(basis.size - order))
    fit = scoring.improve(scoring.at(likelihood.rough_start()), variances, steps=60)
    splines, blurred = slow.splines(basis), slow.blur(y, a)
    penalty = slow.dense(likelihood.band, scoring.penalty(variances))
    root = np.linalg.inv(np.linalg.cholesky(penalty + np.eye(basis.size))).T  # evens out the scales

    def loss(z):
        beta = root @ z
        intensity = np.exp(splines @ beta)
        slope = intensity * (1 / (blurred @ intensity) @ blurred - 1 / slow.X.size) @ splines
        value = slow.log_likelihood(intensity, blurred) - beta @ penalty @ beta / 2
        return -value, root.T @ (penalty @ beta - slope)

    best = optimize.minimize(loss, np.linalg.solve(root, np.full(basis.size, 4.0)), jac=True)
    assert fit.converged.all()
    assert loss(np.linalg.solve(root, fit.top.coefficients))[0] == pytest.approx(best.fun, abs=0.02)


def test_exposure_matches_the_chance_of_being_kept(rng):
    a, edges = np.r_[rng.lognormal(-3, 1, 200), np.zeros(20)], np.linspace(0, 1, 41)

    def kept(a):
        return Steps.outside(np.array([0.4 - a]), np.array([0.52 + a])).within(0.11, 0.9)

    literal = np.mean(
        [slow.exposure(w, 0.11, 0.4 - w) + slow.exposure(w, 0.52 + w, 0.9) for w in a], axis=0
    )
    fast = exposure(edges, a, np.ones(a.size), kept)
    assert_allclose(fast, literal.reshape(40, -1).mean(axis=1), atol=1e-3)
