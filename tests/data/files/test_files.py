"""Each kind of file. Those in r_files/ were written by R 4.4, from the script there."""

from io import BytesIO, StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mass_like import MassLikeError, MassLikeWarning, read_data

pytestmark = pytest.mark.filterwarnings("error")

R_FILES = Path(__file__).with_name("r_files")
FRAME = pd.DataFrame({"g": ["None", "é", None], "x": [1 / 3, np.nan, 2.5], "n": [1, 2, 4]})


def assert_same(left, right):
    pd.testing.assert_frame_equal(left.fillna(np.nan), right.fillna(np.nan), check_exact=True)


@pytest.mark.parametrize("name", ["d.CSV", "d.txt", "d.csv.gz", "d.csv.bz2", "d.csv.xz", "d.zip"])
def test_text_files(tmp_path, name):
    FRAME.to_csv(tmp_path / name, index=False)
    assert_same(read_data(tmp_path / name), FRAME)


@pytest.mark.parametrize(("name", "write"), [("d.parquet", "to_parquet"), ("d.xlsx", "to_excel")])
def test_binary_files_by_name_and_as_streams(tmp_path, name, write):
    path = tmp_path / name
    getattr(FRAME, write)(path)
    assert_same(read_data(str(path)), FRAME)
    assert_same(read_data(BytesIO(path.read_bytes())), FRAME)


def test_a_text_stream():
    assert_same(read_data(StringIO(FRAME.to_csv())), FRAME)


def test_sheets(tmp_path):
    path = tmp_path / "d.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame(["A cover"]).to_excel(book, sheet_name="cover", index=False)
        FRAME.head(1).to_excel(book, sheet_name="first", index=False)
        FRAME.to_excel(book, sheet_name="titled", index=False, startrow=2)
        book.sheets["titled"]["A1"] = "A title"
    assert len(read_data(path)) == 1
    assert_same(read_data(path, sheet="titled", skip=1), FRAME)
    assert_same(read_data(path, sheet=2, skip=2, decimal=","), FRAME)
    with pytest.raises(MassLikeError, match="skip=1"):
        read_data(path, sheet="titled")
    with pytest.raises(MassLikeError, match="Did you mean 'titled'"):
        read_data(path, sheet="title")


@pytest.mark.parametrize(
    ("name", "sheet"), [("people.rds", None), ("one.RData", None), ("several.rda", "tibble")]
)
def test_r_frames_keep_their_types(name, sheet):
    frame = read_data(R_FILES / name, sheet=sheet)
    expected = {
        "size": pd.Categorical(["small", None, "large"], ["small", "large", "huge"], ordered=True),
        "town": pd.Categorical(["Zürich", "None", "Zürich"]),
        "x": [0.1 + 0.2, np.nan, -1],
        "n": [1, 2, 3],
        "k": [1, np.nan, 3],
        "flag": pd.array([True, None, False]),
        "note": ["a", None, "c"],
    }
    pd.testing.assert_frame_equal(frame.drop(columns="day"), pd.DataFrame(expected))
    assert frame.day.tolist() == list(pd.to_datetime(["2024-01-31", None, "1960-02-01"]))


def test_r_row_names_and_matrices():
    named = read_data(R_FILES / "several.rda", sheet="named")
    assert named.to_dict() == {"x": {"a": 1, "b": 3}, "scaled": {"a": -1, "b": 1}}
    grid = read_data(R_FILES / "several.rda", sheet="grid")
    assert_same(grid, pd.DataFrame({"u": [1.0, 2], "v": [3, np.nan]}))


@pytest.mark.parametrize(
    ("path", "message"),
    [
        (R_FILES / "several.rda", "several data frames.*'tibble', 'named', 'grid'"),
        (R_FILES / "vector.rds", "no data frame"),
        (R_FILES / "peple.rds", "no such file. Did you mean 'people.rds'"),
        (R_FILES, "directory"),
        ("file:///data.csv", "only local files"),
        (3, "a path or a file"),
    ],
)
def test_refusals(path, message):
    with pytest.raises(MassLikeError, match=message):
        read_data(path)


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "rds", "rda", "csv.gz", "zip"])
def test_damaged_files(tmp_path, suffix):
    path = tmp_path / f"d.{suffix}"
    path.write_bytes((R_FILES / "people.rds").read_bytes()[:60])
    with pytest.raises(MassLikeError, match="damaged"):
        read_data(path)


def test_an_option_without_effect_is_pointed_out():
    with pytest.warns(MassLikeWarning, match="'na' had no effect"):
        read_data(R_FILES / "people.rds", na="?")
