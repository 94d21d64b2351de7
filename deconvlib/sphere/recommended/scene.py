"""The start: the points, prepared once for every later step.

They are put in standard units, and in their own {doc}`plane <code/sphere/recommended/plane>` if
they are a circle in space. A {doc}`pilot <code/sphere/pilot>` then says which are clutter.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from deconvlib._arrays import Array, lattice_step
from deconvlib.sphere.classical import Sphere
from deconvlib.sphere.evidence import is_one_sided, tamed
from deconvlib.sphere.mixture import Pilot
from deconvlib.sphere.pilot import find_pilot
from deconvlib.sphere.points import Cloud, distinct, lengths, shuffled_rows, standardise, subsample
from deconvlib.sphere.recommended.copies import without_copies
from deconvlib.sphere.recommended.dependence import find_units, pilot_of_groups
from deconvlib.sphere.recommended.plane import Plane, SpaceRing, exact_plane, find_ring

_FEW = 10_000  # rows, which are enough for every decision
_BLOCK = 2**14  # rows, which stay in the processor's cache
_FINEST = 1e-6  # step that can be found; below it, Euclid's algorithm loses its digits


@dataclass(frozen=True, eq=False)
class Scene:
    """The rows `z` that take part in the fit, their `groups`, and the weights of their `copies`.

    `piled` are the copies that do not count. `few` indexes a shuffled subsample of z, and `judges`
    those of its rows that can pass for independent. `cloud` has every row of the input, in the
    coordinates of `plane` if there is one. `pixel` is the step of a lattice that each coordinate
    fills, or 0, and `steps` has that or its last digit's. `ring` is a circle in space that they
    are, or may be.
    """

    z: Array
    groups: Array | None
    copies: Array
    piled: Array
    few: Array
    judges: Array
    pilot: Pilot
    cloud: Cloud
    pixel: Array
    steps: Array
    plane: Plane | None = None
    in_plane: Array | bool = True
    ring: SpaceRing | None = None

    @cached_property
    def _dependence(self) -> tuple[Array | None, Array | float]:
        return find_units(self.z, self.pilot, self.groups)

    @property
    def units(self) -> Array | None:
        """For each row, the set of dependent rows that it is in. None if there are no such sets."""
        return self._dependence[0]

    @cached_property
    def weights(self) -> Array:
        """How many independent rows each is worth."""
        return self.copies if self.units is None else self.copies * self._dependence[1]

    @cached_property
    def worth(self) -> float:
        """The same for a judge. They weigh alike, and fewer of them share a unit."""
        shared = self.copies[self.judges] / self.weights[self.judges] - 1
        return float(1 / (1 + shared.sum() / len(self.z)))

    @cached_property
    def on_sphere(self) -> Array:
        """For each row of z, the pilot's chance that it is not clutter."""
        blocks = np.array_split(self.z, len(self.z) // _BLOCK + 1)
        return np.concatenate([self.pilot.on_sphere(rows) for rows in blocks])

    @cached_property
    def strays(self) -> Array:
        """The clutter among the judges."""
        return self.z[self.judges[~np.isin(self.judges, self.inlier_rows)]]

    @cached_property
    def inliers(self) -> Array:
        """The rest of them."""
        return np.asfortranarray(self.z[self.inlier_rows])

    @cached_property
    def inlier_rows(self) -> Array:
        """Where those are in z."""
        return self.judges[self.pilot.on_sphere(self.z[self.judges]) > 0.5]

    @cached_property
    def scatter(self) -> float:
        """The standard deviation of the inliers' distances from the pilot."""
        n, d = self.inliers.shape
        residuals = tamed(self.pilot.sphere.residuals(self.inliers))
        return max(math.sqrt(residuals.var() * n / max(n - d - 1, 1)), 1e-12)

    @cached_property
    def rounding(self) -> Array:
        """The step to which each coordinate was rounded.

        An axis that is coarser than another may be exact instead, as the rows of a scan are. We
        take it so if it has under half the scatter that its rounding would give.
        """
        is_exact = self.steps > 2 * self.steps.min()
        if is_exact.any():
            shares = self.pilot.sphere.jacobian(self.inliers)[:, 1:] ** 2
            squares = tamed(self.pilot.sphere.residuals(self.inliers)) ** 2
            # The third of the rows on which an axis bears least show the noise along the others.
            aside = shares <= np.quantile(shares, 1 / 3, axis=0)
            others = squares @ aside / np.sum((1 - shares) * aside + 1e-12, axis=0)
            own = squares.sum() - others * np.sum(1 - shares, axis=0)
            is_exact &= 4 * own < shares.sum(axis=0) * self.steps**2 / 12
        # Noise that is finer than any step we can find may be all rounding, as in single precision.
        # The fit takes up a part of that, so we allow for twice the step that the scatter shows.
        unseen = min(_FINEST, 2 * np.sqrt(12) * self.scatter)
        return np.maximum(np.where(is_exact, self.steps.min(), self.steps), unseen)

    @cached_property
    def spread(self) -> float:
        """Their root mean square distance from their mean."""
        return float(np.sqrt(self.inliers.var(axis=0).sum()))

    @cached_property
    def breadths(self) -> Array:
        """Their distance from the best sphere, from the best at right angles to it, and so on.

        The first is the noise. The second is the least extent of the points along the sphere: the
        length of an arc, or the width of a belt. These are the singular values of Taubin's fit.
        """
        z = self.inliers - self.inliers.mean(axis=0)
        terms = np.c_[lengths(z) ** 2 / (2 * self.spread), z]
        return np.sqrt(np.maximum(np.linalg.eigvalsh(np.cov(terms.T)), 1e-30))

    @property
    def one_sided(self) -> bool:
        """Whether they cover about half of the pilot's sphere or less."""
        return is_one_sided(self.inliers - self.pilot.sphere.center)

    @property
    def narrow(self) -> bool:
        """Whether they are a belt or clusters: under half as broad as a whole sphere would be."""
        return bool(self.breadths[1] < self.spread / np.sqrt(self.z.shape[1]) / 2)

    def clutter(self, fitted: float | None) -> float:
        """Its share of the input: the `fitted` or the pilot's, stray piles, rows off the plane."""
        rows = len(self.cloud.z)
        strays = rows * (1 - np.mean(self.in_plane))
        rest = rows - strays - len(self.piled)
        if fitted and self.groups is not None:  # a share of the weight, and a stray may weigh more
            off = 1 - self.pilot.with_clutter.on_sphere(self.z) + 1e-12
            fitted *= self.weights.mean() / np.average(self.weights, weights=off)
        strays += rest * (1 - self.on_sphere.mean() if fitted is None else fitted)
        strays += np.sum(self.pilot.with_clutter.on_sphere(self.piled) < 1 / 2)
        return float(strays / rows)

    def placed(self, sphere: Sphere) -> Sphere:
        """A sphere in standard units, carried back to the input's own space."""
        sphere = sphere.in_units_of(self.cloud)
        return sphere if self.plane is None else self.plane.lifted(sphere)


def prepare(
    y: Array, groups: Array | None = None, *, shape: str = "auto", every_row: bool = False
) -> Scene:
    """Unless `every_row`, merge equal rows and leave out those far off a circle's plane."""
    if y.shape[1] != 3 or shape == "sphere":
        return _scene(y, groups, True, every_row)
    plane = exact_plane(distinct(subsample(y, _FEW)))
    ring = None
    if plane is None:
        scene = _scene(y, groups, True, every_row)
        ring = find_ring(scene.inliers, scene.strays, scene.scatter)
        if shape == "auto" and ring and ring.sphere:
            scene = replace(scene, pilot=replace(scene.pilot, sphere=ring.sphere, clutter=0))
        if shape == "auto" and not (ring and ring.certain):
            return replace(scene, ring=ring)
        plane = (ring.plane if ring else Plane.through(scene.inliers)).in_units_of(scene.cloud)
    if every_row:
        plane = Plane.through(y)
    in_plane = every_row or plane.holds(y)
    scene = _scene(plane.coordinates(y), groups, in_plane, every_row)
    return replace(scene, plane=plane, in_plane=in_plane, ring=ring if shape == "auto" else None)


def _scene(y: Array, groups: Array | None, in_plane: Array | bool, every_row: bool) -> Scene:
    kept: Array | slice = slice(None) if np.all(in_plane) else np.flatnonzero(in_plane)
    few = shuffled_rows(y[kept], _FEW)
    frame = standardise(y[kept][few])
    # Column by column, which numpy does several times faster than row by row.
    columns = np.subtract(y.T, frame.mean[:, None], order="C")
    columns /= frame.scale
    cloud = replace(frame, z=columns.T)
    z = cloud.z[kept]
    weights = np.ones(len(z))
    pixel = _shared(z[few], [lattice_step(x, 1e-9) * (np.unique(x).size > 4) for x in z[few].T])
    piled = z[:0]
    has_ties = np.unique(z[few, 0]).size < len(few)
    if has_ties and not every_row and without_copies(z[few], pixel)[0].size < len(few):
        rows, weights, piled = without_copies(z, pixel)
        kept = np.arange(len(y))[kept][rows]
        z = cloud.z[kept]
        few = shuffled_rows(z, _FEW)
    # A shuffle by distance from the middle is the same in any mirror.
    few = few[lengths(z[few]).round(9).argsort(kind="stable")]
    few = np.random.default_rng(0).permutation(few)
    sample = z[few]
    steps = _shared(sample, [p or _last_digit(x) for p, x in zip(pixel, sample.T, strict=True)])
    groups = None if groups is None else groups[kept]
    if groups is None:
        judges, pilot = few, find_pilot(sample, rounding=steps.min())
    else:
        judges, pilot = pilot_of_groups(few, z, groups, steps.min())
    return Scene(z, groups, weights, piled, few, judges, pilot, cloud, pixel, steps)


def _shared(z: Array, found: list[float]) -> Array:
    """The step along each axis. One with too few values to show its own may share another's."""
    steps = np.array(found)
    if not steps.any():
        return steps
    counts = (z - z[0]) / steps.max()
    shared = np.all(np.abs(counts - np.rint(counts)) < 0.01, axis=0)
    return np.where(steps == 0, shared * steps.max(), steps)


def _last_digit(column: Array) -> float:
    """The greatest common divisor of some gaps, by Euclid's algorithm, or 0 if it is minute."""
    gaps = np.diff(np.unique(column[:100].round(13)))
    gaps = np.sort(gaps[gaps > 1e-9])[:8]
    step = 0.0
    for gap in gaps:
        while gap > _FINEST / 10:
            step, gap = gap, abs(math.remainder(step, gap))
        if step < _FINEST:
            return 0.0
        step = gaps[0] / max(round(gaps[0] / step), 1)  # sheds the errors of the remainders
    return step
