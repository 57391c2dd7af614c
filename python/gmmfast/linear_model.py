"""Stands in for ``sklearn.linear_model``."""

from ._bayesian_ridge import BayesianRidge

__all__ = ["BayesianRidge"]
