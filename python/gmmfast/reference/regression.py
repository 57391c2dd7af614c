"""Bayesian linear regression: y = X v + noise, v ~ N(0, I / lambda), noise ~ N(0, 1 / alpha).

The names are scikit-learn's: `alpha` is the noise's precision, and `lambda_` the weights'.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Problem:
    """Centred rows, each times the root of its weight, that count as `n` observations."""

    X: Floats
    y: Floats
    n: float
    X_mean: Floats
    y_mean: float


@dataclass(frozen=True)
class Hyperpriors:
    """The shape (1) and rate (2) of the Gamma prior on each precision."""

    alpha_1: float = 0.0
    alpha_2: float = 0.0
    lambda_1: float = 0.0
    lambda_2: float = 0.0


FLAT = Hyperpriors()


@dataclass(frozen=True)
class Fit:
    """The result of `fit`. `scores` is the objective at the start and after each update."""

    coef: Floats
    intercept: float
    sigma: Floats
    alpha: float
    lambda_: float
    scores: list[float]


def prepare(
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    fit_intercept: bool = True,
    count_intercept: bool = True,
) -> Problem:
    """Centre and weight the rows. With `count_intercept`, centring uses up one observation."""
    X, y = np.asarray(X, dtype=np.float64), np.asarray(y, dtype=np.float64)
    w = np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
    X_mean = w @ X / w.sum() if fit_intercept else np.zeros(X.shape[1])
    y_mean = float(w @ y / w.sum()) if fit_intercept else 0.0
    n = float(w.sum()) - (fit_intercept and count_intercept)
    return Problem(np.sqrt(w)[:, None] * (X - X_mean), np.sqrt(w) * (y - y_mean), n, X_mean, y_mean)


def posterior(problem: Problem, alpha: float, lambda_: float) -> tuple[Floats, Floats]:
    """The E-step: the weights' posterior mean, (D,), and covariance, (D, D)."""
    X = problem.X
    covariance = np.linalg.inv(lambda_ * np.eye(X.shape[1]) + alpha * X.T @ X).astype(np.float64)
    return alpha * covariance @ X.T @ problem.y, covariance


def objective(problem: Problem, alpha: float, lambda_: float, priors: Hyperpriors = FLAT) -> float:
    """The log evidence ln p(y | alpha, lambda), plus the hyperpriors' terms."""
    mean, covariance = posterior(problem, alpha, lambda_)
    misfit = alpha * np.sum((problem.y - problem.X @ mean) ** 2) + lambda_ * mean @ mean
    log_shrinkage = np.linalg.slogdet(lambda_ * covariance)[1]
    return float(
        (problem.n * np.log(alpha / (2 * np.pi)) + log_shrinkage - misfit) / 2
        + (priors.alpha_1 * np.log(alpha) - priors.alpha_2 * alpha)
        + (priors.lambda_1 * np.log(lambda_) - priors.lambda_2 * lambda_)
    )


def em_update(
    problem: Problem, alpha: float, lambda_: float, priors: Hyperpriors = FLAT
) -> tuple[float, float]:
    """One EM step. Each trace is what the weights' uncertainty adds to an expected square."""
    X = problem.X
    mean, covariance = posterior(problem, alpha, lambda_)
    expected_error = np.sum((problem.y - X @ mean) ** 2) + np.trace(X.T @ X @ covariance)
    expected_norm = mean @ mean + np.trace(covariance)
    return (
        float((problem.n + 2 * priors.alpha_1) / (expected_error + 2 * priors.alpha_2)),
        float((X.shape[1] + 2 * priors.lambda_1) / (expected_norm + 2 * priors.lambda_2)),
    )


def mackay_update(
    problem: Problem, alpha: float, lambda_: float, priors: Hyperpriors = FLAT
) -> tuple[float, float]:
    """MacKay's step, with the same fixed points, from how many weights the data determines."""
    X = problem.X
    mean, covariance = posterior(problem, alpha, lambda_)
    determined = alpha * np.trace(X.T @ X @ covariance)
    error = np.sum((problem.y - X @ mean) ** 2)
    return (
        float((problem.n - determined + 2 * priors.alpha_1) / (error + 2 * priors.alpha_2)),
        float((determined + 2 * priors.lambda_1) / (mean @ mean + 2 * priors.lambda_2)),
    )


def fit(
    problem: Problem,
    alpha: float,
    lambda_: float,
    *,
    algorithm: str = "em",
    priors: Hyperpriors = FLAT,
    tol: float = 1e-3,
    max_iter: int = 300,
) -> Fit:
    """Update the precisions from the given start, by "em" or "mackay".

    Stops once the mean's summed absolute change from one E-step to the next is below `tol`.
    """
    update = {"em": em_update, "mackay": mackay_update}[algorithm]
    scores = [objective(problem, alpha, lambda_, priors)]
    previous_mean = np.full(problem.X.shape[1], np.inf)
    for _ in range(max_iter):
        mean, _covariance = posterior(problem, alpha, lambda_)
        alpha, lambda_ = update(problem, alpha, lambda_, priors)
        scores.append(objective(problem, alpha, lambda_, priors))
        if np.abs(mean - previous_mean).sum() < tol:
            break
        previous_mean = mean
    mean, covariance = posterior(problem, alpha, lambda_)
    intercept = float(problem.y_mean - problem.X_mean @ mean)
    return Fit(mean, intercept, covariance, alpha, lambda_, scores)


def predict(problem: Problem, fitted: Fit, X: ArrayLike) -> tuple[Floats, Floats]:
    """The predictive mean and standard deviation of each row, both (N,)."""
    centred = np.asarray(X, dtype=np.float64) - problem.X_mean
    variance = np.sum(centred @ fitted.sigma * centred, axis=1) + 1 / fitted.alpha
    return problem.y_mean + centred @ fitted.coef, np.sqrt(variance)
