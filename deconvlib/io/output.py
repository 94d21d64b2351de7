"""Write results so that a failed run harms nothing."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np

from deconvlib._arrays import gauss_legendre
from deconvlib.io.text import FileError, FileName
from deconvlib.poisson import IntensityFit


@contextmanager
def staged(path: FileName | None, *, protected: Iterable[FileName | None]) -> Iterator[Path | None]:
    """Yield a scratch file, which takes the place of `path` only if the block ends well."""
    if path is None:
        yield None
        return
    target = Path(path).resolve()
    for other in filter(None, protected):
        linked = target.exists() and Path(other).exists() and target.samefile(other)
        if linked or target == Path(other).resolve():
            raise FileError(path, "is also an input or another output, so it will not be written")
    if target.exists() and not target.is_file():
        raise FileError(path, "is not a regular file")
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".deconvlib-") as folder:
            scratch = Path(folder, Path(path).name)
            yield scratch
            if target.exists():
                shutil.copymode(target, scratch)
            os.replace(scratch, target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(path, f"cannot be written ({error.strerror})") from None


def write_bedgraph(fits: Mapping[str, IntensityFit], file: TextIO) -> None:
    """Write each chromosome's fit in events per Mb, in a form that converts to bigWig as it is.

    Bins are a quarter of the gap between knots, so they are narrow where events are dense. Each
    holds the mean of the fit, so the track's integral is the fit's.

    >>> import sys
    >>> from deconvlib import fit_intensity
    >>> fit = fit_intensity([1], 1, window=(0, 2))
    >>> write_bedgraph({"chr1": fit}, sys.stdout)  # doctest: +NORMALIZE_WHITESPACE
    chr1 0 1 500000
    chr1 1 2 500000
    """
    for chrom in sorted(fits, key=str.encode):
        fit = fits[chrom]
        low, high = max(0, np.ceil(fit.window[0])), np.floor(fit.window[1])
        marks = np.interp(np.arange(4 * fit.knots.size) / 4, np.arange(fit.knots.size), fit.knots)
        edges = np.unique(np.clip(marks.round(), low, high))
        pieces = np.union1d(edges, np.clip(marks, low, high))  # a peak may be narrower than a base
        x, dx = gauss_legendre(pieces, 3)
        events = np.add.reduceat(fit(x) * dx, 3 * np.searchsorted(pieces, edges[:-1]))
        # bigWig holds single precision, in which anything smaller is zero anyway.
        rates = np.maximum(1e6 * events / np.diff(edges), 1e-30)
        for start, end, rate in zip(edges[:-1], edges[1:], rates, strict=True):
            file.write(f"{chrom}\t{start:.0f}\t{end:.0f}\t{rate:.7g}\n")
