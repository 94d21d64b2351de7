"""Independent events in sliding intervals: the paper's model, with any widths and edges."""

from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from deconvlib import datasets, fit_intensity, poisson
from deconvlib.poisson.recommended import banded, smoothing, widths

X = (np.arange(400) + 0.5) / 400
STEPS = poisson.Intensity(
    "", ((0.3, stats.uniform(0, 0.4)), (0.7, stats.uniform(0.6, 0.4))), (0, 1)
)


def test_it_beats_the_oracle_under_wide_noise_and_its_band_covers():
    scenario = poisson.SCENARIOS[17]
    x = np.linspace(4, 6, 50)
    truth = scenario.intensity(x)
    errors, covered, widths = [], [], []
    for seed in range(12):
        y = scenario.simulate(seed)[1]
        fit = fit_intensity(y, scenario.half_width, window=(0, 10), n=scenario.n)
        low, high = fit.band(x)
        errors.append(poisson.l2_error(fit, scenario.intensity) ** 2)
        covered.append(np.mean((low < truth) & (truth < high)))
        widths.append(np.median((high - low) / truth))
    oracle = poisson.exact_risk(scenario.bandwidths, scenario)["risk"].min()
    assert np.mean(errors) + 3 * stats.sem(errors) < oracle
    assert np.mean(covered) > 0.85
    assert np.median(widths) < 0.8


def test_it_follows_a_spike_a_jump_and_a_gap():
    parts = (
        (0.4, stats.uniform(0, 0.4)),
        (0.4, stats.uniform(0.6, 0.4)),
        (0.2, stats.norm(0.8, 0.01)),
    )
    truth = poisson.Intensity("", parts, (0, 1))
    fit = fit_intensity(poisson.simulate(truth, 0.02, n=8000, rng=0)[1], 0.02, n=8000)
    assert_allclose(fit([0.2, 0.38, 0.8, 0.9]), truth([0.2, 0.38, 0.8, 0.9]), rtol=0.2)
    assert fit.band(0.5)[1] < 0.05


def test_the_band_shrinks_as_the_data_grow():
    def width(n):
        fit = fit_intensity(poisson.simulate(STEPS, 0.05, n=n, rng=0)[1], 0.05, n=n)
        return np.ptp(fit.band(np.linspace(0.7, 0.9, 20)), axis=0).mean()

    assert width(300) > 3 * width(10_000)


@pytest.mark.parametrize("edges", ["view", "support", "cut"])
def test_a_flat_intensity_stays_flat_up_to_the_edges(rng, edges):
    margin = 0 if edges == "support" else 0.5
    curves = []
    for _ in range(8):
        x = rng.uniform(-margin, 1 + margin, int(10_000 * (1 + 2 * margin)))
        a = rng.choice([0, 0.02, 0.1], x.size)
        y = x + a * rng.uniform(-1, 1, x.size)
        kept = (y >= 0) & (y <= 1) if edges == "cut" else slice(None)
        fit = fit_intensity(y[kept], a[kept], window=(0, 1), n=10_000, edges=edges)
        curves.append(fit(np.linspace(0, 1, 21)))
    assert_allclose(np.mean(curves, axis=0), 1, atol=0.05)


@pytest.mark.parametrize("sigma", [0.5, 1, 1.5])
@pytest.mark.parametrize("seed", range(3))
def test_a_cut_sample_with_a_long_tail_of_widths_is_flat(sigma, seed):
    rng = np.random.default_rng(seed)
    y = rng.random(5000)  # a flat intensity gives flat midpoints, whatever the width
    fit = fit_intensity(y, rng.lognormal(-3.5, sigma, y.size), window=(0, 1), n=5000, edges="cut")
    assert_allclose(fit(X), 1, atol=0.25)


def test_widths_that_jump_with_position_leave_a_flat_intensity_flat(rng):
    x = rng.random(10_000)
    a = np.where(x < 0.5, 0.01, 0.2)
    y = x + a * rng.uniform(-1, 1, x.size)
    fit = fit_intensity(y, a, window=(0, 1), n=x.size, edges="support")
    assert np.sqrt(np.mean((fit(X) - 1) ** 2)) < 0.12
    assert fit.mass(0.1, 0.5)[1] < 0.4 < fit.mass(0.1, 0.5)[2] < 0.45


def test_a_far_outlier_does_not_flatten_the_fit(rng):
    fit = fit_intensity(np.r_[rng.normal(size=8000), 1e6], 0.1, n=8000)
    assert_allclose(fit([-4, -1, 0, 1, 4]), stats.norm.pdf([-4, -1, 0, 1, 4]), atol=0.04)


def test_the_order_of_rows_changes_nothing(rng):
    y = rng.normal(size=40_000)
    y[::11] = y[::11].round()
    x = np.linspace(-2, 2, 41)
    assert_allclose(fit_intensity(y, 0)(x), fit_intensity(rng.permutation(y), 0)(x), rtol=1e-6)


@pytest.mark.parametrize("n", [10, 300, 12_000])
def test_mirrored_data_give_the_mirrored_fit(rng, n):
    y = poisson.simulate(STEPS, 0.02, n=n, rng=rng)[1]
    assert_allclose(
        fit_intensity(-y, 0.02).band(-X), fit_intensity(y, 0.02).band(X), rtol=5e-3, atol=1e-6 * n
    )


def test_bands_nest_and_hold_the_estimate():
    fit = fit_intensity(poisson.SCENARIOS[8].simulate(0)[1], 0.05, window=(0, 1))
    low, high = fit.band(X, level=0.8)
    lower, higher = fit.band(X, level=0.99)
    assert np.all(np.diff([0 * X, lower, low, fit(X), high, higher], axis=0) >= 0)
    assert np.all(high < higher)
    with pytest.raises(ValueError, match="level"):
        fit.band(X, level=95)


def test_a_search_cut_short_says_so(monkeypatch):
    y = poisson.SCENARIOS[17].simulate(0)[1]
    fit = fit_intensity(y, 2)
    assert fit.converged and "converged" not in repr(fit)
    monkeypatch.setattr(smoothing, "_ROUNDS", 1)
    monkeypatch.setattr(smoothing, "_LAST_STEPS", 1)
    fit = fit_intensity(y, 2)
    assert not fit.converged and "not converged" in repr(fit)


def test_a_fit_that_is_not_finite_is_an_error(monkeypatch):
    monkeypatch.setattr(banded, "inverted", lambda factor: np.nan * factor[0])
    with pytest.raises(ValueError, match="not finite"):
        fit_intensity([1, 2, 3], 1)


def test_widths_that_drift_with_position_leave_no_seams(rng, monkeypatch):
    chances = Mock(wraps=widths.chances)
    monkeypatch.setattr(widths, "chances", chances)
    x = rng.random(10_000)
    a = 0.02 + 0.15 * x
    y = x + a * rng.uniform(-1, 1, x.size)
    fit = fit_intensity(y, a, window=(0, 1), n=x.size, edges="support")
    assert "depend on position" in fit.summary()
    seamed = sum(each(X) for each in chances.call_args[0][0]) / x.size
    assert np.linalg.norm(fit(X) - 1) < np.linalg.norm(seamed - 1) / 2


def test_classes_of_width_grow_finer_with_the_sample(rng):
    """Within a class the widths still drift, which moves the curve. Eight move it by 4 errors."""
    x = rng.normal(0.5, 0.1, 10**6)
    a = rng.exponential(0.1 * np.exp(2 * x - 2))
    curve = fit_intensity(x + a * rng.uniform(-1, 1, x.size), a)(X)
    assert abs(np.average(X, weights=curve) - x.mean()) < 2.5 * stats.sem(x)


@pytest.mark.parametrize("n", [500, 2000, 8000])
@pytest.mark.parametrize("width", [lambda y: 0.1 * y, np.sqrt], ids=["a tenth", "the root"])
def test_a_width_read_off_the_midpoint_raises_no_false_peaks(rng, width, n):
    x = rng.uniform(5, 200, n)
    y = x + width(x) * rng.uniform(-1, 1, n)
    fit = fit_intensity(y, width(y), n=n)
    assert_allclose(fit(np.linspace(30, 160, 200)), 1 / 195, rtol=0.35)


@pytest.mark.parametrize("jitter", [3, 10])
def test_visits_near_a_schedule_raise_no_false_peaks(rng, jitter):
    law = stats.norm(150, 30)
    x = law.rvs((30_000, 1), random_state=rng)
    visits = np.arange(-90, 400, 30) + rng.normal(0, jitter, (x.size, 17))
    left = np.where(visits < x, visits, -np.inf).max(axis=1)
    right = np.where(visits > x, visits, np.inf).min(axis=1)
    fit = fit_intensity((left + right) / 2, (right - left) / 2, n=x.size)
    places = np.linspace(110, 190, 200)
    assert_allclose(fit(places), law.pdf(places), rtol=0.15)


def test_events_that_are_not_uniform_in_wide_intervals_raise_no_echo():
    marks = datasets.h3k4me3_offsets()
    fit = fit_intensity(
        marks["midpoint_offset"], marks["width"] / 2, window=(-3000, 3000), edges="cut"
    )
    assert fit.converged
    assert fit(np.linspace(1400, 2400, 50)).max() < 2 * fit(1200)


@pytest.mark.filterwarnings("error")
def test_a_few_vast_intervals_among_exact_events_overflow_nothing(rng):
    a = np.where(np.arange(200) < 10, 1e9, 0)
    assert fit_intensity(1e10 * rng.random(200), a).converged
