"""A large default fit takes its first steps in float32. That must not show in its result."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gmmfast import GaussianMixture, Mixture
from support import assert_mixtures_close, em_steps, overlapping

N_ROWS = 9001


def fit(X, n_components=3, **arguments):
    return GaussianMixture(n_components, random_state=0, order="mean").fit(X, **arguments)


@pytest.mark.parametrize("n_features", [1, 3, 16, 40])
@pytest.mark.parametrize("weighted", [False, True])
def test_recorded_objectives_are_close_lower_bounds_and_the_last_is_exact(n_features, weighted):
    X = overlapping(N_ROWS, n_features, 3) * 1e5 + 1e9
    weights = np.random.default_rng(0).uniform(size=len(X)) if weighted else None
    seen = []
    model = fit(X, sample_weight=weights, callback=lambda _, __, mixture: seen.append(mixture))
    # The second step is always a plain one, from the mixture that the first gave.
    exact = np.average(seen[0].logpdf(X), weights=weights)
    assert 0 < exact - model.lower_bounds_[1] < 1e-6 * (n_features + 4)
    assert np.diff(model.lower_bounds_).min() >= 0
    assert -1e-11 < model.score(X, sample_weight=weights) - model.lower_bound_ < 1e-7


@pytest.mark.parametrize("distance", [30, 900, 1e5, 1e9])
def test_separate_groups_get_their_float64_moments(distance):
    groups = np.random.default_rng(0).normal(size=(2, N_ROWS, 3))
    groups[1] += distance
    model = fit(np.vstack(groups), 2)
    assert_allclose(model.means_, groups.mean(axis=1), rtol=1e-12, atol=1e-13)
    assert_allclose(model.covariances_, [np.cov(g.T, bias=True) for g in groups], atol=1e-11)


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e6, 0), (1, 1e6), (1e-60, 0), (1e60, 0)])
def test_units_do_not_matter(scale, shift):
    X = overlapping(N_ROWS, 5, 3)
    moved, model = fit(X * scale + shift), fit(X)
    assert_array_equal(moved.predict(X * scale + shift), model.predict(X))
    means, covariances = (moved.means_ - shift) / scale, moved.covariances_ / scale**2
    assert_mixtures_close(Mixture(moved.weights_, means, covariances), model.mixture_, 1e-5)
    assert em_steps(X, model.mixture_, 500).score(X) - model.score(X) < 1e-5


@pytest.mark.parametrize("n_features", [1, 5])
def test_layouts_give_the_same_bits(n_features):
    X = overlapping(N_ROWS, n_features, 3)
    expected = fit(X)
    padded = np.hstack([X, X])[:, :n_features]
    for form in np.asfortranarray(X), padded, X.repeat(2, 1)[:, ::2], X[::-1].copy()[::-1]:
        assert_array_equal(fit(form).covariances_, expected.covariances_)
