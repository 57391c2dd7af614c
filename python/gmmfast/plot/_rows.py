"""Draws the data: dots or a histogram along one column, dots or an image across two."""

import numpy as np
from matplotlib.axes import Axes

from .._types import Doubles, Floats, Integers
from ._scene import widened

_FEWEST_FOR_HISTOGRAM = 30
_LONGEST_RUG = 1000
# More dots than this hide each other, and are slow to draw and to save.
_MOST_DOTS = 10_000
_MOST_PIXELS = 250


def along_line(ax: Axes, values: Floats, colours: Doubles) -> float | None:
    """Draw one column. Return the height of the tallest bar, if there is a histogram."""
    few = len(values) < _FEWEST_FOR_HISTOGRAM
    if len(values) <= _LONGEST_RUG:
        ax.scatter(
            values,
            np.zeros(len(values)),
            c=colours.T,
            marker="o" if few else "|",
            linewidths=0.8,
            zorder=3,
            clip_on=not few,
            gid="points",
        )
    if few:
        return None
    values = values.astype(np.float64)
    low, width, n_bins = _bins(values)
    counts, blends = _totals(_bin_of(values, low, width, n_bins), colours, n_bins)
    heights, used = counts / (len(values) * width), np.flatnonzero(counts)
    ax.bar(low + (used + 0.5) * width, heights[used], width, color=blends[used], alpha=0.35, lw=0)
    return float(heights.max())


def across_plane(ax: Axes, x: Floats, y: Floats, colours: Doubles, small: bool) -> None:
    if len(x) <= _MOST_DOTS:
        area = np.clip(6000 / len(x), 3, 20) / (2.5 if small else 1)
        ax.scatter(x, y, s=area, c=colours.T, linewidths=0, alpha=0.8, gid="points")
        return
    side = min(int(len(x) ** 0.5), _MOST_PIXELS) // (2 if small else 1)
    x, y = x.astype(np.float64), y.astype(np.float64)
    (left, right), (bottom, top) = widened(x.min(), x.max()), widened(y.min(), y.max())
    pixels = _bin_of(y, bottom, (top - bottom) / side, side) * side
    pixels += _bin_of(x, left, (right - left) / side, side)
    counts, blends = _totals(pixels, colours, side * side)
    # A lone outlier stays visible beside a pixel that holds thousands of rows.
    depth = np.log(np.maximum(counts, 1)) / np.log(counts.max(initial=2))
    opacity = np.where(counts > 0, 0.35 + 0.6 * depth, 0)
    image = ax.imshow(
        np.column_stack([blends, opacity]).reshape(side, side, 4),
        extent=(left, right, bottom, top),
        origin="lower",
        aspect=ax.get_aspect(),
        interpolation="nearest",
        zorder=1,
        gid="points",
    )
    # Keep the margins that dots would have.
    for edges in image.sticky_edges:
        edges.clear()


def _bins(values: Doubles) -> tuple[float, float, int]:
    """Return the histogram's left edge, the width of a bin and their number."""
    low, high = widened(values.min(), values.max())
    n_bins = int(np.clip(1.5 * len(values) ** 0.5, 10, 120))
    width = (high - low) / n_bins
    gaps = np.diff(np.unique(values[:: len(values) // 5000 + 1]))
    if len(gaps) > 1 and (step := gaps.min()) > width / 10:
        steps = gaps / step
        if np.allclose(steps, steps.round(), atol=0.01):
            # Rounded data: bins that held unequal numbers of possible values would make a comb.
            low, width = low - step / 2, step * np.ceil(width / step)
            n_bins = int((high - low) / width) + 1
    return low, width, n_bins


def _bin_of(values: Floats, low: float, width: float, n_bins: int) -> Integers:
    bins: Integers = np.minimum(((values - low) / width).astype(np.intp), n_bins - 1)
    return bins


def _totals(bins: Integers, colours: Doubles, n_bins: int) -> tuple[Integers, Doubles]:
    """Return each bin's number of rows and their mean colour."""
    counts = np.bincount(bins, minlength=n_bins)
    sums = np.column_stack([np.bincount(bins, channel, n_bins) for channel in colours])
    return counts, np.minimum(sums / np.maximum(counts, 1)[:, None], 1)
