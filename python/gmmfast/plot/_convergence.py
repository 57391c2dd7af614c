"""Draws a fit's objective by iteration."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .._common.arrays import as_reals
from .._common.estimator import Estimator
from .._mixtures.bayesian import BayesianGaussianMixture
from . import _axes

_HISTORIES = {
    "lower_bounds_": "mean log-likelihood",
    "inertia_history_": "inertia",
    "evidence_history_": "log evidence",
    "scores_": "log evidence",  # All that a BayesianRidge taken from scikit-learn may have.
    "history": "log-likelihood",
}
_MOST_MARKERS = 50


def convergence(model: Any, *, ax: Axes | None = None, **line_style: Any) -> Axes:
    """Draw the objective at each iteration of a fit.

    Parameters
    ----------
    model : a fitted estimator, or the result of `run_em`
    ax : Axes, optional
        By default a new figure is made.
    **line_style
        For ``Axes.plot``, such as `label` and `color`.
    """
    if isinstance(model, Estimator):
        model._require_fitted()
    name = next((name for name in _HISTORIES if hasattr(model, name)), None)
    if name is None and not isinstance(model, Estimator):
        raise TypeError(
            "model must be a fitted estimator or the result of run_em, "
            f"but is of type {type(model).__name__}."
        )
    history = np.empty(0) if name is None else as_reals(getattr(model, name), name)
    if name is None or history.size == 0:
        raise ValueError(f"This {type(model).__name__} has recorded no iterations.")

    ax = _axes.single(ax)
    style = {"marker": "." if len(history) <= _MOST_MARKERS else "", **line_style}
    ax.plot(np.arange(1, len(history) + 1), history, **style)
    ax.xaxis.set_major_locator(
        MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    )
    ax.set_xlabel("iteration")
    ax.set_ylabel("lower bound" if isinstance(model, BayesianGaussianMixture) else _HISTORIES[name])
    return ax
