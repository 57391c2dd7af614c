"""Type aliases shared by the package."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Doubles = NDArray[np.float64]
type Integers = NDArray[np.signedinteger[Any]]
type Numbers = NDArray[np.floating[Any] | np.integer[Any]]
type Names = NDArray[np.object_]
type Auto = Literal["auto"]

# Arrays, lists, frames, tensors: whatever NumPy can view as real numbers.
type Data = Any

type RandomSource = int | np.random.RandomState | np.random.Generator | None
