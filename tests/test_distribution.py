"""Mixture as a distribution, and EM taken one step at a time."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from gmmfast import Mixture, reference
from support import (
    AFTER_ONE_STEP,
    assert_close,
    assert_mixtures_close,
    for_reference,
    overlapping,
    start_for,
    uneven_weights,
)


def test_density_and_distances_agree_with_scipy(covariance_type, X):
    mixture = start_for(X, 3, covariance_type)
    matrices = [for_reference(mixture).covariance_matrix(k) for k in range(3)]
    parts = list(zip(mixture.means, matrices, strict=True))
    joint = mixture.weights * np.column_stack([multivariate_normal(*p).pdf(X) for p in parts])
    distances = np.hstack([cdist(X, [m], "mahalanobis", VI=np.linalg.inv(c)) for m, c in parts])
    assert_allclose(mixture.logpdf(X), np.log(joint.sum(axis=1)), rtol=1e-12)
    assert_allclose(mixture.responsibilities(X), joint / joint.sum(axis=1)[:, None], rtol=1e-11)
    assert_allclose(mixture.squared_mahalanobis(X), distances**2, rtol=1e-12)


def test_flat_input_is_a_column_for_one_feature_and_otherwise_a_row(X):
    flat, nested = (
        Mixture([0.4, 0.6], [0, 3], [1, 2]),
        Mixture([0.4, 0.6], [[0], [3]], [[[1]], [[2]]]),
    )
    assert_mixtures_close(flat, nested, 0)
    assert_array_equal(flat.logpdf([1, 2, 3]), nested.logpdf([[1], [2], [3]]))
    assert_array_equal(flat.logpdf(1), nested.logpdf([[1]]))
    wide = start_for(X, 3)
    assert_array_equal(wide.responsibilities(X[0]), wide.responsibilities(X[:1]))
    with pytest.raises(ValueError, match="X has 3 features"):
        wide.logpdf(X[0, :3])


def test_rounded_weights_are_normalised():
    assert_allclose(Mixture([0.33] * 3, [0, 1, 2], [1, 1, 1]).weights, 1 / 3, rtol=1e-15)


def test_component_without_weight_takes_no_responsibility():
    mixture = Mixture([1, 0], [0, 50], [1, 1])
    assert_array_equal(mixture.responsibilities([0, 50]), [[1, 0], [1, 0]])
    assert_allclose(mixture.logpdf([0, 50]), Mixture([1], [0], [1]).logpdf([0, 50]), rtol=1e-15)


def test_immutable():
    means = np.array([0.0, 3.0])
    mixture = Mixture([0.4, 0.6], means, [1, 2])
    means[:] = 9
    assert_array_equal(mixture.means, [[0], [3]])
    for name in ("weights", "means", "covariances"):
        with pytest.raises(ValueError, match="read-only"):
            getattr(mixture, name)[0] = 1
        with pytest.raises(AttributeError):
            setattr(mixture, name, None)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_copies_are_equal_and_still_immutable(duplicate):
    mixture = Mixture([0.4, 0.6], [0, 3], [1, 2], "diag", ["height"])
    twin = duplicate(mixture)
    assert_array_equal(twin.logpdf([1, 2]), mixture.logpdf([1, 2]))
    assert twin.feature_names == ("height",)
    assert not twin.means.flags.writeable
    assert repr(twin) == "Mixture(n_components=2, n_features=1, covariance_type='diag')"


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("n_features", [1, 3, 12, 45])
@pytest.mark.parametrize("hard", [False, True], ids=["responsibilities", "labels"])
def test_m_step(covariance_type, dtype, n_features, hard):
    X, weights = overlapping(701, n_features, 3, dtype), uneven_weights(701)
    r = np.random.default_rng(0).dirichlet([0.3] * 3, len(X))
    labels = r.argmax(axis=1)
    step = Mixture.from_responsibilities(X, labels if hard else r, covariance_type, weights)
    expected = reference.mixture.m_step(
        X, np.eye(3)[labels] if hard else r, covariance_type, sample_weight=weights
    )
    assert_mixtures_close(step, expected, AFTER_ONE_STEP[dtype])


def test_unused_label_gets_no_weight_and_the_overall_moments(X):
    step = Mixture.from_responsibilities(X, 2 * (np.arange(len(X)) % 2))
    assert_array_equal(step.weights, [0.5, 0, 0.5])
    assert_close(step.means[1], X.mean(axis=0), 1e-12)
    assert_close(step.covariances[1], np.cov(X.T, bias=True), 1e-12)
