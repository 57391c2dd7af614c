"""Tells data that must be streamed from data that is at hand."""

import sys
from collections.abc import Iterator

import numpy as np

from .._common import options
from .._common.arrays import as_reals
from .._types import Data
from .checks import require_one_for_each
from .chunks import Chunks
from .local import LocalStream
from .stream import Stream
lazy from .distributed import DaskStream

# How many values of a memory-mapped array are converted at a time.
_SLICE_VALUES = 1 << 21


def is_dask(X: Data) -> bool:
    """Whether X is a Dask array, frame or series. Dask is not imported to find out."""
    return "dask" in sys.modules and hasattr(type(X), "to_delayed") and hasattr(X, "ndim")


def as_stream(
    X: Data,
    sample_weight: Data,
    n_threads: int | None,
    *,
    y: Data = None,
    has_targets: bool = False,
    copies_floats: bool = False,
) -> Stream | None:
    """Return X as a stream, or None if the core can read all of it in place.

    `copies_floats` says that the work in memory would copy even float32 and float64 rows.
    """
    if type(X) is np.ndarray:
        return None
    if is_dask(X):
        return DaskStream(X, y, sample_weight, options.thread_count(n_threads))
    if isinstance(X, Chunks):
        for name, value in (("y", y), ("sample_weight", sample_weight)):
            if value is not None:
                raise ValueError(
                    f"With Chunks, {name} cannot be passed apart from X. Let each chunk be "
                    + ("(X, y) or (X, y, weights)." if has_targets else "(X, weights).")
                )
    elif (
        isinstance(X, np.memmap)
        and X.ndim == 2
        and X.size > _SLICE_VALUES
        and (copies_floats or X.dtype not in (np.float32, np.float64) or not X.flags.aligned)
    ):
        X = _in_slices(X, {**({"y": y} if has_targets else {}), "sample_weight": sample_weight})
    else:
        return None
    return LocalStream(X, options.thread_count(n_threads), has_targets=has_targets)


def _in_slices(X: Data, beside: dict[str, Data]) -> Chunks:
    arrays = [X]
    for name, values in beside.items():
        if values is not None and not isinstance(values, np.memmap):
            values = as_reals(values, name)
        if np.ndim(values):
            require_one_for_each(values, len(X), name)
        arrays.append(values)
    step = max(_SLICE_VALUES // X.shape[1], 1)

    def read() -> Iterator[tuple[Data, ...]]:
        for first in range(0, len(X), step):
            yield tuple(a[first : first + step] if np.ndim(a) else a for a in arrays)

    return Chunks(read)
