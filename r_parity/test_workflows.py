"""Three well-known analyses, each written once in R and once in Python."""

import numpy as np
import pandas as pd
import pytest

import mass_like as ml
from mass_like.interop.r_session import run_r
from tests.models.textbook import assert_close

both = pytest.mark.parametrize("name", ["lda", "qda"])


def in_r(script, **variables):
    """The script leaves ``fit``, ``prediction`` and the ``truth`` of the predicted rows."""
    summary = """list(
      text = paste(capture.output(fit), collapse = "\\n"), posterior = prediction$posterior,
      scores = prediction[["x"]], table = unclass(table(truth, prediction$class)))"""
    return run_r(f"library(MASS); {script}; {summary}", **variables)


def assert_agrees(fit, prediction, truth, r):
    assert str(fit) == r["text"].item()
    assert_close(prediction.posterior.fillna(-1), np.nan_to_num(r["posterior"], nan=-1), 1e-8)
    assert pd.crosstab(truth, prediction.class_)[fit.lev].to_numpy().tolist() == r["table"].tolist()
    if r["scores"] is not None:
        assert_close(prediction.x.dropna(), pd.DataFrame(r["scores"]).dropna(), 1e-8)


@both
def test_a_split_into_training_and_test_rows(name):
    r = in_r(f"""
        iris <- datasets::iris
        set.seed(1)
        train <- sample(150, 75)
        fit <- {name}(Species ~ ., iris, prior = c(0.3, 0.3, 0.4), subset = train)
        prediction <- predict(fit, iris[-train, ])
        truth <- iris$Species[-train]""")
    iris = ml.datasets.iris()
    train = ml.r_sample(150, 75, seed=1)
    fit = getattr(ml, name)("Species ~ .", iris, prior=[0.3, 0.3, 0.4], subset=train)
    test = iris.drop(train)
    assert_agrees(fit, fit.predict(test), test.Species, r)


@both
def test_the_logs_of_crabs_in_four_groups(name):
    formula = "interaction(sp, sex) ~ log(FL) + log(RW) + log(CL) + log(CW) + log(BD)"
    r = in_r(f"""
        fit <- {name}({formula}, crabs)
        prediction <- predict(fit, dimen = 2)
        truth <- interaction(crabs$sp, crabs$sex)""")
    crabs = run_r("MASS::crabs")
    fit = getattr(ml, name)(formula, crabs)
    truth = pd.Categorical(crabs.sp.astype(str) + "." + crabs.sex.astype(str), fit.lev)
    assert_agrees(fit, fit.predict(dimen=2 if name == "lda" else None), truth, r)


@both
def test_the_titanic_with_factors_and_missing_ages(name):
    formula = "factor(Survived) ~ factor(Pclass) + Sex * Age + Embarked + log(Fare + 1)"
    titanic = ml.datasets.titanic()
    script = f"""
        fit <- {name}({formula}, titanic)
        prediction <- predict(fit, titanic)
        truth <- titanic$Survived"""
    fit = getattr(ml, name)(formula, titanic)
    assert_agrees(fit, fit.predict(titanic), titanic.Survived, in_r(script, titanic=titanic))
