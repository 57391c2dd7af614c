"""What a fitted mixture estimator can do, however it was fitted."""

import functools
import math
import operator
from typing import Any

import numpy as np

from .. import _native
from .._common import options
from .._common.arrays import as_reals, as_weights
from .._common.estimator import Estimator
from .._common.parameters import Layout
from .._distribution import sampling
from .._distribution.mixture import Mixture
from .._streams.checks import require_total, require_usable
from .._streams.gaps import informative_weight
from .._streams.reduction import Chunk
from .._streams.sources import as_stream
from .._streams.stream import Stream
from .._types import Data, Doubles, Floats, Integers, RandomSource

# What the core's output "totals" holds, in order.
TOTALS = ("log_likelihood", "total_weight", "bic", "aic", "icl")


class MixtureEstimator(Estimator):
    """Every method reads the fitted attributes afresh, so users may assign or edit them."""

    _estimator_type = "density_estimator"
    _locations = "means_"

    covariance_type: str
    random_state: RandomSource
    weights_: Floats
    means_: Floats
    covariances_: Floats
    precisions_: Floats
    precisions_cholesky_: Floats

    @property
    def mixture_(self) -> Mixture:
        """A snapshot of the fit, as an immutable distribution."""
        layout, weights, means, factors = self._stored("precisions_cholesky_")
        return Mixture._trusted(
            layout.covariance_type,
            getattr(self, "feature_names_in_", None),
            weights=weights,
            means=means,
            covariances=self._stored("covariances_")[3],
            precisions_cholesky=_native.core.refactor_as_upper(*layout, factors, 0),
        )

    def predict(self, X: Data) -> Integers:
        """Return each row's likeliest component, (n_samples,)."""
        labels: Integers = self._score(X, "label")
        return labels

    def predict_proba(self, X: Data) -> Floats:
        """Return each component's probability for each row, (n_samples, n_components)."""
        responsibilities: Floats = self._score(X, "responsibilities")
        return responsibilities

    def score_samples(self, X: Data) -> Floats:
        """Return each row's log density, (n_samples,)."""
        log_density: Floats = self._score(X, "log_density")
        return log_density

    def score(self, X: Data, y: object = None, sample_weight: Data = None) -> float:
        """Return the mean log density of the rows."""
        log_likelihood, total_weight = self._score(X, "totals", sample_weight)[:2]
        return float(log_likelihood / total_weight)

    def sample(self, n_samples: int = 1) -> tuple[Doubles, Integers]:
        """Draw rows, grouped by component. Return them and their components."""
        layout, weights, means, covariances = self._stored("covariances_")
        return sampling.draw(
            layout.covariance_type,
            weights,
            means,
            covariances,
            options.integer(n_samples, "n_samples", 1),
            self.random_state,
            shuffle=False,
            n_threads=self._threads(),
        )

    def _stored(self, spread: str) -> tuple[Layout, Floats, Floats, Floats]:
        """Return the layout, the weights, the means and the attribute named by `spread`."""
        self._require_fitted()
        weights = as_reals(self.weights_, "weights_")
        means = as_reals(self.means_, "means_")
        values = as_reals(getattr(self, spread), spread)
        kind = options.choice(self.covariance_type, "covariance_type", options.COVARIANCE_TYPES)
        if means.ndim != 2 or weights.shape != means.shape[:1]:
            raise ValueError(
                "weights_ and means_ should have the shapes (n_components,) and "
                f"(n_components, n_features), but have {weights.shape} and {means.shape}."
            )
        layout = Layout(kind, *means.shape)
        shape = layout.covariances_shape
        if values.shape != shape and not (
            layout.n_features == 1 and values.size == math.prod(shape)
        ):
            raise ValueError(
                f"{spread} should have the shape {shape} for covariance_type={kind!r}, "
                f"but has {values.shape}."
            )
        return layout, weights, means, values.reshape(shape)

    def _log_weights(self, fitted: Any) -> Doubles | None:
        """Return what replaces the log weights, from the attributes of a model or of a batch."""
        return None

    def _missing(self) -> str | None:
        """Return the checked option that says what NaN means, if the estimator has one."""
        return None

    def _marginalizes(self) -> bool:
        return self._missing() == "marginalize"

    def _score(
        self, X: Data, output: str, sample_weight: Data = None, n_parameters: int = 0
    ) -> Any:
        layout, weights, means, factors = self._stored("precisions_cholesky_")
        if stream := as_stream(X, sample_weight, self.n_threads):
            return self._score_stream(stream, output, n_parameters)
        rows = self._rows_like_fit(X, layout.n_features)
        return _native.core.score(
            layout.covariance_type,
            weights,
            means,
            factors,
            self._log_weights(self),
            rows,
            as_weights(sample_weight, len(rows)),
            output,
            self._missing(),
            n_parameters,
            self._threads(),
        )

    def _score_stream(self, stream: Stream, output: str, n_parameters: int) -> Any:
        if output != "totals":
            return stream.map_rows(self, functools.partial(MixtureEstimator._score, output=output))
        totals = dict(zip(TOTALS, stream.measure(self, _totals, operator.add).value, strict=True))
        require_total(totals["total_weight"])
        # Without parameters, the ICL is -2 times the completed log-likelihood, so it adds up.
        return _native.core.score_summary(
            totals["log_likelihood"], totals["icl"] / -2, totals["total_weight"], n_parameters
        )


def _totals(model: MixtureEstimator, chunk: Chunk) -> Any:
    if model._marginalizes() and informative_weight(chunk.rows, chunk.weights) == 0:
        # The core would refuse to score nothing, but other chunks may have more.
        require_usable(chunk.rows, chunk.weights, chunk.n_threads, model._missing())
        return np.zeros(len(TOTALS))
    return model._score(chunk.rows, "totals", chunk.weights)
