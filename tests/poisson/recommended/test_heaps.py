"""Positions of which some were rounded further than the rest."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from deconvlib import fit_intensity
from deconvlib.poisson.recommended.heaps import find_heaps

HUMP = stats.beta(3, 4, scale=100)
PLACES = np.linspace(0, 100, 9973)


def rounded(rng, x, steps, shares):
    step = rng.choice(steps, x.size, p=shares)
    return step * np.round(x / step)


def error(fit, truth):
    return np.linalg.norm(fit(PLACES) / fit.count - truth) / np.linalg.norm(truth)


def test_heaps_on_a_lattice_are_spread_unless_its_cells_are_given():
    ages = np.arange(81)
    counts = np.where(ages % 5, 700, 2200)
    spread, kept = (fit_intensity(ages, a, counts=counts) for a in (0, 0.5))
    assert_allclose(spread(np.linspace(10, 70, 200)), 1000, rtol=0.05)
    assert "Heaping" in spread.summary() and spread.resolution(40) > 5
    assert kept(40) > 2 * kept(42)


@pytest.mark.parametrize(
    ("n", "steps", "shares"),
    [
        (2000, [0.01, 1], [0.5, 0.5]),
        (1000, [0.1, 1], [0.3, 0.7]),
        (20_000, [1e-9, 1], [0.9, 0.1]),
        (20_000, [0.1, 0.5, 1], [0.4, 0.3, 0.3]),
        (20_000, [1, 5, 10], [0.4, 0.3, 0.3]),
    ],
)
def test_heaps_cost_little_beside_exact_positions(rng, n, steps, shares):
    x = HUMP.rvs(n, random_state=rng)
    fit = fit_intensity(rounded(rng, x, steps, shares), 0, window=(0, 100))
    truth = HUMP.pdf(PLACES)
    assert error(fit, truth) < error(fit_intensity(x, 0, window=(0, 100)), truth) + 0.05
    assert "Heaping" in fit.summary()


def test_coarse_heaps_do_not_erase_a_peak_that_the_other_events_show(rng):
    peak = stats.norm(43, 0.4)
    x = np.r_[HUMP.rvs(18_000, random_state=rng), peak.rvs(2000, random_state=rng)]
    fit = fit_intensity(rounded(rng, x, [0.1, 10], [0.8, 0.2]), 0)
    assert fit.count == x.size
    assert error(fit, 0.9 * HUMP.pdf(PLACES) + 0.1 * peak.pdf(PLACES)) < 0.1


def test_thousands_of_heaps_are_numbered_without_a_slip(rng):
    for n in range(100_000, 600_000, 20_000):
        y = rounded(rng, 10_000 * rng.beta(3, 4, n), [0.01, 1], [0.6, 0.4])
        y, counts = np.unique(y.round(2), return_counts=True)
        moved = find_heaps(y, 1.0 * counts)[1]
        assert moved[y % 1 == 0].sum() > 0.8 * 0.4 * n


def test_heaps_move_with_the_data(rng):
    y = rounded(rng, HUMP.rvs(3000, random_state=rng), [0.1, 0.5, 1], [0.5, 0.25, 0.25])
    mirrored = fit_intensity(1000 - 3.7 * y, 0)
    x = np.linspace(10, 80, 99)
    assert_allclose(3.7 * mirrored(1000 - 3.7 * x), fit_intensity(y, 0)(x), rtol=2e-3)


@pytest.mark.parametrize("level", [0.5, 5, 5000])
@pytest.mark.parametrize("swing", [0, 0.8])
def test_chance_and_a_weekly_wave_make_no_heaps(rng, level, swing):
    days = np.arange(365.0)
    samples = rng.poisson(level * (1 + swing * np.cos(2 * np.pi * days / 7)), (100, days.size))
    found = sum(bool(find_heaps(days[counts > 0], counts[counts > 0])) for counts in samples)
    assert found <= stats.binom.ppf(0.999, 100, 0.005)


def test_a_heap_on_the_first_value_is_spread_like_the_others():
    days = np.arange(126.0)
    ends, moved = find_heaps(days, np.where(days % 25, 100, 850.0))
    assert_allclose(moved, np.where(days % 25, 0, 750))
