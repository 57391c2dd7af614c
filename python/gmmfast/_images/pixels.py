"""Turns what users pass as an image or a palette into checked (n, n_channels) arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._common.arrays import as_finite, as_reals
from .._common.reading import position_of, unwrapped
from .._types import Data

# Beyond these, float64 cannot tell integers apart, or sums of squared differences overflow.
_LARGEST_INTEGER = 2**53
_LARGEST_FLOAT = {2: 65504.0, 4: 1e37, 8: 1e140}


def as_image(image: Data) -> NDArray[Any]:
    """Return a C-ordered (height, width) or (height, width, 1 to 4) array of finite values."""
    if isinstance(image, str | bytes) or hasattr(image, "__fspath__"):
        raise TypeError(
            "image must be an array or a Pillow image, not a file's name or contents. "
            "Open it with PIL.Image.open."
        )
    array = unwrapped(image, "image")
    if array.dtype.kind not in "biuf":
        array = as_reals(array, "image")
    if array.itemsize > 8:
        raise ValueError(f"image has dtype {array.dtype}. Convert it to float64.")
    if array.ndim not in (2, 3) or (array.ndim == 3 and not 1 <= array.shape[2] <= 4):
        channels_first = array.ndim == 3 and 1 <= len(array) <= 4
        raise ValueError(
            "image must have shape (height, width) or (height, width, channels) with 1 to 4 "
            f"channels, but has shape {array.shape}."
            + (" If channels come first, use np.moveaxis(image, 0, -1)." if channels_first else "")
        )
    if array.size == 0:
        raise ValueError(f"image has no pixels: its shape is {array.shape}.")
    _require_in_range(array, "image")
    if array.dtype.kind == "b":
        # Pillow stores True as 255, so equal values need not have equal bytes.
        array = array.view(np.uint8) != 0
    return np.require(array, array.dtype.newbyteorder("="), ["C_CONTIGUOUS", "ALIGNED"])


def as_palette(palette: Data, n_channels: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Return a new (n_colors, n_channels) array in the image's dtype."""
    values = as_finite(palette, "palette")
    entries = values[:, None] if values.ndim == 1 and n_channels == 1 else values
    if entries.ndim != 2 or entries.shape[1] != n_channels or len(entries) == 0:
        raise ValueError(
            f"palette must have shape (n_colors, {n_channels}), with the image's channels and at "
            f"least one colour, but has shape {values.shape}."
        )
    with np.errstate(invalid="ignore", over="ignore"):
        converted = entries.astype(dtype)
    lost = np.isinf(converted) if dtype.kind == "f" else converted != entries
    if lost.any():
        raise ValueError(
            f"palette has {entries[lost][0]:g}{position_of(lost)}, which the image's dtype, "
            f"{dtype}, cannot hold. Give the palette on the image's scale."
        )
    _require_in_range(converted, "palette")
    return converted


def has_alpha(colors: NDArray[Any]) -> bool:
    return colors.shape[1] in (2, 4)


def full_scale(values: NDArray[Any]) -> float:
    """Return the value that means white, or opaque. Where the dtype does not say, the values do."""
    if values.dtype.kind == "b":
        return 1
    if values.dtype.kind in "iu" and values.itemsize <= 2:
        return int(np.iinfo(values.dtype).max)
    largest = _largest_magnitude(values)
    if values.dtype.kind == "f" and (largest <= 1 or (values != np.rint(values)).any()):
        return max(largest, 1)
    return 255 if largest <= 255 else max(largest, 65535)


def _largest_magnitude(values: NDArray[Any]) -> float:
    largest: float = max(values.max().item(), -values.min().item())
    return largest


def _require_in_range(values: NDArray[Any], name: str) -> None:
    is_float = values.dtype.kind == "f"
    if not is_float and values.itemsize < 8:
        return
    limit = _LARGEST_FLOAT[values.itemsize] if is_float else _LARGEST_INTEGER
    if not _largest_magnitude(values) <= limit:
        as_finite(values, name)
        found = (values > limit) | (values < -limit)
        raise ValueError(
            f"{name} has {values[found][0]}{position_of(found)}, which is too large to compare "
            f"colours in {values.dtype}. Scale it to within ±{limit:.3g}."
        )
