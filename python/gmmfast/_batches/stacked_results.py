"""The core's results for many fits, from which any one estimator can be built."""

import functools
import math
import operator
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kmeans import KMeans
from .._mixtures.fitting import MixtureFitter
from .._types import Doubles
from ..exceptions import _warn
from .datasets import Datasets

# The constructor arguments that may come stacked, and the result that each is shaped like.
_STARTS = {
    "weights_init": "weights",
    "means_init": "means",
    "precisions_init": "covariances",
    "init": "centres",
}


class StackedResults:
    """Keeps nothing of the datasets but their keys, column names and precisions."""

    def __init__(
        self,
        data: Datasets,
        seeds: NDArray[np.uint64],
        arrays: dict[str, Any],
        *,
        errors: dict[int, str],
        objectives: Doubles,
        extents: NDArray[np.intp],
    ) -> None:
        self.keys, self.names, self.n_features = data.keys, data.names, data.n_features
        self.dtype, self.is_single = data.dtype, np.array(data.is_single)
        self.seeds, self.arrays, self.errors = seeds, arrays, errors
        self.unreadable = data.errors
        self.objectives = objectives
        self.starts, self.n_iter = extents.T

    def __len__(self) -> int:
        return len(self.seeds)

    def position(self, index: Any) -> int:
        """Return the position for an integer index; or, for anything else, of that key."""
        if isinstance(index, int | np.integer):
            if not -len(self) <= index < len(self):
                message = f"Index {index} is out of range for {len(self)} datasets."
                if index in self._positions:
                    message += f" An integer is a position: for that key use keys_.index({index})."
                raise IndexError(message)
            return operator.index(index) % len(self)
        if self.keys is None:
            raise TypeError(f"The index must be an integer, but is {index!r}.")
        return self._positions[index]

    @functools.cached_property
    def _positions(self) -> dict[Hashable, int]:
        return {key: i for i, key in enumerate(self.keys or ())}

    def history(self, i: int) -> Doubles:
        return self.objectives[self.starts[i] : self.starts[i] + self.n_iter[i]].copy()

    def build(self, template: MixtureFitter | KMeans, i: int) -> Any:
        """Return the estimator that a fit of dataset i alone would have given."""
        shapes = template._result_shapes(self.n_features)
        result: dict[str, Any] = {
            name: np.ravel(self.arrays[name][i])[: math.prod(shape)].reshape(shape).copy()[()]
            for name, shape in shapes.items()
        }
        if isinstance(template, KMeans):
            result["labels"] = self.arrays["labels"][i].astype(np.int32)
            result["inertia"] = float(result["inertia"])
        else:
            result["degenerate"] = self.arrays["degenerate"][i, : len(result["weights"])].copy()
        result["objectives"] = self.history(i)
        result["ending"] = "converged" if self.arrays["converged"][i] else "out_of_iterations"

        arguments = template.get_params()
        arguments |= stacked_starts(arguments, shapes, i)
        arguments["random_state"] = int(self.seeds[i])
        model: Any = type(template)(**arguments)
        dtype: Any = np.dtype(np.float32 if self.is_single[i] else np.float64)
        return model._adopt(model._attributes(result, dtype), self.names)


def stacked_starts(
    arguments: Mapping[str, Any], shapes: Mapping[str, tuple[int, ...]], which: int | slice
) -> dict[str, Any]:
    """Return some datasets' share of those starts that have one axis more than a result."""
    return {
        name: np.asarray(arguments[name])[which].copy()
        for name, like in _STARTS.items()
        if like in shapes and np.ndim(arguments.get(name, 0)) > len(shapes[like])
    }


def warn_of(
    errors: Mapping[int, str],
    count: int,
    keys: Sequence[Hashable] | None,
    concerns: Sequence[str] = (),
) -> None:
    """Give the one warning that sums up a batch, if there is anything to say."""
    if errors:
        first = min(errors)
        name = first if keys is None else repr(keys[first])
        concerns = [
            f"{len(errors)} of {count} datasets failed. The first is {name}: {errors[first]}",
            *concerns,
        ]
    if concerns:
        _warn(" ".join(concerns))
