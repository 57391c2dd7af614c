"""The library's algorithms in plain float64 NumPy, written to be read.

Nothing here is fast, checks its input or shares code with the compiled core, which is what makes
it a useful second opinion. Shapes are given as N rows, D features and K components or clusters.
"""

from . import kmeans, mixture, regression, variational

__all__ = ["kmeans", "mixture", "regression", "variational"]
