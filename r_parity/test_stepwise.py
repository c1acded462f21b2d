import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import mass_like as ml
from mass_like.interop.r_session import run_r

GREEDY = """
found <- klaR::greedy.wilks(as.formula(formula), data, niveau = niveau)$results
list(names = as.character(found$vars), numbers = unname(as.matrix(found[-1])))
"""


def check(formula, data, niveau):
    result = ml.stepwise(formula, data, niveau=niveau)
    expected = run_r(GREEDY, formula=formula, data=data, niveau=niveau)
    assert result.selected == list(expected["names"])
    steps, numbers = result.steps.iloc[:, 1:].to_numpy(), np.asarray(expected["numbers"])
    assert_allclose(steps[:, :-1], numbers[:, :-1], rtol=1e-8)
    assert_allclose(steps[:, -1], numbers[:, -1], rtol=1e-8, atol=1e-15)  # klaR's is 1 - pf()
    code = "predict(MASS::lda(as.formula(formula), data))$posterior"
    posterior = run_r(code, formula=result.formula, data=data)
    assert_allclose(result.fit.predict().posterior, np.asarray(posterior), atol=1e-9)


@pytest.mark.parametrize("niveau", [0.2, 0.01])
def test_iris(niveau):
    check("Species ~ .", ml.datasets.iris(), niveau)


def test_dummies_enter_one_by_one():
    data = ml.datasets.titanic().dropna(subset=["Age", "Embarked"])
    check("Survived ~ Age + Fare + Sex + Embarked + SibSp + Parch + Pclass", data, 0.2)


@pytest.mark.parametrize("seed", range(12))
def test_simulations(seed):
    rng = np.random.default_rng(seed)
    n, p, n_groups = rng.integers(30, 120), rng.integers(3, 10), rng.integers(2, 6)
    y = rng.permutation(n) % n_groups
    x = rng.normal(size=(n, p)) @ rng.normal(size=(p, p)) + rng.normal(size=(n_groups, p))[y] / 2
    x[:, 0] += 2 * y
    data = pd.DataFrame(x).add_prefix("x").assign(f=rng.choice(list("abcd"), n), y=y.astype(str))
    check("y ~ .", data, [0.2, 0.05, 0.6][seed % 3])
