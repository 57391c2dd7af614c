"""Neither the number of threads nor where the data lies in memory may change one bit."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_limits

from gmmfast import Mixture
from support import (
    assert_same_bits,
    em_steps,
    fit_unfinished,
    lloyd,
    overlapping,
    plain_em,
    start_for,
    uneven_weights,
)

pytestmark = pytest.mark.usefixtures("instruction_set")

# Each is cut into many more pieces than there are threads; the last two are also cut by component,
# and the last within each covariance.
MIXTURE_SHAPES = [(30_011, 2, 5), (8009, 21, 6), (1501, 81, 45), (1501, 263, 4)]
KMEANS_SHAPES = [(150_001, 1, 20), (50_021, 3, 9), (20_011, 10, 20), (6007, 40, 60)]


def outputs(model, X, weights):
    methods = ("predict", "predict_proba", "score_samples", "transform")
    per_row = [getattr(model, name)(X) for name in methods if hasattr(model, name)]
    return [*per_row, model.score(X, sample_weight=weights)]


def assert_same_model(actual, X, expected, expected_outputs, weights):
    assert_same_bits(actual, expected)
    for ours, theirs in zip(outputs(actual, X, weights), expected_outputs, strict=True):
        assert_array_equal(ours, theirs, strict=True)


def assert_threads_do_not_matter(fit, X, weights=None):
    alone = fit(1)
    expected = outputs(alone, X, weights)
    for n_threads in (2, 3, 8):
        assert_same_model(fit(n_threads), X, alone, expected, weights)


@pytest.mark.parametrize("shape", MIXTURE_SHAPES, ids=str)
def test_threads_in_em(shape, covariance_type, dtype):
    X, weights = overlapping(*shape, dtype), uneven_weights(shape[0])
    start = start_for(X, shape[2], covariance_type)
    assert_threads_do_not_matter(
        lambda n: em_steps(X, start, 2, weights, reg_covar=0.01, n_threads=n), X, weights
    )


@pytest.mark.parametrize("n_init", [1, 5])
@pytest.mark.parametrize("start", ["kmeans", "k-means++", "random_from_data", "random"])
def test_threads_in_mixture_starts(start, n_init):
    X = overlapping(10_007, 5, 4)
    arguments = {"init_params": start, "n_init": n_init, "max_iter": 2}
    assert_threads_do_not_matter(
        lambda n: fit_unfinished(plain_em(4, n_threads=n, **arguments), X), X
    )


@pytest.mark.parametrize(("init", "n_init", "weighted"), [("k-means++", 1, 0), ("random", 3, 1)])
@pytest.mark.parametrize("shape", KMEANS_SHAPES, ids=str)
def test_threads_in_kmeans(shape, dtype, init, n_init, weighted):
    X = overlapping(*shape, dtype)
    weights = uneven_weights(len(X)) if weighted else None
    arguments = {"init": init, "n_init": n_init, "max_iter": 8}
    assert_threads_do_not_matter(
        lambda n: lloyd(shape[2], n_threads=n, **arguments).fit(X, None, weights), X, weights
    )


def test_threads_in_separate_steps():
    X = overlapping(30_011, 6, 4)
    mixture, results = start_for(X, 4), []
    for limit in (1, 2):
        with threadpool_limits(limit, user_api="openmp"):
            step = Mixture.from_responsibilities(X, mixture.responsibilities(X))
            results.append([step.covariances, mixture.statistics(X).scatter])
    assert_array_equal(*results)


def shifted(values, n_bytes):
    """A copy that starts this many bytes past a cache line."""
    storage = np.empty(values.nbytes + 128, np.uint8)
    first = -storage.ctypes.data % 64 + n_bytes
    view = storage[first : first + values.nbytes].view(values.dtype).reshape(values.shape)
    view[...] = values
    return view


@pytest.mark.parametrize(
    "shape", [(1001, 1, 12), (1001, 3, 4), (1001, 16, 4), (801, 40, 50)], ids=str
)
def test_misaligned_views(make, shape, dtype):
    X, weights = overlapping(*shape, dtype), uneven_weights(shape[0])
    aligned = fit_unfinished(make(shape[2], max_iter=3), shifted(X, 0), shifted(weights, 0))
    expected = outputs(aligned, shifted(X, 0), weights)
    for n_bytes in (1, 4, 8, 16, 40):
        rows, moved_weights = shifted(X, n_bytes), shifted(weights, n_bytes)
        model = fit_unfinished(make(shape[2], max_iter=3), rows, moved_weights)
        assert_same_model(model, rows, aligned, expected, moved_weights)
