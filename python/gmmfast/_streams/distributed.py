"""Chunks that are the partitions of a Dask array or frame. Import it only once Dask is in use."""

import math
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .._common.arrays import as_reals
from .._common.columns import column_names
from .._common.estimator import Estimator
from .._types import Data
from .checks import require_one_for_each
from .reduction import Merge, Reduced, Work, blaming, join, rows_if_any, visit
from .stream import Bound, RowFunction, Stream, require_columns_of

# How many results one task merges.
_FAN_IN = 8


class DaskStream(Stream):
    """Each pass is one graph, so Dask can redo whatever is lost with a worker."""

    def __init__(self, X: Data, y: Data, sample_weight: Data, n_threads: int) -> None:
        # Dask already runs a task on every core.
        super().__init__(n_threads or 1)
        if X.ndim != 2:
            raise ValueError(
                f"Expected a 2D array for X, got a {X.ndim}D Dask collection. If it is one "
                "feature, reshape it with [:, None] or .to_frame()."
            )
        self._X, self._rows = X, partitions(X)
        self._y = self._beside(y, "y")
        self._weights = self._beside(sample_weight, "sample_weight")

    def map_rows(self, model: Estimator, function: RowFunction) -> Any:
        X, bound = self._X, Bound(function, self.portable(model))
        require_columns_of(model, column_names(X))
        is_array = isinstance(X, da.Array)
        dtype = as_reals(np.empty(0, X.dtype) if is_array else X._meta, "X").dtype
        nothing = bound(np.zeros((1, X.shape[1] if is_array else len(X.columns)), dtype))[:0]
        task, shared = dask.delayed(_apply), opaque(bound)
        sizes = _known_sizes(X) or [math.nan] * len(self._rows)
        blocks = [
            da.from_delayed(
                task(shared, number, part, nothing), (size, *nothing.shape[1:]), meta=nothing
            )
            for number, (part, size) in enumerate(zip(self._rows, sizes, strict=True))
        ]
        return da.concatenate(blocks)

    def _reduce(self, work: Work, merge: Merge) -> Reduced | None:
        # As a node of its own, the work and its parameters go to each worker only once.
        task, shared = dask.delayed(visit), opaque(work)
        parts = [
            task(shared, number, *part, self.n_threads)
            for number, part in enumerate(zip(self._rows, self._y, self._weights, strict=True))
        ]
        task = dask.delayed(join)
        while len(parts) > 1:
            parts = [task(merge, *parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
        reduced: Reduced | None = parts[0].compute(optimize_graph=False)
        return reduced

    def _beside(self, values: Data, name: str) -> list[Any]:
        """Divide one value, or one row of values, for each row in the way that X is divided."""
        if not dask.is_dask_collection(values):
            values = values if values is None else as_reals(values, name)
            if np.ndim(values) == 0:
                return [values] * len(self._rows)
            values = da.from_array(values, chunks=-1)
        elif not (_known_sizes(values) and _known_sizes(self._X)):
            # Cut from the same frame, most likely. If not, each chunk's own check says so.
            if len(parts := partitions(values)) == len(self._rows):
                return parts
            is_array = isinstance(values, da.Array)
            values = values.copy().compute_chunk_sizes() if is_array else values.to_dask_array(True)
        sizes = _known_sizes(self._X) or dask.compute(*map(dask.delayed(len), self._rows))
        require_one_for_each(values, sum(sizes), name)
        if values.chunks[0] == tuple(sizes):
            return partitions(values)
        # Slices, because rechunking would drop the empty partitions.
        ends = np.cumsum(sizes).tolist()
        pieces = (values[end - n : end].rechunk(-1) for n, end in zip(sizes, ends, strict=True))
        return [partitions(piece)[0] for piece in pieces]


def partitions(collection: Data) -> list[Any]:
    """Return a delayed value for each run of whole rows."""
    if not isinstance(collection, da.Array):
        return list(collection.to_delayed())
    if math.prod(collection.numblocks[1:]) == 1:
        return list(collection.to_delayed().ravel())
    task = dask.delayed(np.block)
    return [task([blocks.tolist()]) for blocks in collection.to_delayed()]


def opaque(value: object) -> Any:
    """Return a node of the graph that holds `value`, which Dask neither searches nor hashes."""
    return dask.delayed(value, pure=False, traverse=False)


def _known_sizes(collection: Data) -> tuple[int, ...] | None:
    if not isinstance(collection, da.Array) or math.isnan(collection.shape[0]):
        return None
    return tuple(collection.chunks[0])


def _apply(function: Bound, number: int, X: Data, nothing: NDArray[Any]) -> Any:
    with blaming(number):
        rows = rows_if_any(X)
        return nothing if rows is None else function(rows)
