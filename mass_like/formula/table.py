"""Any kind of frame as named columns, read only when asked for."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..errors import MassLikeError, suggestion
from .factor import as_list, collation_key


class Table:
    """Named columns of one length. ``index`` is the pandas row index, or None.

    Columns are views of the data. Keep the table for as long as they are used: it is what makes
    pandas copy a column before the owner changes it.
    """

    def __init__(
        self,
        names: Iterable[Any],
        n_rows: int,
        column_at: Callable[[int], Any],
        index: pd.Index | None = None,
    ) -> None:
        self.names = tuple(map(str, names))
        self.n_rows, self.column_at, self.index = n_rows, column_at, index
        self._positions = dict(zip(self.names, range(len(self.names)), strict=True))
        if len(self._positions) < len(self.names):
            self._positions |= {name: -1 for name, n in Counter(self.names).items() if n > 1}

    def __contains__(self, name: object) -> bool:
        return name in self._positions

    def __len__(self) -> int:
        return self.n_rows

    def column(self, name: str) -> Any:
        """A NumPy array or a pandas extension array."""
        return self.column_at(self.position(name))

    def position(self, name: str) -> int:
        position = self._positions.get(name)
        if position is None:
            advice = suggestion(name, self.names) or " Check its spelling."
            raise MassLikeError(f"the data has no column '{name}'.{advice}")
        if position < 0:
            raise MassLikeError(f"the data has several columns named '{name}'. Rename them.")
        return position


def is_frame(data: object) -> bool:
    """Whether ``as_table`` takes this.

    >>> is_frame({"x": [1, 2]}), is_frame([1, 2])
    (True, False)
    """
    if isinstance(data, np.ndarray):
        return data.dtype.names is not None
    return isinstance(data, pd.DataFrame | Table | Mapping) or _is_instance(
        data, "polars.DataFrame", "polars.LazyFrame", "pyarrow.Table", "pyarrow.RecordBatch"
    )


def as_table(data: Any) -> Table:
    """A pandas, Polars or Arrow frame, a mapping of columns or a structured array, uncopied.

    >>> table = as_table({"x": [1.5, 2.5], 7: ["a", "b"]})
    >>> table.names, table.n_rows
    (('x', '7'), 2)
    """
    if isinstance(data, pd.DataFrame):
        frame = data.copy(deep=False)
        # The public frame[name] builds a Series, which costs twenty times as much.
        return Table(as_list(frame.columns), len(frame), frame._get_column_array, frame.index)
    if isinstance(data, Table):
        return data
    if not is_frame(data):
        raise MassLikeError(
            f"the data is a {type(data).__name__}, not a frame. "
            "Pass a pandas, Polars or Arrow frame, or a dict of columns."
        )
    if isinstance(data, np.ndarray):
        return _from_mapping({name: data[name] for name in data.dtype.names or ()})
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if _is_instance(data, "polars.LazyFrame"):
        data = data.collect()
    if _is_instance(data, "polars.DataFrame"):
        return Table(data.columns, len(data), lambda i: as_array(data.to_series(i)))
    return Table(data.column_names, len(data), lambda i: as_array(data.column(i)))


def as_array(column: Any) -> Any:
    """A column of any library, a sequence or a scalar as a NumPy or pandas array; else None."""
    if isinstance(column, pd.Series | pd.Index):
        return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
    if isinstance(column, np.ma.MaskedArray):
        return np.array(column.tolist(), dtype=object)
    if isinstance(column, np.ndarray):
        return np.atleast_1d(np.asarray(column))
    if isinstance(column, pd.api.extensions.ExtensionArray):
        return np.asarray(column) if type(column) is pd.arrays.NumpyExtensionArray else column
    if isinstance(column, range):
        return np.arange(column.start, column.stop, column.step)
    if isinstance(column, list | tuple | set | frozenset):
        return np.array(list(column), dtype=object)
    if _is_instance(column, "polars.Series"):
        return _from_polars(column)
    if _is_instance(column, "pyarrow.Array", "pyarrow.ChunkedArray"):
        return _from_arrow(column)
    return np.array([column], dtype=object) if pd.api.types.is_scalar(column) else None


def _is_instance(value: object, *classes: str) -> bool:
    """``isinstance`` that imports nothing: a library that is not loaded has made no values."""
    paths = (path.split(".") for path in classes)
    return any(isinstance(value, getattr(sys.modules.get(lib), name, ())) for lib, name in paths)


def _from_mapping(data: Mapping[Any, Any]) -> Table:
    columns = [as_table(value) if is_frame(value) else as_array(value) for value in data.values()]
    for name, column in zip(data, columns, strict=True):
        if column is None:
            raise MassLikeError(f"'{name}' in the data is not a column. Give a list or an array.")
        if len(column) != len(columns[0]):
            raise MassLikeError(
                f"column '{name}' has {len(column)} values and '{next(iter(data))}' has "
                f"{len(columns[0])}. Give every column the same length."
            )
    indexes = [value.index for value in data.values() if isinstance(value, pd.Series)]
    index = indexes[0] if indexes and all(map(indexes[0].equals, indexes)) else None
    return Table(data, len(columns[0]) if columns else 0, columns.__getitem__, index)


def _from_polars(column: Any) -> Any:
    polars = sys.modules["polars"]
    if column.dtype.is_float():
        return column.to_numpy()
    if column.dtype == polars.Object:
        return as_array(column.to_list())
    if column.dtype == polars.Enum:  # its order is declared, but is no ranking
        return _from_arrow(column.to_arrow()).as_unordered()
    if column.dtype == polars.Categorical:  # its order is only that of first appearance
        labels = _from_arrow(column.to_arrow()).remove_unused_categories()
        return labels.reorder_categories(sorted(labels.categories, key=collation_key))
    return _from_arrow(column.to_arrow())


def _from_arrow(column: Any) -> Any:
    import pyarrow as pa

    if pa.types.is_dictionary(column.type):
        signed = pa.dictionary(pa.int32(), column.type.value_type, column.type.ordered)
        return column.cast(signed).to_pandas().array
    if pa.types.is_string_view(column.type):
        column = column.cast(pa.large_string())
    exact = pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)
    if pa.types.is_floating(column.type) or (exact and not column.null_count):
        return column.to_numpy(zero_copy_only=False)
    return pd.arrays.ArrowExtensionArray(column)
