"""Identities that hold for any data: small (by QR) and large (by cross-products, on threads)."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import eigvalsh

from mass_like import lda, qda
from tests.models.textbook import assert_close, covariances, posterior, problem, refitted

pytestmark = pytest.mark.filterwarnings("error")
both = pytest.mark.parametrize("model", [lda, qda])
estimates = pytest.mark.parametrize("method", ["moment", "mle"])
SHAPES = [(12, 1, 2), (61, 4, 3), (8193, 4, 2), (25_001, 6, 5), (1500, 50, 3)]


@pytest.fixture(params=SHAPES, ids=str, scope="module")
def data(request):
    x, y = problem(*request.param)
    x.flags.writeable = y.flags.writeable = False
    return x, y


def fitted(model, x, y, **options):
    return model(x, y, **options).predict().posterior.to_numpy()


@both
@estimates
def test_posteriors_follow_bayes_rule(model, method, data):
    x, y = data
    prior = np.random.default_rng(1).dirichlet(np.ones(y.max() + 1))
    expected = posterior(model, x, y, x, prior, method)
    result = model(x, y, prior=prior, method=method).predict()
    assert_close(result.posterior, expected)
    assert (result.class_ == expected.argmax(1)).all()
    assert_close(model(x, y, method=method).predict(x, prior=prior).posterior, expected)


@both
@pytest.mark.parametrize("method", ["moment", "t"])
def test_row_order_changes_nothing(model, method, data):
    x, y = data
    expected = fitted(model, x, y, method=method)
    for order in (np.random.default_rng(1).permutation(len(y)), y.argsort(), x[:, 0].argsort()):
        assert_close(fitted(model, x[order], y[order], method=method), expected[order])


@both
@pytest.mark.parametrize("power", [8, 100])
def test_units_change_nothing(model, power, data):
    x, y = data
    units = 10.0 ** np.linspace(-power, power, x.shape[1])
    assert_close(fitted(model, x * units, y), fitted(model, x, y))
    assert_close(model(x * units, y, CV=True).posterior, model(x, y, CV=True).posterior)


@both
def test_offsets_change_nothing(model, data):
    x, y = data
    x = (x + 1e6) - 1e6  # so that adding the offset is exact
    assert_close(fitted(model, x + 1e6, y), fitted(model, x, y), 1e-8)
    assert_close(model(x + 1e6, y, CV=True).posterior, model(x, y, CV=True).posterior, 1e-8)


@both
@pytest.mark.parametrize("gap", [1e-1, 1e-2, 1e-3, 1e-6])
def test_nearly_collinear_columns_lose_few_digits(model, gap, data):
    x, y = data
    near = np.c_[x[:, :1], x[:, :1] + gap * x[:, 1:]]
    options = {"tol": 1e-9} if model is lda else {}
    assert_close(fitted(model, near, y, **options), fitted(model, x, y), 1e-13 / gap + 1e-9)


@both
def test_an_outlier_in_the_first_row_loses_no_digits(model):
    x, y = problem(40_000, 4, 2)
    x[0] += 3e3
    assert_close(fitted(model, x, y), posterior(model, x, y, x), 1e-9)


@both
@estimates
def test_leave_one_out_equals_refitting(model, method, data):
    x, y = data
    rows = np.linspace(0, len(y) - 1, 5).astype(int)
    result = model(x, y, method=method, CV=True).posterior
    assert_close(result.iloc[rows], refitted(model, x, y, rows, method=method))
    assert_close(model(x, y, method=method).predict(method="looCV").posterior, result)


@estimates
def test_the_projection_whitens_the_pooled_covariance(method, data):
    x, y = data
    scaling = lda(x, y, method=method).scaling.to_numpy()
    whitened = scaling.T @ covariances(lda, x, y, method)[0] @ scaling
    assert_close(whitened, np.eye(min(x.shape[1], y.max())))


def test_svd_holds_the_roots_of_the_f_statistics(data):
    x, y = data
    fit = lda(x, y)
    gaps = fit.means.to_numpy()[y] - x.mean(0)
    roots = eigvalsh(gaps.T @ gaps / y.max(), covariances(lda, x, y)[0])[::-1]
    assert_close(fit.svd, np.sqrt(roots[: len(fit.svd)]))
    assert_close(fit.predict().x, (x - x.mean(0)) @ fit.scaling.to_numpy())
    assert_close(fit.transform(x), fit.predict().x)


@estimates
def test_qda_scaling_whitens_each_group(method, data):
    fit = qda(*data, method=method)
    for k, covariance in enumerate(covariances(qda, *data, method)):
        scaling = fit.scaling[:, :, k]
        assert_close(scaling.T @ covariance @ scaling, np.eye(len(scaling)))
        assert_close(np.tril(scaling, -1), np.zeros_like(scaling))
        assert_close(fit.ldet[k], np.linalg.slogdet(covariance)[1])


def test_a_redundant_column_changes_nothing(data):
    x, y = data
    with pytest.warns(match="variables are collinear"):
        assert_close(fitted(lda, np.c_[x, x.sum(1)], y), fitted(lda, x, y))


LAYOUTS = {
    "column-major": np.asfortranarray,
    "strided": lambda x: np.repeat(np.repeat(x, 2, 0), 2, 1)[::2, ::2],
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "float32": lambda x: x.astype(np.float32),
    "column-major float32": lambda x: x.astype(np.float32, order="F"),
    "int64": lambda x: x.astype(np.int64),
    "uint8": lambda x: x.astype(np.uint8),
    "big-endian": lambda x: x.astype(">f8"),
    "frame": pd.DataFrame,
    "mixed frame": lambda x: pd.DataFrame(x).astype({0: "Int16"}),
}


@both
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("n", [90, 36_000])
def test_layout_and_type_change_nothing(model, layout, n):
    x, y = problem(n, 4, 3)
    x = (x * 20 + 128).round().clip(0, 255)
    given, kept = LAYOUTS[layout](x), np.arange(n) % 5 > 0
    assert_close(fitted(model, given, y), posterior(model, x, y, x))
    result = model(given, y, subset=kept).predict(given)
    assert_close(result.posterior, posterior(model, x[kept], y[kept], x))
    assert (np.asarray(given) == x).all()


@both
def test_a_formula_gives_the_fit_of_its_complete_rows(model, data):
    x, y = data
    frame = pd.DataFrame(x, copy=True).add_prefix("x").assign(g=y)
    frame.iloc[[1, -1], 0] = np.nan
    kept = frame.notna().all(axis=1).to_numpy()
    assert_close(fitted(model, "g ~ .", frame), posterior(model, x[kept], y[kept], x[kept]))


@both
def test_many_groups(model):
    x, y = problem(6000, 3, 300)
    assert_close(fitted(model, x, y), posterior(model, x, y, x))


@both
@pytest.mark.parametrize("method", ["t", "mve"])
def test_robust_fits_resist_an_outlier(model, method):
    x, y = problem(200, 2, 2)
    spoilt = x.copy()
    spoilt[0] += [30, -30]
    clean = fitted(model, x, y)
    errors = [np.abs(fitted(model, spoilt, y, method=m) - clean).mean() for m in (method, "moment")]
    assert errors[0] < errors[1]


@both
def test_the_seed_fixes_mve(model):
    x, y = problem(80, 3, 2)
    first, again = (fitted(model, x, y, method="mve", seed=3) for _ in range(2))
    assert (first == again).all()
