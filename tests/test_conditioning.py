"""Marginals, conditionals, moments and quantiles of a Mixture, against dense SciPy."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal, norm

from gmmfast import Mixture
from support import assert_close, for_reference, overlapping, plain_em, start_for

NAMED = Mixture([0.3, 0.7], [[0, 1, 2], [3, 2, 0]], np.eye(3) + 0.5, "tied", ["a", "b", "c"])
LUMPY = Mixture([0.2, 0.5, 0.3, 0], [-40, 0, 3, 900], [4, 1, 1e-4, 1])


@pytest.fixture
def mixture(X, covariance_type):
    return start_for(X, 3, covariance_type)


def dense_pdf(mixture, columns, rows):
    matrix = for_reference(mixture).covariance_matrix
    return sum(
        weight * multivariate_normal(mean[columns], matrix(k)[np.ix_(columns, columns)]).pdf(rows)
        for k, (weight, mean) in enumerate(zip(mixture.weights, mixture.means, strict=True))
    )


@pytest.mark.parametrize("columns", [[2], [3, 0], [1, 3, 0, 2]])
def test_marginal(mixture, X, columns):
    marginal = mixture.marginal(columns)
    assert marginal.covariance_type == mixture.covariance_type
    expected = np.log(dense_pdf(mixture, columns, X[:, columns]))
    assert_close(marginal.logpdf(X[:, columns]), expected, 1e-12)


def test_conditional_is_the_joint_over_the_marginal(mixture, X):
    rows = X.copy()
    rows[:, [3, 1]] = values = [0.5, -1]
    expected = dense_pdf(mixture, [0, 1, 2, 3], rows) / dense_pdf(mixture, [3, 1], values)
    conditional = mixture.condition([3, 1], values)
    assert conditional.covariance_type == mixture.covariance_type
    assert_close(conditional.logpdf(rows[:, [0, 2]]), np.log(expected), 1e-12)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("columns", [[2], [3, 0], [0, 1, 2]])
def test_regression_gives_the_conditionals_moments(mixture, X, columns):
    known = X[:30, columns]
    means, deviations = mixture.regress(columns, known, return_std=True)
    conditionals = [mixture.condition(columns, row) for row in known]
    assert_close(means, [c.overall_mean() for c in conditionals], 1e-12)
    assert_close(deviations**2, [np.diag(c.overall_covariance()) for c in conditionals], 1e-12)
    np.testing.assert_array_equal(mixture.regress(columns, known), means)
    assert mixture.regress(columns, known.astype(np.float32)).dtype == np.float32


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("offset", [0, 1e3], ids=["overlapping", "far apart"])
def test_regression_on_many_columns_agrees_with_imputing(covariance_type, offset):
    X = overlapping(2003, 90, 3)
    shifts = offset * (np.arange(len(X)) % 3)[:, None]
    mixture = start_for(X, 3, covariance_type, means=X[:3] / 9 + shifts[:3])
    given, rest = list(range(20, 80)), [*range(20), *range(80, 90)]
    X += shifts
    X[:, rest] = np.nan
    assert_close(mixture.regress(given, X[:, given]), mixture.impute(X)[:, rest], 1e-12)


def test_covariance_that_float32_rounded_to_singular(X):
    copies = np.tile(100 * X[:, :1], 3).astype(np.float32)
    mixture = plain_em(1, reg_covar=1e-6).fit(copies).mixture_
    # Each column is one signal plus its own noise, of variance 1e-6.
    np.testing.assert_allclose(
        mixture.regress([0, 1], [5, 5], True), [[[5]], [[1.5e-6**0.5]]], 1e-3
    )
    np.testing.assert_allclose(mixture.condition(0, 5).covariances, [1e-6 + 1e-6 * np.eye(2)], 1e-3)


@pytest.mark.parametrize("kind", ["full", "tied"])
@pytest.mark.parametrize("slope", [1, 1.1, 1.7, 2.3])
def test_marginal_keeps_a_direction_that_float32_rounded_away(X, kind, slope):
    rows = (100 * X[:, [0, 1, 0]] * [1, 1, slope]).astype(np.float32)
    mixture = plain_em(1, covariance_type=kind, reg_covar=1e-6).fit(rows).mixture_
    alone = plain_em(1, covariance_type=kind, reg_covar=1e-6).fit(rows[:, [2, 0]].astype(float))
    points = alone.means_ + np.array([[0, 0], [0, 1e-3]])
    np.testing.assert_allclose(
        mixture.marginal([2, 0]).logpdf(points), alone.score_samples(points), atol=0.01
    )


def test_columns_of_very_different_scales(X):
    unit, scales = start_for(X, 3), np.array([1e-30, 1, 1e30, 1e-9])
    scaled = Mixture(unit.weights, unit.means * scales, unit.covariances * np.outer(scales, scales))
    expected = unit.regress([2, 0], X[:, [2, 0]], return_std=True)
    actual = scaled.regress([2, 0], (X * scales)[:, [2, 0]], return_std=True)
    assert_close(actual / scales[[1, 3]], expected, 1e-12)


def test_overall_moments(mixture):
    matrix = for_reference(mixture).covariance_matrix
    mean = mixture.weights @ mixture.means
    seconds = [matrix(k) + np.outer(mu, mu) for k, mu in enumerate(mixture.means)]
    expected = np.average(seconds, axis=0, weights=mixture.weights) - np.outer(mean, mean)
    assert_close(mixture.overall_mean(), mean, 1e-14)
    assert_close(mixture.overall_covariance(), expected, 1e-13)


def test_columns_by_name():
    assert NAMED.marginal(["c", 0]).feature_names == ("c", "a")
    assert NAMED.marginal(slice(1, None)).feature_names == ("b", "c")
    assert NAMED.condition("b", 1.0).feature_names == ("a", "c")
    frame = pd.DataFrame({"c": [1.0, 2.0]})
    np.testing.assert_array_equal(NAMED.regress("c", frame), NAMED.regress(-1, [1, 2]))
    with pytest.raises(ValueError, match="feature names"):
        NAMED.regress("a", frame)
    with pytest.raises(ValueError, match="same order"):
        NAMED.condition(["a", "b"], pd.Series({"b": 0.0, "a": 1.0}))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: NAMED.marginal([]), "at least one"),
        (lambda: NAMED.marginal(["a", 0]), "distinct"),
        (lambda: NAMED.marginal("z"), "not among"),
        (lambda: NAMED.marginal(3), "3 features"),
        (lambda: NAMED.marginal([True, False, True]), "positions or names"),
        (lambda: LUMPY.marginal("a"), "no names"),
        (lambda: NAMED.condition([0, 1, 2], [0, 0, 0]), "leaves none"),
        (lambda: NAMED.condition(0, [0, 0]), "must hold 1"),
        (lambda: NAMED.condition(0, np.nan), "values contains NaN"),
        (lambda: NAMED.regress(0, [1, np.nan]), "NaN.* row 1"),
        (lambda: NAMED.regress(0, np.ones((5, 2))), "2 features"),
        (lambda: NAMED.impute(np.ones((5, 2))), "2 features"),
        (lambda: NAMED.impute([[0, 0, np.nan], [0, np.inf, 0]]), "infinity at row 1, column 1"),
        (lambda: NAMED.cdf(0), "1 feature"),
        (lambda: LUMPY.cdf([0, np.nan]), "NaN at position 1"),
        (lambda: LUMPY.ppf(1.5), "between 0 and 1"),
        (lambda: LUMPY.ppf(np.nan), "between 0 and 1"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def tail(function, x):
    return function(x[:, None], LUMPY.means.ravel(), LUMPY.covariances.ravel() ** 0.5) @ (
        LUMPY.weights
    )


@pytest.mark.usefixtures("instruction_set")
def test_cdf_of_one_component_is_erfc_to_the_last_digits():
    unit = Mixture(1, 0, 1)
    x = np.random.default_rng(0).uniform(-37.4, 9, 20_001)
    expected = [math.erfc(-value * (1 / math.sqrt(2))) / 2 for value in x]
    np.testing.assert_allclose(unit.cdf(x), expected, rtol=3e-15)
    assert unit.cdf([-1e300, -39, 0, 9, 1e300]).tolist() == [0, 0, 0.5, 1, 1]
    assert unit.cdf(-38) > 0


@pytest.mark.usefixtures("instruction_set")
def test_cdf_keeps_its_digits_in_the_tail():
    x = np.linspace(-110, 10, 241)
    np.testing.assert_allclose(LUMPY.cdf(x), tail(norm.cdf, x), rtol=1e-12)
    assert LUMPY.cdf([[-np.inf, np.inf]]).tolist() == [[0, 1]]
    assert isinstance(LUMPY.cdf(0), float)


def test_ppf_inverts_both_tails():
    q = np.concatenate([10.0 ** -np.arange(1, 300, 7), np.linspace(0.01, 0.99, 99)])
    np.testing.assert_allclose(tail(norm.cdf, LUMPY.ppf(q)), q, rtol=1e-12)
    small = 2.0 ** -np.arange(2, 53)
    np.testing.assert_allclose(tail(norm.sf, LUMPY.ppf(1 - small)), small, rtol=1e-12)
    assert LUMPY.ppf([0, 1]).tolist() == [-np.inf, np.inf]
    np.testing.assert_allclose(Mixture(1, 5, 4).ppf(q), norm.ppf(q, 5, 2), rtol=1e-13)
