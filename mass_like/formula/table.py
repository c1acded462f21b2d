"""Any kind of frame as named columns, read only when asked for."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ..errors import MassLikeError, suggestion
from .factor import as_list, labelled, sorted_text
from .runs import ArrowRuns, PandasRuns, PolarsRuns, Runs

_WIDE = 32  # columns; among fewer, looking for runs costs more than it saves
_SHORTEST_RUN = 8


class Table:
    """Named columns of one length, as views of the data. ``index`` is pandas' row index."""

    def __init__(
        self,
        names: Iterable[Any],
        n_rows: int,
        column_at: Callable[[int], Any],
        index: pd.Index | None = None,
        runs: Runs | None = None,
    ) -> None:
        self.names, self._positions = _indexed(*names)
        self.n_rows, self.column_at, self.index, self._runs = n_rows, column_at, index, runs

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

    def gathered(self, names: Sequence[str | None]) -> Sequence[int | np.ndarray]:
        """These names in order: runs of numeric columns as matrices (n, k), and each of the rest
        as its place in ``names``."""
        if self._runs is None or len(names) < _WIDE:
            return range(len(names))
        positions = np.array([self._positions.get(name, -1) for name in names])
        usable = np.append(self._runs.numeric(), False)[positions]
        edges = np.flatnonzero(np.diff(usable, prepend=False, append=False)).reshape(-1, 2)
        pieces: list[int | np.ndarray] = []
        done = 0
        for start, stop in edges[edges[:, 1] - edges[:, 0] >= _SHORTEST_RUN].tolist():
            if (matrix := self._runs.matrix(positions[start:stop])) is not None:
                pieces += [*range(done, start), matrix]
                done = stop
        return [*pieces, *range(done, len(names))]


@lru_cache(maxsize=16, typed=True)
def _indexed(*labels: Any) -> tuple[tuple[str, ...], dict[str | None, int]]:
    """Columns' names, and the position of each: -1 if it is repeated."""
    names = tuple(map(str, labels))
    positions: dict[str | None, int] = dict(zip(names, range(len(names)), strict=True))
    if len(positions) < len(names):
        positions |= {name: -1 for name, n in Counter(names).items() if n > 1}
    return names, positions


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
        # The public data[name] builds a Series, which costs twenty times as much.
        names, column_at = as_list(data.columns), data._get_column_array
        return Table(names, len(data), column_at, data.index, PandasRuns(data))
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
        series = data.to_series
        return Table(data.columns, len(data), lambda i: as_array(series(i)), None, PolarsRuns(data))
    names = data.schema.names
    return Table(names, len(data), lambda i: as_array(data.column(i)), None, ArrowRuns(data))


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
    if isinstance(column, list | tuple) and column and isinstance(column[0], str):
        return np.fromiter(column, object, len(column))  # three times as quick as array
    if isinstance(column, list | tuple | set | frozenset):
        return np.array(list(column), dtype=object)
    if _is_instance(column, "polars.Series"):
        return _from_polars(column)
    if _is_instance(column, "pyarrow.Array", "pyarrow.ChunkedArray"):
        return _from_arrow(column)
    return np.array([column], dtype=object) if pd.api.types.is_scalar(column) else None


def _is_instance(value: object, *classes: str) -> bool:
    """``isinstance`` that imports nothing: a library that is not loaded has made no values."""
    for path in classes:
        library, _, name = path.partition(".")
        if isinstance(value, getattr(sys.modules.get(library), name, ())):
            return True
    return False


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
    if column.dtype.is_float() or (column.dtype == polars.Int64 and not column.null_count()):
        return column.to_numpy()
    if column.dtype == polars.Object or str(column.dtype).endswith("Int128"):  # unknown to Arrow
        return as_array(column.to_list())
    if not isinstance(column.dtype, polars.Enum | polars.Categorical):
        return _from_arrow(column.to_arrow())
    coded = column.to_arrow()
    codes = coded.indices.cast("int32")
    codes = (codes.fill_null(-1) if codes.null_count else codes).to_numpy()
    factor = labelled(codes, coded.dictionary.to_pylist())
    if isinstance(column.dtype, polars.Categorical):  # its order is only that of first appearance
        factor = sorted_text(factor.drop_unused())
    return pd.Categorical.from_codes(factor.codes, dtype=_categories(factor.names), validate=False)


@lru_cache(maxsize=64)
def _categories(names: tuple[str, ...]) -> pd.CategoricalDtype:
    """Building this takes as long as a small fit does."""
    return pd.CategoricalDtype(list(names))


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
