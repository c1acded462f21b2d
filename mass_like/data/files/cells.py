"""Columns that Arrow's reader left as text: numbers, logicals and dates as people write them."""

import unicodedata
from contextlib import suppress

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .dialect import Dialect

_SPACE = r"[ '\x{2019}]"  # between thousands
_PLAIN_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)$"
_DECORATED_NUMBER = r"^[-+(]?\p{Sc}? ?[-+]?\d[\d., ]* ?[-%)\p{Sc}]?$"
_MONTH = "[A-Za-z]{3,9}"
_DATE_SHAPE = (
    r"^\d{4}[-/.]\d\d?[-/.]\d\d?$"
    rf"|^(\d\d?[-/. ](\d\d?|{_MONTH})[-/. ]|{_MONTH} \d\d?,? )\d{{4}}$"
)
_DATE_FORMATS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_ERROR_CELL = r"^#(N/A|NAME\?|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC)!|#+)$"
_ISO_DATE = r"^\d{4}-\d\d-\d\d"
_MOST_MARKERS = 3  # more distinct words than this, and a column is text that has numbers in it


def is_text(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(column.type))


def typed(column: pa.ChunkedArray, dialect: Dialect) -> pa.ChunkedArray:
    """Text without surrounding spaces, in the type that all of its values have beyond doubt."""
    if pa.types.is_null(column.type):
        return column.cast(pa.float64())
    if pa.types.is_time(column.type):
        return column.cast(pa.string())
    if not is_text(column):
        return column
    written = pc.unique(column).drop_null()
    texts = _composed(pc.utf8_trim_whitespace(written))
    present = pc.invert(pc.is_in(texts, pa.array(dialect.na)))
    texts = texts.filter(present)
    readings = (_numbers(texts, dialect.decimal), _logicals(texts), _dates(texts))
    values = next((reading for reading in readings if reading is not None), texts)
    if values.equals(written):
        return column
    return pc.take(values, pc.index_in(column, written.filter(present)))


def doubt_about(name: str, column: pa.ChunkedArray, rows_above: int = 0) -> str | None:
    """Why a column that was probably meant as numbers or dates is text, and what to do."""
    if not name or not is_text(column):
        return None
    texts = pc.unique(column).drop_null()
    start = f"column '{name}' was read as text"
    if _all_match(texts, _DATE_SHAPE):
        return (
            f"{start}: dates such as '{texts[0]}' have no single reading as day, month and year. "
            "Write them as 2024-01-31."
        )

    def first(odd: pa.Array) -> str:
        return f"'{odd[0]}' in row {rows_above + pc.index(column, odd[0]).as_py() + 1}"

    if len(errors := texts.filter(pc.match_substring_regex(texts, _ERROR_CELL))):
        return (
            f"column '{name}' has the spreadsheet error {first(errors)}, which is read as a label. "
            "Correct it, or give it as na (--na)."
        )
    if 0 < 2 * len(odd := _unlike(texts, _ISO_DATE)) < len(texts):
        return f"{start} because of {first(odd)}, among dates. Write it as 2024-01-31."
    if not len(odd := _unlike(texts, _PLAIN_NUMBER)):
        odd = texts.filter(pc.match_substring(texts, "."))  # points, where commas were expected
    if not len(odd):
        return None
    start += f" because of {first(odd)}"
    if _all_match(odd, _DECORATED_NUMBER):
        return (
            f"{start}. If these are numbers, name their decimal mark with decimal=',' or "
            "decimal='.' (--decimal), and write them without units or brackets."
        )
    if len(odd) <= _MOST_MARKERS and len(texts) > 2 * len(odd):
        return (
            f"{start}, among numbers. If that marks a missing value, give it as na (--na); "
            "if it is a unit or a note, remove it."
        )
    return None


def _unlike(texts: pa.Array, pattern: str) -> pa.Array:
    return texts.filter(pc.invert(pc.match_substring_regex(texts, pattern)))


def _composed(texts: pa.Array) -> pa.Array:
    """An accent typed as a separate character must not make a label of its own."""
    if pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        return texts
    return pa.array([unicodedata.normalize("NFC", text) for text in texts.to_pylist()])


def _all_match(texts: pa.Array, pattern: str) -> bool:
    """The first few settle most columns of words at no cost."""
    return all(
        pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py()
        for part in (texts[:20], texts[20:])
    )


def _numbers(texts: pa.Array, decimal: str | None) -> pa.Array | None:
    """Takes typographic signs and digits, and marks between thousands if the decimal is known."""
    if not _all_match(texts, r"(?i)^[^a-z]*(e[^a-z]*|inf|infinity|nan)?$"):
        return None
    texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "\N{MINUS SIGN}", "-")
    between = {".": f"(,|{_SPACE})", ",": rf"(\.|{_SPACE})", None: _SPACE}[decimal]
    grouped = pc.match_substring_regex(texts, rf"^[-+]?[1-9]\d{{0,2}}({between}\d{{3}})+(\D\d+)?$")
    texts = pc.if_else(grouped, pc.replace_substring_regex(texts, between, ""), texts)
    if decimal == ",":
        if pc.any(pc.match_substring(texts, ".")).as_py():
            return None
        texts = pc.replace_substring(texts, ",", ".")
    if not _all_match(texts, _PLAIN_NUMBER):
        return None
    with suppress(pa.ArrowInvalid):
        return pc.utf8_ltrim(texts, "+").cast(pa.int64())
    return texts.cast(pa.float64())


def _logicals(texts: pa.Array) -> pa.Array | None:
    """T and F count only together: F alone is more often a sex or a grade."""
    if _all_match(texts, "(?i)^(true|false)$") or (
        _all_match(texts, "^[TF]$") and len(pc.unique(texts)) == 2
    ):
        return pc.starts_with(texts, "t", ignore_case=True)
    return None


def _dates(texts: pa.Array) -> pa.Array | None:
    if _all_match(texts, r"^\d{4}-\d\d-\d\d[T ]"):
        with suppress(pa.ArrowInvalid):
            return texts.cast(pa.timestamp("us"))
    if not _all_match(texts, _DATE_SHAPE):
        return None
    spaced = pc.replace_substring_regex(texts, "[-/., ]+", " ").to_pandas()
    readings = [pd.to_datetime(spaced, format=form, errors="coerce") for form in _DATE_FORMATS]
    complete = [dates for dates in readings if dates.notna().all()]
    if complete and all(dates.equals(complete[0]) for dates in complete):
        return pa.array(complete[0]).cast(pa.date32())
    return None
