"""A scikit-learn user changes the import and nothing else."""

import inspect
import pickle
import warnings

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
import sklearn.cluster
import sklearn.exceptions
import sklearn.mixture
from numpy.testing import assert_array_equal
from sklearn.base import clone, is_clusterer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import gmmfast
from gmmfast import BayesianGaussianMixture, BayesianRidge, GaussianMixture, KMeans
from support import assert_same_bits, fitted_attributes, lloyd, plain_em, start_for, uneven_weights

TWINS = [(GaussianMixture, sklearn.mixture.GaussianMixture), (KMeans, sklearn.cluster.KMeans)]


@pytest.mark.filterwarnings("ignore:.*does not inherit from `sklearn.base.BaseEstimator`")
@pytest.mark.filterwarnings("ignore::gmmfast.ConvergenceWarning")  # The checks' data is tiny.
@pytest.mark.parametrize("estimator", [GaussianMixture(), KMeans()], ids=repr)
def test_check_estimator(estimator):
    results = estimator_checks.check_estimator(estimator, on_fail=None, on_skip=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    if isinstance(estimator, KMeans):
        # It shuffles the rows, which changes the random start. scikit-learn's KMeans fails it too.
        failed.pop("check_sample_weight_equivalence_on_dense_data", None)
    assert not failed
    assert sum(r["status"] == "passed" for r in results) > 30


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_clustering",
        "check_clusterer_compute_labels_predict",
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
    ],
)
def test_checks_that_check_estimator_leaves_out(check):
    getattr(estimator_checks, check)("KMeans", KMeans(3))  # Each makes its own assertions.


@pytest.mark.parametrize(("ours", "theirs"), TWINS)
def test_whole_public_surface(ours, theirs, X):
    ours, theirs = ours(3, random_state=0).fit(X), theirs(3, random_state=0).fit(X)
    assert {name for name in dir(theirs) if not name.startswith("_")} <= set(dir(ours))
    for name, value in fitted_attributes(theirs).items():
        if name not in ("lower_bounds_", "n_iter_"):
            assert np.shape(getattr(ours, name)) == np.shape(value), name
    for name, default in theirs.get_params().items():
        assert ours.get_params()[name] in (default, "auto"), name
    for name in ("fit", "fit_predict", "predict", "score"):
        wanted = list(inspect.signature(getattr(theirs, name)).parameters)
        assert list(inspect.signature(getattr(ours, name)).parameters)[: len(wanted)] == wanted


def test_pickle(make, X):
    model = make(3).fit(X)
    twin = pickle.loads(pickle.dumps(model))
    assert_same_bits(twin, model)
    assert_array_equal(twin.predict(X), model.predict(X))


def test_clone_is_unfitted_and_fits_alike(make, X):
    model = make(3, order="mean").fit(X)
    twin = clone(model)
    assert not fitted_attributes(twin)
    assert_same_bits(twin.fit(X), model)


def test_clone_with_a_mixture_as_the_start(X):
    model = plain_em(3, init_params=start_for(X, 3))
    assert_same_bits(clone(model).fit(X), model.fit(X))


def test_repr_shows_what_was_changed():
    assert repr(GaussianMixture()) == "GaussianMixture()"
    assert repr(KMeans(3, order="mean")) == "KMeans(n_clusters=3, order='mean')"


def test_is_a_clusterer():
    assert is_clusterer(KMeans())


def test_grid_search_over_a_pipeline(X):
    X[::2] += 20
    pipeline = make_pipeline(StandardScaler(), plain_em(1))
    search = GridSearchCV(pipeline, {"gaussianmixture__n_components": [1, 2]}, cv=3).fit(X)
    assert search.best_params_ == {"gaussianmixture__n_components": 2}


def test_weights_are_routed_through_a_pipeline(make, X):
    weights = uneven_weights(len(X))
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = clone(make_pipeline(make(3).set_fit_request(sample_weight=True)))
        pipeline.fit(X, sample_weight=weights)
    assert_same_bits(pipeline[-1], make(3).fit(X, sample_weight=weights))


@pytest.mark.parametrize(("name", "library"), [("pandas", pd), ("polars", pl)])
def test_transform_into_a_frame_survives_clone(name, library, X):
    frame = clone(lloyd(2).set_output(transform=name)).fit_transform(X)
    assert isinstance(frame, library.DataFrame)
    assert list(frame.columns) == ["kmeans0", "kmeans1"]
    assert_array_equal(frame.to_numpy(), lloyd(2).fit_transform(X))


def test_errors_and_warnings_are_also_those_of_scikit_learn(X):
    with pytest.raises(sklearn.exceptions.NotFittedError) as raised:
        KMeans().predict(X)
    unpickled = pickle.loads(pickle.dumps(raised.value))
    assert isinstance(unpickled, gmmfast.NotFittedError)
    assert unpickled.args == raised.value.args
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sklearn.exceptions.ConvergenceWarning)
        assert not plain_em(3, max_iter=1).fit(X).converged_


@pytest.fixture(
    params=[
        GaussianMixture(2, random_state=0),
        BayesianGaussianMixture(2, random_state=0),
        KMeans(2, random_state=0),
        BayesianRidge(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def estimator(request):
    return clone(request.param)


@pytest.fixture
def y(X):
    return X[:, 0] + np.sin(5 * X[:, 1])


@pytest.mark.parametrize("container", ["pandas", "polars"])
def test_pipeline_of_frames(estimator, container, X, y):
    frame = pd.DataFrame(X, columns=list("abcd"))
    pipeline = make_pipeline(StandardScaler(), estimator).set_output(transform=container)
    predictions = pipeline.fit(frame, y).predict(frame)
    assert list(estimator.feature_names_in_) == list("abcd")
    scaled = pipeline[0].transform(frame).to_numpy()
    assert_array_equal(predictions, clone(estimator).fit(scaled, y).predict(scaled))


def test_grid_search_in_two_processes(estimator, X, y):
    def scores(n_jobs):
        search = GridSearchCV(
            estimator, {"max_iter": [300, 400]}, cv=2, n_jobs=n_jobs, error_score="raise"
        )
        return search.fit(X, y).cv_results_["mean_test_score"]

    estimator.set_params(tol=1e-3)
    np.testing.assert_allclose(scores(2), scores(1), rtol=1e-9)


@pytest.mark.parametrize("mmap_mode", [None, "r"])
def test_joblib_file(estimator, mmap_mode, X, y, tmp_path):
    joblib.dump(estimator.fit(X, y), tmp_path / "model")
    loaded = joblib.load(tmp_path / "model", mmap_mode=mmap_mode)
    assert_array_equal(loaded.predict(X), estimator.predict(X))
    assert_array_equal(clone(loaded).fit(X, y).predict(X), estimator.predict(X))


def test_every_estimator_raises_the_not_fitted_error_of_scikit_learn(estimator, X):
    with pytest.raises(sklearn.exceptions.NotFittedError):
        estimator.predict(X)


@pytest.mark.parametrize(
    "unfinished",
    [GaussianMixture(3, max_iter=1), BayesianGaussianMixture(3, max_iter=1), KMeans(400)],
    ids=repr,
)
def test_convergence_warning_of_scikit_learn_points_at_the_caller(unfinished, X):
    with pytest.warns(sklearn.exceptions.ConvergenceWarning) as caught:
        clone(unfinished).fit(np.tile(X, (2, 1)))
    assert [warning.filename for warning in caught] == [__file__]
