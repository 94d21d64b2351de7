"""Symmetric matrices with a band of changing width.

A chromosome needs a wide band under its peaks and a narrow one between them. scipy's banded
solvers take one width for all and have no selected inverse, so these three loops are ours.

Such a matrix $A$ is kept in a flat array, whose entry ``band[j] + k`` is $A_{j+k,j}$.
"""

from typing import TypeAlias

import numpy as np
from scipy import sparse

from deconvlib._arrays import Array
from deconvlib._compile import compiled

Factor: TypeAlias = tuple[Array, Array]  # its entries, and their band


def band_holding(first: Array, last: Array, size: int) -> Array:
    """The narrowest band that holds each square block from a `first` to a `last` index."""
    reach = np.arange(size)
    np.maximum.at(reach, first, last)
    return np.append(0, np.cumsum(np.maximum.accumulate(reach) - np.arange(size) + 1))


class ShortRows:
    """A sparse matrix D whose row i is `values[i]` from column `first[i]` on.

    Its Gram matrix is linear in the weights, so that too is a product with a sparse matrix.
    """

    def __init__(self, values: Array, first: Array, band: Array) -> None:
        self.matrix = short_rows(values, first, band.size - 1)
        j, k = np.triu_indices(values.shape[1])
        places = band[first[:, None] + j] + (k - j)
        products = values[:, j] * values[:, k]
        entries = int(band[-1])
        self.transposed = self.matrix.T
        self._products = sparse_rows(products, places, entries).T
        self._both_ways = sparse_rows(products * np.where(j == k, 1, 2), places, entries)

    def gram(self, weights: Array) -> Array:
        r"""The band of $D^\top W D$."""
        return self._products @ weights

    def quadratic_forms(self, matrix: Array) -> Array:
        r"""The diagonal of $D A D^\top$."""
        return self._both_ways @ matrix


def short_rows(values: Array, first: Array, columns: int) -> sparse.csr_array:
    """The matrix whose row i is `values[i]` from column `first[i]` on."""
    return sparse_rows(values, first[:, None] + np.arange(values.shape[1]), columns)


def sparse_rows(values: Array, places: Array, columns: int) -> sparse.csr_array:
    """The matrix whose row i is `values[i]` in the columns `places[i]`."""
    rows, each = values.shape
    parts = values.ravel(), places.ravel(), each * np.arange(rows + 1)
    return sparse.csr_array(parts, shape=(rows, columns))


@compiled
def factorised(matrix: Array, band: Array) -> Factor:
    r"""$A = L D L^\top$, with $D$ in place of the ones on the diagonal of $L$."""
    factor = matrix.copy()
    for j in range(band.size - 1):
        own, end = band[j], band[j + 1]
        for k in range(1, end - own):
            below, later = factor[own + k : end], factor[band[j + k] :]
            ratio = below[0] / factor[own]
            for i in range(below.size):
                later[i] -= ratio * below[i]
            below[0] = ratio
    return factor, band


@compiled
def solved(factorisation: Factor, vector: Array) -> Array:
    """The $x$ for which $Ax$ is `vector`."""
    factor, band = factorisation
    x = vector.copy()
    for j in range(x.size):
        for k in range(1, band[j + 1] - band[j]):
            x[j + k] -= factor[band[j] + k] * x[j]
    for j in range(x.size - 1, -1, -1):
        total = x[j] / factor[band[j]]
        for k in range(1, band[j + 1] - band[j]):
            total -= factor[band[j] + k] * x[j + k]
        x[j] = total
    return x


@compiled
def inverted(factorisation: Factor) -> Array:
    r"""$A^{-1}$ within the band, from its last column: $L^\top A^{-1}$ is 0 above the diagonal."""
    factor, band = factorisation
    inverse = np.zeros(factor.size)
    for j in range(band.size - 2, -1, -1):
        own, end = band[j], band[j + 1]
        for k in range(1, end - own):
            below, target = factor[own + k : end], inverse[own + k : end]
            later, weight, total = inverse[band[j + k] :], below[0], 0.0
            for i in range(below.size):
                total += later[i] * below[i]
                target[i] -= later[i] * weight
            target[0] -= total - later[0] * weight
        inverse[own] = 1 / factor[own]
        for k in range(own + 1, end):
            inverse[own] -= inverse[k] * factor[k]
    return inverse
