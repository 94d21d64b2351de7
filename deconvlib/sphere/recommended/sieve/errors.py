r"""The error of the sieve's circle.

It follows {eq}`sphere-likelihood-expansion`, where $u_i$ is the score of point $i$, $\Lambda$ the
prior's precision, and $H$ the curvature of the log-likelihood plus $\Lambda$. Parameters that the
choice of model left at zero take part too, since the data may only have failed to see them.

If the model is right, the scores' outer product estimates $H$. But a mixture only approximates the
noise, so we measure $H$ from how the scores change. At an atom it is far the larger.
"""

from dataclasses import replace

import numpy as np

from deconvlib._arrays import Array
from deconvlib.sphere.recommended.sieve.ascent import RingFit, evaluated, outer_product
from deconvlib.sphere.recommended.sieve.binning import Sample
from deconvlib.sphere.recommended.sieve.ring import RADIUS, SERIES, STRETCH, TERMS, Ring

_STEP = 0.05  # of a standard error
_MOVE_ERROR = 1 / 2  # of the move by which the floor and the prior are taken back
_LEAST_CURVATURE = 1 / 2  # of the outer product's; less comes from a step off the edge of a ridge


def ring_errors(ring: Ring, sample: Sample) -> tuple[Array, Array, Array]:
    """The covariances of (radius, centre) from sampling and from doubt, and a move to add."""
    harmonics = ring.free[SERIES].sum()
    ring = replace(ring, free=ring.free.copy())
    ring.free[STRETCH] = ring.shared
    ring.free[SERIES][: TERMS // 2] |= ring.arc
    nodes = ring.nodes_needed(sample.floor)
    ridge = ring.ridge[ring.free]
    top = evaluated(ring, sample, nodes)

    # In these directions the outer product, with the prior, is the identity.
    axes = np.linalg.inv(np.linalg.cholesky(outer_product(top.scores, sample, ridge)))
    falls = np.array([_fall(top, _STEP * axis, sample, nodes) for axis in axes])
    curvature = axes @ falls.T / _STEP
    sizes, turn = np.linalg.eigh((curvature + curvature.T) / 2)
    turned = turn.T @ axes
    # With $v = H^{-1} g$, a quantity with the gradient $g$ has the variance
    # $$\sum_i (v \cdot u_i)^2 + v^\top \Lambda v.$$
    g = ring.geometry_slopes(ring.free)
    v = turned.T / sizes.clip(_LEAST_CURVATURE) @ turned @ g
    doubt = v.T * ridge @ v
    rows = sample.rows or sample  # binning blurs the points, but nothing in that is random
    pulls = evaluated(ring, rows, nodes).scores @ v
    least = _least_variances(ring, sample, axes @ g) - np.diag(doubt)
    pulls *= np.sqrt(np.maximum(1, least / (rows.weights @ pulls**2 + 1e-100)))
    # Each fitted harmonic may take up one of the noise's $2n$ degrees of freedom, and that share of
    # its push $\sigma^2/2R$. One ring cannot show so small a bias, but the mean of a hundred does.
    doubt[0, 0] += (harmonics / (2 * sample.weights.sum()) / (2 * ring.values[RADIUS])) ** 2
    # Noise that is sharper than the floor is fitted too wide, and that moves the circle by the
    # floor or by its square. The slope in the floor then overstates the move by a factor 1 or 2.
    move = np.zeros(3)
    if rows is sample:
        lowered = evaluated(ring, replace(sample, floor=(1 - _STEP) * sample.floor), nodes)
        move = 3 / 4 * (lowered.gradient - top.gradient) @ v / _STEP
    # The prior on the stretch also keeps a quiet axis too wide. One Newton step takes that back.
    move += (ridge * ring.values[ring.free] * (np.flatnonzero(ring.free) == STRETCH)) @ v
    doubt += _MOVE_ERROR**2 * np.outer(move, move)
    sampling = pulls.T * rows.weights @ pulls
    # These moves follow slopes, which fail once the errors reach half of the radius.
    move /= 1 + np.trace(sampling + doubt) / (ring.values[RADIUS] / 2) ** 2
    return sampling, doubt, move


def _fall(top: RingFit, step: Array, sample: Sample, nodes: int) -> Array:
    """The fall of the gradient over a `step`, had the log-likelihood stayed quadratic.

    Points exactly on an atom have no score, so a step that the scores call short may be long.
    """
    values = top.ring.values.copy()
    values[top.ring.free] += step
    fall = top.gradient - evaluated(replace(top.ring, values=values), sample, nodes).gradient
    return 4 * _fall(top, step / 4, sample, nodes) if fall @ step > _STEP else fall


def _least_variances(ring: Ring, sample: Sample, slopes: Array) -> Array:
    """The variances by the outer product alone, less what the floor explains.

    The circle follows a point that stands alone, or a few that line up by chance. Their scores are
    then small beside their curvature, but that is no sign of precision. It is one only where the
    floor holds a component wider than its points, and by the ratio of its variance to theirs.
    """
    narrowest = ring.mixtures(sample.floor)[2].min()
    own_share = 1 - (sample.floor / narrowest) ** 2
    spare_share = 1 - ring.free.sum() / sample.weights.sum()  # a noisy inverse is too large
    return own_share**2 * spare_share * np.sum(slopes**2, axis=0)
