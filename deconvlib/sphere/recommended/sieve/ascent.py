"""Maximise the likelihood of one `Ring`.

The outer product of the scores is a free estimate of the curvature, so we start from it and return
to it every few steps. BFGS updates mend it in between. scipy's BFGS, from the same start and to the
same tolerance, takes about as long on smooth noise but twice as long on the atoms of S2.
"""

from typing import NamedTuple

import numpy as np

from deconvlib._arrays import Array
from deconvlib.sphere.recommended.sieve.binning import Sample
from deconvlib.sphere.recommended.sieve.likelihood import scores
from deconvlib.sphere.recommended.sieve.ring import CLUTTER, Ring

_RESTART = 8  # steps
_CLOSE = 0.0005  # in the log-likelihood: a thirtieth of a standard error from the top
_ROUGH = 0.15  # the same, where models are only compared
_LONGEST = 1.5  # move in a logit, a log sd or a harmonic, past which the quadratic is no guide
_TABLE_ERROR = 3e-7  # in the log-likelihood, for each point
_SHORTENINGS = 6


class RingFit(NamedTuple):
    """A ring with its log-likelihood less the prior's penalty, that one's gradient, and scores."""

    ring: Ring
    value: float
    gradient: Array
    scores: Array
    converged: bool = True


def evaluated(ring: Ring, sample: Sample, nodes: int) -> RingFit:
    """The ring as it stands."""
    value, each = scores(ring, sample, nodes, ring.free)
    pull = ring.ridge * ring.values * ring.free
    gradient = sample.weights @ each - pull[ring.free]
    return RingFit(ring, value - pull @ ring.values / 2, gradient, each)


def outer_product(each: Array, sample: Sample, ridge: Array) -> Array:
    """That of `each` point's scores, with the prior's precision. It always has an inverse."""
    outer = each.T * sample.weights @ each
    # Points at just one end of an arc tie two scores together, which may be far above the ridge.
    return outer + np.diag(ridge + 1e-12 * np.diag(outer))


def maximise(ring: Ring, sample: Sample, *, steps: int = 20, final: bool = False) -> RingFit:
    """Climb from `ring`: closely if the fit is `final`, and else just enough to compare models."""
    tolerance = _CLOSE if final else _ROUGH * sample.excess
    nodes = ring.nodes_needed(sample.floor)
    fit = evaluated(ring, sample, nodes)
    heights = [-np.inf] * (_RESTART // 2)
    for step in range(steps):
        if (needed := fit.ring.nodes_needed(sample.floor)) > 1.1 * nodes:
            nodes = int(1.1 * needed)  # with slack, since a change of rule costs an evaluation
            fit = evaluated(fit.ring, sample, nodes)
        if step % _RESTART == 0:
            curvature = outer_product(fit.scores, sample, ring.ridge[ring.free])
        move = np.linalg.solve(curvature, fit.gradient)
        # On a ridge the quadratic keeps promising a gain that never comes.
        promised = float(fit.gradient @ move) / 2
        if min(promised, fit.value - heights[step]) < tolerance:
            return fit
        heights.append(fit.value)
        move /= max(1, np.abs(move[np.flatnonzero(ring.free) >= CLUTTER]).max() / _LONGEST)
        rings = (fit.ring.moved(move / 3**k) for k in range(_SHORTENINGS))
        trials = (evaluated(each, sample, nodes) for each in rings)
        least = fit.value - _TABLE_ERROR * sample.weights.sum()
        better = next((trial for trial in trials if trial.value > least), None)
        if better is None:  # as at the limit of a parameter
            return fit
        moved = (better.ring.values - fit.ring.values)[ring.free]
        curvature = _bfgs(curvature, moved, fit.gradient - better.gradient)
        fit = better
    return fit._replace(converged=False)


def _bfgs(curvature: Array, moved: Array, drop: Array) -> Array:
    """Mend the curvature so that it gives the `drop` in the gradient over the last move."""
    if moved @ drop <= 0:  # the update would not be positive definite
        return curvature
    along = curvature @ moved
    gained = np.outer(drop, drop) / (moved @ drop)
    return curvature + gained - np.outer(along, along) / (moved @ along)
