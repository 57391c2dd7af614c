"""Data, estimators and comparisons that several test files need."""

import os
import subprocess
import sys
import textwrap
import warnings
from pathlib import Path

import numpy as np
from scipy.stats import norm

from gmmfast import ConvergenceWarning, GaussianMixture, KMeans, Mixture, reference

# What "bit-close to the reference" means, relative to the largest entry of each array.
AFTER_ONE_STEP = {np.float64: 1e-12, np.float32: 1e-4}
AFTER_FIFTY_STEPS = 1e-9


def overlapping(n_samples, n_features, n_groups, dtype=np.float64, seed=0):
    """Rows from correlated groups that overlap, so that most responsibilities matter."""
    rng, d = np.random.default_rng([seed, n_samples, n_features]), n_features
    labels = rng.integers(n_groups, size=n_samples)
    rows = rng.standard_normal((n_samples, d))
    for k in range(n_groups):
        mixing = np.eye(d) + 0.3 * rng.standard_normal((d, d)) / np.sqrt(d)
        mean = rng.standard_normal(d) * 3 * (1 + 2 / d) / np.sqrt(d)
        rows[labels == k] = rows[labels == k] @ mixing + mean
    return rows.astype(dtype)


def normal_quantiles(n):
    """A column that is as normal as n numbers can be."""
    return norm.ppf((np.arange(n) + 0.5) / n)[:, None]


def column(values, dtype=np.float64):
    return np.array(values, dtype=dtype)[:, None]


def uneven_weights(n_samples):
    """Fractional row weights, with zeros among them, but never in the first rows."""
    weights = np.random.default_rng(n_samples).uniform(0.1, 3, n_samples)
    weights[6::7] = 0
    return weights


def with_gaps(X, share=0.2):
    return np.where(np.random.default_rng(1).random(X.shape) < share, X.dtype.type("nan"), X)


def some_rows(X, count):
    return X[np.random.default_rng(count).choice(len(X), count, replace=False)]


def start_for(X, n_components, covariance_type="full", means=None):
    """A start whose weights, variances and correlations all differ, so that mix-ups show."""
    rng, k, d = np.random.default_rng(n_components), n_components, X.shape[1]
    weights = rng.uniform(0.5, 1.5, k)
    if covariance_type in ("full", "tied"):
        shape = (k, d, d) if covariance_type == "full" else (d, d)
        factors = np.eye(d) + 0.3 * rng.standard_normal(shape) / np.sqrt(d)
        covariances = factors @ factors.swapaxes(-1, -2) + 0.5 * np.eye(d)
    else:
        covariances = rng.uniform(1, 2, (k, d) if covariance_type == "diag" else k)
    if means is None:
        # Halfway to the centre: in many dimensions a mean on a row would claim only that row.
        means = (some_rows(X, k) + X.mean(axis=0, dtype=np.float64)) / 2
    return Mixture(weights / weights.sum(), means, covariances, covariance_type)


def for_reference(mixture):
    return reference.mixture.Parameters(
        mixture.weights, mixture.means, mixture.covariances, mixture.covariance_type
    )


def plain_em(n_components, **arguments):
    """A seeded GaussianMixture that leaves nothing to the automatic defaults."""
    plain = {"tol": 1e-3, "reg_covar": 1e-6, "max_iter": 500, "init_params": "kmeans"}
    return GaussianMixture(n_components, **{**plain, "random_state": 0, **arguments})


def plain_em_from(start, **arguments):
    return plain_em(
        start.n_components, covariance_type=start.covariance_type, init_params=start, **arguments
    )


def marginalizing(n_components=3, **arguments):
    return GaussianMixture(n_components, missing="marginalize", random_state=0, **arguments)


def lloyd(n_clusters, **arguments):
    return KMeans(n_clusters, **{"random_state": 0, **arguments})


def fit_unfinished(estimator, X, sample_weight=None):
    """Fit an estimator that is not meant to converge."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return estimator.fit(X, sample_weight=sample_weight)


def em_steps(X, start, n_steps, sample_weight=None, reg_covar=0, **arguments):
    estimator = plain_em_from(start, tol=0, max_iter=n_steps, reg_covar=reg_covar, **arguments)
    return fit_unfinished(estimator, X, sample_weight)


def reference_steps(X, start, n_steps, sample_weight=None, reg_covar=0):
    return reference.mixture.fit(
        X,
        for_reference(start),
        sample_weight=sample_weight,
        reg_covar=reg_covar,
        tol=0,
        max_iter=n_steps,
    )


def locations(model):
    """The means or the centres."""
    return model.cluster_centers_ if isinstance(model, KMeans) else model.means_


def assert_close(actual, expected, tolerance, what="values"):
    """Compare, relative to the largest expected entry. NaN never passes."""
    actual, expected = np.asarray(actual, np.float64), np.asarray(expected, np.float64)
    assert actual.shape == expected.shape, what
    error, scale = np.abs(actual - expected).max(), np.abs(expected).max()
    assert error <= tolerance * scale, f"{what}: off by {error:.3g}, on a scale of {scale:.3g}"


def assert_mixtures_close(actual, expected, tolerance, what=""):
    for name in ("weights", "means", "covariances"):
        assert_close(getattr(actual, name), getattr(expected, name), tolerance, f"{name} {what}")


def assert_matches_reference(model, expected, tolerance, what=""):
    assert_mixtures_close(model.mixture_, expected.parameters, tolerance, what)
    assert_close(model.lower_bounds_, expected.lower_bounds, tolerance, f"lower_bounds_ {what}")


def fitted_attributes(model):
    return {name: value for name, value in vars(model).items() if name.endswith("_")}


def assert_same_bits(actual, expected, ignoring=()):
    """Require two fitted estimators to agree in every fitted attribute, and in its dtype."""
    ours, theirs = fitted_attributes(actual), fitted_attributes(expected)
    names = theirs.keys() - ignoring
    assert names
    assert ours.keys() - ignoring == names
    for name in sorted(names):
        np.testing.assert_array_equal(ours[name], theirs[name], err_msg=name, strict=True)


def run_python(*arguments, cwd=None, **environment):
    """Run a new interpreter, and return what it prints. The time limit only catches a hang."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("OMP_")}
    command = [sys.executable, "-W", "error", *map(str, arguments)]
    finished = subprocess.run(
        command, cwd=cwd, env=inherited | environment, capture_output=True, text=True, timeout=120
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def run_code(code, **environment):
    return run_python("-c", textwrap.dedent(code), **environment).strip()


HAS_PROC = Path("/proc/self/status").exists()
