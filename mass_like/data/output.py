"""Writing a file so that it is either complete or untouched."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ..errors import MassLikeError


@contextmanager
def atomic_write(path: str | os.PathLike[str], mode: str = "w") -> Iterator[IO[Any]]:
    """Open a file that takes the place of ``path`` only if the block ends without an exception.

    ``mode`` is ``"w"`` (UTF-8, line ends as written) or ``"wb"``. A file that is replaced keeps
    its permissions, and a symbolic link keeps pointing at it.
    """
    if not isinstance(path, str | os.PathLike):
        raise MassLikeError(f"the place to write to must be a path, not {type(path).__name__}.")
    target = Path(path).expanduser()
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    try:
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
            with target.open(mode, **text) as file:
                yield file
            return
        target = Path(os.path.realpath(target))
        if target.exists():
            target.open("ab").close()  # renaming alone would overwrite a read-only file
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with draft.open(mode.replace("w", "x"), **text) as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise MassLikeError(
            f"cannot write '{path}': {error.strerror or error}. Name a file that you may write, "
            "in a folder that exists and has room."
        ) from error
