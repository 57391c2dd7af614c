"""The methods of gmmfast's Mixture as a user would write them without it, for full covariances.

They call scikit-learn wherever it has the code, public or not, and are otherwise vectorised.
"""

from typing import Any

import numpy as np
from scipy.optimize.elementwise import find_root
from scipy.special import ndtr, ndtri, softmax
from sklearn.mixture import GaussianMixture
from sklearn.mixture._gaussian_mixture import (
    _compute_precision_cholesky,
    _estimate_gaussian_parameters,
    _estimate_log_gaussian_prob,
)

from .data import Array


class PlainMixture:
    def __init__(self, weights: Array, means: Array, covariances: Array) -> None:
        self.weights, self.means, self.covariances = weights, means, covariances
        self._factors = _compute_precision_cholesky(covariances, "full")
        self._model = model = GaussianMixture(len(weights), random_state=0)
        model.weights_, model.means_ = weights, means
        model.covariances_, model.precisions_cholesky_ = covariances, self._factors

    @classmethod
    def from_responsibilities(cls, X: Array, r: Array) -> "PlainMixture":
        counts, means, covariances = _estimate_gaussian_parameters(X, r, 0, "full")
        return cls(counts / len(X), means, covariances)

    def logpdf(self, X: Array) -> Any:
        return self._model.score_samples(X)

    def responsibilities(self, X: Array) -> Any:
        return self._model.predict_proba(X)

    def squared_mahalanobis(self, X: Array) -> Array:
        distances = np.empty((len(X), len(self.means)), X.dtype)
        for k, (mean, factor) in enumerate(zip(self.means, self._factors, strict=True)):
            whitened = (X - mean) @ factor
            distances[:, k] = np.einsum("ij,ij->i", whitened, whitened)
        return distances

    def statistics(self, X: Array) -> Any:
        return _estimate_gaussian_parameters(X, self.responsibilities(X), 0, "full")

    def sample(self, n: int) -> Any:
        """Unlike Mixture's, the rows stay grouped by component."""
        return self._model.sample(n)

    def regress(self, columns: Any, X: Array) -> Any:
        rest = np.setdiff1d(np.arange(self.means.shape[1]), columns)
        known = self.covariances[:, columns][:, :, columns]
        slopes = np.linalg.solve(known, self.covariances[:, columns][:, :, rest])
        factors = _compute_precision_cholesky(known, "full")
        log_densities = _estimate_log_gaussian_prob(X, self.means[:, columns], factors, "full")
        shares = softmax(log_densities + np.log(self.weights), axis=1)
        return sum(
            share[:, None] * (mean[rest] + (X - mean[columns]) @ slope)
            for share, mean, slope in zip(shares.T, self.means, slopes, strict=True)
        )

    def impute(self, X: Array) -> Array:
        """One regression for each pattern of missing values."""
        completed, missing = X.copy(), np.isnan(X)
        packed = np.packbits(missing, axis=1)
        patterns = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
        for rows in np.split(patterns.argsort(), np.bincount(patterns).cumsum()[:-1]):
            gaps, given = np.flatnonzero(missing[rows[0]]), np.flatnonzero(~missing[rows[0]])
            if len(gaps):
                completed[np.ix_(rows, gaps)] = self.regress(given, X[np.ix_(rows, given)])
        return completed

    def cdf(self, x: Array) -> Any:
        deviations = np.sqrt(self.covariances.ravel())
        return ndtr((x[..., None] - self.means.ravel()) / deviations) @ self.weights

    def ppf(self, q: Array) -> Any:
        # The mixture's quantile lies among its components'.
        each = self.means + np.sqrt(self.covariances[:, 0]) * ndtri(q)
        bracket = each.min(axis=0), each.max(axis=0)
        return find_root(lambda x, wanted: self.cdf(x) - wanted, bracket, args=(q,)).x
