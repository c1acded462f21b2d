"""Frames and columns of any library, as the formula layer reads them."""

from collections import ChainMap
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ..errors import MassLikeError, calling_frame
from ..formula import Design, Factor, Name, model_frame, parse_formula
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
    columns = np.empty((len(design.columns), len(index)))
    for term, part in zip(design.terms, parts, strict=True):
        columns[term.columns.start : term.columns.stop] = part.T if keep is None else part[keep].T
    return pd.DataFrame(columns.T, index, _header(design.columns).view(), copy=False)


@lru_cache(maxsize=8)
def _header(names: tuple[str, ...]) -> pd.Index:
    """Building this takes as long as a small design does."""
    return pd.Index(names)


def _without_copies(design: Design, parts: list[np.ndarray], data: pd.DataFrame) -> pd.DataFrame:
    """The matrix from the data's own float columns, which pandas shares until either is changed."""
    table, pieces = as_table(data), list[pd.DataFrame | pd.Series]()
    for term, part in zip(design.terms, parts, strict=True):
        variable, fresh = design.expansion.variables[term.variables[0]], len(term.variables) > 1
        name = variable.text if isinstance(variable, Name) and not fresh else None
        if name is not None and name in table and table.column(name).dtype == np.float64:
            pieces.append(data.iloc[:, table.position(name)])
        else:
            pieces.append(pd.DataFrame(part.astype(float, copy=not fresh), data.index, copy=False))
    return pd.concat(pieces, axis=1, ignore_index=True).set_axis(list(design.columns), axis=1)
