"""Rewriting expressions so that each row's value depends on that row alone.

Then a chunk gives the values that it would have in the whole. What cannot be rewritten is refused.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...errors import MassLikeError, silenced
from ...formula import Call, Expr, Name, deparse, r_spelling
from ...formula.evaluator import Evaluator
from ...formula.functions import FUNCTIONS, find_function
from ...formula.functions.calling import never
from ...formula.syntax import EMPTY, Chain, children, map_children, names_in, walk
from ...formula.values import as_value, kind
from ..frames import Table
from .lessons import (
    NUMERIC_LEARNERS,
    Lesson,
    applied,
    argument,
    cannot_stream,
    constant,
    merged,
    moves_a_level,
    plain_name,
)
from .stream import Stream, checked_table, second_pass_error

_BY_POSITION = {"c", "list", "matrix", ":", "$", "[", "[[", "%in%", "%*%"}
_FIRST_BY_ROW = {"%in%", "%*%", "factor", "ordered", "relevel", "C", "cut", "scale", "bs", "ns"}
_KEEP_FACTORS = {"(", "I", "offset"}
_MAKE_FACTORS = {"factor", "ordered", "as.factor", "as.ordered", "droplevels", "addNA"}
_MAKE_FACTORS |= {"interaction", "relevel", "C"}


def row_wise(
    expressions: Sequence[Expr], stream: Stream, head: Table, env: Mapping[str, Any]
) -> list[Expr]:
    """The expressions with all that they learn written in. Each depth of nesting takes a pass."""
    rewriter = _Rewriter(head, env)
    for expr in expressions:
        rewriter.check(expr)
    expressions = [expr if isinstance(expr, Name) else r_spelling(expr) for expr in expressions]
    while True:
        rewritten = list(map(rewriter.rewritten, expressions))
        lessons, rewriter.lessons = list(rewriter.lessons.values()), {}
        if not lessons:
            return rewritten
        if stream.once:
            raise second_pass_error(deparse(lessons[0].expr)[:80])
        found = stream.fold(partial(_gather, lessons, head.names, env), merged)
        for lesson, gathered in zip(lessons, found, strict=True):
            rewriter.known[lesson.expr] = lesson.learned(gathered, env)


def _gather(
    lessons: list[Lesson], names: tuple[str, ...], env: Mapping[str, Any], chunk: Any, name: str
) -> list[Any]:
    table = checked_table(chunk, names)
    if not len(table):
        return []
    evaluator = Evaluator(table, env, None)
    with silenced():  # the last pass evaluates them again
        return [lesson.gather(evaluator, _columns(lesson.expr, table), name) for lesson in lessons]


def _columns(expr: Expr, table: Table) -> list[str]:
    return [name for name in dict.fromkeys(names_in(expr)) if name in table]


@dataclass
class _Rewriter:
    head: Table
    env: Mapping[str, Any]
    known: dict[Expr, Expr] = field(default_factory=dict)
    lessons: dict[Expr, Lesson] = field(default_factory=dict)  # for the next pass

    def check(self, expr: Expr) -> None:
        """Refuse, before any pass, what no number of passes would give."""
        if isinstance(expr, Name) and expr.text in self.head:
            return
        if not self._varies(r_spelling(expr)):
            if not self._has_rows(expr):
                constant(expr, self.env, self.head.names)  # names a typo
            raise MassLikeError(
                cannot_stream(expr, "it is not made from their columns, row by row")
            )
        for node in walk(expr):
            function = self.env.get(node.function) if isinstance(node, Call) else None
            if callable(function) and not isinstance(function, np.ufunc) and self._has_rows(node):
                reason = "a Python function might look beyond each row"
                raise MassLikeError(cannot_stream(node, reason))
        for node in walk(r_spelling(expr)):
            if (
                isinstance(node, Call | Chain)
                and self._has_rows(node)
                and (why := self._fault(node))
            ):
                raise MassLikeError(cannot_stream(node, why))

    def rewritten(self, expr: Expr) -> Expr:
        """As far as is known. What has to be learned first is noted in ``lessons``."""
        if isinstance(expr, Name) or not self._has_rows(expr):
            return expr
        expr = map_children(expr, self.rewritten)
        if expr in self.known:
            return self.known[expr]
        is_waiting = self.lessons and any(node in self.lessons for node in walk(expr))
        if not is_waiting and self._has_rows(expr) and (lesson := self._lesson(expr)):
            self.lessons[expr] = lesson
        return expr

    def _has_rows(self, expr: Expr) -> bool:
        return any(name in self.head for name in names_in(expr))

    def _varies(self, expr: Expr) -> bool:
        """Whether it differs by row, which a summary such as ``mean(x)`` does not."""
        if isinstance(expr, Call) and getattr(FUNCTIONS.get(expr.function), "summary", False):
            return False
        return (
            expr.text in self.head
            if isinstance(expr, Name)
            else any(map(self._varies, children(expr)))
        )

    def _fault(self, node: Call | Chain) -> str | None:
        varying = [self._varies(child) for child in children(node)]
        for name in _functions(node):
            if callable(self.env.get(name)) or not any(varying):
                continue
            is_summary = name not in _BY_POSITION and find_function(name, self.env).summary
            if is_summary and name not in NUMERIC_LEARNERS:
                return f"{name}() needs all the rows at once"
            picks_columns = name == "[" and children(node)[1:2] == (EMPTY,)
            is_first = varying[0] or (isinstance(node, Call) and node.arguments[0][0])
            if sum(varying) == 1 and is_first and (name in _FIRST_BY_ROW or picks_columns):
                continue
            if name in _BY_POSITION | _FIRST_BY_ROW:
                return f"here {name} relates each row to others"
        if isinstance(node, Call) and any(varying):
            name = plain_name(node)
            if name == "mean" and argument(node, "trim", 1):
                return "a trimmed mean needs all the rows at once"
            if name in ("bs", "ns") and argument(node, "df", 1) and not argument(node, "knots", 2):
                return "df puts the knots at quantiles, which need all the rows; give knots"
        return None

    def _lesson(self, expr: Expr) -> Lesson | None:
        sources = tuple(filter(self._has_rows, children(expr)))
        names = [name for name in _functions(expr) if not callable(self.env.get(name))]
        if isinstance(expr, Call) and names and names[0] in NUMERIC_LEARNERS:
            if FUNCTIONS[names[0]].summary:
                return Lesson(expr, sources, 2)
            # A trial on other numbers shows whether the call already gives all of its state.
            with suppress(ValueError), silenced():
                trial = applied(expr, dict.fromkeys(sources, np.linspace(-1, 1, 256)), self.env)
                size = 1 + trial.arguments["degree"] if names[0] == "poly" else 2
                return Lesson(expr, sources, size) if trial.from_rows else None
            return None if names[0] == "poly" else Lesson(expr, sources, 2)
        if isinstance(expr, Call) and names in (["factor"], ["ordered"]):
            is_relabelled = argument(expr, "labels", 2) and not argument(expr, "levels", 1)
            return Lesson(expr, sources) if is_relabelled else None
        readers = {FUNCTIONS[name].reads_levels for name in names if name in FUNCTIONS} - {never}
        learns = moves_a_level(expr) or (readers and any(map(self._may_learn_levels, sources)))
        return Lesson(expr, sources) if learns else None

    def _may_learn_levels(self, expr: Expr) -> bool:
        """Whether this may be a factor whose levels differ from chunk to chunk."""
        if isinstance(expr, Name):
            column = self.head.column(expr.text)
            is_unknown = len(column) and np.all(pd.isna(column))
            return bool(is_unknown or kind(as_value(column[:1])) == "categories")
        if not isinstance(expr, Call):
            return False
        if expr.function in _KEEP_FACTORS:
            return any(map(self._may_learn_levels, filter(self._has_rows, children(expr))))
        is_declared = expr.function in ("factor", "ordered") and argument(expr, "levels", 1)
        return expr.function in _MAKE_FACTORS and not is_declared


def _functions(expr: Expr) -> Sequence[str]:
    if isinstance(expr, Call):
        return [plain_name(expr)]
    return expr.operators if isinstance(expr, Chain) else []
