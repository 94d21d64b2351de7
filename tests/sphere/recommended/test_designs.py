"""Points that were placed by design: slices, scans, meshes, repeated probes and logs."""

import numpy as np
import pytest
from scipy import ndimage, stats

from deconvlib import fit_sphere
from deconvlib.sphere.harmonics import on_circle
from deconvlib.sphere.recommended.geometric import _rounding_variance
from deconvlib.sphere.recommended.scene import prepare
from tests.benchmarks import sphere_families as families
from tests.benchmarks.sphere_models import Model, rotation


def assert_covered_and_unflagged(samples):
    fits = [fit_sphere(points) for points in samples]
    low, high = np.transpose([fit.radius_interval() for fit in fits])
    assert np.sum((low <= 1) & (high >= 1)) >= stats.binom.ppf(1e-3, len(fits), 0.95)
    assert sum(fit.misfit.large for fit in fits) <= stats.binom.ppf(1 - 1e-3, len(fits), 0.02)


@pytest.mark.parametrize("d", [2, 3])
def test_one_coarse_axis_is_no_misfit(rng, d):
    assert_covered_and_unflagged(families.slices(rng, exact=False, d=d) for _ in range(40))


@pytest.mark.parametrize("exact", [False, True])
def test_the_rows_of_a_scan_are_told_from_rounded_ones(rng, exact):
    heights = rng.uniform(-0.9, 0.9, 500)
    rows = np.round(heights / 0.2) * 0.2
    across = rng.choice([-1, 1], 500) * np.sqrt(1 - (rows if exact else heights) ** 2)
    scene = prepare(np.c_[rng.normal(across, 0.005), rows])
    steps = scene.cloud.scale * scene.rounding
    assert steps == pytest.approx([0, 0 if exact else 0.2], abs=1e-5)


def test_the_vertices_of_a_mesh_are_a_sphere_to_within_their_rounding(rng):
    assert_covered_and_unflagged(families.mesh(rng) for _ in range(60))


def test_shared_rounding_has_the_variance_that_many_sizes_of_one_design_show(rng):
    around = on_circle(np.pi * (np.arange(40) + 0.5) / 20)
    design = np.array([[*np.sqrt(1 - z**2) * w, z] for z in (-0.83, -0.41, 0.83) for w in around])
    radii = rng.uniform(1e3, 2e3, 2000)
    errors = [np.mean(np.linalg.norm(np.rint(r * design), axis=1)) - r for r in radii]
    stated = _rounding_variance(1e6 * design, np.ones(3), variance=1 / 12)
    assert np.mean(np.square(errors)) == pytest.approx(stated, rel=4 * np.sqrt(2 / radii.size))


@pytest.mark.parametrize("n", [5, 6, 7])
def test_a_few_probes_of_a_bore_are_a_circle_and_those_of_a_ball_are_not(rng, n):
    bore = np.c_[on_circle(2 * np.pi * np.arange(n) / n), np.zeros(n)]
    fit = fit_sphere(rng.normal(bore, [1e-3, 1e-3, 1e-4]))
    assert fit.normal is not None and abs(fit.radius - 1) < 5e-3 / np.sqrt(n)
    circles = [fit_sphere(Model(3, n, 1e-3)(rng)).normal is not None for _ in range(100)]
    assert sum(circles) <= stats.binom.ppf(1 - 1e-4, 100, 1e-3)


def test_a_tilted_circle_in_single_precision_is_a_circle(rng):
    circle = np.c_[on_circle(np.arange(60)), np.zeros(60)]
    for _ in range(30):
        points = circle @ rotation(rng, 3) + rng.uniform(-7, 7, 3)
        fit = fit_sphere(points.astype("float32"))
        assert fit.normal is not None and abs(fit.radius - 1) < 1e-6


@pytest.mark.parametrize("d", [2, 3])
def test_repeated_probes_under_unequal_noise_are_no_misfit(rng, d):
    fits = [fit_sphere(families.repeated_probes(rng, d), shape="sphere") for _ in range(40)]
    assert sum(fit.misfit.large for fit in fits) <= stats.binom.ppf(1 - 1e-3, 40, 0.02)


def test_ten_tight_clusters_do_not_pull_the_circle(rng):
    radii = np.array([fit_sphere(families.five_rows(rng)).radius for _ in range(20)])
    of_a_plain_mean = 0.02 / np.sqrt(400)
    assert np.sum(((radii - 1) / of_a_plain_mean) ** 2) < stats.chi2.ppf(1 - 1e-3, radii.size)


def test_repeated_probes_still_show_an_ellipse(rng):
    spots = np.tile(on_circle(np.linspace(0, 6, 9)), (30, 1))
    assert fit_sphere(rng.normal(spots * [1.03, 0.97], [0.01, 0.002])).misfit.not_round


def test_a_moving_average_over_one_turn_is_worth_its_length(rng):
    circle = on_circle(np.linspace(0, 6.2, 4000))
    noises = ndimage.uniform_filter1d(rng.normal(0, 0.05, (10, 4000, 2)), 8, axis=1)
    lengths = [1 / prepare(circle + noise).weights.mean() for noise in noises]
    assert np.mean(lengths) == pytest.approx(8, abs=5 * stats.sem(lengths))


def test_the_other_choice_of_clutter_is_fitted_as_the_first_was(rng):
    moves = []
    for _ in range(100):
        fit = fit_sphere(Model(3, 60, 0.12)(rng))
        scene = fit._scene
        if scene.pilot.rival and len(scene.pilot.with_clutter.inliers(scene.z)) == 60:
            (other,) = fit._readings["the points leave open which are clutter"]
            moves.append(other.radius - fit.radius)
    assert moves and np.abs(moves).max() < 1e-9
