"""A file or a pipe, plain or gzipped, as blocks of text within stated limits."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

FileName: TypeAlias = str | os.PathLike[str]
Origin: TypeAlias = FileName | None

STANDARD_STREAM = "-"
MAX_LINES = 200_000_000
MAX_LINE_BYTES = 2**20  # also the size of a block, so that only a block's last line can be longer
MAX_BYTES = 2**35  # after decompression

_LISTED = 30  # names in a message: enough for the chromosomes of most genomes
_NOT_TEXT = "not UTF-8 text; save it as plain text or CSV in UTF-8"
# Formats that are no tables of text, by how they start, each with what to do.
_FOREIGN = {
    rb"\xff\xfe|\xfe\xff": _NOT_TEXT,
    rb"# \.PCD|VERSION 0?\.7\s+FIELDS": "PCD; convert it to PLY, as pcl_pcd2ply does",
    rb"LASF|ASTM-E57": "LAS or E57; export its points as PLY or as text",
    rb"# vtk DataFile|C?N?OFF\r?\n": "VTK or OFF; export its points as PLY or as text",
    rb"BAM\x01|CRAM[\x01-\x04]": "BAM or CRAM; convert it with bedtools bamtobed",
    rb"##fileformat=VCF": "VCF; write its positions as BED",
    rb"\xeb\xf2\x89\x87": "bigBed; convert it with bigBedToBed",
    rb"\x26\xfc\x8f\x88|(.*\n)?\w+Step chrom=": "a track of values; give the intervals behind it",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a workbook or a zip archive; save or unpack it as CSV",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "bzip2, xz or zstd; unpack it, as through a pipe",
    rb"\x89HDF|PAR1\x15|\x93NUMPY": "HDF5, Parquet or NumPy's format; load it in Python",
}


class FileError(ValueError):
    """A fault in a file. The message names the file, the line if there is one, and the cause.

    If an option can settle the matter, the message ends with its name. A data frame has no path.
    """

    def __init__(
        self, path: Origin, cause: str, line: int | None = None, option: str | None = None
    ) -> None:
        super().__init__(path, cause, line, option)

    def __str__(self) -> str:
        path, cause, line, option = self.args
        name, unit = ("the table", "row") if path is None else (shown(path), "line")
        place = name if line is None else f"{name}, {unit} {line}"
        return f"{place}: {cause} (use {option})" if option else f"{place}: {cause}"


def shown(path: FileName) -> str:
    """A file's name for a message."""
    return "standard input" if path == STANDARD_STREAM else str(path)


def listing(names: Iterable[object]) -> str:
    """Names for a message, cut short if there are many."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - _LISTED} more" if len(quoted) > _LISTED else ""
    return ", ".join(quoted[:_LISTED]) + rest


def excerpt(value: object) -> str:
    """Enough of a field for its owner to find it."""
    return repr(str(value)[:40])


@contextmanager
def opened(path: FileName, foreign: Mapping[bytes, str] = _FOREIGN) -> Iterator[Any]:
    """The text after decompression. Its `buffer` has the bytes, of which `peek` shows some."""
    try:
        is_stream = path == STANDARD_STREAM
        with open(sys.stdin.fileno() if is_stream else path, "rb", closefd=not is_stream) as source:
            file: Any = io.BufferedReader(source)  # a second buffer waits for a slow pipe
            if file.peek().startswith(b"\x1f\x8b"):
                file = io.BufferedReader(gzip.GzipFile(fileobj=file, mode="rb"))
            for mark, advice in foreign.items():
                if re.match(mark, file.peek()):
                    raise FileError(path, f"is {advice}")
            # A stray byte, such as a Latin-1 unit in a header, stays visible as an escape.
            with io.TextIOWrapper(file, "utf-8-sig", "backslashreplace") as stream:
                yield stream
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise FileError(path, f"cannot be read ({cause})") from None


def blocks(stream: io.TextIOWrapper, path: FileName) -> Iterator[tuple[int, str]]:
    """Whole lines, with the number of the first, in blocks that grow to about a megabyte."""
    first = 1
    size = 0
    while text := stream.read(min(2**14 + 8 * size, MAX_LINE_BYTES)):
        text += stream.readline(MAX_LINE_BYTES + 1)
        if '"' in text and text.count('"') % 2:  # a quoted cell may go on in the next lines
            text += _through_next_quote(stream)
        text = text.removesuffix("\n")
        last = first + text.count("\n")
        size += len(text)
        if "\0" in text:
            line = first + text.count("\n", 0, text.index("\0"))
            cause = "holds a NUL byte; if the rows end here, delete this line and all below it"
            raise FileError(path, cause if line > 1 else f"is {_NOT_TEXT}", line)
        if len(text) - text.rfind("\n") - 1 > MAX_LINE_BYTES:
            raise FileError(path, f"is longer than the limit of {MAX_LINE_BYTES:,} bytes", last)
        if last > MAX_LINES:
            raise FileError(path, f"has more than the limit of {MAX_LINES:,} lines")
        if size > MAX_BYTES:
            raise FileError(path, f"holds more than the limit of {MAX_BYTES:,} bytes")
        yield first, text
        first = last + 1


def _through_next_quote(stream: io.TextIOWrapper) -> str:
    """Lines up to one that closes a quote, or a block of them if none does."""
    rest = io.StringIO()
    while rest.tell() < MAX_LINE_BYTES and (line := stream.readline(MAX_LINE_BYTES + 1)):
        rest.write(line)
        if line.count('"') % 2:
            break
    return rest.getvalue()
