"""Caps, circles in space, dependent rows, pixels, and clouds that are not one sphere."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal, spatial, stats

from deconvlib import fit_sphere
from deconvlib.sphere import SCENARIOS, Sphere, geometric_fit
from deconvlib.sphere.pilot import find_pilot
from deconvlib.sphere.points import row_keys, shuffled_rows
from deconvlib.sphere.recommended.copies import without_copies
from deconvlib.sphere.recommended.dependence import design_effect, drift_harm
from deconvlib.sphere.recommended.geometric import geometric_solution
from deconvlib.sphere.recommended.plane import find_ring
from deconvlib.sphere.recommended.scene import prepare
from tests.benchmarks import sphere_models as models
from tests.benchmarks.hard_spheres import NOT_SPHERES, SPHERES
from tests.benchmarks.sphere_families import UNEVEN, band, clump, end_stops, latitudes
from tests.benchmarks.sphere_models import Model
from tests.benchmarks.spheres import HIGHER, UNTUNED


def most_false_alarms(count):
    return stats.binom.ppf(1 - 1e-3, count, 0.02)


def least_hits(count):
    return stats.binom.ppf(1e-3, count, 0.95)


@pytest.mark.parametrize(
    ("name", "lowest", "highest"),
    [
        ("10° cap, sd 0.05", 0, np.inf),
        ("45° cap, sd 0.2", 0.3, np.inf),
        ("d = 10, 20° cap, sd 0.02", 0.4, 3),
        ("sd 0.15, 30% clutter", 0.98, 1.02),
        ("45° cap, sd 0.1, 10% clutter", 0.4, 4),
        ("t(3), sd 0.2", 0.95, 1.05),
        ("two stacked rings", 0.93, 1.07),
        ("pixels", 0.993, 1.007),
    ],
)
def test_hard_spheres_are_covered(rng, name, lowest, highest):
    fits = [fit_sphere(SPHERES[name](rng)) for _ in range(15 if "cap" in name else 3)]
    low, high = np.transpose([fit.radius_interval(level=0.995) for fit in fits])
    assert np.all((low < 1) & (high > 1))
    # On a cap the ends vary without bound from sample to sample, so the limits are for the median.
    assert lowest <= np.median(low) and np.median(high) <= highest
    assert 0.4 < np.median([fit.radius for fit in fits]) < 2.5
    assert sum(fit.misfit.large for fit in fits) <= 1


@pytest.mark.parametrize("name", NOT_SPHERES)
def test_what_is_not_one_sphere_is_flagged(rng, name):
    fits = [fit_sphere(NOT_SPHERES[name](rng)) for _ in range(5)]
    flagged = [fit for fit in fits if fit.misfit.not_one_sphere]
    assert len(flagged) >= least_hits(5)
    for fit in flagged:
        assert "not one sphere" in str(fit.misfit) and "large misfit" in repr(fit)
        assert max(fit.radius_se, *fit.center_se) > fit.radius / 20


def test_stacked_rings_at_a_tilt_are_not_taken_for_their_sphere(rng):
    fits = [fit_sphere(models.tilted_stack(rng)) for _ in range(20)]
    low, high = np.transpose([fit.radius_interval() for fit in fits])
    noticed = [fit.misfit.not_one_sphere or fit.normal is not None for fit in fits]
    assert np.sum(noticed & (low < 1) & (high > 1)) >= least_hits(20)
    assert high.max() < 1.6


def test_a_second_ring_widens_the_centre_and_not_the_radius(rng):
    fit = fit_sphere(models.side_by_side(rng))
    low, high = fit.center_interval(level=0.999)
    assert np.all((low < [0, 0]) & (high > [2.5, 0.5]))
    assert fit.radius == pytest.approx(1, abs=0.02) and fit.radius_se < 0.03


@pytest.mark.parametrize(
    "model",
    [
        Model(3, 300, 0.2, half_angle=90),
        Model(3, 100, 0.2),
        Model(2, 300, 0.35),
        Model(2, 300, 0.2, clutter=0.4),
    ],
)
def test_noisy_spheres_are_not_taken_for_other_shapes(rng, model):
    flags = [fit_sphere(model(rng)).misfit.not_one_sphere for _ in range(10)]
    assert sum(flags) <= most_false_alarms(10)


def test_much_even_clutter_holds_no_second_sphere(rng):
    assert not any(
        fit_sphere(Model(3, 10_000, 0.2, clutter=0.4)(rng)).misfit.large for _ in range(2)
    )


def standard_errors_off(fits, radius):
    return np.array([(fit.radius - radius) / fit.radius_se for fit in fits])


def test_a_heavy_tail_in_a_large_sample_counts_in_the_error(rng):
    draw = UNTUNED["d = 3, triangular and t(5), uneven"]
    fits = [fit_sphere(draw(30_000, rng=rng)) for _ in range(8)]
    assert np.sum(standard_errors_off(fits, 3) ** 2) < stats.chi2.isf(1e-3, 8)
    assert max(fit.radius_se for fit in fits) < 0.0055


@pytest.mark.parametrize("name", HIGHER)
def test_skewed_noise_does_not_lead_the_search_off_to_a_flat(rng, name):
    draw, n, goal = HIGHER[name]
    fits = [fit_sphere(draw(n, rng=rng)) for _ in range(5)]
    assert all(abs(fit.radius - 3) < 4 * fit.radius_se for fit in fits)
    assert np.median([fit.radius_se for fit in fits]) < goal / 1000


@pytest.mark.parametrize("n", [40, 200])
def test_clutter_on_the_far_side_of_a_cap_adds_no_certainty(rng, n):
    model = Model(3, n, 0.01, half_angle=20, clutter=0.3)
    fits = [fit_sphere(model(rng)) for _ in range(12)]
    # The cap's own points give the curvature to about their noise over the sd of its depth.
    from_the_cap = 0.01 / np.sqrt(0.7 * n) / ((1 - np.cos(np.radians(20))) / np.sqrt(12))
    # In about one small sample of 200, a stray lies on the sphere by chance, and does add some.
    assert sum(fit.radius_se / fit.radius**2 < from_the_cap / 2 for fit in fits) <= (n < 100)


def test_strays_on_the_circle_across_from_an_arc_add_no_certainty(rng):
    ratios = []
    for _ in range(13):
        points = Model(2, 300, 0.02, half_angle=80, clutter=0.3)(rng)
        propped = np.r_[points, -models.cap_directions(rng, 2, 2, 60)]
        ratios.append(fit_sphere(propped).radius_se / fit_sphere(points).radius_se)
    assert np.median(ratios) > 0.92


def test_the_doubt_of_a_few_points_in_clutter_is_that_of_leaving_each_out(rng):
    scene = prepare(Model(2, 40, 0.003, clutter=0.3)(rng))
    own = scene.on_sphere > 0.5
    z = scene.z[own]
    solution = geometric_solution(scene)
    doubt = 0
    for i, chance in enumerate(scene.on_sphere[own]):
        rest = np.delete(z, i, axis=0)
        jacobian = solution.sphere.jacobian(rest)
        variance = solution.noise_sd[0] ** 2 * np.linalg.inv(jacobian.T @ jacobian)[0, 0]
        move = geometric_fit(rest).radius - geometric_fit(z).radius
        doubt += (1 - chance) * (move**2 * len(z) / solution.spare + variance)
        doubt -= (1 - chance) * solution.sampling[0, 0]
    assert solution.doubt[0, 0] == pytest.approx(doubt, rel=0.05)


def test_skewed_noise_in_a_small_sample_is_neither_clutter_nor_a_spike(rng):
    fits = [fit_sphere(Model(2, 60, 0.2, "exponential")(rng)) for _ in range(30)]
    assert sum(fit.clutter > 0 for fit in fits) <= 3
    assert np.abs(standard_errors_off(fits, 1)).max() < stats.norm.isf(1e-3 / 60)


def test_a_tail_that_the_pilot_takes_for_clutter_does_not_narrow_the_noise():
    rng = np.random.default_rng(1)
    points = [Model(2, 60, 0.2, "exponential")(rng) for _ in range(30)][-1]
    assert prepare(points).pilot.clutter > 0.4  # or this sample does not show the case
    fit = fit_sphere(points)
    assert fit.clutter == 0 and abs(fit.radius - 1) < stats.norm.isf(1e-3 / 2) * fit.radius_se


def test_clutter_under_heavy_noise_is_found(rng):
    fit = fit_sphere(Model(2, 4000, 0.3, clutter=0.1)(rng))
    assert fit.clutter == pytest.approx(0.1, abs=0.04)
    assert abs(fit.radius - 1) < 3 * fit.radius_se < 0.025


def test_a_half_ring_in_heavy_noise_and_clutter_is_bounded_and_covered(rng):
    model = Model(2, 4000, 0.39, half_angle=90, clutter=0.15)
    fits = [fit_sphere(model(rng)) for _ in range(20)]
    low, high = np.transpose([fit.radius_interval(level=0.995) for fit in fits])
    assert low.min() > 0.6 and high.max() < 2
    assert np.sum((low < 1) & (high > 1)) >= stats.binom.ppf(1e-3, len(fits), 0.995)


# Few samples set either of these two traps, so the seeds are those of some that do.
@pytest.mark.parametrize("seed", [2, 27, 31, 35])
def test_clutter_that_hides_in_the_pilots_tail_does_not_close_an_arc(seed):
    model = Model(2, 600, 0.25, half_angle=60, clutter=0.04, turned=True)
    fit = fit_sphere(model(np.random.default_rng(seed)))
    low, high = fit.radius_interval(level=0.995)
    assert low < 1 < high and fit.clutter > 0.01
    # The noise is Gaussian. Were the clutter's gain put down to it, a disc could pass for a ring.
    assert fit._solution.sharpness == 0


@pytest.mark.parametrize("seed", [63, 113, 131])
def test_an_arc_through_two_spots_does_not_make_clutter_of_the_ring(seed):
    fit = fit_sphere(models.two_spots(np.random.default_rng(seed)))
    assert fit.radius == pytest.approx(1, abs=0.05)


def test_heavy_noise_leaves_no_bias_in_a_large_sample(rng):
    fits = [fit_sphere(SCENARIOS["S3"].simulate(10**6, rng=rng)) for _ in range(4)]
    assert abs(standard_errors_off(fits, 3).sum()) / 2 < stats.norm.isf(1e-3 / 2)


@pytest.mark.parametrize(("d", "moving", "sd"), [(2, 60, 0.05), (2, 100, 0.003), (3, 150, 0.02)])
def test_a_sensor_that_mostly_rests_gives_its_sphere_and_not_its_spot(rng, d, moving, sd):
    fit = fit_sphere(models.resting(rng, d, moving, sd))
    low, high = fit.radius_interval(level=0.999)
    assert low < 1 < high and abs(fit.radius - 1) < 4 * sd / np.sqrt(moving)


def test_a_resting_place_does_not_pull_the_centre(rng):
    centers = np.array([fit_sphere(models.resting(rng)).center for _ in range(30)])
    # The 60 moving rows alone would fix each coordinate with this variance.
    assert np.sum(centers**2) / (2 * 0.05**2 / 60) < stats.chi2.isf(1e-3, 60)


def test_a_ring_does_not_shrink_round_its_crowded_spots(rng):
    radii = np.array([fit_sphere(models.two_spots(rng)).radius for _ in range(15)])
    assert np.all(np.abs(radii - 1) < 5 * 0.173 / np.sqrt(60))


@pytest.mark.parametrize(("d", "clutter"), [(2, 0), (3, 0), (3, 15)])
def test_the_rows_between_a_sensors_poses_choose_the_sphere(d, clutter, rng):
    for _ in range(40):
        scene = prepare(models.poses(rng, d, clutter), shape="sphere")
        assert abs(scene.placed(scene.pilot.sphere).radius - 1) < 6 * 0.03 / np.sqrt(60)


def test_unequal_noise_in_tight_clusters_is_no_shape(rng):
    fits = [fit_sphere(models.six_poses(rng, [0.005, 0.01, 0.015])) for _ in range(20)]
    assert sum(fit.misfit.not_round for fit in fits) <= most_false_alarms(20)


def test_tight_clusters_do_not_hide_the_clutter(rng):
    for _ in range(20):
        scene = prepare(models.six_poses(rng, clutter=250), shape="sphere")
        assert scene.pilot.clutter == pytest.approx(0.2, abs=0.05)


def test_a_belt_is_not_taken_for_a_thinner_one_in_clutter(rng):
    belts = (band(rng, 2000, 0, 0.2, 0.05) for _ in range(10))
    assert not any(prepare(belt, shape="sphere").pilot.clutter for belt in belts)


def test_the_atom_of_a_small_sample_is_not_taken_for_the_whole_ring(rng):
    fits = [fit_sphere(SCENARIOS["S2"].simulate(100, rng=rng)) for _ in range(40)]
    assert sum(fit.clutter > 1 / 2 for fit in fits) <= most_false_alarms(40)
    low, high = np.transpose([fit.center_interval() for fit in fits], (1, 2, 0))
    noise_mean = (-1 + 0.12) / 2
    assert np.all(np.sum((low < noise_mean) & (noise_mean < high), axis=1) >= least_hits(40))


def test_many_wild_rows_do_not_hide_the_clutter(rng):
    points = Model(3, 400, 0.03, clutter=0.3)(rng)
    points[:30] = rng.normal(0, 1e9, (30, 3))
    fit = fit_sphere(points)
    assert abs(fit.radius - 1) < 4 * fit.radius_se < 0.02


def test_one_bad_reading_among_a_dozen_is_left_out(rng):
    points = Model(2, 12, 0.002)(rng)
    points[0] *= 1.2
    fit = fit_sphere(points)
    assert fit.on_sphere[0] < 0.5 < fit.on_sphere[1:].min()
    assert abs(fit.radius - 1) < 4 * fit.radius_se < 0.006


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sentinel", [0, -999, 1e90])
def test_a_code_for_missing_pixels_is_clutter(rng, sentinel):
    points = np.rint(20 * Model(2, 200, 0.03)(rng))
    points[:45] = sentinel
    fit = fit_sphere(points)
    assert abs(fit.radius - 20) < 4 * fit.radius_se < 0.4
    assert fit.on_sphere[:45].max() < 0.5


@pytest.mark.parametrize("d", [2, 3])
@pytest.mark.parametrize("is_rounded", [False, True])
def test_a_code_inside_the_sphere_does_no_more_than_one_stray(rng, d, is_rounded):
    points = 100 * Model(d, 600, 0.04)(rng) + 30
    points = np.rint(points) if is_rounded else points
    one = fit_sphere(np.r_[points, np.zeros((1, d))])
    piled = fit_sphere(rng.permutation(np.r_[points, np.zeros((400, d))]))
    assert abs(piled.radius - one.radius) < one.radius_se / 2
    assert abs(piled.radius - 100) < 4 * piled.radius_se < 2
    assert not piled.misfit.large


def test_the_interval_allows_for_a_clump_inside_a_sphere(rng):
    low, high = np.transpose([fit_sphere(clump(rng, d=3)).radius_interval() for _ in range(20)])
    assert np.sum((low < 1) & (high > 1)) >= least_hits(20)
    assert low.min() > 0.8 and high.max() < 1.2  # and it need not reach as far as the clump


@pytest.mark.parametrize("d", [4, 5, 10])
def test_equal_rows_are_found_wherever_they_stand(rng, d):
    for size in range(50, 66):  # a matrix product may round its last few rows in another way
        points = np.asfortranarray(rng.normal(size=(size, d)))
        points[20:] = points[0]
        rows, _, piled = without_copies(points, np.zeros(d))
        assert rows.size == 20 and len(piled) == size - 20


def test_a_pile_is_cut_but_a_rest_is_not(rng):
    ring = np.rint(30 * Model(2, 300, 0.01)(rng))
    rest = np.rint(rng.normal((30, 0), 0.3, (700, 2)))
    rows, _, piled = without_copies(np.r_[ring, rest, np.zeros((200, 2))], np.ones(2))
    assert np.array_equal(rows[:1000], range(1000))
    assert not piled.any() and len(piled) >= 200 - 4 * 2


def test_the_common_rows_of_significant_figures_are_no_piles(rng):
    ring = 10 + 5 * Model(2, 3000, 0.001)(rng)
    points = np.char.mod("%.3g", ring).astype(float)
    piled = without_copies(np.r_[points, np.zeros((200, 2))], np.zeros(2))[2]
    assert np.sum(~piled.any(axis=1)) >= 200 - 4
    assert np.sum(piled.any(axis=1)) < 0.02 * len(points)


def test_the_few_pixels_of_a_rest_are_no_circle_in_space(rng):
    directions = models.cap_directions(rng, 1500, 3)
    directions[250:] = directions[0]
    fit = fit_sphere(np.rint(rng.normal(200 * directions, [0.3, 0.3, 0.01])))
    assert fit.normal is None and abs(fit.radius - 200) < 1


def test_the_pilot_finds_a_scale_for_each_axis(rng):
    sd = np.array([0.005, 0.015, 0.045])
    pilot = find_pilot(Model(3, 2000, tuple(sd))(rng))
    assert pilot.clutter == 0
    assert np.all(np.abs(np.log(pilot.scales / sd)) < np.log(1.6))


def test_a_sphere_under_noisy_depth_is_no_stack_of_rings(rng):
    clouds = (Model(3, 1000, (0.03, 0.03, 0.5))(rng) for _ in range(20))
    rings = [find_ring(cloud, cloud[:0], 0.3) for cloud in clouds]
    assert sum(map(bool, rings)) <= most_false_alarms(20)


def test_a_tilted_circle_under_noisy_depth_is_found(rng):
    tilt = spatial.transform.Rotation.from_euler("x", 25, degrees=True).as_matrix()
    circles = (np.c_[models.cap_directions(rng, 1500, 2), np.zeros(1500)] for _ in range(12))
    rings = [prepare(rng.normal(circle @ tilt, [0.01, 0.01, 0.035])).ring for circle in circles]
    cosines = np.array([abs(ring.plane.normal @ tilt[2]) if ring else 0 for ring in rings])
    assert np.sum(cosines < np.cos(np.radians(10))) <= most_false_alarms(12)


@pytest.mark.parametrize(("radius", "half_angle"), [(40, 20), (2.5, 180)])
def test_pixels_that_lie_exactly_on_a_line_or_a_circle_do_not_rule(rng, radius, half_angle):
    model = Model(2, 50, 0.2 / radius, half_angle=half_angle)
    fits = [fit_sphere(np.rint(rng.random(2) + radius * model(rng))) for _ in range(15)]
    low, high = np.transpose([fit.radius_interval() for fit in fits])
    assert sum(bool(fit.clutter or fit.misfit.large) for fit in fits) <= 1
    assert high.max() < 3 * radius
    assert np.sum((low < radius) & (high > radius)) >= least_hits(15)


@pytest.mark.parametrize(("d", "radius"), [(2, 200), (3, 15)])
def test_the_pixels_that_a_sphere_touches_are_one_sphere(rng, d, radius):
    center = rng.random(d)
    directions = models.cap_directions(rng, 100_000, d, 180)
    fit = fit_sphere(np.unique(np.rint(center + radius * directions), axis=0))
    assert not fit.misfit.large
    assert abs(fit.radius - radius) < 4 * fit.radius_se < 0.1


def test_rings_two_pixels_apart_are_not_one_sphere(rng):
    radii = rng.choice([199, 201], (5000, 1))
    points = np.rint(rng.random(2) + radii * models.cap_directions(rng, 5000, 2, 180))
    assert fit_sphere(points).misfit.not_one_sphere


def test_a_line_and_one_far_point_have_no_greatest_radius():
    points = [[-2, 20], [-1, 20], [0, 20], [1, 20], [2, 20], [40, 40]]
    assert fit_sphere(points).radius_interval()[1] == np.inf


def test_a_misfit_widens_the_interval_with_no_cliff(rng):
    directions = models.cap_directions(rng, 1000, 2, 100)
    noise = rng.normal(0, 0.02, (1000, 2))
    fits = [fit_sphere(directions * [1 + k / 100, 1] + noise) for k in range(0, 16)]
    errors = np.array([fit.radius_se for fit in fits])
    assert not fits[0].misfit.large and fits[-1].misfit.not_round
    assert errors[-1] > 5 * errors[0] and np.diff(errors).max() < errors[-1] / 3


@pytest.mark.parametrize(
    ("sd", "half_angle", "strays"), [(0, 180, 0), (0.002, 180, 0), (0.005, 45, 0), (0.01, 180, 60)]
)
def test_a_circle_in_space(rng, sd, half_angle, strays):
    turn = models.rotation(rng, 3)
    points = np.c_[models.cap_directions(rng, 300, 2, half_angle), np.zeros(300)] @ turn
    points += rng.normal(0, sd, (300, 3))
    points[:strays] = rng.uniform(-2, 2, (strays, 3))
    fit = fit_sphere(points + [5, 6, 7])
    assert abs(fit.normal @ turn[2]) == pytest.approx(1, abs=1e-4)
    errors = np.sqrt(np.diag(fit.covariance))
    assert np.all(np.abs([fit.radius - 1, *fit.center - [5, 6, 7]]) < 4 * errors + 1e-12)
    assert errors.max() < sd + 1e-12
    assert np.sum(fit.on_sphere < 0.5) == pytest.approx(strays, abs=3)
    assert fit.density(0.3) >= 0 and fit.plot().lines[0].get_xdata().size > 200


@pytest.mark.parametrize("place", [0.3, 1.15, 1.8])
def test_a_stray_near_the_plane_of_a_circle_in_clutter_makes_no_sphere(rng, place):
    ring = rng.normal(np.c_[models.cap_directions(rng, 240, 2), np.zeros(240)], 0.01)
    found = find_ring(np.r_[ring, [[place, 0, 0.04]]], rng.uniform(-2, 2, (60, 3)), 0.01)
    assert found.certain and abs(found.circle.radius - 1) < 4 * 0.01 / np.sqrt(240)


def test_clutter_that_agrees_by_chance_seldom_makes_a_circle_a_sphere(rng):
    rings = rng.normal([latitudes(rng, np.zeros(70)) for _ in range(60)], 0.03)
    fits = [fit_sphere(np.r_[ring, rng.uniform(-2, 2, (30, 3))]) for ring in rings]
    assert sum(fit.normal is not None for fit in fits) >= least_hits(60)


@pytest.mark.parametrize("heights", [[0.9] * 90 + [0.93] * 10, [0.95] * 100 + [1]])
def test_points_that_leave_a_ring_but_hardly_its_plane_still_make_a_sphere(rng, heights):
    fit = fit_sphere(rng.normal(latitudes(rng, np.array(heights)), 0.005))
    low, high = fit.radius_interval(level=0.999)
    assert fit.normal is None and low < 1 < high


@pytest.mark.parametrize(
    "model", [Model(3, 10, 0.02), Model(3, 300, 0.3), Model(3, 300, 0.01, half_angle=10)]
)
def test_spheres_and_caps_are_not_taken_for_circles(rng, model):
    circles = [fit_sphere(model(rng)).normal is not None for _ in range(20)]
    assert sum(circles) <= most_false_alarms(20)


@pytest.mark.parametrize("d", [2, 3])
def test_groups_restore_coverage(rng, d):
    samples = [models.sightings(rng, d=d, own=0.03) for _ in range(40)]
    fits = [fit_sphere(points, groups=labels) for points, labels in samples]
    low, high = np.transpose([fit.radius_interval() for fit in fits])
    assert np.sum((low < 1) & (high > 1)) >= least_hits(40)
    # The 60 molecules are what counts, not their 300 rows.
    assert np.median(high - low) == pytest.approx(4 * 0.122 / np.sqrt(60), rel=0.25)
    assert not any(fit.independent for fit in fits)
    assert sum(fit.misfit.large for fit in fits) <= stats.binom.ppf(0.999, 40, 0.02)


@pytest.mark.parametrize("d", [2, 3])
def test_a_blob_of_molecules_is_no_ring_however_often_each_is_seen(rng, d):
    labels = np.arange(80).repeat(rng.geometric(1 / 5, 80))
    blobs = (rng.normal(rng.normal(size=(80, d))[labels], 0.1) for _ in range(20))
    assert sum(fit_sphere(blob, groups=labels).misfit.unresolved for blob in blobs) >= least_hits(
        20
    )


@pytest.mark.parametrize("d", [2, 3])
def test_a_sensor_that_drifts_at_rest_shows_no_sphere(rng, d):
    logs = signal.lfilter([1], [1, -0.95], rng.normal(size=(20, 1000, d)), axis=1)
    assert sum(fit_sphere(log).misfit.unresolved for log in logs) >= least_hits(20)


def test_a_few_large_groups_do_not_hide_the_clutter(rng):
    points = Model(3, 1000, 0.05, clutter=0.3)(rng)
    fit = fit_sphere(points, groups=rng.integers(5, size=1000))
    assert fit.clutter == pytest.approx(0.3, abs=0.06) and abs(fit.radius - 1) < 0.01


def test_one_busy_molecule_off_the_ring_is_one_stray(rng):
    points, labels = models.sightings(rng, 80, shared=0.05, own=0.05)
    busy = rng.normal([0.3, 0.1], 0.05, (300, 2))
    fit = fit_sphere(np.r_[points, busy], groups=np.r_[labels, np.full(300, -1)])
    assert fit.radius == pytest.approx(1, abs=0.04)


def test_clutter_is_a_share_of_the_rows_though_the_groups_weigh_them(rng):
    points, labels = models.sightings(rng, 200, shared=0.05, own=0.01)
    strays = rng.uniform(-2, 2, (100, 2))
    fit = fit_sphere(np.r_[points, strays], groups=np.r_[labels, 200 + np.arange(100)])
    assert fit.clutter == pytest.approx(100 / (100 + len(points)), abs=0.03)


def test_labels_may_be_anything_in_any_order(rng):
    points, labels = models.sightings(rng)
    order = rng.permutation(len(points))
    renamed = fit_sphere(points[order], groups=[f"dye {label}" for label in labels[order]])
    assert_allclose(renamed.covariance, fit_sphere(points, groups=labels).covariance, rtol=1e-4)


@pytest.mark.parametrize(
    ("groups", "message"),
    [(range(9), "50 labels"), ([1] * 50, "one label"), ([1, 2, None] + [1] * 47, "row 2")],
)
def test_bad_groups_are_named(rng, groups, message):
    with pytest.raises(ValueError, match=message):
        fit_sphere(Model(2, 50, 0.1)(rng), groups=groups)


def test_the_design_effect_is_the_literal_jackknife(rng):
    points, weights, units = Model(2, 60, 0.1, "uniform")(rng), rng.random(60), np.arange(60) % 7
    sphere = Sphere(1, np.zeros(2))
    design, values = sphere.jacobian(points), sphere.residuals(points)

    def solver(weights):
        return np.linalg.solve(design.T * weights @ design, design.T)

    whole = solver(weights) @ (weights * values)
    parts = [solver(w) @ (w * values) for w in (weights * (units != k) for k in range(7))]
    residuals = values - design @ whole
    promised = (solver(weights) * residuals) ** 2 @ weights
    jackknife = 6 / 7 * np.sum((np.array(parts) - whole) ** 2, axis=0)
    assert_allclose(design_effect(sphere, points, weights, units)[0], jackknife / promised)


@pytest.mark.parametrize("turns", [None, 3])
def test_a_log_is_noticed(rng, turns):
    fits = [fit_sphere(models.log(rng, 0.8, turns=turns)) for _ in range(30)]
    low, high = np.transpose([fit.center_interval() for fit in fits], (1, 0, 2))
    assert not any(fit.independent for fit in fits)
    assert np.sum((low < 0) & (high > 0)) >= least_hits(60) and np.median(high - low) < 0.04


@pytest.mark.parametrize("scarce", ["seen", "left"])
def test_the_harm_of_a_drift_is_that_of_simulated_walks(rng, scarce):
    angles = np.linspace(0, 5, 60)
    jacobian = np.c_[np.ones(60), np.cos(angles), np.sin(angles)]
    shapes = np.c_[np.cos(2 * angles), np.sin(2 * angles)]
    walks = rng.normal(size=(60, 2, 20_000)).cumsum(axis=0)
    residuals = np.einsum("ij,ijk->ik", jacobian[:, 1:], walks - walks.mean(axis=0))
    moves = np.linalg.pinv(jacobian) @ residuals
    trend = np.c_[jacobian, shapes] @ np.linalg.pinv(np.c_[jacobian, shapes]) @ residuals
    seen = np.mean((trend - jacobian @ moves) ** 2) if scarce == "seen" else np.inf
    left = np.mean((residuals - trend) ** 2) if scarce == "left" else np.inf
    variances = np.diag(drift_harm(jacobian, shapes, seen, left))
    # Each is a ratio of two mean squares, of relative variance at most 2 / 20,000.
    assert_allclose(variances, moves.var(axis=1), rtol=4 * np.sqrt(4 / 20_000))


def test_a_drift_within_one_turn_widens_the_interval(rng):
    fits = [fit_sphere(models.log(rng, 0.99, n=500, turns=1, sd=0.02)) for _ in range(40)]
    flagged = np.array([(fit.radius, fit.radius_se) for fit in fits if fit.misfit.not_round])
    # Taken for a shape, it errs by three standard errors. With 30 fits, that is known to 13%.
    assert np.linalg.norm(flagged[:, 0] - 1) < 1.6 * np.linalg.norm(flagged[:, 1])


def test_a_precise_log_keeps_the_least_squares_radius(rng):
    points = models.log(rng, 0.9, n=205, turns=1, sd=1e-4)
    fit = fit_sphere(points)
    assert not fit.independent and fit.radius == pytest.approx(
        geometric_fit(points).radius, abs=1e-11
    )


def test_independent_rows_in_the_order_of_their_angles_are_no_log(rng):
    assert all(fit_sphere(models.log(rng, 0, turns=1)).independent for _ in range(5))


@pytest.mark.parametrize("stray", [0, -1e30])
def test_a_large_subsample_is_the_one_that_a_full_sort_gives(rng, stray):
    points = np.rint(100 * Model(2, 150_000, 0.1)(rng))
    points[0] += stray
    ranks = np.random.default_rng(0).choice(len(points), 10_000, replace=False)
    literal = points[np.argsort(row_keys(points))[ranks]]
    assert_allclose(points[shuffled_rows(points, 10_000)], literal)


def test_noise_that_grows_with_the_reading_does_not_move_the_radius(rng):
    for _ in range(4):
        directions = models.cap_directions(rng, 2000, 2)
        points = directions + 0.01 * (directions + 1.2) * (rng.exponential(size=(2000, 2)) - 1)
        fit = fit_sphere(points)
        assert fit.misfit.uneven and fit.noise_components == 1
        assert "larger on one side" in fit.summary()
        assert abs(fit.radius - 1) < 4 * fit.radius_se


def test_significant_figures_are_fitted_about_as_well_as_by_least_squares(rng):
    samples = [UNEVEN["three significant figures"](rng) for _ in range(12)]
    ours, plain = ([fit(y).radius - 1 for y in samples] for fit in (fit_sphere, geometric_fit))
    assert np.median(np.abs(ours)) < 2 * np.median(np.abs(plain))


@pytest.mark.parametrize("law", models.LAWS)
def test_noise_that_differs_between_the_axes_is_not_uneven(rng, law):
    assert not fit_sphere(Model(2, 1000, (0.15, 0.03), law)(rng)).misfit.uneven


def test_a_pointer_that_rests_at_its_stops_does_not_skew_the_noise(rng):
    fits = [fit_sphere(end_stops(rng, 10_000, 0.002, "uniform")) for _ in range(4)]
    assert all(abs(fit.radius - 1) < 4 * fit.radius_se for fit in fits)
    # The law is flat, and a mixture overshoots its edges by a third. A skewed one has a spike.
    values = np.linspace(-0.004, 0.004, 400)
    peaks = [fit.noise_density(values, axis).max() for fit in fits for axis in (0, 1)]
    assert np.median(peaks) < 1.6 / (0.002 * np.sqrt(12))


@pytest.mark.parametrize("seed", [32, 111])
def test_points_that_line_up_by_chance_are_no_sign_of_precision(seed):
    """By the measured curvature alone, these samples are off by over five standard errors."""
    fit = fit_sphere(models.two_spots(np.random.default_rng(seed)))
    assert abs(fit.radius - 1) < 3 * fit.radius_se
