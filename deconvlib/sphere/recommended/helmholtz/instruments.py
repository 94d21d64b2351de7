r"""The test functions of the moments, and their derivatives at the points.

Each is $h(y) = y_j^p\,u^l\,e^{-u^2/2 - |y|^2/2L^2}$, for small powers $p$ and $l$. The points
are centred and have spread 1, and $u$ is the pilot's quadratic $k|y|^2/2 + b \cdot y + c$, in units
of a few times its scatter. So $h$ fades away from the pilot, where only clutter lies.

Along any axis, $u$ and the exponent are polynomials. The derivatives of $h$ therefore come from
multiplying power series.
"""

import numpy as np
from scipy import special

from deconvlib._arrays import Array

ORDER = 6  # the last cumulant of the noise that is modelled
SERIES = 2 * ORDER - 1  # derivatives that the identity then needs, from 0
_LEVELS = 4  # powers of u, from 0
_POWERS = 4  # powers of each coordinate, from 1
_FADED = 30  # in the exponent
_FACTORIALS = special.factorial(range(SERIES))


def degrees(d: int) -> Array:
    """The degree $p + 2l$ of each test function."""
    powers = np.r_[0, np.tile(np.arange(1, _POWERS + 1), d)]
    return np.add.outer(powers, 2 * np.arange(_LEVELS)).ravel()


class Instruments:
    """The test functions at some `points`. `quadratic` is $(k, b, c)$, and `reach` is $L$."""

    def __init__(self, points: Array, quadratic: Array, reach: float) -> None:
        k, b, c = quadratic[0], quadratic[1:-1, None], quadratic[-1]
        y = np.ascontiguousarray(points.clip(-1e9, 1e9).T)
        u = np.sum((k * y / 2 + b) * y, axis=0) + c
        exponent = (u**2 + np.sum(y**2, axis=0) / reach**2) / 2
        slope = k * y + b
        # `series[p, l, r, j]` is the term of degree $r$ along the axis $j$, for the $h$ with
        # $y_j^p u^l$. If the exponent falls at the rate `cubic`, then $h' = -\text{cubic} \cdot h$.
        series = np.zeros((_POWERS + 1, _LEVELS, SERIES, *y.shape))
        cubic = u * slope + y / reach**2, slope**2 + u * k + reach**-2, 1.5 * slope * k, k * k / 2
        window = series[0, 0]
        window[0] = np.exp(-exponent) * (exponent < _FADED)
        for r in range(1, SERIES):
            window[r] = -sum(cubic[m] * window[r - 1 - m] for m in range(min(r, 4))) / r
        for lower, higher in zip(series[0], series[0, 1:], strict=False):
            np.multiply(u, lower, out=higher)
            higher[1:] += slope * lower[:-1]
            higher[2:] += k / 2 * lower[:-2]
        for lower, higher in zip(series, series[1:], strict=False):
            np.multiply(y, lower, out=higher)
            higher[:, 1:] += lower[:, :-1]
        self._series = series
        self._powers = np.cumprod([np.ones(y.shape), *[y] * _POWERS], axis=0).swapaxes(0, 1)

    def terms(self, operator: Array) -> Array:
        """The `operator` applied to each test function: a row for each, and a column a point."""
        factors = (operator * _FACTORIALS).swapaxes(1, 2) @ self._powers[:, :3]
        along = np.einsum("plrji,jri->jpli", self._series, factors)
        plain = along[:, 0].sum(axis=0)
        # Along every other axis, a power of $y_j$ is a constant factor.
        across = self._powers[:, 1:, None] * (plain - along[:, :1])
        return np.r_[plain, (along[:, 1:] + across).reshape(-1, plain.shape[1])]

    def sums(self, weights: Array) -> Array:
        """The matrix that takes a flattened operator to the weighted sum of its `terms`."""
        d, _, n = self._powers.shape
        factors = np.r_[np.ones((1, n)), self._powers[:, 1:].reshape(d * _POWERS, n)]
        sums = np.empty((len(factors), _LEVELS, d, 3, SERIES))
        for j in range(d):
            weighted = weights * self._powers[j, :3]
            series = self._series[..., j, :]
            plain = (series[0, :, None] * weighted[:, None]).reshape(_LEVELS * 3 * SERIES, n)
            sums[:, :, j] = (factors @ plain.T).reshape(-1, _LEVELS, 3, SERIES)
            own = slice(1 + j * _POWERS, 1 + (j + 1) * _POWERS)
            sums[own, :, j] = (series[1:] @ weighted.T).swapaxes(2, 3)
        return (sums * _FACTORIALS).reshape(-1, 3 * d * SERIES)
