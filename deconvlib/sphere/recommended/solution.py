"""What each method of `fit_sphere` hands back, and the one price at which they choose a model."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from deconvlib._arrays import Array
from deconvlib.sphere.classical import Sphere
from deconvlib.sphere.densities import CircularDensity

# A fit weighs a dozen or two enlargements, so about one in ten takes one that it does not need.
_FALSE_GAIN = 1 / 200


def price(added: float) -> float:
    """The gain in twice the log-likelihood, or in Q, that `added` parameters must beat."""
    return float(special.chdtri(added, _FALSE_GAIN))


@dataclass(frozen=True, eq=False)
class Profile:
    """Curvatures as multiples of the fitted one, and by how many sds the data reject each."""

    curvatures: Array
    rejections: Array

    def hull(self, quantile: float) -> tuple[float, float]:
        """The least and the greatest curvature that is rejected by less than `quantile`."""
        accepted = np.flatnonzero(self.rejections <= quantile)

        def crossing(inner: int, outer: int) -> float:
            pair = [inner, outer]
            return float(np.interp(quantile, self.rejections[pair], self.curvatures[pair]))

        first, last = accepted[[0, -1]]
        least = crossing(first, first - 1) if first else 0.0
        return least, crossing(last, last + 1) if last + 1 < len(self.curvatures) else np.inf


@dataclass(frozen=True, eq=False)
class Solution:
    """A sphere in standard units, with two covariances of (radius, centre).

    `sampling` is the error from drawing the rows, were each worth its weight in independent rows.
    `doubt` is the error from what the rows leave open about the noise and the angles. `spare`
    counts the rows beyond the parameters. `clutter` is None unless the method estimates it.
    """

    method: str
    sphere: Sphere
    sampling: Array
    doubt: Array
    spare: float
    noise_sd: Array
    converged: bool = True
    noise_components: int = 1
    clutter: float | None = None
    density: CircularDensity | None = None
    profile: Profile | None = None

    @property
    def is_round(self) -> bool:
        """Whether the noise was taken to be as wide along every axis."""
        return bool(np.ptp(self.noise_sd) == 0)
