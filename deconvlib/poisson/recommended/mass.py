r"""Limits for the mass of a region that assume no smoothness.

The band leans on the penalty, which cannot see what the intervals blur away. Here we drop it, and
keep every mass $\Lambda(A)$ that *some* intensity, however rough, explains within $\kappa$ of the
best log-likelihood $\ell^*$. With $2\kappa$ a quantile of $\chi^2_1$, that is a profile-likelihood
interval. To find its ends, offer a reward of $t$ for each unit of mass in the region $A$, and let

$$h(t) = \max_\lambda \{\ell(\lambda) + t\,\Lambda(A)\}.$$

Every intensity that we keep has $t\,\Lambda(A) \le h(t) - \ell^* + \kappa$. So each $t > 0$ gives
an upper limit and each $t < 0$ a lower one, and the tightest is where the maximiser has lost just
$\kappa$.
"""

from collections.abc import Sequence

import numpy as np
import scipy  # which loads its linear algebra only if a mass is asked for
from scipy import sparse, special

from deconvlib._arrays import Array
from deconvlib.poisson.recommended.banded import short_rows
from deconvlib.poisson.recommended.grid import Grid
from deconvlib.poisson.recommended.splines import CELLS

_FREE_BINS = 150  # on each side of each end of the region: several intervals' length
_BARRIER = 1e-3  # events imagined in each bin, which keep its mass above zero
_REWARDS = 8  # values of t to try, at most
_STEPS = 200  # of Newton's method, at most
_STEEPEST = 100  # fine for a unit of mass; a lower limit that needs more is all but zero


def mass_limits(
    grids: Sequence[Grid], region: Array, tail: float, dispersion: float
) -> tuple[float, float]:
    """The limits in events, for a `region` of [0, 1]. The grids are for classes of width."""
    kappa = dispersion * special.ndtri(tail) ** 2 / 2
    fits = [_RoughFit(grid, region) for grid in grids]
    best, mass = np.sum([fit.maximise(0.0) for fit in fits], axis=0)
    # A reward that matched the exposure would make mass free.
    ceiling = 0.99 * min(fit.exposure[fit.inside].min() for fit in fits)

    def limit(sign: int, most: float) -> float:
        size = min(np.sqrt(2 * kappa / (mass + kappa)) / 2, most)
        tightest = np.inf
        for _ in range(_REWARDS):
            value, reached = np.sum([fit.maximise(sign * size) for fit in fits], axis=0)
            tightest = min(tightest, sign * reached + (value - best + kappa) / size)
            ratio = kappa / max(best - value, kappa / 25)
            if 0.8 < ratio < 1.25 or (size == most and ratio > 1):
                break
            size = min(size * np.sqrt(ratio), most)  # the loss grows about as the square of t
        return sign * tightest

    # As in the exact limits for a Poisson count, the upper one allows for one more event.
    return max(limit(-1, _STEEPEST), 0.0), limit(1, ceiling) + dispersion


class _RoughFit:
    """A free mass in each bin, with no penalty.

    The unknowns are the running totals at the bins' edges, of which an interval's mass needs four.
    """

    def __init__(self, grid: Grid, region: Array) -> None:
        ends = grid.basis.in_cells(region)
        edges = _bin_edges(ends, grid.basis.cells)
        bins = edges.size - 1
        running = np.interp(edges, np.arange(grid.basis.cells + 1), np.cumsum([0, *grid.exposure]))
        self.exposure = np.maximum(np.diff(running) / np.diff(edges), 1e-6)
        self.inside = (edges[:-1] >= ends[0]) & (edges[1:] <= ends[1])

        seen = grid.seen
        start, end = np.interp([seen.start, seen.end], edges, np.arange(bins + 1))
        across = np.ceil(end) > np.floor(start) + 1
        within = np.bincount(start[~across].astype(int), seen.weight[~across], bins)
        whole = np.arange(bins)
        self._counts = np.concatenate([within, seen.weight[across]])
        self._is_bin = np.arange(self._counts.size) < bins
        at_ends = _total_at(np.append(whole + 1, end[across]), bins)
        self._intervals = at_ends - _total_at(np.append(whole, start[across]), bins)
        self._start = np.arange(1, bins + 1) * (seen.weight.sum() / bins)

    def maximise(self, reward: float) -> tuple[float, float]:
        """The log-likelihood and the region's mass at the top, by a primal-dual Newton method.

        At the top, an interval's `rate` times its mass is its count. Moving the two separately
        lets a mass fall most of the way to zero in one step, as the barrier is lowered.
        """
        intervals = self._intervals
        transposed = intervals.T.tocsr()
        cost = self.exposure - reward * self.inside
        slope = cost - np.append(cost[1:], 0)
        totals = self._start
        barrier = max(totals[0], _BARRIER)
        rates = (self._counts + barrier * self._is_bin) / (intervals @ totals)
        for _ in range(_STEPS):
            counts = self._counts + barrier * self._is_bin
            masses = intervals @ totals
            gradient = transposed @ (counts / masses) - slope
            weighted = transposed.copy()
            weighted.data *= (rates / masses)[weighted.indices]
            curvature = _lower_band(weighted @ intervals)
            curvature[0] *= 1 + 1e-13  # or an emptied bin beside a full one takes all the digits
            move = scipy.linalg.solveh_banded(curvature, gradient, lower=True)
            if barrier == _BARRIER and move @ gradient < 1e-3:
                in_bins = masses[self._is_bin]
                value = self._counts @ np.log(masses) - self.exposure @ in_bins
                return value, in_bins @ self.inside
            change = intervals @ move
            rate_change = (counts - rates * change) / masses - rates
            step = _step_within(masses, change)
            totals = totals + step * move
            rates = rates + _step_within(rates, rate_change) * rate_change
            barrier = max(barrier * (1 - 0.9 * step), _BARRIER)
        raise ValueError("the limits of this region's mass could not be found")


def _bin_edges(ends: Array, cells: int) -> Array:
    """In cells: the region's ends, the knots near them, and the ends of the domain."""
    near = CELLS * (np.round(ends / CELLS)[:, None] + np.arange(-_FREE_BINS, _FREE_BINS + 1))
    knots = np.append(near.clip(0, cells), [0, cells])
    apart = np.abs(knots[:, None] - ends).min(axis=1) > 1e-6
    return np.union1d(knots[apart], ends)


def _total_at(places: Array, bins: int) -> sparse.csr_array:
    """The matrix that interpolates the running totals at `places`. The first total is always 0."""
    before = np.minimum(places.astype(int), bins - 1)
    fraction = places - before
    return short_rows(np.column_stack([1 - fraction, fraction]), before, bins + 1)[:, 1:]


def _lower_band(matrix: sparse.sparray) -> Array:
    entries = matrix.tocoo()
    below = entries.row >= entries.col
    depth = (entries.row - entries.col)[below]
    band = np.zeros((max(depth.max(), 2) + 1, matrix.shape[0]))
    band[depth, entries.col[below]] = entries.data[below]
    return band


def _step_within(values: Array, change: Array) -> float:
    """The full step, or as much of it as leaves every value a twentieth of its size."""
    return float(0.95 / max(np.max(-change / values), 0.95))
