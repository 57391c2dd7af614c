"""The variational Bayesian Gaussian mixture (Bishop, section 10.2), in scikit-learn's conventions.

The weights have a Dirichlet or stick-breaking prior, and each mean and precision a normal-Wishart
one. The posterior has the same form, so an M-step is EM's with the prior's imaginary rows added.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from . import mixture
from .mixture import Floats, Parameters


@dataclass(frozen=True)
class Prior:
    """`covariance` is shaped like one component's. `sticks` chooses the Dirichlet process."""

    sticks: bool
    concentration: float
    mean_precision: float
    mean: Floats
    degrees_of_freedom: float
    covariance: Floats


@dataclass(frozen=True)
class Posterior:
    """`parameters` holds the expected weights and means, and the inverse expected precisions.

    Stick k is Beta(concentration[k], rest[k]); without `rest`, the weights are Dirichlet.
    """

    parameters: Parameters
    concentration: Floats
    rest: Floats | None
    mean_precision: Floats
    degrees_of_freedom: Floats


@dataclass(frozen=True)
class Fit:
    """The result of `fit`. `lower_bounds[i]` is the bound after M-step i, less its constants."""

    posterior: Posterior
    lower_bounds: list[float]
    n_iter: int
    converged: bool


def digamma(x: ArrayLike) -> Floats:
    """ψ(x) for x > 0: ψ(x) = ψ(x + 1) − 1/x leads up to where the asymptotic series is exact."""
    x, shift = np.asarray(x, dtype=np.float64), 100
    y = x + shift
    series = np.log(y) - 1 / (2 * y) - 1 / (12 * y**2) + 1 / (120 * y**4) - 1 / (252 * y**6)
    return np.asarray(series - np.sum(1 / (x[..., None] + np.arange(shift)), axis=-1))


def expected_log_weights(q: Posterior) -> Floats:
    """E ln π_k, (K,)."""
    if q.rest is None:
        return digamma(q.concentration) - float(digamma(q.concentration.sum()))
    whole = digamma(q.concentration + q.rest)
    left_over = np.cumsum(digamma(q.rest) - whole)
    return np.asarray(digamma(q.concentration) - whole + np.append(0, left_over[:-1]))


def e_step(X: ArrayLike, q: Posterior) -> tuple[Floats, Floats]:
    """Responsibilities r_nk ∝ exp E[ln π_k + ln N(x_n | μ_k, Σ_k)], (N, K), and ln of the sums."""
    p, degrees = q.parameters, q.degrees_of_freedom[:, None]
    n_features = p.means.shape[1]
    # The expectation is the density at the expected parameters, less a price for uncertainty.
    log_determinant_gap = digamma((degrees - np.arange(n_features)) / 2) - np.log(degrees / 2)
    offsets = (log_determinant_gap.sum(axis=1) - n_features / q.mean_precision) / 2
    unweighted = Parameters(np.ones(len(p.means)), p.means, p.covariances, p.covariance_type)
    joint = mixture.log_joint(X, unweighted) + offsets + expected_log_weights(q)
    log_totals = np.logaddexp.reduce(joint, axis=1)
    return np.exp(joint - log_totals[:, None]), log_totals


def add_prior(likeliest: Parameters, total_weight: float, prior: Prior) -> Posterior:
    """The posterior, from the maximum-likelihood parameters of rows with this total weight."""
    kind, counts = likeliest.covariance_type, likeliest.weights * total_weight
    if prior.sticks:
        concentration = 1 + counts
        rest = prior.concentration + np.append(np.cumsum(counts[:0:-1])[::-1], 0)
        whole = concentration + rest
        weights = concentration / whole * np.append(1, np.cumprod(rest / whole)[:-1])
    else:
        concentration, rest = prior.concentration + counts, None
        weights = concentration

    mean_precision = prior.mean_precision + counts
    pull = prior.mean_precision / mean_precision
    gaps = likeliest.means - prior.mean
    means = likeliest.means - pull[:, None] * gaps

    scatters = np.stack(
        [
            counts[k] * (likeliest.covariance_matrix(k) + pull[k] * np.outer(gap, gap))
            for k, gap in enumerate(gaps)
        ]
    )
    degrees = prior.degrees_of_freedom + counts
    if kind == "tied":  # The mean of what each component would have.
        degrees = np.full(len(counts), degrees.mean())
        covariances = (prior.covariance + scatters.mean(axis=0)) / degrees[0]
    else:
        sums = prior.covariance + mixture._constrain(scatters, likeliest.weights, kind)
        covariances = (sums.T / degrees).T
    parameters = Parameters(weights / weights.sum(), means, covariances, kind)
    return Posterior(parameters, concentration, rest, mean_precision, degrees)


def lower_bound(q: Posterior, entropy: float) -> float:
    """The bound less its constants, just after an M-step.

    Then all else cancels, and leaves the responsibilities' entropy and the posterior's normalisers.
    """
    n_features = q.parameters.means.shape[1]
    bound = entropy + _log_gammas(q.concentration)
    if q.rest is None:
        bound -= math.lgamma(q.concentration.sum())
    else:
        bound += _log_gammas(q.rest) - _log_gammas(q.concentration + q.rest)
    for k, degrees in enumerate(q.degrees_of_freedom):
        inverse_scale = degrees * q.parameters.covariance_matrix(k)
        bound -= degrees / 2 * np.linalg.slogdet(inverse_scale / 2)[1]
        bound += _log_gammas((degrees - np.arange(n_features)) / 2)
        bound -= n_features / 2 * math.log(q.mean_precision[k])
    return float(bound)


def fit(
    X: ArrayLike,
    start: Parameters,
    prior: Prior,
    *,
    sample_weight: ArrayLike | None = None,
    reg_covar: float = 0.0,
    tol: float = 1e-3,
    max_iter: int = 100,
) -> Fit:
    """Add the prior to `start`, and alternate until the bound changes by less than `tol`."""
    X = np.asarray(X, dtype=np.float64)
    w = mixture._row_weights(sample_weight, len(X))
    X, w = X[w > 0], w[w > 0]

    q = add_prior(start, w.sum(), prior)
    lower_bounds: list[float] = []
    converged = False
    while len(lower_bounds) < max_iter and not converged:
        r = e_step(X, q)[0]
        likeliest = mixture.m_step(
            X, r, start.covariance_type, sample_weight=w, reg_covar=reg_covar, previous=q.parameters
        )
        q = add_prior(likeliest, w.sum(), prior)
        entropy = -w @ np.sum(r * np.log(np.where(r > 0, r, 1)), axis=1)
        lower_bounds.append(lower_bound(q, float(entropy)))
        converged = len(lower_bounds) > 1 and abs(lower_bounds[-1] - lower_bounds[-2]) < tol
    return Fit(q, lower_bounds, len(lower_bounds), converged)


def _log_gammas(values: Floats) -> float:
    return sum(map(math.lgamma, values))
