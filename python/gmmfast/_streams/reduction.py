"""The work on one chunk, and the merging of chunks' results, wherever either runs."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from .._common.arrays import as_reals, as_rows, as_weights
from .._common.columns import column_names
from .._types import Data, Doubles, Floats, Names


class Chunk(NamedTuple):
    """At least one row, and some weight."""

    number: int
    rows: Floats
    y: Data
    weights: Doubles | None
    n_threads: int


# Both must pickle. A merge gets the earlier chunks' value first.
type Work = Callable[[Chunk], Any]
type Merge = Callable[[Any, Any], Any]


class Reduced(NamedTuple):
    """The merged value of some chunks, and what they were like."""

    value: Any
    first: int
    n_rows: int
    n_features: int
    names: Names | None


@contextlib.contextmanager
def blaming(number: int) -> Iterator[None]:
    """Say in which chunk bad input was found. Row numbers count from that chunk's start."""
    try:
        yield
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"In chunk {number}: {error}") from error


def rows_if_any(X: Data) -> Floats | None:
    values = as_reals(X, "X")
    return None if values.shape[:1] == (0,) else as_rows(values)


def visit(
    work: Work, number: int, X: Data, y: Data, sample_weight: Data, n_threads: int
) -> Reduced | None:
    """Do `work` on one chunk, as the user gave it, unless that is empty or has no weight."""
    with blaming(number):
        rows = rows_if_any(X)
        weights = as_weights(sample_weight, 0 if rows is None else len(rows))
        if rows is None or (weights is not None and not np.any(weights)):
            return None
        value = work(Chunk(number, rows, y, weights, n_threads))
        return Reduced(value, number, len(rows), rows.shape[1], column_names(X))


def join(merge: Merge, *parts: Reduced | None) -> Reduced | None:
    """Merge what `visit` or `join` returned, in order."""
    whole = None
    for part in parts:
        if whole is None or part is None:
            whole = whole or part
            continue
        with blaming(part.first):
            _require_same_columns(part, whole)
            whole = whole._replace(
                value=merge(whole.value, part.value),
                n_rows=whole.n_rows + part.n_rows,
                names=part.names if whole.names is None else whole.names,
            )
    return whole


def _require_same_columns(part: Reduced, earlier: Reduced) -> None:
    if part.n_features != earlier.n_features:
        raise ValueError(
            f"X has {part.n_features} features, but chunk {earlier.first} has {earlier.n_features}."
        )
    if part.names is None or earlier.names is None:
        return
    for column, (name, expected) in enumerate(zip(part.names, earlier.names, strict=True)):
        if name != expected:
            raise ValueError(f"Column {column} is {name!r}, but in earlier chunks {expected!r}.")
