"""Bad data gets an exception that names the argument, the cause and the place."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

from gmmfast import GaussianMixture, Mixture
from support import (
    fit_unfinished,
    lloyd,
    overlapping,
    plain_em,
    plain_em_from,
    some_rows,
    start_for,
)

ROWS = overlapping(20, 2, 2)
DAY = datetime.date(2020, 1, 1)


def replaced(X, position, value):
    X = X.copy()
    X[position] = value
    return X


def beside(library, values):
    return library.DataFrame({"fine": ROWS[:, 0], "odd": values})


BAD_DATA = {
    "no rows": (np.empty((0, 2)), "X has no rows"),
    "no columns": (np.empty((20, 0)), "X has no columns"),
    "empty frame": (pd.DataFrame(columns=[0, 1]), "X has no rows"),
    "flat": (ROWS[:, 0], r"reshape\(-1, 1\)"),
    "scalar": (1.0, "2D array for X"),
    "None": (None, "X must hold real numbers"),
    "three axes": (ROWS[None], "2D array for X, got a 3D"),
    "ragged": ([[1, 2], [3]], "X must be a rectangular"),
    "text": (ROWS.astype(str), "X must hold real numbers.*text"),
    "one word": (replaced(ROWS.astype(object), (4, 1), "1.5"), "X .*text.*row 4, column 1"),
    "one word in lists": ([[1, 2], [3, 4], [5, "n/a"]], "X .*text.*row 2, column 1"),
    "one None": (replaced(ROWS.astype(object), (4, 1), None), "X .*None.*row 4, column 1"),
    "dates": (np.full((20, 2), DAY, dtype="M8[D]"), "X must hold real numbers.*dates"),
    "time spans": (np.ones((20, 2), dtype="m8[s]"), "X must hold real numbers.*time"),
    "complex": (ROWS + 1j, "Complex.*X"),
    "masked": (np.ma.masked_invalid(replaced(ROWS, (4, 1), np.nan)), "X .*masked.*row 4, column 1"),
    "masked rows in a list": (
        list(np.ma.masked_equal(replaced(ROWS, (4, 1), -999), -999)),
        "X .*masked.*row 4, column 1",
    ),
    "huge integer": ([[1, 2], [3, 10**400]], "X .*too large"),
    "pandas text": (beside(pd, ["x"] * 20), "'odd' of X.*text"),
    "pandas categories": (beside(pd, pd.Categorical(["x"] * 20)), "'odd' of X.*text"),
    "pandas dates": (beside(pd, pd.date_range(DAY, periods=20)), "'odd' of X.*dates"),
    "pandas zoned dates": (beside(pd, pd.date_range(DAY, periods=20, tz="UTC")), "'odd' of X"),
    "pandas NA": (pd.DataFrame([[1, 2], [3, None]], dtype="Int64"), "X .*NaN at row 1, column 1"),
    "polars text": (beside(pl, ["x"] * 20), "'odd' of X.*String"),
    "polars dates": (beside(pl, [DAY] * 20), "'odd' of X.*Date"),
}


@pytest.mark.parametrize("case", BAD_DATA)
def test_fit_and_predict_refuse(make, case):
    X, message = BAD_DATA[case]
    with pytest.raises(ValueError, match=message):
        make(1).fit(X)
    with pytest.raises(ValueError, match=message):
        make(1).fit(ROWS).predict(X)


@pytest.mark.parametrize(
    ("cell", "found"), [("n/a", "'n/a' at row 13"), ("1,5", "'1,5' at row 13")]
)
def test_the_cell_that_made_a_csv_column_text_is_named(make, cell, found):
    cells = replaced(ROWS[:, 1].astype(str), 13, cell)
    with pytest.raises(ValueError, match=f"'odd' of X.*{found}"):
        make(1).fit(beside(pd, cells))


def test_polars_null(make):
    with pytest.raises(ValueError, match="X contains NaN at row 19, column 1"):
        make(1).fit(beside(pl, [1] * 19 + [None]))


@pytest.mark.parametrize("sparse", [scipy.sparse.csr_array, scipy.sparse.coo_matrix])
def test_sparse(make, sparse):
    with pytest.raises(TypeError, match="X is sparse"):
        make(1).fit(sparse(ROWS))


def test_more_groups_than_rows(make):
    with pytest.raises(ValueError, match=r"n_samples=20 .*n_(components|clusters)=21"):
        make(21).fit(ROWS)


def test_other_number_of_columns(make, X):
    with pytest.raises(ValueError, match=r"X has 3 features, but .* expecting 4"):
        make(3).fit(X).predict(X[:, :3])


def calls_that_read_rows(X, k):
    for start in ("kmeans", "k-means++", "random_from_data", "random"):
        yield plain_em(k, init_params=start).fit
    for covariance_type in ("full", "tied", "diag", "spherical"):
        mixture = start_for(X, k, covariance_type)
        model = GaussianMixture.from_mixture(mixture)
        yield from (plain_em_from(mixture, max_iter=n).fit for n in (0, 1))
        yield from (model.predict, model.predict_proba, model.score_samples, model.score, model.icl)
        yield from (mixture.squared_mahalanobis, mixture.statistics)
    yield lambda rows: Mixture.from_responsibilities(rows, np.arange(len(rows)) % k)
    yield from (lloyd(k, init=init).fit for init in ("k-means++", "random", some_rows(X, k)))
    kmeans = fit_unfinished(lloyd(k, max_iter=1), X)
    yield from (kmeans.predict, kmeans.transform, kmeans.score)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "inf"), (-np.inf, "inf")])
@pytest.mark.parametrize(
    "shape", [(1001, 1, 1), (1001, 1, 20), (1001, 3, 4), (1001, 13, 4), (301, 37, 50)], ids=str
)
def test_every_call_finds_a_value_that_is_not_finite(shape, dtype, value, word):
    X = overlapping(*shape, dtype)
    for call in calls_that_read_rows(X, shape[2]):
        for row, column in ((0, 0), (shape[0] - 1, shape[1] - 1)):
            with pytest.raises(ValueError, match=f"X contains {word}.* row {row}, column {column}"):
                call(replaced(X, (row, column), value))


@pytest.mark.parametrize("n_samples", [5000, 300_000])
def test_search_on_a_subsample_names_the_row_among_all(n_samples):
    X = overlapping(n_samples, 2, 2, np.float64)
    for row in (77, n_samples // 2, n_samples - 1):
        with pytest.raises(ValueError, match=f"NaN at row {row}, column 1.*marginalize"):
            GaussianMixture(2, random_state=0).fit(replaced(X, (row, 1), np.nan))


@pytest.mark.parametrize("shape", [(300, 1, 20), (300, 3, 4), (300, 13, 4)], ids=str)
def test_a_weight_of_zero_does_not_excuse_nan(make, shape):
    X = overlapping(*shape)
    bad, weights = replaced(X, (5, 0), np.nan), replaced(np.ones(len(X)), 5, 0)
    for call in (make(shape[2]).fit, fit_unfinished(make(shape[2]), X).score):
        with pytest.raises(ValueError, match="NaN at row 5, column 0"):
            call(bad, sample_weight=weights)


def test_mixture_overflow_is_named(covariance_type):
    with pytest.raises(ValueError, match="overflow"):
        plain_em(2, covariance_type=covariance_type).fit(ROWS * 1e200)
    with pytest.raises(ValueError, match="overflow float32"):
        plain_em(2, covariance_type=covariance_type).fit((ROWS * 1e25).astype(np.float32))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (replaced(np.ones(20), 3, -1), "negative.*row 3"),
        (replaced(np.ones(20), 3, np.nan), "finite.*row 3"),
        (replaced(np.ones(20), 3, np.inf), "finite.*row 3"),
        (np.zeros(20), "zero for every row"),
        (np.full(20, 1e308), "overflows"),
        (np.ones(19), r"\(20,\).*\(19,\)"),
        (np.ones((20, 1)), r"\(20,\).*\(20, 1\)"),
        (["1"] * 20, "text"),
        (pl.Series([DAY] * 20), "(?i:date)"),
        (np.ma.masked_equal(np.arange(20), 3), "masked.*row 3"),
    ],
)
def test_bad_weights(make, weights, message):
    for call in (make(2).fit, make(2).fit(ROWS).score):
        with pytest.raises(ValueError, match=f"sample_weight.*{message}"):
            call(ROWS, sample_weight=weights)


# Terabytes, though the broadcast input itself takes eight bytes.
@pytest.mark.parametrize(
    ("model", "shape"),
    [
        *((plain_em(2, init_params=s), (4, 10**6)) for s in ("kmeans", "k-means++", "random")),
        (lloyd(10**6), (10**6, 10**6)),
    ],
    ids=["kmeans start", "k-means++ start", "random start", "KMeans"],
)
def test_model_that_cannot_fit_in_memory(model, shape):
    with pytest.raises(MemoryError, match=r"n_(components|clusters).*GB"):
        model.fit(np.broadcast_to(1.0, shape))


def test_singular_covariance_without_a_ridge(covariance_type):
    with pytest.raises(ValueError, match=r"not positive definite.*reg_covar"):
        plain_em(1, covariance_type=covariance_type, reg_covar=0).fit(np.full((20, 2), 0.1))
