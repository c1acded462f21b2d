"""The format's building blocks: arrays, and objects whose members are read with their checks."""

import base64
import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.columns import Array
from ..validation import Shape, checked, expect

_MOST_LISTED = 2000  # values; more are packed, which is ten times quicker to read


def array_record(values: Array | None) -> dict[str, Any] | None:
    """An array with its memory order, on which the last bit of a product can depend."""
    if values is None:
        return None
    by_column = values.ndim == 2 and values.strides[0] < values.strides[1]
    flat = values.astype("<f8", copy=False).ravel("F" if by_column else "C")
    record = {"shape": list(values.shape), "order": "columns" if by_column else "rows"}
    if flat.size <= _MOST_LISTED:
        return record | {"values": flat.tolist()}
    return record | {"base64": base64.b64encode(flat.data).decode()}


@dataclass(frozen=True)
class Record:
    """A JSON object. Each method gives one member, or raises a KeyError or ValueError."""

    members: dict[str, Any]

    def has(self, key: str) -> bool:
        """Whether a member that may be null is not."""
        return self.members[key] is not None

    def get(self, key: str, *types: type) -> Any:
        value = self.members[key]
        expect(type(value) in types, f"'{key}' has the wrong type")
        return value

    def items(self, key: str, *types: type) -> list[Any]:
        values = self.get(key, list)
        expect(set(map(type, values)) <= set(types), f"'{key}' has an item of the wrong type")
        return values

    def record(self, key: str) -> "Record":
        return Record(self.get(key, dict))

    def records(self, key: str, count: int | None = None) -> list["Record"]:
        records = self.items(key, dict)
        expect(count in (None, len(records)), f"'{key}' should have {count} item(s)")
        return list(map(Record, records))

    def choice(self, key: str, known: Collection[str]) -> str:
        value = self.get(key, str)
        expect(value in known, f"'{key}' cannot be '{value[:40]}'")
        return value

    def number(self, key: str, least: float = -math.inf, most: float = math.inf) -> float:
        value = float(self.get(key, int, float))
        expect(math.isfinite(value) and least <= value <= most, f"'{key}' has an invalid value")
        return value

    def whole(self, key: str, least: int = 0, most: int = 2**62) -> int:
        self.number(key, least, most)
        return self.get(key, int)

    def positions(self, key: str, count: int) -> Array:
        """Increasing positions among ``count`` things."""
        values = np.array(self.items(key, int), np.intp)
        expect((np.diff([-1, *values, count]) > 0).all(), f"'{key}' has an invalid position")
        return values

    def array(self, key: str, shape: Shape, least: float = -math.inf) -> Array:
        return self.record(key).as_array(key, shape, least)

    def as_array(self, name: str, shape: Shape, least: float = -math.inf) -> Array:
        if "base64" in self.members:
            packed = base64.b64decode(self.get("base64", str), validate=True)
            flat = np.frombuffer(packed, "<f8").astype(float)
        else:
            flat = np.array(self.items("values", int, float), float)
        stated = self.items("shape", int)
        expect(math.prod(stated) == flat.size, f"'{name}' has too few or too many values")
        by_column = self.choice("order", ["rows", "columns"]) == "columns"
        return checked(flat.reshape(stated, order="F" if by_column else "C"), name, shape, least)
