"""Other readings of the same points.

A standard error describes the neighbourhood of one answer. But the points may also fit something
quite different: a flat, a mere blob, a circle in space, or a second sphere in the clutter. Each
such *reading* is a reason with its spheres, and the intervals stretch to take them in.
"""

from dataclasses import replace
from typing import TypeAlias

import numpy as np
from scipy import special, stats

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere
from deconvlib.sphere.evidence import CHANCE, regress, tamed
from deconvlib.sphere.mixture import FARTHEST
from deconvlib.sphere.pilot import MAX_POINTS, find_pilot
from deconvlib.sphere.points import distinct, lengths, unit_vectors
from deconvlib.sphere.recommended.geometric import geometric_solution
from deconvlib.sphere.recommended.scene import Scene

Readings: TypeAlias = dict[str, list[Sphere]]
UNRESOLVED = "no sphere is resolved, so the points may be noise about one point"
SECOND = "the clutter holds a second sphere"
_UNEQUAL = 2.5  # unequal noise alone may make a second sphere's mean square larger by this factor
_ALIKE = 3  # the factor within which a sphere in the clutter might be the one that was meant


def other_readings(scene: Scene, method: str) -> Readings:
    """Those beside the fitted sphere, in standard units."""
    z = scene.inliers
    n, d = z.shape
    middle = z.mean(axis=0)
    flat = Sphere(np.inf, middle)
    spare = n - d - 1
    if spare <= 0:
        return {"so few points fit a sphere exactly": [flat]}
    # The judges of a log are all its rows. Those of groups have been thinned already.
    if not _dependent(tamed(z), scene.worth if scene.groups is None else 1):
        return {UNRESOLVED: [Sphere(0, middle), flat]}
    readings = {}
    # If two spheres at right angles both fit, so does every sphere through their intersection.
    noise, breadth = scene.breadths[:2]
    both_fit = breadth**2 < _UNEQUAL * special.fdtri(spare, spare, 0.95) * noise**2
    if both_fit and (scene.narrow or scene.one_sided):
        # No sphere is smaller than the spread of its points before the noise.
        error = breadth / np.sqrt(n * scene.weights.mean())
        spread = np.sqrt(max(scene.spread**2 - d * breadth**2, 0))
        least = Sphere(max(spread + special.ndtri(CHANCE) * error, 0), middle)
        why = "the points are little broader than their noise, so many spheres fit"
        readings[why] = [least, flat]
    if (ring := scene.ring) and ring.circle and not ring.certain:
        readings[ring.why] = [ring.circle]
    if scene.pilot.rival and method == "geometric":  # the others judge strays for themselves
        other = geometric_solution(replace(scene, pilot=scene.pilot.rival))
        readings["the points leave open which are clutter"] = [other.sphere]
    if second := _second_sphere(scene):
        readings[SECOND] = [second]
    return readings


def _second_sphere(scene: Scene) -> Sphere | None:
    """A sphere in the clutter that is like the first in its radius, noise and number of points."""
    first = scene.pilot
    strays = distinct(scene.strays[lengths(scene.strays) < FARTHEST])
    fewest = max(len(scene.inliers) / _ALIKE, 20)
    if len(strays) < fewest:
        return None
    pilot = find_pilot(strays)
    ratio = pilot.sphere.radius / first.sphere.radius
    own = len(pilot.inliers(strays))
    unlike = max(ratio, 1 / ratio, pilot.scale / first.scale) > _ALIKE
    if unlike or own < fewest or pilot.scale > pilot.sphere.radius / 4:
        return None
    judged = min(len(strays), MAX_POINTS)
    # Even clutter with the first sphere cut out can gain a quarter of a nat for each point.
    gain = pilot.score + judged * np.log(pilot.box[1] - pilot.box[0]).sum()
    return pilot.sphere if gain > judged * own / len(strays) / 4 - np.log(CHANCE) else None


def _dependent(z: Array, worth: float) -> bool:
    r"""Whether the coordinates are clearly dependent, in a way that a sphere makes them.

    Noise about one point obeys the model with a radius of zero, and only this rules that out.
    Regress each $z_j^2$ on its own coordinate, and $|z|^2$ on them all. Under independence the
    residual variances of the first add up to that of the second. On a sphere the second is smaller.
    """
    n, d = z.shape
    spare = n - d - 1
    z = z - z.mean(axis=0)
    gram = z.T @ z
    squares = z**2 - np.mean(z**2, axis=0)
    own = squares - z * np.sum(squares * z, axis=0) / np.maximum(np.diag(gram), 1e-300)
    parts = np.sum(own**2, axis=0) / (n - 2) + 1e-300
    left = squares.sum(axis=1) - regress(z, squares.sum(axis=1))[0]
    shares = parts / parts.sum()
    # The error of the ratio's log, where a row is `worth` so many independent ones.
    error = np.sqrt((2 * (1 - shares @ shares) / spare + 2 * d / spare**2) / worth)
    bar = special.ndtri(10 * CHANCE)  # less strict than elsewhere, as a miss costs the whole answer
    cancel = left @ left / spare < parts.sum() * np.exp(bar * error)
    # On a tilted arc they are also correlated. This is Bartlett's test of their determinant.
    allowed = special.chdtri(d * (d - 1) / 2, CHANCE) / (n - 1 - (2 * d + 5) / 6) / worth
    if cancel or np.linalg.det(gram / n) < np.prod(np.diag(gram / n)) * np.exp(-allowed):
        return True
    # A few far points can blunt both. But the ranks of the $|z_j|$ still cancel on a ring, and on
    # an arc they follow those of another coordinate.
    distances = np.abs(z - np.quantile(z, [0.1, 0.9], axis=0).mean(axis=0))
    ranks = unit_vectors(stats.rankdata(np.c_[distances, z].T, axis=1) - (n + 1) / 2)
    correlations = ranks[:d] @ ranks.T * (1 - np.tile(np.eye(d), 2))
    ring, arc = np.hsplit(np.sqrt((n - 1) * worth) * correlations, 2)
    pairs = d * (d - 1)
    return ring.sum() < bar * np.sqrt(2 * pairs) or -abs(arc).max() < special.ndtri(CHANCE / pairs)
