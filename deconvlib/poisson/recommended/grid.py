"""One sample laid on a grid of cells.

The intensity is taken as constant on each cell. So an interval comes down to its first and last
cell and the fraction of each that it covers, and a million intervals to a few thousand rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from deconvlib._arrays import Array
from deconvlib._compile import compiled
from deconvlib.poisson.recommended.exposure import Kept, by_class, exposure
from deconvlib.poisson.recommended.knots import first_knots
from deconvlib.poisson.recommended.sample import Sample
from deconvlib.poisson.recommended.splines import CELLS, Basis

_BLOCKS = 8  # in an interval, at least; its ends are merged with others in the same blocks
_HEAVY = 1 / 2000  # of the events; there are too few such intervals to cost much time


class Spans(NamedTuple):
    """Intervals by their cells. `head` and `tail` are the fractions covered of the two end ones."""

    first: Array
    last: Array
    head: Array
    tail: Array
    weight: Array

    @classmethod
    def between(cls, start: Array, end: Array, weight: Array, cells: int) -> "Spans":
        """From ends counted in cells. Within one cell, an interval counts as the whole of it."""
        first = np.minimum(start.astype(np.intp), cells - 1)
        last = np.minimum(end.astype(np.intp), cells - 1)
        several = last > first
        return cls(first, last, 1 - several * (start - first), several * (end - last), weight)

    @classmethod
    def joined(cls, parts: Sequence["Spans"], first_cells: Array) -> "Spans":
        """Several sets of intervals, whose cells are numbered from `first_cells` on."""
        first, last, *rest = (np.concatenate(column) for column in zip(*parts, strict=True))
        shift = np.repeat(first_cells, [part.first.size for part in parts])
        return cls(first + shift, last + shift, *rest)

    @property
    def start(self) -> Array:
        """Where each begins, counted in cells."""
        return self.first + 1 - self.head

    @property
    def end(self) -> Array:
        """Where each ends, counted in cells."""
        return np.maximum(self.last + self.tail, self.first + 1)

    def lengths(self, edges: Array) -> Array:
        """The length of each, on cells with these `edges`."""
        widths = np.diff(edges)
        middle = edges[np.maximum(self.last, self.first + 1)] - edges[self.first + 1]
        return self.head * widths[self.first] + middle + self.tail * widths[self.last]


@dataclass(frozen=True, eq=False)
class Grid:
    """All that the likelihood needs of a sample. Positions are scaled so the domain is [0, 1].

    Where widths depend on position, the cells are repeated in a layer for each class of width.
    """

    basis: Basis
    exposure: Array  # of each cell
    seen: Spans  # weighted by their events
    row: Array  # of each of the sample's intervals, in `seen`
    blur: Array  # of each row: how far apart its merged ends may lie, over its length
    layers: Array  # a row for each: the part of the intensity in each cell that belongs to it

    @classmethod
    def of(
        cls,
        sample: Sample,
        domain: tuple[float, float],
        kept: Kept | None,
        basis: Basis | None = None,
    ) -> "Grid":
        """Choose the knots unless they are given, and locate the intervals among them."""
        low, high = domain
        basis = basis or Basis(first_knots(sample, domain))
        exposed = np.ones(basis.cells)
        edges = low + (high - low) * basis.cell_edges
        if kept is not None and sample.tiles:
            given = sample.a if sample.given is None else sample.given
            chance = by_class(kept, sample.y, sample.a, given, domain)
            exposed = exposure(edges, np.zeros(()), sample.counts, lambda _: chance)
        elif kept is not None:
            exposed = exposure(edges, sample.a, sample.counts, kept, sample.step)
        return cls(basis, exposed, *_located(sample, domain, basis), np.ones((1, basis.cells)))

    def layered(self, grids: Sequence["Grid"], layers: Array, label: Array) -> "Grid":
        """The same sample, from the `grids` on these knots of the classes in `label`."""
        first_cells = self.basis.cells * np.arange(len(grids))
        return replace(
            self,
            exposure=np.concatenate([grid.exposure for grid in grids]),
            seen=Spans.joined([grid.seen for grid in grids], first_cells),
            row=joined_rows(grids, label),
            blur=np.concatenate([grid.blur for grid in grids]),
            layers=layers,
        )

    @property
    def mean_exposure(self) -> Array:
        """The exposure of each cell, over all layers."""
        return np.sum(self.layers * self.exposure.reshape(self.layers.shape), axis=0)


def joined_rows(grids: Sequence[Grid], label: Array) -> Array:
    """The row of each interval, when the `grids` of the classes in `label` are laid end to end."""
    row = np.empty(label.size, np.intp)
    first = 0
    for c, grid in enumerate(grids):
        row[label == c] = first + grid.row
        first += grid.seen.weight.size
    return row


def _located(
    sample: Sample, domain: tuple[float, float], basis: Basis
) -> tuple[Spans, Array, Array]:
    """Intervals that begin and end in the same blocks of cells become one row, at their mean.

    These are the rows, the row of each interval, and the blur of each row.
    """
    a = np.broadcast_to(sample.a, sample.y.shape)
    guesses = np.searchsorted(basis.knots[1:-1], np.arange(basis.cells + 2) / basis.cells, "right")
    ends = _in_cells(sample.y, a, np.array(domain, float), basis.knots, guesses)
    limit = _HEAVY * sample.count

    def rows(blocks: Array) -> Array:
        keys = _keys(ends, blocks, basis.cells)
        # A heavy interval stays by itself. If its ends moved, they would not meet its neighbours'.
        heavy = np.flatnonzero(sample.counts > limit)
        keys[heavy] = keys.max() + 1 + np.arange(heavy.size)
        return pd.factorize(keys, sort=True)[0]

    # A block is up to two cells, or more for wide intervals: narrower ones hold the detail.
    usual = max(sample.width_quantiles[50], 1e-100 * np.ptp(domain))
    wider = np.maximum(np.floor(sample.a / usual), 1)
    blocks = np.minimum((ends[1] - ends[0]) / _BLOCKS, 2 * wider)
    row = rows(blocks)
    if blocks.max() > 2:
        # Censored intervals share an end, and would gather in heavy rows that draw false peaks.
        excess = np.bincount(row, sample.counts)[row] / limit
        blocks = np.minimum(blocks, np.maximum(blocks / excess, 2))
        row = rows(blocks)
    events = np.bincount(row, sample.counts)
    start, end = (np.bincount(row, sample.counts * side) / events for side in ends)
    merged = np.bincount(row)
    block = np.bincount(row, blocks) / merged
    blur = (merged > 1) * np.maximum(block, 1) / np.maximum(end - start, 1)
    return Spans.between(start, end, events, basis.cells), row, blur


@compiled
def _in_cells(y: Array, a: Array, domain: Array, knots: Array, guesses: Array) -> Array:
    """Starts and ends. Each search begins at the `guesses`, the gaps at evenly spaced points."""
    low, high = domain[0], domain[1]
    cells = guesses.size - 2
    ends = np.empty((2, y.size))
    for i in range(y.size):
        for side in range(2):
            u = min(max((y[i] + (2 * side - 1) * a[i] - low) / (high - low), 0.0), 1 - 1e-15)
            gap, last = guesses[int(u * cells)], guesses[int(u * cells) + 1]
            while gap < last:
                middle = (gap + last + 1) // 2
                gap, last = (middle, last) if knots[middle] <= u else (gap, middle - 1)
            ends[side, i] = CELLS * (gap + (u - knots[gap]) / (knots[gap + 1] - knots[gap]))
    return ends


@compiled
def _keys(ends: Array, blocks: Array, cells: int) -> Array:
    """A number for each pair of blocks. Their middles count from the domain's, as in a mirror."""
    keys = np.empty(blocks.size, np.intp)
    for i in range(blocks.size):
        block = max(np.floor(blocks[i]), 1.0)
        first = (2 * np.floor((ends[0, i] - cells / 2) / block) + 1) * block
        last = (2 * np.floor((ends[1, i] - cells / 2) / block) + 1) * block
        keys[i] = 4 * cells * first + last
    return keys
