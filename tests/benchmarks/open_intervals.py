"""`fit_intensity` on a study of 100 days, whose open intervals are closed near or far."""

import numpy as np
from scipy import stats

import deconvlib as dl

SEED = 9103  # for the published table alone
SAMPLES = 50
STUDY = 100
NEAR = 2 * STUDY
PLACES = np.linspace(0.5, 95, 400)


def followed_up(x, rng):
    leaves = np.minimum(rng.uniform(0, rng.uniform(100, 400), x.size), STUDY)
    return np.minimum(x, leaves), np.where(x < leaves, x, np.inf)


def between(visits, x):
    seen = visits < x[:, None]
    return np.where(seen, visits, 0).max(axis=1), np.where(seen, np.inf, visits).min(axis=1)


DESIGNS = {
    "exact until dropping out": followed_up,
    "one visit each": lambda x, rng: between(rng.uniform(0, STUDY, (x.size, 1)), x),
    "six visits each": lambda x, rng: between(rng.uniform(0, STUDY, (x.size, 6)), x),
    "six classes and a last": lambda x, rng: between(np.array([10, 20, 35, 50, 75, STUDY]), x),
}


def fitted(starts, ends, closed_at):
    ends = np.minimum(ends, closed_at)
    return dl.fit_intensity((starts + ends) / 2, (ends - starts) / 2)


def trial(rng, design, closed_at):
    lifetime = stats.weibull_min(rng.uniform(1.2, 3.5), scale=rng.uniform(40, 120))
    outbreak = stats.gamma(rng.uniform(15, 50), scale=1.3)
    sizes = 10 ** rng.uniform(2, 4.5) * np.array([1, rng.uniform(0, 0.5)])
    parts = [*zip(sizes, (lifetime, outbreak), strict=True)]
    x = np.concatenate([law.rvs(rng.poisson(n), random_state=rng) for n, law in parts])
    truth = sum(n * law.pdf(PLACES) for n, law in parts)
    intervals = DESIGNS[design](x, rng)
    fit, near = (fitted(*intervals, end) for end in (closed_at, NEAR))
    low, high = fit.band(PLACES)
    ratio = np.linalg.norm(fit(PLACES) - truth) / np.linalg.norm(near(PLACES) - truth)
    coverage = np.average((low <= truth) & (truth <= high), weights=truth)
    return {"error": ratio, "worst": ratio, "coverage": coverage, "converged": fit.converged}


def report():
    cases = {"design": [*DESIGNS], "closed_at": [999, 99_999]}
    draws = dl.montecarlo.run(trial, cases=cases, replicates=SAMPLES, rng=SEED)
    figures = {"error": "median", "worst": "max", "coverage": "mean", "converged": "mean"}
    table = draws.groupby([*cases], sort=False).agg(figures).reset_index()
    return [table.rename(columns={"closed_at": "closed at"})]
