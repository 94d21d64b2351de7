"""Draw the radii of many rings beside their mean."""

from typing import Any

import numpy as np
import pandas as pd

from deconvlib import style

_MOST_NAMED = 30  # rings whose labels fit along the axis


def draw_forest(
    ax: Any, table: pd.DataFrame, mean: float, interval: tuple[float, float], **line: Any
) -> Any:
    """The axis spans the rings that count. One that lies beyond it is marked at its edge."""
    ax = style.axes(ax, figsize=(7.2, 3.6))
    rings = table[table["radius"].notna()].sort_values("radius")
    rings = rings.assign(place=np.arange(len(rings)) + 1)
    counts = rings["weight"] > 0
    # Room for each radius with a typical interval, as some may be endless.
    shown = rings[counts] if counts.any() else rings
    radii = np.r_[shown["radius"], interval if np.isfinite(interval[1]) else []]
    margin = np.clip((shown["high"] - shown["low"]).median(), 1e-6 * radii.max(), radii.max())
    limits = max(radii.min() - margin, 0), radii.max() + margin
    few = len(rings) <= _MOST_NAMED
    for counted, part in rings.groupby(counts):
        kinds = ("paper", "x", "left out"), ("data", ".", "rings, with 95% intervals")
        role, marker, label = kinds[bool(counted)]
        radius, low, high = part[["radius", "low", "high"]].clip(*limits).to_numpy().T
        color = style.COLORS[role]
        ax.vlines(part["place"], low, high, color=color, alpha=0.5, lw=1.5 if few else 0.6)
        ax.plot(part["place"], radius, marker, color=color, label=label, clip_on=False)
    ours = style.COLORS["ours"]
    ax.axhspan(*np.clip(interval, *limits), color=ours, alpha=0.25, linewidth=0)
    ax.axhline(mean, **{"color": ours, "linewidth": 1, "label": f"mean, {mean:.4g}", **line})
    ax.set(xlabel="rings, in order of radius", ylabel="radius", ylim=limits)
    if few:
        names = ("".join(c if c.isprintable() else " " for c in str(name)) for name in rings.index)
        short = [name if len(name) <= 16 else f"{name[:7]}…{name[-8:]}" for name in names]
        ax.set_xticks(rings["place"], short, rotation=90, parse_math=False, usetex=False)
    ax.legend(loc="upper left")
    return ax
