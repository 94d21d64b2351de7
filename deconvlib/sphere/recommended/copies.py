r"""Rows that are equal.

Pixels repeat by chance, and each is a point of its own. Off a lattice, equal rows are one
measurement written again. They pull harder, but are no more evidence: rows with the counts $c_i$
are worth $(\sum c_i)^2 / \sum c_i^2$.

In either case, a row that stands apart and is far commoner than usual is a *pile*: a stuck
reading, or a code such as (0, 0, 0) for one that failed. It counts only as the usual row does.
"""

import numpy as np
import pandas as pd
from scipy import spatial

from deconvlib._arrays import Array
from deconvlib.sphere.points import lengths

# A pile is over so many times as common as the usual row, which in a bootstrap few rows are.
_MOST_COPIES = 4
_BESIDE = 1.5  # diagonals of a pixel, which is safely more than the way to any that touches it


def without_copies(z: Array, pixel: Array) -> tuple[Array, Array, Array]:
    """Which rows take part, their weights, and the surplus of the piles."""
    equal = pd.DataFrame(z).groupby(list(range(z.shape[1])), sort=False)
    which = equal.ngroup().to_numpy()
    earlier = equal.cumcount().to_numpy()
    first = np.flatnonzero(earlier == 0)
    counts = np.bincount(which)
    usual = int(np.median(counts))
    common = np.flatnonzero(counts > _MOST_COPIES * usual)
    if common.size:
        gaps = spatial.KDTree(z[first]).query(z[first[common]], 2)[0][:, 1]
        is_apart = gaps > _BESIDE * lengths(pixel)  # noise would also reach a pixel beside it
        counts[common[is_apart]] = usual
    is_piled = earlier >= counts[which]
    if pixel.all():
        return np.flatnonzero(~is_piled), np.ones(counts.sum()), z[is_piled]
    return first, counts * counts.sum() / (counts @ counts), z[is_piled]
