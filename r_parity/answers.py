"""A case's answers from MASS and from us, and how far apart they are."""

import warnings

import numpy as np
import pandas as pd

import mass_like as ml
from mass_like.interop.r_session import run_r

TOLERANCES = {
    "prior": 1e-13,
    "counts": 0,
    "N": 0,
    "lev": 0,
    "means": 1e-12,
    "scaling": 1e-8,
    "svd": 1e-8,
    "ldet": 1e-8,
    "x": 1e-8,
    "posterior": 1e-8,
    "class": 0,
    "text": 0,
}
RELATIVE = ("means", "scaling", "svd")  # to the largest value in the same row or column
NEAR_TIE = 1e-4  # MASS picks at random between posteriors that are nearly equal

_ANSWER = """
library(MASS)
fit <- eval(str2lang(fitting))
result <- if (is.null(fit$posterior)) eval(str2lang(predicting)) else fit
result$class <- as.integer(result$class) - 1
if (is.null(fit$posterior)) result <- c(result, fit, list(text = capture.output(print(fit))))
result[intersect(names(result), wanted)]
"""


def answer_of_mass(case):
    """The fields of the fit, its printed lines and its prediction, as arrays."""
    d, x, g, new = _data(case)
    data = "x, g" if case.matrix else f"{case.data.formula}, data = d"
    fitting = f"{case.model}({data}{_as_r(_options(case.fit, g))})"
    predicting = f"predict(fit{', new' * case.new}{_as_r(_options(case.predict, g))})"
    calls = {"fitting": fitting, "predicting": predicting, "wanted": list(TOLERANCES)}
    return run_r(_ANSWER, d=d, x=x, g=g, new=new, **calls)


def our_answer(case, signs_of=None):
    """The same from us. Discriminants are turned to agree with the scaling ``signs_of``."""
    d, x, g, new = _data(case)
    model, options = getattr(ml, case.model), _options(case.fit, g)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ml.MassLikeWarning)
        fit = model(x, g, **options) if case.matrix else model(case.data.formula, d, **options)
        if options.get("CV"):
            return _predicted(fit)
        if signs_of is not None and signs_of.shape == fit.scaling.shape:
            for name in fit.scaling.columns[(fit.scaling * signs_of).sum() < 0]:
                fit = fit.flip(name)
        answer = _predicted(fit.predict(new, **_options(case.predict, g)))
    for name in ("prior", "counts", "N", "means", "scaling", "svd", "ldet"):
        if hasattr(fit, name):
            answer[name] = np.atleast_1d(getattr(fit, name))
    return answer | {"lev": fit.groups.names, "text": str(fit).split("\n")}


def our_answer_beside(case, theirs):
    """Our answer, with R's signs where rounding or an iteration's last step may decide them."""
    most_groups = 2 if case.data.source == "simulated" else 4
    if case.model == "lda":
        return our_answer(
            case, theirs["scaling"] if len(theirs.get("lev", [])) > most_groups else None
        )
    ours = our_answer(case)
    if case.fit.get("method") == "t":
        ours["scaling"] = ours["scaling"] * np.sign((ours["scaling"] * theirs["scaling"]).sum(0))
    return ours


def differences(ours, theirs):
    """For each quantity, the largest difference, or for classes and text the number that differ."""
    found = {}
    for name in (name for name in TOLERANCES if name in ours or name in theirs):
        a, b = (np.asarray(answer.get(name, [])) for answer in (ours, theirs))
        if a.shape != b.shape or (pd.isna(a) != pd.isna(b)).any():
            found[name] = np.inf
        elif name in ("lev", "text"):
            found[name] = float((a != b).sum())
        elif name == "class":
            second, first = np.sort(theirs["posterior"])[:, -2:].T
            found[name] = float(((a != b) & (first - second > NEAR_TIE)).sum())
        else:
            found[name] = float(np.nanmax(np.abs(a - b) / _size(name, b)))
    return found


def failures(found):
    return {name: size for name, size in found.items() if not size <= TOLERANCES[name]}


def _size(name, values):
    """What a difference is measured against: for means and scaling, each variable's largest."""
    if name not in RELATIVE:
        return 1
    return np.abs(values).max(1 if name == "scaling" else 0, keepdims=True) + 1e-300


def _predicted(result):
    codes = result.posterior.columns.get_indexer(result.class_)
    answer = {"posterior": result.posterior.to_numpy(), "class": np.where(codes < 0, np.nan, codes)}
    return answer if result.x is None else answer | {"x": result.x.to_numpy()}


def _data(case):
    """The frame, the matrix if the case has one, the grouping, and any new data."""
    frame, response = case.data.load(), case.data.formula.split(" ~ ")[0]
    x = frame.drop(columns=response) if case.matrix else None
    x = x.to_numpy() if case.matrix == "array" else x
    new = (frame if x is None else x)[::-3] if case.new else None
    return frame, x, frame[response], new


def _options(given, grouping):
    if given.get("prior") != "uneven":
        return given
    shares = [(0.05, 0.1)[k % 2] for k in range(grouping.nunique() - 1)]
    return given | {"prior": [*shares, round(1 - sum(shares), 2)]}


def _as_r(options):
    """Options as R's arguments, written without the help of the code under test."""

    def code(name, value):
        if isinstance(value, range):
            return f"{value.start + 1}:{value.stop}"
        if isinstance(value, list):
            return f"c({', '.join(map(repr, value))})"
        if isinstance(value, str):
            return {"subset": value, "na_action": f"na.{value}"}.get(name, f'"{value}"')
        return str(value).upper()

    return "".join(f", {n.replace('_', '.')} = {code(n, value)}" for n, value in options.items())
