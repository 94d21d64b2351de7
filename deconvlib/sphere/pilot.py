"""A first sphere that outliers cannot drag away.

We fit the model of `mixture` with no clutter, then with some, from several starts. One of them is a
*consensus*: the sphere through d + 1 points that passes closest to a third of the sample. The fits
are compared by their likelihoods, less a charge for what each had to estimate.
"""

from dataclasses import replace
from operator import itemgetter

import numpy as np
from scipy import stats

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere, hyper_sphere, least_squares_sphere
from deconvlib.sphere.mixture import (
    CONSENSUS,
    LEAST_SCALE,
    WILD,
    Pilot,
    bounded,
    occam,
    refine,
    unequal_gain,
)
from deconvlib.sphere.points import distinct, in_bulk, lengths, subsample, unit_vectors

# Beyond this share, a few points that happen to line up would pass for the sphere. It leaves room
# for an estimate of 60%, the most that is promised, to come out too high.
MAX_CLUTTER = 0.7
_FIRST_CLUTTER = 0.2
_CLEAR = 1 / 3  # of the clutter, which must lie clear of the sphere to be sure of it
_MOSTLY_CAP = 1 / 4  # an even share of the directions that might be clutter too
MAX_POINTS = 2000  # a start needs no more
_POINTS_PER_PARAMETER = 4  # with fewer, half of the points lie close to some sphere by chance
_POINTS_PER_SKIP = 400  # the box leaves out one in so many, so that a lone stray cannot rule it
# Student's law only approximates valid noise, so a flat part can gain this much a point on it.
_SLACK = 1 / 100
# A small sphere through one clump can gain this much, for each point that it calls clutter, on the
# ring that holds all the clumps.
_DISOWNING = 1 / 4
_ROUNDING = 1 / 4  # of a pixel: about the Student scale of the error of rounding
_SCORE = itemgetter(1)  # of a pair (pilot, score)


def find_pilot(z: Array, *, repeats: float = 1, pixel: float = 0) -> Pilot:
    """Fit both models to a subsample, and keep the clutter only if it clearly pays.

    `repeats` is how many rows there are for each independent one, and `pixel` is the step to which
    they were rounded.
    """
    z = distinct(subsample(z, MAX_POINTS))  # d + 1 repeated points would be a perfect consensus
    z = np.asfortranarray(z)  # numpy is slow on short rows
    n, d = z.shape
    bulk = z[in_bulk(z)]
    start = bounded(least_squares_sphere(bulk, hyper_sphere(bulk)), bulk)
    if n < _POINTS_PER_PARAMETER * (d + 1):
        scale = max(float(np.sqrt(np.mean(start.residuals(bulk) ** 2))), LEAST_SCALE)
        return Pilot(start, scale, 0, np.quantile(bulk, [0, 1], axis=0), np.zeros(d))

    distance = lengths(z - np.median(z, axis=0))
    ends = np.sort(z[distance <= WILD * np.quantile(distance, 0.75)], axis=0)
    skipped = n // _POINTS_PER_SKIP
    box = np.array([ends[skipped], ends[-1 - skipped] + LEAST_SCALE])
    core = z[distance <= np.median(distance)]  # most of a cap, if it sits in clutter

    # Many points of a lattice lie exactly on one sphere, by arithmetic alone.
    least = max(pixel * _ROUNDING, LEAST_SCALE)

    def fitted(start: Sphere, clutter: float, *, cap: bool = False) -> tuple[Pilot, float]:
        first = bounded(start, bulk)
        pilot, likelihood = refine(z, first, clutter, box, bulk, cap=cap, least=least)
        # An even share of the directions is one more thing to pay for.
        return pilot, likelihood - occam(pilot, z) + cap * np.log(n)

    plain, plain_score = fitted(start, 0)
    inner = hyper_sphere(core)
    rivals = [fitted(sphere, _FIRST_CLUTTER) for sphere in (plain.sphere, _consensus(z), inner)]
    best, best_score = max(rivals, key=_SCORE)
    if best_score > plain_score + np.log(n):  # it may only have had the better start
        plain, plain_score = max((plain, plain_score), fitted(best.sphere, 0), key=_SCORE)
    bar = plain_score
    if best_score > bar:
        bar += max(unequal_gain(plain, z) - (d - 1) / 2 * np.log(n), 0)
    if best.even < _MOSTLY_CAP and best.clutter > 1 / n:
        # A few points of the clutter may prop up a wrong sphere from its far side.
        rivals += [fitted(sphere, _FIRST_CLUTTER, cap=True) for sphere in (best.sphere, inner)]
        bar = max(bar, fitted(plain.sphere, 0, cap=True)[1])

    rivals.sort(key=lambda pair: _DISOWNING * n * pair[0].clutter - pair[1])
    for rival, score in rivals:
        # Schwarz's price, for the share and for the box's 2d limits, which only the clutter shows.
        for_share = repeats * (np.log(n) + _SLACK * n)
        price = for_share + repeats * d * np.log(max(rival.clutter * n / repeats, 1))
        # Half of the first is enough to raise a doubt, which costs only time.
        if score <= bar + for_share / 2 or rival.clutter >= MAX_CLUTTER:
            continue
        margin = min((skipped + 1) / (rival.clutter * n), 1 / 4) * (box[1] - box[0])
        wider = box + [-margin, margin]
        gain = score - max(bar, _shapeless_score(z) - (d + 1) / 2 * np.log(n))
        # Heavy bounded noise fills a box too, but has no points that the sphere could not explain.
        clear = np.mean(rival.on_sphere(z) < 1 / 4) / max(rival.clutter, 1 / n)
        if gain > price and clear > _CLEAR and _is_plausible(rival, z):
            return replace(rival, box=wider, in_doubt=rival.clutter if gain < 2 * price else 0)
        if clear > max(_CLEAR / 2, rival.clutter) and not plain.in_doubt:  # a big claim needs more
            plain = replace(plain, box=wider, in_doubt=rival.clutter)
    return plain


def _shapeless_score(z: Array) -> float:
    """The log-likelihood of a blob, which is not clutter about whatever sphere is found in it.

    The blob is Gaussian, or has independent coordinates of any law.
    """
    gaussian = np.linalg.slogdet(2 * np.pi * np.e * np.cov(z.T))[1] / 2
    with np.errstate(divide="ignore"):  # on a lattice
        independent = stats.differential_entropy(z).sum()
    return -len(z) * min(gaussian, independent if np.isfinite(independent) else np.inf)


def _is_plausible(rival: Pilot, z: Array) -> bool:
    """Whether the clutter leaves enough for the sphere, and is not a part of its noise.

    Noise with a sharp peak gives a thin sphere, but leaves the other points on much the same one.
    """
    chances = rival.on_sphere(z)
    if np.sum(chances > 0.5) <= max(len(z) / 4, 2 * (z.shape[1] + 1)):
        return False
    strays = z[chances <= 0.5]
    if len(strays) < 2 * _POINTS_PER_PARAMETER * (z.shape[1] + 1):
        return True
    shell, score = refine(strays, bounded(hyper_sphere(strays), strays), 0, rival.box, strays)
    radius = rival.sphere.radius
    same_size = abs(shell.sphere.radius - radius) < 2 * shell.scale
    overlapping = lengths(shell.sphere.center - rival.sphere.center) < radius / 2
    return not (same_size and overlapping and score > -len(strays) * rival.log_volume)


def _consensus(z: Array) -> Sphere:
    """The rows must be shuffled, as the first few hundred judge each sphere."""
    d = z.shape[1]
    trials = 150 * min(d - 1, 3) ** 2  # up to d = 4, a dozen are clean at the most clutter allowed
    subsets = z[np.random.default_rng(0).integers(len(z), size=(trials, d + 1))]
    edges = subsets[:, 1:] - subsets[:, :1]
    solid = np.abs(np.linalg.det(unit_vectors(edges))) > 1e-12
    if not solid.any():
        return hyper_sphere(z)
    reach = np.linalg.solve(2 * edges[solid], lengths(edges[solid])[..., None] ** 2)[..., 0]
    centers = subsets[solid, 0] + reach
    radii = lengths(reach)
    judges = z[:300]
    squares = lengths(centers)[:, None] ** 2 - 2 * centers @ judges.T + lengths(judges) ** 2
    misses = np.abs(np.sqrt(np.abs(squares)) - radii[:, None])
    rank = int(CONSENSUS * len(judges))
    best = np.partition(misses, rank, axis=1)[:, rank].argmin()
    return Sphere(radii[best], centers[best])
