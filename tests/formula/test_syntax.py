"""Parsing, deparsing and term algebra. Expected text is what R 4.4 prints."""

import numpy as np
import pytest

from mass_like.errors import MassLikeError
from mass_like.formula import (
    Name,
    call_text,
    deparse,
    literal,
    parse_expression,
    parse_formula,
    update_formula,
)
from mass_like.formula.terms import expand


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("y~a+b*c:d/e^2-(-1)+a%in%b+a%%b", "y ~ a + b * c:d/e^2 - (-1) + a %in% b + a%%b"),
        ("f(1L,1e5,100000L,0.0001,0x10,1/3)", "f(1, 1e+05, 100000, 1e-04, 16, 1/3)"),
        ("0.1234567890123456789", "0.123456789012346"),
        (r"""f('a"b\n\u00e9','c'=`if`)""", r'f("a\"b\né", c = `if`)'),
        ("d$`a b`[,2][[1]]", "d$`a b`[, 2][[1]]"),
        ("splines::ns(x**2,NA,NULL)", "splines::ns(x^2, NA, NULL)"),
        ("y ~ a + # first\n  b\r\n", "y ~ a + b"),
        ("Q('a b')", "`a b`"),
    ],
)
def test_deparse(typed, printed):
    assert deparse(parse_expression(typed)) == printed


def test_exact_text_keeps_every_bit():
    rng = np.random.default_rng(0)
    for value in [*(rng.random(300) * 10.0 ** rng.integers(-300, 300, 300)), 5e-324, 2.0**53 + 2]:
        assert parse_expression(deparse(literal(value), exact=True)).value == value


def test_long_calls_break_where_mass_breaks_them():
    formula = "Species ~ Sepal.Length + Sepal.Width + Petal.Length + Petal.Width + "
    formula += "I(Sepal.Length^2) + log(Petal.Width, base=2L)"
    arguments = [
        (None, parse_formula(formula).expression),
        ("data", Name("iris")),
        ("prior", parse_expression("c(a=1,b=1,c=1)/3")),
        ("tol", literal(0.0001)),
        ("subset", literal(np.arange(1, 141))),
    ]
    assert call_text("lda", arguments).split("\n") == [
        "lda(Species ~ Sepal.Length + Sepal.Width + Petal.Length + Petal.Width + ",
        "    I(Sepal.Length^2) + log(Petal.Width, base = 2), data = iris, ",
        "    prior = c(a = 1, b = 1, c = 1)/3, tol = 1e-04, subset = 1:140)",
    ]


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        (None, "NULL"),
        (np.float32(-0.5), "-0.5"),
        (["a", 'b"'], r'c("a", "b\"")'),
        (np.array([True, False]), "c(TRUE, FALSE)"),
        ([[0, 1], [5, 0]], "matrix(c(0, 5, 1, 0), nrow = 2)"),
        ({0: 0.5, "a": 0.5}, "c(`0` = 0.5, a = 0.5)"),
    ],
)
def test_literal(value, printed):
    assert deparse(literal(value)) == printed


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        ("y ~ a + b - 1", "log(.) ~ .:x", "log(y) ~ a:x + b:x - 1"),
        ("y ~ a", "~ . - a", "y ~ 1"),
        ("y ~ a + b", ". ~ (.)^2 + 0", "y ~ a + b + a:b - 1"),
        ("y ~ a + offset(b)", ". ~ . + c", "y ~ a + c + offset(b)"),
        ("y ~ a/b", "z ~ . + I(.^2)", "z ~ a + I((a/b)^2) + a:b"),
        ("y ~ (a > 1)", ". ~ . * b", "y ~ (a > 1) + b + (a > 1):b"),  # R loses the parentheses
    ],
)
def test_update(old, new, result):
    assert str(update_formula(parse_formula(old), new)) == result


@pytest.mark.parametrize(
    ("text", "place"),
    [("y ~ a b", 6), ("y ~ log(x", 9), ("y ~ a +", 7), ("y = a", 2), ("y ~ 'a", 4), ("y ~ a)", 5)]
    + [("y ~ 1 < a < 2", 10), ("y ~ f(a,,b)", 8), ("y ~ f(x)(z)", 8), ("", 0), ("y ~ a; b", 5)],
)
def test_a_syntax_error_points_at_its_place(text, place):
    with pytest.raises(MassLikeError, match=f"character {place + 1}") as error:
        parse_formula(text)
    assert str(error.value).endswith(f"\n  {text}\n  {' ' * place}^")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y + x", "not a formula"),
        ("y ~ x + 350", "`350`"),
        ("y ~ x^0.5", r"I\(x\^0.5\)"),
        ("y ~ x + (1 | g)", "no meaning"),
        ("y ~ " + "(" * 5000 + "x" + ")" * 5000, "nested"),
        ("y ~ " + "-" * 5000 + "x", "nested"),
        ("y ~ x" + "[1]" * 5000, "nested"),
        ("y ~ " + "*".join(f"x{i}" for i in range(60)), "100,000 columns"),
        ("y ~ .^2", "100,000 columns"),
        ("y ~ ." + " + ." * 1000, "100,000 columns"),
        ("y ~ " + ":".join(f"x{i}" for i in range(500)), "100 variables"),
        ("y ~ x" + " + x" * 2_000_000, "characters"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(text, message):
    with pytest.raises(MassLikeError, match=message):
        expand(parse_formula(text), tuple(f"x{i}" for i in range(2000)))


def test_a_long_sum_needs_no_recursion():
    text = "y ~ " + " + ".join(f"x{i}" for i in range(10_000))
    formula = parse_formula(text)
    assert str(formula) == text
    assert len(expand(update_formula(formula, ". ~ . - x7"), None).terms) == 9_999
