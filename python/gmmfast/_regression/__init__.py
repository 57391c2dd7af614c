"""Bayesian linear regression, from a summary of the rows that merges."""
