"""Ends on a lattice that were counted one step short or long."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from deconvlib import fit_intensity, poisson
from deconvlib.poisson.recommended import recount
from deconvlib.poisson.recommended.ends import Reading

LAW = stats.norm(100, 20)
X = np.linspace(70, 130, 200)


def recounted(y, a, counts):
    return recount.recounted(Reading(y, a, counts, a), 1e-9)


def weekly_visits(rng, n, jitter=1):
    """Midpoints and half-widths. A visit may be a day early or late, and 30% are missed."""
    x = LAW.rvs((n, 1), random_state=rng)
    visits = np.arange(-70, 280, 7) + rng.integers(-jitter, jitter + 1, (n, 50))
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


def some_miscounted(rng, y, a, share, days, side):
    """The left (-1) or the right (1) end of some intervals is so many days further out."""
    growth = days / 2 * (rng.random(y.size) < share)
    return y + side * growth, a + growth


@pytest.mark.parametrize("jitter", [0, 1])
@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize(("share", "days"), [(0.3, -1), (0.6, -1), (0.5, 1)])
def test_two_ways_of_counting_give_the_fit_of_the_right_one(rng, share, days, side, jitter):
    y, a = weekly_visits(rng, 20_000, jitter)
    fit = fit_intensity(*some_miscounted(rng, y, a, share, days, side))
    assert_allclose(fit(X), fit_intensity(y, a)(X), rtol=0.02)
    reported = float(re.search(r"Ends: for ([0-9.]+)%", fit.summary())[1])
    assert reported == pytest.approx(100 * share, abs=8)
    assert fit.count == y.size


def test_a_recount_of_some_rows_keeps_counts_groups_and_mirror_images(rng):
    y, a = some_miscounted(rng, *weekly_visits(rng, 20_000), share=0.5, days=-1, side=-1)
    fit = fit_intensity(y, a)
    rows, counts = np.unique([y, a], axis=1, return_counts=True)
    assert_allclose(fit_intensity(*rows, counts=counts)(X), fit(X), rtol=1e-4)
    assert_allclose(fit_intensity(-y, a)(-X), fit(X), rtol=1e-3)
    # Four of each event, in a group, say no more than one.
    grouped = fit_intensity(y.repeat(4), a.repeat(4), groups=np.arange(y.size).repeat(4), n=4)
    assert_allclose(grouped(X), fit(X), rtol=0.03)
    widths = np.ptp(grouped.band(X), axis=0) / np.ptp(fit.band(X), axis=0)
    assert 0.8 < np.median(widths) < 1.5


def test_the_recount_can_be_overruled(rng):
    y, a = weekly_visits(rng, 3000)
    fit = fit_intensity(y, a - 0.5, recount=False)
    assert "Ends" not in fit.summary()
    assert "recount=False" in fit_intensity(y, a - 0.5).summary()
    # As written, the intervals leave out the days of visits, and so does the curve.
    assert fit(98.0) < fit(101.5) / 2


def test_misprints_and_a_row_off_the_lattice_do_not_hide_a_miscount(rng):
    y, a = weekly_visits(rng, 3000)
    left, right = np.round([(y - a + 0.5) / 365.25, (y + a - 0.5) / 365.25], 4)
    left[0] -= 0.001
    assert "one step wider" in fit_intensity((left + right) / 2, (right - left) / 2).summary()


def test_narrowing_leaves_no_hole_at_the_start(rng):
    y, a = weekly_visits(rng, 10_000)
    later = y - a >= 98
    left = np.maximum(y - a - 0.5, 97)[later]
    right = (y + a + 0.5)[later]
    narrowed = recounted((left + right) / 2, (right - left) / 2, np.ones(left.size))
    assert np.all(narrowed[1] < (right - left) / 2)
    assert np.min(narrowed[0] - narrowed[1]) == pytest.approx(left.min())


def test_censored_rows_keep_their_ends_among_fixed_visits(rng):
    law = stats.gamma(4, scale=25)
    x = law.rvs(20_000, random_state=rng)
    last_visit = 30 * rng.integers(0, 13, x.size)
    left = np.minimum(x // 30 * 30, last_visit)
    right = np.where(x < last_visit, left + 30, 1000)
    fit = fit_intensity((left + right) / 2, (right - left) / 2, n=x.size)
    places = np.linspace(45, 180, 200)
    assert_allclose(fit(places), law.pdf(places), rtol=0.15)


@pytest.mark.parametrize("days", [-1, 1])
@pytest.mark.parametrize("length", [5, 14, 30])
def test_miscounted_classes_beside_events_dated_to_the_day(rng, length, days):
    x = LAW.rvs(20_000, random_state=rng)
    is_dated = rng.random(x.size) < 0.1
    left = np.where(is_dated, np.floor(x), x // length * length - days)
    right = np.where(is_dated, np.ceil(x), x // length * length + length)
    fit = fit_intensity((left + right) / 2, (right - left) / 2, n=x.size)
    assert_allclose(fit(X), LAW.pdf(X), rtol=0.15)


def test_a_table_of_whole_numbers_with_classes_of_one_is_smooth():
    least = np.array([1, 2, 3, 5, 10, 20, 50, 100])
    most = np.append(least[1:] - 1, 249)
    law = stats.expon(0.5, 30)
    counts = np.round(20_000 * (law.cdf(most + 0.5) - law.cdf(least - 0.5)))
    fit = fit_intensity((least + most) / 2, (most - least) / 2, counts=counts, n=20_000)
    x = np.linspace(1, 90, 300)
    assert_allclose(fit(x), law.pdf(x), rtol=0.05)


@pytest.mark.parametrize("days", [8, 15, 30, 60])
def test_visits_that_are_counted_right_stay_as_they_are(rng, days):
    day = np.arange(days + 1)
    for _ in range(15):
        x = days * rng.beta(*rng.uniform(1, 20, 2), (20_000, 1))
        wave = np.cos(2 * np.pi * (day / rng.uniform(2, days) + rng.random()))
        seen = rng.random((x.size, day.size)) < rng.uniform(0.05, 0.5) * (1 + wave)
        left = np.where(seen & (day < x), day, 0).max(axis=1)
        right = np.where(seen & (day > x), day, days).min(axis=1)
        given = (left + right) / 2, (right - left) / 2
        assert recounted(*given, np.ones(x.size)) is None


@pytest.mark.parametrize("name", poisson.INTENSITIES)
@pytest.mark.parametrize("steps", [2, 3, 10, (1, 12)])
def test_ends_that_slide_stay_as_they_are(rng, name, steps):
    x = 200 * poisson.simulate(poisson.INTENSITIES[name], 1e-9, n=100_000, rng=rng)[1]
    width = rng.integers(np.min(steps), np.max(steps) + 1, x.size)
    start = np.floor(x) - rng.integers(width)
    given = start + width / 2, width / 2
    assert recounted(*given, np.ones(x.size)) is None


@pytest.mark.parametrize("widths", [[1, 10], [1, 1, 2, 5], [1, 2, 3, 4]])
def test_tables_with_narrow_classes_stay_as_they_are(rng, widths):
    for _ in range(100):
        edges = np.cumsum([0, *rng.choice(widths, rng.integers(4, 20))])
        shares = np.diff(stats.beta.cdf(edges / edges[-1], *rng.uniform(1, 4, 2)))
        counts = 1.0 + rng.poisson(10 ** rng.uniform(2, 6) * shares)
        assert recounted((edges[1:] + edges[:-1]) / 2, np.diff(edges) / 2, counts) is None
