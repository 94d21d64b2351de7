"""`fit_sphere` on random families, on named hard cases, on wrong models, and on real files."""

import os
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

import deconvlib as dl
from tests.benchmarks import sphere_models as models
from tests.benchmarks.goals import goals
from tests.benchmarks.sphere_families import DECEPTIVE, FAMILIES, TREACHEROUS, UNEVEN
from tests.benchmarks.sphere_models import Model

SEED = 2031  # for the published figures alone; develop on any other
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
WRONG = {
    "an ellipse, sd 0.007": partial(models.ellipse, sd=0.007),
    "an ellipse, sd 0.04": partial(models.ellipse, sd=0.04),
    "correlated noise": models.correlated,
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
SMALL_DISCS = {f"a disc of {n} points": partial(models.filled, d=2, n=n) for n in (60, 100)}


def verdict(rng, draw):
    drawn = draw(rng)
    points, groups = drawn if isinstance(drawn, tuple) else (drawn, None)
    fit = dl.fit_sphere(points, groups=groups)
    low, high = fit.radius_interval()
    lower, upper = fit.center_interval()
    return {
        "error": fit.radius - 1,
        "Hyper": dl.sphere.hyper_fit(points).radius - 1,
        "geometric": dl.sphere.geometric_fit(points).radius - 1,
        "length": high - low,
        "covered": low <= 1 <= high,
        "centre covered": np.mean((lower <= 0) & (upper >= 0)),
        "far off": max(low - 1, 1 - high) > (high - low) / 2,
        "unbounded": high == np.inf,
        "flagged": fit.misfit.large,
    }


def verdicts(name, draw, count, seed=SEED):
    experiment = partial(verdict, draw=draw)
    return dl.montecarlo.run(
        experiment, replicates=count, rng=[seed, *name.encode()], progress=False
    )


def scored(cases, count):
    """A row for each case, from `count` samples of it."""
    rows = []
    for name, draw in cases.items():
        table = verdicts(name, draw, count)
        rmse = np.sqrt((table[["error", "Hyper", "geometric"]] ** 2).mean())
        rows.append(
            {
                "case": name,
                "error": 1000 * rmse["error"],
                "over classical": rmse["error"] / rmse[["Hyper", "geometric"]].min(),
                "width": table["length"].median() / (3.92 * rmse["error"]),
                **table[["covered", "centre covered", "far off", "unbounded", "flagged"]].mean(),
            }
        )
    return pd.DataFrame(rows)


def families():
    table = scored(FAMILIES, 100)
    summary = goals(
        ("Coverage", table["covered"].mean(), "at least", 0.93),
        ("That of the centre, in the worst family", table["centre covered"].min(), "at least", 0.9),
        ("Misses by over half the interval's length", table["far off"].mean(), "at most", 0.01),
        ("Flagged as a misfit", table["flagged"].mean(), "at most", 0.02),
        (
            "Error over the better classical fit's, in the worst family",
            table["over classical"].max(),
            "at most",
            1.25,
        ),
    )
    return summary, table.drop(columns=["error", "width"]).rename(columns={"case": "family"})


def random_models():
    cases = {
        f"{low} to {high:,} points": lambda rng, sizes=(low, high): models.random_model(rng, sizes)(
            rng
        )
        for low, high in ((12, 25), (25, 100), (100, 5000))
    }
    table = scored(cases, 200).drop(columns=["error", "over classical", "width"])
    return goals(("Least coverage", table["covered"].min(), "at least", 0.9)), table


def traps():
    deceptive = scored(DECEPTIVE, 40)
    treacherous = scored(TREACHEROUS, 50)
    summary = goals(
        ("Width, in the worst of the first four", deceptive["width"].max(), "at most", 1.5),
        ("Least coverage in the others", treacherous["covered"].min(), "at least", 0.9),
    )
    return summary, pd.concat([deceptive, treacherous]).drop(columns=["centre covered", "far off"])


def uneven_noise():
    return [scored(UNEVEN, 100).drop(columns=["error", "width", "unbounded"])]


def hard_cases():
    table = scored(SPHERES | WRONG, 30)
    flagged = pd.concat([scored(NOT_SPHERES, 10), scored(SMALL_DISCS, 40)]).set_index("case")
    flagged = flagged["flagged"]
    summary = goals(
        ("Least coverage of the radius", table["covered"].min(), "at least", 0.9),
        ("Least coverage of the centre", table["centre covered"].min(), "at least", 0.9),
        *((f"Flagged: {name}", share, "at least", 0.9) for name, share in flagged.items()),
    )
    return summary, table.drop(columns="far off")


def outside(name):
    return Path(os.environ["DECONVLIB_OUTSIDE"], "points", name)


@cache
def pores():
    """The 356 real pores, which are not ours to ship."""
    table = pd.read_csv(outside("storm_pores.csv.gz"))
    return [pore[["x", "y", "z"]].to_numpy() for _, pore in table.groupby("pore")]


def real_files():
    flat = [pore[:, :2] for pore in pores()]
    labels = np.repeat(np.arange(len(flat)), [len(pore) for pore in flat])
    study = dl.fit_spheres(np.concatenate(flat), labels)
    table = study.table
    widths = table["high"] - table["low"]
    in_space = [dl.fit_sphere(pore) for pore in pores()[:100]]
    noticed = np.mean([fit.normal is not None or fit.misfit.large for fit in in_space])
    published = {"nist_cir2d1.ds": 13.29077564, "nist_cir2d22.ds": 169.46236636}
    gap = max(
        abs(dl.fit_sphere(dl.read_points(outside(name))).radius - radius)
        for name, radius in published.items()
    )
    wide = np.mean(widths > 4 * widths.median())
    summary = goals(
        ("Pores called unresolved", np.mean(table["low"] == 0), "at most", 0.03),
        ("Pores with an interval over 4 times the median", wide, "at most", 0.05),
        ("Pores in x, y and z fitted as a ring, or flagged", noticed, "at least", 0.9),
        ("NIST's circles: largest gap from the published radius", gap, "at most", 1e-8),
    )
    fits = {"geometric": dl.sphere.geometric_fit, "Hyper": dl.sphere.hyper_fit}
    radii = {name: pd.Series([fit(pore).radius for pore in flat]) for name, fit in fits.items()}
    methods = pd.DataFrame(
        {
            "method": name,
            "plain mean (nm)": f"{each.mean():.2f} ± {each.sem():.2f}",
            "median (nm)": f"{each.median():.2f}",
            "sd between pores (nm)": f"{each.std():.2f}",
        }
        for name, each in {**radii, "`fit_sphere`": table["radius"]}.items()
    )
    pooled = {
        "`fit_spheres` (nm)": f"{study.radius:.2f}",
        "95% interval": "{:.2f} to {:.2f}".format(*study.radius_interval()),
        "spread (nm)": f"{study.spread:.2f}",
        "left out": f"{np.sum(table['weight'] == 0)} of {len(flat)}",
    }
    return summary, methods, pd.DataFrame([pooled])
