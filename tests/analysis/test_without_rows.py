"""Fits that hold no rows give the results of the fit that does."""

import matplotlib.pyplot as plt
import pytest
from numpy.testing import assert_allclose

import mass_like as ml

DATA = ml.datasets.titanic()[["Survived", "Age", "Fare"]].dropna()
FORMULA = "Survived ~ Age + Fare"


def loaded(folder):
    ml.save(ml.lda(FORMULA, DATA), folder / "fit.json")
    return ml.load(folder / "fit.json")


def streamed(folder):
    return ml.lda(FORMULA, lambda: [DATA[:300], DATA[300:]])


def from_moments(folder):
    groups = DATA.groupby("Survived")[["Age", "Fare"]]
    covariances = [rows.cov() for _, rows in groups]
    return ml.from_moments(groups.size(), groups.mean(), covariances, model="lda")


def figures(fit):
    summary, judged = fit.summary(), ml.evaluate(fit, DATA, "Survived")
    return [
        fit.fisher().cutoff,
        fit.functions().log_odds.constant,
        fit.cutoff({(1, 0): 3}).tcm,
        summary.wilks.f,
        summary.box_m.statistic,
        judged.auc,
        *ml.plot_boundary(fit, DATA, "Survived").get_xlim(),
        *ml.plot_cutoff(fit).get_ylim(),
    ]


@pytest.mark.parametrize("make", [loaded, streamed, from_moments])
def test_results_need_no_rows(make, tmp_path):
    fit = make(tmp_path)
    assert_allclose(figures(fit), figures(ml.lda(FORMULA, DATA)), rtol=1e-9)
    plt.close("all")
    for needs_rows in (fit.plot, lambda: ml.evaluate(fit)):
        with pytest.raises(ml.MassLikeError, match="needs the training rows"):
            needs_rows()
