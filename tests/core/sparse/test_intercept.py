import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from mass_like.core.sparse.intercept import best_threshold, logistic_slope, quantiles

COUNTS = np.array([12, 20])
FIRST = np.repeat([True, False], COUNTS)


@pytest.mark.parametrize("first_prior", [0.3, 12 / 32, 0.6])
def test_no_threshold_misclassifies_less(first_prior):
    prior = np.array([first_prior, 1 - first_prior])
    scores = (np.random.default_rng(0).normal(size=(32, 20)) + 2 * FIRST[:, None]).round(1)
    for column, threshold in zip(scores.T, best_threshold(scores, COUNTS, prior), strict=True):
        errors = [
            prior @ [np.mean(column[FIRST] <= cut), np.mean(column[~FIRST] > cut)]
            for cut in (threshold, *column)
        ]
        assert errors[0] == pytest.approx(min(errors))


def test_a_useless_score_has_no_threshold():
    scores = np.c_[np.zeros(32), -1.0 * FIRST]
    assert np.isnan(best_threshold(scores, COUNTS, COUNTS / 32)).all()


@pytest.mark.parametrize("gap", [1, 20])
def test_the_slope_maximizes_the_smoothed_likelihood(gap):
    score = np.random.default_rng(0).normal(size=32) + gap * (FIRST - 0.5)
    target = np.where(FIRST, 13 / 14, 1 / 22)
    best = minimize_scalar(lambda a: np.sum(np.logaddexp(0, a * score) - target * a * score))
    assert logistic_slope(score[:, None], COUNTS, COUNTS / 32) == pytest.approx(best.x, rel=1e-5)


def test_quantiles_give_nearly_the_least_error():
    counts, prior = np.array([5000, 300]), np.array([0.4, 0.6])
    scores = np.random.default_rng(0).normal(size=(5300, 3)) + np.repeat([1, 0], counts)[:, None]

    def error(threshold):
        return prior @ [(scores[:5000] < threshold).mean(0), (scores[5000:] > threshold).mean(0)]

    few, kept = quantiles(scores, counts, 500)
    assert kept.tolist() == [500, 300]
    least = error(best_threshold(scores, counts, prior))
    assert error(best_threshold(few, kept, prior)) == pytest.approx(least, abs=1 / 500)
