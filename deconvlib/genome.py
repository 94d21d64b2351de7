"""From tables of genomic intervals to intensities: along chromosomes, and around anchors.

Tables are as `read_intervals` returns them. A summit is an exact position, the middle of its base,
and is used as such unless ``summits=False``: deconvolving those intervals can do harm.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from deconvlib._arrays import positive_number
from deconvlib.io import read_intervals
from deconvlib.io.text import listing
from deconvlib.montecarlo import progress_bar
from deconvlib.poisson import IntensityFit, fit_intensity

MAX_PAIRS = 50_000_000


def _events(table: pd.DataFrame, summits: bool) -> pd.DataFrame:
    """A table from `read_intervals`, with each row's position and half-width."""
    position, half_width = (table["start"] + table["end"]) / 2, (table["end"] - table["start"]) / 2
    if summits and "summit" in table:
        exact = table["summit"].notna()
        position = position.mask(exact, np.minimum(table["summit"] + 0.5, table["end"]))
        half_width = half_width.mask(exact, 0.0)
    return table.assign(position=position, half_width=half_width)


def fit_chromosomes(
    intervals: pd.DataFrame, *, lengths: Mapping[str, int] | None = None, summits: bool = True
) -> dict[str, IntensityFit]:
    """Fit each chromosome, in events per bp. Without `lengths`, it ends with its last interval.

    >>> from deconvlib import datasets
    >>> fits = fit_chromosomes(datasets.h3k9me3_peaks(), lengths=datasets.CHROMOSOME_LENGTHS)
    >>> fits["chr16"].window
    (0.0, 90354753.0)
    """
    events = _events(read_intervals(intervals), summits)
    ends = events.groupby("chrom")["end"].max().clip(lower=1).to_dict()
    if lengths is not None:
        for chrom, end in ends.items():
            if chrom not in lengths:
                raise ValueError(f"no length is given for {chrom!r}, only for {listing(lengths)}")
            if end > lengths[chrom]:
                raise ValueError(f"an interval ends at {end}, past the end of {chrom!r}")
    fits = {}
    for chrom, rows in progress_bar(events.groupby("chrom"), total=len(ends)):
        y, a, length = rows["position"], rows["half_width"], (lengths or ends)[chrom]
        fits[chrom] = fit_intensity(y, a, window=(0, length), edges="support")
    return fits


def offsets_around(
    intervals: pd.DataFrame, anchors: pd.DataFrame, *, reach: float, summits: bool = True
) -> pd.DataFrame:
    """Every pair of an interval and an anchor within `reach` bp: its offset and its half-width.

    An anchor stands at its summit or else its midpoint. Offsets are positive downstream, so they
    are flipped for an anchor on the minus strand. The result is a sample cut at the reach: fit it
    with ``edges="cut"``. Its columns `interval` and `anchor` are row positions in the two tables.

    >>> from deconvlib import datasets
    >>> offsets_around(datasets.g4_motifs(), datasets.start_sites(), reach=2000).shape
    (1620, 4)
    """
    events = _events(read_intervals(intervals), summits)
    return _offsets(events, _events(read_intervals(anchors), summits=True), reach)


def _offsets(events: pd.DataFrame, sites: pd.DataFrame, reach: float) -> pd.DataFrame:
    reach, pairs, total = positive_number(reach, "reach"), [], 0
    sign = np.where(sites["strand"] == "-", -1, 1) if "strand" in sites else np.ones(len(sites))
    on_chromosome = sites.groupby("chrom").groups
    for chrom, rows in events.sort_values("position", kind="stable").groupby("chrom"):
        if chrom in on_chromosome:
            centers = sites["position"][on_chromosome[chrom]]
            first = rows["position"].searchsorted(centers - reach)
            counts = rows["position"].searchsorted(centers + reach, side="right") - first
            if (total := total + counts.sum()) > MAX_PAIRS:
                raise ValueError(f"a reach of {reach:g} passes the limit of {MAX_PAIRS:,} pairs")
            near = np.arange(counts.sum()) + np.repeat(first + counts - counts.cumsum(), counts)
            pairs.append(np.c_[rows.index[near], centers.index.repeat(counts)])
    if not pairs:
        raise ValueError(
            f"no chromosome is shared: the intervals are on {listing(events['chrom'].unique())} "
            f"and the anchors on {listing(on_chromosome)}"
        )
    interval, anchor = np.concatenate(pairs).T
    position, half_width = events[["position", "half_width"]].to_numpy()[interval].T
    offset = sign[anchor] * (position - sites["position"].to_numpy()[anchor])
    columns = {"offset": offset, "half_width": half_width, "interval": interval, "anchor": anchor}
    return pd.DataFrame(columns)


def profile_around(
    intervals: pd.DataFrame, anchors: pd.DataFrame, *, reach: float, summits: bool = True
) -> pd.DataFrame:
    """The intensity around an anchor, in events per kb per anchor, with its 95% band.

    Intervals alone cannot tell whether deconvolving is right, so the column `midpoints` gives the
    curve that takes each midpoint as exact. Only anchors on the intervals' chromosomes count.

    >>> from deconvlib import datasets
    >>> list(profile_around(datasets.g4_motifs(), datasets.start_sites(), reach=2000).columns)
    ['offset', 'intensity', 'low', 'high', 'midpoints']
    """
    intervals, sites = read_intervals(intervals), _events(read_intervals(anchors), summits=True)
    n = sites["chrom"].isin(intervals["chrom"]).sum() / 1000

    def fit(events: pd.DataFrame) -> IntensityFit:
        pairs, window = _offsets(events, sites, reach), (-reach, reach)
        if pairs.empty:
            raise ValueError(f"no interval lies within {reach:g} bp of an anchor")
        return fit_intensity(pairs["offset"], pairs["half_width"], window=window, n=n, edges="cut")

    deconvolved = fit(_events(intervals, summits))
    midpoints = fit(_events(intervals, summits=False).assign(half_width=0.0))
    x = np.linspace(-reach, reach, 2001)
    low, high = deconvolved.band(x)
    curves = {"intensity": deconvolved(x), "low": low, "high": high, "midpoints": midpoints(x)}
    return pd.DataFrame({"offset": x, **curves})
