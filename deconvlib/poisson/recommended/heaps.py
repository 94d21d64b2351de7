"""Positions of which some were rounded further than the rest.

Ages heap on the tens, dates on the first of the month, and decimals on the whole numbers. Taken at
its word, each heap is a spike. But its events came from all round it, so we give them a class that
reaches halfway to the next heap. Heaps are told from true spikes by their even spacing.
"""

import numpy as np

from deconvlib._arrays import Array
from deconvlib.poisson.recommended.ends import SURE, UNEVEN, rough_step

# What the heaps, if drawn, would add to the squared relative error. A weekly wave stays below it.
_HEAPED = 0.015
# Of the spacing: a position so near the middle of two heaps is in both classes. It exceeds the
# error in their places, and is under a step of a coarse lattice, or mirroring would move the fit.
_HALFWAY = 0.02
_NEAREST = 40  # heaps; over thousands, a rough spacing slips by half a step in a fifth of samples
_FEW = 12  # points from heap to heap; among so few, the heaps drain some more than others


def find_heaps(
    y: Array, counts: Array, extent: tuple[float, float] | None = None
) -> tuple[Array, Array] | None:
    """The ends of the class round each of the sorted `y`, and how many of its events go to it.

    `extent` is that of the whole sample, if it has other rows.
    """
    padded = np.pad(counts, 1, "reflect")
    beside = np.array([padded[:-2], padded[2:]])
    excess = (counts - beside.max(axis=0)) / np.sqrt(beside.max(axis=0) + 1)
    if not (grid := _grid(y, excess, counts.sum())):
        return None
    apart, origin = grid
    place = (y - origin) / apart
    numbers = np.round([place - _HALFWAY, place + _HALFWAY])
    ends = origin + apart * (numbers + [[-0.5], [0.5]])

    # Some of these classes may stand out in turn, as the tens do among the fives.
    distinct, which = np.unique(numbers, return_inverse=True)
    which = which.reshape(2, -1)
    totals = np.bincount(which.ravel(), np.tile(counts / 2, 2))
    if distinct.size < y.size and (wider := find_heaps(origin + apart * distinct, totals)):
        ends = np.take_along_axis(wider[0], which, axis=1)
    margin = np.diff(y).min() / 2
    if apart <= _FEW * np.median(np.diff(y)):
        low, high = extent or y[[0, -1]]
        return np.clip(ends, low - margin, high + margin), counts
    ends = np.clip(ends, y[0] - margin, y[-1] + margin)

    # On a fine scale the other points show detail, so only the surplus of each heap is spread.
    surplus = (counts - beside.mean(axis=0)) * (np.abs(place - place.round()) < UNEVEN)
    tallest = np.zeros(distinct.size)
    np.maximum.at(tallest, which[0], surplus)
    return ends, surplus * (surplus == tallest[which[0]])


def _grid(y: Array, excess: Array, events: float) -> tuple[float, float] | None:
    """The spacing and the origin of the points whose `excess` over their neighbours passes a bar.

    Points that stand out by chance hide the pattern, so the bar rises until it shows. It takes
    four sure heaps in a row, or more under a lower bar.
    """
    bar = 1.0
    while np.sum(excess[tall := excess > bar] ** 2) > _HEAPED * events:
        apart = rough_step(y[tall])
        if min(bar, SURE) * np.sum(np.diff(y[tall]) < 1.5 * apart) >= 3 * SURE:
            return _refined(y[tall], excess[tall], apart)
        bar *= np.sqrt(2)
    return None


def _refined(y: Array, excess: Array, apart: float) -> tuple[float, float]:
    """Regress the heaps on their numbers. Far ones join in later, or they could be miscounted."""
    origin = y[excess.argmax()]
    distance = np.abs(y - origin)
    for reach in np.sort(distance)[:_NEAREST][-1], np.inf:
        place = (y - origin) / apart
        weights = excess * np.cos(np.pi * place) ** 2 * (distance <= reach)  # none halfway
        apart, origin = np.polyfit(place.round(), y, 1, w=weights)
    return apart, origin
