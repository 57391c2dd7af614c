"""The posterior covariance of a regression's weights, built only when it is first needed."""

from typing import Any

import numpy as np

from .. import _native
from .._types import Doubles, Floats
from .summary import RegressionSummary

# Predictive variances go with 1 / noise. Beyond these precisions they may leave float32's range.
_SINGLE_NOISE = 1e-20, 1e20


class WeightCovariance:
    """Holds a factor of each target's covariance, and the dense matrices once somebody asks.

    Predictions use the factors, which are small for wide data and stay accurate for
    ill-conditioned data, unless the dense matrices have been changed since they were handed out.
    """

    def __init__(
        self, summary: RegressionSummary, fit_intercept: bool, noise: Doubles, weights: Doubles
    ) -> None:
        self._summary = summary
        self._fit_intercept = fit_intercept
        self._precisions = list(zip(noise.tolist(), weights.tolist(), strict=True))
        self._factors: dict[tuple[int, str], Floats] = {}
        self._handed_out: Floats | None = None
        self._as_built: Floats | None = None

    def dense(self, n_threads: int) -> Floats:
        """Return ``sigma_``: the same writable array every time."""
        if self._handed_out is None:
            matrices = [
                _native.core.dense_covariance(
                    *self.factor(target, np.float64, n_threads), n_threads
                )
                for target in range(len(self._precisions))
            ]
            built = matrices[0] if self._summary.flat else np.stack(matrices)
            self._as_built = _native.core.in_precision(
                built, self._summary.dtype, "covariances in sigma_"
            )
            self._handed_out = self._as_built.copy()
        return self._handed_out

    def is_edited(self) -> bool:
        if self._handed_out is None or self._as_built is None:
            return False
        return not np.array_equal(self._handed_out, self._as_built)

    def factor(self, target: int, dtype: Any, n_threads: int) -> tuple[str, Floats, float]:
        """Return the core's name for a target's factor, the factor, and the weights' precision."""
        noise, weights = self._precisions[target]
        key = target, np.dtype(dtype).char
        if key not in self._factors:
            factor = _native.core.weight_covariance_factor(
                self._summary.parts(), self._fit_intercept, noise, weights, n_threads
            )
            # A reduction is subtracted from the prior, which leaves too few of float32's digits.
            is_root = len(factor) == self._summary.n_features
            rounds = is_root and _SINGLE_NOISE[0] < noise < _SINGLE_NOISE[1]
            self._factors[key] = factor.astype(dtype, copy=False) if rounds else factor
        matrix = self._factors[key]
        return "root" if len(matrix) == self._summary.n_features else "reduction", matrix, weights

    def __getstate__(self) -> dict[str, Any]:
        # What can be built again stays out of a pickle.
        unbuilt = {} if self.is_edited() else {"_handed_out": None, "_as_built": None}
        return {**vars(self), "_factors": {}, **unbuilt}
