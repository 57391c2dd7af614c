"""Long rows with many centres, which k-means measures on a lattice and skips by bounds."""

import functools
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from gmmfast import KMeans
from support import assert_close, assert_same_bits, fit_unfinished, lloyd, some_rows

on_every_build = pytest.mark.usefixtures("instruction_set")

# Where the centres are many for the columns, memory allows bounds for only some of the rows.
SHAPES = [(1001, 321, 64), (1500, 263, 81), (9001, 320, 65), (1999, 200, 130), (4999, 192, 260)]


@functools.cache
def embeddings(n_samples, n_features, rank=6):
    """Rows near a subspace and without gaps, so that centres keep moving and near ties abound."""
    rng = np.random.default_rng([n_samples, n_features])
    X = rng.standard_normal((n_samples, rank)) @ rng.standard_normal((rank, n_features))
    X += 0.3 * rng.standard_normal(X.shape)
    X.flags.writeable = False
    return X


def assert_steps_are_exact(X, centres, weights=None, max_iter=8):
    """Every step's centres are the means of the rows nearest to the last, by float64 distances."""
    path = [centres]
    model = KMeans(len(centres), init=centres, tol=0)

    def record(iteration, inertia, now):
        path.append(now)
        return iteration == max_iter

    model.fit(X, sample_weight=weights, callback=record)
    assert len(path) > 4
    weights = np.ones(len(X)) if weights is None else weights
    for before, after in itertools.pairwise(path):
        labels = cdist(X, before, "sqeuclidean").argmin(axis=1)
        shares = np.eye(len(centres))[labels].T * weights
        if shares.any(axis=1).all():
            means = shares @ X / shares.sum(axis=1, keepdims=True)
            assert_close(after, means, 4 * np.finfo(X.dtype).eps + 1e-13)
    assert_array_equal(model.labels_, cdist(X, path[-1], "sqeuclidean").argmin(axis=1))


@on_every_build
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_steps(shape, dtype):
    X = embeddings(*shape[:2]).astype(dtype)
    assert_steps_are_exact(X, some_rows(X, shape[2]), max_iter=6)


@on_every_build
@pytest.mark.parametrize("rank", [6, 40])
def test_steps_that_skip_rows_by_leads_from_bytes(rank, dtype):
    X = embeddings(6000, 120, rank).astype(dtype)
    assert_steps_are_exact(X, some_rows(X, 140), max_iter=25)


@on_every_build
def test_rows_without_structure_for_which_bounds_are_given_up(dtype):
    X = np.random.default_rng(0).standard_normal((9000, 300)).astype(dtype)
    assert_steps_are_exact(X, some_rows(X, 100), max_iter=6)


@on_every_build
@pytest.mark.parametrize(
    "change",
    [
        lambda X: X + 1e4,
        lambda X: X * 2.0**-60,
        lambda X: X * 2.0**110,
        lambda X: np.round(X / 4),
        lambda X: np.vstack([X, 8 * X[:1]]),
        lambda X: np.vstack([X, 1e4 * X[:1]]),
        lambda X: np.vstack([X[:500]] * 3),
    ],
    ids=["offset", "tiny", "huge", "few values", "a far row", "a very far row", "repeats"],
)
def test_awkward_rows(change, dtype):
    X = change(embeddings(1500, 320)).astype(dtype)
    assert_steps_are_exact(X, X[:70])


@on_every_build
@pytest.mark.parametrize("far", [1, 3, 1e6])
def test_rows_without_weight_get_their_labels(far):
    X, weights = embeddings(1500, 320).copy(), np.random.default_rng(0).uniform(0.1, 3, 1500)
    X[100::7] *= far
    weights[100::7] = 0
    assert_steps_are_exact(X, X[:70], weights)


@on_every_build
def test_centres_that_jump_and_travel_far():
    """All start at one place on a closed curve, and spread along it."""
    turns = np.linspace(0, 1, 1200)[:, None] * np.pi * np.arange(1, 4)
    curve = np.hstack([np.cos(2 * turns), np.sin(2 * turns)])
    X = curve @ embeddings(1500, 320)[:6] + np.random.default_rng(0).normal(0, 0.7, (1200, 320))
    assert_steps_are_exact(X, X[:64], max_iter=60)


@settings(max_examples=15)
@given(st.integers(1000, 1100), st.integers(313, 345), st.integers(64, 100), st.integers(2, 60))
def test_any_shape(n_samples, n_features, n_clusters, rank):
    X = embeddings.__wrapped__(n_samples, n_features, rank)
    assert_steps_are_exact(X, some_rows(X, n_clusters), max_iter=4)


@on_every_build
@pytest.mark.parametrize("shape", [SHAPES[0], SHAPES[3]], ids=str)
def test_layout_and_threads_change_no_bit(shape, dtype):
    X = embeddings(*shape[:2]).astype(dtype)
    expected = fit_unfinished(lloyd(shape[2], max_iter=6, n_threads=1), X)
    for rows, n_threads in [(X, 3), (np.asfortranarray(X), 2), (X[::-1].copy()[::-1], 2)]:
        model = fit_unfinished(lloyd(shape[2], max_iter=6, n_threads=n_threads), rows)
        assert_same_bits(model, expected)
