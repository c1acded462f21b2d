"""Answers from R 4.4. r_parity/test_printing.py compares many more with live R."""

import numpy as np
import pytest

from mass_like.display.rprint import format_numbers, matrix_text, vector_text


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([100000], ["1e+05"]),
        ([1e5, 1e-100], [" 1e+05", "1e-100"]),
        ([1e15, 123456789012345678], ["1.000000e+15", "1.234568e+17"]),
        ([99999.995], ["99999.99"]),
        ([9999999.5], ["1e+07"]),
        ([5e-324], ["4.940656e-324"]),
        ([-0.0], ["0"]),
        ([np.nan, None, -np.inf], [" NaN", "  NA", "-Inf"]),
    ],
)
def test_numbers(values, expected):
    assert format_numbers(values) == expected


def test_a_vector_has_trailing_spaces():
    assert vector_text([424 / 714, 290 / 714], [0, 1]) == (
        "        0         1 \n0.5938375 0.4061625 "
    )


def test_names_are_escaped():
    assert vector_text([1, 2, 3], [None, "", 'a\\"\x01\x7f']).split("\n") == [
        r'        <NA>              a\\"\001\177 ',
        "           1            2            3 ",
    ]


def test_each_column_of_a_matrix_has_its_own_format():
    assert matrix_text([[1, 0.5], [1e-10, 20]], ["日本", "b"], ["x", "y"]).split("\n") == [
        "         x    y",
        "日本 1e+00  0.5",
        "b    1e-10 20.0",
    ]


def test_a_wide_matrix_wraps():
    lines = matrix_text(np.ones((1, 16)), None).split("\n")
    assert lines[2:] == ["     [,15] [,16]", "[1,]     1     1"]
