"""Data frames from R's .rds and .rda files, through rdata."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...errors import MassLikeError, listing, require


def r_frames(content: bytes, suffix: str) -> dict[str, pd.DataFrame]:
    """The data frames and matrices in a file, by name. The one object of an .rds is named ""."""
    rdata = require("rdata", "rds")
    constructors = {
        "data.frame": _frame,
        "factor": _factor,
        "ordered": _factor,
        "Date": lambda days, _: pd.to_datetime(_column(days), unit="D"),
        "POSIXct": lambda seconds, _: pd.to_datetime(_column(seconds), unit="s"),
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about subclasses such as tibble, which read as their base
        parsed = rdata.parser.parse_data(content, extension=suffix)
        stored = rdata.conversion.convert(parsed, constructors, default_encoding="utf-8")
    objects = stored if isinstance(stored, dict) else {"": stored}
    return {
        str(name): value if isinstance(value, pd.DataFrame) else _matrix(value)
        for name, value in objects.items()
        if getattr(value, "ndim", None) == 2
    }


def _factor(codes: np.ndarray, attributes: Mapping[str, Any]) -> pd.Categorical:
    labels = np.array([None, *attributes["levels"].tolist()], dtype=object)
    levels = [label for label in labels if label is not None]
    ordered = "ordered" in attributes["class"]
    return pd.Categorical(labels[np.ma.filled(codes, 0)], levels, ordered)


def _frame(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> pd.DataFrame:
    names = pd.Index(attributes["names"].tolist())
    if not names.is_unique:
        raise MassLikeError(f"columns share the name {listing(names[names.duplicated()])}.")
    plain: dict[str, Any] = {}
    for name, values in columns.items():
        if getattr(values, "ndim", 1) == 2:  # as scale() leaves, for one
            parts = _matrix(values)
            for part, column in parts.items():
                plain[f"{name}.{part}" if parts.shape[1] > 1 else str(name)] = column.array
        else:
            plain[str(name)] = _column(values)
    labels = attributes["row.names"]
    automatic = np.ma.is_masked(labels) or np.array_equal(labels, np.arange(len(labels)) + 1)
    return pd.DataFrame(plain, index=None if automatic else labels.tolist())


def _matrix(matrix: Any) -> pd.DataFrame:
    """rdata gives a matrix that has names as an xarray, and one that has none as an array."""
    frame = matrix.to_pandas() if hasattr(matrix, "to_pandas") else pd.DataFrame(matrix)
    if isinstance(frame.columns, pd.RangeIndex):
        frame.columns = [f"V{j + 1}" for j in frame.columns]
    return frame.mask(frame.isna()).rename_axis(index=None, columns=None)


def _column(values: Any) -> Any:
    """A vector in the type that the same column of a CSV file gets."""
    if not isinstance(values, np.ndarray):
        return getattr(values, "data", values) if hasattr(values, "coords") else values
    missing, plain = np.ma.getmaskarray(values), np.ma.getdata(values)
    if plain.dtype.kind == "b":
        return pd.arrays.BooleanArray(plain, missing) if missing.any() else plain
    if plain.dtype.kind == "i" and not missing.any():
        return plain.astype(np.int64)
    if plain.dtype.kind in "if":  # R's NA is a NaN that makes NumPy warn
        return np.where(missing | np.isnan(plain), np.nan, plain)
    return plain.tolist()
