r"""The model check: how far the data are from a sphere seen through independent noise.

It looks at the radial residuals of a pilot, before any flexible noise law can soak up a fault. In
the direction s a residual is about $\varepsilon \cdot s$, and cumulants add over independent
coordinates. So its r-th cumulant is $\sum_j \kappa_{jr} s_j^r$, with no other terms:

1. Its mean does not vary with s. An ellipse breaks this.
2. Its variance has no terms $s_j s_k$. Correlated noise breaks this.
3. Its skew changes sign with s. A filled disc or ball is skewed inwards all round.
4. Its fourth cumulant has no terms $s_j^2 s_k^2$. Concentric rings make them negative.
5. Heavy noise leaves no detail finer than itself. A field of rings is full of it.

Each rule holds only up to terms in $\sigma/R$, and real sensors break them a little. So a fault
counts by as much as it exceeds both chance and what a valid model could produce.
The shapes of `rivals` are tried as well.

The model also holds for a radius of zero: noise about one point, to which some sphere can always
be fitted. Only dependence between the coordinates rules that out, so we test for it.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy import spatial, special, stats

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere
from deconvlib.sphere.points import distinct, lengths, unit_vectors
from deconvlib.sphere.recommended import rivals
from deconvlib.sphere.recommended.residuals import is_one_sided, regress, shape_basis, tamed

_CHANCE = 1e-3  # for each rule, that valid data break it
_UNRESOLVED_CHANCE = 0.01  # for each test, that noise about a point passes for a sphere
_SLIGHT_SHAPE = 1 / 4  # of the noise's sd; a shape below it still widens the intervals
_SLIGHT_CORRELATION = 0.05
_SLIGHT_SKEW = 0.15  # a disc has -0.57, a ball -0.86
_SLIGHT_KURTOSIS = 0.5  # two thin rings have -2
_SLIGHT_LUMPS = 2  # a smooth cloud has 1 to 1.3
_HEAVY_BLUR = 0.25  # at which the noise is as wide as the farther pairs
_PAIRED = 2000  # points


@dataclass(frozen=True)
class Misfit:
    """The sizes of the departures from the model, and whether each is large enough to act on.

    `shape` is the root mean square by which the points' mean distance from the centre varies with
    direction, as a share of the radius. `correlation` is the largest between two coordinates of
    the noise. Both are NaN if there are too few points to tell. `scatter` is the radial standard
    deviation that the shape leaves, as a share of the radius. `not_one_sphere` says that the
    points fill a disc or a ball, or lie on several spheres, or fit a tube just as well, as stacked
    rings do. `unresolved` says that they might be
    noise about one point, with no sphere at all.
    """

    shape: float
    correlation: float
    scatter: float
    not_round: bool
    correlated: bool
    unresolved: bool
    not_one_sphere: bool = False
    # The covariance of the error that these departures may cause, with the radius as the unit.
    _harm: Array | float = field(default=0.0, repr=False, compare=False)

    @property
    def large(self) -> bool:
        """Whether the model is rejected."""
        return self.not_round or self.correlated or self.not_one_sphere

    def __str__(self) -> str:
        if self.not_one_sphere:
            return "the points are not one sphere: they fill it, or lie on several rings or spheres"
        if self.unresolved:
            return "no sphere is resolved, so the points may be noise about one point"
        if np.isnan(self.shape):
            return "too few points to check the model"
        faults = ["the points are not round"] * self.not_round
        faults += ["the noise is correlated"] * self.correlated
        return (
            f"{' and '.join(faults) or 'no large misfit'} (shape off by {self.shape:.2%} of the "
            f"radius, noise correlation {self.correlation:+.2f})"
        )


def check_model(z: Array, strays: Array, sphere: Sphere, worth: float) -> Misfit:
    """Check the points z, of which each is `worth` so many independent ones, and the clutter."""
    n, d = z.shape
    residuals = sphere.residuals(z) / sphere.radius
    s = unit_vectors(z - sphere.center)
    unresolved = n > d + 1 and not _dependent(tamed(z))
    basis, degree = shape_basis(s)
    if n < 3 * basis.shape[1]:
        return Misfit(np.nan, np.nan, float(residuals.std()), False, False, unresolved)

    residuals = tamed(residuals)
    sphere_part, to_sphere, sphere_rank = regress(sphere.jacobian(z), residuals)
    trend, _, rank = regress(basis, residuals)
    variance = max(np.sum((residuals - trend) ** 2) / (n - rank), 1e-24)
    scatter = math.sqrt(variance)
    extra = max(rank - sphere_rank, 1)
    explained = float(np.mean((trend - sphere_part) ** 2))
    per_term = variance / (n * worth)
    shape = math.sqrt(max(explained - extra * per_term, 0))
    by_chance = per_term * extra * special.fdtri(extra, n - rank, 1 - _CHANCE)
    by_noise = d * variance / 2
    not_round = explained > by_chance + (by_noise + _SLIGHT_SHAPE * scatter) ** 2

    spread = float(np.sqrt(z.var(axis=0).sum()))
    blur = scatter * sphere.radius / spread  # the rules slip by about this much
    noise = (residuals - trend) / scatter
    correlation, sure_correlation, local_variance = _correlation(s, noise, blur, worth)
    excess_correlation = max(sure_correlation - _SLIGHT_CORRELATION, 0)
    excess_depth = max(_depth(s, noise, local_variance, blur, worth), _lumps(z, spread, blur))

    # An ellipse is partly seen in the residuals, and partly taken up by the sphere. If each pattern
    # of the seen part is as likely, its size gives the covariance of the other.
    ellipses = basis[:, degree == 2]
    taken_up = to_sphere @ ellipses
    seen = ellipses - sphere.jacobian(z) @ taken_up
    patterns = np.linalg.pinv(seen.T @ seen / n, hermitian=True) / seen.shape[1]
    innocent = (math.sqrt(by_chance) + by_noise) ** 2
    sure_shape = max(explained - innocent, 0) + (excess_correlation * variance) ** 2
    harm = sure_shape * taken_up @ patterns @ taken_up.T
    # Points that are not one sphere could be given any radius at which they lie.
    excess_depth = max(excess_depth, rivals.is_filled(z, sphere, worth))
    harm[0, 0] += min(excess_depth, 1) ** 2 * variance
    others = [
        rivals.tube(z, sphere, worth),
        rivals.second_sphere(strays, sphere.radius, scatter * sphere.radius, n),
    ]
    moves = [np.r_[o.radius - sphere.radius, o.center - sphere.center] for o in others if o]
    harm += sum(np.outer(move, move) for move in moves) / sphere.radius**2
    flags = bool(not_round), excess_correlation > 0, unresolved, excess_depth > 0 or bool(moves)
    return Misfit(shape, correlation, scatter, *flags, harm)


def _coefficients(
    design: Array, values: Array, worth: float, slip: float
) -> tuple[Array, Array, Array, Array]:
    """A regression's coefficients, their standard errors, their allowances, and its fitted values.

    The allowance is the most that an error of size `slip` in the rule could move a coefficient. It
    is large on a cap, where the terms are hard to tell apart.
    """
    fitted, solver, _ = regress(design, values)
    errors = lengths(solver * (values - fitted)) / np.sqrt(worth)
    return solver @ values, errors, slip * np.sqrt(len(values)) * lengths(solver), fitted


def _correlation(s: Array, noise: Array, blur: float, worth: float) -> tuple[float, float, Array]:
    """The clearest correlation, its size beyond doubt, and the variance in each direction."""
    n, d = s.shape
    j, k = np.triu_indices(d, 1)
    design = np.c_[s**2, 2 * s[:, j] * s[:, k]]
    terms, errors, allowed, variance = _coefficients(design, noise**2, worth, blur / np.sqrt(d))
    # Squares are skewed, so their mean is as far from normal as that of a quarter as many points.
    quantile = special.stdtrit(n // 4, 1 - _CHANCE / (2 * len(j)))
    sure = (np.abs(terms) - quantile * errors - allowed)[d:]
    return float(np.clip(terms[d + sure.argmax()], -1, 1)), float(sure.max()), variance


def _depth(s: Array, noise: Array, variance: Array, blur: float, worth: float) -> float:
    """By how much rule 3 or 4 is surely broken, in units of the slight breach that is let pass."""
    n = len(s)
    if is_one_sided(s):  # the rules' terms cannot be told apart
        return 0.0
    quantile = special.stdtrit(n // 4, 1 - _CHANCE)

    def breach(design: Array, values: Array, slip: float, slight: float) -> float:
        terms, errors, allowed, _ = _coefficients(design, values, worth, slip)
        return float(-(terms[0] + quantile * errors[0] + allowed[0]) / slight - 1)

    third = noise**3 - 3 * variance * noise
    fourth = noise**4 - 6 * variance * noise**2 + 3 * variance**2
    filled = breach(np.c_[np.ones(n), s**3], third, blur / 2, _SLIGHT_SKEW)
    split = breach(np.c_[1 - np.sum(s**4, axis=1), s**4], fourth, 3 * blur**2, _SLIGHT_KURTOSIS)
    # Heavy tails, once tamed, can fake the cross terms, but not a hollow in the residuals' law.
    return max(filled, min(split, float(-fourth.mean() / _SLIGHT_KURTOSIS - 1)), 0.0)


def _lumps(z: Array, spread: float, blur: float) -> float:
    """By how much rule 5 is broken: the density of close pairs, over that of farther ones."""
    if blur < _HEAVY_BLUR:
        return 0.0
    tree = spatial.KDTree(distinct(z[:_PAIRED]))
    close, farther = tree.count_neighbors(tree, spread * np.array([1 / 16, 1 / 4])) - tree.n
    surely = close - 2 * special.ndtri(1 - _CHANCE) * np.sqrt(2 * close)  # each pair counts twice
    return max(surely * 4.0 ** z.shape[1] / max(farther, 1) / _SLIGHT_LUMPS - 1, 0.0)


def _dependent(z: Array) -> bool:
    """Whether the coordinates are clearly dependent, in a way that a sphere makes them."""
    z = z - z.mean(axis=0)
    return _squares_cancel(z) or _ranks_depend(z)


def _squares_cancel(z: Array) -> bool:
    r"""A test that needs few points if the noise is small.

    Regress each $z_j^2$ on its own coordinate, and $|z|^2$ on them all. Under independence the
    residual variances of the first add up to that of the second. On a sphere the second is smaller.
    """
    n, d = z.shape
    spare = n - d - 1
    gram = z.T @ z
    squares = z**2 - np.mean(z**2, axis=0)
    own = squares - z * np.sum(squares * z, axis=0) / np.maximum(np.diag(gram), 1e-300)
    parts = np.sum(own**2, axis=0) / (n - 2) + 1e-300
    total = squares.sum(axis=1)
    left = total - z @ np.linalg.lstsq(gram, z.T @ total)[0]
    shares = parts / parts.sum()
    error = np.sqrt(2 * (1 - shares @ shares) / spare + 2 * d / spare**2)  # of the ratio's log
    cancel = left @ left / spare < parts.sum() * np.exp(special.ndtri(_UNRESOLVED_CHANCE) * error)
    # Bartlett's test of the determinant of the correlations.
    allowed = special.chdtri(d * (d - 1) / 2, _CHANCE) / (n - 1 - (2 * d + 5) / 6)
    return bool(cancel or np.linalg.det(gram) < np.prod(np.diag(gram)) * np.exp(-allowed))


def _ranks_depend(z: Array) -> bool:
    """The same by ranks, which a few far points cannot blunt."""
    n, d = z.shape
    middle = np.quantile(z, [0.1, 0.9], axis=0).mean(axis=0)
    ranks = stats.rankdata(np.c_[np.abs(z - middle), z], axis=0) - (n + 1) / 2
    ranks = unit_vectors(ranks.T)
    scores = np.sqrt(n - 1) * ranks[:d] @ ranks.T
    pairs = d * (d - 1)
    ring = np.sum(np.triu(scores[:, :d], 1)) / np.sqrt(pairs / 2)
    arc = np.abs(scores[:, d:][~np.eye(d, dtype=bool)]).max()
    return bool(ring < special.ndtri(_UNRESOLVED_CHANCE) or -arc < special.ndtri(_CHANCE / pairs))
