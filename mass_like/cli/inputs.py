"""The command's DATA and MODEL arguments."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

import mass_like as ml

from ..data.files.chunks import FileChunks, file_chunks
from ..errors import MassLikeError
from ..models.fit import Fit

_BUNDLED = ("iris", "titanic")
_LARGEST_WHOLE = 2**25  # bytes; a smaller file is simply read


@dataclass(frozen=True)
class Inputs:
    """Reads files with the options of ``read_data`` that the flags gave."""

    options: dict[str, Any]

    def chunks(self, name: str) -> FileChunks:
        if name in _BUNDLED and not Path(name).is_file():
            return FileChunks(None, getattr(ml.datasets, name)())
        if name == "-" and sys.stdin.isatty():
            raise MassLikeError("- reads the data from standard input, but nothing is piped in.")
        return file_chunks(sys.stdin.buffer if name == "-" else name, **self.options)

    def data(self, name: str, whole: bool = True) -> pd.DataFrame | FileChunks:
        """A frame or, if that is allowed and the files are large, their chunks."""
        chunks = self.chunks(name)
        sizes = (file.path.stat().st_size for file in chunks.files or () if file.path.is_file())
        return _joined(chunks) if whole or sum(sizes) <= _LARGEST_WHOLE else chunks


def _joined(chunks: Iterable[pd.DataFrame]) -> pd.DataFrame:
    first, *rest = list(chunks) or [pd.DataFrame()]
    for frame in rest:
        if odd := sorted(map(str, set(first.columns) ^ set(frame.columns))):
            raise MassLikeError(f"only some of the files have column '{odd[0]}'. Make them alike.")
    return pd.concat([first, *rest]) if rest else first


def name_in_r(name: str) -> str:
    """What the ``Call:`` line calls the data: titanic, for data/titanic.csv.gz."""
    stem = Path(name).name.partition(".")[0]
    return stem if stem.isidentifier() else "data"


def is_rds(path: str) -> bool:
    return path.lower().endswith(".rds")


def model(path: str) -> Fit:
    return ml.read_rds(path) if is_rds(path) else ml.load(path)
