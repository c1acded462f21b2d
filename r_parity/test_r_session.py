"""The bridge to R: values survive the trip, and the user's session is left alone."""

import datetime
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from mass_like import datasets
from mass_like.errors import MassLikeError
from mass_like.interop.r_session import run_r, start_r


@pytest.mark.parametrize(
    ("value", "in_r"),
    [
        (None, "NULL"),
        (True, "TRUE"),
        (3, "3L"),
        (2**40, "2^40"),
        (np.float32(0.5), "0.5"),
        ('"); stop("é', "'\"); stop(\"é'"),
        ([], "logical(0)"),
        (np.empty(0), "numeric(0)"),
        ([1, None], "c(1L, NA)"),
        ([1, 2.5], "c(1, 2.5)"),
        (["NA", None], "c('NA', NA)"),
        ([1, "a"], "list(1L, 'a')"),
        ({"a b": [1.0], "c": {"d": None}}, "list(`a b` = 1, c = list(d = NULL))"),
        (np.arange(6.0).reshape(2, 3), "rbind(c(0, 1, 2), c(3, 4, 5))"),
        (np.array([["a", "b"]]), "rbind(c('a', 'b'))"),
        (np.array([np.nan]), "NaN"),
        (pd.Series({"a": 1.0, "b": np.nan}), "c(a = 1, b = NA)"),
        (pd.array([True, None]), "c(TRUE, NA)"),
        (pd.array([1, None], "UInt8"), "c(1L, NA)"),
        (pd.array([1.5, None], "float64[pyarrow]"), "c(1.5, NA)"),
        (pd.array(["日本", None], "string"), "c('日本', NA)"),
        (pd.Categorical([2, None], [2, 1], ordered=True), "ordered(c(2, NA), 2:1)"),
        (datetime.date(2020, 1, 2), "as.Date('2020-01-02')"),
        (pd.to_datetime(["2020-01-02", None]), "as.Date(c('2020-01-02', NA))"),
        (pd.to_datetime(["2020-01-02 03:04"]), "as.POSIXct('2020-01-02 03:04', 'UTC')"),
        (datasets.iris(), "iris"),
    ],
)
def test_values_arrive_as_r_would_write_them(value, in_r):
    assert run_r(f"identical(x, {in_r})", x=value).item(), run_r("deparse(x)", x=value)


def test_a_frame_comes_back():
    frame = pd.DataFrame(
        {
            "a b": [1.5, np.nan],
            "größe": [1, 2],
            "1": ["é", None],
            "flag": [True, False],
            "rank": pd.Categorical(["z", None], ["z", "a"], ordered=True),
        },
        index=["x", "y"],
    )
    pd.testing.assert_frame_equal(run_r("d", d=frame), frame, check_index_type=False)
    pd.testing.assert_frame_equal(run_r("iris"), datasets.iris())


def test_results():
    result = run_r(
        """list(cube = array(1:24, 2:4), items = list(NULL, c(NA, TRUE), c(1L, NA), numeric(0)),
                day = as.Date("2020-01-02"), counts = table(c("a", "a", "b")))"""
    )
    np.testing.assert_array_equal(result["cube"], np.arange(1, 25).reshape((2, 3, 4), order="F"))
    np.testing.assert_equal(result["items"], [None, [None, True], [1, np.nan], []])
    assert result["day"][0] == np.datetime64("2020-01-02")
    assert result["counts"].tolist() == [2, 1]


@pytest.mark.parametrize(
    ("code", "message"), [("stop('no such é')", "no such é"), ("1 +* 2", r"\*")]
)
def test_errors(code, message):
    with pytest.raises(MassLikeError, match=message):
        run_r(code)


def test_a_column_that_r_cannot_hold_is_named():
    with pytest.raises(MassLikeError, match="column 'z'"):
        run_r("d", d=pd.DataFrame({"z": [{}, {}]}))


def test_the_console_stays_quiet(capfd):
    run_r("print(1); message('a'); warning('b'); library(MASS); NULL")
    assert capfd.readouterr() == ("", "")


def test_text_collates_as_in_english():
    assert run_r("levels(factor(x))", x=list("bAéBfa")).tolist() == list("aAbBéf")


def test_the_session_is_left_as_it_was():
    r = start_r()
    state = """list(mget(sort(names(globalenv())), globalenv()), options(), search(), RNGkind(),
                    Sys.getlocale(), sort(c("a", "B")), sink.number())"""
    r.evalr("mean <- 1; options(digits = 3); set.seed(1, 'Wichmann-Hill')", envir=r.globalenv)
    try:
        before = r.evalr(state)
        assert run_r("set.seed(1); c(is.function(mean), format(runif(1)))").tolist() == [
            "TRUE",
            "0.2655087",
        ]
        run_r("library(MASS); data(crabs); assign('mean', 2, globalenv()); options(new = 1); NULL")
        with pytest.raises(MassLikeError):
            run_r("sink(nullfile()); stray <<- 1; options(digits = 9); stop('late')")
        assert r.baseenv["identical"](before, r.evalr(state))[0]
    finally:
        r.evalr("rm(mean); options(digits = 7); RNGkind('default')", envir=r.globalenv)


def test_r_is_found_without_activating_the_environment():
    bare = {"PATH": os.defpath, "LC_ALL": "C"}
    code = (
        "from mass_like.interop.r_session import run_r;"
        "print(run_r('nchar(x) + nrow(MASS::crabs)', x='\\u00e9'))"
    )
    done = subprocess.run([sys.executable, "-c", code], env=bare, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[201]\n", "")
