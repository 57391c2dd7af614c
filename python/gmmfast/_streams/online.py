"""partial_fit for the clustering estimators: when to take an online step, and when to start anew.

Online steps never leave the optimum that they began in, and the first batches may be tiny or all
from one cluster. So a model that chose its own start keeps a bounded sample of all batches, and now
and then gives way to a fresh fit of that sample, if that is clearly better.
"""

import copy
import math
from typing import Any, NamedTuple, Self

import numpy as np

from .._common import options
from .._common.arrays import as_rows, as_weights
from .._common.columns import column_names
from .._common.estimator import Estimator
from .._types import Data, Doubles, Floats, Names, RandomSource
from .checks import require_total, require_usable
from .chunks import Chunks
from .gaps import without_empty_rows
from .row_sample import RowSample
from .sources import is_dask

_MOST_SAMPLE_ROWS = 1 << 13
# What parameters count for when nothing is known of the rows behind them.
ASSUMED_WEIGHT = 1000.0
# By what factor the weight seen must grow between fresh fits: always, and after a batch whose
# merit was _SURPRISE below the sample's.
_GROWTH, _GROWTH_IF_SURPRISED = 1.5, 1.05
_SURPRISE = 1.0
_LEAST_GAIN = 0.01


class History(NamedTuple):
    """What the next partial_fit needs, besides the parameters."""

    weight: float
    sample: RowSample | None = None
    seed: int = 0
    n_batches: int = 0
    reviewed_weight: float = 0
    reviewed_merit: float = -math.inf


class OnlineLearner(Estimator):
    """A model's merit on some rows is their mean log density, or in the same units."""

    random_state: RandomSource
    _history: History

    def _learn(self, X: Data, sample_weight: Data, missing: str | None = None) -> Self:
        if isinstance(X, Chunks) or is_dask(X):
            raise TypeError("partial_fit takes one batch in memory. For Chunks or Dask, use fit.")
        is_fitted = hasattr(self, self._locations)
        if is_fitted:
            locations = as_rows(getattr(self, self._locations), self._locations)
            rows = self._rows_like_fit(X, locations.shape[1])
            rows = rows.astype(np.promote_types(rows.dtype, locations.dtype), copy=False)
            names = getattr(self, "feature_names_in_", None)
        else:
            rows, names = as_rows(X), column_names(X)
        weights = as_weights(sample_weight, len(rows))
        require_usable(rows, weights, self._threads(), missing)
        if missing == "marginalize":
            rows, weights = without_empty_rows(rows, weights)
            require_total(total_weight(rows, weights))
        # Working on a copy, a failure changes nothing.
        model = copy.copy(self)
        if is_fitted:
            model = model._continued(rows, weights, names)
        else:
            model._begin(rows, weights, names)
        return self._adopt(vars(model), names)

    def _begin(self, rows: Floats, weights: Doubles | None, names: Names | None) -> None:
        history = History(0, seed=options.seed(self.random_state))
        if self._is_start_given(rows.shape[1], names):
            weight = self._take_start(*self._enough(rows, weights), history.seed)
            history = history._replace(weight=weight)
        else:
            sample = self._sample_of(rows, weights, history)
            merit = self._fit_sample(sample, history.seed)
            history = history._replace(
                sample=sample, reviewed_weight=sample.total_weight, reviewed_merit=merit
            )
        self._step(rows, weights, history.weight, None)
        weight = history.weight + total_weight(rows, weights)
        self._history = history._replace(weight=weight, n_batches=1)

    def _continued(self, rows: Floats, weights: Doubles | None, names: Names | None) -> Self:
        history = getattr(self, "_history", History(ASSUMED_WEIGHT))
        batch_merit = self._step(rows, weights, history.weight, names)
        self._history = now = history._replace(
            weight=history.weight + total_weight(rows, weights),
            sample=history.sample and history.sample + self._sample_of(rows, weights, history),
            n_batches=history.n_batches + 1,
        )
        surprised = batch_merit < now.reviewed_merit - _SURPRISE
        growth = _GROWTH_IF_SURPRISED if surprised else _GROWTH
        if now.sample is None or now.weight < growth * now.reviewed_weight:
            return self

        sample, rival = now.sample.trimmed(), copy.copy(self)
        drawn = sample.drawn()
        if np.isnan(drawn[0]).all(axis=0).any():
            return self  # A fresh fit would know nothing of that column.
        for name in [name for name in vars(rival) if name.endswith("_")]:
            del vars(rival)[name]
        merit = rival._fit_sample(sample, now.seed)
        winner = rival
        if sample.threshold > 0:  # Otherwise the rival has fitted every row.
            # The rival is judged on the rows that it was fitted to, which flatters it by this much.
            flattery = self._n_free(rows.shape[1]) / len(drawn[0])
            if (own := self._merit(*drawn)) > merit - flattery - _LEAST_GAIN:
                winner, merit = self, own
        if winner is rival:
            rival._describe_batch(rows, weights, self)
        winner._history = now._replace(
            sample=sample, reviewed_weight=now.weight, reviewed_merit=merit
        )
        return winner

    def _sample_of(self, rows: Floats, weights: Doubles | None, history: History) -> RowSample:
        return RowSample.of(
            rows,
            weights,
            most_rows=_MOST_SAMPLE_ROWS,
            n_groups=self._n_groups(),
            seeds=(history.seed, history.n_batches),
        )

    def _fit_sample(self, sample: RowSample, seed: int) -> float:
        rows, weights = self._enough(*sample.drawn())
        self._fit_quietly(rows, weights, seed)
        return self._merit(rows, weights)

    def _enough(self, rows: Floats, weights: Doubles | None) -> tuple[Floats, Doubles | None]:
        """Return the same data as at least one row for each group."""
        copies = -(-self._n_groups() // len(rows))
        if copies == 1:
            return rows, weights
        whole = np.ones(len(rows)) if weights is None else weights
        return rows.repeat(copies, axis=0), whole.repeat(copies) / copies

    # Those of the methods below that fit leave the model without column names.

    def _n_groups(self) -> int:
        raise NotImplementedError

    def _n_free(self, n_features: int) -> int:
        raise NotImplementedError

    def _is_start_given(self, n_features: int, names: Names | None) -> bool:
        raise NotImplementedError

    def _take_start(self, rows: Floats, weights: Doubles | None, seed: int) -> float:
        """Take on the given start, and return what it counts for beside this first batch."""
        raise NotImplementedError

    def _fit_quietly(self, rows: Floats, weights: Doubles | None, seed: int) -> None:
        raise NotImplementedError

    def _step(
        self, rows: Floats, weights: Doubles | None, weight_seen: float, names: Names | None
    ) -> float:
        """Take one online step, and return the merit that the model had on the batch before it."""
        raise NotImplementedError

    def _merit(self, rows: Floats, weights: Doubles | None) -> float:
        raise NotImplementedError

    def _describe_batch(self, rows: Floats, weights: Doubles | None, stepped: Any) -> None:
        """Make the attributes that tell of the latest batch do so, after a fit of the sample."""
        raise NotImplementedError


def total_weight(rows: Floats, weights: Doubles | None) -> float:
    return float(len(rows) if weights is None else weights.sum())
