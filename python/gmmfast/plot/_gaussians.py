"""Draws Gaussian components: densities along one column, ellipses across two."""

from collections.abc import Sequence

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from .._distribution.mixture import Mixture
from ._colours import darker
from ._scene import Scene, covariances_of


def densities(
    ax: Axes, scene: Scene, mixture: Mixture, column: int, span: tuple[float, float]
) -> float:
    """Draw the weighted components and their sum. Return the sum's highest value."""
    means = scene.means[:, column, None]
    deviations = np.sqrt(covariances_of(mixture, [column])[scene.indices, 0])
    # An even grid alone would step over a narrow component.
    near_means = means + deviations * np.linspace(-4, 4, 65)
    x = np.union1d(np.linspace(*span, 400), near_means.clip(*span))
    total = np.zeros_like(x)
    for k, mean, deviation, colour in zip(
        scene.indices, means, deviations, scene.colours, strict=True
    ):
        distance = np.minimum(np.abs(x - mean), 40 * deviation) / deviation
        density = mixture.weights[k] * np.exp(-(distance**2) / 2) / (deviation * np.sqrt(2 * np.pi))
        total += density
        ax.plot(x, density, "--", color=colour, lw=1.5, zorder=2.5, label=f"component {k}")
    ax.plot(x, total, color=rcParams["text.color"], lw=1.2, label="mixture")
    return float(total.max())


def ellipses(
    ax: Axes, scene: Scene, mixture: Mixture, columns: list[int], n_std: Sequence[float]
) -> None:
    covariances = covariances_of(mixture, columns)[scene.indices]
    deviations = np.sqrt(covariances.diagonal(axis1=1, axis2=2))
    correlations = covariances[:, 0, 1] / deviations[:, 0] / deviations[:, 1]
    # Two cosines out of phase trace the ellipse. Eigenvectors would be lost to rounding when the
    # columns have very different units.
    phases = np.arccos(correlations.clip(-1, 1))[:, None] * [0, 1]
    turn = np.linspace(0, 2 * np.pi, 121)[:, None]
    outlines = deviations[:, None] * np.cos(turn + phases[:, None])
    means = scene.means[:, columns]

    weights = mixture.weights[scene.indices]
    opacity = np.clip(2 * np.sqrt(weights / weights.max()), 0.3, 1)
    colours = np.column_stack([darker(scene.colours), opacity])
    for radius in n_std:
        rings = LineCollection(
            list(means[:, None] + radius * outlines),
            colors=colours,
            linewidths=1.5 if radius == min(n_std) else 0.9,
            zorder=2,
            gid="ellipses",
        )
        ax.add_collection(rings, autolim=False)
    ax.scatter(means[:, 0], means[:, 1], c=colours, marker="+", zorder=3, gid="means")
