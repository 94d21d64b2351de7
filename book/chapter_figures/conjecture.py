"""The figure for "Checking a conjecture"."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from chapter_figures import panels
from deconvlib.claims.balls import Ball
from deconvlib.style import COLORS
from deconvlib.widgets import Control, explore

START = 2
END = 6
COUNTS = [8, 16, 32, 64, 128]


def enclosures(sides: Callable, count: int) -> np.ndarray:
    """The ends of the ball for the larger side less the smaller, on each of `count` pieces."""
    ends = []
    for low, high in pairwise(np.linspace(START, END, count + 1)):
        smaller, larger = sides(Ball.between(low, high))
        ball = (larger - smaller).enclosure
        ends.append([float(ball.lower()), float(ball.upper())])
    return np.array(ends)


def pieces_widget(sides: Callable) -> None:
    """The enclosures as boxes round the curve."""
    x = np.linspace(START, END, 400)
    smaller, larger = sides(x)
    widest = enclosures(sides, COUNTS[0])
    limits = (min(widest.min(), 0) - 0.03, widest.max() + 0.03)

    def draw(count: int) -> Figure:
        low, high = enclosures(sides, count).T
        starts, width = np.linspace(START, END, count, endpoint=False, retstep=True)
        figure, ax = panels()
        for chosen, role, label in (
            (low >= 0, "oracle", "proved"),
            (low < 0, "accent", "too wide"),
        ):
            if chosen.any():
                look = {"color": COLORS[role], "edgecolor": "white", "linewidth": 0.4}
                heights = (high - low)[chosen]
                ax.bar(
                    starts[chosen], heights, width, low[chosen], align="edge", label=label, **look
                )
        ax.plot(x, larger - smaller, color=COLORS["truth"], label="the difference")
        ax.axhline(0, color=COLORS["data"], linewidth=0.8)
        ax.set(xlabel="x", ylabel="larger side − smaller side", ylim=limits)
        ax.set_title(f"{np.sum(low >= 0)} of {count} pieces proved")
        ax.legend(loc="upper left", ncols=3, frameon=True, edgecolor="none", framealpha=1)
        return figure

    explore(
        draw,
        alt="A curve above zero, covered by a row of boxes that get tighter as they get narrower.",
        count=Control("pieces", COUNTS, 16),
    )
