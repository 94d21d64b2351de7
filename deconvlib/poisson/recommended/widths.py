r"""Widths that depend on position.

The likelihood takes an event to be as likely at one end of its interval as at the other, before the
intensity is counted. That fails if wide intervals belong to one place and narrow ones to another.
But events with their widths are a marked Poisson process. So each class of width has an intensity
$\lambda_c$ of its own, whatever the dependence, and $\lambda = \sum_c \lambda_c$.

So we fit the classes apart. Their sum would show seams where one class takes over from another, and
we keep only the chances $p_c = \lambda_c / \lambda$. Then $\lambda$ is fitted again as one curve,
with $\int_I p_c \lambda$ for the mass of an interval of class $c$.

That costs precision, so the classes stay pooled unless the data object. If widths do not depend on
position, each class receives its due part of the events that are shared out to any stretch.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from deconvlib._arrays import Array
from deconvlib.poisson.recommended.curve import Curve
from deconvlib.poisson.recommended.exposure import Kept, exposure
from deconvlib.poisson.recommended.likelihood import share_out
from deconvlib.poisson.recommended.sample import Sample
from deconvlib.poisson.recommended.splines import Basis

_FEWEST = 100  # events; fewer cannot pay for a second curve
_LEAST_CHANCE = 1e-6  # so that no interval is impossible
_STRETCHES = 16  # of equal mass
_COMMON = 0.02  # a share of the intervals that end at one point shows that they do not slide
_ALIKE = 8  # rows that are next in width, and are compared with one another
_LEVEL = 1e-3  # of the test, which only decides whether the classes are worth fitting


def classes_to_try(
    sample: Sample, pooled: Curve, domain: tuple[float, float], kept: Kept | None
) -> Array | None:
    """The class of each interval, if the classes do not lie where the pooled fit expects them."""
    if sample.a.ndim == 0 or sample.count < _FEWEST:
        return None
    grid = pooled.grid
    # Ties are spread out only where events crowd, but that is our doing and not the data's.
    label = _classes(sample if sample.given is None else replace(sample, a=sample.given))
    classes = label.max() + 1
    if classes == 1:
        return None
    masses = pooled.masses()
    running = np.cumsum(masses * grid.exposure)
    stretch = np.minimum(running * (_STRETCHES / running[-1]), _STRETCHES - 1).astype(int)

    rows = grid.seen.weight.size
    counts = np.bincount(label * rows + grid.row, sample.counts, classes * rows).reshape(-1, rows)
    received = np.array([np.bincount(stretch, share_out(grid.seen, c, masses)[1]) for c in counts])
    exposures = np.ones((classes, 1))
    if kept is not None:
        x = np.interp(grid.basis.cell_edges, (0, 1), domain)
        members = (label == c for c in range(classes))
        exposures = np.array([exposure(x, sample.a[m], sample.counts[m], kept) for m in members])
    due = np.array([np.bincount(stretch, e * masses) for e in exposures])
    due *= (received.sum(axis=1) / due.sum(axis=1))[:, None]
    due *= received.sum(axis=0) / np.maximum(due.sum(axis=0), 1e-300)

    # Shares vary less than counts do, so Pearson's test errs on the side of pooling.
    statistic = np.sum((received - due) ** 2 / (due + 1)) / np.median(pooled.dispersion)
    objects = special.chdtrc((classes - 1) * (_STRETCHES - 1), statistic) < _LEVEL
    return label if objects and _slide(sample) and _scatter(sample, label) else None


def _slide(sample: Sample) -> bool:
    """Whether no end is common. Classes and visits are fixed first, so their widths may vary."""
    ends = np.array([sample.y - sample.a, sample.y + sample.a])
    place = np.round(1e6 * (ends - ends.min()) / np.ptp(ends)).astype(int)
    events = np.bincount(place.ravel(), np.tile(sample.counts * (sample.a > 0), 2))
    return bool(events.max() <= 2 + _COMMON * sample.count)


def _scatter(sample: Sample, label: Array) -> bool:
    """Whether in every class, midpoints of like width lie as far apart as sliding would put them.

    Two midpoints of one event are within $a/2$ of each other with the chance 7/16, and within $a$
    with 3/4. Events at different places only lower the ratio, 7/12. It is higher if the width was
    read off the midpoint, if visits keep to a schedule, or if events keep to the middle. A class
    alone would answer each of these with false peaks $2a$ apart.
    """
    order = np.argsort(sample.a)
    a = sample.a[order]
    batch = a.searchsorted(a) // _ALIKE
    places = batch + 1j * sample.y[order]  # complex numbers sort by their real part first
    ordered = np.sort(places, kind="stable")

    def others_within(reach: Array) -> Array:
        low, high = ordered.searchsorted([places - 1j * reach, places + 1j * reach])
        return high - low - 1

    near = others_within(a)
    judged = near > 0
    ratios = others_within(a / 2)[judged] / near[judged]
    label = label[order][judged]
    rows = np.bincount(label)
    allowed = 7 / 12 * rows + 2 * np.sqrt(rows)  # about three standard errors more
    return bool(np.all(np.bincount(label, ratios) <= allowed))


def _classes(sample: Sample) -> Array:
    """Classes of about equal size, more of them as the sample grows. Equal widths stay together."""
    typical = sample.width_quantiles
    count = max(int(np.cbrt(sample.count) / 3), 2)
    jumps = np.flatnonzero(typical[1:] > 1.001 * typical[:-1])
    if jumps.size == 0:
        return np.zeros(sample.a.size, int)
    wanted = np.arange(1, count) * typical.size / count - 1
    nearest = np.unique(jumps[np.abs(jumps - wanted[:, None]).argmin(axis=1)])
    label = np.zeros(sample.a.size, np.uint8)
    for boundary in (typical[nearest] + typical[nearest + 1]) / 2:
        label += sample.a > boundary * (1 + 1e-6)
    return label.astype(int)


def worth_it(pooled: Curve, classes: list[Curve], price: float) -> bool:
    """Whether a curve for each class explains the intervals well enough to pay for its freedom."""
    counts = np.array([curve.grid.seen.weight.sum() for curve in classes])
    when_pooled = _log_density(pooled) + counts @ np.log(counts / counts.sum())
    gain = (sum(map(_log_density, classes)) - when_pooled) / np.median(pooled.dispersion)
    spent = sum(curve.degrees_of_freedom for curve in classes) - pooled.degrees_of_freedom
    return bool(gain > price * max(spent, len(classes)))


def chances(classes: list[Curve], basis: Basis) -> Array:
    """For each class, the chance that an event in each of the basis's cells belongs to it."""
    edges = basis.cell_edges
    intensities = np.array([curve((edges[:-1] + edges[1:]) / 2) for curve in classes])
    return np.maximum(intensities / intensities.sum(axis=0), _LEAST_CHANCE)


def _log_density(curve: Curve) -> float:
    """The log-likelihood with the constant that depends on the grid."""
    seen = curve.grid.seen
    return curve.log_likelihood - seen.weight @ np.log(seen.lengths(curve.grid.basis.cell_edges))
