"""Frames and columns of every kind give the same design."""

import datetime
import decimal
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from mass_like.data.frames import as_factor, as_table, is_frame, model_matrix
from mass_like.errors import MassLikeError, MassLikeWarning

COLUMNS = {
    "y": ["a", "b", "a", "b", "a", "b", "a"],
    "x": [0.5, 1.5, 2.5, None, 4.5, 5.5, 6.5],
    "k": [100, 120, 3, 4, None, 6, 7],
    "g": ["u", "V", "w", "u", "u", None, "u"],
    "flag": [True, False, True, True, True, True, None],
    "day": [datetime.date(1970, 1, day) for day in range(1, 8)],
}
EXPECTED = pd.DataFrame(
    [[0.5, 100, 0, 0, 1, 0, 10000], [1.5, 120, 1, 0, 0, 1, 14400], [2.5, 3, 0, 1, 1, 2, 9]],
    columns=["x", "k", "gV", "gw", "flagTRUE", "day", "I(k * k)"],
    dtype=float,
)
PANDAS = pd.DataFrame(COLUMNS)
FRAMES = {
    "dict": COLUMNS,
    "pandas": PANDAS,
    "objects": pd.DataFrame(COLUMNS, dtype=object),
    "nullable": PANDAS.convert_dtypes().astype({"k": "Int8", "day": "datetime64[ns]"}),
    "python strings": PANDAS.astype({"g": "string[python]", "x": "float32"}),
    "categorical": PANDAS.astype({"g": pd.CategoricalDtype(["unused", "u", "V", "w"])}),
    "sparse": PANDAS.astype({"x": pd.SparseDtype(float)}),
    "time zone": PANDAS.assign(day=pd.to_datetime(PANDAS.day).dt.tz_localize("Asia/Tokyo")),
    "decimals": COLUMNS | {"x": [x and decimal.Decimal(x) for x in COLUMNS["x"]]},
    "masked": COLUMNS | {"k": np.ma.masked_equal([100, 120, 3, 4, 0, 6, 7], 0)},
    "records": PANDAS.to_records(index=False),
    "arrow": pa.table(COLUMNS),
    "arrow chunks": pa.concat_tables([pa.table(COLUMNS)[:2], pa.table(COLUMNS)[2:]]),
    "arrow batch": pa.record_batch(COLUMNS | {"g": pa.array(COLUMNS["g"]).dictionary_encode()}),
    "arrow in pandas": pa.table(
        COLUMNS | {"g": pa.array(COLUMNS["g"]).dictionary_encode()}
    ).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame(COLUMNS),
    "polars lazy": pl.LazyFrame(COLUMNS).cast({"g": pl.Categorical, "k": pl.UInt8}),
    "polars enum": pl.DataFrame(COLUMNS).cast({"g": pl.Enum(["u", "V", "w"]), "day": pl.Datetime}),
}


@pytest.mark.parametrize("name", FRAMES)
def test_every_kind_of_frame_gives_the_same_matrix(name):
    assert is_frame(FRAMES[name])
    result = model_matrix("y ~ . + I(k * k)", FRAMES[name])
    pd.testing.assert_frame_equal(result, EXPECTED, check_index_type=False)


def test_small_integers_do_not_overflow():
    data = {"a": np.array([100, -128], np.int8), "b": np.array([200, 255], np.uint8)}
    assert model_matrix("~ a:b + I(-b)", data).to_numpy().tolist() == [
        [-200, 20000],
        [-255, -32640],
    ]


def test_integer_names_and_a_duplicated_index():
    data = pd.DataFrame([["a", 1.0], ["b", None], ["a", 3.0]], index=[7, 7, 7])
    assert model_matrix("`0` ~ .", data).to_dict("split") == {
        "index": [7, 7],
        "columns": ["`1`"],
        "data": [[1.0], [3.0]],
    }


def test_input_is_not_modified():
    def spoil(x):
        x[:] = 0
        return x

    data = PANDAS.copy()
    result = model_matrix("y ~ k + scale(x) + spoil(x)", data, env={"spoil": spoil})
    result.iloc[:] = -1
    pd.testing.assert_frame_equal(data, PANDAS)


def test_a_long_plain_matrix_is_independent_of_its_frame():
    values = np.random.default_rng(0).normal(size=(100_000, 3))
    data = pd.DataFrame(values.copy(), columns=["x", "a b", "z"]).assign(k=1)
    data.index //= 2
    result = model_matrix("~ . - k", data)
    result.iloc[0, 0], data.iloc[1, 0] = 99, 99
    assert (data.iloc[0, 0], result.iloc[1, 0]) == (values[0, 0], values[1, 0])
    assert result.index.equals(data.index)
    assert list(result) == ["x", "`a b`", "z"]
    mixed = model_matrix("~ I(z) + k + (z > 0) * x", data)
    pd.testing.assert_frame_equal(mixed[:9], model_matrix("~ I(z) + k + (z > 0) * x", data[:9]))
    mixed.iloc[2, 0] = 99
    assert data.iloc[2, 2] == values[2, 2]
    np.testing.assert_array_equal(model_matrix("~ z:k + z:x", data).iloc[:, 1], data.z * data.x)


def test_the_callers_variables_are_data():
    weight = [2.0, 4.0]
    assert list(model_matrix("~ weight")["weight"]) == weight


def test_the_left_side_is_left_out_of_the_dot_however_it_is_quoted():
    assert list(model_matrix("Q('a b') ~ .", {"a b": [0, 1], "x": [1, 2]})) == ["x"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([[1, 2]], "list, not a frame"),
        ({"y": [1, 2], "x": [1]}, "'x' has 1 values"),
        (pd.DataFrame([[1, 2, 3]], columns=["y", "x", "x"]), "several columns named 'x'"),
        ({"y": [1, 2], "": [1, 2]}, "no name"),
        ({"y": [1, 2], "x": np.array([1j, 2])}, "'x'.*complex"),
        ({"y": [1, 2], "x": [{1: 2}, {}]}, "'x'.*one value per row"),
    ],
)
def test_bad_frames(data, message):
    with pytest.raises(MassLikeError, match=message):
        model_matrix("y ~ .", data)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["1", "2", "?", "4"] * 5, r"'\?' is not a number"),
        ([1.5, 2.5, "n.d.", 4.0] * 5, "'n.d.' is not a number"),
        (["1,5", "2,5", "3", "4"] * 5, "'1,5' is not a number"),
        ([str(k) for k in range(20)], "stored as text"),
        ([f"id{k}" for k in range(20)], "identifier.*'id0'"),
        ([f"id{k}" for k in range(300)] * 5, "identifier"),
    ],
)
def test_text_does_not_quietly_become_dummies(values, message):
    with pytest.raises(MassLikeError, match=rf"'v'.*{message}.*factor\(v\) forces"):
        model_matrix("~ v", {"v": values})
    assert model_matrix("~ factor(v)", {"v": values}).shape[1] == len(set(values)) - 1


def test_a_few_numbered_categories_are_accepted():
    assert list(model_matrix("~ v", {"v": ["0", "1", "2", "3+"] * 2})) == ["v1", "v2", "v3+"]


def test_labels_that_differ_in_case_or_spaces_are_pointed_out():
    with pytest.warns(MassLikeWarning, match="'yes' and 'Yes '.*only in case"):
        model_matrix("~ v", {"v": ["yes", "no", "Yes "]})
    with pytest.warns(MassLikeWarning, match="only in case"):
        as_factor(["a", "A"], "grouping")


@pytest.mark.parametrize(
    ("values", "levels", "names"),
    [
        ([10, 2, None], (2, 10), ("2", "10")),
        (np.array([1e5, 1.5, np.nan]), (1.5, 1e5), ("1.5", "1e+05")),
        (pd.Series([True, False], dtype="boolean"), (False, True), ("FALSE", "TRUE")),
        (pl.Series([3, 1, None]), (1, 3), ("1", "3")),
        (pa.array(["f", "é", "E2"]), ("é", "E2", "f"), ("é", "E2", "f")),
        (pd.Categorical([2, 1], [3, 2, 1]), (3, 2, 1), ("3", "2", "1")),
        (pd.DataFrame({"y": [5, 4]}), (4, 5), ("4", "5")),
        (np.array([["b"], ["a"]]), ("a", "b"), ("a", "b")),
    ],
)
def test_levels_keep_their_type_and_get_r_names(values, levels, names):
    factor = as_factor(values, "grouping")
    assert (repr(factor.levels), factor.names, factor.codes.dtype) == (repr(levels), names, np.int8)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([-1, 1, 7]),
        np.array([-128, 0, 127], np.int8),
        np.array([0, 3, 2**64 - 1], np.uint64),
        np.arange(0, 3000, 10),
        np.array([-2.0, 0.0, 1.0], np.float32),
        np.array([0.0, 1.0, 1.5]),
        np.array([False, True]),
        np.array(["a", "bb", "c"]),
        np.array(["ca", "da", "db"], object),
        np.array([f"g{i:03}" for i in range(200)]),
        np.array([f"g{i:03}" for i in range(200)], object),
    ],
    ids=lambda labels: str(labels[:3]),
)
@pytest.mark.parametrize("rare", [False, True])
def test_fast_coding_equals_sorting(labels, rare):
    codes = np.random.default_rng(0).integers(len(labels) - rare, size=20_001)
    codes[12_347] = len(labels) - 1
    factor = as_factor(labels[codes].repeat(2)[::2], "grouping")
    assert list(factor.levels) == labels.tolist()
    np.testing.assert_array_equal(factor.codes, codes)


@pytest.mark.parametrize(
    "kind", [np.array, list, pl.Series, pa.array, partial(pd.array, dtype="string")]
)
def test_long_text_whose_blocks_have_other_labels(kind):
    codes = np.sort(np.random.default_rng(0).integers(150, size=300_000))[::-1].copy()
    labels = [f"g{code:03}" for code in codes.tolist()]
    if kind is not np.array:
        labels[200_000], codes[200_000] = None, -1
    np.testing.assert_array_equal(as_factor(kind(labels), "grouping").codes, codes)


@pytest.mark.parametrize(
    "other", ["Yes", "yes.", "ｙｅｓ", "yes\u00a0", "y\u200bes", "\x1b[32myes"]
)
def test_lookalikes_are_pointed_out_inside_functions_too(other):
    with pytest.warns(MassLikeWarning, match="differ only"):
        model_matrix("~ as.factor(a)", {"a": ["yes", "no", other]})


def test_the_text_to_blame_may_be_in_a_dropped_row():
    with pytest.raises(MassLikeError, match="'kg' is not a number"):
        model_matrix("y ~ x", {"y": [None, 1, 2], "x": ["kg", "1.5", "2.5"]})


@pytest.mark.parametrize("values", ["abc", None, len, np.ones((3, 2)), np.arange(200_000) / 7])
def test_what_is_not_labels_is_refused(values):
    with pytest.raises(MassLikeError, match="grouping"):
        as_factor(values, "grouping")


def test_a_wide_frame():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(3, 20_000)))
    assert as_table(data).names[-1] == "19999"
    np.testing.assert_array_equal(model_matrix("~ .", data), data)
