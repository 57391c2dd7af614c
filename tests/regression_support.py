"""Data and comparisons that the regression tests share."""

import numpy as np

from support import assert_close, assert_same_bits

SKLEARN_PRIORS = {"alpha_1": 1e-6, "alpha_2": 1e-6, "lambda_1": 1e-6, "lambda_2": 1e-6}
SKLEARN_DEFAULTS = {"tol": 1e-3, "max_iter": 300, **SKLEARN_PRIORS}
TALL_AND_WIDE = [(200, 11), (30, 70)]


def linear(n_samples, n_features, n_targets=None, noise=0.5, seed=0):
    """Rows off the origin, with columns of different sizes, and targets that depend on them."""
    rng = np.random.default_rng([seed, n_samples, n_features])
    X = rng.standard_normal((n_samples, n_features)) * rng.uniform(0.5, 2, n_features) + 1
    targets = () if n_targets is None else (n_targets,)
    weights = rng.standard_normal((n_features, *targets)) / np.sqrt(n_features)
    return X, X @ weights + 2 + noise * rng.standard_normal((n_samples, *targets))


def powers(n_samples=200, highest=9):
    """An ill-conditioned design whose noise is far below what XᵀX can resolve."""
    rng = np.random.default_rng(0)
    X = np.linspace(0, 1, n_samples)[:, None] ** np.arange(1, highest + 1)
    return X, X @ rng.standard_normal(highest) + 1e-8 * rng.standard_normal(n_samples)


def assert_fits_close(actual, expected, tolerance):
    for name in ("coef_", "intercept_", "alpha_", "lambda_", "sigma_", "X_offset_"):
        assert_close(getattr(actual, name), getattr(expected, name), tolerance, name)


def assert_identical(actual, expected, X):
    assert_same_bits(actual, expected)
    np.testing.assert_array_equal(actual.sigma_, expected.sigma_)
    np.testing.assert_array_equal(actual.predict(X, True), expected.predict(X, True))


def assert_never_falls(scores):
    assert np.diff(scores, axis=0).min() >= -1e-12 * (np.abs(scores).max() + 100)
