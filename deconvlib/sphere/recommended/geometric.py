r"""The geometric fit as a method of `fit_sphere`, plain or less its bias.

Noise along the sphere carries a point outwards by its square over twice the radius. So under round
noise of variance $\sigma^2$, the mean distance from the centre is about

$$R + \frac{(d - 1)\,\sigma^2}{2R}.$$

On a whole sphere that holds for unequal noise too. On a part of one, a push of this size might
have any pattern. By the Cauchy-Schwarz inequality, the worst pattern moves the fit as far as the
same error in one of the n points would move it, times $\sqrt n$.
"""

import numpy as np

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere, hyper_sphere, least_squares_sphere
from deconvlib.sphere.mixture import bounded
from deconvlib.sphere.recommended.residuals import regress
from deconvlib.sphere.recommended.scene import Scene
from deconvlib.sphere.recommended.solution import Solution

LEAST_PER_AXIS = 25  # points, below which nothing can be learnt of the noise but its size
_NEGLIGIBLE = 1 / 4  # of a standard error; such a bias adds 3% to the error


def relative_bias(d: int, scatter: float) -> float:
    """How far the geometric radius overshoots, as a share of itself. `scatter` is σ over R."""
    return (d - 1) * scatter**2 / 2


def plain_solution(z: Array, weights: Array) -> Solution:
    """Least squares on every row. Its bias stays in, and so counts as doubt."""
    sphere = bounded(least_squares_sphere(z, hyper_sphere(z)), z)
    sampling, lever, noise_sd = _errors(sphere, z, np.full(len(z), weights.mean()))
    d = z.shape[1]
    bias = sphere.radius * relative_bias(d, noise_sd / sphere.radius)
    spare = max(len(z) - d - 1, 1)
    noise = np.full(d, noise_sd)
    return Solution("geometric", sphere, sampling, bias**2 * lever, spare, noise, clutter=0.0)


def corrected_solution(scene: Scene, weights: Array, scatter: float) -> Solution:
    """Least squares on the rows that are not clutter, less the bias unless that is negligible."""
    on_sphere = scene.on_sphere > 0.5
    z = scene.z[on_sphere]
    weights = weights[on_sphere]
    sphere = bounded(least_squares_sphere(z, scene.pilot.sphere), z)
    if np.ptp(weights) > 0:  # one Gauss-Newton step from there is as good as the weighted optimum
        root = np.sqrt(weights)
        move = np.linalg.lstsq(sphere.jacobian(z) * root[:, None], root * sphere.residuals(z))[0]
        sphere = Sphere(abs(sphere.radius + move[0]), sphere.center + move[1:])
    sampling, lever, _ = _errors(sphere, z, weights)
    d = z.shape[1]
    noise_sd = scatter * scene.pilot.sphere.radius
    share = min(relative_bias(d, noise_sd / sphere.radius), 1 / 2)
    bias = share * sphere.radius
    if bias > _NEGLIGIBLE * np.sqrt(sampling[0, 0]):
        sphere = Sphere(sphere.radius - bias, sphere.center)
    # The lever on the radius is 1 for a whole sphere, where only the series' next term is in doubt.
    doubt = bias**2 * (1 - 1 / lever[0, 0] + (2 * share) ** 2) * lever
    spare = max(len(z) - d - 1, 1)
    return Solution("geometric", sphere, sampling, doubt, spare, np.full(d, noise_sd))


def _errors(sphere: Sphere, z: Array, weights: Array) -> tuple[Array, Array, float]:
    """The regression's covariance, the same for one point of variance 1, and the residuals' sd."""
    n, d = z.shape
    jacobian = sphere.jacobian(z)
    _, sizes, axes = np.linalg.svd(jacobian * np.sqrt(weights)[:, None], False)
    inverse = axes.T / np.maximum(sizes, 1e-16) ** 2 @ axes
    if n <= d + 1:
        return np.diag(np.full(d + 1, np.inf)), n * inverse, 0.0
    squares = np.maximum(sphere.residuals(z) ** 2 * n / (n - d - 1), 1e-30)
    variance = np.average(squares, weights=weights)
    covariance = variance * inverse
    if n >= LEAST_PER_AXIS * d:  # in the direction s, the variance is the sum of the σ_j² s_j²
        variances = np.maximum(regress(jacobian[:, 1:] ** 2, squares)[0], 0)
        pulls = jacobian @ inverse
        covariance = pulls.T * (weights * variances) @ pulls
    return covariance, weights.sum() * inverse, float(np.sqrt(variance))
