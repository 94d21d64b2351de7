"""What ``deconvlib sphere`` prints: one fit or a study of many, as text or as JSON."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import numpy as np

from deconvlib.sphere.recommended.summary import decimals, named, with_interval

if TYPE_CHECKING:
    from deconvlib.sphere import SphereFit, SphereStudy


def fit_json(fit: SphereFit) -> str:
    """One object. A value that is unbounded or unknown is null."""
    report = {
        "radius": fit.radius,
        "center": _plain(fit.center),
        "normal": None if fit.normal is None else _plain(fit.normal),
        "radius_se": _plain(fit.radius_se),
        "radius_interval": _plain(fit.radius_interval()),
        "center_interval": _plain(np.transpose(fit.center_interval())),
        "method": fit.method,
        "converged": fit.converged,
        "independent": fit.independent,
        "noise_sd": _plain(fit.noise_sd),
        "round_noise": fit.round_noise,
        "clutter": fit.clutter,
        "misfit": {
            "large": fit.misfit.large,
            "unresolved": fit.misfit.unresolved,
            "not_one_sphere": fit.misfit.not_one_sphere,
            "uneven": fit.misfit.uneven,
            "shape": _plain(fit.misfit.shape),
            "correlation": _plain(fit.misfit.correlation),
        },
        "summary": fit.summary(),
    }
    return json.dumps(report, indent=2)


def study_json(study: SphereStudy) -> str:
    """The pooled figures, and under "rings" an object for each label."""
    report = {
        "radius": study.radius,
        "radius_interval": _plain(study.radius_interval()),
        "spread": _plain(study.spread),
        "converged": study.converged,
        "rings": [_ring_json(row) for row in study.table.reset_index().to_dict("records")],
    }
    return json.dumps(report, indent=2)


def _ring_json(row: dict[Any, Any]) -> dict[str, Any]:
    def vector(prefix: str) -> Any:
        values = [value for name, value in row.items() if name.startswith(prefix)]
        return _plain(values) if np.isfinite(values).any() else None

    fitted = bool(row["method"])
    return {
        "label": row["label"],
        "points": row["points"],
        "radius": _plain(row["radius"]),
        "center": vector("center_"),
        "normal": vector("normal_"),
        "radius_se": _plain(row["radius_se"]),
        "radius_interval": _plain([row["low"], row["high"]]) if fitted else None,
        "method": row["method"] or None,
        "converged": row["converged"] if fitted else None,
        "noise_sd": _plain(row["noise_sd"]),
        "clutter": _plain(row["clutter"]),
        "misfit": row["misfit"] if fitted else None,
        "weight": row["weight"],
        "left_out": row["left_out"] or None,
    }


def study_text(study: SphereStudy) -> str:
    """A line for each ring, and then the pooled figures, where a long run leaves them in sight."""
    table = study.table
    low, high = study.radius_interval()
    count = int((table["weight"] > 0).sum())
    typical_error = table["radius_se"].median()
    places = decimals(min((high - low) / 4, typical_error), study.radius)
    lines = {
        "rings": f"{count} of {len(table)} count in the mean",
        "mean radius": with_interval(places, study.radius, low, high),
        "spread": f"{study.spread:.3g}  (between rings, beyond their own errors)",
    }
    if count < 2:
        lines["spread"] = "unknown"
    if not np.isfinite(high):
        lines["rings"] += ", too few to bound it"
    return f"{_ring_lines(study, decimals(typical_error, study.radius))}\n\n{named(lines.items())}"


def _ring_lines(study: SphereStudy, places: int) -> str:
    numbers = ["radius", "low", "high", *study.table.filter(like="center_")]
    rows = [["label", "points", *(name.replace("center_", "centre_") for name in numbers)]]
    remarks = ["remark"]
    for row in study.table.reset_index().to_dict("records"):
        label = row["label"] if row["label"].isprintable() else repr(row["label"])
        values = [f"{row[name]:.{places}f}" if row["method"] else "-" for name in numbers]
        rows.append([label, str(row["points"]), *values])
        remarks.append(_remark(row))
    # A rare long cell, such as a wild ring's limit, pushes its own line and no other.
    widths = np.quantile([list(map(len, row)) for row in rows], 0.95, axis=0, method="higher")
    widths = np.maximum(widths, list(map(len, rows[0])))
    return "\n".join(
        "  ".join([*map(str.rjust, row, widths), remark]).rstrip()
        for row, remark in zip(rows, remarks, strict=True)
    )


def _remark(row: dict[Any, Any]) -> str:
    if row["left_out"]:
        return f"left out; {row['left_out']}"
    return "; ".join(["large misfit"] * row["misfit"] + ["not converged"] * (not row["converged"]))


def _plain(values: Any) -> Any:
    return np.where(np.isfinite(values), values, np.array(None)).tolist()
