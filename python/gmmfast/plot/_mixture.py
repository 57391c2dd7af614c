"""Lays out a model and its data in one panel, or in one for each pair of columns."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from .._common import options
from .._common.columns import Columns, positions
from .._distribution.mixture import Mixture
from .._kmeans import KMeans
from .._mixtures.scoring import MixtureEstimator
from .._types import Data
from . import _axes, _cells, _gaussians, _rows
from ._scene import Scene, scene_of

_MOST_COLUMNS = 5
# Standard deviations that a density is followed for.
_TAIL = 3.5
# A peak that is higher than this many of the tallest bar would flatten everything else.
_TALLEST_PEAK = 4


def mixture(
    model: Mixture | MixtureEstimator | KMeans,
    X: Data = None,
    *,
    columns: Columns | None = None,
    n_std: float | Iterable[float] = (1, 2),
    min_weight: float | None = None,
    ax: Axes | NDArray[np.object_] | None = None,
) -> Any:
    """Draw a mixture or a k-means fit over its data.

    One column gives the density with its dashed components, two give covariance ellipses or
    k-means cells, and more give a grid of all pairs. A row's colour is a blend of the components'
    colours, by its responsibilities given all features.

    Parameters
    ----------
    model : Mixture, GaussianMixture, BayesianGaussianMixture or KMeans
    X : (n_samples, n_features), optional
        All the model's features, whichever are shown. It may be flat if there is one. For a model
        with ``missing="marginalize"``, rows that hold NaN are left out.
    columns : position, name, a sequence of them, or slice, optional
        What to show. By default the first five.
    n_std : float or sequence of float
        The Mahalanobis distances at which to draw ellipses.
    min_weight : float, optional
        Lighter components are left out. By default, only those that have no weight or that a
        variational fit has switched off.
    ax : Axes, or a square array of them for three or more columns, optional
        By default a new figure is made.

    Returns
    -------
    Axes, or a square array of them for three or more columns.
    """
    radii = [options.above(r, "n_std") for r in (n_std if isinstance(n_std, Iterable) else [n_std])]
    scene = scene_of(model, X, min_weight)
    if columns is None:
        columns = slice(_MOST_COLUMNS)
    shown = positions(columns, scene.n_features, scene.names)
    if len(shown) > 2:
        return _pairs(_axes.grid(ax, len(shown)), scene, shown, radii)
    panel = _axes.single(ax)
    if len(shown) == 1:
        _line(panel, scene, shown[0], scene.span(shown[0], _TAIL))
        if scene.mixture is None and not panel.containers:
            panel.set_yticks([])  # Without a histogram, k-means has nothing with a height.
        else:
            panel.set_ylabel("density")
    else:
        spans = [scene.span(column, max(radii, default=1)) for column in shown]
        _plane(panel, scene, shown, spans, radii, small=False)
        _axes.label_literally(panel.yaxis, scene.label(shown[1]))
    _axes.label_literally(panel.xaxis, scene.label(shown[0]))
    return panel


def _line(ax: Axes, scene: Scene, column: int, span: tuple[float, float]) -> None:
    tallest_bar = None
    if scene.rows is not None:
        tallest_bar = _rows.along_line(ax, scene.rows[:, column], scene.row_colours)
    top = None
    if scene.mixture is None:
        _cells.along_line(ax, scene, column)
    else:
        peak = _gaussians.densities(ax, scene, scene.mixture, column, span)
        if tallest_bar and peak > _TALLEST_PEAK * tallest_bar:
            top = _TALLEST_PEAK * tallest_bar
    ax.update_datalim([(span[0], 0), (span[1], 0)])
    ax.autoscale_view()
    if ax.get_autoscaley_on() and ax.get_yscale() == "linear":
        ax.set_ylim(0, top, auto=top is None)


def _plane(
    ax: Axes,
    scene: Scene,
    columns: list[int],
    spans: list[tuple[float, float]],
    radii: list[float],
    small: bool,
) -> None:
    corners = np.transpose(spans)
    if scene.rows is not None:
        x, y = (scene.rows[:, column] for column in columns)
        _rows.across_plane(ax, x, y, scene.row_colours, small)
    if scene.mixture is None:
        _cells.across_plane(ax, scene, columns, corners)
    else:
        _gaussians.ellipses(ax, scene, scene.mixture, columns, radii)
    ax.update_datalim(corners)
    ax.autoscale_view()


def _pairs(
    panels: NDArray[np.object_], scene: Scene, columns: list[int], radii: list[float]
) -> NDArray[np.object_]:
    spans = [scene.span(column, max(2.5, *radii, 0)) for column in columns]
    last = len(columns) - 1
    for i, j in np.ndindex(panels.shape):
        ax: Any = panels[i, j]
        if j > i:
            ax.set_visible(False)
            continue
        if i == j:
            _line(ax, scene, columns[i], spans[i])
            ax.set_yticks([])
        else:
            _plane(ax, scene, [columns[j], columns[i]], [spans[j], spans[i]], radii, small=True)
            ax.set_ylim(_with_margins(*spans[i]))
        ax.set_xlim(_with_margins(*spans[j]))
        ax.tick_params(labelbottom=i == last, labelleft=j == 0 < i)
        if i == last:
            _axes.label_literally(ax.xaxis, scene.label(columns[j]))
        if j == 0 < i:
            _axes.label_literally(ax.yaxis, scene.label(columns[i]))
    return panels


def _with_margins(low: float, high: float) -> tuple[float, float]:
    margin = 0.04 * (high - low)
    return low - margin, high + margin
