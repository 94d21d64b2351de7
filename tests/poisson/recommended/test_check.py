"""What the first fit misses is drawn on finer knots, or else allowed for by the band."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from deconvlib import fit_intensity, poisson
from deconvlib.poisson.recommended.check import _contrasts
from tests.benchmarks.departures import DAYS, DESIGNS, PROBES, Record, Truth, cycle, judged

BELLS = poisson.Intensity("", tuple((0.5, stats.norm(m, 0.03)) for m in (0.44, 0.56)), (0, 1))


def test_a_contrast_is_the_part_in_the_left_half_less_that_in_the_right(rng):
    start, end = np.sort(rng.random((2, 50)) * [[1], [0.01]] + rng.random(50), axis=0) / 2
    counts = rng.integers(1, 5, 50) / 1
    sums = _contrasts(start, end, counts, counts**2, np.zeros(50), 16)
    parts = np.diff(np.clip(np.linspace(0, 1, 33)[:, None], start, end), axis=0) / (end - start)
    contrasts = parts[::2] - parts[1::2]
    assert_allclose(sums[:2], [contrasts @ counts, contrasts**2 @ counts**2], atol=1e-9)
    assert_allclose(sums[3], contrasts**2 @ counts, atol=1e-9)


def test_wide_intervals_do_not_erase_what_exact_events_show(rng):
    record = DESIGNS["wide and exact events"](rng)
    fit = record.fit()
    assert judged(fit, record.truth, PROBES)["error"] < 0.2  # the first knots give 0.38
    assert "added for structure" in fit.summary()


def test_a_faint_cycle_widens_the_band_and_a_clear_one_is_drawn(rng):
    faint, clear = cycle(rng, 3000), cycle(rng, 10_000, period=3)
    fit = faint.fit()
    assert judged(fit, faint.truth, PROBES)["coverage"] > 0.8
    assert "band is widened" in fit.summary() and "unexplained" in repr(fit)
    found = judged(clear.fit(), clear.truth, PROBES)
    assert found["error"] < 0.25 and found["coverage"] > 0.85  # a level line has the error 0.49


def test_the_band_is_widened_only_near_the_structure(rng):
    truth = Truth(1 + 0.8 * np.sin(2 * np.pi * DAYS * 3) * (DAYS < 90), 20_000)
    low, high = Record(truth, truth.events(rng), 0).fit().band(PROBES)
    assert np.median((high - low)[PROBES < 80]) > 4 * np.median((high - low)[PROBES > 200])


@pytest.mark.parametrize("a", [0, 0.002, 0.05])
def test_a_fit_that_is_right_raises_few_alarms(rng, a):
    samples = (rng.beta(2, 3, 1000) + rng.uniform(-a, a, 1000) for _ in range(10))
    assert sum("unexplained" in repr(fit_intensity(y, a)) for y in samples) <= 1


def test_merged_ends_are_no_structure(rng):
    """The narrowest intervals allow bins that are far finer than the wide ones were merged in."""
    x = rng.normal(0.5, 0.1, 10**6)
    a = rng.exponential(0.03, x.size)
    fit = fit_intensity(x + a * rng.uniform(-1, 1, x.size), a)
    places = np.linspace(0.35, 0.65, 31)
    low, high = fit.band(places)
    assert np.median((high - low) / fit(places)) < 0.03


def test_refining_round_an_atom_stops_in_time(rng):
    y = 20 * rng.integers(19, size=20_000) + rng.normal(0, 1e-6, 20_000)
    assert np.diff(fit_intensity(np.append(y, np.full(9000, 33.3)), 0).knots).min() > 1e-9


def test_the_resolution_says_whether_two_bells_could_hide(rng):
    def fit(a, n):
        return fit_intensity(poisson.simulate(BELLS, a, n=n, rng=rng)[1], a, n=n)

    hidden, shown = fit(0.2, 500), fit(0.02, 5000)
    assert hidden.resolution(0.5) > 0.12 > 2 * shown.resolution(0.5)
    assert shown(0.5) < shown(0.44) / 2


def test_the_resolution_follows_the_events_the_classes_and_the_unit(rng):
    ratios = []
    for y in rng.random((9, 1000)):
        few, many = (fit_intensity(part, 0).resolution(0.5) for part in (y[:250], y))
        ratios.append(few / many)
    assert np.median(ratios) == pytest.approx(4, rel=0.4)
    assert fit_intensity(7 + 50 * y, 0).resolution(32) == pytest.approx(50 * many, rel=1e-3)
    assert fit_intensity(np.repeat(y[:250], 4), 0).resolution(0.5) == pytest.approx(few, rel=0.1)
    classes = fit_intensity(np.arange(20), 0.5, counts=np.full(20, 10**6))
    assert 2 <= classes.resolution(10) < 5
    uneven = fit_intensity([1, 3, 8], [1, 1, 4], counts=[100, 5000, 700])
    assert uneven.resolution(8) > 8
    assert np.isnan(classes.resolution(99))


def test_the_plot_draws_the_resolution(rng):
    fit = fit_intensity(rng.normal(size=500), 0.3)
    (bars,) = (each for each in fit.plot().collections if each.get_label() == "resolution")
    starts, ends = np.array(bars.get_segments())[:, :, 0].T
    assert_allclose(ends - starts, fit.resolution((starts + ends) / 2))
    assert len(fit.plot(resolution=False).collections) == 1


@pytest.mark.parametrize("how", ["jump", "grow"])
def test_seams_between_classes_of_width_are_no_structure(rng, how):
    fits = [DESIGNS[f"widths that {how} with position"](rng).fit() for _ in range(8)]
    assert all("depend on position" in fit.summary() for fit in fits)
    assert sum("unexplained" in repr(fit) for fit in fits) <= 1


def test_clusters_are_still_found_among_classes_of_width(rng):
    x = rng.uniform(0, 365, 5000)
    x = np.append(x, x[:2000])
    a = np.where(x < 180, 0.1, 70)
    fit = fit_intensity(x + a * rng.uniform(-1, 1, x.size), a)
    assert "depend on position" in fit.summary() and "unexplained" in repr(fit)
