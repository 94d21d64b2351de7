"""How far the domain reaches beyond the events says nothing of them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from deconvlib import fit_intensity
from tests.benchmarks.open_intervals import DESIGNS, NEAR, PLACES, fitted

LAW = stats.weibull_min(2, scale=45)
TRUTH = LAW.pdf(PLACES)


def error(fit):
    return np.linalg.norm(fit(PLACES) / fit.count - TRUTH) / np.linalg.norm(TRUTH)


def width(fit, x):
    return np.median(np.ptp(fit.band(x), axis=0) / fit(x))


@pytest.mark.parametrize("closed_at", [999, 99_999])
@pytest.mark.parametrize("design", DESIGNS)
def test_it_hardly_matters_where_an_open_interval_is_closed(rng, design, closed_at):
    intervals = DESIGNS[design](LAW.rvs(30_000, random_state=rng), rng)
    fit, near = (fitted(*intervals, end) for end in (closed_at, NEAR))
    assert error(fit) < error(near) + 0.1


def test_the_band_stays_wide_inside_the_classes_before_an_open_one(rng):
    intervals = DESIGNS["six classes and a last"](LAW.rvs(30_000, random_state=rng), rng)
    fit, near = (fitted(*intervals, end) for end in (999, NEAR))
    assert width(fit, PLACES) > width(near, PLACES) / 2


def test_intervals_may_be_open_to_either_side(rng):
    starts, ends = DESIGNS["one visit each"](LAW.rvs(30_000, random_state=rng), rng)
    assert error(fitted(np.where(starts > 0, starts, -999), ends, 999)) < 0.15


def test_an_interval_that_is_open_to_the_left_is_the_mirror_image(rng):
    starts, ends = DESIGNS["six visits each"](LAW.rvs(3000, random_state=rng), rng)
    mirrored = fitted(-np.minimum(ends, 999), -starts, 0)
    assert_allclose(mirrored(-PLACES), fitted(starts, ends, 999)(PLACES), rtol=0.01)


def test_a_large_follow_up_converges(rng):
    intervals = DESIGNS["exact until dropping out"](LAW.rvs(50_000, random_state=rng), rng)
    assert fitted(*intervals, NEAR).converged


@pytest.mark.parametrize("end", [10, 1000])
def test_a_wide_window_leaves_the_band_wide_inside_classes(end):
    edges = np.linspace(0, 1, 9)
    counts = np.round(10_000 * np.diff(stats.beta(3, 4).cdf(edges)))
    tight, wide = (
        fit_intensity(edges[1:] - 1 / 16, 1 / 16, counts=counts, window=(0, high))
        for high in (1, end)
    )
    inside = np.linspace(0.1, 0.8, 50)
    assert width(wide, inside) > 0.7 * width(tight, inside)
