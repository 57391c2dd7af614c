"""A batch is its datasets' solo fits, bit for bit."""

import os
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from gmmfast import BayesianGaussianMixture, ConvergenceWarning, GaussianMixture, KMeans, fit_batch
from support import (
    assert_close,
    assert_same_bits,
    fit_unfinished,
    fitted_attributes,
    overlapping,
    plain_em,
    run_code,
    start_for,
    uneven_weights,
)

NUMERIC = {"tol": 1e-2, "reg_covar": 1e-6, "max_iter": 1000, "init_params": "kmeans"}
TEMPLATES = {
    "mixture": GaussianMixture(2),
    "numeric mixture": GaussianMixture(3, n_init=2, order="mean", **NUMERIC),
    "variational": BayesianGaussianMixture(3, order="weight"),
    "numeric variational": BayesianGaussianMixture(
        2, weight_concentration_prior_type="dirichlet_distribution", **NUMERIC
    ),
    "kmeans": KMeans(3),
    "random kmeans": KMeans(3, init="random", order="mean"),
}


@pytest.fixture(params=TEMPLATES)
def template(request):
    return clone(TEMPLATES[request.param]).set_params(random_state=5)


def stack(count=4, n_features=2, dtype=np.float64):
    return np.stack([overlapping(150, n_features, 3, dtype, seed) for seed in range(count)])


def ragged(dtypes=(np.float64,) * 4):
    return [overlapping(n, 2, 3, t) for n, t in zip((130, 3001, 97, 256), dtypes, strict=True)]


def quietly(*arguments):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return fit_batch(*arguments)


def assert_equals_solo_fits(template, datasets, weights=None):
    batch = quietly(template, datasets, weights)
    assert batch.ok_.all()
    assert not fitted_attributes(template)
    methods = ["predict"]
    methods += [] if isinstance(template, KMeans) else ["predict_proba", "score_samples", "score"]
    methods += ["bic", "aic", "icl"] if isinstance(template, GaussianMixture) else []
    outputs = {name: getattr(batch, name)(datasets) for name in methods}
    for i, X in enumerate(datasets):
        X = X.reshape(len(X), -1)
        solo = fit_unfinished(clone(template), X, None if weights is None else weights[i])
        assert_same_bits(batch[i], solo)
        for name, output in outputs.items():
            assert_array_equal(output[i], getattr(solo, name)(X), name)
        for name, value in fitted_attributes(solo).items():
            if name != "n_features_in_":
                stacked = getattr(batch, name)
                mine = [part[i] for part in stacked] if isinstance(stacked, tuple) else stacked[i]
                assert_array_equal(np.asarray(mine, np.asarray(value).dtype), value, name)


@pytest.mark.parametrize("n_threads", [1, 3])
def test_equal_sizes(template, dtype, n_threads):
    assert_equals_solo_fits(template.set_params(n_threads=n_threads), stack(dtype=dtype))


@pytest.mark.parametrize("name", [name for name in TEMPLATES if "kmeans" not in name])
@pytest.mark.parametrize("n_features", [1, 9])
def test_covariance_types(name, covariance_type, n_features):
    template = clone(TEMPLATES[name]).set_params(covariance_type=covariance_type, random_state=1)
    assert_equals_solo_fits(template, stack(2, n_features))


def test_ragged_sizes_with_weights_and_mixed_precisions(template):
    datasets = ragged([np.float32, np.float64, np.float64, np.float32])
    assert_equals_solo_fits(template, datasets, [uneven_weights(len(X)) for X in datasets])


def test_one_column_needs_no_axis_and_any_strides_do(template):
    assert_equals_solo_fits(template, stack()[::-1, :, 1])
    assert_equals_solo_fits(template, np.asfortranarray(stack()))
    assert_equals_solo_fits(template, [X[:, 0] for X in ragged()[2:]])


def test_large_dataset_among_small_ones(make):
    assert_equals_solo_fits(make(3, n_threads=2), [overlapping(n, 3, 3) for n in (90, 60_000, 80)])


def test_position_and_threads_do_not_matter(template):
    datasets = stack(3)[np.arange(30) % 3]
    one, many = (quietly(template.set_params(n_threads=n), datasets) for n in (1, 4))
    for i in range(30):
        assert_same_bits(many[i], one[i % 3])


@pytest.mark.parametrize("container", [np.array, list])
def test_weights_for_all_or_for_each(make, container):
    datasets, w = stack(), uneven_weights(150)
    assert_equals_solo_fits(make(2), container(datasets), np.stack([w, w[::-1], w**2, w + 1]))
    for shared in (w, 2.5):
        batch = fit_batch(make(2), container(datasets), shared)
        assert_same_bits(batch[3], make(2).fit(datasets[3], sample_weight=shared))


@pytest.mark.parametrize("stacked", ["weights_init", "means_init", "precisions_init"])
def test_stacked_starts_beside_shared_ones(covariance_type, stacked):
    datasets = stack(3)
    fits = fit_batch(plain_em(3, covariance_type=covariance_type), datasets)
    each = {f"{n}_init": getattr(fits, f"{n}_") for n in ("weights", "means", "precisions")}
    shared = {name: value[0] for name, value in each.items()} | {"covariance_type": covariance_type}
    batch = fit_batch(plain_em(3, **shared | {stacked: each[stacked]}), datasets)
    for i, X in enumerate(datasets):
        assert_same_bits(batch[i], plain_em(3, **shared | {stacked: each[stacked][i]}).fit(X))
        assert_same_bits(batch[i], clone(batch[i]).fit(X))


def test_other_starts():
    datasets = stack()
    batch = fit_batch(KMeans(3, init=datasets[:, :3]), datasets)
    assert_same_bits(batch[2], KMeans(3, init=datasets[2, :3]).fit(datasets[2]))

    def choose(X, count, random_state):
        return X[random_state.choice(len(X), count, replace=False)]

    assert_equals_solo_fits(KMeans(3, init=choose, n_init=2, random_state=0), datasets)
    assert_equals_solo_fits(plain_em(3, init_params=start_for(datasets[0], 3)), datasets)
    assert_equals_solo_fits(plain_em(3, max_iter=0), datasets)


def test_drawn_seeds_differ_and_are_kept(template):
    datasets = stack(2)
    batch = quietly(template.set_params(random_state=np.random.default_rng(0)), datasets)
    assert batch[0].random_state != batch[1].random_state
    assert_same_bits(batch[1], fit_unfinished(clone(batch[1]), datasets[1]))


@pytest.mark.parametrize("container", [np.asarray, list])
@pytest.mark.parametrize("weights", [None, uneven_weights(150)], ids=["plain", "weighted"])
@pytest.mark.parametrize("missing", ["raise", "marginalize"])
def test_a_model_learns_on_as_a_solo_fit_does(container, weights, missing):
    template, datasets = GaussianMixture(2, missing=missing, random_state=0), stack(2)
    if missing == "marginalize":
        datasets[1, :40], datasets[1, 40:50, 0] = np.nan, np.nan
    model = fit_batch(template, container(datasets), weights)[1]
    solo = template.fit(datasets[1], sample_weight=weights)
    assert_close(model.partial_fit(datasets[0]).means_, solo.partial_fit(datasets[0]).means_, 1e-13)


def test_models_share_nothing_with_the_batch(make):
    datasets = stack()
    start = {"means_init" if make is plain_em else "init": datasets[:, :2]}
    batch = fit_batch(make(2, **start), datasets)
    before = pickle.dumps(batch)
    for value in vars(batch[0]).values():
        if isinstance(value, np.ndarray):
            value[...] = 0
    assert pickle.dumps(batch) == before


def test_frames_in_a_mapping(make):
    frames = {k: pd.DataFrame(X, columns=["x", "y"]) for k, X in zip("abcd", ragged(), strict=True)}
    weights = {key: uneven_weights(len(frames[key])) for key in "dcba"}
    batch = fit_batch(make(2), frames, weights)
    assert batch.keys_ == list("abcd")
    assert_same_bits(batch["c"], make(2).fit(frames["c"], sample_weight=weights["c"]))
    assert_same_bits(batch["d"], batch[-1])
    with pytest.raises(KeyError):
        batch["e"]
    with pytest.raises(ValueError, match="keys"):
        batch.predict(dict(reversed(frames.items())))
    with pytest.warns(ConvergenceWarning, match="'b': The feature names"):
        labels = batch.predict(frames | {"b": frames["b"][["y", "x"]]})
    assert_array_equal(labels[1], np.full(3001, -1))


def test_an_integer_is_a_position_even_among_integer_keys(make):
    batch = fit_batch(make(2), dict(zip((2007, 2008), stack(2), strict=True)))
    with pytest.raises(IndexError, match=r"keys_\.index\(2008\)"):
        batch[2008]


@pytest.mark.parametrize(("count", "expected"), [(128, np.int8), (129, np.int16)])
def test_labels_take_the_smallest_type(count, expected):
    datasets = np.arange(2.0 * count).reshape(2, count)
    batch = fit_batch(KMeans(count, random_state=0), datasets)
    assert batch.labels_.dtype == batch.predict(datasets).dtype == expected
    assert_array_equal(np.sort(batch.labels_[1]), np.arange(count))


def spoilt(value):
    X = stack(1)[0]
    X[7, 1] = value
    return X


@pytest.mark.parametrize(
    ("bad", "weights"),
    [
        (spoilt(np.nan), None),
        (spoilt(np.inf), None),
        (spoilt(1e200), None),
        (np.empty((0, 2)), None),
        (np.ones((1, 2)), None),
        ([["a", "b"]] * 5, None),
        (spoilt(0), np.zeros(150)),
        (spoilt(0), -np.ones(150)),
        (spoilt(0), np.ones(3)),
    ],
    ids=["NaN", "inf", "huge", "empty", "one row", "text", "weightless", "negative", "short"],
)
def test_bad_dataset_fails_alone_and_as_it_would_alone(template, bad, weights):
    good = stack(1)[0]
    with pytest.raises(ValueError, match=r"\w") as solo:
        clone(template).fit(bad, sample_weight=weights)
    with pytest.warns(ConvergenceWarning, match="1 of 3 datasets failed") as caught:
        batch = fit_batch(template, [good, bad, good], [None, weights, None])
    assert len(caught) == 1
    assert batch.errors_ == {1: str(solo.value)}
    assert batch.ok_.tolist() == [True, False, True]
    assert np.isnan(getattr(batch, template._locations)[1]).all()
    with pytest.raises(ValueError, match=r"\w") as raised:
        batch[1]
    assert str(raised.value) == str(solo.value)
    assert_same_bits(batch[2], clone(template).fit(good))
    assert (batch.predict([good] * 3)[1] == -1).all()
    if isinstance(template, KMeans):
        assert_array_equal(batch.labels_[1], np.full(len(bad), -1))
    else:
        assert np.isnan(batch.score([good] * 3)).tolist() == [False, True, False]


@pytest.mark.parametrize("other", [np.float32, np.float64])
def test_parameters_that_overflow_their_precision_fail_alone(other):
    X = stack(1)[0]
    with pytest.warns(ConvergenceWarning, match="overflow float32"):
        batch = fit_batch(GaussianMixture(), [X.astype(other), (X * 1e25).astype(np.float32)])
    assert batch.ok_.tolist() == batch.converged_.tolist() == [True, False]
    assert np.isnan(batch.means_[1]).all()


def test_every_dataset_may_fail(template):
    with pytest.warns(ConvergenceWarning, match="2 of 2"):
        assert not fit_batch(template, [[], [np.nan] * 5]).ok_.any()


def test_odd_width_fails_alone(make):
    with pytest.warns(ConvergenceWarning, match="3 features, but the batch has 2"):
        assert list(fit_batch(make(2), [*stack(1, 3), *stack(2)]).errors_) == [0]


@pytest.mark.parametrize("odd", ["abc", "ba"])
def test_odd_names_fail_alone_even_if_they_come_first(make, odd):
    frames = [pd.DataFrame(stack(1, len(c))[0], columns=list(c)) for c in (odd, "ab", "ab")]
    batch = quietly(make(2), frames)
    assert list(batch.errors_) == [0]
    assert list(batch[1].feature_names_in_) == ["a", "b"]


def test_a_dataset_of_odd_width_lends_no_names(make):
    batch = quietly(make(2), [pd.DataFrame(stack(1, 3)[0], columns=list("abc")), *stack(2)])
    assert not hasattr(batch[1], "feature_names_in_")


def test_bad_rows_to_predict_fail_alone(make):
    batch = fit_batch(make(2), stack(2))
    with pytest.warns(ConvergenceWarning, match="NaN"):
        labels = batch.predict([spoilt(0), spoilt(np.nan)])
    assert (labels[0] >= 0).all()
    assert (labels[1] == -1).all()
    with pytest.raises(ValueError, match="expects 2 datasets"):
        batch.predict(stack(3))


@pytest.mark.parametrize(
    ("template", "message"),
    [
        (GaussianMixture(2), "1 of 2 fits have empty or collapsed"),
        (plain_em(2, max_iter=1), "2 of 2 fits did not converge"),
        (KMeans(3), "1 of 2 fits found fewer"),
    ],
)
def test_one_warning_sums_up_the_concerns(template, message):
    with pytest.warns(ConvergenceWarning, match=message) as caught:
        assert fit_batch(template, [overlapping(200, 1, 2), [0, 0, 0, 7, 7, 7]]).ok_.all()
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((KMeans, stack()), TypeError, "estimator"),
        ((KMeans(2), pd.DataFrame(np.eye(3))), TypeError, "rows or its columns"),
        ((KMeans(2), pd.DataFrame(np.eye(3)).groupby(0)), TypeError, r"dict\(iter"),
        ((KMeans(2), []), ValueError, "empty"),
        ((KMeans(2), 3), TypeError, "datasets"),
        ((KMeans(2), np.ones(5)), ValueError, "shape"),
        ((KMeans(2), [1.0, 2.0, 3.0]), ValueError, "numbers"),
        ((KMeans(2), stack(), np.ones(4)), ValueError, "sample_weight"),
        ((KMeans(2, init=np.ones((3, 2, 2))), stack()), ValueError, "init"),
        ((GaussianMixture(2, tol=-1), stack()), ValueError, "tol"),
    ],
)
def test_bad_call_is_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        fit_batch(*arguments)


def test_pickle(template):
    datasets = stack()
    datasets[0, 0, 0] = np.nan
    batch = quietly(template, datasets)
    twin = pickle.loads(pickle.dumps(batch))
    assert twin.errors_ == batch.errors_
    assert_same_bits(twin[1], batch[1])
    assert_array_equal(twin.predict(datasets), batch.predict(datasets))


def test_progress_bar_counts_fits(make, capsys):
    fit_batch(make(2), stack())
    assert capsys.readouterr() == ("", "")
    fit_batch(make(2, verbose=1), stack())
    assert "4/4" in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_stops_endless_batches():
    code = """
        import os, signal, threading
        import numpy as np
        from gmmfast import GaussianMixture, KMeans, fit_batch, select

        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.alarm(20)
        datasets = np.random.default_rng(0).normal(size=(50, 200, 1))
        for n in (1, 2):
            endless = dict(tol=0, max_iter=10**12, n_threads=n)
            for call in (
                lambda: fit_batch(GaussianMixture(2, **endless), datasets),
                lambda: fit_batch(KMeans(8, n_init=10**6, n_threads=n), datasets),
                lambda: select(datasets[0], **endless),
            ):
                threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
                try:
                    call()
                except KeyboardInterrupt:
                    print("interrupted")
        """
    assert run_code(code).split() == ["interrupted"] * 6
