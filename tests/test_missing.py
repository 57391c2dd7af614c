"""Fitting and scoring rows in which NaN marks a missing value."""

import numpy as np
import pytest

import gmmfast
from gmmfast import BayesianGaussianMixture, GaussianMixture, KMeans, Mixture, reference
from support import (
    AFTER_FIFTY_STEPS,
    AFTER_ONE_STEP,
    assert_close,
    assert_matches_reference,
    assert_same_bits,
    em_steps,
    fit_unfinished,
    for_reference,
    marginalizing,
    overlapping,
    run_code,
    start_for,
    uneven_weights,
    with_gaps,
)


def check_steps(X, start, n_steps, tolerance, weights=None, reg_covar=0.0):
    model = em_steps(X, start, n_steps, weights, reg_covar, missing="marginalize")
    expected = reference.missing.fit(
        X, for_reference(start), sample_weight=weights, reg_covar=reg_covar, tol=0, max_iter=n_steps
    )
    assert_matches_reference(model, expected, tolerance)
    return model


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize(("n", "d", "k"), [(50, 1, 2), (301, 3, 1), (203, 4, 9), (90, 9, 3)])
def test_one_step_matches_the_reference(n, d, k, covariance_type, dtype):
    X = overlapping(n, d, k, dtype)
    start = start_for(X, k, covariance_type)
    for weights in (None, uneven_weights(n)):
        model = check_steps(with_gaps(X), start, 1, AFTER_ONE_STEP[dtype], weights)
        assert model.means_.dtype == dtype


@pytest.mark.usefixtures("instruction_set")
def test_many_columns_and_no_complete_row(covariance_type):
    X = overlapping(40, 70, 2)
    check_steps(with_gaps(X), start_for(X, 2, covariance_type), 1, 1e-12, reg_covar=0.1)


def in_blocks(X, gaps):
    """Cut the rows into blocks that grow in size, and give each the gaps in one list of columns."""
    X = X.copy()
    ends = len(X) * np.linspace(0, 1, len(gaps) + 1)[1:-1] ** 2
    for block, columns in zip(np.split(X, ends.astype(int)), gaps, strict=True):
        block[:, columns] = np.nan
    return X


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize(("d", "k"), [(5, 5), (20, 2)])
def test_frequent_patterns_match_the_reference(d, k, covariance_type, dtype):
    whole = overlapping(4000, d, k, dtype)
    X = in_blocks(whole, [[0, 2, 3], [1, 2, 3, 4], [], [d - 1]])
    X[::40] = with_gaps(whole[::40])
    start = start_for(whole, k, covariance_type)
    weights = uneven_weights(len(X))
    check_steps(X, start, 1, AFTER_ONE_STEP[dtype], weights)
    weights[:1000] = 0
    check_steps(X[::-1], start, 1, AFTER_ONE_STEP[dtype], weights)


def test_a_tied_covariance_keeps_its_digits_where_only_incomplete_rows_are_far_apart(dtype):
    rng = np.random.default_rng(0)
    means = np.array([[0, 0, 0], [3e3, 0, 0], [-3e3, 0, 0]])
    X = in_blocks(rng.standard_normal((2400, 3)), [[], [2]])
    X[600:] += means[rng.integers(3, size=1800)]
    start = start_for(X, 3, "tied", means=means)
    check_steps(X.astype(dtype), start, 1, AFTER_ONE_STEP[dtype])


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("distance", [1, 10, 100])
@pytest.mark.parametrize("correlation", [0, 0.999, 1 - 1e-7])
def test_tied_rare_patterns_with_distant_means_or_correlated_columns(distance, correlation):
    rng, d = np.random.default_rng(0), 9
    covariance = (1 - correlation) * np.eye(d) + correlation
    root = np.linalg.cholesky(covariance)
    # Pairs of means overlap, so that errors in the densities show in the responsibilities.
    means = distance * rng.standard_normal((2, d)).repeat(2, axis=0) + rng.standard_normal((4, d))
    whole = (means[rng.integers(4, size=500)] / 3 + rng.standard_normal((500, d))) @ root.T
    X = with_gaps(whole.astype(np.float32), 0.4)
    tied = Mixture(np.full(4, 0.25), means / 3 @ root.T, covariance, "tied")
    full = Mixture(tied.weights, tied.means, [covariance] * 4)
    expected = em_steps(X.astype(np.float64), full, 1, missing="marginalize")
    pooled = np.tensordot(expected.weights_, expected.covariances_, 1)
    for dtype, tolerance in ((np.float64, 1e-11), (np.float32, AFTER_ONE_STEP[np.float32])):
        model = em_steps(X.astype(dtype), tied, 1, missing="marginalize")
        assert_close(model.covariances_, pooled, tolerance)
        for name in ("weights_", "means_", "lower_bounds_"):
            assert_close(getattr(model, name), getattr(expected, name), tolerance, name)


def test_the_marginal_of_nearly_dependent_columns_keeps_its_digits():
    X = overlapping(1000, 3, 1)
    covariance = np.array([[1, 1, 0], [1, 1 + 2.0**-40, 0], [0, 0, 1]])
    X[:999, 0], X[999, 1] = np.nan, np.nan
    check_steps(X, Mixture([1], np.zeros((1, 3)), [covariance]), 1, 1e-9, reg_covar=1e-3)


def test_float32_rows_far_from_the_origin(covariance_type):
    X = (overlapping(3000, 3, 2) + 1e5).astype(np.float32)
    start = start_for(X, 2, covariance_type)
    model = em_steps(with_gaps(X), start, 1, missing="marginalize")
    expected = em_steps(with_gaps(X).astype(np.float64), start, 1, missing="marginalize")
    for name in ("weights_", "covariances_", "lower_bounds_"):
        assert_close(getattr(model, name), getattr(expected, name), AFTER_ONE_STEP[np.float32])


def test_fifty_steps_match_the_reference_and_never_fall(X, covariance_type):
    model = check_steps(with_gaps(X), start_for(X, 3, covariance_type), 50, AFTER_FIFTY_STEPS)
    assert np.diff(model.lower_bounds_).min() > -1e-13


@pytest.mark.parametrize("n_rows", [300, 3000])
def test_means_that_move_far(n_rows, covariance_type):
    X = overlapping(n_rows, 4, 3)
    start = start_for(X, 1, covariance_type, means=X[:1] + np.array([1e6, 0, 0, 0]))
    gappy = with_gaps(X)
    gappy[:, 0] = X[:, 0]
    model = em_steps(gappy, start, 1, reg_covar=1e-3, missing="marginalize")
    assert_close(model.means_[0, 0], X[:, 0].mean(), 1e-12)
    if covariance_type != "spherical":
        assert_close(model.covariances_.flat[0], X[:, 0].var() + 1e-3, 1e-12)


@pytest.mark.usefixtures("instruction_set")
def test_scores_and_imputations_match_the_reference(X, covariance_type, dtype):
    mixture = start_for(X, 10, covariance_type)
    model = GaussianMixture.from_mixture(mixture).set_params(missing="marginalize")
    rows = np.asfortranarray(with_gaps(X.astype(dtype), 0.4))
    expected = reference.missing.e_step(rows, for_reference(mixture))
    tolerance = AFTER_ONE_STEP[dtype]
    assert_close(model.score_samples(rows), expected.log_densities, tolerance)
    assert_close(mixture.logpdf(rows, missing="marginalize"), expected.log_densities, tolerance)
    assert_close(model.predict_proba(rows), expected.responsibilities, tolerance)
    np.testing.assert_array_equal(model.predict(rows), expected.responsibilities.argmax(axis=1))
    informative = ~np.isnan(rows).all(axis=1)
    assert not informative.all()
    assert_close(model.score(rows), expected.log_densities[informative].mean(), tolerance)

    completed = model.impute(rows)
    assert completed.dtype == dtype
    assert_close(completed, reference.missing.impute(rows, for_reference(mixture)), tolerance)
    np.testing.assert_array_equal(completed[~np.isnan(rows)], rows[~np.isnan(rows)])
    np.testing.assert_array_equal(mixture.impute(rows[0]), completed[0], strict=True)


def test_complete_rows_give_the_same_bits(X, covariance_type, dtype):
    X = X.astype(dtype)
    model = marginalizing(covariance_type=covariance_type).fit(X)
    plain = GaussianMixture(3, covariance_type=covariance_type, random_state=0).fit(X)
    assert_same_bits(model, plain)
    np.testing.assert_array_equal(model.score_samples(X), plain.score_samples(X))


@pytest.mark.parametrize("share", [0, 0.2])
def test_rows_with_nothing_observed_have_weight_zero(X, share):
    rows = with_gaps(X, share)
    padded = np.vstack([rows, np.full((40, 4), np.nan)])
    model = marginalizing().fit(padded)
    assert_same_bits(model, marginalizing().fit(rows))
    for criterion in (model.score, model.bic, model.aic, model.icl):
        assert_close(criterion(padded), criterion(rows), 1e-13)
    assert_close(model.predict_proba(padded)[-1], model.weights_, 1e-14)
    assert_close(model.impute(padded)[-1], model.mixture_.overall_mean(), 1e-13)
    with pytest.raises(ValueError, match="no observed value"):
        model.score(padded[-2:])


def test_same_bits_at_any_thread_count(covariance_type):
    X = with_gaps(overlapping(4000, 5, 3))
    models = [
        fit_unfinished(marginalizing(covariance_type=covariance_type, max_iter=3, n_threads=n), X)
        for n in (1, 3)
    ]
    assert_same_bits(*models)
    assert models[0].score(X) == models[1].score(X)


@pytest.mark.parametrize("start", ["auto", "kmeans"])
def test_separate_clusters_are_found(covariance_type, dtype, start):
    rng = np.random.default_rng(0)
    centres = 30 * rng.standard_normal((4, 5))
    X = with_gaps((centres.repeat(150, axis=0) + rng.standard_normal((600, 5))).astype(dtype), 0.3)
    model = marginalizing(4, covariance_type=covariance_type, init_params=start, order="mean")
    assert np.abs(model.fit(X).means_ - centres[centres[:, 0].argsort()]).max() < 0.5
    assert np.diff(model.lower_bounds_).min(initial=0) > -1e-5


@pytest.mark.parametrize("start", ["k-means++", "random_from_data", "random"])
def test_other_starts(X, start):
    model = marginalizing(init_params=start, n_init=2).fit(with_gaps(X))
    assert model.converged_


def test_fixed_means(X):
    model = marginalizing(means_init=X[:3], fixed=("means",)).fit(with_gaps(X))
    np.testing.assert_array_equal(model.means_, X[:3])


def test_constant_and_dependent_columns_are_no_collapse(X):
    for extra in (np.full(len(X), 7.0), X[:, 0] - X[:, 1]):
        model = marginalizing(2).fit(with_gaps(np.column_stack([X, extra]), 0.1))
        assert not model.degenerate_.any()


def test_batches_and_selection(X):
    datasets = [with_gaps(X), X, with_gaps(X[:100])]
    batch = gmmfast.fit_batch(marginalizing(2), datasets)
    for model, rows in zip(batch, datasets, strict=True):
        assert_same_bits(model, marginalizing(2).fit(rows))
    selection = gmmfast.select(datasets[0], [1, 3], "diag", missing="marginalize", random_state=0)
    assert_close(selection.table_["bic"].min(), selection.best_.bic(datasets[0]), 1e-13)


def test_only_the_gaussian_mixture_suggests_the_option(X):
    def fits(model):
        return model.fit, model.partial_fit, lambda rows: model.fit(gmmfast.Chunks(lambda: [rows]))

    for call in (*fits(GaussianMixture()), GaussianMixture().fit(X).predict):
        with pytest.raises(ValueError, match=r"NaN at row.*missing='marginalize'"):
            call(with_gaps(X))
    for call in (*fits(BayesianGaussianMixture()), *fits(KMeans())):
        with pytest.raises(ValueError, match=r"NaN at row \d+, column \d\.$"):
            call(with_gaps(X))


def test_bad_input(X):
    rows = with_gaps(X)
    model = marginalizing().fit(rows)
    rows[200, 1] = np.inf
    for call in (marginalizing().fit, model.predict, model.score_samples, model.impute):
        with pytest.raises(ValueError, match="infinity at row 200, column 1"):
            call(rows)
    rows[:, 1] = np.nan
    with pytest.raises(ValueError, match="Column 1 of X has no observed value"):
        marginalizing().fit(rows)
    with pytest.raises(ValueError, match="Column 0 of X has no observed value"):
        marginalizing().fit(rows * np.nan)
    with pytest.raises(ValueError, match=r"Column 1 .* positive weight"):
        marginalizing().fit(np.vstack([X[:1], rows]), sample_weight=np.arange(301))
    with pytest.raises(ValueError, match="missing must be one of"):
        GaussianMixture(missing="drop").fit(X)


def test_ctrl_c():
    code = """
        import _thread, threading
        import numpy as np
        import gmmfast
        X = np.random.default_rng(0).standard_normal((5000, 5))
        X[X > 1.2] = np.nan
        model = gmmfast.GaussianMixture(3, missing="marginalize", tol=0, max_iter=10**9)
        try:
            threading.Timer(0.1, _thread.interrupt_main).start()
            model.fit(X)
        except KeyboardInterrupt:
            print(hasattr(model, "means_"))
        """
    assert run_code(code) == "False"


def test_a_component_of_weight_zero_is_ignored():
    mixture = Mixture([1, 0], [[0, 1], [5, 5]], [1, 1], "spherical")
    np.testing.assert_array_equal(mixture.impute([[5, np.nan]]), [[5, 1]])
