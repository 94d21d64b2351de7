r"""A first sphere that outliers cannot drag away.

A point at the distance r from the centre, in the direction s, is given the density

$$(1 - \pi)\,\frac{t(r - R)\,f(s)}{r^{d-1}} + \frac\pi{\text{volume}}.$$

Here t is Student's law, so that heavy tails alone are not taken for clutter. f mixes the even law
with a von Mises-Fisher one, so that clutter far from a cap is known for what it is even if it lies
on the cap's sphere. The clutter is spread over the box that holds the points.

We fit this with no clutter, then with some, from several starts. One of them is a *consensus*: the
sphere through d + 1 points that passes closest to a third of the sample. The fits are compared by
their likelihoods, less a charge for what each had to estimate.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, special, stats

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere, hyper_sphere, least_squares_sphere
from deconvlib.sphere.points import distinct, in_bulk, lengths, subsample, unit_vectors

_TAIL = 4  # Student's degrees of freedom
_PEAK = 3 / 8  # that law's density at zero
_WILD = 30  # scales from the sphere, or spreads from the points, at which a lone point is clutter
# Beyond this share, a few points that happen to line up would pass for the sphere. It leaves room
# for an estimate of 60%, the most that is promised, to come out too high.
MAX_CLUTTER = 0.7
_FIRST_CLUTTER = 0.2
_MOSTLY_CAP = 1 / 4  # an even share of the directions that might be clutter too
_CAP_REACH = 4  # standard deviations of the direction; an even cap ends at 2
_CONSENSUS = 0.35  # of the points: a little under the least share that is on the sphere
MAX_POINTS = 2000  # a start needs no more
_POINTS_PER_PARAMETER = 4  # with fewer, half of the points lie close to some sphere by chance
_POINTS_PER_SKIP = 400  # the box leaves out one in so many, so that a lone stray cannot rule it
_MAX_ROUNDS = 40
_UNEQUAL_ROUNDS = 6
_LEAST_VARIANCE = 0.01  # in one direction, as a share of that over all
_TOLERANCE = 0.1  # in the log-likelihood
# Student's law only approximates valid noise, so a flat part can gain this much a point on it.
_SLACK = 1 / 100
# A small sphere through one clump can gain this much, for each point that it calls clutter, on the
# ring that holds all the clumps.
_DISOWNING = 1 / 4
_LEAST_SCALE = 1e-12  # for points that lie exactly on a sphere
_FLATTEST = 1e6  # radius, in spreads; beyond it the centre would swallow a float's digits
_TINY = np.finfo(float).tiny


@dataclass(frozen=True, eq=False)
class Pilot:
    """A sphere, the scale of its residuals, and the share of clutter with its box's two corners.

    A share `even` of the directions is even, and the rest gathers about `pole`. The clutter is
    `doubtful` if it paid its price less than twice over.
    """

    sphere: Sphere
    scale: float
    clutter: float
    box: Array
    pole: Array
    even: float = 0.5
    doubtful: bool = False

    @property
    def log_volume(self) -> float:
        """That of the box."""
        return float(np.log(self.box[1] - self.box[0]).sum())

    def on_sphere(self, z: Array) -> Array:
        """For each row, the chance that it is not clutter."""
        if not self.clutter:
            return (np.abs(self.sphere.residuals(z)) < _WILD * self.scale).astype(float)
        return self.mixture(self.sphere.residuals(z), unit_vectors(z - self.sphere.center))[1]

    def beyond_cap(self, z: Array) -> Array:
        """Which rows lie in directions where the sphere has no points, if it is only a cap."""
        below_peak = lengths(self.pole) - unit_vectors(z - self.sphere.center) @ self.pole
        return (self.even == 0) & (below_peak > _CAP_REACH**2 / 2)

    def inliers(self, z: Array) -> Array:
        """The points that are not clutter."""
        return z[self.on_sphere(z) > 0.5]

    def mixture(self, residuals: Array, directions: Array) -> tuple[Array, Array, Array]:
        """Each point's density, the sphere's share of that, and the pole's share of f."""
        d = self.pole.size
        radius = self.sphere.radius
        base = 1 + (residuals / self.scale) ** 2 / _TAIL
        student = _PEAK / self.scale * base ** (-(_TAIL + 1) / 2)
        gathered = (1 - self.even) * _von_mises(self.pole, directions)
        f = gathered + self.even * math.gamma(d / 2) / (2 * np.pi ** (d / 2))
        distances = np.maximum(radius + residuals, radius / 2)  # or the centre would draw points
        own = (1 - self.clutter) * student * f * distances ** (1 - d)
        density = own + self.clutter * np.exp(-self.log_volume) + _TINY
        return density, own / density, gathered / (f + _TINY)


def find_pilot(z: Array, *, repeats: float = 1) -> Pilot:
    """Fit both models to a subsample, and keep the clutter only if it clearly pays.

    `repeats` is how many rows there are for each independent one.
    """
    z = distinct(subsample(z, MAX_POINTS))  # d + 1 repeated points would be a perfect consensus
    z = np.asfortranarray(z)  # numpy is slow on short rows
    n, d = z.shape
    bulk = z[in_bulk(z)]
    start = bounded(least_squares_sphere(bulk, hyper_sphere(bulk)), bulk)
    if n < _POINTS_PER_PARAMETER * (d + 1):
        scale = max(float(start.residuals(bulk).std()), _LEAST_SCALE)
        return Pilot(start, scale, 0, np.quantile(bulk, [0, 1], axis=0), np.zeros(d))

    distance = lengths(z - np.median(z, axis=0))
    ends = np.sort(z[distance <= _WILD * np.quantile(distance, 0.75)], axis=0)
    skipped = n // _POINTS_PER_SKIP
    box = np.array([ends[skipped], ends[-1 - skipped] + _LEAST_SCALE])
    core = z[distance <= np.median(distance)]  # most of a cap, if it sits in clutter

    def fitted(start: Sphere, clutter: float, *, cap: bool = False) -> tuple[Pilot, float]:
        first = bounded(start, bulk)
        pilot, likelihood = _refine(z, first, clutter, box, bulk, cap=cap)
        # An even share of the directions is one more thing to pay for.
        return pilot, likelihood - _occam(pilot, z) + cap * np.log(n)

    plain, plain_score = fitted(start, 0)
    inner = hyper_sphere(core)
    rivals = [fitted(sphere, _FIRST_CLUTTER) for sphere in (plain.sphere, _consensus(z), inner)]
    best, best_score = max(rivals, key=lambda pair: pair[1])
    if best_score > plain_score + np.log(n):  # it may only have had the better start
        plain, plain_score = max((plain, plain_score), fitted(best.sphere, 0), key=lambda p: p[1])
    bar = max(plain_score, _shapeless_score(z) - (d + 1) / 2 * np.log(n))
    if best_score > bar:
        bar = max(bar, plain_score + _unequal_gain(plain, z) - (d - 1) / 2 * np.log(n))
    if best.even < _MOSTLY_CAP and best.clutter > 1 / n:
        # A few points of the clutter may prop up a wrong sphere from its far side.
        rivals += [fitted(sphere, _FIRST_CLUTTER, cap=True) for sphere in (best.sphere, inner)]
        bar = max(bar, fitted(plain.sphere, 0, cap=True)[1])

    rivals.sort(key=lambda pair: _DISOWNING * n * pair[0].clutter - pair[1])
    for rival, score in rivals:
        # Schwarz's price. The box's 2d limits are estimated from the clutter alone.
        price = np.log(n) + d * np.log(max(rival.clutter * n, 1)) + _SLACK * n
        if score > bar + repeats * price and _is_plausible(rival, z):
            margin = min((skipped + 1) / (rival.clutter * n), 1 / 4) * (box[1] - box[0])
            doubtful = bool(score < bar + 2 * repeats * price)
            return replace(rival, box=box + [-margin, margin], doubtful=doubtful)
    return plain


def _shapeless_score(z: Array) -> float:
    """The log-likelihood of a blob, which is not clutter about whatever sphere is found in it.

    The blob is Gaussian, or has independent coordinates of any law.
    """
    gaussian = np.linalg.slogdet(2 * np.pi * np.e * np.cov(z.T))[1] / 2
    with np.errstate(divide="ignore"):  # on a lattice
        independent = stats.differential_entropy(z).sum()
    return -len(z) * min(gaussian, independent if np.isfinite(independent) else np.inf)


def _unequal_gain(pilot: Pilot, z: Array) -> float:
    """What a scale for each axis adds to the log-likelihood. A noisy axis is not clutter."""
    squares = (pilot.sphere.residuals(z) / pilot.scale) ** 2
    design = unit_vectors(z - pilot.sphere.center) ** 2
    variances = np.ones(len(z))
    scores = []
    for _ in range(_UNEQUAL_ROUNDS):
        bases = 1 + squares / variances / _TAIL
        scores.append(-np.sum(np.log(variances) + (_TAIL + 1) * np.log(bases)) / 2)
        weighted = squares * (1 + 1 / _TAIL) / bases
        by_axis = optimize.nnls(design / variances[:, None], weighted / variances)[0]
        variances = design @ by_axis + _LEAST_VARIANCE
    return max(scores) - scores[0]


def _is_plausible(rival: Pilot, z: Array) -> bool:
    """Whether the clutter leaves enough for the sphere, and is not a part of its noise.

    Heavy bounded noise fills a box too, but has no points that the sphere could not explain. Noise
    with a sharp peak gives a thin sphere, but leaves the other points on much the same one.
    """
    chances = rival.on_sphere(z)
    if rival.clutter >= MAX_CLUTTER or np.sum(chances > 0.5) <= max(
        len(z) / 4, 2 * (z.shape[1] + 1)
    ):
        return False
    if np.mean(chances < 0.25) <= rival.clutter / 3:
        return False
    strays = z[chances <= 0.5]
    if len(strays) < 2 * _POINTS_PER_PARAMETER * (z.shape[1] + 1):
        return True
    shell, score = _refine(strays, bounded(hyper_sphere(strays), strays), 0, rival.box, strays)
    radius = rival.sphere.radius
    same_size = abs(shell.sphere.radius - radius) < 2 * shell.scale
    overlapping = lengths(shell.sphere.center - rival.sphere.center) < radius / 2
    return not (same_size and overlapping and score > -len(strays) * rival.log_volume)


def bounded(sphere: Sphere, z: Array) -> Sphere:
    """The sphere, or if it is all but flat, a smaller one that touches it near the points z."""
    middle = z.mean(axis=0)
    greatest = _FLATTEST * lengths(z - middle).max()
    if sphere.radius <= greatest:
        return sphere
    inwards = unit_vectors(sphere.center - middle)
    return Sphere(greatest, sphere.center - (sphere.radius - greatest) * inwards)


def _consensus(z: Array) -> Sphere:
    """The rows must be shuffled, as the first few hundred judge each sphere."""
    d = z.shape[1]
    trials = 150 * min(d - 1, 3) ** 2  # up to d = 4, a dozen are clean at the most clutter allowed
    subsets = z[np.random.default_rng(0).integers(len(z), size=(trials, d + 1))]
    edges = subsets[:, 1:] - subsets[:, :1]
    solid = np.abs(np.linalg.det(edges)) > 1e-12 * np.prod(lengths(edges), axis=1)
    if not solid.any():
        return hyper_sphere(z)
    reach = np.linalg.solve(2 * edges[solid], lengths(edges[solid])[..., None] ** 2)[..., 0]
    centers = subsets[solid, 0] + reach
    radii = lengths(reach)
    judges = z[:300]
    squares = lengths(centers)[:, None] ** 2 - 2 * centers @ judges.T + lengths(judges) ** 2
    misses = np.abs(np.sqrt(np.abs(squares)) - radii[:, None])
    rank = int(_CONSENSUS * len(judges))
    best = np.partition(misses, rank, axis=1)[:, rank].argmin()
    return Sphere(radii[best], centers[best])


def _refine(
    z: Array, sphere: Sphere, clutter: float, box: Array, bulk: Array, *, cap: bool = False
) -> tuple[Pilot, float]:
    """Expectation-maximisation, with one Gauss-Newton step for the sphere in each round.

    A `cap` has no even share of the directions.
    """
    n, d = z.shape
    residuals = sphere.residuals(z)
    jacobian = sphere.jacobian(z)
    scale = max(2 * np.quantile(np.abs(residuals), _CONSENSUS), _LEAST_SCALE)
    pole = _pole(jacobian[:, 1:], (np.abs(residuals) <= scale).astype(float))
    pilot = Pilot(sphere, scale, clutter, box, pole, 0 if cap else 1 / 2)
    rounds: list[tuple[Pilot, float]] = []
    for _ in range(_MAX_ROUNDS):
        density, chances, gathered = pilot.mixture(residuals, jacobian[:, 1:])
        rounds.append((pilot, float(np.log(density).sum())))
        if len(rounds) > 1 and abs(rounds[-1][1] - rounds[-2][1]) < _TOLERANCE:
            break
        if clutter:
            clutter = float(1 - chances.mean())
            if not 1 / (2 * n) < clutter < 1 - (d + 1) / n:  # none is left, or nothing else
                break
        else:
            chances = np.ones(n)
        weights = chances * (_TAIL + 1) / (_TAIL + (residuals / pilot.scale) ** 2)
        normal = jacobian.T * weights @ jacobian
        move = np.linalg.lstsq(normal, jacobian.T @ (weights * residuals))[0]
        sphere = Sphere(abs(sphere.radius + move[0]), sphere.center + move[1:])
        if sphere.radius > pilot.sphere.radius * 2:
            sphere = bounded(sphere, bulk)
        residuals = sphere.residuals(z)
        jacobian = sphere.jacobian(z)
        scale = max(np.sqrt(weights @ residuals**2 / (weights.sum() + _TINY)), _LEAST_SCALE)
        even = 0 if cap else (chances @ (1 - gathered) + 1 / 2) / (chances.sum() + 1)
        pilot = Pilot(sphere, scale, clutter, box, _pole(jacobian[:, 1:], chances * gathered), even)
    return max(rounds, key=lambda pair: pair[1])  # the steps may have overshot


def _occam(pilot: Pilot, z: Array) -> float:
    """Laplace's charge for pinning the sphere down. A thin one through a few points pays most.

    The sphere is the zero set of a quadratic, whose coefficients have one idle direction.
    """
    terms = np.c_[np.ones(len(z)), z, lengths(z) ** 2]
    weights = pilot.on_sphere(z) / (1 + (pilot.sphere.residuals(z) / pilot.scale) ** 2 / _TAIL)
    information = np.linalg.eigvalsh(terms.T * weights @ terms)[1:] / pilot.scale**2
    return float(np.log1p(np.maximum(information, 0)).sum() / 2)


def _pole(directions: Array, weights: Array) -> Array:
    """The von Mises-Fisher parameter, by the usual approximation to the maximum likelihood."""
    mean = weights @ directions / (weights.sum() + _TINY)
    square = min(mean @ mean, 1 - 1e-8)
    return mean * (mean.size - square) / (1 - square)


def _von_mises(pole: Array, directions: Array) -> Array:
    d = pole.size
    size = max(math.sqrt(pole @ pole), 1e-6)
    mass = (2 * np.pi) ** (d / 2) * special.ive(d / 2 - 1, size) / size ** (d / 2 - 1)
    return np.exp(directions @ pole - size) / mass
