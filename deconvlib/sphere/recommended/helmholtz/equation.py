r"""The Helmholtz equation, as an identity that the observed points obey.

The proof of Theorem 3 notes that $\Delta\Psi + R^2\Psi = 0$, which says that $|X - C| = R$ for the
points $X$ before noise. Write that sphere as $k|x|^2/2 + b \cdot x + c = 0$, so that $k = 0$ is a
flat. {prf:ref}`sphere-likelihood-identity` turns this into a moment of $Y$ that vanishes for any
test function and any law of the angles.

The unknowns sit in one vector: $k$, $b$ and $c$; then, with an entry for each axis, the log of the
variance and each higher cumulant in units of the standard deviation; and last the share of clutter.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg, special

from deconvlib._arrays import Array
from deconvlib.sphere.recommended.helmholtz.instruments import ORDER, SERIES

# The prior's standard deviations for the log variance and for cumulants 3 to 6: of what the axes
# share, and of how each departs from that. They span the common laws. The exponential has the
# cumulants 2, 6, 24 and 120, and the uniform 0, -1.2, 0 and 6.9. A skew may point either way.
_SHARED = (10.0, 0.0, 5.0, 0.0, 50.0)
_OWN = (1.0, 1.5, 2.0, 8.0, 20.0)
# In those laws a skew brings a fifth cumulant with it, and a heavy tail a sixth. So the last two
# deviations are about these multiples of the third and the fourth.
_ENTAILED = (9.0, 12.0)
_STEP = 1e-30
_POWERS = np.arange(ORDER)
# The product of two polynomials is their outer product times this matrix.
_PRODUCT = (np.add.outer(_POWERS, _POWERS).reshape(-1, 1) == np.arange(SERIES)).astype(float)


def operator(unknowns: Array, d: int) -> Array:
    r"""The coefficient of $Y_j^q\,\partial_j^r h$ in the moment, at ``[..., j, q, r]``."""
    k = unknowns[..., :1, None]
    b = unknowns[..., 1 : d + 1, None]
    c = unknowns[..., d + 1, None]
    noise = unknowns[..., d + 2 : -1].reshape(*unknowns.shape[:-1], -1, d).swapaxes(-1, -2)
    sd = np.exp(noise[..., :1] / 2)
    standard = np.concatenate([0 * sd, 1 + 0 * sd, noise[..., 1:]], axis=-1)
    # $$A_j(\partial) = \sum_{r \ge 2} \frac{\kappa_{jr}\,\partial^{r-1}}{(r-1)!}$$
    a = standard * sd ** (_POWERS + 1) / special.factorial(_POWERS)
    squared = (a[..., None] * a[..., None, :]).reshape(*a.shape[:-1], -1) @ _PRODUCT

    # The moment applies $c$ and, for each axis, this to $h$:
    # $$\tfrac k2 (Y_j^2 - 2Y_jA_j + A_j^2 - A_j') + b_j (Y_j - A_j)$$
    result = np.zeros((*a.shape[:-1], 3, SERIES), unknowns.dtype)
    result[..., 2, :1] = k / 2
    result[..., 1, :ORDER] = b * (_POWERS == 0) - k * a
    result[..., 0, :] = k / 2 * squared
    result[..., 0, : ORDER - 1] -= k / 2 * a[..., 1:] * _POWERS[1:]
    result[..., 0, :ORDER] -= b * a
    result[..., 0, 0] += c / d
    return result


def geometry(unknowns: Array, d: int) -> Array:
    r"""The squared radius $(|b|^2 - 2kc)/k^2$, and then the centre $-b/k$."""
    k = unknowns[..., :1]
    center = -unknowns[..., 1 : d + 1] / k
    square = np.sum(center**2, axis=-1, keepdims=True) - 2 * unknowns[..., d + 1, None] / k
    return np.concatenate([square, center], axis=-1)


def slopes(function: Callable[[Array, int], Array], unknowns: Array, d: int) -> Array:
    """The derivatives of one of these functions, with a row for each unknown.

    A tiny imaginary step gives them with no subtraction, and so to full precision.
    """
    return function(unknowns + _STEP * 1j * np.eye(unknowns.size), d).imag / _STEP


def noise_prior(d: int, freedom: float) -> Array:
    """The matrix that makes the noise's unknowns standard normal under the prior.

    As the `freedom` falls from 1 to 0, that closes in on round Gaussian noise of any size.
    """
    shared = np.array(_SHARED) * np.r_[1, np.full(ORDER - 2, freedom)]
    covariances = shared[:, None, None] ** 2 + np.multiply.outer(_OWN, freedom * np.eye(d)) ** 2
    departures = np.kron(np.eye(ORDER - 1) - np.diag([0, *_ENTAILED], -2), np.eye(d))
    return linalg.block_diag(*np.linalg.inv(np.linalg.cholesky(covariances))) @ departures
