"""The algebra of a mixture's columns: marginals, conditionals and overall moments.

All of it is work for each component. Work for each row is the core's.
"""

import contextlib

import numpy as np

from .. import _native
from .._common.parameters import Layout
from .._types import Doubles

# A column is thin if the others shrink its standard deviation by this factor.
_THIN = 30


def others(given: list[int], n_features: int) -> list[int]:
    """Return the columns that are not given, in their own order."""
    rest = sorted(set(range(n_features)) - set(given))
    if not rest:
        raise ValueError("columns names every column, which leaves none to predict.")
    return rest


def part_of(layout: Layout, values: Doubles, kept: list[int]) -> Doubles:
    """Return the entries for some columns, of an array that is shaped like the covariances."""
    if layout.covariance_type == "spherical":
        return values
    chosen = values.take(kept, axis=-1)
    return chosen if layout.covariance_type == "diag" else chosen.take(kept, axis=-2)


def marginal_factors(layout: Layout, part: Doubles, factors: Doubles, kept: list[int]) -> Doubles:
    """Return the precisions' Cholesky factors for some columns, whose covariances are `part`."""
    if layout.covariance_type in ("diag", "spherical"):
        return part_of(layout, factors, kept)
    n = len(kept)
    # Much the cheaper way for a few of many columns, unless rounding has spoilt a thin direction.
    with contextlib.suppress(ValueError):
        upper = _native.core.cholesky_from_covariances(*layout._replace(n_features=n), part, 0)
        ratios = upper.diagonal(axis1=-2, axis2=-1) * np.sqrt(part.diagonal(axis1=-2, axis2=-1))
        if ratios.max() < _THIN:
            return upper
    rest = sorted(set(range(layout.n_features)) - set(kept))
    return _native.core.conditionals(*layout, factors, kept + rest, n)[0]


class Conditionals:
    """Each component as a marginal in the `given` columns, times a conditional in the `rest`.

    All comes from the Cholesky `factors` of the precisions, as the densities do. The covariances of
    a float32 fit may have lost their thinnest directions to rounding.

    Attributes
    ----------
    given_factors, rest_factors
        The marginals' and the conditionals' `factors`.
    covariances
        The conditionals'.
    slopes : (..., len(rest), len(given)), or None if all are zero
    """

    def __init__(
        self,
        layout: Layout,
        covariances: Doubles,
        factors: Doubles,
        given: list[int],
        rest: list[int],
    ) -> None:
        self._shape = layout.n_components, len(rest)
        self.slopes: Doubles | None = None
        if layout.covariance_type in ("diag", "spherical"):
            self.given_factors = part_of(layout, factors, given)
            self.rest_factors = part_of(layout, factors, rest)
            self.covariances = part_of(layout, covariances, rest)
            return
        self.given_factors, self.rest_factors, self.covariances, self.slopes = (
            _native.core.conditionals(*layout, factors, given + rest, len(given))
        )

    def variances(self) -> Doubles:
        """Return the conditionals', (n_components, len(rest))."""
        if self.slopes is None:
            return np.full(self._shape, self.covariances.reshape(self._shape[0], -1))
        return np.full(self._shape, self.covariances.diagonal(axis1=-2, axis2=-1))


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
