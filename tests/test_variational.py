"""The variational mixture against its reference twin and scikit-learn."""

import pickle
import warnings

import numpy as np
import pytest
import sklearn.mixture
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import digamma
from sklearn.utils import estimator_checks

from gmmfast import BayesianGaussianMixture, Mixture, reference
from gmmfast.reference import variational
from support import (
    AFTER_FIFTY_STEPS,
    AFTER_ONE_STEP,
    assert_close,
    assert_mixtures_close,
    assert_same_bits,
    fit_unfinished,
    fitted_attributes,
    for_reference,
    normal_quantiles,
    overlapping,
    start_for,
    uneven_weights,
)

RIDGE = 1e-4
NUMERIC = {"reg_covar": RIDGE, "mean_precision_prior": None, "covariance_prior": None}


@pytest.fixture(params=["dirichlet_process", "dirichlet_distribution"])
def kind(request, covariance_type):
    return {"covariance_type": covariance_type, "weight_concentration_prior_type": request.param}


def given_priors(X, covariance_type):
    covariances = start_for(X, 1, covariance_type).covariances
    return {
        "weight_concentration_prior": 0.7,
        "mean_precision_prior": 0.3,
        "mean_prior": np.linspace(-1, 1, X.shape[1]),
        "degrees_of_freedom_prior": X.shape[1] + 1.5,
        "covariance_prior": covariances if covariance_type == "tied" else covariances[0],
    }


def steps(X, kind, n_steps, sample_weight=None, **arguments):
    start = start_for(X, 3, kind["covariance_type"])
    settings = NUMERIC | kind | {"init_params": start, "tol": 0, "max_iter": n_steps} | arguments
    return fit_unfinished(BayesianGaussianMixture(3, **settings), X, sample_weight)


def test_digamma_of_the_reference():
    x = np.geomspace(1e-6, 1e9, 50)
    assert_allclose(variational.digamma(x), digamma(x), rtol=1e-14, atol=1e-14)


@pytest.mark.parametrize("n_features", [1, 4, 11])
@pytest.mark.parametrize(("dtype", "n_steps"), [(np.float64, 1), (np.float32, 1), (np.float64, 50)])
def test_matches_the_reference(kind, n_features, dtype, n_steps):
    X, w = overlapping(300, n_features, 3, dtype), uneven_weights(300)
    priors = given_priors(X, kind["covariance_type"])
    sticks = kind["weight_concentration_prior_type"] == "dirichlet_process"
    start = for_reference(start_for(X, 3, kind["covariance_type"]))
    prior = variational.Prior(sticks, *priors.values())
    fit = variational.fit(
        X, start, prior, sample_weight=w, reg_covar=RIDGE, tol=0, max_iter=n_steps
    )
    model, q = steps(X, kind, n_steps, w, **priors), fit.posterior
    tolerance = AFTER_ONE_STEP[dtype] if n_steps == 1 else AFTER_FIFTY_STEPS
    assert_mixtures_close(model.mixture_, q.parameters, tolerance)
    assert_close(model.lower_bounds_, fit.lower_bounds, tolerance)
    assert_close(model.mean_precision_, q.mean_precision, tolerance)
    assert_close(model.score_samples(X), variational.e_step(X, q)[1], tolerance)


@pytest.mark.parametrize("priors_given", [False, True])
def test_equals_scikit_learn_from_an_equivalent_start(X, kind, priors_given):
    covariance_type = kind["covariance_type"]
    r = start_for(X, 3, covariance_type).responsibilities(X)

    class FromResponsibilities(sklearn.mixture.BayesianGaussianMixture):
        def _initialize_parameters(self, X, *arguments, **keywords):
            self._initialize(X, r)

    settings = NUMERIC | kind | {"n_components": 3, "tol": 1e-3, "max_iter": 1000}
    settings |= given_priors(X, covariance_type) if priors_given else {}
    theirs = FromResponsibilities(**settings).fit(X)
    p = reference.mixture.m_step(X, r, covariance_type, reg_covar=RIDGE)
    start = Mixture(p.weights, p.means, p.covariances, covariance_type)
    ours = BayesianGaussianMixture(init_params=start, **settings).fit(X)

    assert ours.n_iter_ == theirs.n_iter_
    for name, value in fitted_attributes(theirs).items():
        # Some of scikit-learn's bounds are arrays of one number.
        expected = np.squeeze(value) if name.startswith("lower_bound") else value
        assert_close(getattr(ours, name), expected, 1e-8, name)
    for name in ("predict", "predict_proba", "score_samples", "score"):
        assert_close(getattr(ours, name)(X), getattr(theirs, name)(X), 1e-8, name)
    assert {name for name in dir(theirs) if not name.startswith("_")} <= set(dir(ours))
    assert theirs.get_params().keys() <= ours.get_params().keys()


def test_weights_equal_repeats(X, kind):
    counts = np.random.default_rng(0).integers(4, size=len(X))
    start = start_for(X, 3, kind["covariance_type"])
    for priors in ({}, {"mean_precision_prior": "auto", "covariance_prior": "auto"}):
        weighted = steps(X, kind, 5, counts, init_params=start, **priors)
        repeated = steps(X.repeat(counts, 0), kind, 5, init_params=start, **priors)
        for name, value in fitted_attributes(repeated).items():
            assert_close(getattr(weighted, name), value, 1e-10, name)


@pytest.mark.parametrize("order", ["mean", "weight"])
def test_order_only_renames_the_components(X, kind, order):
    plain, ordered = steps(X, kind, 10), steps(X, kind, 10, order=order)
    ranks = np.argsort(plain.means_[:, 0] if order == "mean" else -plain.weights_)
    assert_array_equal(ordered.means_, plain.means_[ranks])
    assert_array_equal(ordered.mean_precision_, plain.mean_precision_[ranks])
    assert_close(ordered.predict_proba(X), plain.predict_proba(X)[:, ranks], 1e-12)
    assert_close(ordered.score_samples(X), plain.score_samples(X), 1e-12)


@pytest.mark.parametrize("order", [None, "mean"])
@pytest.mark.parametrize("prior", [None, "auto"])
def test_warm_start_carries_on(X, kind, order, prior):
    settings = {"order": order, "mean_precision_prior": prior, "covariance_prior": prior}
    resumed = fit_unfinished(steps(X, kind, 4, warm_start=True, **settings), X)
    straight = steps(X, kind, 8, **settings)
    assert_close(resumed.lower_bounds_, straight.lower_bounds_[4:], 1e-10)
    assert_mixtures_close(resumed.mixture_, straight.mixture_, 1e-10)


def test_warm_start_from_a_converged_fit_stops_at_once(X, kind):
    model = steps(X, kind, 1000, tol=1e-3, warm_start=True)
    assert model.fit(X).n_iter_ == 1


@pytest.mark.parametrize("seed", range(3))
def test_defaults_switch_off_spare_components(kind, seed):
    X = np.vstack([normal_quantiles(600) - 5, normal_quantiles(400) + 5])
    model = BayesianGaussianMixture(6, order="weight", random_state=seed, **kind).fit(X)
    assert_allclose(model.weights_[:2], [0.6, 0.4], atol=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_bound_never_falls_under_the_defaults(X, kind, seed):
    model = BayesianGaussianMixture(5, random_state=seed, **kind).fit(X)
    assert np.diff(model.lower_bounds_).min(initial=0) > -1e-10 * abs(model.lower_bound_)


def test_mixture_is_a_density_and_scores_are_below_it():
    X = overlapping(40, 1, 2)
    model = BayesianGaussianMixture(2, random_state=0).fit(X)
    grid, step = np.linspace(-100, 100, 20_001, retstep=True)
    assert_allclose(np.exp(model.mixture_.logpdf(grid)).sum() * step, 1)
    assert np.exp(model.score_samples(grid[:, None])).sum() * step < 0.99


def test_pickle_and_threads_change_nothing(kind):
    X = overlapping(6000, 3, 3)
    model = pickle.loads(pickle.dumps(steps(X, kind, 3, n_threads=1)))
    assert_same_bits(model, steps(X, kind, 3, n_threads=3))


def test_check_estimator():
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*does not inherit from `sklearn.base.BaseEstimator`")
        results = estimator_checks.check_estimator(
            BayesianGaussianMixture(), on_fail=None, on_skip=None
        )
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("weight_concentration_prior_type", "dirichlet"),
        ("weight_concentration_prior", 0),
        ("mean_precision_prior", -1),
        ("mean_precision_prior", "automatic"),
        ("mean_prior", [0, 0]),
        ("mean_prior", [0, 0, 0, np.nan]),
        ("degrees_of_freedom_prior", 3),
        ("degrees_of_freedom_prior", np.inf),
        ("covariance_prior", np.ones((4, 4))),
        ("covariance_prior", np.tri(4)),
        ("covariance_prior", 1.0),
    ],
)
def test_bad_prior_is_refused(X, name, value):
    with pytest.raises(ValueError, match=name):
        BayesianGaussianMixture(2, **{name: value}).fit(X)


@pytest.mark.parametrize("n_components", [5, 10])
def test_defaults_put_no_spikes_on_rounded_values(covariance_type, n_components):
    X = np.round(1.5 * normal_quantiles(400))
    model = BayesianGaussianMixture(n_components, covariance_type=covariance_type, random_state=0)
    assert model.fit(X).weights_.max() > 0.9


@pytest.mark.filterwarnings("ignore::gmmfast.ConvergenceWarning")
def test_ridge_keeps_an_empty_component_alive_on_a_constant_column(dtype):
    rng = np.random.default_rng(5)
    X = (rng.normal(size=(7, 2)) + 5 * rng.integers(2, size=(7, 1))).astype(dtype)
    X[:, 0] = 3
    for seed in range(8):
        model = BayesianGaussianMixture(4, reg_covar=1e-6, random_state=seed).fit(X)
        assert np.isfinite(model.score_samples(X)).all()
