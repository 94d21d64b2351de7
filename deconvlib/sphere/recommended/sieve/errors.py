r"""The error of the sieve's circle.

Let $u_i$ be the score of point i, $\Lambda$ the prior's precision, and H the curvature of the
log-likelihood plus $\Lambda$. A quantity with the gradient g moves by $v \cdot u_i$ when point i is
added, where $v = H^{-1} g$. So its variance is

$$\sum_i (v \cdot u_i)^2 + v^\top \Lambda v,$$

the first part from sampling and the second from what the data leave to the prior. Parameters that
the choice of model left at zero take part too, since the data may only have failed to see them.

If the model is right, the scores' outer product estimates H, and the variance is simply
$g^\top H^{-1} g$. But a mixture only approximates the noise, so we measure H from how the scores
change. Where that gives the larger variance we take it. Where it gives the smaller, as at an atom
that is sharper than any component, we take only what is beyond chance: with p parameters and n
points, the eigenvalues of an estimated matrix stray by a factor of about $(1 + \sqrt{p/n})^2$.
"""

from dataclasses import replace

import numpy as np

from deconvlib._arrays import Array
from deconvlib.sphere.recommended.sieve.binning import Sample
from deconvlib.sphere.recommended.sieve.likelihood import scores
from deconvlib.sphere.recommended.sieve.ring import ANGULAR, STRETCH, Ring

_ROUGHNESS = 2  # times that root, as the products of scores have heavier tails than normal ones
_STEP = 0.05  # of a standard error
_LEAST_CURVATURE = 1 / 2  # of the outer product's; less comes from a step off the edge of a ridge


def ring_errors(ring: Ring, sample: Sample) -> tuple[Array, Array]:
    """The two covariances of the radius and the centre: from sampling, and from the prior."""
    open_ = ring.free.copy()
    open_[STRETCH] = ring.shared
    open_[ANGULAR.start : ANGULAR.stop : 2] |= ring.arc
    ring = replace(ring, free=open_)
    nodes = ring.nodes_needed(sample.floor)
    ridge = ring.ridge[open_]
    each = scores(ring, sample, nodes)[1][:, open_]
    outer = each.T * sample.weights @ each

    # In these directions the outer product, with the prior, is the identity.
    axes = np.linalg.inv(np.linalg.cholesky(outer + np.diag(ridge)))
    falls = []
    for axis in axes:
        values = ring.values.copy()
        values[open_] += _STEP * axis
        moved = scores(replace(ring, values=values), sample, nodes)[1][:, open_]
        falls.append(sample.weights @ (each - moved) / _STEP + ridge * axis)
    curvature = axes @ np.transpose(falls)
    sizes, turn = np.linalg.eigh((curvature + curvature.T) / 2)
    sizes = np.maximum(sizes, _LEAST_CURVATURE)
    axes = turn.T @ axes
    by_chance = (1 + _ROUGHNESS * np.sqrt(open_.sum() / sample.weights.sum())) ** 2
    trusted = np.where(sizes > 1, np.sqrt(sizes * np.maximum(sizes / by_chance, 1)), sizes)
    inverse = axes.T / trusted @ axes

    # The centre includes the noise's mean, so it depends on the mixture too.
    v = inverse @ ring.geometry_slopes()
    return sample.sum_of_squares(each @ v), v.T * ridge @ v
