"""Fits of Chunks and of memory-mapped arrays are the fits in memory."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from gmmfast import (
    BayesianGaussianMixture,
    BayesianRidge,
    Chunks,
    ConvergenceWarning,
    GaussianMixture,
    KMeans,
)
from gmmfast._streams.row_sample import RowSample
from stream_support import (
    N_ROWS,
    SAME_FIT,
    assert_same_fit,
    chunks_of,
    cut,
    sorted_groups,
    targets_for,
)
from support import (
    assert_close,
    assert_same_bits,
    column,
    em_steps,
    fit_unfinished,
    locations,
    overlapping,
    run_code,
    some_rows,
    start_for,
    uneven_weights,
)


@pytest.fixture
def X():
    return overlapping(N_ROWS, 4, 3)


@pytest.fixture
def weights():
    weights = uneven_weights(N_ROWS)
    weights[131:138] = 0  # A whole chunk.
    return weights


def test_mixture_equals_the_fit_in_memory(instruction_set, covariance_type, X, weights):
    start = start_for(X, 3, covariance_type)
    assert_same_fit(em_steps(chunks_of(X), start, 15), em_steps(X, start, 15))
    assert_same_fit(em_steps(chunks_of(X, weights), start, 15), em_steps(X, start, 15, weights))


def test_variational_mixture_equals_the_fit_in_memory(covariance_type, X, weights):
    def model():
        start = start_for(X, 3, covariance_type)
        priors = {"covariance_prior": None, "mean_precision_prior": None}
        return BayesianGaussianMixture(
            3, covariance_type=covariance_type, init_params=start, tol=0, max_iter=15, **priors
        )

    streamed = fit_unfinished(model(), chunks_of(X, weights))
    assert_same_fit(streamed, fit_unfinished(model(), X, weights))


def test_restarts_and_order_work_as_in_memory(make, X):
    streamed, whole = (make(3, n_init=3, order="mean").fit(data) for data in (chunks_of(X), X))
    assert_same_fit(streamed, whole)


@pytest.mark.parametrize("n_features", [1, 4, 40])
def test_kmeans_equals_the_fit_in_memory(instruction_set, n_features, weights):
    X = overlapping(N_ROWS, n_features, 3) + 1000
    streamed = KMeans(5, init=some_rows(X, 5), tol=0).fit(chunks_of(X, weights))
    assert_same_fit(streamed, KMeans(5, init=some_rows(X, 5), tol=0).fit(X, sample_weight=weights))


def test_empty_clusters_move_to_the_same_rows(X, weights):
    X, init = X.round(), np.vstack([some_rows(X, 2), np.full((3, 4), [[1e3], [2e3], [3e3]])])
    streamed = KMeans(5, init=init).fit(chunks_of(X, weights))
    assert_same_fit(streamed, KMeans(5, init=init).fit(X, sample_weight=weights))


@pytest.mark.parametrize("n_targets", [None, 2])
def test_regression_equals_the_fit_in_memory(n_targets, X, weights):
    y = targets_for(X, n_targets)
    chunks, whole = chunks_of(X, y, weights), BayesianRidge().fit(X, y, weights)
    streamed = BayesianRidge().fit(chunks)
    assert_same_fit(streamed, whole)
    assert_close(streamed.score(chunks), whole.score(X, y, weights), SAME_FIT)
    assert_close(streamed.predict(chunks, True), whole.predict(X, True), SAME_FIT)
    assert_same_fit(streamed.partial_fit(chunks_of(X, y)), whole.partial_fit(X, y))


def test_scores_and_predictions_equal_those_in_memory(X, weights):
    mixture, kmeans = GaussianMixture(3, random_state=0).fit(X), KMeans(3, random_state=0).fit(X)
    chunks = chunks_of(X, weights)
    for method in (mixture.score, mixture.bic, mixture.aic, mixture.icl, kmeans.score):
        assert_close(method(chunks), method(X, sample_weight=weights), SAME_FIT)
    for method in (mixture.predict, mixture.predict_proba, kmeans.predict, kmeans.transform):
        assert_close(method(chunks), method(X), SAME_FIT)


def test_float32_stays_float32_only_if_every_chunk_is(make, X):
    single = X.astype(np.float32)
    assert locations(make(3).fit(chunks_of(single))).dtype == np.float32
    mixed = make(3).fit(Chunks(lambda: [single[:200], single[200:].astype(np.float64)]))
    assert locations(mixed).dtype == np.float64
    assert_close(locations(mixed), locations(make(3).fit(single.astype(np.float64))), SAME_FIT)


def test_a_start_far_from_the_data_loses_no_digits():
    X = 1e6 + overlapping(N_ROWS, 1, 1)
    start = start_for(X, 1, means=np.zeros((1, 1)))
    assert_close(em_steps(chunks_of(X), start, 1).covariances_.ravel(), [X.var()], SAME_FIT)


@pytest.mark.parametrize("kind", [GaussianMixture, BayesianGaussianMixture, KMeans])
def test_sorted_data_gets_a_good_default_start(kind):
    X, centres = sorted_groups(40_000)  # Each group alone would fill the sample.
    model = kind(4, order="mean", random_state=0).fit(chunks_of(X, sizes=[8000] * 20))
    assert np.abs(locations(model) - centres).max() < 0.03


def test_the_sample_is_bounded_and_follows_the_weights():
    values, weights = np.arange(60_000.0)[:, None], np.repeat([1.0, 0, 3], 20_000)
    weights[5] = 20_000
    sample, *others = (
        RowSample.of(
            values[i : i + 100], weights[i : i + 100], most_rows=2000, n_groups=1, seeds=(0, i)
        )
        for i in range(0, 60_000, 100)
    )
    rows, drawn = sum(others, sample).drawn()
    assert len(rows) == 2000
    shares = np.bincount(rows[:, 0].astype(int) // 20_000, drawn) / weights.sum()
    assert shares[1] == 0
    assert np.abs(shares - [0.4, 0, 0.6]).max() < 0.03


def test_chunks_may_reuse_one_buffer(make, X):
    def read():
        buffer = np.empty((100, 4))
        for part in np.split(X, 6):
            buffer[:] = part
            yield buffer

    assert_same_fit(make(3).fit(Chunks(read)), make(3).fit(X))


def test_labels_are_found_on_demand_and_the_model_pickles(X):
    model = KMeans(3, random_state=0).fit(X[:50]).fit(chunks_of(X))
    assert "labels_" not in vars(model)
    restored = pickle.loads(pickle.dumps(model))
    with pytest.raises(AttributeError, match="Use predict"):
        _ = restored.labels_
    assert_array_equal(model.labels_, restored.predict(X), strict=True)
    assert len(model.fit(X[:50]).labels_) == 50


def test_too_few_distinct_rows_end_at_once():
    with pytest.warns(ConvergenceWarning, match="distinct"):
        model = KMeans(4, random_state=0).fit(chunks_of(column([0, 0, 0, 7, 7, 7]), sizes=(2, 4)))
    assert model.inertia_ == 0


def test_column_names_are_kept_and_checked(make, X):
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = make(3).fit(chunks_of(frame))
    assert list(model.feature_names_in_) == list("abcd")
    for method in (model.score, model.predict):
        with pytest.raises(ValueError, match="same order"):
            method(chunks_of(frame[list("bacd")]))
    with pytest.raises(ValueError, match="chunk 1: Column 0 is 'b', but in earlier chunks 'a'"):
        make(3).fit(Chunks(lambda: [frame, frame[list("bacd")]]))


def spoilt(X, value):
    X = X.copy()
    X[5, 2] = value
    return X


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (lambda X: spoilt(X, np.nan), "chunk 1: X contains NaN at row 5, column 2"),
        (lambda X: spoilt(X, np.inf)[5:], "chunk 1: X contains infinity at row 0, column 2"),
        (lambda X: X[:, :3], "chunk 1: X has 3 features, but .* 4"),
        (lambda X: X[:, 0], "chunk 1: Expected a 2D array"),
        (lambda X: (X, spoilt(X**2, -1)[:, 2]), "chunk 1: sample_weight .* row 5"),
        (lambda X: (X, np.ones(3)), "chunk 1: sample_weight must have one value"),
        (lambda X: (X, None, None), r"X or \(X, weights\), but chunk 1 is a tuple of 3"),
    ],
)
def test_a_bad_chunk_is_named_and_changes_nothing(make, X, second, message):
    model = make(3).fit(X)
    for method in (model.fit, model.score):
        with pytest.raises(ValueError, match=message):
            method(Chunks(lambda: [X, second(X)]))
    assert_same_bits(model, make(3).fit(X))


def test_data_that_does_not_repeat_is_refused(make, X):
    once, rng = iter(cut(X)), np.random.default_rng(0)
    with pytest.raises(ValueError, match=r"fresh iterable.* 0 rows in place of 600"):
        make(3).fit(Chunks(lambda: once))
    with pytest.raises(ValueError, match=r"fresh iterable.* other values"):
        make(3).fit(Chunks(lambda: [rng.random((50, 2))]))


def test_misuse_is_explained(make, X):
    with pytest.raises(TypeError, match="takes a function"):
        Chunks([X])
    with pytest.raises(TypeError, match="must return an iterable"):
        make(3).fit(Chunks(lambda: None))
    with pytest.raises(ValueError, match="no rows"):
        make(3).fit(Chunks(lambda: [X[:0], (X, 0)]))
    with pytest.raises(ValueError, match="too few rows"):
        make(3).fit(Chunks(lambda: [X[:1], X[1:2]]))
    with pytest.raises(ValueError, match="sample_weight cannot be passed apart"):
        make(3).fit(chunks_of(X), sample_weight=np.ones(N_ROWS))
    with pytest.raises(ValueError, match=r"must be \(X, y\)"):
        BayesianRidge().fit(chunks_of(X))


def test_an_error_in_reading_comes_through_unchanged(make, X):
    passes = iter([[X], [X]])

    def read():
        return next(passes, None) or open("no such file")

    with pytest.raises(FileNotFoundError):
        make(3).fit(Chunks(read))


@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_memory_mapped_arrays_are_not_copied(dtype, tmp_path):
    block = (100 * overlapping(1000, 16, 2)).astype(dtype)
    X = np.memmap(tmp_path / "rows", dtype, "w+", shape=(1_000_000, 16))
    X.reshape(1000, 1000, 16)[:] = block
    rows, y = block.astype(np.float64), np.tile(targets_for(block), 1000)
    fits = [
        lambda X, y: KMeans(2, init=rows[:2], max_iter=1).fit(X).cluster_centers_,
        lambda X, y: fit_unfinished(GaussianMixture(max_iter=1), X).means_,
        lambda X, y: BayesianRidge().fit(X, y).X_offset_,
    ]
    for fit in fits:
        tracemalloc.start()
        try:
            found = fit(X, y)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        assert peak < 4 * X.size
        assert_close(found, fit(rows, y[:1000]), 1e-4 if dtype is np.float32 else SAME_FIT)


def test_dask_is_not_imported():
    code = """
        import sys, gmmfast
        gmmfast.KMeans(1).fit(gmmfast.Chunks(lambda: [[[1.0], [2.0]]]))
        print("dask" in sys.modules)
    """
    assert run_code(code) == "False"


@pytest.mark.filterwarnings("ignore:overflow encountered")
def test_weights_that_overflow_only_together_are_refused():
    chunks = Chunks(lambda: [([[0.0]], 1e308), ([[0.1]], 1e308)])
    model = GaussianMixture().fit([[-0.4], [0.4]])
    for call in (model.fit, model.score):
        with pytest.raises(ValueError, match="sum of sample_weight overflows"):
            call(chunks)
