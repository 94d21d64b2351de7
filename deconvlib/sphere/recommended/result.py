"""What `fit_sphere` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from deconvlib._arrays import Array, finite_array, upper_quantile
from deconvlib.sphere.classical import Sphere
from deconvlib.sphere.densities import CircularDensity
from deconvlib.sphere.drawing import draw_with_residuals
from deconvlib.sphere.recommended.misfit import Misfit
from deconvlib.sphere.recommended.readings import Readings
from deconvlib.sphere.recommended.scene import Scene
from deconvlib.sphere.recommended.sieve.choice import sieve_solution
from deconvlib.sphere.recommended.solution import Solution
from deconvlib.sphere.recommended.summary import summary

_MAX_PLOTTED = 5000
_ODDS = 30  # the most that the log odds of being on the sphere are shifted


@dataclass(frozen=True, eq=False, repr=False)
class SphereFit:
    """The result of `fit_sphere`.

    `method` is "geometric", "sieve" or "helmholtz", and `converged` says whether its search ended
    at an optimum. The centre includes the mean of the noise. `normal` is the unit normal of a
    circle in space, and otherwise None.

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
    noise_sd: Array
    round_noise: bool
    noise_components: int
    clutter: float
    misfit: Misfit
    independent: bool
    _covariance: Array  # under the fitted reading alone
    _spare: float  # the parameter of the Student law behind the intervals
    _reason: str
    _readings: Readings
    _solution: Solution
    _scene: Scene

    @cached_property
    def covariance(self) -> Array:
        """That of (radius, center). Any other reading of the points lies within two errors."""
        total = self._covariance.copy()
        for other in self._others:
            move = np.r_[min(other.radius - self.radius, self.radius), other.center - self.center]
            total += np.outer(move, move) / 4
        return total

    @property
    def radius_se(self) -> float:
        """The standard error of the radius. Where the interval is lopsided, quote that instead."""
        return float(np.sqrt(self.covariance[0, 0]))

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
        chances = scene.pilot.with_clutter.on_sphere(scene.cloud.z) * scene.in_plane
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
        """The radii that the data do not reject, up to infinity if a flat fits."""
        low, high = self._radii(level)
        radii = [self.radius, *(other.radius for other in self._others)]
        if np.inf in radii:  # the readings are then the two ends of a range
            return float(min(radii) if min(radii) < self.radius else low), np.inf
        # Any other reading is as uncertain as this one.
        return min(radii) * low / self.radius, float(max(radii) * high / self.radius)

    def center_interval(self, *, level: float = 0.95) -> tuple[Array, Array]:
        """Lower and upper limits for each coordinate of the centre, taken one at a time."""
        covariance = self._covariance
        radii = np.array(self._radii(level))
        if not np.isfinite([*radii, *(other.radius for other in self._others)]).all():
            return self.center - np.inf, self.center + np.inf
        # On a cap the centre moves with the radius, so that part of its error is as lopsided.
        slopes = covariance[0, 1:] / (covariance[0, 0] or 1)
        own = np.sqrt(np.maximum(np.diag(covariance)[1:] - slopes * covariance[0, 1:], 0))
        shifts = np.sort(np.outer(radii - self.radius, slopes), axis=0)
        below, above = np.hypot(self._quantile(level) * own, shifts)
        centers = np.array([self.center, *(other.center for other in self._others)])
        return centers.min(axis=0) - below, centers.max(axis=0) + above

    def density(self, angle: ArrayLike) -> Array:
        """The density of the angles on a circle before the noise, per radian.

        It is the sieve's, which is run for the purpose if another method gave the radius. For a
        circle in space, the angle is measured in the plane that `plot` draws.
        """
        if self._scene.z.shape[1] != 2:
            raise ValueError("fit_sphere estimates the angular density of a circle only")
        return self._density(angle)

    def noise_density(self, values: ArrayLike, axis: int = 0) -> Array:
        """The density of the centred noise along one axis, which only the sieve estimates.

        For a circle in space, the axes are those of the plane that `plot` draws.
        """
        if self._solution.noise is None:
            raise ValueError(
                f"only the sieve estimates the noise's density, but the method was {self.method} "
                f"({self._reason}); see noise_sd"
            )
        if axis not in (0, 1):
            raise ValueError(f"axis must be 0 or 1, but is {axis!r}")
        shares, means, sds = self._solution.noise[:, axis]
        scale = self._scene.cloud.scale
        values = finite_array(values, "values")[..., None]
        return stats.norm.pdf(values, scale * means, scale * sds) @ shares

    def summary(self) -> str:
        """The answer as text, with each decision and its reason."""
        return summary(self)

    def plot(self, ax: Any = None, **line: Any) -> Any:
        """Draw the points and the fit, with the residuals beside them. Return the first axes.

        A circle in space is drawn in its own plane. `line` styles the outline.
        """
        plane = self._scene.plane
        axes = np.eye(self.center.size) if plane is None else plane.axes
        return draw_with_residuals(
            ax, self.points @ axes.T, self.radius, axes @ self.center, **line
        )

    @property
    def _others(self) -> list[Sphere]:
        return sum(self._readings.values(), [])

    @cached_property
    def _density(self) -> CircularDensity:
        density = self._solution.density or sieve_solution(self._scene).density
        assert density is not None
        return density

    def _radii(self, level: float) -> tuple[float, float]:
        """On a cap it is the curvature 1/R that is nearly normal, and it may well be zero."""
        margin = float(self._quantile(level) * np.sqrt(self._covariance[0, 0]) / self.radius)
        return self.radius / (1 + margin), self.radius / (1 - margin) if margin < 1 else np.inf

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
        low, high = self.radius_interval()
        below, above = self.radius - low, high - self.radius
        lopsided = max(below, above) > 1.5 * min(below, above)
        error = f"({low:.6g} to {high:.6g})" if lopsided else f"± {self.radius_se:.2g}"
        return (
            f"SphereFit(radius={self.radius:.6g} {error}, center=({center}), "
            f"method={self.method!r}{remarks})"
        )
