r"""Shapes that can pass for a sphere: a filled ball, a tube, and a second sphere in the clutter.

The rules of `misfit` need hundreds of points to see these. Fitting the shape itself needs fewer.
"""

import math

import numpy as np
from scipy import optimize, special, stats

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere
from deconvlib.sphere.pilot import MAX_POINTS, find_pilot
from deconvlib.sphere.points import distinct, lengths, unit_vectors
from deconvlib.sphere.recommended.residuals import is_one_sided, regress, tamed

_CHANCE = 1e-3  # for each shape, that a sphere is taken for it
_RIMS = (1 / 200, 1 / 15)  # the least and greatest scale of a ball's rim, over its radius
_SLIGHT_FILLING = 0.04  # nats a point, which a ball can gain on a sphere under bounded noise
_EVEN = 1 / 3  # the length of the mean direction: 0 in a ball, 1/2 on half a sphere
_SHADOW = 0.284  # the radial sd over the mean distance, in the shadow of an even sphere
_HOLLOW = 1 / 3  # a tube's radial sd over its radius; a filled disc has 0.35
_LEAST_POINTS = 24  # three for each term of the tube's regression
_ALIKE = 3  # the factor within which a second sphere might be the one that was meant
_FARTHEST = 1e6  # radii; a sphere beyond that is no rival, and its squares would lose all digits
_SECOND_SHARE = 1 / 4  # of the first sphere's points
_SLIGHT_SHELL = 1 / 4  # nats a point, which a shell can gain on clutter with the sphere cut out


def is_filled(z: Array, sphere: Sphere, worth: float) -> bool:
    r"""Whether a filled ball is clearly likelier than the sphere with Gaussian noise.

    Noise that fills a sphere's middle also blurs its rim, so we ask for a sharp one. At the
    distance r from its centre, the ball's density is proportional to $1/(1 + e^{(r - \rho)/s})$.
    """
    z = (z[:MAX_POINTS] - sphere.center) / sphere.radius
    n, d = z.shape
    distances = lengths(z)
    if distances.var() < 1 / (2 * d * (d + 2)) or stats.skew(distances) >= 0:  # half a ball's
        return False
    lean = lengths(unit_vectors(z).mean(axis=0))
    if lean > _EVEN:
        return False

    def sphere_loss(unknowns: Array) -> float:
        radius, sd = np.exp(unknowns)
        squares = stats.ncx2.logpdf((distances / sd) ** 2, d, (radius / sd) ** 2)
        return -np.sum(squares + np.log(2 / (d * sd**2)) - (d - 2) * np.log(distances))

    def ball_loss(unknowns: Array) -> float:
        radius, rim = np.exp(unknowns[:2])
        inside = (1 - lengths(z - unknowns[2:]) / radius) / rim
        spill = math.comb(d, 2) * (np.pi * rim) ** 2 / 3  # the rim's, to second order
        return n * (d * np.log(radius) + spill) - special.log_expit(inside).sum()

    ring = optimize.minimize(sphere_loss, np.log([1, distances.std()]), method="Powell", tol=1e-2)
    start = np.r_[np.log(1 + 1 / d), np.log(_RIMS[1]), np.zeros(d)]
    bounds = [(-1, 1), np.log(_RIMS), *[(-1, 1)] * d]
    ball = optimize.minimize(ball_loss, start, bounds=bounds, tol=1e-4)
    allowed = _SLIGHT_FILLING + d * lean**2 / 2  # the sphere's angles need not be even
    return bool(worth * (ring.fun - ball.fun - allowed * n) > -np.log(_CHANCE))


def tube(z: Array, sphere: Sphere, worth: float) -> Sphere | None:
    """The radius and middle of a hollow tube that fits three columns about as well as the sphere.

    Two stacked rings lie on both. With w across the tube and t along it, we regress |w|² on w and
    on w t, which is a tilt. The tube must be thinner than a sphere's shadow, and not thicker than
    the sphere. It also loses if a term in t² bends |w|² inwards.
    """
    n, d = z.shape
    z = z - sphere.center
    s = unit_vectors(z)
    if d != 3 or n < _LEAST_POINTS:
        return None
    emptiest = np.linalg.eigh(s.T @ s)[1]
    frames = [emptiest, *(np.roll(np.eye(3), k, axis=1) for k in range(3))]
    frame = min(frames, key=lambda frame: lengths(z @ frame[:, 1:]).var())
    along = z @ frame[:, :1]
    t = along - along.mean()
    w = z @ frame[:, 1:]
    design = np.c_[np.ones(n), w, w * t, t, t**2]
    squares = lengths(w) ** 2
    fitted, solver, _ = regress(design[:, :5], squares)
    across = solver[1:3] @ squares / 2
    offsets = w - across
    radius = lengths(offsets).mean()
    as_tube = tamed(squares - fitted).std() / (2 * radius)
    as_sphere = tamed(lengths(z)).std()
    quantile = special.ndtri(1 - _CHANCE)
    margin = np.exp(quantile / np.sqrt(n * worth))  # by which two sds can differ by chance
    as_shadow = np.hypot(_SHADOW * radius, as_sphere)
    if as_tube > min(_HOLLOW * radius, as_shadow / margin, as_sphere * margin):
        return None

    fitted, solver, _ = regress(design, squares)
    bend = solver[-1] @ squares
    bend_se = lengths(solver[-1] * (squares - fitted)) / np.sqrt(worth)
    if bend < -quantile * bend_se or is_one_sided(unit_vectors(offsets)):
        return None
    radius -= as_tube**2 / (2 * radius)  # what the noise adds to the mean distance
    return Sphere(float(radius), sphere.center + frame @ np.r_[along.mean(), across])


def second_sphere(strays: Array, radius: float, sd: float, n: int) -> Sphere | None:
    """A sphere in the clutter that is like the first in `radius`, in noise and in its n points."""
    strays = distinct(strays[lengths(strays) < _FARTHEST * radius])
    if len(strays) < max(n * _SECOND_SHARE, _LEAST_POINTS):
        return None
    pilot = find_pilot(strays)
    own = pilot.inliers(strays)
    sphere = pilot.sphere
    alike = max(sphere.radius / radius, radius / sphere.radius, pilot.scale / sd) < _ALIKE
    if not alike or len(own) < n * _SECOND_SHARE or pilot.scale > _HOLLOW * sphere.radius:
        return None
    density = pilot.mixture(sphere.residuals(strays), unit_vectors(strays - sphere.center))[0]
    gain = np.sum(np.log(density) + pilot.log_volume)  # on clutter spread over the box
    return sphere if gain > _SLIGHT_SHELL * len(own) - np.log(_CHANCE) else None
