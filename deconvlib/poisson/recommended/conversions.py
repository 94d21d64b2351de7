r"""Values that were converted from another unit, and rounded again.

Count in last digits, and let a share $p$ of the events have been measured on a lattice with $f < 1$
points to a digit. A digit is a *tooth*, $T = 1$, if it is the nearest to one of those points. Teeth
are written more often than they should be, and other digits less often, by the factor

$$w = 1 - p + p\,T / f.$$

Inches in whole centimetres have $f = 1 / 2.54$. A finer lattice leaves the same kind of comb:
Fahrenheit in whole Celsius fills four digits twice and the fifth once, as $f = 4/5$ and $p = 5/9$
would. Either ripple would be drawn as a cycle. So we fit the comb, and let each digit stand for a
length $w$ of the line.
"""

from typing import NamedTuple

import numpy as np

from deconvlib._arrays import Array
from deconvlib.poisson.recommended.ends import Reading

_FEWEST = 8  # repeated values; a comb passes through 7% of random sets of five or six
_WIDEST = 24  # digits from tooth to tooth; wider gaps are as good as even, and may be months
_VOID = 10_000  # digits with no events, as between two humps; the cost grows with them
_RARER = 3  # times, than the commonest values: a stray, or a value written with more digits
_ALIKE = 0.01  # of a gap: what single precision may add to it
_PHASES = 1024  # at which a comb is tried
_GAIN = 36.0  # in $\chi^2$; the search tries so many combs that chance often gives half as much
_EXPLAINED = 0.8  # of the ripple; of a true wave with a period over three digits, a comb gets less


class Comb(NamedTuple):
    r"""Its points lie where $fk - \phi$ is whole, for digits $k$ counted from the middle."""

    f: float
    phi: float
    p: float
    teeth: Array
    misfit: float


def regridded(written: Reading, chosen: Array) -> Reading | None:
    """The rows, with the `chosen` ones moved to an even lattice, if they show a comb."""
    y, counts = written.y[chosen], written.counts[chosen]
    if (edges := _digits(y, counts)) is None:
        return None
    if (comb := _find_comb(np.histogram(y, edges, weights=counts)[0])) is None:
        return None
    f, p = comb.f, min(comb.p, 1 - 1e-6)  # a stray between the teeth needs some length too
    step = (edges[1] - edges[0]) / f
    origin = edges.mean() + step * comb.phi
    ends = (written.y - origin) / step + [[-f / 2], [f / 2]]
    # A converted event came from anywhere up to halfway to the next point.
    ends = (1 - p) * ends + p * (np.floor(ends) + 1 / 2)
    # Cut the step into cells that are no shorter than a tooth, so that a digit meets at most two.
    cells = int(1 / (f * (1 - p) + p))
    low, high = cells * ends
    first = np.rint(low)
    chance = np.maximum(high - first - 1 / 2, 0) / (high - low)
    down, up = (np.where(chosen, origin + step * k / cells, written.y) for k in (first, first + 1))
    return written._replace(y=down).or_else(written._replace(y=up), chosen * chance.round(3))


def _digits(y: Array, counts: Array) -> Array | None:
    """The edges of the last digits. One is the least by which two gaps of common values differ."""
    repeated = np.flatnonzero(counts > 1)
    trim = 1 + repeated.size // 50  # the ends may be wild, or piles, as of zeros
    y, counts = y[repeated[trim:-trim]], counts[repeated[trim:-trim]]
    if y.size < _FEWEST:
        return None
    common = y[_RARER * counts >= np.sort(counts)[-_FEWEST]]
    gaps = np.diff(common)
    usual = np.median(gaps)
    short = gaps[gaps <= 2 * usual]
    differences = np.diff(np.sort(np.append(0, short)))
    digit = differences[differences > _ALIKE * usual].min(initial=usual)
    digit = np.ptp(common) / round(np.ptp(common) * np.rint(short / digit).sum() / short.sum())
    first, last = np.rint((y[[0, -1]] - common[0]) / digit)
    if usual > _WIDEST * digit or last - first > _WIDEST * y.size + _VOID:
        return None
    return common[0] + digit * (np.arange(first, last + 2) - 1 / 2)


def _find_comb(totals: Array) -> Comb | None:
    """The best comb, if it explains the ripple, and better than a true pattern could."""
    as_written = _misfit(totals, np.ones(totals.size))
    noise = 3 / 8 * np.minimum(totals, 1).sum()  # the mean misfit of Poisson counts
    ripple = as_written - noise
    if ripple < noise:  # too faint to be drawn
        return None
    rough = _rough_frequency(totals)
    combs = (_fitted(totals, _refined(totals, f)) for f in (rough, 1 - rough))
    comb = min(combs, key=lambda comb: comb.misfit)
    f = comb.f
    gain = as_written - comb.misfit
    # The misfit does not see an empty tooth, so ask that few events lie beside one.
    teeth = totals[comb.teeth]
    beside_empty = teeth[1:-1] @ (teeth[:-2] * teeth[2:] == 0)
    if gain < _GAIN or beside_empty > (1 - _EXPLAINED) * totals.sum():
        return None
    if f < 2 / 3 and teeth.sum() > 0.99 * totals.sum():
        return comb  # whatever else the counts show: no calendar leaves so many digits empty
    # Days of the week, months of the year, an hour of the day, and `heaps` on round values.
    rivals = np.clip([round(7 * f) / 7, round(12 * f) / 12, 23 / 24, 1 / round(1 / f)], 0.02, 0.98)
    lead = min(_fitted(totals, rival).misfit for rival in rivals) - comb.misfit
    return comb if gain > _EXPLAINED * ripple and lead > (1 - _EXPLAINED) * gain else None


def _rough_frequency(totals: Array) -> float:
    """The $f$ whose teeth stand out most. The strongest wave is a harmonic of $f$ or of $1 - f$."""
    bends = _bends(totals)
    spectrum = np.abs(np.fft.rfft(bends, 8 * bends.size))
    wave = spectrum.argmax() / (8 * bends.size)
    tried = np.outer([wave, 1 - wave], 1 / np.arange(1, _WIDEST // 2)).ravel()
    least = max(1 / _WIDEST, 3 / totals.size)  # it takes three teeth, or three gaps between them
    tried = np.unique(np.clip([tried, 1 - tried], least, 1 - least))
    return max(tried, key=lambda f: _placed(bends, f)[0] / np.sqrt(f * (1 - f)))


def _refined(totals: Array, f: float) -> float:
    """Every tooth must be right. Many combs near $f$ agree on them all, and we take the middle."""
    bends = _bends(totals)
    spread = np.sqrt(np.cov(_numbers(totals), aweights=totals, ddof=0))
    for reach in min(f, 1 - f) / max(spread, 1) * np.array([1 / 2, 1 / 16]):
        near = f + reach * np.linspace(-1, 1, 17)
        scores = np.array([_placed(bends, each)[0] for each in near])
        f = near[scores >= scores.max() - 1e-9].mean()
    return f


def _placed(bends: Array, f: float) -> tuple[float, float]:
    """The largest sum of the `bends` at the teeth, and the phase that gives it."""
    phases = np.rint(_numbers(bends) * f * _PHASES).astype(int) % _PHASES
    running = np.cumsum(np.append(0, np.tile(np.bincount(phases, bends, _PHASES), 2)))
    width = round(f * _PHASES)
    sums = running[width : width + _PHASES] - running[:_PHASES]
    best = np.flatnonzero(sums >= sums.max() - 1e-9) + (width - 1) / 2
    return sums.max(), np.angle(np.exp(2j * np.pi * best / _PHASES).sum()) / (2 * np.pi)


def _fitted(totals: Array, f: float) -> Comb:
    """The best comb for this $f$. The rarer kind of digit has the other kind on both sides."""
    phi = _placed(_bends(totals), f)[1]
    teeth = (f * (_numbers(totals) + 1 / 2) - phi) % 1 < f
    rare = (teeth == (f < 1 / 2))[1:-1]
    own = totals[1:-1] @ rare
    beside = (totals[2:] + totals[:-2]) @ rare / 2
    on, off = (own, beside) if f < 1 / 2 else (beside, own)
    p = max(1 - off / (f * on + (1 - f) * off + 1e-300), 0)
    return Comb(f, phi, p, teeth, _misfit(totals, 1 - p + p * teeth / f))


def _misfit(totals: Array, w: Array) -> float:
    r"""$\chi^2$ between the totals and $w$ times a level that is smooth over three digits."""
    events, length = (np.convolve(each, [1, 2, 1], "valid") for each in (totals, w))
    fitted = w[1:-1] * events / np.maximum(length, 1e-300)
    return 4 * np.sum((np.sqrt(totals[1:-1] + 3 / 8) - np.sqrt(fitted + 3 / 8)) ** 2)


def _bends(totals: Array) -> Array:
    """How far each digit stands above its neighbours, on a scale where the noise is even."""
    return np.pad(-np.diff(np.sqrt(totals), 2), 1)


def _numbers(totals: Array) -> Array:
    return np.arange(totals.size) - (totals.size - 1) / 2
