"""Stands in for ``sklearn.mixture``."""

from ._mixtures.bayesian import BayesianGaussianMixture
from ._mixtures.gaussian import GaussianMixture

__all__ = ["BayesianGaussianMixture", "GaussianMixture"]
