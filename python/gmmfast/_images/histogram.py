"""Finds an image's distinct colours, and carries a result for each colour back to the pixels."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .._types import Integers

_MOST_TABLE_BYTES = 3
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Histogram(Protocol):
    """The (n_distinct, n_channels) `colors`, and how many pixels have each."""

    colors: NDArray[Any]
    counts: Integers

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Given a value for each colour, return each pixel's."""


def histogram_of(pixels: NDArray[Any]) -> Histogram:
    """Count the colours of C-ordered (n_pixels, n_channels) pixels."""
    packs = pixels.dtype.kind != "f" and pixels[0].nbytes <= _MOST_TABLE_BYTES
    return _Packed(pixels) if packs else _Hashed(pixels)


class _Packed:
    """A colour's bytes make a key that is small enough to index a table."""

    def __init__(self, pixels: NDArray[Any]) -> None:
        octets = pixels.view(np.uint8)
        self._keys = octets[:, -1].astype(np.uint32)
        for octet in octets.T[-2::-1]:
            self._keys <<= 8
            self._keys |= octet
        ordered = np.sort(self._keys)
        starts, self.counts = _runs(ordered[1:] != ordered[:-1])
        self._distinct = ordered.take(starts).astype("<u4", copy=False)
        unpacked = self._distinct.view(np.uint8).reshape(-1, 4)
        self.colors = unpacked[:, : octets.shape[1]].view(pixels.dtype)

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        table = np.empty(int(self._distinct[-1]) + 1, values.dtype)
        table[self._distinct] = values
        return table[self._keys]


class _Hashed:
    """Sorting by a hash brings equal colours together, far sooner than sorting whole rows."""

    def __init__(self, pixels: NDArray[Any]) -> None:
        # With the position in the low bits, a plain sort does the work of a slower argsort.
        position_bits = np.uint64(len(pixels).bit_length())
        positions = (np.uint64(1) << position_bits) - np.uint64(1)
        keys = _hashes(pixels)
        keys &= ~positions
        keys |= np.arange(len(keys), dtype=np.uint64)
        keys.sort()
        self._order = (keys & positions).view(np.int64)
        keys >>= position_bits

        changes = _changes(pixels, self._order)
        clashes = keys[1:][changes & (keys[1:] == keys[:-1])]
        if len(clashes):
            # Different colours that share a hash are interleaved, so sort those in full.
            mixed = _positions_of(np.unique(clashes), keys)
            members = self._order[mixed]
            self._order[mixed] = members[np.lexsort((*pixels[members].T, keys[mixed]))]
            changes = _changes(pixels, self._order)
        del keys
        starts, self.counts = _runs(changes)
        self.colors = pixels.take(self._order[starts], axis=0)

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        result = np.empty(len(self._order), values.dtype)
        result[self._order] = np.repeat(values, self.counts)
        return result


def _hashes(pixels: NDArray[Any]) -> NDArray[np.uint64]:
    hashes = np.zeros(len(pixels), np.uint64)
    for channel in pixels.T:
        # Adding zero turns -0.0 into 0.0, which is the same colour.
        values = channel + 0 if pixels.dtype.kind == "f" else channel
        hashes += values.view(f"u{pixels.itemsize}")
        # A product only carries bits upwards, and a float64 may differ in its top bits alone.
        if pixels.itemsize == 8:
            hashes ^= hashes >> np.uint64(32)
        hashes *= _HASH_MULTIPLIER
    return hashes


def _changes(pixels: NDArray[Any], order: Integers) -> NDArray[np.bool_]:
    """Tell, for each pixel after the first in `order`, whether it differs from the one before."""
    changes = np.zeros(len(order) - 1, bool)
    for channel in pixels.take(order, axis=0).T:
        changes |= channel[1:] != channel[:-1]
    return changes


def _positions_of(wanted: NDArray[np.uint64], ordered: NDArray[np.uint64]) -> Integers:
    firsts, ends = np.searchsorted(ordered, wanted), np.searchsorted(ordered, wanted, "right")
    return np.concatenate([np.arange(first, end) for first, end in zip(firsts, ends, strict=True)])


def _runs(changes: NDArray[np.bool_]) -> tuple[Integers, Integers]:
    """Return the start and the length of each run of equal items."""
    edges = np.flatnonzero(np.concatenate(([True], changes, [True])))
    return edges[:-1], np.diff(edges)
