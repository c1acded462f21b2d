"""From data in memory to Training: rows, design, group moments."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..core.columns import Array, Columns
from ..core.measure import NotFinite, Sample, measure
from ..core.moments import Spread
from ..data.frames import Table, as_factor, as_table
from ..data.matrix import MatrixDesign, read_matrix
from ..data.selection import frequency_weights, subset_positions
from ..errors import MassLikeError, listing, warn
from ..formula import Design, Factor, Formula, model_frame, parse_formula
from ..formula.syntax import names_in
from .call import Call
from .groups import Groups
from .options import choice
from .training import Request, Rows, Training, witness_of

MOST_GROUPS = 10_000
_FEW_GROUPS = 20  # up to here, any response is taken for groups


@dataclass(frozen=True, eq=False)
class _Variables:
    """The user's variables on all rows, from a formula or from a matrix."""

    table: Any
    index: pd.Index | range
    response: Factor
    response_name: str
    missing: Callable[[bool], Array | None]  # with False, it may overlook NaN among predictors
    missing_in: Callable[[int], str]
    encode: Callable[[Array | None], tuple[Design | MatrixDesign, list[Array]]]


def read(request: Request, call: Call, scope: Mapping[str, Any], spread: Spread) -> Training:
    """Evaluate, select and measure the rows."""
    is_formula = isinstance(request.x, str)
    variables = _from_formula(request, scope) if is_formula else _from_matrix(request)
    action = request.na_action or ("omit" if is_formula else "fail")
    action = choice("na_action", str(action).removeprefix("na."), ["omit", "exclude", "fail"])
    chosen = subset_positions(request.subset, variables.index, variables.table, request.env, scope)
    weights = frequency_weights(request.weights, len(variables.index), variables.table)
    if weights is not None and not weights.all():
        chosen = np.flatnonzero(weights) if chosen is None else chosen[weights[chosen] > 0]

    def attempt(thorough: bool) -> Training:
        missing = variables.missing(thorough)
        if missing is not None and chosen is not None:
            missing = missing[chosen]
        complete = None if missing is None or not missing.any() else ~missing
        used, dropped = chosen, np.empty(0, np.intp)
        if complete is not None:
            everyone = np.arange(len(complete)) if chosen is None else chosen
            used, dropped = everyone[complete], everyone[~complete]
            if action == "fail" or not len(used):
                _refuse_missing(variables, dropped, len(used))
        groups, codes = _groups(variables, used)
        design, parts = variables.encode(used)
        x = _columns(parts, used)
        sample = Sample(x, codes, len(groups), _at(weights, used))
        rows = Rows(sample, request, variables.index, chosen, complete, action == "exclude")
        try:
            moments = measure(sample, spread)
        except NotFinite:
            if thorough:
                raise not_finite_error(x, design, rows.labels(used)) from None
            raise
        witness = None if x.is_small else witness_of(sample)
        return Training(design, groups, moments, call, dropped, rows, witness)

    # Looking for NaN costs a pass over the data, and most data has none: measuring will show it.
    training = None
    with suppress(NotFinite):
        training = attempt(thorough=False)
    training = training or attempt(thorough=True)
    warn_of_empty_groups(training.groups)
    return training


def _from_formula(request: Request, scope: Mapping[str, Any]) -> _Variables:
    formula = parse_formula(request.x)
    table = None if request.data is None else as_table(request.data)
    frame = model_frame(formula, _without_weights(table, request, formula), request.env, scope)
    if frame.response is None:
        raise MassLikeError(f'the formula has no groups on its left: write "group {request.x}".')
    index = range(frame.n_rows) if table is None or table.index is None else table.index
    return _Variables(
        table,
        index,
        frame.response,
        str(frame.response_name),
        frame.missing,
        frame.missing_in,
        frame.encode,
    )


def _without_weights(table: Table | None, request: Request, formula: Formula) -> Table | None:
    """A column of weights is no predictor, unless the formula names it."""
    name = request.weights
    if table is None or not isinstance(name, str) or name in names_in(formula.expression):
        return table
    kept = [j for j, other in enumerate(table.names) if other != name]
    return Table([table.names[j] for j in kept], len(table), lambda j: table.column_at(kept[j]))


def _from_matrix(request: Request) -> _Variables:
    if request.data is None or isinstance(request.data, str):
        raise MassLikeError(
            'give a formula and then a frame, as in lda("group ~ .", data), or a matrix and then '
            "one label for each of its rows, as in lda(x, grouping)."
        )
    design, parts, index = read_matrix(request.x)
    response = as_factor(request.data, "grouping")
    x = _columns(parts, None, copy_small=False)
    if x.shape[0] != len(response.codes):
        raise MassLikeError(
            f"nrow(x) and length(grouping) are different: x has {x.shape[0]} rows and grouping has "
            f"{len(response.codes)} labels. Give one label for each row."
        )

    def missing(thorough: bool) -> Array:
        mask = response.codes < 0
        for rows in x.blocks() if thorough else []:
            mask[rows] |= np.isnan(x.read(rows)).any(1)
        return mask

    def missing_in(row: int) -> str:
        found = np.flatnonzero(np.isnan(x.read(slice(row, row + 1))))
        return str(design.columns[found[0]]) if len(found) else "grouping"

    index = range(x.shape[0]) if index is None else index
    return _Variables(
        None, index, response, "grouping", missing, missing_in, lambda _: (design, parts)
    )


def _at(values: Any, positions: Array | None) -> Any:
    return values if values is None or positions is None else values[positions]


def _columns(parts: list[Array], used: Array | None, copy_small: bool = True) -> Columns:
    if not parts or not Columns.of(parts).shape[1]:
        raise MassLikeError("there are no predictors. Give a variable besides the groups.")
    x = Columns.of(parts) if used is None else Columns.of(parts).take(used)
    return Columns.of([x.read()]) if copy_small and x.is_small else x


def _groups(variables: _Variables, used: Array | None) -> tuple[Groups, Array]:
    """The levels that have rows, and the rows' codes among those."""
    response = variables.response
    codes = response.codes.copy() if used is None else response.codes[used]
    present = np.flatnonzero(np.bincount(codes, minlength=len(response.levels)))
    groups = Groups(response.levels, response.names, tuple(present.tolist()), response.dtype)
    check_groups(groups, len(codes), variables.response_name)
    if len(present) < len(response.levels):
        codes = present.searchsorted(np.arange(len(response.levels))).astype(codes.dtype)[codes]
    return groups, codes


def check_groups(groups: Groups, n_rows: int, name: str) -> None:
    """Refuse a response that is not two or more groups."""
    if not n_rows:
        raise MassLikeError("there are no rows to fit. Check the data and the subset.")
    if len(groups) < 2:
        raise MassLikeError(
            f"there is only one group, {listing(groups.names)}, in {name}: at least two groups are "
            "needed. Check the response and the subset."
        )
    if len(groups) <= _FEW_GROUPS:
        return
    declared = isinstance(groups.dtype, pd.CategoricalDtype) or "factor(" in name
    fractional = any(isinstance(label, float) and label % 1 for label in groups.labels)
    if len(groups) > MOST_GROUPS or (not declared and (fractional or 2 * len(groups) > n_rows)):
        force = "" if len(groups) > MOST_GROUPS else ", or say that it is groups with factor()"
        raise MassLikeError(
            f"{name} has {len(groups):,} different values in {n_rows:,} rows, such as "
            f"{listing(groups.names[:3])}, so it looks continuous or like an identifier, not like "
            f"groups (at most {MOST_GROUPS:,}). Bin it with cut(){force}."
        )


def warn_of_empty_groups(groups: Groups) -> None:
    used = set(groups.used)
    empty = [name for k, name in enumerate(groups.level_names) if k not in used]
    if empty:
        subject = (
            f"group {listing(empty)} is" if len(empty) == 1 else f"groups {listing(empty)} are"
        )
        warn(f"{subject} empty, and left out of the fit.")


def _refuse_missing(variables: _Variables, dropped: Array, n_complete: int) -> None:
    first = int(dropped[0])
    where = f"'{variables.missing_in(first)}' is NA in row {variables.index[first]}"
    if not n_complete:
        raise MassLikeError(f"every row has missing values: {where}. Leave that variable out.")
    raise MassLikeError(
        f"missing values in {len(dropped):,} row{'s' * (len(dropped) > 1)}: {where}. "
        'Fill them in, or drop those rows with na_action="omit".'
    )


def not_finite_error(
    x: Columns, design: Design | MatrixDesign, labels: pd.Index | range
) -> MassLikeError:
    """A refusal that names the value that cannot be computed with: the largest one."""
    size, row, column = -1.0, 0, 0
    for rows in x.blocks():
        sizes = np.nan_to_num(np.abs(x.read(rows)), nan=np.inf, posinf=np.inf)
        i, j = divmod(int(sizes.argmax()), x.shape[1])
        if sizes[i, j] > size:
            size, row, column = sizes[i, j], rows.start + i, j
    return MassLikeError(
        f"'{design.columns[column]}' is {'infinite' if size == np.inf else 'too large'} in row "
        f"{labels[row]}. Correct the value, or leave the row out."
    )
