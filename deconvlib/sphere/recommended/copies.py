r"""Rows that are equal.

Pixels repeat by chance, and each is a point of its own. Off a lattice, equal rows are one
measurement written again. They pull harder, but are no more evidence: rows with the counts $c_i$
are worth $(\sum c_i)^2 / \sum c_i^2$.

In either case, a row that stands apart and is far commoner than its neighbours is a *pile*: a stuck
reading, or a code such as (0, 0, 0) for one that failed. It counts only as they do. The whole
sample would be no guide, since significant figures make all the rows common on one side.
"""

import numpy as np
import pandas as pd
from scipy import spatial

from deconvlib._arrays import Array
from deconvlib.sphere.points import lengths

# A pile is over so many times as common as its neighbours, which in a bootstrap few rows are.
_MOST_COPIES = 4
_BESIDE = 1.5  # diagonals of a pixel, which is safely more than the way to any that touches it


def without_copies(z: Array, pixel: Array) -> tuple[Array, Array, Array]:
    """Which rows take part, their weights, and the surplus of the piles."""
    equal = pd.DataFrame(z).groupby(list(range(z.shape[1])), sort=False)
    which = equal.ngroup().to_numpy()
    earlier = equal.cumcount().to_numpy()
    first = np.flatnonzero(earlier == 0)
    counts = np.bincount(which)
    common = np.flatnonzero(counts > _MOST_COPIES)
    if common.size:
        ranks = np.arange(2, first.size + 1)[: 2 * z.shape[1]]  # the first is the row itself
        gaps, beside = spatial.KDTree(z[first]).query(z[first[common]], ranks)
        usual = np.quantile(counts[beside], 1 / 2, axis=1, method="higher")
        is_pile = counts[common] > _MOST_COPIES * usual
        is_pile &= gaps[:, 0] > _BESIDE * lengths(pixel)  # noise would also reach a pixel beside it
        counts[common[is_pile]] = usual[is_pile]
    is_piled = earlier >= counts[which]
    if pixel.all():
        return np.flatnonzero(~is_piled), np.ones(np.sum(~is_piled)), z[is_piled]
    return first, counts * counts.sum() / (counts @ counts), z[is_piled]
