"""Pool the intervals around many anchors, and fit their offsets."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import get_args

import numpy as np
import pandas as pd

from deconvlib._arrays import Array, one_of, positive_number
from deconvlib.genome.rows import by_chromosome, excluded_regions, interval_table
from deconvlib.io.text import listing
from deconvlib.poisson.events import Events
from deconvlib.poisson.recommended.dependence import Groups
from deconvlib.poisson.recommended.exposure import Steps, pairs_within
from deconvlib.poisson.recommended.fit import fit_all
from deconvlib.poisson.recommended.problem import Problem
from deconvlib.poisson.recommended.result import IntensityFit
from deconvlib.poisson.recommended.sample import Repeats

MAX_PAIRS = 50_000_000
_LOCUS = 20  # reaches; few intervals are then near anchors of two loci
_FEWEST_LOCI = 8  # fewer cannot show how loci vary


def offsets_around(
    intervals: pd.DataFrame, anchors: pd.DataFrame, *, reach: float, summits: bool = True
) -> pd.DataFrame:
    """Every pair of an interval and an anchor within `reach` bp: its offset and its half-width.

    An anchor stands at its summit or else its midpoint. Offsets are positive downstream, so they
    are flipped for an anchor on the minus strand. The result is a sample cut at the reach: fit it
    with ``edges="cut"``. Its columns `interval` and `anchor` are row positions in the two tables.
    If the intervals have a column `count`, so has the result.

    >>> from deconvlib import datasets
    >>> offsets_around(datasets.g4_motifs(), datasets.start_sites(), reach=2000).shape
    (1620, 4)
    """
    table = interval_table(intervals)
    sites = _sites(anchors, table)
    return pd.DataFrame(_pairs(table, sites, positive_number(reach, "reach"), summits, False, {}))


def _sites(anchors: pd.DataFrame, intervals: pd.DataFrame) -> pd.DataFrame:
    """The anchors on the intervals' chromosomes, by position, each with its row and its sign."""
    anchors = interval_table(anchors).drop(columns="count", errors="ignore")
    present = intervals["chrom"].unique()
    shared = anchors[anchors["chrom"].isin(present)]
    if shared.empty:
        raise ValueError(
            f"no chromosome is shared: the intervals are on {listing(present)} "
            f"and the anchors on {listing(anchors['chrom'].unique())}"
        )
    placed = [rows for _, rows in by_chromosome(shared, True, False, {})]
    sites = shared.iloc[np.concatenate([rows.numbers for rows in placed])]
    sign = np.where(sites["strand"] == "-", -1, 1) if "strand" in sites else 1
    return sites[["chrom"]].assign(position=np.concatenate([rows.y for rows in placed]), sign=sign)


def _pairs(
    table: pd.DataFrame,
    sites: pd.DataFrame,
    reach: float,
    summits: bool,
    midpoints: bool,
    regions: Mapping[str, Array],
) -> dict[str, Array]:
    """The columns of `offsets_around`."""
    found: dict[str, list[Array]] = {"offset": [], "half_width": [], "interval": [], "anchor": []}
    total = 0
    on_chromosome = sites.groupby("chrom", observed=True).indices
    position, sign = sites[["position", "sign"]].to_numpy().T
    for chrom, rows in by_chromosome(table, summits, midpoints, regions):
        own = on_chromosome.get(chrom, np.empty(0, int))
        lows, highs = position[own] - reach, position[own] + reach
        total += np.sum(rows.y.searchsorted(highs, side="right") - rows.y.searchsorted(lows))
        if total > MAX_PAIRS:
            raise ValueError(f"a reach of {reach:g} passes the limit of {MAX_PAIRS:,} pairs")
        site, near = pairs_within(rows.y, lows, highs)
        found["offset"].append((rows.y[near] - position[own][site]) * sign[own][site])
        found["half_width"].append(rows.a[near])
        found["interval"].append(rows.numbers[near])
        found["anchor"].append(sites.index.to_numpy()[own][site])
        if rows.counts is not None:
            found.setdefault("count", []).append(rows.counts[near])
    if not found["offset"]:
        raise ValueError("every interval overlaps an excluded region")
    return {name: np.concatenate(found.pop(name)) for name in [*found]}


def profile_around(
    intervals: pd.DataFrame,
    anchors: pd.DataFrame,
    *,
    reach: float,
    summits: bool = True,
    midpoints: bool = False,
    exclude: pd.DataFrame | None = None,
    repeats: Repeats = "auto",
) -> pd.DataFrame:
    """The intensity around an anchor, in events per kb per anchor, with its 95% band.

    The band is for the mean profile of anchors like these. Neighbouring anchors share intervals and
    some loci are far busier than others, so only loci far apart count as independent.
    With the anchors in fewer than eight places, it is for the profile of these very anchors.

    Intervals alone cannot tell whether deconvolving is right, so the column `midpoints` gives the
    curve that takes each midpoint as exact. Only anchors on the intervals' chromosomes count, and
    each only at the offsets that are clear of `exclude`. Where none is clear, the profile is NaN.
    The table's ``attrs`` hold the fit's `summary`, and its `resolution` at the anchor.

    >>> from deconvlib import datasets
    >>> list(profile_around(datasets.g4_motifs(), datasets.start_sites(), reach=2000).columns)
    ['offset', 'intensity', 'low', 'high', 'midpoints']
    """
    one_of(repeats, get_args(Repeats), "repeats")
    table = interval_table(intervals)
    sites = _sites(anchors, table)
    reach = positive_number(reach, "reach")
    regions = excluded_regions(exclude, table)

    def fitted(midpoints: bool) -> IntensityFit:
        pairs = _pairs(table, sites, reach, summits, midpoints, regions)
        return _profile(pairs, sites, reach, regions, repeats)

    fit = fitted(midpoints)
    plain = fit if midpoints else fitted(True)
    x = np.linspace(-reach, reach, 2001)
    low, high = fit.band(x)
    curves = {"intensity": fit(x), "low": low, "high": high, "midpoints": plain(x)}
    profile = pd.DataFrame({"offset": x, **curves})
    profile.attrs.update(summary=fit.summary(), resolution=float(fit.resolution(0)))
    return profile


def _profile(
    pairs: dict[str, Array],
    sites: pd.DataFrame,
    reach: float,
    regions: dict[str, Array],
    repeats: Repeats,
) -> IntensityFit:
    del pairs["interval"]
    y, a = pairs["offset"], pairs["half_width"]
    if y.size == 0:
        raise ValueError(f"no interval lies within {reach:g} bp of an anchor")
    events = Events(y, a, (-reach, reach), "cut", len(sites) / 1000, pairs.get("count"))
    kept = partial(_share_clear, _hidden_offsets(sites, regions, reach + 2 * a.max()), len(sites))
    groups = None
    if (locus := _loci(sites, reach)) is not None:
        of_row = np.zeros(sites.index.max() + 1, np.int32)
        of_row[sites.index] = locus
        groups = Groups.of(of_row[pairs.pop("anchor")], events, sizes=np.bincount(locus))
    clear = kept(0)
    unseen = np.flatnonzero(clear.levels < 0.5 / len(sites))
    excluded = np.column_stack([clear.breaks[unseen - 1], clear.breaks[unseen]])
    problem = Problem.of(events, repeats=repeats, groups=groups, kept=kept if regions else None)
    return replace(IntensityFit.of(events, *fit_all([problem])), excluded=excluded)


def _loci(sites: pd.DataFrame, reach: float) -> Array | None:
    """The locus of each anchor. Loci are shortened if need be, until there are enough."""
    chrom = pd.factorize(sites["chrom"], sort=True)[0]
    along = sites["position"].groupby(chrom)
    position = sites["position"] - (along.transform("min") + along.transform("max")) / 2
    for length in np.array([1, 1 / 2, 1 / 4]) * _LOCUS * reach:
        places = np.column_stack([chrom, np.round(position / length)])
        locus = np.unique(places, axis=0, return_inverse=True)[1].ravel()
        if locus.max() + 1 >= _FEWEST_LOCI:
            return locus
    return None


def _hidden_offsets(sites: pd.DataFrame, regions: dict[str, Array], reach: float) -> Array:
    """A row for each region within reach of an anchor: the anchor, and the offsets of its ends."""
    position, signs = sites[["position", "sign"]].to_numpy().T
    found = [np.empty((0, 3))]
    for chrom, rows in sites.groupby("chrom", observed=True).indices.items():
        if chrom in regions:
            starts, ends = regions[chrom].T
            region, near = pairs_within(position[rows], starts - reach, ends + reach)
            anchor = rows[near]
            offsets = signs[anchor, None] * (regions[chrom][region] - position[anchor, None])
            found.append(np.column_stack([anchor, np.sort(offsets, axis=1)]))
    hidden = np.concatenate(found)
    return hidden[np.lexsort([hidden[:, 1], hidden[:, 0]])]


def _share_clear(hidden: Array, anchors: int, a: float) -> Steps:
    """The share of anchors at which an interval of half-width a could be seen, by its offset."""
    anchor, starts, ends = hidden.T
    starts, ends = starts - a, ends + a
    same = anchor[1:] == anchor[:-1]
    starts[1:][same] = np.maximum(starts[1:], ends[:-1])[same]  # so that no anchor counts twice
    return Steps.outside(starts, ends, depth=1 / anchors)
