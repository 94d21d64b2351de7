"""Values that were converted from another unit, and rounded again."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from deconvlib import fit_intensity
from deconvlib.poisson.recommended.conversions import regridded
from deconvlib.poisson.recommended.ends import Reading
from tests.benchmarks.departures import MONTHS

LAW = stats.gamma(6, scale=8)
PLACES = LAW.ppf(np.linspace(0.05, 0.95, 200))


def meant(y, counts):
    y, counts = np.array([y, counts], float)[:, np.asarray(counts) > 0]
    return regridded(Reading(y, 0 * y, counts, 0 * y), np.ones(y.size, bool))


def distance(values, best):
    """From the best fit, in half-widths of its band."""
    low, high = best.band(PLACES)
    return np.sqrt(np.mean(((values - best(PLACES)) / (high - low) * 2) ** 2))


@pytest.mark.parametrize("step", [5 / 9, 0.621, 0.869, 1.151, 1.8, 2.205, 2.54, 4.536])
@pytest.mark.parametrize("a", [0, 0.5])
def test_converted_values_give_the_fit_in_the_unit_that_was_measured(rng, step, a):
    measured = LAW.rvs(30_000, random_state=rng).round()
    written = 10.0 * np.float32(np.round(step * measured) / 10)
    measured[0] += 0.37  # one row is off the lattice
    written[0] = step * measured[0]
    fit = fit_intensity(written, step * a)
    assert "Digits" in fit.summary() and "as copies" not in fit.summary()
    assert distance(step * fit(step * PLACES), fit_intensity(measured, a)) < 0.3


@pytest.mark.parametrize("step", [1.8, 2.54, 50 / 9])
@pytest.mark.parametrize("share", [0.2, 0.5, 0.9])
def test_it_does_no_harm_if_only_some_were_converted(rng, step, share):
    exact = LAW.rvs(20_000, random_state=rng)
    written = np.round(step * np.where(rng.random(exact.size) < share, exact.round(), exact))
    fit = fit_intensity(written, 0)
    assert fit.count == exact.size
    assert distance(step * fit(step * PLACES), fit_intensity(exact.round(), 0)) < 0.3


@pytest.mark.parametrize("step", [0.394, 5 / 9, 0.869, 1.151, 1.609, 1.95, 2.05, 2.54, 12.7])
@pytest.mark.parametrize("share", [0.4, 1])
def test_a_level_intensity_comes_back_level(step, share):
    converted = np.bincount(np.round(step * np.arange(0.27, 400 / step)).astype(int))[:380]
    rows = meant(np.arange(converted.size), 10_000 * (1 - share + share * step * converted))
    places, index = np.unique(rows.y, return_inverse=True)
    density = np.bincount(index, rows.counts) / np.median(np.diff(places))
    assert_allclose(density[(places > 30) & (places < 350)], 10_000, rtol=0.03)


@pytest.mark.parametrize("decimals", [1, 3, 5])
def test_values_with_more_digits_do_not_hide_a_conversion(rng, decimals):
    exact = LAW.rvs(20_000, random_state=rng)
    converted = np.round(2.54 * exact.round())
    written = np.where(rng.random(exact.size) < 0.5, converted, np.round(2.54 * exact, decimals))
    fit = fit_intensity(written, 0)
    assert distance(2.54 * fit(2.54 * PLACES), fit_intensity(exact, 0)) < 0.5


def test_heaps_and_zeros_in_the_first_unit_do_not_hide_a_conversion(rng):
    exact = LAW.rvs(20_000, random_state=rng)
    miles = np.where(rng.random(exact.size) < 0.4, 5 * np.round(exact / 5), exact.round())
    miles[:5000] = 0
    fit = fit_intensity(np.round(1.609 * miles), 0)
    assert distance(1.609 * fit(1.609 * PLACES), fit_intensity(miles, 0)) < 0.3


def test_one_row_in_the_new_unit_does_not_hide_a_conversion():
    true = 2.54 * np.arange(50)
    written = np.sort(np.append(true.round(), 62))
    rows = meant(written, np.where(written == 62, 1, 200))
    assert_allclose(rows.y[rows.counts > 100], true, atol=0.1)


def test_a_conversion_moves_with_the_data_and_can_be_overruled(rng):
    y = np.round(LAW.rvs(20_000, random_state=rng).round() * 5 / 9)
    x = PLACES * 5 / 9
    mirrored = fit_intensity(1000 - 3.7 * y, 0)
    assert_allclose(3.7 * mirrored(1000 - 3.7 * x), fit_intensity(y, 0)(x), rtol=2e-3)
    assert "Digits" not in fit_intensity(y, 0, recount=False).summary()


@pytest.mark.parametrize(
    "pattern",
    [
        [1, 1, 1, 1, 1, 1, 0],
        [1, 1, 1, 1, 1, 0.3, 0.3],
        [2, 1, 1, 2, 1, 1, 1],
        [1] * 11 + [0.5],
        [1] * 23 + [0.5],
        [3, 1, 1, 1, 1],
        1 + 0.8 * np.cos(2 * np.pi * np.arange(300) / 4.3),
    ],
)
def test_true_patterns_and_round_values_are_no_conversion(rng, pattern):
    assert meant(np.arange(300), rng.poisson(500 * np.resize(pattern, 300))) is None


@pytest.mark.parametrize(
    "grid",
    [
        2.0 ** np.arange(-2, 10),
        np.outer([1, 10, 100, 1000], [1, 2, 5]).ravel(),
        MONTHS,
        np.r_[0:20:2, 20:50:3],
        np.r_[10:100, 100:1000:10],
    ],
)
def test_an_uneven_grid_is_no_conversion(grid):
    assert meant(grid, np.full(len(grid), 50)) is None
