"""Refuses bad values as rows arrive, in the core's words: a sample could miss or misplace them."""

import numpy as np

from .. import _native
from .._types import Doubles, Floats


def require_usable(
    rows: Floats, weights: Doubles | None, n_threads: int, *, allow_gaps: bool
) -> None:
    first = np.nan_to_num(rows[:1], nan=0, posinf=0, neginf=0)
    if allow_gaps:
        rows = np.where(np.isnan(rows), first, rows)
    _native.core.inertia(first, rows, weights, n_threads)
