"""Chooses a palette for an image's distinct colours, and an entry for each of them.

With two or four channels the last is alpha. Distance alone would make some opaque pixels
translucent and some invisible ones faintly visible, so those two kinds get entries of their own.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import Doubles, Integers
from .clustering import Clusterer
from .pixels import full_scale, has_alpha


def choose_palette(
    colors: NDArray[Any], counts: Integers, n_colors: int, clusterer: Clusterer
) -> NDArray[Any]:
    """Return at most `n_colors` entries, in the colours' dtype."""
    if not has_alpha(colors):
        return _rounded(clusterer.centres(colors, counts, n_colors), colors.dtype)
    visible = colors[:, -1] != 0
    blank = np.zeros((0 if visible.all() else 1, colors.shape[1]))
    if n_colors == len(blank) and visible.any():
        raise ValueError(
            "n_colors must be at least 2 for an image with both transparent and visible pixels."
        )
    centres = _visible_centres(
        colors.compress(visible, axis=0), counts[visible], n_colors - len(blank), clusterer
    )
    return _rounded(np.concatenate([blank, centres]), colors.dtype)


def sorted_order(palette: NDArray[Any]) -> Integers:
    """Order by the last channel first. Transparency then leads, which a PNG stores best."""
    order: Integers = np.lexsort(palette.T)
    return order


def assign(colors: NDArray[Any], palette: NDArray[Any], clusterer: Clusterer) -> Integers:
    """Return each colour's nearest entry, among those that keep it invisible or opaque if any."""
    labels = clusterer.nearest(palette, colors)
    if has_alpha(colors):
        alpha = colors[:, -1]
        for level in (0, full_scale(alpha)):
            keeps = palette[:, -1] == level
            strayed = np.flatnonzero((alpha == level) & ~keeps[labels])
            if keeps.any() and len(strayed):
                entries = np.flatnonzero(keeps)
                labels[strayed] = entries[clusterer.nearest(palette[entries], colors[strayed])]
    return labels


def mean_squared_error(
    colors: NDArray[Any], counts: Integers, palette: NDArray[Any], labels: Integers
) -> float:
    """Return the mean over pixels and channels. A pixel that stays invisible has no error."""
    squares = np.zeros(len(colors))
    for channel, entries in zip(colors.T, palette.T.astype(np.float64), strict=True):
        difference = entries.take(labels)
        difference -= channel
        difference *= difference
        squares += difference
    if has_alpha(colors):
        squares[(colors[:, -1] == 0) & (palette[:, -1] == 0)[labels]] = 0
    squares *= counts
    return float(squares.sum() / counts.sum() / colors.shape[1])


def _rounded(centres: Doubles, dtype: np.dtype[Any]) -> NDArray[Any]:
    palette = (centres if dtype.kind == "f" else np.rint(centres)).astype(dtype)
    return np.asarray(palette[sorted_order(palette)])


def _visible_centres(
    colors: NDArray[Any], counts: Integers, n_centres: int, clusterer: Clusterer
) -> Doubles:
    """Return centres for colours whose alpha is not 0, with opaque ones for those that need it."""
    if len(colors) <= n_centres:
        return colors.astype(np.float64)
    level = full_scale(colors[:, -1])
    opaque = colors[:, -1] == level

    def opaque_centres(count: int) -> Doubles:
        centres = clusterer.centres(colors.compress(opaque, axis=0)[:, :-1], counts[opaque], count)
        return np.column_stack([centres, np.full(len(centres), level)])

    def error(centres: Doubles) -> float:
        return mean_squared_error(colors, counts, centres, assign(colors, centres, clusterer))

    if opaque.all():
        return opaque_centres(n_centres)
    # Clustered together, nearly opaque colours can share the opaque entries.
    together = clusterer.centres(colors, counts, n_centres)
    labels = clusterer.nearest(together, colors)
    together[labels[opaque], -1] = level
    if n_centres == 1 or not opaque.any():
        return together

    # Clustered apart, a few opaque pixels cannot make a soft edge hard.
    share = round(float((counts[opaque] / np.bincount(labels, counts)[labels[opaque]]).sum()))
    solid = opaque_centres(max(min(share, n_centres - 1), 1, n_centres - int((~opaque).sum())))
    soft = clusterer.centres(colors[~opaque], counts[~opaque], n_centres - len(solid))
    return min(together, np.concatenate([solid, soft]), key=error)
