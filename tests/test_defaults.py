"""The automatic settings give the right answer on inputs that commonly go wrong."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gmmfast import (
    BayesianGaussianMixture,
    ConvergenceWarning,
    GaussianMixture,
    Mixture,
    fit_batch,
    select,
)
from support import (
    assert_close,
    assert_mixtures_close,
    column,
    em_steps,
    fit_unfinished,
    for_reference,
    overlapping,
    start_for,
)
from support import normal_quantiles as q

ROUTES = {
    "fit": lambda X, k, **settings: GaussianMixture(k, **settings).fit(X),
    "batch": lambda X, k, **settings: fit_batch(GaussianMixture(k, **settings), [X])[0],
    "select": lambda X, k, covariance_type, **rest: select(X, k, covariance_type, **rest).best_,
    "variational": lambda X, k, **settings: BayesianGaussianMixture(k, **settings).fit(X),
}
plain_routes = pytest.mark.parametrize("fits", ["fit", "batch", "select"], indirect=True)
solo_routes = pytest.mark.parametrize("fits", ["fit", "variational"], indirect=True)


def types(*names):
    return pytest.mark.parametrize("covariance_type", names)


@pytest.fixture(params=ROUTES)
def fits(request, covariance_type):
    """Fits by one route, with several seeds."""

    def run(X, n_components, **settings):
        settings = {"covariance_type": covariance_type, "order": "mean"} | settings
        route = ROUTES[request.param]
        return [route(X, n_components, random_state=seed, **settings) for seed in range(4)]

    return run


def variances(model):
    """(n_components, n_features), whatever the type."""
    parameters = for_reference(model.mixture_)
    return np.array([np.diag(parameters.covariance_matrix(k)) for k in range(model.n_components)])


def assert_same_groups(labels, expected):
    pairs = set(zip(labels, expected, strict=True))
    assert len(pairs) == len(set(labels)) == len(set(expected))


def two_groups():
    X = np.random.default_rng(0).normal(size=(200, 2))
    X[:80] += 9
    return X, np.arange(200) < 80


@plain_routes
def test_float32_groups_far_from_the_origin(fits):
    half = column([19999.5, 20000, 20000.5], np.float32)
    for model in fits(np.vstack([half, -half]), 2):
        assert_allclose(variances(model), 1 / 6, rtol=1e-5)


@plain_routes
def test_timestamps(fits):
    for model in fits(column([t + i for t in (1.6e9, 1.7e9) for i in (-1, 0, 1)]), 2):
        assert_allclose(variances(model), 2 / 3, rtol=1e-5)


@types("full")
@plain_routes
def test_too_few_rows_give_a_flagged_but_usable_model(fits):
    X = (100 * np.random.default_rng(0).normal(size=(60, 10))).astype(np.float32)
    with pytest.warns(ConvergenceWarning, match="collapsed") as caught:
        models = fits(X[:30], 8)
    assert len(caught) == len(models)
    for model in models:
        assert model.degenerate_.any()
        assert np.linalg.eigvalsh(model.covariances_).min() > 0
        assert np.isfinite(model.score_samples(X)).all()


def test_tiny_units(fits):
    for model in fits(np.vstack([1e-5 * q(500), 1e-5 * q(500) + 1e-3]), 2):
        assert_allclose(model.means_.ravel(), [0, 1e-3], atol=1e-8)
        exact = isinstance(model, GaussianMixture)
        assert_allclose(variances(model), 1e-10 * q(500).var(), rtol=1e-5 if exact else 0.02)


@types("full", "diag", "spherical")
def test_tight_group_beside_a_wide_one(fits):
    for model in fits(np.vstack([1000 * q(500), 0.01 * q(500) + 1e5]), 2):
        tolerance = 1e-5 if isinstance(model, GaussianMixture) else 0.02
        assert_allclose(variances(model), column([1e6, 1e-4]) * q(500).var(), rtol=tolerance)


def test_slow_convergence_is_seen_through(fits):
    for model in fits(np.vstack([q(6000), q(2000) + 1.8]), 2):
        tolerance = 0.02 if isinstance(model, GaussianMixture) else 0.05
        assert_allclose(model.weights_, [0.75, 0.25], atol=tolerance)


def test_saddle_is_left(fits):
    for model in fits(np.vstack([q(1000) - 6, q(1000) + 6]), 2, init_params="random"):
        assert_allclose(model.means_.ravel(), [-6, 6], atol=0.01)


@types("full", "tied", "diag")
def test_strips_are_split_across_their_narrow_side(fits):
    rng, side = np.random.default_rng(0), np.arange(600) % 2
    X = np.column_stack([rng.normal(0, 100, 600), rng.normal(2 * side - 1, 0.1)])
    for model in fits(X, 2):
        assert_same_groups(model.predict(X), side)


@plain_routes
@pytest.mark.parametrize("means", [[0, 100], [100, 0]])
def test_given_means_get_their_own_weights(fits, means):
    X = np.vstack([5 * q(950), 0.1 * q(50) + 100])
    for model in fits(X, 2, means_init=column(means), max_iter=0, order=None):
        assert_allclose(model.weights_[means.index(0)], 0.95)


@plain_routes
def test_criteria_of_four_points(fits):
    X = column([-1, 1, -1, 1])
    for model in fits(X, 1):
        assert_allclose([model.bic(X), model.aic(X)], [14.12409699, 15.35150827])


@plain_routes
def test_start_far_from_the_data(fits, covariance_type):
    X = 1e8 + q(100)
    for model in fits(X, 1, init_params=start_for(X, 1, covariance_type, column([0]))):
        assert_allclose(variances(model), X.var(), rtol=1e-9)


@types("full", "tied", "diag")
@pytest.mark.parametrize("value", [0, 0.1, 1e9])
def test_constant_column_changes_nothing(fits, dtype, value):
    X, groups = two_groups()
    X = np.column_stack([X, np.full(len(X), value)]).astype(dtype)
    for model in fits(X, 2):
        assert_same_groups(model.predict(X), groups)
        assert np.isfinite(model.score(X))


@types("full", "tied")
@pytest.mark.parametrize("factor", [1, -2.54])
def test_copied_column_changes_nothing(fits, dtype, factor):
    X, groups = two_groups()
    X = np.column_stack([X, factor * X[:, 0]]).astype(dtype)
    for model in fits(X, 2):
        assert_same_groups(model.predict(X), groups)


@types("full", "tied")
@solo_routes
@pytest.mark.parametrize("extra", ["constant", "copy"])
def test_redundant_column_leaves_overlapping_groups_as_they_are(fits, X, extra):
    wider = np.column_stack([X, X[:, 1] if extra == "copy" else np.full(len(X), 3)])
    for model, alone in zip(fits(wider, 3), fits(X, 3), strict=True):
        assert np.mean(model.predict(wider) == alone.predict(X)) > 0.97


@pytest.mark.filterwarnings("ignore::gmmfast.ConvergenceWarning")
@pytest.mark.parametrize("value", [0, 7.3])
@pytest.mark.parametrize("n_components", [1, 3])
def test_all_rows_equal(fits, dtype, value, n_components):
    X = np.full((20, 2), value, dtype)
    for model in fits(X, n_components):
        assert np.isfinite([model.score(X), model.score(X + 1)]).all()
        assert_allclose(model.weights_ @ model.means_, value, rtol=1e-6)


@solo_routes
@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e6, 0), (1, 1e6)])
def test_units_do_not_matter(fits, covariance_type, X, scale, shift):
    for moved, model in zip(fits(X * scale + shift, 3), fits(X, 3), strict=True):
        assert_array_equal(moved.predict(X * scale + shift), model.predict(X))
        means, covariances = (moved.means_ - shift) / scale, moved.covariances_ / scale**2
        restored = Mixture(moved.weights_, means, covariances, covariance_type)
        assert_mixtures_close(restored, model.mixture_, 1e-5)


@pytest.mark.parametrize("rounded", [False, True])
def test_weights_equal_repeats_and_removal(X, covariance_type, rounded):
    X = np.round(X) if rounded else X
    counts, start = (
        np.random.default_rng(0).integers(4, size=len(X)),
        start_for(X, 3, covariance_type),
    )
    repeats = X.repeat(counts, 0)
    X[counts == 0] += 1e3 + 0.123
    settings = {"covariance_type": covariance_type, "init_params": start}
    weighted = fit_unfinished(GaussianMixture(3, **settings), X, counts)
    repeated = fit_unfinished(GaussianMixture(3, **settings), repeats)
    assert_mixtures_close(weighted.mixture_, repeated.mixture_, 1e-6)
    assert_array_equal(weighted.degenerate_, repeated.degenerate_)
    for name in ("bic", "aic", "icl"):
        assert_close(getattr(weighted, name)(X, counts), getattr(repeated, name)(repeats), 1e-7)


@pytest.mark.parametrize(("n_features", "n_components"), [(1, 4), (3, 5), (8, 3)])
def test_objective_never_falls_and_little_is_left_to_gain(
    covariance_type, dtype, n_features, n_components
):
    for seed in range(3):
        X = overlapping(800, n_features, 3, dtype, seed)
        model = GaussianMixture(n_components, covariance_type=covariance_type, random_state=seed)
        model.fit(X)
        assert np.diff(model.lower_bounds_).min(initial=0) >= -1e-12
        further = em_steps(X.astype(np.float64), model.mixture_, 2000)
        assert further.score(X) - model.score(X) < 1e-4


@types("full", "diag", "spherical")
@pytest.mark.parametrize("start", ["auto", "random_from_data"])
def test_collapsed_restart_never_beats_a_healthy_one(covariance_type, start):
    X = np.vstack([q(60), q(60) + 5, np.full((4, 1), 9.0)])
    for seed in range(6):
        settings = {"covariance_type": covariance_type, "init_params": start, "random_state": seed}
        fits = [fit_unfinished(GaussianMixture(3, n_init=n, **settings), X) for n in (1, 3, 10)]
        collapsed = [model.degenerate_.any() for model in fits]
        assert collapsed == sorted(collapsed, reverse=True)


def test_small_distant_group_survives_subsampling():
    X = np.random.default_rng(0).normal(size=(60_000, 2))
    X[:30_000, 0] += 6
    X[1000:1020] += 300
    for seed in range(3):
        model = GaussianMixture(3, order="weight", random_state=seed).fit(X)
        assert_allclose(model.weights_[2] * len(X), 20, rtol=1e-3)


def test_only_the_automatic_floor_warns_of_collapse():
    X = column([0, 0, 0, 7, 7, 7])
    assert GaussianMixture(2, reg_covar=1e-6).fit(X).degenerate_.all()
    with pytest.warns(ConvergenceWarning, match="2 of 2 components"):
        GaussianMixture(2).fit(X)


def test_numeric_tol_keeps_the_limit_of_scikit_learn(X):
    assert fit_unfinished(GaussianMixture(3, tol=0), X).n_iter_ == 100


def test_wild_rows_in_one_component_do_not_widen_the_floor_of_another():
    X = np.r_[q(1000), np.full((300, 1), 6.0), column([1e7, 3e7, -2e7])]
    start = Mixture([0.7, 0.29, 0.01], column([0, 6, 0]), [1, 0.1, 1e14], "spherical")
    model = GaussianMixture(3, covariance_type="spherical", init_params=start)
    with pytest.warns(ConvergenceWarning, match="collapsed"):
        model.fit(X)
    assert model.degenerate_.tolist() == [False, True, False]
    assert model.covariances_[1] == pytest.approx(1e-3, rel=0.1)


def test_a_late_collapse_gives_way_to_a_healthy_fit():
    """Three components for one Gaussian's rows: now and then one shrinks onto a single row."""
    n_rescued = 0
    for X in np.random.default_rng(0).standard_normal((300, 200, 1)):
        model, seen = GaussianMixture(3, random_state=0), []
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            model.fit(X, callback=lambda _, __, mixture, seen=seen: seen.append(mixture))
        collapsed = min(mixture.weights.min() for mixture in seen) < 1.01 / len(X)
        n_rescued += collapsed and not model.degenerate_.any()
    assert n_rescued >= 3


def test_a_collapse_without_a_healthy_alternative_is_fitted_to_the_end():
    X = np.r_[q(2000), 2 + q(1000), np.full((1500, 1), 30.0)]
    with pytest.warns(ConvergenceWarning, match="collapsed"):
        model = GaussianMixture(3, random_state=0, order="mean").fit(X)
    assert model.converged_
    assert model.degenerate_.tolist() == [False, False, True]
    assert_allclose(model.means_[:, 0], [0, 2, 30], atol=0.02)


def test_every_seed_finds_a_dozen_overlapping_groups():
    X = overlapping(50_000, 14, 12)
    found = [GaussianMixture(12, random_state=seed).fit(X).lower_bound_ for seed in range(16)]
    assert np.ptp(found) < 1e-5


@types("full", "tied", "diag", "spherical")
@pytest.mark.parametrize("n_rows", [600, 6000])
def test_wild_rows_without_weight_do_not_disturb_the_search(covariance_type, n_rows):
    X, weights = overlapping(n_rows, 3, 3), np.arange(n_rows) % 10 < 9
    model = GaussianMixture(3, covariance_type=covariance_type, random_state=0)
    without = model.fit(X[weights]).lower_bound_
    X[~weights] *= 1e60
    assert model.fit(X, sample_weight=weights).lower_bound_ == pytest.approx(without, abs=1e-5)
