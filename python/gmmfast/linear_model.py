"""Stands in for ``sklearn.linear_model``."""

from ._regression.bayesian_ridge import BayesianRidge

__all__ = ["BayesianRidge"]
