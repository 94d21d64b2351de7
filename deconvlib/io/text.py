"""The lines of a text file, plain or gzipped, within stated limits."""

import csv
import gzip
import io
import os
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, TypeAlias

FileName: TypeAlias = str | os.PathLike[str]

MAX_LINES = 20_000_000
MAX_LINE_BYTES = 2**20
MAX_BYTES = 2**31  # after decompression


class FileError(ValueError):
    """A fault in a file. The message names the file, the line if there is one, and the cause."""

    def __init__(self, path: FileName, cause: str, line: int | None = None) -> None:
        super().__init__(path, cause, line)

    def __str__(self) -> str:
        path, cause, line = self.args
        return f"{path}, line {line}: {cause}" if line else f"{path}: {cause}"


def numbered_lines(path: FileName) -> Iterator[tuple[int, str]]:
    """Each line that holds more than blanks and separators, with its number."""
    try:
        if Path(path).exists() and not Path(path).is_file():
            raise FileError(path, "is not a regular file")
        with _open(path) as file:
            _check_limits(file, path)
        # A stray byte, such as a Latin-1 unit in a header, stays visible as an escape.
        with io.TextIOWrapper(_open(path), "utf-8-sig", "backslashreplace") as text:
            for number, line in enumerate(text, 1):
                if line.strip(' \t\n,;"\xa0'):
                    yield number, line.rstrip("\n")
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise FileError(path, f"cannot be read ({cause})") from None


def split(line: str, separator: str | None) -> list[str]:
    """The fields of a line, without quotes or padding. None splits at runs of blanks."""
    if '"' not in line or len(line) >= csv.field_size_limit():
        return [field.strip() for field in line.split(separator)]
    line = line if separator else " ".join(line.split())
    fields = next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True))
    return [field.strip() for field in fields]


def listing(names: Iterable[object]) -> str:
    """Names for a message, cut short if there are many."""
    quoted = [repr(name) for name in names]
    return ", ".join(quoted[:30]) + (f" and {len(quoted) - 30} more" if len(quoted) > 30 else "")


def _open(path: FileName) -> IO[bytes]:
    with open(path, "rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else open(path, "rb")  # type: ignore[return-value]


def _check_limits(file: IO[bytes], path: FileName) -> None:
    """One fast pass in constant memory, so that an oversized file is refused before any parsing."""
    size = lines = unfinished = 0
    while block := file.read(MAX_LINE_BYTES):
        if b"\0" in block:
            raise FileError(path, "is not UTF-8 text; save it as plain text or CSV in UTF-8")
        end = b"\n" if b"\n" in block else b"\r"
        first, last = block.find(end), block.rfind(end)
        if unfinished + (len(block) if first < 0 else first) > MAX_LINE_BYTES:
            cause = f"is longer than the limit of {MAX_LINE_BYTES:,} bytes"
            raise FileError(path, cause, lines + 1)
        unfinished = unfinished + len(block) if last < 0 else len(block) - last - 1
        size, lines = size + len(block), lines + block.count(end)
        if lines > MAX_LINES:
            raise FileError(path, f"has more than the limit of {MAX_LINES:,} lines")
        if size > MAX_BYTES:
            raise FileError(path, f"holds more than the limit of {MAX_BYTES:,} bytes")
