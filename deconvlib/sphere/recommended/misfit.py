r"""The check of the fitted model.

It comes after the fit, and never chooses the method. In the direction $s$ a radial residual is
about $\varepsilon \cdot s$, and cumulants add over independent coordinates. So its $r$-th cumulant
is $\sum_j \kappa_{jr} s_j^r$, and we look by regression for terms that should not be there.

That rule slips by about the *blur*: the fitted noise along its widest axis, over the least extent
of the points along the sphere. Real sensors also break it a little. So a fault counts by as much
as it exceeds chance, that slip, and a slight size that is let pass.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, spatial, special, stats

from deconvlib._arrays import NUDGE, Array
from deconvlib.sphere.classical import Sphere
from deconvlib.sphere.evidence import CHANCE, is_one_sided, regress, shape_basis, tamed
from deconvlib.sphere.harmonics import harmonics
from deconvlib.sphere.pilot import MAX_POINTS
from deconvlib.sphere.points import distinct, lengths, unit_vectors
from deconvlib.sphere.recommended.dependence import drift_harm
from deconvlib.sphere.recommended.readings import SECOND, UNRESOLVED, Readings
from deconvlib.sphere.recommended.scene import Scene
from deconvlib.sphere.recommended.solution import Solution

_SLIGHT_SHAPE = 1 / 4  # of the noise's sd; a shape below it still widens the intervals
_SLIGHT_KURTOSIS = 0.5  # two thin rings have -2
_SLIGHT_LUMPS = 2  # a smooth cloud has 1 to 1.3
_SLIGHT_FILLING = 0.04  # nats a point, which a ball can gain on a sphere under bounded noise


@dataclass(frozen=True)
class Misfit:
    """The sizes of the departures from the model, and whether each is large enough to act on.

    `shape` is the root mean square by which the points' mean distance from the centre varies with
    direction, as a share of the radius. `correlation` is the clearest between two coordinates of
    the noise. Each is NaN if the points cannot tell. `scatter` is the radial standard deviation
    that the shape leaves, as a share of the radius. `not_one_sphere` says that the points fill a
    disc or a ball, or lie on several spheres, or fit a tube just as well, as stacked rings do.
    `unresolved` says that they might be noise about one point, with no sphere at all. `uneven`
    says that the noise is larger on one side, which the fit then allows for.
    """

    shape: float
    correlation: float
    scatter: float
    not_round: bool
    correlated: bool
    unresolved: bool
    not_one_sphere: bool = False
    uneven: bool = False

    @property
    def large(self) -> bool:
        """Whether the model is rejected."""
        return self.not_round or self.correlated or self.not_one_sphere

    def __str__(self) -> str:
        if self.not_one_sphere:
            return "the points are not one sphere: they fill it, or lie on several rings or spheres"
        if self.unresolved:
            return UNRESOLVED
        if np.isnan(self.shape):
            return "too few points to check the model"
        faults = ["the points are not round"] * self.not_round
        faults += ["the noise is correlated"] * self.correlated
        sizes = f"shape off by {self.shape:.2%} of the radius"
        sizes += f", noise correlation {self.correlation:+.2f}" * math.isfinite(self.correlation)
        sizes += ", noise larger on one side" * self.uneven
        return f"{' and '.join(faults) or 'no large misfit'} ({sizes})"


def check_model(
    scene: Scene, solution: Solution, readings: Readings
) -> tuple[Misfit, Array | float]:
    """Check the fit on the inliers. Also give the covariance of the harm that a misfit may do."""
    z = scene.inliers
    n, d = z.shape
    sphere = solution.sphere
    unresolved = UNRESOLVED in readings
    several = SECOND in readings or bool(scene.ring and scene.ring.tube)
    jacobian = sphere.jacobian(z)
    s = jacobian[:, 1:]
    harmonic, degree = shape_basis(s)
    if not harmonic.size:
        scatter = scene.scatter / sphere.radius
        return Misfit(np.nan, np.nan, scatter, False, False, unresolved, several), 0
    worth = scene.worth
    if scene.pixel.all():  # a pixel's rows share their rounding
        worth *= len(distinct(z)) / n

    # **The mean** must not vary with $s$, beyond what a change of sphere can take up.
    residuals = tamed(sphere.residuals(z))
    sphere_part, to_sphere, sphere_rank = regress(jacobian, residuals)
    shapes = harmonic @ _smooth_shapes(scene, sphere)
    trend, _, rank = regress(np.c_[jacobian, shapes], residuals)
    sd = max(math.sqrt(np.sum((residuals - trend) ** 2) / (n - rank)), 1e-12)
    extra = max(rank - sphere_rank, 1)
    explained = float(np.mean((trend - sphere_part) ** 2))
    expected = extra * sd**2 / (n * worth)
    by_chance = expected * special.fdtri(extra, n - rank, 1 - CHANCE)
    # A fit may have taken the shape for noise, so its noise is cut to what the residuals bear out.
    claimed = np.sqrt(np.mean(s**2 @ solution.noise_sd**2))
    widest = solution.noise_sd.max() * min(sd / claimed, 1)
    blur = widest / scene.breadths[1]
    # Rounding is no independent noise, and has a shape of its own.
    lattice = np.sqrt(np.mean(s**2 @ scene.rounding**2) / 12)
    slip = blur * widest + lattice
    not_round = explained > by_chance + (slip + _SLIGHT_SHAPE * sd) ** 2
    sure_shape = max(explained - (math.sqrt(by_chance) + slip) ** 2, 0)

    # **The variance** must have no terms $s_j s_k$, which correlated noise gives.
    noise = (residuals - trend) / sd
    j, k = np.triu_indices(d, 1)
    design = np.c_[s**2, 2 * s[:, j] * s[:, k]]
    terms, margins, variance = _terms(design, noise**2, worth, blur / d, CHANCE / (2 * len(j)))
    clearest = d + np.argmax((np.abs(terms) - margins)[d:])
    correlation = np.clip(terms[clearest], -1, 1)
    sure_correlation = max(abs(terms[clearest]) - margins[clearest], 0)
    if margins[clearest] > 0.75 and not sure_correlation:
        correlation = np.nan
    # Nor may it have terms $s_j$, which noise that is larger on one side gives.
    jointly = np.sqrt(special.chdtri(d, CHANCE))  # standard errors, for the length of all d
    terms, margins, _ = _terms(np.c_[s, s**2], noise**2, worth, blur, special.ndtr(-jointly))
    uneven = lengths((terms / (margins + 1e-300))[:d]) > 1

    # **The fourth cumulant** must have no negative terms $s_j^2 s_k^2$, as concentric rings do.
    # Heavy tails, once tamed, can fake those terms, but not a hollow in the residuals' law.
    fourth = noise**4 - 6 * variance * noise**2 + 3 * variance**2
    design = np.c_[1 - np.sum(s**4, axis=1), s**4]
    terms, margins, _ = _terms(design, fourth, worth, 2 * blur**2, CHANCE)
    # Rounding is flat, like a uniform law. Along a radius it can be as wide as a pixel's diagonal.
    flat_share = min(d * (lattice / sd) ** 2, 1)
    least = -_SLIGHT_KURTOSIS - 6 / 5 * flat_share**2
    split = max(terms[0] + margins[0], fourth.mean()) < least and not is_one_sided(s)
    deep = split or _is_lumpy(scene, solution) or _is_filled(scene, solution, worth)

    # An ellipse is partly seen in the residuals, and partly taken up by the sphere. If each pattern
    # of the seen part is as likely, its size gives the covariance of the other.
    ellipses = harmonic[:, degree == 2]
    taken_up = to_sphere @ ellipses
    seen = ellipses - jacobian @ taken_up
    patterns = np.linalg.pinv(seen.T @ seen / n, hermitian=True) / seen.shape[1]
    sure = sure_shape + (sure_correlation * sd**2 / sphere.radius) ** 2
    harm = sure * taken_up @ patterns @ taken_up.T
    harm += sure * to_sphere @ to_sphere.T  # where the points happen to fall on the shape
    if sure_shape and scene.units is not None and scene.groups is None:
        in_time = scene.inlier_rows.argsort()
        harm += drift_harm(jacobian[in_time], shapes[in_time], sure_shape, sd**2)
    harm[0, 0] += deep * sd**2  # such points could be given any radius at which they lie

    shape = math.sqrt(max(explained - expected, 0)) / sphere.radius
    flags = bool(not_round), bool(sure_correlation), unresolved, bool(deep or several), bool(uneven)
    return Misfit(shape, float(correlation), sd / sphere.radius, *flags), harm


def rounded(scene: Scene, sphere: Sphere) -> Scene:
    """The scene with each row moved along its radius, by the shape that no sphere can take up."""
    jacobian = sphere.jacobian(scene.inliers)
    residuals = tamed(sphere.residuals(scene.inliers))
    residuals -= regress(jacobian, residuals)[0]
    harmonic, degree = shape_basis(jacobian[:, 1:])
    shapes = _smooth_shapes(scene, sphere)
    terms = shapes @ (regress(harmonic @ shapes, residuals)[1] @ residuals)
    s = unit_vectors(scene.z - sphere.center)
    heights = np.clip(harmonics(s, degree.max()) @ terms, residuals.min(), residuals.max())
    return replace(scene, z=scene.z - heights[:, None] * s, steps=0 * scene.steps)


def _smooth_shapes(scene: Scene, sphere: Sphere) -> Array:
    """The departures from a sphere that the points can show, as columns of harmonics' coefficients.

    Within a tight cluster the noise sets the direction too, and so draws a false shape. That is as
    high as the noise times the shape's change across the noise. So we leave out any shape that is
    steep enough for this to count.
    """
    s = unit_vectors(scene.inliers[:MAX_POINTS] - sphere.center)
    n, d = s.shape
    harmonic, degree = shape_basis(s)
    order = degree.max()
    # Take from each harmonic what a sphere can mimic, and make the rests orthonormal.
    shapes = np.eye(degree.size)[:, degree > 1]
    shapes[degree < 2] = -regress(harmonic[:, degree < 2], s)[1] @ harmonic[:, degree > 1]
    _, heights, axes = np.linalg.svd(harmonic @ shapes, full_matrices=False)
    shapes = shapes @ axes.T / np.maximum(heights, 1e-10)
    # Each row shows the slopes along one axis.
    nudged = unit_vectors(s + NUDGE * np.resize(np.eye(d), (n, d)))
    slopes = (harmonics(nudged, order) - harmonic) @ shapes / NUDGE
    squares, turn = np.linalg.eigh(d * slopes.T @ slopes)
    usual = np.sqrt(order * (order + d - 2))  # on a whole sphere
    steepest = usual + _SLIGHT_SHAPE * sphere.radius / scene.scatter
    return shapes @ turn[:, squares < steepest**2]


def _terms(
    design: Array, values: Array, worth: float, slip: float, level: float
) -> tuple[Array, Array, Array]:
    """A regression's coefficients, how far chance and a `slip` could move them, and its fit."""
    fitted, solver, _ = regress(design, values)
    errors = lengths(solver * (values - fitted)) / np.sqrt(worth)
    # Powers are skewed, so their mean is as far from normal as that of a quarter as many points.
    quantile = special.stdtrit(len(values) // 4, 1 - level)
    margins = quantile * errors + slip * np.sqrt(len(values)) * lengths(solver)
    return solver @ values, margins, fitted


def _is_lumpy(scene: Scene, solution: Solution) -> bool:
    """Whether there is detail much finer than the fitted noise, as in a field of rings.

    We compare the density of close pairs with that of pairs four times as far apart.
    """
    if scene.scatter < scene.spread / 4:  # the noise is then narrower than the farther pairs
        return False
    tree = spatial.KDTree(distinct(scene.inliers[:MAX_POINTS]))
    close, farther = tree.count_neighbors(tree, scene.spread * np.array([1 / 16, 1 / 4])) - tree.n
    surely = close - 2 * special.ndtri(1 - CHANCE) * np.sqrt(2 * close)  # each pair counts twice
    return surely * 4.0**tree.m > max(_SLIGHT_LUMPS, np.exp(solution.sharpness)) * max(farther, 1)


def _is_filled(scene: Scene, solution: Solution, worth: float) -> bool:
    r"""Whether a filled ball is clearly likelier than a sphere under the fitted noise.

    Noise that fills a sphere's middle also blurs its rim, so we ask for a sharp one. At the
    distance $r$ from its centre, the ball's density is proportional to $1/(1 + e^{(r - \rho)/s})$.
    """
    z = (scene.inliers[:MAX_POINTS] - scene.pilot.sphere.center) / scene.pilot.sphere.radius
    n, d = z.shape
    distances = lengths(z)
    lean = lengths(unit_vectors(z).mean(axis=0))  # 0 in a ball, and 1/2 on half a sphere
    if distances.var() < 1 / (2 * d * (d + 2)) or stats.skew(distances) >= 0 or lean > 1 / 3:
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
    rims = np.log([1 / 200, 1 / 15])  # the least and greatest $s/\rho$
    start = np.r_[np.log(1 + 1 / d), rims[1], np.zeros(d)]
    ball = optimize.minimize(ball_loss, start, bounds=[(-1, 1), rims, *[(-1, 1)] * d], tol=1e-4)
    # Uneven angles, and noise that is not Gaussian, would each raise the sphere's likelihood.
    allowed = d * lean**2 / 2 + max(_SLIGHT_FILLING, solution.sharpness)
    return bool(worth * (ring.fun - ball.fun - allowed * n) > -np.log(CHANCE))
