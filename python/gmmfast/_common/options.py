"""Checks of scalar arguments. Each returns the value as the core wants it."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import RandomSource

COVARIANCE_TYPES = ("full", "tied", "diag", "spherical")
ORDERS = (None, "mean", "weight")
_MOST_THREADS = 4096
_LARGEST_INDEX = 2**63 - 1
# Made once, and with the usual type first: a small fit makes a dozen such checks.
_BOOLEANS = (bool, np.bool_)
_INTEGERS = (int, np.integer)
_REALS = (float, numbers.Real)


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def integer(value: Any, name: str, minimum: int) -> int:
    if not isinstance(value, _INTEGERS) or isinstance(value, bool) or value < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}, but is {value!r}.")
    return min(int(value), _LARGEST_INDEX)


def non_negative(value: Any, name: str) -> float:
    if not isinstance(value, _REALS) or not 0 <= float(value) < math.inf:
        raise ValueError(f"{name} must be a finite number of at least 0, but is {value!r}.")
    return float(value)


def above(value: Any, name: str, limit: float = 0) -> float:
    if not isinstance(value, _REALS) or not limit < float(value) < math.inf:
        raise ValueError(f"{name} must be a finite number above {limit}, but is {value!r}.")
    return float(value)


def boolean(value: Any, name: str) -> bool:
    if not isinstance(value, _BOOLEANS):
        raise ValueError(f"{name} must be True or False, but is {value!r}.")
    return bool(value)


def choice[Choice](value: Any, name: str, choices: Sequence[Choice]) -> Choice:
    if (value is None or isinstance(value, str)) and value in choices:
        return choices[choices.index(value)]
    raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, but is {value!r}.")


def verbosity(value: Any) -> int:
    return int(value) if isinstance(value, _BOOLEANS) else integer(value, "verbose", 0)


def thread_count(n_threads: Any) -> int:
    """Return the number of threads, or 0 for the limit in force."""
    if n_threads is None:
        return 0
    # OpenMP ends the process when it cannot start a thread.
    if integer(n_threads, "n_threads", 1) > _MOST_THREADS:
        raise ValueError(f"n_threads must be at most {_MOST_THREADS}, but is {n_threads}.")
    return int(n_threads)


def draw_seeds(random_state: RandomSource, count: int) -> NDArray[np.uint64]:
    """Return `count` seeds, each as `seed` would give it."""
    return np.full(count, _seeds(random_state, count), dtype=np.uint64)


def seed(random_state: RandomSource) -> int:
    """An integer is its own seed; None draws from NumPy's global state."""
    return int(_seeds(random_state, None))


def _seeds(random_state: Any, count: int | None) -> Any:
    if isinstance(random_state, _INTEGERS):
        if not 0 <= int(random_state) < 2**64:
            raise ValueError(f"random_state must be in 0..2**64 - 1, but is {random_state}.")
        return int(random_state)
    if random_state is None or isinstance(
        random_state, np.random.RandomState | np.random.Generator
    ):
        # Drawing integers takes several times as long. This product is whole.
        source: Any = random_state or np.random
        return source.random(count) * 2.0**53
    raise ValueError(
        "random_state must be None, an integer, or a NumPy RandomState or Generator, "
        f"but is {random_state!r}."
    )
