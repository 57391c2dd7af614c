"""The Bayesian linear regression estimator."""

import math
from typing import Any, Literal, NamedTuple, overload

import numpy as np
lazy from sklearn.utils import RegressorTags

from .. import _native
from .._common import options
from .._common.arrays import as_finite, as_reals, as_rows, as_weights, in_floats
from .._common.columns import column_names
from .._common.estimator import Estimator
from .._common.progress import Callback, observing
from .._streams.sources import as_stream
from .._streams.stream import Stream, require_columns_of
from .._types import Auto, Data, Doubles, Floats, Names
from ..exceptions import _warn
from . import streaming
from .summary import RegressionSummary, as_targets
from .weight_covariance import WeightCovariance

_HYPERPRIORS = ("alpha_1", "alpha_2", "lambda_1", "lambda_2")


class RegressionParameters(NamedTuple):
    """What a callback gets: the fitted attributes of the same names, so far."""

    coef_: Floats
    intercept_: Any
    alpha_: Any
    lambda_: Any


class BayesianRidge(Estimator):
    """Bayesian linear regression, in place of ``sklearn.linear_model.BayesianRidge``.

    The weights have the prior N(0, I / lambda) and the noise is N(0, 1 / alpha). Both precisions
    are chosen to maximise the evidence. The defaults do not depend on the units of X or y.

    Parameters
    ----------
    max_iter : int or "auto"
    tol : float or "auto"
        A number stops the fit once the coefficients' summed absolute change is below it; "auto"
        once both precisions have settled to ten digits. While `tol` and `max_iter` are both
        "auto", a line search follows each update.
    alpha_1, alpha_2, lambda_1, lambda_2 : float or "auto"
        The shape and rate of the Gamma hyperpriors on alpha and lambda. "auto" is 0, and with
        ``alpha_1="auto"`` the intercept costs one degree of freedom.
    alpha_init, lambda_init : float, optional
        By default from a scan of the evidence. If all four hyperpriors and `tol` or `max_iter` are
        numbers, the defaults are scikit-learn's: 1 / var(y) and 1.
    compute_score : bool
        Whether to fill `scores_`.
    fit_intercept : bool
    copy_X : bool
        Has no effect: `X` is never modified.
    verbose : int
        1 or more shows a progress bar with the log evidence.
    algorithm : {"auto", "em", "mackay"}
        "auto" is EM, or MacKay's updates, as in scikit-learn, once `tol` or `max_iter` is a number.
    n_threads : int, optional
        By default the OpenMP limit in force. Results do not depend on it.

    Attributes
    ----------
    coef_ : (n_features,)
        If y is 2-D, this and the next four have a leading axis of targets.
    intercept_ : float
    alpha_ : float
        The precision of the noise.
    lambda_ : float
        The precision of the weights.
    sigma_ : (n_features, n_features)
        The posterior covariance of the weights. It is built when first read.
    scores_ : (n_iter_ + 1,) or (n_iter_ + 1, n_targets)
        The log evidence, with the hyperpriors' terms, at the start and after each iteration. Empty
        without `compute_score`.
    evidence_history_ : (n_iter_,)
        The same before each iteration's update, summed over the targets. Always there.
    n_iter_ : int
    converged_ : bool
    X_offset_ : (n_features,)
        The weighted mean of the rows, or zeros without an intercept.
    X_scale_ : (n_features,)
        Ones.
    n_features_in_ : int
    feature_names_in_ : (n_features,)
        Only if `X` was a frame with string column names.
    """

    _estimator_type = "regressor"
    _locations = "coef_"
    _routable = Estimator._routable | {"predict": "return_std"}

    coef_: Floats
    intercept_: Any
    alpha_: Any
    lambda_: Any
    scores_: Doubles | list[float]
    evidence_history_: Doubles
    n_iter_: int
    converged_: bool
    X_offset_: Floats
    X_scale_: Floats
    _summary: RegressionSummary
    _covariance: Any  # A WeightCovariance, or whatever was assigned to sigma_.

    def __init__(
        self,
        *,
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        alpha_1: float | Auto = "auto",
        alpha_2: float | Auto = "auto",
        lambda_1: float | Auto = "auto",
        lambda_2: float | Auto = "auto",
        alpha_init: float | None = None,
        lambda_init: float | None = None,
        compute_score: bool = False,
        fit_intercept: bool = True,
        copy_X: bool = True,
        verbose: int = False,
        algorithm: str = "auto",
        n_threads: int | None = None,
    ) -> None:
        self.max_iter = max_iter
        self.tol = tol
        self.alpha_1 = alpha_1
        self.alpha_2 = alpha_2
        self.lambda_1 = lambda_1
        self.lambda_2 = lambda_2
        self.alpha_init = alpha_init
        self.lambda_init = lambda_init
        self.compute_score = compute_score
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.verbose = verbose
        self.algorithm = algorithm
        self.n_threads = n_threads

    def fit(
        self, X: Data, y: Data = None, sample_weight: Data = None, callback: Callback | None = None
    ) -> BayesianRidge:
        """Fit (n_samples, n_features) rows to (n_samples,) or (n_samples, n_targets) targets.

        `X` may be Dask data, or :class:`Chunks` of ``(X, y)`` or ``(X, y, weights)`` with no `y`
        beside it. Either is read once.

        A `sample_weight` of w counts as w copies of the row. After each iteration,
        ``callback(iteration, log_evidence, parameters)`` gets the updated `coef_`, `intercept_`,
        `alpha_` and `lambda_`; if it returns True, the fit ends there.
        """
        settings = self._settings()
        if stream := self._as_stream(X, y, sample_weight):
            reduced = streaming.summarise(stream)
            return self._fit_summary(reduced.value, settings, reduced.names, callback)
        rows, names = as_rows(X, n_threads=self._threads()), column_names(X)
        summary = RegressionSummary.of(rows, y, sample_weight, self._threads())
        return self._fit_summary(summary, settings, names, callback)

    def partial_fit(
        self, X: Data, y: Data = None, sample_weight: Data = None, callback: Callback | None = None
    ) -> BayesianRidge:
        """Add rows to those already fitted. The result is that of one `fit` on them all."""
        if not hasattr(self, "coef_"):
            return self.fit(X, y, sample_weight, callback)
        if not hasattr(self, "_summary"):
            raise ValueError(
                "partial_fit cannot continue a model that was converted or assigned, because its "
                "rows are unknown. Call fit, or start from a new BayesianRidge."
            )
        settings = self._settings()
        if stream := self._as_stream(X, y, sample_weight):
            reduced = streaming.summarise(stream)
            require_columns_of(self, reduced.names)
            added = reduced.value
        else:
            rows = self._rows_like_fit(X, self._summary.n_features)
            added = RegressionSummary.of(rows, y, sample_weight, self._threads())
        names = getattr(self, "feature_names_in_", None)
        return self._fit_summary(self._summary + added, settings, names, callback)

    @overload
    def predict(self, X: Data, return_std: Literal[False] = False) -> Floats: ...
    @overload
    def predict(self, X: Data, return_std: Literal[True]) -> tuple[Floats, Floats]: ...
    def predict(self, X: Data, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """Return the predictive means, shaped like y, and on request the standard deviations.

        Those include the noise but, as in scikit-learn, no uncertainty of the intercept.
        """
        self._require_fitted()
        if stream := as_stream(X, None, self.n_threads):
            values = stream.map_rows(
                self, _with_deviations if return_std else BayesianRidge.predict
            )
            return (values[..., 0], values[..., 1]) if return_std else values
        coefficients = as_reals(self.coef_, "coef_")
        if coefficients.ndim not in (1, 2):
            raise ValueError(f"coef_ must be 1-D or 2-D, but has shape {coefficients.shape}.")
        rows = self._stored_rows_like_fit(X, coefficients.shape[-1])
        n_targets = coefficients.size // rows.shape[1]
        shape = (len(rows), *coefficients.shape[:-1])
        dtype = coefficients.dtype if rows.dtype == np.float32 else np.dtype(np.float64)
        try:
            intercepts = self._for_each_target("intercept_", n_targets)
            means = _native.core.predict_means(coefficients, intercepts, rows, self._threads())
            means = means.reshape(shape).astype(dtype, copy=False)
            if not return_std:
                return means
            deviations = self._deviations(in_floats(rows, self._threads()), n_targets, dtype)
            return means, deviations.reshape(shape).astype(dtype, copy=False)
        except ValueError:
            # The core blames X for a result that is not finite, but an attribute may be the cause.
            for name in ("coef_", "intercept_", "X_offset_"):
                as_finite(getattr(self, name, 0), name)
            raise

    def score(self, X: Data, y: Data = None, sample_weight: Data = None) -> float:
        """Return R² of the predictions, averaged over the targets."""
        self._require_fitted()
        if stream := self._as_stream(X, y, sample_weight):
            share, n_samples = streaming.explained_share(stream, self)
        else:
            predictions = self.predict(X)
            n_samples = len(predictions)
            share = _native.core.explained_share(
                as_targets(y, n_samples).reshape(n_samples, -1),
                predictions.reshape(n_samples, -1),
                as_weights(sample_weight, n_samples),
            )
        if n_samples < 2:
            _warn("R² is undefined for a single row, so the score is NaN.", UserWarning)
            return math.nan
        return share

    @property
    def sigma_(self) -> Any:
        if not hasattr(self, "_covariance"):
            raise AttributeError("This BayesianRidge has no sigma_ yet. Call 'fit' first.")
        if isinstance(self._covariance, WeightCovariance):
            return self._covariance.dense(self._threads())
        return self._covariance

    @sigma_.setter
    def sigma_(self, value: Data) -> None:
        self._covariance = value

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags = RegressorTags()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def set_predict_request(self, **aliases: bool | str | None) -> BayesianRidge:
        """Ask scikit-learn's meta-estimators to route `return_std` to `predict`."""
        return self._request("predict", aliases)

    def _as_stream(self, X: Data, y: Data, sample_weight: Data) -> Stream | None:
        return as_stream(X, sample_weight, self.n_threads, y=y, has_targets=True)

    def _settings(self) -> dict[str, Any]:
        """Return the checked arguments for the core, where None stands for "auto"."""
        options.boolean(self.copy_X, "copy_X")
        options.boolean(self.compute_score, "compute_score")
        settings: dict[str, Any] = {
            "fit_intercept": options.boolean(self.fit_intercept, "fit_intercept"),
            "algorithm": options.choice(self.algorithm, "algorithm", ("auto", "em", "mackay")),
            "max_iter": None,
        }
        if not options.is_auto(self.max_iter):
            settings["max_iter"] = options.integer(self.max_iter, "max_iter", 1)
        for name in ("tol", *_HYPERPRIORS):
            value = getattr(self, name)
            settings[name] = None if options.is_auto(value) else options.non_negative(value, name)
        for name in ("alpha_init", "lambda_init"):
            value = getattr(self, name)
            settings[name] = None if value is None else options.non_negative(value, name)
        if settings["algorithm"] == "auto":
            automatic = settings["tol"] is None and settings["max_iter"] is None
            settings["algorithm"] = "em" if automatic else "mackay"
        return settings

    def _fit_summary(
        self,
        summary: RegressionSummary,
        settings: dict[str, Any],
        names: Names | None,
        callback: Callback | None,
    ) -> BayesianRidge:
        """Fit the rows that `summary` stands for, wherever they were."""
        with observing(
            callback,
            lambda result: _parameters(result, summary),
            verbose=options.verbosity(self.verbose),
            title="Bayesian ridge",
            objective_name="log evidence",
        ) as observer:
            result = _native.core.fit_bayesian_ridge(
                summary.parts(), settings, observer, self._threads()
            )
        n_iter = len(result["objectives"])
        # As in scikit-learn, reaching a limit that the user chose is no cause for a warning.
        if result["ending"] == "out_of_iterations" and settings["max_iter"] is None:
            _warn(f"BayesianRidge did not converge in {n_iter} iterations. Try tol='auto'.")
        centred, n_features = settings["fit_intercept"], summary.n_features
        scores = result["evidences"][:, 0] if summary.flat else result["evidences"]
        offset = summary.means[:n_features] if centred else np.zeros(n_features)
        fitted = {
            **_parameters(result, summary)._asdict(),
            "scores_": scores if self.compute_score else [],
            "evidence_history_": result["objectives"],
            "n_iter_": n_iter,
            "converged_": result["ending"] == "converged",
            "X_offset_": offset.astype(summary.dtype),
            "X_scale_": np.ones(n_features, summary.dtype),
            "_summary": summary,
            "_covariance": WeightCovariance(
                summary, centred, result["noise_precisions"], result["weight_precisions"]
            ),
        }
        return self._adopt(fitted, names)

    def _for_each_target(self, name: str, n_targets: int) -> Floats:
        values = as_reals(getattr(self, name), name).reshape(-1)
        if len(values) not in (1, n_targets):
            raise ValueError(f"{name} has {len(values)} values, but coef_ has {n_targets} targets.")
        return values if len(values) == n_targets else values.repeat(n_targets)

    def _deviations(self, rows: Floats, n_targets: int, dtype: np.dtype[Any]) -> Doubles:
        n_features, n_threads = rows.shape[1], self._threads()
        noise = self._for_each_target("alpha_", n_targets).tolist()
        if not all(value > 0 for value in noise):
            raise ValueError(f"alpha_ must be positive, but is {self.alpha_}.")
        covariance = getattr(self, "_covariance", None)
        if isinstance(covariance, WeightCovariance) and not covariance.is_edited():
            forms = [covariance.factor(target, dtype, n_threads) for target in range(n_targets)]
        else:
            dense = as_finite(self.sigma_, "sigma_")
            if dense.size != n_targets * n_features**2:
                raise ValueError(f"sigma_ has shape {dense.shape}, which does not go with coef_.")
            forms = [("dense", matrix, 1.0) for matrix in dense.reshape(-1, n_features, n_features)]
        columns = [
            _native.core.predict_deviations(
                form, matrix, alpha, lambda_, self.X_offset_, rows, n_threads
            )
            for (form, matrix, lambda_), alpha in zip(forms, noise, strict=True)
        ]
        return columns[0] if n_targets == 1 else np.stack(columns, axis=1)


def _with_deviations(model: BayesianRidge, rows: Floats) -> Floats:
    return np.stack(model.predict(rows, return_std=True), axis=-1)


def _parameters(result: dict[str, Any], summary: RegressionSummary) -> RegressionParameters:
    # The precisions stay in float64: their range is the square of the data's.
    values = (
        _native.core.in_precision(result["coefficients"], summary.dtype, "coefficients"),
        _native.core.in_precision(result["intercepts"], summary.dtype, "intercepts"),
        result["noise_precisions"],
        result["weight_precisions"],
    )
    return RegressionParameters(*(value[0] if summary.flat else value for value in values))
