"""The files that a path names, and each file's rows a batch at a time."""

import glob
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, takewhile
from pathlib import Path
from typing import IO, Any, TypeVar
from urllib.parse import unquote

import numpy as np
import pandas as pd

from ...errors import MassLikeError, listing, warn
from .read import PARQUET, blaming_file, is_text_kind, kind_of, read_data, unpacked

T = TypeVar("T")

BATCH_BYTES = 2**24
_MOST_ROWS = 2**18  # in a batch, since a few columns may become many dummies
_PACKED = (".gz", ".bz2", ".xz", ".zip")
_COMPRESSION = 8  # how much larger than its file compressed text is taken to be


@dataclass(frozen=True, eq=False)
class File:
    """A file, `read_data`'s options for it, and the columns that its folders' names give."""

    path: Path
    options: Mapping[str, Any]
    partition: Mapping[str, Any] = field(default_factory=dict)

    def frames(self, wanted: Collection[str] | None) -> Iterator[pd.DataFrame]:
        """The rows in order. Columns that are not ``wanted`` may be left out."""
        if not (self._is_long_text or self.is_parquet):
            yield read_data(self.path, **self.options)
            return
        with blaming_file(str(self.path)):
            for frame in self._parquet(wanted) if self.is_parquet else self._long_text:
                if len(frame) <= _MOST_ROWS:
                    yield frame
                else:
                    yield from (frame[i : i + _MOST_ROWS] for i in range(0, len(frame), _MOST_ROWS))

    @property
    def is_parquet(self) -> bool:
        return self._suffix in PARQUET

    @cached_property
    def _suffix(self) -> str:
        with blaming_file(str(self.path)), self.path.open("rb") as file:
            return kind_of(self.path, file.read(8))

    @cached_property
    def size(self) -> int:
        """About how many bytes its rows take."""
        suffix, size = self._suffix, self.path.stat().st_size
        if not self.is_parquet:
            return size * _COMPRESSION if suffix in _PACKED else size
        import pyarrow.parquet

        with blaming_file(str(self.path)):
            shape = pyarrow.parquet.read_metadata(self.path)
        return max(size, 8 * shape.num_rows * shape.num_columns)

    @property
    def _is_long_text(self) -> bool:
        suffix = Path(self.path.stem).suffix.lower() if self._suffix in _PACKED else self._suffix
        return is_text_kind(suffix) and not are_small([self])

    @cached_property
    def _long_text(self) -> Iterable[pd.DataFrame]:
        from .long_text import LongText

        self._warn_of_idle(self.options.keys() & {"sheet"})
        options = {name: value for name, value in self.options.items() if name != "sheet"}
        return LongText(self._opened, BATCH_BYTES, **options)

    @contextmanager
    def _opened(self, purpose: str) -> Iterator[tuple[IO[bytes], Callable[[], Any]]]:
        """The text's bytes, and a function that shows how far they have been read."""
        with (
            self.path.open("rb") as file,
            progress_bar(f"{purpose} {self.path.name}", self.path.stat().st_size, "B") as show,
        ):
            yield unpacked(file, self._suffix), lambda: show(file.tell())

    def _parquet(self, wanted: Collection[str] | None) -> Iterator[pd.DataFrame]:
        import pyarrow.parquet

        self._warn_of_idle(self.options)
        with pyarrow.parquet.ParquetFile(self.path, buffer_size=2**16, pre_buffer=False) as file:
            names = file.schema_arrow.names
            # A name that is absent may be a misspelling, and then the message needs all names.
            if wanted is not None and {*names, *self.partition}.issuperset(wanted):
                names = [name for name in names if name in wanted]
            n_rows, widened, done = file.metadata.num_rows, _widened(file, names), 0
            most = min(3 * BATCH_BYTES // (8 * len(names) + 1) + 1, _MOST_ROWS)
            size = n_rows // (n_rows // most + 1) + 1  # equal batches, as each has a fixed cost
            with progress_bar(f"Reading {self.path.name}", n_rows, " rows") as show:
                for batch in file.iter_batches(size, columns=names, use_pandas_metadata=True):
                    frame = batch.to_pandas(split_blocks=True)
                    types = {name: kind for name, kind in widened.items() if _is_exact(frame, name)}
                    yield frame.astype(types) if types else frame
                    show(done := done + len(batch))

    def _warn_of_idle(self, options: Collection[str]) -> None:
        if options:
            warn(f"{listing(options)} had no effect on a file of this kind.")


def are_small(files: Iterable[File]) -> bool:
    """Whether all these together are no more than is held at once anyway."""
    return all(total <= 2 * BATCH_BYTES for total in accumulate(file.size for file in files))


def read_ahead(items: Iterator[T]) -> Iterator[T]:
    """The same items, each fetched on another thread while the one before it is in use."""
    context = copy_context()

    def fetch() -> T | None:
        return context.run(lambda: next(items, None))

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(fetch)
        while (item := coming.result()) is not None:
            coming = pool.submit(fetch)
            yield item


def files_at(path: str | os.PathLike[str], options: Mapping[str, Any]) -> list[File]:
    """A file, the files under a folder, or those that match a pattern, in natural order."""
    place = Path(path).expanduser()
    if place.is_dir():
        paths = [p for p in place.rglob("*") if not any(map(_is_aside, p.relative_to(place).parts))]
    elif not place.exists() and glob.has_magic(str(path)) and "://" not in str(path):
        matches = map(Path, glob.iglob(str(place), recursive=True))  # noqa: PTH207
        paths = [match for match in matches if not _is_aside(match.name)]
    else:
        return [File(place, options)]
    paths = sorted(filter(Path.is_file, paths), key=_natural)
    if not paths:
        raise MassLikeError(f"there are no data files in '{path}'. Check the folder or pattern.")
    return [
        File(p, options, keys) for p, keys in zip(paths, _partitions(paths, place), strict=True)
    ]


def _is_aside(name: str) -> bool:
    """Hidden files, and those such as _SUCCESS and _metadata that Spark and Dask leave."""
    return name.startswith((".", "_", "~$"))


def _natural(path: Path) -> list[Any]:
    """Puts part.2 before part.10."""
    pieces = re.split(r"(\d+)", str(path))
    return [int(piece) if position % 2 else piece for position, piece in enumerate(pieces)]


def _partitions(paths: list[Path], folder: Path) -> list[dict[str, Any]]:
    """The columns that folders named as in year=2024 stand for."""
    root = Path(*takewhile(lambda part: not glob.has_magic(part), folder.parts))
    root = folder if folder.is_dir() else root
    folders = [[part.partition("=") for part in p.relative_to(root).parts[:-1]] for p in paths]
    keys = [{unquote(k): unquote(value) for k, sign, value in parts if sign} for parts in folders]
    if not any(keys):
        return [{} for _ in paths]
    table = pd.DataFrame(keys).replace("__HIVE_DEFAULT_PARTITION__", None)
    for name in table:
        with suppress(ValueError):
            table[name] = pd.to_numeric(table[name])
    return table.to_dict("records")


def _widened(file: Any, names: list[str]) -> dict[str, Any]:
    """The types that pandas gives to the whole numbers and logicals that have an NA somewhere."""
    import pyarrow as pa

    groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
    schema, widened = file.schema_arrow, {}
    kinds = {name: schema.field(name).type for name in names}
    for j, column in enumerate(file.schema):
        kind = kinds.get(column.path, pa.null())
        if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
            counts = (group.column(j).statistics for group in groups)
            if any(statistics and statistics.null_count for statistics in counts):
                widened[column.path] = float if pa.types.is_integer(kind) else object
    return widened


def _is_exact(frame: pd.DataFrame, name: str) -> bool:
    """Whether a column has one of NumPy's types that cannot hold NA."""
    return name in frame and isinstance(frame[name].dtype, np.dtype)


@contextmanager
def progress_bar(description: str, total: int, unit: str) -> Iterator[Callable[[int], Any]]:
    """A function to be told how much is done. A terminal shows it once a second has passed."""
    if total < 2 or not (sys.stderr and sys.stderr.isatty()):
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(None, description, total, False, unit=unit, unit_scale=True, delay=1) as bar:
        yield lambda done: bar.update(done - bar.n)
