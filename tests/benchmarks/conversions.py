"""`fit_intensity` on whole numbers that were converted from another unit, or only look so."""

from unittest import mock

import numpy as np
import pandas as pd
from scipy import stats

import deconvlib as dl
from deconvlib.poisson.recommended import conversions
from tests.benchmarks.heaps import POOR, SAMPLES

SEED = 7193  # for the published tables alone
CONSTANTS = {
    "_FEWEST": (4, 16),
    "_WIDEST": (12, 48),
    "_RARER": (1, 27),
    "_GAIN": (9, 144),
    "_EXPLAINED": (0.6, 0.9),
}

WITH_DECIMALS = "a coarser unit, beside values with decimals"
# The least and the greatest step of the first unit, in last digits, and whether all events had it.
CONVERSIONS = {
    "inches in centimetres": (2.54, 2.54, True),
    "the same, some of them": (2.54, 2.54, False),
    "Fahrenheit in Celsius": (5 / 9, 5 / 9, True),
    "the same in tenths, some of them": (50 / 9, 50 / 9, False),
    "any coarser unit": (1, 10, True),
    "any finer unit": (0.3, 1, True),
    "any unit, some of them": (0.3, 10, False),
    WITH_DECIMALS: (1, 10, False),
}
# The chance that an event is seen, at each of the digits k.
PATTERNS = {
    "a week of unequal days": lambda k, rng: rng.uniform(rng.random(), 1, 7)[k % 7],
    "a quiet Sunday": lambda k, rng: np.where(k % 7, 1, rng.random()),
    "a wave of 2 to 8 digits": lambda k, rng: 0.6 + 0.4 * np.cos(2 * np.pi * k / rng.uniform(2, 8)),
    "digits that vary at random": lambda k, rng: rng.uniform(rng.random(), 1, k.size),
}


def between(low, high, rng):
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def trial(rng, family, changes):
    length = between(40, 400, rng)
    laws = [stats.beta(*rng.uniform(2, 9, 2), scale=length) for _ in range(3)]
    n = between(100, 20_000, rng)  # for each law
    x = np.concatenate([law.rvs(rng.poisson(n), random_state=rng) for law in laws])
    places = length * (np.arange(9973) + 0.5) / 9973
    truth = n * sum(law.pdf(places) for law in laws)
    y = x.round(rng.integers(1, 6) if family == WITH_DECIMALS else 0)
    if family in PATTERNS:
        chance = PATTERNS[family](np.arange(round(length) + 1), rng)
        y = y[rng.random(y.size) < chance[y.astype(int)]]
        truth *= chance[places.round().astype(int)]
        ideal = dl.fit_intensity(y, 0, recount=False)
    else:
        *steps, is_all = CONVERSIONS[family]
        step, shift = between(*steps, rng), rng.random()
        measured = step * (np.round(x / step + shift) - shift)
        ideal = dl.fit_intensity(measured if step > 1 else y, max(step, 1) / 2)
        y = np.where(is_all | (rng.random(x.size) < rng.uniform(0.1, 0.9)), measured.round(), y)
    with mock.patch.dict(vars(conversions), changes):
        fit = dl.fit_intensity(y, 0)
    low, high = fit.band(places)
    ratio = np.linalg.norm(fit(places) - truth) / np.linalg.norm(ideal(places) - truth)
    coverage = np.average((low <= truth) & (truth <= high), weights=truth)
    moved = "Digits" in fit.summary()
    return {"error": ratio, "poor": ratio > POOR, "coverage": coverage, "moved": moved}


def scored(**changes):
    cases = {"family": [*CONVERSIONS, *PATTERNS], "changes": [changes]}
    draws = dl.montecarlo.run(trial, cases=cases, replicates=SAMPLES, rng=SEED)
    by_family = draws.groupby("family", sort=False)
    return by_family.agg({"error": "median", "poor": "mean", "coverage": "mean", "moved": "mean"})


def report():
    table = scored()

    def faults(scores):
        return scores["poor"].where(scores.index.isin(list(CONVERSIONS)), scores["moved"])

    def harm(name, value):
        rise = faults(scored(**{name: value})) - faults(table)
        return f"{value}: " + (f"{rise.max():+.0%}, {rise.idxmax()}" if rise.max() > 0 else "none")

    rows = [(f"`{name}`", *(harm(name, v) for v in values)) for name, values in CONSTANTS.items()]
    return table.reset_index(), pd.DataFrame(rows, columns=["constant", "less", "more"])
