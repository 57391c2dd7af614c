"""Default fits by either library, judged by the same NumPy code."""

import time
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..race.data import Array

SKLEARN_RIDGE = 1e-6


@dataclass(frozen=True)
class Fit:
    seconds: float
    score: float  # The mean log-likelihood.
    collapsed: bool
    still_to_gain: float = 0.0


def spacings(X: Array) -> Array:
    """The smallest gap between each column's distinct values; 0 for a constant column."""
    gaps = [np.diff(np.unique(column)) for column in X.T]
    return np.array([gap.min() if len(gap) else 0.0 for gap in gaps])


def dithered(X: Array) -> Array:
    widths = spacings(X)
    widths[widths == 0] = widths[widths > 0].min()
    return np.asarray(X + widths * np.random.default_rng(0).uniform(-0.5, 0.5, X.shape))


def timed(model: Any, X: Array, repeats: int) -> float:
    best = np.inf
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for _ in range(repeats):
            start = time.perf_counter()
            model.fit(X)
            best = min(best, time.perf_counter() - start)
            if best > 0.05:
                break
    return best


def with_sklearn(X: Array, n_components: int, seeds: range) -> list[Fit]:
    """At the better of one thread and all."""
    from sklearn.mixture import GaussianMixture
    from threadpoolctl import threadpool_limits

    def seconds_with(limit: int | None) -> float:
        with threadpool_limits(limit):
            return timed(GaussianMixture(n_components, random_state=0, max_iter=3), X, 2)

    rounding = spacings(X) ** 2 / 12
    fits = []
    with threadpool_limits(min((None, 1), key=seconds_with)):
        for seed in seeds:
            model = GaussianMixture(n_components, random_state=seed)
            seconds = timed(model, X, 3)
            own = model.covariances_ - SKLEARN_RIDGE * np.eye(X.shape[1])
            # The ridge also exceeds true variances of data in small units, so test the rank alone.
            scales = np.sqrt(np.diagonal(model.covariances_, axis1=1, axis2=2))
            thinnest = np.linalg.eigvalsh(own / scales[:, None] / scales[..., None]).min()
            spiked = (np.diagonal(own, axis1=1, axis2=2) < rounding).any()
            fits.append(Fit(seconds, model.score(X), bool(spiked or thinnest < 1e-9)))
    return fits


def with_gmmfast(X: Array, n_components: int, seeds: range, further: int) -> list[Fit]:
    from gmmfast import GaussianMixture

    fits = []
    for seed in seeds:
        model = GaussianMixture(n_components, random_state=seed)
        seconds = timed(model, X, 3)
        longer = GaussianMixture(n_components, init_params=model.mixture_, tol=0, max_iter=further)
        timed(longer, X, 1)
        score = model.score(X)
        fits.append(Fit(seconds, score, bool(model.degenerate_.any()), longer.score(X) - score))
    return fits
