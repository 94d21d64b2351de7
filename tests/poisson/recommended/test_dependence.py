import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from deconvlib import fit_intensity
from tests.benchmarks.departures import FLAT, HUMPS, X, clustered, cycle, positions

OPTIONS = {"window": (0, 1), "edges": "support"}


def standard_error(fit):
    return np.median(np.ptp(fit.band(X), axis=0)) / (2 * 1.96)


def test_clusters_widen_the_band_as_campbell_says_and_make_no_ripple(rng):
    y, a, label = clustered(rng, FLAT, size=20, spread=0.005)
    fit = fit_intensity(y, a, n=6000, groups=label, **OPTIONS)
    of_the_level = np.sqrt((20 + 1) / 6000)
    assert 0.8 * of_the_level < standard_error(fit) < 3 * of_the_level
    assert fit.degrees_of_freedom < min(5, fit_intensity(y, a, **OPTIONS).degrees_of_freedom / 2)
    _, low, high = fit.mass(0, 1)
    assert (high - low) / (2 * 1.96) == pytest.approx(of_the_level, rel=0.3)


def test_copies_say_no_more_than_the_original(rng):
    y = positions(HUMPS, 500, rng)
    y += rng.uniform(-0.03, 0.03, y.size)
    once = fit_intensity(y, 0.03, **OPTIONS)
    five_times = fit_intensity(np.repeat(y, 5), 0.03, n=5, **OPTIONS)
    assert_allclose(five_times(X), once(X), atol=0.03 * once(X).max())
    assert standard_error(five_times) == pytest.approx(standard_error(once), rel=0.1)
    assert_allclose(five_times.mass(0.2, 0.6), once.mass(0.2, 0.6), rtol=0.02)


def test_copies_give_the_same_band_with_labels_as_without(rng):
    y = np.repeat(positions(HUMPS, 500, rng), 5)
    noticed = fit_intensity(y, 0.03, **OPTIONS)
    labelled = fit_intensity(y, 0.03, groups=np.arange(y.size) // 5, **OPTIONS)
    assert standard_error(labelled) == pytest.approx(standard_error(noticed), rel=0.25)


def test_rows_that_are_labelled_as_separate_are_not_taken_for_copies(rng):
    y = positions(HUMPS, 100, rng).repeat(50)
    labelled = fit_intensity(y, 0, groups=np.arange(y.size), **OPTIONS)
    told = fit_intensity(y, 0, repeats="separate", **OPTIONS)
    assert labelled(X).mean() == pytest.approx(told(X).mean(), rel=0.05)
    assert labelled(X).mean() > y.size / 2  # spikes would leave nothing between them


@pytest.mark.parametrize("labelled", [False, True])
def test_the_band_allows_for_a_faint_cycle_as_much_with_copies_as_without(rng, labelled):
    y = cycle(rng, 2500, period=1).y
    groups = np.arange(y.size).repeat(5) if labelled else None
    once = fit_intensity(y, 0)
    five_times = fit_intensity(y.repeat(5), 0, n=5, groups=groups)
    widths = [np.ptp(fit.band(365 * X), axis=0).mean() for fit in (once, five_times)]
    assert widths[1] == pytest.approx(widths[0], rel=0.25)


def test_one_busy_group_makes_no_peak(rng):
    y = np.r_[rng.random(4000), rng.normal(0.3, 0.005, 1000)]
    label = np.r_[rng.integers(1, 100, 4000), np.zeros(1000)]
    low, high = fit_intensity(y, 0.01, groups=label, **OPTIONS).band(X)
    assert low.max() < high.min()
    assert fit_intensity(y, 0.01, **OPTIONS).band(0.3)[0] > 10 * 4000


def test_independent_events_lose_little_by_having_groups(rng):
    y = positions(HUMPS, 3000, rng)
    plain = fit_intensity(y, 0.02, **OPTIONS)
    grouped = fit_intensity(y, 0.02, groups=rng.integers(100, size=y.size), **OPTIONS)
    assert_allclose(grouped(X), plain(X), atol=0.03 * plain(X).max())
    assert standard_error(grouped) < 1.25 * standard_error(plain)


def test_order_names_and_unit_change_nothing(rng):
    y, a, label = clustered(rng, HUMPS, size=5, spread=0.02, n=1000)
    order = rng.permutation(y.size)
    names = pd.Series(rng.permutation(label.max() + 1)[label][order]).map("g{}".format)
    moved = fit_intensity(7 + 100 * y[order], 100 * a[order], groups=names)
    expected = fit_intensity(y, a, groups=label).band(X)
    assert_allclose(100 * np.array(moved.band(7 + 100 * X)), expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([1, 2], "must hold 3 labels"),
        ("abc", "must hold 3 labels"),
        ([1, np.nan, 2], "row 1 is missing"),
        (["a", "b", None], "row 2 is missing"),
        ([4, 4, 4], "one label only"),
    ],
)
def test_bad_groups_are_named(groups, message):
    with pytest.raises(ValueError, match=message):
        fit_intensity([1, 2, 3], 1, groups=groups)


def test_many_groups_of_rounded_events_give_one_band_in_any_order_or_mirror(rng):
    y = np.round(rng.gamma(4, 10, 3000) / 5) * 5
    a = rng.choice([2.5, 7.5], y.size)
    labels = rng.integers(1000, size=y.size)
    x = np.linspace(15, 70, 50)
    band = fit_intensity(y, a, groups=labels).band(x)
    order = rng.permutation(y.size)
    renamed = rng.permutation(1000)[labels[order]]
    assert_allclose(fit_intensity(y[order], a[order], groups=renamed).band(x), band, rtol=1e-4)
    assert_allclose(fit_intensity(-y, a, groups=labels).band(-x), band, rtol=1e-4)
