"""What estimators ask of data that comes in chunks, wherever those are."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from .._common.columns import require_same_names, warn_if_unchecked
from .._common.estimator import Estimator
from .._types import Floats, Names
from .reduction import Chunk, Merge, Reduced, Work

# It must pickle.
type RowFunction = Callable[[Any, Floats], NDArray[Any]]


class Stream:
    """Chunks, with any targets and weights beside them."""

    def __init__(self, n_threads: int) -> None:
        self.n_threads = n_threads

    def reduce(self, work: Work, merge: Merge) -> Reduced:
        """Do `work` on every chunk that has weight, and merge the values in a fixed order."""
        reduced = self._reduce(work, merge)
        if reduced is None:
            raise ValueError(
                "X has no rows, or sample_weight is zero for all: no chunk has anything to use."
            )
        return reduced

    def measure(self, model: Estimator, work: Callable[[Any, Chunk], Any], merge: Merge) -> Reduced:
        """Reduce ``work(model, chunk)``, if the chunks have the columns that `model` knows."""
        reduced = self.reduce(Bound(work, self.portable(model)), merge)
        require_columns_of(model, reduced.names)
        return reduced

    def map_rows(self, model: Estimator, function: RowFunction) -> Any:
        """Return ``function(model, rows)`` of all rows, joined along the first axis."""
        raise NotImplementedError

    def _reduce(self, work: Work, merge: Merge) -> Reduced | None:
        raise NotImplementedError

    def portable(self, model: Estimator) -> Any:
        """Return a snapshot of the model for the chunks' tasks."""
        snapshot = model._snapshot()
        snapshot.n_threads = self.n_threads or None
        return snapshot


class Bound:
    """A function with its first argument. Unlike a partial, Dask does not look inside it."""

    def __init__(self, function: Callable[..., Any], first: Any) -> None:
        self.function, self.first = function, first

    def __call__(self, *others: Any) -> Any:
        return self.function(self.first, *others)


def require_columns_of(model: Estimator, names: Names | None) -> None:
    expected = getattr(model, "feature_names_in_", None)
    require_same_names(names, expected)
    warn_if_unchecked(names, expected, type(model).__name__)
