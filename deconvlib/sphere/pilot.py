"""A first sphere that outliers cannot drag away.

We fit the model of {doc}`code/sphere/mixture` with no clutter, and then with some, from three
starts. The clutter is kept if it beats every other account of the same points by its price: that
they are the sparse part of another sphere, the tail of the noise, or a blob with no sphere in it.
"""

from dataclasses import replace
from functools import partial
from operator import attrgetter

import numpy as np
from scipy import stats

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere, hyper_sphere, least_squares_sphere
from deconvlib.sphere.evidence import price
from deconvlib.sphere.mixture import (
    CONSENSUS,
    FARTHEST,
    LEAST_SCALE,
    WILD,
    Pilot,
    bounded,
    gain_on_clusters,
    refine,
)
from deconvlib.sphere.points import distinct, in_bulk, lengths, unit_vectors

# Beyond this share, a few points that happen to line up would pass for the sphere. It leaves room
# for an estimate of 60%, the most that is promised, to come out too high.
MAX_CLUTTER = 0.7
MAX_POINTS = 2000  # a start needs no more
# With fewer points for each parameter, half of them lie close to some sphere by chance.
_POINTS_PER_PARAMETER = 3
# The box leaves out one point in so many, so that a lone stray cannot rule it.
_POINTS_PER_SKIP = 400
# Until the clutter pays its price so many times over, the fit without it stays as a rival.
_SURE = 2
# Unequal noise may leave points so many times as far from one sphere through them as from another.
_AS_CLOSE = 2.5
_SCORE = attrgetter("score")


def find_pilot(z: Array, *, repeats: float = 1, rounding: float = 0) -> Pilot:
    """The pilot of the shuffled rows z, of which `repeats` make one independent row.

    `rounding` is the step to which they were rounded.
    """
    z = np.asfortranarray(distinct(z[:MAX_POINTS]))  # numpy is slow on short rows
    n, d = z.shape
    distance = lengths(z - np.median(z, axis=0))
    far = distance > WILD * np.median(distance)
    bulk = z[in_bulk(z) & ~far]
    bulk = bulk if len(bulk) > d else z  # fewer would fix no sphere
    start = bounded(least_squares_sphere(bulk, hyper_sphere(bulk)), bulk)
    # Many points of a lattice lie exactly on one sphere, by arithmetic alone.
    least = max(rounding / np.sqrt(12), LEAST_SCALE)
    # The clutter's box holds all the rows but the wild ones.
    ends = np.sort(z[distance <= WILD * np.quantile(distance, 0.75)], axis=0)
    skipped = n // _POINTS_PER_SKIP
    box = np.array([ends[skipped], ends[-1 - skipped] + LEAST_SCALE])
    if n < _POINTS_PER_PARAMETER * (d + 1):
        scale = np.sqrt(np.mean(start.residuals(bulk) ** 2))
        return Pilot(start, np.full(d, max(scale, least)), 0, box, np.zeros(d))

    # **With no clutter.** The bulk may be just one spot of the sphere, where a sensor rested, so we
    # also start from all the rows.
    fit = partial(refine, z, box=box, bulk=bulk, least=least)
    plain = whole = fit(start, cluttered=False)
    near = z[distance < FARTHEST]
    if len(bulk) < len(near):
        whole = fit(hyper_sphere(near), cluttered=False)
        plain = max(plain, whole, key=_SCORE)
    # Wild rows are no evidence of clutter among the rest, but would pay its price. So they go.
    wild = far & (plain.on_sphere(z) == 0)
    if wild.any():
        return find_pilot(z[~wild], repeats=repeats, rounding=rounding)

    # **With clutter,** from three starts. The central half holds most of a cap in clutter.
    core = hyper_sphere(z[distance <= np.median(distance)])
    fits = [fit(sphere, cluttered=True) for sphere in (whole.sphere, _consensus(z), core)]
    best = max(fits, key=_SCORE)
    if best.score > plain.score:  # it may only have had the better start
        plain = max(plain, fit(best.sphere, cluttered=False), key=_SCORE)
    if best.even < 1 / 4 and best.clutter > 1 / n:
        # A few points of the clutter may prop up a wrong sphere from its far side.
        fits += [fit(sphere, cluttered=True, cap=True) for sphere in (best.sphere, core)]
        plain = max(plain, fit(plain.sphere, cluttered=False, cap=True), key=_SCORE)
    viable = (fit for fit in fits if fit.clutter < MAX_CLUTTER and len(fit.inliers(z)) > d)
    best = max(viable, key=_SCORE, default=plain)
    if best is not fits[0] and _holds_the_strays(fits[0], best, z, repeats):
        plain, best = whole, fits[0]
    return _chosen(plain, best, z, repeats)


def _holds_the_strays(wide: Pilot, best: Pilot, z: Array, repeats: float) -> bool:
    """Whether the `wide` fit passes through the `best` one's points, and through its strays too.

    Many spheres pass through a few crowded spots. The crude model errs alike on all the points of a
    spot, so its score is no guide to the right one. Only the points elsewhere can tell.
    """
    own = best.inliers(z)
    wide_misses, misses = (np.abs(fit.sphere.residuals(own)).sum() for fit in (wide, best))
    sparse = wide.clutter + (1 - wide.clutter) * wide.even
    elsewhere = replace(wide, even=1, clutter=wide.clutter / sparse)
    gain = 2 * _gain_on_strays(best, elsewhere, z) / repeats
    # The strays chose that sphere and their share on it, so they pay for both.
    return wide_misses < _AS_CLOSE * misses and gain > price(z.shape[1] + 2)


def _chosen(plain: Pilot, best: Pilot, z: Array, repeats: float) -> Pilot:
    """The `best` fit with clutter if that pays, or the `plain` one. A close loser is its rival."""
    n, d = z.shape
    if best.score <= plain.score:
        return plain
    noisy = _halo_score(best, plain, z) - price(1) / 2
    shapeless = _shapeless_score(z) - price(d + 1) / 2
    if shapeless > plain.score:  # it follows any clusters, so let both spheres follow them too
        clustered = plain.score + gain_on_clusters(plain, z)
        shapeless = max(shapeless, clustered) - gain_on_clusters(best, z)
    # The clutter's own points stop short of its box by about one gap between them.
    gap = (n // _POINTS_PER_SKIP + 1) / (best.clutter * n + 1)
    margin = min(gap, 1 / 4) * np.ptp(best.box, axis=0)
    best = replace(best, box=best.box + [-margin, margin])
    # Heavy noise fills a box too, but leaves few points that are surely off the sphere.
    clear = np.mean(best.on_sphere(z) < 1 / 4) > best.clutter / 3
    # The price is that of the clutter's share, and of its box's limits.
    paid = 2 * (best.score - max(plain.score, noisy, shapeless)) / repeats / price(2 * d + 1)
    if paid < 1 or not clear:
        return replace(plain, rival=best)
    return replace(best, rival=plain if paid < _SURE else None)


def _halo_score(best: Pilot, plain: Pilot, z: Array) -> float:
    """The score if the strays are no clutter but the rest of a noise that has an atom.

    That noise has a mean of its own, so they lie about the `plain` fit's centre, with its scale.
    """
    halo = replace(plain, sphere=Sphere(best.sphere.radius, plain.sphere.center))
    return best.score + _gain_on_strays(best, halo, z)


def _gain_on_strays(pilot: Pilot, other: Pilot, z: Array) -> float:
    """The log-likelihood gained if the pilot's clutter follows `other`, and not its box."""
    density, chances, _ = pilot.at(z)
    ratios = chances + pilot.clutter * other.at(z)[0] / density
    return float(np.log(ratios + 1e-300).sum())


def _shapeless_score(z: Array) -> float:
    """The score of a blob with independent coordinates, in which one can always find a sphere."""
    with np.errstate(divide="ignore"):  # on a lattice
        entropy = stats.differential_entropy(z).sum()
    return -len(z) * entropy if np.isfinite(entropy) else -np.inf


def _consensus(z: Array) -> Sphere:
    """The sphere through d + 1 points that passes closest to a third of the first few hundred."""
    d = z.shape[1]
    trials = 150 * min(d - 1, 3) ** 2  # up to d = 4, a dozen are clean at the most clutter allowed
    subsets = z[np.random.default_rng(0).integers(len(z), size=(trials, d + 1))]
    edges = subsets[:, 1:] - subsets[:, :1]
    solid = np.abs(np.linalg.det(unit_vectors(edges))) > 1e-12
    if not solid.any():
        return hyper_sphere(z)
    # The centre lies at $c$ from the first point, where $2\,e \cdot c = |e|^2$ for each edge $e$.
    reach = np.linalg.solve(2 * edges[solid], lengths(edges[solid])[..., None] ** 2)[..., 0]
    centers = subsets[solid, 0] + reach
    radii = lengths(reach)
    judges = z[:300]
    squares = lengths(centers)[:, None] ** 2 - 2 * centers @ judges.T + lengths(judges) ** 2
    misses = np.abs(np.sqrt(np.abs(squares)) - radii[:, None])
    rank = max(int(CONSENSUS * len(judges)), d + 2)  # the sphere's own points do not count
    best = np.partition(misses, rank, axis=1)[:, rank].argmin()
    return Sphere(radii[best], centers[best])
