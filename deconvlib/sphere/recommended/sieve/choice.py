"""Grow the model for as long as it pays its price.

It starts from uniform angles and round Gaussian noise. Score tests say how many harmonics to
free, and whether the noise is wider along one axis. Components are then added to the noise one at a
time, shared by the two axes unless the data show that they differ. Unless the pilot was sure of
some clutter, the model is grown without any, and again with it if that may pay.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere
from deconvlib.sphere.evidence import ONE_SIDED, price, regress, tamed
from deconvlib.sphere.points import unit_vectors
from deconvlib.sphere.recommended.scene import Scene
from deconvlib.sphere.recommended.sieve.ascent import RingFit, maximise, outer_product
from deconvlib.sphere.recommended.sieve.binning import Sample, binned
from deconvlib.sphere.recommended.sieve.errors import ring_errors
from deconvlib.sphere.recommended.sieve.likelihood import TRACE, scores
from deconvlib.sphere.recommended.sieve.ring import (
    CLUTTER,
    EXTRA,
    MIDDLE,
    RADIUS,
    SERIES,
    STRETCH,
    Ring,
)
from deconvlib.sphere.recommended.solution import Solution

MAX_COMPONENTS = 5
_TRIAL_STEPS = 5  # show which way of splitting a component is the better, and whether it may pay
_FINAL_STEPS = 60
_SOME_CLUTTER = 0.05  # to start from; 0.02 does as well
_LEAST_UNIT = 1e-3  # of the spread; a finer noise would take too many nodes
# Two ways to split a component: by location, and by scale.
_SPLITS = ((-0.6, -0.7, -0.5), (-0.8, 0.85, -0.4)), ((-0.25, 0.0, -0.35), (-1.5, 0.0, 0.55))
# Children that span a skew to either side and a peak or a hollow, so faint as to change nothing.
_PROBES = (0, 0, 0), (-10, -1, -0.25), (-10, 1, -0.25), (-10, 0, -0.25)


def sieve_solution(scene: Scene, components: int = MAX_COMPONENTS) -> Solution:
    """Fit in units of the radial scatter, which also centres the prior on the noise's width."""
    cluttered = scene.pilot.with_clutter
    if cluttered is scene.pilot and (clean := cluttered.rival):
        # Doubtful clutter may be a tail of the noise, without which the unit is far too small.
        scene = replace(scene, pilot=clean)
    pilot = scene.pilot
    origin = pilot.sphere.center
    unit = max(scene.scatter, _LEAST_UNIT * scene.spread)
    signs = _skews(scene.inliers, pilot.sphere)
    inliers = (scene.inliers - origin) * signs / unit
    points = scene.z - origin
    points *= signs / unit
    # A tail outside the box would get the clutter's density for free.
    area = np.prod(np.ptp(np.r_[cluttered.box, scene.inliers], axis=0) / unit)
    sample = binned(Sample(points, scene.weights, area, scene.rounding / unit), scene.few, inliers)

    # **Choose** the model. First a circle or an arc, whose two ends have their price.
    arcs = _likely_arcs(inliers)
    if pilot.is_cap:  # on a whole circle, clutter across would seem to fix the radius
        arcs = arcs[-1:]
    rings = (Ring.simplest(pilot.sphere.radius / unit, arc) for arc in arcs)
    fits = [_started(ring.cluttered(pilot.clutter), sample, scene.one_sided) for ring in rings]
    simple = fits[-1] if _gain(fits[-1], fits[0], sample) > price(2) else fits[0]
    grown, runner_up = _grown(simple, sample, components)
    # One Gaussian would leave any tail to the clutter.
    if components > 1 and not pilot.clutter and (start := _in_clutter(simple, sample)):
        # Half grown, either model could win by making up for the noise that it lacks.
        other = _grown(start, sample, components)
        if _profit(other[0], grown, sample) > 0:
            simple, (grown, runner_up) = start, other
    fit = maximise(grown.ring, sample, steps=_FINAL_STEPS, final=True)

    # **Go back** to the scene's units, with the errors.
    ring = fit.ring
    back = unit * np.r_[1, signs]
    sampling, doubt, move = ring_errors(ring, sample)
    spare = max(sample.weights.sum() - ring.free.sum(), sample.weights.sum() / 2)
    # Another sample might have chosen the runner-up.
    sampling = sampling * sample.weights.sum() / spare + np.outer(runner_up, runner_up)
    radius, *center = back * (ring.geometry() + move)
    shares, means, sds = ring.mixtures(0 if sample.rows else sample.floor)  # less binning's blur
    means = signs[:, None] * (means - np.sum(shares * means, axis=1, keepdims=True))
    clutter = special.expit(ring.values[CLUTTER])
    if not ring.free[CLUTTER]:  # only wild rows count
        wild = 1 - pilot.on_sphere(origin + back[1:] * sample.points)
        clutter = np.average(wild, weights=sample.weights)
    return Solution(
        method="sieve",
        sphere=Sphere(radius, origin + center, fit.converged),
        sampling=np.outer(back, back) * sampling,
        doubt=np.outer(back, back) * doubt,
        spare=spare,
        noise_sd=unit * np.sqrt(np.sum(shares * (sds**2 + means**2), axis=1)),
        clutter=clutter,
        density=ring.density(signs),
        noise=np.array([shares, unit * means, unit * sds]),
        sharpness=(grown.value - simple.value) / sample.weights.sum(),
    )


def _skews(z: Array, sphere: Sphere) -> Array:
    """The sign of the noise's skew along each axis.

    We mirror the axes so that both are positive. They can then share a law, and the answer does
    not depend on which way they point.
    """
    residuals = tamed(sphere.residuals(z))
    cubes = (residuals - residuals.mean()) ** 3
    return np.where(regress(unit_vectors(z - sphere.center) ** 3, cubes)[1] @ cubes < 0, -1.0, 1.0)


def _likely_arcs(inliers: Array) -> list[tuple[float, float] | None]:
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
    # The gap may still be a deep valley. Under half a turn, the circle costs at most two arcs.
    return [arc] if gap > np.pi else [None, arc]


def _gain(larger: RingFit, smaller: RingFit, sample: Sample) -> float:
    """Twice the gain in log-likelihood. A huge sample counts as one that is just large enough."""
    return 2 * (larger.value - smaller.value) / sample.excess


def _profit(larger: RingFit, smaller: RingFit, sample: Sample) -> float:
    """The gain, less the price of any more parameters. Clutter brings the limits of its box."""
    added = larger.ring.free.sum() - smaller.ring.free.sum()
    added += 4 * (larger.ring.free[CLUTTER] > smaller.ring.free[CLUTTER])
    return _gain(larger, smaller, sample) - np.sign(added) * price(max(abs(added), 1))


def _is_promising(trial: RingFit, fit: RingFit, sample: Sample) -> bool:
    """Whether a few steps gained half the price. If not, the rest will not make it up."""
    return _gain(trial, fit, sample) + _profit(trial, fit, sample) > 0


class ScoreTests:
    """What freeing more parameters promises, as judged from the scores where the ring stands."""

    def __init__(self, ring: Ring, sample: Sample) -> None:
        each = scores(ring, sample, ring.nodes_needed(sample.floor), ring.free | True)[1]
        ridge = ring.ridge * ring.free + 1e-12
        self._information = outer_product(each, sample, ridge)
        self._gradient = sample.weights @ each - ridge * ring.values
        self._excess = sample.excess

    def move(self, free: Array) -> Array:
        """The step $I^{-1} u$ in the `free` parameters."""
        return np.linalg.solve(self._information[free][:, free], self._gradient[free])

    def gain(self, free: Array) -> float:
        r"""The statistic $u^\top I^{-1} u$."""
        return self._gradient[free] @ self.move(free) / self._excess


def _started(ring: Ring, sample: Sample, one_sided: bool) -> RingFit:
    """Under even angles a circle would shrink round one-sided points, so these are fitted first."""
    if one_sided and not ring.arc:
        held = replace(ring, free=ring.free & (np.arange(ring.free.size) >= MIDDLE))
        shaped = _freed(maximise(held, sample), sample).ring
        ring = replace(shaped, free=shaped.free | ring.free)
    return _freed(maximise(ring, sample), sample)


def _freed(fit: RingFit, sample: Sample) -> RingFit:
    """Free the harmonics up to some order, or the stretch, for as long as that pays.

    None is skipped. Two arcs without odd harmonics would be taken as exactly opposite, and the
    centre would move to make them so.
    """
    tests = ScoreTests(fit.ring, sample)
    free = fit.ring.free
    groups = [range(SERIES.start, k + 2) for k in range(SERIES.start, SERIES.stop, 2)]
    groups += [range(STRETCH, STRETCH + 1)] * fit.ring.shared
    already = tests.gain(free)

    def promise(wider: Array) -> float:
        """The gain over its price. By their difference, a lobe's overtones would be freed too."""
        added = int(np.sum(wider > free))
        return added and (tests.gain(wider) - already) / price(added)

    best = max((free | np.isin(range(free.size), group) for group in groups), key=promise)
    if promise(best) < 1:
        return fit
    best[EXTRA] = best[SERIES][2 if fit.ring.arc else 0]  # with the first term that is added
    larger = maximise(replace(fit.ring, free=best), sample)
    return _freed(larger, sample) if _profit(larger, fit, sample) > 0 else fit


def _in_clutter(simple: RingFit, sample: Sample) -> RingFit | None:
    """The same model with clutter, if that may pay. The pilot's own tail can hide some."""
    # The likelihood rises with the clutter's share if more is put down to it than that share.
    if _strays(simple.ring.cluttered(TRACE), sample).weights.sum() < TRACE * sample.weights.sum():
        return None
    fit = maximise(simple.ring.cluttered(_SOME_CLUTTER), sample)
    if not _is_promising(fit, simple, sample):
        return None
    return fit if fit.ring.arc else _circle_or_arc(fit, sample)


def _circle_or_arc(circle: RingFit, sample: Sample) -> RingFit:
    """The circle was chosen to hold the clutter too. Try the arc with the same mean direction."""
    x, y = circle.ring.mean_direction()
    length = np.hypot(x, y)  # about $1 - h^2 / 6$, on an arc of half-length $h$
    ends = np.arctan2(y, x), np.sqrt(6 * (1 - length))
    ring, even = (Ring.simplest(circle.ring.values[RADIUS], arc) for arc in (ends, None))
    ring.values[:MIDDLE] = even.values[:MIDDLE] = circle.ring.values[:MIDDLE]
    arc = _started(ring.cluttered(_SOME_CLUTTER), sample, one_sided=True)
    # Many arcs pass through a few crowded spots, and would call the rest of the circle clutter.
    strays = _strays(arc.ring, sample)
    on_circle = scores(even.cluttered(1 / 2), strays, even.nodes_needed(sample.floor), even.free)[0]
    if on_circle > -np.log(sample.area) * strays.weights.sum():
        return circle
    return arc if length > ONE_SIDED or _profit(arc, circle, sample) > 0 else circle


def _strays(ring: Ring, sample: Sample) -> Sample:
    """Each point, weighted by its chance of being clutter: that is its score plus the share."""
    wanted = np.arange(ring.free.size) == CLUTTER
    score = scores(ring, sample, ring.nodes_needed(sample.floor), wanted)[1][:, 0]
    return replace(sample, weights=sample.weights * (score + special.expit(ring.values[CLUTTER])))


def _grown(start: RingFit, sample: Sample, most: int) -> tuple[RingFit, Array]:
    """Add components while they pay, up to the `most`. Also say how far off the runner-up is."""
    if sample.rows:  # in a large sample, a score test can say that no trial would pay
        promise, runner_up = probe(start.ring, sample)
        if promise < price(3) / 2:
            return start, runner_up
    fit, runner_up = start, np.zeros(3)
    while fit.ring.noise.shape[1] < most:
        trials = [maximise(fit.ring.split(way), sample, steps=_TRIAL_STEPS) for way in _SPLITS]
        rival = max(trials, key=lambda trial: trial.value)
        if _is_promising(rival, fit, sample):
            rival = _unshared_if_it_pays(maximise(rival.ring, sample), sample)
        runner_up = rival.ring.geometry() - fit.ring.geometry()
        if _profit(rival, fit, sample) <= 0:
            break
        fit = rival
    return fit if fit is start else _freed(fit, sample), runner_up


def probe(ring: Ring, sample: Sample) -> tuple[float, Array]:
    """What further components promise, and how far they would move the sphere."""
    probed = ring.split(_PROBES)
    added = np.arange(probed.free.size) - ring.free.size
    own = probed.free & (added < 0)
    free = own | (added >= 0) & (added % 3 == 0)  # the children's weights
    tests = ScoreTests(replace(probed, free=own), sample)
    moves = [tests.move(chosen) @ probed.geometry_slopes(chosen) for chosen in (free, own)]
    return tests.gain(free), moves[0] - moves[1]


def _unshared_if_it_pays(fit: RingFit, sample: Sample) -> RingFit:
    """Give each axis a law of its own."""
    if not fit.ring.shared:
        return fit
    trial = maximise(fit.ring.unshared(), sample, steps=1)
    if not _is_promising(trial, fit, sample):
        return fit
    trial = maximise(trial.ring, sample)
    return trial if _profit(trial, fit, sample) > 0 else fit
