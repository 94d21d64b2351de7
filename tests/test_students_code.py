"""The students' copy must run without the solutions."""

import ast
import re
from pathlib import Path

import pytest

from book.extension.students import for_readers

BOOK = Path(__file__).parents[1] / "book"
CELL = re.compile(
    r"^```\{code-cell\}.*?\n(?:---\n.*?\n---\n|(?::[^\n]*\n)*)(.*?)^```$", re.M | re.S
)


def bound_and_read(text):
    bound, read = set(), set()
    for node in ast.walk(ast.parse("\n".join(CELL.findall(text)))):
        if isinstance(node, ast.Name):
            (read if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name)
        elif isinstance(node, ast.arg):
            bound.add(node.arg)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            bound.add(node.name)
    return bound, read


@pytest.mark.parametrize("path", sorted(BOOK.glob("*.md")), ids=lambda path: path.stem)
def test_no_cell_needs_a_name_from_a_solution(monkeypatch, path):
    text = path.read_text(encoding="utf-8")
    monkeypatch.setenv("DECONVLIB_STUDENTS", "1")
    everything, _ = bound_and_read(text)
    kept, read = bound_and_read(for_readers(text))
    assert read & (everything - kept) == set()
