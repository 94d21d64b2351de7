"""The likelihood as its formulas read, on a fine grid and with dense matrices."""

import numpy as np
from scipy.interpolate import BSpline

X = (np.arange(4000) + 0.5) / 4000


def dense(band, matrix):
    size = band.size - 1
    full = np.zeros((size, size))
    for j in range(size):
        column = matrix[band[j] : band[j + 1]]
        full[j : j + column.size, j] = full[j, j : j + column.size] = column
    return full


def splines(basis):
    return BSpline.design_matrix(X, basis.padded_knots, 3).toarray()


def blur(y, a):
    """A row for each interval, which averages a function on X over it."""
    a = np.maximum(np.broadcast_to(a, y.shape), 0.5 / X.size)[:, None]
    return np.clip((a - np.abs(y[:, None] - X)) * X.size + 0.5, 0, 1) / (2 * a * X.size)


def exposure(a, low, high):
    """The share of midpoints around each x that fall between `low` and `high`."""
    a = np.maximum(np.atleast_1d(a), 1e-9)[:, None]
    return np.mean(
        np.clip(np.minimum(X + a, high) - np.maximum(X - a, low), 0, None) / (2 * a), axis=0
    )


def log_likelihood(intensity, blurred, exposure=1):
    return np.sum(np.log(blurred @ intensity)) - np.mean(exposure * intensity)
