"""Choosing the number of components and the covariance type."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gmmfast import ConvergenceWarning, GaussianMixture, select, select_batch
from support import (
    assert_same_bits,
    column,
    fit_unfinished,
    normal_quantiles,
    overlapping,
    uneven_weights,
)

NUMERIC = {"tol": 1e-3, "reg_covar": 1e-6, "init_params": "kmeans"}


def groups(count):
    return np.vstack([normal_quantiles(60) + 12 * k for k in range(count)])


@pytest.mark.parametrize("criterion", ["bic", "aic", "icl"])
@pytest.mark.parametrize("settings", [{}, NUMERIC], ids=["defaults", "numeric"])
def test_table_and_winner_are_those_of_solo_fits(X, dtype, criterion, settings):
    X, w, settings = X.astype(dtype), uneven_weights(len(X)), settings | {"random_state": 3}
    selection = select(X, range(1, 4), criterion=criterion, sample_weight=w, **settings)
    table = pd.DataFrame(selection.table_)
    assert len(table) == 12
    assert selection.best_index_ == table[~table.degenerate][criterion].idxmin()
    tolerance = 1e-12 if dtype == np.float64 else 1e-5
    for row in table.itertuples():
        solo = GaussianMixture(row.n_components, covariance_type=row.covariance_type, **settings)
        fit_unfinished(solo, X, w)
        assert (row.converged, row.degenerate) == (solo.converged_, solo.degenerate_.any())
        assert_allclose(row.log_likelihood, solo.score(X, None, w) * w.sum(), rtol=tolerance)
        assert_allclose(row.aic, 2 * (row.n_parameters - row.log_likelihood))
        for name in ("bic", "aic", "icl"):
            assert_allclose(getattr(row, name), getattr(solo, name)(X, w), rtol=tolerance)
        if row.Index == selection.best_index_:
            assert_same_bits(selection.best_, solo)


def test_threads_do_not_matter(X):
    one, many = (select(X, range(1, 5), random_state=0, n_threads=n) for n in (1, 4))
    assert_same_bits(one.best_, many.best_)
    for name, values in one.table_.items():
        assert_array_equal(many.table_[name], values)


def test_too_many_components_make_a_marked_row():
    table = select(normal_quantiles(5), [1, 6], "diag").table_
    assert np.isnan(table["bic"]).tolist() == [False, True]
    assert table["error"][0] == ""
    assert "n_components" in table["error"][1]


@pytest.mark.parametrize("settings", [{}, NUMERIC], ids=["defaults", "numeric"])
@pytest.mark.parametrize("seed", range(3))
def test_spike_on_repeated_values_never_wins(covariance_type, seed, settings):
    X = np.round(1.5 * normal_quantiles(400))
    selection = select(X, covariance_types=covariance_type, random_state=seed, **settings)
    assert selection.best_.n_components == 1


def test_collapsed_fit_wins_only_if_allowed():
    X = column([0] * 20 + [7] * 20 + [9] * 20)
    assert select(X, [1, 3], "full").best_.n_components == 1
    assert select(X, [1, 3], "full", allow_degenerate=True).best_.n_components == 3
    with pytest.warns(ConvergenceWarning, match="simplest") as caught:
        assert select(X, [4, 3], "full").best_.n_components == 3
    assert len(caught) == 1


def test_unconverged_winner_warns(X):
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        select(X, 3, "full", tol=0, max_iter=2)


def test_column_names_pickling_and_progress(X, capsys):
    selection = select(pd.DataFrame(X, columns=list("abcd")), [1, 2], verbose=1)
    assert "8/8" in capsys.readouterr().err
    assert list(pickle.loads(pickle.dumps(selection)).best_.feature_names_in_) == list("abcd")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": np.ones(9)}, "reshape"),
        ({"X": column([1, np.nan, 2])}, "NaN"),
        ({"n_components": []}, "n_components"),
        ({"n_components": [0]}, "n_components"),
        ({"n_components": [1000]}, "n_components"),
        ({"covariance_types": ["ful"]}, "covariance_types"),
        ({"covariance_types": None}, "covariance_types"),
        ({"covariance_type": "full"}, "covariance_types"),
        ({"criterion": "BIC"}, "criterion"),
        ({"sample_weight": [1, 2]}, "sample_weight"),
        ({"tolerance": 1}, "tolerance"),
    ],
)
def test_bad_call_is_refused(X, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        select(**{"X": X} | arguments)


def test_batch_equals_each_selection():
    datasets = {"one": groups(1), "bad": column([np.nan] * 9), "three": groups(3), "none": []}
    datasets["single"] = overlapping(200, 1, 2, np.float32)
    settings = {"n_components": range(1, 5), "covariance_types": ("full", "tied")}
    with pytest.warns(ConvergenceWarning, match="2 of 5 datasets failed.*'bad'"):
        selections = select_batch(datasets, random_state=0, **settings)
    selections = pickle.loads(pickle.dumps(selections))
    assert selections.n_components_[:4].tolist() == [1, -1, 3, -1]
    assert np.isnan(selections.criterion_[[1, 3]]).all()
    with pytest.raises(ValueError, match="NaN"):
        selections["bad"]
    for i, key in enumerate(datasets):
        if selections.ok_[i]:
            solo = select(datasets[key], random_state=0, **settings)
            assert_same_bits(selections[key].best_, solo.best_)
            assert_array_equal(selections.criterion_[i], solo.table_["bic"])


def test_winner_that_overflows_its_precision_fails_alone():
    with pytest.warns(ConvergenceWarning, match="overflow float32"):
        selections = select_batch([groups(2), (groups(2) * 1e25).astype(np.float32)], [1, 2])
    assert selections.n_components_.tolist() == [2, -1]
    assert selections.ok_.tolist() == [True, False]
