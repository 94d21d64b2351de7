"""The entries of the ledger's page."""

import base64
import html
import inspect
import io

import pandas as pd
from IPython.display import Markdown
from matplotlib.figure import Figure
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

import deconvlib as dl
from chapter_figures import WIDTH
from deconvlib.claims import Outcome

SETTINGS = {"kernel": "a kernel", "intensity": "an intensity", "scenario": "a scenario"}


def _text(words: str) -> str:
    """Keep the stars, bars and underscores of a plain-text note from being read as Markdown."""
    return "".join(f"\\{c}" if c in "*_|[]" else c for c in html.escape(words, quote=False))


def picture(outcome: Outcome) -> Figure:
    """The two sides, and beside them those of the counter-example if there is one."""
    drawn = {
        "corrected" if outcome.printed else "within the hypotheses": outcome,
        "as printed": outcome.printed,
        "outside the hypotheses": outcome.outside,
    }
    drawn = {title: part for title, part in drawn.items() if part is not None}
    figure = Figure(figsize=(WIDTH, 3.3))
    # Fixed margins, as a layout engine would double the time that a hundred figures take.
    margins = {"left": 0.13, "right": 0.98, "bottom": 0.17, "top": 0.78, "wspace": 0.4}
    axes = figure.subplots(1, len(drawn), squeeze=False, gridspec_kw=margins)[0]
    for ax, (title, part) in zip(axes, drawn.items(), strict=True):
        part.plot(ax)
        if part.evidence != "rate":  # whose axes may span less than a decade
            ax.minorticks_off()
        ax.tick_params(axis="x", which="minor", labelbottom=False)
        heading = title if len(drawn) > 1 else None
        # Inside the axes, a legend would hide curves or pass for data.
        ax.legend(title=heading, loc="lower center", bbox_to_anchor=(0.5, 1), borderaxespad=0)
    return figure


def _folded(name: str, outcome: Outcome) -> str:
    """The picture and the code, as one block of HTML: no blank line may end it early."""
    figure = picture(outcome)
    image = io.BytesIO()
    figure.savefig(image, format="webp", dpi=100, pil_kwargs={"lossless": True, "method": 1})
    ax = figure.axes[0]
    alt = f"The two sides compared: {ax.get_ylabel()} against {ax.get_xlabel()}.".replace("$", "")
    address = f"data:image/webp;base64,{base64.b64encode(image.getvalue()).decode()}"
    check = dl.claims.CLAIMS[name].check
    before, _, after = inspect.getsource(check).split('"""', 2)  # the docstring is shown above
    source = before.rstrip("r \n") + after
    code = highlight(source, PythonLexer(), HtmlFormatter()).strip().replace("\n", "&#10;")
    return (
        f'<details class="claim" style="margin-bottom: 2.5em"><summary>Picture and code</summary>'
        f'<img loading="lazy" alt="{html.escape(alt)}" src="{address}">{code}</details>'
    )


def _entry(row: pd.Series) -> str:
    takes = " and ".join(SETTINGS[name] for name in dl.claims.CLAIMS[row["claim"]].settings)
    has_tolerance = row["evidence"] in ("identity", "Monte Carlo", "rate")
    tolerance = f" (tolerance {row['tolerance']:.2g})" if has_tolerance else ""
    paragraphs = [
        f'<span id="claim-{row["claim"]}"></span>'
        f"**{row['number']}** · `{row['claim']}` · **{row['verdict']}**",
        row["statement"],
        f"*{row['evidence'][0].upper()}{row['evidence'][1:]}.* {row['compared']} "
        f"Found: {_text(row['note'])}{tolerance}." + (f" It takes {takes}." if takes else ""),
    ]
    if row["evidence"] != "none":
        paragraphs.append(_folded(row["claim"], row["outcome"]))
    return "\n\n".join(paragraphs)


def entries(ledger: pd.DataFrame, *modules: str) -> Markdown:
    """An entry for each claim in these modules: too many words for the cells of a table."""
    homes = ledger["claim"].map(lambda name: dl.claims.CLAIMS[name].check.__module__)
    rows = ledger[homes.str.endswith(modules)]
    return Markdown("\n\n".join(_entry(row) for _, row in rows.iterrows()))


def left_out() -> Markdown:
    """The numbered results that cannot be computed, with the reasons."""
    reasons = dl.claims.NOT_COMPUTABLE.items()
    return Markdown("\n".join(f"- **Paper {p}, {number}.** {why}" for (p, number), why in reasons))
