r"""The generalised method of moments.

Let $m_i(\theta)$ hold the terms of point $i$, less what the clutter is expected to add. We minimise
the $Q$ of {eq}`sphere-likelihood-objective`, whose penalty is $|P(\theta - \theta_0)|^2$. Its $V$
moves with $\theta$, so that a small sphere cannot win merely because its moments are small.
"""

from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, special
from scipy.stats import qmc

from deconvlib._arrays import Array
from deconvlib.sphere.points import lengths, row_keys
from deconvlib.sphere.recommended.helmholtz import equation
from deconvlib.sphere.recommended.helmholtz.instruments import ORDER, Instruments, degrees
from deconvlib.sphere.recommended.scene import Scene

_WINDOW = 4  # standard deviations of the pilot's quadratic, which costs Gaussian noise under 1%
_REACH = 3  # spreads; half of it in clutter, so that the far side of a cap's sphere has no say
_DEGREES = (4, 6, 10)  # of the test functions
_POINTS_PER_MOMENT = 50  # with fewer, V is too rough to gain from more test functions
_HEAVY = 1 / 3  # a scatter at which the cumulants past the last would spoil the higher degrees
_ROWS_FOR_V = 1500  # drawn evenly, and up to as many again for their leverage
_BOX_POINTS = 2**14  # stand for the clutter
_BLOCK = 500  # rows, whose series stay in the processor's cache
_RIDGE = 1e-9  # under small noise, some test functions are nearly sums of others
_TOLERANCE = 1e-3  # a share of Q


class State(NamedTuple):
    """A value of the unknowns, with the terms of the rows that make $V$."""

    unknowns: Array
    residuals: Array  # their squares add up to Q
    terms: Array
    whitener: Array


class Moments:
    """The sample's moments, with the sphere's own points centred and of spread 1."""

    def __init__(self, scene: Scene) -> None:
        pilot = scene.pilot
        self.d = d = scene.z.shape[1]
        self.n = scene.weights.sum()
        self.origin = scene.inliers.mean(axis=0)

        # **The start** is the pilot, less the push of its noise.
        scatter = scene.scatter / pilot.sphere.radius
        center = (pilot.sphere.center - self.origin) / scene.spread
        square = (pilot.sphere.radius / scene.spread) ** 2 * max(1 - (d - 1) * scatter**2, 1 / 4)
        quadratic = np.r_[1, -center, (center @ center - square) / 2] / np.hypot(1, lengths(center))
        log_variances = np.full(d, 2 * np.log(scene.scatter / scene.spread))
        self.start = np.r_[quadratic, log_variances, np.zeros((ORDER - 2) * d), pilot.clutter]

        # **The test functions** lie about it, and there are as many as the points can bear.
        y = (scene.inliers - self.origin) / scene.spread
        values = np.c_[lengths(y) ** 2 / 2, y] @ quadratic[:-1]
        low, middle, high = np.quantile(values, [0.1, 0.5, 0.9])
        window = _WINDOW * max((high - low) / (2 * special.ndtri(0.9)), 1e-12)
        reach = _REACH / 2 if pilot.clutter else _REACH
        level = np.r_[quadratic[:-1], -middle] / window
        self._at = partial(Instruments, quadratic=level, reach=reach)
        degree = degrees(d)
        affordable = [k for k in _DEGREES if np.sum(degree <= k) * _POINTS_PER_MOMENT <= self.n]
        self.used = degree <= (max(affordable) if affordable and scatter < _HEAVY else _DEGREES[0])

        # **The rows** are the sample's own, and then some that fill the clutter's box evenly.
        z = scene.z
        if pilot.clutter:
            z = np.r_[z, qmc.scale(qmc.Sobol(d, rng=0).random(_BOX_POINTS), *pilot.box)]
        y = (z - self.origin) / scene.spread
        y[pilot.beyond_cap(z)] = np.inf  # or clutter there would seem to fix the radius
        own = np.pad(scene.weights / self.n, (0, len(z) - len(scene.z)))
        even = (own == 0) / _BOX_POINTS

        # **$V$** is made from a few thousand rows. But a handful can hold most of it: those in a
        # heavy tail, and clutter on the far side of a cap, which even the whole sample may lack. So
        # the box stands for half of the clutter, and rows are drawn by their leverage.
        size = max(_ROWS_FOR_V, _POINTS_PER_MOMENT // 4 * self.used.sum())
        first = scene.few[:size]
        self.means, self.background, leverage = self._survey(y, own, even, first)
        shares = (own * (1 + pilot.on_sphere(z)) + pilot.clutter * even) / 2
        chances = np.minimum(size * shares * (1 + leverage), 1)
        taken = drawn(chances, y)
        self.rows, self.shares = self._at(y[taken]), shares[taken] / chances[taken]

    def _survey(self, y: Array, own: Array, even: Array, first: Array) -> tuple[Array, ...]:
        r"""The sums under both weights, and each $m_i^\top V^{-1} m_i$ by the `first` rows."""
        operator = equation.operator(self.start, self.d)
        terms = self._at(y[first]).terms(operator)[self.used]
        whitener = _whitener(terms, own[first] / own[first].sum())
        sums = np.zeros((2, len(terms), operator.size))
        leverage = np.empty(len(y))
        for rows in np.array_split(np.arange(len(y)), len(y) // _BLOCK + 1):
            block = self._at(y[rows])
            leverage[rows] = np.mean((whitener @ block.terms(operator)[self.used]) ** 2, axis=0)
            for total, weights in zip(sums, (own[rows], even[rows]), strict=True):
                total += block.sums(weights)[self.used] if weights.any() else 0
        return *sums, leverage

    def prior(self, freedom: float) -> Array:
        """$P$. It fixes the idle size of $(k, b)$, and trusts the pilot's clutter to a half."""
        size = np.sqrt(self.n) * np.r_[self.start[: self.d + 1], 0]
        clutter = 1 / max(self.start[-1] / 2, 1e-6)
        return linalg.block_diag(size, equation.noise_prior(self.d, freedom), clutter)

    def state(self, unknowns: Array) -> State:
        r"""The part $n\,\bar m^\top V^{-1} \bar m$ of $Q$."""
        operator = equation.operator(unknowns, self.d)
        clutter = unknowns[-1] * self.background @ operator.ravel()
        terms = self.rows.terms(operator)[self.used] - clutter[:, None]
        whitener = _whitener(terms, self.shares)
        mean = whitener @ (self.means @ operator.ravel() - clutter)
        return State(unknowns, np.sqrt(self.n) * mean, terms, whitener)

    def jacobian(self, state: State) -> Array:
        r"""Slopes of the residuals that give $Q$ its exact gradient.

        As $V$ moves too, those of $\bar m$ are averaged with weights $1 - m_i^\top V^{-1} \bar m$.
        """
        unknowns = state.unknowns
        tilt = self.shares * (state.residuals @ state.whitener @ state.terms) / np.sqrt(self.n)
        background = (1 - tilt.sum()) * self.background
        means = self.means - self.rows.sums(tilt)[self.used] - unknowns[-1] * background
        changes = equation.slopes(equation.operator, unknowns, self.d).reshape(unknowns.size, -1)
        slopes = means @ changes.T
        slopes[:, -1] = -background @ equation.operator(unknowns, self.d).ravel()
        return np.sqrt(self.n) * state.whitener @ slopes

    def minimise(self, start: Array, prior: Array) -> tuple[State, optimize.OptimizeResult]:
        """Descend from `start`, in steps that are at first no longer than the prior is wide."""
        state = lru_cache(1)(lambda *move: self.state(start + move))
        result = optimize.least_squares(
            lambda move: np.r_[state(*move).residuals, prior @ (start + move - self.start)],
            np.zeros(start.size),
            lambda move: np.r_[self.jacobian(state(*move)), prior],
            x_scale=np.r_[np.ones(self.d + 2), 1 / lengths(self.prior(1).T)[self.d + 2 :]],
            ftol=_TOLERANCE,
        )
        return state(*result.x), result


def _whitener(terms: Array, shares: Array) -> Array:
    r"""A root of the inverse of $V = \frac1n \sum_i m_i m_i^\top$."""
    scaled = terms * np.sqrt(shares)
    covariance = scaled @ scaled.T
    covariance += np.diag(_RIDGE * np.diag(covariance) + 1e-300)
    return linalg.lapack.dtrtri(np.linalg.cholesky(covariance), lower=1)[0]


def drawn(chances: Array, y: Array) -> Array:
    """Take a row each time the chances add up to one more, in an order that is not the input's."""
    order = np.lexsort([row_keys(y.clip(-1e9, 1e9)), -chances])
    return order[np.diff(np.floor(np.cumsum(chances[order]) + 1 / 2), prepend=0) > 0]
