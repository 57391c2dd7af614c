"""How a mixture fit starts: the four methods, given parts, restarts and warm starts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gmmfast import GaussianMixture
from support import (
    assert_mixtures_close,
    assert_same_bits,
    em_steps,
    fit_unfinished,
    normal_quantiles,
    overlapping,
    plain_em,
    plain_em_from,
    start_for,
)

STARTS = ["kmeans", "k-means++", "random_from_data", "random"]


@pytest.mark.parametrize("start", STARTS)
def test_every_start_reaches_two_plain_groups(start, covariance_type):
    if (start, covariance_type) == ("random", "tied"):
        pytest.skip("with a shared covariance, plain EM all but stands still at equal means")
    X = np.concatenate([normal_quantiles(30) - 6, normal_quantiles(10) + 6])
    arguments = {"covariance_type": covariance_type, "init_params": start, "order": "mean"}
    model = fit_unfinished(plain_em(2, n_init=5, tol=0, **arguments), X)
    assert_allclose(model.means_, [[-6], [6]], rtol=1e-9)
    assert_allclose(model.weights_, [0.75, 0.25], rtol=1e-9)


@pytest.mark.parametrize("start", STARTS)
def test_start_is_valid_and_ignores_rows_without_weight(start, covariance_type, X):
    weights = np.arange(len(X)) % 2
    X[weights == 0] += 1e6
    model = plain_em(3, covariance_type=covariance_type, init_params=start, max_iter=0)
    model.fit(X, sample_weight=weights)
    assert (model.n_iter_, model.converged_, model.lower_bounds_) == (0, False, [])
    assert np.abs(model.means_).max() < 100
    assert len(np.unique(model.means_, axis=0)) == 3
    assert model.weights_.sum() == pytest.approx(1, rel=1e-12)
    assert np.isfinite(model.score(X))


@pytest.mark.parametrize("start", ["k-means++", "random_from_data"])
def test_starts_on_rows(start, X):
    means = fit_unfinished(plain_em(3, init_params=start, max_iter=0), X).means_
    assert all(mean in X.tolist() for mean in means.tolist())


@pytest.mark.parametrize("means", [[0, 100], [100, 0]])
@pytest.mark.parametrize("make", [GaussianMixture, plain_em], ids=["defaults", "plain"])
def test_given_means_get_the_weight_and_spread_of_their_rows(make, means):
    X = np.concatenate([5 * normal_quantiles(950), 0.1 * normal_quantiles(50) + 100])
    model = make(2, means_init=np.reshape(means, (2, 1)), max_iter=0).fit(X)
    at_zero = np.equal(means, 0)
    assert_array_equal(model.means_.ravel(), means)
    assert_allclose(model.weights_, np.where(at_zero, 0.95, 0.05), rtol=1e-12)
    assert_allclose(model.covariances_.ravel(), np.where(at_zero, 25, 0.01), rtol=0.03)


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("part", ["weights", "means", "precisions"])
def test_a_given_part_is_used(part, start, covariance_type, X):
    whole = GaussianMixture.from_mixture(start_for(X, 3, covariance_type))
    given = getattr(whole, f"{part}_")
    arguments = {"covariance_type": covariance_type, "init_params": start, f"{part}_init": given}
    model = fit_unfinished(plain_em(3, max_iter=0, **arguments), X)
    assert_allclose(getattr(model, f"{part}_"), given, rtol=0, atol=1e-13)


def test_a_mixture_is_a_whole_start(covariance_type, X):
    start = start_for(X, 3, covariance_type)
    assert_mixtures_close(em_steps(X, start, 0).mixture_, start, 1e-14)
    assert_same_bits(em_steps(X, start, 3, n_init=4, random_state=1), em_steps(X, start, 3))


@pytest.mark.parametrize("start", STARTS)
def test_more_restarts_are_never_worse(start):
    X = overlapping(400, 2, 8)
    fits = [plain_em(6, init_params=start, n_init=n).fit(X) for n in (1, 2, 4, 16)]
    bounds = [fit.lower_bound_ for fit in fits]
    assert bounds == sorted(bounds)
    assert bounds[0] < bounds[-1]


def test_warm_start_carries_on(covariance_type, X):
    start = start_for(X, 3, covariance_type)
    model = em_steps(X, start, 2, warm_start=True)
    fit_unfinished(model.set_params(max_iter=3), X)
    whole = em_steps(X, start, 5)
    assert_mixtures_close(model.mixture_, whole.mixture_, 1e-12)
    assert_allclose(model.lower_bounds_, whole.lower_bounds_[2:], rtol=1e-13)


def test_warm_start_from_a_converged_fit_stops_at_once(X):
    assert plain_em(3, warm_start=True).fit(X).fit(X).n_iter_ == 1


def test_without_warm_start_a_refit_forgets(X):
    start = start_for(X, 3)
    assert_same_bits(plain_em_from(start).fit(X[:100]).fit(X), plain_em_from(start).fit(X))


def test_warm_start_cannot_change_shape(X):
    model = plain_em(3, warm_start=True).fit(X)
    with pytest.raises(ValueError, match=r"previous fit.*n_features"):
        model.fit(X[:, :2])
    with pytest.raises(ValueError, match=r"previous fit.*n_components"):
        model.set_params(n_components=2).fit(X)
