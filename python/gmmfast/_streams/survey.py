"""The first pass over a stream, and the passes that the core asks for afterwards."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from .. import _native
from .._types import Doubles, Floats
from .checks import require_total, require_usable
from .gaps import ColumnValues, without_empty_rows
from .reduction import Chunk
from .row_sample import RowSample
from .stream import Bound, Stream

Model = Literal["mixture", "kmeans"]

_MOST_SAMPLE_ROWS = 1 << 15


class Survey:
    """A stream whose every chunk has been checked, and a sample of its rows to start from.

    The sample is float32 only if all chunks are, and that is the precision of the fit.
    """

    def __init__(
        self, stream: Stream, n_groups: int, seed: int, missing: str | None = None
    ) -> None:
        surveyor = _Surveyor(n_groups, seed, missing)
        reduced = stream.reduce(surveyor, Bound(_Surveyor.merge, surveyor))
        sample, values = reduced.value
        self._stream = stream
        self.names = reduced.names
        self.total_weight: float = sample.total_weight
        require_total(self.total_weight)
        self.has_gaps: bool = values is not None and values.has_gaps
        self.rows: Floats
        self.rows, self._weights = (
            values.added_to(*sample.drawn()) if self.has_gaps else sample.drawn()
        )

    def for_core(
        self, model: Model
    ) -> tuple[Floats, Doubles | None, float, Callable[[Doubles], Doubles]]:
        """Return the first arguments of the core's fit of a stream."""

        def ask(question: Doubles) -> Doubles:
            work = Bound(_answer, (model, question, self.rows.dtype))
            answer: Doubles = self._stream.reduce(work, Bound(_merge, model)).value
            return answer

        return self.rows, self._weights, self.total_weight, ask


class _Findings(NamedTuple):
    sample: RowSample
    values: ColumnValues | None


class _Surveyor:
    """Checks and samples chunks. Where it also merges them, it skips rows that cannot stay."""

    def __init__(self, n_groups: int, seed: int, missing: str | None) -> None:
        self._n_groups, self._seed, self._missing = n_groups, seed, missing
        self._threshold = 0.0

    def __call__(self, chunk: Chunk) -> _Findings:
        rows, weights, values = chunk.rows, chunk.weights, None
        require_usable(rows, weights, chunk.n_threads, self._missing)
        if self._missing == "marginalize":
            values = ColumnValues.of(rows, weights)
            rows, weights = without_empty_rows(rows, weights)
        sample = RowSample.of(
            rows,
            weights,
            most_rows=_MOST_SAMPLE_ROWS,
            n_groups=self._n_groups,
            seeds=(self._seed, chunk.number),
            threshold=self._threshold,
        )
        return _Findings(sample, values)

    def merge(self, earlier: _Findings, later: _Findings) -> _Findings:
        sample = earlier.sample + later.sample
        self._threshold = sample.threshold
        return _Findings(sample, earlier.values and later.values and earlier.values + later.values)


# These look up the core's functions where they run: each worker has its own instruction set.


def _answer(asked: tuple[Model, Doubles, np.dtype[Any]], chunk: Chunk) -> Any:
    model, question, dtype = asked
    rows = chunk.rows.astype(dtype, copy=False)
    return getattr(_native.core, f"answer_{model}")(question, rows, chunk.weights, chunk.n_threads)


def _merge(model: Model, earlier: Doubles, later: Doubles) -> Any:
    return getattr(_native.core, f"merge_{model}_answers")(earlier, later)
