"""Holding some parameters as the start gives them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gmmfast import GaussianMixture, fit_batch, reference
from support import (
    AFTER_FIFTY_STEPS,
    AFTER_ONE_STEP,
    assert_matches_reference,
    assert_same_bits,
    column,
    em_steps,
    for_reference,
    normal_quantiles,
    start_for,
    uneven_weights,
)

SOME = [True, False, False]
CHOICES = {
    "weights": {"weights": True},
    "means": {"means": True},
    "covariances": {"covariances": True},
    "some of each": {"weights": SOME, "means": SOME[::-1], "covariances": [False, True, True]},
    "everything": {"weights": True, "means": True, "covariances": True},
}


@pytest.fixture(params=CHOICES)
def fixed(request, covariance_type):
    choice = CHOICES[request.param]
    if covariance_type == "tied" and isinstance(choice.get("covariances"), list):
        return choice | {"covariances": False}
    return choice


def assert_held(model, start, fixed):
    for name, marks in fixed.items():
        assert_array_equal(getattr(model, f"{name}_")[marks], getattr(start, name)[marks], name)


@pytest.mark.parametrize(("dtype", "n_steps"), [(np.float64, 1), (np.float32, 1), (np.float64, 50)])
def test_matches_the_reference(X, covariance_type, fixed, dtype, n_steps):
    X, start, w = X.astype(dtype), start_for(X, 3, covariance_type), uneven_weights(len(X))
    settings = {"sample_weight": w, "reg_covar": 1e-3, "fixed": fixed}
    expected = reference.mixture.fit(X, for_reference(start), tol=0, max_iter=n_steps, **settings)
    tolerance = AFTER_ONE_STEP[dtype] if n_steps == 1 else AFTER_FIFTY_STEPS
    assert_matches_reference(em_steps(X, start, n_steps, **settings), expected, tolerance)


def test_held_parts_keep_their_bits_and_the_likelihood_never_falls(X, covariance_type, fixed):
    start = start_for(X, 3, covariance_type)
    automatic = GaussianMixture(3, covariance_type=covariance_type, init_params=start, fixed=fixed)
    for model in (em_steps(X, start, 20, fixed=fixed), automatic.fit(X)):
        assert_held(model, start, fixed)
        assert np.diff([*model.lower_bounds_, model.score(X)]).min() > -1e-12
        assert_allclose(model.weights_.sum(), 1, rtol=1e-14)


@pytest.mark.parametrize("start", ["auto", "kmeans", "random"])
@pytest.mark.parametrize("name", ["weights", "means"])
def test_a_given_part_is_held_while_the_rest_starts_freely(X, name, start):
    given = start_for(X, 3)
    arguments = {f"{name}_init": getattr(given, name), "fixed": (name,), "random_state": 0}
    model = GaussianMixture(3, init_params=start, n_init=2, **arguments).fit(X)
    assert_held(model, given, {name: True})
    assert_same_bits(fit_batch(GaussianMixture(**model.get_params()), [X, X])[1], model)


def test_given_precisions_are_held(X, covariance_type):
    given = em_steps(X, start_for(X, 3, covariance_type), 1)
    model = GaussianMixture(3, covariance_type=covariance_type, precisions_init=given.precisions_)
    model.set_params(fixed=["covariances"], random_state=0).fit(X)
    assert_allclose(model.covariances_, given.covariances_, rtol=1e-11)


def test_variance_is_taken_about_the_held_mean():
    X = normal_quantiles(100) + 3
    model = GaussianMixture(means_init=column([0]), fixed="means").fit(X)
    assert_allclose(model.covariances_.item(), np.mean(X**2))


@pytest.mark.parametrize(
    ("covariance_type", "fixed", "n_free"),
    [
        ("full", None, 2 + 12 + 30),
        ("full", ("means",), 2 + 30),
        ("full", CHOICES["some of each"], 1 + 8 + 10),
        ("full", {"weights": [True, True, False]}, 12 + 30),
        ("tied", ("weights", "covariances"), 12),
        ("diag", {"covariances": SOME}, 2 + 12 + 8),
        ("spherical", CHOICES["everything"], 0),
    ],
)
def test_criteria_count_only_free_parameters(X, covariance_type, fixed, n_free):
    model = em_steps(X, start_for(X, 3, covariance_type), 2, fixed=fixed)
    deviance = -2 * len(X) * model.score(X)
    assert_allclose(model.aic(X), deviance + 2 * n_free)
    assert_allclose(model.bic(X), deviance + np.log(len(X)) * n_free)


@pytest.mark.parametrize(
    "fixed", [("mean",), 3, {"means": [True]}, {"means": [0, 1, 2]}, {"precisions": True}], ids=str
)
def test_bad_choice_is_refused(X, fixed):
    with pytest.raises(ValueError, match="fixed"):
        GaussianMixture(3, fixed=fixed).fit(X)


def test_sorting_cannot_change_what_a_warm_start_holds():
    X = np.vstack([normal_quantiles(50) + 0.5, normal_quantiles(150) + 8])
    model = GaussianMixture(2, means_init=column([0, 4]), fixed={"means": [True, False]})
    assert model.set_params(order="weight").fit(X).means_[1, 0] == 0
    with pytest.raises(ValueError, match=r"order renumbers.*partial_fit"):
        model.partial_fit(X)
    with pytest.raises(ValueError, match="order renumbers"):
        model.set_params(warm_start=True).fit(X)
