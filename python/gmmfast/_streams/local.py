"""Chunks that this process reads, one after another."""

import operator
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._common.estimator import Estimator
from .._types import Data
from .chunks import Chunks
from .reduction import Chunk, Merge, Reduced, Work, join, visit
from .stream import RowFunction, Stream


class LocalStream(Stream):
    def __init__(self, chunks: Chunks, n_threads: int, *, has_targets: bool) -> None:
        super().__init__(n_threads)
        self._chunks, self._has_targets = chunks, has_targets
        self._first_pass: tuple[int, int] | None = None

    def map_rows(self, model: Estimator, function: RowFunction) -> Any:
        # Rows without weight get an answer too.
        alone = Chunks(lambda: (c[0] if isinstance(c, tuple) and c else c for c in self._read()))
        stream = LocalStream(alone, self.n_threads, has_targets=False)
        parts = stream.measure(model, lambda own, chunk: [function(own, chunk.rows)], operator.iadd)
        return np.concatenate(parts.value)

    def _reduce(self, work: Work, merge: Merge) -> Reduced | None:
        whole, checksum = None, 0

        def noting(chunk: Chunk) -> Any:
            # The two ends of each chunk are enough to notice other data, and cost nothing.
            nonlocal checksum
            for values in (chunk.rows, chunk.weights):
                if values is not None:
                    checksum = zlib.crc32(values[0].tobytes() + values[-1].tobytes(), checksum)
            return work(chunk)

        for number, item in enumerate(self._read()):
            parts = self._unpack(number, item)
            whole = join(merge, whole, visit(noting, number, *parts, self.n_threads))
            del item, parts  # Or two chunks would be held while the next is read.
        self._require_same_pass(whole.n_rows if whole else 0, checksum)
        return whole

    def _read(self) -> Iterator[Data]:
        items = self._chunks.read()
        if not hasattr(items, "__iter__") and not hasattr(items, "__getitem__"):
            raise TypeError(
                "The function given to Chunks must return an iterable of chunks, but returned "
                f"{type(items).__name__}."
            )
        return iter(items)

    def _unpack(self, number: int, item: Data) -> tuple[Data, Data, Data]:
        """Return the rows, the targets and the weights."""
        parts = item if isinstance(item, tuple) else (item,)
        if not self._has_targets:
            parts = (*parts[:1], None, *parts[1:])
        if len(parts) not in (2, 3):
            forms = "(X, y) or (X, y, weights)" if self._has_targets else "X or (X, weights)"
            found = f"a tuple of {len(item)}" if isinstance(item, tuple) else "not a tuple"
            raise ValueError(f"Each chunk must be {forms}, but chunk {number} is {found}.")
        return parts[0], parts[1], parts[2] if len(parts) == 3 else None

    def _require_same_pass(self, n_rows: int, checksum: int) -> None:
        self._first_pass = first = self._first_pass or (n_rows, checksum)
        if first == (n_rows, checksum):
            return
        change = "other values" if n_rows == first[0] else f"{n_rows} rows in place of {first[0]}"
        raise ValueError(
            "The function given to Chunks must return a fresh iterable of the same chunks, in the "
            f"same order, every time, but a later call gave {change}. For data that can be read "
            "only once, use partial_fit."
        )
