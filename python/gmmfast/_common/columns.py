"""Column names: reading a frame's, checking them against a fit's, and picking columns."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._types import Data, Names
from ..exceptions import _warn

type Columns = int | str | slice | Iterable[int | str]


def column_names(X: Data, axis: str = "columns") -> Names | None:
    """Return a frame's column names, if they are all strings."""
    columns = getattr(X, axis, None)
    if columns is None or callable(columns):
        return None
    names = list(columns)
    if names and all(isinstance(name, str) for name in names):
        return np.array(names, dtype=object)
    if any(isinstance(name, str) for name in names):
        raise TypeError(
            "X has some column names that are strings and some that are not, so they cannot be "
            "checked later. Convert them with X.columns = X.columns.astype(str)."
        )
    return None


def require_same_names(names: Names | None, expected: Names | None) -> None:
    """Refuse columns that were renamed or reordered."""
    if names is None or expected is None or list(names) == list(expected):
        return
    problems = ""
    for heading, differing in (
        ("Feature names unseen at fit time", set(names) - set(expected)),
        ("Feature names seen at fit time, yet now missing", set(expected) - set(names)),
    ):
        if differing:
            listed = sorted(differing)[:5] + ["..."] * (len(differing) > 5)
            problems += f"{heading}:\n" + "".join(f"- {name}\n" for name in listed)
    raise ValueError(
        "The feature names should match those that were passed during fit.\n"
        + (problems or "Feature names must be in the same order as they were in fit.\n")
    )


def warn_if_unchecked(names: Names | None, expected: Names | None, owner: str) -> None:
    """Warn if only one side has column names, so that the order cannot be checked."""
    if names is None and expected is not None:
        message = f"X does not have valid feature names, but {owner} was fitted with feature names"
        _warn(message, UserWarning)
    elif names is not None and expected is None:
        _warn(f"X has feature names, but {owner} was fitted without feature names", UserWarning)


def positions(columns: Any, n_features: int, names: Names | None) -> list[int]:
    """Return the distinct positions of columns that are given by position or by name."""
    if isinstance(columns, slice):
        columns = range(n_features)[columns]
    try:
        listed = [columns] if isinstance(columns, str) else list(columns)
    except TypeError:
        listed = [columns]
    found = [_position(column, n_features, names) for column in listed]
    if not found:
        raise ValueError("columns must name at least one column.")
    if len(set(found)) < len(found):
        raise ValueError(f"columns must be distinct, with none twice, but is {listed!r}.")
    return found


def _position(column: Any, n_features: int, names: Names | None) -> int:
    if isinstance(column, str):
        if names is None:
            raise ValueError(f"columns has the name {column!r}, but the columns have no names.")
        matches = [j for j, name in enumerate(names) if name == column]
        if len(matches) != 1:
            problem = "appears more than once in" if matches else "is not among"
            raise ValueError(f"columns has {column!r}, which {problem} {list(names)!r:.200}.")
        return matches[0]
    if not isinstance(column, int | np.integer) or isinstance(column, bool):
        raise TypeError(f"columns must hold positions or names, but has {column!r}.")
    if not -n_features <= column < n_features:
        raise ValueError(f"There is no column {column}: the model has {n_features} features.")
    return int(column) % n_features
