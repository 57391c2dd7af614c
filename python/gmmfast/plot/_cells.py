"""Draws k-means centres, and the cells of the points that are nearest to each."""

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, PolyCollection

from .._types import Doubles
from ._colours import darker
from ._scene import Scene

_BORDER = "0.45"
# How far cells extend beyond the data, in multiples of its extent, for those who zoom out.
_OVERHANG = 10


def along_line(ax: Axes, scene: Scene, column: int) -> None:
    centres = scene.means[:, column]
    if scene.n_features == 1:
        ordered = np.unique(centres)
        for border in (ordered[1:] + ordered[:-1]) / 2:
            ax.axvline(border, color=_BORDER, lw=0.8, gid="cells")
    _mark(ax, scene, centres, np.zeros_like(centres)).set_clip_on(False)


def across_plane(ax: Axes, scene: Scene, columns: list[int], corners: Doubles) -> None:
    centres = scene.means[:, columns]
    # With more features, cells overlap when projected, and borders would mislead.
    if scene.n_features == 2:
        low, high = corners + _OVERHANG * (corners - corners[::-1])
        box = np.array([low, [high[0], low[1]], high, [low[0], high[1]]])
        cells = PolyCollection(
            [_cell(centres, k, box) for k in range(len(centres))],
            facecolors=np.column_stack([scene.colours, np.full(len(centres), 0.1)]),
            edgecolors=_BORDER,
            linewidths=0.8,
            zorder=1.5,
            gid="cells",
        )
        ax.add_collection(cells, autolim=False)
    _mark(ax, scene, centres[:, 0], centres[:, 1])


def _mark(ax: Axes, scene: Scene, x: Doubles, y: Doubles) -> PathCollection:
    return ax.scatter(
        x,
        y,
        s=np.clip(1500 / len(x), 20, 90),
        c=darker(scene.colours),
        marker="X",
        edgecolors=rcParams["axes.facecolor"],
        linewidths=0.7,
        zorder=4,
        gid="means",
    )


def _cell(centres: Doubles, k: int, box: Doubles) -> Doubles:
    """Return the corners of the part of `box` that is nearest to centre `k`."""
    others, polygon = centres - centres[k], box - centres[k]
    squares = (others**2).sum(axis=1)
    if (squares[:k] == 0).any():
        return np.empty((0, 2))  # The lowest index wins a tie.
    for j in np.argsort(squares):
        if squares[j] > 4 * (polygon**2).sum(axis=1).max():
            break  # This bisector and all later ones pass outside.
        polygon = _cut(polygon, polygon @ others[j] - squares[j] / 2)
    cell: Doubles = polygon + centres[k]
    return cell


def _cut(polygon: Doubles, excess: Doubles) -> Doubles:
    """Return the part of a convex polygon where a linear function is not positive."""
    if (excess <= 0).all():
        return polygon
    kept = []
    for i in range(len(polygon)):
        before, here = excess[i - 1], excess[i]
        if (before > 0) != (here > 0):
            kept.append(polygon[i - 1] + before / (before - here) * (polygon[i] - polygon[i - 1]))
        if here <= 0:
            kept.append(polygon[i])
    return np.array(kept)
