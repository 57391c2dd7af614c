"""Inputs with known answers, on which the usual shortcuts lose their digits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gmmfast import GaussianMixture, Mixture
from support import (
    AFTER_FIFTY_STEPS,
    AFTER_ONE_STEP,
    assert_close,
    assert_matches_reference,
    column,
    em_steps,
    normal_quantiles,
    overlapping,
    plain_em,
    reference_steps,
    start_for,
)

pytestmark = pytest.mark.usefixtures("instruction_set")

# One width for each family of moment kernels.
WIDTHS = [1, 3, 12, 45]


def test_float32_groups_far_from_the_origin(covariance_type):
    X = column([19999.5, 20000, 20000.5, -19999.5, -20000, -20000.5], np.float32)
    model = plain_em(2, covariance_type=covariance_type, reg_covar=0).fit(X)
    assert_allclose(model.covariances_, 1 / 6, rtol=1e-6)


def test_timestamps(covariance_type):
    X = column([time + offset for time in (1.6e9, 1.7e9) for offset in (-1, 0, 1)])
    model = plain_em(2, covariance_type=covariance_type, reg_covar=0).fit(X)
    assert_allclose(model.covariances_, 2 / 3, rtol=1e-12)


def test_start_far_from_the_data(covariance_type):
    X = 1e8 + normal_quantiles(100)
    model = em_steps(X, Mixture([1], [0], [1], covariance_type), 1)
    assert_allclose(model.covariances_, (X - 1e8).var(), rtol=1e-12)
    assert_allclose(model.means_, 1e8, rtol=1e-15)


@pytest.mark.parametrize("n_features", WIDTHS)
@pytest.mark.parametrize(
    ("dtype", "offset", "n_steps", "tolerance"),
    [
        (np.float32, 2e4, 1, AFTER_ONE_STEP[np.float32]),
        (np.float64, 1e6, 1, AFTER_ONE_STEP[np.float64]),
        (np.float64, 1e6, 50, AFTER_FIFTY_STEPS),
    ],
)
def test_overlapping_pairs_far_apart(
    covariance_type, n_features, dtype, offset, n_steps, tolerance
):
    pair = overlapping(400, n_features, 2)
    X = np.concatenate([pair - offset, pair + offset]).astype(dtype)
    X = np.random.default_rng(0).permutation(X)
    means = start_for(pair, 2).means
    start = start_for(X, 4, covariance_type, np.concatenate([means - offset, means + offset]))
    expected = reference_steps(X, start, n_steps)
    assert_matches_reference(em_steps(X, start, n_steps), expected, tolerance)


def test_all_rows_far_from_the_origin(covariance_type):
    X = overlapping(400, 3, 3) + 1e9
    start = start_for(X, 3, covariance_type)
    expected = reference_steps(X, start, 1)
    assert_matches_reference(em_steps(X, start, 1), expected, AFTER_ONE_STEP[np.float64])


@pytest.mark.parametrize("n_features", WIDTHS)
def test_component_with_little_mass_still_moves(covariance_type, dtype, n_features):
    X = overlapping(500, n_features, 2, dtype)
    even = start_for(X, 3, covariance_type)
    start = Mixture([0.5, 0.5, 1e-17], even.means, even.covariances, covariance_type)
    expected = reference_steps(X, start, 1, reg_covar=0.01)
    assert 1e-20 < expected.parameters.weights[2] < 1e-9
    model = em_steps(X, start, 1, reg_covar=0.01)
    assert_matches_reference(model, expected, AFTER_ONE_STEP[dtype])
    assert_allclose(model.weights_, expected.parameters.weights, rtol=AFTER_ONE_STEP[dtype])


@pytest.mark.parametrize("n_features", WIDTHS)
def test_empty_component_keeps_its_place(covariance_type, dtype, n_features):
    X = overlapping(500, n_features, 2, dtype)
    means = np.concatenate([start_for(X, 2).means, np.full((1, n_features), 64)])
    start = start_for(X, 3, covariance_type, means)
    model = em_steps(X, start, 1, reg_covar=0.01)
    expected = reference_steps(X, start, 1, reg_covar=0.01)
    assert_matches_reference(model, expected, AFTER_ONE_STEP[dtype])
    assert_array_equal(model.means_[2], 64)
    assert model.weights_[2] < 1e-20


@pytest.mark.parametrize("n_features", WIDTHS)
@pytest.mark.parametrize(
    ("dtype", "unit"),
    [
        (np.float64, 2.0**-300),
        (np.float64, 2.0**300),
        (np.float32, 2.0**-50),
        (np.float32, 2.0**50),
    ],
)
def test_extreme_units(covariance_type, n_features, dtype, unit):
    X = overlapping(500, n_features, 2, dtype)
    start = start_for(X, 2, covariance_type)
    scaled = Mixture(
        start.weights, start.means * unit, start.covariances * unit**2, covariance_type
    )
    model = em_steps(X * dtype(unit), scaled, 1)
    expected = reference_steps(X, start, 1).parameters
    assert_close(model.mixture_.means / unit, expected.means, AFTER_ONE_STEP[dtype])
    assert_close(model.mixture_.covariances / unit**2, expected.covariances, AFTER_ONE_STEP[dtype])


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_only_the_ratios_of_weights_matter(dtype, unit):
    X = overlapping(300, 3, 2, dtype)
    start, weights = start_for(X, 2), np.linspace(1, 2, len(X))
    expected = reference_steps(X, start, 1, weights)
    assert_matches_reference(em_steps(X, start, 1, weights * unit), expected, AFTER_ONE_STEP[dtype])


def test_row_without_weight_plays_no_part_however_far(covariance_type, dtype):
    X = overlapping(300, 3, 2, dtype)
    start, weights = start_for(X, 2, covariance_type), np.ones(len(X))
    X[0], weights[0] = 1e30, 0
    expected = reference_steps(X[1:], start, 1)
    assert_matches_reference(em_steps(X, start, 1, weights), expected, AFTER_ONE_STEP[dtype])


def test_log_density_far_in_the_tail(covariance_type, dtype):
    variances = [1] if covariance_type == "tied" else [1, 1]
    mixture = Mixture([0.5, 0.5], [0, 1], variances, covariance_type)
    X = column([60], dtype)
    expected = pytest.approx([-1742.11208571], abs=5e-9 if dtype is np.float64 else 1e-3)
    assert mixture.logpdf(X) == expected
    assert GaussianMixture.from_mixture(mixture).score_samples(X) == expected


def test_information_criteria_of_four_points():
    X = column([-1, 1, -1, 1])
    model = plain_em(1, reg_covar=0).fit(X)
    assert model.bic(X) == pytest.approx(14.12409699, abs=5e-9)
    assert model.aic(X) == pytest.approx(15.35150827, abs=5e-9)
