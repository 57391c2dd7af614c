"""Type aliases shared by the package."""

from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Doubles: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.signedinteger[Any]]
Numbers: TypeAlias = NDArray[np.floating[Any] | np.integer[Any]]
Names: TypeAlias = NDArray[np.object_]
Auto: TypeAlias = Literal["auto"]

# Arrays, lists, frames, tensors: whatever NumPy can view as real numbers.
Data: TypeAlias = Any

if TYPE_CHECKING:
    RandomSource: TypeAlias = int | np.random.RandomState | np.random.Generator | None
else:
    RandomSource = Any  # Naming np.random would import it, which takes longer than all of gmmfast.
