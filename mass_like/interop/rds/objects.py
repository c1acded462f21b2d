"""R's objects as a small tree, to and from R's serialization, through rdata.

rdata's own conversion cannot be used: it follows environments, and loses named arguments.
"""

import bz2
import gzip
import io
import lzma
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np

from ...errors import require
from ...formula import Name
from ...formula.syntax import EMPTY

_DEEPEST = 100_000  # rdata recurses along each list of arguments, and each sum of terms
_DECOMPRESS: dict[bytes, Callable[[bytes], bytes]] = {
    b"\x1f\x8b": gzip.decompress,
    b"BZ": bz2.decompress,
    b"\xfd7": lzma.decompress,
}
_RAW, _PACKAGE, _BASE_NAMESPACE, _UNBOUND = 24, 248, 250, 252  # types that rdata cannot parse
_HAS_ATTRIBUTES = 1 << 9


class Special(Enum):
    GLOBAL_ENVIRONMENT = "GLOBALENV"
    OTHER = "other"  # any other environment, a function, and so on


@dataclass(frozen=True, eq=False)
class Language:
    """A call."""

    function: "RObject"
    arguments: "list[tuple[str | None, RObject]]"


@dataclass(frozen=True, eq=False)
class RObject:
    """``value`` is None, a 1-D array (of objects for text), a list of RObjects, a Name, a Language
    or a Special."""

    value: Any
    attributes: "Mapping[str, RObject]" = field(default_factory=dict)

    def attribute(self, name: str) -> "RObject":
        return self.attributes.get(name, NULL)

    @property
    def texts(self) -> list[str]:
        """The elements of a character vector; none for NULL."""
        items = [] if self.value is None else self.value.tolist()
        if not all(isinstance(item, str) for item in items):
            raise ValueError("text was expected")
        return items

    @property
    def fields(self) -> "dict[str, RObject]":
        """The elements of a named list; none for NULL."""
        return dict(zip(self.attribute("names").texts, self.value or [], strict=True))

    @property
    def numbers(self) -> np.ndarray:
        """A numeric vector, matrix or array, as floats."""
        values = np.ma.filled(self.value.astype(float), np.nan)
        shape = self.attribute("dim").value
        return values if shape is None else values.reshape(shape, order="F")


NULL = RObject(None)


def r_object(value: Any, attributes: Mapping[str, Any] | None = None) -> RObject:
    """An RObject from an array, a dict (a named list), text, or a tuple (a list)."""
    if isinstance(value, RObject) and not attributes:
        return value
    attributes = {name: item for name, item in (attributes or {}).items() if item is not None}
    if isinstance(value, Mapping):
        value, attributes = tuple(value.values()), {"names": list(value)} | attributes
    if isinstance(value, tuple):
        value = [r_object(item) for item in value]
    elif isinstance(value, str | list):
        value = np.array([value] if isinstance(value, str) else value, object)
    elif isinstance(value, np.ndarray | np.generic | int | float):
        if np.ndim(value) > 1:
            attributes = {"dim": np.array(np.shape(value))} | attributes
        value = np.ravel(value, order="F")
    return RObject(value, {name: r_object(item) for name, item in attributes.items()})


@contextmanager
def deep_recursion() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _DEEPEST))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def unserialize(content: bytes) -> RObject:
    """The object in the bytes of an .rds file."""
    rdata = require("rdata", "rds")
    content = _DECOMPRESS.get(content[:2], bytes)(content)
    with warnings.catch_warnings(action="ignore"):
        if content.startswith(b"X\n"):
            parsed = _parser(content[2:]).parse_all()
        else:
            parsed = rdata.parser.parse_data(content, extension=".rds")
    native = parsed.extra.encoding

    def text(char: Any) -> str | None:
        encoding = "utf-8" if native in (None, "ANSI_X3.4-1968") else native
        return rdata.conversion.convert_char(char, default_encoding=encoding)

    def pairs(node: Any) -> list[tuple[Any, RObject]]:
        found = []
        while node is not None and node.info.type.name in ("LIST", "LANG"):
            found.append((node.tag and convert(node.tag).value.text, convert(node.value[0])))
            node = node.value[1]
        return found

    def convert(node: Any) -> RObject:
        node = node.referenced_object or node
        value: Any
        match node.info.type.name:
            case "NIL" | "NILVALUE":
                return NULL
            case "SYM":
                return RObject(Name(text(node.value) or ""))
            case "MISSINGARG":
                return RObject(EMPTY)
            case "LGL" | "INT" | "REAL":
                value = node.value
            case "STR":
                value = np.array([text(char) for char in node.value], object)
            case "VEC":
                value = [convert(item) for item in node.value]
            case "LANG":
                (_, function), *arguments = pairs(node)
                value = Language(function, arguments)
            case _:
                return RObject(Special.OTHER)
        return RObject(value, dict(pairs(node.attributes)))

    with warnings.catch_warnings(action="error"):  # rdata only warns of undecodable text
        return convert(parsed.object)


def _parser(content: bytes) -> Any:
    """A parser that passes over what a function's environment holds and rdata lacks, such as an
    argument that was never used."""
    from rdata.conversion.to_r import build_r_object
    from rdata.parser import DEFAULT_ALTREP_MAP, RObjectType
    from rdata.parser._xdr import ParserXDR

    class Parser(ParserXDR):
        def parse_R_object(
            self, seen: Any = None, repeats: Any = None, info_int: Any = None
        ) -> Any:
            start = self.file.tell()
            flags = 0 if info_int is not None else int.from_bytes(self.file.read(4))
            if (kind := flags & 255) not in (_RAW, _PACKAGE, _BASE_NAMESPACE, _UNBOUND):
                self.file.seek(start)
                return super().parse_R_object(seen, repeats, info_int)
            nothing = build_r_object(RObjectType.NILVALUE)
            if kind == _RAW:
                self.file.read(self.parse_int())
                if flags & _HAS_ATTRIBUTES:
                    self.parse_R_object(seen)
            elif kind == _PACKAGE:
                self.parse_int()
                seen.append(nothing)
                for _ in range(self.parse_int()):
                    self.parse_R_object(seen)
            return nothing

    return Parser(
        memoryview(content), expand_altrep=True, altrep_constructor_dict=DEFAULT_ALTREP_MAP
    )


def serialize(whole: RObject) -> bytes:
    """The bytes that R's ``unserialize`` reads."""
    require("rdata", "rds")
    from rdata.conversion.to_r import build_r_char, build_r_object
    from rdata.parser import RData, RExtraInfo, RObjectType, RVersions
    from rdata.unparser import UnparserXDR

    def node(kind: str, value: Any = None, **details: Any) -> Any:
        return build_r_object(RObjectType[kind], value=value, **details)

    def pairs(items: list[tuple[Any, RObject]]) -> Any:
        rest = node("NILVALUE")
        for name, item in reversed(items):
            tag = convert(RObject(Name(name))) if name else None
            rest = node("LIST", (convert(item), rest), tag=tag)
        return rest

    def convert(item: RObject) -> Any:
        value, attributes = item.value, list(item.attributes.items())
        details = {"attributes": pairs(attributes)} if attributes else {}
        details["is_object"] = "class" in item.attributes
        match value:
            case None:
                return node("NILVALUE")
            case Special():
                return node(value.value)
            case Name(text):
                return (
                    node("SYM", build_r_char(text, encoding="utf-8"))
                    if text
                    else node("MISSINGARG")
                )
            case Language(function, arguments):
                return node("LANG", (convert(function), pairs(arguments)), **details)
            case list():
                return node("VEC", [convert(element) for element in value], **details)
        if value.dtype == object:
            return node("STR", [build_r_char(text, encoding="utf-8") for text in value], **details)
        if value.dtype == bool:
            return node("LGL", value, **details)
        return node("INT" if value.dtype.kind in "iu" else "REAL", value, **details)

    class Unparser(UnparserXDR):
        def unparse_r_object(self, obj: Any) -> None:
            if obj.info.type.name in ("GLOBALENV", "MISSINGARG"):
                self.unparse_int(obj.info.type.value)
            else:
                super().unparse_r_object(obj)

    file = io.BytesIO()
    versions = RVersions(format=3, serialized=0x40400, minimum=0x30500)
    Unparser(file).unparse_r_data(RData(versions, RExtraInfo("UTF-8"), convert(whole)))
    return file.getvalue()
