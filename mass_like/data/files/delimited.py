"""Delimited text of a known dialect as a frame, through Arrow's reader."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...errors import MassLikeError, listing, warn
from .cells import doubt_about, is_text, typed
from .dialect import Dialect, decide_dialect, split_lines, text_lines

_BLOCK_BYTES = 2**21
_FEWEST_BLOCK_ROWS = 500  # each block costs something for each column
_TOTAL = r"(?i)^(grand |sub)?(totals?|sum|summe|gesamt)\s*:?$"


def read_delimited(content: bytes, encoding: str = "utf-8", **options: Any) -> pd.DataFrame:
    """A whole CSV file as a frame. The options are those of `decide_dialect`."""
    dialect = decide_dialect(
        text_lines(io.BytesIO(content), encoding), encoding=encoding, **options
    )
    table = Lines(content, dialect).parse()[1]
    if len(table) > 2 and ends_in_totals(table):
        table = typed_table(table.slice(0, len(table) - 1), dialect)
    warn_of_doubts(map(doubt_about, dialect.names, table.columns))
    return as_frame(table, dialect.names, [column.null_count for column in table], len(table))


@dataclass(frozen=True)
class Lines:
    """A whole file, or some whole rows of one that has ``above`` lines before them."""

    content: bytes
    dialect: Dialect
    above: int = 0

    def parse(self, types: Mapping[str, Any] | None = None) -> tuple[pa.Table, pa.Table]:
        """The table as Arrow reads it, and typed in full. Columns are named by position."""
        raw, table = self._tables(types)
        if any(is_text(column) and _any(column, "[\r\n]") for column in table.columns):
            self._check_quotes()
        return raw, table

    def _tables(self, types: Mapping[str, Any] | None) -> tuple[pa.Table, pa.Table]:
        """What Arrow cannot take as it stands is first written out again, plainly."""
        dialect = self.dialect
        options = _arrow_options(dialect, dialect.padded or b'"' in self.content, types)
        if not dialect.padded:
            with suppress(pa.ArrowInvalid):
                raw = pyarrow.csv.read_csv(pa.BufferReader(self.content), **options)
                table = typed_table(raw, dialect)
                undecoded = pa.binary() in table.schema.types
                if not undecoded and not _has_row_of_nulls(table):
                    return raw, table
        plain = self._rewritten() or b"\n"
        options["read_options"].encoding, options["read_options"].skip_rows = "utf-8", 0
        raw = pyarrow.csv.read_csv(pa.BufferReader(plain), **options)
        return raw, typed_table(raw, dialect)

    def _reader(self, strict: bool = False) -> Any:
        lines = text_lines(io.BytesIO(self.content), self.dialect.encoding)
        for _ in range(self.dialect.data_line):
            lines.readline()
        return split_lines(lines, self.dialect.sep, strict)

    def _line_after(self, count: int) -> int:
        return self.above + self.dialect.data_line + count + 1

    def _rewritten(self) -> bytes:
        """The rows without padding or blank lines, each checked for its number of fields."""
        plain, width, sep = io.StringIO(), len(self.dialect.names), self.dialect.sep
        writer, reader, complete = csv.writer(plain, delimiter=sep), self._reader(), 0
        for row in reader:
            if any(map(str.strip, row)):
                if len(row) < width or any(map(str.strip, row[width:])):
                    raise MassLikeError(
                        f"line {self._line_after(complete)} "
                        f"({listing((cell[:30] for cell in row), 3)}) has {len(row)} fields where "
                        f"the header has {width}. Complete or remove the line, and put values "
                        f"that hold {sep!r} in a pair of quotes."
                    )
                writer.writerow(row[:width])
            complete = reader.line_num
        return plain.getvalue().encode()

    def _check_quotes(self) -> None:
        """A value that spans lines may be an open quote that has swallowed the rows below it."""
        reader, complete = self._reader(strict=True), 0
        try:
            for _ in reader:
                complete = reader.line_num
        except csv.Error as error:
            raise MassLikeError(
                f"a quote on line {self._line_after(complete)} is not closed properly ({error}). "
                "Close it, and double any quote inside a quoted value."
            ) from error


def _arrow_options(
    dialect: Dialect, quoted: bool, types: Mapping[str, Any] | None
) -> dict[str, Any]:
    block_size = max(_BLOCK_BYTES, min(_FEWEST_BLOCK_ROWS * dialect.longest_line, 2**30))
    return {
        "read_options": pyarrow.csv.ReadOptions(
            column_names=[str(j) for j in range(len(dialect.names))],
            skip_rows=dialect.data_line,
            encoding=dialect.encoding,
            block_size=block_size,
        ),
        "parse_options": pyarrow.csv.ParseOptions(delimiter=dialect.sep, newlines_in_values=quoted),
        "convert_options": pyarrow.csv.ConvertOptions(
            column_types=types,
            null_values=dialect.na,
            strings_can_be_null=True,
            decimal_point=dialect.decimal or ".",
            true_values=["TRUE"],
            false_values=["FALSE"],
        ),
    }


def _any(column: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(pc.unique(column), pattern)).as_py())


def typed_table(table: pa.Table, dialect: Dialect) -> pa.Table:
    return pa.table([typed(column, dialect) for column in table.columns], table.column_names)


def warn_of_doubts(doubts: Iterable[str | None]) -> None:
    for doubt in list(filter(None, doubts))[:3]:
        warn(doubt)


def _has_row_of_nulls(table: pa.Table) -> bool:
    """Arrow reads an empty row, which is to be left out, like a row of NA, which is data."""
    if not all(column.null_count for column in table.columns):
        return False
    return bool(pc.any(reduce(pc.and_, map(pc.is_null, table.columns))).as_py())


class Above(NamedTuple):
    """What a row of totals is compared with: of one column, in the rows above it."""

    total: float = 0.0
    largest: float = -np.inf
    labelled: bool = False  # some row says "Total"

    def with_rows(self, column: pa.ChunkedArray) -> "Above":
        if is_text(column):
            return self._replace(labelled=self.labelled or _any(column, _TOTAL))
        if column.type not in (pa.int64(), pa.float64()) or column.null_count == len(column):
            return self
        total, largest = pc.sum(column).as_py(), pc.max(column).as_py()
        return Above(self.total + total, max(self.largest, largest), self.labelled)


def ends_in_totals(table: pa.Table, earlier: Sequence[Above] = ()) -> bool:
    """Whether the last row holds the sums of the columns, with those of any ``earlier`` rows."""
    last = [column[-1].as_py() for column in table.columns]
    marked = [j for j, column in enumerate(table) if is_text(column) and _any(column[-1:], _TOTAL)]
    if not marked and None not in last:
        return False
    starts = earlier or [Above()] * len(last)
    above = [start.with_rows(column[:-1]) for start, column in zip(starts, table, strict=True)]
    labelled = any(not above[j].labelled for j in marked)
    sums = [
        np.isclose(value, rest.total, rtol=1e-3, atol=0) and value > rest.largest
        for value, rest in zip(last, above, strict=True)
        if value and type(value) in (int, float)
    ]
    if any(sums) if labelled else None in last and len(sums) > 1 and all(sums):
        warn("the last row holds the totals of the columns, and was left out.")
        return True
    if labelled:
        raise MassLikeError(
            "the last row is labelled as a total but does not hold the columns' sums. "
            "Remove it, or relabel it if it is data."
        )
    return False


def as_frame(
    table: pa.Table, names: tuple[str, ...], nulls: Sequence[int], n_rows: int
) -> pd.DataFrame:
    """Name the columns. Of those with no name, drop the empty, and index the rows by the first.

    ``nulls`` counts each column's missing values in the whole file, which has ``n_rows``.
    """
    kept = [j for j, name in enumerate(names) if name or nulls[j] < n_rows]
    unnamed = [j + 1 for j in kept[1:] if not names[j]]
    if unnamed:
        raise MassLikeError(f"column {unnamed[0]} holds values but has no name. Give it one.")
    frame = table.select(kept).to_pandas(date_as_object=False)
    nullable = {pa.bool_(): "boolean", pa.int64(): "float64"}
    for j in kept:
        if nulls[j] and table[j].type in nullable:
            frame[str(j)] = frame[str(j)].astype(nullable[table[j].type])
    frame.columns = pd.Index([names[j] for j in kept])
    if frame.columns[0] in ("", "Unnamed: 0"):  # the latter is pandas' name for the former
        return frame.set_index(frame.columns[0]).rename_axis(None)
    return frame
