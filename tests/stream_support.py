"""Data and comparisons that the tests of chunks, online steps and Dask share."""

import itertools

import numpy as np

from gmmfast import Chunks
from support import assert_close, fitted_attributes

SAME_FIT = 1e-10
# Uneven, with empty chunks first, in between and last, and a chunk of one row.
SIZES = (0, 130, 1, 0, 7, 400, 62, 0)
N_ROWS = sum(SIZES)


def cut(values, sizes=SIZES):
    ends = np.cumsum([0, *sizes])
    return [values[first:end] for first, end in itertools.pairwise(ends)]


def chunks_of(*arrays, sizes=SIZES):
    parts = list(zip(*(cut(array, sizes) for array in arrays), strict=True))
    return Chunks(lambda: (part if len(part) > 1 else part[0] for part in parts))


def sorted_groups(n_each, n_groups=4):
    """Well-separated groups, one after another, and their centres in ascending order."""
    centres = np.array([[12.0 * k, 9.0 * (k % 2)] for k in range(n_groups)])
    noise = np.random.default_rng(n_each).standard_normal((n_each * n_groups, 2))
    return centres.repeat(n_each, axis=0) + noise, centres


def targets_for(X, n_targets=None):
    rng = np.random.default_rng(1)
    shape = () if n_targets is None else (n_targets,)
    return 3 + X @ rng.standard_normal((X.shape[1], *shape)) + rng.standard_normal((len(X), *shape))


def assert_same_fit(actual, expected, tolerance=SAME_FIT):
    for name, value in fitted_attributes(expected).items():
        if name in ("labels_", "feature_names_in_"):
            np.testing.assert_array_equal(getattr(actual, name), value, strict=True)
        elif np.size(value):
            assert_close(getattr(actual, name), value, tolerance, name)
