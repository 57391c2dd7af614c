"""Stands in for ``sklearn.cluster``."""

from ._kmeans import KMeans

__all__ = ["KMeans"]
