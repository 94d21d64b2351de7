"""The Helmholtz identity, its compiled sums and its search, each against something slower."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

from deconvlib.sphere.recommended.helmholtz import equation
from deconvlib.sphere.recommended.helmholtz.instruments import SERIES, Instruments, degrees
from deconvlib.sphere.recommended.helmholtz.moments import Moments, drawn
from deconvlib.sphere.recommended.scene import prepare
from tests.benchmarks.sphere_models import Model


def test_features_match_derivatives_by_cauchys_formula(rng):
    k, *b, c = quadratic = np.array([0.8, 0.2, -0.3, 0.1, -0.5])
    points, weights = rng.normal(0, 0.7, (5, 3)), rng.random(5)
    instruments = Instruments(points, quadratic, 1.5)

    def functions(y):
        square = np.sum(y * y, axis=-1)
        u = k * square / 2 + y @ b + c
        window = np.exp(-(u**2 + square / 1.5**2) / 2)
        powers = [1] + [y[..., j] ** p for j in range(3) for p in range(1, 5)]
        return np.array([power * u**level * window for power in powers for level in range(4)])

    circle = 0.7 * np.exp(2j * np.pi * np.arange(64) / 64)
    orders = np.arange(SERIES)
    features = []
    for j, axis in enumerate(np.eye(3)):
        around = functions(points[:, None] + circle[:, None] * axis)
        series = (around @ circle[:, None] ** -orders).real / 64 * special.factorial(orders)
        features.append([points[:, j, None] ** q * series for q in range(3)])
    operator = rng.normal(size=(3, 3, SERIES))
    sums = np.einsum("jqhir,i->hjqr", features, weights).reshape(-1, operator.size)
    assert_allclose(instruments.sums(weights), sums, rtol=1e-6, atol=1e-4)
    terms = np.einsum("jqhir,jqr->hi", features, operator)
    assert_allclose(instruments.terms(operator), terms, rtol=1e-6, atol=1e-4)


@pytest.mark.parametrize("law", ["Gaussian", "exponential"])
def test_the_identity_holds_for_uneven_angles_and_unequal_noise(law):
    if law == "Gaussian":
        nodes, weights = special.roots_hermitenorm(30)
        cumulants, window = np.zeros(4), (np.array([0.5, -0.2, 0, -0.3]), 2.0)
        exact = degrees(2) >= 0
    else:  # with no window, polynomials of degree 4 need just the cumulants up to 6
        nodes, weights = special.roots_laguerre(10)
        nodes = nodes - 1
        cumulants, window = np.array([2, 6, 24, 120]), (np.zeros(4), 1e9)
        exact = np.arange(degrees(2).size) % 4 == 0
    angle, e1, e2 = np.meshgrid(np.arange(64) * np.pi / 32, nodes, nodes, indexing="ij")
    y = np.c_[(0.5 + np.cos(angle) + 0.2 * e1).ravel(), (np.sin(angle) + 0.1 * e2).ravel()]
    chance = (np.exp(np.cos(angle) + np.sin(angle)) * np.outer(weights, weights)).ravel()
    means = Instruments(y, *window).sums(chance / chance.sum())[exact]

    def moments(radius):
        sphere = 1, -0.5, 0, (0.25 - radius**2) / 2
        unknowns = np.r_[sphere, np.log([0.04, 0.01]), cumulants.repeat(2), 0]
        return means @ equation.operator(unknowns, 2).ravel()

    assert_allclose(moments(1), 0, atol=1e-9)
    assert np.abs(moments(1.05)).max() > 0.01


@pytest.mark.parametrize("clutter", [0, 0.2])
def test_the_search_reaches_the_optimum(rng, clutter):
    scene = prepare(Model(2, 400, (0.06, 0.12), "Laplace", 70, clutter)(rng))
    moments = Moments(scene)
    prior = moments.prior(1)
    state, found = moments.minimise(moments.start, prior)
    scales = np.linalg.inv(np.linalg.qr(found.jac)[1])

    def objective(step):
        unknowns = state.unknowns + scales @ step
        residuals = np.r_[moments.state(unknowns).residuals, prior @ (unknowns - moments.start)]
        return residuals @ residuals

    best = optimize.minimize(objective, 0 * found.x, options={"eps": 1e-4, "gtol": 0.02})
    assert found.success and 2 * found.cost < best.fun + 0.15


def test_rows_drawn_by_leverage_keep_a_sum_that_a_few_rule(rng):
    y = rng.standard_t(3, (100_000, 2))
    leverage = y[:, 0] ** 4 / np.mean(y[:, 0] ** 4)
    chances = np.minimum((1 + leverage) / 100, 1)
    taken = drawn(chances, y)
    assert len(taken) <= 2000 and leverage.argmax() in taken
    assert np.sum((leverage / chances)[taken]) == pytest.approx(len(y), rel=0.01)
    assert np.sum(1 / chances[taken]) == pytest.approx(len(y), rel=0.01)
