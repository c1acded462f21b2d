"""Scaling, polynomials and splines: functions that learn their state from the rows."""

import itertools
import math

import numpy as np

from ...errors import warn
from ..terms import MAX_COLUMNS
from ..values import Matrix, Value, kind, matrix, numbers
from .arithmetic import mean_of_known
from .calling import Learned, check_cells, count, flag


def scale(x: Value, center: Value = True, scale: Value = True) -> Value:
    source = matrix(x)
    values = source.values.astype(float, copy=False)
    state = {"center": center, "scale": scale}
    learn = {key: _is_switch(option) and flag(option) for key, option in state.items()}
    if learn["center"]:
        state["center"] = mean_of_known(values, 0)
    if not _is_switch(state["center"]):
        values = values - _per_column(state["center"], values)
    if learn["scale"]:
        degrees = np.maximum((~np.isnan(values)).sum(0) - 1, 1)
        state["scale"] = np.sqrt(np.nansum(np.square(values), 0) / degrees)
    if not _is_switch(state["scale"]):
        spread = _per_column(state["scale"], values)
        if not spread.all():
            raise ValueError("a column is constant, so it has no scale. Leave it out")
        values = values / spread
    return Learned(Matrix(values, source.names), state, any(learn.values()))


def _is_switch(option: Value) -> bool:
    return isinstance(option, bool) or kind(option) == "logicals"


def _per_column(option: Value, values: np.ndarray) -> np.ndarray:
    given = numbers(option)
    if len(given) != values.shape[1] or not np.isfinite(given).all():
        raise ValueError("each column needs one finite center and scale. Check for Inf and NA")
    return given


def poly(
    x: Value,
    *others: Value,
    degree: Value = None,
    coefs: Value = None,
    raw: Value = False,
    simple: Value = False,
) -> Value:
    if degree is None and len(others) == 1 and len(others[0]) == 1:
        degree, others = others[0], ()
    top = count(1 if degree is None else degree, "degree", 1, 100)
    columns = [column.astype(float) for v in (x, *others) for column in matrix(v).values.T]
    if math.comb(top + len(columns), top) > MAX_COLUMNS:
        raise ValueError(f"it has more than {MAX_COLUMNS:,} columns. Lower the degree")
    check_cells(len(x), math.comb(top + len(columns), top))
    if flag(raw):
        powers = [column ** np.arange(top + 1)[:, None] for column in columns]
        return Learned(_products(powers, top), {"degree": top, "raw": True}, False)
    states = [coefs] if isinstance(coefs, dict) else coefs or [None] * len(columns)
    powers, states = zip(
        *(_orthogonal(c, top, state) for c, state in zip(columns, states, strict=True)), strict=True
    )
    state = {"degree": top, "coefs": states[0] if len(states) == 1 else list(states)}
    return Learned(_products(powers, top), state, coefs is None)


def _orthogonal(x: np.ndarray, degree: int, state: Value) -> tuple[np.ndarray, Value]:
    """Orthonormal polynomials (degree + 1, n) by the three-term recurrence, and R's ``coefs``."""
    if state is None:
        if not np.isfinite(x).all():
            raise ValueError(
                "missing values are not allowed in 'poly', nor infinite ones. "
                "Drop those rows first, or add raw = TRUE"
            )
        if len(np.unique(x[:1000])) <= degree and len(np.unique(x)) <= degree:
            raise ValueError("'degree' must be less than the number of distinct values")
        alpha, norm2 = np.zeros(degree), np.r_[1.0, len(x), np.zeros(degree)]
    else:
        alpha, norm2 = numbers(state["alpha"]), numbers(state["norm2"])
    basis = np.ones((degree + 1, len(x)))
    for k in range(degree):
        if state is None:
            middle = alpha[0] if k else 0.0  # centring keeps a large offset from costing digits
            alpha[k] = middle + ((x - middle) * np.square(basis[k])).sum() / norm2[k + 1]
        basis[k + 1] = (x - alpha[k]) * basis[k]
        if k:
            basis[k + 1] -= norm2[k + 1] / norm2[k] * basis[k - 1]
        if state is None:
            norm2[k + 2] = np.square(basis[k + 1]).sum()
    basis[1:] /= np.sqrt(norm2[2 : degree + 2, None])
    return basis, {"alpha": alpha, "norm2": norm2}


def _products(powers: list[np.ndarray], degree: int) -> Matrix:
    """Products of one power (degree + 1, n) per variable, up to a total degree."""
    if len(powers) == 1:
        return Matrix(powers[0][1:].T)
    choices = itertools.combinations_with_replacement(range(len(powers) + 1), degree)
    counts = (np.bincount(choice, minlength=len(powers) + 1)[1:].tolist() for choice in choices)
    exponents = sorted(filter(any, counts), key=lambda exponent: exponent[::-1])
    columns = [math.prod(p[k] for p, k in zip(powers, e, strict=True) if k) for e in exponents]
    return Matrix(np.array(columns).T, tuple(".".join(map(str, e)) for e in exponents))


def bs(
    x: Value,
    df: Value = None,
    knots: Value = None,
    degree: Value = 3,
    intercept: Value = False,
    boundary_knots: Value = None,
) -> Value:
    from scipy.interpolate import BSpline

    values, order, first = numbers(x), count(degree, "degree", 1, 20), int(not flag(intercept))
    inner, ends, from_rows = _knots(values, df, knots, boundary_knots, order + 1 - first)
    if ((values < ends[0]) | (values > ends[1])).any():
        warn("bs() was given values beyond its boundary knots, where it extrapolates poorly.")
    grid = np.sort(np.r_[ends.repeat(order + 1), inner])
    basis = BSpline(grid, np.eye(len(grid) - order - 1)[:, first:], order)(values)
    state = {"degree": order, "knots": inner, "Boundary.knots": ends, "intercept": not first}
    return Learned(Matrix(basis), state, from_rows)


def ns(
    x: Value,
    df: Value = None,
    knots: Value = None,
    intercept: Value = False,
    boundary_knots: Value = None,
) -> Value:
    from scipy.interpolate import BSpline

    values, first = numbers(x), int(not flag(intercept))
    inner, ends, from_rows = _knots(values, df, knots, boundary_knots, 2 - first)
    grid = np.sort(np.r_[ends.repeat(4), inner])
    cubics = np.eye(len(grid) - 4)[:, first:]
    # Natural splines are the cubic ones with no curvature at the ends, and straight beyond them.
    curvature = BSpline(grid, cubics, 3)(ends, nu=2)
    spline = BSpline(grid, cubics @ np.linalg.qr(curvature.T, "complete")[0][:, 2:], 3)
    inside = np.clip(values, *ends)
    basis = spline(inside)
    beyond = np.flatnonzero(np.abs(values - inside) > 0)
    basis[beyond] += (values - inside)[beyond, None] * spline(inside[beyond], nu=1)
    state = {"knots": inner, "Boundary.knots": ends, "intercept": not first}
    return Learned(Matrix(basis), state, from_rows)


def _knots(
    x: np.ndarray, df: Value, knots: Value, boundary: Value, least_df: int
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The inner knots, the two boundary knots, and whether the rows decided any."""
    known = x[~np.isnan(x)]
    if boundary is None:
        ends = np.array([known.min(initial=np.inf), known.max(initial=-np.inf)])
    else:
        ends = np.sort(numbers(boundary))
    if len(ends) != 2 or not (np.isfinite(ends).all() and ends[0] < ends[1]):
        raise ValueError("a spline needs finite values that are not all equal")
    n_inner = 0 if df is None or knots is not None else count(df, "df", least_df) - least_df
    inner = np.empty(0) if knots is None else np.sort(numbers(knots))
    if n_inner:
        inside = known[(known >= ends[0]) & (known <= ends[1])]
        inner = np.quantile(inside, np.linspace(0, 1, n_inner + 2)[1:-1])
        # Ties can put a knot on the boundary; R moves it an eighth of the way to the next knot.
        for end, nearest in zip(ends, (np.min, np.max), strict=True):
            if (inner != end).any():
                inner[inner == end] = end + (nearest(inner[inner != end]) - end) / 8
    if not ((inner > ends[0]) & (inner < ends[1])).all():
        raise ValueError("its knots must lie between the boundary knots. Lower df, or give knots")
    check_cells(len(x), len(inner) + least_df)
    return inner, ends, bool(n_inner) or boundary is None
