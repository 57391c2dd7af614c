"""Regressions with known right answers, where simpler arithmetic or fixed defaults go wrong."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gmmfast import BayesianRidge
from regression_support import (
    TALL_AND_WIDE,
    assert_fits_close,
    assert_never_falls,
    linear,
    powers,
)
from support import assert_close, column

CAP = 1e20


def best_evidence_by_brute_force(X, y):
    """Over a fine grid of ratios lambda / alpha, each with its best alpha."""
    n = len(X) - 1
    U, singular_values, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    U, eigenvalues = U[:, :n], singular_values[:n] ** 2
    projections = U.T @ (y - y.mean())
    residual = np.sum((y - y.mean() - U @ projections) ** 2)
    growth = 1 + eigenvalues / (eigenvalues.max() * np.logspace(-16, 12, 3000))[:, None]
    misfit = residual + np.sum(projections**2 / growth, axis=1)
    return np.max(-n * np.log(2 * np.pi * np.e * misfit / n) - np.log(growth).sum(axis=1)) / 2


@pytest.mark.parametrize("scale", [1e-7, 1, 1e7])
@pytest.mark.parametrize("arguments", [{}, {"max_iter": 300}, {"tol": 1e-3}], ids=str)
def test_slope_in_any_units(scale, arguments):
    x = np.arange(1.0, 21)
    model = BayesianRidge(**arguments).fit(x[:, None], scale * (3 * x + 0.1 * (-1) ** (x - 1)))
    assert model.coef_[0] / scale == pytest.approx(2.998, abs=5e-4)


@pytest.mark.parametrize("shape", TALL_AND_WIDE)
@pytest.mark.parametrize("noise", [0, 0.5, 100])
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-9, 1e9), (1e40, 1), (1e-100, 1e-100)])
def test_defaults_do_not_depend_on_units(shape, noise, x_unit, y_unit):
    X, y = linear(*shape, noise=noise)
    plain, scaled = BayesianRidge().fit(X, y), BayesianRidge().fit(X * x_unit, y * y_unit)
    assert_close(scaled.coef_ * x_unit / y_unit, plain.coef_, 1e-9)
    assert_close(scaled.alpha_ * y_unit**2, plain.alpha_, 1e-9)
    assert_close(scaled.lambda_ * (y_unit / x_unit) ** 2, plain.lambda_, 1e-9)


def test_predictions_are_surest_at_the_centre_wherever_it_is():
    x = column(range(995, 1006))
    y = x[:, 0] + np.random.default_rng(0).standard_normal(len(x))
    deviations = BayesianRidge().fit(x, y).predict(x, return_std=True)[1]
    assert x[deviations.argmin(), 0] == 1000
    for shifted in (x - 1000, x + 1.7e9):
        assert_close(BayesianRidge().fit(shifted, y).predict(shifted, True)[1], deviations, 1e-12)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_covariance_of_wide_data_keeps_the_prior_where_rows_say_nothing(fit_intercept):
    X, y = linear(3, 8)
    model = BayesianRidge(alpha_2=0.1, fit_intercept=fit_intercept).fit(X, y)
    centred = X - model.X_offset_
    precision = model.lambda_ * np.eye(8) + model.alpha_ * centred.T @ centred
    assert_close(model.sigma_, np.linalg.inv(precision), 1e-12)
    np.testing.assert_array_equal(model.sigma_, model.sigma_.T)


@pytest.mark.parametrize("chunk", [200, 64, 3])
@pytest.mark.parametrize("highest", [9, 16])
def test_ill_conditioned_design_agrees_with_an_svd(instruction_set, chunk, highest):
    X, y = powers(highest=highest)
    model = BayesianRidge()
    for start in range(0, len(X), chunk):
        model.partial_fit(X[start : start + chunk], y[start : start + chunk])
    U, s, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    ridge = model.lambda_ / model.alpha_
    assert model.alpha_**-0.5 == pytest.approx(1e-8, rel=0.15)
    assert_close(model.coef_, Vt.T @ (s / (s**2 + ridge) * (U.T @ (y - y.mean()))), 1e-7)
    assert_close(model.sigma_, Vt.T / (s**2 + ridge) @ Vt / model.alpha_, 1e-6)
    # From sigma_, even if it were exact to the last bit, these would be mostly rounding.
    expected = np.sqrt((1 + U**2 @ (s**2 / (s**2 + ridge))) / model.alpha_)
    assert_close(model.predict(X, return_std=True)[1], expected, 1e-6)


def test_ill_conditioned_wide_design_fits_to_within_the_noise():
    X, y = powers(n_samples=40, highest=60)
    assert np.abs(BayesianRidge().fit(X, y).predict(X) - y).max() < 3e-8


def test_columns_in_very_different_units():
    X, y = linear(500, 7, noise=1e-3)
    units = 10.0 ** np.array([-8, 0, 8, -4, 4, -6, 6])
    least_squares = np.linalg.lstsq(X - X.mean(axis=0), y - y.mean(), rcond=None)[0]
    model = BayesianRidge().fit(X * units, y)
    assert_close(model.coef_ * units, least_squares, 1e-6)


def test_copied_and_constant_columns(instruction_set):
    X, y = linear(300, 5)
    alone = BayesianRidge().fit(X * np.sqrt(2), y)
    model = BayesianRidge().fit(np.c_[X, np.full(300, 0.1), X], y)
    half = alone.coef_ / np.sqrt(2)
    assert_close(model.coef_, np.r_[half, 0, half], 1e-12)
    assert_close([model.alpha_, model.lambda_], [alone.alpha_, alone.lambda_], 1e-12)


@pytest.mark.parametrize("n_features", [5, 12, 40])
def test_rounding_does_not_tell_equal_rows_apart(instruction_set, n_features):
    # Weighted rows with nothing left over would make a perfect fit infinitely likely.
    for seed in range(30):
        X, y = linear(3, n_features, noise=0, seed=seed)
        X, y = X.repeat(2, axis=0), y.repeat(2) + [0.01, -0.01] * 3
        model = BayesianRidge().fit(X, y, np.arange(2, 8))
        assert 0.005 < model.alpha_**-0.5 < 0.02


def test_rounding_does_not_tell_equal_categories_apart(instruction_set):
    for seed in range(200):
        rng = np.random.default_rng(seed)
        X, y = np.eye(8)[rng.integers(3, size=5)], rng.standard_normal(5)
        model = BayesianRidge().fit(X, y, rng.integers(1, 4, size=5))
        assert model.alpha_ < 1e10


def test_exact_targets_stop_at_the_cap_on_alpha():
    X, y = linear(50, 4, noise=0)
    model = BayesianRidge().fit(X, y)
    assert model.alpha_ == pytest.approx(CAP / y.var())
    assert_close(model.predict(X), y, 1e-13)


def test_unrelated_targets_stop_at_the_cap_on_lambda():
    X, y = column([1, 1, -1, -1] * 5), np.array([1.1, -1, 1, -1] * 5)
    model = BayesianRidge().fit(X, y)
    assert model.lambda_ == pytest.approx(CAP * X.var() / y.var())
    assert model.alpha_ == pytest.approx(1 / y.var(ddof=1))


@pytest.mark.parametrize("arguments", [{}, {"max_iter": 20}, {"max_iter": 20, "algorithm": "em"}])
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1.0, 2.0]], [3.0]),
        ([[1.0, 2.0]] * 4, [1.0, 2.0, 4.0, 5.0]),
        ([[1.0], [2.0], [4.0]], [0.1] * 3),
        ([[0.0]] * 3, [0.0] * 3),
    ],
    ids=["one row", "equal rows", "constant target", "zeros"],
)
def test_nothing_to_learn(X, y, arguments):
    model = BayesianRidge(**arguments).fit(X, y)
    means, deviations = model.predict(X, return_std=True)
    assert not model.coef_.any()
    assert_close(means, np.full(len(y), np.mean(y)), 1e-15)
    assert np.isfinite(model.sigma_).all()
    assert (deviations > 0).all()


def test_default_finds_the_higher_of_two_peaks():
    # The large column explains a little, with a tiny weight; the small one the rest.
    rng = np.random.default_rng(0)
    X = rng.standard_normal((100, 2)) * [1e4, 1]
    y = X @ [1e-4, 3] + rng.standard_normal(100)
    default = BayesianRidge(compute_score=True).fit(X, y)
    trapped = BayesianRidge(compute_score=True, alpha_init=0.1, lambda_init=1e8).fit(X, y)
    assert default.scores_[-1] > trapped.scores_[-1] + 50
    assert default.coef_[1] == pytest.approx(3, rel=0.1)


@pytest.mark.parametrize("shape", [*TALL_AND_WIDE, (3000, 4)])
def test_weights_are_counts(shape):
    X, y = linear(*shape)
    counts = np.random.default_rng(0).integers(4, size=len(X))
    counts[: len(X) // 2] *= len(X) < 1000  # A whole stretch of rows without weight.
    copied = BayesianRidge().fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_fits_close(BayesianRidge().fit(X, y, counts), copied, 1e-9)


@pytest.mark.parametrize("arguments", [{}, {"max_iter": 50, "lambda_init": 1e-6}], ids=str)
def test_weights_that_add_up_to_less_than_a_row(arguments):
    X, y = linear(40, 6)
    model = BayesianRidge(**arguments).fit(X, y, np.full(40, 0.01))
    assert model.alpha_ > 0
    assert np.isfinite(model.predict(X, return_std=True)).all()


@settings(max_examples=200)
@given(
    n_samples=st.integers(3, 40),
    n_features=st.integers(1, 40),
    spread=st.sampled_from([0, 1, 3]),
    noise=st.sampled_from([1e-3, 0.3, 30]),
    seed=st.integers(0, 1000),
)
def test_default_reaches_the_optimum_without_a_fall(n_samples, n_features, spread, noise, seed):
    X, y = linear(n_samples, n_features, noise=noise, seed=seed)
    X = X * np.logspace(0, spread, n_features)
    model = BayesianRidge(compute_score=True).fit(X, y)
    assert model.converged_
    assert_never_falls(model.scores_)
    assert model.scores_[-1] >= best_evidence_by_brute_force(X, y) - 1e-7
