"""A fit from a table of statistics is the fit from the rows behind it."""

import numpy as np
import pandas as pd
import pytest

import mass_like as ml
from mass_like import MassLikeError, from_moments, lda, qda

IRIS = ml.datasets.iris().iloc[10:]
X, Y = IRIS.drop(columns="Species"), IRIS.Species.astype(str)
GROUPS = X.groupby(Y)
COUNTS, MEANS, COVARIANCES = GROUPS.size(), GROUPS.mean(), {k: g.cov() for k, g in GROUPS}
POOLED = sum((COUNTS[k] - 1) * c for k, c in COVARIANCES.items()) / (len(X) - 3)


def assert_same(fit, expected):
    pd.testing.assert_frame_equal(
        fit.predict(X).posterior, expected.predict(X).posterior, rtol=0, atol=1e-10
    )


@pytest.mark.parametrize("options", [{}, {"method": "mle"}, {"gamma": 0.2}, {"diagonal": True}])
def test_equals_the_fit_from_rows(options):
    assert_same(from_moments(COUNTS, MEANS, POOLED, **options), lda(X, Y, **options))
    assert_same(from_moments(COUNTS, MEANS, COVARIANCES, **options), qda(X, Y, **options))
    fit = from_moments(COUNTS, MEANS, COVARIANCES, model="lda", **options)
    assert_same(fit, lda(X, Y, **options))
    assert fit.summary().box_m.statistic == pytest.approx(lda(X, Y).summary().box_m.statistic)


def test_tables_are_matched_by_label():
    turned = {k: c.iloc[::-1, [1, 0, 3, 2]] for k, c in reversed(COVARIANCES.items())}
    for covariances in (turned, GROUPS.cov(), np.array(list(COVARIANCES.values()))):
        assert_same(from_moments(dict(COUNTS), MEANS[::-1], covariances), qda(X, Y))
    assert_same(from_moments([40, 50, 50], MEANS.T.to_dict(), POOLED), lda(X, Y))
    assert_same(from_moments(COUNTS, MEANS, POOLED.where(np.tri(4, dtype=bool))), lda(X, Y))


def test_one_variable_with_plain_lists():
    fit = from_moments([10, 10], [0, 2], 4, prior=[0.25, 0.75])
    assert fit.lev == [0, 1]
    assert fit.cutoff().x == pytest.approx([1 - 2 * np.log(3)])
    assert from_moments({"z": 9, "a": 9}, [0, 2], [1, 4]).ldet.to_dict() == pytest.approx(
        {"z": 0, "a": np.log(4)}
    )


def test_a_singular_matrix_is_collinear():
    with pytest.warns(ml.MassLikeWarning, match="collinear"):
        from_moments([9, 9], [[0, 0], [1, 3]], [[1, 3], [3, 9]])
    with pytest.raises(MassLikeError, match="rank deficiency in group '1'"):
        from_moments([9, 9], [[0, 0], [1, 3]], [np.eye(2), [[1, 3], [3, 9]]])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"counts": [0.5, 0.5]}, "counts must give"),
        ({"counts": "many"}, "counts must be numbers"),
        ({"counts": [1, 1]}, "More rows than groups"),
        ({"counts": {"a": 5, "b": 5}, "means": {"a": [0, 0], "c": [1, 1]}}, "labels 'a', 'c'"),
        ({"means": [[0, 0]]}, "one row for each"),
        ({"means": [[0, 0], [1]]}, "as many for each"),
        ({"means": [[0, 0], [1, np.nan]]}, "means holds NA"),
        ({"covariances": np.eye(3)}, r"shape \(3, 3\)"),
        ({"covariances": [[1, 0.5], [0, 1]]}, "not symmetric"),
        ({"covariances": [np.eye(2), [[1, 2], [2, 1]]]}, "group '1' is not positive"),
        ({"covariances": -np.eye(2)}, "negative variance"),
        ({"model": "qda"}, "for each group"),
        ({"priors": [0.5, 0.5]}, "Did you mean 'prior'"),
        ({"gamma": "auto"}, "needs the training rows"),
    ],
)
def test_refusals(changes, message):
    given = {"counts": [5, 5], "means": [[0, 0], [1, 1]], "covariances": np.eye(2)}
    with pytest.raises(MassLikeError, match=message):
        from_moments(**given | changes)
