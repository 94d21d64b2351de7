"""The sieve likelihood in the plane: grow the model of `ring` for as long as it pays.

It starts from uniform angles and round Gaussian noise. Score tests say which harmonics to free,
and whether the noise is wider along one axis. Components are then added to the noise one at a
time, shared by the two axes unless the data show that they differ.
"""

from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
from scipy import special

from deconvlib._arrays import Array
from deconvlib.sphere.binning import Sample, binned
from deconvlib.sphere.classical import Sphere
from deconvlib.sphere.densities import ANGLES, CircularDensity
from deconvlib.sphere.pilot import Pilot
from deconvlib.sphere.points import subsample
from deconvlib.sphere.ring import (
    ANGULAR,
    CENTER,
    CLUTTER,
    HALF_ARC,
    MIDDLE,
    NOISE,
    ORDER,
    RADIUS,
    STRETCH,
    Ring,
    angular_basis,
    scores,
)
from deconvlib.sphere.solution import Solution

MAX_COMPONENTS = 5
_PRICE = 4.5  # of a parameter, in twice the log-likelihood: between AIC's and BIC's
_NO_CLUTTER = -16.0  # as a logit
_SCORE = attrgetter("criterion")
_GROUPS = [[STRETCH]] + [[k, k + 1] for k in range(ANGULAR.start, ANGULAR.stop, 2)]


@dataclass(frozen=True, eq=False)
class _Fit:
    ring: Ring
    log_likelihood: float
    information: Array
    criterion: float


def _ridge(ring: Ring) -> Array:
    """A faint prior on all but the geometry, which keeps weakly determined parameters finite."""
    precision = np.full(ring.values.size, 0.05)
    precision[:STRETCH] = 1e-12
    if ring.arc:  # high Legendre terms could otherwise pile the angles up at an end
        precision[ANGULAR] = 0.3 * np.arange(1, ORDER + 1).repeat(2) ** 2
    return precision


def _within_limits(ring: Ring, values: Array) -> Ring:
    values = values.copy()
    values[RADIUS] = max(values[RADIUS], 0.05)
    values[HALF_ARC] = np.clip(values[HALF_ARC], 1e-4, np.pi)
    values[CLUTTER] = np.clip(values[CLUTTER], _NO_CLUTTER, 2)
    values[STRETCH] = np.clip(values[STRETCH], -1.5, 1.5)
    values[NOISE] = np.clip(values[NOISE].reshape(-1, 3), [-12, -10, -5], [12, 10, 2.3]).ravel()
    return replace(ring, values=values)


def maximise(ring: Ring, sample: Sample, *, steps: int = 20, final: bool = False) -> _Fit:
    """Quasi-Newton steps, restarted now and then from the outer product of the scores."""
    free, ridge, n = ring.free, _ridge(ring), sample.weights.sum()

    def evaluate(ring: Ring, nodes: int) -> tuple[float, Array, Array]:
        value, each = scores(ring, sample, nodes)
        each, pull = each[:, free], (ridge * ring.values)[free]
        return value - pull @ ring.values[free] / 2, sample.weights @ each - pull, each

    def outer_product(each: Array) -> Array:
        return each.T * sample.weights @ each + np.diag(ridge[free])

    nodes, since_restart, tolerance = 0, 0, 0.01 if final else 0.15 * sample.excess
    for _ in range(steps):
        if not 0.9 * ring.nodes_needed(sample.floor) <= nodes:
            nodes = int(1.1 * ring.nodes_needed(sample.floor))
            value, gradient, each = evaluate(ring, nodes)
        if since_restart % 8 == 0:
            curvature = outer_product(each)
        move = np.linalg.solve(curvature, gradient)
        if gradient @ move < 2 * tolerance:
            break
        move /= max(1, np.abs(move[np.flatnonzero(free) >= CLUTTER]).max() / 1.5)
        for _ in range(6):
            values = ring.values.copy()
            values[free] += move
            trial = _within_limits(ring, values)
            state = evaluate(trial, nodes)
            if state[0] > value - 3e-7 * n:  # the tables make the likelihood that rough
                break
            move /= 3
        else:
            if since_restart % 8 == 0:
                break
            since_restart = 0
            continue
        moved, drop = (trial.values - ring.values)[free], gradient - state[1]
        if moved @ drop > 0:
            along = curvature @ moved
            curvature += np.outer(drop, drop) / (moved @ drop) - np.outer(along, along) / (
                moved @ along
            )
        ring, (value, gradient, each), since_restart = trial, state, since_restart + 1
    return _Fit(ring, value, outer_product(each), free.sum() * _PRICE * sample.excess - 2 * value)


def _promising(ring: Ring, sample: Sample) -> Array:
    """The free parameters, joined by each harmonic or stretch whose score test beats its price."""
    each = scores(ring, sample, ring.nodes_needed(sample.floor), every_harmonic=True)[1]
    information = each.T * sample.weights @ each + np.diag(_ridge(ring))
    gradient, price = (
        sample.weights @ each - _ridge(ring) * ring.values,
        np.log(sample.weights.sum()),
    )

    def gain(free: Array) -> float:
        move = np.linalg.solve(information[np.ix_(free, free)], gradient[free])
        return gradient[free] @ move - price * free.sum()

    free, positions = ring.free, np.arange(ring.free.size)
    groups = [group[: 1 if ring.arc else 2] for group in _GROUPS[0 if ring.shared else 1 :]]
    while options := [free | np.isin(positions, g) for g in groups if not free[g[0]]]:
        best = max(options, key=gain)
        if gain(best) < gain(free) + 2:
            break
        free = best
    return free


def _freed_by_score_tests(fit: _Fit, sample: Sample) -> _Fit:
    """Free what promises to pay and refit, for as long as it does pay."""
    for _ in range(4):
        free = _promising(fit.ring, sample)
        if free.sum() == fit.ring.free.sum():
            break
        larger = maximise(replace(fit.ring, free=free), sample)
        if larger.criterion >= fit.criterion:
            break
        fit = larger
    return fit


def _with_noise(ring: Ring, noise: Array) -> Ring:
    """The first component's logit and mean stay fixed, as the others and the centre cover them."""
    free = np.ones(noise.shape, dtype=bool)
    free[:, 0, :2] = False
    values = np.r_[ring.values[: NOISE.start], noise.ravel()]
    return Ring(values, np.r_[ring.free[: NOISE.start], free.ravel()], ring.arc, len(noise) == 1)


def _splits(ring: Ring) -> list[Ring]:
    """The component that holds the most variance, split by location and split by scale."""
    noise, axes = ring.noise, np.arange(len(ring.noise))
    widest = np.argmax(noise[..., 0] + 1.5 * noise[..., 2], axis=1)
    parent, sd = noise[axes, widest], np.exp(noise[axes, widest, 2])
    rings = []
    # Each child as (log share, shift in sds, log of its relative sd).
    for children in (
        [(-0.6, -0.7, -0.5), (-0.8, 0.85, -0.4)],
        [(-0.25, 0, -0.35), (-1.5, 0, 0.55)],
    ):
        stay, leave = (parent + np.c_[0 * sd + a, b * sd, 0 * sd + c] for a, b, c in children)
        larger = np.concatenate([noise, leave[:, None]], axis=1)
        larger[axes, widest] = stay
        rings.append(_with_noise(ring, larger))
    return rings


def _unshared(ring: Ring) -> Ring:
    stretch = ring.values[STRETCH] * np.array([[1], [-1]])
    noise = ring.noise.repeat(2, axis=0)
    noise[..., 1] *= np.exp(stretch)
    noise[..., 2] += stretch
    ring = _with_noise(ring, noise)
    ring.values[STRETCH], ring.free[STRETCH] = 0, False
    return ring


def _grow(fit: _Fit, sample: Sample) -> tuple[_Fit, Array]:
    """Add components for as long as they pay. Also say how far off the runner-up's sphere is."""
    while True:
        rival = min((maximise(ring, sample, steps=5) for ring in _splits(fit.ring)), key=_SCORE)
        if rival.log_likelihood > fit.log_likelihood + 2 * sample.excess:
            rival = maximise(rival.ring, sample)
            if rival.ring.shared and _unsharing_promises(rival, fit, sample):
                rival = min(rival, maximise(_unshared(rival.ring), sample), key=_SCORE)
        doubt = _geometry(rival.ring) - _geometry(fit.ring)
        if rival.criterion >= fit.criterion:
            return fit, doubt
        fit = rival
        if fit.ring.noise.shape[1] == MAX_COMPONENTS:
            return fit, doubt


def _unsharing_promises(rival: _Fit, fit: _Fit, sample: Sample) -> bool:
    """Whether a single step towards separate laws gains a fair part of their price."""
    trial = maximise(_unshared(rival.ring), sample, steps=1)
    return trial.criterion - 2 * max(trial.log_likelihood - rival.log_likelihood, 0) < min(
        rival.criterion, fit.criterion
    )


def _first_rings(inliers: Array, radius: float, clutter: float) -> list[Ring]:
    """Round Gaussian noise and even angles: on the circle, on an arc, or both if in doubt."""
    angles = np.sort(np.arctan2(inliers[:, 1], inliers[:, 0]))
    gaps = np.diff(angles, append=angles[0] + 2 * np.pi)
    # The widest gap is judged against those beside it, as the angles may merely be sparse there.
    count, gap, rings = len(gaps) // 16 + 2, gaps.max(), []
    beside = np.roll(gaps, count - gaps.argmax())[: 2 * count + 1].sum() - gap
    clear = gap > (np.log(len(gaps)) + 3) * beside / (2 * count)
    for arc in [False] if not clear else [True] if gap > 1 else [False, True]:
        values, free = np.zeros(NOISE.start), np.zeros(NOISE.start, dtype=bool)
        values[RADIUS], values[HALF_ARC] = radius, np.pi
        if arc:
            opposite = angles[gaps.argmax()] + gap / 2
            low, high = np.quantile((angles - opposite) % (2 * np.pi), [0.01, 0.99])
            values[MIDDLE], values[HALF_ARC] = opposite + (low + high) / 2, (high - low) / 2
        values[CLUTTER] = special.logit(clutter) if clutter else _NO_CLUTTER
        free[:MIDDLE], free[MIDDLE:CLUTTER], free[CLUTTER] = True, arc, clutter > 0
        rings.append(_with_noise(Ring(values, free, arc, True), np.zeros((1, 1, 3))))
    return rings


def sieve_solution(z: Array, pilot: Pilot, scatter: float) -> tuple[Solution, bool]:
    """The chosen model's solution, and whether its noise is still round and Gaussian."""
    origin, radius = pilot.sphere.center, pilot.sphere.radius / scatter
    inliers = (pilot.inliers(subsample(z, 5000)) - origin) / scatter
    sample = binned((z - origin) / scatter, inliers, radius)
    rings = _first_rings(inliers, radius, pilot.clutter)
    fits = [_freed_by_score_tests(maximise(ring, sample), sample) for ring in rings]
    # A deep valley looks much like a gap, so the arc has to fit clearly better than the circle.
    fit = max(fits, key=lambda fit: fit.log_likelihood - 5 * fit.ring.arc)
    grown, doubt = _grow(fit, sample)
    if grown is not fit:
        fit = _freed_by_score_tests(grown, sample)
    fit = maximise(fit.ring, sample, final=True)

    ring, free = fit.ring, fit.ring.free
    # The centre includes the noise's mean, so its error follows by the delta method.
    steps = 1e-6 * np.eye(free.size)[free]
    slopes = np.array([_geometry(ring, step) - _geometry(ring, -step) for step in steps]) / 2e-6
    covariance = slopes.T @ np.linalg.solve(fit.information, slopes) + np.outer(doubt, doubt)
    radius, *center = scatter * _geometry(ring)
    shares, means, sds = ring.mixtures(sample.floor)
    blur = sample.floor**2 if len(sample.points) != len(z) else 0
    variance = (
        np.sum(shares * (sds**2 + means**2), axis=1) - np.sum(shares * means, axis=1) ** 2 - blur
    )
    u = ((ANGLES - ring.values[MIDDLE] + np.pi) % (2 * np.pi) - np.pi) / ring.values[HALF_ARC]
    density = special.softmax(
        np.where(
            abs(u) <= 1 + 1e-3, angular_basis(u.clip(-1, 1), ring.arc) @ ring.values[ANGULAR], -1e9
        )
    )
    # The model was chosen on the same points, and a mixture only approximates the noise.
    caution = (1.05 + (10 + free.sum()) / len(z)) * (1.15 if means.shape[1] > 1 else 1)
    solution = Solution(
        "sieve",
        Sphere(radius, origin + center),
        (scatter * caution) ** 2 * covariance,
        max(len(z) - free.sum(), 1),
        scatter * np.sqrt(np.maximum(variance, 0)),
        means.shape[1],
        float(special.expit(ring.values[CLUTTER])) if free[CLUTTER] else 0.0,
        CircularDensity(density),
    )
    return solution, means.shape[1] == 1 and not free[STRETCH]


def _geometry(ring: Ring, nudge: Array | float = 0) -> Array:
    ring = replace(ring, values=ring.values + nudge)
    shares, means, _ = ring.mixtures(0)
    return np.r_[ring.values[RADIUS], ring.values[CENTER] + np.sum(shares * means, axis=1)]
