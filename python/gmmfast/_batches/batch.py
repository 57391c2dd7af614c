"""Many fitted models of one kind, as stacked arrays."""

import copy
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._common import options
from .._kmeans import KMeans
from .._mixtures.fitting import MixtureFitter
from .._mixtures.gaussian import GaussianMixture
from .._mixtures.scoring import TOTALS
from .._types import Data, Doubles
from .datasets import Datasets, label_dtype
from .stacked_results import StackedResults, warn_of


class Batch:
    """What :func:`fit_batch` returns.

    ``batch[i]`` is a fitted estimator, bit for bit that of dataset i alone; an index that is not
    an integer is looked up in `keys_`. The estimator's fitted attributes are here too, with one
    more axis in front; a failed slot holds NaN, or label -1.

    Methods apply model i to dataset i. They return a list where the datasets' sizes differ.

    Attributes
    ----------
    ok_ : (n_datasets,) bool
    errors_ : dict
        From the position of each failed dataset to the message that its own fit would raise.
    keys_ : list or None
        The keys, if the datasets were a mapping.
    """

    def __init__(self, template: MixtureFitter | KMeans, results: StackedResults) -> None:
        arguments = template.get_params()
        arguments["random_state"] = None  # Each fit has its own seed.
        self._template: MixtureFitter | KMeans = type(template)(**copy.deepcopy(arguments))
        self._results = results
        self.keys_: list[Hashable] | None = results.keys
        self.errors_: dict[int, str] = dict(sorted((results.errors | results.unreadable).items()))
        self.n_features_in_ = results.n_features
        if results.names is not None:
            self.feature_names_in_ = results.names
        try:
            stacked = self._stacked()
        except ValueError:
            self._fail_overflowing()
            stacked = self._stacked()
        vars(self).update(stacked)
        self.ok_: NDArray[np.bool_] = np.ones(len(results), dtype=np.bool_)
        self.ok_[list(self.errors_)] = False

    def __len__(self) -> int:
        return len(self._results)

    def __getitem__(self, index: Any) -> Any:
        i = self._results.position(index)
        if i in self.errors_:
            raise ValueError(self.errors_[i])
        return self._results.build(self._template, i)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<Batch of {len(self)} {self._template!r}, {len(self.errors_)} failed>"

    def __getattr__(self, name: str) -> Any:
        # Histories differ in length, so they take an object each, and are made only on request.
        template = vars(self).get("_template")
        if name == ("inertia_history_" if isinstance(template, KMeans) else "lower_bounds_"):
            return [self._results.history(i) for i in range(len(self))]
        raise AttributeError(f"This batch has no attribute {name!r}.")

    def predict(self, datasets: Data) -> Any:
        """Return each row's likeliest component or nearest centre."""
        data = self._datasets(datasets)
        locations = getattr(self, self._template._locations)
        out = data.for_each_row(-1, label_dtype(locations.shape[1]))
        if isinstance(self._template, KMeans):
            centres = self._as_each_has_it("cluster_centers_")
            self._report(
                data,
                _native.core.nearest_centres_batch(
                    centres, data.rows, out, self._template._threads()
                ),
            )
        else:
            self._score(data, "label", out)
        return data.by_dataset(out)

    def predict_proba(self, datasets: Data) -> Any:
        """Return each component's probability for each row."""
        data = self._datasets(datasets)
        out = data.for_each_row(np.nan, data.dtype, self._mixture().n_components)
        return data.by_dataset(self._score(data, "responsibilities", out))

    def score_samples(self, datasets: Data) -> Any:
        """Return each row's log density."""
        data = self._datasets(datasets)
        return data.by_dataset(
            self._score(data, "log_density", data.for_each_row(np.nan, data.dtype))
        )

    def score(self, datasets: Data, sample_weight: Data = None) -> Doubles:
        """Return each dataset's mean log density, (n_datasets,)."""
        totals = self._totals(datasets, sample_weight)
        return totals["log_likelihood"] / totals["total_weight"]

    def bic(self, datasets: Data, sample_weight: Data = None) -> Doubles:
        """Return the Bayesian information criteria, (n_datasets,)."""
        return self._totals(datasets, sample_weight, self._n_parameters())["bic"]

    def aic(self, datasets: Data, sample_weight: Data = None) -> Doubles:
        """Return Akaike's information criteria, (n_datasets,)."""
        return self._totals(datasets, sample_weight, self._n_parameters())["aic"]

    def icl(self, datasets: Data, sample_weight: Data = None) -> Doubles:
        """Return the integrated completed likelihoods, (n_datasets,)."""
        return self._totals(datasets, sample_weight, self._n_parameters())["icl"]

    def _stacked(self) -> dict[str, Any]:
        results = self._results
        stacked = self._template._arrays(results.arrays, results.dtype) | {
            "n_iter_": results.n_iter
        }
        if isinstance(self._template, KMeans):
            return stacked
        if results.dtype == np.float64 and results.is_single.any():
            # Raises if a float32 fit among float64 ones overflows.
            single = {name: values[results.is_single] for name, values in results.arrays.items()}
            self._template._arrays(single, np.dtype(np.float32))
        last = np.append(results.objectives, -np.inf)[
            np.where(results.n_iter, results.starts + results.n_iter, 0) - 1
        ]
        last[list(self.errors_)] = np.nan
        return stacked | {"converged_": results.arrays["converged"], "lower_bound_": last}

    def _fail_overflowing(self) -> None:
        """Mark the fits whose parameters do not fit their data's precision."""
        for i in range(len(self)):
            try:
                self[i]
            except ValueError as error:
                self.errors_[i] = str(error)
                for name in self._template._result_shapes(self.n_features_in_):
                    self._results.arrays[name][i] = np.nan
                self._results.arrays["converged"][i] = False
                self._results.arrays["degenerate"][i] = False
                self._results.n_iter[i] = 0

    def _concerns(self) -> list[str]:
        arrays, marks = self._results.arrays, {}
        if isinstance(self._template, KMeans):
            too_few = (arrays["weights"] == 0).any(axis=1)
            marks["found fewer distinct clusters than n_clusters"] = too_few
        else:
            unfinished = ~arrays["converged"] & (self._results.n_iter > 0)
            marks["did not converge (see converged_)"] = unfinished
            if options.is_auto(self._template.reg_covar):
                collapsed = arrays["degenerate"].any(axis=1)
                marks["have empty or collapsed components (see degenerate_)"] = collapsed
        return [
            f"{marked.sum()} of {len(self)} fits {what}."
            for what, marked in marks.items()
            if marked.any()
        ]

    def _datasets(self, datasets: Data, sample_weight: Data = None) -> Datasets:
        data = Datasets(datasets, sample_weight, self.n_features_in_, self._results.names)
        if (len(data), data.n_features) != (len(self), self.n_features_in_):
            raise ValueError(
                f"The batch expects {len(self)} datasets of {self.n_features_in_} features, "
                f"but got {len(data)} of {data.n_features}."
            )
        if data.keys is not None and self.keys_ is not None and data.keys != self.keys_:
            raise ValueError("datasets must have the keys in keys_, in that order.")
        return data

    def _mixture(self) -> MixtureFitter:
        if isinstance(self._template, KMeans):
            raise AttributeError("A batch of KMeans has only the method predict.")
        return self._template

    def _n_parameters(self) -> int:
        if not isinstance(self._template, GaussianMixture):
            raise AttributeError("Only a batch of GaussianMixture has information criteria.")
        return self._template._n_parameters(self.n_features_in_)

    def _as_each_has_it(self, name: str) -> Doubles:
        """Return a stacked attribute, with float32 fits rounded even among float64 ones."""
        values = np.asarray(getattr(self, name), dtype=np.float64)
        single = self._results.is_single
        if self._results.dtype == np.float64 and single.any():
            values = values.copy()
            values[single] = values[single].astype(np.float32)
        return values

    def _totals(
        self, datasets: Data, sample_weight: Data, n_parameters: int = 0
    ) -> dict[str, Doubles]:
        out = np.full((len(self), len(TOTALS)), np.nan)
        self._score(self._datasets(datasets, sample_weight), "totals", out, n_parameters)
        return dict(zip(TOTALS, out.T.copy(), strict=True))

    def _score(
        self, data: Datasets, output: str, out: NDArray[Any], n_parameters: int = 0
    ) -> NDArray[Any]:
        template = self._mixture()
        errors = _native.core.score_batch(
            template.covariance_type,
            self._as_each_has_it("weights_"),
            self._as_each_has_it("means_"),
            self._as_each_has_it("precisions_cholesky_"),
            template._log_weights(self),
            data.rows,
            data.weights,
            output,
            template._missing(),
            n_parameters,
            out,
            self._template._threads(),
        )
        self._report(data, errors)
        return out

    def _report(self, data: Datasets, errors: dict[int, str]) -> None:
        new = {i: message for i, message in (errors | data.errors).items() if i not in self.errors_}
        warn_of(new, len(self), self.keys_)
