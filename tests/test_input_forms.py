"""However the numbers arrive, the result is that of a clean array of the same numbers."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from gmmfast import BayesianGaussianMixture, BayesianRidge, KMeans, Mixture, fit_batch
from support import assert_close, assert_same_bits, locations, overlapping, plain_em, uneven_weights

NAMES = ["a", "b", "c", "d"]


def read_only(X):
    return np.frombuffer(X.tobytes(), X.dtype).reshape(X.shape)


def record_field(X):
    """A view whose row stride is no multiple of the item size."""
    records = np.zeros(len(X), [("values", X.dtype, X.shape[1:]), ("flag", "u1")])
    records["values"] = X
    return records["values"]


class DLPackTensor:
    def __init__(self, values):
        self._values = values

    def __dlpack__(self, **arguments):
        return self._values.__dlpack__(**arguments)

    def __dlpack_device__(self):
        return self._values.__dlpack_device__()


class Tensor(DLPackTensor):
    def __array__(self, dtype=None, copy=None):
        return self._values


class TensorWithGradients(DLPackTensor):
    def __array__(self, dtype=None, copy=None):
        raise RuntimeError("Can't call numpy() on Tensor that requires grad.")


LAYOUTS = {
    "Fortran order": np.asfortranarray,
    "every other row": lambda X: np.repeat(X, 2, axis=0)[::2],
    "every third column": lambda X: np.repeat(X, 3, axis=1)[:, ::3],
    "every other row of Fortran order": lambda X: np.asfortranarray(np.repeat(X, 2, axis=0))[::2],
    "leading columns": lambda X: np.hstack([X, np.full_like(X, np.nan)])[:, : X.shape[1]],
    "rows backwards": lambda X: X[::-1].copy()[::-1],
    "columns backwards": lambda X: X[:, ::-1].copy()[:, ::-1],
    "read-only": read_only,
    "byte-swapped": lambda X: X.astype(X.dtype.newbyteorder()),
    "record field": record_field,
    "nothing masked": np.ma.masked_invalid,
    "memoryview": memoryview,
    "tensor": Tensor,
    "DLPack only": DLPackTensor,
    "pandas": pd.DataFrame,
    "polars": lambda X: pl.DataFrame(X, orient="row"),
}
OTHER_TYPES = {
    "lists": lambda X: X.tolist(),
    "tuples": lambda X: tuple(map(tuple, X.tolist())),
    "list of arrays": list,
    "objects": lambda X: X.astype(object),
    "decimals": lambda X: [[Decimal(value) for value in row] for row in X.tolist()],
    **{code: lambda X, code=code: X.astype(code) for code in ("i1", "u2", "i4", "i8", "f2", "g")},
    "pandas, mixed": lambda X: pd.DataFrame(X).astype({0: "i2", 1: "f4", 2: "Int64", 3: "Float64"}),
    "pandas, sparse": lambda X: pd.DataFrame(X).astype({0: "Sparse[float]", 1: "Sparse[int]"}),
    "pandas, categories": lambda X: pd.DataFrame(X).astype({2: "category"}),
    "pandas, objects": lambda X: pd.DataFrame(X, dtype=object),
    "polars, mixed": lambda X: pl.DataFrame(X, NAMES).cast({"a": pl.Int16, "b": pl.Float32}),
    "polars, decimal": lambda X: pl.DataFrame(X, NAMES).cast({"a": pl.Decimal(10, 2)}),
}


def assert_acts_like(make, form, X):
    model, expected = make(3).fit(form), make(3).fit(X)
    assert_same_bits(model, expected, ignoring={"feature_names_in_"})
    assert_array_equal(model.predict(form), expected.predict(X), strict=True)
    assert model.score(form) == expected.score(X)


@pytest.mark.parametrize("n_features", [1, 4, 19, 59])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(make, layout, n_features, dtype):
    X = overlapping(301, n_features, 3, dtype)
    assert_acts_like(make, LAYOUTS[layout](X), X)


@pytest.mark.parametrize("form", OTHER_TYPES)
def test_other_types_become_float64(make, form, X):
    whole = np.round(8 * X + 64)
    assert_acts_like(make, OTHER_TYPES[form](whole.astype(np.int64)), whole)


def ridge_with(coefficients):
    model = BayesianRidge()
    model.coef_, model.intercept_ = coefficients, 0.1
    return model


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize(
    "shape", [(3, 5), (3, 37), (301, 1), (301, 11), (301, 16), (301, 37)], ids=str
)
@pytest.mark.parametrize("n_targets", [1, 2])
@pytest.mark.filterwarnings("ignore:X has feature names")
def test_layouts_for_regression(shape, n_targets, dtype):
    X = overlapping(*shape, 1, dtype)
    model = ridge_with(overlapping(n_targets, shape[1], 1))
    expected = model.predict(X)
    assert_close(expected, X @ model.coef_.T + 0.1, 1e-14)
    for name, layout in LAYOUTS.items():
        assert_array_equal(model.predict(layout(X)), expected, err_msg=name, strict=True)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("shape", [(1, 30), (40_003, 1), (5003, 7), (1201, 150)], ids=str)
@pytest.mark.parametrize("code", ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
@pytest.mark.filterwarnings("ignore:X has feature names")
def test_integers_over_their_whole_range(code, shape):
    """The larger shapes are converted in several pieces."""
    rng = np.random.default_rng(0)
    low, high = (0, 1) if code == "?" else (np.iinfo(code).min, np.iinfo(code).max)
    integers = rng.integers(low, high, shape, code, endpoint=True)
    X, weights = integers.astype(np.float64), uneven_weights(shape[0])
    kmeans, ridge = KMeans(3), ridge_with(rng.standard_normal(shape[1]))
    kmeans.cluster_centers_ = rng.uniform(low, high, (3, shape[1]))

    def results(rows):
        per_row = [kmeans.predict(rows), kmeans.transform(rows), ridge.predict(rows)]
        step = KMeans(1, random_state=0).fit(rows, sample_weight=weights)
        return [*per_row, kmeans.score(rows, sample_weight=weights), step.cluster_centers_]

    expected = results(X)
    for name, layout in {"C order": np.asarray, **LAYOUTS}.items():
        if name != "leading columns":
            for ours, theirs in zip(results(layout(integers)), expected, strict=True):
                assert_array_equal(ours, theirs, err_msg=name, strict=True)


def test_integers_are_not_blamed_for_an_overflow():
    integers, kmeans = np.arange(200_000).reshape(-1, 2), KMeans(2)
    kmeans.cluster_centers_ = np.array([[1e200, 0], [0, 1e200]])
    ridge = ridge_with(np.array([1e308, 1e308]))
    for method in (kmeans.predict, kmeans.transform, kmeans.score, ridge.predict):
        with pytest.raises(ValueError, match="Check the scale of the parameters"):
            method(integers)


def test_booleans(make, X):
    assert_array_equal(locations(make(1).fit(X > 0)), locations(make(1).fit(1.0 * (X > 0))))


def test_booleans_whose_bytes_are_not_0_or_1(make, X):
    """Pillow's one-bit images are such arrays."""
    assert_acts_like(make, np.where(X > 0, 255, 0).astype(np.uint8).view(bool), 1.0 * (X > 0))


@pytest.mark.parametrize("marker", [None, pd.NA], ids=str)
def test_missing_values_in_columns_of_objects(marker, X):
    frame = pd.DataFrame(X, dtype=object)
    frame.iloc[::7, 1], X[::7, 1] = marker, np.nan
    assert_same_bits(*(plain_em(2, missing="marginalize").fit(rows) for rows in (frame, X)))


def test_polars_columns_of_nulls_and_of_booleans_with_nulls():
    mixture = Mixture([1], [[5, 6, 7]], [1], "spherical")
    frame = pl.DataFrame({"a": [1.5, None], "b": [None, None], "c": [None, True]})
    assert mixture.impute(frame).tolist() == [[1.5, 6, 7], [5, 6, 1]]


def test_weights_for_listed_datasets(make, X):
    frame = pd.DataFrame(np.ones((2, len(X))))
    with pytest.raises(TypeError, match="sample_weight is a frame"):
        fit_batch(make(2), [X, X], sample_weight=frame)
    batch = fit_batch(make(2), [X, X], sample_weight=np.array(3.0))
    assert_same_bits(batch[1], make(2).fit(X, sample_weight=3))


def test_memory_mapped_file(make, X, dtype, tmp_path):
    X = X.astype(dtype)
    np.save(tmp_path / "rows.npy", X)
    assert_acts_like(make, np.load(tmp_path / "rows.npy", mmap_mode="r"), X)


@pytest.mark.parametrize("form", [list, pd.Series, pl.Series, read_only, record_field, np.float32])
def test_forms_of_weights(make, form, X):
    weights = np.round(uneven_weights(len(X)))
    expected = make(3).fit(X, sample_weight=weights)
    assert_same_bits(make(3).fit(X, sample_weight=form(weights)), expected)


def test_one_weight_for_all_rows(make, X):
    expected = make(3).fit(X, sample_weight=np.full(len(X), 3.0))
    assert_same_bits(make(3).fit(X, sample_weight=3), expected)


def test_precision_is_kept(make, X, dtype):
    X = X.astype(dtype)
    model = make(3).fit(X)
    for name in ("weights_", "means_", "covariances_", "precisions_", "cluster_centers_"):
        assert not hasattr(model, name) or getattr(model, name).dtype == dtype
    for name in ("predict_proba", "score_samples", "transform"):
        assert not hasattr(model, name) or getattr(model, name)(X).dtype == dtype


def test_input_is_neither_modified_nor_shared(make, X):
    weights, start = uneven_weights(len(X)), X[:3].copy()
    model = make(3)
    model.set_params(**{"init" if "init" in model.get_params() else "means_init": start})
    arrays = (X, weights, start)
    originals = [array.copy() for array in arrays]
    model.fit(X, sample_weight=weights).score(X, sample_weight=weights)
    locations(model)[:] = 0
    for array, original in zip(arrays, originals, strict=True):
        assert_array_equal(array, original)


@pytest.mark.parametrize(
    "form", [Tensor, DLPackTensor, OTHER_TYPES["pandas, mixed"], OTHER_TYPES["polars, mixed"]]
)
def test_forms_for_the_bayesian_estimators(form, X):
    X = np.round(8 * X + 64)
    y = X[:, 0] + np.sin(X[:, 1])
    for make in (lambda: BayesianGaussianMixture(2, random_state=0), BayesianRidge):
        model, expected = make().fit(form(X), Tensor(y)), make().fit(X, y)
        assert_same_bits(model, expected, ignoring={"feature_names_in_"})
        assert_array_equal(model.predict(form(X)), expected.predict(X), strict=True)


@pytest.mark.parametrize("form", [Tensor, DLPackTensor])
def test_tensor_of_datasets(make, form, X):
    stack = X.reshape(2, -1, 4)
    assert_same_bits(fit_batch(make(2), form(stack))[1], make(2).fit(stack[1]))


def test_tensor_that_requires_gradients(make, X):
    with pytest.raises(TypeError, match=r"X is a tensor.*X\.detach\(\).*requires grad"):
        make(2).fit(TensorWithGradients(X))


@pytest.mark.usefixtures("instruction_set")
def test_64_bit_integers_are_rounded_as_numpy_rounds_them():
    rng = np.random.default_rng(0)
    values = rng.integers(-(2**63), 2**63, 5000) >> rng.integers(64, size=5000)
    values[:6] = [-(2**63), 2**63 - 1, 2**53 + 1, -(2**53) - 3, 2**32, -1]
    identity = BayesianRidge().fit([[0], [1], [2]], [0, 1, 2])
    identity.coef_, identity.intercept_ = np.ones(1), 0.0
    assert_array_equal(identity.predict(values[:, None]), values.astype(np.float64))
