r"""Tell a circle in space from a sphere, and find its plane.

Let $w$ be a point's place in a plane, and $z$ its height above it. On a sphere,

$$|w|^2 = 2\,c \cdot w + \text{constant} + 2\,c_z z - z^2,$$

so the height says how far out the point is. On a circle it says nothing, since it is only noise.
Three columns are a circle if they form a ring, the heights say nothing, and noise explains the
thickness. It does so if it is no more than the ring's own scatter, or if the term $-z^2$ of a
sphere is ruled out. A thick ring that leaves this open is fitted as a sphere, with the circle as a
second reading.

If the ring is tilted against its noisiest direction, noise that lifts a point off the plane also
moves it sideways. The point is then carried back along that direction, and not straight down.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, special, stats

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere, hyper_sphere
from deconvlib.sphere.evidence import CHANCE, is_one_sided, regress, tamed
from deconvlib.sphere.pilot import find_pilot
from deconvlib.sphere.points import FLAT, Cloud, distinct, in_bulk, lengths, unit_vectors

# A row is clutter at so many standard deviations from the plane, or from the ring in it.
_OFF_PLANE = 6
# A real ring may be conical enough to explain this share of its radial variance.
_CONICAL = 0.05
_LEAST_TO_REGRESS = 7  # rows, for five terms
# Fewer points of a sphere can look hollow along some axis by chance.
_LEAST_FOR_THICK = 24
# The radial standard deviation over the mean distance, in the shadow of an even sphere.
_SHADOW = 0.284


@dataclass(frozen=True, eq=False)
class Plane:
    """A point on the plane, two axes in it and its normal, and the points' sd along the normal.

    `smear` is the move of a point whose noise lifts it off the plane by one unit. It is the normal,
    unless the plane is tilted against the noisiest direction.
    """

    origin: Array
    axes: Array
    normal: Array
    thickness: float
    smear: Array

    @classmethod
    def through(cls, y: Array, normal: Array | None = None) -> "Plane":
        """The least-squares plane, or the best one with a given `normal`."""
        origin = y[0] + np.mean(y - y[0], axis=0)
        if normal is None:
            normal = np.linalg.eigh((y - origin).T @ (y - origin))[1][:, 0]
        steepest = np.abs(normal).argmax()
        normal = normal * np.sign(normal[steepest])
        # The noise's coordinates are independent along the data's axes, so stay close to those.
        own = np.delete(np.eye(3), steepest, axis=0)
        left, _, right = np.linalg.svd(own - np.outer(own @ normal, normal), full_matrices=False)
        squares = np.sum(((y - origin) @ normal) ** 2)
        thickness = float(np.sqrt(squares / max(len(y) - 3, 1)))
        return cls(origin, left @ right, normal, thickness, smear=normal)

    @classmethod
    def across(cls, y: Array, smear: Array) -> "Plane":
        """The least-squares plane, if distances from it are measured along `smear`."""
        upright = cls.through(y, smear)
        slope = np.linalg.lstsq(upright.coordinates(y), upright.heights(y))[0]
        plane = cls.through(y, unit_vectors(upright.normal - slope @ upright.axes))
        return replace(plane, smear=smear / (plane.normal @ smear))

    def ring(self, y: Array) -> tuple[Sphere, float]:
        """The circle that the points' places form, and their standard deviation about it."""
        w = self.coordinates(y)
        circle = hyper_sphere(w)
        return circle, tamed(circle.residuals(w)).std()

    def coordinates(self, y: Array) -> Array:
        """The place of each point in the plane, once it is moved back along the smear."""
        back = np.eye(3) - np.outer(self.normal, self.smear)
        return (y - self.origin) @ (back @ self.axes.T)

    def heights(self, y: Array) -> Array:
        """The distance of each point along the normal."""
        return (y - self.origin) @ self.normal

    def holds(self, y: Array) -> Array:
        """Which points are near enough to the plane not to be clutter."""
        rounding = FLAT * lengths(y - self.origin)
        return np.abs(self.heights(y)) <= _OFF_PLANE * self.thickness + rounding

    def lifted(self, circle: Sphere) -> Sphere:
        """A circle in the plane's coordinates, with its centre in space."""
        return replace(circle, center=self.origin + circle.center @ self.axes)

    def lifted_covariance(self, covariance: Array, jacobian: Array, rows: float) -> Array:
        """That of a circle in space: the one in the plane, and what the plane's own error adds.

        The plane is a regression of the heights on the circle's `jacobian`. Its intercept is the
        centre's height, and under a slanted smear all its errors move the points' places too.
        """
        lever = np.linalg.pinv(jacobian.T @ jacobian / len(jacobian))
        outward = jacobian[:, 1:] @ (self.axes @ self.smear)
        in_plane = lever @ (jacobian.T * outward) @ jacobian / len(jacobian)
        moves = np.r_[in_plane, [[1, 0, 0]]]
        added = moves @ lever @ moves.T * self.thickness**2 / rows
        total = linalg.block_diag(covariance, 0) + added
        frame = linalg.block_diag(1, np.r_[self.axes, [self.normal]])
        return frame.T @ total @ frame

    def in_units_of(self, cloud: Cloud) -> "Plane":
        """Carry a plane through ``cloud.z`` back to the points' own place and unit."""
        origin = cloud.mean + cloud.scale * self.origin
        return replace(self, origin=origin, thickness=cloud.scale * self.thickness)


@dataclass(frozen=True, eq=False)
class SpaceRing:
    """A `circle` in a `plane`, with the reason `why` the points are it, if `certain`, or may be.

    A `tube` is as tall as stacked rings are. `sphere` is the one that a few points off the plane
    pick out.
    """

    plane: Plane
    circle: Sphere | None
    certain: bool
    why: str
    tube: bool = False
    sphere: Sphere | None = None


def exact_plane(y: Array) -> Plane | None:
    """The plane of three columns whose bulk has no thickness but that of its last digits."""
    bulk = y[in_bulk(y)]
    bulk = bulk if len(bulk) > 3 else y
    plane = Plane.through(bulk)
    rounding = 4 * np.finfo(float).eps * np.abs(bulk[0]).max()
    # Single precision leaves a few times what `standardise` would refuse as flat.
    return plane if plane.thickness <= 10 * FLAT * bulk.std(axis=0).max() + rounding else None


def find_ring(inliers: Array, strays: Array, scatter: float) -> SpaceRing | None:
    """The ring, if any, in the `inliers` and `strays` of a sphere with this `scatter`."""
    if len(inliers) <= _LEAST_TO_REGRESS:
        return _thin_ring(inliers, scatter) if len(inliers) > 4 else None
    plane = Plane.through(inliers)
    for _ in range(3):  # a sphere through a ring also catches some points off its plane
        heights = np.abs(plane.heights(inliers))
        plane = Plane.through(inliers[heights <= np.quantile(heights, 0.9)])
    ring = _thin_ring(inliers[plane.holds(inliers)], scatter)
    if ring is None or not ring.circle:
        return _thick_ring(inliers, scatter) if len(inliers) >= _LEAST_FOR_THICK else None

    # A ring lies on many spheres. The points off it may pick one, if enough of them agree.
    points = distinct(np.r_[inliers, strays])  # or the pixels of a rest would be all of the bulk
    points = points[in_bulk(points)]
    width = stats.median_abs_deviation(ring.circle.residuals(inliers), scale="normal")
    off = ~ring.plane.holds(points) | (np.abs(ring.circle.residuals(points)) > _OFF_PLANE * width)
    for rows in inliers, points:
        sphere = hyper_sphere(rows)
        shell = np.abs(sphere.residuals(points)) // (_OFF_PLANE * scatter)
        votes = np.sum(shell[off] == 0) - np.sum(shell[off] == 1)  # clutter fills both alike
        on = points[shell == 0]
        if (
            5 * votes > np.sum(off) + 3
            and len(on) >= _LEAST_TO_REGRESS
            and _heights_tell(plane, on)[0]
        ):
            why = "most points lie on a circle in space"
            circle = ring.circle if votes < 3 else None  # two might agree by chance
            return SpaceRing(ring.plane, circle, False, why, sphere=sphere)
    return ring


def _thin_ring(y: Array, scatter: float) -> SpaceRing | None:
    """A ring that is no thicker across its plane than the noise about its sphere."""
    plane = Plane.through(y)
    n = len(y)
    if plane.thickness**2 > scatter**2 * special.fdtri(n - 3, n - 4, 1 - CHANCE):
        return None
    w = plane.coordinates(y)
    pilot = find_pilot(w)
    # The first sphere leans to pass through a stray in the plane, whose height would then tell.
    near = y[np.abs(pilot.sphere.residuals(w)) < _OFF_PLANE * pilot.scale]
    # A small cap is as flat, but fills a disc. A few of its points can look hollow by chance.
    residuals = pilot.sphere.residuals(pilot.inliers(w))
    extent = min(pilot.sphere.radius, np.sqrt(2 * np.linalg.eigvalsh(w.T @ w / n)[-1]))
    widest = (1 - 2 / np.sqrt(n)) * _SHADOW * extent
    if 4 < n <= _LEAST_TO_REGRESS:
        # Three points fix a circle. Each further one of a sphere's would come so close by luck.
        miss = np.hypot(plane.thickness, pilot.scale)
        certain = bool((miss / (_SHADOW * extent)) ** (n - 3) < CHANCE)
        why = "the few points lie close to a circle"
        return SpaceRing(plane, plane.lifted(pilot.sphere), certain, why) if miss < widest else None
    hollow = residuals @ residuals < (len(residuals) - 3) * widest**2
    if not hollow or len(near) < _LEAST_TO_REGRESS or _heights_tell(plane, near)[0]:
        return None
    why = "the ring is no thicker than its noise"
    return SpaceRing(plane, plane.lifted(pilot.sphere), True, why)


def _thick_ring(y: Array, scatter: float) -> SpaceRing | None:
    """A ring that is smeared or stacked along its axis, which is often the data's depth."""
    flattest = Plane.through(y)
    normals = flattest.normal, _axis(flattest, y), *np.eye(3)
    plane = min((Plane.through(y, normal) for normal in normals), key=lambda each: each.ring(y)[1])
    circle, sd = plane.ring(y)
    # It must be clearly thinner than a sphere's shadow, and not clearly thicker than the sphere.
    margin = np.exp(special.ndtri(1 - CHANCE) / np.sqrt(len(y)))
    shadow = np.hypot(_SHADOW * circle.radius, scatter)
    if sd > min(_SHADOW * circle.radius, shadow / margin, scatter * margin):
        return None
    plane = _slanted(plane, y)
    circle, sd = plane.ring(y)
    tells, seen, error = _heights_tell(plane, y)
    # A sphere bends $|w|^2$ by $-z^2$, less the share of the variance of $z^2$ that is noise. What
    # a shift or a tilt can mimic does not count, since a few patches also lie on some cylinder.
    w = plane.coordinates(y)
    z = plane.heights(y)
    mimicked, solver, _ = regress(np.c_[_shifts_and_tilts(w, z), z], z**2)
    shift = solver[2:4] @ z**2
    # A sphere with a hollow shadow is no taller than an even one, so any further height is noise.
    surplus = z.var() - w.var(axis=0).mean()
    noise = max(min(sd, plane.thickness) ** 2, surplus)
    blurred = (4 * z.var() - 2 * noise + shift @ shift) * noise / np.var(z**2 - mimicked, ddof=6)
    bend = max(1 - blurred, 0)
    closed = not is_one_sided(w - circle.center)
    tube = closed and plane.thickness > circle.radius / 3  # which may well taper, unlike a belt
    if seen > max(special.ndtri(1 - CHANCE) * error, bend / 2) or tells and not tube:
        return None
    if seen + 2 * error < bend / 2 and not tells and closed:
        why = "the ring is thick, but does not curve as a sphere would"
        return SpaceRing(plane, plane.lifted(circle), True, why)
    return SpaceRing(plane, plane.lifted(circle), False, "a thick circle fits as well", tube)


def _slanted(plane: Plane, y: Array) -> Plane:
    """The plane whose smear is the ring's axis, if that leaves the ring a smaller cross-section."""
    rough = Plane.across(y, _axis(plane, y))
    refined = Plane.across(y, _axis(rough, y))  # a third step changes nothing
    return min(plane, refined, key=lambda each: each.ring(y)[1] * each.thickness)


def _axis(plane: Plane, y: Array) -> Array:
    """The direction in which the ring is smeared, as a step from the plane's own."""
    w = plane.coordinates(y)
    w -= hyper_sphere(w).center
    design = _shifts_and_tilts(w, plane.heights(y))
    tilt = np.linalg.lstsq(design, lengths(w) ** 2)[0][:2] / 2
    return unit_vectors(plane.smear + tilt @ plane.axes)


def _shifts_and_tilts(w: Array, z: Array) -> Array:
    r"""The terms of $|w|^2$ on a cylinder. A tilt $v$ of its axis adds $2\,(v \cdot w)\,z$."""
    return np.c_[w * z[:, None], w, np.ones(len(w))]


def _heights_tell(plane: Plane, y: Array) -> tuple[bool, float, float]:
    """Whether $z$ helps to predict $|w|^2$, and the coefficient of $-z^2$ with its error."""
    n = len(y)
    w = plane.coordinates(y)
    unit = plane.thickness or 1
    z = plane.heights(y) / unit
    squares = lengths(w) ** 2
    design = np.c_[np.ones(n), w, z, z**2]
    fitted, solver, _ = regress(design, squares)
    as_sphere = np.sum((squares - fitted) ** 2)
    as_circle = np.sum((squares - regress(design[:, :3], squares)[0]) ** 2)
    by_chance = 2 * special.fdtri(2, n - 5, 1 - CHANCE) / (n - 5)
    error = np.sqrt(as_sphere / (n - 5)) * lengths(solver[-1])
    tells = as_circle > as_sphere * (1 + by_chance + _CONICAL)
    return bool(tells), -solver[-1] @ squares / unit**2, error / unit**2
