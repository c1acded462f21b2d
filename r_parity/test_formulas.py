"""Formulas against live R: random terms, function arguments, NA, new data and deparsing."""

import random

import numpy as np
import pandas as pd
import pytest

from mass_like.data.frames import as_table, model_matrix
from mass_like.formula import (
    call_text,
    deparse,
    model_frame,
    parse_expression,
    parse_formula,
    select_rows,
    update_formula,
)
from mass_like.interop.r_session import run_r

pytestmark = pytest.mark.filterwarnings("ignore::mass_like.errors.MassLikeWarning")

MATRIX_IN_R = """
library(splines)
data$day <- as.Date(data$day); new$day <- as.Date(new$day)
frame <- model.frame(as.formula(text), data, drop.unused.levels = TRUE)
columns <- function(x) x[, colnames(x) != "(Intercept)", drop = FALSE]
x <- model.matrix(terms(frame), frame)
again <- function() {
  terms <- delete.response(terms(frame))
  rows <- model.frame(terms, new, na.action = na.pass, xlev = .getXlevels(terms, frame))
  c(columns(model.matrix(terms, rows, attr(x, "contrasts"))))
}
list(
  names = as.character(colnames(columns(x))), x = as.numeric(columns(x)),
  rows = as.integer(rownames(x)) - 1L, new = if (replay) as.numeric(again()) else 0
)
"""


def simulate(seed, n):
    rng = np.random.default_rng(seed)

    def with_gaps(values):
        return pd.Series(values).mask(rng.random(n) < 0.15)

    data = pd.DataFrame(
        {
            "y": pd.Categorical(rng.choice(["A", "B", "C"], n)),
            "x": rng.uniform(1, 9, n).round(3),
            "z": rng.uniform(1, 5, n),
            "w": rng.normal(size=n).round(2),
            "k": rng.choice([1, 2, 10, 100000], n),
            "a": pd.Categorical(rng.choice(["lo", "mid", "hi"], n), ["lo", "mid", "hi"]),
            "b": rng.choice(["p", "q"], n),
            "ch": rng.choice(["cherry", "Banana", "apple", "éclair"], n),
            "o": pd.Categorical(rng.choice(list("SMLXZ"), n), list("SMLXZ"), ordered=True),
            "flag": rng.random(n) < 0.5,
            "my var": rng.normal(size=n),
            "day": rng.choice(pd.date_range("2020-01-01", periods=99).astype(str), n),
        }
    )
    gaps = {"xna": data.x, "ana": data.a, "chna": data.ch, "fna": data.flag.astype("boolean")}
    return data.assign(**{name: with_gaps(rng.permutation(v.array)) for name, v in gaps.items()})


DATA, NEW = simulate(1, 90), simulate(2, 25)
DATA, NEW = (d.astype({"ana": DATA.a.dtype, "fna": "boolean"}) for d in (DATA, NEW))


def dated(data):
    return data.assign(day=pd.to_datetime(data.day))


def check(text, replay=True):
    r = run_r(MATRIX_IN_R, text=text, data=DATA, new=NEW, replay=replay)
    ours = model_matrix(text, dated(DATA))
    assert list(ours.columns) == list(r["names"]), text
    assert list(ours.index) == list(r["rows"]), text
    np.testing.assert_allclose(ours.to_numpy().ravel("F"), r["x"], 1e-9, 1e-11, err_msg=text)
    if replay and len(ours.columns):
        frame = model_frame(parse_formula(text), as_table(dated(DATA)))
        parts, missing = frame.encode(ours.index.to_numpy())[0].replay(as_table(dated(NEW)))
        new = np.column_stack(parts).astype(float)
        expected = r["new"].reshape(new.shape, order="F")
        complete = ~np.isnan(new).any(axis=1) & (True if missing is None else ~missing)
        np.testing.assert_array_equal(complete, ~np.isnan(expected).any(axis=1), text)
        np.testing.assert_allclose(new[complete], expected[complete], 1e-9, 1e-11, err_msg=text)


def random_terms(rng, depth, atoms):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(atoms)
    left, right = (random_terms(rng, depth - 1, atoms) for _ in range(2))
    operator = rng.choice(["+", "+", "+", "-", "*", ":", ":", "/", "%in%", "^"])
    if operator == "^":
        return f"({left} + {right})^{rng.choice([2, 3])}"
    return rng.choice(["{} {} {}", "({} {} {})"]).format(left, operator, right)


def random_arithmetic(rng, depth):
    if depth == 0:
        return rng.choice(["x", "w", "xna", "flag", "fna", "2", "0.5", "3L", "NA", "TRUE"])
    left, right, other = (random_arithmetic(rng, rng.randrange(depth)) for _ in range(3))
    operator = rng.choice(["+", "-", "*", "/", "&", "|"])
    return rng.choice(
        [
            f"{left} {operator} {right}",
            f"{left} {operator} {right}",
            f"({left} {rng.choice(['<', '>=', '==', '!='])} {right})",
            f"({left}) {rng.choice(['%%', '%/%'])} 0.75",
            f"-{left}^2",
            f"(!{left})",
            f"is.na({left})",
            f"pmax({left}, {right}, na.rm = {rng.choice('TF')})",
            f"ifelse(xna > 5 & {left}, {right}, {other})",
        ]
    )


@pytest.mark.parametrize("seed", range(6))
def test_random_formulas(seed):
    rng = random.Random(seed)
    atoms = ["x", "z", "a", "b", "flag", "log(z)", "`my var`", "xna", "ana", "poly(w, 2)"]
    for _ in range(40):
        ending = rng.choice(["", "", " - 1", " + 0", " + o", " + factor(k) - 1"])
        check(f"y ~ {random_terms(rng, 3, atoms)}{ending}")


@pytest.mark.parametrize("seed", range(3))
def test_random_arithmetic_and_its_missing_values(seed):
    rng = random.Random(seed)
    for _ in range(60):
        number = f"(0 * x + ({random_arithmetic(rng, 3)}))"
        check(f"y ~ ifelse(is.na({number}), -99, {number})")


BY_ROW = """
log(x, base = 3); logb(x, 3) + as.vector(z); log(base = 2, x)
log(b = 10, x = z); log(w); log1p(x) + expm1(w) + log2(x)
sqrt(w); sign(w) + floor(w) + ceiling(w) + trunc(w); sin(x) + cos(x) + tan(x) + atan(x)
acos(w); tanh(w) + asinh(w) + atan2(w, x); gamma(x) + lgamma(x); plogis(w) + pnorm(w)
qlogis(x/10) + qnorm(x/10); round(x); round(x, 2); round(w, digits = 1); round(x * 100, -1)
signif(z, 3); signif(x * 1000, digits = 2); I(w %% 0.3); I(-k %/% 3); I(w^-2); I(-2^w); I(x ** 2)
I(w^0.5); I(k * 2 * k); I(pi * x); pmin(xna, 5); pmin(xna, z, 3, na.rm = TRUE); pmax(x, z)
rowSums(cbind(x, xna)); rowMeans(cbind(x, xna), na.rm = TRUE); log(cbind(x, z)); cbind(x, z^2)
cbind(u = x, v = log(z), 2 * w); cbind(x^2, z^2); cbind(x, a); I(cbind(x, z) %*% c(1, -2))
is.na(xna) + is.na(ana) + is.na(chna) + is.na(fna); is.finite(log(w)); fna; I(!fna)
I(fna & flag); I(fna | flag); xor(fna, flag); I(xna > 5); I(ana == "lo"); I(chna != "apple")
I(ch < "b"); I(o >= "L"); I(k == "10"); I(chna %in% c("apple", "Banana")); I(xna %in% NA)
I(ana %in% c("lo", NA)); I(k %in% 1:5); I(!a %in% "lo"); I(flag == TRUE); I(b == "p" | x > 5)
ifelse(is.na(xna), 0, xna); ifelse(fna, "yes", "no"); ifelse(x > 5, NA, z); ifelse(fna, a, 0)
ifelse(x > 6, "hi", ifelse(x > 3, "mid", "lo")); ifelse(test = flag, no = 1, yes = x)
ifelse(flag, x > 5, FALSE); ifelse(is.na(chna), "none", chna); as.numeric(ana); as.integer(w * 3)
as.numeric(flag); as.numeric(as.character(factor(k))); as.character(k); as.logical(floor(w))
as.numeric(factor(ch)); factor(k); factor(k + 0); factor(k/3); factor(flag); factor(chna)
factor(k, levels = c(10, 1)); factor(k, c(2, 1, 10), c("two", "one", "ten")); as.ordered(b)
factor(a, labels = c("L", "M", "H")); factor(a, labels = "g"); factor(o); ordered(ch); o
factor(a, levels = c("lo", "mid", "hi"), labels = c("low", "high", "high")); droplevels(a)
factor(o, ordered = FALSE); factor(ch, exclude = "apple"); factor(b, ordered = TRUE)
ordered(a, levels = c("hi", "mid", "lo")); relevel(a, "hi"); relevel(ana, ref = 2)
relevel(factor(k), ref = "10"); interaction(ana, b); interaction(a, b, flag, sep = "_")
interaction(a, b, lex.order = TRUE, drop = TRUE); cut(x, c(0, 3, 6, 10), right = FALSE)
cut(xna, c(-Inf, 3.14159, Inf)); cut(k, c(1, 2, 10, 1e5), include.lowest = TRUE)
cut(k, c(1, 2, 10))
cut(k, c(1, 2, 1e5), right = FALSE, include.lowest = TRUE, dig.lab = 6)
cut(x, seq(0, 10, by = 2.5))
cut(x, breaks = c(10, 0, 5), labels = c("low", "high")); cut(xna, 0:3 * 3, labels = FALSE)
cut(x, c(0, 4, 6, 9), ordered_result = TRUE); cut(x, c(0, 5.0001, 5.0002, 10)); toupper(ch)
substr(ch, 1, 2); nchar(ch); startsWith(chna, "a"); endsWith(ch, "y"); paste(a, b); paste0(ana, k)
day; as.numeric(day); I(day > "2020-02-01"); I(day >= as.Date("2020-02-10")); I(day + 1)
as.numeric(day - as.Date("01/02/2020", format = "%d/%m/%Y")); scale(xna); scale(x, FALSE)
scale(x, center = 2, scale = 3); scale(cbind(x, xna)); scale(x, scale = FALSE):a; poly(x, 4)
poly(xna, 2, raw = TRUE); poly(x, z, w, degree = 2); poly(cbind(x, z), degree = 3, raw = TRUE)
poly(x); poly(log(x), deg = 2); ns(x); ns(xna, 4); ns(x, knots = c(3, 5), intercept = TRUE)
ns(x, df = 3, Boundary.knots = c(2, 7)); ns(x, knots = quantile(x, c(0.3, 0.6))); bs(x); bs(xna, 6)
bs(x, df = 4, degree = 1); bs(x, degree = 2, knots = 5, intercept = TRUE); ns(pmax(x, 4), 4)
bs(x, df = 5, Boundary.knots = c(2, 8)); splines::bs(w, 4); offset(z) + x; x + NULL; -1 + a + x:b
"""
# For new data R would compute these afresh, or lose their contrasts.
LEARNED = """
I(x - mean(x)); I((xna - mean(xna, na.rm = TRUE))/sd(xna, na.rm = TRUE)); I(x > median(x))
I(x/max(x, z) - min(x) + sum(w) + var(z) + IQR(x) + mad(x) + mean(x, 0.1)); I(scale(x)^2); cut(x, 4)
cut(xna, 3, right = FALSE); cut(x, quantile(x), include.lowest = TRUE); I(x - mean(x[a == "lo"]))
cut(x, quantile(x, seq(0, 1, length.out = 4))); poly(x, 3)[, 2]; I(x - x[1]); I(x/length(x))
C(a, contr.sum); C(a, helmert); C(o, treatment); C(a, contr.SAS); C(a, poly):x + x; C(a, sum) * b
C(a, contr.treatment, base = 2); factor(ch, levels = unique(ch)); gl(3, 30); rep(1:3, each = 30)
rep(c("u", "v"), c(40, 50)); factor(round(x), ordered = TRUE); addNA(ana)
factor(chna, exclude = NULL)
"""


def listed(text):
    return text.strip().replace("\n", "; ").split("; ")


@pytest.mark.parametrize("terms", listed(BY_ROW))
def test_functions_take_r_arguments(terms):
    check(f"y ~ {terms}")


@pytest.mark.parametrize("terms", listed(LEARNED))
def test_functions_of_all_rows(terms):
    check(f"y ~ {terms}", replay=False)


@pytest.mark.parametrize(
    "text",
    listed("""xna > 5; ana != "lo" & !fna; 1:10; -(1:10); c(3, 3, 0, 1); c(TRUE, FALSE); 2.9
which(xna < 3); seq(1, 90, by = 7); -which(flag); chna %in% c("apple", "x"); -c(1, 1000)"""),
)
def test_subset(text):
    code = "rows <- seq_len(nrow(data))[eval(str2lang(text), data)]; rows[!is.na(rows)] - 1L"
    ours = np.arange(len(DATA))[select_rows(text, as_table(DATA))]
    assert list(ours) == list(run_r(code, text=text, data=DATA))


@pytest.mark.parametrize("seed", range(3))
def test_calls_are_printed_and_broken_as_in_r(seed):
    rng = random.Random(seed)
    atoms = [
        "Sepal.Length",
        "`a b`",
        "größe",
        "日本語",
        "d$x",
        "m[, 2]",
        "f(a = 'it\\'s \"\\n', 1:5)",
    ]
    atoms += ["1e5", "123456.7", "1e-4", "0.00012", "2L", "1e15", "0x1F", ".1234567890123456"]
    for _ in range(60):
        arguments = [
            (rng.choice([None, "prior", "a b"]), f"g({random_terms(rng, rng.randrange(4), atoms)})")
            for _ in range(rng.randrange(1, 5))
        ] + [(None, f"y ~ {random_arithmetic(rng, 4).replace('3L', '3')}")]
        text = "lda({})".format(", ".join(f"`{k}` = {v}" if k else v for k, v in arguments))
        expected = run_r("capture.output(dput(str2lang(text), control = NULL))", text=text)
        ours = call_text("lda", [(name, parse_expression(value)) for name, value in arguments])
        assert ours.split("\n") == list(expected)


def test_numbers_are_spelt_as_in_r():
    rng = np.random.default_rng(0)
    values = [float(f"{rng.random():.{rng.integers(1, 17)}f}e{e}") for e in range(-20, 16)]
    expected = run_r("vapply(x, deparse, '')", x=np.array(values))
    assert [deparse(parse_expression(repr(value))) for value in values] == list(expected)


@pytest.mark.parametrize("seed", range(2))
def test_update(seed):
    rng = random.Random(seed)
    for _ in range(60):
        old = f"y ~ {random_terms(rng, 2, ['a', 'b', 'c', 'log(d)'])}"
        old += rng.choice(["", "", " - 1", " + offset(e)"])
        new = f"{rng.choice(['.', '', 'f(.)', 'z'])} ~ {random_terms(rng, 2, list('..abe'))}"
        code = (
            "deparse1(update(as.formula(old), as.formula(new)), collapse = '', width.cutoff = 500)"
        )
        expected = run_r(code, old=old, new=new)[0]
        assert str(update_formula(parse_formula(old), new)) == expected, (old, new)


def test_text_sorts_as_in_english_r():
    rng = random.Random(0)
    words = list(
        {"".join(rng.choices("aAbeEéèÉñnoöz019 _-.(<+/", k=rng.randint(1, 3))) for _ in range(900)}
    )
    frame = model_frame(parse_formula("g ~ 1"), as_table({"g": words}))
    assert list(frame.response.names) == list(run_r("levels(factor(x))", x=words))
