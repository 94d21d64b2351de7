"""The sample as the sieve sees it.

A large one is binned, so that the cost stops growing with the number of points. Lengths are in
units of the pilot's radial scatter, and the ring is about the origin.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import constants

from deconvlib._arrays import Array
from deconvlib._compile import compiled
from deconvlib.sphere.harmonics import on_circle
from deconvlib.sphere.points import lengths

_FLOOR = 0.05  # under a component's sd, which a spike on one point would otherwise drive to zero
_CELLS = 2500  # over the ring, if each is then within these sizes
_CELL_SIZES = 0.17, 0.6  # the greatest adds an eighth to the noise's variance
_GRID_MARGIN = 12  # beyond it, points are kept as they are
_SECTORS = 64  # of equal mass, on a thin ring
_WIDEST_SECTOR = 0.5  # radians, across an empty stretch
_RESOLVING = 10_000  # points, which resolve any detail that bears on the radius


@dataclass(frozen=True, eq=False)
class Sample:
    """Weighted points, and the `area` of the clutter.

    `pixel` is the step to which each coordinate was rounded, or 0, and `floor` the least sd of a
    component. If the points are the cells of a grid, `rows` are some of those that were binned.
    """

    points: Array
    weights: Array
    area: float
    pixel: Array
    floor: float = 0.0
    rows: "Sample | None" = None

    @property
    def excess(self) -> float:
        """How many times over the sample has enough points to choose a model."""
        return max(1, self.weights.sum() / _RESOLVING)


def binned(sample: Sample, few: Array, inliers: Array) -> Sample:
    """Pixels and large samples as weights on a grid, others as they are. `few` is a subsample.

    Cubic B-spline weights act like extra noise that is independent between the coordinates, so the
    binned sample obeys the same model with the same radius. Rounding to the nearest cell does not.
    """
    points, weights = sample.points, sample.weights
    if sample.pixel.max() > 6 * _FLOOR:
        pixels, which = np.unique(points @ [1, 1j], return_inverse=True)
        places = np.c_[pixels.real, pixels.imag]
        floor = sample.pixel.max() / 6  # with less, a pixel's chance is a step and has no slope
        return replace(sample, points=places, weights=np.bincount(which, weights), floor=floor)
    inner, outer = np.quantile(np.hypot(*inliers.T), [0.001, 0.999])
    ring_area = np.pi * ((outer + 1) ** 2 - max(inner - 1, 0) ** 2)
    cell = float(np.clip(np.sqrt(ring_area / _CELLS), *_CELL_SIZES))
    cells = ring_area / cell**2
    if cells > _RESOLVING and len(points) > 2 * _CELLS:
        return _in_sectors(sample, inliers)
    if len(points) < max(_CELLS, cells):
        return replace(sample, floor=_FLOOR)
    half = math.ceil((outer + _GRID_MARGIN) / cell)
    counts, outside = _spline_counts(np.asfortranarray(points), weights, cell, half)
    places = np.r_[(np.argwhere(counts > 0) - half) * cell, points[outside]]
    blur = cell / np.sqrt(3)
    few = few[:_CELLS]
    scaled = weights[few] * weights.sum() / weights[few].sum()
    rows = replace(sample, points=points[few], weights=scaled, floor=blur)
    masses = np.r_[counts[counts > 0], weights[outside]]
    return replace(rows, points=places, weights=masses, rows=rows)


def _in_sectors(sample: Sample, inliers: Array) -> Sample:
    """Merge the points of a ring that is too thin for a grid, by distance and direction.

    Along such a ring the density changes slowly, so a cell may be far longer than it is deep. Its
    points go to their mean distance and mean angle, which moves no fit to first order.
    """
    distances = lengths(sample.points)
    angles = np.arctan2(sample.points[:, 1], sample.points[:, 0])
    borders = np.quantile(np.arctan2(inliers[:, 1], inliers[:, 0]), np.linspace(0, 1, _SECTORS + 1))
    place = np.interp(angles, borders, np.arange(_SECTORS + 1)) + angles / _WIDEST_SECTOR
    layer = distances // (2 * _FLOOR)
    # The layers are staggered like bricks, or the cells would line up in spokes with gaps between.
    sector = np.floor(place + constants.golden * layer)
    which = pd.factorize(layer + 1j * sector)[0]
    weights = np.bincount(which, sample.weights)
    distances = np.bincount(which, sample.weights * distances) / weights
    angles = np.bincount(which, sample.weights * angles) / weights
    places = distances[:, None] * on_circle(angles)
    return replace(sample, points=places, weights=weights, floor=_FLOOR)


@compiled
def _spline_counts(points: Array, weights: Array, cell: float, half: int) -> tuple[Array, Array]:
    """Share each point among the 16 cells about it, and list those that lay off the grid."""
    counts = np.zeros((2 * half + 1, 2 * half + 1))
    outside = np.ones(len(points), dtype=np.bool_)

    def spline(t: float) -> tuple[float, float, float, float]:
        r = 1 - t
        return r**3, 4 - t * t * (6 - 3 * t), 4 - r * r * (6 - 3 * r), t**3  # each over 6

    for i in range(len(points)):
        p, q = points[i, 0] * (1 / cell) + (half - 1), points[i, 1] * (1 / cell) + (half - 1)
        if min(p, q) >= 0 and max(p, q) < 2 * half - 2:
            outside[i] = False
            row, column = np.uint32(p), np.uint32(q)  # unsigned indices are faster
            across, up = spline(p - row), spline(q - column)
            for j in range(4):
                mass = weights[i] * across[j]
                for k in range(4):
                    counts[row + np.uint32(j), column + np.uint32(k)] += mass * up[k]
    return counts / 36, np.flatnonzero(outside)
