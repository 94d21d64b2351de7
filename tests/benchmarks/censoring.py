"""`fit_intensity` on values from 0 to 100, of which some are known only to lie past a limit."""

import numpy as np
from scipy import stats

import deconvlib as dl

SEED = 7081  # for the published table alone
SAMPLES = 100
POOR = 2  # times the error of the same events with the intervals that were meant
PLACES = 100 * (np.arange(997) + 0.5) / 997
# Where the limit that is written as c truly lies, in steps above c.
CONVENTIONS = {"85 and over": -0.5, "over 85": 0.5, "before rounding": 0.0}


def one_limit(x, rng):
    return np.quantile(x, rng.uniform(0.5, 0.97))


def three_limits(x, rng):
    return rng.choice(np.quantile(x, rng.uniform(0.5, 0.97, 3)), x.size)


def follow_up(x, rng):
    """Subjects drop out at any time, until the study ends."""
    return np.minimum(rng.uniform(5, rng.uniform(100, 400), x.size), one_limit(x, rng))


def censored(x, limit, step, offset):
    """The starts and ends as they are written, and as they are meant."""
    value = step * np.round(x / step)
    limit = step * np.round(limit / step)
    true_limit = limit + offset * step
    past = x > true_limit
    written = np.where(past, limit, value), np.where(past, 100, value)
    cell = value - step / 2, np.minimum(value + step / 2, true_limit)
    return np.array(written), np.array(
        [np.where(past, true_limit, cell[0]), np.where(past, 100, cell[1])]
    )


def heaped(x, rng):
    """Whole numbers, of which a share heap on the fives, and a top class that begins at a five."""
    limit = 5 * np.round(one_limit(x, rng) / 5)
    heaps = rng.random(x.size) < rng.uniform(0.1, 0.6)
    written = np.where(heaps, *(censored(x, limit, step, -0.5)[0] for step in (5, 1)))
    return written, censored(x, limit, 5, -0.5)[1]


def rounded(limits, offset):
    return lambda x, rng: censored(x, limits(x, rng), rng.choice([0.1, 1, 1, 2.5]), offset)


FAMILIES = {
    **{f"one limit, {name}": rounded(one_limit, by) for name, by in CONVENTIONS.items()},
    "three limits, 85 and over": rounded(three_limits, -0.5),
    "three limits, before rounding": rounded(three_limits, 0),
    "follow-up, over 85": rounded(follow_up, 0.5),
    "heaps, 85 and over": heaped,
}


def fitted(ends):
    return dl.fit_intensity(ends.mean(axis=0), np.ptp(ends, axis=0) / 2, window=(0, 100))


def trial(rng, family, sizes=(100, 15_000)):
    laws = [stats.beta(*rng.uniform(2, 9, 2), scale=100) for _ in range(3)]
    n = np.exp(rng.uniform(*np.log(sizes)))  # for each law
    x = np.concatenate([law.rvs(rng.poisson(n), random_state=rng) for law in laws])
    truth = n * sum(law.pdf(PLACES) for law in laws)
    fit, ideal = map(fitted, FAMILIES[family](x, rng))
    low, high = fit.band(PLACES)
    ratio = np.linalg.norm(fit(PLACES) - truth) / np.linalg.norm(ideal(PLACES) - truth)
    coverage = np.average((low <= truth) & (truth <= high), weights=truth)
    return {"error": ratio, "worst": ratio, "poor": ratio > POOR, "coverage": coverage}


def report():
    draws = dl.montecarlo.run(trial, cases={"family": [*FAMILIES]}, replicates=SAMPLES, rng=SEED)
    figures = {"error": "median", "worst": "max", "poor": "mean", "coverage": "mean"}
    return [draws.groupby("family", sort=False).agg(figures).reset_index()]
