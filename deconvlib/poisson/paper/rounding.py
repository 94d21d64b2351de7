r"""Midpoints that were rounded.

The teeth of many events cancel only because their places within a period $2a$ are uniform, which
is {eq}`variance-tiling` in Lemma 1. Rounding to a step $s$ breaks this. If $s$ divides
$2a$, the teeth of all $N$ events fall on the same $2a/s$ places, and the energy of their ripple
grows by a factor of about $1 + N s^2/(2a)^2$. The rule for the bandwidth reads that as signal.

So before a bandwidth is chosen, each event is put back somewhere in the cell that it came from.
"""

import numpy as np
from scipy import special

from deconvlib._arrays import Array
from deconvlib.poisson.paper.comb import Comb

_GOLDEN = (5**0.5 - 1) / 2
_EQUAL = 4e-15  # of the largest position: what a change of unit may do to a tie
_DOUBT = 1e-6  # the chance with which each test below may be passed by luck
_HARMLESS = 0.01  # a growth of the ripple's energy that is left alone
_COARSEST = 10  # steps, as when whole numbers heap on the tens


def spread(y: Array, step: float) -> Array:
    """Sorted events, each moved to a place of its own in a cell of width `step` around it."""
    # Any run of multiples of the golden ratio, less the nearest whole numbers, fills
    # $[-\frac12, \frac12]$ evenly. Counting from the middle event treats left and right alike.
    turns = _GOLDEN * (np.arange(y.size) - (y.size - 1) / 2)
    even = turns - np.rint(turns)
    # Evenly filled cells would make a staircase, whose steps a large sample shows as signal. So a
    # cell with $c$ events gets the density $1 + \tau u$, where $\tau = (c_+ - c_-)/(2c)$ is the
    # slope that the counts of its two neighbours suggest.
    edges = y + step * np.array([[-1.5], [-0.5], [0.5], [1.5]])
    before, own, after = np.diff(np.searchsorted(np.sort(y + step * even), edges), axis=0)
    tilt = np.clip((after - before) / (2 * np.maximum(own, 1)), -2, 2)
    # The quantile of that density solves $u + \frac\tau2 (u^2 - \frac14) = $ `even`.
    u = (2 * even + tilt / 4) / (1 + np.sqrt(1 + 2 * tilt * even + tilt**2 / 4))
    return y + step * u


def rounding_step(comb: Comb) -> float:
    """The step to which a sorted sample was rounded, or 0 if there is none that matters."""
    y = comb.y
    tolerance = _EQUAL * max(-y[0], y[-1])
    is_new = np.r_[True, np.diff(y) > tolerance]
    if is_new.all():  # rounding too fine to tie two events is too fine to matter
        return 0.0
    if is_new.sum() <= 2:  # too few values to show a lattice, so the intervals are the classes
        return 2 * comb.a
    # The tied values show the lattice even among exact events, unless they are too few.
    is_tied = is_new & np.r_[~is_new[1:], False]
    step = _lattice(y[is_tied], tolerance) or _lattice(y[is_new], tolerance)
    if y.size * (step / (2 * comb.a)) ** 2 < _HARMLESS:
        return 0.0
    counts = np.add.reduceat(comb.weights, np.flatnonzero(is_new))
    return _heaping(y[is_new], counts, step, comb.a)


def _lattice(values: Array, tolerance: float) -> float:
    """The least gap that occurs twice, if the gaps are too near to its multiples for chance."""
    gaps = np.sort(np.diff(values))
    repeated = gaps[1:][np.diff(gaps) <= tolerance]
    if repeated.size == 0:
        return 0.0
    steps = gaps / repeated[0]
    # By chance, a gap would lie within $d$ steps of a multiple with probability $2d$.
    miss = np.median(np.abs(steps - np.rint(steps)))
    if special.bdtrc((gaps.size - 1) // 2, gaps.size, 2 * miss) > _DOUBT:
        return 0.0
    return float(gaps[np.rint(steps) == 1].mean())  # months, say, are not quite equal


def _heaping(values: Array, counts: Array, step: float, a: float) -> float:
    """The widest multiple of the step whose points the events favour.

    Intervals with whole ends have their midpoints on the halves, but may favour the whole numbers.
    """
    total = counts.sum()
    for period in step * np.arange(_COARSEST, 1, -1):
        # Whatever $f_X$ is, the noise leaves at most $|\sin(a\xi)/(a\xi)|$ of a wave, and chance
        # adds about $1/\sqrt N$. A stronger wave was made in recording the events.
        allowed = abs(np.sinc(2 * a / period)) + np.sqrt(-np.log(_DOUBT) / total)
        if abs(counts @ np.exp(2j * np.pi * (values - values[0]) / period)) > allowed * total:
            return float(period)
    return step
