"""Delimited text of a known dialect as a frame, through Arrow's reader."""

import csv
import io
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..errors import MassLikeError, listing, warn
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
    table = _parse(content, dialect)
    if any(is_text(column) and _any(column, "[\r\n]") for column in table.columns):
        _check_quotes(content, dialect)
    table = _without_totals(table, dialect)
    doubts = filter(None, map(doubt_about, dialect.names, table.columns))
    for doubt in list(doubts)[:3]:
        warn(doubt)
    return _frame(table, dialect.names)


def arrow_options(dialect: Dialect, quoted: bool = True) -> dict[str, Any]:
    """Keyword arguments for Arrow's ``read_csv`` or ``open_csv``. Columns are named by position."""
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
            null_values=dialect.na,
            strings_can_be_null=True,
            decimal_point=dialect.decimal or ".",
            true_values=["TRUE"],
            false_values=["FALSE"],
        ),
    }


def _parse(content: bytes, dialect: Dialect) -> pa.Table:
    """The typed table. What Arrow cannot take as it stands is first written out again, plainly."""
    options = arrow_options(dialect, quoted=dialect.padded or b'"' in content)
    if not dialect.padded:
        with suppress(pa.ArrowInvalid):
            table = _typed(pyarrow.csv.read_csv(pa.BufferReader(content), **options), dialect)
            undecoded = pa.binary() in table.schema.types
            if not undecoded and not _has_row_of_nulls(table):
                return table
    plain = _rewritten(content, dialect)
    options["read_options"].encoding, options["read_options"].skip_rows = "utf-8", 0
    return _typed(pyarrow.csv.read_csv(pa.BufferReader(plain), **options), dialect)


def _data_lines(content: bytes, dialect: Dialect) -> io.TextIOWrapper:
    lines = text_lines(io.BytesIO(content), dialect.encoding)
    for _ in range(dialect.data_line):
        lines.readline()
    return lines


def _rewritten(content: bytes, dialect: Dialect) -> bytes:
    """The rows of data without padding or blank lines, each checked for its number of fields."""
    plain, width = io.StringIO(), len(dialect.names)
    writer = csv.writer(plain, delimiter=dialect.sep)
    reader = split_lines(_data_lines(content, dialect), dialect.sep)
    line = dialect.data_line + 1
    for row in reader:
        if any(map(str.strip, row)):
            if len(row) < width or any(map(str.strip, row[width:])):
                raise MassLikeError(
                    f"line {line} ({listing((cell[:30] for cell in row), 3)}) has {len(row)} "
                    f"fields where the header has {width}. Complete or remove the line, and put "
                    f"values that hold {dialect.sep!r} in a pair of quotes."
                )
            writer.writerow(row[:width])
        line = dialect.data_line + reader.line_num + 1
    return plain.getvalue().encode()


def _check_quotes(content: bytes, dialect: Dialect) -> None:
    """A value that spans lines may be an open quote that has swallowed the rows below it."""
    reader = split_lines(_data_lines(content, dialect), dialect.sep, strict=True)
    complete = 0
    try:
        for _ in reader:
            complete = reader.line_num
    except csv.Error as error:
        raise MassLikeError(
            f"a quote on line {dialect.data_line + complete + 1} is not closed properly ({error}). "
            "Close it, and double any quote inside a quoted value."
        ) from error


def _any(column: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(pc.unique(column), pattern)).as_py())


def _typed(table: pa.Table, dialect: Dialect) -> pa.Table:
    return pa.table([typed(column, dialect) for column in table.columns], table.column_names)


def _has_row_of_nulls(table: pa.Table) -> bool:
    """Arrow reads an empty row, which is to be left out, like a row of NA, which is data."""
    if not all(column.null_count for column in table.columns):
        return False
    return bool(pc.any(reduce(pc.and_, map(pc.is_null, table.columns))).as_py())


def _without_totals(table: pa.Table, dialect: Dialect) -> pa.Table:
    """Leave out a last row that holds the sums of the columns."""
    if len(table) < 3:
        return table
    last = [column[-1].as_py() for column in table.columns]
    above = table.slice(0, len(table) - 1)
    labelled = any(
        is_text(column) and _any(column[-1:], _TOTAL) and not _any(column[:-1], _TOTAL)
        for column in table.columns
    )
    if not labelled and None not in last:
        return table
    sums = [
        np.isclose(value, pc.sum(column).as_py() or 0, rtol=1e-3, atol=0)
        and value > pc.max(column).as_py()
        for value, column in zip(last, above.columns, strict=True)
        if value and type(value) in (int, float)
    ]
    if any(sums) if labelled else len(sums) > 1 and all(sums):
        warn("the last row holds the totals of the columns, and was left out.")
        return _typed(above, dialect)
    if labelled:
        raise MassLikeError(
            "the last row is labelled as a total but does not hold the columns' sums. "
            "Remove it, or relabel it if it is data."
        )
    return table


def _frame(table: pa.Table, names: tuple[str, ...]) -> pd.DataFrame:
    """Name the columns. Of those with no name, drop the empty, and index the rows by the first."""
    kept = [j for j, name in enumerate(names) if name or table[j].null_count < len(table)]
    unnamed = [j + 1 for j in kept[1:] if not names[j]]
    if unnamed:
        raise MassLikeError(f"column {unnamed[0]} holds values but has no name. Give it one.")
    frame = table.select(kept).to_pandas(date_as_object=False)
    for j in kept:
        if pa.types.is_boolean(table[j].type) and table[j].null_count:
            frame[str(j)] = frame[str(j)].astype("boolean")
    frame.columns = pd.Index([names[j] for j in kept])
    if frame.columns[0] in ("", "Unnamed: 0"):  # the latter is pandas' name for the former
        return frame.set_index(frame.columns[0]).rename_axis(None)
    return frame
