"""Draw a fitted sphere among its points."""

from typing import Any

import numpy as np

from deconvlib import style
from deconvlib._arrays import Array
from deconvlib.sphere.harmonics import on_circle
from deconvlib.sphere.points import lengths


def draw_sphere(
    ax: Any, points: Array, radius: float, center: Array, role: str, **line: Any
) -> Any:
    """Draw the points and the outline of the sphere, in the first two coordinates."""
    ax = style.axes(ax)
    color = style.COLORS[role]
    outline = center[:2] + radius * on_circle(np.linspace(0, 2 * np.pi, 721))
    ax.plot(*points.T[:2], ".", color=style.COLORS["data"], markersize=3, label="points")
    ax.plot(*outline.T, **{"color": color, "label": f"fit, radius {radius:.4g}", **line})
    ax.plot(*center[:2], "+", color=color)
    ax.set(aspect="equal", xlabel="first coordinate", ylabel="second coordinate")
    return ax


def draw_with_residuals(ax: Any, points: Array, radius: float, center: Array, **line: Any) -> Any:
    """Draw the sphere, and to its right each point's distance from it against its angle."""
    ax = draw_sphere(style.axes(ax, figsize=(7.2, 3.4)), points, radius, center, "ours", **line)
    if ax.get_subplotspec() is None:  # axes placed by hand have no cell to share
        return ax
    offsets = points - center
    halves = ax.get_subplotspec().subgridspec(1, 2)
    ax.set_subplotspec(halves[0])
    ax.set_adjustable("datalim")
    side = ax.figure.add_subplot(halves[1])
    angles = np.degrees(np.arctan2(offsets[:, 1], offsets[:, 0]))
    side.plot(angles, lengths(offsets) - radius, ".", color=style.COLORS["data"], markersize=3)
    side.axhline(0, color=style.COLORS["ours"])
    side.set(xlabel="angle (degrees)", ylabel="distance outside the fit")
    side.set_xticks(range(-180, 181, 90))
    return ax
