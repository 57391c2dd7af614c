"""The k-means estimator."""

from typing import Any

import numpy as np

from . import _native, _options
from ._input import as_rows, as_weights, column_names
from ._parameters import in_precision, shaped
from ._progress import Callback, observing
from ._transformer import Transformer
from ._types import Auto, Data, Floats, Integers, RandomSource
from .exceptions import _warn

# How many starts n_init="auto" makes when they are not k-means++.
_RANDOM_STARTS = 10


class KMeans(Transformer):
    """k-means clustering by Lloyd's algorithm, in place of ``sklearn.cluster.KMeans``.

    Parameters
    ----------
    n_clusters : int
    init : "k-means++", "random", (n_clusters, n_features) array, or callable
        A callable gets ``(X, n_clusters, random_state=...)`` and returns centres.
    n_init : int or "auto"
        How many times to start afresh; "auto" is 10 for "random" or a callable, and otherwise 1.
    max_iter : int
    tol : float
        Stop once the centres' summed squared shift is within this share of the mean variance.
    verbose : int
        1 or more shows a progress bar with the inertia.
    random_state : int, numpy.random.RandomState or numpy.random.Generator, optional
    copy_x : bool
        Has no effect: `X` is never modified.
    algorithm : {"lloyd", "elkan"}
        Has no effect: both give the same result, and bounds are used wherever they are faster.
    order : {None, "mean", "weight"}
        Sorts the clusters by ascending centre (first feature first), or heaviest first.
    n_threads : int, optional
        By default the OpenMP limit in force. Results do not depend on it.

    Attributes
    ----------
    cluster_centers_ : (n_clusters, n_features)
    labels_ : (n_samples,)
    inertia_ : float
        The weighted sum of squared distances from rows to their centres.
    inertia_history_ : (n_iter_,)
        The inertia at each iteration, before its update.
    n_iter_ : int
    n_features_in_ : int
    feature_names_in_ : (n_features,)
        Only if `X` was a frame with string column names.
    """

    _estimator_type = "clusterer"
    _locations = "cluster_centers_"

    cluster_centers_: Floats
    labels_: Integers
    inertia_: float
    inertia_history_: Floats
    n_iter_: int

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | Auto = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: RandomSource = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        order: str | None = None,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.order = order
        self.n_threads = n_threads

    def fit(
        self,
        X: Data,
        y: object = None,
        sample_weight: Data = None,
        callback: Callback | None = None,
    ) -> "KMeans":
        """Cluster (n_samples, n_features) rows.

        A `sample_weight` of w counts as w copies of the row. After each iteration,
        ``callback(iteration, inertia, centres)`` gets the updated centres; if it returns True, the
        fit ends there.
        """
        rows, names = as_rows(X), column_names(X)
        weights = as_weights(sample_weight, len(rows))
        settings = self._settings(rows.shape[1])
        settings["seed"] = _options.seed(self.random_state)
        if callable(self.init):
            settings["centres_init"] = self._call_init(rows, settings)
        if settings["centres_init"] is not None:
            in_precision(settings["centres_init"], rows.dtype, "centres of init")
        with observing(
            callback,
            lambda centres: centres.astype(rows.dtype),
            verbose=_options.verbosity(self.verbose),
            title="k-means",
            objective_name="inertia",
        ) as observer:
            result = _native.core.fit_kmeans(
                rows, weights, settings, observer, _options.thread_count(self.n_threads)
            )
        n_found = np.count_nonzero(result["weights"])
        if n_found < self.n_clusters and result["ending"] != "stopped":
            _warn(
                f"Number of distinct clusters ({n_found}) found smaller than n_clusters "
                f"({self.n_clusters}). X may have too few distinct rows."
            )
        return self._adopt(self._attributes(result, rows.dtype), names)

    def fit_predict(
        self,
        X: Data,
        y: object = None,
        sample_weight: Data = None,
        callback: Callback | None = None,
    ) -> Integers:
        """Cluster the rows, and return each one's cluster."""
        return self.fit(X, y, sample_weight, callback).labels_

    def fit_transform(self, X: Data, y: object = None, sample_weight: Data = None) -> Any:
        """Cluster the rows, and return each one's distance to every centre."""
        return self.fit(X, y, sample_weight).transform(X)

    def predict(self, X: Data) -> Integers:
        """Return each row's nearest centre, (n_samples,). The lowest index wins a tie."""
        centres, rows, n_threads = self._applied_to(X)
        return _native.core.nearest_centres(centres, rows, n_threads)

    def transform(self, X: Data) -> Any:
        """Return each row's distance to every centre, (n_samples, n_clusters)."""
        centres, rows, n_threads = self._applied_to(X)
        return self._in_container(_native.core.centre_distances(centres, rows, n_threads), X)

    def score(self, X: Data, y: object = None, sample_weight: Data = None) -> float:
        """Return the negated inertia of the rows, so that higher is better."""
        centres, rows, n_threads = self._applied_to(X)
        weights = as_weights(sample_weight, len(rows))
        return -_native.core.inertia(centres, rows, weights, n_threads)

    def _applied_to(self, X: Data) -> tuple[Floats, Floats, int]:
        self._require_fitted()
        centres = as_rows(self.cluster_centers_, "cluster_centers_")
        rows = self._rows_like_fit(X, centres.shape[1])
        return centres, rows, _options.thread_count(self.n_threads)

    def _settings(self, n_features: int, stack: int | None = None) -> dict[str, Any]:
        """Return the checked arguments for the core. `init` may be `stack` deep, for a batch."""
        _options.boolean(self.copy_x, "copy_x")
        _options.choice(self.algorithm, "algorithm", ("lloyd", "elkan"))
        n_clusters = _options.integer(self.n_clusters, "n_clusters", 1)
        start, centres = "random", None
        if isinstance(self.init, str):
            start = _options.choice(self.init, "init", ("k-means++", "random"))
        elif not callable(self.init):
            centres = shaped(self.init, "init", (n_clusters, n_features), stack)
        if _options.is_auto(self.n_init):
            n_init = _RANDOM_STARTS if start == "random" and centres is None else 1
        else:
            n_init = _options.integer(self.n_init, "n_init", 1)
        if centres is not None and n_init > 1:
            _warn(
                f"Explicit initial center position passed: n_init={n_init} would repeat the same "
                "fit, so it runs once.",
                RuntimeWarning,
            )
        return {
            "n_clusters": n_clusters,
            "tol": _options.non_negative(self.tol, "tol"),
            "max_iter": _options.integer(self.max_iter, "max_iter", 1),
            "n_init": n_init if centres is None else 1,
            "start": start,
            "order": _options.choice(self.order, "order", _options.ORDERS),
            "seed": 0,
            "centres_init": centres,
        }

    def _call_init(self, rows: Floats, settings: dict[str, Any]) -> Floats:
        n_clusters = settings["n_clusters"]
        random_state = np.random.RandomState(settings["seed"] % 2**32)
        starts = (
            self.init(rows, n_clusters, random_state=random_state)
            for _ in range(settings["n_init"])
        )
        return np.stack([shaped(start, "init", (n_clusters, rows.shape[1])) for start in starts])

    def _result_shapes(self, n_features: int) -> dict[str, tuple[int, ...]]:
        """Return the shapes of the floats in a result of the core."""
        return {
            "centres": (self.n_clusters, n_features),
            "weights": (self.n_clusters,),
            "inertia": (),
        }

    def _arrays(self, result: dict[str, Any], dtype: np.dtype[np.floating]) -> dict[str, Any]:
        """Return the fitted arrays for a result of the core, or for a stack of results."""
        return {
            "cluster_centers_": result["centres"].astype(dtype, copy=False),
            "labels_": result["labels"],
            "inertia_": result["inertia"],
        }

    def _attributes(self, result: dict[str, Any], dtype: np.dtype[np.floating]) -> dict[str, Any]:
        """Return all fitted attributes for a result of the core."""
        history = result["objectives"]
        return self._arrays(result, dtype) | {"inertia_history_": history, "n_iter_": len(history)}
