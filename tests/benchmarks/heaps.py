"""`fit_intensity` on exact positions of which some were rounded further than the rest."""

from unittest import mock

import numpy as np
import pandas as pd
from scipy import stats

import deconvlib as dl
from deconvlib.poisson.recommended import heaps
from tests.benchmarks.departures import MONTHS

SEED = 6067  # for the published tables alone
SAMPLES = 100
POOR = 2  # times the error of the same events with only their finest rounding
FIRSTS = np.cumsum([0, *np.tile(np.diff(MONTHS), 9)])
CONSTANTS = "_HEAPED", "_FEW"


def to(x, step):
    return step * np.round(x / step)


def drained(x, rng):
    """Ages next to a ten go to it more readily than those further off."""
    tens = to(x, 10)
    return np.where(rng.random(x.size) < 1 - np.abs(x - tens) / 6, tens, to(x, 1))


# The length of the domain, the finest steps, and how a share of the events is rounded instead.
DECIMALS = 0.1, 0.01, 1e-9
FAMILIES = {
    "whole numbers among decimals": ((20, 1000), DECIMALS, lambda x, rng: to(x, 1)),
    "the same, with halves": (
        (20, 400),
        DECIMALS,
        lambda x, rng: to(x, rng.choice([0.5, 1], x.size)),
    ),
    "fives or tens": ((60, 1000), (1, 0.1), lambda x, rng: to(x, rng.choice([5, 10]))),
    "tens that drain their neighbours": ((60, 120), (1,), drained),
    "the middles of months": (
        (365, 3000),
        (1, 1e-9),
        lambda x, rng: FIRSTS[FIRSTS.searchsorted(x) - 1] + 15,
    ),
    "no heaps, but a weekly wave": ((60, 365), (1,), None),
    "tens, and peaks between them": ((100, 400), (0.25, 0.1), lambda x, rng: to(x, 10)),
}


def trial(rng, family, changes):
    lengths, steps, coarser = FAMILIES[family]
    length = np.exp(rng.uniform(*np.log(lengths)))
    laws = [stats.beta(*rng.uniform(2, 9, 2), scale=length) for _ in range(3)]
    if "peaks" in family:
        laws[0] = stats.norm(length * rng.uniform(0.2, 0.8), 1)
    n = np.exp(rng.uniform(np.log(100), np.log(20_000)))  # for each law
    x = np.concatenate([law.rvs(rng.poisson(n), random_state=rng) for law in laws])
    places = length * (np.arange(9973) + 0.5) / 9973
    truth = n * sum(law.pdf(places) for law in laws)
    if coarser is None:
        swing = rng.uniform(0.3, 0.9)
        x = x[2 * rng.random(x.size) < 1 + swing * np.cos(2 * np.pi * x / 7)]
        truth *= (1 + swing * np.cos(2 * np.pi * places / 7)) / 2
    step = rng.choice(steps)
    y = fine = to(x, step)
    if coarser:
        y = np.where(rng.random(x.size) < rng.uniform(0.03, 0.8), coarser(x, rng), fine)
    with mock.patch.multiple(heaps, SURE=heaps.SURE, **changes):
        fit = dl.fit_intensity(y, 0, window=(0, length))
    ideal = dl.fit_intensity(fine, step / 2, window=(0, length))
    low, high = fit.band(places)
    ratio = np.linalg.norm(fit(places) - truth) / np.linalg.norm(ideal(places) - truth)
    coverage = np.average((low <= truth) & (truth <= high), weights=truth)
    return {"error": ratio, "poor": ratio > POOR, "coverage": coverage}


def scored(**changes):
    cases = {"family": [*FAMILIES], "changes": [changes]}
    draws = dl.montecarlo.run(trial, cases=cases, replicates=SAMPLES, rng=SEED)
    by_family = draws.groupby("family", sort=False)
    return by_family.agg({"error": "median", "poor": "mean", "coverage": "mean"})


def report():
    table = scored()

    def harm(name, factor):
        usual = getattr(heaps, name)
        rise = scored(**{name: type(usual)(factor * usual)})["poor"] - table["poor"]
        return f"{rise.max():+.0%}: {rise.idxmax()}" if rise.max() > 0 else "none"

    rows = [(f"`{name}`", harm(name, 1 / 4), harm(name, 4)) for name in CONSTANTS]
    return table.reset_index(), pd.DataFrame(rows, columns=["constant", "a quarter", "four times"])
