"""A frame's column names are kept by a fit, and checked afterwards."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from gmmfast import GaussianMixture, Mixture
from support import plain_em, plain_em_from

NAMES = ["a", "b", "c", "d"]


@pytest.fixture(params=["pandas", "polars"])
def frame(request, X):
    if request.param == "pandas":
        return lambda names: pd.DataFrame(X, columns=names)
    return lambda names: pl.DataFrame(X, names)


def test_kept_until_a_fit_without_them(make, frame, X):
    model = make(3).fit(frame(NAMES))
    assert_array_equal(model.feature_names_in_, np.array(NAMES, dtype=object), strict=True)
    assert not hasattr(model.fit(X), "feature_names_in_")


@pytest.mark.parametrize(
    ("names", "message"),
    [(NAMES[::-1], "same order"), (["a", "b", "c", "z"], r"(?s)unseen.*- z.*missing.*- d")],
)
def test_reordered_or_renamed(make, frame, names, message):
    model = make(3).fit(frame(NAMES))
    for method in (model.predict, model.score):
        with pytest.raises(ValueError, match=message):
            method(frame(names))


def test_names_on_one_side_only_warn_at_the_call(make, frame, X):
    with pytest.warns(UserWarning, match="does not have valid feature names") as caught:
        make(3).fit(frame(NAMES)).predict(X)
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(UserWarning, match="fitted without feature names"):
        make(3).fit(X).predict(frame(NAMES))


def test_names_of_mixed_types(make, X):
    with pytest.raises(TypeError, match="column names"):
        make(3).fit(pd.DataFrame(X, columns=["a", "b", 2, 3]))


def test_names_travel_with_the_mixture(frame, X):
    mixture = plain_em(3).fit(frame(NAMES)).mixture_
    assert mixture.feature_names == tuple(NAMES)
    assert list(GaussianMixture.from_mixture(mixture).feature_names_in_) == NAMES
    step = Mixture.from_responsibilities(frame(NAMES), mixture.responsibilities(X))
    assert step.feature_names == tuple(NAMES)
    for method in (mixture.logpdf, mixture.statistics, plain_em_from(mixture).fit):
        with pytest.raises(ValueError, match="same order"):
            method(frame(NAMES[::-1]))


def test_one_reordered_row_of_a_frame_is_refused(X):
    frame = pd.DataFrame(X, columns=NAMES)
    mixture = plain_em(3).fit(frame).mixture_
    assert mixture.logpdf(frame.iloc[0]) == mixture.logpdf(X[0])
    with pytest.raises(ValueError, match="same order"):
        mixture.logpdf(frame.iloc[0][::-1])
