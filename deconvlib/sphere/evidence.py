"""What counts as evidence.

There is one price for a larger model, and one chance for a test. The regressions of the radial
residuals on their direction, which several steps share, are here too.
"""

import numpy as np
from scipy import special

from deconvlib._arrays import Array
from deconvlib.sphere.harmonics import degrees, harmonics
from deconvlib.sphere.points import lengths, unit_vectors

# The chance that valid data fail any one test.
CHANCE = 1e-3
# A fit weighs a dozen or two enlargements, so about one in ten takes one that it does not need.
_FALSE_GAIN = 1 / 200
# The length of the mean direction, which is 0.64 on half a circle.
ONE_SIDED = 0.6
# In more dimensions, harmonics of degree 2 are many enough.
_GREATEST_DEGREE = {2: 4, 3: 3}
_POINTS_PER_TERM = 8


def price(added: float) -> float:
    """The gain in twice the log-likelihood, or in Q, that `added` parameters must beat."""
    return float(special.chdtri(added, _FALSE_GAIN))


def shape_basis(directions: Array) -> tuple[Array, Array]:
    """The harmonics of a smooth shape, as many as the points allow or none, and their degrees."""
    n, d = directions.shape
    order = _GREATEST_DEGREE.get(d, 2)
    if n < _POINTS_PER_TERM * degrees(d, order).size:
        order = 2
    enough = slice(None if n >= 3 * degrees(d, order).size else 0)
    return harmonics(directions, order)[:, enough], degrees(d, order)[enough]


def is_one_sided(offsets: Array) -> bool:
    """Whether their directions cover about half of the sphere or less."""
    return bool(lengths(unit_vectors(offsets).mean(axis=0)) > ONE_SIDED)


def tamed(values: Array) -> Array:
    """Pull in the far tails of each column, which would otherwise rule a regression."""
    low, high = np.quantile(values, [0.05, 0.95], axis=0)
    return np.clip(values, 1.5 * low - 0.5 * high, 1.5 * high - 0.5 * low)


def regress(design: Array, values: Array) -> tuple[Array, Array, int]:
    """The fitted values, the matrix that gives the coefficients, and the rank."""
    left, sizes, right = np.linalg.svd(design, full_matrices=False)
    rank = int(np.sum(sizes > 1e-10 * sizes[0]))
    left = left[:, :rank]
    return left @ (left.T @ values), (right[:rank].T / sizes[:rank]) @ left.T, rank
