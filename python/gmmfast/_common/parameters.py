"""Checks of a mixture's parameters, wherever a user supplies them."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from .._types import Data, Doubles, Floats
from .arrays import as_finite
from .options import choice

_PARTS = ("weights", "means", "covariances")


class Layout(NamedTuple):
    """What fixes the shapes of a mixture's arrays."""

    covariance_type: str
    n_components: int
    n_features: int

    @property
    def covariances_shape(self) -> tuple[int, ...]:
        k, d = self.n_components, self.n_features
        return {"full": (k, d, d), "tied": (d, d), "diag": (k, d), "spherical": (k,)}[
            self.covariance_type
        ]

    def stacked(self, covariances: Floats) -> Layout:
        """Return the layout that shows the core a stack of such covariances as one mixture's."""
        tied = self.covariance_type == "tied"
        count = covariances.size // math.prod(self.covariances_shape)
        kind = "full" if tied else self.covariance_type
        return Layout(kind, count if tied else count * self.n_components, self.n_features)

    def n_parameters(self, fixed: Mapping[str, Doubles]) -> int:
        """Return how many are free, given `fixed_marks`."""
        k, d = self.n_components, self.n_features
        triangle = d * (d + 1) // 2
        each = {"full": triangle, "tied": triangle, "diag": d, "spherical": 1}
        free = {"weights": k, "means": k, "covariances": 1 if self.covariance_type == "tied" else k}
        for name, marks in fixed.items():
            free[name] -= int(marks.sum())
        covariances = free["covariances"] * each[self.covariance_type]
        return max(free["weights"] - 1, 0) + free["means"] * d + covariances


def fixed_marks(fixed: Any, layout: Layout) -> dict[str, Doubles]:
    """Return, for each part that is held at all, a 1 for every component that keeps it."""
    if fixed is None:
        return {}
    if not isinstance(fixed, Mapping):
        names = fixed if isinstance(fixed, list | tuple | set | frozenset) else [fixed]
        fixed = {choice(name, "Each entry of fixed", _PARTS): True for name in names}
    marks = {}
    for name, which in fixed.items():
        choice(name, "Each key of fixed", _PARTS)
        count = layout.n_components
        if name == "covariances" and layout.covariance_type == "tied":
            count = 1
        held = np.asarray(which)
        if count == 1 and held.shape == (layout.n_components,) and (held == held[0]).all():
            held = held[0]
        if held.dtype != np.bool_ or held.shape not in ((), (count,)):
            raise ValueError(
                f"fixed[{name!r}] must be True, False or {count} of those, but is {which!r}."
            )
        if held.any():
            marks[name] = np.full(count, held, dtype=np.float64)
    return marks


def shaped(values: Data, name: str, shape: tuple[int, ...], stack: int | None = None) -> Doubles:
    """Return finite values of this shape; or, if `stack` is given, perhaps that many of them."""
    array = as_finite(values, name)
    if array.shape != shape and (stack is None or array.shape != (stack, *shape)):
        stacked = "" if stack is None else f" or {(stack, *shape)}"
        raise ValueError(f"{name} should have the shape {shape}{stacked}, but has {array.shape}.")
    return array


def factorised(
    factorise: Callable[[str, int, int, Floats, int], Doubles],
    layout: Layout,
    values: Floats,
    name: str,
    n_threads: int = 0,
) -> Doubles:
    """Apply one of the core's factorisations, naming the argument if it is not valid."""
    try:
        return factorise(*layout, values, n_threads)
    except ValueError as error:
        raise ValueError(f"{name} is not valid: {error}") from None
