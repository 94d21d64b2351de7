"""Cubic B-splines on any `knots`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deconvlib._arrays import Array
from deconvlib._compile import compiled

CELLS = 4  # integration cells between two knots


@dataclass(frozen=True, eq=False)
class Basis:
    """Cubic B-splines on increasing `knots` from 0 to 1."""

    knots: Array

    @property
    def size(self) -> int:
        """The number of splines."""
        return self.knots.size + 2

    @property
    def cells(self) -> int:
        """The number of cells on which the intensity is integrated."""
        return CELLS * (self.knots.size - 1)

    @property
    def cell_edges(self) -> Array:
        """Where those cells begin and end."""
        return np.interp(np.arange(self.cells + 1) / CELLS, np.arange(self.knots.size), self.knots)

    @cached_property
    def padded_knots(self) -> Array:
        """The knots, carried on past each end at the same spacing."""
        before = self.knots[1] * np.arange(-3, 0)
        after = 1 + (1 - self.knots[-2]) * np.arange(1, 4)
        return np.concatenate([before, self.knots, after])

    def in_cells(self, u: Array) -> Array:
        """How many cells lie to the left of each u, with a fraction for the one that holds it."""
        return np.interp(u, self.knots, CELLS * np.arange(self.knots.size, dtype=float))

    def at(self, u: Array) -> tuple[Array, Array]:
        """The values of the four splines that are not zero at each u, and the first one's index."""
        first = np.searchsorted(self.knots[1:-1], u, side="right")
        return _de_boor(u, first, self.padded_knots), first

    def differences(self, order: int) -> Array:
        """Weights for that derivative's coefficients, scaled so squares sum to an integral."""
        t = self.padded_knots
        rows = np.ones((self.size, 1))
        for k in range(1, order + 1):
            lengths = (t[4 : t.size - k] - t[k:-4]) / (4 - k)
            change = np.zeros((lengths.size, k + 1))
            change[:, 1:] = rows[1:]
            change[:, :-1] -= rows[:-1]
            rows = change / lengths[:, None]
        return rows * np.sqrt(lengths)[:, None]


@compiled
def _de_boor(u: Array, first: Array, t: Array) -> Array:
    """Raise the degree from 0 to 3: each spline is shared between the two of the next degree."""
    values = np.ones((u.size, 4))
    for i in range(u.size):
        gap = first[i] + 3
        for degree in range(1, 4):
            carried = 0.0
            for k in range(degree):
                low, high = t[gap + k + 1 - degree], t[gap + k + 1]
                part = values[i, k] / (high - low)
                values[i, k] = carried + (high - u[i]) * part
                carried = (u[i] - low) * part
            values[i, degree] = carried
    return values
