r"""The crude model of a sphere in clutter.

A point at the distance $r$ from the centre, in the direction $s$, is given the density

$$(1 - \pi)\,\frac{t_s(r - R)\,f(s)}{r^{d-1}} + \frac\pi{\text{volume}}.$$

Here $t_s$ is Student's law, with the squared scale $\sum_j \sigma_j^2 s_j^2$, so that neither a
heavy tail nor one noisy axis is taken for clutter. On a circle the two $\sigma_j$ are kept equal:
one of them could take up a clump of strays, and the sieve will judge the axes anyway.

$f$ mixes the even law with a von Mises-Fisher one, so that clutter far from a cap is known for what
it is even if it lies on the cap's sphere. The clutter is spread over the box that holds the points.
Even a model with no clutter allows for a trace of it, so that wild points do not drag it.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere
from deconvlib.sphere.evidence import CHANCE
from deconvlib.sphere.points import lengths, unit_vectors

_TAIL = 4  # Student's degrees of freedom
# A lone point is clutter at so many scales from the sphere, or spreads from the other points.
WILD = 30
# A start is judged by this share of the points, a little under the least that is on the sphere.
# With no clutter it is judged by all but this share, or it could close in on a noise's atom.
CONSENSUS = 0.35
LEAST_SCALE = 1e-12  # for points that lie exactly on a sphere
_LOBES = 32  # rows, which fall in nearly all of a dozen clusters
# Of the gain by clusters, in nats a row, so much is not counted. Loose lumps would else pay for a
# thin sphere in clutter, as on about one in twenty real pores in x, y and z.
_LOOSE = 0.5
_ALIKE_ROWS = 2  # imagined along each axis, which keep a scale that no point shows near the others
_MAX_ROUNDS = 40
_TOLERANCE = 0.1  # in the log-likelihood
FARTHEST = 1e6  # spreads, for a point or a centre; beyond that, squares swallow a float's digits
_TINY = np.finfo(float).tiny


@dataclass(frozen=True, eq=False)
class Pilot:
    """A sphere, a scale for each axis, and the share of clutter with its box's two corners.

    A share `even` of the directions is even, and the rest gathers about `pole`. `score` is the
    log-likelihood, less a charge for the sphere. `rival` is the other fit, if the choice between
    some clutter and none was close.
    """

    sphere: Sphere
    scales: Array
    clutter: float
    box: Array
    pole: Array
    even: float = 0.5
    score: float = -np.inf
    rival: "Pilot | None" = None

    @property
    def scale(self) -> float:
        """That of the residuals all round the sphere."""
        return math.sqrt(np.mean(self.scales**2))

    def scale_along(self, directions: Array) -> Array:
        """That of the residuals in each direction. A point at the very centre has none."""
        return np.maximum(np.sqrt(directions**2 @ self.scales**2), self.scales.min())

    @property
    def is_cap(self) -> bool:
        """Whether the sphere's own points fill only a cap, and any across from it are clutter."""
        return self.even == 0 and self.clutter > 0

    @property
    def with_clutter(self) -> "Pilot":
        """This fit or its rival, whichever has the more clutter."""
        return self.rival if self.rival and self.rival.clutter > self.clutter else self

    def on_sphere(self, z: Array) -> Array:
        """For each row, the chance that it is not clutter."""
        if not self.clutter:
            return (np.abs(self.sphere.residuals(z)) < WILD * self.scale).astype(float)
        return self.at(z)[1]

    def at(self, z: Array) -> tuple[Array, ...]:
        """The `mixture` at some rows."""
        directions = unit_vectors(z - self.sphere.center)
        return self.mixture(self.sphere.residuals(z), directions, strewn(z, self.box))

    def beyond_cap(self, z: Array) -> Array:
        """Which rows lie in directions where the sphere has no points, if it is only a cap."""
        below_peak = lengths(self.pole) - unit_vectors(z - self.sphere.center) @ self.pole
        return self.is_cap & (below_peak > 4**2 / 2)  # sds; an even cap ends at 2

    def inliers(self, z: Array) -> Array:
        """The points that are not clutter."""
        return z[self.on_sphere(z) > 0.5]

    def angles(self, directions: Array) -> tuple[Array, Array]:
        """$f$, and the part of it that gathers about the pole."""
        d = self.pole.size
        gathered = (1 - self.even) * _von_mises(self.pole, directions)
        return gathered + self.even * math.gamma(d / 2) / (2 * np.pi ** (d / 2)), gathered

    def mixture(self, residuals: Array, directions: Array, strays: Array) -> tuple[Array, ...]:
        """Each point's density, the sphere's share of that, and the pole's share of f.

        `strays` is the density of the clutter at each point.
        """
        d = self.pole.size
        radius = self.sphere.radius
        scale = self.scale_along(directions)
        base = 1 + (residuals / scale) ** 2 / _TAIL
        student = base ** (-(_TAIL + 1) / 2) / special.beta(1 / 2, _TAIL / 2)
        student /= scale * math.sqrt(_TAIL)
        f, gathered = self.angles(directions)
        distances = np.maximum(radius + residuals, radius / 2)  # or the centre would draw points
        own = (1 - self.clutter) * student * f * distances ** (1 - d)
        density = own + (self.clutter or CHANCE / own.size) * strays + _TINY
        return density, own / density, gathered / (f + _TINY)


def strewn(z: Array, box: Array) -> Array:
    """The clutter's density. Beyond its box it thins out, as if the box reached to the point."""
    sides = np.maximum(box[1] - box[0], np.abs(2 * z - box.sum(axis=0)))
    return np.prod(1 / sides, axis=1)


def refine(
    z: Array,
    sphere: Sphere,
    *,
    box: Array,
    bulk: Array,
    least: float,
    cluttered: bool,
    cap: bool = False,
) -> Pilot:
    """Expectation-maximisation, with one Gauss-Newton step for the sphere in each round.

    A `cap` has no even share of the directions. The scales stay above `least`.
    """
    n, d = z.shape
    sphere = bounded(sphere, bulk)
    residuals = sphere.residuals(z)
    jacobian = sphere.jacobian(z)
    judges = max(CONSENSUS, (d + 2) / n) if cluttered else 1 - CONSENSUS
    scale = max(2 * np.quantile(np.abs(residuals), judges), least)
    pole = _pole(jacobian[:, 1:], (np.abs(residuals) <= scale).astype(float))
    clutter = cluttered / 5
    pilot = Pilot(sphere, np.full(d, scale), clutter, box, pole, 0 if cap else 1 / 2)
    strays = strewn(z, box)
    rounds: list[tuple[Pilot, float]] = []
    for _ in range(_MAX_ROUNDS):
        density, chances, gathered = pilot.mixture(residuals, jacobian[:, 1:], strays)
        rounds.append((pilot, float(np.log(density).sum())))
        if len(rounds) > 1 and abs(rounds[-1][1] - rounds[-2][1]) < _TOLERANCE:
            break
        if clutter:
            clutter = float(1 - chances.mean())
            if not 1 / (2 * n) < clutter < 1 - (d + 1) / n:  # none is left, or nothing else
                break
        # Student's law with $\nu$ degrees weighs a residual of $u$ scales by
        # $(\nu + 1)/(\nu + u^2)$.
        scale = pilot.scale_along(jacobian[:, 1:])
        weights = chances * (_TAIL + 1) / (_TAIL + (residuals / scale) ** 2)
        weighted = jacobian.T * (weights / scale**2)
        move = np.linalg.lstsq(weighted @ jacobian, weighted @ residuals)[0]
        sphere = Sphere(abs(sphere.radius + move[0]), sphere.center + move[1:])
        if sphere.radius > pilot.sphere.radius * 2:
            sphere = bounded(sphere, bulk)
        residuals = sphere.residuals(z)
        jacobian = sphere.jacobian(z)
        scales = np.maximum(_rescaled(pilot, jacobian[:, 1:], residuals, weights), least)
        even = 0 if cap else (chances @ (1 - gathered) + 1 / 2) / (chances.sum() + 1)
        pole = _pole(jacobian[:, 1:], chances * gathered)
        pilot = Pilot(sphere, scales, clutter, box, pole, even)
    pilot, likelihood = max(rounds, key=lambda pair: pair[1])  # the steps may have overshot
    return replace(pilot, score=likelihood - _occam(pilot, z) + cap * np.log(n))


def _rescaled(pilot: Pilot, directions: Array, residuals: Array, weights: Array) -> Array:
    """The next scales. Each residual is shared among the axes by their parts of its variance."""
    scale = pilot.scale_along(directions)
    squares = weights * (residuals / scale) ** 2
    overall = squares.sum() / (weights.sum() + _TINY)
    if pilot.scales.size == 2:
        return pilot.scales * np.sqrt(overall)
    parts = (directions * pilot.scales / scale[:, None]) ** 2
    usual = np.exp(np.log(pilot.scales).mean())
    imagined = overall * (usual / pilot.scales) ** 2
    growth = (squares @ parts + _ALIKE_ROWS * imagined) / (weights @ parts + _ALIKE_ROWS)
    return pilot.scales * np.sqrt(growth)


def _occam(pilot: Pilot, z: Array) -> float:
    """Laplace's charge for pinning the sphere down. A thin one through a few points pays most.

    The sphere is the zero set of a quadratic, whose coefficients have one idle direction.
    """
    chances = pilot.on_sphere(z)
    z = z[chances > 0]
    terms = np.c_[np.ones(len(z)), z, lengths(z) ** 2]
    scale = pilot.scale_along(unit_vectors(z - pilot.sphere.center))
    weights = chances[chances > 0] / (scale**2 + pilot.sphere.residuals(z) ** 2 / _TAIL)
    information = np.linalg.eigvalsh(terms.T * weights @ terms)[1:]
    return float(np.log1p(np.maximum(information, 0)).sum() / 2)


def gain_on_clusters(pilot: Pilot, z: Array) -> float:
    """The log-likelihood that later rows gain if half of $f$ gathers about the first few rows."""
    first, later = np.split(unit_vectors(z - pilot.sphere.center), [_LOBES])
    size = min(pilot.sphere.radius / pilot.scale / 2, FARTHEST**0.5) ** 2
    lobes = np.mean([_von_mises(size * pole, later) for pole in first], axis=0)
    f = np.maximum(pilot.angles(later)[0], 1e-100)
    chances = pilot.at(z)[1][_LOBES:]
    gains = np.log1p(chances * (lobes / f - 1) / 2)
    return max(np.sum(gains - _LOOSE), 0)


def bounded(sphere: Sphere, z: Array) -> Sphere:
    """The sphere, or if it is all but flat, a smaller one that touches it near the points z."""
    middle = z.mean(axis=0)
    greatest = FARTHEST * lengths(z - middle).max()
    if sphere.radius <= greatest:
        return sphere
    inwards = unit_vectors(sphere.center - middle)
    return Sphere(greatest, sphere.center - (sphere.radius - greatest) * inwards)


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
