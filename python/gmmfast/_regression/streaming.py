"""Regression on a stream. One pass is all that a fit or a score takes."""

import operator
from typing import Any

import numpy as np

from .. import _native
from .._common.arrays import as_finite
from .._common.estimator import Estimator
from .._streams.reduction import Chunk, Reduced
from .._streams.stream import Stream
from .summary import RegressionSummary, as_targets


def summarise(stream: Stream) -> Reduced:
    """Reduce all chunks to one RegressionSummary."""
    return stream.reduce(_summary, operator.add)


def explained_share(stream: Stream, model: Estimator) -> tuple[float, int]:
    """Return R² of the model's predictions, and the number of rows."""
    reduced = stream.measure(model, _targets_and_misses, operator.add)
    summary = reduced.value
    scatter = summary.residuals + (summary.projections**2).sum(axis=0)
    variances, miss_variances = np.split(scatter / summary.total_weight, 2)
    biases = np.split(summary.means[1:], 2)[1]
    # Two rows with the same variance and the same mean squared miss have the same R².
    targets = np.outer([1, -1], np.sqrt(variances))
    predictions = targets - np.sqrt(miss_variances + biases**2)
    return _native.core.explained_share(targets, predictions, None), reduced.n_rows


def _summary(chunk: Chunk) -> RegressionSummary:
    return RegressionSummary.of(chunk.rows, chunk.y, chunk.weights, chunk.n_threads)


def _targets_and_misses(model: Any, chunk: Chunk) -> RegressionSummary:
    """Summarise them as the targets of a regression on nothing, for their means and scatter."""
    n_samples = len(chunk.rows)
    targets = as_finite(as_targets(chunk.y, n_samples), "y").reshape(n_samples, -1)
    predictions = model.predict(chunk.rows).reshape(n_samples, -1)
    if targets.shape != predictions.shape:
        raise ValueError(
            f"y has {targets.shape[1]} targets, but the model has {predictions.shape[1]}."
        )
    both = np.hstack([targets, targets - predictions])
    return RegressionSummary.of(np.zeros((n_samples, 1)), both, chunk.weights, chunk.n_threads)
