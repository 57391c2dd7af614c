"""The algebra of a mixture's columns: marginals, conditionals and overall moments.

All of it is work for each component. Work for each row is the core's.
"""

import numpy as np

from .._common.parameters import Layout
from .._types import Doubles


def others(given: list[int], n_features: int) -> list[int]:
    """Return the columns that are not given, in their own order."""
    rest = sorted(set(range(n_features)) - set(given))
    if not rest:
        raise ValueError("columns names every column, which leaves none to predict.")
    return rest


def marginal_covariances(layout: Layout, covariances: Doubles, kept: list[int]) -> Doubles:
    if layout.covariance_type == "spherical":
        return covariances
    chosen = covariances[..., kept]
    return chosen if layout.covariance_type == "diag" else chosen[..., kept, :]


def conditional_components(
    layout: Layout, means: Doubles, covariances: Doubles, given: list[int], values: Doubles
) -> tuple[Doubles, Doubles]:
    """Return each component's mean and covariance in the other columns."""
    rest, n = others(given, layout.n_features), len(given)
    if layout.covariance_type in ("diag", "spherical"):
        return means[:, rest], marginal_covariances(layout, covariances, rest)
    # With the given columns first, the factor's last block is the Schur complement's factor,
    # which keeps the result positive definite where a subtraction might not.
    lower = np.linalg.cholesky(marginal_covariances(layout, covariances, given + rest))
    leading = np.broadcast_to(lower[..., :n, :n], (len(means), n, n))
    whitened = np.linalg.solve(leading, (values - means[:, given])[..., None])
    last = lower[..., n:, n:]
    return means[:, rest] + (lower[..., n:, :n] @ whitened)[..., 0], last @ last.swapaxes(-1, -2)


def overall_mean(weights: Doubles, means: Doubles) -> Doubles:
    mean: Doubles = weights @ means / weights.sum()
    return mean


def overall_covariance(
    layout: Layout, weights: Doubles, means: Doubles, covariances: Doubles
) -> Doubles:
    """Return the mean covariance plus the covariance of the means."""
    shares = weights / weights.sum()
    gaps = (means - overall_mean(weights, means)) * np.sqrt(shares)[:, None]
    tied = layout.covariance_type == "tied"
    within = covariances if tied else np.tensordot(shares, covariances, axes=1)
    if within.ndim < 2:
        within = within * np.eye(layout.n_features)
    total: Doubles = within + gaps.T @ gaps
    return total
