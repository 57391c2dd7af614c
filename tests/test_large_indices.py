"""Index arithmetic holds past 2**31 elements. The views here need little real memory."""

import mmap
import sys

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided, sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

from gmmfast import GaussianMixture, KMeans
from support import assert_same_bits, overlapping


@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files")
@pytest.mark.parametrize("far_axis", [0, 1], ids=["rows", "columns"])
def test_values_more_than_2_to_the_32_elements_apart(make, far_axis, tmp_path):
    X = overlapping(100, 4, 2, np.float32)
    strides = [X.itemsize] * 2
    strides[far_axis] *= 2**32 // (X.shape[far_axis] - 1) + 1
    with open(tmp_path / "sparse", "w+b") as file:
        file.truncate(strides[far_axis] * (X.shape[far_axis] - 1) + X.nbytes)
        mapped = mmap.mmap(file.fileno(), 0)
    (tmp_path / "sparse").unlink()
    mapped.madvise(mmap.MADV_RANDOM)  # No reading ahead through the holes.
    scattered = as_strided(np.frombuffer(mapped, X.dtype), X.shape, strides)
    scattered[:] = X
    model, expected = make(2).fit(scattered), make(2).fit(X)
    assert_same_bits(model, expected)
    assert_array_equal(model.predict(scattered), expected.predict(X))


N_FEATURES = 512
N_LATE = 2**14


@pytest.fixture(scope="module")
def windows():
    """Overlapping rows of ±1. Only those past element 2**31 are shifted, by 100."""
    values = np.ones(2**31 // N_FEATURES + N_LATE + 2 * N_FEATURES, np.float32)
    values[::2] = -1
    values[-N_LATE:] += 100
    rows = sliding_window_view(values, N_FEATURES)
    assert rows.size > 2**31
    return rows


def late_share(windows):
    """Rows that straddle the shift belong to whichever side holds most of them."""
    return (N_LATE - N_FEATURES / 2) / len(windows)


CENTRES = np.repeat([[0.0], [100.0]], N_FEATURES, axis=1)


def test_mixture_of_more_than_2_to_the_31_elements(windows):
    model = GaussianMixture(
        2,
        covariance_type="spherical",
        weights_init=[0.5, 0.5],
        means_init=CENTRES,
        precisions_init=[1, 1],
        tol=1e-3,
        reg_covar=0,
    ).fit(windows, callback=lambda *_: True)
    assert_allclose(model.weights_[1], late_share(windows), rtol=1e-3)
    assert_allclose(model.means_, CENTRES, atol=2)


def test_kmeans_of_more_than_2_to_the_31_elements(windows):
    model = KMeans(2, init=CENTRES, max_iter=1, tol=0).fit(windows)
    assert_allclose(model.labels_.mean(), late_share(windows), rtol=1e-3)
    assert model.labels_[-1000:].all()
    assert_allclose(model.cluster_centers_, CENTRES, atol=2)
