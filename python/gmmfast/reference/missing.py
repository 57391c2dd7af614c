"""Gaussian mixtures on rows in which NaN marks a missing value.

For a row's observed columns o and missing columns m, and one component:

    E:  r ∝ π N(x_o | μ_o, Σ_oo)
        x̂_m = μ_m + Σ_mo Σ_oo⁻¹ (x_o − μ_o)        C_mm = Σ_mm − Σ_mo Σ_oo⁻¹ Σ_om
    M:  as with complete rows x̂, but each adds its C to the scatter.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from . import mixture
from .mixture import EMPTY_SHARE, Fit, Floats, Parameters


@dataclass(frozen=True)
class Expectations:
    """What the E-step infers for each row and component."""

    responsibilities: Floats  #: (N, K)
    log_densities: Floats  #: (N,) ln p(x_o)
    completed: Floats  #: (N, K, D) x̂
    uncertainties: Floats  #: (N, K, D, D) C, which is zero outside the missing block


def e_step(X: ArrayLike, parameters: Parameters) -> Expectations:
    """Condition every component on the observed part of every row."""
    X = np.asarray(X, dtype=np.float64)
    (n, d), n_components = X.shape, len(parameters.weights)
    responsibilities, log_densities = np.empty((n, n_components)), np.empty(n)
    completed = np.repeat(X[:, None], n_components, axis=1)
    uncertainties = np.zeros((n, n_components, d, d))
    matrices = np.array([parameters.covariance_matrix(k) for k in range(n_components)])

    for pattern in np.unique(np.isnan(X), axis=0):
        rows = np.flatnonzero((np.isnan(X) == pattern).all(axis=1))
        o, m = np.flatnonzero(~pattern), np.flatnonzero(pattern)
        observed = X[np.ix_(rows, o)]
        marginal = Parameters(parameters.weights, parameters.means[:, o], matrices[:, o][:, :, o])
        responsibilities[rows], log_densities[rows] = mixture.e_step(observed, marginal)
        for k, (mean, matrix) in enumerate(zip(parameters.means, matrices, strict=True)):
            slopes = np.linalg.solve(matrix[np.ix_(o, o)], matrix[np.ix_(o, m)])
            completed[:, k][np.ix_(rows, m)] = mean[m] + (observed - mean[o]) @ slopes
            unexplained = matrix[np.ix_(m, m)] - matrix[np.ix_(m, o)] @ slopes
            uncertainties[:, k][np.ix_(rows, m, m)] = unexplained
    return Expectations(responsibilities, log_densities, completed, uncertainties)


def m_step(expected: Expectations, previous: Parameters, w: Floats, reg_covar: float) -> Parameters:
    """The parameters that maximise the expected log-likelihood of the whole rows."""
    mass = w[:, None] * expected.responsibilities
    weights = mass.sum(axis=0) / w.sum()
    empty = weights < EMPTY_SHARE
    means, d = previous.means.copy(), previous.means.shape[1]
    spreads = np.zeros((len(weights), d, d))
    for k in np.flatnonzero(~empty):
        shares = mass[:, k] / mass[:, k].sum()
        means[k] = shares @ expected.completed[:, k]
        deviations = expected.completed[:, k] - means[k]
        spreads[k] = (shares * deviations.T) @ deviations
        spreads[k] += np.tensordot(shares, expected.uncertainties[:, k], axes=1)
    kind = previous.covariance_type
    covariances = mixture._constrain(spreads + reg_covar * np.eye(d), weights, kind)
    if kind != "tied":
        covariances[empty] = previous.covariances[empty]
    return Parameters(weights, means, covariances, kind)


def impute(X: ArrayLike, parameters: Parameters) -> Floats:
    """X with each missing value replaced by its conditional mean, Σ_k r_k x̂_k."""
    expected = e_step(X, parameters)
    means = np.einsum("nk,nkd->nd", expected.responsibilities, expected.completed)
    return np.where(np.isnan(np.asarray(X)), means, X)


def fit(
    X: ArrayLike,
    start: Parameters,
    *,
    sample_weight: ArrayLike | None = None,
    reg_covar: float = 0.0,
    tol: float = 1e-3,
    max_iter: int = 100,
) -> Fit:
    """Like `mixture.fit`. A row with no observed value has weight 0."""
    X = np.asarray(X, dtype=np.float64)
    w = mixture._row_weights(sample_weight, len(X)) * ~np.isnan(X).all(axis=1)
    X, w = X[w > 0], w[w > 0]

    parameters = start
    lower_bounds: list[float] = []
    converged = False
    while len(lower_bounds) < max_iter and not converged:
        expected = e_step(X, parameters)
        parameters = m_step(expected, parameters, w, reg_covar)
        lower_bounds.append(float(np.average(expected.log_densities, weights=w)))
        converged = len(lower_bounds) > 1 and abs(lower_bounds[-1] - lower_bounds[-2]) < tol
    return Fit(parameters, lower_bounds, len(lower_bounds), converged)
