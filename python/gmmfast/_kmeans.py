"""The k-means estimator."""

import functools
import math
import operator
import sys
from typing import Any

import numpy as np

from . import _native
from ._common import options
from ._common.arrays import as_rows, as_weights, without_skips
from ._common.columns import column_names
from ._common.parameters import shaped
from ._common.progress import Callback, observing
from ._common.transformer import Transformer
from ._streams.online import History, OnlineLearner, total_weight
from ._streams.reduction import Chunk
from ._streams.sources import as_stream, is_dask
from ._streams.survey import Survey
from ._types import Auto, Data, Doubles, Floats, Integers, Names, Numbers, RandomSource
from .exceptions import _warn

# How many starts n_init="auto" makes when they are not k-means++.
_RANDOM_STARTS = 10


class KMeans(Transformer, OnlineLearner):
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
        After a fit of :class:`Chunks` or Dask data, computed when first read. After `partial_fit`,
        this and `inertia_` are those of the latest batch.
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
    inertia_: float
    inertia_history_: Floats
    n_iter_: int
    _cluster_weights: Doubles
    _streamed: Data  # What was fitted, if its labels have yet to be found.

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
    ) -> KMeans:
        """Cluster (n_samples, n_features) rows, :class:`Chunks` or Dask data.

        A `sample_weight` of w counts as w copies of the row. After each iteration,
        ``callback(iteration, inertia, centres)`` gets the updated centres; if it returns True, the
        fit ends there.
        """
        # In memory, a single column is sorted, which copies it.
        one_column = isinstance(X, np.memmap) and X.shape[1:] == (1,)
        if stream := as_stream(X, sample_weight, self.n_threads, copies_floats=one_column):
            seed = options.seed(self.random_state)
            survey = Survey(stream, self._n_groups(), seed)
            rows, names = survey.rows, survey.names
            run = functools.partial(_native.core.fit_kmeans_stream, *survey.for_core("kmeans"))
        else:
            n_threads, names = self._threads(), column_names(X)
            rows = without_skips(as_rows(X, n_threads=n_threads), n_threads)
            weights = as_weights(sample_weight, len(rows))
            seed = options.seed(self.random_state)
            run = functools.partial(_native.core.fit_kmeans, rows, weights)
        settings = self._settings_for(rows, seed)
        with observing(
            callback,
            lambda centres: centres.astype(rows.dtype),
            verbose=options.verbosity(self.verbose),
            title="k-means",
            objective_name="inertia",
        ) as observer:
            result = run(settings, observer, self._threads())
        n_found = np.count_nonzero(result["weights"])
        if n_found < self.n_clusters and result["ending"] != "stopped":
            _warn(
                f"Number of distinct clusters ({n_found}) found smaller than n_clusters "
                f"({self.n_clusters}). X may have too few distinct rows."
            )
        self._adopt(self._attributes(result, rows.dtype), names)
        if stream:
            del self.labels_
            self._streamed = X
        return self

    def partial_fit(self, X: Data, y: object = None, sample_weight: Data = None) -> KMeans:
        """Learn from one more batch of rows, by a step of mini-batch k-means.

        It carries on from any earlier fit: each centre stays the mean of all rows it was given.
        """
        return self._learn(X, sample_weight)

    @functools.cached_property
    def labels_(self) -> Integers:
        """Each row's cluster. A fit in memory sets it; a fit of a stream leaves it until now."""
        if getattr(self, "_streamed", None) is None:
            raise AttributeError(
                "This KMeans has no labels_: it is not fitted, or it was copied or unpickled "
                "without the stream that it was fitted to. Use predict."
            )
        return self.predict(self._streamed)

    def __getstate__(self) -> dict[str, Any]:
        # A stream may not pickle, and lazy labels would take all their data along.
        return {
            name: None if name == "_streamed" else value
            for name, value in vars(self).items()
            if not (name == "labels_" and is_dask(value))
        }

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
        self._require_fitted()
        if stream := as_stream(X, None, self.n_threads):
            labels: Integers = stream.map_rows(self, KMeans.predict)
            return labels
        centres, rows, n_threads = self._applied_to(X)
        return _native.core.nearest_centres(centres, rows, n_threads)

    def transform(self, X: Data) -> Any:
        """Return each row's distance to every centre, (n_samples, n_clusters)."""
        self._require_fitted()
        stream = as_stream(X, None, self.n_threads)
        distances = stream.map_rows(self, KMeans._distances) if stream else self._distances(X)
        return distances if is_dask(X) else self._in_container(distances, X)

    def score(self, X: Data, y: object = None, sample_weight: Data = None) -> float:
        """Return the negated inertia of the rows, so that higher is better."""
        self._require_fitted()
        if stream := as_stream(X, sample_weight, self.n_threads):
            return float(stream.measure(self, _score, operator.add).value)
        centres, rows, n_threads = self._applied_to(X)
        weights = as_weights(sample_weight, len(rows))
        return -_native.core.inertia(centres, rows, weights, n_threads)

    def _distances(self, X: Data) -> Floats:
        return _native.core.centre_distances(*self._applied_to(X))

    def _applied_to(self, X: Data) -> tuple[Floats, Numbers, int]:
        centres = as_rows(self.cluster_centers_, "cluster_centers_")
        rows = self._stored_rows_like_fit(X, centres.shape[1])
        return centres, rows, self._threads()

    def _settings(self, n_features: int, stack: int | None = None) -> dict[str, Any]:
        """Return the checked arguments for the core. `init` may be `stack` deep, for a batch."""
        options.boolean(self.copy_x, "copy_x")
        options.choice(self.algorithm, "algorithm", ("lloyd", "elkan"))
        n_clusters = self._n_groups()
        start, centres = "random", None
        if isinstance(self.init, str):
            start = options.choice(self.init, "init", ("k-means++", "random"))
        elif not callable(self.init):
            centres = shaped(self.init, "init", (n_clusters, n_features), stack)
        if options.is_auto(self.n_init):
            n_init = _RANDOM_STARTS if start == "random" and centres is None else 1
        else:
            n_init = options.integer(self.n_init, "n_init", 1)
        if centres is not None and n_init > 1:
            _warn(
                f"Explicit initial center position passed: n_init={n_init} would repeat the same "
                "fit, so it runs once.",
                RuntimeWarning,
            )
        return {
            "n_clusters": n_clusters,
            "tol": options.non_negative(self.tol, "tol"),
            "max_iter": options.integer(self.max_iter, "max_iter", 1),
            "n_init": n_init if centres is None else 1,
            "start": start,
            "order": options.choice(self.order, "order", options.ORDERS),
            "seed": 0,
            "centres_init": centres,
        }

    def _settings_for(self, rows: Floats, seed: int) -> dict[str, Any]:
        """Return the settings for one fit, which starts from these rows."""
        settings = self._settings(rows.shape[1])
        settings["seed"] = seed
        if callable(self.init):
            settings["centres_init"] = self._call_init(rows, settings)
        if settings["centres_init"] is not None:
            _native.core.in_precision(settings["centres_init"], rows.dtype, "centres of init")
        return settings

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
        return self._arrays(result, dtype) | {
            "inertia_history_": history,
            "n_iter_": len(history),
            "_cluster_weights": result["weights"],
            "_history": History(float(result["weights"].sum())),
            "_streamed": None,
        }

    def _n_groups(self) -> int:
        return options.integer(self.n_clusters, "n_clusters", 1)

    def _n_free(self, n_features: int) -> int:
        return self._n_groups() * n_features

    def _is_start_given(self, n_features: int, names: Names | None) -> bool:
        return not (isinstance(self.init, str) or callable(self.init))

    def _take_start(self, rows: Floats, weights: Doubles | None, seed: int) -> float:
        self.cluster_centers_ = self._settings_for(rows, seed)["centres_init"]
        return 0

    def _fit_quietly(self, rows: Floats, weights: Doubles | None, seed: int) -> None:
        settings, n_threads = self._settings_for(rows, seed), self._threads()
        result = _native.core.fit_kmeans(rows, weights, settings, None, n_threads)
        self._adopt(self._attributes(result, rows.dtype), None)

    def _step(
        self, rows: Floats, weights: Doubles | None, weight_seen: float, names: Names | None
    ) -> float:
        k = self._n_groups()
        centres = shaped(self.cluster_centers_, "cluster_centers_", (k, rows.shape[1]))
        earlier = getattr(self, "_cluster_weights", None)
        if weight_seen == 0 or earlier is None or len(earlier) != k:
            earlier = np.full(k, weight_seen / k)
        order = options.choice(self.order, "order", options.ORDERS)
        result = _native.core.update_kmeans(rows, weights, centres, earlier, order, self._threads())
        self._adopt(self._attributes(result, rows.dtype), None)
        return _as_merit(result["objectives"][0], rows, weights)

    def _merit(self, rows: Floats, weights: Doubles | None) -> float:
        return _as_merit(-self.score(rows, sample_weight=weights), rows, weights)

    def _describe_batch(self, rows: Floats, weights: Doubles | None, stepped: Any) -> None:
        self.labels_, self.inertia_ = self.predict(rows), -self.score(rows, sample_weight=weights)
        self.inertia_history_, self.n_iter_ = stepped.inertia_history_, stepped.n_iter_


def _score(model: KMeans, chunk: Chunk) -> float:
    return model.score(chunk.rows, sample_weight=chunk.weights)


def _as_merit(inertia: float, rows: Floats, weights: Doubles | None) -> float:
    """Return the mean log density under equal spherical Gaussians, up to a constant."""
    variance = max(inertia / total_weight(rows, weights), sys.float_info.min)
    return -int(rows.shape[1]) / 2 * math.log(variance)
