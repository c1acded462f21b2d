"""An entry of the function table, and R's matching of arguments to parameters."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...errors import listing
from ..coding import MAX_CELLS
from ..factor import Factor, Text
from ..syntax import Call, Name
from ..values import Value, labels, numbers

MAX_VECTOR = 100_000_000


class Learned(NamedTuple):
    """A value, with the R arguments that make the same function repeat it on new rows."""

    value: Value
    arguments: Mapping[str, Any]
    from_rows: bool  # False if the call already gave them all
    function: str | None = None  # to call instead


def never(factor: Factor) -> bool:
    return False


def unless_text(factor: Factor) -> bool:
    return not isinstance(factor, Text)


def if_ordered(factor: Factor) -> bool:
    return factor.ordered


@dataclass(frozen=True)
class Function:
    """``apply`` takes values, under R's parameter names in lower case with ``_`` for ``.``.

    A result depends on all rows if the function is a ``summary``, returns ``Learned``, or
    ``reads_levels`` of a factor argument (their order or number, not just each row's label).
    """

    apply: Callable[..., Value]
    summary: bool = False
    reads_levels: Callable[[Factor], bool] = never

    @cached_property
    def _parameters(self) -> tuple[Mapping[str, inspect.Parameter], list[str], list[str]]:
        """All parameters, the names of those that go by position, and all names but the dots."""
        parameters = inspect.signature(self.apply).parameters
        slots = [p.name for p in parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD]
        known = [p.name for p in parameters.values() if p.kind is not p.VAR_POSITIONAL]
        return parameters, slots, known

    def call(self, expr: Call, values: list[Value]) -> Value:
        """Match arguments by name, then by a name's start, then by position."""
        parameters, slots, known = self._parameters
        named: dict[str, Value] = {}
        rest: list[Value] = []
        tags: list[str] = []
        for (keyword, argument), value in zip(expr.arguments, values, strict=True):
            name = (keyword or "").lower().replace(".", "_")
            if keyword is None or ("tags" in known and (name not in known or name == "tags")):
                rest.append(value)
                tags.append(keyword or (argument.text if isinstance(argument, Name) else ""))
                continue
            matches = [name] if name in known else [k for k in known if k.startswith(name)]
            if len(matches) != 1 or matches[0] in named:
                options = listing(k.replace("_", ".") for k in known)
                raise ValueError(f"'{keyword}' is unknown or repeated. It takes {options}")
            named[matches[0]] = value
        for slot in slots:
            if slot not in named and rest:
                named[slot] = rest.pop(0)
            elif slot not in named and parameters[slot].default is inspect.Parameter.empty:
                raise ValueError(f"the argument '{slot}' is missing")
        if len(known) == len(parameters) and rest:
            raise ValueError(f"it takes at most {len(slots)} argument(s)")
        if len(known) < len(parameters) and not rest and not slots and "tags" not in known:
            raise ValueError("it needs an argument")
        if "tags" in known:  # the names of the other arguments, for cbind() and list()
            named["tags"] = tags
        leading = [named.pop(slot) for slot in slots] if rest else []
        with np.errstate(all="ignore"):
            return self.apply(*leading, *rest, **named)


def number(value: Value) -> float:
    """An option that is one number, from a value or a Python default."""
    values = [value] if isinstance(value, int | float) else numbers(value)
    if len(values) != 1 or np.isnan(values[0]):
        raise ValueError("an option needs one number or logical, and was given NA or several")
    return float(values[0])


def count(value: Value, name: str, least: int, most: int = 1000) -> int:
    given = number(value)
    if not least <= given <= most:
        raise ValueError(f"'{name}' must be from {least} to {most:,}")
    return int(given)


def check_cells(n_rows: int, n_columns: int) -> None:
    """Refuse a matrix before it is made."""
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(f"it would fill more than {MAX_CELLS:,} cells. Use fewer columns")


def flag(value: Value) -> bool:
    return bool(number(value))


def words(value: Value) -> list[str]:
    """The text of each element that is not NA."""
    factor = labels(value)
    return [factor.names[code] for code in factor.codes.tolist() if code >= 0]


def word(value: Value) -> str:
    found = [value] if isinstance(value, str) else words(value)
    if len(found) != 1:
        raise ValueError("an option needs one piece of text")
    return found[0]


def common_length(*values: Value) -> int:
    """The length of an elementwise result. Only single values are recycled."""
    lengths = {len(value) for value in values} - {1}
    if len(lengths) > 1:
        raise ValueError(
            f"its parts have {min(lengths):,} and {max(lengths):,} values. Give one value or one "
            "per row; to match any of several, use %in%"
        )
    return lengths.pop() if lengths else 1
