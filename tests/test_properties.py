"""What must hold on any data."""

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from gmmfast import KMeans, Mixture, reference
from support import (
    assert_close,
    assert_mixtures_close,
    em_steps,
    fit_unfinished,
    lloyd,
    locations,
    overlapping,
    plain_em,
    reference_steps,
    some_rows,
    start_for,
)

RIDGE = 0.01  # Keeps the odd component that ends up with few rows well-conditioned.

covariance_types = st.sampled_from(["full", "tied", "diag", "spherical"])
dtypes = st.sampled_from([np.float64, np.float32])
seeds = st.integers(0, 2**32 - 1)


@st.composite
def smooth_problems(draw, most_features=12, most_groups=4):
    """Rows without ties, enough of them for each group, and the number of groups."""
    d, k = draw(st.integers(1, most_features)), draw(st.integers(1, most_groups))
    n = 20 * k + 8 * k * min(d, 12) + draw(st.integers(0, 100))
    return overlapping(n, d, k, seed=draw(seeds)), k


@st.composite
def rough_problems(draw, bound):
    """Repeats, constant columns and any magnitude up to the bound."""
    n, d = draw(st.integers(1, 60)), draw(st.sampled_from([1, 2, 5, 33]))
    dtype = np.dtype(draw(dtypes))
    values = st.floats(-bound, bound, width=8 * dtype.itemsize)
    return draw(arrays(dtype, (n, d), elements=values)), draw(st.integers(1, n))


def counts_for(X, seed):
    return np.random.default_rng(seed).integers(4, size=len(X))


@given(smooth_problems(), covariance_types)
def test_likelihood_never_falls(problem, covariance_type):
    X, k = problem
    start = start_for(X, k, covariance_type)
    # Only EM without a ridge is monotonic, and that has no answer once a component collapses.
    ending = reference_steps(X, start, 8, reg_covar=1e-9).parameters
    assume(all(np.linalg.eigvalsh(ending.covariance_matrix(j))[0] > 1e-3 for j in range(k)))
    model = em_steps(X, start, 8)
    assert np.diff([*model.lower_bounds_, model.score(X)]).min() > -1e-12


@given(smooth_problems(), covariance_types, seeds)
def test_mixture_weights_equal_repeats(problem, covariance_type, seed):
    X, k = problem
    start, counts = start_for(X, k, covariance_type), counts_for(X, seed)
    weighted, repeated = (
        em_steps(X, start, 3, counts, RIDGE),
        em_steps(X.repeat(counts, 0), start, 3, None, RIDGE),
    )
    assert_mixtures_close(weighted.mixture_, repeated.mixture_, 1e-11)
    assert_close(weighted.lower_bounds_, repeated.lower_bounds_, 1e-12)


@given(smooth_problems(), covariance_types, seeds)
def test_order_of_rows_does_not_matter(problem, covariance_type, seed):
    X, k = problem
    start, shuffled = start_for(X, k, covariance_type), np.random.default_rng(seed).permutation(X)
    fits = (em_steps(rows, start, 3, reg_covar=RIDGE).mixture_ for rows in (X, shuffled))
    assert_mixtures_close(*fits, 1e-11)


@given(smooth_problems(), covariance_types, st.floats(-1e3, 1e3), st.floats(1e-6, 1e6))
def test_change_of_units_moves_the_fit_along(problem, covariance_type, shift, scale):
    def converted(m):
        return Mixture(
            m.weights, (m.means + shift) * scale, m.covariances * scale**2, covariance_type
        )

    X, k = problem
    start = start_for(X, k, covariance_type)
    moved = em_steps((X + shift) * scale, converted(start), 3, reg_covar=RIDGE * scale**2)
    expected = converted(em_steps(X, start, 3, reg_covar=RIDGE).mixture_)
    assert_mixtures_close(moved.mixture_, expected, 1e-9)


@given(rough_problems(2.0**20), covariance_types, seeds)
def test_mixture_with_a_ridge_is_a_distribution_on_any_data(problem, covariance_type, seed):
    X, k = problem
    model = plain_em(k, covariance_type=covariance_type, reg_covar=1, max_iter=5, random_state=seed)
    fit_unfinished(model, X)
    assert_allclose(model.weights_.sum(), 1, rtol=1e-5)
    assert_allclose(model.predict_proba(X).sum(axis=1), 1, rtol=1e-5)
    assert np.isfinite(model.score_samples(X)).all()
    assert np.isfinite(model.covariances_).all()


@given(smooth_problems(most_features=40, most_groups=20), dtypes, seeds)
def test_inertia_never_rises(problem, dtype, seed):
    X, k = problem
    model = lloyd(k, tol=0, random_state=seed).fit(X.astype(dtype), None, counts_for(X, seed))
    path = np.array([*model.inertia_history_, model.inertia_])
    assert (path[1:] <= path[:-1] * (1 + 1e-12)).all()


@given(smooth_problems(most_features=40, most_groups=8), seeds)
def test_kmeans_weights_equal_repeats(problem, seed):
    X, k = problem
    counts = counts_for(X, seed)
    centres = some_rows(X[counts > 0], k)
    weighted = KMeans(k, init=centres).fit(X, sample_weight=counts)
    repeated = KMeans(k, init=centres).fit(X.repeat(counts, 0))
    assert_array_equal(weighted.labels_.repeat(counts), repeated.labels_)
    assert_close(locations(weighted), locations(repeated), 1e-12)
    assert_close(weighted.inertia_history_, repeated.inertia_history_, 1e-12)


@given(rough_problems(2.0**100), st.sampled_from(["k-means++", "random"]), seeds)
def test_kmeans_result_is_consistent_on_any_data(problem, init, seed):
    X, k = problem
    assume(not 0 < np.ptp(X.astype(np.float64), axis=0).max() < 2e-140)  # Refused as an underflow.
    model = fit_unfinished(lloyd(k, init=init, n_init=1, random_state=seed), X)
    _, nearest = reference.kmeans.nearest_center(X, model.cluster_centers_)
    own = ((X.astype(np.float64) - model.cluster_centers_[model.labels_]) ** 2).sum(axis=1)
    tiny = np.finfo(np.float64).tiny
    assert_allclose(own, nearest, rtol=1e-12, atol=tiny)
    assert_allclose(model.inertia_, nearest.sum(), rtol=1e-9, atol=tiny)
    assert_array_equal(model.predict(X), model.labels_)
    assert model.n_iter_ < model.max_iter
