"""The evidence lower bound and the divergence add up to the log-likelihood."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import rel_entr

from gmmfast import Mixture, reference
from support import for_reference, start_for, uneven_weights


def random_q(n_samples):
    return np.random.default_rng(0).dirichlet(np.ones(3), n_samples)


@pytest.mark.parametrize("weighted", [False, True])
def test_both_terms_equal_their_definitions(X, covariance_type, dtype, weighted):
    X, mixture, q = X.astype(dtype), start_for(X, 3, covariance_type), random_q(len(X))
    w = uneven_weights(len(X)) if weighted else np.ones(len(X))
    posterior, log_density = reference.mixture.e_step(X, for_reference(mixture))
    bound, kl = mixture.elbo(X, q, w if weighted else None)
    assert_allclose(kl, w @ rel_entr(q, posterior).sum(axis=1), rtol=1e-11)
    assert_allclose(bound + kl, w @ log_density, rtol=1e-12)


def test_bound_touches_after_the_e_step_and_rises_in_the_m_step(X, covariance_type):
    mixture = start_for(X, 3, covariance_type)
    q = mixture.responsibilities(X)
    bound, kl = mixture.elbo(X, q)
    assert 0 <= kl < 1e-9
    raised, gap = Mixture.from_responsibilities(X, q, covariance_type).elbo(X, q)
    assert raised > bound
    assert gap > 0


def test_labels_are_certain_assignments(X):
    mixture, labels = start_for(X, 3), np.arange(len(X)) % 2
    assert mixture.elbo(X, labels) == mixture.elbo(X, np.eye(3)[labels])


def test_mass_on_a_component_without_weight_is_infinitely_wrong():
    mixture = Mixture([1, 0], [0, 1], [1, 1])
    assert mixture.elbo([0.0, 1.0], [0, 1]) == (-np.inf, np.inf)
    assert mixture.elbo([0.0, 1.0], [0, 0])[1] < 1e-12


def test_divergence_is_finite_where_responsibilities_underflow():
    assert_allclose(Mixture([0.5, 0.5], [0, 100], [1, 1]).elbo([0.0], [[0, 1]])[1], 5000)


@pytest.mark.parametrize(
    "q",
    [[[0.5, 0.6]] * 2, [[-1, 2]] * 2, [[np.nan, 1]] * 2, [[1, 0]], np.eye(3)[:2], [0, 2], [0, -1]],
    ids=str,
)
def test_bad_q_is_refused(q):
    with pytest.raises(ValueError, match=r"\bq\b"):
        Mixture([0.5, 0.5], [0, 1], [1, 1]).elbo([0.0, 1.0], q)
