"""Estimators that are ready to predict, the same in gmmfast and in scikit-learn.

Each function takes the package's name, the means, the covariance type and further arguments.
"""

import importlib
from typing import Any

import numpy as np

from .data import Array

# The spread of the rows. Whole numbers at this scale let every form of input hold the same values.
SCALE = 1000
FIT_ITERATIONS = 3


def identities(means: Array, covariance_type: str) -> Array:
    k, d = means.shape
    if covariance_type == "full":
        return np.stack([np.eye(d, dtype=means.dtype)] * k)
    if covariance_type == "tied":
        return np.eye(d, dtype=means.dtype)
    return np.ones((k, d) if covariance_type == "diag" else k, means.dtype)


def with_components(model: Any, means: Array) -> Any:
    unit = identities(means, model.covariance_type)
    model.weights_, model.means_ = np.full(len(means), 1 / len(means), means.dtype), means
    model.covariances_, model.precisions_cholesky_ = unit * SCALE**2, unit / SCALE
    return model


def mixture(package: str, means: Array, covariance_type: str, **extra: Any) -> Any:
    """Its `fit` starts from the same parameters."""
    k = len(means)
    model = importlib.import_module(f"{package}.mixture").GaussianMixture(
        k,
        covariance_type=covariance_type,
        tol=0,
        reg_covar=SCALE,
        max_iter=FIT_ITERATIONS,
        init_params="random_from_data",
        weights_init=np.full(k, 1 / k),
        means_init=means,
        precisions_init=identities(means, covariance_type) / SCALE**2,
        random_state=0,
        **extra,
    )
    return with_components(model, means)


def variational(package: str, means: Array, covariance_type: str, **extra: Any) -> Any:
    estimator = importlib.import_module(f"{package}.mixture").BayesianGaussianMixture
    model = estimator(n_components=len(means), covariance_type=covariance_type, **extra)
    counts = np.full(len(means), 100, means.dtype)
    model.weight_concentration_ = (counts, counts[::-1].cumsum()[::-1])
    model.mean_precision_ = counts
    model.degrees_of_freedom_ = means.shape[1] + (100 if covariance_type == "tied" else counts)
    return with_components(model, means)


def kmeans(package: str, means: Array, covariance_type: str, **extra: Any) -> Any:
    estimator = importlib.import_module(f"{package}.cluster").KMeans
    return estimator(len(means), init=means, max_iter=FIT_ITERATIONS, tol=0, **extra).fit(means)


def ridge(package: str, means: Array, covariance_type: str, **extra: Any) -> Any:
    model = importlib.import_module(f"{package}.linear_model").BayesianRidge(**extra)
    model.coef_, model.intercept_ = means[0] / SCALE, means[0, 0]
    return model
