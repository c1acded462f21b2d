"""Dask frames and arrays, on Dask's own threads and on a cluster of worker processes."""

import os

import cloudpickle
import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import mass_like as ml
from mass_like import MassLikeError, lda, qda

TITANIC = ml.datasets.titanic().sort_values("Pclass", ignore_index=True)
FORMULA = "Survived ~ scale(Age) + log1p(Fare) + Sex + factor(Pclass)"
IRIS = ml.datasets.iris()
X, Y = IRIS.iloc[:, :4].to_numpy(), IRIS.Species.astype(str).to_numpy(dtype=str)


def assert_same(fit, expected, rows):
    assert fit.counts.to_dict() == expected.counts.to_dict()
    assert fit.training.dropped.tolist() == expected.training.dropped.tolist()
    found, wanted = fit.predict(rows).posterior, expected.predict(rows).posterior
    np.testing.assert_allclose(found, wanted, rtol=0, atol=1e-9)


@pytest.mark.parametrize("model", [lda, qda])
def test_frames_with_empty_partitions(model):
    frame = dd.from_pandas(TITANIC, 20)
    frame, whole = (d[(d.Fare < 200) & (d.Pclass != 2)] for d in (frame, TITANIC))
    options = {"subset": "Fare > 0", "weights": "Pclass"}
    assert_same(model(FORMULA, frame, **options), model(FORMULA, whole, **options), whole)


@pytest.mark.parametrize(
    "grouping",
    [Y, Y.tolist(), da.from_array(Y, 40), da.from_array(Y, 17), dd.from_pandas(pd.Series(Y), 3)],
)
def test_arrays(grouping):
    weights = np.arange(150) % 3
    fit = qda(da.from_array(X, (40, 3)), grouping, weights=weights)
    assert_same(fit, qda(X, Y, weights=weights), X)


def test_a_frame_or_an_array_of_unknown_length_as_the_matrix():
    frame = dd.from_pandas(IRIS, 4)
    x = frame.drop(columns="Species")
    assert_same(lda(x, frame.Species), lda(X, Y), X)
    assert_same(lda(x.to_dask_array(), Y), lda(X, Y), X)
    with pytest.raises(MassLikeError, match="150 rows"):
        lda(x, Y[1:])
    with pytest.raises(MassLikeError, match="order of its index"):
        lda(x, IRIS.Species[::-1])
    with pytest.raises(MassLikeError, match="CV=True"):
        lda(x, Y, CV=True)


def test_a_memory_mapped_array(tmp_path):
    np.save(tmp_path / "x.npy", X)
    assert_same(lda(np.load(tmp_path / "x.npy", mmap_mode="r"), Y), lda(X, Y), X)


def test_an_odd_partition_is_named():
    parts = [IRIS, IRIS, IRIS.assign(**{"Sepal.Width": "wide"})]
    frame = dd.from_delayed(list(map(dask.delayed, parts)), IRIS[:0], verify_meta=False)
    with pytest.raises(MassLikeError, match="partition 2"):
        lda("Species ~ .", frame)


def test_predict_is_lazy_and_partitioned_alike():
    fit = lda(FORMULA, TITANIC)
    frame, whole = (d[d.Pclass != 2] for d in (dd.from_pandas(TITANIC, 9), TITANIC))
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("it was computed")):
        lazy, scores = fit.predict(frame), fit.transform(frame)
        assert lazy.posterior.divisions == lazy["class"].divisions == frame.divisions
    expected = fit.predict(whole)
    pd.testing.assert_frame_equal(lazy.posterior.compute(), expected.posterior)
    pd.testing.assert_frame_equal(lazy.x.compute(), expected.x)
    pd.testing.assert_frame_equal(scores.compute(), expected.x)
    pd.testing.assert_series_equal(lazy.class_.compute(), expected.class_)
    pd.testing.assert_frame_equal(lazy.compute().to_frame(), expected.to_frame())


def test_predictions_can_be_written(tmp_path):
    fit = lda(FORMULA, TITANIC)
    fit.predict(dd.from_pandas(TITANIC, 40)).to_frame().to_parquet(tmp_path)
    assert pd.read_parquet(tmp_path)["class"].isna().sum() == TITANIC.Age.isna().sum()


def test_predict_on_an_array():
    fit = qda(X, Y)
    found = fit.predict(da.from_array(X, (40, 2))).compute()
    np.testing.assert_allclose(found.posterior, fit.predict(X).posterior)
    assert found.class_.tolist() == fit.predict(X).class_.tolist()


@pytest.mark.parametrize(
    ("model", "options"),
    [(lda, {}), (lda, {"diagonal": True}), (qda, {}), (ml.msda, {"penalty": 1})],
)
def test_every_rule_can_travel(model, options):
    fit = model("Species ~ .", IRIS, **options)
    lazy = cloudpickle.loads(cloudpickle.dumps(fit.predict(dd.from_pandas(IRIS, 2)).posterior))
    np.testing.assert_allclose(lazy.compute(), fit.predict(IRIS).posterior)


def test_a_cluster_that_loses_a_worker_during_the_fit(tmp_path):
    client_process, mark = os.getpid(), tmp_path / "ended"

    def load(part):
        assert os.getpid() != client_process
        if 400 in part.index and not mark.exists():
            mark.touch()
            os._exit(1)  # this worker ends, with the results that it holds
        return part

    frame = dd.from_pandas(TITANIC, 20).map_partitions(load, meta=TITANIC[:0])
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **local) as cluster,
        Client(cluster),
    ):
        fit = lda(FORMULA, frame)
        posterior = fit.predict(frame).posterior.compute()
    assert mark.exists()
    assert_same(fit, lda(FORMULA, TITANIC), TITANIC)
    np.testing.assert_allclose(posterior, fit.predict(TITANIC).posterior)
