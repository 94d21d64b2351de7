"""Intervals on a grid, and how their repeats are told from copies."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from deconvlib import fit_intensity
from deconvlib.poisson.events import checked_events
from deconvlib.poisson.recommended.sample import describe
from tests.benchmarks.departures import (
    CLASS_EDGES,
    DESIGNS,
    GROUPED,
    HUMPS,
    MONTHS,
    PROBES,
    between_visits,
    in_classes,
    judged,
    moved,
    nearest_of_uneven_days,
    positions,
)


def described(y, a):
    return describe(checked_events(y, a, None, "view", 1))


def fragments(rng, count, length):
    start, width = rng.integers(length, size=count), rng.integers(100, 300, count)
    return start + width / 2, width / 2


BY_CHANCE = {
    "classes": lambda rng: in_classes(rng.beta(1, 6, 5000), CLASS_EDGES),
    "missed visits": lambda rng: between_visits(rng.random(5000), rng, "some missed"),
    "rounded": lambda rng: (rng.normal(0, 8, 50_000).round(), 0.0),
    "rounded, long tails": lambda rng: (rng.standard_t(2, 5000).round(1), 0.0),
    "an uneven grid": lambda rng: nearest_of_uneven_days(365 * rng.beta(2, 3, 5000), rng),
    "thin on a lattice": lambda rng: (rng.integers(10**5, size=20_000) / 1, 50.0),
    "crowded fragments": lambda rng: fragments(rng, 50_000, 1000),
}
ONCE_EACH = {
    "exact": lambda rng: (rng.random(500), np.zeros(500)),
    "sparse": lambda rng: (rng.integers(10**7, size=500) / 1, np.full(500, 200.0)),
    "overlapping": lambda rng: (rng.random(500), rng.random(500)),
    "crowded fragments": lambda rng: fragments(rng, 3000, 1000),
}


@pytest.mark.parametrize("name", BY_CHANCE)
def test_repeats_by_chance_are_not_copies(rng, name):
    y, a = BY_CHANCE[name](rng)
    sample = described(y, a)
    assert sample.counts.max() > 1 and not sample.copies


@pytest.mark.parametrize("name", ONCE_EACH)
def test_copies_are_noticed(rng, name):
    y, a = ONCE_EACH[name](rng)
    assert described(np.repeat(y, 2), np.repeat(a, 2)).copies


def test_copies_are_noticed_though_their_number_changes_along_the_way(rng):
    y = rng.normal(size=500)
    assert described(y.repeat(rng.geometric(np.where(y > 0, 0.5, 0.1))), 0.1).copies


def test_one_repeated_stray_does_not_turn_rounded_events_into_copies(rng):
    sample = described(np.r_[rng.normal(0, 8, 50_000).round(), np.full(200, 999)], 0)
    assert sample.step == 1 and not sample.copies


@pytest.mark.parametrize(
    "design", [*GROUPED, "one visit each", "30% heaped, n = 3,000", "the same among whole days"]
)
def test_grouped_records_are_separate_events(rng, design):
    coverages = []
    for _ in range(3):
        record = DESIGNS[design](rng)
        fit = record.fit()
        found = judged(fit, record.truth, PROBES)
        assert "taken as separate events" in fit.summary()
        assert found["band width"] < 100 / np.sqrt(fit.count)
        coverages.append(found["coverage"])
    assert np.mean(coverages) > 0.75


@pytest.mark.parametrize(
    "design", ["30 classes in float32", "classes, and a tenth exact", "5 copies on average"]
)
def test_mirroring_and_rounding_errors_do_not_move_the_fit(rng, design):
    assert max(moved(rng, design).values()) < 0.05


def test_classes_that_nearly_meet_are_taken_to_meet():
    days = np.diff(MONTHS)
    middles = MONTHS[1:] - days / 2
    fit = fit_intensity(middles, (days - 1) / 2, counts=1000 * days)
    assert_allclose(fit(np.linspace(1, 364, 500)), 1000, rtol=1e-3)


def test_a_narrow_class_keeps_a_width_where_wide_ones_overlap_it():
    start, end = np.array([[0, 9.7, 9.9], [10, 10.2, 23]])
    sample = described(((start + end) / 2).repeat(50), ((end - start) / 2).repeat(50))
    assert sample.a.min() >= 0.25 / 2 - 1e-9


def test_dates_rounded_to_the_first_of_the_month_do_not_become_spikes():
    fit = fit_intensity(MONTHS[:-1], 0, counts=1000 * np.diff(MONTHS))
    assert_allclose(fit(np.linspace(0, 334, 500)), 1000, rtol=0.15)


def test_rounded_midpoints_of_unequal_intervals_are_no_structure(rng):
    a = rng.uniform(0, 3, 10_000)
    fit = fit_intensity(np.round(rng.normal(0, 30, a.size) + rng.uniform(-a, a)), a)
    assert "Rounding" in fit.summary() and "unexplained" not in repr(fit)


def test_repeats_overrules_the_guess(rng):
    y = np.repeat(rng.random(300), 9)
    fits = [fit_intensity(y, 0.2, repeats=word) for word in ("auto", "copies", "separate")]
    auto, copies, separate = (np.ptp(fit.mass(-1, 2)[1:]) for fit in fits)
    assert auto == copies == pytest.approx(3 * separate, rel=0.05)
    assert "88.9% of the events are taken as copies" in fits[0].summary()
    assert "as told" in fits[1].summary() and "as told" not in fits[0].summary()
    few = fit_intensity([1, 1, 2, 4], 1, repeats="copies")
    assert "25% of the events are taken as copies" in few.summary()


@pytest.mark.parametrize(("rows", "groups"), [(40, 0), (40, 20), (400, 200)])
@pytest.mark.parametrize("power", [1.0, 1.5], ids=["classes", "irregular"])
def test_counts_are_repeated_rows(rng, power, rows, groups):
    y = np.arange(rows) ** power
    counts = rng.poisson(3, y.size)
    labels = np.arange(y.size) % groups if groups else None
    window = -0.5, y[-1] + 0.5
    counted = fit_intensity(y, 0.5, counts=counts, groups=labels)
    labels = labels.repeat(counts) if groups else None
    repeated = fit_intensity(
        y.repeat(counts), 0.5, window=window, groups=labels, repeats="separate"
    )
    assert counted.count == counts.sum() and counted.window == window
    assert_allclose(counted.band(y), repeated.band(y), rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"counts": [1, 2]}, "must hold 3 numbers"),
        ({"counts": [1, -2, 3]}, "whole numbers, 0 or more, but row 1"),
        ({"counts": [1, 2, 0.5]}, "whole numbers, 0 or more, but row 2"),
        ({"counts": [0, 0, 0]}, "no events"),
        ({"repeats": "drop"}, "repeats must be one of"),
        ({"repeats": "copies", "groups": [1, 2, 3]}, "same label"),
    ],
)
def test_bad_counts_and_repeats_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        fit_intensity([1, 2, 3], 1, **options)


def test_open_ends_and_dates_get_advice():
    with pytest.raises(ValueError, match=r"row 1 is inf\. If that interval is open, close it"):
        fit_intensity([1, np.inf], [1, np.inf])
    dates = pd.Series(pd.date_range("2020", periods=3))
    for y, a in (dates, 1), (list(dates), 1), (dates.dt.date, 1), ([1, 2], pd.Timedelta(days=1)):
        with pytest.raises(ValueError, match="Turn dates into days"):
            fit_intensity(y, a)


def test_more_events_in_five_classes_do_no_harm(rng):
    def figures(n):
        y, a = in_classes(positions(HUMPS, n, rng), CLASS_EDGES)
        return judged(fit_intensity(y, a, n=n), HUMPS)

    for found in map(figures, (500, 20_000, 500_000)):
        assert found["error"] < 0.25  # spreading each event evenly gives 0.41
        assert found["coverage"] > 0.85


def test_rounded_exact_positions_do_not_become_spikes(rng):
    fit = fit_intensity(rng.normal(0, 8, 50_000).round(), 0, n=50_000)
    assert_allclose(fit([0, 0.5]), stats.norm.pdf(0, 0, 8), rtol=0.05)


@pytest.mark.parametrize("a", [0, 1.2, 1.5])
def test_a_cut_through_a_lattice_leaves_no_spike_at_the_ends(rng, a):
    y = rng.integers(-20, 21, 1_000_000)
    fit = fit_intensity(y, a, window=(-20, 20), n=y.size / 41, edges="cut")
    assert_allclose(fit(np.linspace(-20, 20, 81)), 1, atol=0.03)


def test_a_cut_keeps_classes_whole(rng):
    y, a = in_classes(rng.random(20_000), CLASS_EDGES)
    fit = fit_intensity(y, a, window=(0, 1), n=y.size, edges="cut")
    assert_allclose(fit(np.linspace(0, 1, 21)), 1, atol=0.08)


@pytest.mark.parametrize(("figures", "n"), [(2, 20_000), (3, 1000)])
def test_significant_figures_give_the_fit_of_exact_positions(rng, figures, n):
    law = stats.lognorm(1, scale=20)
    exact = law.rvs(n, random_state=rng)
    printed = [float(f"{x:.{figures}g}") for x in exact]
    x = law.ppf(np.linspace(0.02, 0.98, 500))
    fit, best = fit_intensity(printed, 0), fit_intensity(exact, 0)
    low, high = best.band(x)
    assert "as copies" not in fit.summary() and np.all((low < fit(x)) & (fit(x) < high))


def test_a_rounded_logarithm_gives_the_fit_of_exact_positions(rng):
    exact = 10 * rng.weibull(2, 1500)
    x = np.linspace(3, 14, 200)
    fit = fit_intensity(np.exp(np.log(exact).round(1)), 0)
    low, high = fit_intensity(exact, 0).band(x)
    assert np.all((low < fit(x)) & (fit(x) < high))


UNEVEN_GRIDS = {
    "doubling": 2.0 ** np.arange(-2, 10),
    "half a natural logarithm": np.exp(np.arange(-2, 14) / 2),
    "1, 2, 5": np.outer([1, 10, 100], [1.0, 2, 5]).ravel(),
}


@pytest.mark.parametrize("grid", UNEVEN_GRIDS.values(), ids=UNEVEN_GRIDS)
@pytest.mark.parametrize("intervals", [0, 500])
def test_positions_on_an_uneven_grid_reach_halfway_to_their_neighbours(rng, grid, intervals):
    law = stats.lognorm(0.9, scale=20)
    borders = (grid[1:] + grid[:-1]) / 2
    rounded = grid[borders.searchsorted(law.rvs(3000, random_state=rng))]
    y = np.r_[rounded, law.rvs(intervals, random_state=rng) + rng.uniform(-9, 9, intervals)]
    sample = described(y, np.where(np.arange(y.size) < rounded.size, 0, 9))
    assert not sample.copies
    full = sample.counts > 50
    for ends in sample.y - sample.a, sample.y + sample.a:
        inner = np.sort(ends[full])[1:-1]
        assert_allclose(inner, borders[np.abs(borders - inner[:, None]).argmin(axis=1)], rtol=0.02)


def test_a_doubling_scale_gives_a_smooth_curve(rng):
    law = stats.lognorm(0.9, scale=20)
    fit = fit_intensity(2 ** np.log2(law.rvs(3000, random_state=rng)).round(), 0)
    x = law.ppf(np.linspace(0.1, 0.9, 200))
    assert_allclose(fit(x), 3000 * law.pdf(x), rtol=0.4)


def test_a_closed_day_in_a_filled_lattice_stays_empty(rng):
    days = rng.integers(0, 140, 5000)
    assert_allclose(described(days[days % 7 != 6], 0).a, 0.5)


def test_chance_explains_few_repeats_off_a_lattice(rng):
    y = rng.random(2000)
    assert described(np.r_[y, y[:60].repeat(20)], 0.05).copies


@pytest.mark.parametrize(("pile", "at"), [(1000, 0), (10_000, 0), (1000, 50), (300, -30)])
def test_a_pile_on_one_exact_point_leaves_the_rest_of_the_curve_alone(rng, pile, at):
    rest = stats.beta(3, 5, scale=100).rvs(2000, random_state=rng)
    fit = fit_intensity(np.r_[rest, np.full(pile, at)], 0)
    x = np.linspace(10, 45, 100)
    low, high = fit_intensity(rest, 0).band(x, level=0.999)
    assert np.all((low < fit(x)) & (fit(x) < high))
    assert np.median(np.diff(fit.band(x), axis=0) / (high - low)) < 1.5
    near = np.sum(np.abs(rest - at) < 2)
    assert fit.mass(max(at - 2, fit.window[0]), at + 2)[0] == pytest.approx(pile + near, rel=0.05)


def test_a_wild_event_makes_no_ties_among_the_others(rng):
    assert not described(np.r_[100 * rng.random(2000), 1e12], 5).findings
