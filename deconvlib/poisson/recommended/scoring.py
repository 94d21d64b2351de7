r"""Climb to the top of the penalised likelihood, for given variances.

Let $d = D\beta$ be the differences of some order of the spline's coefficients. We give each $d_j$ a
normal prior of variance $v_j$, and write the penalty as $\frac12 \beta^\top P \beta$. *Fisher
scoring* is Newton's method with the information $J$ for the curvature of the `likelihood`. At
the top, $(J + P)^{-1}$ is the covariance of $\beta$.
"""

from typing import NamedTuple

import numpy as np

from deconvlib._arrays import Array
from deconvlib.poisson.recommended.banded import Factor, ShortRows, factorised, solved
from deconvlib.poisson.recommended.likelihood import Likelihood

_STEP_SD = 5.0  # a faint prior on steps between coefficients: a lone event has no best fit without
_LEAST_VARIANCE = 1e-10  # relative to `Differences.unit`; below it the algebra loses its digits
_STEPS_PER_INFORMATION = 3  # J is the dearest part of a step, and changes slowly
_HALVINGS = 20  # of a step that does not gain
_SETTLED = 1e-3  # log-likelihood left to gain, for each thousand coefficients


class Differences:
    """The matrix $D$, scaled so that the $d_j^2$ sum to the integral of a squared derivative."""

    def __init__(self, likelihood: Likelihood, order: int) -> None:
        parts = [grid.basis.differences(order) for grid in likelihood.grids]
        sizes = [len(part) for part in parts]
        values = np.concatenate(parts)
        self.order = order
        self.piece = np.repeat(np.arange(likelihood.pieces), sizes)
        self.first_spline = np.arange(len(values)) + order * self.piece
        self.rows = ShortRows(values, self.first_spline, likelihood.band)
        self._starts = np.cumsum([0, *sizes[:-1]])
        # The variance at which the penalty on a difference matches one spline's share of events.
        events_per_spline = likelihood.counts / np.diff(likelihood.first_spline)
        self.unit = np.sum(values**2, axis=1) / events_per_spline[self.piece]

    def sums(self, values: Array) -> Array:
        """The sum over each piece of one value for each difference."""
        return np.add.reduceat(values, self._starts)


class Point(NamedTuple):
    """Some coefficients, and what the likelihood says of them."""

    coefficients: Array
    masses: Array  # of the cells
    log_likelihood: Array  # of each piece
    score: Array
    differences: Array  # the d_j
    steps: Array  # from each coefficient to the next one of its piece


class Posterior(NamedTuple):
    """Where the climb has reached."""

    top: Point
    variances: Array  # the v_j
    information: Array  # J, near the top
    factor: Factor  # of J + P
    converged: Array  # for each piece


class Scoring:
    """Fisher scoring under a penalty on differences of the given `order`."""

    def __init__(self, likelihood: Likelihood, order: int) -> None:
        self.likelihood = likelihood
        self.differences = Differences(likelihood, order)
        self._same_piece = likelihood.piece[1:] == likelihood.piece[:-1]
        first = np.flatnonzero(self._same_piece)
        steps = ShortRows(np.tile([-1.0, 1.0], (first.size, 1)), first, likelihood.band)
        self._faint_prior = steps.gram(np.full(first.size, 1 / _STEP_SD**2))

    def penalty(self, variances: Array) -> Array:
        """$P$, within the band."""
        return self._faint_prior + self.differences.rows.gram(1 / variances)

    def at(self, coefficients: Array) -> Point:
        """Evaluate the likelihood."""
        masses = self.likelihood.masses(coefficients)
        d = self.differences.rows.matrix @ coefficients
        steps = np.append(np.diff(coefficients) * self._same_piece, 0)
        return Point(coefficients, masses, *self.likelihood.value_and_score(masses), d, steps)

    def improve(
        self, point: Point, variances: Array, steps: int = 1, information: Array | None = None
    ) -> Posterior:
        """Take up to so many steps. A piece stops once it has next to nothing left to gain.

        A recent `information` may be given, to start with.
        """
        likelihood = self.likelihood
        variances = np.maximum(variances, _LEAST_VARIANCE * self.differences.unit)
        penalty = self.penalty(variances)
        information = likelihood.information(point.masses) if information is None else information
        factor = factorised(information + penalty, likelihood.band)
        for step in range(1, steps + 1):
            if step % _STEPS_PER_INFORMATION == 0:
                information = likelihood.information(point.masses)
                factor = factorised(information + penalty, likelihood.band)
            # $$\Delta\beta = (J + P)^{-1}(\nabla\ell - P\beta)$$
            pull = self.differences.rows.transposed @ (point.differences / variances)
            gradient = point.score - pull + np.diff(point.steps, prepend=0) / _STEP_SD**2
            move = solved(factor, gradient)
            gain = np.add.reduceat(move * gradient, likelihood.first_spline[:-1]) / 2
            converged = gain < _SETTLED * (1 + np.diff(likelihood.first_spline) / 1000)
            if converged.all():
                break
            point = self._line_search(point, move, 1.0 * ~converged, variances, gain)
        return Posterior(point, variances, information, factor, converged)

    def _line_search(
        self, point: Point, move: Array, size: Array, variances: Array, gain: Array
    ) -> Point:
        """Halve the `size` of each piece's step until it gets a part of the promised `gain`."""
        objective = self._objective(point, variances)
        for halvings in range(_HALVINGS + 1):
            trial = self.at(point.coefficients + size[self.likelihood.piece] * move)
            gained = self._objective(trial, variances) - objective
            short = ~(gained >= size * gain / 4 - 1e-11 * np.abs(objective) - 1e-8)
            if not short.any():
                break
            size[short] *= 1 / 2 if halvings + 1 < _HALVINGS else 0
        return trial

    def _objective(self, point: Point, variances: Array) -> Array:
        r"""For each piece, $\ell(\beta) - \frac12 \sum_j d_j^2 / v_j$, with the faint prior."""
        steps = np.add.reduceat(point.steps**2, self.likelihood.first_spline[:-1]) / _STEP_SD**2
        squares = self.differences.sums(point.differences**2 / variances)
        return point.log_likelihood - (squares + steps) / 2
