"""What every estimator takes: random_state, order, callback and verbose."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import (
    assert_mixtures_close,
    assert_same_bits,
    em_steps,
    lloyd,
    locations,
    overlapping,
    plain_em,
    plain_em_from,
    start_for,
    uneven_weights,
)


@pytest.mark.parametrize("source", [int, np.int64, np.random.RandomState, np.random.default_rng])
def test_the_seed_decides_the_fit(make, source, X):
    first, again, other = (make(6, random_state=source(seed)).fit(X) for seed in (1, 1, 2))
    assert_same_bits(again, first)
    assert not np.array_equal(locations(other), locations(first))


def test_a_generator_moves_on(make, X):
    model = make(6, random_state=np.random.default_rng(0))
    assert not np.array_equal(locations(model.fit(X)), locations(model.fit(X)))


def test_no_seed_follows_the_global_state(make, X):
    fits = []
    for _ in range(2):
        np.random.seed(0)  # noqa: NPY002
        fits.append(make(6, random_state=None).fit(X))
    assert_same_bits(*fits)


def permutation(order, weights, means):
    indices = np.argsort(means[:, 0] if order == "mean" else -weights)
    assert not np.array_equal(indices, np.sort(indices)), (
        "the test needs a fit that is out of order"
    )
    return indices


@pytest.mark.parametrize("order", ["mean", "weight"])
def test_order_of_components(order, covariance_type, X):
    plain, model = (
        plain_em(6, covariance_type=covariance_type, order=o).fit(X) for o in (None, order)
    )
    indices = permutation(order, plain.weights_, plain.means_)
    for name in ("weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_"):
        shared = covariance_type == "tied" and name not in ("weights_", "means_")
        expected = getattr(plain, name)
        assert_array_equal(getattr(model, name), expected if shared else expected[indices])
    assert_array_equal(indices[model.predict(X)], plain.predict(X))


@pytest.mark.parametrize("n_features", [1, 4])
@pytest.mark.parametrize("order", ["mean", "weight"])
def test_order_of_clusters(order, n_features):
    X, weights = overlapping(300, n_features, 3), uneven_weights(300)
    plain, model = (lloyd(7, order=o).fit(X, sample_weight=weights) for o in (None, order))
    indices = permutation(order, np.bincount(plain.labels_, weights), plain.cluster_centers_)
    assert_array_equal(model.cluster_centers_, plain.cluster_centers_[indices])
    assert_array_equal(indices[model.labels_], plain.labels_)
    assert_array_equal(model.transform(X), plain.transform(X)[:, indices])


def recorded_fit(model, X):
    calls = []
    model.fit(X, callback=lambda *arguments: calls.append(arguments))
    return zip(*calls, strict=True)


@pytest.mark.parametrize("order", [None, "mean"])
def test_mixture_callback_sees_every_iteration(order, X):
    model = plain_em(6, order=order)
    iterations, objectives, mixtures = recorded_fit(model, X)
    assert list(iterations) == list(range(1, model.n_iter_ + 1))
    assert list(objectives) == model.lower_bounds_
    assert_allclose([m.logpdf(X).mean() for m in mixtures[:-1]], objectives[1:], rtol=1e-12)
    assert_mixtures_close(mixtures[-1], model.mixture_, 0)


@pytest.mark.parametrize("order", [None, "mean"])
def test_kmeans_callback_sees_every_iteration(order, X):
    model = lloyd(6, order=order)
    iterations, objectives, centres = recorded_fit(model, X)
    assert list(iterations) == list(range(1, model.n_iter_ + 1))
    assert_array_equal(objectives, model.inertia_history_)
    assert_array_equal(centres[-1], model.cluster_centers_)


def test_checkpoint_resumes_the_same_fit(covariance_type, X):
    start = start_for(X, 3, covariance_type)
    _, _, mixtures = recorded_fit(plain_em_from(start, reg_covar=0), X)
    assert_mixtures_close(
        em_steps(X, mixtures[1], 3).mixture_, em_steps(X, start, 5).mixture_, 1e-12
    )


@pytest.mark.parametrize("n_init", [1, 3])
def test_true_from_the_callback_ends_the_whole_fit(make, n_init, X):
    seen = []

    def stop_at_two(iteration, objective, parameters):
        seen.append(iteration)
        return iteration == 2

    assert make(6, tol=0, n_init=n_init).fit(X, callback=stop_at_two).n_iter_ == 2
    assert seen == [1, 2]


@pytest.mark.parametrize("answer", [None, False, 17, "written"])
def test_any_other_answer_changes_nothing(make, answer, X):
    assert_same_bits(make(6, n_init=3).fit(X, callback=lambda *_: answer), make(6, n_init=3).fit(X))


def test_callback_may_use_the_library(make, X):
    def fit_another(*_):
        make(2).fit(X[:, :3])

    assert_same_bits(make(6).fit(X, callback=fit_another), make(6).fit(X))


@pytest.mark.parametrize(
    ("make", "objective"), [(plain_em, "log-likelihood="), (lloyd, "inertia=")]
)
def test_verbose_shows_the_objective_and_nothing_else_prints(make, objective, X, capfd):
    quiet = make(3).fit(X, callback=lambda *_: None)
    assert capfd.readouterr() == ("", "")
    assert_same_bits(make(3, verbose=1).fit(X), quiet)
    assert objective in capfd.readouterr().err
