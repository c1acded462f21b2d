import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import discriminant_analysis as theirs
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import mass_like as ml
from mass_like.sklearn import DAQDA, LDA, MSDA, QDA, RDA, SDAR

IRIS = ml.datasets.iris()
X, Y = IRIS.iloc[:, :4], IRIS.Species

# These checks fit data that determines no plain model. With gamma, they pass.
CONSTANT = dict.fromkeys(
    ["check_sample_weights_shape", "check_sample_weights_not_overwritten"], "constant"
)
WAIVED = {LDA: CONSTANT, QDA: CONSTANT | {"check_sample_weight_equivalence_on_dense_data": "small"}}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "estimator",
    [LDA(), LDA(gamma=0.01), QDA(), QDA(alpha=0.1, gamma=0.01), RDA(), MSDA(), DAQDA(), SDAR()],
    ids=repr,
)
def test_contract(estimator):
    failed = {
        result["check_name"]: str(result["exception"])
        for result in check_estimator(estimator, on_fail=None)
        if result["status"] == "failed"
    }
    waived = {} if getattr(estimator, "gamma", 0) else WAIVED.get(type(estimator), {})
    assert failed.keys() == waived.keys(), failed
    assert all(reason in failed[name] for name, reason in waived.items())


@pytest.mark.parametrize(
    ("ours", "peer"),
    [
        (LDA(method="mle"), theirs.LinearDiscriminantAnalysis()),
        (QDA(method="mle"), theirs.QuadraticDiscriminantAnalysis()),
    ],
)
def test_in_a_pipeline_as_scikit_learns(ours, peer):
    first, second = (make_pipeline(StandardScaler(), PCA(3), last) for last in (ours, peer))
    assert_allclose(cross_val_score(first, X, Y), cross_val_score(second, X, Y))
    for method in ("predict_proba", "predict_log_proba"):
        found, expected = (getattr(both.fit(X, Y), method)(X) for both in (first, second))
        assert_allclose(found, expected, atol=1e-9)


def test_grid_search_in_two_processes():
    data = ml.datasets.titanic().dropna(subset="Age")
    x, grid = data[["Age", "Fare", "Pclass"]], {"reg_param": [0, 0.3, 0.9]}
    ours = GridSearchCV(QDA(method="mle"), grid, scoring="roc_auc", n_jobs=2)
    peer = GridSearchCV(theirs.QuadraticDiscriminantAnalysis(), grid, scoring="roc_auc")
    scores = (both.fit(x, data.Survived).cv_results_["mean_test_score"] for both in (ours, peer))
    assert_allclose(*scores, atol=1e-6)


def test_classes_sort_as_in_scikit_learn_and_priors_follow_them():
    y = Y.map({"setosa": "apple", "versicolor": "Banana", "virginica": "cherry"}).astype(str)
    estimator = LDA(prior=[0.2, 0.3, 0.5]).fit(X, y)
    assert estimator.classes_.tolist() == ["Banana", "apple", "cherry"]
    expected = ml.lda(X, y, prior={"Banana": 0.2, "apple": 0.3, "cherry": 0.5}).predict(X)
    assert_allclose(estimator.predict_proba(X), expected.posterior[estimator.classes_])
    assert (estimator.predict(X) == expected.class_).all()


def test_transform_and_its_names():
    scores = LDA(dimen=1).set_output(transform="pandas").fit_transform(X, Y)
    pd.testing.assert_frame_equal(scores, ml.lda(X, Y).transform(X)[["LD1"]])
    with pytest.raises(ValueError, match="feature names"):
        LDA().fit(X, Y).predict(X.iloc[:, ::-1])


@pytest.mark.parametrize("estimator", [LDA, QDA])
def test_partial_fit_equals_fit(estimator):
    weights, growing = 1 + np.arange(150) % 3, estimator()
    for rows in np.split(np.arange(150), [1, 50, 51, 120]):
        growing.partial_fit(X.iloc[rows], Y[rows], np.unique(Y), weights[rows])
        growing = pickle.loads(pickle.dumps(growing))
        if rows[-1] < 50:
            with pytest.raises(NotFittedError, match="only one group"):
                growing.predict(X)
    repeated = estimator().fit(X.to_numpy().repeat(weights, 0), Y.repeat(weights))
    assert_allclose(growing.predict_proba(X), repeated.predict_proba(X.to_numpy()), atol=1e-12)
    assert not hasattr(estimator(method="t"), "partial_fit")


def test_partial_fit_keeps_columns_for_classes_to_come():
    estimator = LDA().partial_fit(X[50:], Y[50:], classes=np.unique(Y))
    assert (estimator.predict_proba(X)[:, 0] == 0).all()
    assert estimator.score(X[50:], Y[50:]) == 0.97
