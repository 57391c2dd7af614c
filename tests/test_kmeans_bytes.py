"""Many centres and columns, which k-means first compares in bytes: that must never show."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from gmmfast import KMeans

# (n_features, n_clusters). The last has several runs of features.
SHAPES = [(41, 803), (131, 150), (333, 130)]

on_every_build = pytest.mark.usefixtures("instruction_set")
on_every_shape = pytest.mark.parametrize(("d", "k"), SHAPES)


def assert_nearest(X, centres, dtype):
    X, centres = X.astype(dtype), centres.astype(dtype)
    model = KMeans(len(centres))
    model.cluster_centers_ = centres
    assert_array_equal(model.predict(X), cdist(X, centres, "sqeuclidean").argmin(axis=1))


def near_ties(centres, rng, n=3000):
    first, second = centres[rng.integers(len(centres), size=(2, n))]
    margins = rng.choice([-1, 1], size=(n, 1)) * 10 ** rng.uniform(-7, -1, (n, 1))
    return first + (0.5 + margins) * (second - first)


def mirrored(half):
    """Centres whose mean, about which rows are rounded, is zero."""
    return np.vstack([half, -half])


@on_every_build
@on_every_shape
def test_every_row_has_a_close_rival(d, k, dtype):
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((k, d)) * rng.uniform(0.7, 1, (k, 1))
    assert_nearest(near_ties(centres, rng), centres, dtype)


@on_every_build
@on_every_shape
@pytest.mark.parametrize(
    "used",
    [lambda j: j >= 0, lambda j: j % 4 < 2, lambda j: j % 4 >= 2, lambda j: j >= j.max() - 30],
    ids=["all", "low halves", "high halves", "the last"],
)
def test_rows_along_their_centres_overflow_no_sum(d, k, used, dtype):
    rng = np.random.default_rng(0)
    centres = mirrored(rng.choice([-1.0, 1.0], (k // 2, d)) * used(np.arange(d)))
    assert_nearest(centres[rng.integers(len(centres), size=1000)], centres, dtype)


@on_every_build
@on_every_shape
def test_neighbouring_spikes_overflow_no_product(d, k, dtype):
    rng = np.random.default_rng(0)
    spikes = np.eye(d // 2 + 1).repeat(2, axis=1)[:, :d]
    others = rng.standard_normal((k // 2 + 1, d)) / np.sqrt(d)
    centres = mirrored(np.vstack([spikes[:10], 0.8 * spikes[:10], others[20:]]))
    assert_nearest(np.tile(spikes[:10], (50, 1)), centres, dtype)


def spike_and_rest(spike, rest, d):
    return np.hstack([spike, np.full(d - 1, rest)])


@on_every_build
@on_every_shape
@pytest.mark.parametrize("n_decoys", [1, 2], ids=["one decoy", "tied decoys"])
@pytest.mark.parametrize("every", [1, 13], ids=["all rows", "a few rows"])
def test_the_nearest_by_what_rounding_takes_from_the_row(d, k, n_decoys, every, dtype):
    """The spike sets the step, and the other features, which decide, round to nothing."""
    rng = np.random.default_rng(0)
    X = np.tile(spike_and_rest(0, 9.0, d), (300, 1))
    X[::every] = spike_and_rest(127, 0.49, d)
    for size in np.linspace(3.5, 4.5, 12):
        nearest, decoy = (spike_and_rest(d / 10, rest, d) for rest in (size, 0.97 - size))
        centres = np.vstack([nearest, *[decoy] * n_decoys, 0.01 * rng.standard_normal((k, d))])
        assert_nearest(X, rng.permutation(centres), dtype)


@on_every_build
@on_every_shape
def test_the_nearest_by_what_rounding_takes_from_the_centres(d, k, dtype):
    rng = np.random.default_rng(0)
    decoy = spike_and_rest(np.sqrt(127**2 - 1.7 * (d - 1)), -0.48, d)
    rivals = [spike_and_rest(127, 0.49, d), decoy]
    others = np.vstack([mirrored(30 * rng.standard_normal((k // 2, d))), -1.0 * sum(rivals)])
    for rest in np.linspace(0.9, 1.1, 9):
        X = np.tile(spike_and_rest(4 * rest**9, rest, d), (300, 1))
        assert_nearest(X, np.vstack([rivals, others]), dtype)


@on_every_build
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_value_is_named(bad, dtype):
    X, model = np.random.default_rng(0).standard_normal((500, 131)).astype(dtype), KMeans(150)
    model.cluster_centers_ = X[:150].copy()
    X[333, 77] = bad
    with pytest.raises(ValueError, match=r"NaN|inf"):
        model.predict(X)


@settings(max_examples=25)
@given(st.integers(90, 340), st.integers(160, 200), st.floats(0, 2), st.integers(0, 1))
def test_any_shape_and_uneven_scale(d, k, spread, axis):
    rng = np.random.default_rng([d, k])
    X = rng.standard_normal((600, d))
    X *= np.expand_dims(np.exp(spread * rng.standard_normal(X.shape[axis])), 1 - axis)
    assert_nearest(X, (X[:k] + X[k : 2 * k] + X[-k:]) / 3, np.float32)
