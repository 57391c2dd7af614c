"""Gaussian mixtures by expectation-maximisation.

    p(x) = Σ_k π_k N(x | μ_k, Σ_k)

Means are subtracted before anything is multiplied, so no digits are lost on data that lies far
from the origin.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

#: A component that holds less than this share of the total weight is empty.
EMPTY_SHARE = 1e-20


class Parameters:
    """Weights (K,), means (K, D) and covariances, copied as float64.

    Covariances are (K, D, D) if "full", (D, D) if "tied", (K, D) if "diag" and (K,) if "spherical".
    """

    def __init__(
        self,
        weights: ArrayLike,
        means: ArrayLike,
        covariances: ArrayLike,
        covariance_type: str = "full",
    ) -> None:
        self.weights: Floats = np.array(weights, dtype=np.float64)
        self.means: Floats = np.array(means, dtype=np.float64)
        self.covariances: Floats = np.array(covariances, dtype=np.float64)
        self.covariance_type = covariance_type

    def covariance_matrix(self, k: int) -> Floats:
        """Σ_k as a (D, D) matrix, however it is stored."""
        if self.covariance_type == "tied":
            return self.covariances
        covariance: Floats = self.covariances[k]
        if self.covariance_type == "full":
            return covariance
        return covariance * np.eye(self.means.shape[1])


@dataclass(frozen=True)
class Fit:
    """The result of `fit`. `lower_bounds[i]` is the mean log-likelihood before M-step i."""

    parameters: Parameters
    lower_bounds: list[float]
    n_iter: int
    converged: bool


def log_gaussian(X: ArrayLike, mean: Floats, covariance: Floats) -> Floats:
    """ln N(x_n | μ, Σ) for each row, (N,)."""
    # With Σ = L Lᵀ: (x − μ)ᵀ Σ⁻¹ (x − μ) = ‖L⁻¹ (x − μ)‖², and ln |Σ| = 2 Σ_d ln L_dd.
    L = np.linalg.cholesky(covariance)
    whitened = np.linalg.solve(L, (np.asarray(X, dtype=np.float64) - mean).T)
    squared_distances: Floats = np.sum(whitened**2, axis=0)
    log_determinant = 2 * np.sum(np.log(np.diag(L)))
    return -0.5 * (squared_distances + float(log_determinant + len(mean) * np.log(2 * np.pi)))


def log_joint(X: ArrayLike, parameters: Parameters) -> Floats:
    """ln π_k + ln N(x_n | μ_k, Σ_k), (N, K)."""
    log_gaussians = [
        log_gaussian(X, mean, parameters.covariance_matrix(k))
        for k, mean in enumerate(parameters.means)
    ]
    with np.errstate(divide="ignore"):  # ln 0 = −∞ is right for a component of weight 0.
        log_weights: Floats = np.log(parameters.weights)
    return log_weights + np.column_stack(log_gaussians)


def e_step(X: ArrayLike, parameters: Parameters) -> tuple[Floats, Floats]:
    """Responsibilities r_nk = π_k N(x_n | μ_k, Σ_k) / p(x_n), (N, K), and ln p(x_n), (N,)."""
    joint = log_joint(X, parameters)
    # Dividing each row by its largest term keeps the sum from underflowing.
    largest = joint.max(axis=1)
    terms = np.exp(joint - largest[:, None])
    totals = terms.sum(axis=1)
    return terms / totals[:, None], largest + np.log(totals)


def log_density(X: ArrayLike, parameters: Parameters) -> Floats:
    """ln p(x_n) for each row, (N,)."""
    return e_step(X, parameters)[1]


def m_step(
    X: ArrayLike,
    responsibilities: ArrayLike,
    covariance_type: str = "full",
    *,
    sample_weight: ArrayLike | None = None,
    reg_covar: ArrayLike = 0.0,
    previous: Parameters | None = None,
    fixed: Mapping[str, ArrayLike] | None = None,
) -> Parameters:
    """The parameters that maximise the expected log-likelihood.

        N_k = Σ_n w_n r_nk                  π_k = N_k / Σ_n w_n
        μ_k = Σ_n w_n r_nk x_n / N_k        Σ_k = Σ_n w_n r_nk (x_n − μ_k)(x_n − μ_k)ᵀ / N_k

    `reg_covar`, one number or one for each feature, is added to the variances. An empty component
    keeps the mean and covariance that it has in `previous`.

    `fixed` maps "weights", "means" or "covariances" to True, or to one bool for each component.
    Those keep their values in `previous`. A covariance is taken about its mean, held or not, and
    the free weights share what the held ones leave.
    """
    X = np.asarray(X, dtype=np.float64)
    w = _row_weights(sample_weight, len(X))
    mass = w[:, None] * np.asarray(responsibilities, dtype=np.float64)
    n_components, n_features = mass.shape[1], X.shape[1]

    counts = np.array([column.sum() for column in mass.T])
    weights = counts / w.sum()
    empty = weights < EMPTY_SHARE

    held = {
        part: np.full(n_components, (fixed or {}).get(part, False), dtype=bool)
        for part in ("weights", "means", "covariances")
    }
    if previous is None and fixed:
        raise ValueError("`fixed` needs `previous`")

    means = np.zeros((n_components, n_features))
    spreads = np.zeros((n_components, n_features, n_features))
    for k in np.flatnonzero(~empty):
        shares = mass[:, k] / counts[k]
        means[k] = shares @ X
        means[k] += shares @ (X - means[k])  # Recovers what rounding took from the first sum.
        if previous is not None and held["means"][k]:
            means[k] = previous.means[k]
        deviations = X - means[k]
        spreads[k] = (shares * deviations.T) @ deviations
    ridge = np.asarray(reg_covar, dtype=np.float64) * np.eye(n_features)
    covariances = _constrain(spreads + ridge, weights, covariance_type)

    if previous is None:
        if empty.any():
            raise ValueError(f"component {empty.argmax()} is empty, and `previous` is not given")
        return Parameters(weights, means, covariances, covariance_type)

    means[empty] = previous.means[empty]
    if covariance_type != "tied":
        kept = empty | held["covariances"]
        covariances[kept] = previous.covariances[kept]
    elif held["covariances"].all():
        covariances = previous.covariances
    if held["weights"].any():
        free, weights = ~held["weights"], previous.weights.copy()
        if counts[free].any():
            weights[free] = weights[free].sum() * counts[free] / counts[free].sum()
    return Parameters(weights, means, covariances, covariance_type)


def fit(
    X: ArrayLike,
    start: Parameters,
    *,
    sample_weight: ArrayLike | None = None,
    reg_covar: ArrayLike = 0.0,
    tol: float = 1e-3,
    max_iter: int = 100,
    fixed: Mapping[str, ArrayLike] | None = None,
) -> Fit:
    """Alternate E- and M-steps until the mean log-likelihood changes by less than `tol`."""
    X = np.asarray(X, dtype=np.float64)
    w = _row_weights(sample_weight, len(X))
    X, w = X[w > 0], w[w > 0]

    parameters = start
    lower_bounds: list[float] = []
    converged = False
    while len(lower_bounds) < max_iter and not converged:
        responsibilities, log_densities = e_step(X, parameters)
        parameters = m_step(
            X,
            responsibilities,
            parameters.covariance_type,
            sample_weight=w,
            reg_covar=reg_covar,
            previous=parameters,
            fixed=fixed,
        )
        lower_bounds.append(float(np.average(log_densities, weights=w)))
        converged = len(lower_bounds) > 1 and abs(lower_bounds[-1] - lower_bounds[-2]) < tol
    return Fit(parameters, lower_bounds, len(lower_bounds), converged)


def _constrain(full: Floats, weights: Floats, covariance_type: str) -> Floats:
    """The likeliest covariances of the given type, from the unconstrained ones (K, D, D)."""
    variances = np.diagonal(full, axis1=1, axis2=2)
    by_type: dict[str, Floats] = {
        "full": full,
        "tied": np.average(full, axis=0, weights=weights),
        "diag": variances.copy(),
        "spherical": variances.mean(axis=1),
    }
    return by_type[covariance_type]


def _row_weights(sample_weight: ArrayLike | None, n_samples: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_samples)
    return np.asarray(sample_weight, dtype=np.float64)
