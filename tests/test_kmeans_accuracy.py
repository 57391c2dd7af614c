"""Small or awkward inputs for k-means whose answers are known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gmmfast import ConvergenceWarning, KMeans
from support import column, lloyd, overlapping

pytestmark = pytest.mark.usefixtures("instruction_set")


@pytest.mark.parametrize("init", ["k-means++", "random"])
@pytest.mark.parametrize("n_features", [1, 3, 9])
def test_more_clusters_than_distinct_rows(init, n_features, dtype):
    X = np.tile(column([0, 0, 0, 7, 7, 7], dtype), n_features)
    with pytest.warns(ConvergenceWarning, match="distinct") as caught:
        model = lloyd(4, init=init).fit(X)
    assert len(caught) == 1
    assert model.n_iter_ <= 2
    assert model.inertia_ == 0
    assert np.isfinite(model.cluster_centers_).all()


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_row_without_weight_is_never_a_centre(init):
    for seed in range(20):
        model = KMeans(2, init=init, n_init=1, random_state=seed, order="mean")
        model.fit(column([0, 1, 500]), sample_weight=[1, 1, 0])
        assert_array_equal(model.cluster_centers_, [[0], [1]])
        assert_array_equal(model.labels_, [0, 1, 1])


def test_float32_inertia_far_from_the_origin():
    X = column([-4096.25, -4095.75, 4095.75, 4096.25], np.float32)
    model = lloyd(2).fit(X)
    assert model.inertia_ == 0.25
    assert model.score(X) == -0.25


@pytest.mark.parametrize(("fitted", "applied"), [("f4", "f8"), ("f8", "f4")])
def test_predicting_in_the_other_precision(fitted, applied):
    X = overlapping(300, 4, 3, np.float32)
    model = lloyd(3).fit(X.astype(fitted))
    assert_array_equal(model.predict(X.astype(applied)), model.labels_)
    assert_allclose(model.transform(X.astype(applied)), model.transform(X.astype(fitted)), 1e-6)
    assert model.score(X.astype(applied)) == pytest.approx(-model.inertia_, rel=1e-6)


@pytest.mark.parametrize("n_features", [1, 3, 9])
def test_overflow_is_named(n_features):
    with pytest.raises(ValueError, match="overflow"):
        lloyd(2).fit(np.tile(column([0, 1e200, -1e200]), n_features))


@pytest.fixture(scope="module")
def many_rows():
    X = np.random.default_rng(0).random((20_000_000, 1), dtype=np.float32)
    X += 100
    return X, X.mean(dtype=np.float64), X.var(dtype=np.float64) * len(X)


def test_twenty_million_float32_rows_in_one_cluster(many_rows):
    X, mean, inertia = many_rows
    model = lloyd(1).fit(X)
    assert model.cluster_centers_.item() == np.float32(mean)
    assert model.inertia_ == pytest.approx(inertia, rel=1e-9)
