"""The algebra of a mixture's columns: marginals, conditionals and overall moments.

All of it is work for each component. Work for each row is the core's.
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from .._common.parameters import Layout
from .._types import Doubles, Names

Columns: TypeAlias = int | str | slice | Iterable[int | str]


def positions(columns: Any, n_features: int, names: Names | None) -> list[int]:
    """Return the distinct positions of columns that are given by position or by name."""
    if isinstance(columns, slice):
        columns = range(n_features)[columns]
    try:
        listed = [columns] if isinstance(columns, str) else list(columns)
    except TypeError:
        listed = [columns]
    found = [_position(column, n_features, names) for column in listed]
    if not found:
        raise ValueError("columns must name at least one column.")
    if len(set(found)) < len(found):
        raise ValueError(f"columns must be distinct, but is {listed!r}.")
    return found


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


def _position(column: Any, n_features: int, names: Names | None) -> int:
    if isinstance(column, str):
        if names is None:
            raise ValueError(f"columns has the name {column!r}, but the mixture has no names.")
        matches = [j for j, name in enumerate(names) if name == column]
        if len(matches) != 1:
            problem = "appears more than once in" if matches else "is not among"
            raise ValueError(f"columns has {column!r}, which {problem} {list(names)!r:.200}.")
        return matches[0]
    if not isinstance(column, int | np.integer) or isinstance(column, bool):
        raise TypeError(f"columns must hold positions or names, but has {column!r}.")
    if not -n_features <= column < n_features:
        raise ValueError(f"columns has {column}, but the mixture has {n_features} features.")
    return int(column) % n_features
