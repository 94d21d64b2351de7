"""The recommended fit of a circle or a sphere.

It is ours, not the paper's, and {doc}`sphere-likelihood` derives it. There is one path: start,
estimate, error, check. The method follows from the dimension, the number of points and the size of
the noise, and never from a test of the model.
"""

from dataclasses import replace
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from deconvlib._arrays import group_numbers, one_of
from deconvlib.sphere.points import checked_points
from deconvlib.sphere.recommended.geometric import LEAST_PER_AXIS, geometric_solution, relative_bias
from deconvlib.sphere.recommended.helmholtz.choice import helmholtz_solution
from deconvlib.sphere.recommended.misfit import check_model, rounded
from deconvlib.sphere.recommended.readings import other_readings
from deconvlib.sphere.recommended.result import SphereFit
from deconvlib.sphere.recommended.scene import Scene, prepare
from deconvlib.sphere.recommended.sieve.choice import sieve_solution
from deconvlib.sphere.recommended.solution import Method, Solution

Shape: TypeAlias = Literal["auto", "sphere", "circle"]
# Under noise of this share of the radius, the geometric fit's bias is under a millionth of it.
_TINY_SCATTER = 1e-3
_MODERATE = 0.3  # the blur up to which the first term of a series gives that bias


def estimate(scene: Scene, method: Method) -> tuple[Solution, str]:
    """Model the noise, unless there is too little to model. Also say why this method ran."""
    n, d = scene.z.shape
    if method == "geometric":
        return geometric_solution(scene, plain=True), "as asked"
    if method == "sieve" and d > 2:
        raise ValueError(f"the sieve fits circles only, but the points span {d} dimensions")
    if method != "auto" and n < LEAST_PER_AXIS * d:
        raise ValueError(f"{method} needs {LEAST_PER_AXIS * d} points, but there are {n}")
    if scene.scatter < _TINY_SCATTER * scene.pilot.sphere.radius:
        return geometric_solution(scene), "the noise is under a thousandth of the radius"
    if method != "auto":
        return (sieve_solution if method == "sieve" else helmholtz_solution)(scene), "as asked"
    if d == 2 and n >= LEAST_PER_AXIS * d:
        return sieve_solution(scene), "a circle, with points enough to model its noise"
    worth = scene.weights.sum()
    if worth < LEAST_PER_AXIS * d or scene.ring and scene.ring.sphere:
        return geometric_solution(scene), "the radius rests on too few points to model the noise"
    # The moments pay for their freedom with noise of their own, about half a standard error. On a
    # cap or a belt it is its breadth, not the radius, that says how large the bias can be.
    blur = scene.scatter / scene.breadths[1] / np.sqrt(d)
    if relative_bias(d, blur) < blur / np.sqrt(worth) / 2 and not scene.pilot.clutter:
        return geometric_solution(scene), "its bias is small beside its error"
    moments = helmholtz_solution(scene)
    if blur < _MODERATE and not scene.pilot.clutter and not scene.narrow:
        geometric = geometric_solution(scene)
        # Under noise that is not round and Gaussian, its bias is less well known than it says.
        if geometric.variance * (2 if np.ptp(moments.noise_sd) else 1) < moments.variance:
            return geometric, "less its bias, it is surer here than the moments"
    return moments, "a sphere, where least squares would be biased"


def under_uneven_noise(scene: Scene) -> Solution:
    """The sieve with one Gaussian. With more, each side takes its own, and they move the radius.

    One Gaussian gives up on the noisy side's far tail. Least squares shows how far that moves it.
    """
    solution = sieve_solution(scene, components=1)
    ours, plain = solution.sphere, geometric_solution(scene).sphere
    move = np.r_[ours.radius - plain.radius, ours.center - plain.center]
    return replace(solution, doubt=solution.doubt + np.outer(move, move))


def fit_sphere(
    points: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    method: Method = "auto",
    shape: Shape = "auto",
) -> SphereFit:
    """Fit a circle or a sphere to points of shape (n, d), with standard errors and a model check.

    The noise may have any law whose coordinates are independent, and the coordinates may be rounded
    to pixels. In up to four dimensions, up to 60% of the points may be clutter; it takes 3(d + 1)
    points to look for any. Equal rows pull harder but add no certainty, unless they are pixels.
    A pile on one spot, as of a code for failed readings, counts as one stray.
    {doc}`sphere-likelihood` explains the methods.

    Parameters
    ----------
    points
        A row for each point.
    groups
        A label for each row. Rows with one label may depend on one another, like the blinks of one
        molecule. Without it, dependence between consecutive rows is looked for.
    method
        "geometric" is plain least squares on every row, as metrology's standards define it, with
        no correction and no clutter. "sieve" (for circles) and "helmholtz" force those methods,
        unless the noise is under a thousandth of the radius.
    shape
        Whether three columns are a "sphere" or a "circle" in space. By default they are a circle
        only if noise explains the ring's thickness, and nothing off its plane says otherwise.

    Examples
    --------
    >>> from deconvlib.sphere import SCENARIOS
    >>> fit = fit_sphere(SCENARIOS["S2"].simulate(1000, rng=0))
    >>> [round(end, 3) for end in fit.radius_interval()]
    [2.998, 3.003]
    >>> fit.method, fit.misfit.large
    ('sieve', False)
    """
    one_of(method, get_args(Method), "method")
    one_of(shape, get_args(Shape), "shape")
    y = checked_points(points)
    if shape == "circle" and y.shape[1] > 3:
        raise ValueError(f"a circle needs two or three columns, but points has {y.shape[1]}")
    labels = None if groups is None else group_numbers(groups, len(y))

    # **Start.** Find the plane, the clutter, and what each row is worth.
    scene = prepare(y, labels, shape=shape, every_row=method == "geometric")

    # **Estimate,** with the error that holds if the model does.
    solution, reason = estimate(scene, method)
    readings = other_readings(scene, solution.method)

    # **Check.** A flexible law of the noise chases a shape, so that is taken out and we run again.
    misfit, harm = check_model(scene, solution, readings)
    if misfit.large:
        readings["the pilot fit, on which far points pull less"] = [scene.pilot.sphere]
    mended = scene
    if misfit.not_round and solution.method != "geometric":
        mended = rounded(scene, solution.sphere)
        solution = estimate(mended, solution.method)[0]
    if misfit.uneven and solution.components > 1:
        solution = under_uneven_noise(mended)
        reason += "; one Gaussian, as the noise is larger on one side"

    errors, spare = solution.covariance(scene, harm)
    sphere = scene.placed(solution.sphere)
    if not np.isfinite([sphere.radius, *sphere.center]).all() or np.isnan(errors).any():
        raise ValueError("no sphere of finite radius fits the points")
    noise_sd = scene.cloud.scale * solution.noise_sd
    if (plane := scene.plane) is not None:
        noise_sd = np.sqrt(noise_sd**2 @ plane.axes**2 + (plane.thickness * plane.smear) ** 2)
    return SphereFit(
        radius=sphere.radius,
        center=sphere.center,
        normal=None if plane is None else plane.normal,
        method=solution.method,
        converged=bool(sphere.converged),
        noise_sd=noise_sd,
        round_noise=bool(np.ptp(solution.noise_sd) == 0),
        noise_components=solution.components,
        clutter=scene.clutter(solution.clutter),
        misfit=misfit,
        independent=scene.units is None,
        _covariance=errors,
        _spare=spare,
        _reason=reason,
        _readings={why: [*map(scene.placed, spheres)] for why, spheres in readings.items()},
        _solution=solution,
        _scene=scene,
    )
