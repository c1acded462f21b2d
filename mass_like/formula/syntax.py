"""The tree of an R expression."""

import enum
import math
import numbers
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd


class Missing(enum.Enum):
    NA = "NA"


@dataclass(frozen=True, slots=True)
class Name:
    """A variable's name, without backquotes."""

    text: str


@dataclass(frozen=True, slots=True)
class Constant:
    """A number (an ``int`` is R's ``1L``), text, a logical, NA, or NULL as ``None``."""

    value: float | str | bool | Missing | None


@dataclass(frozen=True, slots=True)
class Call:
    """A function call; also ``(``, ``[``, ``[[``, ``$`` and the unary operators."""

    function: str
    arguments: tuple[tuple[str | None, "Expr"], ...]


@dataclass(frozen=True, slots=True)
class Chain:
    """Binary operators of one precedence, applied from the left: ``a + b - c``.

    Being flat, a sum of 10,000 terms needs no recursion.
    """

    operands: tuple["Expr", ...]
    operators: tuple[str, ...]


Expr: TypeAlias = Name | Constant | Call | Chain

EMPTY = Name("")  # the argument left out of d[, 2]
UNARY = {"~": 1, "!": 4, "-": 10, "+": 10}  # operator: precedence


def call(function: str, *positional: Expr, **named: Expr) -> Call:
    return Call(function, (*((None, argument) for argument in positional), *named.items()))


def joined(operator: str, operands: list[Expr]) -> Expr:
    """One or more operands with the same operator between them."""
    if len(operands) == 1:
        return operands[0]
    return Chain(tuple(operands), (operator,) * (len(operands) - 1))


def children(expr: Expr) -> tuple[Expr, ...]:
    if isinstance(expr, Call):
        return tuple(argument for _, argument in expr.arguments)
    return expr.operands if isinstance(expr, Chain) else ()


def map_children(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    if isinstance(expr, Call):
        return Call(expr.function, tuple((name, change(arg)) for name, arg in expr.arguments))
    if isinstance(expr, Chain):
        return Chain(tuple(map(change, expr.operands)), expr.operators)
    return expr


def walk(expr: Expr) -> Iterator[Expr]:
    """Every node, in the order of the text."""
    pending = [expr]
    while pending:
        yield (node := pending.pop())
        pending += reversed(children(node))


def names_in(expr: Expr) -> list[str]:
    if isinstance(expr, Name):
        return [expr.text]
    return [node.text for node in walk(expr) if isinstance(node, Name)]


def literal(value: Any) -> Expr:
    """A Python value as someone would type it in R.

    >>> from mass_like.formula import deparse
    >>> [deparse(literal(v)) for v in (True, 1e-4, range(1, 6), {"a": 0.25, "b c": 0.75})]
    ['TRUE', '1e-04', '1:5', 'c(a = 0.25, `b c` = 0.75)']
    """
    if value is None:
        return Constant(None)
    if value is pd.NA:
        return Constant(Missing.NA)
    if isinstance(value, bool | np.bool_):
        return Constant(bool(value))
    if isinstance(value, numbers.Real):
        number = float(value)
        size = Constant(abs(number))
        return call("-", size) if math.copysign(1, number) < 0 and number == number else size
    if isinstance(value, Mapping):
        flat = all(np.isscalar(item) for item in value.values())
        entries = tuple((str(key), literal(item)) for key, item in value.items())
        return Call("c" if flat else "list", entries)
    if isinstance(value, str) or not np.iterable(value):
        return Constant(str(value))
    items = np.asarray(value, dtype=object)
    if items.ndim == 2:
        return call("matrix", literal(items.ravel("F")), nrow=literal(len(items)))
    if _is_run(items):
        return Chain((literal(items[0]), literal(items[-1])), (":",))
    return call("c", *map(literal, items.flat))


def _is_run(items: np.ndarray) -> bool:
    whole = items.size > 2 and pd.api.types.infer_dtype(items, skipna=False) == "integer"
    return bool(whole and (np.diff(items) == 1).all())
