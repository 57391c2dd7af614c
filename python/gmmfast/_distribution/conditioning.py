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
    if layout.covariance_type == "diag":
        return covariances[:, kept]
    return _across(covariances, kept, kept)


def slopes(
    layout: Layout, covariances: Doubles, given: list[int], rest: list[int], factors: Doubles
) -> Doubles | None:
    """Return how each component's mean in `rest` moves with `given`, or None if it does not.

    `factors` are the Cholesky factors of the precisions of the marginal in `given`.
    """
    if layout.covariance_type in ("diag", "spherical"):
        return None
    return _across(covariances, given, rest) @ factors @ factors.swapaxes(-1, -2)


def conditional_variances(
    layout: Layout, covariances: Doubles, given: list[int], rest: list[int], factors: Doubles
) -> Doubles:
    """Return the variances in `rest`, (n_components, len(rest)). `factors` are as for `slopes`."""
    if layout.covariance_type == "spherical":
        variances = covariances[:, None]
    elif layout.covariance_type == "diag":
        variances = covariances[:, rest]
    else:
        explained = np.square(_across(covariances, given, rest) @ factors).sum(axis=-1)
        variances = np.maximum(covariances[..., rest, rest] - explained, 0)
    return np.full((layout.n_components, len(rest)), variances)


def conditional_covariances(
    layout: Layout, covariances: Doubles, given: list[int], rest: list[int]
) -> Doubles:
    if layout.covariance_type in ("diag", "spherical"):
        return marginal_covariances(layout, covariances, rest)
    # With the given columns first, the factor's last block is the Schur complement's factor,
    # which keeps the result positive definite where a subtraction might not.
    lower = np.linalg.cholesky(marginal_covariances(layout, covariances, given + rest))
    last = lower[..., len(given) :, len(given) :]
    product: Doubles = last @ last.swapaxes(-1, -2)
    return product


def _across(covariances: Doubles, given: list[int], rest: list[int]) -> Doubles:
    return covariances.take(rest, axis=-2).take(given, axis=-1)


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
