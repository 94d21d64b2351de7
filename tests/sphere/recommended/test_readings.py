"""Deceptive data, data with two readings, and what a fit says of itself."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from deconvlib import fit_sphere
from deconvlib.sphere import SCENARIOS, Noise, Scenario
from deconvlib.sphere.recommended.plane import Plane
from tests.benchmarks import sphere_families as families
from tests.benchmarks import sphere_models as models
from tests.benchmarks.sphere_models import Model


@pytest.mark.parametrize(
    ("name", "error"), [*zip(families.DECEPTIVE, [0.013, 0.013, 0.0006, 0.0008], strict=True)]
)
def test_valid_rings_get_the_sieve_and_pay_nothing_for_the_check(rng, name, error):
    fit = fit_sphere(families.DECEPTIVE[name](rng))
    assert fit.method == "sieve" and not fit.misfit.large
    assert abs(fit.radius - 1) < 4 * fit.radius_se < 8 * error


@pytest.mark.parametrize("name", families.TREACHEROUS)
def test_a_tempting_short_interval_is_not_given(rng, name):
    fits = [fit_sphere(families.TREACHEROUS[name](rng)) for _ in range(4)]
    low, high = np.transpose([fit.radius_interval(level=0.999) for fit in fits])
    assert np.sum((low < 1) & (high > 1)) >= 3


def test_two_clusters_lie_on_every_larger_circle(rng):
    # Along an axis they could be noise about one point, so they lie obliquely.
    points = families.opposite(rng, n=300, half_length=0, sd=0.05)
    fit = fit_sphere(points @ [[0.8, 0.6], [-0.6, 0.8]])
    assert 0.95 < fit.radius_interval()[0] < 1 and fit.radius_interval()[1] == np.inf
    assert "±" not in repr(fit) and "to inf" in repr(fit) and "also covered" in fit.summary()


def test_two_clusters_give_no_circle_too_small_to_reach_both(rng):
    clouds = (families.opposite(rng, n=300, half_length=0, sd=0.05) for _ in range(30))
    assert min(fit_sphere(points @ [[0.8, 0.6], [-0.6, 0.8]]).radius for points in clouds) > 0.95


def test_one_point_off_a_ring_makes_a_sphere_and_leaves_the_circle_in(rng):
    points = families.scan_and_pole(rng)
    fit = fit_sphere(points)
    assert fit.normal is None and fit.radius == pytest.approx(1, abs=0.02)
    assert fit.radius_interval()[0] == pytest.approx(0.8, abs=0.02) and not fit.misfit.large
    circle = fit_sphere(points, shape="circle")
    assert circle.radius == pytest.approx(0.8, abs=0.001) and circle.on_sphere[0] == 0
    assert "1 of 201 rows are set aside" in circle.summary()


def test_a_circle_tilted_against_its_noisy_depth_keeps_its_radius(rng):
    # Dropped straight onto their plane, these points give a radius 14 standard errors too large.
    fit = fit_sphere(models.tilted_in_depth(rng, n=3000))
    assert abs(fit.radius - 1) < 4 * fit.radius_se < 0.005
    assert np.degrees(np.arccos(fit.normal[2])) == pytest.approx(15, abs=1)
    assert_allclose(fit.noise_sd, [0.05, 0.05, 0.15], rtol=0.15)


def test_the_error_of_a_slanted_plane_has_its_closed_form():
    n, thickness, slant = 100, 0.2, 0.7
    angles = 2 * np.pi * np.arange(n) / n
    jacobian = np.c_[np.ones(n), np.cos(angles), np.sin(angles)]
    smear = np.array([slant, 0, 1])
    plane = Plane(np.zeros(3), np.eye(3)[:2], np.eye(3)[2], thickness, smear)
    added = plane.lifted_covariance(np.zeros((3, 3)), jacobian, n) * n / thickness**2
    assert added[0, 0] == pytest.approx(slant**2 / 2)
    assert_allclose(added[1:, 1:], np.outer(smear, smear), atol=1e-12)


def test_the_shape_is_reported_and_can_be_overruled(rng):
    points = families.band(rng, 300, 0.5, 0, 0.01)
    assert "no thicker than its noise" in fit_sphere(points).summary()
    fit = fit_sphere(points, shape="sphere")
    assert fit.normal is None and fit.radius_interval()[0] < 0.87 < 1 < fit.radius_interval()[1]


@pytest.mark.parametrize(
    ("d", "n", "options", "message"),
    [
        (3, 100, {"method": "sieve"}, "circles only"),
        (2, 20, {"method": "sieve"}, "needs 50 points"),
        (4, 100, {"shape": "circle"}, "two or three columns"),
        (3, 100, {"shape": "ring"}, "shape must be one of"),
    ],
)
def test_impossible_options_are_named(rng, d, n, options, message):
    with pytest.raises(ValueError, match=message):
        fit_sphere(Model(d, n, 0.1)(rng), **options)


@pytest.mark.parametrize(
    "model", [Model(2, 300, 0.15, "exponential", 120, 0.1), Model(3, 300, 0.2)]
)
def test_a_mirror_moves_the_whole_answer(rng, model):
    points = model(rng)
    signs = np.r_[-1, np.ones(model.d - 1)]
    fit, mirrored = fit_sphere(points), fit_sphere(points * signs)
    assert_allclose(mirrored.radius_interval(), fit.radius_interval(), rtol=1e-6)
    assert_allclose(mirrored.center * signs, fit.center, atol=1e-6)
    if model.d == 2:
        x = np.linspace(-0.5, 0.5, 11)
        assert_allclose(mirrored.noise_density(-x), fit.noise_density(x), rtol=1e-3, atol=1e-4)
        assert_allclose(mirrored.density(np.pi - x), fit.density(x), rtol=1e-3, atol=1e-4)


def test_rows_sorted_by_distance_are_no_log(rng):
    points = Model(2, 300, 0.1)(rng)
    fit = fit_sphere(points[np.hypot(*points.T).argsort()])
    assert fit.independent and fit.radius == pytest.approx(fit_sphere(points).radius)


def test_a_bootstrap_sees_the_standard_error(rng):
    points = Model(2, 40, 0.05)(rng)
    radii = [fit_sphere(points[rng.integers(40, size=40)]).radius for _ in range(100)]
    assert np.std(radii) == pytest.approx(fit_sphere(points).radius_se, rel=0.25)


def test_the_noise_that_was_found(rng):
    laws = stats.expon(scale=0.4), stats.norm(5, 0.2)
    fit = fit_sphere(10 * Scenario("", laws).simulate(4000, rng=rng), method="sieve")
    x = np.linspace(-3, 5, 1601)
    for axis, law in enumerate(laws):
        found = 10 * fit.noise_density(10 * x, axis=axis)
        assert np.trapezoid(np.abs(found - law.pdf(x + law.mean())), x) < 0.45  # a normal has 0.6
        assert np.trapezoid(x**2 * found, x) == pytest.approx(fit.noise_sd[axis] ** 2 / 100, 0.02)
    with pytest.raises(ValueError, match="only the sieve"):
        fit_sphere(Model(2, 20, 0.1)(rng)).noise_density(0)


def test_the_density_is_deconvolved_whichever_method_ran(rng):
    points = SCENARIOS["S4"].simulate(300, rng=rng)
    angle = np.linspace(0, 6, 7)
    assert_allclose(
        fit_sphere(points, method="helmholtz").density(angle), fit_sphere(points).density(angle)
    )
    assert fit_sphere(models.cap_directions(rng, 9, 2)).density(angle).min() >= 0


def test_a_scipy_law_has_its_transform():
    t = np.linspace(-8, 8, 9)
    exact = Noise.exponential(0.5).characteristic(t)
    assert_allclose(Noise.of(stats.expon(scale=0.5)).characteristic(t), exact, atol=1e-4)
    with pytest.raises(ValueError, match="frozen"):
        Noise.of(0.1)


def is_chi_squared(errors):
    """Whether errors in units of their standard errors are no larger than chance allows."""
    return np.sum(np.square(errors)) < stats.chi2.isf(1e-3, len(errors))


def test_arcs_that_are_nearly_opposite_do_not_move_the_centre(rng):
    errors = []
    for _ in range(20):
        angles = rng.choice([0, np.pi + 0.08], 150) + rng.uniform(-0.35, 0.35, 150)
        fit = fit_sphere(rng.normal(np.c_[np.cos(angles), np.sin(angles)], 0.08))
        errors.append(fit.center[1] / fit.center_se[1])
    assert is_chi_squared(errors)


def test_a_point_across_from_an_arc_does_not_hide_its_own_noise(rng):
    directions = np.r_[models.cap_directions(rng, 99, 2, 25), [[0, -1]]]
    fits = [fit_sphere(rng.normal(directions, 0.02)) for _ in range(12)]
    assert {fit.method for fit in fits} == {"sieve"}
    # That point alone fixes the far end of a diameter.
    assert np.quantile([fit.radius_se for fit in fits], 0.25) > 0.7 * 0.02 / 2


def test_a_curve_on_both_a_sphere_and_a_cylinder_seldom_rules_out_the_sphere(rng):
    highs = []
    for _ in range(12):
        w = 0.7 * models.cap_directions(rng, 1000, 2) + [0.25, 0]
        heights = rng.choice([-1, 1], 1000) * np.sqrt(1 - np.sum(w**2, axis=1))
        highs.append(fit_sphere(rng.normal(np.c_[w, heights], 0.03)).radius_interval()[1])
    assert np.median(highs) > 0.99  # the cylinder's radius is 0.7
