"""Tracks of simulated peaks with a known truth, under the tracks' reach and under the usual one."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
from scipy import stats

from deconvlib.genome import fit_chromosomes, tracks
from deconvlib.poisson.recommended.fit import TUNING

SEED = 2032  # for the published figures alone
SITES = 150
SPACING = 10_000
BACKGROUND = 0.005  # events per bp
OFFSETS = np.arange(-3000, 3001, 5.0)
SHAPES = {
    "a point, sd 3": stats.norm(scale=3),
    "a bell, sd 20": stats.norm(scale=20),
    "Laplace, scale 25": stats.laplace(scale=25),
    "Student's t(2), scale 15": stats.t(2, scale=15),
    "a bell, sd 200": stats.norm(scale=200),
    "a plateau, 1,600 long": stats.uniform(-800, 1600),
}


def judged(rng, shape):
    """Fit one field of peaks. The band's coverage and width are weighted by the truth."""
    length = SPACING * (SITES + 1)
    sites = SPACING * (1 + np.arange(SITES) + rng.uniform(-0.1, 0.1, SITES))
    strengths = rng.lognormal(np.log(60), 0.8, SITES)
    bound = sites.repeat(rng.poisson(strengths))
    x = np.r_[
        bound + shape.rvs(bound.size, random_state=rng),
        rng.uniform(0, length, rng.poisson(BACKGROUND * length)),
    ].clip(350, length - 350)
    width = rng.integers(100, 350, x.size)
    start = np.rint(x - width * rng.random(x.size)).astype(int)
    fragments = pd.DataFrame({"chrom": "1", "start": start, "end": start + width})
    fit = fit_chromosomes(fragments, lengths={"1": length}, workers=1)["1"]

    places = sites[:, None] + OFFSETS
    truth = BACKGROUND + np.outer(strengths, shape.pdf(OFFSETS))
    low, high = fit.band(places)
    return {
        "error": np.linalg.norm(fit(places) - truth) / np.linalg.norm(truth),
        "coverage": np.average((low <= truth) & (truth <= high), weights=truth),
        "band width": np.sum(high - low) / truth.sum(),
    }


def fields(shape):
    return pd.DataFrame(judged(np.random.default_rng([SEED, k]), shape) for k in range(5)).mean()


def report():
    rows = []
    for name, shape in SHAPES.items():
        ours = fields(shape)
        with mock.patch.object(tracks, "_TUNING", replace(tracks._TUNING, reach=TUNING.reach)):
            usual = fields(shape)
        cells = {key: f"{ours[key]:.2f} ({usual[key]:.2f})" for key in ours.index}
        rows.append({"peaks, in bp": name, **cells})
    return [pd.DataFrame(rows)]
