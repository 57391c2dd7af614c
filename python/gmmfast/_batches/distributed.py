"""fit_batch over a Dask array: each block of datasets is fitted where it lies."""

import copy
from typing import Any

import dask
import dask.array as da
import numpy as np

from .._common import options
from .._common.arrays import as_reals
from .._kmeans import KMeans
from .._mixtures.fitting import MixtureFitter
from .._streams.distributed import opaque, partitions
from .._types import Data
from .datasets import require_stack
from .fitting import fit_each
from .stacked_results import StackedResults, stacked_starts


def fit_dask_batch(
    estimator: MixtureFitter | KMeans, datasets: Data, sample_weight: Data = None
) -> StackedResults:
    """Fit a copy of `estimator` to each dataset of a Dask array. Only the fits travel."""
    if not isinstance(datasets, da.Array):
        raise TypeError("Of Dask's collections, datasets can only be an array, not a frame.")
    if np.isnan(datasets.shape).any():
        datasets = datasets.copy().compute_chunk_sizes()
    require_stack(datasets.shape)
    count, n_features = len(datasets), datasets.shape[2] if datasets.ndim == 3 else 1
    # Bad arguments are refused before any work is sent.
    if isinstance(estimator, KMeans):
        estimator._settings(n_features, count)
    else:
        estimator._settings(n_features, None, count)
    weights = _checked_weights(sample_weight, datasets.shape[:2])
    shared = dask.delayed(weights) if np.ndim(weights) < 2 else None

    task, fits, first = dask.delayed(_fit_block), [], 0
    for block, size in zip(partitions(datasets), datasets.chunks[0], strict=True):
        span = slice(first, first := first + size)
        if size:
            template = opaque(_template_for(estimator, span, n_features))
            fits.append(task(template, block, weights[span] if shared is None else shared))
    return _concatenated(dask.compute(*fits))


def _checked_weights(sample_weight: Data, shape: tuple[int, int]) -> Data:
    if sample_weight is None:
        return None
    is_lazy = isinstance(sample_weight, da.Array)
    weights = sample_weight if is_lazy else as_reals(sample_weight, "sample_weight")
    if weights.shape not in ((), shape[1:], shape):
        raise ValueError(
            f"sample_weight should have the shape {shape[1:]} or {shape}, but has {weights.shape}."
        )
    return weights


def _template_for(estimator: MixtureFitter | KMeans, span: slice, n_features: int) -> Any:
    """Return the estimator for some of the datasets, with their share of any stacked starts."""
    changes = stacked_starts(estimator.get_params(), estimator._result_shapes(n_features), span)
    if not isinstance(estimator.random_state, int | np.integer):
        changes["random_state"] = np.random.default_rng(options.seed(estimator.random_state))
    # A warm start needs the fitted attributes too.
    return estimator._snapshot().set_params(
        n_threads=estimator.n_threads or 1, verbose=0, **changes
    )


def _fit_block(template: MixtureFitter | KMeans, block: Data, weights: Data) -> StackedResults:
    # A task that runs again must draw the same seeds.
    return fit_each(copy.deepcopy(template), block, weights)


def _concatenated(parts: tuple[StackedResults, ...]) -> StackedResults:
    whole = copy.copy(parts[0])
    for name in ("seeds", "is_single", "objectives", "n_iter"):
        setattr(whole, name, np.concatenate([getattr(part, name) for part in parts]))
    whole.arrays = {
        name: np.concatenate([part.arrays[name] for part in parts]) for name in whole.arrays
    }
    whole.errors, starts, n_fits, n_objectives = {}, [], 0, 0
    for part in parts:
        whole.errors |= {n_fits + i: message for i, message in part.errors.items()}
        starts.append(part.starts + n_objectives)
        n_fits, n_objectives = n_fits + len(part), n_objectives + len(part.objectives)
    whole.starts = np.concatenate(starts)
    return whole
