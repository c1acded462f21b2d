"""Files as a source of frames that can be read again and again."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ...errors import MassLikeError, listing
from .batches import File, are_small, files_at, progress_bar, read_ahead
from .dialect import NoRows
from .read import read_data


@dataclass(frozen=True, eq=False)
class FileChunks:
    """The rows of some files as frames, each time that it is iterated."""

    files: list[File] | None  # None for a pipe or file object, which is read whole, once
    whole: pd.DataFrame | None = None
    wanted: Collection[str] | None = None

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return (frame for _, frame in self.named())

    def only(self, columns: Collection[str] | None) -> "FileChunks":
        """The same, but other columns need not be read."""
        return replace(self, wanted=columns)

    def named(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """Each frame, after a name for it in messages. Unlabelled rows are numbered throughout."""
        if self.files is None:
            return iter([("the input", self.whole)])
        # Text is read on this thread, where its warnings point at the user's line.
        frames = self._named(self.files)
        return read_ahead(frames) if self.files[0].is_parquet else frames

    def joined(self) -> pd.DataFrame | None:
        """All the rows as one frame, or None if the files differ in their columns or types."""
        frames = [frame for frame in self if len(frame)]
        if not frames or any(_types(frame) != _types(frames[0]) for frame in frames[1:]):
            return None
        return pd.concat(frames) if len(frames) > 1 else frames[0]

    def _named(self, files: list[File]) -> Iterator[tuple[str, pd.DataFrame]]:
        start = 0
        with progress_bar("Files", len(files), " files") as show:
            for done, file in enumerate(files, 1):
                for number, frame in enumerate(self._frames(file), 1):
                    if isinstance(frame.index, pd.RangeIndex):
                        frame.index = pd.RangeIndex(start, start + len(frame))
                    start += len(frame)
                    name = f"chunk {number} of " * (number > 1) + f"'{file.path}'"
                    yield name, frame.assign(**file.partition) if file.partition else frame
                show(done)

    def _frames(self, file: File) -> Iterator[pd.DataFrame]:
        try:
            yield from file.frames(self.wanted)
        except MassLikeError as error:
            if not (isinstance(error.__cause__, NoRows) and len(self.files or ()) > 1):
                raise


def file_chunks(path: Any, **options: Any) -> FileChunks:
    """A file, folder, glob pattern or list of them as frames, to iterate or pass as ``data``.

    The options are those of `read_data`, and so are the values and types. Text and Parquet come
    in batches; any other file, a pipe or a file object is one frame.

    >>> from io import BytesIO
    >>> [frame.shape for frame in file_chunks(BytesIO(b"g;x\\na;1,5\\n"), sep=";")]
    [(1, 2)]
    """
    known = read_data.__kwdefaults__ or {}
    for name in options.keys() - known.keys():
        raise MassLikeError(f"files have no option '{name}'. The options are {listing(known)}.")
    options = {name: value for name, value in options.items() if value != known[name]}
    files = _files(path, options)
    return FileChunks(files, None if files else read_data(path, **options))


def is_small(data: Any) -> bool:
    """Whether this is files that may as well be read whole. Nothing is used up in finding out."""
    if isinstance(data, FileChunks):
        return are_small(data.files or ())
    return _is_files(data) and are_small(_files(data, {}) or ())


def opened(data: Any) -> Any:
    """Paths or a file object as FileChunks, and any other data as it is."""
    return file_chunks(data) if _is_files(data) else data


def _is_files(data: Any) -> bool:
    return bool(_paths(data)) or hasattr(data, "readline")


def _paths(data: Any) -> list[str]:
    items = data if isinstance(data, list | tuple) else [data]
    are_paths = all(isinstance(item, str | os.PathLike) for item in items)
    return list(map(os.fsdecode, items)) if are_paths else []


def _files(data: Any, options: dict[str, Any]) -> list[File] | None:
    """None for what can be read only whole and once."""
    paths = _paths(data)
    if not paths or any(map(_is_special, paths)):
        return None
    return [file for path in paths for file in files_at(path, options)]


def _types(frame: pd.DataFrame) -> dict[Any, Any]:
    """An NA turns whole numbers into floats, so those count as one type."""
    return {name: "numbers" if t.kind in "if" else t for name, t in frame.dtypes.items()}


def _is_special(path: str) -> bool:
    """Whether this is a pipe or an address, which cannot be opened twice or listed."""
    place = Path(path).expanduser()
    return "://" in path or (os.access(place, os.F_OK) and not (place.is_file() or place.is_dir()))
