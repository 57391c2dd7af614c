"""Refuses bad input as it arrives."""

import numpy as np

from .. import _native
from .._types import Data, Doubles, Floats


def require_usable(
    rows: Floats, weights: Doubles | None, n_threads: int, missing: str | None
) -> None:
    """Refuse bad values now, in the core's words: a sample could miss them or misplace them."""
    first = np.nan_to_num(rows[:1], nan=0, posinf=0, neginf=0)
    if missing == "marginalize":
        rows = np.where(np.isnan(rows), first, rows)
    # The cheapest pass that reads every value: scoring under one unit Gaussian.
    one = np.ones(1)
    _native.core.score(
        "spherical", one, first, one, None, rows, weights, "totals", missing, 0, n_threads
    )


def require_one_for_each(values: Data, n_rows: int, name: str) -> None:
    if len(values) != n_rows:
        raise ValueError(
            f"{name} must have one value for each of the {n_rows} rows of X, but has {len(values)}."
        )


def require_total(total_weight: float) -> None:
    """Refuse the summed weight of the rows that have an observed value, if it cannot be used."""
    if not np.isfinite(total_weight):
        raise ValueError("The sum of sample_weight overflows. Scale the weights down.")
    if total_weight == 0:
        raise ValueError("X has no observed value in a row of positive weight.")
