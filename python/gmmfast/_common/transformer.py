"""scikit-learn's protocol for naming a transformer's output and returning it as a frame."""

import sys
from typing import Any, Self

import numpy as np
lazy import pandas
lazy import polars
lazy from sklearn.utils import TransformerTags

from .._types import Data, Floats, Names
from . import options
from .estimator import Estimator


class Transformer(Estimator):
    """An estimator whose `transform` gives one column for each component."""

    def get_feature_names_out(self, input_features: Data = None) -> Names:
        """Return the names of the columns that `transform` gives."""
        self._require_fitted()
        n_components, n_features = np.shape(getattr(self, self._locations))
        if input_features is not None:
            expected: Data = getattr(self, "feature_names_in_", input_features)
            if list(input_features) != list(expected):
                raise ValueError("input_features is not equal to feature_names_in_.")
            if len(input_features) != n_features:
                raise ValueError(
                    f"input_features should have length equal to the {n_features} features."
                )
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{k}" for k in range(n_components)], dtype=object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose what `transform` returns: "default" (an array), "pandas" or "polars"."""
        if transform is not None:
            container = options.choice(transform, "transform", ("default", "pandas", "polars"))
            self._sklearn_output_config = {"transform": container}  # sklearn.clone copies this.
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=["float64", "float32"])
        return tags

    def _in_container(self, values: Floats, X: Data) -> Any:
        container = getattr(self, "_sklearn_output_config", {}).get("transform")
        if container is None and "sklearn" in sys.modules:
            container = sys.modules["sklearn"].get_config()["transform_output"]
        if container == "pandas":
            index = X.index if isinstance(X, pandas.DataFrame) else None
            return pandas.DataFrame(values, index, self.get_feature_names_out(), copy=False)
        if container == "polars":
            return polars.DataFrame(values, list(self.get_feature_names_out()), orient="row")
        return values
