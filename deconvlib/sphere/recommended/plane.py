r"""Tell a circle in space from a sphere, and find its plane.

Let w be a point's place in the best plane, and z its height above it. On a sphere,

$$|w|^2 = 2\,c \cdot w + \text{constant} + 2\,c_z z - z^2,$$

so the height says how far out the point is. On a circle it says nothing, since it is only noise.
We take three columns for a circle if they form a ring in the plane, and a regression finds no
such terms in z.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere, hyper_sphere
from deconvlib.sphere.pilot import find_pilot
from deconvlib.sphere.points import Cloud, in_bulk, lengths, unit_vectors
from deconvlib.sphere.recommended.residuals import is_one_sided, regress

_FLAT = 1e-7  # a thickness below this share of the length is lost in the rounding of a variance
_THIN = 1 / 5  # a thickness, as a share of the length, too small to show a sphere's curve
_DISC = 0.35  # the radial standard deviation of a filled disc, over its mean distance
_SHADOW = 0.6  # the distances' middle 80% over their median, which is 0.65 in a sphere's shadow
_OFF_PLANE = 6  # standard deviations, beyond which a row is clutter
_CORE = 0.8  # of the points, which fix the plane while the far ones are sought
_CHANCE = 1e-3
_SLIGHT = 0.05  # of the radial variance; a real ring may be that conical
_LEAST_FOR_THICK = 24  # points; fewer on a sphere can look hollow along some axis by chance
_LEAST_POINTS = 7  # the regression has five terms


@dataclass(frozen=True, eq=False)
class Plane:
    """A point on the plane, two axes in it and its normal, and the points' sd along the normal."""

    origin: Array
    axes: Array
    normal: Array
    thickness: float

    @classmethod
    def through(cls, y: Array) -> "Plane":
        """The least-squares plane, with axes as near to two of the data's own as they can be."""
        origin = y[0] + np.mean(y - y[0], axis=0)
        normal = np.linalg.svd(y - origin, full_matrices=False)[2][-1]
        steepest = np.abs(normal).argmax()
        normal = normal * np.sign(normal[steepest])
        # The noise's coordinates are independent along the data's axes, so stay close to those.
        own = np.delete(np.eye(3), steepest, axis=0)
        left, _, right = np.linalg.svd(own - np.outer(own @ normal, normal), full_matrices=False)
        squares = np.sum(((y - origin) @ normal) ** 2)
        return cls(origin, left @ right, normal, float(np.sqrt(squares / max(len(y) - 3, 1))))

    def coordinates(self, y: Array) -> Array:
        """The place of each point in the plane."""
        return (y - self.origin) @ self.axes.T

    def heights(self, y: Array) -> Array:
        """The distance of each point along the normal."""
        return (y - self.origin) @ self.normal

    def holds(self, y: Array) -> Array:
        """Which points are near enough to the plane not to be clutter."""
        rounding = _FLAT * lengths(y - self.origin)
        return np.abs(self.heights(y)) <= _OFF_PLANE * self.thickness + rounding


def exact_plane(y: Array) -> Plane | None:
    """The plane of three columns whose bulk has no thickness at all."""
    if y.shape[1] != 3:
        return None
    bulk = y[in_bulk(y)]
    bulk = bulk if len(bulk) > 3 else y
    offsets = bulk - bulk[0]
    variances = np.linalg.eigvalsh(offsets.T @ offsets / len(bulk))
    rounding = 4 * np.finfo(float).eps * np.abs(bulk[0]).max()
    flat = variances[0] <= _FLAT**2 * variances[-1] + rounding**2
    return Plane.through(bulk) if flat else None


def noisy_plane(inliers: Array, strays: Array, sphere: Sphere, cloud: Cloud) -> Plane | None:
    """The plane of a circle, if that is what a sphere's `inliers` and `strays` form."""
    if inliers.shape[1] != 3 or len(inliers) < _LEAST_POINTS:
        return None
    plane = _thin_ring(inliers, len(strays)) or _thick_ring(inliers, strays, sphere)
    if plane is None:
        return None
    origin = cloud.mean + cloud.scale * plane.origin
    return Plane(origin, plane.axes, plane.normal, cloud.scale * plane.thickness)


def _thin_ring(inliers: Array, strays: int) -> Plane | None:
    """A ring at any tilt, too thin to show a sphere's curve."""
    plane = Plane.through(inliers)
    if strays:  # a sphere through a ring also catches some of the clutter
        for _ in range(3):
            heights = np.abs(plane.heights(inliers))
            plane = Plane.through(inliers[heights <= np.quantile(heights, _CORE)])
    near = inliers[plane.holds(inliers)]
    if len(inliers) - len(near) > 1 + strays / 4:
        return None
    plane = Plane.through(near)
    w = plane.coordinates(near)
    length = np.sqrt(np.linalg.eigvalsh(w.T @ w / len(w))[-1])
    caution = 1 - 2 / np.sqrt(len(w))  # a few points of a sphere can look thin or hollow by chance
    if plane.thickness > caution * _THIN * length or _height_tells(w, plane.heights(near))[0]:
        return None
    pilot = find_pilot(w / length)
    scatter = pilot.sphere.residuals(pilot.inliers(w / length)).std()
    # A small cap is as flat, but fills a disc.
    hollow = scatter < caution * _DISC * min(pilot.sphere.radius, np.sqrt(2))
    return plane if hollow else None


def _thick_ring(inliers: Array, strays: Array, sphere: Sphere) -> Plane | None:
    """A ring that is smeared or stacked along one of the data's axes, as depth often is."""
    points = np.r_[inliers, strays]
    points = points[in_bulk(points)]
    if len(points) < _LEAST_FOR_THICK:
        return None
    as_sphere = np.ptp(np.quantile(sphere.residuals(points), [0.1, 0.9]))
    for axis, normal in enumerate(np.eye(3)):
        w = np.delete(points, axis, axis=1)
        ring = hyper_sphere(w)
        distances = lengths(w - ring.center)
        low, middle, high = np.quantile(distances, [0.1, 0.5, 0.9])
        thickest = min(_SHADOW * middle, 2 * as_sphere)
        if high - low > thickest or is_one_sided(unit_vectors(w - ring.center)):
            continue
        near = np.abs(distances - middle) < high - low
        tells, bend = _height_tells(w[near], points[near, axis] - points[near, axis].mean())
        if not tells and bend < 1 / 2:  # the sphere is ruled out, even one blurred along the axis
            origin = points[near].mean(axis=0)
            return Plane(origin, np.delete(np.eye(3), axis, 0), normal, points[near, axis].std())
    return None


def _height_tells(w: Array, z: Array) -> tuple[bool, float]:
    """Whether z helps to predict |w|², and the most that the term in z² may be, in size."""
    n = len(w)
    if n < _LEAST_POINTS or np.ptp(z) == 0:
        return True, np.inf
    squares = lengths(w) ** 2
    design = np.c_[np.ones(n), w, z / z.std(), z**2 / z.var()]
    fitted, solver, _ = regress(design, squares)
    as_sphere = np.sum((squares - fitted) ** 2)
    as_circle = np.sum((squares - regress(design[:, :3], squares)[0]) ** 2)
    by_chance = 2 * special.fdtri(2, n - 5, 1 - _CHANCE) / (n - 5)
    bend = abs(solver[-1] @ squares) + 2 * np.sqrt(as_sphere / (n - 5)) * lengths(solver[-1])
    return as_circle > as_sphere * (1 + max(by_chance, _SLIGHT)), bend / z.var()
