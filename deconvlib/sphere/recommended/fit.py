"""The recommended fit of a circle or a sphere. It is ours, not the paper's.

There is one path: prepare the points, weigh the rows, check the model, fit, and add up the error.
"""

from dataclasses import replace
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from deconvlib._arrays import Array, one_of
from deconvlib.sphere.pilot import MAX_POINTS
from deconvlib.sphere.points import checked_points, distinct
from deconvlib.sphere.recommended import uncertainty
from deconvlib.sphere.recommended.dependence import find_dependence, group_numbers
from deconvlib.sphere.recommended.geometric import (
    LEAST_PER_AXIS,
    corrected_solution,
    plain_solution,
    relative_bias,
)
from deconvlib.sphere.recommended.helmholtz.choice import helmholtz_solution
from deconvlib.sphere.recommended.misfit import Misfit, check_model
from deconvlib.sphere.recommended.result import SphereFit
from deconvlib.sphere.recommended.scene import Scene, prepare
from deconvlib.sphere.recommended.sieve.choice import sieve_solution
from deconvlib.sphere.recommended.solution import Solution

Method: TypeAlias = Literal["auto", "geometric", "helmholtz"]
_TINY_SCATTER = 1e-3  # below it, the geometric fit's bias is under a millionth of the radius
_OVERLAPPING = 0.1  # a scatter at which the noise's tails reach well into the clutter's box
_MODERATE = 0.2  # a scatter up to which two terms of a series give the geometric fit's bias
_NOISY = 0.15  # the noise's sd over the points' spread, from which it blurs a cap's curve
_BLOB = 0.7  # of the scatter of a Gaussian cloud, which is about 1 over the root of 2d
_BLOB_DIMENSION = 5  # beyond it every cloud is a thin shell, and a profile is slow


def is_weak(scene: Scene, misfit: Misfit) -> bool:
    """Whether the points are a noisy cap or a blob, which spheres of many sizes might explain."""
    sphere = scene.pilot.sphere
    d = sphere.center.size
    noisy = misfit.scatter * sphere.radius > _NOISY * scene.spread
    blob = misfit.scatter > _BLOB / np.sqrt(2 * min(d, _BLOB_DIMENSION))
    return bool(noisy and (scene.one_sided or blob))


def choose(scene: Scene, weights: Array, misfit: Misfit) -> Solution:
    """The method that models the noise, unless there is no call for it or no ground to stand on."""
    n, d = scene.z.shape
    scatter = misfit.scatter
    if n < LEAST_PER_AXIS * d or misfit.not_one_sphere:
        return corrected_solution(scene, weights, scatter)
    if is_weak(scene, misfit):
        return helmholtz_solution(scene, weights, scatter, weak=True)
    if misfit.large or scatter < _TINY_SCATTER:  # a flexible law of the noise would chase a misfit
        return corrected_solution(scene, weights, scatter)
    if d == 2:
        return sieve_solution(scene, weights, scatter)
    # The moments pay for their freedom with noise of their own, about half a standard error. On a
    # cap it is the points' spread, not the radius, that says how large the bias can be.
    blur = scatter * scene.pilot.sphere.radius / scene.spread
    worth = weights.sum()  # in independent rows
    bias_matters = relative_bias(d, blur) > blur / np.sqrt(worth) / 2
    if worth < LEAST_PER_AXIS * d or not (bias_matters or scene.pilot.clutter):
        return corrected_solution(scene, weights, scatter)
    moments = helmholtz_solution(scene, weights, scatter, weak=False)
    if scene.pilot.clutter or scene.one_sided or scatter > _MODERATE or not moments.is_round:
        return moments
    # Both errors can be trusted here. With a few hundred points, the moments' is often the larger.
    geometric = corrected_solution(scene, weights, scatter)
    return min(moments, geometric, key=lambda solution: (solution.sampling + solution.doubt)[0, 0])


def fit_sphere(
    points: ArrayLike, *, groups: ArrayLike | None = None, method: Method = "auto"
) -> SphereFit:
    """Fit a circle or a sphere to points of shape (n, d), with standard errors and a model check.

    The noise may have any law whose coordinates are independent, and the coordinates may be rounded
    to pixels. In up to four dimensions, up to 60% of the points may be clutter; it takes 4(d + 1)
    points to look for any. Three columns that form a ring are fitted as a circle in space. Equal
    rows count once, unless they are pixels.

    Parameters
    ----------
    points
        A row for each point.
    groups
        A label for each row. Rows with one label may depend on one another, like the blinks of one
        molecule. Without it, dependence between consecutive rows is looked for.
    method
        "geometric" is plain least squares on every row, as metrology's standards define it, with
        no correction and no clutter. "helmholtz" forces the moments, whatever the check says,
        unless the noise is under a thousandth of the radius.

    Examples
    --------
    >>> from deconvlib.sphere import SCENARIOS
    >>> fit = fit_sphere(SCENARIOS["S2"].simulate(1000, rng=0))
    >>> [round(end, 2) for end in fit.radius_interval()]
    [2.99, 3.0]
    >>> fit.method, fit.misfit.large
    ('sieve', False)
    """
    one_of(method, get_args(Method), "method")
    y = checked_points(points)
    labels = None if groups is None else group_numbers(groups, len(y))
    repeats = 1 if labels is None else max(min(len(y), MAX_POINTS) / (labels.max() + 1), 1)
    scene = prepare(y, every_row=method == "geometric", repeats=repeats)
    dependence = find_dependence(scene, labels)
    weights = dependence.weights
    # The check weighs all rows alike, on a subsample, in which fewer of them share a unit.
    worth = 1 / (1 + np.sum(1 / weights[scene.few] - 1) / weights.size)
    if scene.pixel.all():  # a pixel's rows share their rounding
        worth *= len(distinct(scene.inliers)) / len(scene.inliers)
    misfit = check_model(scene.inliers, scene.strays, scene.pilot.sphere, worth)
    if misfit.large and scene.pilot.clutter and misfit.scatter > _OVERLAPPING:
        # The cut may have taken a tail off skewed noise, so the fault must also show without it.
        uncut = check_model(scene.z[scene.few], scene.strays[:0], scene.pilot.sphere, worth)
        misfit = misfit if uncut.large else replace(uncut, scatter=misfit.scatter)

    n, d = scene.z.shape
    if method == "auto":
        solution = choose(scene, weights, misfit)
    elif method == "geometric":
        solution = plain_solution(scene.z, weights)
    elif n < LEAST_PER_AXIS * d:
        raise ValueError(
            f"the Helmholtz moments need {LEAST_PER_AXIS * d} points, but there are {n}"
        )
    elif misfit.scatter < _TINY_SCATTER:  # the moments would be lost in rounding
        solution = corrected_solution(scene, weights, misfit.scatter)
    else:
        weak = is_weak(scene, misfit)
        solution = helmholtz_solution(scene, weights, misfit.scatter, weak=weak)

    covariance, spare = uncertainty.covariance(scene, dependence, misfit, solution)
    sphere = solution.sphere.in_units_of(scene.cloud)
    center = sphere.center
    covariance = scene.cloud.scale**2 * covariance
    noise_sd = scene.cloud.scale * solution.noise_sd
    if (plane := scene.plane) is not None:
        center, covariance = uncertainty.lifted(y, scene, dependence, sphere, covariance)
        noise_sd = np.sqrt(noise_sd**2 @ plane.axes**2 + (plane.thickness * plane.normal) ** 2)
    if not np.isfinite([sphere.radius, *center]).all() or np.isnan(covariance).any():
        raise ValueError("no sphere of finite radius fits the points")
    return SphereFit(
        radius=sphere.radius,
        center=center,
        normal=None if plane is None else plane.normal,
        method=solution.method,
        converged=bool(solution.converged),
        covariance=covariance,
        noise_sd=noise_sd,
        round_noise=solution.is_round,
        noise_components=solution.noise_components,
        clutter=_clutter(scene, solution),
        misfit=misfit,
        independent=dependence.units is None,
        _spare=spare,
        _angular=solution.density,
        _profile=solution.profile,
        _scene=scene,
    )


def _clutter(scene: Scene, solution: Solution) -> float:
    """The share of all rows: those off the plane, and the method's or pilot's share of the rest."""
    share = solution.clutter
    if share is None:
        share = 1 - scene.on_sphere.mean()
    return float(1 - (1 - np.clip(share, 0, 1)) * np.mean(scene.in_plane))
