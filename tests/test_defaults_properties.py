"""On awkward data, the automatic settings give a valid model or a clear error."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from gmmfast import BayesianGaussianMixture, GaussianMixture, Mixture
from support import fit_unfinished

TROUBLES = ["ties", "outlier", "scales", "offset", "constant", "copy", "repeats", "binary"]


def awkward(n_samples, n_features, troubles, dtype, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_samples, n_features)) + 4 * rng.integers(3, size=(n_samples, 1))
    if "ties" in troubles:
        X = np.round(X)
    if "binary" in troubles:
        X[:, 0] = rng.integers(2, size=n_samples)
    if "repeats" in troubles:
        X[: n_samples // 2] = X[0]
    if "outlier" in troubles:
        X[-1] += 10 ** rng.uniform(2, 7)
    if "offset" in troubles:
        X += 10 ** rng.uniform(2, 6)
    if "scales" in troubles:
        X *= 10 ** rng.uniform(-6, 6, n_features)
    if "copy" in troubles:
        X[:, -1] = X[:, 0]
    if "constant" in troubles:
        X[:, n_features // 2] = 0.1
    return X.astype(dtype)


@pytest.mark.parametrize("estimator", [GaussianMixture, BayesianGaussianMixture])
@example(600, 1, 4, {"binary"}, "tied", np.float32, 955)
@example(12, 2, 6, {"copy", "binary", "offset"}, "tied", np.float64, 524)
@example(5, 2, 5, {"offset", "repeats"}, "spherical", np.float32, 965)
@example(12, 9, 3, {"outlier"}, "tied", np.float32, 671)
@example(150, 9, 4, {"ties", "outlier"}, "full", np.float32, 167)
@given(
    st.sampled_from([1, 2, 3, 5, 12, 40, 150]),
    st.sampled_from([1, 2, 3, 9]),
    st.integers(1, 5),
    st.sets(st.sampled_from(TROUBLES), max_size=3),
    st.sampled_from(["full", "tied", "diag", "spherical"]),
    st.sampled_from([np.float64, np.float32]),
    st.integers(0, 1000),
)
def test_valid_model_or_clear_error(
    estimator, n_samples, n_features, n_components, troubles, kind, precision, seed
):
    X = awkward(n_samples, n_features, troubles, precision, seed)
    model = estimator(n_components, covariance_type=kind, random_state=seed)
    if n_components > n_samples:
        with pytest.raises(ValueError, match="n_components"):
            model.fit(X)
        return
    fit_unfinished(model, X)
    Mixture(model.weights_, model.means_, model.covariances_, kind)  # Validates them.
    assert np.isfinite(model.score_samples(X)).all()
    assert_allclose(model.predict_proba(X).sum(axis=1), 1, rtol=1e-5)
    assert model.converged_
    noise = (1e-9 if precision == np.float64 else 1e-5) * (1 + abs(model.lower_bound_))
    assert np.diff(model.lower_bounds_).min(initial=0) >= -noise
