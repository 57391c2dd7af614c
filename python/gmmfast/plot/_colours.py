"""Colours that tell components apart."""

import numpy as np
from matplotlib.colors import hsv_to_rgb, to_rgba_array

from .._types import Doubles

# No grey among them: that is what a blend of several looks like.
_FIRST = ("blue", "orange", "green", "purple", "red", "cyan", "pink", "olive", "brown")
_GOLDEN_TURN = (5**0.5 - 1) / 2

GREY = (0.6, 0.6, 0.6)


def distinct(count: int) -> Doubles:
    """Return (count, 3) RGB values. A larger count only adds to them."""
    later = np.arange(max(count - len(_FIRST), 0))
    hsv = [later * _GOLDEN_TURN % 1, 0.85 - 0.3 * (later % 2), 0.95 - 0.17 * (later % 3)]
    first = to_rgba_array([f"tab:{name}" for name in _FIRST])[:count, :3]
    return np.vstack([first, hsv_to_rgb(np.column_stack(hsv))])


def darker(colours: Doubles) -> Doubles:
    """Return colours for lines that must stand out against points of the given colours."""
    return 0.6 * colours
