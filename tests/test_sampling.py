"""Draws from a mixture. The limits are several standard errors wide, and the seeds fixed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from threadpoolctl import threadpool_limits

from gmmfast import GaussianMixture, Mixture
from support import assert_mixtures_close, plain_em, start_for


def test_draws_have_the_parameters_of_the_mixture(covariance_type, X):
    mixture = start_for(X, 3, covariance_type)
    model = GaussianMixture.from_mixture(mixture).set_params(random_state=1)
    for rows, labels in (mixture.sample(200_000, random_state=0), model.sample(200_000)):
        estimate = Mixture.from_responsibilities(rows, labels, covariance_type)
        assert_mixtures_close(estimate, mixture, 0.025)


def test_mixture_shuffles_and_estimator_groups(X):
    model = plain_em(3).fit(X)
    assert (np.diff(model.sample(100)[1]) >= 0).all()
    assert (np.diff(model.mixture_.sample(100, random_state=0)[1]) < 0).sum() > 10


def test_shuffled_draws_are_independent_and_ignore_the_threads():
    weights = np.arange(37) % 5 / 71
    mixture = Mixture(weights, 100 * np.arange(37), np.ones(37))
    rows, labels = mixture.sample(100_000, random_state=0)
    noise = rows[:, 0] - 100 * labels
    assert_allclose(np.bincount(labels) / len(labels), weights, rtol=0.12)
    assert_allclose(np.cov([noise[1:], noise[:-1]]), np.eye(2), atol=0.02)
    assert np.abs(np.corrcoef(labels[1:], [labels[:-1], noise[1:]])[0, 1:]).max() < 0.02
    assert len(np.unique(noise)) == len(noise)
    with threadpool_limits(1, user_api="openmp"):
        assert_array_equal(mixture.sample(100_000, random_state=0)[0], rows)


def test_seeds_repeat_and_generators_move_on(X):
    mixture, generator = start_for(X, 3), np.random.default_rng(0)
    assert_array_equal(mixture.sample(5, 1)[0], mixture.sample(5, 1)[0])
    assert not np.array_equal(mixture.sample(5, 1)[0], mixture.sample(5, 2)[0])
    assert not np.array_equal(mixture.sample(5, generator)[0], mixture.sample(5, generator)[0])


def test_shapes(X):
    assert [part.shape for part in start_for(X, 3).sample(0)] == [(0, 4), (0,)]
    assert [part.shape for part in plain_em(3).fit(X).sample()] == [(1, 4), (1,)]


def test_component_without_weight_is_never_drawn():
    assert_array_equal(Mixture([0, 1, 0], [0, 1, 2], [1, 1, 1]).sample(100, 0)[1], 1)


def test_columns_of_very_different_scales():
    scales, correlations = np.array([1e-9, 1e9]), np.array([[1, 0.8], [0.8, 1]])
    mixture = Mixture([1], [[0, 0]], [correlations * np.outer(scales, scales)])
    rows, _ = mixture.sample(100_000, random_state=0)
    assert_allclose(np.cov((rows / scales).T), correlations, atol=0.025)


def test_covariance_that_float32_rounded_to_singular(X):
    copies = np.tile(100 * X[:, :1], 3).astype(np.float32)
    model = plain_em(1)
    model.weights_, model.means_ = np.ones(1, np.float32), copies[:1]
    model.covariances_ = np.cov(copies.T)[None].astype(np.float32)
    rows, _ = model.sample(1000)
    assert_allclose(rows[:, 0], rows[:, 2], atol=0.5)
    assert_allclose(rows[:, 0].std(), copies.std(), rtol=0.15)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("n_features", [1, 2, 5, 11])
def test_features_are_independent_standard_normals(n_features):
    mixture = Mixture([1], np.zeros((1, n_features)), np.eye(n_features)[None])
    rows, _ = mixture.sample(100_000, random_state=0)
    assert min(stats.kstest(column, "norm").pvalue for column in rows.T) > 1e-3
    powers = np.hstack([rows, rows**2])
    assert_allclose(np.corrcoef(powers.T), np.eye(2 * n_features), atol=0.02)
