"""Turns what users pass as data into arrays that the core can read in place.

NaN and infinity in the rows are found by the core, during its first pass.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._types import Data, Doubles, Floats, Numbers
from .reading import as_numbers, position_of

_MOST_COPIED_BYTES = 1 << 30


def as_reals(values: Data, name: str) -> Floats:
    """Return float32 or float64 values of any shape, copying only to change the dtype."""
    array: NDArray[Any] = as_numbers(values, name)
    return array if array.dtype.kind == "f" else array.astype(np.float64)


def as_finite(values: Data, name: str) -> Doubles:
    """Return a parameter as a new C-ordered array of finite float64 values."""
    array = np.array(as_numbers(values, name), dtype=np.float64, order="C")
    if not _native.core.is_finite(array):
        raise ValueError(f"{name} contains NaN or infinity{position_of(~np.isfinite(array))}.")
    return array


def as_rows(X: Data, name: str = "X", n_threads: int = 1) -> Floats:
    """Return (n_samples, n_features) floats, with at least one of each."""
    return in_floats(as_stored_rows(X, name), n_threads)


def in_floats(rows: NDArray[Any], n_threads: int) -> Floats:
    """Return what `as_stored_rows` gave, with integers converted to float64."""
    return rows if rows.dtype.kind == "f" else _native.core.compacted(rows, n_threads)


def without_skips(rows: Floats, n_threads: int) -> Floats:
    """Return rows to be read many times: a copy, if the view skips values and is not huge.

    Memory is read in whole cache lines, so each pass over such a view costs twice as much or more.
    """
    skips = min(map(abs, rows.strides)) > rows.itemsize and min(rows.shape) > 1
    return (
        _native.core.compacted(rows, n_threads)
        if skips and rows.nbytes <= _MOST_COPIED_BYTES
        else rows
    )


def as_stored_rows(X: Data, name: str = "X") -> Numbers:
    """Like `as_rows`, for the calls of the core that read integers in place."""
    rows = as_numbers(X, name)
    if rows.ndim != 2:
        advice = (
            " Reshape your data with .reshape(-1, 1) if it is one feature, or .reshape(1, -1) if "
            "it is one sample."
        )
        raise ValueError(
            f"Expected a 2D array for {name}, got a {rows.ndim}D array of shape {rows.shape}."
            + (advice if rows.ndim < 2 else "")
        )
    if rows.size == 0:
        what = "no rows: 0 sample(s)" if len(rows) == 0 else "no columns: 0 feature(s)"
        raise ValueError(
            f"{name} has {what} (shape={rows.shape}) while a minimum of 1 is required."
        )
    return rows


def as_weights(sample_weight: Data, n_samples: int) -> Doubles | None:
    """Return one float64 weight for each row. The core checks their values."""
    if sample_weight is None:
        return None
    weights = as_reals(sample_weight, "sample_weight")
    if weights.ndim == 0:
        weights = np.full(n_samples, weights)
    if weights.shape != (n_samples,):
        raise ValueError(
            f"sample_weight must have one value for each row, shape ({n_samples},), "
            f"but has shape {weights.shape}."
        )
    return np.ascontiguousarray(weights, dtype=np.float64)
