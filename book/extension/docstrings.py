"""Docstrings and signatures as the API page shows them."""

import re
import textwrap

from sphinx.application import Sphinx


def _display(match: re.Match[str]) -> str:
    return "\n.. math::\n\n" + textwrap.indent(match[1], "   ") + "\n"


def _convert(
    app: Sphinx, what: str, name: str, obj: object, options: object, lines: list[str]
) -> None:
    """The library writes maths between dollar signs, as the chapters do. Autodoc does not."""
    text = re.sub(r"\$\$(.+?)\$\$", _display, "\n".join(lines), flags=re.S)
    text = re.sub(r"(?<![`:])`([^`]+)`(?!`)", r"``\1``", text)
    lines[:] = re.sub(r"\$([^$]+)\$", r":math:`\1`", text).split("\n")


def _public_signature(
    app: Sphinx, what: str, name: str, obj: object, options: object, signature: str, returns: str
) -> tuple[str, str] | None:
    """Leave out a result's private fields, and give a default function by its name."""
    if not signature:
        return None
    public = re.sub(r", _\w+(=[^,)]*)?", "", signature)
    return re.sub(r"<function (\w+)>", r"\1", public), returns


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-signature", _public_signature)
    app.connect("autodoc-process-docstring", _convert, priority=100)
