r"""The estimators of the radius, the density and the centre

`minimum_contrast` is `estimate` of {doc}`the plain code <code/sphere/paper/plain>`, for up to five
dimensions and with defaults for every setting. The class searched is again a finite sum of
harmonics. If the density is known (Section 4), only the radius is sought. Skip to
`minimum_contrast` on a first reading: the class before it only holds the result.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deconvlib._arrays import Array
from deconvlib.sphere.characteristic import BesselSeries
from deconvlib.sphere.densities import Density, HarmonicDensity, uniform
from deconvlib.sphere.drawing import draw_sphere
from deconvlib.sphere.paper.bounds import paper_order
from deconvlib.sphere.paper.contrast import Contrast
from deconvlib.sphere.paper.limit_law import limit_covariance
from deconvlib.sphere.paper.search import Search
from deconvlib.sphere.paper.tuning import Tuning
from deconvlib.sphere.points import Cloud, lengths, standardise

# A row is wild beyond this many times $\log n$ spreads. Noise with exponential tails stays inside,
# and as the limit grows with $n$, the centre stays consistent under any noise that has a mean.
_WILD = 2
# Below this size, $\log n / \log\log n$ grows as $n$ falls.
_LEAST_N = 16


@dataclass(frozen=True, eq=False, repr=False)
class MinimumContrast:
    r"""The result of `minimum_contrast`.

    `minimiser` is $\hat f$ with every harmonic that was fitted. The highest are there for the
    radius's sake and are mostly noise, so `density` is $T_N \hat f$, which leaves them out.

    `profile` is the least contrast found at each of `radii`. With a known density, `covariance`
    estimates that of (radius, center): Theorem 6's matrix divided by n. Otherwise it is None.

    `wild_rows` counts the rows that lay too far out to use, and `converged` says whether the search
    came to rest.
    """

    radius: float
    center: Array
    density: HarmonicDensity
    minimiser: HarmonicDensity
    nu: float
    radii: Array
    profile: Array
    covariance: Array | None
    wild_rows: int
    converged: bool
    _points: Array

    @property
    def at_edge(self) -> bool:
        """Whether the radius sits on one of its bounds."""
        return bool(np.isclose(self.radius, self.radii[[0, -1]], rtol=1e-9, atol=0).any())

    def plot(self, ax: Any = None, **line: Any) -> Any:
        """Draw the fit among the points, and return the axes."""
        return draw_sphere(ax, self._points, self.radius, self.center, "paper", **line)

    def __repr__(self) -> str:
        center = ", ".join(f"{c:.6g}" for c in self.center)
        edge = " (on its bound)" if self.at_edge else ""
        density = f"order={self.minimiser.order}" if self.covariance is None else "known density"
        remarks = f", wild_rows={self.wild_rows}" if self.wild_rows else ""
        remarks += "" if self.converged else ", not converged"
        return (
            f"MinimumContrast(radius={self.radius:.6g}{edge}, center=({center}), "
            f"{density}{remarks})"
        )


def minimum_contrast(
    points: ArrayLike,
    *,
    density: Density | None = None,
    radius_bounds: ArrayLike | None = None,
    nu: float | None = None,
    order: int | None = None,
) -> MinimumContrast:
    r"""Fit a sphere to points of shape (n, d) under noise of unknown law, as the paper does.

    Parameters
    ----------
    density
        The angular density, if it is known, up to a factor: a function of the angle in radians
        when $d = 2$ and of unit vectors otherwise. `uniform` serves in any dimension.
    radius_bounds
        The paper's $R_{\min}$ and $R_{\max}$. By default they lie either side of a quick first fit.
    nu
        The largest frequency in the contrast, in inverse units of length. By default it is set by
        the spread of the points.
    order
        $N$, the highest degree of harmonic. By default as many are fitted as the unevenness of the
        angles calls for, and `density` keeps those up to Section 5's $\log n / \log\log n$.

    Examples
    --------
    >>> from deconvlib.sphere import SCENARIOS
    >>> fit = minimum_contrast(SCENARIOS["S3"].simulate(10_000, rng=0))
    >>> round(fit.radius, 1)
    3.0
    """
    # Centre the points and divide by their spread, so that no setting depends on the unit.
    every_row = standardise(points)
    cloud = _without_wild_rows(every_row)
    z = cloud.z
    n, d = z.shape
    # Choose the window, the radii to scan, the number of harmonics and the density to start from.
    # A known density will not move.
    tuning = Tuning(cloud)
    nu = tuning.nu(nu)
    radii = tuning.radii(radius_bounds)
    if density is None:
        fitted = tuning.order(order, nu)
        start = tuning.seen(fitted)
    else:
        enough = 0 if density is uniform else tuning.limits.greatest_order
        fitted = enough if order is None else tuning.order(order, nu)
        start = HarmonicDensity.of(density, dimension=d, order=fitted).coefficients

    # Scan the radii, and polish the best:
    # $$(\hat f, \hat R) = \arg\min M_n(f, R). \tag{5}$$
    contrast = Contrast.of_sample(z, nu=nu)
    series = BesselSeries(contrast.frequencies, fitted)
    search = Search(contrast, series, free_density=density is None)
    scan = search.profile(radii, start)
    best = search.polish(scan)

    radius = float(best.radii[0])
    f = HarmonicDensity(d, fitted, best.coefficients[0])
    # $$\hat C = \bar Y - \hat R \int s\,\hat f(s)\,ds \tag{6}$$
    center = np.ones(n) @ z / n - radius * f.mean_direction

    # Keep $T_N \hat f$ of Theorem 4, add the error bars of Theorem 6 if the density is known, and
    # go back to the caller's unit.
    scale = cloud.scale
    shown = paper_order(max(n, _LEAST_N)) if order is None and density is None else fitted
    covariance = None
    if density is not None:
        covariance = limit_covariance(z, contrast, series, radius, f) * scale**2 / n
    return MinimumContrast(
        radius=scale * radius,
        center=cloud.mean + scale * center,
        density=f.truncated(shown),
        minimiser=f,
        nu=nu / scale,
        radii=scale * radii,
        profile=scan.values / scale**d,
        covariance=covariance,
        wild_rows=len(every_row.z) - n,
        converged=bool(best.converged[0]),
        _points=cloud.mean + scale * tuning.few,
    )


def _without_wild_rows(cloud: Cloud) -> Cloud:
    """One row at 9999, as instruments write for a missing value, would carry off the mean."""
    tame = lengths(cloud.z) <= _WILD * np.log(len(cloud.z))
    if tame.all():
        return cloud
    # What is left may be too few or too flat, so it is checked again.
    rest = standardise(cloud.z[tame])
    return Cloud(rest.z, cloud.mean + cloud.scale * rest.mean, cloud.scale * rest.scale)
