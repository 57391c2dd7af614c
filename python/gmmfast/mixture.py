"""Stands in for ``sklearn.mixture``."""

from ._gaussian_mixture import GaussianMixture

__all__ = ["GaussianMixture"]
