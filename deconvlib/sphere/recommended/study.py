"""Many rings at once.

Each is fitted alone, and `pooling` averages them. The error by chance then falls as the root of
their number, but a bias that they share does not, so the interval adds that to each side. The
method is ours, not the paper's, and {doc}`pore-field` derives it.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special, stats

from deconvlib._arrays import Array, group_numbers, label_numbers, one_of, upper_quantile
from deconvlib.montecarlo import side_by_side
from deconvlib.sphere.points import checked_points
from deconvlib.sphere.recommended import pooling
from deconvlib.sphere.recommended.fit import Shape, fit_sphere
from deconvlib.sphere.recommended.forest import draw_forest
from deconvlib.sphere.recommended.solution import Method

_LEAST_POOLED = 1 / 3  # of the fitted rings; fewer may be only those that passed the check by luck
_FOR_WORKERS = 120  # rings; for fewer, a new process costs more than it saves


@dataclass(frozen=True, eq=False, repr=False)
class SphereStudy:
    """The result of `fit_spheres`.

    `radius` estimates the mean radius of the population that the rings come from. `spread` is the
    standard deviation of their true radii: the scatter beyond their own errors. It is too large if
    those are too small, as without `groups` that were needed, and NaN if under two rings count.

    `table` has a row for each label, in order of first appearance. `points` counts its rows, and
    `low` and `high` are its 95% interval. `noise_sd` is a mean over the coordinates, and `misfit`
    says that the model check objects. `weight` is the ring's share in the mean. `left_out` is
    empty, or says why it has none. Other columns are as in `SphereFit`, with a number for each
    coordinate of `center` and `normal`.
    """

    radius: float
    spread: float
    table: pd.DataFrame
    _standard_error: float
    _shared_bias: float
    _pooled: int

    @property
    def converged(self) -> bool:
        """Whether the fit of every ring that counts in the mean converged."""
        return bool(self.table["converged"][self.table["weight"] > 0].all())

    def radius_interval(self, *, level: float = 0.95) -> tuple[float, float]:
        """An interval for the mean radius, which allows for the spread and for shared biases.

        It is from 0 to infinity if only one ring counts, or if those that do are under a third
        of the fitted rings and hold under a third of their points.
        """
        quantile = special.stdtrit(max(self._pooled - 1, 1), upper_quantile(level))
        margin = float(quantile * self._standard_error + self._shared_bias)
        return max(self.radius - margin, 0.0), self.radius + margin

    def plot(self, ax: Any = None, **line: Any) -> Any:
        """Draw each ring's interval in order of radius, and the mean with its own. Return the axes.

        `line` styles the mean.
        """
        return draw_forest(ax, self.table, self.radius, self.radius_interval(), **line)

    def __repr__(self) -> str:
        low, high = self.radius_interval()
        remark = "" if self.converged else ", not converged"
        return (
            f"SphereStudy(radius={self.radius:.6g} ({low:.6g} to {high:.6g}), "
            f"spread={self.spread:.3g}, {self._pooled} of {len(self.table)} rings{remark})"
        )


def fit_spheres(
    points: ArrayLike,
    labels: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    method: Method = "auto",
    shape: Shape = "auto",
    workers: int | None = None,
    progress: bool = True,
) -> SphereStudy:
    """Fit a circle or a sphere to the points of each label, and pool the radii.

    A ring is left out of the mean if it cannot be fitted, is not one resolved sphere, or has a
    wild radius. The table lists it with the cause. It is an error only if no ring can be fitted.

    Parameters
    ----------
    points
        A row for each point.
    labels
        For each row, the ring that it belongs to: a number or a text.
    groups, method, shape
        As in `fit_sphere`. The same group labels may be used again in each ring.
    workers
        joblib's ``n_jobs`` (-1 for every core). Left out, it follows ``joblib.parallel_config``,
        and otherwise more cores join in if there are 120 rings or more.
    progress
        Whether a bar may appear after three seconds.

    Examples
    --------
    >>> from deconvlib.sphere import SCENARIOS
    >>> points = SCENARIOS["S1"].simulate(402, rng=0)
    >>> study = fit_spheres(points, np.arange(402) // 40)
    >>> low, high = study.radius_interval()
    >>> low < 3 < high, study.table["left_out"][10][:10]
    (True, 'not fitted')
    """
    one_of(method, get_args(Method), "method")
    one_of(shape, get_args(Shape), "shape")
    y = checked_points(points)
    numbers, names = label_numbers(labels, len(y), "labels")
    rows = np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
    units = None if groups is None else group_numbers(groups, len(y))
    rings = [(y[own], None if units is None else units[own]) for own in rows]
    fit = partial(ring_row, method=method, shape=shape)
    many = len(rings) >= _FOR_WORKERS
    records = list(side_by_side(fit, rings, len(rings), workers, many, progress))
    table = pd.DataFrame(records, index=pd.Index(list(names), name="label"))
    if "radius" not in table:
        cause = f"{table.index.tolist()[0]!r} was {table['left_out'].iloc[0]}"
        raise ValueError(f"none of the {len(table)} rings could be fitted; {cause}")
    return pooled_study(table)


def ring_row(points: Array, groups: Array | None, **options: Any) -> dict[str, Any]:
    """One ring's row of the table. `left_out` is why its radius says nothing of the others."""
    try:
        fit = fit_sphere(points, groups=groups, **options)
    except (ValueError, ArithmeticError) as error:
        return {"points": len(points), "left_out": f"not fitted: {error}"}
    low, high = fit.radius_interval()
    normal = np.empty(0) if fit.normal is None else fit.normal
    objections = {
        "not one sphere": fit.misfit.not_one_sphere,
        "no sphere is resolved": fit.misfit.unresolved,
        "the radius is unbounded": high == np.inf,
    }
    return {
        "points": len(points),
        "radius": fit.radius,
        "radius_se": fit.radius_se,
        "low": low,
        "high": high,
        **{f"center_{j}": value for j, value in enumerate(fit.center)},
        **{f"normal_{j}": value for j, value in enumerate(normal)},
        "noise_sd": np.sqrt(np.mean(fit.noise_sd**2)),
        "clutter": fit.clutter,
        "method": fit.method,
        "converged": fit.converged,
        "misfit": fit.misfit.large,
        "left_out": next(filter(objections.get, objections), ""),
        "doubt": fit._scene.cloud.scale * np.sqrt(abs(fit._solution.doubt[0, 0])),
    }


def pooled_study(table: pd.DataFrame) -> SphereStudy:
    """Pool the rows that `ring_row` gives, of which at least one holds a fit."""
    sizes = table["points"].where(table["radius"].notna())

    def share(chosen: Array) -> float:
        """The larger of the shares of rings and of points: junk may be many specks or one heap."""
        return max(chosen.sum() / sizes.count(), sizes[chosen].sum() / sizes.sum())

    causes = _causes(table)
    counts = causes == ""
    weights = np.zeros(len(table))
    pool = pooling.Pool(float(table["radius"].median()), np.inf, np.nan, np.empty(0))
    bias = np.inf
    radii, errors = table[["radius", "radius_se"]].to_numpy()[counts].T
    if counts.any():
        pool = pooling.pool(radii, errors, sizes.to_numpy()[counts])
        weights[counts] = pool.shares
    if share(counts) >= _LEAST_POOLED:
        # Three biases are too small to matter for one ring. On an arc it is the curvature that is
        # unbiased, and its inverse is too large by $s^2/R$. What one ring leaves in doubt about the
        # noise, more rings of its kind leave in doubt too. And if the check passes a share $p$,
        # and at worst drops from one end, the rest are off by $s\,\varphi(z_p)/p$.
        passed = share((table["left_out"] == "").to_numpy())
        selection = errors * stats.norm.pdf(special.ndtri(passed)) / passed
        bias = float(pool.shares @ (errors**2 / radii + 3 * table["doubt"][counts] + selection))
    table = table.drop(columns=["doubt", "left_out"]).assign(
        method=table["method"].fillna(""),
        converged=table["converged"].eq(True),
        misfit=table["misfit"].eq(True),
        weight=weights,
        left_out=causes,
    )
    return SphereStudy(pool.mean, pool.spread, table, pool.variance**0.5, bias, counts.sum())


def _causes(table: pd.DataFrame) -> Array:
    """Why each ring is left out: for its own fault, or for being unlike those that have none."""
    causes = table["left_out"].to_numpy(dtype=object, copy=True)
    if "normal_0" in table and (passed := causes == "").any():
        flat = table["normal_0"].notna().to_numpy()
        circles = flat[passed].mean() >= 1 / 2
        cause = "a sphere among circles" if circles else "a circle among spheres"
        causes[passed & (flat != circles)] = cause
    alike = np.flatnonzero(causes == "")
    if alike.size:
        radii, errors = table[["radius", "radius_se"]].to_numpy()[alike].T
        causes[alike[pooling.wild(radii, errors)]] = "a wild radius"
    return causes
