import os

import pytest

from mass_like import MassLikeError
from mass_like.data.output import atomic_write


@pytest.mark.parametrize(("mode", "content"), [("w", "é\n"), ("wb", "é\n".encode())])
def test_a_new_file_is_like_any_other(tmp_path, mode, content):
    with atomic_write(tmp_path / "new", mode) as file:
        file.write(content)
    (tmp_path / "plain").touch()
    assert (tmp_path / "new").read_bytes() == "é\n".encode()
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_an_interrupt_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "model"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write("half")
        raise KeyboardInterrupt
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["old"]


def test_links_and_permissions_survive(tmp_path):
    path, link = tmp_path / "private", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    with atomic_write(link) as file:
        file.write("new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        with atomic_write(tmp_path / "pipe") as file:
            file.write("through")
        assert reader.read() == "through"


@pytest.mark.parametrize("name", ["absent/file", "."])
def test_a_bad_place_is_named(tmp_path, name):
    with pytest.raises(MassLikeError, match="cannot write"), atomic_write(tmp_path / name):
        pass
