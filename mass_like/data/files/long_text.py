"""A delimited file too long to hold, as frames with the values and types of `read_delimited`.

A column's type depends on all of its values, so the file is surveyed before any frame is given.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .cells import doubt_about, is_text, typed
from .delimited import Above, Lines, as_frame, ends_in_totals, typed_table, warn_of_doubts
from .dialect import decide_dialect, text_lines

_MOST_SPELLINGS = 40_000  # a century of dates
_LONGEST_VALUE = 2**20  # characters; a quote that is open for longer is taken to be a fault

# Takes a word for the progress bar. Gives the file, and a function that moves the bar.
Opener = Callable[[str], AbstractContextManager[tuple[Any, Callable[[], Any]]]]


@dataclass(eq=False)
class _Column:
    """What the survey has seen of a column. Its ``spellings`` have the whole column's type."""

    readings: set[tuple[Any, Any]] = field(default_factory=set)  # Arrow's type, and then ours
    spellings: pa.Array = field(default_factory=lambda: pa.array([], pa.string()))
    nulls: int = 0
    above: Above = Above()
    doubt: str | None = None

    @property
    def arrow_type(self) -> pa.DataType:
        """The type that Arrow can read all the values as."""
        types = {raw for raw, _ in self.readings} - {pa.null()}
        if types in (set(), {pa.int64(), pa.float64()}):
            return pa.float64()
        return types.pop() if len(types) == 1 else pa.string()


class LongText:
    """Frames of about ``size`` characters each. The options are those of `decide_dialect`."""

    def __init__(self, opener: Opener, size: int, encoding: str = "utf-8", **options: Any) -> None:
        self.opener, self.size = opener, size
        with opener("Opening") as (file, _), text_lines(file, encoding) as text:
            self.dialect = decide_dialect(text, encoding=encoding, **options)
        self.columns = [_Column() for _ in self.dialect.names]
        self.n_rows = 0
        for lines, is_last in self._blocks("Checking"):
            self._survey(lines, is_last)
        warn_of_doubts(
            column.doubt
            for column in self.columns
            if column.doubt and is_text(typed(pa.chunked_array([column.spellings]), self.dialect))
        )

    def __iter__(self) -> Iterator[pd.DataFrame]:
        types = {str(j): column.arrow_type for j, column in enumerate(self.columns)}
        nulls, left = [column.nulls for column in self.columns], self.n_rows
        for lines, _ in self._blocks("Reading"):
            raw, table = (part.slice(0, left) for part in lines.parse(types))
            left -= len(raw)
            columns = list(map(self._as_whole, self.columns, raw.columns, table.columns))
            table = pa.table(columns, table.column_names)
            yield as_frame(table, self.dialect.names, nulls, self.n_rows)

    def _as_whole(self, column: _Column, raw: pa.ChunkedArray, own: pa.ChunkedArray) -> Any:
        """Some of a column's values, typed as all of them are."""
        if not is_text(raw):
            return own
        together = pa.chunked_array([column.spellings, *raw.chunks])
        return typed(together, self.dialect)[len(column.spellings) :]

    def _survey(self, lines: Lines, is_last: bool) -> None:
        raw, table = lines.parse()
        if is_last and len(raw) and ends_in_totals(table, [c.above for c in self.columns]):
            raw = raw.slice(0, len(raw) - 1)
            table = typed_table(raw, self.dialect)
        written = None
        for j, (name, column) in enumerate(zip(self.dialect.names, self.columns, strict=True)):
            reading, texts = (raw[j].type, table[j].type), raw[j]
            is_new = reading not in column.readings
            if is_new and not is_text(texts):
                if written is None:
                    written = lines.parse(dict.fromkeys(raw.column_names, pa.string()))[0]
                texts = written[j][: len(raw)]
            if is_new or (is_text(texts) and len(column.spellings) < _MOST_SPELLINGS):
                column.spellings = pc.unique(pa.chunked_array([column.spellings, *texts.chunks]))
            column.readings.add(reading)
            column.nulls += table[j].null_count
            column.above = column.above.with_rows(table[j])
            column.doubt = column.doubt or doubt_about(name, table[j], self.n_rows)
        self.n_rows += len(raw)

    def _blocks(self, purpose: str) -> Iterator[tuple[Lines, bool]]:
        """Runs of whole rows, and whether each is the last. A short end joins the run before."""
        dialect, above = self.dialect, self.dialect.data_line
        plain = replace(dialect, encoding="utf-8", data_line=0)
        with (
            self.opener(purpose) as (file, show_progress),
            text_lines(file, dialect.encoding) as text,
        ):
            for _ in range(above):
                text.readline()
            block = self._rows(text)
            while block:
                following = self._rows(text)
                if len(following) < self.size:
                    block, following = block + following, b""
                yield Lines(block, plain, above), not following
                above += block.count(b"\n") or block.count(b"\r")
                block = following
                show_progress()

    def _rows(self, text: IO[str]) -> bytes:
        """The next lines, up to a line end that is not inside a quoted value."""
        block = text.read(self.size) + text.readline()
        starts = re.escape(self.dialect.sep) + r"\r\n" + " " * self.dialect.padded
        closed: Any = re.compile(rf'(?:[^"]++|(?<=[^{starts}])"|"(?:[^"]++|"")*+")*+').match
        end = closed(block).end() if '"' in block else len(block)
        rest = block[end:]  # from a quote that is still open
        while rest and len(rest) < _LONGEST_VALUE and (line := text.readline()):
            rest += line
            if '"' in line and closed(rest).end() == len(rest):
                break
        return (block[:end] + rest).encode()
