"""The geometric fit, plain or less its bias."""

import numpy as np

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere, hyper_sphere, least_squares_sphere
from deconvlib.sphere.evidence import regress
from deconvlib.sphere.mixture import bounded
from deconvlib.sphere.points import lengths, unit_vectors
from deconvlib.sphere.recommended.scene import Scene
from deconvlib.sphere.recommended.solution import Solution

# With fewer points for each axis, nothing can be learnt of the noise but its size.
LEAST_PER_AXIS = 25
_MOST_LEVERAGE = 0.99  # a point that fixes the sphere alone would else pull without limit


def relative_bias(d: int, scatter: float) -> float:
    r"""How far the geometric radius overshoots, as a share of itself. `scatter` is $\sigma/R$.

    Noise along the sphere carries a point outwards by its square over twice the radius.
    """
    # $$\frac{(d - 1)\,\sigma^2}{2R^2}$$
    return (d - 1) * scatter**2 / 2


def geometric_solution(scene: Scene, *, plain: bool = False) -> Solution:
    """Least squares without the clutter and the bias, or if `plain`, on all rows as they are."""
    rows = slice(None) if plain else scene.on_sphere > 0.5
    z = scene.z[rows]
    n, d = z.shape
    weights = np.full(n, scene.weights.mean()) if plain else scene.weights[rows]
    sphere = bounded(least_squares_sphere(z, hyper_sphere(z)), z)
    root = np.sqrt(weights)
    if np.ptp(weights) > 0:  # one Gauss-Newton step from there is as good as the weighted optimum
        move = np.linalg.lstsq(sphere.jacobian(z) * root[:, None], root * sphere.residuals(z))[0]
        sphere = Sphere(abs(sphere.radius + move[0]), sphere.center + move[1:])

    jacobian = sphere.jacobian(z)
    _, sizes, axes = np.linalg.svd(jacobian * root[:, None], full_matrices=False)
    inverse = axes.T / np.maximum(sizes, 1e-16) ** 2 @ axes
    spare = n - d - 1
    squares = np.maximum(sphere.residuals(z) ** 2 * n / max(spare, 1), 1e-30)
    variance = np.average(squares, weights=weights)
    sampling = variance * inverse
    pulls = jacobian @ inverse
    leverage = np.minimum(weights * np.sum(pulls * jacobian, axis=1), _MOST_LEVERAGE)
    if n >= LEAST_PER_AXIS * d:
        # In the direction $s$, the variance is $\sum_j \sigma_j^2 s_j^2$. A lone point hides it.
        variances = np.maximum(regress(jacobian[:, 1:] ** 2, squares)[0], leverage * variance)
        sampling = pulls.T * (weights * variances) @ pulls

    # The noise itself spreads the points along the sphere, and that share tells nothing.
    sampling = sampling / (1 - min(scene.breadths[0] / scene.breadths[1], 0.7) ** 2) ** 2

    # On a part of a sphere, a push of the bias's size might have any pattern. By Cauchy-Schwarz,
    # the worst moves the fit as far as an error of that size in a sample of one point would.
    lever = weights.sum() * inverse
    share = min(relative_bias(d, np.sqrt(variance) / sphere.radius), 1 / 2)
    bias = share * sphere.radius
    # Noise that is not round also slides the points along, for as much again. The lever on the
    # radius is 1 for a whole sphere, where only the series' next term is in doubt.
    doubt = bias**2 * (plain / 2 + 2 * (1 - 1 / lever[0, 0]) + (2 * share) ** 2) * lever
    doubt += _rounding_variance(scene.inliers - sphere.center, scene.rounding, variance) * lever
    if not plain:
        # Each point may be clutter after all. Without it the sphere would move, and be less sure.
        moves = (weights / (1 - leverage)) ** 2 * squares
        losses = weights / (1 - leverage) * variance
        doubt += pulls.T * ((1 - scene.on_sphere[rows]) * (moves + losses)) @ pulls
    if not plain and bias > np.sqrt(sampling[0, 0]) / 4:  # a smaller one adds under 3% to the error
        sphere = Sphere(sphere.radius - bias, sphere.center)
    noise_sd = np.full(d, np.sqrt(variance))
    return Solution("geometric", sphere, sampling, doubt, spare, noise_sd, 0 if plain else None)


def _rounding_variance(offsets: Array, steps: Array, variance: float) -> float:
    r"""The part of the rounding that does not average out, since a regular design repeats it.

    Coordinates of one size share their error, and pull together on the radius. Noise of variance
    $\sigma^2$ shakes that error loose, and leaves the share $e^{-4\pi^2\sigma^2/\text{step}^2}$ of
    its variance.
    """
    pulls = np.abs(unit_vectors(offsets)) * steps / len(offsets)
    sizes = np.unique(np.rint(np.abs(offsets) / steps), return_inverse=True)[1]
    together = np.bincount(sizes.ravel(), pulls.ravel())
    # So few errors may by chance have a mean square well above $1/12$, and that is no noise.
    by_chance = 2 * lengths(together) / together.sum()
    noise = max(variance / steps.max() ** 2 - (1 + by_chance) / 12, 0)
    return together @ together / 12 * np.exp(-4 * np.pi**2 * noise)
