"""Ends on a lattice that were counted one step short or long."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from deconvlib import fit_intensity, poisson
from deconvlib.poisson.recommended.ends import recounted

LAW = stats.norm(100, 20)
X = np.linspace(70, 130, 200)


def weekly_visits(rng, n):
    """Midpoints and half-widths. A visit may be a day early or late, and 30% are missed."""
    x = LAW.rvs((n, 1), random_state=rng)
    visits = np.arange(-70, 280, 7) + rng.integers(-1, 2, (n, 50))
    kept = rng.random(visits.shape) < 0.7
    left = np.where(kept & (visits < x), visits, -100).max(axis=1)
    right = np.where(kept & (visits > x), visits, 300).min(axis=1)
    return (left + right) / 2, (right - left) / 2


@pytest.mark.parametrize("unit", [1, 1 / 365.25, -86_400])
@pytest.mark.parametrize(("days", "word"), [(-1, "wider"), (1, "narrower")])
def test_miscounted_visits_give_the_fit_of_the_right_ones(rng, days, word, unit):
    y, a = weekly_visits(rng, 3000)
    right = fit_intensity(y, a)
    fit = fit_intensity(y * unit, (a + days / 2) * abs(unit))
    assert_allclose(fit(X * unit) * abs(unit), right(X), rtol=0.02)
    assert f"one step {word}" in fit.summary() and "Ends" not in right.summary()


def test_a_table_of_whole_numbers_with_classes_of_one_is_smooth():
    least = np.array([1, 2, 3, 5, 10, 20, 50, 100])
    most = np.append(least[1:] - 1, 249)
    law = stats.expon(0.5, 30)
    counts = np.round(20_000 * (law.cdf(most + 0.5) - law.cdf(least - 0.5)))
    fit = fit_intensity((least + most) / 2, (most - least) / 2, counts=counts, n=20_000)
    x = np.linspace(1, 90, 300)
    assert_allclose(fit(x), law.pdf(x), rtol=0.05)


@pytest.mark.parametrize("name", poisson.INTENSITIES)
@pytest.mark.parametrize("steps", [2, 3, 10, (1, 12)])
def test_ends_that_slide_stay_as_they_are(rng, name, steps):
    x = 200 * poisson.simulate(poisson.INTENSITIES[name], 1e-9, n=100_000, rng=rng)[1]
    width = rng.integers(np.min(steps), np.max(steps) + 1, x.size)
    start = np.floor(x) - rng.integers(width)
    assert_array_equal(recounted(start + width / 2, width / 2, np.ones(x.size), 1e-9), width / 2)
