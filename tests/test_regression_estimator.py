"""BayesianRidge as an estimator: targets, streams, threads, callbacks and scikit-learn's ways."""

import inspect
import os
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
import sklearn.linear_model
from numpy.testing import assert_array_equal
from sklearn.base import clone, is_regressor
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import gmmfast.linear_model
from gmmfast import BayesianRidge, ConvergenceWarning
from gmmfast._regression.summary import RegressionSummary
from regression_support import TALL_AND_WIDE, assert_fits_close, assert_identical, linear
from support import HAS_PROC, assert_close, fitted_attributes, run_code, uneven_weights


@pytest.mark.filterwarnings("ignore:.*does not inherit from `sklearn.base.BaseEstimator`")
def test_check_estimator():
    results = estimator_checks.check_estimator(BayesianRidge(), on_fail=None, on_skip=None)
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert sum(r["status"] == "passed" for r in results) > 50
    assert is_regressor(BayesianRidge())


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
def test_column_names():
    estimator_checks.check_dataframe_column_names_consistency("BayesianRidge", BayesianRidge())


def test_whole_public_surface(dtype):
    X, y = linear(40, 3)
    X = X.astype(dtype)
    ours = gmmfast.linear_model.BayesianRidge().fit(X, y)
    theirs = sklearn.linear_model.BayesianRidge().fit(X, y)
    assert {name for name in dir(theirs) if not name.startswith("_")} <= set(dir(ours))
    for name, value in fitted_attributes(theirs).items():
        assert np.shape(getattr(ours, name)) == np.shape(value), name
    for name, default in theirs.get_params().items():
        assert ours.get_params()[name] in (default, "auto"), name
    for name in ("fit", "predict", "score"):
        wanted = list(inspect.signature(getattr(theirs, name)).parameters)
        assert list(inspect.signature(getattr(ours, name)).parameters)[: len(wanted)] == wanted
    for array in (ours.coef_, ours.sigma_, ours.X_offset_, *ours.predict(X, return_std=True)):
        assert array.dtype == dtype


def test_metadata_is_routed_through_a_pipeline():
    X, y = linear(40, 3)
    weights = uneven_weights(40)
    with sklearn.config_context(enable_metadata_routing=True):
        model = BayesianRidge().set_fit_request(sample_weight=True)
        model.set_predict_request(return_std=True).set_partial_fit_request(sample_weight=True)
        pipeline = clone(make_pipeline(model)).fit(X, y, sample_weight=weights)
        actual = pipeline.predict(X, return_std=True)
    assert_array_equal(actual, BayesianRidge().fit(X, y, weights).predict(X, return_std=True))


def test_from_sklearn():
    X, y = linear(40, 3)
    X = pd.DataFrame(X, columns=["a", "b", "c"])
    theirs = sklearn.linear_model.BayesianRidge(tol=1e-5).fit(X, y)
    ours = BayesianRidge.from_sklearn(theirs)
    assert theirs.get_params().items() <= ours.get_params().items()
    assert list(ours.feature_names_in_) == ["a", "b", "c"]
    for rows in (X, X[:2]):
        assert_close(ours.predict(rows, True), theirs.predict(rows, True), 1e-13)
    assert ours.score(X, y) == pytest.approx(theirs.score(X, y))
    assert not np.shares_memory(ours.coef_, theirs.coef_)
    with pytest.raises(ValueError, match="rows are unknown"):
        ours.partial_fit(X, y)
    with pytest.raises(gmmfast.NotFittedError):
        BayesianRidge.from_sklearn(sklearn.linear_model.BayesianRidge())
    with pytest.raises(TypeError, match="got Ridge"):
        BayesianRidge.from_sklearn(sklearn.linear_model.Ridge())


def test_from_sklearn_copies_a_model_that_needs_no_converting():
    X, y = linear(40, 3)
    model = BayesianRidge().fit(X, y)
    assert_identical(BayesianRidge.from_sklearn(model), model, X)


def test_attributes_are_read_on_every_call():
    built = BayesianRidge()
    built.coef_, built.intercept_, built.alpha_ = np.array([1.0, 2.0]), 3.0, 1 / 7
    built.sigma_, built.X_offset_ = np.eye(2), np.zeros(2)
    assert_close(built.predict([[1, 1]], return_std=True), [[6], [3]], 1e-15)
    X, y = linear(40, 2)
    model = BayesianRidge().fit(X, y)
    before = model.predict(X, return_std=True)
    assert model.sigma_ is model.sigma_
    assert_array_equal(model.predict(X, return_std=True), before)
    model.sigma_[:] = 0
    for edited in (model, pickle.loads(pickle.dumps(model))):
        assert_close(edited.predict(X, True)[1], np.full(40, model.alpha_**-0.5), 1e-15)


@pytest.mark.parametrize("shape", TALL_AND_WIDE)
@pytest.mark.parametrize("n_targets", [1, 35])
@pytest.mark.parametrize("arguments", [{}, {"tol": 1e-4, "alpha_2": 0.01}], ids=str)
def test_each_target_gets_what_it_would_alone(instruction_set, shape, n_targets, arguments):
    X, Y = linear(*shape, n_targets)
    Y *= np.logspace(0, 3, n_targets)
    model = BayesianRidge(compute_score=True, **arguments).fit(X, Y)
    assert model.scores_.shape == (model.n_iter_ + 1, n_targets)
    alone = [BayesianRidge(**arguments).fit(X, y) for y in Y.T]
    for target, single in enumerate(alone):
        for name in ("coef_", "intercept_", "alpha_", "lambda_", "sigma_"):
            assert_close(getattr(model, name)[target], getattr(single, name), 1e-9, name)
    scores = [single.score(X, y) for single, y in zip(alone, Y.T, strict=True)]
    assert model.score(X, Y) == pytest.approx(np.mean(scores))


@pytest.mark.parametrize("shape", TALL_AND_WIDE)
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_partial_fit_is_exact_after_every_chunk(shape, fit_intercept):
    X, y = linear(*shape, 2)
    weights = uneven_weights(len(X))
    model = BayesianRidge(fit_intercept=fit_intercept).fit(X[:1], y[:1], weights[:1])
    for start, end in [(1, 2), (2, 10), (10, 13), (13, 29), (29, len(X))]:
        model = pickle.loads(pickle.dumps(model))
        model.partial_fit(X[start:end], y[start:end], weights[start:end])
        assert_fits_close(model, clone(model).fit(X[:end], y[:end], weights[:end]), 1e-10)


def test_summaries_are_small_and_merge_in_any_order():
    X, y = linear(20_000, 5)
    chunks = np.split(np.arange(len(X)), [2, 5, 900, 15_000])
    parts = [RegressionSummary.of(X[rows], y[rows], None, 0) for rows in chunks]
    model = BayesianRidge()
    for summary in (sum(parts), sum(reversed(parts))):
        assert len(pickle.dumps(summary)) < 1500
        model._fit_summary(pickle.loads(pickle.dumps(summary)), model._settings(), None, None)
        assert_fits_close(model, BayesianRidge().fit(X, y), 1e-12)


def test_wide_data_needs_no_square_matrix():
    X, y = linear(5, 300_000)
    model = BayesianRidge().fit(X, y)
    assert np.isfinite(model.predict(X, return_std=True)).all()
    assert len(pickle.dumps(model)) < 2 * X.nbytes
    with pytest.raises(MemoryError, match="sigma_"):
        _ = model.sigma_


@pytest.mark.parametrize(
    "shape", [(9000, 20, 40), (700, 330), (1500, 200, 30), (2100, 200), (300, 700)]
)
def test_same_bits_with_any_threads_layout_and_after_pickling(instruction_set, shape):
    X, y = linear(*shape)
    expected = BayesianRidge(n_threads=1).fit(X, y)
    for n_threads, rows in [(2, X), (3, np.asfortranarray(X)), (2, np.c_[X[:, 0], X][:, 1:])]:
        assert_identical(BayesianRidge(n_threads=n_threads).fit(rows, y), expected, X[:400])
    assert_identical(pickle.loads(pickle.dumps(expected)), expected, X[:400])


def test_callback_and_progress_bar(capsys):
    X, y = linear(40, 3)
    seen = []

    def callback(*arguments):
        seen.append(arguments)
        return len(seen) == 3

    steps = {"tol": 0, "algorithm": "em"}
    model = BayesianRidge(verbose=1, **steps).fit(X, y, callback=callback)
    assert "log evidence" in capsys.readouterr().err
    assert (model.n_iter_, model.converged_) == (3, False)
    assert [call[:2] for call in seen] == list(enumerate(model.evidence_history_, start=1))
    after_two = BayesianRidge(max_iter=2, **steps).fit(X, y)
    for name, value in seen[1][2]._asdict().items():
        assert_array_equal(value, getattr(after_two, name))


def test_only_the_automatic_limit_warns():
    X, y = linear(40, 3)
    assert not BayesianRidge(max_iter=1).fit(X, y).converged_
    with pytest.warns(ConvergenceWarning, match="10000 iterations"):
        BayesianRidge(tol=0).fit(X, y)


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_stops_an_endless_fit_or_pass_and_changes_nothing():
    code = """
        import os, signal, threading
        import numpy as np
        import gmmfast
        signal.signal(signal.SIGINT, signal.default_int_handler)
        X = np.random.default_rng(0).standard_normal((500, 400))
        model = gmmfast.BayesianRidge().fit(X, X[:, 0])
        before = model.coef_
        model.set_params(tol=0, max_iter=10**12)
        for rows in (X, np.broadcast_to(X[0], (10**10, 400))):
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                model.fit(rows, rows[:, 0])
            except KeyboardInterrupt:
                print(model.coef_ is before)
        """
    assert run_code(code).split() == ["True", "True"]


@pytest.mark.skipif(not HAS_PROC, reason="ru_maxrss is in kilobytes only on Linux")
def test_tall_input_is_not_copied():
    code = """
        import resource
        import numpy as np
        import gmmfast
        values = np.random.default_rng(0).random(10_000_000, dtype=np.float32)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        for X in (values.reshape(-1, 100), values.reshape(100, -1).T):
            gmmfast.BayesianRidge(n_threads=2).fit(X, X[:, 0]).predict(X, return_std=True)
        print(1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / X.nbytes)
        """
    assert float(run_code(code)) < 0.5
