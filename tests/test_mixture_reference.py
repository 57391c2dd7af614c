"""Every build of the core against the NumPy reference, across every size where a kernel changes.

The sweeps are dense rather than aimed at today's limits, so that they survive retuning.
"""

import functools

import numpy as np
import pytest

from gmmfast import Mixture, reference
from support import (
    AFTER_FIFTY_STEPS,
    AFTER_ONE_STEP,
    assert_close,
    assert_matches_reference,
    assert_same_bits,
    em_steps,
    for_reference,
    overlapping,
    reference_steps,
    start_for,
    uneven_weights,
)

pytestmark = pytest.mark.usefixtures("instruction_set")

# Keeps a covariance well-conditioned even when it has fewer rows than columns.
RIDGE = 0.01


def around(*sizes):
    return [size + offset for size in sizes for offset in (-1, 0, 1)]


# (n_samples, n_features, n_components). A strip is 6 to 48 rows, and a tile a few strips.
SWEEPS = {
    "rows": [
        (n, d, min(n, 3))
        for d in (1, 3, 21)
        for n in [*range(1, 51), *around(96, 144, 192, 240, 288, 384, 768), 1537, 5003]
    ],
    "features": [(251, d, 3) for d in [*range(1, 51), *around(56, 64, 72, 96, 128), 161]],
    "components": [(203, d, k) for d in (2, 11) for k in [*range(1, 19), *around(32, 64)]],
    "many components": [(403, d, k) for d in (8, 13, 16, 25, 57) for k in (12, 16, 17, 18)],
    "large": [(40_003, 2, 5), (4001, 19, 9), (1201, 33, 130), (901, 67, 61), (701, 259, 5)],
}
LONG_FITS = [(401, 1, 3), (503, 2, 5), (701, 5, 4), (901, 9, 3), (1001, 19, 3), (1201, 43, 2)]


@functools.cache
def problem(shape, covariance_type, dtype, weighted, n_steps):
    """Cached, because the reference is the slow side and serves every instruction set."""
    X = overlapping(*shape, dtype)
    start = start_for(X, shape[2], covariance_type)
    weights = uneven_weights(len(X)) if weighted else None
    return X, start, weights, reference_steps(X, start, n_steps, weights, RIDGE)


@pytest.fixture(scope="module", autouse=True)
def _free_the_cache():
    yield
    problem.cache_clear()
    scores.cache_clear()


@pytest.mark.parametrize("weighted", [False, True], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("sweep", SWEEPS)
def test_one_step(sweep, weighted, covariance_type, dtype):
    for shape in SWEEPS[sweep]:
        X, start, weights, expected = problem(shape, covariance_type, dtype, weighted, 1)
        model = em_steps(X, start, 1, weights, RIDGE)
        assert_matches_reference(model, expected, AFTER_ONE_STEP[dtype], f"at {shape}")


@pytest.mark.parametrize("n_features", [9, 26, 60])
@pytest.mark.parametrize("spread", [0, 3], ids=["overlapping", "separated"])
def test_one_step_with_near_and_far_components(n_features, spread, covariance_type, dtype):
    """The near ones take moments about one point, and the far ones each about its own."""
    X = overlapping(2400, n_features, 4)
    groups = np.arange(len(X)) % 24
    X += spread * np.random.default_rng(0).standard_normal((24, n_features))[groups]
    X[groups == 3, 0] += 500
    X[groups == 11, 0] -= 500
    X = X.astype(dtype)
    means = np.array([X[groups == k].mean(axis=0, dtype=np.float64) for k in range(24)])
    even = start_for(X, 24, covariance_type, means)
    start = Mixture(np.full(24, 1 / 24), means, even.covariances, covariance_type)
    expected = reference_steps(X, start, 1, None, RIDGE)
    assert_matches_reference(em_steps(X, start, 1, None, RIDGE), expected, AFTER_ONE_STEP[dtype])


@pytest.mark.parametrize("weighted", [False, True], ids=["unweighted", "weighted"])
def test_fifty_steps(weighted, covariance_type):
    for shape in LONG_FITS:
        X, start, weights, expected = problem(shape, covariance_type, np.float64, weighted, 50)
        model = em_steps(X, start, 50, weights, RIDGE)
        assert_matches_reference(model, expected, AFTER_FIFTY_STEPS, f"at {shape}")


@functools.cache
def scores(shape, covariance_type, dtype):
    X, start, _, _ = problem(shape, covariance_type, dtype, False, 1)
    return X, start, *reference.mixture.e_step(X, for_reference(start))


@pytest.mark.parametrize("sweep", ["rows", "features", "components"])
def test_scores(sweep, covariance_type, dtype):
    tolerance = AFTER_ONE_STEP[dtype]
    for shape in SWEEPS[sweep]:
        X, mixture, responsibilities, log_density = scores(shape, covariance_type, dtype)
        assert_close(mixture.responsibilities(X), responsibilities, tolerance, f"r at {shape}")
        assert_close(mixture.logpdf(X), log_density, tolerance, f"log density at {shape}")


@pytest.mark.parametrize("n_features", [41, 57, 64, 131])
@pytest.mark.parametrize("n_components", [1, 2, 3, 4, 7])
def test_wide_rows_read_in_place_ignore_their_neighbours(n_features, n_components, dtype):
    X = overlapping(500, n_features, n_components, dtype)
    among_nans = np.full((len(X), n_features + 3), np.nan, dtype)
    among_nans[:, :n_features] = X
    start = start_for(X, n_components, "diag")
    model = em_steps(X, start, 1, None, RIDGE)
    assert_matches_reference(
        model, reference_steps(X, start, 1, None, RIDGE), AFTER_ONE_STEP[dtype]
    )
    for other in (among_nans[:, :n_features], np.asfortranarray(X)):
        assert_same_bits(em_steps(other, start, 1, None, RIDGE), model)
