"""The coverage of the pooled radius of many rings, and the time that part II takes."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import circle_fit
import numpy as np
import pandas as pd

import deconvlib as dl
from deconvlib.montecarlo import side_by_side
from deconvlib.sphere.harmonics import on_circle
from deconvlib.sphere.recommended.study import pooled_study, ring_row
from tests.benchmarks.goals import goals
from tests.benchmarks.hard_spheres import pores
from tests.benchmarks.sphere_models import LAWS, Model
from tests.benchmarks.timings import against, megabytes, seconds

STOCK = 300  # fitted rings of each kind, from which the fields are drawn
FIELDS = 200  # of each size
SIZES = (3, 10, 100)
SPREAD = 0.03  # of the true radii in every second field; in the others they are all 1


def pore(rng, strays=0):
    """Eight sites, a hundred blinks of about two frames, and the real pore's noise."""
    count = rng.poisson(100)
    dyes = rng.normal(
        on_circle(2 * np.pi * (rng.random() + rng.integers(8, size=count) / 8)), 1 / 8
    )
    stray = rng.random(count) < strays
    dyes[stray] = rng.uniform(-2, 2, (stray.sum(), 2))
    blinks = np.repeat(np.arange(count), rng.geometric(1 / 2, count))
    return rng.normal(dyes[blinks], 1 / 8), blinks


def arc(rng, n, degrees, sd):
    return rng.normal(on_circle(np.radians(rng.uniform(0, degrees, n))), sd), None


def unequal(rng):
    return arc(rng, round(10 ** rng.uniform(1, 2.7)), 360, rng.uniform(0.05, 0.15))


def cap(rng):
    directions = dl.sphere.random_directions(500, 3, rng=rng)
    return rng.normal(directions[directions[:, 2] > 0.5][:60], [0.03, 0.03, 0.09]), None


def half_junk(rng):
    kind = rng.integers(8)
    if kind < 4:
        return arc(rng, 40, 360, 0.15)
    junk = (
        rng.normal(0, 0.5, (40, 2)),
        rng.normal(0, 0.1, (rng.integers(1, 5), 2)),
        rng.normal(0, [2, 0.05], (40, 2)),
        16 * arc(rng, 40, 360, 0.02)[0],
    )
    return junk[kind - 4], None


KINDS = {
    "pores": pore,
    "pores, 15% strays": partial(pore, strays=0.15),
    "10 to 500 points, unequal noise": unequal,
    "12 points, sd 0.15": partial(arc, n=12, degrees=360, sd=0.15),
    "70° arcs, 40 points, sd 0.03": partial(arc, n=40, degrees=70, sd=0.03),
    "45° arcs, 20 points, sd 0.03": partial(arc, n=20, degrees=45, sd=0.03),
    "60° caps, noisier in depth": cap,
    "half blobs, specks, streaks and giants": half_junk,
}


def fields_of(stock, size, rng):
    """The error and the interval of each field. A fit follows the unit, so scaling it is exact."""
    for field in range(FIELDS):
        table = stock.sample(size, random_state=rng)
        lengths = ["radius", "radius_se", "doubt"]
        table[lengths] *= rng.normal(1, SPREAD * (field % 2), (size, 1))
        if table["radius"].notna().any():
            study = pooled_study(table)
            yield study.radius - 1, *study.radius_interval()


def coverage():
    """The study of each whole stock, and then the bounded intervals' coverage and width."""
    rows = []
    for seed, (kind, draw) in enumerate(KINDS.items()):
        rng = np.random.default_rng(seed)
        stock = pd.DataFrame(
            side_by_side(ring_row, [draw(rng) for _ in range(STOCK)], STOCK, None, True)
        )
        whole = pooled_study(stock)
        row = {
            "rings": kind,
            "bias (%)": f"{100 * (whole.radius - 1):+.2f} ± {100 * whole._standard_error:.2f}",
            "allowed (%)": f"{100 * whole._shared_bias:.2f}",
            "false spread (%)": f"{100 * whole.spread:.1f}",
        }
        for size in SIZES:
            errors, low, high = np.transpose(list(fields_of(stock, size, rng)))
            bounded = np.isfinite(high)
            covered = np.mean(((low < 1) & (high > 1))[bounded])
            ideal = 2 * np.median(np.abs(errors[bounded])) * 1.96 / 0.6745  # were they normal
            width = np.median((high - low)[bounded]) / ideal
            unbounded = "" if bounded.all() else f", {1 - bounded.mean():.0%} unbounded"
            row[f"{size} rings"] = f"{covered:.2f} (×{width:.1f}{unbounded})"
        rows.append(row)
    return [pd.DataFrame(rows)]


def storm_pores():
    """The 356 real pores, which are not ours to ship; None if they are not at hand."""
    folder = os.environ.get("DECONVLIB_OUTSIDE")
    return pd.read_csv(Path(folder, "points/storm_pores.csv.gz")) if folder else None


def command_rows():
    """The whole command, start-up included, on the real pores or else as many simulated ones."""
    table = storm_pores()
    kind = "simulated" if table is None else "real"
    if table is None:
        rng = np.random.default_rng(0)
        clouds = [pd.DataFrame(pore(rng)[0], columns=["x", "y"]) for _ in range(356)]
        table = pd.concat(clouds, keys=range(356), names=["pore"]).reset_index("pore")
    with tempfile.TemporaryDirectory() as folder:

        def command(rows, *options):
            path = Path(folder, f"{len(rows)}.csv")
            rows.to_csv(path, index=False)
            words = [
                sys.executable,
                "-m",
                "deconvlib",
                "sphere",
                path,
                "--columns",
                "x,y",
                *options,
            ]
            return partial(subprocess.run, words, check=True, capture_output=True)

        many = command(table, "--by", "pore")
        one = command(table[table["pore"] == 0])
        yield against(f"`deconvlib sphere --by`, 356 {kind} pores", many, "one", one, 15, repeats=1)


def fit_rows():
    points = dl.sphere.SCENARIOS["S1"].simulate(10**6, rng=0)
    peer = "circle-fit's `standardLSQ`", partial(circle_fit.standardLSQ, points)
    for fit, limit in (dl.sphere.minimum_contrast, 3), (dl.fit_sphere, 1):
        yield against(f"`{fit.__name__}`, S1, n = 1e6", partial(fit, points), *peer, limit, 7)
    memory = [megabytes(lambda n=n: dl.sphere.minimum_contrast(points[:n])) for n in (10**5, 10**6)]
    yield "`minimum_contrast`, memory at n = 1e6 over 1e5", memory[1] / memory[0], "at most", 10
    slowest = max(
        seconds(partial(dl.fit_sphere, scenario.simulate(n, rng=0)), repeats=1)[0]
        for scenario in dl.sphere.SCENARIOS.values()
        for n in (100, 1000, 1999, 10**4, 10**5, 10**6)
    )
    yield "`fit_sphere`, slowest of S1 to S4 at n = 100 to 1e6, seconds", slowest, "at most", 2
    thin = (Model(2, 30_000, 0.003, law)(np.random.default_rng(0)) for law in LAWS)
    slowest = max(seconds(partial(dl.fit_sphere, ring), repeats=1)[0] for ring in thin)
    yield "`fit_sphere`, 30,000 points, sd 0.003, slowest law, seconds", slowest, "at most", 2
    if storm_pores() is not None:
        flat = [pore[:, :2] for pore in pores()]
        start = time.perf_counter()
        for pore in flat:
            dl.fit_sphere(pore)
        each = (time.perf_counter() - start) / len(flat)
        yield "`fit_sphere` on a real pore, seconds", each, "at most", 0.1


def speed():
    return [goals(*fit_rows(), *command_rows())]
