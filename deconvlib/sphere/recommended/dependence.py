"""Rows that depend on one another.

They share a label, or are neighbours in a sensor's log. Either way they fall into *units* that are
nearly independent: the groups, or a dozen stretches of the log. Weights make the fit efficient, and
keep it from taking repeats for detail. The error comes from leaving out one unit at a time.
"""

import numpy as np
from scipy import fft, linalg, special, stats

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere
from deconvlib.sphere.evidence import CHANCE, regress, shape_basis, tamed
from deconvlib.sphere.mixture import Pilot
from deconvlib.sphere.pilot import MAX_POINTS, find_pilot

_STRETCHES = 12  # few, so that each outlasts a long memory; Student's quantile is then 2.2
_MAX_PAIRS = 2500


def find_units(z: Array, pilot: Pilot, groups: Array | None) -> tuple[Array | None, Array | float]:
    """Each row's unit, or None if all are independent, and how many such rows it is worth."""
    n = len(z)
    if groups is not None:
        # Taking a shape out of groups would take much of what each of them shares along with it.
        return groups, _worth_in_groups(_pulls(z, pilot, shapeless=False), groups)
    if n < 3 * _STRETCHES or not _neighbours_agree(z, pilot):
        return None, 1.0
    return np.arange(n) * _STRETCHES // n, _worth_in_log(_pulls(z, pilot, shapeless=True))


def pilot_of_groups(rows: Array, z: Array, groups: Array, rounding: float) -> tuple[Array, Pilot]:
    r"""As many `rows` of each group as it is worth, and a pilot that no large group can rule.

    A group of $m$ is worth from 1 to $m$ rows. To learn how many, we first fit $\sqrt m$ of them.
    """
    labels = groups[rows]
    sizes = np.bincount(labels)
    count = np.count_nonzero(sizes)
    ranks = np.argsort(np.argsort(labels, kind="stable")) - (np.cumsum(sizes) - sizes)[labels]
    # However few the groups, it takes twice as many rows as parameters to judge a sphere.
    needed = ranks <= np.sort(ranks)[: 2 * (z.shape[1] + 1)].max()
    first = rows[needed | (ranks < np.sqrt(sizes[labels]))][:MAX_POINTS]
    pilot = find_pilot(z[first], repeats=max(first.size / count, 1), rounding=rounding)
    worth = np.bincount(groups, find_units(z, pilot, groups)[1])
    rows = rows[needed | (ranks < np.rint(worth[labels]))]
    # Clutter that paid its price with a group counted as one row needs no second look.
    return rows, pilot if pilot.clutter else find_pilot(z[rows], rounding=rounding)


def _worth_in_groups(pulls: Array, groups: Array) -> Array:
    r"""By {prf:ref}`nuclear-pore-repeats`, a row among $m$ is worth $1/(1 + (m - 1)\rho)$."""
    sizes = np.bincount(groups)
    squares = np.sum(pulls**2) + 1e-300
    pairs = sum(np.sum(np.bincount(groups, pull) ** 2) for pull in pulls.T) - squares
    correlation = np.clip(pairs / max(sizes @ (sizes - 1.0), 1) * len(pulls) / squares, 0, 1)
    return 1 / (1 + (sizes[groups] - 1) * correlation)


def _worth_in_log(pulls: Array) -> float:
    r"""A row is worth $1/(1 + 2\sum_k \rho_k)$, over the lags $k$ until the correlation dies."""
    power = np.abs(fft.rfft(pulls, 2 * fft.next_fast_len(len(pulls)), axis=0)) ** 2
    covariances = fft.irfft(power.sum(axis=1))
    lasting = covariances[1 : np.argmax(covariances <= 0)]
    return 1 / (1 + 2 * lasting.sum() / covariances[0])


def _pulls(z: Array, pilot: Pilot, shapeless: bool) -> Array:
    """Each row's radial noise, as a length and as a vector, with no far tails and no clutter."""
    own = pilot.on_sphere(z) > 0.5
    pulls = pilot.sphere.jacobian(z) * own[:, None]
    radial = tamed(pilot.sphere.residuals(z[own]))
    if shapeless and (basis := shape_basis(pulls[own, 1:])[0]).size:
        radial -= regress(basis, radial)[0]
    pulls[own] *= radial[:, None]
    return pulls


def _neighbours_agree(z: Array, pilot: Pilot) -> bool:
    """Whether the noise of consecutive rows is correlated, as lengths or as vectors."""
    first = np.arange(0, len(z) - 1, len(z) // _MAX_PAIRS + 1)
    steps = z[first + 1] - z[first]
    rows, places = np.unique([first, first + 1], return_inverse=True)
    before, after = _pulls(z[rows], pilot, shapeless=True)[places.reshape(2, -1)]
    products = np.add.reduceat(before * after, [0, 1], axis=1)
    agree = products.sum(axis=0) > special.ndtri(1 - CHANCE / 2) * np.linalg.norm(products, axis=0)
    # A table that was sorted by a coordinate, or by distance from the centre, is not a log.
    by_coordinate = np.any(np.all(steps >= 0, axis=0) | np.all(steps <= 0, axis=0))
    return agree.any() and not by_coordinate and abs(stats.spearmanr(before[:, 0], first)[0]) < 0.9


def design_effect(sphere: Sphere, z: Array, weights: Array, units: Array) -> tuple[Array, int]:
    """For least squares, each jackknife variance over what the weights promise; and the units.

    Leaving a unit out moves the sphere by the unit's pull, over what information is left.
    """
    count = np.unique(units).size
    if count < 2:
        raise ValueError("all the points on the sphere have the same label in groups")
    root = np.sqrt(weights)
    design = sphere.jacobian(z) * root[:, None]
    values = tamed(sphere.residuals(z)) * root
    fitted, solver, _ = regress(design, values)
    own = np.array([[np.bincount(units, a * b) for a in design.T] for b in design.T]).T
    pulls = np.array([np.bincount(units, column * (values - fitted)) for column in design.T]).T
    left = design.T @ design * (1 + 1e-14 * np.eye(len(solver))) - own
    moves = np.linalg.solve(left, pulls[..., None])[..., 0]
    promised = solver**2 @ ((values - fitted) ** 2 / weights) + 1e-300
    return (1 - 1 / count) * np.sum(moves**2, axis=0) / promised, count


def drift_harm(jacobian: Array, shapes: Array, seen: float, left: float) -> Array:
    """The covariance of the sphere's move, if a log's shape is really a drift of its noise.

    In one turn the two look alike. We take the drift as a random walk, as large as it can be with
    no more mean square in the `shapes` than was `seen`, and no more beside them than is `left`.
    """
    n = len(jacobian)

    def by_step(weights: Array) -> Array:
        """What each step of the walk adds to a weighted sum of the residuals."""
        pulls = weights[:, None] * jacobian[:, 1:]
        return np.cumsum(pulls - pulls.mean(axis=0), axis=0).ravel()

    def fitted_by(design: Array) -> float:
        return sum(np.sum(by_step(column) ** 2) for column in linalg.orth(design).T) / n

    # About its own mean, a walk of $n$ unit steps has the mean square $n / 6$.
    in_trend = fitted_by(np.c_[jacobian, shapes])
    step = min(seen / (in_trend - fitted_by(jacobian)), left / (n / 6 - in_trend))
    moves = np.array([by_step(row) for row in linalg.pinv(jacobian)])
    return step * moves @ moves.T
