"""BayesianRidge against the NumPy reference, dense formulas and scikit-learn."""

import numpy as np
import pytest
import scipy.linalg
import scipy.stats
import sklearn.linear_model
from sklearn.base import clone

from gmmfast import BayesianRidge
from gmmfast.reference import regression as reference
from regression_support import (
    SKLEARN_DEFAULTS,
    TALL_AND_WIDE,
    assert_fits_close,
    assert_never_falls,
    linear,
)
from support import AFTER_FIFTY_STEPS, AFTER_ONE_STEP, assert_close, uneven_weights

START = {"alpha_init": 2.0, "lambda_init": 30.0}


def assert_matches(model, problem, expected, X, tolerance):
    for name in ("coef", "sigma", "alpha", "scores"):
        assert_close(getattr(model, name + "_"), getattr(expected, name), tolerance, name)
    assert_close(model.lambda_, expected.lambda_, tolerance, "lambda")
    for rows in (X, X[:1]):
        wanted = reference.predict(problem, expected, rows)
        assert_close(model.predict(rows, return_std=True), wanted, tolerance, "predictions")


@pytest.mark.parametrize("algorithm", ["em", "mackay"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_one_step_at_every_size(instruction_set, algorithm, order, dtype):
    shapes = [(n, d) for d in range(1, 36) for n in (d + 1, 130)]
    for shape in [*shapes, *((n, 40) for n in range(2, 42)), (2500, 9), (35, 250)]:
        X, y = linear(*shape)
        X = X.astype(dtype, order=order)
        model = BayesianRidge(max_iter=1, algorithm=algorithm, compute_score=True, **START)
        problem = reference.prepare(X, y)
        expected = reference.fit(problem, *START.values(), algorithm=algorithm, max_iter=1)
        assert_matches(model.fit(X, y), problem, expected, X, AFTER_ONE_STEP[dtype])


@pytest.mark.parametrize("algorithm", ["em", "mackay"])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("shape", TALL_AND_WIDE)
def test_fifty_steps_with_weights_and_priors(instruction_set, algorithm, fit_intercept, shape):
    X, y = linear(*shape)
    weights = uneven_weights(len(X))
    priors = {"alpha_1": 0.3, "alpha_2": 0.2, "lambda_1": 1.5, "lambda_2": 0.01}
    steps = {"algorithm": algorithm, "tol": 0, "max_iter": 50}
    model = BayesianRidge(
        fit_intercept=fit_intercept, compute_score=True, **steps, **priors, **START
    ).fit(X, y, weights)
    problem = reference.prepare(X, y, weights, fit_intercept=fit_intercept, count_intercept=False)
    expected = reference.fit(
        problem, *START.values(), priors=reference.Hyperpriors(**priors), **steps
    )
    assert_matches(model, problem, expected, X, AFTER_FIFTY_STEPS)


@pytest.mark.parametrize("shape", [*TALL_AND_WIDE, (20, 20), (50, 1)])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"fit_intercept": False},
        {"tol": 1e-7, "alpha_2": 0.1},
        {"max_iter": 2},
        {"alpha_init": 1.0, "lambda_init": 1e-3},
    ],
    ids=str,
)
def test_numbers_mean_what_they_mean_in_scikit_learn(shape, weighted, changes):
    X, y = linear(*shape)
    weights = uneven_weights(len(X)) if weighted else None
    settings = {**SKLEARN_DEFAULTS, "compute_score": True, **changes}
    ours = BayesianRidge(**settings).fit(X, y, weights)
    theirs = sklearn.linear_model.BayesianRidge(**settings).fit(X, y, weights)
    assert ours.n_iter_ == theirs.n_iter_
    assert_fits_close(ours, theirs, 1e-8)
    # scikit-learn's last score has the coefficients of the step before, so it takes one more.
    further = clone(theirs).set_params(tol=1e-300, max_iter=ours.n_iter_ + 1).fit(X, y, weights)
    assert_close(ours.scores_, further.scores_[:-1], 1e-8)
    new_X, new_y = linear(*shape, seed=1)
    assert_close(ours.predict(new_X, True), theirs.predict(new_X, True), 1e-8)
    assert_close(ours.score(new_X, new_y, weights), theirs.score(new_X, new_y, weights), 1e-8)


@pytest.mark.parametrize("shape", TALL_AND_WIDE)
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_evidence_is_the_density_of_the_targets(shape, fit_intercept):
    X, y = linear(*shape)
    model = BayesianRidge(fit_intercept=fit_intercept, compute_score=True).fit(X, y)
    # An intercept takes away the direction of the mean.
    basis = scipy.linalg.null_space(np.ones((1, len(X)))) if fit_intercept else np.eye(len(X))
    covariance = basis.T @ (X @ X.T / model.lambda_ + np.eye(len(X)) / model.alpha_) @ basis
    expected = scipy.stats.multivariate_normal(cov=covariance).logpdf(basis.T @ y)
    assert_close(model.scores_[-1], expected, 1e-11)
    np.testing.assert_array_equal(model.evidence_history_, model.scores_[:-1])


@pytest.mark.parametrize("shape", [(200, 11), (60, 70)])
def test_em_and_mackay_and_the_default_agree_and_em_never_falls(shape):
    X, y = linear(*shape)
    default = BayesianRidge().fit(X, y)
    em = BayesianRidge(algorithm="em", max_iter=100_000, compute_score=True, **START).fit(X, y)
    mackay = BayesianRidge(max_iter=100_000, **START).fit(X, y)
    assert em.converged_
    assert em.n_iter_ > mackay.n_iter_ > default.n_iter_
    assert_never_falls(em.scores_)
    for other in (em, mackay, BayesianRidge(algorithm="mackay").fit(X, y)):
        assert_fits_close(other, default, 1e-7)


@pytest.mark.parametrize("n_features", [1, 3, 8, 30, 77])
@pytest.mark.parametrize("n_targets", [None, 2, 11])
def test_predictions_in_every_layout(instruction_set, n_features, n_targets, dtype):
    X, y = linear(230, n_features, n_targets)
    model = BayesianRidge(max_iter=1, **START).fit(X[:50], y[:50])
    X = X.astype(dtype)
    centred = X - model.X_offset_
    variances = np.einsum("ni,...ij,nj->n...", centred, model.sigma_, centred) + 1 / model.alpha_
    means = X @ model.coef_.T + model.intercept_
    for rows in (X, np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2]):
        for part in (slice(None), slice(1), slice(4), slice(25), slice(None, None, -3)):
            actual_means, deviations = model.predict(rows[part], return_std=True)
            assert_close(actual_means, means[part], 1e-12)
            assert_close(deviations**2, variances[part], 1e-12)
