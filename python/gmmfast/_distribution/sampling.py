"""Random draws from a mixture."""

import contextlib

import numpy as np

from .. import _native
from .._common import options
from .._common.arrays import as_finite
from .._common.parameters import Layout, shaped
from .._types import Doubles, Floats, Integers, RandomSource

# Rounding to float32 can push an eigenvalue below 0, but never by this share of the largest.
_ROUNDING = 1e-4


def draw(
    covariance_type: str,
    weights: Floats,
    means: Floats,
    covariances: Floats,
    n_samples: int,
    random_state: RandomSource,
    *,
    shuffle: bool,
    n_threads: int = 0,
) -> tuple[Doubles, Integers]:
    """Return rows and their components; grouped by component unless `shuffle` is set."""
    # Only an estimator's attributes can be invalid here, so the messages name those.
    weights, means = as_finite(weights, "weights_"), as_finite(means, "means_")
    if weights.min() < 0 or weights.max() == 0:
        raise ValueError(f"weights_ must not be negative or all zero, but is {weights}.")
    layout = Layout(covariance_type, *means.shape)
    roots = _roots(layout, shaped(covariances, "covariances_", layout.covariances_shape), n_threads)

    seed = options.seed(random_state)
    if shuffle:
        return _native.core.draw_mixed_rows(
            covariance_type, weights, means, roots, n_samples, seed, n_threads
        )
    generator = np.random.default_rng(seed)
    counts = generator.multinomial(n_samples, weights / weights.sum())
    seed = options.seed(generator)
    rows = _native.core.draw_rows(covariance_type, means, roots, counts, seed, n_threads)
    return rows, np.repeat(np.arange(len(counts), dtype=np.int64), counts)


def _roots(layout: Layout, covariances: Doubles, n_threads: int) -> Doubles:
    """Return upper triangular R with RᵀR = covariance, even if rounding has left it singular."""
    with contextlib.suppress(ValueError):
        return _native.core.roots_from_covariances(*layout, covariances, n_threads)
    has_matrices = layout.covariance_type in ("full", "tied")
    variances = np.diagonal(covariances, axis1=-2, axis2=-1) if has_matrices else covariances
    if variances.min() <= 0:
        raise ValueError(f"covariances_ must have positive variances, but has {variances.min()}.")
    # Working on the correlations keeps columns of very different scales accurate.
    scales = np.sqrt(variances)[..., None, :]
    values, vectors = np.linalg.eigh(covariances / scales / scales.swapaxes(-1, -2))
    if (values[..., 0] < -_ROUNDING * values[..., -1]).any():
        raise ValueError("covariances_ has a matrix that is not positive definite.")
    roots = np.sqrt(values.clip(0))[..., None] * vectors.swapaxes(-1, -2) * scales
    return np.asarray(np.linalg.qr(roots, mode="r"), dtype=np.float64)
