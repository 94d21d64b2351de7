r"""The sample as a comb.

Each event puts a *tooth* at every odd multiple of $a$ from itself. Their places and signs make a
comb that does not depend on the bandwidth, and (3.4) is that comb convolved with $K_h'$:

$$\tilde f_h = K_h' * \frac an \sum_i w_i \sum_k s_k\, \delta_{Y_i + (2k+1)a}.$$

The paper has the weights $w_i = 1$. Others serve for a sample that was cut at the window, and for
neighbours that were merged to save time.
"""

from dataclasses import dataclass, replace

import numpy as np

from deconvlib._arrays import Array
from deconvlib._compile import compiled
from deconvlib.poisson.events import Events, common_half_width
from deconvlib.poisson.paper.kernels import Kernel

# Just under a half, so that events on a round grid fall well inside cells and not on their edges,
# where rounding would part them differently in each unit.
OFF_CENTRE = 0.4999


@dataclass(frozen=True, eq=False)
class Comb:
    """Events with their weights, and the interval on which the estimate is formed."""

    y: Array
    weights: Array
    a: float
    n: float
    window: tuple[float, float]
    resolution: float  # the width within which events were merged, if any were
    bounded: bool  # whether the intensity that the weighted events reveal stops at the window

    @classmethod
    def of(cls, events: Events) -> "Comb":
        """Weight the events."""
        y = events.y
        a = common_half_width(events)
        low, high = events.window
        weights = np.broadcast_to(1.0, y.size)  # takes no memory
        if events.edges == "cut":
            if high - low <= 4 * a:
                raise ValueError("with edges='cut', the window must be longer than 4 half-widths")
            # A ramp makes each cut look like an edge that the noise could have made, a distance $a$
            # further in; see {doc}`telescoping`.
            # $$w_i = \min\Big(1, \frac{Y_i}{2a}, \frac{T - Y_i}{2a}\Big)$$
            weights = np.clip(np.minimum(y - low, high - y) / (2 * a), 0, 1)
            low += a
            high -= a
            if not weights.any():
                raise ValueError("with edges='cut', y needs an event strictly inside the window")
        return cls(y, weights, a, events.n, (low, high), 0.0, events.edges != "view")

    @property
    def length(self) -> float:
        """The paper's $T$."""
        return self.window[1] - self.window[0]

    def kernel_share(self, x: Array, h: float, kernel: Kernel) -> Array:
        """How much of a kernel at $x$ falls where the intensity lives. We divide by it."""
        if not self.bounded:
            return np.ones_like(x)
        low, high = self.window
        return kernel.cumulative((high - x) / h) - kernel.cumulative((low - x) / h)

    def sorted(self) -> "Comb":
        """The same comb on its own copy of the events, in ascending order."""
        if self.weights.strides == (0,):
            return replace(self, y=np.sort(self.y), weights=self.weights.copy())
        order = np.argsort(self.y)
        return replace(self, y=self.y[order], weights=self.weights[order])

    def merged(self, width: float) -> "Comb":
        """A sorted comb with the events within each `width` made one, at their centre of mass."""
        first, last = self.y.min(), self.y.max()
        half = np.ceil((last - first) / (2 * width))  # cells on each side of the middle one
        origin = min((first + last) / 2 - half * width, first)
        cells = (last - origin) / width + 2
        if cells > self.y.size:
            return self.sorted()
        totals, moments = _cell_sums(self.y, self.weights, origin, width, int(cells)).T
        kept = totals > 0
        y = origin + moments[kept] / totals[kept]
        return replace(self, y=y, weights=totals[kept], resolution=width)

    def on_grid(self, start: float, step: float, size: int) -> Array:
        """The comb's derivative, binned on a grid whose step divides $2a$.

        Convolving it with $K_h$ gives the estimate. The teeth that run left are binned in a mirror.
        """
        stride = round(2 * self.a / step)
        start -= step / 2  # the differences below then fall on the grid
        end = start + size * step
        left = _forward_teeth((self.y - start + self.a) / step, self.weights, stride, size + 1)
        right = _forward_teeth((end - self.y + self.a) / step, self.weights, stride, size + 1)
        return np.diff(left - right[::-1]) * self.a / (self.n * step**2)


@compiled
def _cell_sums(y: Array, weights: Array, origin: float, width: float, cells: int) -> Array:
    """For each cell, the weight of its events and their first moment."""
    sums = np.zeros((cells, 2))
    for i in range(y.size):
        cell = np.uint64((y[i] - origin) * (1 / width) + OFF_CENTRE)
        sums[cell, 0] += weights[i]
        sums[cell, 1] += weights[i] * (y[i] - origin)
    return sums


@compiled
def _forward_teeth(first_tooth: Array, weights: Array, stride: int, size: int) -> Array:
    """Bin each first tooth linearly, then repeat it every `stride` cells.

    One running sum makes all the repeats, so the cost does not grow with their number.
    """
    teeth = np.zeros(size)
    for i in range(first_tooth.size):
        below = np.floor(first_tooth[i])
        share = first_tooth[i] - below
        for cell, weight in ((below, 1 - share), (below + 1, share)):
            cell = cell % stride if cell < 0 else cell
            if cell < size:
                teeth[int(cell)] += weight * weights[i]
    for j in range(stride, size):
        teeth[j] += teeth[j - stride]
    return teeth


def bin_linearly(position: Array, weights: Array, size: int) -> Array:
    """Share each weight between the two cells around its position; those off the grid fall off."""
    # With a stride longer than the grid, no tooth is repeated.
    return _forward_teeth(np.where(position < 0, size, position), weights, size + 1, size)
