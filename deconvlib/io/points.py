"""Read points from delimited text, as instruments and spreadsheets save it."""

import itertools
import math
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from deconvlib._arrays import Array
from deconvlib.io.text import FileError, FileName, listing, numbered_lines, split

_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")  # 1,234: thousands, or three decimals?
# A comment starts with a hash, but so does a spreadsheet's error in the first cell.
_REMARK = re.compile(r'\s*"?#(?!N/A|DIV/0|VALUE!|REF!|NUM!|NAME\?|NULL!)')
_NO_COORDINATE = {"", "id", "index", "frame", "intensity", "time", "t"}
_LOOKAHEAD = 500  # lines from which the layout is told

Row = tuple[int, list[str]]


def read_points(path: FileName, *, columns: Sequence[str | int] | None = None) -> Array:
    """Read an array of shape (n, d) from a file split by commas, tabs, semicolons or blanks.

    `columns` are names from the header, in any letter case, or positions counted from 0. They may
    be left out if the file has just two or three columns of numbers.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "ring.csv")
    ...     _ = path.write_text("A ring\\nx;y\\n1,5;2\\n")
    ...     read_points(path)
    array([[1.5, 2. ]])
    """
    return read_point_table(path, columns).to_numpy(copy=True)


def read_point_table(path: FileName, columns: Sequence[str | int] | None) -> pd.DataFrame:
    """As `read_points`, with each column labelled by its name, or its position if it has none."""
    lines = numbered_lines(path)
    head = list(itertools.islice(lines, _LOOKAHEAD))
    remarks = {number for number, line in head if _REMARK.match(line)}
    separator = _separator([line for number, line in head if number not in remarks])
    rows = [
        (number, split(line.lstrip("# ") if number in remarks else line, separator))
        for number, line in head
    ]
    width, numeric = _shape([fields for number, fields in rows if number not in remarks], path)
    preamble = _preamble(rows, remarks, width, numeric)
    names = _names(preamble, width, numeric)
    chosen = _choose(columns, names, numeric, path)

    body = itertools.chain(head[len(preamble) :], lines)
    values = _numbers(_cells(body, separator, names, chosen, path), separator, path)
    points = values.reshape(-1, len(chosen))
    for number, fields in preamble[-1:]:
        if number not in remarks and _is_count(fields) and float(fields[0]) != len(points):
            raise FileError(path, f"announces {fields[0]} points, but {len(points)} follow", number)
    return pd.DataFrame(points, columns=[names[j] or j for j in chosen])


def _cells(
    lines: Iterable[tuple[int, str]],
    separator: str | None,
    names: list[str],
    chosen: list[int],
    path: FileName,
) -> Iterator[tuple[int, str]]:
    """The chosen fields of each row of data, with their line numbers."""
    width = len(names)
    # Between blanks an empty field leaves no trace, so a short row cannot be lined up.
    least = max(chosen) + 1 if separator else width
    for number, line in lines:
        fields = split(line, separator)
        if _REMARK.match(line) or fields == names:
            continue
        if len(fields) < least or any(fields[width:]):
            raise FileError(path, f"has {len(fields)} fields where others have {width}", number)
        for j in chosen:
            if not _NUMBER.fullmatch(fields[j]):
                cause = f"column {names[j] or j!r} must hold a number, but has {fields[j][:40]!r}"
                raise FileError(path, cause, number)
            yield number, fields[j]


def _numbers(cells: Iterable[tuple[int, str]], separator: str | None, path: FileName) -> Array:
    """The cells as floats, provided that any commas in them are plainly decimal marks."""
    values, first_comma, any_point, decimal_comma = array("d"), None, False, separator == ";"
    for number, text in cells:
        if "," in text:
            first_comma = first_comma or (number, text)
            decimal_comma = decimal_comma or not _GROUPED.fullmatch(text)
        any_point = any_point or "." in text
        values.append(float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-")))
        if math.isinf(values[-1]):
            raise FileError(path, f"{text[:40]!r} is too large to represent", number)
    if first_comma and (any_point or not decimal_comma):
        number, text = first_comma
        cause = f"the comma in {text!r} may mark decimals or thousands; use decimal points only"
        raise FileError(path, cause, number)
    return np.array(values)


def _is_count(fields: list[str]) -> bool:
    return fields[0].isdecimal() and not any(fields[1:])


def _separator(lines: list[str]) -> str | None:
    """The first separator under which most lines hold two numbers."""
    for separator in ("\t", ";", None, ","):
        counts = [sum(map(_is_number, split(line, separator))) for line in lines[-50:]]
        fits = (counts and counts[-1] >= 2) or sum(n >= 2 for n in counts) > len(counts) / 2
        # "1, 2, 3" also splits at blanks, into what look like decimals cut short.
        if fits and (separator or not re.search(r",\s|\s,", lines[-1])):
            return separator
    return ","


def _is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def _is_value(text: str) -> bool:
    """A number, or the mark of a missing one."""
    return _is_number(text) or text.lower().lstrip("#+-") in ("nan", "na", "n/a", "inf", "null")


def _shape(rows: list[list[str]], path: FileName) -> tuple[int, list[int]]:
    """The usual number of fields in a row of data, and which of them hold numbers."""
    data = [fields for fields in rows if sum(map(_is_number, fields)) >= 2]
    if not data:
        raise FileError(path, "has no row with two numbers")
    width = Counter(map(len, reversed(data))).most_common(1)[0][0]
    data = [fields for fields in data if len(fields) == width]
    # One number is enough: a column with gaps must raise an error, and not just drop a dimension.
    return width, [j for j in range(width) if any(_is_number(fields[j]) for fields in data)]


def _preamble(rows: list[Row], remarks: set[int], width: int, numeric: list[int]) -> list[Row]:
    """The title, header and count before the data. A faulty first point is none of them."""

    def is_data(number: int, fields: list[str]) -> bool:
        values = sum(_is_value(fields[j]) for j in numeric if j < len(fields))
        if number in remarks or _is_count(fields) or values == 0:
            return False
        return _is_value(fields[0]) or (len(fields) == width and values >= len(numeric) - 1)

    def is_point(number: int, fields: list[str]) -> bool:
        whole = number not in remarks and len(fields) == width
        return whole and all(_is_number(fields[j]) for j in numeric)

    start = next((i for i, row in enumerate(rows) if is_point(*row)), len(rows))
    while start and is_data(*rows[start - 1]):
        start -= 1
    return rows[:start]


def _names(preamble: list[Row], width: int, numeric: list[int]) -> list[str]:
    """The last row before the data that names each column once, or blanks."""
    for _, fields in reversed(preamble):
        names = [*fields, *[""] * width][:width]
        named = [names[j] for j in numeric if names[j]]
        fits = len(fields) > max(numeric) and not any(fields[width:])
        if fits and len(set(named)) == len(named) >= max(2, len(numeric) - 1):
            return names
    return [""] * width


def _choose(
    columns: Sequence[str | int] | None, names: list[str], numeric: list[int], path: FileName
) -> list[int]:
    folded = [name.casefold() for name in names]
    offer = f"it has numbers in {listing(names[j] or j for j in numeric)} (positions count from 0)"
    if columns is None:
        doubtful = any(names) and any(folded[j] in _NO_COORDINATE for j in numeric)
        if len(numeric) > 3 or (len(numeric) == 3 and doubtful):
            raise FileError(path, f"choose the columns that hold the coordinates; {offer}")
        is_xyz = {folded[j] for j in numeric} <= set("xyz")
        return sorted(numeric, key=folded.__getitem__) if is_xyz else numeric
    chosen = []
    for column in [columns] if isinstance(columns, str) else columns:
        key = str(column).strip()
        if isinstance(column, str) and key and (key in names or folded.count(key.casefold()) == 1):
            chosen.append(names.index(key) if key in names else folded.index(key.casefold()))
        elif key.isdecimal() and int(key) < len(names):
            chosen.append(int(key))
        else:
            raise FileError(path, f"has no column {column!r}; {offer}")
    if len(set(chosen)) < max(2, len(chosen)):
        raise FileError(path, f"choose two or more different columns; {offer}")
    return chosen
