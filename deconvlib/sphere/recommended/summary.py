"""A fit in words: the answer, and each decision with its reason."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from deconvlib.sphere.recommended.result import SphereFit


def summary(fit: SphereFit) -> str:
    """A line for each quantity and each decision."""
    scene = fit._scene
    low, high = fit.radius_interval()
    places = decimals(np.sqrt(fit._covariance[0, 0]), fit.radius)
    lines = [("radius", with_interval(places, fit.radius, low, high))]
    for j, values in enumerate(zip(fit.center, *fit.center_interval(), strict=True)):
        lines.append((f"centre[{j}]", with_interval(places, *values)))
    if fit.normal is not None:
        normal = ", ".join(f"{value:z.6f}" for value in fit.normal)
        lines.append(("normal", f"{normal}  (a circle in space)"))
        if scene.ring:
            lines.append(("shape", f'{scene.ring.why}; shape "sphere" overrules this'))
    noise = ", ".join(f"{sd:.3g}" for sd in fit.noise_sd)
    lines.append(("noise sd", noise + "  (taken to be round)" * fit.round_noise))
    rows = len(scene.cloud.z)
    aside = f"  (about {fit.clutter * rows:.0f} of {rows} rows are set aside)"
    lines.append(("clutter", f"{100 * fit.clutter:.2g}%" + aside * (fit.clutter > 0)))
    if copies := np.sum(np.broadcast_to(scene.in_plane, rows)) - len(scene.z):
        lines.append(("rows", f"{copies} repeat another row, and add no certainty"))
    if not fit.independent:
        lines.append(("rows", "the intervals allow for dependence between them"))
    if scene.pixel.all():
        lines.append(("rounding", f"to steps of {scene.cloud.scale * scene.pixel.max():.3g}"))
    stalled = ", which did not converge" * (not fit.converged)
    lines.append(("method", f"{fit.method}{stalled}  ({fit._reason})"))
    for why, spheres in fit._readings.items():
        radii = " to ".join(f"{sphere.radius:.{places}f}" for sphere in spheres)
        lines.append(("also covered", f"radius {radii}: {why}"))
    if scene.ring and scene.ring.circle and not scene.ring.certain:
        lines.append(("shape", 'taken for a sphere; shape "circle" overrules this'))
    if high == np.inf and all(np.isfinite(other.radius) for other in fit._others):
        lines.append(
            ("unbounded", "the points curve too little for their noise to rule out a flat")
        )
    if fit.misfit.not_round and scene.z.shape[1] == 3:
        lines.append(("hint", "if they lie on a cylinder, fit the two coordinates across its axis"))
    lines.append(("explained in", 'the book\'s chapter "Likelihood and higher dimensions"'))
    lines.append(("model check", str(fit.misfit)))
    return named(lines)


def named(lines: Iterable[tuple[str, str]]) -> str:
    """Each text beside its name."""
    return "\n".join(f"{name:<12} {text}" for name, text in lines)


def decimals(error: float, radius: float) -> int:
    """Enough for three figures of the error. Exact points would otherwise ask for endless ones."""
    return max(0, 2 - int(np.floor(np.log10(np.clip(error, 1e-9 * radius, radius)))))


def with_interval(places: int, value: float, low: float, high: float) -> str:
    """A value and its limits, to so many decimal `places`."""
    return f"{value:.{places}f}  (95%: {low:.{places}f} to {high:.{places}f})"
