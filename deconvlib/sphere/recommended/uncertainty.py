r"""The one account of uncertainty: the covariance of the radius and the centre, in three parts.

$$\Sigma = D\,\Sigma_{\text{sampling}}\,D + \Sigma_{\text{doubt}} + \Sigma_{\text{misfit}}.$$

- *Sampling* adds up the squared pull of each row on the answer. D is 1 unless the rows depend on
  one another, and is then what a jackknife over their units says of a plain regression.
- *Doubt* is what the rows leave open about the noise. It is small on a whole sphere, and rules on
  a noisy cap, where the noise along the surface cannot be seen.
- *Misfit* is the harm that the departures found by the model check could do.
"""

import numpy as np
from scipy import linalg

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere
from deconvlib.sphere.recommended.dependence import Dependence, design_effect
from deconvlib.sphere.recommended.misfit import Misfit
from deconvlib.sphere.recommended.residuals import tamed
from deconvlib.sphere.recommended.scene import Scene
from deconvlib.sphere.recommended.solution import Solution


def covariance(
    scene: Scene, dependence: Dependence, misfit: Misfit, solution: Solution
) -> tuple[Array, float]:
    """The covariance in standard units, and the parameter of the Student law that goes with it."""
    sphere = solution.sphere
    sampling = solution.sampling
    spare = solution.spare
    if dependence.units is not None and np.isfinite(sampling).all():
        on_sphere = scene.on_sphere > 0.5
        z = scene.z[on_sphere]
        units = dependence.units[on_sphere]
        weights = dependence.weights[on_sphere]
        pilot = scene.pilot.sphere
        effect = _effect(pilot.jacobian(z), tamed(pilot.residuals(z)), weights, units)
        sampling = sampling * np.outer(np.sqrt(effect), np.sqrt(effect))
        count = np.unique(units).size
        if count < 2:
            raise ValueError("all the points on the sphere have the same label in groups")
        spare = min(spare, count - 1)
    total = sampling + solution.doubt + scene.pilot.sphere.radius**2 * misfit._harm
    if misfit.unresolved:  # with a radius of zero, the centre would be the points' mean
        shift = np.r_[0, sphere.center - scene.inliers.mean(axis=0)]
        total = total + np.outer(shift, shift)
    return total, float(spare)


def _effect(jacobian: Array, values: Array, weights: Array, units: Array) -> Array:
    root = np.sqrt(weights)
    fitted = jacobian @ np.linalg.lstsq(jacobian * root[:, None], values * root)[0]
    return design_effect(jacobian, values - fitted, weights, units)


def lifted(
    points: Array, scene: Scene, dependence: Dependence, sphere: Sphere, in_plane: Array
) -> tuple[Array, Array]:
    """The centre of a circle in space, and the covariance `in_plane` with its height's added.

    `sphere` and `in_plane` are in the plane's coordinates. The height is a regression's intercept.
    """
    plane = scene.plane
    assert plane is not None
    on_sphere = scene.on_sphere > 0.5
    y = points[scene.kept][on_sphere]
    weights = dependence.weights[on_sphere]
    design = np.c_[np.ones(len(y)), (plane.coordinates(y) - sphere.center) / sphere.radius]
    inverse = np.linalg.pinv(design.T * weights @ design)
    variance = plane.thickness**2 * inverse[0, 0]
    if dependence.units is not None and plane.thickness > 0:
        variance *= _effect(design, plane.heights(y), weights, dependence.units[on_sphere])[0]
    frame = linalg.block_diag(1, np.r_[plane.axes, [plane.normal]])
    center = plane.origin + sphere.center @ plane.axes
    if not np.isfinite(in_plane).all():
        return center, np.diag(np.full(4, np.inf))
    return center, frame.T @ linalg.block_diag(in_plane, variance) @ frame
