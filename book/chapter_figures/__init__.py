"""The figure code of the chapters, a module for each. This file holds what they share."""

import os
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from cycler import cycler

from deconvlib.style import COLORS

WIDTH = 7.2  # inches: the column of text
FULL = bool(os.environ.get("DECONVLIB_FULL"))

pd.set_option("display.max_colwidth", None)  # a table's notes are there to be read
plt.rcParams.update(
    {
        "axes.prop_cycle": cycler(
            color=[COLORS[role] for role in COLORS if role not in ("truth", "data")]
        ),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 10,
        "figure.dpi": 110,
        "figure.figsize": (WIDTH, 3.2),
        "font.size": 10,
        "legend.fontsize": 9,
        "legend.frameon": False,
    }
)


def panels(rows: int = 1, columns: int = 1, *, height: float = 3.2, **options: Any) -> Any:
    """A figure as wide as the text, and its axes."""
    return plt.subplots(rows, columns, figsize=(WIDTH, height), layout="constrained", **options)


def replicates(quick: int, full: int) -> int:
    """How many samples a study draws: `full` when DECONVLIB_FULL is set."""
    return full if FULL else quick


def power_of_ten(power: int) -> str:
    """Such as 10⁻³, for a table."""
    return "10" + str(power).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))


def numbers(**texts: object) -> None:
    """Make formatted results available to the prose, as {glue:text}`name`."""
    from myst_nb import glue  # a downloaded notebook has no such calls, and need not load it

    for name, text in texts.items():
        glue(name, str(text), display=False)


def book_text(name: str) -> str:
    """A file of the book. In a downloaded notebook, each call is replaced by the text itself."""
    return (Path(__file__).parents[1] / name).read_text(encoding="utf-8")
