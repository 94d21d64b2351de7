r"""Limits of censoring among rounded values.

Readings may begin with a class "under 5", and ages may end in "85 and over". Such a limit is
written as a value, so it lies in the middle of that value's cell. Taken at its word, the class
misses the cells by half a step, or overlaps one. A single spike in the overlap would explain the
events of both, and the whole class would be drawn there.

The limit may be meant to leave its cell out, to take it in, or to apply before the rounding. The
counts show which. Let the cell hold $m$ events, its neighbour in the class $m_-$, and that outside
$m_+$. If the class leaves the cell out for a share $\theta$ of the events, then

$$m \approx \theta\,m_+ + (1 - \theta)\,m_-.$$
"""

from collections import Counter

import numpy as np

from deconvlib._arrays import Array
from deconvlib.poisson.recommended.ends import Reading

_SLACK = 1 / 11  # of a step, within which an end is at a border; decimals would hit 1/10 exactly


def at_borders(rows: Reading, is_cell: Array, findings: Counter[str]) -> Reading:
    """Move limits to the borders of the cells: the right ends, and then, in a mirror, the left."""
    cells = np.flatnonzero(is_cell)[np.argsort(rows.y[is_cell])]
    for order in cells, cells[::-1]:
        rows = _right_ends(rows, order, findings)
        rows = rows._replace(y=-rows.y)
    return rows


def _right_ends(rows: Reading, cells: Array, findings: Counter[str]) -> Reading:
    y, a, counts, given = rows
    limit = y + a
    nearest = cells[np.searchsorted((y[cells[1:]] + y[cells[:-1]]) / 2, limit)]
    step = 2 * a[nearest]
    slack = _SLACK * step
    steps = np.round((limit - y[nearest]) / step)  # the limit's own cell may be empty
    middle = y[nearest] + step * steps
    left, right = middle - step / 2, middle + step / 2
    # The counts are those of one step, though the cells may change in width.
    running = np.append(0, np.cumsum(counts[cells] / (2 * a[cells])))
    places = middle + step * [[-1], [0], [1]]
    begun, ended = (running[ends[cells].searchsorted(places)] for ends in (y - a, y + a))
    inner, own, outer = step * (begun - ended)

    # A limit is common to several events. It lies well inside a cell, with others beyond it.
    is_limit = (given > given[nearest]) & (counts > 1) & (np.abs(steps) <= 1)
    is_limit &= (y - a < left - slack) & (left < limit - slack)
    is_limit &= limit + slack < np.minimum(right, y[cells[-1]])

    # Where other intervals begin, it is meant as it stands, and the first cell begins there too.
    is_met = np.ptp(np.sort(y - a).searchsorted([limit - slack, limit + slack]), axis=0) > 0
    first = is_limit & is_met & (steps == 0) & (inner == 0) & (outer > 0)
    cut = np.zeros(y.size)
    cut[nearest[first]] = (limit - left)[first]

    # Elsewhere $\theta$ is as written, until the jump in the counts stands clear of their noise.
    loose = is_limit & ~is_met
    findings["met"] += round(counts @ loose)
    written = (right - limit) / step
    jump = outer - inner
    surplus = own - (inner + written * jump)
    theta = np.clip(written + surplus * jump / (jump**2 + inner + outer + 1), 0, 1)
    left_out, taken_in = (rows.moved(1, loose * (border - limit)) for border in (left, right))
    return taken_in.moved(-1, cut).or_else(left_out, loose * theta)
