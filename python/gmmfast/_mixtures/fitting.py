"""What fitting a plain and a variational mixture have in common."""

import functools
import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._common import options
from .._common.arrays import as_rows, as_weights
from .._common.columns import column_names, require_same_names
from .._common.parameters import Layout
from .._common.progress import Callback, observing
from .._distribution.mixture import Mixture
from .._streams.online import History, OnlineLearner
from .._streams.sources import as_stream
from .._streams.survey import Survey
from .._types import Auto, Data, Doubles, Floats, Integers, Names
from ..exceptions import _warn
from .scoring import MixtureEstimator

_STARTS = ("auto", "kmeans", "k-means++", "random_from_data", "random")
_UNSET = dict.fromkeys(
    (
        *("weights_init", "means_init", "precisions_cholesky_init", "covariances_init"),
        *("fixed_weights", "fixed_means", "fixed_covariances", "prior"),
    )
)


class MixtureFitter(MixtureEstimator, OnlineLearner):
    n_components: int
    tol: float | Auto
    reg_covar: float | Auto
    max_iter: int | Auto
    n_init: int
    init_params: str | Mixture
    warm_start: bool
    verbose: int
    verbose_interval: int
    order: str | None

    degenerate_: NDArray[np.bool_]
    converged_: bool
    n_iter_: int
    lower_bound_: float
    lower_bounds_: list[float]

    _objective_name = "log-likelihood"

    @classmethod
    def from_sklearn(cls, fitted: Any) -> Self:
        """Return a copy of scikit-learn's fitted estimator of the same name."""
        estimator = super().from_sklearn(fitted)
        estimator.degenerate_ = estimator._plainly_degenerate()
        return estimator

    def fit(
        self,
        X: Data,
        y: object = None,
        sample_weight: Data = None,
        callback: Callback | None = None,
    ) -> Self:
        """Fit the mixture to (n_samples, n_features) rows, :class:`Chunks` or Dask data.

        A `sample_weight` of w counts as w copies of the row. After each iteration,
        ``callback(iteration, objective, mixture)`` gets the objective and the updated
        :class:`Mixture`; if it returns True, the fit ends there.
        """
        if stream := as_stream(
            X, sample_weight, self.n_threads, copies_floats=self._marginalizes()
        ):
            seed = options.seed(self.random_state)
            survey = Survey(stream, self._n_groups(), seed, self._missing())
            rows, names = survey.rows, survey.names
            settings = self._settings(rows.shape[1], names) | {"seed": seed}
            run = functools.partial(
                _native.core.fit_mixture_stream, *survey.for_core("mixture"), survey.has_gaps
            )
        else:
            rows, names = as_rows(X), column_names(X)
            weights = as_weights(sample_weight, len(rows))
            settings = self._settings(rows.shape[1], names)
            settings["seed"] = options.seed(self.random_state)
            run = functools.partial(_native.core.fit_gaussian_mixture, rows, weights)
        with observing(
            callback,
            lambda parameters: Mixture._trusted(self.covariance_type, names, **parameters),
            verbose=options.verbosity(self.verbose),
            title="EM",
            objective_name=self._objective_name,
            interval=options.integer(self.verbose_interval, "verbose_interval", 1),
        ) as observer:
            result = run(settings, observer, self._threads())
        fitted = self._attributes(result, rows.dtype)
        if concerns := self._concerns(result):
            _warn(" ".join(concerns))
        return self._adopt(fitted, names)

    def partial_fit(self, X: Data, y: object = None, sample_weight: Data = None) -> Self:
        """Learn from one more batch of rows, by a step of online EM.

        It carries on from any earlier fit. Later batches count for more than earlier ones, so they
        should come in random order. `lower_bound_` is the batch's mean log density before the step.
        """
        return self._learn(X, sample_weight, self._missing())

    def fit_predict(
        self,
        X: Data,
        y: object = None,
        sample_weight: Data = None,
        callback: Callback | None = None,
    ) -> Integers:
        """Fit the mixture, and return each row's likeliest component."""
        return self.fit(X, y, sample_weight, callback).predict(X)

    def _plainly_degenerate(self) -> NDArray[np.bool_]:
        """Return which components are known to be degenerate without seeing the rows."""
        empty: NDArray[np.bool_] = np.asarray(self.weights_) == 0
        return empty

    def _concerns(self, result: dict[str, Any]) -> list[str]:
        """Return what the fit's one warning has to say."""
        n_iter = len(result["objectives"])
        concerns = []
        if result["ending"] == "out_of_iterations" and n_iter > 0:
            concerns.append(
                f"The best start did not converge in {n_iter} iterations. "
                "Raise max_iter or tol, or try another start."
            )
        if options.is_auto(self.reg_covar) and result["degenerate"].any():
            concerns.append(
                f"{result['degenerate'].sum()} of {self.n_components} components are empty or have "
                "collapsed onto too few distinct values (see degenerate_), so the likelihood is "
                "not comparable with other fits'. Use fewer components or a simpler "
                "covariance_type."
            )
        return concerns

    def _layout(self, n_features: int) -> Layout:
        return Layout(
            options.choice(self.covariance_type, "covariance_type", options.COVARIANCE_TYPES),
            options.integer(self.n_components, "n_components", 1),
            n_features,
        )

    def _settings(
        self, n_features: int, names: Names | None, stack: int | None = None
    ) -> dict[str, Any]:
        """Return the checked arguments for the core. Starts may be `stack` deep, for a batch."""
        auto, number = options.is_auto, options.non_negative
        layout = self._layout(n_features)
        settings: dict[str, Any] = {
            **_UNSET,
            "n_components": layout.n_components,
            "covariance_type": layout.covariance_type,
            "tol": None if auto(self.tol) else number(self.tol, "tol"),
            "reg_covar": None if auto(self.reg_covar) else number(self.reg_covar, "reg_covar"),
            "max_iter": None
            if auto(self.max_iter)
            else options.integer(self.max_iter, "max_iter", 0),
            "n_init": options.integer(self.n_init, "n_init", 1),
            "start": "auto",
            "order": options.choice(self.order, "order", options.ORDERS),
            "missing": self._missing(),
            "seed": 0,
            "resumes": options.boolean(self.warm_start, "warm_start")
            and hasattr(self, "converged_"),
            "previous_objective": -math.inf,
        }
        if isinstance(self.init_params, Mixture):
            settings |= _start_at(self.init_params, "init_params", layout, names)
        else:
            settings["start"] = options.choice(self.init_params, "init_params", _STARTS)
        settings |= self._own_settings(layout, stack)
        if settings["resumes"]:
            settings |= self._resumed(layout, names)
        return settings

    def _resumed(self, layout: Layout, names: Names | None) -> dict[str, Any]:
        """Return the settings that start from the fitted parameters."""
        return {
            **_start_at(self.mixture_, "the previous fit", layout, names),
            "previous_objective": getattr(self, "lower_bound_", -math.inf),
        }

    def _own_settings(self, layout: Layout, stack: int | None) -> dict[str, Any]:
        raise NotImplementedError

    def _step_settings(
        self, layout: Layout, names: Names | None, weight_seen: float
    ) -> tuple[dict[str, Any], float]:
        """Return the settings for an online step, and the weight that their start stands for."""
        return self._settings(layout.n_features, names) | self._resumed(layout, names), weight_seen

    def _result_shapes(self, n_features: int) -> dict[str, tuple[int, ...]]:
        """Return the shapes of the floats in a result of the core."""
        layout = self._layout(n_features)
        return {
            "weights": (layout.n_components,),
            "means": (layout.n_components, n_features),
            "covariances": layout.covariances_shape,
            "precisions_cholesky": layout.covariances_shape,
            "total_weight": (),
        }

    def _arrays(self, result: dict[str, Any], dtype: np.dtype[np.floating]) -> dict[str, Any]:
        """Return the fitted arrays for a result of the core, or for a stack of results."""
        return _native.core.mixture_attributes(self.covariance_type, result, dtype, self._threads())

    def _attributes(self, result: dict[str, Any], dtype: np.dtype[np.floating]) -> dict[str, Any]:
        """Return all fitted attributes for a result of the core."""
        objectives = result["objectives"].tolist()
        return self._arrays(result, dtype) | {
            "_history": History(float(result["total_weight"])),
            "converged_": result["ending"] == "converged",
            "n_iter_": len(objectives),
            "lower_bounds_": objectives,
            "lower_bound_": objectives[-1] if objectives else -math.inf,
        }

    def _n_groups(self) -> int:
        return self._layout(1).n_components

    def _n_free(self, n_features: int) -> int:
        return self._layout(n_features).n_parameters({})

    def _is_start_given(self, n_features: int, names: Names | None) -> bool:
        settings = self._settings(n_features, names)
        parts = ("weights_init", "means_init", "precisions_cholesky_init")
        return all(settings[name] is not None for name in parts)

    def _take_start(self, rows: Floats, weights: Doubles | None, seed: int) -> float:
        weights = np.ones(len(rows)) if weights is None else weights
        self._fit_quietly(rows, weights, seed, max_iter=0, order=None)
        counts = self.predict_proba(rows).T @ weights
        if counts.min() > rows.shape[1] + 1:
            return 0
        # Alone, this batch would collapse a component or leave it empty for good.
        weight = 10.0 * (rows.shape[1] + 1) * len(counts)
        scaled = weights * (weight / counts.sum())
        self._fit_quietly(rows, scaled, seed, max_iter=0, order=None)
        return float(weight)

    def _fit_quietly(
        self, rows: Floats, weights: Doubles | None, seed: int, **changes: Any
    ) -> None:
        settings = self._settings(rows.shape[1], None) | {"seed": seed, **changes}
        result = _native.core.fit_gaussian_mixture(rows, weights, settings, None, self._threads())
        self._adopt(self._attributes(result, rows.dtype), None)

    def _step(
        self, rows: Floats, weights: Doubles | None, weight_seen: float, names: Names | None
    ) -> float:
        settings, weight_seen = self._step_settings(self._layout(rows.shape[1]), names, weight_seen)
        if weight_seen == 0:
            rows, weights = self._enough(rows, weights)
        result = _native.core.update_gaussian_mixture(
            rows, weights, settings, weight_seen, self._threads()
        )
        self._adopt(self._attributes(result, rows.dtype), None)
        return self.lower_bound_

    def _merit(self, rows: Floats, weights: Doubles | None) -> float:
        return self.score(rows, sample_weight=weights)

    def _describe_batch(self, rows: Floats, weights: Doubles | None, stepped: Any) -> None:
        for name in ("converged_", "n_iter_", "lower_bound_", "lower_bounds_"):
            setattr(self, name, getattr(stepped, name))


def _start_at(
    mixture: Mixture, source: str, wanted: Layout, names: Names | None
) -> dict[str, Doubles]:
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
        "covariances_init": mixture.covariances,
    }
