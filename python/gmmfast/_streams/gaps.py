"""What missing values mean for the weights of a chunk, and for a sample of a stream."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from .._types import Doubles, Floats

# This many of a column's values show its scale and its spacing.
_ENOUGH_VALUES = 64


def _empty_rows(rows: Floats) -> NDArray[np.intp]:
    """Return the indices of the rows that have no observed value."""
    suspects = np.flatnonzero(np.isnan(rows[:, 0]))
    empty: NDArray[np.intp] = suspects[np.isnan(rows[suspects]).all(axis=1)]
    return empty


def without_empty_rows(rows: Floats, weights: Doubles | None) -> tuple[Floats, Doubles | None]:
    empty = _empty_rows(rows)
    if len(empty) == 0:
        return rows, weights
    return np.delete(rows, empty, axis=0), None if weights is None else np.delete(weights, empty)


def informative_weight(rows: Floats, weights: Doubles | None) -> float:
    """Return the total weight of the rows that have an observed value."""
    empty = _empty_rows(rows)
    return float(len(rows) - len(empty) if weights is None else np.delete(weights, empty).sum())


@dataclasses.dataclass(frozen=True, eq=False)
class ColumnValues:
    """A few distinct values of each column. A sample of rows can miss one that is seldom seen."""

    columns: list[Floats]
    has_gaps: bool

    @classmethod
    def of(cls, rows: Floats, weights: Doubles | None) -> ColumnValues:
        has_gaps = bool(np.isnan(rows.min()))
        rows = rows if weights is None or weights.all() else rows[weights > 0]
        return cls([_some_distinct(column) for column in rows.T], has_gaps)

    def __add__(self, later: ColumnValues) -> ColumnValues:
        pairs = zip(self.columns, later.columns, strict=True)
        columns = [_some_distinct(np.concatenate(pair)) for pair in pairs]
        return ColumnValues(columns, self.has_gaps or later.has_gaps)

    def added_to(self, rows: Floats, weights: Doubles | None) -> tuple[Floats, Doubles | None]:
        """Return a sample with light rows appended, which hold values that its columns lack."""
        extra = np.full((_ENOUGH_VALUES, rows.shape[1]), np.nan, rows.dtype)
        for j, values in enumerate(self.columns):
            sampled = _some_distinct(rows[:, j])
            if len(sampled) < _ENOUGH_VALUES:
                lacking = np.setdiff1d(values, sampled)
                extra[: len(lacking), j] = lacking
        extra = extra[~np.isnan(extra).all(axis=1)]
        if len(extra) == 0:
            return rows, weights
        weights = np.ones(len(rows)) if weights is None else weights
        light = np.full(len(extra), weights.min() / len(extra))
        return np.concatenate([rows, extra]), np.concatenate([weights, light])


def _some_distinct(column: Floats) -> Floats:
    # Most columns have enough in their first rows.
    for part in (column[: 4 * _ENOUGH_VALUES], column):
        values: Floats = np.unique(part[~np.isnan(part)])
        if len(values) >= _ENOUGH_VALUES:
            return values[np.linspace(0, len(values) - 1, _ENOUGH_VALUES).astype(np.intp)]
    return values
