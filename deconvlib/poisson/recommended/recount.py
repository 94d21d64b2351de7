r"""Ends on a lattice that were counted one step short or long.

Give an event the weight $1 / \Lambda(I)$. On average, the weights of the intervals over any point
sum to 1. So as much weight must begin at a point, $B(p)$, as ends there, $E(p)$. Where visits keep
to a schedule, both are heaped, and the *meetings* $M_k = \sum_p B(p + k) E(p)$ are a peak that is
even about the lag $k = 0$.

Now let a share $\theta$ of the intervals begin one step late. That share of the peak moves to
$k = 1$. The rest cancels in $M_1 - M_{-1}$, and the moved part cancels in $M_0 - M_2$. So these
two differences are as $\theta$ to $1 - \theta$.
"""

import numpy as np

from deconvlib._arrays import Array
from deconvlib.poisson.recommended.ends import SURE, Reading, rough_step

_LAGS = range(-2, 3)
_SHARP = 20  # meetings at a lag, over those beside it; valid visits seldom pass 2, and reached 9
_SLIVERS = 4  # at fewer places, the classes of two valid tables often miss each other by one step
_ROUNDS = 20  # of EM: with fewer a peak passes for a lag, and with more a lag for peaks
_TAIL = 0.01  # of the events, at each end, where intervals need not meet


def recounted(written: Reading, tolerance: float) -> Reading | None:
    """The rows as they were meant, if their ends show a lag."""
    y, a, counts, _ = written
    distinct, index = np.unique([y - a, y + a], return_inverse=True)
    gaps = np.diff(distinct, prepend=-np.inf)
    if not (step := rough_step(distinct[gaps > tolerance])):
        return None
    steps = np.rint(gaps / step).clip(max=3)  # a longer gap is more than any lag, and is closed up
    places = np.cumsum(steps, dtype=int)
    first, last = ends = places[index]
    long = last > first + 1  # an interval of one step would meet itself
    weights = long / np.maximum(a, step)  # as for a level intensity
    meetings = _meetings(ends, counts, weights)
    lag, share = _best_lag(meetings, counts)
    if not lag:
        return None

    # The ends that were counted in two ways are the less heaped. Bayes's rule judges each of them.
    inner = np.array([first > first.min(), last < last.max()])  # the outermost ends meet nothing
    heaps = map(np.bincount, ends, inner * counts * weights)
    side = np.argmin([heap @ heap for heap in heaps])
    miscounted = share * (meetings[lag][side] + 1e-300)
    right = (1 - share) * (meetings[0][side] + 1e-300)
    chance = miscounted / (miscounted + right)
    growth = lag * np.eye(2, dtype=int)[side, :, None]

    # Where ends scatter, a peak of the intensity can suggest a lag too. So the lag must still show
    # when the weights allow for peaks, and it must mend a misfit.
    if not _is_plain(ends, counts, meetings, lag):
        lengths = np.diff(np.interp(np.arange(places[-1] + len(_LAGS)), places, distinct / step))
        fitted = _fitted(ends, counts, lengths)
        if _best_lag(_meetings(ends, counts, fitted), counts)[0] != lag:
            return None
        moved = np.hstack([ends, ends + growth * [[-1], [1]]])
        parts = np.append(counts * (1 - chance), counts * chance)
        as_written = _misfit(ends, counts, fitted)
        mended = as_written - _misfit(moved, parts, _fitted(moved, parts, lengths))
        if mended < SURE * np.sqrt(2 * as_written):
            return None
    if share == 1:  # nothing shows at which end, so each moves halfway
        growth = (growth + growth[::-1]) / 2
    before, after = step * growth * ((lag > 0) | (inner & long))
    return written.or_else(written.moved(-1, -before).moved(1, after), chance)


def _meetings(ends: Array, counts: Array, weights: Array) -> dict[int, Array]:
    """For each lag $k$, what the start and the end of each interval add to $M_k$."""
    first, last = ends
    size = last.max() + len(_LAGS)
    begun, ended = (np.bincount(end, counts * weights, size) for end in ends)
    # Each place counts by its events, or the noise of the tails would drown all else.
    events = np.bincount(ends.ravel(), np.tile(counts * (weights > 0), 2), size)
    near = np.ones(len(_LAGS))
    busy = np.convolve(events, near, "same") / np.convolve(begun + ended + 1e-300, near, "same")
    scale = weights * busy[ends]
    return {lag: scale * [ended[first - lag], begun[last + lag]] for lag in _LAGS}


def _best_lag(meetings: dict[int, Array], counts: Array) -> tuple[int, float]:
    r"""The lag, 1 or -1, and its share $\theta$. Ends that are right, or that slide, give 0."""

    def lead(lag: int, other: int) -> float:
        """The difference of two meetings, if it is beyond doubt."""
        terms = np.sum(meetings[lag] - meetings[other], axis=0)
        total = terms @ counts / 2  # each meeting is in the terms of two intervals
        return total if total > SURE * np.sqrt(terms**2 @ counts) else 0.0

    for lag in 1, -1:
        miscounted = lead(lag, -lag)
        if miscounted and lead(lag, 2 * lag):  # a peak, and no mere slope
            return lag, miscounted / (miscounted + lead(0, 2 * lag))
    return 0, 0.0


def _is_plain(ends: Array, counts: Array, meetings: dict[int, Array], lag: int) -> bool:
    """Whether ends meet at this lag and hardly beside it, across slivers at several places."""
    first, last = ends
    at_lag, *beside = (np.sum(meetings[k] @ counts) for k in (lag, -lag, 2 * lag))
    slivers = np.unique(last[meetings[lag][1] > 0]) + min(lag, 0)
    # A lone interval of one step is a narrow class, and no sliver.
    singles = np.bincount(first, last == first + 1, last.max() + 2)
    is_class = (singles[slivers] > 0) & (singles[slivers - 1] + singles[slivers + 1] == 0)
    return bool(at_lag >= _SHARP * max(beside) and np.sum(~is_class) >= _SLIVERS)


def _fitted(ends: Array, counts: Array, lengths: Array) -> Array:
    r"""The weights $1 / \Lambda(I)$ after some rounds of EM, from a level start."""
    first, last = ends[0], np.maximum(ends[1], ends[0] + 1)
    masses = np.maximum(lengths, 1)
    for _ in range(_ROUNDS):
        before = np.cumsum(masses) - masses
        weights = 1 / np.maximum(before[last] - before[first], 1e-9)
        begun, ended = (np.bincount(end, counts * weights, masses.size) for end in (first, last))
        masses *= np.cumsum(begun - ended)
    return weights


def _misfit(ends: Array, counts: Array, weights: Array) -> float:
    r"""Pearson's $\chi^2$ between $B$ and $E$. A recount must clearly lower it."""
    first, last = ends = np.array([ends[0], np.maximum(ends[1], ends[0] + 1)])
    surplus = np.bincount(ends.ravel(), np.outer([1, -1], counts * weights).ravel())
    noise = np.bincount(ends.ravel(), np.tile(counts * weights**2, 2))
    # That needs events on both sides. Before the first event, intervals can only begin.
    low = np.quantile(last, _TAIL, weights=counts, method="inverted_cdf")
    high = np.quantile(first, 1 - _TAIL, weights=counts, method="inverted_cdf")
    inner = slice(low, high + 1)
    return float(np.sum(surplus[inner] ** 2 / (noise[inner] + 1e-300)))
