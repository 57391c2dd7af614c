"""scikit-learn's estimator protocol, without importing scikit-learn.

Only the methods that scikit-learn's own machinery calls use its lazy imports.
"""

import copy
import functools
import inspect
from typing import Any, ClassVar, Self

import numpy as np
lazy from sklearn.utils import Tags, TargetTags
lazy from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

from .._types import Data, Floats, Names, Numbers
from ..exceptions import NotFittedError, _compatible
from . import options
from .arrays import as_stored_rows, in_floats
from .columns import column_names, require_same_names, warn_if_unchecked


class Estimator:
    _estimator_type: ClassVar[str]
    # The attribute that holds one row for each component. Having it means being fitted.
    _locations: ClassVar[str]
    # The metadata that meta-estimators can route, by method.
    _routable: ClassVar[dict[str, str]] = dict.fromkeys(
        ("fit", "partial_fit", "score"), "sample_weight"
    )

    n_threads: int | None

    @classmethod
    @functools.cache
    def _defaults(cls) -> dict[str, Any]:
        parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]
        variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
        return {p.name: p.default for p in parameters if p.kind not in variadic}

    @classmethod
    def from_sklearn(cls, fitted: Any) -> Self:
        """Return a copy of scikit-learn's fitted estimator of the same name.

        It has the same arguments, fitted attributes, predictions, scores and column names.
        """
        name = next(k.__name__ for k in cls.__mro__ if k.__module__ == "gmmfast")
        if not any(kind.__name__ == name for kind in type(fitted).__mro__):
            raise TypeError(f"Expected a fitted {name}, got {type(fitted).__name__}.")
        if not hasattr(fitted, cls._locations):
            raise _compatible(NotFittedError, f"The {name} to convert is not fitted yet.")
        if isinstance(fitted, cls):
            return copy.deepcopy(fitted)
        known = cls._defaults()
        model = cls(**copy.deepcopy({k: v for k, v in fitted.get_params().items() if k in known}))
        for key, value in vars(fitted).items():
            if (key.endswith("_") and not key.startswith("_")) or key == "_sklearn_output_config":
                setattr(model, key, copy.deepcopy(value))
        # A tied variational fit leaves this as an array of one number.
        if hasattr(fitted, "lower_bound_"):
            vars(model)["lower_bound_"] = np.asarray(fitted.lower_bound_).item()
        return model

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Arguments that are newer than the pickle get their defaults.
        defaults = self._defaults().items()
        vars(self).update({k: v for k, v in defaults if v is not inspect.Parameter.empty} | state)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments by name."""
        return {name: getattr(self, name) for name in sorted(self._defaults())}

    def set_params(self, **params: Any) -> Self:
        """Change constructor arguments. They are checked by the next `fit`."""
        known = sorted(self._defaults())
        for name in params.keys() - known:
            raise ValueError(
                f"Invalid parameter {name!r} for estimator {type(self).__name__}. "
                f"Valid parameters are: {known}."
            )
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = self._defaults()
        shown = {name: " ".join(repr(value).split()) for name, value in self.get_params().items()}
        changed = (
            f"{name}={text if len(text) <= 60 else text[:57] + '...'}"
            for name, text in shown.items()
            if text != repr(defaults[name])
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, self._locations)

    def __sklearn_tags__(self) -> Any:
        return Tags(estimator_type=self._estimator_type, target_tags=TargetTags(required=False))

    def get_metadata_routing(self) -> Any:
        """Return which metadata scikit-learn's meta-estimators should pass to each method."""
        if hasattr(self, "_metadata_request"):
            return get_routing_for_object(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method, name in self._routable.items():
            getattr(request, method).add_request(param=name, alias=None)
        return request

    def set_fit_request(self, **aliases: bool | str | None) -> Self:
        """Ask scikit-learn's meta-estimators to route metadata, such as weights, to `fit`."""
        return self._request("fit", aliases)

    def set_partial_fit_request(self, **aliases: bool | str | None) -> Self:
        """Ask scikit-learn's meta-estimators to route weights to `partial_fit`."""
        return self._request("partial_fit", aliases)

    def set_score_request(self, **aliases: bool | str | None) -> Self:
        """Ask scikit-learn's meta-estimators to route metadata, such as weights, to `score`."""
        return self._request("score", aliases)

    def _request(self, method: str, aliases: dict[str, bool | str | None]) -> Self:
        request = self.get_metadata_routing()
        for name, alias in aliases.items():
            if name not in inspect.signature(getattr(self, method)).parameters:
                raise TypeError(f"{type(self).__name__}.{method} takes no argument {name!r}.")
            getattr(request, method).add_request(param=name, alias=alias)
        self._metadata_request = request
        return self

    def _snapshot(self) -> Self:
        """Return a copy that takes plain arrays, and holds nothing for each row that it saw."""
        left_out = ("feature_names_in_", "labels_", "_streamed", "_history")
        snapshot = object.__new__(type(self))
        for name, value in vars(self).items():
            if name not in left_out:
                vars(snapshot)[name] = copy.copy(value) if name.endswith("_") else value
        return snapshot

    def _threads(self) -> int:
        return options.thread_count(self.n_threads)

    def _require_fitted(self) -> None:
        if not hasattr(self, self._locations):
            raise _compatible(
                NotFittedError,
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first.",
            )

    def _rows_like_fit(self, X: Data, n_features: int) -> Floats:
        """Return `X` as rows of floats, if it has the columns that `fit` saw."""
        return in_floats(self._stored_rows_like_fit(X, n_features), self._threads())

    def _stored_rows_like_fit(self, X: Data, n_features: int) -> Numbers:
        names, expected = column_names(X), getattr(self, "feature_names_in_", None)
        require_same_names(names, expected)
        rows = as_stored_rows(X)
        if rows.shape[1] != n_features:
            raise ValueError(
                f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting "
                f"{n_features} features as input."
            )
        warn_if_unchecked(names, expected, type(self).__name__)
        return rows

    def _adopt(self, fitted: dict[str, Any], names: Names | None) -> Self:
        """Take on a finished fit all at once, so that a failed one changes nothing."""
        fitted = {**fitted, "n_features_in_": fitted[self._locations].shape[-1]}
        if names is not None:
            fitted["feature_names_in_"] = names
        vars(self).update(fitted)
        if names is None:
            vars(self).pop("feature_names_in_", None)
        return self
