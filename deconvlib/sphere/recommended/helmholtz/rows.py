r"""The rows from which the moments' covariance V is made.

V is evaluated at every step, so it is made from a few thousand rows. But a few rows can hold most
of it: those in a heavy tail, and clutter that happens to lie on the far side of a cap's sphere. If
they are missed, V is too small and the fit too sure. So each row is taken with a chance that grows
with its *leverage* $m_i^\top V^{-1} m_i$, and counts for one over that chance.

Such clutter may be rare even in the whole sample. Half of the clutter's part of V therefore comes
from the sample, and half from points spread evenly over its box.
"""

import numpy as np

from deconvlib._arrays import Array
from deconvlib.sphere.points import row_keys

_BOX_ROWS = 200  # they need only show which moments the clutter can disturb


def from_sample(y: Array, leverage: Array, size: int) -> tuple[Array, Array]:
    """About `size` indices of y, and how many rows each stands for.

    `leverage` has a mean of about 1. Half of the chances are even, since it changes with the fit.
    """
    return _drawn(y, size / len(y) * (1 + leverage) / 2)


def from_box(box: Array, leverage: Array) -> tuple[Array, Array]:
    """The same for the points of the box, most of which have none."""
    sizes = np.sqrt(leverage)
    return _drawn(box, _BOX_ROWS * sizes / max(sizes.sum(), 1e-300))


def _drawn(y: Array, chances: Array) -> tuple[Array, Array]:
    """Take a row each time the chances add up to one more, in an order that is not the input's."""
    order = np.lexsort([row_keys(y), -chances])
    chances = np.minimum(chances, 1)
    rows = order[np.diff(np.floor(np.cumsum(chances[order]) + 1 / 2), prepend=0) > 0]
    return rows, 1 / chances[rows]
