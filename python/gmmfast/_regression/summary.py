"""All that a linear regression needs to know of some rows, in a form that merges."""

import dataclasses
from typing import Any

import numpy as np

from .. import _native
from .._common.arrays import as_reals, as_weights
from .._types import Data, Doubles, Floats


def as_targets(y: Data, n_samples: int) -> Floats:
    """Return (n_samples,) or (n_samples, n_targets) values. The core finds NaN and infinity."""
    if y is None:
        raise ValueError("BayesianRidge requires y to be passed, but the target y is None.")
    targets = as_reals(y, "y")
    if targets.ndim not in (1, 2) or len(targets) != n_samples or targets.size == 0:
        raise ValueError(
            f"y must have one value or one row of values for each row of X, shape ({n_samples},) "
            f"or ({n_samples}, n_targets), but has shape {targets.shape}."
        )
    return targets


@dataclasses.dataclass(frozen=True, eq=False)
class RegressionSummary:
    """The weighted, centred rows of [X y], rotated so that at most n_features of them involve X.

    ``a + b`` summarises both sets of rows together, and ``sum`` works too. The size does not grow
    once there are more rows than features.
    """

    total_weight: float
    means: Doubles  # (n_features + n_targets,)
    factor: Doubles  # (at most n_features, n_features)
    projections: Doubles  # (len(factor), n_targets)
    residuals: Doubles  # (n_targets,)
    dtype: np.dtype[Any]  # Of X, and so of the fitted arrays.
    flat: bool  # Whether y was 1-D.

    @classmethod
    def of(cls, rows: Floats, y: Data, sample_weight: Data, n_threads: int) -> RegressionSummary:
        """Summarise rows, as `as_rows` returns them, in one pass."""
        targets = as_targets(y, len(rows))
        parts = _native.core.summarise_regression(
            rows, targets.reshape(len(rows), -1), as_weights(sample_weight, len(rows)), n_threads
        )
        return cls(*parts, rows.dtype, targets.ndim == 1)

    @property
    def n_features(self) -> int:
        return int(self.factor.shape[1])

    def parts(self) -> tuple[float, Doubles, Doubles, Doubles, Doubles]:
        """Return the summary as the core takes it."""
        return self.total_weight, self.means, self.factor, self.projections, self.residuals

    def __add__(self, other: RegressionSummary) -> RegressionSummary:
        if not isinstance(other, RegressionSummary):
            return NotImplemented
        parts = _native.core.merge_regression_summaries(self.parts(), other.parts())
        return RegressionSummary(*parts, np.promote_types(self.dtype, other.dtype), self.flat)

    def __radd__(self, other: int) -> RegressionSummary:
        return self if other == 0 else NotImplemented
