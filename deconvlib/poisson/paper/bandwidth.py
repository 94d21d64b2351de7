r"""Choosing the bandwidth.

Goldenshluger and Lepski's rule (Section 3.4) adds a stand-in for the bias to a stand-in for the
noise, and takes the bandwidth with the least sum. `Selection` holds it in two forms: as printed,
when `eta` is given, and our default. {doc}`bandwidth` explains both.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deconvlib import style
from deconvlib._arrays import Array, finite_array, require
from deconvlib.poisson.paper.comb import Comb
from deconvlib.poisson.paper.distances import (
    MAX_CELLS,
    cells_needed,
    needed_resolution,
    pairwise_distances,
)
from deconvlib.poisson.paper.kernels import Kernel
from deconvlib.poisson.paper.variance import estimated_variance, lemma1_variance
from deconvlib.poisson.paper.voids import without_voids

# The $\kappa_1$ and $\kappa_2$ of our rule, tuned on the 20 scenarios by `tests.benchmarks.tuning`.
DISCOUNT = 1.2
GROWTH = 2.0
MAX_CANDIDATES = 500  # the distances take time as its square

# The default candidates.
_PER_OCTAVE = 4  # the risk is so flat at its minimum that a finer grid gains under 1%
_LEAST_CANDIDATES = 2 * _PER_OCTAVE
_NOISE_SHARE = 3  # times N^(-1/4); loose, since it only ends the search
_NEARLY = 0.995  # so that a kernel just as wide as a cell counts in any unit
_SMALLEST = 2e-5  # of the window; finer grids would not be affordable
# Grid cells that the choice may spend: a second's worth, and more as the sample grows. Even the
# least resolves about a 5,000th of the window, and a choice that it cuts short is `at_edge`.
_LEAST_BUDGET = 2**23
_BUDGET_PER_EVENT = 2**12

# A large sample is merged into cells first, so that the cost of choosing stops growing with it.
_CELLS_FOR_DISTANCES = 2**15
_CELLS_FOR_VARIANCE = 128  # an event's energy in the window changes little with its place


@dataclass(frozen=True, eq=False)
class Selection:
    """A chosen bandwidth with the curves behind it.

    ``distances[i, j]`` belongs to $h$ = ``candidates[i]`` and $t$ = ``candidates[j]``. `variances`
    is Campbell's formula on the sample, and `printed_penalty` is (3.7) at eta = 0. To see what
    another eta would choose, at no cost, use ``dataclasses.replace(selection, eta=...)``.
    """

    candidates: Array = field(repr=False)
    distances: Array = field(repr=False)
    variances: Array = field(repr=False)
    printed_penalty: Array = field(repr=False)
    eta: float | None

    @property
    def penalty(self) -> Array:
        """The term that stands in for the noise of each candidate."""
        if self.eta is None:
            return self.variances
        # $$\mathrm{pen}(h) = \frac{c\sqrt{N_+}}{nh^{3/2}}$$
        # where the $c$ of (3.7) is proportional to $1 + \eta$.
        return (1 + self.eta) * self.printed_penalty

    @property
    def bias_term(self) -> Array:
        r"""$\mathcal A(h)$, the term that stands in for the bias."""
        if self.eta is None:
            # Our rule {eq}`bandwidth-default` takes from each *squared* distance
            # $$\big(\kappa_1 + \kappa_2 \log_+ \tfrac h{2t}\big)\,\hat v_t.$$
            apart = np.log(np.maximum(self.candidates[:, None] / (2 * self.candidates), 1))
            excess = self.distances**2 - (DISCOUNT + GROWTH * apart) * self.variances
        else:
            # The printed one, (5.1), is the largest positive part of
            # $$\|\tilde f_{h,t} - \tilde f_t\|_{2,T} - \mathrm{pen}(t).$$
            excess = self.distances - self.penalty
        return np.maximum(excess, 0).max(axis=1)

    @property
    def criterion(self) -> Array:
        """The sum that the chosen bandwidth minimises."""
        return self.bias_term + self.penalty

    @property
    def bandwidth(self) -> float:
        r"""$\hat h = \arg\min_h \{\mathcal A(h) + \mathrm{pen}(h)\}$, which is (3.6) and (5.2)."""
        return float(self.candidates[np.argmin(self.criterion)])

    @property
    def at_edge(self) -> bool:
        """Whether the choice is the first or the last candidate, so a better one may lie beyond."""
        return self.bandwidth in (self.candidates[0], self.candidates[-1])

    def plot(self, ax: Any = None) -> Any:
        """Draw the criterion and its two terms, and return the axes."""
        ax = style.axes(ax)
        h = self.candidates
        ax.plot(h, self.bias_term, "--", color=style.COLORS["accent"], label="bias term")
        ax.plot(h, self.penalty, ":", color=style.COLORS["data"], label="penalty")
        ax.plot(h, self.criterion, ".-", color=style.COLORS["paper"], label="criterion")
        ax.axvline(self.bandwidth, color=style.COLORS["paper"], linewidth=0.8)
        ax.set(xscale="log", xlabel="bandwidth h", ylabel="criterion")
        ax.set_ylim(0, 5 * self.criterion.min() or None)
        ax.legend()
        return ax

    def __repr__(self) -> str:
        rule = "default rule" if self.eta is None else f"printed rule, eta={self.eta:g}"
        where = "at the edge of" if self.at_edge else "among"
        return f"Selection({self.bandwidth:.4g} {where} {self.candidates.size} candidates, {rule})"


def select_bandwidth(
    comb: Comb, kernel: Kernel, candidates: ArrayLike | None, eta: float | None, step: float = 0.0
) -> Selection:
    """Compute all that (3.6) needs, under the printed rule if `eta` is given.

    `step` is that to which the events had been rounded.
    """
    if eta is not None and not finite_array(eta, "eta") > -1:
        raise ValueError(f"eta must be above -1, but is {eta}")
    merged = comb.merged(comb.length / _CELLS_FOR_DISTANCES)
    # Where merged cells fill much of the window it has no voids, and a sort is spared.
    if candidates is None and merged.resolution * merged.y.size < comb.length / 2:
        y, window = without_voids(comb.y, comb.window, period=2 * comb.a)
        comb = replace(comb, y=y, window=window)
        merged = comb.merged(comb.length / _CELLS_FOR_DISTANCES)
    # An event of weight $w$ adds $w^2$ times its energy to the variance.
    squared = replace(comb, weights=comb.weights**2) if comb.bounded else merged
    squared = squared.merged(comb.length / _CELLS_FOR_VARIANCE)
    if candidates is None:
        h, variances = _default_candidates(merged, squared, kernel, step)
    else:
        h = finite_array(candidates, "bandwidth")
        if h.ndim != 1 or not 0 < h.size <= MAX_CANDIDATES:
            raise ValueError(f"bandwidth must be a number or a list of 1 to {MAX_CANDIDATES}")
        require(h > 0, h, "bandwidth must be positive")
        h = np.unique(h)
        variances = estimated_variance(h, squared, kernel)
    # At $\eta = 0$, (3.7) makes the penalty $(1 + \|K\|_1)\sqrt{v_h}$, where $v_h$ is Lemma 1's
    # variance with $N_+/n$ for the mass.
    mass = comb.y.size / comb.n
    lemma1 = lemma1_variance(h, comb.a, length=comb.length, n=comb.n, mass=mass, kernel=kernel)
    printed_penalty = (1 + kernel.norm(1)) * np.sqrt(lemma1)
    if merged.resolution <= needed_resolution(comb, h):
        comb = merged
    return Selection(h, pairwise_distances(comb, h, kernel), variances, printed_penalty, eta)


def _default_candidates(
    comb: Comb, squared: Comb, kernel: Kernel, step: float
) -> tuple[Array, Array]:
    r"""Bandwidths from half the window down to where noise drowns the signal, with their variances.

    They do not depend on the unit, as the paper's floor $(aT/n)^{1/3}$ does.
    """
    # We go on while $\hat v_h < 3 N_+^{-1/4} \|f_Y\|_{2,T}^2$. That share shrinks as does the best
    # risk for an intensity with jumps.
    ceiling = _NOISE_SHARE * comb.weights.sum() ** -0.25 * _squared_norm(comb)
    steps = 2 ** (-np.arange(_LEAST_CANDIDATES + 1) / _PER_OCTAVE)
    h = comb.length / 2 * steps[:-1]
    variances = estimated_variance(h, squared, kernel)
    while 0 < variances[-1] < ceiling and h[-1] > _SMALLEST * comb.length:
        smaller = h[-1] * steps[1:]
        h = np.r_[h, smaller]
        variances = np.r_[variances, estimated_variance(smaller, squared, kernel)]
    count = max(_LEAST_CANDIDATES, int(np.sum(variances < ceiling)))
    # A kernel that is narrower than a rounding cell would only draw how we filled that.
    count = max(int(np.sum(2 * h[:count] > _NEARLY * step)), 1)
    # The smallest are dropped if their distances would take too long.
    budget = min(_LEAST_BUDGET + _BUDGET_PER_EVENT * comb.weights.sum(), MAX_CELLS)
    while cells_needed(comb, h[:count][::-1], kernel) > budget:
        count -= 1
    return h[:count][::-1], variances[:count][::-1]


def _squared_norm(comb: Comb) -> float:
    """The squared norm of $f_Y$ on the window, from the spacings between every $k$-th event."""
    low, high = comb.window
    reach = 1.001 * comb.a  # the default window ends exactly a from an event: keep clear of that
    inside = slice(*np.searchsorted(comb.y, [low - reach, high + reach]))
    weights = comb.weights[inside]
    total = comb.weights.sum()
    k = math.sqrt(total) / 2
    if weights.size == 0 or total < 10:  # too few for a spacing to span two events
        return 0.0
    # Counting from the middle event treats left and right alike.
    ranks = np.cumsum(weights) - (weights + weights.sum()) / 2
    count = weights.sum() // k
    spacings = np.diff(np.interp(k * (np.arange(count + 1) - count / 2), ranks, comb.y[inside]))
    least = 2 * comb.a * k / total  # as f_Y cannot exceed its mass over 2a
    return float(np.sum(k**2 / np.maximum(spacings, least))) / comb.n**2
