"""Reduces any model and its data to what the pictures need."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._common import options
from .._common.arrays import as_reals, as_rows
from .._common.columns import column_names, require_same_names
from .._distribution.mixture import Mixture
from .._kmeans import KMeans
from .._mixtures.bayesian import BayesianGaussianMixture
from .._mixtures.scoring import MixtureEstimator
from .._types import Data, Doubles, Floats, Integers, Names
from . import _colours

# How many responsibilities are held at a time.
_BLOCK = 2**20
# A variational component is off below both of these. The share matters for tiny row weights.
_FEWEST_ROWS = 0.5
_SMALLEST_SHARE = 0.01


@dataclass(frozen=True)
class Scene:
    """The components to draw, and the rows to draw under them."""

    indices: Integers  # Each component's index in the model.
    means: Doubles
    colours: Doubles
    mixture: Mixture | None  # The whole model, hidden components too. None for k-means.
    names: Names | None
    rows: Floats | None
    row_colours: Doubles  # (3, n_samples)

    @property
    def n_features(self) -> int:
        return int(self.means.shape[1])

    def label(self, column: int) -> str:
        return f"column {column}" if self.names is None else str(self.names[column])

    def span(self, column: int, n_std: float) -> tuple[float, float]:
        """Return an interval that holds the rows, and `n_std` deviations around each mean."""
        means = self.means[:, column]
        reach = np.zeros_like(means)
        if self.mixture is not None:
            reach = n_std * np.sqrt(covariances_of(self.mixture, [column])[self.indices, 0, 0])
        low, high = float((means - reach).min()), float((means + reach).max())
        if self.rows is not None:
            values = self.rows[:, column]
            low, high = min(low, float(values.min())), max(high, float(values.max()))
        return widened(low, high)


def widened(low: float, high: float) -> tuple[float, float]:
    """Return an interval that is long enough to divide into bins."""
    size = max(abs(low), abs(high))
    if high - low > 1e-12 * size:
        return low, high
    margin = 0.05 * size or 0.5
    return low - margin, high + margin


def covariances_of(mixture: Mixture, columns: list[int]) -> Doubles:
    """Return one full matrix over `columns` for each component."""
    values, size = mixture.covariances, len(columns)
    if mixture.covariance_type == "spherical":
        values = values[:, None, None] * np.eye(size)
    elif mixture.covariance_type == "diag":
        values = values[:, columns, None] * np.eye(size)
    else:
        values = values[..., columns, :][..., columns]
    return np.broadcast_to(values, (mixture.n_components, size, size))


def scene_of(model: Any, X: Data, min_weight: float | None) -> Scene:
    mixture = None
    if isinstance(model, KMeans):
        model._require_fitted()
        if min_weight is not None:
            raise ValueError("min_weight is for mixtures: KMeans has no weights.")
        means = as_rows(model.cluster_centers_, "cluster_centers_").astype(np.float64)
        indices: Integers = np.arange(len(means))
        names = getattr(model, "feature_names_in_", None)
    elif isinstance(model, Mixture | MixtureEstimator):
        mixture = model if isinstance(model, Mixture) else model.mixture_
        means, names = mixture.means, mixture._names
        indices = _components_that_matter(model, mixture.weights, min_weight)
    else:
        raise TypeError(
            "model must be a gmmfast Mixture, GaussianMixture, BayesianGaussianMixture or KMeans, "
            f"but is a {type(model).__module__}.{type(model).__name__}."
        )
    palette = np.tile(_colours.GREY, (len(means), 1))
    palette[indices] = _colours.distinct(len(indices))
    rows, row_colours = None, np.empty((3, 0))
    if X is not None:
        rows, names = _rows_and_names(X, means.shape[1], names)
        rows = _complete(rows, getattr(model, "missing", None) == "marginalize")
    if rows is not None:
        row_colours = _blend(_assigner(model), rows, palette)
    return Scene(indices, means[indices], palette[indices], mixture, names, rows, row_colours)


def _components_that_matter(model: Any, weights: Doubles, min_weight: float | None) -> Integers:
    shown = weights > 0
    if min_weight is not None:
        shown &= weights >= options.non_negative(min_weight, "min_weight")
        if not shown.any():
            raise ValueError(
                f"min_weight={min_weight} hides every component: the heaviest has "
                f"weight {weights.max():.3g}."
            )
    elif isinstance(model, BayesianGaussianMixture) and hasattr(model, "mean_precision_"):
        # The weights cannot tell: the prior lends some even to a component without rows.
        counts = np.asarray(model.mean_precision_) - model.mean_precision_prior_
        shown &= counts >= np.min([_FEWEST_ROWS, _SMALLEST_SHARE * counts.sum(), counts.max()])
    return np.flatnonzero(shown)


def _rows_and_names(X: Data, n_features: int, known: Names | None) -> tuple[Floats, Names | None]:
    names = column_names(X)
    require_same_names(names, known)
    values = as_reals(X, "X")
    if values.ndim == 1 and n_features == 1:
        values = values[:, None]
        series_name = getattr(X, "name", None)
        if known is None and isinstance(series_name, str) and series_name:
            names = np.array([series_name], dtype=object)
    rows = as_rows(values)
    if rows.shape[1] != n_features:
        raise ValueError(
            f"X has {rows.shape[1]} features, but the model has {n_features}. "
            "Pass all of them, and pick those to show with `columns`."
        )
    return rows, known if names is None else names


def _complete(rows: Floats, may_have_gaps: bool) -> Floats | None:
    """Return the rows that have every value, or None if none has."""
    finite = np.isfinite(rows)
    if finite.all():
        return rows
    refused = np.isinf(rows) if may_have_gaps else ~finite
    if refused.any():
        row, column = np.unravel_index(refused.argmax(), rows.shape)
        what = "infinity" if may_have_gaps else "NaN or infinity"
        raise ValueError(f"X contains {what} at row {row}, column {column}.")
    kept: Floats = rows[finite.all(axis=1)]
    return kept if len(kept) else None


def _assigner(model: Any) -> Callable[[Floats], Any]:
    """Return a function from plain rows to their responsibilities or labels."""
    if isinstance(model, Mixture):
        return model.responsibilities
    # The names are already checked, and would only cause a warning about the plain rows.
    nameless = model._snapshot()
    assign: Callable[[Floats], Any] = (
        nameless.predict if isinstance(model, KMeans) else nameless.predict_proba
    )
    return assign


def _blend(assign: Callable[[Floats], Any], rows: Floats, palette: Doubles) -> Doubles:
    colours = np.empty((3, len(rows)))
    step = max(_BLOCK // len(palette), 1)
    for start in range(0, len(rows), step):
        shares = assign(rows[start : start + step])
        blended = palette[shares] if shares.ndim == 1 else shares @ palette
        colours[:, start : start + step] = blended.T
    return colours.clip(0, 1, out=colours)
