"""Faults that the theme and its extensions put into a page."""

from typing import Any

from docutils import nodes
from sphinx.application import Sphinx


def _drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Jupyter Book always loads Thebe, which we do not use, and declares its constants twice."""
    context["script_files"] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes.get('body')}"
    ]


def _unlink_solution_titles(app: Sphinx, tree: nodes.document, page: str) -> None:
    """A click on a solution's title unfolds it. A link there would also jump to the exercise."""
    for box in tree.findall(
        lambda node: "solution" in getattr(node, "attributes", {}).get("classes", ())
    ):
        for link in list(box[0].findall(nodes.reference)):
            link.parent.replace(link, nodes.Text(link.astext()))


def _title_printed_proofs(app: Sphinx, tree: nodes.document, page: str) -> None:
    """LaTeX gives every box a title bar, which a proof would leave empty."""
    if app.builder.format != "latex":
        return
    for box in tree.findall(nodes.admonition):
        if "proof" in box["classes"] and isinstance(box[0], nodes.paragraph):
            box[0][0] = nodes.Text(box[0][0].astext().removeprefix("Proof. "))
            box.insert(0, nodes.title("", "Proof"))


def setup(app: Sphinx) -> None:
    app.connect("doctree-resolved", _title_printed_proofs)
    app.connect("html-page-context", _drop_thebe, priority=900)
    app.connect("doctree-resolved", _unlink_solution_titles, priority=900)
