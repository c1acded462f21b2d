"""The matrix interface: numeric predictors given without a formula."""

import sys
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..core.columns import Array, Columns
from ..core.subsets import some_columns
from ..errors import MassLikeError, listing, suggestion
from ..formula.factor import as_list
from ..formula.values import as_value, blaming, numbers
from .frames import as_table, is_frame


@dataclass(frozen=True, eq=False)
class MatrixDesign:
    """Predictors as they are. New data is matched by name if both have names, else by position."""

    width: int
    names: tuple[Any, ...] | None

    @property
    def columns(self) -> tuple[Any, ...] | range:
        return self.names or range(self.width)

    def parts(self, data: Any) -> tuple[list[Array], pd.Index | None]:
        """New data's columns in this design's order, and its row index if it has one."""
        if isinstance(data, pd.Series) and self.width > 1:
            data = data.to_frame().T
        names = _names(data)
        if self.names and names and names != self.names:
            return _numbers(data, self._positions(names))
        parts, index = _numbers(data)
        if len(parts) == 1 and parts[0].ndim == 1 and names is None and self.width > 1:
            parts = [parts[0][None]]
        width = _width(parts)
        if width != self.width:
            raise MassLikeError(
                f"wrong number of variables: the model has {self.width} and the new data has "
                f"{width}. Give the same columns as in training."
            )
        return parts, index

    def _positions(self, names: tuple[Any, ...]) -> list[int]:
        position = {str(name): j for j, name in enumerate(names)}
        absent = [name for name in self.columns if str(name) not in position]
        if absent:
            raise MassLikeError(
                f"the new data has no column {listing(absent)}.{suggestion(absent[0], names)} "
                "Columns are matched by name; give an array to match them by position."
            )
        return [position[str(name)] for name in self.columns]


@dataclass(frozen=True, eq=False)
class NarrowedMatrix(MatrixDesign):
    """The columns ``kept`` of a matrix. New data may have just these, or all of ``whole``."""

    whole: MatrixDesign
    kept: Array

    def parts(self, data: Any) -> tuple[list[Array], Any]:
        try:
            return super().parts(data)
        except MassLikeError:
            with suppress(MassLikeError):
                parts, index = self.whole.parts(data)
                return list(some_columns(Columns.of(parts), self.kept).parts), index
            raise


def read_matrix(data: Any) -> tuple[MatrixDesign, list[Array], pd.Index | None]:
    """A matrix's design, its columns (not copied), and its row index if it has one."""
    names = _names(data)
    parts, index = _numbers(data)
    return MatrixDesign(_width(parts), names), parts, index


def _width(parts: list[Array]) -> int:
    return sum(1 if part.ndim == 1 else part.shape[1] for part in parts)


def _names(data: Any) -> tuple[Any, ...] | None:
    if isinstance(data, pd.Series):
        return None if data.name is None else (data.name,)
    if isinstance(data, pd.DataFrame):
        names: Any = as_list(data.columns)
        if names and isinstance(names[0], int | float) and names == [*range(len(names))]:
            return None
    else:
        names = as_table(data).names if is_frame(data) else None
    if names and len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise MassLikeError(f"more than one column is named {listing(repeated)}. Rename them.")
    return tuple(names) if names else None


def _numbers(data: Any, positions: list[int] | None = None) -> tuple[list[Array], pd.Index | None]:
    if isinstance(data, pd.Series):
        data = data.to_frame()
    if not is_frame(data):
        return [_array(data)], None
    table = as_table(data)
    wanted = range(len(table.names)) if positions is None else positions
    names = table.names if positions is None else [table.names[j] for j in positions]
    parts = [
        _column(table.column_at(wanted[piece]), names[piece]) if isinstance(piece, int) else piece
        for piece in table.gathered(names)
    ]
    return parts, table.index


def _column(column: Any, name: str) -> Array:
    if type(column) is np.ndarray and column.dtype.kind in "biuf":
        return column
    with blaming(f"column '{name}' without a formula"):
        return numbers(as_value(column))


def _array(data: Any) -> Array:
    sparse = sys.modules.get("scipy.sparse")
    if sparse and sparse.issparse(data):
        raise MassLikeError("sparse matrices are not supported. Pass x.toarray().")
    try:
        if np.ma.isMaskedArray(data):
            data = np.ma.filled(data.astype(float), np.nan)
        array = np.asarray(data)
        if array.dtype.kind in "OSU":
            array = np.where(pd.isna(array), np.nan, array.astype(object)).astype(float)
    except (TypeError, ValueError) as error:
        raise MassLikeError(
            f"x is not a matrix of numbers ({error}). For text or factors, use a formula."
        ) from None
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2):
        raise MassLikeError(
            "x must be a formula, a frame, or a matrix of real numbers with one row per case, but "
            f"it has {array.ndim} dimensions of {array.dtype}."
        )
    return array
