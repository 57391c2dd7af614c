"""Random draws from a mixture."""

import numpy as np

from . import _options
from ._types import Doubles, Floats, Integers, RandomSource


def draw(
    covariance_type: str,
    weights: Floats,
    means: Floats,
    covariances: Floats,
    n_samples: int,
    random_state: RandomSource,
    *,
    shuffle: bool,
) -> tuple[Doubles, Integers]:
    """Return rows and their components; grouped by component unless `shuffle` is set."""
    generator = np.random.default_rng(_options.seed(random_state))
    probabilities = np.asarray(weights, dtype=np.float64)
    counts = generator.multinomial(n_samples, probabilities / probabilities.sum())
    rows = generator.standard_normal((n_samples, means.shape[1]))
    has_matrices = covariance_type in ("full", "tied")
    variances = np.asarray(covariances, dtype=np.float64)
    roots = _matrix_roots(variances) if has_matrices else np.sqrt(variances)
    for k, part in enumerate(np.split(rows, np.cumsum(counts)[:-1])):
        root = roots if covariance_type == "tied" else roots[k]
        part[:] = (part @ root if has_matrices else part * root) + means[k]
    labels = np.repeat(np.arange(len(counts), dtype=np.int64), counts)
    if not shuffle:
        return rows, labels
    order = generator.permutation(n_samples)
    return rows[order], labels[order]


def _matrix_roots(covariances: Doubles) -> Doubles:
    """Return R with RᵀR = covariance. Unlike Cholesky, this survives rounding to float32."""
    # Working on the correlations keeps columns of very different scales accurate.
    scales = np.sqrt(np.diagonal(covariances, axis1=-2, axis2=-1))[..., None, :]
    values, vectors = np.linalg.eigh(covariances / scales / scales.swapaxes(-1, -2))
    roots: Doubles = np.sqrt(values.clip(0))[..., None] * vectors.swapaxes(-1, -2) * scales
    return roots
