"""What functions such as ``scale`` and ``relevel`` must learn of all rows, gathered by chunk."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import MassLikeError, silenced
from ...formula import Call, Expr, deparse
from ...formula.evaluator import Evaluator
from ...formula.functions import FUNCTIONS, Learned, pinned
from ...formula.functions.calling import flag
from ...formula.syntax import call, literal
from ...formula.values import Value, blaming, kind, labels, matrix, numbers, to_expression
from ..frames import Table
from .sketch import Sketch
from .witnesses import Witnesses, level_rows

Sketches = list[list[Sketch]]  # of each column of each argument that has rows


def _pair_around_zero(sketch: Sketch) -> list[float]:
    half = np.sqrt(sketch.squares() / max(sketch.count - 1, 1) / 2)
    return [-half, half][: sketch.count]


# For each function, a few numbers on which it gives what it would on all rows.
_STAND_INS: dict[str, Callable[[Sketch], list[float]]] = {
    "mean": lambda sketch: [sketch.mean],
    "sum": lambda sketch: [sketch.mean * sketch.count],
    **dict.fromkeys(["sd", "var"], _pair_around_zero),
    **dict.fromkeys(["min", "max", "range", "cut", "bs", "ns"], lambda sketch: [*sketch.ends]),
}
NUMERIC_LEARNERS = {*_STAND_INS, "scale", "poly"}


@dataclass(frozen=True, eq=False)
class Lesson:
    """A call, and those of its arguments that it must see whole.

    ``size`` is that of their sketches. It is 0 if their levels are wanted instead.
    """

    expr: Expr
    sources: tuple[Expr, ...]
    size: int = 0

    def gather(self, evaluator: Evaluator, columns: list[str], chunk: str) -> Sketches | Witnesses:
        values = [evaluator.evaluate(source).value for source in self.sources]
        with blaming(deparse(self.expr)):
            if self.size:
                arrays = [matrix(value).values.astype(float, copy=False) for value in values]
                return [[Sketch.of(column, self.size) for column in a.T] for a in arrays]
            facts: dict[Hashable, int] = {
                (position, level): row
                for position, value in enumerate(values)
                if kind(value) in ("text", "categories") or self._makes_a_factor
                for level, row in level_rows(labels(value)).items()
            }
        assert evaluator.table is not None
        return Witnesses.of(evaluator.table, columns, facts, chunk)

    @property
    def _makes_a_factor(self) -> bool:
        return isinstance(self.expr, Call) and self.expr.function in (
            "C",
            "relevel",
            "factor",
            "ordered",
        )

    def learned(self, gathered: Sketches | Witnesses, env: Mapping[str, Any]) -> Expr:
        """The expression with what it needed written into it."""
        if isinstance(gathered, Witnesses):
            with silenced():
                result = Evaluator(gathered.table(), env, None).evaluate(self.expr)
            if not moves_a_level(self.expr):
                return result.expression()
            fixed, contrast = pinned(self.sources[0], result.value), result.value.contrast
            return call("C", fixed, literal(contrast)) if contrast else fixed
        assert isinstance(self.expr, Call)
        with blaming(deparse(self.expr)), silenced():
            return self._with_state(self.expr, gathered, env)

    def _with_state(self, expr: Call, sketches: Sketches, env: Mapping[str, Any]) -> Expr:
        name, columns = plain_name(expr), [sketch for source in sketches for sketch in source]
        if name == "scale":
            state = _scaling(option(expr, "center", 1, env), option(expr, "scale", 2, env), columns)
        elif name == "poly":
            state = _polynomials(columns, self.size - 1)
        elif len(columns) > len(sketches):
            raise MassLikeError(cannot_stream(expr, f"{name}() is given a matrix"))
        else:
            stand_ins = [
                np.array(_STAND_INS[name](s) * bool(s.count) + [np.nan] * s.has_na) for s in columns
            ]
            result = applied(expr, dict(zip(self.sources, stand_ins, strict=True)), env)
            if not isinstance(result, Learned):
                return to_expression(result)
            state = dict(result.arguments)
        written = {key: to_expression(value) for key, value in state.items()}
        return call(name, *self.sources, **written)


def merged(first: Any, second: Any) -> Any:
    """Witnesses or sketches together, or lists of them item by item."""
    if not isinstance(first, list):
        return first.merged(second)
    return list(map(merged, first, second)) if first and second else first or second


def moves_a_level(expr: Expr) -> bool:
    """Whether this puts a reference level first, which a chunk may not have."""
    match expr:
        case Call("C", arguments):
            return any(key == "base" or isinstance(value, Call) for key, value in arguments[1:])
    return isinstance(expr, Call) and expr.function == "relevel"


def plain_name(expr: Call) -> str:
    return expr.function.removeprefix("splines::")


def argument(expr: Call, name: str, position: int) -> Expr | None:
    """The argument with this name or the start of it, or else the one left at this position."""
    named = [key for key, _ in expr.arguments if key]
    for key, value in expr.arguments:
        if key and name.startswith(key):
            return value
    unnamed = [value for key, value in expr.arguments if not key]
    earlier = _PARAMETERS.get(plain_name(expr), ())[:position]
    position -= sum(any(parameter.startswith(key) for parameter in earlier) for key in named)
    return unnamed[position] if position < len(unnamed) else None


_PARAMETERS = {
    **dict.fromkeys(["factor", "ordered"], ("x", "levels")),
    **dict.fromkeys(["bs", "ns"], ("x", "df")),
    **{"scale": ("x", "center"), "mean": ("x",)},
}


def constant(expr: Expr, env: Mapping[str, Any], names: tuple[str, ...] = ()) -> Value:
    """The value of an expression that names no column. ``names`` are suggested for a typo."""
    return Evaluator(Table(names, -1, lambda _: None), env, None).evaluate(expr).value


def option(expr: Call, name: str, position: int, env: Mapping[str, Any]) -> Value:
    given = argument(expr, name, position)
    return None if given is None else constant(given, env)


def applied(expr: Call, stand_ins: Mapping[Expr, Value], env: Mapping[str, Any]) -> Any:
    """The call's result, with other values for the arguments that have rows."""
    values = [stand_ins[a] if a in stand_ins else constant(a, env) for _, a in expr.arguments]
    return FUNCTIONS[plain_name(expr)].call(expr, values)


def cannot_stream(expr: Expr, reason: str) -> str:
    return (
        f"{deparse(expr)[:80]} cannot be computed from chunks: {reason}. Put a number or a column "
        "in its place, or fit in memory, as with data=read_data(path)."
    )


def _scaling(center: Value, scale: Value, columns: list[Sketch]) -> dict[str, Any]:
    def setting(value: Value) -> Any:
        return (
            True if value is None else flag(value) if kind(value) == "logicals" else numbers(value)
        )

    center, scale = setting(center), setting(scale)
    centres: Any = (
        [None] * len(columns) if center is True else np.resize(center * 1.0, len(columns))
    )
    if scale is True:
        pairs = zip(columns, centres, strict=True)
        scale = np.sqrt([sketch.squares(at) / max(sketch.count - 1, 1) for sketch, at in pairs])
    return {
        "center": np.array([s.mean for s in columns]) if center is True else center,
        "scale": scale,
    }


def _polynomials(columns: list[Sketch], degree: int) -> dict[str, Any]:
    if any(sketch.has_na or not np.isfinite(sketch.ends).all() for sketch in columns):
        FUNCTIONS["poly"].apply(np.full(2, np.nan))  # refuses, in its own words
    states = [sketch.polynomials(degree) for sketch in columns]
    return {"degree": degree, "coefs": states[0] if len(states) == 1 else states}
