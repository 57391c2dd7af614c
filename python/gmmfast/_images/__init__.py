"""Colour quantisation by k-means."""
