"""Finding Axes to draw on, and labelling them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from numpy.typing import NDArray
lazy from matplotlib import pyplot  # Servers draw on their own figures, without pyplot's state.


def single(ax: Any) -> Axes:
    if ax is None:
        ax = _subplots()
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one Matplotlib Axes, but is of type {type(ax).__name__}.")
    return ax


def grid(ax: Any, size: int) -> NDArray[np.object_]:
    if ax is None:
        ax = _subplots(size, size, figsize=(1 + 1.7 * size, 0.8 + 1.6 * size))
    panels = np.asarray(ax, dtype=object)
    if panels.shape != (size, size) or not all(isinstance(a, Axes) for a in panels.flat):
        raise ValueError(
            f"To show {size} columns, ax must be a {size} by {size} array of Axes, as from "
            f"plt.subplots({size}, {size}). For a single Axes, pick one or two with `columns`."
        )
    return panels


def label_literally(axis: Axis, text: str) -> None:
    # Escaped, because parse_math=False would also stick to any label that the user sets later.
    axis.set_label_text(text.replace("$", r"\$"), parse_math=True, usetex=False)


def _subplots(*shape: int, **options: Any) -> Any:
    return pyplot.subplots(*shape, layout="constrained", **options)[1]
