"""Frames and columns of any library, as the formula layer reads them."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..errors import MassLikeError, calling_frame
from ..formula import Design, Factor, Name, model_frame, parse_formula
from ..formula.guards import warn_of_lookalikes
from ..formula.table import Table, as_array, as_table, is_frame
from ..formula.values import as_value, blaming, factorize

__all__ = ["Table", "as_factor", "as_table", "is_frame", "model_matrix"]

_WORTH_SHARING = 10_000  # rows; fewer are quicker to copy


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
    if keep is None and isinstance(data, pd.DataFrame) and len(data) >= _WORTH_SHARING:
        positions = _float_columns(design, as_table(data))
        if positions:  # pandas shares these until either frame is changed
            return data.iloc[:, positions].set_axis(list(design.columns), axis=1)
    index = pd.RangeIndex(frame.n_rows) if table is None or table.index is None else table.index
    index = index if keep is None else index[keep]
    columns = np.empty((len(design.columns), len(index)))
    for term, part in zip(design.terms, parts, strict=True):
        columns[term.columns.start : term.columns.stop] = part.T if keep is None else part[keep].T
    return pd.DataFrame(columns.T, index, list(design.columns), copy=False)


def _float_columns(design: Design, table: Table) -> list[int]:
    """The positions of the table's float64 columns that make up the whole design, if they do."""
    variables = [design.expansion.variables[term.variables[0]] for term in design.terms]
    names = [v.text for v in variables if isinstance(v, Name) and v.text in table]
    floats = [table.position(name) for name in names if table.column(name).dtype == np.float64]
    plain = len(floats) == len(variables) and all(len(term.variables) == 1 for term in design.terms)
    return floats if plain else []
