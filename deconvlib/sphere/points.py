"""Points checked once for every estimator of part II, and brought to a standard scale."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from deconvlib._arrays import Array, finite_array

MAX_DIMENSION = 20


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points as ``mean + scale * z``, where z is centred and has mean squared length 1."""

    z: Array
    mean: Array
    scale: float


def checked_points(points: ArrayLike) -> Array:
    """Return `points` as floats of shape (n, d), with d from 2 and n above d."""
    y = finite_array(points, "points")
    if y.ndim != 2 or y.shape[1] < 2:
        raise ValueError(f"points must have shape (n, d) with d of 2 or more, but has {y.shape}")
    n, d = y.shape
    if n <= d:
        hint = "; if each column is a point, pass the transpose" if 2 <= n < d else ""
        need = f"a sphere in {d} dimensions needs at least {d + 1} points"
        raise ValueError(f"points has shape {y.shape}, but {need}{hint}")
    if d > MAX_DIMENSION:
        raise ValueError(f"points has {d} columns; the limit is {MAX_DIMENSION} dimensions")
    return y


def standardise(points: ArrayLike) -> Cloud:
    """Centre and scale `points`, refusing those that no single sphere goes through."""
    y = checked_points(points)
    n, d = y.shape
    z = np.subtract(y, y[0], order="C")  # first, so that a distant origin costs no digits
    shift = np.ones(n) @ z / n
    z -= shift
    variances = np.linalg.eigvalsh(z.T @ z / n)
    rounding = (4 * np.finfo(float).eps * np.abs(y[0]).max()) ** 2
    rank = int(np.sum(variances > 1e-14 * variances[-1] + rounding))
    if rank == 0:
        raise ValueError("the points are all identical")
    if rank == 1:
        raise ValueError("the points are collinear, so no circle or sphere goes through them")
    if rank < d:
        flat = np.flatnonzero(np.ptp(z, axis=0) <= 1e-7 * np.sqrt(variances[-1]))
        advice = (
            f"choose the columns {np.setdiff1d(range(d), flat).tolist()}, counted from 0"
            if flat.size == d - rank
            else f"rotate them into it and choose the {rank} columns that vary"
        )
        raise ValueError(f"the points lie in a plane ({rank} of {d} dimensions); {advice}")
    scale = float(np.sqrt(variances.sum()))
    z /= scale
    return Cloud(z, y[0] + shift, scale)


def lengths(vectors: Array) -> Array:
    """The length of each row; several times faster than `numpy.linalg.norm` for short rows."""
    return np.sqrt(np.einsum("...j,...j->...", vectors, vectors))


def unit_vectors(vectors: Array) -> Array:
    """Each row scaled to length 1. A row of zeros stays as it is."""
    return vectors / np.maximum(lengths(vectors), 1e-300)[..., None]


def distinct(z: Array) -> Array:
    """The rows of z without their repeats, in their own order."""
    return z[np.sort(np.unique(z, axis=0, return_index=True)[1])]


def in_bulk(z: Array) -> Array:
    """Which rows are not so far out that they would rule a mean or an algebraic fit."""
    distance = lengths(z - np.median(z, axis=0))
    return distance <= 4 * np.quantile(distance, 0.75)


def subsample(z: Array, size: int) -> Array:
    """At most `size` rows, chosen alike at every call and with no regard to any pattern in z."""
    if len(z) <= size:
        return z
    return z[np.random.default_rng(0).choice(len(z), size, replace=False)]
