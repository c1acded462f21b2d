"""Python values as rpy2's low-level R objects, and back. ``r`` is always ``rpy2.rinterface``.

| Python | R |
|---|---|
| None; bytes | NULL; raw vector |
| scalar, list of scalars, array, Series | vector, matrix or array (an array comes back) |
| Categorical; dates and times | factor; Date or POSIXct |
| dict; any other list | named list; list |
| DataFrame | data.frame, with row names unless the index is the default |

None, ``pd.NA`` and a NaN in a pandas object become ``NA``. Coming back, ``NA`` is NaN among
numbers and None among text and logicals. R objects of other kinds pass both ways as they are.
"""

import datetime
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from ..errors import MassLikeError
from ..formula.factor import level_name

_NA_INTEGER = np.iinfo(np.int32).min
_NA_REAL_BITS = 0x7FF80000000007A2  # the NaN that R reads as NA
_NUMBERS = {"floating", "integer", "mixed-integer-float", "decimal"}


def to_sexp(value: Any, r: ModuleType) -> Any:
    """A Python value as an R object."""
    if value is None:
        return r.NULL
    if isinstance(value, r.Sexp):
        return value
    if isinstance(value, bytes):
        return r.ByteSexpVector.from_memoryview(memoryview(value))
    if isinstance(value, pd.DataFrame):
        return _frame_to_sexp(value, r)
    if isinstance(value, Mapping):
        return _list(value.values(), r, names=[str(key) for key in value])
    if isinstance(value, pd.Series):
        named = pd.api.types.infer_dtype(value.index) == "string"
        return _tagged(_vector(value, r), r, names=value.index if named else None)
    if isinstance(value, pd.Index | pd.api.extensions.ExtensionArray):
        return _vector(pd.Series(value), r)
    if isinstance(value, list | tuple | range):
        if not all(map(pd.api.types.is_scalar, value)) or _is_mixed(value):
            return _list(value, r)
        value = np.array(value, dtype=object)
    array = np.asarray(value)
    flat = array.ravel(order="F")
    vector = _doubles(flat, r) if flat.dtype.kind == "f" else _vector(pd.Series(flat), r)
    return _tagged(vector, r, dim=array.shape if array.ndim > 1 else None)


def from_sexp(value: Any, r: ModuleType) -> Any:
    """An R object as a Python value."""
    if value.typeof == r.RTYPES.NILSXP:
        return None
    if value.typeof == r.RTYPES.RAWSXP:
        return _numbers(r.baseenv["as.integer"](value), np.int32, r).astype(np.uint8).tobytes()
    if value.typeof == r.RTYPES.VECSXP:
        return _list_from_sexp(value, r)
    if value.typeof == r.RTYPES.STRSXP:
        array = np.array([None if x is r.NA_Character else x for x in value], dtype=object)
    elif value.typeof == r.RTYPES.REALSXP:
        array = _numbers(value, np.float64, r)
        array[np.isnan(array)] = np.nan  # R's NA is a NaN that makes NumPy warn
    elif value.typeof in (r.RTYPES.INTSXP, r.RTYPES.LGLSXP):
        codes = _numbers(value, np.int32, r).astype(np.int64)
        missing = codes == _NA_INTEGER
        if "factor" in value.rclass:
            levels, ordered = list(value.do_slot("levels")), "ordered" in value.rclass
            return pd.Categorical.from_codes(np.where(missing, -1, codes - 1), levels, ordered)
        logical = value.typeof == r.RTYPES.LGLSXP
        array = codes.astype(bool) if logical else codes
        if missing.any():
            array = np.where(missing, np.array(None if logical else np.nan), array)
    else:
        return value
    for time_class, unit in (("Date", "D"), ("POSIXct", "s")):
        if time_class in value.rclass:
            array = pd.to_datetime(array, unit=unit).to_numpy()
    if "dim" in value.list_attrs():
        return array.reshape(tuple(value.do_slot("dim")), order="F")
    return array


def _is_mixed(values: Any) -> bool:
    return pd.api.types.infer_dtype(values, skipna=True) in ("mixed", "mixed-integer") and (
        len({type(value) for value in values if not pd.isna(value)}) > 1
    )


def _tagged(sexp: Any, r: ModuleType, **attributes: Any) -> Any:
    for name, value in attributes.items():
        if value is not None:
            sexp = r.baseenv["attr<-"](sexp, name, to_sexp(value, r))
    return sexp


def _list(values: Any, r: ModuleType, **attributes: Any) -> Any:
    items = r.ListSexpVector([to_sexp(value, r) for value in values])
    return _tagged(items, r, **attributes) if len(items) else items


def _frame_to_sexp(frame: pd.DataFrame, r: ModuleType) -> Any:
    index = frame.index
    automatic = index.equals(pd.RangeIndex(len(frame))) or not index.is_unique
    columns = r.ListSexpVector([_vector(column, r) for _, column in frame.items()])
    attributes = {
        "names": r.StrSexpVector([str(name) for name in frame.columns]),
        "row.names": [None, -len(frame)] if automatic else [str(label) for label in index],
        "class": "data.frame",
    }
    return _tagged(columns, r, **attributes)


def _vector(values: pd.Series, r: ModuleType) -> Any:
    missing = values.isna().to_numpy()
    if isinstance(values.dtype, pd.CategoricalDtype):
        attributes = {
            "levels": r.StrSexpVector(list(map(level_name, values.cat.categories.tolist()))),
            "class": ["ordered", "factor"] if values.cat.ordered else "factor",
        }
        codes = values.cat.codes.to_numpy(np.int32) + 1
        return _tagged(_integers(codes, missing, r), r, **attributes)
    present = values[~missing]
    kind = pd.api.types.infer_dtype(present)
    if kind == "string":
        texts = zip(values.tolist(), missing, strict=True)
        return r.StrSexpVector([r.NA_Character if absent else text for text, absent in texts])
    if kind in ("date", "datetime", "datetime64"):
        return _times(values, r)
    if kind not in _NUMBERS | {"boolean", "empty"}:
        raise MassLikeError(
            f"{'values' if values.name is None else f'column {values.name!r}'} of type {kind} "
            "cannot be passed to R. Convert to numbers, text, logicals or dates."
        )
    numbers = np.zeros(len(values))
    numbers[~missing] = present.to_numpy(np.float64)
    if kind in ("boolean", "empty"):
        return r.baseenv["as.logical"](_integers(numbers, missing, r))
    if kind == "integer" and np.abs(numbers).max(initial=0) < 2**31:
        return _integers(numbers, missing, r)
    numbers.view(np.uint64)[missing] = _NA_REAL_BITS
    return _doubles(numbers, r)


def _times(values: pd.Series, r: ModuleType) -> Any:
    """A Date if all are midnights with no time zone, else a POSIXct in UTC."""
    epoch = datetime.datetime.fromtimestamp(0, datetime.UTC)
    seconds = (pd.to_datetime(values.astype(object), utc=True) - epoch).dt.total_seconds()
    days = seconds / 86_400
    if getattr(values.dtype, "tz", None) is None and (days.dropna() % 1 == 0).all():
        return _tagged(_vector(days, r), r, **{"class": "Date"})
    return _tagged(_vector(seconds, r), r, tzone="UTC", **{"class": ["POSIXct", "POSIXt"]})


def _doubles(values: np.ndarray, r: ModuleType) -> Any:
    return r.FloatSexpVector.from_memoryview(np.ascontiguousarray(values, np.float64).data)


def _integers(values: np.ndarray, missing: np.ndarray, r: ModuleType) -> Any:
    codes = np.where(missing, _NA_INTEGER, values).astype(np.int32)
    return r.IntSexpVector.from_memoryview(codes.data)


def _numbers(value: Any, dtype: type, r: ModuleType) -> np.ndarray:
    """A copy of a vector's numbers, in R's order."""
    if not len(value):
        return np.empty(0, dtype)
    plain = r.baseenv["as.vector"](r.baseenv["unclass"](value))
    return np.frombuffer(plain.memoryview(), dtype).copy()


def _list_from_sexp(value: Any, r: ModuleType) -> Any:
    items = [from_sexp(item, r) for item in value]
    names = list(value.do_slot("names")) if "names" in value.list_attrs() else None
    if "data.frame" not in value.rclass:
        return items if names is None else dict(zip(names, items, strict=True))
    n_rows = r.baseenv[".row_names_info"](value)[0]  # negative for automatic row names
    labels = range(-n_rows) if n_rows <= 0 else from_sexp(value.do_slot("row.names"), r)
    columns = (list(item) if getattr(item, "ndim", 1) > 1 else item for item in items)
    return pd.DataFrame(dict(enumerate(columns)), index=labels).set_axis(names or [], axis=1)
