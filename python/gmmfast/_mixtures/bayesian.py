"""The variational Bayesian mixture estimator."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._common import options
from .._common.parameters import Layout, factorised, shaped
from .._distribution.mixture import Mixture
from .._types import Auto, Data, Doubles, Floats, Names, RandomSource
from .fitting import MixtureFitter

_WEIGHT_PRIORS = ("dirichlet_process", "dirichlet_distribution")
_SCALAR_PRIORS = ("weight_concentration_prior", "mean_precision_prior", "degrees_of_freedom_prior")


class BayesianGaussianMixture(MixtureFitter):
    """A Gaussian mixture fitted by variational inference, which can switch components off.

    It takes the place of ``sklearn.mixture.BayesianGaussianMixture``. Arguments and attributes
    that are not listed here are those of :class:`GaussianMixture`.

    As in scikit-learn, `score_samples` and `score` give the variational bound's terms, which do
    not integrate to 1. ``mixture_.logpdf`` is a proper density.

    With the defaults, a component that narrows onto one value of rounded data is merged away, and
    any that stays collapsed gives a :class:`ConvergenceWarning`.

    Parameters
    ----------
    n_components : int
        The most that may be used.
    weight_concentration_prior_type : {"dirichlet_process", "dirichlet_distribution"}
    weight_concentration_prior : float, optional
        Lower values favour fewer components. By default 1 / n_components.
    mean_precision_prior : float, None or "auto"
        How many rows `mean_prior` counts for. None is 1.
    mean_prior : (n_features,), optional
        By default the mean of all rows.
    degrees_of_freedom_prior : float, optional
        Above n_features - 1. By default n_features.
    covariance_prior : array, None or "auto"
        Shaped like one component's covariance. None is the covariance of all rows. For this and
        `mean_precision_prior`, "auto" is None's value, weakened until it does not widen the
        tightest component. A warm start keeps the previous fit's.

    Attributes
    ----------
    weight_concentration_ : (n_components,), or a pair of those for a Dirichlet process
    mean_precision_ : (n_components,)
    degrees_of_freedom_ : (n_components,), or a float if "tied"
    weight_concentration_prior_, mean_precision_prior_, degrees_of_freedom_prior_ : float
    mean_prior_, covariance_prior_ : array
    degenerate_ : (n_components,) bool
        Which components have collapsed. Those that are switched off do not count.
    lower_bounds_ : list of float
        The lower bound on the evidence of all rows at each iteration, less its constants.
    """

    weight_concentration_: Floats | tuple[Floats, Floats]
    mean_precision_: Floats
    degrees_of_freedom_: Floats | float
    weight_concentration_prior_: float
    mean_precision_prior_: float
    degrees_of_freedom_prior_: float
    mean_prior_: Floats
    covariance_prior_: Floats | float

    _objective_name = "bound"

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
        weight_concentration_prior_type: str = "dirichlet_process",
        weight_concentration_prior: float | None = None,
        mean_precision_prior: float | Auto | None = "auto",
        mean_prior: Data = None,
        degrees_of_freedom_prior: float | None = None,
        covariance_prior: Data = "auto",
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
        self.weight_concentration_prior_type = weight_concentration_prior_type
        self.weight_concentration_prior = weight_concentration_prior
        self.mean_precision_prior = mean_precision_prior
        self.mean_prior = mean_prior
        self.degrees_of_freedom_prior = degrees_of_freedom_prior
        self.covariance_prior = covariance_prior
        self.random_state = random_state
        self.warm_start = warm_start
        self.verbose = verbose
        self.verbose_interval = verbose_interval
        self.order = order
        self.n_threads = n_threads

    def _own_settings(self, layout: Layout, stack: int | None) -> dict[str, Any]:
        def number(name: str, limit: float = 0) -> float | None:
            value = getattr(self, name)
            return None if value is None else options.above(value, name, limit)

        d = layout.n_features
        adapt_mean_precision = options.is_auto(self.mean_precision_prior)
        adapt_covariance = options.is_auto(self.covariance_prior)
        mean = None if self.mean_prior is None else shaped(self.mean_prior, "mean_prior", (d,))
        covariance = None
        if self.covariance_prior is not None and not adapt_covariance:
            shape = self._result_shapes(d)["covariance_prior"]
            covariance = shaped(self.covariance_prior, "covariance_prior", shape)
            one = Layout(layout.covariance_type, 1, d)
            factorised(_native.core.cholesky_from_covariances, one, covariance, "covariance_prior")
        prior: dict[str, Any] = {
            "weights": options.choice(
                self.weight_concentration_prior_type,
                "weight_concentration_prior_type",
                _WEIGHT_PRIORS,
            ),
            "concentration": number("weight_concentration_prior"),
            "mean_precision": None if adapt_mean_precision else number("mean_precision_prior"),
            "degrees_of_freedom": number("degrees_of_freedom_prior", d - 1),
            "mean": mean,
            "covariance": covariance,
            "adapt_mean_precision": adapt_mean_precision,
            "adapt_covariance": adapt_covariance,
        }
        if self.warm_start and hasattr(self, "covariance_prior_"):
            # A prior that adapted again would change the objective in mid-course.
            if adapt_mean_precision:
                prior["mean_precision"] = float(self.mean_precision_prior_)
            if adapt_covariance:
                prior["covariance"] = np.array(self.covariance_prior_, np.float64, ndmin=1)
        return {"prior": prior}

    def _plainly_degenerate(self) -> NDArray[np.bool_]:
        return np.zeros(len(self.weights_), np.bool_)

    def _resumed(self, layout: Layout, names: Names | None) -> dict[str, Any]:
        # A start holds the rows' own shares, without what the prior lends to the weights.
        counts = np.asarray(self.mean_precision_, np.float64) - self.mean_precision_prior_
        counts = np.maximum(counts, 0)
        return super()._resumed(layout, names) | {"weights_init": counts / counts.sum()}

    def _step_settings(
        self, layout: Layout, names: Names | None, weight_seen: float
    ) -> tuple[dict[str, Any], float]:
        # The prior stays as it was first chosen, and the posterior knows the weight seen.
        settings, _ = super()._step_settings(layout, names, weight_seen)
        settings["prior"] |= {
            "concentration": self.weight_concentration_prior_,
            "mean_precision": self.mean_precision_prior_,
            "degrees_of_freedom": self.degrees_of_freedom_prior_,
            "mean": np.array(self.mean_prior_, np.float64, ndmin=1),
            "covariance": np.array(self.covariance_prior_, np.float64, order="C", ndmin=1),
        }
        if weight_seen > 0:
            weight_seen = float(np.sum(self.mean_precision_ - self.mean_precision_prior_))
        return settings, weight_seen

    def _log_weights(self, fitted: Any) -> Doubles:
        concentration, rest = fitted.weight_concentration_, np.empty(0)
        if self.weight_concentration_prior_type == "dirichlet_process":
            concentration, rest = concentration
        degrees = np.asarray(fitted.degrees_of_freedom_)
        if self.covariance_type == "tied":
            degrees = degrees[..., None].repeat(np.shape(concentration)[-1], axis=-1)
        return _native.core.expected_log_weights(
            concentration, rest, fitted.mean_precision_, degrees, np.shape(fitted.means_)[-1]
        )

    def _result_shapes(self, n_features: int) -> dict[str, tuple[int, ...]]:
        shapes = super()._result_shapes(n_features)
        posterior = ("concentration", "rest_concentration", "mean_precision", "degrees_of_freedom")
        return {
            **shapes,
            **dict.fromkeys(posterior, shapes["weights"]),
            **dict.fromkeys(_SCALAR_PRIORS, ()),
            "mean_prior": (n_features,),
            "covariance_prior": shapes["covariances"][self.covariance_type != "tied" :],
        }

    def _arrays(self, result: dict[str, Any], dtype: np.dtype[np.floating]) -> dict[str, Any]:
        *stack, _, n_features = result["means"].shape
        shapes = self._result_shapes(n_features)
        arrays = super()._arrays(result, dtype)
        # Counts stay in float64, where float32 would lose a weak prior beside many rows.
        for name in (*_SCALAR_PRIORS, "mean_prior", "covariance_prior"):
            values = np.reshape(result[name], (*stack, *shapes[name]))
            rounded = (
                values if name in _SCALAR_PRIORS else _native.core.in_precision(values, dtype, name)
            )
            arrays[f"{name}_"] = rounded[()]
        concentration, degrees = result["concentration"], result["degrees_of_freedom"]
        if self.weight_concentration_prior_type == "dirichlet_process":
            concentration = (concentration, result["rest_concentration"])
        return arrays | {
            "weight_concentration_": concentration,
            "mean_precision_": result["mean_precision"],
            "degrees_of_freedom_": degrees[..., 0][()]
            if self.covariance_type == "tied"
            else degrees,
        }
