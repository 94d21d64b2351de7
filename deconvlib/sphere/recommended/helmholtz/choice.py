"""From the moments to a sphere and its error.

Round Gaussian noise gives the sphere, unless a wider law pays its price. The wider law always gives
the error, since the data may only have failed to see it. Near the optimum the fit is a regression,
so each residual of Q has a fixed pull on the sphere. Those of the points add up to the sampling
error, and those of the prior to the doubt, with the distance to the wider law's sphere.
"""

import numpy as np
from scipy.optimize import OptimizeResult

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere
from deconvlib.sphere.evidence import price
from deconvlib.sphere.recommended.helmholtz.equation import geometry, slopes
from deconvlib.sphere.recommended.helmholtz.moments import Moments, State
from deconvlib.sphere.recommended.scene import Scene
from deconvlib.sphere.recommended.solution import Solution

_NEARLY_GAUSSIAN = 0.03  # the prior's freedom under round Gaussian noise, which stands for zero
# The scatter, over the radius, at which six cumulants would say nothing of the noise's push.
_LOST = 0.44
_MAX_LEVERAGE = 0.9


def helmholtz_solution(scene: Scene) -> Solution:
    """Fit both laws of the noise, and keep the one that pays."""
    moments = Moments(scene)
    d = moments.d
    count = len(moments.means)
    unit = scene.spread
    pilot = scene.pilot.sphere.radius
    prior = moments.prior(1)

    def merit(fit: tuple[State, OptimizeResult]) -> float:
        """Q, unless the squared radius is negative, or points all round a centre got a flat."""
        square = geometry(fit[0].unknowns, d)[0]
        flat = not scene.one_sided and square > 4 * geometry(moments.start, d)[0]
        return 2 * fit[1].cost + (1e9 if square < 0 or flat else 0)

    narrow = moments.minimise(moments.start, moments.prior(_NEARLY_GAUSSIAN))
    # Under a law that is far from Gaussian, the narrow search may have run off. So the wide one
    # also starts from the pilot, with its scale for each axis.
    stretched = moments.start.copy()
    stretched[d + 2 : 2 * d + 2] += 2 * np.log(scene.pilot.scales / scene.pilot.scale)
    starts = narrow[0].unknowns, stretched
    wide = min((moments.minimise(start, prior) for start in starts), key=merit)
    # Under a prior, an unknown counts by the share of it that the data determine.
    added = np.trace(_solver(wide[1].jac)[:, :count] @ wide[1].jac[:count]) - (d + 1)
    round_gaussian = merit(narrow) - merit(wide) < price(max(added, 1))
    state, search = narrow if round_gaussian else wide

    (square,), center = np.split(geometry(state.unknowns, d), [1])
    radius = unit * np.sqrt(abs(square))
    gradients = unit * slopes(geometry, state.unknowns, d) * np.r_[unit / (2 * radius), np.ones(d)]
    pulls = gradients.T @ _solver(np.r_[search.jac[:count], prior])
    # Leaving a point out moves the fit further than its term shows, as it is also part of $V$.
    terms = state.whitener @ state.terms
    leverage = np.minimum(moments.shares * np.sum(terms**2, axis=0), _MAX_LEVERAGE)
    influence = pulls[:, :count] @ terms * np.sqrt(moments.shares) / (1 - leverage)
    runner_up = (wide[0].unknowns - state.unknowns) @ gradients
    # The cumulants past the sixth bear on a share of the correction that grows with the noise.
    # A negative squared radius says nothing of the true one.
    unknown = radius if square < 0 else (scene.scatter / pilot / _LOST) ** 6 * (pilot - radius)
    undetermined = np.c_[pulls[:, count:], runner_up, unknown * np.eye(d + 1, 1)]

    log_variances = state.unknowns[d + 2 : 2 * d + 2]
    if round_gaussian:
        log_variances = np.full(d, log_variances.mean())
    return Solution(
        method="helmholtz",
        sphere=Sphere(radius, moments.origin + unit * center, search.success and square > 0),
        # Six cumulants only approximate the noise. If Q shows that, the moments are less sure.
        sampling=max(1, 2 * wide[1].cost / count) * influence @ influence.T,
        doubt=undetermined @ undetermined.T,
        spare=max(moments.n - count, 1),
        noise_sd=unit * np.exp(log_variances / 2),
    )


def _solver(jacobian: Array) -> Array:
    """The least-squares inverse, with columns of very different sizes."""
    sizes = np.linalg.norm(jacobian, axis=0)
    return np.linalg.pinv(jacobian / sizes, 1e-15) / sizes[:, None]
