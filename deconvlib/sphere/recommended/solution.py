r"""What each method hands back, and its error.

$$\Sigma = D\,\Sigma_{\text{sampling}}\,D + \Sigma_{\text{doubt}} + \Sigma_{\text{misfit}}.$$

- *Sampling* adds up the squared pull of each row on the answer. $D$ is 1 unless the rows depend on
  one another, and is then what a jackknife over their units says of a plain regression.
- *Doubt* is what the rows leave open about the noise. It is small on a whole sphere, and rules on
  a noisy cap, where the noise along the surface cannot be seen.
- *Misfit* is the harm that the departures found by the model check could do.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere
from deconvlib.sphere.densities import CircularDensity
from deconvlib.sphere.recommended.dependence import design_effect
from deconvlib.sphere.recommended.scene import Scene

Method: TypeAlias = Literal["auto", "geometric", "helmholtz", "sieve"]


@dataclass(frozen=True, eq=False)
class Solution:
    """A sphere in standard units, with two covariances of (radius, centre)."""

    method: Method
    sphere: Sphere
    sampling: Array
    doubt: Array
    spare: float  # rows beyond the parameters
    noise_sd: Array
    clutter: float | None = None  # if the method does not take the pilot's share
    density: CircularDensity | None = None
    noise: Array | None = None  # the sieve's weights, means and sds, each with a row for an axis
    sharpness: float = 0.0  # the log-likelihood that a point gains by that over Gaussian noise

    @property
    def components(self) -> int:
        """The Gaussians in the noise along each axis."""
        return 1 if self.noise is None else self.noise.shape[2]

    @property
    def variance(self) -> float:
        """That of the radius."""
        return float((self.sampling + self.doubt)[0, 0])

    def covariance(self, scene: Scene, harm: Array | float) -> tuple[Array, float]:
        r"""$\Sigma$ in the input's units, and the parameter of the Student law to go with it."""
        sphere = scene.pilot.sphere
        if self.spare <= 0:
            return np.diag(np.full(scene.placed(sphere).center.size + 1, np.inf)), 1
        effect, units = np.ones(len(self.sampling)), np.inf
        if scene.units is not None:
            on = scene.on_sphere > 0.5
            columns = scene.z, scene.weights, scene.units
            effect, units = design_effect(sphere, *(column[on] for column in columns))
        sampling = self.sampling * np.sqrt(np.outer(effect, effect))
        total = scene.cloud.scale**2 * (sampling + self.doubt + harm)
        if plane := scene.plane:
            rows = (scene.weights @ scene.on_sphere) / effect[0]
            total = plane.lifted_covariance(total, sphere.jacobian(scene.inliers), rows)
        return total, min(self.spare, units - 1)
