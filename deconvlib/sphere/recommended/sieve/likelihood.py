r"""The log-likelihood of a ring, and each point's scores.

With $t_{im} = w_m\,g_1(e_{im1})\,g_2(e_{im2})$, where $e_{im}$ is point $i$ less node $m$, a score
is the mean of the derivative of $\log t_{im}$ over the node that the point came from. For points
rounded to pixels, each $g_j$ is averaged over a pixel, which makes the density $p_i$ the exact
chance of the pixel over its area.

The $g_j$ are tabulated once, and a point visits only the nodes that can reach it.
"""

import math

import numpy as np
from scipy import special

from deconvlib._arrays import Array
from deconvlib._compile import compiled
from deconvlib.sphere.harmonics import on_circle
from deconvlib.sphere.points import lengths, offsets
from deconvlib.sphere.recommended.sieve.binning import Sample
from deconvlib.sphere.recommended.sieve.ring import (
    ANGULAR,
    CLUTTER,
    MIDDLE,
    NOISE,
    STRETCH,
    Ring,
    places,
)

_TABLE_STEPS = 24  # to the narrowest component's standard deviation
_TAIL = 6  # standard deviations, beyond which a component is taken as zero
# With no clutter, a trace of density still lies everywhere, so that one stray cannot rule the fit.
# It is well above what the tail leaves out, or the likelihood would jump as a point left its reach.
TRACE = 1e-7
_SLIGHT = 1e-6  # of a point's density; dropping larger terms from the scores would bias the radius


def scores(ring: Ring, sample: Sample, nodes: int, wanted: Array) -> tuple[float, Array]:
    """The log-likelihood, and each point's derivatives in the `wanted` parameters."""
    radius, middle, half_arc = ring.curve
    u = places(nodes)
    w, slopes_of_log_w = ring.weights(nodes, wanted)

    shares, means, sds = ring.mixtures(sample.floor)
    reach = float(np.max(np.abs(means) + _TAIL * sds) + sample.pixel.max() / 2)
    step = sds.min() / _TABLE_STEPS
    tables = _noise_tables(shares, means, sds, sample.pixel, sample.floor, reach, step)
    around = offsets(sample.points, ring.values[1:MIDDLE])
    ends = _nodes_in_reach(ring, around, nodes, reach)
    directions = on_circle(middle + half_arc * u)
    rule = np.column_stack([w, u, directions, radius / step * directions])
    sums = _sum_over_nodes((around + reach) / step, ends, rule, slopes_of_log_w, tables)
    sums[1 + MIDDLE : 1 + CLUTTER] *= radius

    clutter = special.expit(ring.values[CLUTTER])
    trace = 0 if ring.free[CLUTTER] else TRACE / np.sqrt(sample.area)
    # $$p_i = (1 - \pi) \sum_m t_{im} + \frac\pi{\text{area}}$$
    density = (1 - clutter) * sums[0] + clutter / sample.area + trace
    # $$\partial \log p_i = \frac{1 - \pi}{p_i} \sum_m \partial t_{im}$$
    sums *= (1 - clutter) / density
    n = len(density)
    noise_end = 1 + CLUTTER + 2 * 3 * means.shape[1]
    by_axis = sums[1 + CLUTTER : noise_end].reshape(2, -1, 3, n)
    widening = np.sum(by_axis[:, :, 1] * means[..., None] + by_axis[:, :, 2], axis=1)
    by_axis[:, :, 1] *= np.exp(ring.stretch)[..., None]

    result = np.empty((ring.values.size, n))
    result[:CLUTTER] = sums[1 : 1 + CLUTTER]
    result[CLUTTER] = clutter * ((1 - clutter) / (sample.area * density) - sums[0])
    result[STRETCH] = widening[0] - widening[1]
    result[ANGULAR][wanted[ANGULAR]] = sums[noise_end:]
    result[NOISE] = (by_axis.sum(axis=0) if ring.shared else by_axis).reshape(-1, n)
    return float(sample.weights @ np.log(density)), result[wanted].T


def _nodes_in_reach(ring: Ring, around: Array, nodes: int, reach: float) -> Array:
    """For each point, the first such node and the one past the last. On a circle they wrap."""
    radius, middle, half_arc = ring.curve
    distances = lengths(around) + 1e-9
    cosine = (distances**2 + radius**2 - reach**2) / (2 * radius * distances)
    spread = np.arccos(cosine.clip(-1, 1))
    own = (np.arctan2(around[:, 1], around[:, 0]) - middle + np.pi) % (2 * np.pi) - np.pi
    ends = np.rint(((own + [-spread, spread]) / half_arc + 1) * nodes / 2).astype(int)
    if ring.arc:
        wraps = np.abs(own) + spread > 2 * np.pi - half_arc  # across the gap, to the other end
        return np.where(wraps, [[0], [nodes]], ends.clip(0, nodes))
    return ends


@compiled
def _component(x: float, sd: float, pixel: float) -> tuple[float, float, float]:
    """A centred normal density averaged over a pixel, and its slopes in the mean and log sd."""
    if pixel < sd / 1000:  # it then changes nothing, and the differences below would lose digits
        height = np.exp(-((x / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))
        return height, height * x / sd**2, height * ((x / sd) ** 2 - 1)
    near, far = (abs(x) - pixel / 2) / sd, (abs(x) + pixel / 2) / sd
    height = (math.erfc(near / np.sqrt(2)) - math.erfc(far / np.sqrt(2))) / (2 * pixel)
    at_near = np.exp(-near * near / 2) / (pixel * np.sqrt(2 * np.pi))
    at_far = np.exp(-far * far / 2) / (pixel * np.sqrt(2 * np.pi))
    return height, np.sign(x) * (at_near - at_far) / sd, near * at_near - far * at_far


@compiled
def _noise_tables(
    shares: Array, means: Array, sds: Array, pixel: Array, floor: float, reach: float, step: float
) -> Array:
    """For each axis, on a grid: g, its fall, then its derivatives in each logit, mean, log sd."""
    count = means.shape[1]
    tables = np.zeros((2, int(2 * reach / step) + 3, 2 + 3 * count))
    for pair in range(2 * count):
        j, k = divmod(pair, count)
        share, middle, sd = shares[j, k], reach + means[j, k], sds[j, k]
        extent = _TAIL * sd + pixel[j] / 2
        for i in range(max(int((middle - extent) / step), 0), int((middle + extent) / step)):
            height, by_mean, by_log_sd = _component(i * step - middle, sd, pixel[j])
            tables[j, i, 0] += share * height
            tables[j, i, 1] += share * by_mean
            for other in range(count):
                tables[j, i, 2 + 3 * other] += ((other == k) - shares[j, other]) * share * height
            tables[j, i, 3 + 3 * k] = share * by_mean
            tables[j, i, 4 + 3 * k] = share * by_log_sd * (1 - (floor / sd) ** 2)
    return tables


@compiled
def _sum_over_nodes(places: Array, ends: Array, nodes: Array, basis: Array, tables: Array) -> Array:
    """For each point: its density on the ring, and the slopes in the curve, noise and angles.

    `places` are in steps of the tables. A node is its weight, $u$, cosine, sine and place.
    """
    width = tables.shape[2] - 2
    sums = np.zeros((len(places), 6 + 2 * width + basis.shape[1]))

    def at(axis: int, place: float, column: int) -> float:
        below, k = np.uint32(place), np.uint32(column)  # unsigned indices are faster
        share = place - below
        return (1 - share) * tables[axis, below, k] + share * tables[axis, below + np.uint32(1), k]

    for i in range(len(places)):
        total = outwards = right = up = turn = stretch = 0.0
        for node in range(ends[0, i], ends[1, i]):
            m = np.uint64(node + len(nodes) * ((node < 0) - (node >= len(nodes))))
            w, u, cos, sin = nodes[m, 0], nodes[m, 1], nodes[m, 2], nodes[m, 3]
            p, q = places[i, 0] - nodes[m, 4], places[i, 1] - nodes[m, 5]
            if min(p, q) < 0 or max(p, q) >= tables.shape[1] - 1:
                continue
            g_1, g_2 = at(0, p, 0), at(1, q, 0)
            total += w * g_1 * g_2
            if w * g_1 * g_2 < _SLIGHT * total:
                continue
            by_x, by_y = w * g_2 * at(0, p, 1), w * g_1 * at(1, q, 1)
            outwards += by_x * cos + by_y * sin
            right += by_x
            up += by_y
            turn += by_y * cos - by_x * sin
            stretch += (by_y * cos - by_x * sin) * u
            for k in range(width):
                sums[i, np.uint64(6 + k)] += w * g_2 * at(0, p, 2 + k)
                sums[i, np.uint64(6 + width + k)] += w * g_1 * at(1, q, 2 + k)
            for k in range(basis.shape[1]):
                sums[i, np.uint64(6 + 2 * width + k)] += w * g_1 * g_2 * basis[m, k]
        sums[i, :6] = total, outwards, right, up, turn, stretch
    return sums.T.copy()
