"""What each rule and tuned constant of `fit_sphere` is worth.

``python -m tests.benchmarks sphere-rules`` removes each rule in turn, and halves and doubles each
constant. It refits the same samples of the cases that the change bears on, and reports the worst
that happens to any of them.
"""

import sys
import time
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from unittest import mock

import joblib
import numpy as np
import pandas as pd

import deconvlib as dl
from deconvlib.montecarlo import side_by_side
from deconvlib.sphere.evidence import shape_basis
from deconvlib.sphere.recommended.sieve.choice import _started as started
from deconvlib.sphere.recommended.sieve.choice import sieve_solution
from tests.benchmarks import sphere_families as families
from tests.benchmarks import sphere_models as models
from tests.benchmarks.hard_spheres import verdicts
from tests.benchmarks.sphere_models import Model

SAMPLES = 16  # of each case, or five times as many of those that are quick
SEED = 2029


def small_clutter(rng):
    return Model(rng.choice([2, 3]), rng.integers(12, 40), 0.03, clutter=rng.choice([0, 0.2]))(rng)


def lone_stray(rng):
    return np.r_[Model(2, 40, 0.01)(rng), [[rng.uniform(1.1, 1.5), 0]]]


def stuck(rng):
    points = Model(2, 40, 0.03)(rng)
    return np.r_[points, points[:1].repeat(200, axis=0)]


def cone(rng):
    """A circle in space whose radius grows a little with the height."""
    points = np.c_[Model(2, 1000, 0.01)(rng), rng.normal(0, 0.01, 1000)]
    return points * (1 + 0.12 * points[:, 2:] * [1, 1, 0])


def few_poses(rng):
    poses = models.cap_directions(rng, rng.integers(2, 5), 3, rng.choice([20, 50, 180]))
    directions = rng.choice(poses, 600)
    directions[:60] = models.cap_directions(rng, 60, 3)
    return families.noisy(rng, rng.permutation(directions), 0.02, 0.1)


def two_laws(rng):
    noise = np.c_[rng.exponential(size=500) - 1, rng.uniform(-1.7, 1.7, 500)]
    return models.cap_directions(rng, 500, 2) + 0.15 * noise


def clusters(rng):
    angles = rng.normal(2 * np.pi / 5 * rng.integers(5, size=400), 0.15)
    return families.gaussian(rng, np.c_[np.cos(angles), np.sin(angles)], [0.15, 0.05])


def small_and_large(rng):
    """The ring that is meant, beside one of fewer points that is too unlike it to be meant."""
    return np.r_[Model(2, 140, 0.08)(rng), 3.5 * Model(2, 100, 0.02)(rng) + rng.normal(0, 2, 2)]


def close_rings(rng):
    return Model(2, 1200, 0.02)(rng) * rng.choice([0.92, 1.08], (1200, 1))


def started_evenly(ring, sample, one_sided):
    return started(ring, sample, one_sided=False)


def every_shape(scene, sphere):
    degrees = shape_basis(sphere.jacobian(scene.inliers)[:, 1:])[1]
    return np.eye(degrees.size)


VALID = {
    "ring": Model(2, 200, 0.1),
    "skewed ring": Model(2, 100, 0.2, "exponential"),
    "heavy ring": Model(2, 200, 0.4, "uniform"),
    "large ring": Model(2, 1000, 0.33),
    "heavy cap": Model(3, 1000, 0.15, half_angle=50),
    "two laws": two_laws,
    "five clusters": clusters,
    "flat noise": Model(2, 200, (0.2, 0.02)),
    "atoms": partial(families.wide_atom, n=150),
    "many atoms": families.wide_atom,
    "noisy arc": Model(2, 200, 0.08, half_angle=45, turned=True),
    "arc and a few": partial(families.cap_and_a_few, d=2),
    "cluttered arc": Model(2, 80, 0.04, half_angle=50, clutter=0.2),
    "hidden clutter": Model(2, 600, 0.25, half_angle=60, clutter=0.04, turned=True),
    "lopsided": lambda rng: families.lopsided_ring(rng)[:200],
    "two clusters": partial(families.opposite, n=100, half_length=0, sd=[0.04, 0.05], turned=True),
    "pixels": partial(models.pixels, n=300, radius=5, sd=0.15),
    "faint noise": Model(2, 100, 0.0015, "exponential"),
    "sphere": Model(3, 150, 0.12, "t(3)"),
    "unequal sphere": Model(3, 600, (0.05, 0.1, 0.25), "exponential", lean=1.5),
    "heavy sphere": Model(3, 600, 0.45, "uniform"),
    "large sphere": Model(3, 2500, 0.3, "exponential"),
    "noisy cap": Model(3, 400, 0.2, "uniform", half_angle=50, turned=True),
    "cluttered cap": Model(3, 200, 0.01, half_angle=20, clutter=0.3),
    "belt": partial(families.band, n=300, middle=0.1, half_width=0.1, sd=0.04),
    "tilted stack": models.tilted_stack,
    "tilted in depth": models.tilted_in_depth,
    "cone": cone,
    "log": partial(models.log, memory=0.95, n=300),
    "few points": Model(3, 16, 0.12),
    "few in clutter": small_clutter,
    "40 skewed": Model(2, 40, 0.15, "exponential"),
    "lone stray": lone_stray,
    "stuck sensor": stuck,
    "failed readings": families.failed_readings,
    "noisy depth": Model(3, 600, (0.02, 0.02, 0.35)),
    "resting sensor": models.resting,
    "two spots": models.two_spots,
    "end stops": partial(families.end_stops, n=6000, sd=0.002, law="uniform"),
    "five rows": families.five_rows,
    "poses": few_poses,
    "six poses": partial(models.six_poses, sd=[0.005, 0.01, 0.015]),
    "poses in clutter": partial(models.six_poses, clutter=250),
    "small and large": small_and_large,
    "probes": partial(families.probes, n=12, steps=5),
    "dense clutter": lambda rng: Model(2, 48, 0.01, half_angle=100, clutter=0.55)(rng),
    "few atoms": lambda rng: (dl.sphere.SCENARIOS["S2"].simulate(100, rng=rng) + 0.44) / 3,
    "uneven noise": families.UNEVEN["in proportion to the reading"],  # not valid, but mended
    "blob": lambda rng: rng.normal(0, 0.1, (40, 2)),  # any radius is right, 1 among them
}
INVALID = {
    "ellipse": partial(models.ellipse, sd=0.007),
    "faint ellipse": partial(models.ellipse, sd=0.06, n=300),
    "correlated": partial(models.correlated, n=400),
    "disc": partial(models.filled, d=2, n=100),
    "close rings": close_rings,
    "two rings": partial(models.side_by_side, n=120),
    "field": partial(models.field, rings=40, n=400),
}
EITHER = {"drift": partial(models.log, memory=0.99, n=300, turns=1)}  # must only be covered
QUICK = {
    "few points",
    "few in clutter",
    "two spots",
    "40 skewed",
    "lone stray",
    "stuck sensor",
    "probes",
    "blob",
    "dense clutter",
    "hidden clutter",
    "arc and a few",
    "few atoms",
    "poses",
    "small and large",
}

# Each constant as module.NAME, and the cases on which it bears.
CONSTANTS = {
    "evidence.CHANCE": "few points, correlated, blob",
    "evidence._FALSE_GAIN": "skewed ring, few in clutter",
    "evidence.ONE_SIDED": "tilted stack, heavy sphere, noisy cap",
    "pilot._POINTS_PER_PARAMETER": "few in clutter",
    "pilot._SURE": "skewed ring, few in clutter",
    "pilot._AS_CLOSE": "poses, small and large",
    "mixture._LOBES": "poses in clutter",
    "mixture._LOOSE": "poses in clutter",
    "mixture._ALIKE_ROWS": "noisy depth, few in clutter",
    "mixture._TAIL": "few in clutter, 40 skewed",
    "mixture.WILD": "lone stray, 40 skewed",
    "copies._MOST_COPIES": "stuck sensor, failed readings",
    "plane._OFF_PLANE": "cone",
    "plane._CONICAL": "cone",
    "plane._LEAST_FOR_THICK": "few points",
    "geometric.LEAST_PER_AXIS": "40 skewed",
    "fit._TINY_SCATTER": "faint noise",
    "fit._MODERATE": "sphere, heavy sphere",
    "readings._UNEQUAL": "two clusters, noisy cap, belt",
    "readings._ALIKE": "two rings",
    "misfit._SLIGHT_SHAPE": "faint ellipse",
    "misfit._SLIGHT_KURTOSIS": "close rings",
    "misfit._SLIGHT_LUMPS": "field",
    "misfit._SLIGHT_FILLING": "disc",
    "dependence._STRETCHES": "log",
    "sieve.binning._FLOOR": "atoms",
    "sieve.ring._STRETCH_SD": "noisy arc, flat noise",
    "sieve.ring._WIDTH_SD": "skewed ring",
    "sieve.ring._LEGENDRE_SD": "noisy arc, five clusters",
    "sieve.ring._TAPER": "five rows, five clusters",
    "sieve.errors._LEAST_CURVATURE": "noisy arc",
    "sieve.errors._MOVE_ERROR": "flat noise, atoms",
    "helmholtz.moments._WINDOW": "unequal sphere",
    "helmholtz.moments._HEAVY": "large sphere",
    "helmholtz.moments._REACH": "cluttered cap",
    "helmholtz.moments._POINTS_PER_MOMENT": "unequal sphere, heavy cap",
    "helmholtz.equation._SHARED": "unequal sphere",
    "helmholtz.equation._OWN": "noisy cap",
    "helmholtz.equation._ENTAILED": "large sphere",
    "helmholtz.choice._LOST": "heavy sphere",
}
# Each rule as the function that states it, what stands in for that, and the cases.
RULES = {
    "pilot._consensus": (dl.sphere.hyper_fit, "dense clutter"),
    "pilot._holds_the_strays": (lambda *_: False, "poses"),
    "pilot._halo_score": (lambda *_: -np.inf, "few atoms"),
    "pilot._shapeless_score": (lambda *_: -np.inf, "blob, heavy ring"),
    "mixture.gain_on_clusters": (lambda *_: 0, "poses in clutter"),
    "misfit._smooth_shapes": (every_shape, "six poses"),
    "mixture._occam": (lambda *_: 0, "few points, few in clutter"),
    "plane._thick_ring": (lambda *_: None, "tilted stack"),
    "plane._slanted": (lambda plane, _: plane, "tilted in depth"),
    "geometric._rounding_variance": (lambda *_: 0, "probes"),
    "readings._second_sphere": (lambda *_: None, "two rings"),
    "readings._dependent": (lambda *_: True, "blob"),
    "misfit._is_lumpy": (lambda *_: False, "field"),
    "misfit._is_filled": (lambda *_: False, "disc"),
    "fit.rounded": (lambda scene, _: scene, "ellipse"),
    "fit.under_uneven_noise": (sieve_solution, "uneven noise"),
    "sieve.choice._started": (started_evenly, "two spots"),
    "sieve.choice._in_clutter": (lambda *_: None, "hidden clutter"),
    "sieve.choice._circle_or_arc": (lambda circle, _: circle, "hidden clutter"),
    "sieve.ascent._bfgs": (lambda curvature, *_: curvature, "atoms, many atoms, skewed ring"),
    "sieve.choice._unshared_if_it_pays": (lambda fit, _: fit, "two laws"),
    "sieve.ring._USUAL_EXTRA": (1e-300, "resting sensor, end stops"),
    "sieve.errors._least_variances": (lambda *_: 0, "arc and a few, two spots, uneven noise"),
    "dependence._neighbours_agree": (lambda *_: False, "log"),
    "dependence.drift_harm": (lambda *_: 0, "drift"),
}


def measured(case):
    """The share of wrong answers, the error, the median length of an interval, and the time."""
    start = time.process_time()
    with joblib.parallel_config(n_jobs=1):  # other processes would not see the change
        draw = (VALID | INVALID | EITHER)[case]
        table = verdicts(case, draw, SAMPLES * (5 if case in QUICK else 1), SEED)
    missed = ~table["covered"] | (table["centre covered"] == 0)
    wrong = ~table["flagged"] if case in INVALID else missed | table["flagged"] & (case in VALID)
    error = table["error"].abs().clip(upper=1).mean()
    length = table["length"].clip(upper=10).median()
    return np.array([wrong.mean(), error, length, time.process_time() - start])


@cache
def as_it_is(case):
    dl.fit_sphere(VALID["ring"](np.random.default_rng(0)))  # loads the compiled loops
    dl.fit_sphere(VALID["sphere"](np.random.default_rng(0)))
    return measured(case)


@contextmanager
def changed(path, change):
    """Replace a name by its `change`, wherever it was imported."""
    where, _, name = path.rpartition(".")
    modules = {key: m for key, m in sys.modules.items() if key.startswith("deconvlib.sphere.")}
    (home,) = (module for key, module in modules.items() if key.endswith(f".{where}"))
    old = getattr(home, name)
    with ExitStack() as stack:
        for module in modules.values():
            if module is home or not name.startswith("_") and vars(module).get(name) is old:
                stack.enter_context(mock.patch.object(module, name, change(old)))
        yield


def harm(path, change, cases):
    """The worst rise in each measure under that change."""
    before = np.array([as_it_is(case) for case in cases.split(", ")])
    with changed(path, change):
        after = np.array([measured(case) for case in cases.split(", ")])
    wrong = np.max(after[:, 0] - before[:, 0])
    ratios = np.max(after[:, 1:] / before[:, 1:], axis=0)
    words = [f"wrong {wrong:+.0%}"] * bool(wrong > 0)
    names = "error", "length", "time"
    words += [f"{w} ×{r:.2f}" for w, r, bar in zip(names, ratios, (1.02, 1.02, 1.5)) if r > bar]  # noqa: B905
    return ", ".join(words) or "none"


def scaled(factor):
    def change(old):
        return (
            max(round(old * factor), 2)
            if type(old) is int and old > 5
            else np.multiply(old, factor)
        )

    return change


def rule_row(path):
    other, cases = RULES[path]
    return {"rule": f"`{path}`", "cases": cases, "removed": harm(path, lambda _: other, cases)}


def constant_row(path):
    """A constant that bears halving and doubling is tried at an eighth and at eight times."""
    cases = CONSTANTS[path]
    for factor in 2, 8:
        lower, higher = (harm(path, scaled(by), cases) for by in (1 / factor, factor))
        if {lower, higher} != {"none"}:
            break
    return {"constant": f"`{path}`", "cases": cases, "by": factor, "lower": lower, "higher": higher}


def report():
    return [
        pd.DataFrame(side_by_side(row, zip(paths), len(paths), None, True))
        for row, paths in ((rule_row, RULES), (constant_row, CONSTANTS))
    ]


if __name__ == "__main__":
    print(*(table.to_string(index=False) for table in report()), sep="\n\n")
