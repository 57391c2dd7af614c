"""A bounded, weighted sample of rows that can be drawn in pieces and merged.

It is priority sampling (Duffield, Lund and Thorup, 2007): each row's priority is its weight over a
uniform draw, and the highest stay. The threshold is the highest priority that did not.
"""

import dataclasses
from typing import NamedTuple

import numpy as np

from .._types import Doubles, Floats

_MOST_VALUES = 1 << 21
_LEAST_ROWS_FOR_EACH_GROUP = 40
_MOST_PIECES = 256


class _Piece(NamedTuple):
    rows: Floats
    weights: Doubles
    priorities: Doubles

    def above(self, threshold: float) -> _Piece:
        kept = np.flatnonzero(self.priorities > threshold)
        # take is much the faster, but would first copy rows that are not contiguous.
        rows = self.rows.take(kept, axis=0) if self.rows.flags.c_contiguous else self.rows[kept]
        return _Piece(rows, self.weights[kept], self.priorities[kept])


@dataclasses.dataclass(frozen=True, eq=False)
class RowSample:
    capacity: int
    total_weight: float
    threshold: float
    pieces: tuple[_Piece, ...]

    @classmethod
    def of(
        cls,
        rows: Floats,
        weights: Doubles | None,
        *,
        most_rows: int,
        n_groups: int,
        seeds: tuple[int, int],
        threshold: float = 0,
    ) -> RowSample:
        """Draw from checked rows. Samples that are to be added need different seeds.

        `threshold` may be that of a sample to which this one will be added. It only saves work.
        """
        capacity = max(
            min(most_rows, _MOST_VALUES // rows.shape[1]), _LEAST_ROWS_FOR_EACH_GROUP * n_groups
        )
        weights = np.ones(len(rows)) if weights is None else weights
        priorities = weights / (1 - np.random.default_rng(seeds).random(len(rows)))
        whole = _Piece(rows, weights, priorities)
        return cls(capacity, float(weights.sum()), threshold, (whole,)).trimmed()

    def __add__(self, later: RowSample) -> RowSample:
        threshold = max(self.threshold, later.threshold)
        pieces = self.pieces + tuple(piece.above(threshold) for piece in later.pieces)
        both = RowSample(self.capacity, self.total_weight + later.total_weight, threshold, pieces)
        # Trimming copies every row, which must not happen for each of many small chunks.
        size = sum(len(piece.rows) for piece in both.pieces)
        is_due = size > 1.5 * self.capacity or len(both.pieces) > _MOST_PIECES
        return both.trimmed() if is_due else both

    def trimmed(self) -> RowSample:
        """Return the same sample as one new piece, within its capacity."""
        threshold = self.threshold
        priorities = np.concatenate([p.priorities[p.priorities > threshold] for p in self.pieces])
        if (surplus := len(priorities) - self.capacity) > 0:
            threshold = float(np.partition(priorities, surplus - 1)[surplus - 1])
        kept = [piece.above(threshold) for piece in self.pieces]
        joined = _Piece(*map(np.concatenate, zip(*kept, strict=True))) if kept[1:] else kept[0]
        return RowSample(self.capacity, self.total_weight, threshold, (joined,))

    def drawn(self) -> tuple[Floats, Doubles | None]:
        """Return the rows in their first order, and weights that add up to that of all rows."""
        sample = self.trimmed()
        rows, weights, _ = sample.pieces[0]
        if sample.threshold > 0:
            weights = np.maximum(weights, sample.threshold)
            weights *= self.total_weight / weights.sum()
        return rows, None if (weights == 1).all() else weights
