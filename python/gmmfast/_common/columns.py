"""Reads the names of a frame's columns, and checks them against those of a fit."""

import numpy as np

from .._types import Data, Names
from ..exceptions import _warn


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
