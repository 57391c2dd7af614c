"""The Gaussian mixture estimator."""

import math
from typing import Any

import numpy as np

from . import _native, _options
from ._distribution import Mixture
from ._input import as_rows, as_weights, column_names, require_same_names
from ._mixture_estimator import MixtureEstimator, information_criteria
from ._parameters import Layout, factorised, in_precision, normalised, shaped
from ._progress import Callback, observing
from ._types import Auto, Data, Doubles, Integers, Names, RandomSource
from .exceptions import _warn

_STARTS = ("auto", "kmeans", "k-means++", "random_from_data", "random")


class GaussianMixture(MixtureEstimator):
    """A Gaussian mixture fitted by expectation-maximisation.

    It takes the place of ``sklearn.mixture.GaussianMixture``: a number or an option passed
    explicitly means what it means there.

    Parameters
    ----------
    n_components : int
    covariance_type : {"full", "tied", "diag", "spherical"}
    tol : float or "auto"
        A number stops plain EM once the mean log-likelihood changes by less.
    reg_covar : float or "auto"
        A number is added to every variance.
    max_iter : int or "auto"
    n_init : int
        How many times to start afresh. The best fit is kept.
    init_params : "auto", "kmeans", "k-means++", "random_from_data", "random" or Mixture
    weights_init, means_init, precisions_init : array, optional
        Parts of the start, shaped like the fitted attributes. Given only the means, each gets the
        weight and covariance of the rows nearest to it.
    random_state : int, numpy.random.RandomState or numpy.random.Generator, optional
    warm_start : bool
        Whether `fit` carries on from the previous fit.
    verbose : int
        1 or more shows a progress bar with the objective.
    verbose_interval : int
        The fewest iterations between updates of the bar.
    order : {None, "mean", "weight"}
        Sorts the components by ascending mean (first feature first), or heaviest first.
    n_threads : int, optional
        By default the OpenMP limit in force. Results do not depend on it.

    Attributes
    ----------
    weights_ : (n_components,)
    means_ : (n_components, n_features)
    covariances_, precisions_, precisions_cholesky_ : array
        Shaped (n_components, n_features, n_features) for "full", (n_features, n_features) for
        "tied", (n_components, n_features) for "diag" and (n_components,) for "spherical".
    mixture_ : Mixture
    converged_ : bool
    n_iter_ : int
    lower_bounds_ : list of float
        The mean log-likelihood at each iteration, before its update.
    lower_bound_ : float
        The last of those.
    n_features_in_ : int
    feature_names_in_ : (n_features,)
        Only if `X` was a frame with string column names.
    """

    converged_: bool
    n_iter_: int
    lower_bound_: float
    lower_bounds_: list[float]

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "full",
        tol: float | Auto = "auto",
        reg_covar: float | Auto = "auto",
        max_iter: int | Auto = "auto",
        n_init: int = 1,
        init_params: str | Mixture = "auto",
        weights_init: Data = None,
        means_init: Data = None,
        precisions_init: Data = None,
        random_state: RandomSource = None,
        warm_start: bool = False,
        verbose: int = 0,
        verbose_interval: int = 10,
        order: str | None = None,
        n_threads: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.tol = tol
        self.reg_covar = reg_covar
        self.max_iter = max_iter
        self.n_init = n_init
        self.init_params = init_params
        self.weights_init = weights_init
        self.means_init = means_init
        self.precisions_init = precisions_init
        self.random_state = random_state
        self.warm_start = warm_start
        self.verbose = verbose
        self.verbose_interval = verbose_interval
        self.order = order
        self.n_threads = n_threads

    @classmethod
    def from_mixture(cls, mixture: Mixture) -> "GaussianMixture":
        """Return an estimator that is ready to predict with this distribution."""
        if not isinstance(mixture, Mixture):
            raise TypeError(f"mixture must be a gmmfast.Mixture, but is {type(mixture).__name__}.")
        estimator = cls(mixture.n_components, covariance_type=mixture.covariance_type)
        result = {
            "weights": mixture.weights.copy(),
            "means": mixture.means.copy(),
            "covariances": mixture.covariances.copy(),
            "precisions_cholesky": mixture._cholesky.copy(),
            "objectives": np.empty(0),
            "ending": "converged",
        }
        return estimator._adopt(estimator._attributes(result, mixture.means.dtype), mixture._names)

    def fit(
        self,
        X: Data,
        y: object = None,
        sample_weight: Data = None,
        callback: Callback | None = None,
    ) -> "GaussianMixture":
        """Fit the mixture to (n_samples, n_features) rows.

        A `sample_weight` of w counts as w copies of the row. After each iteration,
        ``callback(iteration, objective, mixture)`` gets the mean log-likelihood and the updated
        :class:`Mixture`; if it returns True, the fit ends there.
        """
        rows, names = as_rows(X), column_names(X)
        weights = as_weights(sample_weight, len(rows))
        settings = self._settings(rows.shape[1], names)
        if _options.boolean(self.warm_start, "warm_start") and hasattr(self, "converged_"):
            settings |= self._start_at(self.mixture_, "the previous fit", rows.shape[1], names)
            settings["previous_objective"] = getattr(self, "lower_bound_", -math.inf)
        settings["seed"] = _options.seed(self.random_state)
        with observing(
            callback,
            lambda parameters: Mixture._trusted(self.covariance_type, names, **parameters),
            verbose=_options.verbosity(self.verbose),
            title="EM",
            objective_name="log-likelihood",
            interval=_options.integer(self.verbose_interval, "verbose_interval", 1),
        ) as observer:
            result = _native.core.fit_gaussian_mixture(
                rows, weights, settings, observer, _options.thread_count(self.n_threads)
            )
        fitted = self._attributes(result, rows.dtype)
        if result["ending"] == "out_of_iterations" and fitted["n_iter_"] > 0:
            _warn(
                f"The best start did not converge in {fitted['n_iter_']} iterations. "
                "Raise max_iter or tol, or try another start."
            )
        return self._adopt(fitted, names)

    def fit_predict(
        self,
        X: Data,
        y: object = None,
        sample_weight: Data = None,
        callback: Callback | None = None,
    ) -> Integers:
        """Fit the mixture, and return each row's likeliest component."""
        return self.fit(X, y, sample_weight, callback).predict(X)

    def bic(self, X: Data, sample_weight: Data = None) -> float:
        """Return the Bayesian information criterion. Lower is better."""
        return self._criterion("bic", X, sample_weight)

    def aic(self, X: Data, sample_weight: Data = None) -> float:
        """Return Akaike's information criterion. Lower is better."""
        return self._criterion("aic", X, sample_weight)

    def icl(self, X: Data, sample_weight: Data = None) -> float:
        """Return the integrated completed likelihood. Lower is better.

        It is the BIC less twice the summed log probability of each row's likeliest component, so
        it also penalises overlap.
        """
        return self._criterion("icl", X, sample_weight)

    def _criterion(self, name: str, X: Data, sample_weight: Data) -> float:
        totals = self._score(X, "totals", sample_weight)
        return float(information_criteria(self._n_parameters(), *totals)[name])

    def _n_parameters(self) -> int:
        return Layout(self.covariance_type, *np.shape(self.means_)).n_parameters

    def _settings(
        self, n_features: int, names: Names | None, stack: int | None = None
    ) -> dict[str, Any]:
        """Return the checked arguments for the core. Starts may be `stack` deep, for a batch."""
        auto = _options.is_auto
        layout = Layout(
            _options.choice(self.covariance_type, "covariance_type", _options.COVARIANCE_TYPES),
            _options.integer(self.n_components, "n_components", 1),
            n_features,
        )
        settings: dict[str, Any] = {
            "n_components": layout.n_components,
            "covariance_type": layout.covariance_type,
            "tol": 1e-3 if auto(self.tol) else _options.non_negative(self.tol, "tol"),
            "reg_covar": 1e-6
            if auto(self.reg_covar)
            else _options.non_negative(self.reg_covar, "reg_covar"),
            "max_iter": 100
            if auto(self.max_iter)
            else _options.integer(self.max_iter, "max_iter", 0),
            "n_init": _options.integer(self.n_init, "n_init", 1),
            "start": "kmeans",
            "order": _options.choice(self.order, "order", _options.ORDERS),
            "seed": 0,
            "weights_init": None,
            "means_init": None,
            "precisions_cholesky_init": None,
            "previous_objective": -math.inf,
        }
        if isinstance(self.init_params, Mixture):
            settings |= self._start_at(self.init_params, "init_params", n_features, names)
        elif not auto(self.init_params):
            settings["start"] = _options.choice(self.init_params, "init_params", _STARTS)
        return settings | self._given_parts(layout, stack)

    def _given_parts(self, layout: Layout, stack: int | None) -> dict[str, Doubles]:
        kind, k, d = layout
        parts = {}
        if self.weights_init is not None:
            weights = shaped(self.weights_init, "weights_init", (k,), stack)
            parts["weights_init"] = normalised(weights, "weights_init")
        if self.means_init is not None:
            parts["means_init"] = shaped(self.means_init, "means_init", (k, d), stack)
        if self.precisions_init is not None:
            shape = layout.covariances_shape
            precisions = shaped(self.precisions_init, "precisions_init", shape, stack)
            # To the core, a stack of starts is one mixture with very many components.
            count = precisions.size // math.prod(shape) * (1 if kind == "tied" else k)
            parts["precisions_cholesky_init"] = factorised(
                _native.core.cholesky_from_precisions,
                Layout("full" if kind == "tied" else kind, count, d),
                precisions,
                "precisions_init",
                _options.thread_count(self.n_threads),
            ).reshape(precisions.shape)
        return parts

    def _start_at(
        self, mixture: Mixture, source: str, n_features: int, names: Names | None
    ) -> dict[str, Doubles]:
        wanted = Layout(self.covariance_type, self.n_components, n_features)
        for field, theirs, ours in zip(Layout._fields, mixture._layout, wanted, strict=True):
            if theirs != ours:
                raise ValueError(
                    f"Cannot start from {source}: it has {field}={theirs!r}, "
                    f"but this fit has {field}={ours!r}."
                )
        require_same_names(names, mixture._names)
        return {
            "weights_init": mixture.weights,
            "means_init": mixture.means,
            "precisions_cholesky_init": mixture._cholesky,
        }

    def _attributes(self, result: dict[str, Any], dtype: np.dtype[np.floating]) -> dict[str, Any]:
        """Return the fitted attributes for a result of the core."""
        precisions = _native.core.precisions_from_cholesky(
            *Layout(self.covariance_type, *result["means"].shape),
            result["precisions_cholesky"],
            _options.thread_count(self.n_threads),
        )
        arrays = {**result, "precisions": precisions}
        objectives = result["objectives"].tolist()
        return {
            f"{name}_": in_precision(arrays[name], dtype, name)
            for name in ("weights", "means", "covariances", "precisions", "precisions_cholesky")
        } | {
            "converged_": result["ending"] == "converged",
            "n_iter_": len(objectives),
            "lower_bounds_": objectives,
            "lower_bound_": objectives[-1] if objectives else -math.inf,
        }
