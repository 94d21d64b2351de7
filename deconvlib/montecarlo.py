"""Repeat an experiment over cases and seeds, on any number of workers.

Each replicate draws from its own stream, spawned from one seed, so the table that comes back does
not depend on how the work was shared out. For a cluster, wrap the call in
``joblib.parallel_config(backend="dask")`` with a Dask client open.
"""

import copy
import itertools
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import joblib
import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from deconvlib._arrays import Seed

_BAR_DELAY = 3  # seconds; a shorter run needs no bar


def run(
    experiment: Callable[..., Mapping[str, Any]],
    *,
    replicates: int,
    cases: Mapping[str, Iterable[Any]] | None = None,
    rng: Seed = None,
    workers: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Call ``experiment(rng, **case)`` `replicates` times for each combination of `cases`.

    The result has a row per call: the case, ``replicate``, and the values that the experiment
    returned. `workers` is joblib's ``n_jobs`` (-1 for every core); left out, it follows
    ``joblib.parallel_config``, and is otherwise 1. A bar appears after three seconds unless
    `progress` is false or ``TQDM_DISABLE`` is set.

    >>> def mean_of(rng, n):
    ...     return {"mean": rng.normal(size=n).mean()}
    >>> table = run(mean_of, cases={"n": [10, 1000]}, replicates=50, rng=0)
    >>> table.shape, list(table.columns)
    ((100, 3), ['n', 'replicate', 'mean'])
    """
    if replicates < 1:
        raise ValueError(f"replicates must be at least 1, but is {replicates}")
    cases = cases or {}
    grid = [dict(zip(cases, values, strict=True)) for values in itertools.product(*cases.values())]
    if isinstance(rng, np.random.SeedSequence):
        rng = copy.deepcopy(rng)  # spawning would advance it, and a seed must give one result
    streams = np.random.default_rng(rng).spawn(len(grid))
    calls = (
        (experiment, case, replicate, stream)
        for case, parent in zip(grid, streams, strict=True)
        for replicate, stream in enumerate(parent.spawn(replicates))
    )
    return pd.DataFrame(side_by_side(_row, calls, len(grid) * replicates, workers, False, progress))


def side_by_side(
    function: Callable[..., Any],
    calls: Iterable[tuple],
    total: int,
    workers: int | None,
    is_large: bool,
    progress: bool = True,
    prefer: str | None = None,
) -> Iterator[Any]:
    """The results of about `total` calls, in order and as they come, under a progress bar.

    With no `workers` named, here or to joblib, a job takes every core only if it `is_large`.

    >>> list(side_by_side(pow, [(2, 3), (3, 2)], 2, None, False))
    [8, 9]
    """
    backend, configured = joblib.parallel.get_active_backend()
    default = -1 if is_large and not backend.nesting_level else 1  # a worker has only its own core
    parallel = joblib.Parallel(
        n_jobs=(configured or default) if workers is None else workers,
        prefer=prefer,
        return_as="generator" if backend.supports_return_generator else "list",
    )
    results = parallel(joblib.delayed(function)(*call) for call in calls)
    yield from progress_bar(results, total=total, enabled=progress)


def progress_bar(
    items: Iterable[Any], *, total: int | None = None, enabled: bool = True
) -> Iterable[Any]:
    """Pass `items` through, with a bar on standard error once three seconds have gone by.

    The bar is for a terminal or a notebook. It is left out where standard error goes to a file.

    >>> list(progress_bar("ab"))
    ['a', 'b']
    """
    watched = sys.stderr is not None and (sys.stderr.isatty() or _in_notebook())
    quiet = not (enabled and watched) or bool(os.environ.get("TQDM_DISABLE"))
    return tqdm(items, total=total, delay=_BAR_DELAY, leave=False, disable=quiet)


def _in_notebook() -> bool:
    return type(sys.stderr).__module__.startswith("ipykernel")


def _row(
    experiment: Callable[..., Mapping[str, Any]],
    case: dict[str, Any],
    replicate: int,
    stream: np.random.Generator,
) -> dict[str, Any]:
    labels = {**case, "replicate": replicate}
    values = experiment(stream, **case)
    if clash := labels.keys() & values.keys():
        raise ValueError(f"the experiment returned {sorted(clash)}, which already label the row")
    return {**labels, **values}
