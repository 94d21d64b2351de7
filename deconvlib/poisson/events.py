"""The observed events, checked once for every estimator of part I.

``edges`` says what the window means:

- ``"view"``: the window is where we look. Events may lie outside it and all of them were kept.
- ``"support"``: the intensity is zero outside the window, as beyond the ends of a chromosome.
- ``"cut"``: the intensity goes on, but only the events with $Y_i$ in the window were kept.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from deconvlib._arrays import Array, finite_array, one_of, ordered_pair, positive_number, require

Edges: TypeAlias = Literal["view", "support", "cut"]
_ROUNDING = 1e-9  # of the window: how far past its end a change of unit may push an event
_SAME = 1e-6  # half-widths found as (end - start) / 2 far from the origin agree only so well


@dataclass(frozen=True, eq=False)
class Events:
    """Midpoints `y`, their half-width (one, or one each), the window and its meaning, and n."""

    y: Array = field(repr=False)
    half_width: Array = field(repr=False)
    window: tuple[float, float]
    edges: Edges
    n: float
    counts: Array | None = field(default=None, repr=False)  # of each row, if not 1


def checked_events(
    y: ArrayLike, half_width: ArrayLike, window: ArrayLike | None, edges: Edges, n: float
) -> Events:
    """Validate the arguments that the estimators share, and fill in the default window."""
    y = _column(np.atleast_1d(_positions(y, "y")))
    a = _column(_positions(half_width, "half_width"))
    if y.ndim != 1:
        raise ValueError(f"y must hold one position per event, but has shape {y.shape}")
    if y.size == 0:
        raise ValueError("y holds no events")
    if a.ndim and a.shape != y.shape:
        raise ValueError(f"half_width must be one number or {y.size}, but has shape {a.shape}")
    require(a >= 0, a, "half_width must not be negative")
    one_of(edges, get_args(Edges), "edges")

    if window is not None:
        low, high = ordered_pair(window, "window")
    elif edges != "view":
        raise ValueError(f"edges={edges!r} needs the window to be given")
    else:
        low, high = span(y, a)
        if low == high:
            raise ValueError(f"every event is at exactly {low}, so a window must be given")
    if edges != "view":
        reach = _ROUNDING * (high - low) + (a if edges == "support" else 0)
        verb = "reach" if edges == "support" else "lie in"
        inside = (y >= low - reach) & (y <= high + reach)
        require(inside, y, f"with edges={edges!r}, y must {verb} the window ({low:g}, {high:g})")
    return Events(y, a, (low, high), edges, positive_number(n, "n"))


def counted(events: Events, counts: ArrayLike) -> tuple[Events, Array]:
    """The events of the rows that have any, and which rows those are. The window stays."""
    counts = _column(finite_array(counts, "counts"))
    if counts.shape != events.y.shape:
        raise ValueError(f"counts must hold {events.y.size} numbers, but has shape {counts.shape}")
    require((counts >= 0) & (counts % 1 == 0), counts, "counts must be whole numbers, 0 or more")
    rows = counts > 0
    if not rows.any():
        raise ValueError("counts holds no events")
    a = events.half_width[rows] if events.half_width.ndim else events.half_width
    return replace(events, y=events.y[rows], half_width=a, counts=counts[rows]), rows


def _positions(values: ArrayLike, name: str) -> Array:
    """Finite numbers. The usual reasons why they are not get a word on what to do."""
    try:
        return finite_array(values, name)
    except ValueError as error:
        advice = ""
        if "must be finite" in str(error):
            advice = (
                ". If that interval is open, close it about as far again beyond all the other "
                "ends, and read the fit only up to those; if it is unknown, drop the row"
            )
        elif re.search("date|time", str(error), re.IGNORECASE):
            advice = ". Turn dates into days with (dates - origin) / pandas.Timedelta(days=1)"
        raise ValueError(f"{error}{advice}") from None


def _column(values: Array) -> Array:
    """A table of one column stands for that column."""
    return values[:, 0] if values.ndim == 2 and values.shape[1] == 1 else values


def span(y: Array, half_width: Array) -> tuple[float, float]:
    """The shortest interval that holds every event's interval."""
    if half_width.ndim == 0:  # spares two passes over the events
        return float(y.min() - half_width), float(y.max() + half_width)
    return float((y - half_width).min()), float((y + half_width).max())


def common_half_width(events: Events) -> float:
    """The one half-width a > 0 that the paper's model asks for."""
    a = float(events.half_width.flat[0])
    if not np.allclose(events.half_width, a, rtol=_SAME, atol=0):
        raise ValueError("half_width must be the same for all events; fit_intensity lets it vary")
    return positive_number(a, "half_width")
