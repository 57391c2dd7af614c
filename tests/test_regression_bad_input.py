"""BayesianRidge refuses bad input promptly, says why, and stays as it was."""

import copy

import numpy as np
import pytest

from gmmfast import BayesianRidge, NotFittedError
from regression_support import assert_identical, linear


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_iter", 0),
        ("max_iter", 2.5),
        ("tol", -1),
        ("tol", "tight"),
        ("alpha_1", -1),
        ("alpha_2", np.nan),
        ("lambda_1", None),
        ("lambda_2", np.inf),
        ("alpha_init", -1),
        ("lambda_init", "auto"),
        ("compute_score", "yes"),
        ("fit_intercept", 1),
        ("copy_X", None),
        ("verbose", -1),
        ("algorithm", "svd"),
        ("n_threads", 0),
    ],
)
def test_bad_argument(name, value):
    with pytest.raises(ValueError, match=name):
        BayesianRidge(**{name: value}).fit(*linear(10, 2))


@pytest.mark.parametrize("name", ["alpha_init", "lambda_init"])
def test_zero_start_is_allowed_as_in_scikit_learn(name):
    assert BayesianRidge(max_iter=50, **{name: 0}).fit(*linear(30, 2)).converged_


@pytest.mark.parametrize("shape", [(2500, 3), (12, 30)])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
@pytest.mark.parametrize("weight", [None, 1, 0])
@pytest.mark.parametrize("row", [0, -1])
def test_non_finite_values_are_located(instruction_set, shape, value, word, weight, row):
    X, y = linear(*shape, 2)
    row %= len(X)
    weights = None
    if weight is not None:
        weights = np.where(np.abs(np.arange(len(X)) - row) < 0.6 * len(X), weight, 1)
    model = BayesianRidge().fit(X, y)
    before = copy.deepcopy(model)
    bad_X, bad_y = X.copy(), y.copy()
    bad_X[row, 2] = bad_y[row, 1] = value
    for method in (model.fit, model.partial_fit, model.score):
        with pytest.raises(ValueError, match=f"X contains {word} at row {row}, column 2"):
            method(bad_X, y, weights)
        with pytest.raises(ValueError, match=f"y contains {word} at row {row}, column 1"):
            method(X, bad_y, weights)
    assert_identical(model, before, X)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X[:, 0], y), "Reshape your data"),
        (lambda X, y: (X[:0], y[:0]), "no rows"),
        (lambda X, y: (X, None), "y is None"),
        (lambda X, y: (X, y[1:]), r"y must .* shape \(19,\)"),
        (lambda X, y: (X, y[:, None, None]), "y must"),
        (lambda X, y: (X, X[:, :0]), "y must"),
        (lambda X, y: (X, ["a"] * 20), "y must hold real numbers"),
        (lambda X, y: (X, y + 1j), "Complex"),
        (lambda X, y: (X, y, -np.ones(20)), "sample_weight must be finite and not negative"),
        (lambda X, y: (X, y, np.zeros(20)), "zero for every row"),
        (lambda X, y: (X, y, np.ones(3)), "sample_weight must have one value"),
        (lambda X, y: (X * 1e200, y), "X overflow"),
        (lambda X, y: (X, y * 1e200), "y overflow"),
        (lambda X, y: (X * 1e-200, y), "X underflow"),
        (lambda X, y: (X, y * 1e-200), "y underflow"),
        (lambda X, y: (X * 1e100, y * 1e-100), "precisions overflow"),
    ],
)
@pytest.mark.parametrize("n_features", [3, 30])
def test_bad_data(spoil, message, n_features):
    with pytest.raises(ValueError, match=message):
        BayesianRidge().fit(*spoil(*linear(20, n_features)))


def test_later_calls_must_match_the_fit():
    X, y = linear(20, 3)
    with pytest.raises(NotFittedError):
        BayesianRidge().predict(X)
    assert not hasattr(BayesianRidge(), "sigma_")
    model = BayesianRidge().fit(X, y)
    with pytest.raises(ValueError, match="expecting 3 features"):
        model.partial_fit(X[:, :2], y)
    for method in (model.partial_fit, model.score):
        with pytest.raises(ValueError, match="2 targets"):
            method(X, X[:, :2])
    with pytest.warns(UserWarning, match="single row"):
        assert np.isnan(model.score(X[:1], y[:1]))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("coef_", [1, np.nan, 1]),
        ("coef_", 1.0),
        ("intercept_", [1, 2]),
        ("intercept_", np.inf),
        ("alpha_", 0),
        ("sigma_", np.eye(2)),
        ("sigma_", np.full((3, 3), np.nan)),
        ("X_offset_", [0, np.nan, 0]),
        ("X_offset_", [0, 0]),
    ],
)
def test_bad_attribute(name, value):
    X, y = linear(20, 3)
    model = BayesianRidge().fit(X, y)
    setattr(model, name, value)
    with pytest.raises(ValueError, match=name):
        model.predict(X, return_std=True)


def test_impossible_size():
    X = np.broadcast_to(1.0, (10**6, 10**6))
    with pytest.raises(MemoryError, match="regression"):
        BayesianRidge().fit(X, X[:, 0])


def test_float32_rows_with_targets_beyond_their_range():
    X, y = linear(30, 3)
    X = X.astype(np.float32)
    with pytest.raises(ValueError, match="coefficients overflow float32"):
        BayesianRidge().fit(X, 1e50 * y)
    with pytest.raises(ValueError, match="sigma_ overflow float32"):
        _ = BayesianRidge().fit(X, 1e25 * y).sigma_
    expected = BayesianRidge().fit(X, y).predict(X, return_std=True)[1]
    for scale in (1e-25, 1e25):
        deviations = BayesianRidge().fit(X, scale * y).predict(X, return_std=True)[1]
        np.testing.assert_allclose(deviations / scale, expected, 1e-5)
