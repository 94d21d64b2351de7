r"""Let the data set the prior variance of each difference.

Give $d_j$ the variance $v_j = \tau + \tau_j$: a part that all share, for gentle change, and a part
of its own, for a peak or a jump. The fit spends $r_j$ degrees of freedom on $d_j$. If the variances
are right, $d_j^2 / v_j$ has mean $r_j$, and where the marginal likelihood is stationary the two
match. The update of Fellner and Schall, {eq}`intensity-likelihood-update`, multiplies a variance by
their ratio.

For dependent events, $d_j^2$ is first divided by its dispersion $\phi_j$, since noise alone makes
it that much larger. Then $\phi_j v_j$ is the prior variance, and $\phi (J + P)^{-1}$ the
covariance.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from deconvlib._arrays import Array
from deconvlib._compile import compiled
from deconvlib.poisson.recommended.banded import Factor, inverted, solved
from deconvlib.poisson.recommended.dependence import Dependence, InGroups, Noise, dispersion
from deconvlib.poisson.recommended.scoring import Posterior, Scoring

_SHARED_ROUNDS = 5  # with no local parts, so that these start from a sensible size
_ROUNDS = 22  # fixed, so that rounding cannot change when we stop
_ROUNDS_PER_DISPERSION = 3  # it changes slowly, and costs more than the rest of a round
_LAST_STEPS = 60  # of scoring, once the variances are set
_FASTEST = 10  # the most by which a round may change a variance


@dataclass(frozen=True)
class Tuning:
    """The constants that were tuned. `tests/benchmarks/intensity_tuning.py` varies each."""

    evidence: float = 1.7  # what the ratio for a local variance is divided by
    reach: float = 0.5  # of "near j", in degrees of freedom
    price: float = 4.0  # of a degree of freedom, in log-likelihood; BIC's at 3,000 events
    temperature: float = 4.0  # a lead of this much makes one order e times as heavy as another
    doubt: float = 8.0  # the band allows for variances this many times the fitted ones
    waves: float = 4.0  # and for this many half-waves across the knots that the fit leaves out
    busy: float = np.inf  # a first order with more degrees of freedom than this has no rivals


def smooth(
    scoring: Scoring, dependence: Dependence, tuning: Tuning
) -> tuple[Posterior, Array, Noise | Array | None]:
    r"""From a rough fit, alternate a step of scoring with an update of the variances.

    Also give the $\phi_j$, and the noise that they came from.
    """
    differences = scoring.differences
    # Rough, as a feature smoothed away may not return, yet too stiff for waves of period $2a$.
    typical = np.exp(differences.sums(np.log(differences.unit)) / np.bincount(differences.piece))
    shared = typical[differences.piece] / 3
    local = np.zeros(shared.size)
    phi = np.ones(shared.size)
    noise: Noise | Array | None = None
    fit = scoring.improve(scoring.at(scoring.likelihood.rough_start()), shared, steps=3)
    for done in range(_ROUNDS):
        v = fit.variances
        r = freedom(scoring, fit.factor, v)
        # In a sum *near* $j$, a value fades as it passes degrees of freedom.
        links = np.exp(-(r[1:] + r[:-1]) / (2 * tuning.reach)) * (np.diff(differences.piece) == 0)
        near = partial(_fading_sums, links)
        if dependence is not None and done % _ROUNDS_PER_DISPERSION == 0:
            masses = fit.top.masses
            noise = dependence.noise(masses) if isinstance(dependence, InGroups) else dependence
            phi = _dispersion(scoring, fit, noise, near)
        squares = fit.top.differences**2 / (phi * v)
        # $$\tau \leftarrow \tau\, \frac{\sum_j d_j^2 / \phi_j v_j^2}{\sum_j r_j / v_j}$$
        overall = differences.sums(squares / v) / differences.sums(r / v)
        shared = shared * overall.clip(1 / _FASTEST, _FASTEST)[differences.piece]
        # For $\tau_j$ the sums are near $j$, and a constant makes it die unless the data insist.
        local = local * (near(squares) / near(r) / tuning.evidence).clip(1 / _FASTEST, _FASTEST)
        if done == _SHARED_ROUNDS:
            local = shared / 2
        recent = fit.information if done % 2 else None
        fit = scoring.improve(fit.top, shared + local, information=recent)
    return scoring.improve(fit.top, fit.variances, _LAST_STEPS), phi, noise


def freedom(scoring: Scoring, factor: Factor, variances: Array) -> Array:
    r"""The degrees of freedom $r_j = 1 - \mathrm{Var}(d_j \mid \text{data}) / v_j$."""
    remaining = scoring.differences.rows.quadratic_forms(inverted(factor))
    return np.clip(1 - remaining / variances, 1e-12, 1)


def _dispersion(
    scoring: Scoring, fit: Posterior, noise: Noise | Array, near: Callable[[Array], Array]
) -> Array:
    """How much more the noise moves the differences near each $j$ than independent events would."""
    likelihood, differences = scoring.likelihood, scoring.differences

    def moved(draw: Array) -> Array:
        return differences.rows.matrix @ solved(fit.factor, draw) / np.sqrt(fit.variances)

    def received(counts: Array) -> Array:
        events = likelihood.received(counts, fit.top.masses)
        first = differences.first_spline
        return near(events[first] + events[first + differences.order])

    if isinstance(noise, Noise):
        return noise.dispersion(moved, pooled=near)
    # Copies are alike at every scale. For nearby sets of $m$, $\phi = \sum m^2 / \sum m$.
    return dispersion(received(noise), received(likelihood.seen.weight))


@compiled
def _fading_sums(links: Array, values: Array) -> Array:
    """Each value plus what reaches it from either side, through the `links` between neighbours."""
    sums = values.copy()
    from_left = from_right = 0.0
    for j in range(links.size):
        k = links.size - 1 - j
        from_left = links[j] * (from_left + values[j])
        from_right = links[k] * (from_right + values[k + 1])
        sums[j + 1] += from_left
        sums[k] += from_right
    return sums
