r"""Check the fit against what it leaves unexplained.

Measure position by the fitted mass $U(x) = \int^x \hat\lambda$. If the fit is right, the events are
spread evenly in $U$. So cut that scale into equal bins, and ask of each bin whether its two halves
hold the same. Let $c_i$ be the part of interval $i$ in the left half less the part in the right.
The *contrast* $D = \sum_i c_i$ should then have mean 0, and its variance is $V = \sum_i c_i^2$.

We try bins of every size, singly and in runs, so one check finds a missed peak, a faint cycle or
small clusters. It has two uses. Where the structure is strong, finer knots can draw it. Whatever is
left after that, the band must allow for. {ref}`intensity-likelihood-check` shows both.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from deconvlib._arrays import Array
from deconvlib._compile import compiled
from deconvlib.poisson.recommended.curve import Curve
from deconvlib.poisson.recommended.knots import spread_knots
from deconvlib.poisson.recommended.problem import Problem
from deconvlib.poisson.recommended.splines import CELLS

_LEVEL = 1e-3  # of the test, for each size of bin and length of run
_FEWEST = 4  # events in a bin of the smallest size
_MOST_BINS = 2**17  # which bounds the cost, and is far more than any fit has knots
_CLOSEST = 1e-10  # of the domain, for knots: closer ones would lose their digits
_LONGER = 4  # each length of run, over the last


class Residuals(NamedTuple):
    """What the check found."""

    unexplained: Array  # between each two knots, the variance of the truth over the fit
    knots: Array  # that could draw it, where it is strong enough


def check(problem: Problem, curve: Curve) -> Residuals:
    """Look for structure in bins of every size, from half the sample down to a few events."""
    grid = curve.grid
    # $U$ at the edges of the cells, and then at the ends of the intervals.
    masses = (grid.layers * curve.masses()).ravel()
    running = np.append(0, np.cumsum(masses)) / masses.sum()
    expected = np.append(0, np.cumsum(masses * grid.exposure))
    *ends, counts, variances, blur = _intervals(problem, curve)
    start, end = np.interp(ends, np.arange(running.size), running)
    end = np.maximum(end, start + 1e-12)
    most = np.clip(min(counts.sum() / _FEWEST, 1 / np.min(end - start)), 1, _MOST_BINS)
    # Classes of width lie end to end on that scale. Where one fades out, a bin would test only the
    # chances of the classes, which the curve takes as given.
    seams = running[:: grid.basis.cells] if len(grid.layers) > 1 else np.empty(0)

    variance = wanted = np.zeros(1)
    for bins in (2**k for k in range(1, int(np.log2(most)) + 1)):
        halves = np.diff(np.interp(np.linspace(0, 1, 2 * bins + 1), running, expected))
        sums = _contrasts(start, end, counts, variances, blur, bins)
        sums[0] += halves[1::2] - halves[::2]  # zero, unless some intervals were left out
        sums[:, np.minimum(seams * bins, bins - 1).astype(int)] = 0
        excess, strong = _structure(*sums)
        # One of the sizes holds at least two fifths of a wave's variance.
        variance = np.maximum(variance.repeat(2), 2.5 * excess)
        wanted = np.maximum(wanted.repeat(2) / 2, 4 * strong)  # two knots for each half

    # Back from bins to positions. A class of width counts by its share of the intensity there.
    middles = np.minimum(running[CELLS // 2 :: CELLS] * variance.size, variance.size - 1)
    shares = grid.layers.reshape(len(grid.layers), -1, CELLS).mean(axis=2)
    unexplained = np.sum(shares**2 * variance[middles.astype(int)].reshape(shares.shape), axis=0)
    knots = grid.basis.knots
    if wanted.any() and len(grid.layers) == 1:
        edges = np.interp(np.linspace(0, 1, wanted.size + 1), running, grid.basis.cell_edges)
        # Everywhere take the denser of the knots that we have and those that we need.
        marks = np.union1d(knots, edges)
        have = np.diff(np.interp(marks, knots, np.arange(knots.size)))
        need = np.diff(np.interp(marks, edges, np.append(0, np.cumsum(wanted))))
        need = np.minimum(need, np.diff(marks) / _CLOSEST)
        # Knots that are nearly fine enough are not worth a second fit.
        if np.sum(np.maximum(need - 1.5 * have, 0)) > 1:
            knots = spread_knots(marks, np.maximum(have, need))
    return Residuals(unexplained, knots)


def _intervals(problem: Problem, curve: Curve) -> Array:
    """Starts and ends in cells, counts, variances and blurs. The long ones come from the grid."""
    sample, grid = problem.sample, curve.grid
    seen, cells = grid.seen, grid.basis.cells
    long = seen.last > seen.first + 1
    variances = np.bincount(grid.row, problem.variances)
    rows = np.array([seen.start, seen.end, seen.weight, variances, grid.blur])
    short = np.flatnonzero(~long[grid.row])
    y = sample.y[short]
    a = np.broadcast_to(sample.a, sample.y.shape)[short]
    ends = grid.basis.in_cells(np.interp([y - a, y + a], problem.domain, (0, 1)))
    ends += seen.first[grid.row[short]] // cells * cells
    return np.hstack(
        [rows[:, long], [*ends, sample.counts[short], problem.variances[short], 0 * y]]
    )


@compiled
def _contrasts(
    start: Array, end: Array, counts: Array, variances: Array, blur: Array, bins: int
) -> Array:
    """For each bin: $D$, $V$, the intervals wholly inside it, and $W$: $V$ with no dependence.

    An interval that covers a bin adds nothing to it. So only the bins of its two ends count. Merged
    ends fall in one bin together, though they belong to several, so their error counts as noise.
    """
    sums = np.zeros((4, bins))
    for i in range(start.size):
        low, high = start[i] * bins, end[i] * bins
        first, last = min(int(low), bins - 1), min(int(high), bins - 1)
        head = -min(low - first, first + 1 - low) / (high - low)
        tail = min(high - last, last + 1 - high) / (high - low)
        if first == last:
            head, tail = head + tail, 0.0
            sums[2, first] += 1
        sums[0, first] += counts[i] * head
        sums[0, last] += counts[i] * tail
        # Blurred over a share $b$ of a bin, they meet a kink with the chance $b$, and err by $b$.
        variance = variances[i] + counts[i] ** 2 * min(blur[i] * (high - low), 1.0) ** 3
        sums[1, first] += variance * head**2
        sums[1, last] += variance * tail**2
        sums[3, first] += variance * head**2 * counts[i] / variances[i]
        sums[3, last] += variance * tail**2 * counts[i] / variances[i]
    return sums


def _structure(contrast: Array, noise: Array, inside: Array, size: Array) -> tuple[Array, Array]:
    """For each bin, the relative variance that is unexplained, and whether it exceeds the noise."""
    # A bin must hold a whole interval, or it would only test what we assume of their insides, and
    # its contrast must be worth an independent event.
    judged = (inside > 0) & (size**2 > 0.999 * noise)
    # If the halves differ by a factor $1 \pm \delta$, $D^2 - V$ has the mean $\delta^2 (W^2 - V)$.
    terms = [judged, contrast**2 / (noise + 1e-300), contrast**2 - noise, size**2 - noise]
    runs = np.where(judged, terms, 0.0)
    excess = np.zeros(judged.size)
    strong = np.zeros(judged.size, bool)
    while True:
        # Over a run of $k$ bins, the sum of $D^2 / V$ is at most about $\chi^2_k$.
        k, statistic, surplus, scale = runs
        found = statistic > k + 3 * np.sqrt(2 * k)
        found[found] = special.chdtrc(k[found], statistic[found]) < _LEVEL / k.size
        if found.any():
            length = judged.size // k.size
            relative = found * np.minimum(surplus / np.maximum(scale, 1), 1)
            excess = np.maximum(excess, relative.repeat(length))
            strong |= (found & (statistic > 2 * k)).repeat(length)
        if k.size == 1:
            # A finding does not extend to the parts of a run that could not be judged.
            near = np.convolve(judged, [True] * 3)[1:-1]
            return excess * near, strong & near
        # What a short run has accounted for must not spread to the longer ones.
        runs = (runs * ~found).reshape(4, -1, min(_LONGER, k.size)).sum(axis=2)
