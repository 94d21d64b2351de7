r"""The mean of many radii, its error, and the spread between the rings.

Ring $i$ gives $r_i = \mu + \tau z_i + s_i e_i$, where $\tau$ is the spread of the true radii and
$s_i$ the fit's standard error. Weights from $s_i$ are biased ({prf:ref}`pore-field-weights`), so we
weigh a ring by the error that its number of points $n_i$ predicts. The error of the mean comes from
leaving out one ring at a time, so it holds even if every $s_i$ is too small.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special, stats

from deconvlib._arrays import Array

_ORDINARY_ERROR = 3  # times the predicted one; chance alone seldom takes a ring's error that far
_WILD_DISTANCE = 8  # robust standard deviations, which leave a skewed population its tail
_WILD_CHANCE = 0.01  # that a normal population loses a ring
_WILD_FACTOR = 5  # a radius so many times the median is wild even among three
_MAD_EFFICIENCY = 0.37  # the median deviation of k normal values is as good as the sd of 0.37 k
_FINEST_ERROR = 1e-9  # of the radius; exact points differ by rounding alone


class Pool(NamedTuple):
    """The weighted `mean`, its `variance` by chance, the `spread` τ, and each ring's share."""

    mean: float
    variance: float
    spread: float
    shares: Array


def wild(radii: Array, errors: Array) -> Array:
    """Which radii are far from the median, both for the scatter of all and for their own errors.

    Distances are between logarithms, so half the usual radius is as far off as twice it.
    """
    count = len(radii)
    logs = np.log(radii)
    scatter = stats.median_abs_deviation(logs, scale="normal")
    scale = np.maximum(np.maximum(scatter, errors / radii), _FINEST_ERROR)
    # A few rings may agree by luck, so it takes more to be wild among them.
    student = special.stdtrit(_MAD_EFFICIENCY * count, 1 - _WILD_CHANCE / (2 * count))
    beyond_luck = np.minimum(student * scale, np.log(_WILD_FACTOR))
    return np.abs(logs - np.median(logs)) > np.maximum(_WILD_DISTANCE * scale, beyond_luck)


def pool(radii: Array, errors: Array, sizes: Array) -> Pool:
    """Pool radii that have finite standard `errors`, and come from `sizes` points."""
    count = len(radii)
    if count == 1:
        return Pool(float(radii[0]), np.inf, np.nan, np.ones(1))
    own = np.maximum(errors, _FINEST_ERROR * radii) ** 2
    # $v_i = \max(c/n_i, s_i^2/9)$, where $c$ is the median of $n_i s_i^2$.
    predicted = np.maximum(np.median(sizes * own) / sizes, own / _ORDINARY_ERROR**2)
    # The standard error $u$ of $\tau^2$ near zero keeps one huge ring from ruling the mean.
    unseen = np.median(predicted) * np.sqrt(2 / (count - 1))

    def shares_at(spread: float) -> Array:
        # $$a_i \propto \frac1{\tau^2 + u + v_i}$$
        weights = 1 / (spread**2 + unseen + predicted)
        return weights / weights.sum()

    def surplus(spread: float) -> float:
        # $\tau$ makes $\sum_i a_i^2 (r_i - \bar r)^2$ equal to its expectation. The shares are
        # squared so that a vague ring cannot invent a spread.
        a = shares_at(spread)
        variances = spread**2 + own
        expected = (1 - 2 * a) * variances + a**2 @ variances
        return a**2 @ ((radii - a @ radii) ** 2 - expected)

    widest = 2 * np.ptp(radii)
    spread = optimize.brentq(surplus, 0, widest, xtol=1e-12 * widest) if surplus(0) > 0 else 0.0
    shares = shares_at(spread)
    mean = shares @ radii
    # Leaving a ring out moves the mean. A few rings may also agree better than their errors allow.
    moves = shares * (radii - mean) / np.maximum(1 - shares, np.finfo(float).eps)
    variance = max((1 - 1 / count) * moves @ moves, shares**2 @ own)
    return Pool(float(mean), float(variance), float(spread), shares)
