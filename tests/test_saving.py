"""Files, pickles, and models brought over from scikit-learn."""

import io
import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
import sklearn.linear_model
import sklearn.mixture

import gmmfast
from gmmfast import GaussianMixture, Mixture
from saved.make import KINDS, predictions
from support import assert_close, plain_em, start_for

SAVED = Path(__file__).parent / "saved" / "0.1"
NAMES = ["", "größe 😀", "null\0", ' "quoted"\n']


@pytest.fixture
def path(tmp_path, X):
    start_for(X, 2).save(tmp_path / "model")
    return tmp_path / "model"


def test_every_bit_is_kept(X, covariance_type, dtype, tmp_path):
    frame = pd.DataFrame(X.astype(dtype), columns=NAMES)
    mixture = plain_em(3, covariance_type=covariance_type).fit(frame).mixture_
    mixture.save(str(tmp_path / "model.bin"))
    assert os.listdir(tmp_path) == ["model.bin"]
    loaded = Mixture.load(tmp_path / "model.bin")
    assert loaded.feature_names == tuple(NAMES)
    np.testing.assert_equal(loaded.__getstate__(), mixture.__getstate__())


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match=r"No space.*model"):
        Mixture(1, 0, 1).save(path)
    assert path.read_bytes() == before
    assert os.listdir(path.parent) == ["model"]


def test_paths_that_do_not_exist(tmp_path):
    for call in (Mixture.load, Mixture(1, 0, 1).save):
        with pytest.raises(FileNotFoundError, match="model"):
            call(tmp_path / "nowhere" / "model")


def test_truncated_and_corrupted_files(path):
    whole = path.read_bytes()
    at = whole.index(Mixture.load(path).means.tobytes())
    flipped = whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
    for content in [flipped, *(whole[:size] for size in (0, 2, 100, len(whole) // 2, -1))]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="truncated or damaged"):
            Mixture.load(path)


def test_a_pickle_is_foreign(path):
    path.write_bytes(pickle.dumps(Mixture(1, 0, 1)))
    with pytest.raises(ValueError, match="not a file written by"):
        Mixture.load(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": None}, "not a file written by"),
        ({"format": "other"}, "not a file written by"),
        ({"version": 2, "means": None}, "version 2.*Upgrade"),
        ({"means": None}, "no entry 'means'"),
        ({"means": np.array([{}])}, "damaged"),
        ({"weights": [0.5, 0.1]}, "add up to 1"),
        ({"covariances": np.ones(3)}, "shape"),
        ({"precisions_cholesky": np.ones((2, 4, 4))}, "upper triangular"),
        ({"feature_names": '["a"]'}, "4 names"),
    ],
)
def test_foreign_newer_and_invalid_archives(path, changes, message):
    with np.load(path) as archive:
        entries = dict(archive) | changes
    with path.open("wb") as file:
        np.savez(file, **{name: value for name, value in entries.items() if value is not None})
    with pytest.raises(ValueError, match=message):
        Mixture.load(path)


@pytest.mark.parametrize("kind", KINDS)
def test_pickles_keep_every_bit(kind, X):
    model = KINDS[kind](X)
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(predictions(copy, X), predictions(model, X))


@pytest.mark.parametrize("name", [*(f"{kind}.pickle" for kind in KINDS), "Mixture.npz"])
def test_files_from_the_first_release(name):
    path = SAVED / name
    model = Mixture.load(path) if path.suffix == ".npz" else pickle.loads(path.read_bytes())
    assert path.stem.removesuffix("-online") in repr(model)
    with np.load(SAVED / "expected.npz") as expected:
        assert_close(predictions(model, expected["X"]), expected[path.stem], 1e-12)


def test_arguments_newer_than_a_pickle_get_their_defaults(X):
    model = plain_em(2).fit(X)
    del model.missing
    assert pickle.loads(pickle.dumps(model)).get_params()["missing"] == "raise"


@pytest.mark.parametrize("name", ["GaussianMixture", "BayesianGaussianMixture"])
def test_mixtures_from_sklearn(name, covariance_type, X):
    frame = pd.DataFrame(X, columns=list("abcd"))
    make = getattr(sklearn.mixture, name)
    theirs = make(n_components=3, covariance_type=covariance_type, tol=1, random_state=0).fit(frame)
    ours = getattr(gmmfast, name).from_sklearn(theirs)
    assert theirs.get_params().items() <= ours.get_params().items()
    assert ours.mixture_.feature_names == tuple("abcd")
    assert not np.shares_memory(ours.means_, theirs.means_)
    np.testing.assert_array_equal(ours.predict(frame), theirs.predict(frame))
    for method in ("predict_proba", "score_samples", "score"):
        assert_close(getattr(ours, method)(frame), getattr(theirs, method)(frame), 1e-12)
    assert ours.set_params(warm_start=True).fit(frame).converged_


def test_kmeans_from_sklearn(X):
    frame = pd.DataFrame(X, columns=list("abcd"))
    theirs = sklearn.cluster.KMeans(3, random_state=0).set_output(transform="pandas").fit(frame)
    ours = gmmfast.KMeans.from_sklearn(theirs)
    np.testing.assert_array_equal(ours.predict(frame), theirs.labels_)
    assert_close(ours.score(frame), theirs.score(frame), 1e-12)
    pd.testing.assert_frame_equal(ours.transform(frame), theirs.transform(frame), rtol=1e-12)
    with pytest.raises(ValueError, match="same order"):
        ours.predict(frame[list("dcba")])


def test_regression_from_sklearn(X):
    theirs = sklearn.linear_model.BayesianRidge().fit(X[:, 1:], X[:, 0])
    ours = gmmfast.BayesianRidge.from_sklearn(theirs)
    assert_close(ours.predict(X[:, 1:], True), theirs.predict(X[:, 1:], True), 1e-12)


def test_from_sklearn_refuses_other_things():
    with pytest.raises(TypeError, match="Expected a fitted GaussianMixture, got KMeans"):
        GaussianMixture.from_sklearn(sklearn.cluster.KMeans())
    with pytest.raises(gmmfast.NotFittedError):
        GaussianMixture.from_sklearn(sklearn.mixture.GaussianMixture())


@pytest.mark.parametrize("kind", KINDS)
def test_pickles_name_no_module_that_may_move(kind):
    modules = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            modules.add(module)
            return super().find_class(module, name)

    with np.load(SAVED / "expected.npz") as expected:
        model = KINDS[kind](expected["X"])
    Recorder(io.BytesIO(pickle.dumps(model))).load()
    assert type(model).__module__ == "gmmfast"
    assert {m for m in modules if m.startswith("gmmfast")} <= {"gmmfast", "gmmfast._pickles"}


def test_a_converted_variational_fit_has_no_degenerate_component(X):
    theirs = sklearn.mixture.BayesianGaussianMixture(n_components=2, tol=1e9, random_state=0).fit(X)
    ours = gmmfast.BayesianGaussianMixture.from_sklearn(theirs)
    assert ours.degenerate_.tolist() == [False, False]
