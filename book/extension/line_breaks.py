"""Say where a line may break. A browser would start one with the comma after a formula."""

import re

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

_CLOSING = re.compile(r"[.,;:?!)’”]+")
_SHORT_CELL = 14  # characters, as in "at least 0.925"; a phone has room for three such cells
_SHORT_OPTION = 24  # characters of code, a third of a printed line


def _keep_punctuation(formula: nodes.math) -> None:
    parent = formula.parent
    place = parent.index(formula)
    after = formula.next_node(descend=False, siblings=True)
    if isinstance(after, nodes.Text) and (marks := _CLOSING.match(after)):
        together = nodes.inline("", "", formula, nodes.Text(marks[0]), classes=["unbroken"])
        parent[place : place + 2] = [together, nodes.Text(after[marks.end() :])]


def _allow_breaks(code: nodes.literal) -> None:
    first, *others = re.split(r"(?<=\w[._(])(?=[a-zA-Z])", code.astext())
    code[:] = [nodes.Text(first)]
    for part in others:
        code += [nodes.raw("", "<wbr>", format="html"), nodes.Text(part)]


def _mark_cell(cell: nodes.entry) -> None:
    """Keep a short cell on one line, and a long one from shrinking to a word a line."""
    texts = (text for text in cell.findall(nodes.Text) if not isinstance(text.parent, nodes.math))
    if sum(map(len, texts)) > _SHORT_CELL:
        cell["classes"].append("wordy")
        for code in list(cell.findall(nodes.literal)):
            _allow_breaks(code)
    elif not cell.next_node(nodes.math):
        cell["classes"].append("unbroken")


def _mark_breaks(app: Sphinx, tree: nodes.document, page: str) -> None:
    if app.builder.format != "html":
        return
    for cell in list(tree.findall(nodes.entry)):
        if isinstance(cell.parent.parent, nodes.tbody):
            _mark_cell(cell)
    for formula in list(tree.findall(nodes.math)):
        _keep_punctuation(formula)
    for text in list(tree.findall(nodes.Text)):
        if " ± " in text and isinstance(text.parent, nodes.paragraph | nodes.inline):
            joined = text.replace(" ± ", "\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}")
            text.parent.replace(text, nodes.Text(joined))


def _keep_printed_options(app: Sphinx, tree: nodes.document, page: str) -> None:
    """LaTeX would squeeze a column of options, which it cannot break, and print over the next."""
    if app.builder.format != "latex":
        return
    for table in list(tree.findall(nodes.table)):
        rows = table.next_node(nodes.tbody).children
        cells = [row[0] for row in rows]
        if all(c.next_node(nodes.literal) and len(c.astext()) <= _SHORT_OPTION for c in cells):
            columns = addnodes.tabular_col_spec(spec="l" + "L" * (len(rows[0]) - 1))
            table.parent.insert(table.parent.index(table), columns)


def setup(app: Sphinx) -> None:
    app.connect("doctree-resolved", _keep_printed_options)
    app.connect("doctree-resolved", _mark_breaks, priority=950)
