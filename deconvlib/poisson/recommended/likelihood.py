r"""The likelihood of events that are known only to lie in intervals.

Write $\Lambda(I)$ for the integral of $\lambda$ over an interval, and $e$ for the `exposure`.
With $\log\lambda = \sum_j \beta_j B_j$, spline $j$ takes the *share*
$s_j(I) = \int_I B_j \lambda / \Lambda(I)$ of an event in $I$. The log-likelihood, its slope and its
information are all sums over the intervals that were seen. So we need not know how those were
chosen: five classes give the information rank five, however many events they hold.
{prf:ref}`intensity-likelihood-formula` derives the likelihood.

Several samples can be laid end to end as *pieces*. They share no coefficient and each gets the fit
that it would get alone, but thousands of small ones then cost no more than one large one.
"""

from collections.abc import Sequence

import numpy as np

from deconvlib._arrays import Array
from deconvlib._compile import compiled
from deconvlib.poisson.recommended.banded import ShortRows, band_holding
from deconvlib.poisson.recommended.grid import Grid, Spans
from deconvlib.poisson.recommended.splines import CELLS

# In the information, an interval of more cells than this is cut into parts, as if we knew which
# held the event. That bounds the matrix's band, and touches only features of a hundred knots.
_LONGEST = 128 * CELLS


class Likelihood:
    """The log-likelihood, score and information of the coefficients of one or more pieces."""

    def __init__(self, grids: Sequence[Grid]) -> None:
        self.grids = grids
        self.pieces = len(grids)
        sizes = [grid.basis.size for grid in grids]
        cells = [grid.layers.size for grid in grids]
        self.size = sum(sizes)
        self.first_spline = np.cumsum([0, *sizes])
        self.first_cell = np.cumsum([0, *cells])
        self.first_row = np.cumsum([0, *(grid.seen.first.size for grid in grids)])
        self.piece = np.repeat(np.arange(self.pieces), sizes)  # of each spline

        by_piece = zip(*map(_cells, grids), strict=True)
        self.widths, self._values, self._first = (np.concatenate(parts) for parts in by_piece)
        self._first += np.repeat(self.first_spline[:-1], cells)
        self.exposure = np.concatenate([grid.exposure for grid in grids])

        self.seen = Spans.joined([grid.seen for grid in grids], self.first_cell[:-1])
        self.counts = np.add.reduceat(self.seen.weight, self.first_row[:-1])
        self._long = Spans(*(column[self.seen.last > self.seen.first] for column in self.seen))
        self._parts, self._whole = _parts(self._long, sum(cells))
        cell = np.arange(sum(cells))
        first = self._first[np.append(self._parts.first, cell)]
        last = self._first[np.append(self._parts.last, cell)] + 3
        self.band = band_holding(first, last, self.size)
        self._splines = ShortRows(self._values, self._first, self.band)
        # A piece in layers is fitted alone. Its information is the sum of its layers'.
        self._layers = layers = len(grids[0].layers)
        self._own_first = self._first + self.size * (cell * layers // cell.size)
        self._own_starts = np.append(0, np.cumsum(np.tile(np.diff(self.band), layers)))

    def rough_start(self) -> Array:
        """Coefficients to start from: each event spread evenly over its interval.

        No data could take a false peak out of the start, if it lay inside one wide class.
        """
        events = self.received(self.seen.weight, self.widths) + 1 / 2
        start = np.log(events / (self._splines.transposed @ self.widths))
        expected = np.add.reduceat(self.exposure * self.masses(start), self.first_cell[:-1])
        return start + np.log(self.counts / expected)[self.piece]

    def masses(self, coefficients: Array) -> Array:
        """The integral of the intensity over each cell."""
        return self.widths * np.exp(np.clip(self._splines.matrix @ coefficients, -200, 200))

    def value_and_score(self, masses: Array) -> tuple[Array, Array]:
        """The log-likelihood of each piece, and the events that a spline receives less expects."""
        totals, received = share_out(self.seen, self.seen.weight, masses)
        expected = self.exposure * masses
        # $$\ell = \sum_i \log \Lambda(I_i) - \int e \lambda$$
        logs = np.add.reduceat(self.seen.weight * np.log(totals), self.first_row[:-1])
        value = logs - np.add.reduceat(expected, self.first_cell[:-1])
        # $$\frac{\partial\ell}{\partial\beta} = \sum_i s(I_i) - \int e B \lambda$$
        return value, self._splines.transposed @ (received - expected)

    def received(self, counts: Array, masses: Array) -> Array:
        """What each spline receives, if the intervals hold these `counts`."""
        return self._splines.transposed @ share_out(self.seen, counts, masses)[1]

    def information(self, masses: Array, fitted: Array | None = None) -> Array:
        """$J$, within the band. Supposed masses fall short as the `fitted` ones do."""
        totals, received = share_out(self._long, self._long.weight, masses)
        # Over the intervals of more than one cell,
        # $$J = \sum_i s(I_i)\, s(I_i)^\top + \dots$$
        parts = self._parts._replace(weight=(self._long.weight / totals)[self._whole])
        splines = self._values, self._own_first, self._own_starts
        information = _squared_shares(parts, masses, *splines)
        # A cell that expects $m$ events more than they give it adds $m B B^\top$. That is the
        # information in its exact events, or in seeing nothing.
        if fitted is not None:
            received = share_out(self._long, self._long.weight, fitted)[1] * masses / fitted
        shortfall = self._splines.gram(np.maximum(self.exposure * masses - received, 0))
        return information.reshape(self._layers, -1).sum(axis=0) + shortfall


def _parts(seen: Spans, cells: int) -> tuple[Spans, Array]:
    """The parts of the intervals, and the interval that each came from."""
    lengths = seen.end - seen.start
    count = np.ceil(lengths / _LONGEST).clip(1).astype(int)
    whole = np.repeat(np.arange(count.size), count)
    length = (lengths / count)[whole]
    start = seen.start[whole] + length * (np.arange(whole.size) - (np.cumsum(count) - count)[whole])
    hair = 1e-9  # so that rounding takes none into the next piece
    return Spans.between(start + hair, start + length - hair, length, cells), whole


def _cells(grid: Grid) -> tuple[Array, Array, Array]:
    """For each cell of each layer: its mass at unit intensity, and the splines at its centre."""
    edges = grid.basis.cell_edges
    widths = (grid.layers * np.diff(edges)).ravel()
    centres = np.concatenate([(edges[:-1] + edges[1:]) / 2] * len(grid.layers))
    return widths, *grid.basis.at(centres)


@compiled
def _running_sums(values: Array) -> Array:
    """numba's own would load its linear algebra, at every start."""
    sums = values.copy()
    for i in range(1, sums.size):
        sums[i] += sums[i - 1]
    return sums


@compiled
def share_out(spans: Spans, counts: Array, masses: Array) -> tuple[Array, Array]:
    """Each interval's mass, and what each cell receives when the `counts` are shared out.

    Running sums make the cost of an interval the same whatever its length.
    """
    first, last, head, tail, _ = spans
    running = _running_sums(masses)
    totals = np.empty(counts.size)
    at_ends, changes = np.zeros(masses.size), np.zeros(masses.size)
    for i in range(counts.size):
        start, end = first[i], last[i]
        totals[i] = head[i] * masses[start] + tail[i] * masses[end]
        if end > start + 1:
            totals[i] += running[end - 1] - running[start]
            changes[start + 1] += counts[i] / totals[i]
            changes[end] -= counts[i] / totals[i]
        at_ends[start] += head[i] * counts[i] / totals[i]
        at_ends[end] += tail[i] * counts[i] / totals[i]
    return totals, (at_ends + _running_sums(changes)) * masses


@compiled
def _squared_shares(spans: Spans, masses: Array, values: Array, first: Array, band: Array) -> Array:
    r"""$\sum_i s(I_i)\, s(I_i)^\top$, at a cost that does not grow with an interval's length."""
    # Each spline's mass $M_j = \int B_j \lambda$, and how much of it lies before each cell.
    whole, before = np.zeros(band.size - 1), np.empty(values.shape)
    for cell in range(masses.size):
        for k in range(4):
            before[cell, k] = whole[first[cell] + k]
            whole[first[cell] + k] += masses[cell] * values[cell, k]

    # An interval holds a fraction $f_j$ of $M_j$, which is 0 or 1 except near its two ends. So $f$
    # has at most ten steps $\Delta f$, and for $j \le k$,
    # $$f_j f_k = -\sum_{p \le j} \sum_{q > k} \Delta f_p \Delta f_q.$$
    # We note each product in its corner of the matrix.
    starts, ends, head, tail, rates = spans
    matrix, steps = np.zeros(band[-1]), np.empty(10)
    for i in range(rates.size):
        start, end = starts[i], ends[i]
        low, high = first[start], first[end]
        skipped = max(high - low - 5, 0)
        count = high - low + 5 - skipped
        total, previous = 1e-300, 0.0
        for j in range(low + 5, low + 5 + skipped):
            total += whole[j]
        for p in range(count - 1):
            j = low + p + skipped * (p > 4)
            held = whole[j]
            if j >= high:
                held = before[end, j - high] + tail[i] * masses[end] * values[end, j - high]
            if p < 4:
                held -= before[start, p] + (1 - head[i]) * masses[start] * values[start, p]
            total += max(held, 0.0)
            fraction = max(held, 0.0) / whole[j]
            steps[p] = fraction - previous
            previous = fraction
        steps[count - 1] = -previous
        for p in range(count - 1):
            column = band[low + p + skipped * (p > 4)] - p - 1
            factor = steps[p] * rates[i] / total
            for q in range(p + 1, count):
                matrix[column + q + skipped * (p <= 4 < q)] -= factor * steps[q]

    # Sum the corners that bear on each entry, and multiply by $M_j M_k$.
    running = np.zeros(whole.size)
    for j in range(whole.size):
        later = 0.0
        for k in range(band[j + 1] - band[j] - 1, -1, -1):
            later += matrix[band[j] + k]
            running[j + k] += later
            matrix[band[j] + k] = running[j + k] * whole[j] * whole[j + k]
    return matrix
