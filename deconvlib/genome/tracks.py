"""Fit chromosomes in overlapping stretches, side by side."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd

from deconvlib._arrays import Array, one_of
from deconvlib.genome.rows import NOWHERE, Rows, by_chromosome, excluded_regions, interval_table
from deconvlib.io.text import listing
from deconvlib.montecarlo import side_by_side
from deconvlib.poisson.events import Events
from deconvlib.poisson.recommended.exposure import Steps
from deconvlib.poisson.recommended.fit import fit_all
from deconvlib.poisson.recommended.problem import Problem
from deconvlib.poisson.recommended.result import IntensityFit, Stretch
from deconvlib.poisson.recommended.sample import Repeats
from deconvlib.poisson.recommended.smoothing import Tuning

_ROWS = 25_000  # in a stretch: enough to set its penalty, and few enough to stay in the cache
_OVERLAP_ROWS = 400  # a stretch takes in so many of each neighbour's rows,
_OVERLAP_WIDTHS = 20  # and at least so many wide intervals' length
_FOR_PROCESSES = 2_000_000  # rows; for fewer, starting processes costs more than threads lose
# Where a stretch is a field of sharp peaks, the first order takes all the weight: we fit no other.
# Its level background leaves the shared variance near zero, so each flank rests on local variances
# alone. With the usual reach they gather into a few jumps, and a peak is drawn as a staircase.
_TUNING = Tuning(busy=100, reach=1.0)


def fit_chromosomes(
    intervals: pd.DataFrame,
    *,
    lengths: Mapping[str, int] | None = None,
    summits: bool = True,
    midpoints: bool = False,
    exclude: pd.DataFrame | None = None,
    repeats: Repeats = "auto",
    workers: int | None = None,
) -> dict[str, IntensityFit]:
    """Fit each chromosome, in events per bp. Without `lengths`, it ends with its last interval.

    Along a chromosome a cluster of intervals is a peak, to be shown. Only copies of one interval
    count as dependent, and `repeats` is as for `fit_intensity`. A fit is NaN inside the regions of
    `exclude`, and a chromosome with no interval clear of them has no fit.

    Overlapping stretches are fitted side by side. `workers` is joblib's ``n_jobs``; left out, it
    follows ``joblib.parallel_config``, and is otherwise every core. The fits do not depend on it.

    >>> from deconvlib import datasets
    >>> fits = fit_chromosomes(datasets.h3k9me3_peaks(), lengths=datasets.CHROMOSOME_LENGTHS)
    >>> fits["chr16"].window
    (0.0, 90354753.0)
    """
    fits = each_chromosome(
        intervals,
        lengths=lengths,
        summits=summits,
        midpoints=midpoints,
        exclude=exclude,
        repeats=repeats,
        workers=workers,
    )
    return dict(fits)


def each_chromosome(
    intervals: pd.DataFrame,
    *,
    lengths: Mapping[str, int] | None = None,
    summits: bool = True,
    midpoints: bool = False,
    exclude: pd.DataFrame | None = None,
    repeats: Repeats = "auto",
    workers: int | None = None,
) -> Iterator[tuple[str, IntensityFit]]:
    """The fits of `fit_chromosomes` one by one, so that a whole genome's need not be in memory.

    >>> from deconvlib import datasets
    >>> [chrom for chrom, fit in each_chromosome(datasets.h3k9me3_peaks())]
    ['chr16']
    """
    table = interval_table(intervals)
    one_of(repeats, get_args(Repeats), "repeats")
    ends = table.groupby("chrom", observed=True)["end"].max().clip(lower=1).to_dict()
    if lengths is not None:
        for chrom, end in ends.items():
            if chrom not in lengths:
                raise ValueError(f"no length is given for {chrom!r}, only for {listing(lengths)}")
            if end > lengths[chrom]:
                raise ValueError(f"an interval ends at {end}, past the end of {chrom!r}")
    regions = excluded_regions(exclude, table)
    blanks: list[tuple[str, IntensityFit]] = []  # the fits that wait for their stretches

    def tasks() -> Iterator[_Task]:
        for chrom, rows in by_chromosome(table, summits, midpoints, regions):
            window = 0.0, float((lengths or ends)[chrom])
            excluded = regions.get(chrom, NOWHERE)
            count = rows.y.size if rows.counts is None else int(rows.counts.sum())
            cuts, fades = _cuts(rows, window[1])
            blanks.append(
                (chrom, IntensityFit(window, window, "support", 1.0, count, excluded, (), fades))
            )
            for low, high in cuts:
                part = rows.at(slice(*np.searchsorted(rows.y, [low, high])))
                yield _Task(part, (low, high), window[1], excluded)

    jobs = ((job, repeats) for job in _jobs(tasks()))
    count = max(round(len(table) / _ROWS), 1)
    prefer = "threads" if len(table) < _FOR_PROCESSES else "processes"
    workers = workers if count > 1 else 1
    fitted = side_by_side(_fit_stretches, jobs, count, workers, True, prefer=prefer)
    stretches = chain.from_iterable(fitted)
    for k, first in enumerate(stretches):
        chrom, blank = blanks[k]
        yield chrom, replace(blank, _stretches=(first, *islice(stretches, len(blank._fades))))
    if not blanks:
        raise ValueError("every interval overlaps an excluded region")


class _Task(NamedTuple):
    """The rows whose midpoints lie in a `cut` of a chromosome."""

    rows: Rows
    cut: tuple[float, float]
    length: float
    excluded: Array


def _cuts(rows: Rows, length: float) -> tuple[Array, Array]:
    """The overlapping stretches of a chromosome, and where the fit fades from each to the next."""
    y = rows.y
    count = round(y.size / _ROWS)
    cuts, fades = [-length], [0.0]
    reach = _OVERLAP_WIDTHS * (1 + 2 * np.quantile(rows.a, 0.99)) if count > 1 else 0
    for rank in np.arange(1, count) * y.size // count:
        # The fade takes the inner half of the overlap, away from the ends of both stretches.
        parts = np.array([-1, -0.5, 0.5, 1])
        moves = y[rank + (parts * _OVERLAP_ROWS).astype(int)] - y[rank]
        low, start, end, high = y[rank] + 0.25 + parts * np.maximum(moves / parts, reach)
        if max(fades[-1], y[0]) < low and high < y[-1]:
            cuts += [high, low]
            fades += [start, end]
    return np.reshape([*cuts, 2 * length], (-1, 2)), np.reshape(fades[1:], (-1, 2))


def _jobs(tasks: Iterable[_Task]) -> Iterator[list[_Task]]:
    """Each stretch is a job, except that small chromosomes share one."""
    job, size = [], 0
    for task in tasks:
        job.append(task)
        size += task.rows.y.size
        if size >= 0.7 * _ROWS:
            yield job
            job, size = [], 0
    if job:
        yield job


def _fit_stretches(job: list[_Task], repeats: Repeats) -> list[Stretch]:
    """A stretch is a cut sample, so its fit expects the intervals that were left to others."""

    def problem(rows: Rows, cut: tuple[float, float], length: float, excluded: Array) -> Problem:
        def kept(a: float) -> Steps:
            return Steps.outside(excluded[:, 0] - a, excluded[:, 1] + a).within(*cut)

        widest = rows.a.max()
        domain = max(cut[0] - widest, 0), min(cut[1] + widest, length)
        events = Events(rows.y, rows.a, domain, "support", 1, rows.counts)
        whole = cut[0] < 0 and cut[1] > length and not excluded.size
        return Problem.of(events, repeats=repeats, kept=None if whole else kept)

    return list(fit_all((problem(*task) for task in job), _TUNING))
