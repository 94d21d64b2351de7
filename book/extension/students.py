"""With DECONVLIB_STUDENTS set, leave every solution out of the pages and the notebooks."""

import os
import re

from sphinx.application import Sphinx

_SOLUTION = re.compile(
    r"^:::+\{solution-start\}.*?^:::+\{solution-end\}\n:::+$"
    r"(?:\s+```\{code-cell\} \w+\n:tags: \[remove-cell\]\n.*?^```$)?",  # its checks, if they follow
    re.M | re.S,
)
_ANSWERS = re.compile(r"^::::\{admonition\} Answers for the teacher$.*?^::::$", re.M | re.S)


def for_readers(text: str) -> str:
    """A chapter's source as this build should show it."""
    if not os.environ.get("DECONVLIB_STUDENTS"):
        return text
    return _ANSWERS.sub("", _SOLUTION.sub("", text))


def _on_source_read(app: Sphinx, page: str, source: list[str]) -> None:
    source[0] = for_readers(source[0])


def setup(app: Sphinx) -> None:
    # Sphinx reads every page again when a setting of this kind changes.
    app.add_config_value("for_students", bool(os.environ.get("DECONVLIB_STUDENTS")), "env")
    app.connect("source-read", _on_source_read)
