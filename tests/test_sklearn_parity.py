"""From the same start and numeric settings, scikit-learn's steps and scikit-learn's stop."""

import numpy as np
import pytest
import sklearn.cluster
import sklearn.datasets
import sklearn.mixture
from numpy.testing import assert_array_equal

from gmmfast import GaussianMixture, KMeans
from support import assert_close, overlapping, some_rows, start_for, uneven_weights

TOLERANCE = 1e-9
MIXTURE_ATTRIBUTES = (
    *("weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_"),
    *("lower_bound_", "lower_bounds_"),
)

DATA = {
    "one column": lambda: overlapping(600, 1, 3),
    "narrow": lambda: overlapping(600, 3, 3),
    "wide": lambda: overlapping(900, 37, 3),
    "iris": lambda: sklearn.datasets.load_iris().data,
}


@pytest.fixture(params=DATA)
def X(request):
    return DATA[request.param]()


def mixture_arguments(X, covariance_type, **more):
    start = start_for(X, 3, covariance_type)
    invert = np.linalg.inv if covariance_type in ("full", "tied") else np.reciprocal
    return {
        "n_components": 3,
        "covariance_type": covariance_type,
        "weights_init": start.weights,
        "means_init": start.means,
        "precisions_init": invert(start.covariances),
        "init_params": "random",
        "tol": 1e-3,
        "reg_covar": 1e-6,
        "max_iter": 1000,
        **more,
    }


def assert_same_mixture(ours, theirs):
    assert (ours.n_iter_, ours.converged_) == (theirs.n_iter_, theirs.converged_)
    for name in MIXTURE_ATTRIBUTES:
        assert_close(getattr(ours, name), getattr(theirs, name), TOLERANCE, name)


@pytest.mark.parametrize(("tol", "reg_covar"), [(1e-3, 1e-6), (1e-5, 0), (1e-4, 0.1)])
def test_mixture_fit(X, covariance_type, tol, reg_covar):
    arguments = mixture_arguments(X, covariance_type, tol=tol, reg_covar=reg_covar)
    theirs = sklearn.mixture.GaussianMixture(**arguments).fit(X)
    assert_same_mixture(GaussianMixture(**arguments).fit(X), theirs)


def test_mixture_methods(X, covariance_type):
    arguments = mixture_arguments(X, covariance_type)
    ours, theirs = GaussianMixture(**arguments), sklearn.mixture.GaussianMixture(**arguments)
    assert_array_equal(ours.fit_predict(X), theirs.fit_predict(X), strict=True)
    new = X[::2] + 0.25
    assert_array_equal(ours.predict(new), theirs.predict(new), strict=True)
    for name in ("predict_proba", "score_samples", "score", "bic", "aic"):
        assert_close(getattr(ours, name)(new), getattr(theirs, name)(new), TOLERANCE, name)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_warm_started_steps(X, covariance_type):
    arguments = mixture_arguments(X, covariance_type, max_iter=2, warm_start=True, tol=1e-2)
    ours, theirs = GaussianMixture(**arguments), sklearn.mixture.GaussianMixture(**arguments)
    for _ in range(6):
        assert_same_mixture(ours.fit(X), theirs.fit(X))


@pytest.mark.parametrize("weighted", [False, True], ids=["unweighted", "weighted"])
@pytest.mark.parametrize(("tol", "max_iter"), [(1e-4, 300), (0, 300), (1e-2, 300), (0, 3)])
@pytest.mark.parametrize(
    "shape", [(2000, 1, 7), (2000, 3, 9), (1500, 11, 20), (1500, 40, 50)], ids=str
)
def test_kmeans_fit(shape, tol, max_iter, weighted):
    X = overlapping(*shape)
    weights = uneven_weights(len(X)) + 0.5 if weighted else None
    arguments = {"init": some_rows(X, shape[2]), "tol": tol, "max_iter": max_iter}
    ours = KMeans(shape[2], **arguments).fit(X, sample_weight=weights)
    theirs = sklearn.cluster.KMeans(shape[2], **arguments).fit(X, sample_weight=weights)
    assert ours.n_iter_ == theirs.n_iter_
    assert_array_equal(ours.labels_, theirs.labels_, strict=True)
    assert_close(ours.cluster_centers_, theirs.cluster_centers_, TOLERANCE)
    assert_close(ours.inertia_, theirs.inertia_, TOLERANCE)


def test_kmeans_methods(X):
    init = some_rows(X, 4) + 0.01 * np.pi
    ours, theirs = KMeans(4, init=init), sklearn.cluster.KMeans(4, init=init)
    assert_array_equal(ours.fit_predict(X), theirs.fit_predict(X), strict=True)
    assert_close(ours.fit_transform(X), theirs.fit_transform(X), TOLERANCE)
    new, weights = X + 0.25, uneven_weights(len(X))
    assert_array_equal(ours.predict(new), theirs.predict(new), strict=True)
    assert_close(ours.score(new, None, weights), theirs.score(new, None, weights), TOLERANCE)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out(), strict=True)


def test_kmeans_relocates_an_empty_cluster_alike():
    X = overlapping(500, 3, 4)
    init = np.concatenate([some_rows(X, 3), [[100, 100, 100]]])
    ours, theirs = KMeans(4, init=init).fit(X), sklearn.cluster.KMeans(4, init=init).fit(X)
    assert ours.n_iter_ == theirs.n_iter_
    assert_array_equal(ours.labels_, theirs.labels_)
