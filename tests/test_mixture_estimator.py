"""A fitted GaussianMixture: its attributes, criteria and snapshots."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gmmfast import ConvergenceWarning, GaussianMixture, reference
from support import (
    assert_mixtures_close,
    fitted_attributes,
    for_reference,
    normal_quantiles,
    plain_em,
    start_for,
)


def test_defaults_find_plain_groups():
    X = np.concatenate([normal_quantiles(300) - 6, 2 * normal_quantiles(100) + 9])
    model = GaussianMixture(2, order="mean", random_state=0).fit(X)
    assert model.converged_
    assert_allclose(model.weights_, [0.75, 0.25], rtol=1e-3)
    assert_allclose(model.means_.ravel(), [-6, 9], rtol=1e-3)
    assert_allclose(model.covariances_.ravel(), [1, 4], rtol=0.02)


def test_running_out_of_iterations_warns_at_the_call(X):
    with pytest.warns(ConvergenceWarning, match="2 iterations") as caught:
        model = plain_em(3, tol=0, max_iter=2).fit(X)
    assert [warning.filename for warning in caught] == [__file__]
    assert (model.n_iter_, model.converged_) == (2, False)


def test_attributes_are_plain_writable_arrays(covariance_type, X):
    model = plain_em(3, covariance_type=covariance_type).fit(X)
    for name in ("weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_"):
        assert type(getattr(model, name)) is np.ndarray
        assert getattr(model, name).flags.writeable


def test_edits_are_read_but_leave_a_snapshot_alone(X):
    model = plain_em(3).fit(X)
    snapshot, before = model.mixture_, model.score_samples(X)
    model.means_ += 5
    assert_allclose(model.score_samples(X + 5), before, rtol=1e-12)
    assert_array_equal(snapshot.logpdf(X), before)


@pytest.mark.parametrize("triangle", ["upper", "lower"])
def test_model_built_by_assignment(triangle, X):
    mixture, model = start_for(X, 3), GaussianMixture(3)
    model.weights_, model.means_ = mixture.weights.tolist(), mixture.means
    model.covariances_ = mixture.covariances
    model.precisions_cholesky_ = (
        np.linalg.cholesky(np.linalg.inv(mixture.covariances))
        if triangle == "lower"
        else np.linalg.inv(np.linalg.cholesky(mixture.covariances)).swapaxes(1, 2)
    )
    assert_allclose(model.score_samples(X), mixture.logpdf(X), rtol=1e-12)
    assert_allclose(model.mixture_.logpdf(X), mixture.logpdf(X), rtol=1e-12)


def test_from_mixture(covariance_type, X):
    mixture = start_for(X, 3, covariance_type)
    model = GaussianMixture.from_mixture(mixture)
    assert_mixtures_close(model.mixture_, mixture, 0)
    assert_array_equal(model.predict_proba(X), mixture.responsibilities(X))
    assert_array_equal(model.predict(X), mixture.responsibilities(X).argmax(axis=1))
    assert fitted_attributes(model).keys() >= {"precisions_", "converged_", "n_features_in_"}
    with pytest.raises(TypeError, match="Mixture"):
        GaussianMixture.from_mixture(model)


def test_icl_adds_the_cost_of_hard_labels_to_bic(covariance_type, X):
    model = plain_em(3, covariance_type=covariance_type).fit(X)
    responsibilities, _ = reference.mixture.e_step(X, for_reference(model.mixture_))
    penalty = -2 * np.log(responsibilities.max(axis=1)).sum()
    assert model.icl(X) == pytest.approx(model.bic(X) + penalty, rel=1e-12)


@pytest.mark.parametrize("name", ["score", "bic", "aic", "icl"])
def test_weights_count_as_copies_in_scores(name, X):
    method, counts = getattr(plain_em(3).fit(X), name), np.arange(len(X)) % 4
    expected = method(np.repeat(X, counts, axis=0))
    assert method(X, sample_weight=counts) == pytest.approx(expected, rel=1e-12)
