"""What missing values add to the cost of one EM iteration.

python -m bench.missing [--rows N --features D --components K --share S --threads T]
"""

import argparse
import time
import warnings

import numpy as np

import gmmfast


def overlapping_rows(n: int, d: int, k: int, rng: np.random.Generator) -> np.ndarray:
    rows, labels = rng.standard_normal((n, d)), rng.integers(k, size=n)
    for group in range(k):
        mixing = np.eye(d) + 0.3 * rng.standard_normal((d, d)) / np.sqrt(d)
        mean = rng.standard_normal(d) * 3 * (1 + 2 / d) / np.sqrt(d)
        rows[labels == group] = rows[labels == group] @ mixing + mean
    return rows


def timed_fit(model: gmmfast.GaussianMixture, X: np.ndarray) -> tuple[float, float]:
    """Return the median milliseconds of an iteration, and those of the whole fit."""
    stamps: list[float] = []
    start = time.perf_counter()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", gmmfast.ConvergenceWarning)
        model.fit(X, callback=lambda *_: stamps.append(time.perf_counter()))
    whole = time.perf_counter() - start
    assert np.diff(model.lower_bounds_).min() > -1e-4, "the likelihood fell"
    return 1e3 * float(np.median(np.diff(stamps))), 1e3 * whole


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--features", type=int, default=8)
    parser.add_argument("--components", type=int, default=16)
    parser.add_argument("--share", type=float, default=0.1, help="of entries that are missing")
    parser.add_argument("--types", nargs="+", default=["full", "tied", "diag", "spherical"])
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()

    rng, k, d = np.random.default_rng(0), options.components, options.features
    X = overlapping_rows(options.rows, d, k, rng)
    gappy = np.where(rng.random(X.shape) < options.share, np.nan, X)
    identities = {
        "full": np.tile(np.eye(d), (k, 1, 1)),
        "tied": np.eye(d),
        "diag": np.ones((k, d)),
        "spherical": np.ones(k),
    }
    print(f"{len(X)} x {d}, K = {k}, {options.share:.0%} missing; milliseconds, best of 3")
    print("covariance dtype    complete  missing  ratio  set-up")
    for kind in options.types:
        model = gmmfast.GaussianMixture(
            k,
            covariance_type=kind,
            init_params=gmmfast.Mixture(np.full(k, 1 / k), X[:k], identities[kind], kind),
            tol=0,
            reg_covar=1e-6,
            max_iter=options.steps,
            missing="marginalize",
            n_threads=options.threads,
        )
        for dtype in ("float64", "float32"):
            both = X.astype(dtype), gappy.astype(dtype)
            turns = [[timed_fit(model, rows) for rows in both] for _ in range(3)]
            (complete, _), (missing, whole) = np.min(turns, axis=0)
            print(
                f"{kind:10} {dtype:8} {complete:8.2f} {missing:8.2f} {missing / complete:6.1f} "
                f"{whole - options.steps * missing:7.1f}"
            )


if __name__ == "__main__":
    main()
