"""k-means by Lloyd's algorithm: minimise the inertia J = Σ_n w_n ‖x_n − μ_{z_n}‖²."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Labels = NDArray[np.intp]


@dataclass(frozen=True)
class Fit:
    """The result of `fit`. `labels` and `inertia` go with the final `centers`.

    `inertia_history[i]` is J of iteration i's assignment, against the centres that made it.
    """

    centers: Floats
    labels: Labels
    inertia: float
    inertia_history: list[float]
    n_iter: int
    converged: bool


def nearest_center(X: ArrayLike, centers: ArrayLike) -> tuple[Labels, Floats]:
    """Each row's nearest centre (the first, on a tie) and its squared distance, both (N,)."""
    X = np.asarray(X, dtype=np.float64)
    squared_distances = np.column_stack(
        [np.sum((X - center) ** 2, axis=1) for center in np.asarray(centers, dtype=np.float64)]
    )
    return squared_distances.argmin(axis=1), squared_distances.min(axis=1)


def fill_empty_clusters(labels: Labels, squared_distances: Floats, n_clusters: int) -> Labels:
    """New labels, in which each empty cluster in turn takes the next farthest row.

    Ties go to the earlier row. A row that sits on its centre has nothing to gain, and never moves.
    """
    empty = np.setdiff1d(np.arange(n_clusters), labels)
    farthest_first = np.argsort(-squared_distances, kind="stable")
    movable = farthest_first[squared_distances[farthest_first] > 0]
    labels = labels.copy()
    for cluster, row in zip(empty, movable, strict=False):
        labels[row] = cluster
    return labels


def update_centers(X: Floats, w: Floats, labels: Labels, centers: Floats) -> Floats:
    """The weighted mean of each cluster, (K, D). A cluster without rows keeps its centre."""
    centers = centers.copy()
    for k in np.unique(labels):
        centers[k] = _weighted_mean(X[labels == k], w[labels == k])
    return centers


def fit(
    X: ArrayLike,
    centers: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    tol: float = 1e-4,
    max_iter: int = 300,
) -> Fit:
    """Alternate assignment and update, from the given centres.

    Stops once no label changes, or the centres' summed squared shift is at most `tol` times the
    mean variance of the columns. Rows of weight 0 are labelled at the end, and play no other part.
    """
    all_rows = np.asarray(X, dtype=np.float64)
    centers = np.array(centers, dtype=np.float64)
    all_weights = np.ones(len(all_rows)) if sample_weight is None else np.asarray(sample_weight)
    counted = all_weights > 0
    X, w = all_rows[counted], all_weights[counted].astype(np.float64)
    variances = _weighted_mean((X - _weighted_mean(X, w)) ** 2, w)

    previous_labels = np.full(len(X), -1)
    history: list[float] = []
    converged = False
    while len(history) < max_iter and not converged:
        labels, squared_distances = nearest_center(X, centers)
        history.append(float(w @ squared_distances))
        members = fill_empty_clusters(labels, squared_distances, len(centers))
        new_centers = update_centers(X, w, members, centers)
        shift = np.sum((new_centers - centers) ** 2)
        converged = np.array_equal(labels, previous_labels) or bool(shift <= tol * variances.mean())
        centers, previous_labels = new_centers, labels

    labels, squared_distances = nearest_center(all_rows, centers)
    inertia = float(w @ squared_distances[counted])
    return Fit(centers, labels, inertia, history, len(history), converged)


def _weighted_mean(X: Floats, w: Floats) -> Floats:
    """Averaging the offsets from one row makes the mean of equal rows exact."""
    mean: Floats = X[0] + w @ (X - X[0]) / w.sum()
    return mean
