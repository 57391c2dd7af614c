"""Colour quantisation: lossy compression and segmentation of an image by k-means."""

import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._common import options
from .._types import Data, Integers, RandomSource
from .clustering import Clusterer
from .histogram import histogram_of
from .palette import assign, choose_palette, mean_squared_error, sorted_order
from .pillow import Destination, Metadata, unwrap, write_png
from .pixels import as_image, as_palette, full_scale


@dataclass(frozen=True, eq=False, repr=False)
class QuantizedImage:
    """An image as a palette and an index for each pixel. `quantize` returns one.

    Attributes
    ----------
    palette : (n_colors, n_channels), or (n_colors,) for a 2-D image
        In the image's dtype.
    indices : (height, width)
        In the smallest unsigned type that fits. This is also a segmentation of the image.
    psnr : float
        The peak signal-to-noise ratio in decibels, which is infinite if nothing visible was lost.
    """

    palette: NDArray[Any]
    indices: NDArray[np.unsignedinteger[Any]]
    psnr: float
    _white: float
    _metadata: Metadata

    @property
    def compression_ratio(self) -> float:
        """The bits of the raw pixels, over those of the palette and of tightly packed indices."""
        n_colors, n_pixels = len(self.palette), self.indices.size
        channel_bits = 1 if self.palette.dtype.kind == "b" else 8 * self.palette.itemsize
        color_bits = channel_bits * self.palette.size // n_colors
        index_bits = (n_colors - 1).bit_length()
        return n_pixels * color_bits / (n_colors * color_bits + n_pixels * index_bits)

    def reconstruct(self) -> NDArray[Any]:
        """Return ``palette[indices]``: a new array with the image's shape and dtype."""
        image: NDArray[Any] = self.palette.take(self.indices, axis=0)
        return image

    def save(self, path: Destination) -> None:
        """Write an indexed PNG to a path or a binary file. This needs Pillow.

        Transparency is kept, and so are a Pillow image's EXIF orientation and RGB colour profile.
        More than 256 colours, or values that 8 bits cannot hold exactly, raise ValueError before
        anything is written.
        """
        entries = self.palette.reshape(len(self.palette), -1)
        write_png(path, entries, self.indices, self._white, self._metadata)

    def __repr__(self) -> str:
        height, width = self.indices.shape
        return (
            f"<QuantizedImage: {width} x {height} pixels, {len(self.palette)} "
            f"{self.palette.dtype} colours, PSNR {self.psnr:.2f} dB>"
        )


def quantize(
    image: Data,
    n_colors: int | None = None,
    palette: Data = None,
    random_state: RandomSource = None,
    n_threads: int | None = None,
) -> QuantizedImage:
    """Reduce an image to a few colours, chosen by k-means to minimise the squared error.

    Parameters
    ----------
    image : array or Pillow image
        (height, width), or (height, width, channels) for grey, grey and alpha, RGB or RGBA.
        Fully transparent pixels stay so and share one colour, and opaque pixels stay opaque.
    n_colors : int
        The most colours to use. An image that has no more than this comes back unchanged.
        It may be left out if `palette` is given.
    palette : (n_colors, n_channels) array, optional
        Colours to use as they are, on the image's scale. Each pixel gets the nearest.
    random_state : int, numpy.random.RandomState or numpy.random.Generator, optional
    n_threads : int, optional
        By default the OpenMP limit in force. Results do not depend on it.

    Examples
    --------
    >>> result = quantize([[0, 2, 200], [1, 202, 204]], 2)
    >>> result.reconstruct().tolist()
    [[1, 1, 202], [1, 202, 202]]
    """
    if n_colors is None and palette is None:
        raise TypeError("quantize needs n_colors or a palette.")
    most = sys.maxsize if n_colors is None else options.integer(n_colors, "n_colors", 1)
    clusterer = Clusterer(options.seed(random_state), options.thread_count(n_threads))
    values, metadata = unwrap(image)
    array = as_image(values)
    pixels = array.reshape(array.shape[0] * array.shape[1], -1)
    entries = None if palette is None else as_palette(palette, pixels.shape[1], pixels.dtype)
    if entries is not None and len(entries) > most:
        raise ValueError(f"palette has {len(entries)} colours, but n_colors is {n_colors}.")

    histogram = histogram_of(pixels)
    colors, counts = histogram.colors, histogram.counts
    if entries is not None:
        labels = assign(colors, entries, clusterer)
    elif len(colors) <= most:
        order = sorted_order(colors)
        entries, labels = colors[order], np.argsort(order)
    else:
        entries = choose_palette(colors, counts, most, clusterer)
        entries, labels = _without_unused(entries, assign(colors, entries, clusterer))

    white = full_scale(colors)
    error = mean_squared_error(colors, counts, entries, labels)
    indices = histogram.spread(labels.astype(np.min_scalar_type(len(entries) - 1)))
    return QuantizedImage(
        entries.reshape(-1, *array.shape[2:]),
        indices.reshape(array.shape[:2]),
        20 * math.log10(white) - 10 * math.log10(error) if error else math.inf,
        white,
        metadata,
    )


def _without_unused(entries: NDArray[Any], labels: Integers) -> tuple[NDArray[Any], Integers]:
    """Drop the entries that rounding has left without a pixel."""
    used = np.zeros(len(entries), bool)
    used[labels] = True
    return (entries, labels) if used.all() else (entries[used], (np.cumsum(used) - 1)[labels])
