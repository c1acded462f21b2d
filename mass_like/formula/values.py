"""The values that expressions have, and R's conversions between them.

A value is one of:

- a 1-D NumPy array of numbers, logicals or dates, where a scalar has length 1;
- a pandas array of numbers or logicals, which can hold NA;
- a ``Factor``, ``Text``, ``Matrix`` or ``Table``;
- a dict or list of values (R's list), or None (R's NULL).

What is wrong with a value is raised as a plain ``ValueError``; ``blaming`` adds whose it is.
"""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..errors import MassLikeError
from .deparser import brief
from .factor import Factor, Text, as_list, labelled, sorted_numbers, sorted_text
from .syntax import Call, Expr, call, literal
from .table import Table, as_array
from .text import text_of

Value: TypeAlias = Any

_FAULTS = (ValueError, TypeError, LookupError, ArithmeticError, MemoryError, RecursionError)
_TOO_LARGE = "it does not fit in memory. Use fewer columns, or fit in chunks"
_DAY = np.timedelta64(1, "D")
_NUMBERS = {"floating", "mixed-integer-float", "decimal", "empty"}
_DATES = {"date", "datetime", "datetime64"}


@dataclass(frozen=True, eq=False)
class Matrix:
    """Numbers (n, k), with or without column names."""

    values: np.ndarray
    names: tuple[str, ...] | None = None

    def __len__(self) -> int:
        return len(self.values)


class blaming:
    """Turns a fault in a value into a refusal that names ``subject``. Use it in ``with``."""

    def __init__(self, subject: str | Expr) -> None:
        self.subject = subject

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, _FAULTS) and not isinstance(error, MassLikeError):
            subject = self.subject if isinstance(self.subject, str) else brief(self.subject)
            fault = _TOO_LARGE if isinstance(error, MemoryError) else str(error).rstrip(".")
            raise MassLikeError(f"cannot use {subject}: {fault}.") from None


def as_value(column: Any) -> Value:
    """The value of a NumPy or pandas array."""
    if isinstance(column, Table):
        return column
    if isinstance(column, pd.Categorical):
        levels = as_list(column.categories)
        return labelled(column.codes, levels, ordered=bool(column.ordered), dtype=column.dtype)
    if column.ndim > 2:
        raise ValueError(f"it has {column.ndim} dimensions. Give a vector or a matrix")
    if column.ndim == 2:
        flat = as_value(column.ravel()) if column.dtype.kind not in "biuf" else None
        if column.shape[1] == 1:
            return as_value(column[:, 0])
        return Matrix(column if flat is None else numbers(flat).reshape(column.shape))
    dtype = column.dtype
    if isinstance(column, np.ndarray):
        if dtype.kind in "biufmM":
            return column
        if dtype.kind == "c":
            raise ValueError("it holds complex numbers. Use their real and imaginary parts")
        return _from_objects(column) if dtype.kind == "O" else text_of(_as_str(column))
    if isinstance(dtype, pd.SparseDtype):
        return as_value(np.asarray(column))
    if isinstance(dtype, pd.ArrowDtype) and str(dtype).startswith("dictionary"):
        return as_value(as_array(column.__arrow_array__()))
    if dtype.kind in "biuf":
        return column
    if dtype.kind == "M":
        return pd.DatetimeIndex(column).tz_localize(None).to_numpy()
    if dtype.kind == "m":
        return pd.TimedeltaIndex(column).to_numpy()
    return text_of(column) if dtype.type is str else _from_objects(np.asarray(column, object))


def _as_str(column: np.ndarray) -> np.ndarray:
    """NumPy's text of variable width can hold NA, and has no cast to a fixed width."""
    return column.astype(object if column.dtype.kind == "T" else str, copy=False)


def _from_objects(column: np.ndarray) -> Value:
    inferred = "string" if len(column) and type(column[0]) is str else None
    inferred = inferred or pd.api.types.infer_dtype(column, skipna=True)
    if inferred not in {"integer", "boolean", *_NUMBERS, *_DATES}:
        try:
            return text_of(column)
        except TypeError:
            raise ValueError("it holds lists or other objects. Give one value per row") from None
    if inferred in _DATES:
        return as_value(pd.to_datetime(column).array)
    missing = pd.isna(column)
    if inferred in _NUMBERS:
        return np.where(missing, np.nan, column).astype(float)
    filled = np.where(missing, 0, column)
    try:
        return with_missing(filled.astype(bool if inferred == "boolean" else np.int64), missing)
    except OverflowError:
        return np.where(missing, np.nan, column).astype(float)


def with_missing(values: np.ndarray, missing: np.ndarray | None) -> Value:
    """Logicals or integers, with NA where ``missing``."""
    if missing is None or not np.count_nonzero(missing):
        return values
    masked = pd.arrays.BooleanArray if values.dtype == bool else pd.arrays.IntegerArray
    return masked(values, np.broadcast_to(missing, values.shape).copy())


def kind(value: Value) -> str:
    """What a value holds, in the words of messages."""
    if isinstance(value, Factor):
        return "text" if isinstance(value, Text) else "categories"
    if isinstance(value, Matrix | Table):
        return "a matrix"
    if value is None or isinstance(value, dict | list):
        return "nothing" if value is None else "a list"
    return {"b": "logicals", "M": "dates"}.get(value.dtype.kind, "numbers")


def numbers(value: Value) -> np.ndarray:
    """A vector as float64 (n,), with NaN for NA. Dates are days since 1970."""
    if type(value) is np.ndarray and value.dtype.kind in "fiub":
        return value.astype(float, copy=False)
    if isinstance(value, Matrix) and value.values.shape[1] == 1:
        value = value.values[:, 0]
    if kind(value) not in ("numbers", "logicals", "dates"):
        if isinstance(value, Factor) and value.names:
            raise ValueError(
                f"it needs numbers, not {kind(value)} such as '{_least_numeric(value)}'. "
                "Correct the column, or convert it with as.numeric()"
            )
        if isinstance(value, Factor):
            return np.full(len(value), np.nan)
        raise ValueError(f"it needs one column of numbers, not {kind(value)}")
    if not isinstance(value, np.ndarray):
        return value.to_numpy(dtype=float, na_value=np.nan)
    return (value - np.datetime64(0, "D") if value.dtype.kind == "M" else value) / _DAY


def parsed_levels(factor: Factor) -> np.ndarray:
    """Each level's name as a number, or NaN."""
    return np.asarray(pd.to_numeric(np.array(factor.names, object), errors="coerce"), float)


def _least_numeric(factor: Factor) -> str:
    return factor.names[int(np.isnan(parsed_levels(factor)).argmax())]


def matrix(value: Value) -> Matrix:
    """A frame, matrix or vector as a matrix."""
    if isinstance(value, Table):
        columns = np.empty((len(value.names), len(value)))
        for position, name in enumerate(value.names):
            with blaming(f"column '{name}' in a matrix"):
                columns[position] = numbers(as_value(value.column_at(position)))
        return Matrix(columns.T, value.names)
    return value if isinstance(value, Matrix) else Matrix(numbers(value)[:, None])


def factorize(value: Value) -> Factor:
    """R's ``as.factor``."""
    if isinstance(value, Factor):
        return sorted_text(value) if isinstance(value, Text) else value
    if isinstance(value, Table) and len(value.names) == 1:
        return factorize(as_value(value.column_at(0)))
    if kind(value) not in ("numbers", "logicals", "dates"):
        value = numbers(value)
    return sorted_numbers(value)


def labels(value: Value) -> Factor:
    """A vector coded by its text, without the cost of sorting text."""
    return value if isinstance(value, Factor) else factorize(value)


def missing_rows(value: Value) -> np.ndarray | None:
    """A mask (n,) of the rows with NA, or None if there are none."""
    if isinstance(value, Factor):
        return value.codes < 0 if value.codes.min(initial=0) < 0 else None
    if isinstance(value, Matrix | Table):
        mask = pd.isna(matrix(value).values).any(axis=1)
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biu":
        return None
    elif isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.ndim == 1:
        mask = np.isnan(value)
    elif kind(value) in ("nothing", "a list"):
        raise ValueError(f"it needs a vector, not {kind(value)}")
    else:
        mask = np.isnan(numbers(value)) if value.dtype.kind == "f" else pd.isna(value)
        mask = mask.reshape(len(mask), -1).any(axis=1) if mask.ndim > 1 else mask
    return mask if np.count_nonzero(mask) else None


def is_na(value: Value) -> np.ndarray:
    missing = missing_rows(value)
    return np.zeros(len(value), bool) if missing is None else missing


def truth(value: Value) -> tuple[np.ndarray, np.ndarray]:
    """Masks (n,) of where a condition is true, and where it is NA."""
    if isinstance(value, np.ndarray) and value.dtype == bool:
        return value, np.zeros(len(value), bool)
    number = numbers(value)
    return np.abs(number) > 0, np.isnan(number)


def take(value: Value, rows: np.ndarray) -> Value:
    if isinstance(value, Factor):
        return replace(value, codes=value.codes[rows])
    if isinstance(value, Matrix):
        return replace(value, values=value.values[rows])
    if isinstance(value, Table):
        return Table(value.names, len(rows), lambda i: take(value.column_at(i), rows))
    return value[rows]


def to_python(value: Value) -> Any:
    """A value as an array, for a user's function."""
    if isinstance(value, Text):
        return value.spread(np.array(value.levels, object), None)
    if isinstance(value, Factor):
        return pd.Categorical.from_codes(value.codes, list(value.levels), value.ordered)
    if isinstance(value, Matrix | Table):
        return matrix(value).values.copy()
    if kind(value) in ("nothing", "a list"):
        return value
    return value.copy() if isinstance(value, np.ndarray) else numbers(value).copy()


def to_expression(value: Value) -> Expr:
    """An expression that has this value wherever it stands."""
    if isinstance(value, dict):
        return Call("list", tuple((name, to_expression(item)) for name, item in value.items()))
    if isinstance(value, list):
        return call("list", *map(to_expression, value))
    if isinstance(value, Matrix | Table):
        return literal(matrix(value).values)
    if isinstance(value, Factor):
        value = value.spread(np.array(value.names, object), pd.NA)
    elif isinstance(value, np.ndarray) and value.dtype.kind == "M":
        return call("as.Date", to_expression(numbers(value)))
    elif isinstance(value, np.ndarray) and value.dtype.kind == "m":
        value = numbers(value)
    if value is None or np.isscalar(value) or len(value) != 1:
        return literal(value)
    expr = literal(value[0])
    return call("(", expr) if isinstance(expr, Call) else expr  # (-1)^2 is not -1^2
