"""Choosing the number of components and the covariance type by an information criterion."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._common import options
from .._common.arrays import as_rows
from .._common.columns import column_names
from .._mixtures.gaussian import GaussianMixture
from .._mixtures.scoring import TOTALS
from .._types import Data, Doubles
from ..exceptions import _warn
from .datasets import Datasets
from .fitting import fit_mixtures
from .stacked_results import warn_of

_CRITERIA = ("bic", "aic", "icl")


@dataclass(frozen=True, eq=False)
class Selection:
    """What :func:`select` returns.

    Attributes
    ----------
    best_ : GaussianMixture
    best_index_ : int
        Its row in the table.
    criterion : str
    table_ : dict of columns
        For each candidate: n_components, covariance_type, log_likelihood (the total),
        n_parameters, bic, aic, icl, converged, degenerate, and error, which is empty unless the
        candidate could not be fitted and its figures are NaN.
    """

    best_: GaussianMixture
    best_index_: int
    criterion: str
    table_: dict[str, NDArray[Any]]

    def __repr__(self) -> str:
        count = len(self.table_["n_components"])
        return f"<Selection of {self.best_!r} among {count} by {self.criterion}>"


class Selections:
    """What :func:`select_batch` returns. ``selections[i]`` is dataset i's :class:`Selection`.

    Attributes
    ----------
    n_components_ : (n_datasets,)
        The winners' numbers of components; -1 where every candidate failed.
    covariance_type_ : (n_datasets,)
        The winners' types; empty where every candidate failed.
    criterion_ : (n_datasets, n_candidates)
    candidates_ : dict of columns
        n_components, covariance_type and n_parameters for each candidate.
    ok_, errors_, keys_
        As in a :class:`Batch`.
    """

    def __init__(
        self,
        data: Datasets,
        candidates: list[GaussianMixture],
        criterion: str,
        allow_degenerate: bool,
    ) -> None:
        self._candidates = candidates
        self._criterion = options.choice(criterion, "criterion", _CRITERIA)
        self.candidates_ = {
            "n_components": np.array([c.n_components for c in candidates]),
            "covariance_type": np.array([c.covariance_type for c in candidates]),
            "n_parameters": np.array([c._n_parameters(data.n_features) for c in candidates]),
        }
        shape = (len(data), len(candidates))
        self._summaries = np.full((*shape, len(TOTALS)), np.nan)
        self._states = np.zeros((*shape, 2), dtype=np.bool_)  # Converged, and degenerate.
        self._winners = np.full(len(data), -1, dtype=np.int32)
        selection = {
            "criterion": self._criterion,
            "allow_degenerate": options.boolean(allow_degenerate, "allow_degenerate"),
            "n_parameters": self.candidates_["n_parameters"].astype(np.float64),
            "summaries": self._summaries,
            "states": self._states,
            "winners": self._winners,
        }
        self._results = results = fit_mixtures(candidates, data, selection)

        self.keys_: list[Hashable] | None = data.keys
        self.ok_: NDArray[np.bool_] = self._winners >= 0
        simplest = int(self.candidates_["n_parameters"].argmin())
        self.errors_ = {
            i: data.errors.get(i) or results.errors[i * len(candidates) + simplest]
            for i in np.flatnonzero(~self.ok_).tolist()
        }
        self._fail_overflowing()
        self.n_components_ = np.append(self.candidates_["n_components"], -1)[self._winners]
        self.covariance_type_ = np.append(self.candidates_["covariance_type"], "")[self._winners]
        self.criterion_: Doubles = self._summaries[..., TOTALS.index(self._criterion)]
        converged, degenerate = self._states[np.arange(len(data)), self._winners].T
        self._n_unconverged = int((self.ok_ & ~converged & (results.n_iter > 0)).sum())
        self._n_collapsed = 0 if allow_degenerate else int((self.ok_ & degenerate).sum())

    def _fail_overflowing(self) -> None:
        """Mark the winners whose parameters do not fit their data's precision."""
        results = self._results
        # Only extreme covariances or precisions can overflow, so few models need building.
        suspect = np.zeros(len(self), dtype=np.bool_)
        for name in ("covariances", "precisions_cholesky"):
            suspect |= (np.abs(results.arrays[name]) > 1e15).reshape(len(self), -1).any(axis=1)
        for i in np.flatnonzero(suspect & self.ok_).tolist():
            try:
                results.build(self._candidates[self._winners[i]], i)
            except ValueError as error:
                self.errors_[i], self.ok_[i], self._winners[i] = str(error), False, -1

    def __len__(self) -> int:
        return len(self._winners)

    def __iter__(self) -> Iterator[Selection]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<Selections for {len(self)} datasets, {len(self.errors_)} failed>"

    def __getitem__(self, index: Any) -> Selection:
        i = self._results.position(index)
        if i in self.errors_:
            raise ValueError(self.errors_[i])
        count, winner = len(self._candidates), int(self._winners[i])
        totals = dict(zip(TOTALS, self._summaries[i].T.copy(), strict=True))
        table = {
            "n_components": self.candidates_["n_components"].copy(),
            "covariance_type": self.candidates_["covariance_type"].copy(),
            "log_likelihood": totals["log_likelihood"],
            "n_parameters": self.candidates_["n_parameters"].copy(),
            **{name: totals[name] for name in _CRITERIA},
            "converged": self._states[i, :, 0].copy(),
            "degenerate": self._states[i, :, 1].copy(),
            "error": np.array([self._results.errors.get(i * count + c, "") for c in range(count)]),
        }
        best = self._results.build(self._candidates[winner], i)
        return Selection(best, winner, self._criterion, table)


def select(
    X: Data,
    n_components: int | Iterable[int] = range(1, 10),
    covariance_types: str | Iterable[str] = options.COVARIANCE_TYPES,
    criterion: str = "bic",
    allow_degenerate: bool = False,
    sample_weight: Data = None,
    **estimator_arguments: Any,
) -> Selection:
    """Fit a GaussianMixture for each number of components and covariance type; keep the best.

    A candidate that the data cannot support is a marked row of the table, not an error.

    Parameters
    ----------
    X : (n_samples, n_features)
    n_components, covariance_types
        What to try.
    criterion : {"bic", "aic", "icl"}
    allow_degenerate : bool
        Whether a fit with an empty or collapsed component may win.
    sample_weight : (n_samples,), optional
    **estimator_arguments
        For every candidate.
    """
    data = Datasets(
        [as_rows(X)],
        None if sample_weight is None else [np.asanyarray(sample_weight)],
        names=column_names(X),
    )
    candidates = _candidates(n_components, covariance_types, estimator_arguments)
    selections = Selections(data, candidates, criterion, allow_degenerate)
    selection = selections[0]
    if selections._n_collapsed:
        _warn("Every candidate has an empty or collapsed component, so the simplest was chosen.")
    elif selections._n_unconverged:
        _warn("The best candidate did not converge. Raise max_iter or tol.")
    return selection


def select_batch(
    datasets: Data,
    n_components: int | Iterable[int] = range(1, 10),
    covariance_types: str | Iterable[str] = options.COVARIANCE_TYPES,
    criterion: str = "bic",
    allow_degenerate: bool = False,
    sample_weight: Data = None,
    **estimator_arguments: Any,
) -> Selections:
    """:func:`select` for each dataset. Datasets and weights are as for :func:`fit_batch`."""
    candidates = _candidates(n_components, covariance_types, estimator_arguments)
    selections = Selections(
        Datasets(datasets, sample_weight), candidates, criterion, allow_degenerate
    )
    counts = {
        "every candidate is empty or collapsed, so the simplest won": selections._n_collapsed,
        "the best candidate did not converge": selections._n_unconverged,
    }
    concerns = [f"For {n} of {len(selections)} datasets {what}." for what, n in counts.items() if n]
    warn_of(selections.errors_, len(selections), selections.keys_, concerns)
    return selections


def _listed(values: Any) -> list[Any]:
    return (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )


def _candidates(
    n_components: Any, covariance_types: Any, arguments: dict[str, Any]
) -> list[GaussianMixture]:
    if "covariance_type" in arguments:
        raise TypeError("Pass the types to try as covariance_types, not covariance_type.")
    counts, kinds = _listed(n_components), _listed(covariance_types)
    if not counts or not kinds:
        raise ValueError("n_components and covariance_types must each name at least one candidate.")
    return [
        GaussianMixture(
            options.integer(count, "n_components", 1),
            covariance_type=options.choice(kind, "covariance_types", options.COVARIANCE_TYPES),
            **arguments,
        )
        for kind in kinds
        for count in counts
    ]
