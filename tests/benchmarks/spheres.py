"""Accuracy in part II. The radius is 3, and root mean squared errors are given times 1,000."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import deconvlib as dl
from deconvlib.sphere import SCENARIOS, Noise, Scenario, uniform
from tests.benchmarks.goals import goals

gaussian, exponential = Noise.gaussian, Noise.exponential


def law(draw):
    return Noise(draw, None, np.nan)


def arc(degrees):
    return lambda angle: np.abs(angle - 0.4) < np.radians(degrees) / 2


def cap(height):
    return lambda s: s[:, 0] + s[:, -1] > height * np.sqrt(2)


def sampler(noise, density=uniform, d=2):
    return Scenario("", noise if isinstance(noise, tuple) else (noise,) * d, density).simulate


def skewed(d):
    return sampler(tuple(exponential(sd) for sd in np.linspace(0.3, 0.8, d)))


def cluttered(n, rng):
    points = SCENARIOS["S1"].simulate(n, rng=rng)
    points[: n // 20] = rng.uniform(-6, 6, (n // 20, 2))
    return points


def ellipse(n, rng, sd):
    # Scaled so that the distance from the centre, averaged over the angle, is 3.
    return sampler(gaussian(0))(n, rng=rng) * [1.1, 1] / 1.0506 + rng.normal(0, sd, (n, 2))


def correlated(n, rng):
    noise = rng.multivariate_normal([0, 0], 0.09 * np.array([[1, 0.7], [0.7, 1]]), n)
    return sampler(gaussian(0))(n, rng=rng) + noise


PAPER = {name: scenario.simulate for name, scenario in SCENARIOS.items()}

# Each case with its n and the best error that early trials reached. The goal is 1.25 times that.
REFERENCE = {
    "S1": (PAPER["S1"], 1000, 3.7),
    "S2": (PAPER["S2"], 1000, 1.4),
    "S3": (PAPER["S3"], 1000, 37),
    "S4": (PAPER["S4"], 1000, 15),
    "quarter arc, sd 0.15": (sampler(gaussian(0.15), arc(90)), 1000, 49),
    "t(3), sd 0.6": (
        sampler(law(lambda rng, n: 0.6 / np.sqrt(3) * rng.standard_t(3, n))),
        1000,
        15,
    ),
    "exponential, sd 0.6": (sampler(exponential(0.6)), 1000, 8),
    "S1, 5% clutter": (cluttered, 1000, 3.8),
}
HIGHER = {
    "d = 3, exponential": (skewed(3), 10_000, 6.2),
    "d = 10, exponential": (skewed(10), 10_000, 36),
}

# No constant of the estimator was set from these.
UNTUNED = {
    "Laplace, two lobes": sampler(
        law(lambda rng, n: rng.laplace(0, 0.45, n)), lambda a: np.exp(np.sin(2 * a))
    ),
    "gamma, 270° arc": sampler(law(lambda rng, n: rng.gamma(2, 0.35, n)), arc(270)),
    "lognormal, one lobe": sampler(
        law(lambda rng, n: 0.4 * rng.lognormal(0, 0.7, n)), lambda a: np.exp(0.8 * np.sin(a))
    ),
    "two humps in x, Gaussian in y": sampler(
        (gaussian(0.15, mean=-0.5).mixed_with(gaussian(0.15, mean=0.5)), gaussian(0.25)),
        lambda a: 1.5 + np.cos(3 * a),
    ),
    "unequal Gaussians, five clusters": sampler(
        (gaussian(0.6), gaussian(0.2)), lambda a: np.exp(1.5 * np.cos(5 * a) + 0.5 * np.cos(a))
    ),
    "logistic, half arc": sampler(law(lambda rng, n: rng.logistic(0, 0.15, n)), arc(180)),
    "d = 3, triangular and t(5), uneven": sampler(
        (
            law(lambda rng, n: rng.triangular(-1, 0.6, 1, n)),
            law(lambda rng, n: 0.5 * rng.standard_t(5, n)),
            gaussian(0.2),
        ),
        lambda s: np.exp(1.5 * s[:, 1]),
    ),
}


def one_sample(rng, draw, n):
    points = draw(n, rng=rng)
    fit = dl.fit_sphere(points)
    low, high = fit.radius_interval()
    return {
        "fit_sphere": fit.radius - 3,
        "Hyper": dl.sphere.hyper_fit(points).radius - 3,
        "geometric": dl.sphere.geometric_fit(points).radius - 3,
        "coverage": low <= 3 <= high,
        "misfit": fit.misfit.large,
        "width": high - low,
    }


def rmse(errors):
    return 1000 * np.sqrt(np.mean(errors**2))


def measure(name, draw, n, count=200):
    count = 50 if n >= 100_000 or "d = 10" in name else count
    draws = dl.montecarlo.run(
        partial(one_sample, draw=draw, n=n), replicates=count, rng=[2027, n, *name.encode()]
    )
    errors = {method: rmse(draws[method]) for method in ("fit_sphere", "Hyper", "geometric")}
    width = 1000 * draws["width"].median() / (3.92 * errors["fit_sphere"])
    shares = draws[["coverage", "misfit"]].mean()
    return {"case": name, "n": f"{n:,}", **errors, **shares, "width": width}


def contrast():
    def errors(rng, draw):
        return {"error": dl.sphere.minimum_contrast(draw(10_000, rng=rng)).radius - 3}

    rows = []
    for (name, draw), goal in zip(PAPER.items(), (1.2, 6.1, 11, 6.1), strict=True):
        error = dl.montecarlo.run(partial(errors, draw=draw), replicates=200, rng=2027)["error"]
        rows.append((f"{name}: error", rmse(error), "at most", 1.25 * goal))
        rows.append((f"{name}: worst of the 200", 1000 * error.abs().max(), "at most", 10 * goal))
    higher = []
    for d, flattest in ((3, 0.75), (4, 0.4), (5, 0.1)):
        cases = {
            "whole, exponential noise": skewed(d),
            "cap, Gaussian sd 0.1": sampler(gaussian(0.1), cap(flattest), d),
        }
        for name, draw in cases.items():
            error = dl.montecarlo.run(partial(errors, draw=draw), replicates=6, rng=2027)["error"]
            higher.append(
                {
                    "d": d,
                    "sphere": name,
                    "error": rmse(error),
                    "worst of 6": 1000 * error.abs().max(),
                }
            )
    return goals(*rows), pd.DataFrame(higher)


def beside_goals(cases):
    table = pd.DataFrame(measure(name, draw, n) for name, (draw, n, _) in cases.items())
    table["goal"] = [1.25 * best for *_, best in cases.values()]
    table["met"] = np.where(table["fit_sphere"] <= table["goal"], "yes", "**no**")
    return table.drop(columns="misfit")


def reference():
    """The regular cases, all at n = 1,000."""
    tuned = beside_goals(REFERENCE).drop(columns="n")
    untuned = pd.DataFrame(measure(name, draw, 1000) for name, draw in UNTUNED.items())
    both = pd.concat([tuned, untuned])
    over_hyper = stats.gmean(untuned["fit_sphere"] / untuned["Hyper"])
    over_better = untuned["fit_sphere"] / untuned[["Hyper", "geometric"]].min(axis=1)
    summary = goals(
        ("Width, pooled", stats.gmean(both["width"]), "at most", 1.15),
        ("Width, in the worst case", both["width"].max(), "at most", 1.5),
        ("Least coverage", both["coverage"].min(), "at least", 0.92),
        ("Untuned cases: error over Hyper's, pooled", over_hyper, "at most", 0.552),
        ("The same over the better classical fit's, at worst", over_better.max(), "at most", 1.25),
    )
    return summary, tuned, untuned.drop(columns=["n", "misfit"])


def dimensions():
    return [beside_goals(HIGHER)]


def small_noise():
    shapes = {
        "circle": (uniform, 2),
        "quarter arc": (arc(90), 2),
        "sphere": (uniform, 3),
        "half sphere": (cap(0), 3),
    }
    table = pd.DataFrame(
        measure(f"{name}, sd {sd}", sampler(gaussian(sd), *shape), n)
        for name, shape in shapes.items()
        for sd, sizes in ((0.005, (10, 100)), (0.05, (10, 30, 100, 1000)))
        for n in sizes
    )
    ratio = table["fit_sphere"] / table["geometric"]
    return [
        goals(
            (
                "Error over the geometric fit's, in the worst of 24 cases",
                ratio.max(),
                "at most",
                1.1,
            ),
            ("Least coverage in those cases", table["coverage"].min(), "at least", 0.92),
        )
    ]


def sizes():
    cases = PAPER | UNTUNED
    table = pd.DataFrame(
        measure(name, draw, n) for name, draw in cases.items() for n in (100, 10_000, 100_000)
    )
    heavy = table.set_index(["case", "n"])["fit_sphere"]["S3", "100,000"]
    summary = goals(
        ("Least coverage", table["coverage"].min(), "at least", 0.92),
        ("Error on S3 at n = 100,000", heavy, "at most", 1.25 * 3.6),
    )
    return summary, table.drop(columns="misfit")


def wrong_models():
    wrong = {f"ellipse, sd {sd}": partial(ellipse, sd=sd) for sd in (0.02, 0.12)}
    wrong["correlated noise"] = correlated
    table = pd.DataFrame(
        measure(name, draw, n) for name, draw in wrong.items() for n in (300, 1000, 10_000)
    )
    return goals(("Least coverage", table["coverage"].min(), "at least", 0.9)), table
