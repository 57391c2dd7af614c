"""Pictures of mixtures, fits and selections, drawn with Matplotlib.

Each function draws on the Axes that it is given, or on a new figure, and returns the Axes.
"""

try:
    import matplotlib  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "matplotlib":
        raise
    raise ModuleNotFoundError(
        "gmmfast.plot needs Matplotlib. Install it with: pip install matplotlib", name=error.name
    ) from None

from ._convergence import convergence
from ._mixture import mixture
from ._selection import selection

__all__ = ["convergence", "mixture", "selection"]
