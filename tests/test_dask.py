"""Fits on a real cluster of two worker processes."""

import os
import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from gmmfast import (
    BayesianGaussianMixture,
    BayesianRidge,
    ConvergenceWarning,
    GaussianMixture,
    KMeans,
    fit_batch,
)
from gmmfast._streams.sources import as_stream
from stream_support import (
    N_ROWS,
    SAME_FIT,
    SIZES,
    assert_same_fit,
    cut,
    sorted_groups,
    targets_for,
)
from support import (
    assert_close,
    assert_same_bits,
    em_steps,
    fit_unfinished,
    overlapping,
    plain_em_from,
    some_rows,
    start_for,
    uneven_weights,
    with_gaps,
)

X = overlapping(N_ROWS, 4, 3)
WEIGHTS = uneven_weights(N_ROWS)
FRAME = pd.DataFrame(X, columns=list("abcd"))


@pytest.fixture(scope="module", autouse=True)
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def lazy(values):
    return da.from_array(values, chunks=(SIZES, *values.shape[1:]))


def lazy_frame(frame):
    return dd.from_delayed([dask.delayed(part) for part in cut(frame)], meta=frame[:0])


def test_missing_values(covariance_type):
    start, gappy = start_for(X, 3, covariance_type), with_gaps(X)
    gappy[130] = np.nan  # A whole partition.
    spread = em_steps(lazy(gappy), start, 2, missing="marginalize")
    assert_same_fit(spread, em_steps(gappy, start, 2, missing="marginalize"))
    assert_close(spread.bic(lazy(gappy)), spread.bic(gappy), SAME_FIT)
    np.testing.assert_array_equal(spread.impute(lazy(gappy)).compute(), spread.impute(gappy))


def test_mixture_equals_the_fit_in_memory(covariance_type):
    start = start_for(X, 3, covariance_type)
    spread = em_steps(lazy(X).persist(), start, 3, lazy(WEIGHTS))
    assert_same_fit(spread, em_steps(X, start, 3, WEIGHTS))


def test_variational_mixture_equals_the_fit_in_memory():
    priors = {"covariance_prior": None, "mean_precision_prior": None}
    spread, whole = (
        fit_unfinished(
            BayesianGaussianMixture(3, init_params=start_for(X, 3), tol=0, max_iter=3, **priors),
            data,
        )
        for data in (lazy(X), X)
    )
    assert_same_fit(spread, whole)


def test_kmeans_equals_the_fit_in_memory_and_labels_stay_lazy():
    init = np.vstack([some_rows(X, 2), np.full(4, 1e3)])
    table = lazy_frame(FRAME.assign(weight=WEIGHTS))
    spread = KMeans(3, init=init, max_iter=3).fit(table[list("abcd")], sample_weight=table.weight)
    whole = KMeans(3, init=init, max_iter=3).fit(FRAME, sample_weight=WEIGHTS)
    assert isinstance(spread.labels_, da.Array)
    assert "labels_" not in vars(pickle.loads(pickle.dumps(spread)))
    spread.labels_ = spread.labels_.compute()
    assert_same_fit(spread, whole)


@pytest.mark.parametrize(
    ("rows", "beside"),
    [
        (lambda: da.from_array(X, chunks=(50, 3)), lambda v: da.from_array(v, chunks=77)),
        (lambda: lazy(X), np.asarray),
        (lambda: lazy_frame(FRAME), np.asarray),
        (lambda: lazy_frame(FRAME).to_dask_array(), lambda v: dd.from_pandas(pd.Series(v), 3)),
    ],
    ids=["split columns", "arrays in memory", "frame", "unknown sizes"],
)
def test_targets_and_weights_are_aligned_with_the_rows(rows, beside):
    y = targets_for(X)
    arguments = rows(), beside(y), beside(WEIGHTS)
    spread, whole = BayesianRidge().fit(*arguments), BayesianRidge().fit(X, y, WEIGHTS)
    assert_same_fit(spread, whole)
    assert_close(spread.score(*arguments), whole.score(X, y, WEIGHTS), SAME_FIT)


def test_sorted_data_gets_a_good_default_start():
    rows, centres = sorted_groups(40_000)
    model = GaussianMixture(4, order="mean", random_state=0).fit(da.from_array(rows, (20_000, 2)))
    assert np.abs(model.means_ - centres).max() < 0.03


def test_scores_equal_those_in_memory():
    model = GaussianMixture(3, random_state=0).fit(FRAME)
    for method in (model.score, model.icl):
        expected = method(FRAME, sample_weight=WEIGHTS)
        assert_close(method(lazy_frame(FRAME), sample_weight=WEIGHTS), expected, SAME_FIT)


def test_predictions_are_lazy_snapshots():
    def unreadable(block):
        raise OSError("The data was read.")

    single = X.astype(np.float32)
    mixture, kmeans = (kind(3, random_state=0).fit(single) for kind in (GaussianMixture, KMeans))
    ridge = BayesianRidge().fit(single, targets_for(X, 2))
    methods = [mixture.predict, mixture.predict_proba, kmeans.transform]
    methods.append(lambda rows: ridge.predict(rows, return_std=True)[1])
    for method in methods:
        method(lazy(single).map_blocks(unreadable, meta=single[:0]))
    found, expected = ([method(rows) for method in methods] for rows in (lazy(single), single))
    mixture.means_[:] = kmeans.cluster_centers_[:] = 0
    for promise, values, truth in zip(found, dask.compute(*found), expected, strict=True):
        assert (promise.shape, promise.dtype) == (truth.shape, truth.dtype)
        assert_close(values, truth, 1e-5)


def test_bad_input_is_explained():
    rows = X.copy()
    rows[140, 1] = np.nan
    with pytest.raises(ValueError, match="chunk 5: X contains NaN at row 2, column 1"):
        KMeans(3).fit(lazy(rows))
    with pytest.raises(ValueError, match="each of the 600 rows of X, but has 599"):
        KMeans(3).fit(lazy(X), sample_weight=WEIGHTS[1:])
    with pytest.raises(ValueError, match="Expected a 2D array"):
        KMeans(3).fit(lazy(WEIGHTS))
    with pytest.raises(ValueError, match="same order"):
        KMeans(3).fit(FRAME).predict(lazy_frame(FRAME[list("bacd")]))
    with pytest.raises(ValueError, match="expecting 4 features"):
        KMeans(3).fit(X).predict(lazy(X[:, :3]))


@pytest.mark.parametrize(("n_threads", "expected"), [(None, 1), (3, 3)])
def test_a_task_takes_one_thread_unless_told_otherwise(n_threads, expected):
    stream = as_stream(lazy(X), None, n_threads)
    seen = stream.reduce(lambda chunk: {(chunk.n_threads, os.getpid())}, set.union).value
    assert {threads for threads, _ in seen} == {expected}
    assert os.getpid() not in {process for _, process in seen}


@pytest.mark.parametrize("kind", [GaussianMixture, KMeans])
def test_a_batch_equals_the_one_in_memory(kind):
    datasets, weights = X.reshape(6, 100, 4).copy(), WEIGHTS.reshape(6, 100)
    starts = {"init" if kind is KMeans else "means_init": datasets[:, :2].copy()}
    datasets[4, 7, 0] = np.nan
    template = kind(2, random_state=0, **starts)
    with pytest.warns(ConvergenceWarning, match="The first is 4"):
        whole = fit_batch(template, datasets, weights)
    with pytest.warns(ConvergenceWarning, match="The first is 4"):
        spread = fit_batch(template, da.from_array(datasets, ((1, 0, 2, 3), 60, 4)), weights)
    assert spread.errors_ == whole.errors_
    assert_array_equal(spread.ok_, whole.ok_)
    for i in np.flatnonzero(whole.ok_):
        assert_same_bits(spread[i], whole[i])


def test_a_batch_carries_on_from_a_warm_template():
    datasets = X.reshape(2, 300, 4)
    template = GaussianMixture(2, warm_start=True, random_state=0).fit(X)
    spread = fit_batch(template, da.from_array(datasets, (1, 300, 4)))
    assert_same_bits(spread[1], template.fit(datasets[1]))


def test_a_batch_keeps_the_seeds_that_it_drew():
    datasets, template = X[:, 0].reshape(6, 100), KMeans(3, random_state=np.random.default_rng(0))
    batch = fit_batch(template, da.from_array(datasets, (2, 100)), WEIGHTS[:100])
    assert len({model.random_state for model in batch}) == 6
    alone = KMeans(3, random_state=batch[5].random_state)
    assert_same_bits(batch[5], alone.fit(datasets[5, :, None], sample_weight=WEIGHTS[:100]))


def test_ending_a_worker_mid_fit_changes_no_bit(client):
    rows, start = (lazy(X) + 0).persist(), start_for(X, 3)
    distributed.wait(rows)
    undisturbed = em_steps(rows, start, 4)
    holder = next(iter(client.who_has(distributed.futures_of(rows)).values()))[0]
    victim = client.run(os.getpid, workers=[holder])[holder]

    def end_worker(iteration, objective, mixture):
        if iteration == 2:
            os.kill(victim, 9)

    model = plain_em_from(start, tol=0, max_iter=4, reg_covar=0)
    with pytest.warns(ConvergenceWarning):
        model.fit(rows, callback=end_worker)
    assert victim not in client.run(os.getpid).values()
    assert_same_bits(model, undisturbed)
