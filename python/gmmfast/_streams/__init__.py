"""Data that is not at hand all at once: chunks, Dask collections and partial_fit."""
