"""The first pass over a stream, and the passes that the core asks for afterwards."""

import operator
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from .. import _native
from .._types import Doubles, Floats
from .row_sample import RowSample, require_usable
from .stream import Bound, Chunk, Stream

Model = Literal["mixture", "kmeans"]

_MOST_SAMPLE_ROWS = 1 << 15


class Survey:
    """A stream whose every chunk has been checked, and a sample of its rows to start from.

    The sample is float32 only if all chunks are, and that is the precision of the fit.
    """

    def __init__(self, stream: Stream, n_groups: int, seed: int) -> None:
        reduced = stream.reduce(Bound(_draw, (n_groups, seed)), operator.add)
        self._stream = stream
        self.names = reduced.names
        self.total_weight: float = reduced.value.total_weight
        if not np.isfinite(self.total_weight):
            raise ValueError("The sum of sample_weight overflows. Scale the weights down.")
        self.rows: Floats
        self.rows, self._weights = reduced.value.drawn()

    def for_core(
        self, model: Model
    ) -> tuple[Floats, Doubles | None, float, Callable[[Doubles], Doubles]]:
        """Return the first arguments of the core's fit of a stream."""

        def ask(question: Doubles) -> Doubles:
            work = Bound(_answer, (model, question, self.rows.dtype))
            answer: Doubles = self._stream.reduce(work, Bound(_merge, model)).value
            return answer

        return self.rows, self._weights, self.total_weight, ask


def _draw(plan: tuple[int, int], chunk: Chunk) -> RowSample:
    n_groups, seed = plan
    require_usable(chunk.rows, chunk.weights, chunk.n_threads)
    return RowSample.of(
        chunk.rows,
        chunk.weights,
        most_rows=_MOST_SAMPLE_ROWS,
        n_groups=n_groups,
        seeds=(seed, chunk.number),
    )


# These look up the core's functions where they run: each worker has its own instruction set.


def _answer(asked: tuple[Model, Doubles, np.dtype[Any]], chunk: Chunk) -> Any:
    model, question, dtype = asked
    rows = chunk.rows.astype(dtype, copy=False)
    return getattr(_native.core, f"answer_{model}")(question, rows, chunk.weights, chunk.n_threads)


def _merge(model: Model, earlier: Doubles, later: Doubles) -> Any:
    return getattr(_native.core, f"merge_{model}_answers")(earlier, later)
