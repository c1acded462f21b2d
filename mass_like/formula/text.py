"""Columns of text as codes, by the quickest way for each kind of storage."""

from typing import Any

import numpy as np
import pandas as pd

from ..core.threads import map_tasks
from .factor import FEW, GLANCE, Text, as_list, as_text, code_type, labelled, looked_up

_BLOCK = 2**17  # rows for one thread at a time


def text_of(labels: Any) -> Text:
    """Code a NumPy or pandas array of text."""
    dtype = None if isinstance(labels.dtype, np.dtype) and labels.dtype != object else labels.dtype
    if isinstance(labels, pd.arrays.ArrowExtensionArray):
        codes, levels = _of_arrow(labels.__arrow_array__())
    else:
        labels = np.asarray(labels)
        quick = _of_addresses if labels.dtype == object else _of_fixed_width
        codes, levels = (len(labels) > GLANCE and quick(labels)) or _of_anything(labels)
    return as_text(labelled(codes, levels, dtype=dtype))


def _of_anything(labels: np.ndarray) -> tuple[np.ndarray, list[Any]]:
    codes, levels = pd.factorize(labels)
    return codes, [x.item() if isinstance(x, np.generic) else x for x in as_list(levels)]


def _of_arrow(column: Any) -> tuple[np.ndarray, list[Any]]:
    """Blocks are coded on threads, each by its own labels, and then renumbered."""
    import pyarrow as pa

    def coded(chunk: Any) -> tuple[np.ndarray, list[Any]]:
        encoded = chunk.dictionary_encode()
        codes, levels = encoded.indices, encoded.dictionary.to_pylist()
        if codes.null_count:
            codes = codes.fill_null(pa.scalar(-1, codes.type))
        return codes.to_numpy().astype(code_type(len(levels))), levels

    if len(column) <= 2 * _BLOCK:
        return coded(_whole(column))
    blocks = map_tasks(
        lambda start: coded(_whole(column.slice(start, _BLOCK))), range(0, len(column), _BLOCK)
    )
    places: dict[Any, int] = {}
    moves = [[places.setdefault(level, len(places)) for level in levels] for _, levels in blocks]
    wide = code_type(len(places))
    parts = [looked_up(b[0], np.array(m, wide), -1) for b, m in zip(blocks, moves, strict=True)]
    return np.concatenate(parts), list(places)


def _whole(column: Any) -> Any:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _of_fixed_width(labels: np.ndarray) -> tuple[np.ndarray, list[Any]]:
    """NumPy pads text with zeros, so equal labels have equal bytes."""
    import pyarrow as pa

    content = pa.py_buffer(np.ascontiguousarray(labels).view(np.uint8))
    column = pa.Array.from_buffers(pa.binary(labels.itemsize), len(labels), [None, content])
    codes, levels = _of_arrow(pa.chunked_array([column]))
    return codes, np.frombuffer(b"".join(levels), labels.dtype).tolist()


def _of_addresses(labels: np.ndarray) -> tuple[np.ndarray, list[Any]] | None:
    """Equal labels are often one object, and then only its address need be read."""
    addresses = np.frombuffer(labels.tobytes(), np.intp)
    step = len(labels) // GLANCE
    seen, first = np.unique(addresses[::step], return_index=True)
    if len(seen) > GLANCE // 2:
        return None
    found, rows = np.full(len(labels), -1, np.int8), first * step
    for place, address in enumerate(seen if len(seen) <= FEW else (), 1):
        found += (addresses == address).view(np.int8) * np.int8(place)
    if found.min() < 0:  # there are many, or more than the glance showed
        found, seen = pd.factorize(addresses, size_hint=len(seen))
        rows = np.empty(len(seen), np.intp)
        rows[found] = np.arange(len(found))
    codes, levels = _of_anything(labels[rows])
    return looked_up(found, codes.astype(code_type(len(levels))), -1), levels
