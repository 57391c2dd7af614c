"""Gets the numbers out of lists, frames and tensors, and says what is wrong with anything else."""

import numbers
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import Data, Numbers

_FLOAT32 = np.dtype(np.float32)
_FLOAT64 = np.dtype(np.float64)
_REAL_KINDS = "biuf"
_TEXT_KINDS = "UST"
_KIND_NAMES = {"M": "dates", "m": "time spans"}


def as_numbers(values: Data, name: str) -> Numbers:
    """Return float32, float64 or integer values of any shape, copying only to change the dtype."""
    array = values if type(values) is np.ndarray else unwrapped(values, name)
    dtype = array.dtype
    if dtype in (_FLOAT64, _FLOAT32) and array.flags.aligned:
        return array
    if dtype.kind in "biu" and dtype.isnative and array.flags.aligned:
        # Not a view of booleans: Pillow stores True as 255.
        return array.astype(np.uint8) if dtype.kind == "b" else array
    if dtype.kind == "O":
        _require_numbers(array, name)
    elif dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    elif dtype.kind in _TEXT_KINDS:
        # One word among lists of numbers has made NumPy turn them all into text.
        _require_numbers(np.asarray(values, dtype=object), name)
    elif dtype.kind not in _REAL_KINDS:
        what = _KIND_NAMES.get(dtype.kind, f"values of dtype {dtype}")
        raise ValueError(f"{name} must hold real numbers, but holds {what}.")
    try:
        return array.astype(_FLOAT32 if dtype.type is np.float32 else _FLOAT64)
    except OverflowError:
        raise ValueError(f"{name} has a number that is too large for float64.") from None


def unwrapped(values: Data, name: str) -> NDArray[Any]:
    """Return an array of any dtype."""
    if hasattr(type(values), "toarray"):
        raise TypeError(f"{name} is sparse, but dense data is required. Use {name}.toarray().")
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(values, pandas.DataFrame | pandas.Series):
        return _from_pandas(values, name)
    if polars and isinstance(values, polars.DataFrame):
        # polars would turn dates into numbers without a word.
        for column, dtype in values.schema.items():
            if not (dtype.is_numeric() or dtype in (polars.Boolean, polars.Null)):
                raise ValueError(f"Column {column!r} of {name} must hold numbers, but is {dtype}.")
            if dtype == polars.Boolean and values[column].null_count():
                values = values.cast({column: polars.Float64})  # Or a null would arrive as None.
    try:
        only_dlpack = hasattr(values, "__dlpack__") and not hasattr(values, "__array__")
        array = np.from_dlpack(values) if only_dlpack else np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from error
    except (BufferError, RuntimeError, TypeError) as error:
        if not hasattr(values, "__dlpack__"):
            raise
        raise TypeError(
            f"{name} is a tensor that NumPy cannot read. It must be on the CPU and not require "
            f"gradients: try {name}.detach().cpu(). It said: {error}"
        ) from error
    _require_unmasked(values, name)
    return array


def _require_unmasked(values: Data, name: str) -> None:
    masked = sys.modules.get("numpy.ma")
    if not masked:
        return
    if isinstance(values, list | tuple) and masked.MaskedArray in set(map(type, values)):
        values = masked.array(values)
    if isinstance(values, masked.MaskedArray) and masked.is_masked(values):
        raise ValueError(f"{name} has a masked entry{position_of(values.mask)}. Fill or drop it.")


def _from_pandas(table: Any, name: str) -> NDArray[Any]:
    if table.ndim == 1:
        return _from_column(table, name)
    dtypes = set(table.dtypes.tolist())
    if all(isinstance(dtype, np.dtype) and dtype.kind in _REAL_KINDS for dtype in dtypes):
        array: NDArray[Any] = table.to_numpy(dtype=_common_dtype(dtypes))
        return array
    columns = [_from_column(c, f"Column {label!r} of {name}") for label, c in table.items()]
    return np.array(columns, dtype=_common_dtype({column.dtype for column in columns})).T


def _from_column(column: Any, name: str) -> Numbers:
    """Whatever pandas calls missing becomes NaN."""
    dtype = getattr(column.dtype, "subtype", column.dtype)  # What a sparse column holds.
    if isinstance(column.dtype, np.dtype) and dtype.kind != "O":
        values = column.to_numpy()
    elif column.dtype.kind in _REAL_KINDS:
        single = dtype.kind == "f" and dtype.itemsize == 4
        values = column.to_numpy(_FLOAT32 if single else _FLOAT64, na_value=np.nan)
    else:
        values = np.where(column.isna(), np.nan, column.to_numpy(object))
    return as_numbers(values, name)


def _common_dtype(dtypes: set[np.dtype[Any]]) -> np.dtype[Any]:
    return next(iter(dtypes)) if len(dtypes) == 1 else _FLOAT64


def _require_numbers(array: NDArray[Any], name: str) -> None:
    # NumPy alone would read the text "1.5" as a number and None as NaN.
    def is_real(kind: type) -> bool:
        if issubclass(kind, np.timedelta64):
            return False
        if issubclass(kind, numbers.Complex):
            return issubclass(kind, numbers.Real)
        return issubclass(kind, numbers.Number | np.bool_)

    wrong = {kind for kind in set(map(type, array.flat)) if not is_real(kind)}
    if wrong:
        found = np.array([type(value) in wrong for value in array.flat]).reshape(array.shape)
        # One word makes a CSV reader keep a whole column as text. That word is the one to show.
        for position in np.flatnonzero(found):
            if not _reads_as_number(array.flat[position]):
                found.flat[:position] = False
                break
        value = array[found][0]
        what = "text" if isinstance(value, str | bytes) else type(value).__name__
        problem = f"{name} must hold real numbers, but has {what} {value!r:.40}{position_of(found)}"
        if isinstance(value, dict | list | set | tuple):
            raise TypeError(
                f"{problem}. The argument must be neither a string nor a collection of numbers."
            )
        raise ValueError(f"{problem}.")


def _reads_as_number(value: Any) -> bool:
    try:
        float(value)
    except TypeError, ValueError:
        return False
    return str(value).isascii()


def position_of(found: NDArray[np.bool_]) -> str:
    """Return the words that locate the first True, for a message."""
    if found.ndim == 0:
        return ""
    index = [int(i) for i in np.unravel_index(np.argmax(found), found.shape)]
    if len(index) == 2:
        return f" at row {index[0]}, column {index[1]}"
    return f" at row {index[0]}" if len(index) == 1 else f" at index {tuple(index)}"
