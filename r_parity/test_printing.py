"""Our printed numbers, vectors and matrices against R's, byte for byte."""

import numpy as np
import pytest

from mass_like.display.rprint import format_numbers, matrix_text, vector_text
from mass_like.interop.r_session import run_r

EDGES = [1, 9.9999995, 9.9999999, 9.999999, 9.9999994, 9.5, 1.0000005, 1.2345675, 1.5, 2.5, 1.25]
LETTERS = list("abcXYZ019._ ") * 3 + list(
    "éßΩж日本語한ｱ😀\u0301\u200b\u00a0\u00ad\\\"'\n\t\x01\x85\u2028"
)


def random_numbers(rng, n):
    kind = rng.integers(6)
    if kind == 0:
        x = rng.normal(size=n) * 10.0 ** rng.integers(-12, 18)
    elif kind == 1:
        x = rng.normal(size=n) * 10.0 ** rng.integers(-4, 5, n)
    elif kind == 2:
        x = np.round(rng.normal(size=n) * 10.0 ** rng.integers(0, 7), rng.integers(-3, 5))
    elif kind == 3:
        x = rng.choice(EDGES, n) * 10.0 ** (rng.integers(-8, 14) + rng.integers(0, 3, n))
        x *= rng.choice([1, 1, 1, -1], n)
    elif kind == 4:
        x = rng.integers(-9, 99, n) * 10.0 ** rng.choice(
            [-320, -101, -100, -99, 0, 99, 100, 300], n
        )
    else:
        x = rng.integers(0, 11, n) * 10.0 ** rng.integers(-6, 7)
    values = x.astype(object)
    special = rng.random(n) < rng.choice([0, 0, 0.3])
    values[special] = rng.choice([None, np.inf, -np.inf, 0.0, -0.0], special.sum())
    return values


def random_names(rng, n):
    longest = rng.choice([2, 6, 12, 30, 90])
    names = ["".join(rng.choice(LETTERS, rng.integers(longest + 1))) for _ in range(n)]
    return [None if rng.random() < 0.03 else name for name in names]


def printed(expression, **variables):
    code = f"out <- rawConnection(raw(), 'w'); sink(out); print({expression}); sink()"
    code += "; text <- rawToChar(rawConnectionValue(out)); close(out); text"
    return run_r(code, **variables).item().removesuffix("\n")


def r_vector(values, names):
    return printed("setNames(as.double(x), names)", x=values, names=names)


def r_matrix(values, rows, columns):
    return printed("array(as.double(x), dim(x), list(r, c))", x=values, r=rows, c=columns)


@pytest.mark.parametrize("digits", [1, 3, 4, 7, 10])
def test_formats(digits):
    rng = np.random.default_rng(digits)
    cases = [random_numbers(rng, rng.integers(1, 5)) for _ in range(600)]
    answers = run_r("lapply(x, function(v) format(as.double(v), digits = d))", x=cases, d=digits)
    for values, answer in zip(cases, answers, strict=True):
        assert format_numbers(values, digits) == list(answer), values


def test_vectors():
    rng = np.random.default_rng(1)
    for n in rng.integers(1, 30, 150):
        values, names = random_numbers(rng, n), random_names(rng, n)
        assert vector_text(values, names) == r_vector(values, names)


def test_matrices():
    rng = np.random.default_rng(2)
    for n, p in rng.integers(1, [12, 25], (200, 2)):
        values = np.column_stack([random_numbers(rng, n) for _ in range(p)])
        rows, columns = (random_names(rng, k) if rng.random() < 0.8 else None for k in (n, p))
        assert matrix_text(values, rows, columns) == r_matrix(values, rows, columns)


def test_nan():
    values = np.array([np.nan, 1.5])
    assert vector_text(values, "ab") == r_vector(values, ["a", "b"])


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (99, 1), (50_000, 2), (3, 40_000)])
def test_empty_matrices_and_those_past_the_print_limit(shape):
    values = np.random.default_rng(3).integers(0, 99, shape) / 4
    values[-1:] *= 1001  # a row that is left out
    assert matrix_text(values, None, None).split("\n") == r_matrix(values, None, None).split("\n")


@pytest.mark.parametrize("n", [100_000, 100_001])
def test_vectors_at_the_print_limit(n):
    values, names = np.arange(n) / 2, ["a"] * n
    assert vector_text(values, names).split("\n") == r_vector(values, names).split("\n")
