"""Bad arguments and bad parameters get an exception that names them."""

import numpy as np
import pytest

from gmmfast import Mixture, NotFittedError
from support import assert_same_bits, fitted_attributes, lloyd, plain_em, start_for

SHARED = {
    "tol": [-1, np.nan, np.inf, "small", None],
    "max_iter": [-1, 2.5, "many"],
    "n_init": [0, 1.5, None],
    "random_state": [-1, 1.5, "seed"],
    "verbose": [-1, "yes"],
    "order": ["size", 1],
    "n_threads": [0, -1, 1.5, 10**9],
}
MIXTURE = {
    "n_components": [0, -1, 2.0, "2", True, 10**30],
    "covariance_type": ["diagonal", None],
    "reg_covar": [-1e-6, np.nan, "none"],
    "init_params": ["k-means", None, np.zeros((3, 4))],
    "warm_start": ["no"],
    "verbose_interval": [0],
    "weights_init": [[0.5, 0.5], [0.5, 0.5, 0.5], [1.5, -0.5, 0], [np.nan, 0.5, 0.5]],
    "means_init": [np.zeros((3, 3)), np.zeros(12), np.full((3, 4), np.inf)],
    "precisions_init": [np.eye(4), [-np.eye(4)] * 3, np.ones((3, 4, 4)), [np.tri(4)] * 3],
}
KMEANS = {
    "n_clusters": [0, 2.0, "2", 10**30],
    "max_iter": [0],
    "init": ["kmeans", None, np.zeros((2, 4)), np.full((3, 4), np.nan), lambda *_, **__: [[0]]],
    "algorithm": ["full"],
    "copy_x": ["no"],
}


@pytest.mark.parametrize(
    ("make", "name", "value"),
    [
        (make, name, value)
        for make, own in ((plain_em, MIXTURE), (lloyd, KMEANS))
        for name, values in [*SHARED.items(), *own.items()]
        for value in values
    ],
)
def test_constructor_argument_is_checked_by_fit(make, name, value, X):
    model = make(3).set_params(**{name: value})
    with pytest.raises(ValueError, match=name):
        model.fit(X)
    assert not fitted_attributes(model)


def test_unknown_argument(make):
    with pytest.raises(ValueError, match="Invalid parameter 'colour'"):
        make(3).set_params(colour=1)


def test_callback_must_be_callable(make, X):
    with pytest.raises(ValueError, match="callback"):
        make(3).fit(X, callback=True)


@pytest.mark.parametrize(
    ("n_components", "covariance_type", "n_features", "name"),
    [
        (2, "full", 4, "n_components"),
        (3, "diag", 4, "covariance_type"),
        (3, "full", 2, "n_features"),
    ],
)
def test_start_of_another_shape(n_components, covariance_type, n_features, name, X):
    start = start_for(X[:, :n_features], n_components, covariance_type)
    with pytest.raises(ValueError, match=f"init_params.*{name}"):
        plain_em(3, init_params=start).fit(X)


def test_use_before_fit(make, X):
    model = make(3)
    for method in (model.predict, model.score):
        with pytest.raises(NotFittedError, match="not fitted"):
            method(X)


def test_failed_fit_leaves_the_estimator_as_it_was(make, X):
    model = make(3).fit(X)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(np.vstack([X[:, :2], [np.nan, 0]]))
    with pytest.raises(ZeroDivisionError):
        model.fit(X[:, :2], callback=lambda *_: 1 / 0)
    assert_same_bits(model, make(3).fit(X))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weights": [0.5, 0.6]}, "weights must add up to 1"),
        ({"weights": [1.5, -0.5]}, "weights must not be negative"),
        ({"weights": []}, "weights should have the shape"),
        ({"weights": [[0.5, 0.5]]}, "weights should have the shape"),
        ({"means": np.zeros((3, 2))}, "means should have the shape"),
        ({"means": [[0, 0], [0, np.nan]]}, "means contains NaN.*row 1, column 1"),
        ({"covariances": np.eye(2)}, r"covariances should have the shape \(2, 2, 2\)"),
        ({"covariances": [np.eye(2), [[1, 2], [2, 1]]]}, "component 1 is not positive definite"),
        ({"covariances": [np.eye(2), np.ones((2, 2))]}, "component 1 is not positive definite"),
        ({"covariances": [np.eye(2), [[1, 0.5], [0, 1]]]}, "component 1 is not symmetric"),
        ({"covariances": [1, 0], "covariance_type": "spherical"}, "1 is not positive definite"),
        ({"covariance_type": "round"}, "covariance_type must be one of"),
        ({"feature_names": ["a"]}, "feature_names"),
        ({"feature_names": "ab"}, "feature_names"),
    ],
)
def test_invalid_mixture(change, message):
    valid = {"weights": [0.5, 0.5], "means": np.eye(2), "covariances": [np.eye(2)] * 2}
    with pytest.raises(ValueError, match=message):
        Mixture(**valid | change)


@pytest.mark.parametrize(
    ("r", "message"),
    [
        ([0, 1], "r should have the shape"),
        ([0, 1, -1], "Labels in r.*row 2"),
        ([0, 0.5, 1], "Labels in r.*row 1"),
        ([[1, 0], [0, 1], [0.5, 0.2]], "r must add up to 1.*row 2"),
        ([[1, 0], [1.5, -0.5], [0, 1]], "r must hold probabilities.*row 1, column 1"),
        ([[1, 0], [np.nan, 1], [0, 1]], "r must hold probabilities.*row 1, column 0"),
    ],
)
def test_invalid_responsibilities(r, message):
    with pytest.raises(ValueError, match=message):
        Mixture.from_responsibilities([0, 1, 2], r)


@pytest.mark.parametrize(
    ("make", "name", "message"),
    [
        (plain_em, "weights_", "weight"),
        (plain_em, "means_", "mean"),
        (plain_em, "precisions_cholesky_", "precisions_cholesky_"),
        (lloyd, "cluster_centers_", "cluster_centers_"),
    ],
)
@pytest.mark.parametrize(
    "spoil", [lambda a: a * np.nan, lambda a: a[..., None]], ids=["NaN", "shape"]
)
def test_spoilt_attribute(make, name, message, spoil, X):
    model = make(3).fit(X)
    setattr(model, name, spoil(getattr(model, name)))
    with pytest.raises(ValueError, match=message):
        model.predict(X)


@pytest.mark.parametrize(
    ("name", "factor"),
    [
        ("weights_", -1),
        ("weights_", 0),
        ("means_", np.nan),
        ("covariances_", np.nan),
        ("covariances_", -1),
    ],
)
def test_sampling_from_a_spoilt_attribute(name, factor, covariance_type, X):
    model = plain_em(3, covariance_type=covariance_type).fit(X)
    getattr(model, name)[...] *= factor
    with pytest.raises(ValueError, match=name):
        model.sample(10)


def test_sampling_from_an_indefinite_covariance(X):
    model = plain_em(3).fit(X)
    model.covariances_[1] = 2 - np.eye(4)
    with pytest.raises(ValueError, match=r"covariances_.*not positive definite"):
        model.sample(10)
