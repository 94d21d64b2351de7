"""Clouds with a known truth, for the benchmarks and tests of `fit_sphere`. The radius is 1."""

from dataclasses import dataclass

import numpy as np
from scipy import signal, special, stats
from scipy.spatial.transform import Rotation

from deconvlib.sphere.points import unit_vectors

# Each has mean 0 and variance 1.
LAWS = {
    "Gaussian": lambda rng, size: rng.normal(size=size),
    "uniform": lambda rng, size: rng.uniform(-1, 1, size) * np.sqrt(3),
    "Laplace": lambda rng, size: rng.laplace(size=size) / np.sqrt(2),
    "exponential": lambda rng, size: rng.exponential(size=size) - 1,
    "t(3)": lambda rng, size: rng.standard_t(3, size) / np.sqrt(3),
    "two humps": lambda rng, size: rng.normal(0.8 * rng.choice([-1, 1], size), 0.6),
}


def cap_directions(rng, n, d, half_angle=180):
    """Even on the cap about the last axis."""
    shape = (d - 1) / 2
    mass = special.betainc(shape, shape, np.sin(np.radians(half_angle) / 2) ** 2)
    height = 1 - 2 * special.betaincinv(shape, shape, mass * rng.random(n))
    around = unit_vectors(rng.normal(size=(n, d - 1)))
    return np.c_[around * np.sqrt(1 - height**2)[:, None], height]


def rotation(rng, d):
    return stats.special_ortho_group.rvs(d, random_state=rng)


@dataclass(frozen=True)
class Model:
    """A cap, maybe `turned` at random, with a density that may `lean`, and clutter in a box."""

    d: int
    n: int
    sd: float | tuple
    law: str = "Gaussian"
    half_angle: float = 180
    clutter: float = 0
    lean: float = 0
    turned: bool = False

    def __call__(self, rng):
        n, d = self.n, self.d
        directions = cap_directions(rng, 4 * n if self.lean else n, d, self.half_angle)
        if self.lean:
            chances = special.softmax(self.lean * directions[:, 0])
            directions = directions[rng.choice(4 * n, n, p=chances)]
        if self.turned:
            directions = directions @ rotation(rng, d)
        points = directions + np.asarray(self.sd) * LAWS[self.law](rng, (n, d))
        stray = rng.random(n) < self.clutter
        points[stray] = rng.uniform(-2, 2, (stray.sum(), d))
        return points


def random_model(rng, sizes=(100, 5000)):
    d = int(rng.choice([2, 3, 4, 5], p=[0.35, 0.35, 0.15, 0.15]))
    sd = np.exp(rng.uniform(np.log(0.01), np.log(0.4)))
    return Model(
        d=d,
        n=int(np.exp(rng.uniform(*np.log(sizes)))),
        sd=tuple(sd * np.exp(rng.uniform(-0.5, 0.5, d) * rng.integers(2))),
        law=str(rng.choice(list(LAWS))),
        half_angle=float(rng.choice([180, 180, 180, 120, 90, 60, 45, 30, 20])),
        clutter=float(rng.choice([0, 0, 0, 0, 0.05, 0.15, 0.3])),
        lean=float(rng.choice([0, 1.5])),
        turned=bool(rng.integers(2)),
    )


def circle_in_space(rng, n=300, sd=0.002, half_angle=180):
    flat = np.c_[cap_directions(rng, n, 2, half_angle), np.zeros(n)]
    return flat @ rotation(rng, 3) + rng.normal(0, sd, (n, 3))


def pixels(rng, n=2000, d=2, radius=10, sd=0.3):
    center = rng.random(d)
    return (np.rint(center + radius * Model(d, n, sd / radius)(rng)) - center) / radius


def log(rng, memory, n=1000, d=2, turns=None, sd=0.05):
    """Noise with lag-1 correlation `memory`, at random angles or through so many `turns`."""
    directions = cap_directions(rng, n, d)
    if turns:
        angles = np.linspace(0, 2 * np.pi * turns, n)
        directions = np.c_[np.cos(angles), np.sin(angles)]
    shocks = rng.normal(0, sd * np.sqrt(1 - memory**2), (2 * n, d))
    return directions + signal.lfilter([1], [1, -memory], shocks, axis=0)[n:]


def sightings(rng, molecules=60, d=2, shared=0.12, own=0.12):
    """About five rows of each molecule, shuffled, and their labels."""
    labels = rng.permutation(np.arange(molecules).repeat(rng.geometric(1 / 5, molecules)))
    places = Model(d, molecules, shared)(rng)
    return places[labels] + rng.normal(0, own, (labels.size, d)), labels


def filled(rng, d, n=2000):
    return cap_directions(rng, n, d) * rng.random((n, 1)) ** (1 / d)


def concentric(rng, n=2000, sd=0.05):
    return cap_directions(rng, n, 2) * rng.choice([1, 1.5], (n, 1)) + rng.normal(0, sd, (n, 2))


def side_by_side(rng, n=300):
    return Model(2, n, 0.05)(rng) + np.outer(rng.integers(2, size=n), [2.5, 0.5])


def field(rng, rings=100, n=10_000):
    return Model(2, n, 0.2)(rng) + rng.uniform(-30, 30, (rings, 2))[rng.integers(rings, size=n)]


def stacked(rng, n=300):
    """Two rings a radius apart, as in a nuclear pore, whose depth is the noisiest coordinate."""
    rings = np.c_[cap_directions(rng, n, 2), rng.choice([-0.5, 0.5], n)]
    return rings + rng.normal(0, [0.15, 0.15, 0.25], (n, 3))


def tilted_stack(rng):
    return stacked(rng) @ rotation(rng, 3)


def tilted_in_depth(rng, n=1000, degrees=15):
    """A circle that is tilted against the depth, which is three times as noisy as the rest."""
    angles = [rng.uniform(0, 360), degrees, rng.uniform(0, 360)]
    turn = Rotation.from_euler("zxz", angles, degrees=True)
    ring = turn.apply(np.c_[cap_directions(rng, n, 2), np.zeros(n)])
    return rng.normal(ring, [0.05, 0.05, 0.15])


def ellipse(rng, sd, n=500):
    """The axes are as 1.1 to 1, and the distance from the centre averages 1 over the angle."""
    return cap_directions(rng, n, 2) * [1.1, 1] / 1.0506 + rng.normal(0, sd, (n, 2))


def correlated(rng, n=1000):
    noise = rng.multivariate_normal([0, 0], [[0.01, 0.007], [0.007, 0.01]], n)
    return cap_directions(rng, n, 2) + noise


def two_spots(rng):
    """Nine points in ten lie at two close angles, which a small circle would also pass through."""
    angles = np.r_[rng.uniform(0, 2 * np.pi, 60), rng.choice([0, 0.5], 740)]
    return np.c_[np.cos(angles), np.sin(angles)] + rng.uniform(-0.3, 0.3, (800, 2))


def poses(rng, d=3, clutter=0):
    """A sensor rests in d poses, which fix no sphere, and turns about for a tenth of its rows."""
    directions = cap_directions(rng, d, d, 40)[rng.integers(d, size=600)]
    directions[:60] = cap_directions(rng, 60, d)
    points = rng.normal(directions, 0.03)
    return np.r_[points, rng.uniform(-1.5, 1.5, (clutter, d))]


def six_poses(rng, sd=0.02, clutter=0):
    """A tilted sensor rests on each of its faces, as when an accelerometer is calibrated."""
    faces = np.r_[np.eye(3), -np.eye(3)] @ rotation(rng, 3)
    points = rng.normal(faces[rng.integers(6, size=1000)], sd)
    return rng.permutation(np.r_[points, rng.uniform(-1.6, 1.6, (clutter, 3))])


def resting(rng, d=2, moving=60, sd=0.05):
    """A sensor that moves for some of its 1,000 rows, and rests in one place for the others."""
    directions = cap_directions(rng, 1000, d)
    directions[moving:] = directions[0]
    return rng.normal(directions, sd)
