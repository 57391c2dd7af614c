"""The Gaussian mixture estimator."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from .. import _native
from .._common import options
from .._common.parameters import Layout, factorised, fixed_marks, shaped
from .._distribution.mixture import MISSING, Mixture
from .._streams.online import ASSUMED_WEIGHT
from .._streams.sources import as_stream
from .._types import Auto, Data, Floats, Names, RandomSource
from .fitting import MixtureFitter
from .scoring import TOTALS


class GaussianMixture(MixtureFitter):
    """A Gaussian mixture fitted by expectation-maximisation.

    It takes the place of ``sklearn.mixture.GaussianMixture``: a number or an option passed
    explicitly means what it means there.

    Parameters
    ----------
    n_components : int
    covariance_type : {"full", "tied", "diag", "spherical"}
    tol : float or "auto"
        A number stops plain EM once the mean log-likelihood changes by less. "auto" accelerates
        EM, and stops when little is left to gain.
    reg_covar : float or "auto"
        A number is added to every variance. "auto" leaves healthy components alone, and puts a
        floor under collapsed ones.
    max_iter : int or "auto"
        A number is the most steps of plain EM.
    n_init : int
        How many times to start afresh. The best fit is kept.
    init_params : "auto", "kmeans", "k-means++", "random_from_data", "random" or Mixture
        "auto" carries on the best of several short fits.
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
    fixed : collection or mapping, optional
        Which of "weights", "means" and "covariances" stay as the start gives them: ``("means",)``
        for all components, or ``{"means": [True, False]}`` for some. With `order`, the second is
        refused by `warm_start` and `partial_fit`, since sorting renumbers the components.
    missing : {"raise", "marginalize"}
        With "marginalize", NaN means that a value was not observed: fits and scores use the
        density of each row's other values, and a row with none has weight 0.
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
    degenerate_ : (n_components,) bool
        Which components are empty or have collapsed.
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
        fixed: Collection[str] | Mapping[str, Any] | None = None,
        missing: str = "raise",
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
        self.fixed = fixed
        self.missing = missing
        self.order = order
        self.n_threads = n_threads

    @classmethod
    def from_mixture(cls, mixture: Mixture) -> GaussianMixture:
        """Return an estimator that is ready to predict with this distribution."""
        if not isinstance(mixture, Mixture):
            raise TypeError(f"mixture must be a gmmfast.Mixture, but is {type(mixture).__name__}.")
        estimator = cls(mixture.n_components, covariance_type=mixture.covariance_type)
        result = {
            "weights": mixture.weights.copy(),
            "means": mixture.means.copy(),
            "covariances": mixture.covariances.copy(),
            "precisions_cholesky": mixture._cholesky.copy(),
            "degenerate": mixture.weights == 0,
            "total_weight": ASSUMED_WEIGHT,
            "objectives": np.empty(0),
            "ending": "converged",
        }
        return estimator._adopt(estimator._attributes(result, mixture.means.dtype), mixture._names)

    def impute(self, X: Data) -> Floats:
        """Return a copy of `X` with each NaN replaced by its mean given the rest of its row."""
        mixture = self.mixture_
        if stream := as_stream(X, None, self.n_threads):
            completed: Floats = stream.map_rows(self, GaussianMixture.impute)
            return completed
        rows = self._rows_like_fit(X, mixture.n_features)
        return _native.core.impute(*mixture._density(), rows, self._threads())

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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing == "marginalize"
        return tags

    def _missing(self) -> str:
        return options.choice(self.missing, "missing", MISSING)

    def _criterion(self, name: str, X: Data, sample_weight: Data) -> float:
        self._require_fitted()
        totals = self._score(X, "totals", sample_weight, self._n_parameters())
        return float(totals[TOTALS.index(name)])

    def _n_parameters(self, n_features: int | None = None) -> int:
        if n_features is None:
            layout = self._stored("precisions_cholesky_")[0]
        else:
            layout = self._layout(n_features)
        return layout.n_parameters(fixed_marks(self.fixed, layout))

    def _require_lasting_marks(self, layout: Layout, sequel: str) -> None:
        if self.order and not all(
            marks.all() for marks in fixed_marks(self.fixed, layout).values()
        ):
            raise ValueError(
                f"order renumbers the components, so with {sequel}, fixed cannot name only some."
            )

    def _step_settings(
        self, layout: Layout, names: Names | None, weight_seen: float
    ) -> tuple[dict[str, Any], float]:
        self._require_lasting_marks(layout, "partial_fit")
        return super()._step_settings(layout, names, weight_seen)

    def _own_settings(self, layout: Layout, stack: int | None) -> dict[str, Any]:
        _, k, d = layout
        parts: dict[str, Any] = {
            f"fixed_{name}": marks for name, marks in fixed_marks(self.fixed, layout).items()
        }
        if self.warm_start:
            self._require_lasting_marks(layout, "warm_start")
        if self.weights_init is not None:
            weights = shaped(self.weights_init, "weights_init", (k,), stack)
            parts["weights_init"] = _native.core.normalised(weights, "weights_init")
        if self.means_init is not None:
            parts["means_init"] = shaped(self.means_init, "means_init", (k, d), stack)
        if self.precisions_init is not None:
            precisions = shaped(
                self.precisions_init, "precisions_init", layout.covariances_shape, stack
            )
            parts["covariances_init"] = None
            parts["precisions_cholesky_init"] = factorised(
                _native.core.cholesky_from_precisions,
                layout.stacked(precisions),
                precisions,
                "precisions_init",
                self._threads(),
            )
        return parts
