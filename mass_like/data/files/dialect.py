"""How a delimited file is written, decided from its first lines alone."""

import codecs
import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any, BinaryIO

from ...errors import MassLikeError, listing

_HEAD_LINES = 200
_HEAD_CHARACTERS = 200_000  # a wide file is judged on fewer lines, but on at least:
_FEWEST_LINES = 10
_SEPARATORS = "\t;,|"  # of two that fit equally, the earlier is less likely to be part of a value
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_FRACTION = {
    ".": re.compile(r"[-+]?(\d{1,3}(,\d{3})+|[\d\s]*)\.\d+([eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?(\d{1,3}(\.\d{3})+|[\d\s]*),\d+([eE][-+]?\d+)?"),
}


class NoRows(MassLikeError):
    """A file holds a header at most."""


@dataclass(frozen=True)
class Dialect:
    """All that a reader needs to know, whether it takes the file whole or in batches."""

    sep: str
    decimal: str | None  # None if nothing shows it: then 1.234 has a fraction and 1,234 is text
    encoding: str
    na: tuple[str, ...]
    names: tuple[str, ...]  # one for each field of a row; "" for row labels or an empty column
    data_line: int  # how many lines come before the first row of data
    padded: bool  # runs of spaces part the fields, or stand before an opening quote
    longest_line: int


def decide_dialect(
    lines: Iterable[str],
    *,
    sep: str | None = None,
    decimal: str | None = None,
    skip: int = 0,
    header: bool | None = None,
    encoding: str = "utf-8",
    na: str | float | Iterable[str | float] = "NA",
) -> Dialect:
    """The dialect of a file, of whose lines only the first are taken. Options are `read_data`'s.

    >>> dialect = decide_dialect(["group;x\\n", "a;1,5\\n"])
    >>> dialect.sep, dialect.decimal, dialect.names
    (';', ',', ('group', 'x'))
    """
    sep = "\t" if sep in (r"\t", "tab") else sep
    _check_options(sep, decimal, skip)
    head = _head(islice(lines, skip, None))
    if head and (hint := re.fullmatch(r'"?sep=(.)"?\s*', head[0])):  # written for Excel
        sep, head[0] = sep or hint[1], "\n"
    sep = sep or _separator(head)
    records = _records(head, sep)
    if len(records) < (1 if header is False else 2):
        raise NoRows(f"there are no rows of data{f' after line {skip}' if skip else ''}.")

    rows = [fields for _, fields in records]
    if header is False:
        names, data_line = [f"V{j + 1}" for j in range(len(rows[0]))], 0
    else:
        names, data_line, rows = _names(rows), records[0][0], rows[1:]
        _check_names(names, records, skip)
        if header is None:
            _check_header_is_not_data(names, rows)
    return Dialect(
        sep=sep,
        decimal=decimal or _decimal_mark(rows, sep),
        encoding=encoding,
        na=("", *map(str, [na] if isinstance(na, str | int | float) else na)),
        names=tuple(unicodedata.normalize("NFC", name) for name in names),
        data_line=skip + data_line,
        padded=sep == " " or any(f'{sep} "' in line or f'{sep}  "' in line for line in head),
        longest_line=max(map(len, head)),
    )


def text_lines(file: BinaryIO, encoding: str) -> io.TextIOWrapper:
    """The lines of a file, with their own line ends and without a byte-order mark."""
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    return io.TextIOWrapper(file, "utf-8-sig" if is_utf8 else encoding, newline="")


def split_lines(lines: Iterable[str], sep: str, strict: bool = False) -> Any:
    """The standard library's reader, set to ignore the spaces that pad fields."""
    if sep == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=strict)


def _check_options(sep: object, decimal: object, skip: object) -> None:
    if sep is not None and not (isinstance(sep, str) and re.fullmatch(r"[\x01-\t -!#-~]", sep)):
        raise MassLikeError(f"sep must be one ASCII character, such as ';' or ' ', not {sep!r}.")
    if decimal not in (None, ".", ","):
        raise MassLikeError(f"decimal must be '.' or ',', not {decimal!r}.")
    if not isinstance(skip, int) or skip < 0:
        raise MassLikeError(f"skip must be a number of lines, 0 or more, not {skip!r}.")


def _head(lines: Iterable[str]) -> list[str]:
    head, size = [], 0
    for line in islice(lines, _HEAD_LINES):
        head.append(line)
        size += len(line)
        if size > _HEAD_CHARACTERS and len(head) >= _FEWEST_LINES:
            break
    if head and "\0" in head[0]:
        raise MassLikeError(
            "it is not text. If it is UTF-16, give encoding='utf-16-le' (--encoding); "
            "otherwise save it as CSV, Parquet, Excel or .rds."
        )
    return head


def _records(lines: list[str], sep: str) -> list[tuple[int, list[str]]]:
    """The rows that hold anything, each with the number of the line that it ends on."""
    reader = split_lines(lines, sep)
    records = [(reader.line_num, [field.strip() for field in row]) for row in reader]
    return [(line, fields) for line, fields in records if any(fields)]


def _usual_width(rows: Sequence[list[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _separator(lines: list[str]) -> str:
    """The character that cuts most lines into the same number of fields."""

    def fit(sep: str) -> tuple[float, int]:
        try:
            rows = [fields for _, fields in _records(lines, sep)]
        except csv.Error:  # a wide line, uncut, is longer than a field may be
            return 0, 0
        width = _usual_width(rows)
        if width < 2:
            return 0, 0
        # Above rows that start with their label, the header is one field short.
        short_header = len(rows[0]) == width - 1 > 1
        alike = sum(len(row) == width for row in rows) + short_header
        return alike / len(rows), not short_header

    fits = {sep: fit(sep) for sep in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    first_line = next(filter(str.strip, lines), "")
    return " " if best not in first_line and fit(" ")[0] > max(fits[best][0], 0.5) else best


def _names(rows: list[list[str]]) -> list[str]:
    """The header, fitted to rows that start with a label or differ by a closing separator."""
    names, body = rows[0], rows[1:]
    width = _usual_width(body)
    if len(names) > width and not any(names[width:]):
        return names[:width]
    if len(names) == width - 1 and all(len(row) == width for row in body):
        if not any(row[-1] for row in body):
            return [*names, ""]
        labels = [row[0] for row in body]
        if len(set(labels)) == len(labels) and any(map(_NUMBER.fullmatch, body[0])):
            return ["", *names]
    return names


def _check_names(names: list[str], records: list[tuple[int, list[str]]], skip: int) -> None:
    """Refuse a header that leaves columns without a name of their own."""
    rows = [fields for _, fields in records[1:]]
    width = _usual_width(rows)
    used = sorted({j for row in rows if len(row) == width for j, cell in enumerate(row) if cell})
    unnamed = [j for j in used[1:] if j >= len(names) or not names[j]]
    if unnamed:
        full = (
            end
            for (end, _), (_, row) in pairwise(records)
            if len(row) == width and all(row[j] and not _NUMBER.fullmatch(row[j]) for j in used[1:])
        )
        above = next(full, None)
        raise MassLikeError(
            f"line {skip + records[0][0]} ({listing(filter(None, names), 3)}) has no name for "
            f"column {unnamed[0] + 1}. If it is a title above the header, give "
            f"skip={skip + (above or records[0][0])} (--skip). Otherwise name every column, and "
            "check sep (--sep) and that values which hold the separator are in quotes."
        )
    repeated = [name for name, count in Counter(names).items() if name and count > 1]
    if repeated:
        raise MassLikeError(
            f"the header repeats {listing(repeated)}. Give each column its own name; or give "
            "skip (--skip) if the header is further down, or header=False if there is none."
        )


def _check_header_is_not_data(names: list[str], rows: list[list[str]]) -> None:
    """Numbers can be names (years, wavelengths), but then they are in order and the rest differ."""
    columns = list(zip(names, *(row for row in rows if len(row) == len(names)), strict=True))
    numbers = [float(name.replace(",", ".")) for name in names if _NUMBER.fullmatch(name)]
    words = [column for column in columns if column[0] and not _NUMBER.fullmatch(column[0])]
    in_order = sorted(numbers) in (numbers, numbers[::-1])
    if numbers and (all(word in cells for word, *cells in words) if words else not in_order):
        raise MassLikeError(
            f"the first line ({listing(names, 3)}) looks like data, not column names. Give "
            "header=False to name the columns V1, V2, ..., or header=True if these are the names."
        )


def _decimal_mark(rows: list[list[str]], sep: str) -> str | None:
    """The mark that numbers show beyond doubt, unless they show both."""
    telling = [cell for row in rows for cell in row if not _THOUSANDS_OR_DECIMAL.fullmatch(cell)]
    marks = [mark for mark, form in _FRACTION.items() if any(map(form.fullmatch, telling))]
    # Among commas, a quoted "1,2" may as well be a list.
    return marks[0] if len(marks) == 1 and marks[0] != sep else None
