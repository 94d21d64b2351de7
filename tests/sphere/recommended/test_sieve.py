"""The sieve's fast likelihood and its search, against the formula and a general optimiser."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from deconvlib import fit_sphere
from deconvlib.sphere import SCENARIOS, Noise, Scenario
from deconvlib.sphere.recommended.sieve import binning, ring
from deconvlib.sphere.recommended.sieve.ascent import maximise
from deconvlib.sphere.recommended.sieve.binning import Sample, binned
from deconvlib.sphere.recommended.sieve.choice import probe
from deconvlib.sphere.recommended.sieve.errors import ring_errors
from deconvlib.sphere.recommended.sieve.likelihood import TRACE, scores

NODES = 200


def literal_log_densities(model, values, sample):
    u = (2 * np.arange(NODES) + 1) / NODES - 1
    angle = values[ring.MIDDLE] + values[ring.HALF_ARC] * u
    terms = values[ring.SERIES]
    if model.arc:
        degree = np.arange(ring.TERMS + 1)
        w = special.softmax(np.polynomial.Legendre(np.r_[0, terms] * np.sqrt(degree + 0.5))(u))
        w[[0, -1]] *= 1 + NODES * 0.01 * np.exp(values[ring.EXTRA])
        w /= w.sum()
    else:
        phases = np.pi * np.outer(u, np.arange(1, ring.TERMS // 2 + 1))
        w = special.softmax(np.cos(phases) @ terms[::2] + np.sin(phases) @ terms[1::2])
        even = special.expit(values[ring.EXTRA] + special.logit(0.01))
        w = (1 - even) * w + even / NODES
    nodes = values[1:3] + values[ring.RADIUS] * np.c_[np.cos(angle), np.sin(angle)]
    errors = (sample.points[:, None] - nodes)[..., None]
    shares, means, sds = replace(model, values=values).mixtures(sample.floor)
    if sample.pixel.any():
        pixel = sample.pixel[:, None]
        above, below = (special.ndtr((errors + h - means) / sds) for h in (pixel / 2, -pixel / 2))
        components = (above - below) / pixel
    else:
        components = stats.norm.pdf(errors, means, sds)
    g = np.sum(shares * components, axis=-1).prod(axis=-1)
    clutter = special.expit(values[ring.CLUTTER])
    trace = 0 if model.free[ring.CLUTTER] else TRACE / np.sqrt(sample.area)
    return np.log((1 - clutter) * g @ w + clutter / sample.area + trace)


def sample_of(noise, n, pixel=(0, 0)):
    points = Scenario("", (noise,) * 2, radius=9).simulate(n, rng=0)
    return Sample(points, np.ones(n), 500, np.array(pixel, dtype=float), 0.07)


@pytest.mark.parametrize(
    ("arc", "shared", "pixel"),
    [(False, True, (0, 0)), (True, False, (0, 0)), (False, True, (2, 3))],
)
def test_likelihood_and_scores_match_the_formula(rng, arc, shared, pixel):
    noise = 0.3 * rng.normal(size=6 if shared else 12)
    geometry = 9, 0.3, -0.2, 0.5, 2 if arc else np.pi
    values = np.r_[geometry, -3, 0.2, 3, 0.05 * rng.normal(size=24), noise]
    every = np.ones(values.size, bool)
    model = ring.Ring(values, every & arc, shared)
    sample = sample_of(Noise.gaussian(1.2), 40, pixel)

    def literal(values):
        return literal_log_densities(model, values, sample)

    value, each = scores(model, sample, NODES, every)
    steps = 1e-6 * np.eye(values.size)
    numerical = np.array([literal(values + step) - literal(values - step) for step in steps]) / 2e-6
    assert value == pytest.approx(literal(values).sum(), abs=0.01)
    assert_allclose(each, numerical.T, atol=0.02, rtol=0.01)


@pytest.mark.parametrize("components", [1, 2])
def test_the_search_reaches_the_optimum(components):
    sample = sample_of(Noise.exponential(1), 100)
    start = ring.Ring.simplest(8.5)
    start = start.split([(-0.6, -0.7, -0.5), (-0.8, 0.85, -0.4)]) if components == 2 else start
    fit = maximise(start, sample, steps=60, final=True)
    free = fit.ring.free

    def loss(chosen):
        values = fit.ring.values.copy()
        values[free] = chosen
        penalty = fit.ring.ridge[free] @ chosen**2 / 2
        return penalty - literal_log_densities(fit.ring, values, sample).sum()

    best = optimize.minimize(loss, fit.ring.values[free], options={"gtol": 1e-2})
    assert fit.converged and loss(fit.ring.values[free]) < best.fun + 0.02
    assert fit.ring.values[ring.RADIUS] == pytest.approx(best.x[ring.RADIUS], abs=0.03)


def test_the_nodes_resolve_a_peak_that_is_narrower_than_the_noise():
    peaked = ring.Ring.simplest(20)
    peaked.values[ring.SERIES][::2] = 6
    sample = Sample(np.array([[20, 0.5]]), np.ones(1), 500, np.zeros(2))
    nodes = peaked.nodes_needed(0)
    rough, fine = (scores(peaked, sample, count, peaked.free) for count in (nodes, 8 * nodes))
    assert rough[0] == pytest.approx(fine[0], abs=2e-3)
    assert_allclose(rough[1], fine[1], atol=0.01)


def test_errors_on_a_thin_ring_are_those_of_a_mean():
    points = Scenario("", (Noise.gaussian(1),) * 2, radius=30).simulate(3000, rng=0)
    sample = Sample(points, np.ones(3000), 1e4, np.zeros(2))
    fit = maximise(ring.Ring.simplest(30), sample, final=True)
    sampling, doubt, _ = ring_errors(fit.ring, sample)
    assert_allclose(3000 * np.diag(sampling + doubt), [1, 2, 2], rtol=0.15)


def test_the_move_takes_back_the_push_of_the_prior_on_the_stretch(monkeypatch):
    noise = Noise.gaussian(1.4), Noise.gaussian(0.45)
    points = Scenario("", noise, radius=6).simulate(600, rng=0)
    sample = Sample(points, np.ones(600), 1e4, np.zeros(2))
    monkeypatch.setattr("deconvlib.sphere.recommended.sieve.ascent._CLOSE", 1e-9)
    start = ring.Ring.simplest(6)
    start.free[ring.STRETCH] = True
    held = maximise(start, sample, steps=60, final=True).ring
    move = ring_errors(held, sample)[2]
    monkeypatch.setattr(ring, "_STRETCH_SD", 1e3)
    freed = maximise(held, sample, steps=60, final=True).ring
    assert move[0] == pytest.approx(freed.geometry()[0] - held.geometry()[0], rel=0.25)


def test_the_score_test_is_chi_squared_under_gaussian_noise_and_sees_a_skew(rng):
    def promise(noise, n=30_000):  # the scores are skewed, so the limit is reached slowly
        points = Scenario("", (noise,) * 2, radius=9).simulate(n, rng=rng)
        sample = Sample(points - points.mean(axis=0), np.ones(n), 500, np.zeros(2))
        top = maximise(ring.Ring.simplest(9), sample, final=True)
        return probe(top.ring, sample)[0] * sample.excess

    total = sum(promise(Noise.gaussian(1)) for _ in range(20))
    assert stats.chi2.ppf(1e-3, 60) < total < stats.chi2.isf(1e-3, 60)
    assert promise(Noise.exponential(1), n=2000) > stats.chi2.isf(1e-9, 3)


def test_binning_adds_exactly_its_blur():
    points = SCENARIOS["S3"].simulate(30_000, rng=0)
    sample = binned(Sample(points, np.ones(30_000), 100, np.zeros(2)), np.arange(30_000), points)
    blurred = np.cov(sample.points.T, aweights=sample.weights, bias=True)
    assert len(sample.points) < 10_000
    assert_allclose(blurred, np.cov(points.T, bias=True) + sample.floor**2 * np.eye(2), atol=1e-10)


@pytest.mark.parametrize("spots", [None, [0, 0.4, 0.7]])
def test_sectors_give_the_fit_of_the_points_themselves(spots, rng, monkeypatch):
    """A tight spot must stay spread over many sectors, or it would shrink along the ring."""
    angles = rng.normal(rng.choice(spots, 12_000), 0.01) if spots else rng.uniform(0, 4, 12_000)
    points = np.c_[np.cos(angles), np.sin(angles)] + rng.normal(0, 0.002, (12_000, 2))
    merged = fit_sphere(points)
    monkeypatch.setattr(binning, "_in_sectors", lambda s, _: replace(s, floor=binning._FLOOR))
    whole = fit_sphere(points)
    assert 0 < abs(merged.radius - whole.radius) < whole.radius_se / 2
    assert merged.radius_se == pytest.approx(whole.radius_se, rel=0.1)


def test_the_likelihood_does_not_jump_as_a_point_passes_out_of_reach():
    model = ring.Ring.simplest(3)
    radii = np.arange(7, 10, 0.002)
    sample = Sample(np.ones((1, 2)), np.ones(1), 170, np.zeros(2))
    values = [
        scores(model, replace(sample, points=np.array([[r, 0]])), 48, model.free)[0] for r in radii
    ]
    assert np.abs(np.diff(values)).max() < 0.05


def test_an_arc_does_not_shrink_to_its_crowded_part(rng):
    angles = stats.vonmises(4).ppf((np.arange(300) + 0.5) / 300)
    radii = []
    for _ in range(16):
        points = 5 * np.c_[np.cos(angles), np.sin(angles)] + rng.normal(size=(300, 2))
        sample = Sample(points, np.ones(300), 500, np.zeros(2), 0.07)
        radii.append(maximise(ring.Ring.simplest(5, (0, 1.5)), sample).ring.values[ring.RADIUS])
    assert np.mean(radii) > 4.45  # a level density gives about 4.1, with a standard error of 0.07
