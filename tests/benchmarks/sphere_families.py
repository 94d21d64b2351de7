"""Random families of clouds that obey the model, and named cases that once went wrong.

Every family draws its own size, noise and angles for each sample. The radius is 1.
"""

from functools import partial

import numpy as np

from deconvlib.sphere.harmonics import on_circle
from deconvlib.sphere.points import unit_vectors
from tests.benchmarks import sphere_models as models
from tests.benchmarks.sphere_models import LAWS, Model, cap_directions, rotation

TURN = 2 * np.pi


def between(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def size(rng, low=100, high=1000):
    return int(between(rng, low, high))


def noisy(rng, directions, low, high, unequal=2):
    """Add noise of a random law, whose axes differ by up to a factor in half of the samples."""
    d = directions.shape[1]
    sd = between(rng, low, high) * unequal ** (rng.uniform(-0.5, 0.5, d) * rng.integers(2))
    return directions + sd * LAWS[rng.choice(list(LAWS))](rng, directions.shape)


def latitudes(rng, heights):
    return np.c_[cap_directions(rng, len(heights), 2) * np.sqrt(1 - heights**2)[:, None], heights]


def lopsided_ring(rng):
    angles = rng.vonmises(rng.uniform(0, TURN), rng.uniform(1, 4), size(rng, 200, 1500))
    return noisy(rng, on_circle(angles), 0.05, 0.15)


def lopsided_sphere(rng):
    rate = rng.uniform(1, 4)
    heights = 1 + np.log(rng.uniform(np.exp(-2 * rate), 1, size(rng, 200, 1500))) / rate
    return noisy(rng, latitudes(rng, heights) @ rotation(rng, 3), 0.05, 0.15)


def clusters(rng):
    count = rng.integers(3, 10)
    places = TURN * (rng.random() + (np.arange(count) + rng.uniform(-0.2, 0.2, count)) / count)
    angles = rng.normal(rng.choice(places, size(rng)), between(rng, 0.02, 0.2))
    return noisy(rng, on_circle(angles), 0.04, 0.15)


def arcs(rng):
    count, n = rng.integers(2, 4), size(rng, 200, 2000)
    places = TURN * (rng.random() + (np.arange(count) + rng.uniform(-0.1, 0.1, count)) / count)
    angles = rng.choice(places, n) + rng.uniform(0.35, 0.7) * rng.uniform(-1, 1, n)
    return noisy(rng, on_circle(angles), 0.03, 0.1, unequal=3)


def belt(rng):
    heights = rng.uniform(0, 0.4) + rng.uniform(0.15, 0.5) * rng.uniform(
        -1, 1, size(rng, 200, 2000)
    )
    return noisy(rng, latitudes(rng, heights), 0.01, 0.05)


def one_quiet_axis(rng, share):
    d = rng.choice([2, 2, 3])
    sd = np.full(d, between(rng, 0.05, 0.2))
    sd[rng.integers(d)] *= share(rng)
    return Model(d, size(rng), tuple(sd), rng.choice(list(LAWS)))(rng)


def one_noisy_axis(rng):
    """As in a microscope, whose depth is far less sure than the other two coordinates."""
    sd = between(rng, 0.08, 0.6) / np.r_[np.full(2, between(rng, 3, 20)), 1]
    return Model(3, size(rng, 150, 3000), tuple(sd), rng.choice(list(LAWS)))(rng)


def atoms(rng):
    shape = size(rng), rng.choice([2, 2, 3])
    exact = rng.random(shape) < rng.uniform(0.2, 0.6)
    noise = between(rng, 0.05, 0.25) * (
        LAWS[rng.choice(list(LAWS))](rng, shape) + rng.uniform(0, 2)
    )
    noise = np.where(exact, 0, noise)
    return cap_directions(rng, *shape) + noise - noise.mean(axis=0)


def whole(rng, d, sd, sizes=(100, 1000)):
    return noisy(rng, cap_directions(rng, size(rng, *sizes), rng.choice(d)), *sd)


def cap(rng, half_angles, sd):
    d = rng.choice([2, 3])
    directions = cap_directions(rng, size(rng), d, rng.uniform(*half_angles))
    return noisy(rng, directions @ rotation(rng, d), *sd)


def cap_and_a_few(rng, d=None):
    """One to three points lie anywhere on the sphere, and fix it better than the cap does."""
    d = d or rng.choice([2, 3])
    directions = cap_directions(rng, size(rng, 50, 400), d, rng.uniform(20, 60))
    few = rng.integers(1, 4)
    directions[:few] = cap_directions(rng, few, d)
    return noisy(rng, directions @ rotation(rng, d), 0.01, 0.06)


def spots(rng):
    """Most points crowd at two to four exact angles, and the rest lie all round the ring."""
    n = size(rng, 200, 1500)
    places = rng.uniform(0, rng.choice([2, TURN]), rng.integers(2, 5)) + rng.uniform(0, TURN)
    crowded = rng.random(n) < rng.uniform(0.6, 0.95)
    angles = np.where(crowded, rng.choice(places, n), rng.uniform(0, TURN, n))
    return noisy(rng, on_circle(angles), 0.03, 0.12)


def end_stops(rng, n, sd, law):
    """A pointer that sweeps an arc, and rests at one of its ends for over half of the time."""
    length = rng.uniform(1.5, 4.5)
    stops = rng.choice([0, length], n, p=rng.dirichlet([2, 2]))
    angles = np.where(rng.random(n) < 0.6, stops, rng.uniform(0, length, n))
    return on_circle(angles + rng.uniform(0, TURN)) + sd * LAWS[law](rng, (n, 2))


def rounded(rng):
    radius = between(rng, 5, 30)
    return models.pixels(rng, size(rng), rng.choice([2, 2, 3]), radius, between(rng, 0.1, 1))


def probes(rng, n=None, steps=None):
    """Even probes of a centred bore, printed to some `steps` of their noise."""
    n = n or rng.choice([12, 16, 24, 36, 72])
    sd = between(rng, 2e-4, 2e-3)
    step = sd * (steps or between(rng, 0.1, 5))
    return step * np.rint(rng.normal(on_circle(TURN * np.arange(n) / n), sd) / step)


def failed_readings(rng):
    """A sensor that counts in whole steps, and writes one code inside the sphere when it fails."""
    points = whole(rng, [2, 3], (0.005, 0.1))
    points[rng.random(len(points)) < rng.uniform(0.05, 0.5)] = rng.normal(0, 0.3, points.shape[1])
    step = between(rng, 0.003, 0.03)
    origin = rng.random(points.shape[1])
    return step * (np.rint(points / step + origin) - origin)


def cluttered(rng):
    points = cap(rng, (80, 180), (0.02, 0.1))
    stray = rng.random(len(points)) < rng.uniform(0.05, 0.5)
    points[stray] = rng.uniform(-2, 2, points[stray].shape)
    return points


def slices(rng, exact, d=None):
    """The last axis is coarse: rounded as in a stack of images, or `exact` as in a scan by rows."""
    d = d or rng.choice([2, 3])
    step = between(rng, 0.1, 0.5)
    origin = rng.random()
    directions = cap_directions(rng, size(rng, 200, 2000), d)
    points = noisy(rng, directions, 0.005, 0.05)
    heights = step * (np.rint(points[:, -1] / step + origin) - origin)
    if not exact:
        return np.c_[points[:, :-1], heights]
    widths = np.sqrt(np.abs(1 - heights**2))[:, None]
    across = (points - directions)[:, :-1] + widths * unit_vectors(directions[:, :-1])
    return np.c_[across, heights][np.abs(heights) < 1]


def five_rows(rng):
    """A ring that is scanned along five exact rows, each of which meets it twice."""
    heights = rng.choice(0.38 * np.arange(-2, 3) + rng.uniform(-0.15, 0.15), 400)
    across = rng.choice([-1, 1], heights.size) * np.sqrt(1 - heights**2)
    return np.c_[rng.normal(across, 0.02), heights]


def repeated_probes(rng, d=None):
    """A few spots, each measured many times under noise that differs between the axes."""
    d = d or rng.choice([2, 3])
    places = cap_directions(rng, rng.integers(d + 3, 14), d)
    sd = between(rng, 0.002, 0.03) * np.geomspace(1, between(rng, 0.05, 0.5), d)
    return gaussian(rng, np.tile(places, (rng.integers(10, 60), 1)), sd)


def mesh(rng):
    """The vertices of a globe's grid, with no noise but that of printing or of single precision."""
    around = np.linspace(0, TURN, rng.integers(6, 64), endpoint=False)
    down = np.linspace(0, np.pi, rng.integers(5, 32))[1:-1, None]
    across = (np.sin(down)[..., None] * on_circle(around)).reshape(-1, 2)
    radius = between(rng, 0.5, 50)
    points = radius * np.c_[across, np.cos(down).repeat(around.size)]
    written = points.round(rng.integers(2, 7)) if rng.random() < 0.5 else points.astype("float32")
    return written.astype(float) / radius


FAMILIES = {
    "lopsided rings": lopsided_ring,
    "lopsided spheres": lopsided_sphere,
    "3 to 9 clusters": clusters,
    "2 or 3 arcs": arcs,
    "belts": belt,
    "one quiet axis": partial(one_quiet_axis, share=lambda rng: between(rng, 0.02, 0.2)),
    "one exact axis": partial(one_quiet_axis, share=lambda rng: 0),
    "one noisy axis": one_noisy_axis,
    "atoms": atoms,
    "heavy noise, d = 2": partial(whole, d=[2], sd=(0.25, 0.42), sizes=(300, 1500)),
    "heavy noise, d = 3": partial(whole, d=[3], sd=(0.2, 0.35), sizes=(300, 1500)),
    "pixels": rounded,
    "even probes, rounded": probes,
    "one coarse axis, rounded": partial(slices, exact=False),
    "one coarse axis, exact": partial(slices, exact=True),
    "a mesh's vertices": mesh,
    "repeated probes": repeated_probes,
    "caps, light noise": partial(cap, half_angles=(30, 90), sd=(0.003, 0.02)),
    "caps, heavy noise": partial(cap, half_angles=(50, 90), sd=(0.06, 0.15)),
    "a cap and a few points": cap_and_a_few,
    "a ring with crowded spots": spots,
    "5% to 50% clutter": cluttered,
    "failed readings": failed_readings,
    "d = 4 to 6": partial(whole, d=[4, 5, 6], sd=(0.05, 0.2)),
    "12 to 25 points": partial(whole, d=[2, 3], sd=(0.03, 0.12), sizes=(12, 25)),
    "25 to 100 points": partial(whole, d=[2, 3], sd=(0.05, 0.2), sizes=(25, 100)),
    "2,000 to 5,000 points": partial(whole, d=[2, 3], sd=(0.05, 0.2), sizes=(2000, 5000)),
}


def gaussian(rng, directions, sd):
    return directions + rng.normal(0, sd, directions.shape)


def wide_atom(rng, n=1500):
    noise = np.where(rng.random((n, 2)) < 0.5, -1, rng.exponential(0.12, (n, 2)))
    return cap_directions(rng, n, 2) + (noise + 0.44) / 0.566 / 3


def opposite(rng, n, half_length, sd, turned=False):
    angles = np.pi * rng.integers(2, size=n) + half_length * rng.uniform(-1, 1, n)
    angles += turned * rng.uniform(0, TURN)
    return gaussian(rng, on_circle(angles), sd)


def band(rng, n, middle, half_width, sd):
    return gaussian(rng, latitudes(rng, middle + half_width * rng.uniform(-1, 1, n)), sd)


def scan_and_pole(rng):
    return gaussian(rng, latitudes(rng, np.r_[1, np.full(200, 0.6)]), 0.002)


def clump(rng, n=1000, d=2):
    directions = cap_directions(rng, n, d)
    directions[: n // 10] = 0.8 * directions[0]
    return gaussian(rng, rng.permutation(directions), 0.03)


# The data fix the radius well, though a crude look suggests otherwise.
DECEPTIVE = {
    "von Mises angles, sd 0.13 by 0.07": lambda rng: gaussian(
        rng, on_circle(rng.vonmises(2.2, 2.5, 600)), [0.4 / 3, 0.2 / 3]
    ),
    "a whole ring, sd 0.4": Model(2, 1500, 0.4),
    "S2's noise at sd 0.33": wide_atom,
    "two opposite arcs of 57°": partial(opposite, n=4000, half_length=0.5, sd=[0.04, 0.1]),
}
# A short interval is tempting, and would miss.
TREACHEROUS = {
    "sd 0.2 by 0": Model(2, 500, (0.2, 0)),
    "sd 0.2 by 0.005": Model(2, 500, (0.2, 0.005)),
    "two opposite clusters": partial(opposite, n=300, half_length=0, sd=0.05, turned=True),
    "an equatorial belt, n = 500": partial(band, n=500, middle=0, half_width=0.2, sd=0.05),
    "an equatorial belt, n = 5,000": partial(band, n=5000, middle=0, half_width=0.2, sd=0.05),
    "a belt at 0.5 ± 0.03, sd 0.01": partial(band, n=500, middle=0.5, half_width=0.03, sd=0.01),
    "a latitude and the pole": scan_and_pole,
    "12 probes, printed to 5 sd": partial(probes, n=12, steps=5),
    "a tenth in a clump at 0.8": clump,
    "the same in space": partial(clump, d=3),
}


def uneven(rng, size_at):
    """A ring under noise of a random law, times the size that `size_at` gives each coordinate."""
    directions = cap_directions(rng, size(rng, 100, 5000), 2)
    noise = noisy(rng, 0 * directions, 0.003, 0.1)
    return directions + noise * size_at(rng, directions)


def to_one_side(rng, directions):
    return directions @ cap_directions(rng, 1, 2).T


def skewed_and_growing(rng):
    """The long tail points outwards just where the noise is largest."""
    directions = cap_directions(rng, size(rng, 100, 5000), 2)
    return directions + 0.01 * (directions + 1.2) * (rng.exponential(size=directions.shape) - 1)


def three_figures(rng):
    """A ring that crosses 10, where the last digit grows tenfold and dwarfs the noise."""
    radius, center = rng.uniform(3, 9), rng.uniform(8, 12, 2)
    points = center + radius * noisy(rng, cap_directions(rng, size(rng, 100, 5000), 2), 1e-4, 5e-3)
    return (np.char.mod("%.3g", points).astype(float) - center) / radius


# The noise depends on where a point lies, which breaks the model.
UNEVEN = {
    "growing to one side": partial(
        uneven, size_at=lambda rng, s: np.exp(rng.uniform(0.3, 1.2) * (to_one_side(rng, s) - 1))
    ),
    "less on one half": partial(
        uneven, size_at=lambda rng, s: np.where(to_one_side(rng, s) > 0, 1, rng.uniform(0.1, 0.5))
    ),
    "in proportion to the reading": partial(
        uneven, size_at=lambda rng, s: np.abs(s + rng.uniform(0, 2, 2)) / 2
    ),
    "as its square root": partial(
        uneven, size_at=lambda rng, s: np.sqrt(s + rng.uniform(1, 1.5, 2)) / 1.5
    ),
    "skewed, and growing with the reading": skewed_and_growing,
    "three significant figures": three_figures,
}
