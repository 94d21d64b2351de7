r"""The distances between all pairs of estimates.

The rule needs $\|K_h * \tilde f_t - \tilde f_t\|_{2,T}$ for every $h$ and $t$, but only to about
a percent. So here, unlike in {doc}`teeth <code/poisson/paper/teeth>`, we bin. On a grid, each
smoothing is one product of fast Fourier transforms.

The grid must resolve the teeth, whose spacing is $2a$. Once both bandwidths are far above $a$, as
on a chromosome, that is needlessly fine. There the estimate is the plain kernel estimate of the
$Y_i$ plus a fast *ripple*. Smoothing again wipes the ripple out, so its energy simply adds to the
squared distance, and we can find that energy without a grid.
"""

import math

import numpy as np
from numpy.polynomial import Polynomial
from scipy import fft

from deconvlib._arrays import Array
from deconvlib._compile import compiled
from deconvlib.poisson.paper.comb import Comb, bin_linearly
from deconvlib.poisson.paper.kernels import Kernel

_CELLS = 32  # to the smaller of a bandwidth and the half-width, for a kernel of degree 2
_FAR_ABOVE = 12  # half-widths in a bandwidth, from which the ripple is taken apart
_CELLS_WITHOUT_JUMPS = _CELLS / 2.5  # to a bandwidth, once it is
_MERGED_PER_CELL = 6  # merging events within this share of a cell moves a distance by under 1%
_HARMONICS = 96  # the ripple's energy in harmonic m falls like 1/m², so 99% of it is kept
_RIPPLE_PLACES = 512  # at which that energy, which changes slowly along the window, is averaged
MAX_CELLS = 2**26  # of `cells_needed`: about 1.5 GB


def needed_resolution(comb: Comb, candidates: Array) -> float:
    """The width within which events may be merged without moving the distances."""
    return min(candidates[0], comb.a) / (_MERGED_PER_CELL * _CELLS)


def _grid_step(comb: Comb, smallest: float, kernel: Kernel) -> tuple[float, bool]:
    """The step for bandwidths from `smallest` up, and whether the ripple is taken apart."""
    sharpness = math.sqrt(kernel.polynomial.degree() / 2)
    if smallest >= _FAR_ABOVE * sharpness * comb.a:
        return smallest / (_CELLS_WITHOUT_JUMPS * sharpness), True
    cells = _CELLS * sharpness * max(1, comb.a / smallest)
    return comb.a / math.ceil(round(cells, 6)), False  # rounded, to be the same in any unit


def cells_needed(comb: Comb, candidates: Array, kernel: Kernel) -> float:
    """The finest grid's cells times these ascending candidates, which time and memory follow."""
    length = comb.length + 2 * candidates[-1] + 4 * candidates[0]
    return length / _grid_step(comb, candidates[0], kernel)[0] * candidates.size


def pairwise_distances(comb: Comb, candidates: Array, kernel: Kernel) -> Array:
    """The matrix whose entry [i, j] is the distance for $h$ and $t$ the candidates i and j."""
    if cells_needed(comb, candidates, kernel) > MAX_CELLS:
        raise ValueError(
            f"bandwidth candidates from {candidates[0]:g} to {candidates[-1]:g} need too fine a "
            "grid on this window; narrow the candidates or the window"
        )
    squared = np.empty((candidates.size, candidates.size))
    ripple = None
    first = 0
    # A pair needs a grid only as fine as its smaller bandwidth. So take the candidates an octave at
    # a time, on ever coarser grids.
    while first < candidates.size:
        rest = candidates[first:]
        smallest = rest[0]
        count = int(np.sum(rest < 1.999 * smallest))  # an octave, whatever the rounding
        # Merging again costs a pass, which pays once the cells can be three times as wide.
        if first == 0 or comb.resolution < needed_resolution(comb, rest) / 3:
            comb = comb.merged(needed_resolution(comb, rest))
        step, plain = _grid_step(comb, smallest, kernel)
        if plain and ripple is None:
            ripple = np.r_[np.zeros(first), _ripple_energy(comb, rest, kernel)]
        rows, columns = _octave(comb, rest, count, step, kernel, plain=plain)
        if ripple is not None:
            rows = rows + ripple[first:]
            columns = columns + ripple[first : first + count]
        squared[first : first + count, first:] = rows
        squared[first:, first : first + count] = columns
        first += count
    return np.sqrt(squared)


def _octave(
    comb: Comb, bandwidths: Array, count: int, step: float, kernel: Kernel, *, plain: bool
) -> tuple[Array, Array]:
    """Squared distances of the pairs whose smaller member is one of the first `count`."""
    # The grid overhangs the window by both bandwidths, so that the transforms do not wrap round.
    low, high = comb.window
    margin = math.ceil((bandwidths[-1] + bandwidths[count - 1]) / step) + 2
    inner = math.ceil(round((high - low) / step, 6))
    spare = (inner - (high - low) / step) / 2  # at each end, so that left and right are alike
    size = fft.next_fast_len(inner + 2 * margin, real=True)
    start = low - (margin + spare - 0.5) * step
    window = slice(margin - 1, margin + inner + 1)  # and a cell on each side
    if plain:
        source = bin_linearly((comb.y - start) / step, comb.weights, size) / (comb.n * step)
    else:
        source = comb.on_grid(start, step, size)
    covered = np.diff(np.clip(np.arange(size + 1) - margin, spare, inner - spare))
    lengths = covered[window][1:-1].astype(np.float32)

    # Single precision is ample and twice as fast, given a scale that keeps the values near 1.
    scale = comb.weights.sum() / (comb.n * (high - low))
    filters = fft.rfft(_wrapped_kernels(kernel.polynomial.coef, bandwidths / step, size)).real
    filters = filters.astype(np.float32)
    spectrum, support = fft.rfft([source / scale, covered]).astype(np.complex64)

    def smooth(transfer: Array) -> Array:
        curves = fft.irfft(transfer * spectrum, size)[:, window]
        return curves / fft.irfft(transfer * support, size)[:, window] if comb.bounded else curves

    # $\tilde f_t$ for every $t$.
    once = smooth(filters)
    lost = np.zeros(len(once)) if plain else _jump_loss(once, bandwidths / step, lengths)
    rows = np.empty((count, bandwidths.size))
    columns = np.empty((bandwidths.size, count))
    for i in range(count):
        # By Lemma 7, $\tilde f_{h,t} = \tilde f_{t,h}$. So one transform serves both orders.
        twice = smooth(filters[i] * filters[i:])
        rows[i, i:], columns[i:, i] = _squared_gaps(twice, once[i:], lengths)
        rows[i:, i] = columns[i:count, i]
        columns[i, i:] = rows[i, i:count]
    return (rows + lost) * step * scale**2, (columns + lost[:count]) * step * scale**2


def _jump_loss(curves: Array, widths: Array, lengths: Array) -> Array:
    """The energy lost because binning rounds off the jumps of the estimates.

    A jump is spread over cells twice: by where its tooth falls, which is uniform, and by where the
    kernel ends. That fixes the ratio of the lost energy to the squared second differences.
    """
    spread = 2 * (widths % 1) * (1 - widths % 1)
    return (1 + 2 * spread) / (6 - 8 * spread) * (np.diff(curves, 2) ** 2 @ lengths)


@compiled
def _wrapped_kernels(coefficients: Array, widths: Array, size: int) -> Array:
    """Each kernel sampled on a circular grid, scaled to sum to 1."""
    kernels = np.zeros((widths.size, size))
    for row in range(widths.size):
        half = np.zeros(math.ceil(widths[row]))
        squares = (np.arange(half.size) / widths[row]) ** 2
        for coefficient in coefficients[::-2]:
            half = half * squares + coefficient
        half /= 2 * half.sum() - half[0]
        for j in range(half.size):
            kernels[row, j] = kernels[row, -j] = half[j]
    return kernels


@compiled
def _squared_gaps(twice: Array, once: Array, lengths: Array) -> tuple[Array, Array]:
    """Squared norms of `twice[j] - once[j]` and `twice[j] - once[0]`, less their end cells."""
    to_own = np.empty(len(twice))
    to_first = np.empty(len(twice))
    for j in range(len(twice)):
        own = first = np.float32(0)
        for cell in range(lengths.size):
            own += lengths[cell] * (twice[j, cell + 1] - once[j, cell + 1]) ** 2
            first += lengths[cell] * (twice[j, cell + 1] - once[0, cell + 1]) ** 2
        to_own[j] = own
        to_first[j] = first
    return to_own, to_first


def _ripple_energy(comb: Comb, bandwidths: Array, kernel: Kernel) -> Array:
    r"""The energy on the window of the estimate minus the plain kernel estimate.

    Poisson's summation formula splits the comb into harmonics of frequency $\omega = \pi m / a$.
    The one with $m = 0$ gives the plain estimate, and the others give the ripple.
    """
    low, high = comb.window
    x = low + (high - low) * (np.arange(_RIPPLE_PLACES) + 0.5) / _RIPPLE_PLACES
    omega = np.pi * np.arange(1, _HARMONICS + 1) / comb.a
    ends = x + np.multiply.outer([-1, 1], bandwidths)[..., None]
    counts, where = np.unique(np.searchsorted(comb.y, ends), return_inverse=True)
    # Each has an amplitude that changes only at the events:
    # $$S_m(x) = \sum_i w_i\,\mathrm{sign}(x - Y_i)\,e^{-i\omega Y_i}$$
    phase = np.pi * (comb.y - low) / comb.a
    running = _running_harmonics(phase, comb.weights, np.append(counts, comb.y.size))
    amplitude = 2 * running[:-1] - running[-1]
    # Integration by parts leaves only the two ends of $K_t'$ to meet it, at $x - t$ and $x + t$.
    by_parts = Polynomial([kernel.slope.deriv(j)(1) for j in range(kernel.slope.coef.size)])
    energies = []
    for t, before, after in zip(bandwidths, *where.reshape(ends.shape), strict=True):
        end = np.exp(-1j * omega * t) * by_parts(1 / (1j * omega * t))
        waves = (end * amplitude[before] + end.conj() * amplitude[after]) / (omega * t**2 * comb.n)
        power = np.sum(np.abs(waves) ** 2, axis=1) / comb.kernel_share(x, t, kernel) ** 2
        energies.append((high - low) * power.mean() / 2)
    return np.array(energies)


@compiled
def _running_harmonics(phase: Array, weights: Array, counts: Array) -> Array:
    r"""$\sum_i w_i e^{-i\omega Y_i}$ over the first `counts` events, for each harmonic."""
    sums = np.zeros((counts.size, _HARMONICS), dtype=np.complex128)
    for row in range(counts.size):
        if row:
            sums[row] = sums[row - 1]
        for i in range(counts[row - 1] if row else 0, counts[row]):
            turn = np.exp(-1j * phase[i])
            term = weights[i] * turn
            for m in range(_HARMONICS):
                sums[row, m] += term
                term *= turn
    return sums
