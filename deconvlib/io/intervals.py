"""Read genomic intervals: BED and its relatives, GFF and GTF, and tables with a header."""

import itertools
import re
import sys
from collections.abc import Iterable, Iterator

import pandas as pd

from deconvlib.io.text import FileError, FileName, listing, numbered_lines, split

_NAMES = {
    "chrom": ("chrom", "chr", "chromosome", "seqname", "seqnames", "seqid", "contig"),
    "start": ("start", "chromstart", "txstart", "begin"),
    "end": ("end", "chromend", "txend", "stop"),
    "strand": ("strand",),
    "summit": ("summit", "abssummit"),
    "peak": ("peak",),  # narrowPeak's name for the summit's offset from the start
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names}
_STRANDS = {"1": "+", "+1": "+", "-1": "-", "\N{MINUS SIGN}": "-", "*": ".", "?": ".", "": "."}
_BED = {"chrom": 0, "start": 1, "end": 2, "strand": 5}
_GFF = {"chrom": 0, "type": 2, "start": 3, "end": 4, "strand": 6}
# Not 12.000, which is twelve thousand in some countries.
_WHOLE = r"[+-]?(?:[0-9]{1,15}|[0-9]{1,3}(?:,[0-9]{3}){1,4})(?:[.,]0{1,2}|\.0{4,})?"
_NUMERIC = re.compile(r"[-+]?[0-9.][0-9.,eE+-]*")
_CHUNK = 50_000  # rows held as text at a time
_LOOKAHEAD = 50  # lines in which to look for a header


def read_intervals(source: FileName | pd.DataFrame, *, feature: str | None = None) -> pd.DataFrame:
    """Read intervals as a table of chrom, start and end, counted from zero with the end left out.

    `strand` and `summit` are added where the file has them. A summit is a position on the
    chromosome, or NaN for a row that has none. A GFF or GTF file that mixes types needs `feature`:
    one type, or "all". `source` may also be a data frame, such as bioframe's or pyranges'.

    >>> read_intervals(pd.DataFrame({"Chromosome": ["1"], "Start": [0], "End": [5]}))
      chrom  start  end
    0     1      0    5
    """
    if isinstance(source, pd.DataFrame):
        if not (columns := _header_columns(map(str, source.columns))):
            present = listing(source.columns)
            raise ValueError(f"the table needs chrom, start and end, but has {present}")
        table = pd.DataFrame({role: source.iloc[:, j].to_numpy() for role, j in columns.items()})
        return _checked(table, _Place(None))

    table, place = _read_fields(source), _Place(source)
    if "type" not in table:
        if feature is not None:
            raise FileError(source, "a feature type applies to GFF and GTF files only")
        return _checked(table, place)
    types = sorted(table["type"].unique())
    if feature not in (*types, "all") and (feature or len(types) > 1):
        raise FileError(source, f"choose one feature type, or 'all'; it has {listing(types)}")
    return _checked(table[table["type"] == feature] if feature in types else table, place, origin=1)


def _header_columns(fields: Iterable[str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for position, name in enumerate(fields):
        if role := _ROLES.get(re.sub(r"\(.*\)|[^a-z]", "", name.lower())):
            columns.setdefault(role, position)
    return columns if columns.keys() >= {"chrom", "start", "end"} else {}


def _separator(line: str) -> str | None:
    """Tabs, semicolons or commas if they make three fields and a name; otherwise blanks."""
    for separator in "\t;,":
        fields = line.split(separator, 3)
        if len(fields) > 2 and len(" ".join(fields[:3]).split()) <= 3:
            return separator
    return None


def _is_data(fields: list[str], columns: dict[str, int]) -> bool:
    ends = columns["start"], columns["end"]
    return len(fields) > max(ends) and all(_NUMERIC.fullmatch(fields[j]) for j in ends)


def _is_remark(line: str) -> bool:
    line = line.lstrip(' \t"')
    if line.startswith(("track", "browser")):
        return bool(re.match(r"(track|browser)\b", line)) and not _is_data(line.split(), _BED)
    return line.startswith("#")


def _layout(head: list[tuple[int, str]], path: FileName) -> tuple[dict[str, int], str, int]:
    """The columns, the separator that a header fixes (or ""), and the header's line number."""
    for number, line in head:
        fields = split(line, _separator(line))
        if not _is_remark(line) and (_is_data(fields, _BED) or _is_data(split(line, "\t"), _GFF)):
            if not _is_data(fields, _BED) or re.search(r"\.g[tf]f3?\b", str(path).lower()[-9:]):
                return _GFF, "\t", 0
            named = re.search(r"narrowpeak(\.b?gz)?$", str(path).lower())
            shaped = len(fields) == 10 and all(map(_NUMERIC.fullmatch, fields[6:]))
            return _BED | {"peak": 9} if shaped or (named and len(fields) > 9) else _BED, "", 0
        for separator in ("\t", ";", ",", None):
            names = split(line.lstrip("# "), separator)
            # A comment is a header only if it holds names alone, and not a sentence about them.
            if (columns := _header_columns(names)) and (separator or columns["chrom"] == 0):
                return columns, separator or " ", number
    return _BED, "", 0


def _read_fields(path: FileName) -> pd.DataFrame:
    """The fields that matter, indexed by line number."""
    lines: Iterator[tuple[int, str]] = numbered_lines(path)
    head, content = [], 0
    while content < _LOOKAHEAD and (entry := next(lines, None)):
        head.append(entry)
        content += not _is_remark(entry[1])
    columns, fixed, header = _layout(head, path)
    rows = _rows(itertools.chain(head, lines), columns, fixed, header)
    whole, chunks = _Place(path).whole_numbers, []
    while chunk := dict(itertools.islice(rows, _CHUNK)):
        table = pd.DataFrame(list(chunk.values()), list(chunk), list(columns), dtype=object)
        chunks.append(table.assign(start=whole(table["start"]), end=whole(table["end"])))
    if not chunks:
        raise FileError(path, "holds no intervals")
    return pd.concat(chunks)


def _rows(
    lines: Iterable[tuple[int, str]], columns: dict[str, int], fixed: str, header: int
) -> Iterator[tuple[int, tuple[str, ...]]]:
    positions = list(columns.values())
    for number, line in lines:
        if columns is _GFF and line.startswith(("##FASTA", ">")):
            return
        if number <= header or _is_remark(line):
            continue
        fields = split(line, (fixed.strip(" ") or None) if fixed else _separator(line))
        if not _is_data(fields, columns) and _header_columns(fields) == columns:
            continue  # the header again, where files were joined
        fields += [""] * (max(positions) + 1 - len(fields))
        yield number, tuple(sys.intern(fields[j]) for j in positions)


class _Place:
    """Raises errors that name a line of a file, or a row of a data frame."""

    def __init__(self, path: FileName | None) -> None:
        self.path = path

    def fail(self, cause: str, row: int | None = None) -> None:
        if self.path is not None:
            raise FileError(self.path, cause, row)
        raise ValueError(f"the table: {cause}" if row is None else f"the table, row {row}: {cause}")

    def require(self, holds: pd.Series, values: pd.Series, cause: str) -> None:
        if not holds.all():
            row = int(holds.idxmin())
            self.fail(f"{cause}, but is {str(values[row])[:40]!r}", row)

    def whole_numbers(self, column: pd.Series) -> pd.Series:
        if pd.api.types.is_integer_dtype(column):
            return column.astype("int64")
        text = column.astype(str).fillna("")
        rule = f"{column.name} must be a whole number written in full"
        self.require(text.str.fullmatch(_WHOLE), column, rule)
        return text.str.replace(r"[.,]0{1,2}$|\.0+$|,", "", regex=True).astype("int64")


def _checked(table: pd.DataFrame, place: _Place, *, origin: int = 0) -> pd.DataFrame:
    if table.empty:
        place.fail("holds no intervals")
    start, end = place.whole_numbers(table["start"]), place.whole_numbers(table["end"])
    chrom = table["chrom"].astype(str)
    is_word = table["chrom"].notna() & chrom.str.fullmatch(r"\S+")
    place.require(is_word, chrom, "the chromosome's name must be one word")
    place.require(~chrom.str.fullmatch("total|sum", case=False), chrom, "a row must be an interval")
    place.require(start >= origin, start, f"start must be at least {origin}")
    place.require(end >= start, end, "end must not come before start")
    result = pd.DataFrame({"chrom": chrom, "start": start - origin, "end": end})
    if "strand" in table and (strand := _strands(table["strand"], place)) is not None:
        result["strand"] = strand
    if name := next((name for name in ("summit", "peak") if name in table), None):
        summit = _summits(table[name], start, end, place)
        if summit is not None and summit.notna().any():
            result["summit"] = summit if summit.hasnans else summit.astype("int64")
    return result.reset_index(drop=True)


def _strands(column: pd.Series, place: _Place) -> pd.Series | None:
    """None if it holds no strands: a BED file's sixth column may be anything, such as all ones."""
    written = column.astype(str).where(column.notna(), "")
    strand = written.replace(_STRANDS)
    if not written.isin(["+", "-"]).any() and not {"-"} <= set(strand) <= set("+-."):
        return None
    place.require(strand.isin(["+", "-", "."]), written, "strand must be +, - or .")
    return strand


def _summits(
    column: pd.Series, start: pd.Series, end: pd.Series, place: _Place
) -> pd.Series | None:
    """Positions on the chromosome, or None for a column called "peak" that holds names."""
    written = column.astype(object).where(column.notna(), "").replace(["", ".", "NA"], "-1")
    if column.name == "peak" and not written.astype(str).str.fullmatch(_WHOLE).any():
        return None
    summit = place.whole_numbers(written).where(lambda value: value != -1)
    if column.name == "peak" or ((summit < start).any() and not (summit > end - start).any()):
        summit += start  # they are offsets
    inside = summit.isna() | summit.between(start, end)
    place.require(inside, written, "the summit must lie in its interval")
    return summit


def read_sizes(path: FileName) -> dict[str, int]:
    """Read each chromosome's name and length from the first two columns of a .sizes or .fai file.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "hg19.sizes")
    ...     _ = path.write_text("chr16 90354753")
    ...     read_sizes(path)
    {'chr16': 90354753}
    """
    lines = {number: line for number, line in numbered_lines(path) if not _is_remark(line)}
    rows = [[*re.split(r"[\s,;]+", line.strip()), ""][:2] for line in lines.values()]
    table = pd.DataFrame(rows, list(lines), ["chrom", "length"], dtype=object)
    table, place = table[~table["chrom"].str.lower().isin(_NAMES["chrom"])], _Place(path)
    if table.empty:
        place.fail("holds no chromosome lengths")
    lengths = place.whole_numbers(table["length"])
    place.require(lengths > 0, lengths, "length must be positive")
    first = lengths.groupby(table["chrom"]).transform("first")
    place.require(lengths == first, lengths, "a chromosome must have one length")
    return dict(zip(table["chrom"], lengths.tolist(), strict=True))
