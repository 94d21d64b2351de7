"""`fit_intensity` on samples that depart from the paper's model, as real ones do.

Each design draws a record of events on a year of 365 days, from a truth that is new each time.
An error is the L2 distance from the truth over the truth's norm. Coverage is that of the 95% band,
averaged along the curve where the truth is above a tenth of its peak.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import deconvlib as dl
from deconvlib.poisson import SCENARIOS, Intensity, Scenario
from tests.benchmarks.goals import goals
from tests.benchmarks.intensities import SHAPES

SEED = 4052  # for the published tables alone
YEAR = 365
X = (np.arange(400) + 0.5) / 400
FLAT = Intensity("flat", ((1.0, stats.uniform(0, 1)),), (0, 1))
HUMPS = Intensity("two humps", ((0.6, stats.norm(0.3, 0.06)), (0.4, stats.norm(0.7, 0.1))), (0, 1))
CLASS_EDGES = np.array([0, 0.25, 0.4, 0.45, 0.8, 1])
MONTHS = np.cumsum([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
DAYS = np.linspace(0, YEAR, 40 * YEAR + 1)
PROBES = YEAR * (np.arange(1499) + 0.5) / 1499  # out of step with days, weeks and months


def judged(fit, truth, x=None):
    """The error, the coverage and the band's relative width."""
    x = X * fit.window[1] if x is None else x
    f = truth(x)
    low, high = fit.band(x)
    busy = f > f.max() / 10
    return {
        "error": np.linalg.norm(fit(x) - f) / np.linalg.norm(f),
        "coverage": np.mean(((low <= f) & (f <= high))[busy]),
        "band width": np.median((high - low)[busy] / f[busy]),
    }


def positions(truth, n, rng):
    """True positions on [0, 1]."""
    x = dl.poisson.simulate(truth, 1, n=n, rng=rng)[0]
    return x[(x > 0) & (x < 1)]


def clustered(rng, truth, size, spread, n=6000):
    """Clusters of a Poisson size, whose mean intensity is `truth` blurred by `spread`."""
    parents = positions(truth, n / size, rng)
    label = np.repeat(np.arange(parents.size), rng.poisson(size, parents.size))
    x = (parents[label] + rng.uniform(-spread, spread, label.size)) % 1
    a = rng.uniform(0.012, 0.06, x.size)
    return x + a * rng.uniform(-1, 1, x.size), a, label


def in_classes(x, edges):
    """The midpoint and half-width of each position's class."""
    k = np.searchsorted(edges, x)
    return (edges[k] + edges[k - 1]) / 2, (edges[k] - edges[k - 1]) / 2


def between_visits(x, rng, kind):
    """Each subject's own visits, a tenth apart on average, and the two that enclose its event."""
    visits = np.sort(rng.random((x.size, 9)), axis=1)
    if kind == "thinning out":
        visits = visits**2
    elif kind == "some missed":
        visits = np.sort(np.linspace(0.1, 0.9, 9) * (rng.random(visits.shape) < 0.7), axis=1)
    visits = np.column_stack([np.zeros(x.size), visits, np.ones(x.size)])
    after = np.sum(visits < x[:, None], axis=1)
    start, end = visits[np.arange(x.size), [after - 1, after]]
    return (start + end) / 2, (end - start) / 2


class Truth:
    """An intensity in events per day, from its shape on `DAYS` and its total."""

    def __init__(self, shape, total):
        running = np.append(0, np.cumsum(shape[1:] + shape[:-1])) * DAYS[1] / 2
        self.values = shape * total / running[-1]
        self.running = running * total / running[-1]

    def __call__(self, x):
        return np.interp(x, DAYS, self.values)

    def mass(self, start, end):
        return np.ptp(np.interp([start, end], DAYS, self.running))

    def events(self, rng, share=1.0):
        total = self.running[-1]
        return np.interp(rng.uniform(0, total, rng.poisson(share * total)), self.running, DAYS)


def bell(middle, sd):
    return np.exp(-(((DAYS - middle) / sd) ** 2) / 2)


def seasons(rng, total):
    """Two humps on a level base."""
    humps = (rng.uniform(0.5, 2) * bell(rng.uniform(60, 305), rng.uniform(25, 60)) for _ in "12")
    return Truth(rng.uniform(0.2, 0.6) + sum(humps), total)


@dataclass
class Record:
    truth: Truth
    y: np.ndarray
    a: np.ndarray | float
    options: dict = field(default_factory=dict)

    def fit(self, **options):
        options = {"window": (0, YEAR), "edges": "support"} | self.options | options
        return dl.fit_intensity(self.y, self.a, **options)


def sliding(x, a, rng):
    return x + a * rng.uniform(-1, 1, x.size), a


def recorded(how, n=20_000):
    """The design in which independent events x of the seasons are written down as `how(x, rng)`."""

    def design(rng):
        truth = seasons(rng, n)
        return Record(truth, *how(truth.events(rng), rng))

    return design


def first_and_last_day(x, rng):
    y, a = in_classes(x, MONTHS)
    return y, a - 0.5


def in_float32(x, rng):
    return tuple(part.astype(np.float32) for part in in_classes(x, np.linspace(0, YEAR, 31)))


def some_exact(x, rng):
    exact = rng.random(x.size) < 0.1
    y, a = in_classes(x, np.linspace(0, YEAR, rng.integers(8, 30)))
    return np.where(exact, x, y), np.where(exact, 0, a)


def one_off_the_grid(x, rng):
    y = in_classes(x, np.linspace(0, YEAR, 21))[0]
    return np.append(y[1:], x[0]), 0.0


def nearest_of_uneven_days(x, rng):
    days = np.sort(rng.uniform(0, YEAR, 100))
    return days[np.searchsorted((days[1:] + days[:-1]) / 2, x)], 0.0


def censored(x, rng):
    date = rng.uniform(250, 320)
    return np.where(x < date, x, (date + YEAR) / 2), np.where(x < date, 0, (YEAR - date) / 2)


def two_precisions(x, rng):
    fine, coarse = (in_classes(x, np.linspace(0, YEAR, classes + 1)) for classes in (100, 10))
    return np.where(rng.random(x.size) < 0.5, fine, coarse)


def periods(x, rng):
    """Each find is dated in one of four chronologies, whose periods overlap the others'."""
    schemes = [np.r_[0, np.sort(rng.integers(1, YEAR, cuts)), YEAR] for cuts in (0, 2, 5, 9)]
    dated = np.array([in_classes(x, edges) for edges in schemes])
    return dated[rng.integers(4, size=x.size), :, np.arange(x.size)].T


def visits(kind):
    return lambda x, rng: YEAR * np.array(between_visits(x / YEAR, rng, kind))


def weekly_visits(share, days):
    """Within a day of each seventh, and 30% missed. Some intervals begin so many days late."""

    def how(x, rng):
        visits = np.arange(3, YEAR - 1, 7) + rng.integers(-1, 2, (x.size, YEAR // 7))
        kept = rng.random(visits.shape) < 0.7
        start = np.where(kept & (visits < x[:, None]), visits, 0).max(axis=1)
        end = np.where(kept & (visits > x[:, None]), visits, YEAR).min(axis=1)
        start = start + days * (start > 0) * (rng.random(x.size) < share)
        return (start + end) / 2, (end - start) / 2

    return recorded(how, 50_000)


def heaped(x, rng):
    step = rng.choice([5, YEAR / 37, YEAR / 12])
    return np.where(rng.random(x.size) < 0.3, (x // step + 0.5) * step, x), 0.0


def heaped_days(x, rng):
    step = np.where(rng.random(x.size) < 0.3, rng.choice([5, 10, 30]), 1)
    return np.clip(step * np.round(x / step), 0, YEAR), 0.0


def heaped_decimals(x, rng):
    """Two decimals, but half of the times are in whole days or in half days."""
    step = rng.choice([0.01, 1, 0.5], x.size, p=[0.5, 0.35, 0.15])
    return np.clip(step * np.round(x / step), 0, YEAR), 0.0


def current_status(x, rng):
    """One visit each, on a whole day, which finds that the event has happened or has not."""
    day = rng.integers(1, YEAR, x.size)
    return np.where(x < day, day, day + YEAR) / 2, np.where(x < day, day, YEAR - day) / 2


def wide_and_exact(rng):
    middle = rng.uniform(100, 250)
    truth = Truth(bell(middle, 3) + bell(middle + 14, 3), 5000)
    x = truth.events(rng)
    a = np.where(rng.random(x.size) < rng.uniform(0.52, 0.9), 182, 0)
    return Record(truth, *sliding(x, a, rng), {"edges": "view"})


def cycle(rng, n, period=1, a=0.0):
    truth = Truth(1 + 0.8 * np.sin(2 * np.pi * (DAYS / period + rng.random())), n)
    return Record(truth, *sliding(truth.events(rng), a, rng))


def copies(rng, a, sizes):
    truth = seasons(rng, 2500)
    y, a = sliding(truth.events(rng, 1 / 5), a, rng)
    return Record(truth, np.repeat(y, sizes(rng, y.size)), a)


def clusters(rng, size, spread, declared=True):
    truth = seasons(rng, 6000)
    parents = truth.events(rng, 1 / size)
    label = np.repeat(np.arange(parents.size), rng.poisson(size, parents.size))
    x = np.abs(parents[label] + rng.uniform(-spread, spread, label.size))
    x = YEAR - np.abs(YEAR - x)
    y, a = sliding(x, rng.uniform(4, 20, x.size), rng)
    return Record(truth, y, a, {"groups": label} if declared else {})


def placed(law):
    return recorded(lambda x, rng: sliding(x, law(x), rng), 10_000)


GROUPED: dict[str, Callable] = {
    "months, as first and last day": recorded(first_and_last_day),
    "months, as the middle ± 15.2": recorded(lambda x, rng: (in_classes(x, MONTHS)[0], 15.2)),
    "30 classes in float32": recorded(in_float32),
    "classes, and a tenth exact": recorded(some_exact),
    "rounded, and one row off the grid": recorded(one_off_the_grid),
    "the nearest of 100 uneven days": recorded(nearest_of_uneven_days),
    "exact, then censored": recorded(censored),
    "two precisions, n = 100,000": recorded(two_precisions, 100_000),
    "overlapping periods, n = 300": recorded(periods, 300),
}
CENSORED = {
    "five classes": recorded(lambda x, rng: in_classes(x, YEAR * CLASS_EDGES)),
    "visits at random, n = 2,000": recorded(visits("at random"), 2000),
    "visits that thin out": recorded(visits("thinning out")),
    "visits, some missed": recorded(visits("some missed")),
    "one visit each": recorded(current_status),
    "widths that jump with position": placed(lambda x: np.where(x < 180, 4, 70)),
    "widths that grow with position": placed(lambda x: 7 + 0.15 * x),
}
DEPENDENT = {
    "5 copies": partial(copies, a=10, sizes=lambda rng, count: 5),
    "5 copies on average": partial(
        copies, a=10, sizes=lambda rng, count: rng.geometric(0.2, count)
    ),
    "5 copies of narrow intervals": partial(copies, a=0.01, sizes=lambda rng, count: 5),
    "tight clusters of 8, with `groups`": partial(clusters, size=8, spread=2),
    "loose clusters of 30, with `groups`": partial(clusters, size=30, spread=20),
}
DETAILED = {
    "wide and exact events": wide_and_exact,
    "a daily cycle, n = 3,000": partial(cycle, n=3000),
    "a daily cycle, n = 10,000": partial(cycle, n=10_000),
    "a weekly cycle ± 1 day, n = 500": partial(cycle, n=500, period=7, a=1.0),
    "30% heaped, n = 3,000": recorded(heaped, 3000),
    "the same among whole days": recorded(heaped_days, 3000),
    "whole and half days among decimals": recorded(heaped_decimals, 10_000),
}
UNDECLARED = {"tight clusters of 8, without": partial(clusters, size=8, spread=2, declared=False)}
MISCOUNTED = {
    "weekly visits, n = 50,000": weekly_visits(share=0, days=0),
    "the same, all a day short": weekly_visits(share=1, days=1),
    "the same, half of them a day short": weekly_visits(share=0.5, days=1),
    "the same, half of them a day long": weekly_visits(share=0.5, days=-1),
}
DESIGNS = GROUPED | CENSORED | DEPENDENT | UNDECLARED | DETAILED | MISCOUNTED


def mass_held(fit, truth, rng):
    """Of three regions about an event, 5 to 150 days long, the share whose limits hold."""
    held = []
    for length in (5, 30, 150):
        middle = np.interp(rng.random(), truth.running / truth.running[-1], DAYS)
        region = np.clip([middle - length / 2, middle + length / 2], 0, YEAR)
        _, low, high = fit.mass(*region)
        held.append(low <= truth.mass(*region) <= high)
    return np.mean(held)


def trial(rng, design):
    record = DESIGNS[design](rng)
    fit = record.fit()
    figures = judged(fit, record.truth, PROBES) | {"mass": mass_held(fit, record.truth, rng)}
    if design in GROUPED:
        told = judged(record.fit(groups=np.arange(record.y.size)), record.truth, PROBES)
        figures |= {f"{name} ratio": figures[name] / told[name] for name in ("error", "band width")}
    return figures


def moved(rng, design):
    """The largest change in the curve, over the band's half-width, if the input hardly changes."""
    record = DESIGNS[design](rng)
    fit = record.fit()
    half_width = np.ptp(fit.band(PROBES), axis=0) / 2
    y = record.y.astype(float)
    jitter = rng.normal(0, 1e-9, y.size)
    curves = {
        "mirrored": Record(None, YEAR - y, record.a, record.options).fit()(YEAR - PROBES),
        "rounded": Record(None, y + 1000 - 1000 + jitter, record.a, record.options).fit()(PROBES),
    }
    busy = record.truth(PROBES) > record.truth.values.max() / 10
    return {
        name: np.max(np.abs(curve - fit(PROBES))[busy] / half_width[busy])
        for name, curve in curves.items()
    }


def designs(replicates=20, seed=SEED):
    cases = {"design": [*DESIGNS]}
    draws = dl.montecarlo.run(trial, cases=cases, replicates=replicates, rng=seed)
    by_design = draws.drop(columns="replicate").groupby("design", sort=False)
    table = by_design.median()
    table[["coverage", "mass"]] = by_design[["coverage", "mass"]].mean()
    table["worst error"] = by_design["error"].max()
    changes = dl.montecarlo.run(moved, cases=cases, replicates=2, rng=seed + 1)
    told = "over that with `groups=range(n)`, at worst"
    coverage = table["coverage"]
    summary = goals(
        (f"Grouped records: error {told}", table["error ratio"].max(), "at most", 1.2),
        ("The same, the band's width", table["band width ratio"].max(), "at most", 1.3),
        ("Least coverage: copies and groups", coverage[[*DEPENDENT]].min(), "at least", 0.9),
        ("Least coverage: fine detail", coverage[[*DETAILED]].min(), "at least", 0.85),
        ("Least coverage of `fit.mass`", table["mass"].drop([*UNDECLARED]).min(), "at least", 0.9),
        (
            "Mirroring: largest change over half the band",
            changes["mirrored"].max(),
            "at most",
            0.05,
        ),
        ("A rounding error in the input: the same", changes["rounded"].max(), "at most", 0.05),
    )
    shown = table[["error", "worst error", "coverage", "band width", "mass"]].round(3)
    return summary, shown.rename(columns={"mass": "coverage of `mass`"}).reset_index()


def two_bells(rng):
    """Two bells 4 sd apart, under noise and in numbers that leave it open whether they show."""
    distance = 0.12
    laws = (stats.norm(0.5 + side * distance / 2, distance / 4) for side in (-1, 1))
    truth = Intensity("two bells", tuple((0.5, law) for law in laws), (0, 1))
    a = rng.uniform(0, 0.3)
    n = 10 ** rng.uniform(1.5, 4)
    fit = dl.fit_intensity(dl.poisson.simulate(truth, a, n=n, rng=rng)[1], a, window=(0, 1), n=n)
    return {
        "missed": fit.band(0.5)[0] > truth(0.5),
        "split": fit(0.5) < 0.8 * fit([0.44, 0.56]).min(),
        "ratio": fit.resolution(0.5) / distance,
    }


def resolution(replicates=400, seed=SEED):
    draws = dl.montecarlo.run(two_bells, replicates=replicates, rng=seed)
    labels = ["under 0.5", "0.5 to 0.8", "0.8 to 1.25", "1.25 to 2", "over 2"]
    ratio = pd.cut(draws["ratio"], [0, 0.5, 0.8, 1.25, 2, np.inf], labels=labels)
    table = draws.groupby(ratio.rename("resolution over distance"), observed=True).agg(
        **{
            "samples": ("split", "size"),
            "share with two peaks": ("split", "mean"),
            "share whose band misses the valley": ("missed", "mean"),
        }
    )
    hidden = draws.query("missed and not split")["ratio"]
    what = "One peak, and a band that misses the valley: resolution over distance, 5th percentile"
    return goals((what, hidden.quantile(0.05), "at least", 0.8)), table.round(2).reset_index()


def _teeth(a):
    """Five teeth 2a apart on a broad base. Blurred, they make one plateau."""
    teeth = [(0.1, stats.norm(0.5 + 2 * a * k, a / 6)) for k in range(-2, 3)]
    return Scenario(Intensity("hidden teeth", ((0.5, stats.beta(2, 2)), *teeth), (0, 1)), a, 1000)


TEETH = _teeth(0.05)


def _masses(rng, scenario):
    """One region for each of three lengths, placed at random."""
    y, a, truth = scenario.simulate(rng)[1], scenario.half_width, scenario.intensity
    fit = dl.fit_intensity(y, a, window=scenario.window, n=scenario.n)
    length = scenario.window[1]
    figures = {}
    for name, size in (("a", a), ("0.2", 0.2 * length), ("0.5", 0.5 * length)):
        start = rng.uniform(0.25, 0.75) * length - size / 2
        _, low, high = fit.mass(start, start + size)
        true = truth.cumulative(start + size) - truth.cumulative(start)
        figures[f"covered, {name}"] = low <= true <= high
        figures[f"width, {name}"] = (high - low) / max(true, 1e-9)
    return {"figures": figures}


def masses():
    rows = {}
    for k, scenario in enumerate([*SHAPES, *SCENARIOS[3:16:4], TEETH]):
        cases = {"scenario": [scenario]}
        draws = dl.montecarlo.run(_masses, cases=cases, replicates=25, rng=[SEED, k])
        figures = pd.DataFrame(list(draws["figures"]))
        coverage = figures.filter(like="covered").to_numpy().mean()
        rows[scenario.name] = {"coverage": coverage, **figures.filter(like="width").median()}
    table = pd.DataFrame(rows).T
    summary = goals(("Least coverage of `fit.mass`", table["coverage"].min(), "at least", 0.9))
    return summary, table.round(2).reset_index(names="shape")
