"""What `fit_sphere` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from deconvlib._arrays import Array, upper_quantile
from deconvlib.sphere.densities import CircularDensity
from deconvlib.sphere.drawing import draw_with_residuals
from deconvlib.sphere.recommended.misfit import Misfit
from deconvlib.sphere.recommended.scene import Scene
from deconvlib.sphere.recommended.solution import Profile

_MAX_PLOTTED = 5000
_ODDS = 30  # the most that the log odds of being on the sphere are shifted


@dataclass(frozen=True, eq=False, repr=False)
class SphereFit:
    """The result of `fit_sphere`.

    `method` is "geometric", "sieve" or "helmholtz", and `converged` says whether its search ended
    at an optimum. `covariance` is that of (radius, center). The centre includes the mean of the
    noise. `normal` is the unit normal of a circle in space, and otherwise None.

    `noise_sd` has an entry for each coordinate; `round_noise` says that the fit took them to be
    equal. `noise_components` counts the Gaussians that the sieve used for each. `clutter` is the
    share of points that are not on the sphere, and `misfit` the model check. `independent` is
    false if the errors allow for groups, or for dependence found along the order of the rows.
    """

    radius: float
    center: Array
    normal: Array | None
    method: str
    converged: bool
    covariance: Array
    noise_sd: Array
    round_noise: bool
    noise_components: int
    clutter: float
    misfit: Misfit
    independent: bool
    _spare: float  # the parameter of the Student law behind the intervals
    _angular: CircularDensity | None
    _profile: Profile | None
    _scene: Scene

    @property
    def radius_se(self) -> float:
        """The standard error of the radius. It is at least half of one that is not resolved."""
        return max(float(np.sqrt(self.covariance[0, 0])), self.radius / 2 * self.misfit.unresolved)

    @property
    def center_se(self) -> Array:
        """The standard error of each coordinate of the centre."""
        return np.sqrt(np.diag(self.covariance)[1:])

    @cached_property
    def on_sphere(self) -> Array:
        """For each row, the chance that it is not clutter."""
        scene = self._scene
        if self.clutter == 0:
            return np.ones(len(scene.cloud.z))
        chances = scene.pilot.on_sphere(scene.cloud.z) * scene.in_plane
        odds = special.logit(chances)

        def surplus(shift: float) -> float:
            return float(special.expit(odds + shift).mean()) - (1 - self.clutter)

        # The pilot ranks the rows. Its odds are scaled to agree with the fitted share.
        if surplus(-_ODDS) < 0 < surplus(_ODDS):
            return special.expit(odds + optimize.brentq(surplus, -_ODDS, _ODDS))
        return chances

    @property
    def points(self) -> Array:
        """Up to 5,000 of the points. Those of a circle in space are moved into its plane."""
        scene = self._scene
        points = scene.cloud.mean + scene.cloud.scale * scene.z[scene.few[:_MAX_PLOTTED]]
        return points if scene.plane is None else scene.plane.origin + points @ scene.plane.axes

    def radius_interval(self, *, level: float = 0.95) -> tuple[float, float]:
        """The radii that the data do not reject, up to infinity if a flat fits.

        If no sphere is resolved that is all of them, since one point lies on spheres of any size.
        """
        low, high = self._radii(level)
        return (0.0, np.inf) if self.misfit.unresolved else (low, high)

    def center_interval(self, *, level: float = 0.95) -> tuple[Array, Array]:
        """Lower and upper limits for each coordinate of the centre, taken one at a time."""
        if self.misfit.unresolved or not np.isfinite(self.covariance).all():
            return self.center - np.inf, self.center + np.inf
        # On a cap the centre moves with the radius, so that part of its error is as lopsided.
        slopes = self.covariance[0, 1:] / (self.covariance[0, 0] or 1)
        own = np.sqrt(np.maximum(self.center_se**2 - slopes * self.covariance[0, 1:], 0))
        own *= self._quantile(level)
        low, high = self._radii(level)
        inwards = np.hypot(own, slopes * (self.radius - low))
        outwards = np.hypot(own, slopes * np.where(slopes == 0, 0, high - self.radius))
        return (
            self.center - np.where(slopes > 0, inwards, outwards),
            self.center + np.where(slopes > 0, outwards, inwards),
        )

    def density(self, angle: ArrayLike) -> Array:
        """The density of the angles on a circle, per radian.

        For a circle in space, the angle is measured in the plane that `plot` draws.
        """
        if self._scene.z.shape[1] != 2:
            raise ValueError("fit_sphere estimates the angular density of a circle only")
        return self._density(angle)

    def plot(self, ax: Any = None, **line: Any) -> Any:
        """Draw the points and the fit, with the residuals beside them. Return the first axes.

        A circle in space is drawn in its own plane. `line` styles the outline.
        """
        plane = self._scene.plane
        axes = np.eye(self.center.size) if plane is None else plane.axes
        return draw_with_residuals(
            ax, self.points @ axes.T, self.radius, axes @ self.center, **line
        )

    @cached_property
    def _density(self) -> CircularDensity:
        scene = self._scene
        center = self.center if scene.plane is None else scene.plane.coordinates(self.center)
        offsets = scene.inliers - (center - scene.cloud.mean) / scene.cloud.scale
        return self._angular or CircularDensity.smoothing(offsets)

    def _radii(self, level: float) -> tuple[float, float]:
        """On a cap it is the curvature 1/R that is nearly normal, and it may well be zero."""
        quantile = self._quantile(level)
        margin = float(quantile * np.sqrt(self.covariance[0, 0]) / self.radius)
        least, greatest = self._profile.hull(quantile) if self._profile else (1, 1)
        least = min(least, 1 - margin)
        greatest = max(greatest, 1 + margin)
        return self.radius / greatest, self.radius / least if least > 0 else np.inf

    def _quantile(self, level: float) -> float:
        return special.stdtrit(self._spare, upper_quantile(level))

    def __repr__(self) -> str:
        center = ", ".join(f"{c:.6g}" for c in self.center)
        remarks = ", circle in space" if self.normal is not None else ""
        remarks += f", clutter={100 * self.clutter:.2g}%" if self.clutter else ""
        remarks += ", dependent rows" if not self.independent else ""
        remarks += ", large misfit" if self.misfit.large else ""
        remarks += ", unresolved" if self.misfit.unresolved else ""
        remarks += ", not converged" if not self.converged else ""
        return (
            f"SphereFit(radius={self.radius:.6g} ± {self.radius_se:.2g}, center=({center}), "
            f"method={self.method!r}{remarks})"
        )
