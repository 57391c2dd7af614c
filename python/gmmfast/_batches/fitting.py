"""One native call that fits a model to each of many datasets."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
lazy from tqdm.auto import tqdm

from .. import _native
from .._common import options
from .._kmeans import KMeans
from .._mixtures.fitting import MixtureFitter
from .._streams.sources import is_dask
from .._types import Data
from .batch import Batch
from .datasets import Datasets, label_dtype
from .stacked_results import StackedResults, warn_of
lazy from .distributed import fit_dask_batch


def fit_batch(
    estimator: MixtureFitter | KMeans, datasets: Data, sample_weight: Data = None
) -> Batch:
    """Fit a copy of `estimator` to each dataset, on all cores.

    A dataset that cannot be fitted is marked in ``ok_`` and ``errors_``, and one warning sums up.

    Parameters
    ----------
    estimator : GaussianMixture, BayesianGaussianMixture or KMeans
        The template; it is not changed. Its starts (``means_init``, ``init`` and so on) are one
        for all, or stacked along one more axis.
    datasets : array, sequence or mapping
        A (n_datasets, n_samples, n_features) or (n_datasets, n_samples) array, or datasets of any
        sizes. A 1-D dataset is one column.
    sample_weight : optional
        (n_samples,) for all, or shaped like the datasets without their columns.
    """
    if not isinstance(estimator, MixtureFitter | KMeans):
        raise TypeError(
            "estimator must be gmmfast's GaussianMixture, BayesianGaussianMixture or KMeans, "
            f"but is {estimator!r:.80}."
        )
    if is_dask(datasets):
        results = fit_dask_batch(estimator, datasets, sample_weight)
    else:
        results = fit_each(estimator, datasets, sample_weight)
    batch = Batch(estimator, results)
    warn_of(batch.errors_, len(batch), batch.keys_, batch._concerns())
    return batch


def fit_each(
    template: MixtureFitter | KMeans, datasets: Data, sample_weight: Data
) -> StackedResults:
    """Fit datasets that are in memory."""
    data = Datasets(datasets, sample_weight)
    if isinstance(template, KMeans):
        return _fit_kmeans(template, data)
    return fit_mixtures([template], data)


def fit_mixtures(
    candidates: Sequence[MixtureFitter], data: Datasets, selection: dict[str, Any] | None = None
) -> StackedResults:
    """Fit every candidate to every dataset; with a `selection`, keep each dataset's winner."""
    first, d = candidates[0], data.n_features
    settings = [candidate._settings(d, data.names, len(data)) for candidate in candidates]
    shapes = [candidate._result_shapes(d) for candidate in candidates]
    arrays = _blank(
        {name: max((s[name] for s in shapes), key=math.prod) for name in shapes[0]}, len(data)
    )
    arrays["degenerate"] = np.zeros(arrays["weights"].shape, dtype=np.bool_)
    seeds = options.draw_seeds(first.random_state, len(data))
    with _progress(first.verbose, len(data) * len(candidates)) as progress:
        report = _native.core.fit_mixture_batch(
            data.rows,
            data.weights,
            settings,
            seeds,
            arrays,
            selection,
            progress,
            first._threads(),
        )
    return StackedResults(data, seeds, arrays, **report)


def _fit_kmeans(template: KMeans, data: Datasets) -> StackedResults:
    settings = template._settings(data.n_features, len(data))
    seeds = options.draw_seeds(template.random_state, len(data))
    k = settings["n_clusters"]
    if callable(template.init):
        starts = np.zeros((len(data), settings["n_init"], k, data.n_features))
        for i, rows in enumerate(data.rows):
            if len(rows) >= k and np.isfinite(rows).all():
                starts[i] = template._call_init(rows, settings | {"seed": int(seeds[i])})
        settings["centres_init"] = starts
    arrays = _blank(template._result_shapes(data.n_features), len(data))
    arrays["labels"] = data.for_each_row(-1, label_dtype(k))
    with _progress(template.verbose, len(data)) as progress:
        report = _native.core.fit_kmeans_batch(
            data.rows,
            data.weights,
            settings,
            seeds,
            arrays,
            progress,
            template._threads(),
        )
    arrays["labels"] = data.by_dataset(arrays["labels"])
    return StackedResults(data, seeds, arrays, **report)


def _blank(shapes: Mapping[str, tuple[int, ...]], count: int) -> dict[str, Any]:
    """Return stacked arrays in which every fit has failed."""
    arrays = {name: np.full((count, *shape), np.nan) for name, shape in shapes.items()}
    return {**arrays, "converged": np.zeros(count, dtype=np.bool_)}


@contextlib.contextmanager
def _progress(verbose: int, total: int) -> Iterator[Callable[[int], object] | None]:
    if not options.verbosity(verbose):
        yield None
        return
    with tqdm(total=total, unit="fit") as bar:
        yield lambda finished: bar.update(finished - bar.n)
        bar.update(total - bar.n)
