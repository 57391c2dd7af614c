"""The sums of one pass, and merging those of several."""

import pickle

import numpy as np
import pytest

from gmmfast import Mixture, reference
from support import (
    AFTER_ONE_STEP,
    assert_close,
    for_reference,
    overlapping,
    start_for,
    uneven_weights,
)


def assert_statistics_close(actual, expected, tolerance=1e-12):
    for name in ("counts", "means", "scatter", "log_likelihood"):
        assert_close(getattr(actual, name), getattr(expected, name), tolerance, name)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("n_features", [1, 3, 12, 45])
def test_match_the_reference(covariance_type, dtype, n_features):
    X, weights = overlapping(701, n_features, 3, dtype), uneven_weights(701)
    mixture = start_for(X, 3, covariance_type)
    r, log_density = reference.mixture.e_step(X, for_reference(mixture))
    layout = "full" if covariance_type in ("full", "tied") else "diag"
    step = reference.mixture.m_step(X, r, layout, sample_weight=weights)
    statistics, tolerance = mixture.statistics(X, weights), AFTER_ONE_STEP[dtype]
    assert_close(statistics.counts, weights @ r, tolerance)
    assert_close(statistics.means, step.means, tolerance)
    assert_close(statistics.scatter, (step.covariances.T * (weights @ r)).T, tolerance)
    assert_close(statistics.log_likelihood, weights @ log_density, tolerance)


def test_parts_add_up_to_the_whole(covariance_type, X):
    mixture = start_for(X, 3, covariance_type)
    a, b, c = (mixture.statistics(part) for part in np.split(X, [1, 120]))
    for merged in (a + b + c, c + (b + a), sum([a, b, c]), pickle.loads(pickle.dumps(a + b)) + c):
        assert_statistics_close(merged, mixture.statistics(X))
    assert_statistics_close(a, mixture.statistics(X[:1]), 0)


def test_merging_parts_that_each_miss_a_component():
    mixture = Mixture([0.5, 0.5], [0, 1e9], [1, 1])
    merged = (
        mixture.statistics([-1, 1]) + mixture.statistics([1e9 - 1]) + mixture.statistics([1e9 + 3])
    )
    assert_close(merged.counts, [2, 2], 1e-15)
    assert_close(merged.means, [[0], [1e9 + 1]], 1e-15)
    assert_close(merged.scatter.ravel(), [2, 8], 1e-12)


def test_only_like_statistics_add(X):
    statistics = start_for(X, 3).statistics(X)
    for other in (start_for(X, 2), start_for(X, 3, "diag")):
        with pytest.raises(ValueError, match="same shapes"):
            statistics + other.statistics(X)
    with pytest.raises(TypeError):
        statistics + 1
