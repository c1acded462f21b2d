"""Regularized fits against live klaR."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mass_like as ml
from mass_like.interop.r_session import run_r

DATA = {
    "iris": ("Species ~ .", "datasets::iris"),
    "crabs": ("sp ~ FL + RW + CL + CW + BD", "MASS::crabs"),
    "fgl": ("type ~ .", "MASS::fgl"),  # a group of 9 rows, and columns constant within it
}


@pytest.mark.parametrize("name", DATA)
@pytest.mark.parametrize(("alpha", "gamma"), [(0.5, 0), (0, 0.1), (0.25, 0.01), (1, 0.7)])
def test_rda(name, alpha, gamma):
    formula, source = DATA[name]
    data = run_r(source)
    expected = run_r(
        f"""fit <- klaR::rda({formula}, d, lambda = a, gamma = g, crossval = FALSE)
        predict(fit, d)$posterior""",
        d=data,
        a=alpha,
        g=gamma,
    )
    fit = ml.qda(formula, data, alpha=alpha, gamma=gamma)
    assert_allclose(fit.predict(data).posterior, expected, atol=1e-8)


@pytest.mark.parametrize("name", ["iris", "crabs"])
def test_naive_bayes(name):
    formula, source = DATA[name]
    data = run_r(source)
    expected = run_r(f"predict(klaR::NaiveBayes({formula}, d), d)$posterior", d=data)
    fit = ml.qda(formula, data, diagonal=True)
    assert_allclose(fit.predict(data).posterior, expected, atol=1e-8)


def test_finite_where_klar_underflows():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    x = 300 * (rng.normal(size=(60, 150)) + y[:, None])
    theirs = run_r(
        """fit <- klaR::rda(x, factor(y), lambda = 0.5, gamma = 0.5, crossval = FALSE)
        predict(fit, x)$posterior""",
        x=x,
        y=y,
    )
    assert np.isnan(theirs).any()
    assert (ml.qda(x, y, alpha=0.5, gamma=0.5).predict(x).class_ == y).all()
