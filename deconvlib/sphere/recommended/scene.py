"""The points, prepared once for every step of the fit.

They are put in standard units, and in their own plane if they are a circle in space. A `pilot`
then says which are clutter. Coordinates may also have been rounded to a lattice of pixels.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from deconvlib._arrays import Array
from deconvlib.sphere.mixture import Pilot
from deconvlib.sphere.pilot import find_pilot
from deconvlib.sphere.points import Cloud, row_keys, shuffled_rows, standardise, unit_vectors
from deconvlib.sphere.recommended.plane import Plane, exact_plane, noisy_plane
from deconvlib.sphere.recommended.residuals import is_one_sided

_FEW = 10_000  # rows, which are enough for every decision
_BLOCK = 2**14  # rows, which stay in the processor's cache
_PIXEL_ROUNDING = 0.01  # of a pixel, as when its size is printed to a few figures


@dataclass(frozen=True, eq=False)
class Scene:
    """The rows `z` that take part in the fit, which are the input's rows `kept`.

    `few` indexes a shuffled subsample of z, which `inliers` and `strays` split between the sphere
    and the clutter. `cloud` has every row of the input, in the coordinates of `plane` if there is
    one. `pixel` is the lattice's step along each axis, or 0.
    """

    z: Array
    kept: Array | slice
    few: Array
    inliers: Array
    strays: Array
    pilot: Pilot
    cloud: Cloud
    plane: Plane | None
    in_plane: Array | bool
    pixel: Array

    @cached_property
    def on_sphere(self) -> Array:
        """For each row of z, the pilot's chance that it is not clutter."""
        return np.concatenate([self.pilot.on_sphere(rows) for rows in _blocks(self.z)])

    @cached_property
    def spread(self) -> float:
        """The root mean square distance of the sphere's own points from their mean."""
        return float(np.sqrt(self.inliers.var(axis=0).sum()))

    @property
    def one_sided(self) -> bool:
        """Whether those points cover about half of the pilot's sphere or less."""
        return is_one_sided(unit_vectors(self.inliers - self.pilot.sphere.center))


def prepare(y: Array, *, every_row: bool = False, repeats: float = 1) -> Scene:
    """Unless `every_row`, leave out repeats and the rows that are far off a circle's plane."""
    plane = exact_plane(y)
    if plane is None:
        scene = _scene(y, None, True, every_row, repeats)
        plane = noisy_plane(scene.inliers, scene.strays, scene.pilot.sphere, scene.cloud)
        if plane is None:
            return scene
    if every_row:
        plane = Plane.through(y)
    in_plane = every_row or plane.holds(y)
    return _scene(plane.coordinates(y), plane, in_plane, every_row, repeats)


def _scene(
    y: Array, plane: Plane | None, in_plane: Array | bool, every_row: bool, repeats: float
) -> Scene:
    kept: Array | slice = slice(None) if np.all(in_plane) else np.flatnonzero(in_plane)
    few = shuffled_rows(y[kept], _FEW)
    frame = standardise(y[kept][few])
    cloud = replace(frame, z=_standard(y, frame.mean, frame.scale))
    z = cloud.z[kept]
    pixel = _lattice(z[few])
    # Off a lattice, equal rows are one measurement written again, and are no more evidence.
    if not every_row and not pixel.all() and _has_repeats(z[few]):
        first = np.sort(np.unique(z, axis=0, return_index=True)[1])
        kept = np.arange(len(y))[kept][first]
        z = cloud.z[kept]
        few = shuffled_rows(z, _FEW)
    sample = z[few]
    pilot = find_pilot(sample, repeats=repeats, pixel=pixel.min())
    own = pilot.on_sphere(sample) > 0.5
    inliers = np.asfortranarray(sample[own])
    return Scene(z, kept, few, inliers, sample[~own], pilot, cloud, plane, in_plane, pixel)


def _blocks(z: Array) -> list[Array]:
    return [z[start : start + _BLOCK] for start in range(0, len(z), _BLOCK)]


def _standard(y: Array, mean: Array, scale: float) -> Array:
    """Column by column, which numpy does several times faster than row by row."""
    z = np.subtract(y.T, mean[:, None], order="C")
    z /= scale
    return z.T


def _has_repeats(z: Array) -> bool:
    return np.unique(row_keys(z)).size < len(z)


def _lattice(z: Array) -> Array:
    """The step along each axis. One with too few values to show its own may share another's."""
    steps = np.array([_lattice_step(column) for column in z.T])
    if not steps.any():
        return steps
    counts = (z - z[0]) / steps.max()
    shared = np.all(np.abs(counts - np.rint(counts)) < _PIXEL_ROUNDING, axis=0)
    return np.where(steps == 0, shared * steps.max(), steps)


def _lattice_step(column: Array) -> float:
    """The step of which every gap between the values is a multiple, or 0 if there is none."""
    gaps = np.diff(np.unique(column))
    gaps = gaps[gaps > 1e-9]  # in standard units, the rest is rounding
    if gaps.size < 4:  # so few values might be evenly spaced by design
        return 0.0
    steps = gaps / gaps.min()
    near = steps < 1 / _PIXEL_ROUNDING  # a wider gap cannot be counted in steps
    regular = np.abs(steps - np.rint(steps))[near] < _PIXEL_ROUNDING * steps[near]
    return float(gaps.min()) if regular.all() and np.mean(steps < 1.5) > 0.5 else 0.0
