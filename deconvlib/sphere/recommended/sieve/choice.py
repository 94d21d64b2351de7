"""The sieve likelihood in the plane: grow the model of `ring` for as long as it pays its `price`.

It starts from uniform angles and round Gaussian noise. Score tests say which harmonics to free,
and whether the noise is wider along one axis. Components are then added to the noise one at a
time, shared by the two axes unless the data show that they differ.
"""

from dataclasses import replace
from typing import TypeAlias

import numpy as np
from scipy import special

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere
from deconvlib.sphere.points import in_bulk
from deconvlib.sphere.recommended.scene import Scene
from deconvlib.sphere.recommended.sieve.ascent import RingFit, maximise
from deconvlib.sphere.recommended.sieve.binning import Sample, binned
from deconvlib.sphere.recommended.sieve.errors import ring_errors
from deconvlib.sphere.recommended.sieve.likelihood import scores
from deconvlib.sphere.recommended.sieve.ring import ANGULAR, CLUTTER, STRETCH, Ring
from deconvlib.sphere.recommended.solution import Solution, price

Arc: TypeAlias = tuple[float, float] | None

MAX_COMPONENTS = 5
_ROUNDS_OF_FREEING = 4
_TRIAL_STEPS = 5  # show which way of splitting a component is the better, and whether it may pay
_WORTH_TRYING = price(3) / 3  # a gain below it will not grow to pay for a component
_FINAL_STEPS = 60
_CLEAR_GAP = 1  # radian; a narrower one might be a deep valley of the density
_HARMONICS = [[k, k + 1] for k in range(ANGULAR.start, ANGULAR.stop, 2)]


def sieve_solution(scene: Scene, weights: Array, scatter: float) -> Solution:
    """Fit in units of the pilot's radial `scatter`, which is given as a share of its radius."""
    pilot = scene.pilot
    origin = pilot.sphere.center
    unit = scatter * pilot.sphere.radius
    inliers = (scene.inliers - origin) / unit
    sides = np.ptp(pilot.box, axis=0)
    if pilot.in_doubt:  # a tail that lies outside the box would get the clutter's density for free
        sides = np.maximum(sides, np.ptp(scene.z[in_bulk(scene.z)], axis=0))
    area = float(np.prod(sides / unit))
    points = scene.z - origin
    points /= unit
    sample = binned(points, weights, scene.few, inliers, area, scene.pixel / unit)

    arcs = _likely_arcs(inliers)
    fit, runner_up = _search(sample, 1 / scatter, pilot.clutter or pilot.in_doubt, arcs)
    if pilot.in_doubt:
        clean = _search(sample, 1 / scatter, 0, arcs)
        if _profit(fit, clean[0], sample) <= 0:
            fit, runner_up = clean
    fit = maximise(fit.ring, sample, steps=_FINAL_STEPS, final=True)

    ring = fit.ring
    radius, *center = unit * ring.geometry()
    sampling, doubt = ring_errors(ring, sample)
    shares, means, sds = ring.mixtures(sample.floor)
    variances = np.sum(shares * (sds**2 + means**2), axis=1) - np.sum(shares * means, axis=1) ** 2
    clutter = special.expit(ring.values[CLUTTER])
    if not ring.free[CLUTTER]:  # only wild rows count
        wild = 1 - replace(pilot, clutter=0).on_sphere(origin + unit * sample.points)
        clutter = np.average(wild, weights=sample.weights)
    return Solution(
        method="sieve",
        sphere=Sphere(radius, origin + center),
        sampling=unit**2 * sampling,
        doubt=unit**2 * (doubt + np.outer(runner_up, runner_up)),
        spare=max(weights.sum() - ring.free.sum(), 1),
        noise_sd=unit * np.sqrt(np.maximum(variances - sample.blur**2, 0)),
        converged=fit.converged,
        noise_components=means.shape[1],
        clutter=float(clutter),
        density=ring.density(),
    )


def _search(
    sample: Sample, radius: float, clutter: float, arcs: list[Arc]
) -> tuple[RingFit, Array]:
    """The model that pays, and how far off the runner-up's sphere is."""
    rings = [Ring.simplest(radius, clutter, arc) for arc in arcs]
    fit, *others = (_freed_by_score_tests(maximise(ring, sample), sample) for ring in rings)
    if others and _gain(others[0], fit, sample) > price(2):  # for the arc's two ends
        fit = others[0]
    grown, runner_up = _grow(fit, sample)
    return fit if grown is fit else _freed_by_score_tests(grown, sample), runner_up


def _gain(larger: RingFit, smaller: RingFit, sample: Sample) -> float:
    return 2 * (larger.log_likelihood - smaller.log_likelihood) / sample.excess


def _profit(larger: RingFit, smaller: RingFit, sample: Sample) -> float:
    """The gain, less the price of the added parameters."""
    added = larger.ring.free.sum() - smaller.ring.free.sum()
    return _gain(larger, smaller, sample) - price(max(added, 1))


def _likely_arcs(inliers: Array) -> list[Arc]:
    """None for the whole circle, or the middle and half-length of an arc, or both if in doubt."""
    angles = np.sort(np.arctan2(inliers[:, 1], inliers[:, 0]))
    gaps = np.diff(angles, append=angles[0] + 2 * np.pi)
    gap = gaps.max()
    # The widest gap is judged against those beside it, as the angles may merely be sparse there.
    # Of n even gaps, the widest is above log n + 3 times their mean once in twenty.
    count = len(gaps) // 16 + 2
    beside = np.roll(gaps, count - gaps.argmax())[: 2 * count + 1].sum() - gap
    if gap <= (np.log(len(gaps)) + 3) * beside / (2 * count):
        return [None]
    opposite = angles[gaps.argmax()] + gap / 2
    low, high = np.quantile((angles - opposite) % (2 * np.pi), [0.01, 0.99])
    arc = opposite + (low + high) / 2, (high - low) / 2
    return [arc] if gap > _CLEAR_GAP else [None, arc]


def _freed_by_score_tests(fit: RingFit, sample: Sample) -> RingFit:
    """Free what promises to pay and refit, for as long as it does pay."""
    for _ in range(_ROUNDS_OF_FREEING):
        free = _promising(fit.ring, sample)
        if free.sum() == fit.ring.free.sum():
            break
        larger = maximise(replace(fit.ring, free=free), sample)
        if _profit(larger, fit, sample) <= 0:
            break
        fit = larger
    return fit


def _promising(ring: Ring, sample: Sample) -> Array:
    """The free parameters, joined by each harmonic or stretch whose score test beats its price."""
    each = scores(ring, sample, ring.nodes_needed(sample.floor), every_harmonic=True)[1]
    information = each.T * sample.weights @ each + np.diag(ring.ridge)
    gradient = sample.weights @ each - ring.ridge * ring.values

    def gain(free: Array) -> float:
        move = np.linalg.solve(information[free][:, free], gradient[free])
        return gradient[free] @ move / sample.excess

    free = ring.free
    groups = [pair[:1] if ring.arc else pair for pair in _HARMONICS] + [[STRETCH]] * ring.shared
    masks = [np.bincount(group, minlength=free.size) > 0 for group in groups]
    while masks := [mask for mask in masks if not np.any(free & mask)]:
        profits = [gain(free | mask) - price(mask.sum()) for mask in masks]
        if max(profits) < gain(free):
            break
        free = free | masks[np.argmax(profits)]
    return free


def _grow(fit: RingFit, sample: Sample) -> tuple[RingFit, Array]:
    """Add components for as long as they pay. Also say how far off the runner-up's sphere is."""
    if sample.blur:  # in a large sample, a score test can say that no trial would pay
        promise, runner_up = probe(fit.ring, sample)
        if promise < _WORTH_TRYING:
            return fit, runner_up
    while True:
        trials = [maximise(ring, sample, steps=_TRIAL_STEPS) for ring in fit.ring.splits()]
        rival = max(trials, key=lambda trial: trial.log_likelihood)
        if _gain(rival, fit, sample) > _WORTH_TRYING:
            rival = _unshared_if_it_pays(maximise(rival.ring, sample), sample)
        runner_up = rival.ring.geometry() - fit.ring.geometry()
        if _profit(rival, fit, sample) <= 0:
            return fit, runner_up
        fit = rival
        if fit.ring.noise.shape[1] == MAX_COMPONENTS:
            return fit, runner_up


def probe(ring: Ring, sample: Sample) -> tuple[float, Array]:
    """A score test of further components: what they would gain, and how far the sphere would move.

    It needs a large sample, where it saves most of the fit's time if the noise is Gaussian.
    """
    probed, added = ring.probed()
    free = probed.free
    each = scores(probed, sample, probed.nodes_needed(sample.floor))[1][:, free]
    ridge = np.where(added, 0, probed.ridge)[free]
    gradient = sample.weights @ each - ridge * probed.values[free]
    information = each.T * sample.weights @ each + np.diag(ridge)
    own = ~added[free]
    move = np.linalg.solve(information, gradient)
    move[own] -= np.linalg.solve(information[own][:, own], gradient[own])  # needs no new component
    return gradient @ move / sample.excess, move @ probed.geometry_slopes()


def _unshared_if_it_pays(fit: RingFit, sample: Sample) -> RingFit:
    """Give each axis a law of its own. One step that gains under half the price ends the try."""
    if not fit.ring.shared:
        return fit
    trial = maximise(fit.ring.unshared(), sample, steps=1)
    if _profit(trial, fit, sample) + _gain(trial, fit, sample) < 0:
        return fit
    trial = maximise(trial.ring, sample)
    return trial if _profit(trial, fit, sample) > 0 else fit
