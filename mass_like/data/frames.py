"""Frames and columns of any library, as the formula layer reads them."""

from collections import ChainMap
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ..errors import MassLikeError, calling_frame
from ..formula import Design, Factor, model_frame, parse_formula
from ..formula.guards import warn_of_lookalikes
from ..formula.table import Table, as_array, as_table, is_frame
from ..formula.values import as_value, blaming, factorize

__all__ = ["Table", "as_factor", "as_table", "is_frame", "model_matrix"]

_WORTH_SHARING = 100_000  # rows; fewer are quicker to copy


def as_factor(values: Any, name: str) -> Factor:
    """A list, array or column of labels as a factor; ``name`` is for messages.

    >>> as_factor([10, 2, None, 10], "grouping").codes
    array([ 1,  0, -1,  1], dtype=int8)
    """
    column = as_table(values) if is_frame(values) else as_array(values)
    if column is None or pd.api.types.is_scalar(values) or isinstance(values, set | frozenset):
        raise MassLikeError(
            f"{name} is a {type(values).__name__}. Give a list, array or column, one label per row."
        )
    with blaming(name):
        factor = factorize(as_value(column))
    warn_of_lookalikes(name, factor)
    return factor


def model_matrix(
    formula: str, data: Any = None, *, env: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """A formula's predictors as R's columns, with R's names and no intercept.

    Rows with an NA in any variable of the formula are dropped; the rest keep their index.

    >>> model_matrix("~ x * g", {"x": [1.5, 2.0, None], "g": ["a", "b", "a"]})
         x   gb  x:gb
    0  1.5  0.0   0.0
    1  2.0  1.0   2.0
    """
    if not isinstance(formula, str):
        raise MassLikeError("the formula must be text, as in model_matrix('y ~ x + z', data).")
    caller = calling_frame()[0]
    table = None if data is None else as_table(data)
    scope = ChainMap(caller.f_locals, caller.f_globals)
    frame = model_frame(parse_formula(formula), table, env, scope, groups=False)
    missing = frame.missing()
    keep = None if missing is None else np.flatnonzero(~missing)
    design, parts = frame.encode(keep)
    if keep is None and parts and isinstance(data, pd.DataFrame) and len(data) >= _WORTH_SHARING:
        return _without_copies(design, parts, data)
    index = pd.RangeIndex(frame.n_rows) if table is None or table.index is None else table.index
    index = index if keep is None else index[keep]
    with blaming("the model matrix"):
        columns = np.empty((len(design.columns), len(index)))
    start = 0
    for part in parts:
        rows = np.atleast_2d(part.T if keep is None else part[keep].T)
        columns[start : start + len(rows)] = rows
        start += len(rows)
    return pd.DataFrame(columns.T, index, _header(design.columns).view(), copy=False)


@lru_cache(maxsize=8)
def _header(names: tuple[str, ...]) -> pd.Index:
    """Building this takes as long as a small design does."""
    return pd.Index(names)


def _without_copies(design: Design, parts: list[np.ndarray], data: pd.DataFrame) -> pd.DataFrame:
    """The matrix from the data's own float columns, which pandas shares until either is changed."""
    table, pieces = as_table(data), []
    terms = iter(zip(design.terms, design.expansion.lone_names, strict=True))
    for part in parts:
        term, name = next(terms)
        width = part.shape[1] if part.ndim == 2 else 1
        # A part wider than its term is a run of plain columns.
        names = [name, *(next(terms)[1] for _ in range(width - len(term.columns)))]
        if name is not None and name in table and table.column(name).dtype == part.dtype == float:
            pieces.append(_shared(data, [table.position(str(name)) for name in names]))
        else:
            is_fresh = len(term.variables) > 1
            values = part.astype(float, copy=not is_fresh)
            pieces.append(pd.DataFrame(values, data.index, copy=False))
    return pd.concat(pieces, axis=1, ignore_index=True).set_axis(list(design.columns), axis=1)


def _shared(data: pd.DataFrame, positions: list[int]) -> pd.DataFrame:
    span = slice(positions[0], positions[-1] + 1)
    return data.iloc[:, span if positions == [*range(span.start, span.stop)] else positions]
