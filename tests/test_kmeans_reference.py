"""Every build of k-means against the NumPy reference: screens and bounds must never show."""

import functools
import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from gmmfast import KMeans, reference
from support import (
    AFTER_ONE_STEP,
    assert_close,
    column,
    fit_unfinished,
    overlapping,
    some_rows,
    uneven_weights,
)

pytestmark = pytest.mark.usefixtures("instruction_set")

# (n_samples, n_features, n_clusters). Dense rather than aimed, so that they survive retuning.
SWEEPS = {
    "rows": [
        (n, d, min(n, 4))
        for d in (1, 3, 9)
        for n in [*range(1, 51), 95, 96, 97, 191, 192, 193, 383, 384, 385, 769]
    ],
    "features": [(211, d, 7) for d in [*range(1, 36), 47, 48, 49, 63, 64, 65, 129]],
    "features, many clusters": [(307, d, 53) for d in [*range(1, 10), *range(14, 37), 63, 64, 65]],
    "clusters": [
        (307, d, k) for d in (1, 2, 6, 33) for k in [*range(1, 19), 31, 32, 33, 47, 48, 49, 65, 129]
    ],
    "wide, many clusters": [(307, d, k) for d in range(255, 259) for k in (63, 64, 65)],
    "long rows": [
        *[(101, d, 9) for d in range(256, 290)],
        *[(101, 650, k) for k in [*range(2, 15), 95, 96, 97]],
        *[(n, 401, 8) for n in [*range(8, 20), 47, 48, 49, 55, 56, 57, 1153]],
    ],
    "large": [(20_003, 1, 12), (20_003, 3, 17), (3001, 4, 260), (4001, 17, 33), (1201, 131, 67)],
    "one long column": [(140_003, 1, 12)],
}
# One shape for each way of finding the nearest centre.
PATHS = [
    (900, 1, 2),
    (900, 1, 20),
    (900, 3, 9),
    (900, 10, 20),
    (600, 40, 60),
    (500, 130, 128),
    (500, 171, 131),
    (500, 300, 10),
]


@functools.cache
def problem(shape, dtype, weighted, max_iter):
    """Cached, because the reference is the slow side and serves every instruction set."""
    X = overlapping(*shape, dtype)
    centres = some_rows(X, shape[2])
    weights = uneven_weights(len(X)) if weighted else None
    expected = reference.kmeans.fit(X, centres, sample_weight=weights, max_iter=max_iter)
    return X, centres, weights, expected


def assert_matches(model, expected, tolerance, what=""):
    assert model.n_iter_ == expected.n_iter, what
    assert_array_equal(model.labels_, expected.labels, err_msg=what)
    assert_close(model.cluster_centers_, expected.centers, tolerance, f"centres {what}")
    assert_close(model.inertia_, expected.inertia, tolerance, f"inertia {what}")
    assert_close(model.inertia_history_, expected.inertia_history, tolerance, f"history {what}")


@pytest.mark.parametrize("weighted", [False, True], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("sweep", SWEEPS)
@pytest.mark.parametrize(("dtype", "max_iter"), [(np.float64, 25), (np.float32, 1)])
def test_fit(sweep, weighted, dtype, max_iter):
    for shape in SWEEPS[sweep]:
        X, centres, weights, expected = problem(shape, dtype, weighted, max_iter)
        model = fit_unfinished(KMeans(shape[2], init=centres, max_iter=max_iter), X, weights)
        assert_matches(model, expected, AFTER_ONE_STEP[dtype], f"at {shape}")


@pytest.mark.parametrize("shape", PATHS, ids=str)
def test_every_float32_iteration_is_a_step_of_lloyd(shape):
    # Rounded centres part from the float64 path in the end, so each step is checked on its own.
    X = overlapping(*shape, np.float32)
    path = [some_rows(X, shape[2])]
    model = KMeans(shape[2], init=path[0], tol=0)
    model.fit(X, callback=lambda iteration, inertia, centres: path.append(centres))
    assert len(path) > 3
    for before, after in itertools.pairwise(path):
        assert_close(after, reference.kmeans.fit(X, before, max_iter=1).centers, 1e-6)
    assert_array_equal(model.labels_, reference.kmeans.nearest_center(X, path[-1])[0])


@pytest.mark.parametrize("sweep", ["rows", "features", "features, many clusters", "clusters"])
def test_predict_transform_and_score(sweep, dtype):
    for shape in SWEEPS[sweep]:
        X, centres, weights, _ = problem(shape, dtype, True, 1)
        model = KMeans(shape[2])
        model.cluster_centers_ = centres
        squared = ((X[:, None].astype(np.float64) - centres) ** 2).sum(axis=2)
        tolerance, what = AFTER_ONE_STEP[dtype], f"at {shape}"
        assert_array_equal(model.predict(X), squared.argmin(axis=1), err_msg=what)
        assert_close(model.transform(X), np.sqrt(squared), tolerance, what)
        assert_close(-model.score(X, None, weights), weights @ squared.min(axis=1), tolerance, what)


@pytest.mark.parametrize("shape", PATHS, ids=str)
def test_empty_clusters_take_the_farthest_rows(shape):
    X = overlapping(*shape)
    centres = some_rows(X, shape[2])
    centres[1::3] += 1000
    weights = uneven_weights(len(X))
    model = KMeans(shape[2], init=centres).fit(X, sample_weight=weights)
    assert_matches(model, reference.kmeans.fit(X, centres, sample_weight=weights), 1e-12)


@pytest.mark.parametrize("n_features", [1, 2])
@pytest.mark.parametrize(
    ("rows", "centres"),
    [
        (range(80), [*range(78, 0, -4), *range(0, 80, 4)]),
        ([1, 3, 4, 2, 1, 0], [5, 2, 8, 5, 0, 0]),
    ],
    ids=["rows midway between centres", "equally far rows for empty clusters"],
)
def test_ties_in_a_step_go_as_in_the_reference(rows, centres, n_features):
    X, centres = np.tile(column(rows), n_features), np.tile(column(centres), n_features)
    model = KMeans(len(centres), init=centres).fit(X, callback=lambda *_: True)
    assert_close(
        model.cluster_centers_, reference.kmeans.fit(X, centres, max_iter=1).centers, 1e-12
    )


@pytest.mark.parametrize("shape", PATHS, ids=str)
def test_groups_far_apart(shape):
    X = overlapping(*shape)
    X[::2] += 1e6
    centres = some_rows(X, shape[2])
    model = KMeans(shape[2], init=centres, tol=0).fit(X)
    assert_matches(model, reference.kmeans.fit(X, centres, tol=0), 1e-9)


@pytest.mark.parametrize("shape", PATHS, ids=str)
def test_first_centre_wins_an_exact_tie(shape, dtype):
    rng = np.random.default_rng(0)
    X = rng.integers(-3, 4, shape[:2]).astype(dtype)
    model = KMeans(shape[2])
    model.cluster_centers_ = np.tile(some_rows(X, shape[2] // 2), (2, 1))
    assert_array_equal(
        model.predict(X), reference.kmeans.nearest_center(X, model.cluster_centers_)[0]
    )


@pytest.mark.parametrize("shape", PATHS, ids=str)
@pytest.mark.parametrize(("dtype", "margin"), [(np.float64, 1e-11), (np.float32, 1e-5)])
def test_near_ties(shape, dtype, margin):
    rng, (n, d, k) = np.random.default_rng(0), shape
    model = KMeans(k)
    model.cluster_centers_ = centres = (10 + rng.standard_normal((k, d))).astype(dtype)
    first, second = centres[rng.integers(k, size=(2, n))].astype(np.float64)
    share = 0.5 + margin * rng.choice([-1, 1], size=(n, 1))
    X = (first + share * (second - first)).astype(dtype)
    assert_array_equal(model.predict(X), reference.kmeans.nearest_center(X, centres)[0])


@pytest.mark.parametrize("shape", [*PATHS, (900, 7, 33)], ids=str)
@pytest.mark.parametrize("far_row", [1, 1e4], ids=["alike", "some far rows"])
def test_a_few_near_ties_among_clear_rows(shape, dtype, far_row):
    """Too few to make a coarse screen give up, so its own error bound has to catch them."""
    rng, n, (_, d, k) = np.random.default_rng(0), 20_000, shape
    model = KMeans(k)
    model.cluster_centers_ = centres = rng.standard_normal((k, d)).astype(dtype)
    first, second = centres[rng.integers(k, size=(2, n))].astype(np.float64)
    margins = rng.choice([-1, 1], size=(n, 1)) * 10 ** rng.uniform(-6, -2, (n, 1))
    X = first + np.where(rng.random((n, 1)) < 0.1, 0.5 + margins, 0.01) * (second - first)
    X[::97] *= far_row
    X = X.astype(dtype)
    assert_array_equal(model.predict(X), cdist(X, centres, "sqeuclidean").argmin(axis=1))


@pytest.mark.parametrize("spread", [0.3, 3], ids=["mild", "wild"])
@pytest.mark.parametrize("axis", [0, 1], ids=["rows", "columns"])
def test_long_rows_of_uneven_scale(spread, axis, dtype):
    """Rows are rounded with a step guessed from earlier ones, and no sum may overflow."""
    rng, model = np.random.default_rng(0), KMeans(11)
    X = rng.standard_normal((3000, 333))
    X *= np.expand_dims(np.exp(spread * rng.standard_normal(X.shape[axis])), 1 - axis)
    X = X.astype(dtype)
    model.cluster_centers_ = centres = some_rows(X, 11)
    assert_array_equal(model.predict(X), cdist(X, centres, "sqeuclidean").argmin(axis=1))


def test_long_rows_decided_by_what_rounding_takes_from_the_centres(dtype):
    half = np.hstack([32_000 * np.eye(4), np.full((4, 296), 0.45)])
    model = KMeans(8)
    model.cluster_centers_ = centres = np.vstack([half, -half]).astype(dtype)
    X = np.full((500, 300), 1000, dtype)
    X[:, :4] = np.random.default_rng(0).uniform(-10, 1, (500, 4))
    assert_array_equal(model.predict(X), cdist(X, centres, "sqeuclidean").argmin(axis=1))


@pytest.mark.parametrize("kind", [np.int64, np.float32, np.float64])
def test_long_rows_reversed_or_repeated_in_place(kind):
    X, model = np.random.default_rng(0).integers(-9, 9, (200, 300)).astype(kind), KMeans(9)
    model.cluster_centers_ = centres = X[:9].astype(np.float64)
    for view in (X[::-1], X[::3, :], np.broadcast_to(X[5], X.shape)):
        assert_array_equal(model.predict(view), cdist(view, centres, "sqeuclidean").argmin(axis=1))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("place", [(0, 0), (49, 299), (98, 150)])
def test_a_bad_value_in_long_rows_is_named(bad, place, dtype):
    X, model = overlapping(99, 300, 9, dtype).copy(), KMeans(9)
    model.cluster_centers_ = some_rows(X, 9)
    X[place] = bad
    with pytest.raises(ValueError, match=r"NaN|inf"):
        model.predict(X)


@pytest.mark.parametrize("spread", [0.01, 0.1, 0.3, 0.5, 1, 30])
def test_rows_much_nearer_to_the_middle_than_the_centres_or_much_farther(spread, dtype):
    """Integer scores share one scale between |c|² and x·c, and neither may overflow."""
    rng, model = np.random.default_rng(0), KMeans(43)
    model.cluster_centers_ = centres = rng.standard_normal((43, 8)).astype(dtype)
    X = (centres.mean(axis=0) + spread * rng.standard_normal((5000, 8))).astype(dtype)
    assert_array_equal(model.predict(X), cdist(X, centres, "sqeuclidean").argmin(axis=1))


@pytest.mark.parametrize("shape", PATHS, ids=str)
@pytest.mark.parametrize(
    ("dtype", "unit"),
    [
        (np.float64, 2.0**-400),
        (np.float64, 2.0**400),
        (np.float32, 2.0**-90),
        (np.float32, 2.0**90),
    ],
)
def test_extreme_units(shape, dtype, unit):
    X = overlapping(*shape, dtype) * dtype(unit)
    centres = some_rows(X, shape[2])
    model = KMeans(shape[2], init=centres, max_iter=3).fit(X)
    assert_matches(model, reference.kmeans.fit(X, centres, max_iter=3), AFTER_ONE_STEP[dtype])


def thin_rows(n_samples, n_features):
    """Rows near a curve, where a row's centre has few neighbours."""
    rng = np.random.default_rng(n_features)
    curve = np.sin(rng.uniform(0, 9, (n_samples, 1)) * rng.uniform(0.2, 1, n_features))
    return 5 * curve + 0.05 * rng.standard_normal(curve.shape)


THIN = [(9001, 2, 300), (6001, 9, 130), (4001, 40, 70), (5001, 70, 145)]


@pytest.mark.parametrize("shape", THIN, ids=str)
@pytest.mark.parametrize("form", ["plain", "Fortran", "tied", "far groups", "tiny"])
def test_many_centres_on_thin_data(shape, form):
    X = thin_rows(*shape[:2])
    centres = some_rows(X, shape[2])
    if form == "tied":
        X, centres = np.round(X * 8), np.unique(np.round(centres * 8), axis=0)
    elif form == "far groups":
        X[::3] += 1e6
        centres = some_rows(X, shape[2])
    elif form == "tiny":
        X, centres = X * 1e-30, centres * 1e-30
    X = np.asarray(X, order="F" if form == "Fortran" else "C")
    expected = reference.kmeans.fit(X, centres, max_iter=12, tol=0)
    model = fit_unfinished(KMeans(len(centres), init=centres, max_iter=12, tol=0), X)
    assert_matches(model, expected, 1e-10)


def test_rows_that_are_their_own_centres_among_thin_data():
    """At no distance from its centre, a row has no lead over the centres outside its reach."""
    for rng in map(np.random.default_rng, range(25)):
        X = thin_rows(4001, 40)
        centres = X[rng.choice(len(X), 70, replace=False)]
        X[:10] = centres[:10] = X.std() * rng.standard_normal((10, 40))
        model = fit_unfinished(KMeans(70, init=centres, max_iter=8, tol=0, n_threads=1), X)
        assert_array_equal(model.labels_, cdist(X, model.cluster_centers_).argmin(axis=1))


@pytest.mark.parametrize("shape", THIN, ids=str)
def test_thin_float32_data_gets_its_nearest_centres_on_any_threads(shape):
    X = thin_rows(*shape[:2]).astype(np.float32)
    one, two = (
        fit_unfinished(KMeans(shape[2], init=some_rows(X, shape[2]), max_iter=9, n_threads=n), X)
        for n in (1, 2)
    )
    assert_array_equal(one.cluster_centers_, two.cluster_centers_)
    distances = cdist(X, one.cluster_centers_, "sqeuclidean")
    assert_array_equal(one.labels_, distances.argmin(axis=1))
