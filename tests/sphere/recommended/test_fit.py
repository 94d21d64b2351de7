import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from deconvlib import datasets, fit_sphere, sphere
from deconvlib.sphere import SCENARIOS, Noise, Scenario
from deconvlib.sphere.pilot import find_pilot
from deconvlib.sphere.points import standardise
from deconvlib.sphere.recommended.sieve import choice

gaussian = Noise.gaussian


def covers(fit, radius=3):
    low, high = fit.radius_interval(level=0.999)
    return low < radius < high < np.inf


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_papers_scenarios(name):
    scenario = SCENARIOS[name]
    fit = fit_sphere(scenario.simulate(20_000, rng=0))
    low, high = fit.center_interval(level=0.999)
    assert (
        covers(fit)
        and fit.radius_se < 0.012
        and np.all((low < scenario.center) & (scenario.center < high))
    )
    assert fit.converged and fit.independent and not fit.misfit.large and fit.clutter == 0


def test_noise_and_density_are_recovered():
    fit, angle = fit_sphere(SCENARIOS["S4"].simulate(20_000, rng=0)), np.linspace(-3, 3, 13)
    assert_allclose(fit.noise_sd, [0.2, 0.57], rtol=0.05)
    assert_allclose(fit.density(angle), SCENARIOS["S4"].density(angle), rtol=0.08)


@pytest.mark.parametrize(("d", "method"), [(2, "helmholtz"), (3, "auto"), (6, "auto")])
def test_helmholtz_removes_the_bias(d, method):
    points = Scenario("", (Noise.exponential(0.6),) * d).simulate(20_000, rng=0)
    fit = fit_sphere(points, method=method)
    assert fit.method == "helmholtz" and covers(fit)
    assert sphere.geometric_fit(points).radius - 3 > 5 * fit.radius_se


@pytest.mark.parametrize(("lobes", "seed"), [(3, 1), (3, 2), (5, 0)])
def test_a_deep_valley_is_not_taken_for_a_gap(lobes, seed):
    noise = gaussian(0.4), gaussian(0.7)
    scenario = Scenario("", noise, lambda a: np.exp(0.5 * np.cos(a) + 1.2 * np.cos(lobes * a)))
    density = fit_sphere(scenario.simulate(1500, rng=seed)).density(np.linspace(-4, 4, 800))
    assert density.min() > 0 and density.max() < 1


@pytest.mark.parametrize("d", [2, 3])
def test_small_noise_gives_the_geometric_fit(d):
    points = Scenario("", (gaussian(0.01),) * d).simulate(200, rng=0)
    fit = fit_sphere(points)
    assert fit.radius == pytest.approx(sphere.geometric_fit(points).radius, abs=fit.radius_se / 10)
    assert fit.radius_se == pytest.approx(0.01 / np.sqrt(200), rel=0.2) and fit.round_noise


def test_the_geometric_method_is_plain_least_squares_on_every_row():
    points = SCENARIOS["S3"].simulate(500, rng=0)
    points[:5] = points[0] + 9
    fit = fit_sphere(points, method="geometric")
    plain = sphere.geometric_fit(points)
    assert_allclose([fit.radius, *fit.center], [plain.radius, *plain.center], atol=1e-6)
    assert fit.clutter == 0 and fit.on_sphere.min() == 1


@pytest.mark.parametrize("sd", [0, 1e-5, 0.004])
def test_forced_moments_bear_tiny_noise(sd):
    fit = fit_sphere(Scenario("", (gaussian(sd),) * 3).simulate(500, rng=0), method="helmholtz")
    assert abs(fit.radius - 3) < sd / 5 + 1e-12


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(choice, "_FINAL_STEPS", 1)
    fit = fit_sphere(SCENARIOS["S2"].simulate(300, rng=0))
    assert not fit.converged and "not converged" in repr(fit)


@pytest.mark.parametrize(("d", "share"), [(2, 0.05), (2, 0.45), (3, 0.3)])
def test_clutter_is_set_aside(rng, d, share):
    points = Scenario("", (gaussian(0.08),) * d).simulate(1500, rng=0)
    points[: int(1500 * share)] = rng.uniform(-6, 6, (int(1500 * share), d))
    fit = fit_sphere(points)
    assert covers(fit) and fit.radius_se < 0.01 and fit.clutter == pytest.approx(share, abs=0.05)
    stray = np.arange(1500) < int(1500 * share)
    assert fit.on_sphere[stray].mean() < 0.2 and fit.on_sphere[~stray].mean() > 0.9
    assert fit.on_sphere.mean() == pytest.approx(1 - fit.clutter)


@pytest.mark.parametrize("n", [12, 40, 300, 20_000])
@pytest.mark.parametrize("d", [2, 3, 5])
@pytest.mark.parametrize("distance", [30, 9999, 1e9])
def test_one_wild_point_gives_no_confident_wrong_answer(n, d, distance):
    points = Scenario("", (gaussian(0.05),) * d).simulate(n, rng=0)
    points[3] = distance
    fit = fit_sphere(points)
    assert covers(fit) and abs(fit.radius - 3) < 0.1
    assert fit.on_sphere.argmin() == 3 and fit.on_sphere[3] < 0.01


@pytest.mark.parametrize("wild", [[[100, 100, 100]], [[9999] * 3], -9999 * np.eye(3)])
def test_wild_points_do_not_pay_for_calling_others_clutter(rng, wild):
    scenario = Scenario("", (gaussian(0.05),) * 3)
    fits = [fit_sphere(np.r_[scenario.simulate(12, rng=rng), wild]) for _ in range(40)]
    assert sum(fit.on_sphere[:12].min() < 0.5 for fit in fits) <= 2


def test_an_ellipse_is_reported_and_not_chased(rng):
    points = Scenario("", (gaussian(0),) * 2).simulate(2000, rng=rng) * [1.1, 1] + rng.normal(
        0, 0.1, (2000, 2)
    )
    fit = fit_sphere(points)
    assert fit.misfit.not_round and fit.method == "sieve" and covers(fit, 3.152)
    assert fit.radius == pytest.approx(3.152, abs=0.012) and fit.noise_sd.max() < 0.11
    # Seen all round, an ellipse does not move the centre, nor the radius beyond its half-axes.
    assert fit.center_se.max() < fit.misfit.shape * fit.radius / 5
    assert 2.98 < fit.radius_interval()[0] < fit.radius_interval()[1] < 3.32
    assert fit.misfit.shape == pytest.approx(0.05 / 1.05 / np.sqrt(2), rel=0.1)


def test_correlated_noise_is_reported(rng):
    noise = rng.multivariate_normal([0, 0], [[0.09, 0.063], [0.063, 0.09]], 5000)
    fit = fit_sphere(Scenario("", (gaussian(0),) * 2).simulate(5000, rng=0) + noise)
    assert (
        fit.misfit.correlated
        and fit.misfit.correlation == pytest.approx(0.7, abs=0.12)
        and covers(fit)
    )


@pytest.mark.parametrize(("d", "n"), [(2, 30), (3, 100), (3, 320), (10, 100)])
@pytest.mark.parametrize("law", ["normal", "uniform", "exponential"])
def test_noise_about_one_point_is_given_no_radius(rng, d, n, law):
    fits = [fit_sphere(getattr(rng, law)(size=(n, d))) for _ in range(12)]
    unresolved = [fit for fit in fits if fit.misfit.unresolved]
    assert len(unresolved) >= stats.binom.ppf(1e-3, 12, 0.95)
    assert all(fit.radius_interval()[0] == 0 for fit in unresolved)
    assert all(fit.radius_se >= fit.radius / 2 for fit in unresolved)
    for fit in unresolved:
        low, high = fit.center_interval()
        mean = fit.points.mean(axis=0)
        assert fit.clutter or np.all((low < mean) & (mean < high))
    assert "unresolved" in repr(unresolved[0]) and "no sphere" in str(unresolved[0].misfit)


@pytest.mark.parametrize("middle", [0, 0.4, np.pi / 4])
def test_a_short_arc_is_resolved_however_it_lies(middle):
    arc = Scenario("", (gaussian(0.03),) * 2, lambda angle: abs(angle - middle) < np.pi / 8)
    assert not any(fit_sphere(arc.simulate(30, rng=seed)).misfit.unresolved for seed in range(20))


def test_a_pilot_never_sets_every_point_aside(rng):
    for _ in range(60):
        z = standardise(rng.standard_t(2, (100, 10))).z
        assert len(find_pilot(z).inliers(z)) > 25


def test_intervals_cover_and_are_no_wider_than_they_need_be():
    fits = [fit_sphere(SCENARIOS["S4"].simulate(100, rng=seed)) for seed in range(100)]
    low, high = np.transpose([fit.radius_interval() for fit in fits])
    rmse = np.sqrt(np.mean([(fit.radius - 3) ** 2 for fit in fits]))
    assert np.sum((low < 3) & (high > 3)) >= stats.binom.ppf(1e-3, 100, 0.95)
    assert np.median(high - low) < 1.5 * 3.92 * rmse


@pytest.mark.parametrize(
    ("d", "density"),
    [
        (2, lambda a: abs(a) < np.pi / 12),
        (3, lambda s: s[:, 0] > 0.95),
        (3, lambda s: abs(s[:, 2] - 0.7) < 0.03),
    ],
)
def test_poor_coverage_gives_a_wide_interval(d, density):
    points = Scenario("", (gaussian(0.01),) * d, density).simulate(300, rng=0)
    fit = fit_sphere(points)
    assert covers(fit) and fit.radius_se > 5 * 0.01 / np.sqrt(300)
    assert fit.radius == pytest.approx(sphere.geometric_fit(points).radius, abs=fit.radius_se)


def test_repeating_a_few_points_adds_no_confidence():
    points = SCENARIOS["S1"].simulate(6, rng=0)
    assert fit_sphere(points.repeat(40, axis=0)).radius_interval() == pytest.approx(
        fit_sphere(points).radius_interval()
    )


def test_three_points_fit_exactly_and_promise_nothing():
    fit = fit_sphere([[1, 0], [0, 1], [-1, 0]])
    assert fit.radius == pytest.approx(1) and fit.radius_interval() == (0, np.inf)


def test_the_shipped_data():
    pore = fit_sphere(datasets.nuclear_pore().iloc[:, :2])
    spectrum = np.abs(np.fft.rfft(pore.density(np.linspace(0, 2 * np.pi, 64, endpoint=False))))
    assert spectrum[1:].argmax() + 1 == 8 and not pore.misfit.large
    assert fit_sphere(datasets.compass_turn()[["mag_x", "mag_y"]]).misfit.not_round
