"""Censored events beside exact or rounded ones."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from deconvlib import fit_intensity
from tests.benchmarks.censoring import CONVENTIONS, PLACES, censored, fitted, heaped

LAW = stats.beta(4, 4, scale=100)
TRUTH = LAW.pdf(PLACES)


def error(fit):
    return np.linalg.norm(fit(PLACES) / fit.count - TRUTH) / np.linalg.norm(TRUTH)


@pytest.mark.parametrize("offset", CONVENTIONS.values(), ids=CONVENTIONS)
@pytest.mark.parametrize("limits", [[60], [50, 60, 70], [*range(20, 60), *[60] * 80]])
def test_a_limit_among_whole_numbers_is_read_as_it_was_meant(rng, limits, offset):
    x = LAW.rvs(20_000, random_state=rng)
    fit, ideal = map(fitted, censored(x, rng.choice(limits, x.size), 1, offset))
    assert fit.count == x.size and "Classes:" in fit.summary()
    assert error(fit) < error(ideal) + 0.1  # a spike at the limit has an error above 1
    assert_allclose(fit(np.arange(30, 56)), ideal(np.arange(30, 56)), rtol=0.04)


@pytest.mark.parametrize("offset", CONVENTIONS.values(), ids=CONVENTIONS)
def test_a_limit_of_detection_is_the_mirror_image(rng, offset):
    written = censored(LAW.rvs(5000, random_state=rng), 62, 1, offset)[0]
    mirrored = fitted(100 - written)
    assert_allclose(mirrored(100 - PLACES[50:700]), fitted(written)(PLACES[50:700]), rtol=0.01)


def test_ages_by_year_with_their_own_widths_meet_the_top_class():
    counts = np.round(10**6 * np.diff(LAW.cdf([*np.arange(-0.5, 60), 100])))
    fit = fit_intensity([*range(60), 80], [*[0.5] * 60, 20], counts=counts, window=(0, 100))
    assert error(fit) < 0.1


def test_heaps_are_found_beside_a_top_class(rng):
    fit, ideal = map(fitted, heaped(LAW.rvs(10_000, random_state=rng), rng))
    assert "Heaping" in fit.summary() and error(fit) < error(ideal) + 0.15


def test_visits_that_end_with_the_study_leave_the_last_day_to_it(rng):
    x = LAW.rvs(20_000, random_state=rng)
    start = np.floor(x) - rng.integers(7, size=x.size)
    ends = np.where(rng.random(x.size) < 0.3, x.round(), [start, np.minimum(start + 7, 60)])
    assert error(fitted(np.where(x > 60, [[60], [100]], ends))) < 0.2


@pytest.mark.parametrize(("start", "end"), [(55, 100), (0, 40), (45, 60)])
def test_no_peak_is_drawn_inside_a_class_among_exact_events(rng, start, end):
    for _ in range(4):
        x = LAW.rvs(30_000, random_state=rng)
        fit = fitted(np.where((start < x) & (x < end), [[start], [end]], x))
        assert fit.converged and fit(PLACES).max() < 1.2 * x.size * TRUTH.max()


def test_a_tie_by_chance_does_not_move_a_class(rng):
    x = LAW.rvs(30_000, random_state=rng)
    y = x + rng.uniform(-2, 2, x.size)
    ends = np.where(x < 60, [y - 2, np.minimum(y + 2, 60)], [[60], [100]])
    tied = fitted(np.c_[ends, [52, 56], [52, 56]])
    assert_allclose(tied(PLACES[200:700]), fitted(ends)(PLACES[200:700]), rtol=0.05)


def test_limits_of_detection_where_significant_figures_change_their_step(rng):
    law = stats.gamma(1.5, scale=2)
    x = law.rvs(25_000, random_state=rng)
    value = np.array([float(f"{each:.2g}") for each in x])
    limit = rng.choice([0.8, 1, 2], x.size)
    fit = fitted(np.where(value < limit, [0 * x, limit], value))
    places = np.linspace(0.85, 4, 500)
    assert_allclose(fit(places), x.size * law.pdf(places), rtol=0.12)
