import numpy as np
from numpy.testing import assert_allclose

from deconvlib.poisson.recommended.banded import (
    ShortRows,
    band_holding,
    factorised,
    inverted,
    solved,
)
from tests.poisson.recommended.slow import dense


def test_a_band_of_changing_width_matches_dense_algebra(rng):
    first = np.r_[np.arange(27), 2, 11]
    band = band_holding(first, np.r_[np.arange(27) + 3, 12, 19], 30)
    rows = ShortRows(rng.normal(size=(29, 4)), first, band)
    design, weights = rows.matrix.toarray(), rng.random(29)
    assert_allclose(dense(band, rows.gram(weights)), design.T * weights @ design, atol=1e-12)

    matrix = rng.normal(size=band[-1])
    matrix[band[:-1]] = 20
    full, factor, vector = dense(band, matrix), factorised(matrix, band), rng.normal(size=30)
    assert_allclose(rows.quadratic_forms(matrix), np.diag(design @ full @ design.T))
    assert_allclose(solved(factor, vector), np.linalg.solve(full, vector))
    assert_allclose(dense(band, inverted(factor)), np.linalg.inv(full) * (full != 0), atol=1e-14)
