"""Online EM and mini-batch k-means."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.utils import estimator_checks

from gmmfast import BayesianGaussianMixture, GaussianMixture, KMeans, Mixture
from stream_support import SAME_FIT, assert_same_fit, chunks_of, sorted_groups
from support import (
    assert_close,
    assert_mixtures_close,
    assert_same_bits,
    em_steps,
    fit_unfinished,
    locations,
    overlapping,
    plain_em_from,
    some_rows,
    start_for,
)

KINDS = [GaussianMixture, BayesianGaussianMixture, KMeans]


def fed(model, X, batch_size):
    for first in range(0, len(X), batch_size):
        model.partial_fit(X[first : first + batch_size])
    return model


def test_the_first_step_from_a_given_start_is_plain_em(instruction_set, covariance_type, X):
    start = start_for(X, 3, covariance_type)
    online = plain_em_from(start, reg_covar=0.01).partial_fit(X)
    assert_same_fit(online, em_steps(X, start, 1, reg_covar=0.01))


def test_a_later_step_blends_the_statistics(instruction_set, covariance_type):
    first, second = np.split(overlapping(5000, 3, 3), [3000])
    start = start_for(first, 3, covariance_type)
    model = plain_em_from(start, reg_covar=0.01).partial_fit(first)
    middle, step = model.mixture_, (2000 / 5000) ** 0.7
    expected = Mixture.from_responsibilities(
        np.vstack([first, second]),
        np.vstack([start.responsibilities(first), middle.responsibilities(second)]),
        covariance_type,
        sample_weight=np.repeat([(1 - step) / 3000, step / 2000], [3000, 2000]),
    )
    model.partial_fit(second)
    ridge = 0.01 * (np.eye(3) if covariance_type in ("full", "tied") else 1)
    assert_close(model.weights_, expected.weights, SAME_FIT)
    assert_close(model.means_, expected.means, SAME_FIT)
    assert_close(model.covariances_, expected.covariances + ridge, SAME_FIT)
    assert_close(model.lower_bound_, middle.logpdf(second).mean(), SAME_FIT)


@pytest.mark.parametrize("n_components", [1, 3])
def test_variational_steps_add_up_to_the_posterior_of_all_rows(covariance_type, n_components):
    # With groups this far apart the responsibilities are certain, and so few rows are not faded.
    rng = np.random.default_rng(0)
    X = rng.standard_normal((600, 2)) + 60 * (np.arange(600) % n_components)[:, None]
    spread = {"full": np.eye(2), "tied": np.eye(2), "diag": np.ones(2), "spherical": 1.0}
    model = BayesianGaussianMixture(
        n_components,
        covariance_type=covariance_type,
        init_params=start_for(X, n_components, covariance_type, X[:n_components]),
        mean_prior=[5, -5],
        mean_precision_prior=0.01,
        covariance_prior=spread[covariance_type],
        reg_covar=0.01,
        tol=0,
        max_iter=1,
    )
    online, whole = fed(copy.copy(model), X, 150), fit_unfinished(model, X)
    assert_mixtures_close(online.mixture_, whole.mixture_, SAME_FIT)
    assert_close(online.degrees_of_freedom_, whole.degrees_of_freedom_, SAME_FIT)


def test_each_centre_is_the_mean_of_the_rows_it_was_given(instruction_set, X):
    model, given = KMeans(3, init=some_rows(X, 3)), []
    centres = model.init
    for batch in np.split(X, 3):
        given.extend(((batch[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1))
        centres = model.partial_fit(batch).cluster_centers_
    assert_close(centres, [X[np.equal(given, k)].mean(axis=0) for k in range(3)], SAME_FIT)
    assert_array_equal(model.labels_, model.predict(batch))
    assert_close(model.inertia_, -model.score(batch), SAME_FIT)


@pytest.mark.parametrize("batch_size", [1, 100])
@pytest.mark.parametrize("kind", KINDS)
def test_a_given_start_survives_tiny_and_sorted_batches(kind, batch_size):
    X, centres = sorted_groups(100)
    start = Mixture(np.full(4, 0.25), centres + 0.5, np.tile(np.eye(2), (4, 1, 1)))
    model = kind(4, init=start.means) if kind is KMeans else kind(4, init_params=start)
    assert np.abs(locations(fed(model, X, batch_size)) - centres).max() < 0.5


def test_online_em_nearly_reaches_the_full_fit():
    X = overlapping(30_000, 4, 3)
    online = fed(GaussianMixture(3, random_state=0), X, 500)
    assert online.score(X) > GaussianMixture(3, random_state=0).fit(X).score(X) - 0.01


@pytest.mark.parametrize("kind", KINDS)
def test_sorted_batches_find_every_group(kind, dtype):
    X, centres = sorted_groups(5000)
    model = fed(kind(4, order="mean", random_state=0), X.astype(dtype), 500)
    assert locations(model).dtype == dtype
    assert np.abs(locations(model) - centres).max() < 0.2


@pytest.mark.parametrize("kind", KINDS)
def test_batches_of_one_row_find_every_group(kind):
    X, centres = sorted_groups(100)
    model = fed(kind(4, order="mean", random_state=0), np.random.default_rng(0).permutation(X), 1)
    assert np.abs(locations(model) - centres).max() < 0.4


@pytest.mark.parametrize("n_rows", [3, 4, 7])
@pytest.mark.parametrize("has_gap", [False, True])
def test_a_tiny_first_batch_keeps_its_floors(covariance_type, dtype, n_rows, has_gap):
    for seed in range(10):
        X = np.random.default_rng(seed).standard_normal((n_rows, 2)).astype(dtype)
        X[1, 0] = np.nan if has_gap else X[1, 0]
        model = GaussianMixture(
            4, covariance_type=covariance_type, missing="marginalize", random_state=0
        )
        assert model.partial_fit(X).precisions_.max() < 1e12


@pytest.mark.parametrize("kind", KINDS)
def test_it_continues_after_fit(kind):
    X, _ = sorted_groups(500)
    model = kind(4, order="mean", random_state=0).fit(chunks_of(X, sizes=(700, 1300)))
    before = locations(model)
    moved = locations(model.partial_fit(X[:2] + 1)) - before
    assert 0 < np.abs(moved[0]).max() < 0.02
    assert np.abs(moved[1:]).max() < 1e-3
    assert not np.any(getattr(model, "degenerate_", False))


def test_a_constant_column_keeps_its_floor(covariance_type):
    X = np.column_stack([overlapping(2000, 2, 2), np.full(2000, 7.0)])
    model = GaussianMixture(2, covariance_type=covariance_type, random_state=0).fit(X)
    before = np.abs(model.precisions_).max()
    for _ in range(50):
        model.partial_fit(X)
    assert np.abs(model.precisions_).max() < 1.1 * before


@pytest.mark.parametrize("covariance_type", ["full", "diag"])
def test_switched_off_components_keep_the_floor_of_a_constant_column(covariance_type, dtype):
    groups = np.random.default_rng(0).permutation(sorted_groups(300, 2)[0])
    X = np.column_stack([groups, np.full(len(groups), 3)]).astype(dtype)
    model = BayesianGaussianMixture(8, covariance_type=covariance_type, random_state=0).fit(X)
    floors = model.mixture_.marginal(2).covariances
    for batch in np.split(X, 20):
        model.partial_fit(batch)
    np.testing.assert_allclose(model.mixture_.marginal(2).covariances, floors, rtol=1e-3)


def test_fixed_parameters_stay(X):
    start = start_for(X, 3)
    for given in ({"init_params": start}, {"means_init": start.means}):
        model = fed(GaussianMixture(3, fixed=("means",), random_state=0, **given), X, 100)
        assert_array_equal(model.means_, start.means)


@pytest.mark.parametrize("kind", KINDS)
def test_weights_are_counts(kind, X):
    counts = np.arange(len(X)) % 4
    fitted = kind(3, random_state=0).fit(X[:200])
    weighted = copy.deepcopy(fitted).partial_fit(X, sample_weight=counts)
    assert_close(locations(weighted), locations(fitted.partial_fit(X.repeat(counts, 0))), SAME_FIT)


@pytest.mark.parametrize("kind", KINDS)
def test_neither_a_failed_call_nor_a_pickle_changes_what_follows(kind, X):
    model = kind(3, random_state=0).partial_fit(X[:100])
    with pytest.raises(ValueError, match="NaN at row 1, column 0"):
        model.partial_fit(np.vstack([X[0], np.full(4, np.nan)]))
    with pytest.raises(ValueError, match="expecting 4 features"):
        model.partial_fit(X[:, :3])
    with pytest.raises(TypeError, match="use fit"):
        model.partial_fit(chunks_of(X))
    resumed = fed(pickle.loads(pickle.dumps(model)), X[100:], 100)
    assert_same_bits(resumed, fed(kind(3, random_state=0), X, 100))


def test_column_names_are_kept_and_checked(make, X):
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = fed(make(3), frame, 100)
    assert list(model.feature_names_in_) == list("abcd")
    with pytest.raises(ValueError, match="same order"):
        model.partial_fit(frame[list("bacd")])


def test_what_is_kept_stops_growing():
    X, model = overlapping(20_000, 2, 2), KMeans(2, random_state=0)
    for _ in range(10):
        model.partial_fit(X)
    assert len(pickle.dumps(model)) < 2 * X.nbytes


@pytest.mark.parametrize("kind", KINDS)
def test_scikit_learn_accepts_it(kind):
    for check in (
        estimator_checks.check_estimators_partial_fit_n_features,
        estimator_checks.check_n_features_in_after_fitting,
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_estimators_pickle,
    ):
        check(kind.__name__, kind(2))
