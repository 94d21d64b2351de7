"""From the moments to a sphere and its error.

Round Gaussian noise gives the sphere, unless a wider law pays its price. The wider law always gives
the error, since the data may only have failed to see it. Near the optimum the fit is a regression,
so each residual of Q has a fixed pull on the sphere. Those of the points add up to the sampling
error, and those of the prior to the doubt, with the distance to the wider law's sphere.

A noisy cap is not near any one optimum: a small sphere and a flat may both fit. There we also
*profile* Q, minimising it at each of a range of curvatures.
"""

import numpy as np

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere
from deconvlib.sphere.points import lengths
from deconvlib.sphere.recommended.helmholtz.equation import center_of, curvature_of, slopes
from deconvlib.sphere.recommended.helmholtz.moments import Moments, Optimum, solver
from deconvlib.sphere.recommended.scene import Scene
from deconvlib.sphere.recommended.solution import Profile, Solution, price

# In units of one over the points' spread: a flat, caps, a whole sphere, and one lost in its noise.
_CURVATURES = np.array([0, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 1.15, 1.5, 2.2, 4])
_REJECTED = 16  # a rise in Q that no level of confidence in use would accept
_ACCEPTED = 2  # one that every level would
_SAME = 0.03  # two curvatures this close belong to one optimum
_MAX_LEVERAGE = 0.9


def helmholtz_solution(scene: Scene, weights: Array, scatter: float, *, weak: bool) -> Solution:
    """If the radius may be `weak`ly determined, also start from a flat, and profile."""
    moments = Moments(scene, weights, scatter, weak=weak)
    d = moments.d
    count = len(moments.means)
    narrow_prior = moments.prior(round_gaussian=True)
    wide_prior = moments.prior(round_gaussian=False)
    starts = [moments.start, moments.flat_start()] if weak else [moments.start]
    narrows = [moments.minimise(start, narrow_prior) for start in starts]
    if abs(_curvature(narrows[0], d) - _curvature(narrows[-1], d)) < _SAME:
        narrows = narrows[:1]
    wides = [moments.minimise(narrow.state.unknowns, wide_prior) for narrow in narrows]
    if not weak:  # under a law that is far from Gaussian, the narrow search may have run off
        again = moments.minimise(moments.start, wide_prior)
        wides = [min(wides[0], again, key=lambda optimum: _merit(optimum, d))]
        if not scene.one_sided:  # points all round a centre are no flat, however low its Q
            least = abs(curvature_of(moments.start, d)) / 2
            wides = [again] if _curvature(wides[0], d) < least else wides
            narrows = wides if _curvature(narrows[0], d) < least else narrows
    # A flat can mimic any blob, so it may supply the answer only for a cap.
    eligible = len(narrows) if scene.one_sided else 1
    narrow = _preferred(narrows[:eligible], d)
    wide = _preferred(wides[:eligible], d)
    # Under a prior, an unknown counts by the share of it that the data determine.
    added = np.trace(solver(wide.jacobian)[:, :count] @ wide.jacobian[:count]) - (d + 2)
    gain = _merit(narrow, d) - _merit(wide, d)
    round_gaussian = narrow is not wide and gain < price(max(added, 1))
    best = narrow if round_gaussian else wide
    state = best.state

    curvature = curvature_of(state.unknowns, d)
    radius = float(1 / abs(curvature))
    by_radius = -np.sign(curvature.real) * radius**2 * slopes(curvature_of, state.unknowns, d)
    gradients = np.c_[by_radius, slopes(center_of, state.unknowns, d)]
    pulls = moments.unit * gradients.T @ solver(moments.jacobian(state, wide_prior))
    center = moments.origin + moments.unit * center_of(state.unknowns, d)
    terms = state.terms @ state.whitener.T
    # Leaving a point out moves the fit further than its term shows, as it is also part of V.
    leverage = np.minimum(moments.shares * lengths(terms) ** 2, _MAX_LEVERAGE)
    influence = terms @ pulls[:, :count].T * (np.sqrt(moments.shares) / (1 - leverage))[:, None]
    undetermined = pulls[:, count:-1]
    if not weak:  # else the profile says how far off the other law's sphere is
        runner_up = moments.unit * (wide.state.unknowns - state.unknowns) @ gradients
        undetermined = np.c_[undetermined, runner_up]
    if curvature.imag:  # a negative squared radius, which says nothing of the true one
        undetermined = np.c_[undetermined, moments.unit * radius * np.eye(d + 1, 1)]

    # Six cumulants only approximate the noise. If Q shows that, the moments are as much less sure.
    excess = max(1, min(optimum.state.objective for optimum in wides) / count)
    log_variances = state.unknowns[d + 2 : 2 * d + 2]
    if round_gaussian:
        log_variances = np.full(d, log_variances.mean())
    return Solution(
        method="helmholtz",
        sphere=Sphere(moments.unit * radius, center),
        sampling=excess * influence.T @ influence,
        doubt=undetermined @ undetermined.T,
        spare=max(moments.n - count, 1),
        noise_sd=moments.unit * np.exp(log_variances / 2),
        converged=best.converged and curvature.imag == 0,
        profile=_profile(moments, wide_prior, wides, radius, excess) if weak else None,
    )


def _preferred(optima: list[Optimum], d: int) -> Optimum:
    """The one from the pilot, unless the one from the flat pays for the choice."""
    first, last = optima[0], optima[-1]
    return last if _merit(first, d) - _merit(last, d) > price(1) else first


def _curvature(optimum: Optimum, d: int) -> float:
    return float(abs(curvature_of(optimum.state.unknowns, d)))


def _merit(optimum: Optimum, d: int) -> float:
    """Q, unless the squared radius has come out negative."""
    real = curvature_of(optimum.state.unknowns, d).imag == 0
    return optimum.state.objective + (0 if real else _REJECTED)


def _profile(
    moments: Moments, prior: Array, optima: list[Optimum], radius: float, excess: float
) -> Profile:
    """Walk both ways from each optimum, and up from the flat, until Q rejects the curvature."""
    d = moments.d
    found = {_curvature(optimum, d): optimum.state.objective for optimum in optima}
    lowest = min(found.values())

    def walk(unknowns: Array, curvatures: Array) -> None:
        unknowns = np.r_[np.copysign(1, unknowns[0]) * unknowns[: d + 2], unknowns[d + 2 :]]
        for curvature in curvatures:
            known = found.get(curvature, np.inf)
            if known < lowest + _ACCEPTED:
                continue
            state = moments.minimise(unknowns, prior, curvature).state
            found[curvature] = min(known, state.objective)
            unknowns = state.unknowns
            if state.objective > min(lowest + excess * _REJECTED, known - _ACCEPTED):
                break  # or another walk has been this way, and did as well

    for optimum in optima:
        own = _curvature(optimum, d)
        if optimum.state.objective < lowest + excess * _REJECTED:
            walk(optimum.state.unknowns, _CURVATURES[own > _CURVATURES][::-1])
            walk(optimum.state.unknowns, _CURVATURES[own < _CURVATURES])
    walk(moments.flat_start(), _CURVATURES)
    curvatures, objectives = np.array(sorted(found.items())).T
    return Profile(radius * curvatures, np.sqrt((objectives - objectives.min()) / excess))
