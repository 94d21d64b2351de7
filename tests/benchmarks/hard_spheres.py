"""`fit_sphere` on caps, clutter, dependent rows, clouds that are no sphere, and real files."""

import os
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import deconvlib as dl
from tests.benchmarks import sphere_models as models
from tests.benchmarks.goals import goals
from tests.benchmarks.sphere_models import Model

SAMPLES = 40
COLUMNS = ["covered", "centre covered", "far off", "unbounded", "flagged"]
SPHERES = {
    "10° cap, sd 0.05": Model(3, 2000, 0.05, half_angle=10),
    "20° cap, sd 0.1": Model(3, 2000, 0.1, half_angle=20),
    "45° cap, sd 0.2": Model(3, 2000, 0.2, half_angle=45),
    "d = 10, 20° cap, sd 0.02": Model(10, 2000, 0.02, half_angle=20),
    "sd 0.15, 30% clutter": Model(3, 10_000, 0.15, clutter=0.3),
    "45° cap, sd 0.1, 10% clutter": Model(3, 1000, 0.1, half_angle=45, clutter=0.1),
    "uniform noise, sd 0.7": Model(3, 2000, 0.7, "uniform"),
    "t(3), sd 0.2": Model(3, 700, 0.2, "t(3)"),
    "exponential, sd 0.2": Model(3, 700, 0.2, "exponential"),
    "a tilted circle in space": models.circle_in_space,
    "two stacked rings": models.stacked,
    "pixels": models.pixels,
    "a log with memory 0.8": partial(models.log, memory=0.8),
    "a log with memory 0.95": partial(models.log, memory=0.95),
    "repeated sightings, with `groups`": models.sightings,
}
NOT_SPHERES = {
    "a disc": partial(models.filled, d=2),
    "a disc of 200 points": partial(models.filled, d=2, n=200),
    "a ball": partial(models.filled, d=3),
    "a ball of 200 points": partial(models.filled, d=3, n=200),
    "two rings side by side": models.side_by_side,
    "concentric rings": models.concentric,
    "a field of rings": models.field,
}


def verdict(rng, draw):
    drawn = draw(rng)
    points, groups = drawn if isinstance(drawn, tuple) else (drawn, None)
    fit = dl.fit_sphere(points, groups=groups)
    low, high = fit.radius_interval()
    lower, upper = fit.center_interval()
    return {
        "radius": fit.radius,
        "low": low,
        "high": high,
        "covered": low <= 1 <= high,
        "centre covered": np.mean((lower <= 0) & (upper >= 0)),
        "far off": max(low - 1, 1 - high) > (high - low) / 2,
        "unbounded": high == np.inf,
        "flagged": fit.misfit.large,
        "d": points.shape[1],
    }


def verdicts(name, draw, count):
    return dl.montecarlo.run(partial(verdict, draw=draw), replicates=count, rng=[*name.encode()])


def random_models():
    table = verdicts("random", lambda rng: models.random_model(rng)(rng), 500)
    summary = goals(
        ("Coverage", table["covered"].mean(), "at least", 0.93),
        ("Misses by over half the interval's length", table["far off"].mean(), "at most", 0.01),
        ("Flagged as a misfit", table["flagged"].mean(), "at most", 0.02),
    )
    by_dimension = table.groupby("d")[COLUMNS].mean()
    by_dimension.insert(0, "models", table.groupby("d").size())
    return summary, by_dimension.reset_index()


def small_samples():
    rows = []
    for sizes in (12, 25), (25, 50), (50, 100):
        name = "{} to {}".format(*sizes)
        table = verdicts(name, lambda rng, sizes=sizes: models.random_model(rng, sizes)(rng), 500)
        rows.append({"points": name, **table[COLUMNS].mean()})
    return [pd.DataFrame(rows)]


def hard_cases():
    rows = []
    for name, draw in SPHERES.items():
        table = verdicts(name, draw, SAMPLES)
        medians = table[["radius", "low", "high"]].median().map("{:.4f}".format)
        rows.append({"case": name, **medians, **table[["covered", "centre covered"]].mean()})
    spheres = pd.DataFrame(rows)
    flagged = {
        name: verdicts(name, draw, SAMPLES)["flagged"].mean() for name, draw in NOT_SPHERES.items()
    }

    def errors(rng):
        points = Model(3, 1000, 0.05, half_angle=60)(rng)
        fits = {"ours": dl.fit_sphere, "geometric": dl.sphere.geometric_fit}
        return {name: fit(points).radius - 1 for name, fit in fits.items()}

    squares = (dl.montecarlo.run(errors, replicates=100, rng=60) ** 2).mean()
    ratio = np.sqrt(squares["ours"] / squares["geometric"])
    summary = goals(
        ("Least coverage of the radius", spheres["covered"].min(), "at least", 0.9),
        ("Least coverage of the centre", spheres["centre covered"].min(), "at least", 0.9),
        *((f"Flagged: {name}", share, "at least", 0.9) for name, share in flagged.items()),
        ("A 60° cap, round noise: error over the geometric fit's", ratio, "at most", 1.3),
    )
    return summary, spheres


def outside(name):
    return Path(os.environ["DECONVLIB_OUTSIDE"], "points", name)


def pores():
    table = pd.read_csv(outside("storm_pores.csv.gz"))
    return [pore[["x", "y", "z"]].to_numpy() for _, pore in table.groupby("pore")]


def real_files():
    fits = [dl.fit_sphere(pore[:, :2]) for pore in pores()]
    widths = np.array([np.diff(fit.radius_interval())[0] for fit in fits])
    unresolved = np.mean([fit.misfit.unresolved for fit in fits])
    wide = np.mean(widths > 4 * np.median(widths))
    in_space = [dl.fit_sphere(pore) for pore in pores()[:100]]
    noticed = np.mean([fit.normal is not None or fit.misfit.large for fit in in_space])
    published = {"nist_cir2d1.ds": 13.29077564, "nist_cir2d22.ds": 169.46236636}
    gap = max(
        abs(dl.fit_sphere(dl.read_points(outside(name))).radius - radius)
        for name, radius in published.items()
    )
    return [
        goals(
            ("Pores called unresolved", unresolved, "at most", 0.03),
            ("Pores with an interval over 4 times the median", wide, "at most", 0.05),
            ("Pores in x, y and z fitted as a ring, or flagged", noticed, "at least", 0.9),
            ("NIST's circles: largest gap from the published radius", gap, "at most", 1e-8),
        )
    ]


def pore_time():
    flat = [pore[:, :2] for pore in pores()]
    dl.fit_sphere(flat[0])
    start = time.perf_counter()
    for pore in flat:
        dl.fit_sphere(pore)
    each = (time.perf_counter() - start) / len(flat)
    return [goals(("`fit_sphere` on a real pore, seconds", each, "at most", 0.1))]
