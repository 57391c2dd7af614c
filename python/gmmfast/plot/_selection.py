"""Draws the table of a model selection."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from .._batches.selection import Selection, Selections
from .._common.options import COVARIANCE_TYPES
from .._types import Doubles
from . import _axes, _colours

_MARKS: dict[str, dict[str, Any]] = {
    "not converged": {"marker": "o", "markersize": 6, "markerfacecolor": "white"},
    "degenerate": {"marker": "x", "markersize": 7, "markeredgewidth": 1.5},
    "degenerate, off the scale": {"marker": "d", "markersize": 6, "fillstyle": "none"},
    "failed": {"marker": "s", "markersize": 5},
}


def selection(selection: Selection, *, ax: Axes | None = None) -> Axes:
    """Draw the criterion against the number of components, with a line for each covariance type.

    The winner is ringed. Degenerate candidates are crosses apart from the lines, and those that
    could not be fitted are marked along the top.

    Parameters
    ----------
    selection : Selection
        What :func:`gmmfast.select` returns.
    ax : Axes, optional
        By default a new figure is made.
    """
    if not isinstance(selection, Selection):
        hint = " Pick one with selections[i]." if isinstance(selection, Selections) else ""
        raise TypeError(
            "selection must be what gmmfast.select returns, "
            f"but is of type {type(selection).__name__}.{hint}"
        )
    ax = _axes.single(ax)
    table, best = selection.table_, selection.best_index_
    counts, kinds = table["n_components"], table["covariance_type"]
    values = table[selection.criterion]
    failed = ~np.isfinite(values)
    degenerate = table["degenerate"] & ~failed
    sound = ~failed & ~degenerate
    heights = _within_reach(values, np.append(values[sound], values[best]))
    marked = {
        "not converged": sound & ~table["converged"],
        "degenerate": degenerate & (heights == values),
        "degenerate, off the scale": degenerate & (heights != values),
        "failed": failed,
    }

    legend = []
    types = list(dict.fromkeys(kinds.tolist()))
    for place, kind in enumerate(types):
        colour = _colours.distinct(len(COVARIANCE_TYPES))[COVARIANCE_TYPES.index(kind)]
        own = np.flatnonzero(kinds == kind)
        own = own[np.argsort(counts[own])]
        line = np.where(sound, values, np.nan)[own]
        legend += ax.plot(counts[own], line, "o-", markersize=4, color=colour, label=kind)
        for state, members in marked.items():
            rows = own[members[own]]
            if len(rows) == 0:
                continue
            x, y, where = counts[rows], heights[rows], ax.transData
            if state in ("failed", "degenerate, off the scale"):
                # These share one height, so the types stand side by side.
                x = x + 0.16 * (place - (len(types) - 1) / 2)
            if state == "failed":
                y, where = np.full(len(rows), 0.97), ax.get_xaxis_transform()
            ax.plot(x, y, ls="", color=colour, transform=where, gid=state, **_MARKS[state])

    ink = rcParams["text.color"]
    legend += [
        Line2D([], [], ls="", color=ink, label=state, **_MARKS[state])
        for state, members in marked.items()
        if members.any()
    ]
    title = f"best: {counts[best]}, {kinds[best]}"
    ring: dict[str, Any] = {"markersize": 13, "markeredgewidth": 1.5, "fillstyle": "none"}
    legend += ax.plot(counts[best], values[best], "o", color=ink, label=title, gid="best", **ring)
    ax.margins(y=0.1)
    ax.legend(handles=legend, fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5))
    ax.xaxis.set_major_locator(
        MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    )
    ax.set_xlabel("components")
    ax.set_ylabel(f"{selection.criterion.upper()} (lower is better)")
    return ax


def _within_reach(values: Doubles, contenders: Doubles) -> Doubles:
    """Pull in values so far from the contenders' that they would flatten the lines."""
    low, high = contenders.min(), contenders.max()
    if low == high:
        return values
    return values.clip(low - (high - low) / 3, high + (high - low) / 3)
