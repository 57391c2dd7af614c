"""EM iterations from a given start."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import options as common
from .contest import Case, Job, Library, Outcome, Turn, repeated
from .data import Array, Budget, Shape, chosen_data, random_rows

COVARIANCE_TYPES = ("full", "tied", "diag", "spherical")
ONEDAL_STORAGE = {"full": "full", "diag": "diagonal"}

DENSE_SIZES = [
    (1_000_000, 1, 8),
    (1_000_000, 2, 8),
    (300_000, 8, 16),
    (100_000, 16, 32),
    (50_000, 64, 16),
    (20_000, 256, 8),
]
DIAGONAL_SIZES = [(100_000, 48, 256), (100_000, 128, 32)]
DENSE_REAL = [("pixels", 16), ("diamonds", 12), ("patches", 16)]
DIAGONAL_REAL = [("patches", 64), ("mnist-pca", 10)]

# oneDAL adds no ridge to a sound covariance, so the others get one too small to show.
REG_COVAR = 1e-10
TOLERANCE = {"float64": 1e-5, "float32": 1e-2}


@dataclass(frozen=True)
class Problem:
    """The start is the given means, equal weights and identity covariances."""

    X: Array
    means: Array
    covariance_type: str
    iterations: int
    repeats: int = 1  # Fits in a turn.

    def trial(self) -> Problem:
        return replace(self, iterations=1)

    def turn(self, fit: Callable[[], Any], read: Callable[[Any], Outcome]) -> Turn:
        def read_all(result: Any) -> Outcome:
            last = read(result)
            return replace(last, work=last.work * self.repeats)

        return Turn(repeated(self.repeats, fit), read_all)

    def weights(self) -> Array:
        return np.full(len(self.means), 1 / len(self.means))

    def identities(self) -> Array:
        n_components, n_features = self.means.shape
        if self.covariance_type == "full":
            return np.tile(np.eye(n_features, dtype=self.X.dtype), (n_components, 1, 1))
        if self.covariance_type == "tied":
            return np.eye(n_features, dtype=self.X.dtype)
        is_diag = self.covariance_type == "diag"
        return np.ones(self.means.shape if is_diag else n_components, dtype=self.X.dtype)

    def arguments(self) -> dict[str, Any]:
        """For a GaussianMixture, gmmfast's or scikit-learn's."""
        return {
            "n_components": len(self.means),
            "covariance_type": self.covariance_type,
            "weights_init": self.weights(),
            "means_init": self.means,
            "precisions_init": self.identities(),
            "reg_covar": REG_COVAR,
            "tol": 0.0,
            "max_iter": self.iterations,
        }


def outcome(iterations: int, weights: Array, means: Array, covariances: Array) -> Outcome:
    return Outcome(iterations, {"weights": weights, "means": means, "covariances": covariances})


def read_estimator(fitted: Any) -> Outcome:
    return outcome(fitted.n_iter_, fitted.weights_, fitted.means_, fitted.covariances_)


def with_gmmfast(problem: Problem, threads: int) -> Turn:
    from gmmfast import GaussianMixture

    arguments = problem.arguments() | {"n_threads": threads}
    return problem.turn(lambda: GaussianMixture(**arguments).fit(problem.X), read_estimator)


def with_sklearn(problem: Problem, threads: int) -> Turn:
    from sklearn.mixture import GaussianMixture

    arguments = problem.arguments()
    return problem.turn(lambda: GaussianMixture(**arguments).fit(problem.X), read_estimator)


def with_onedal(problem: Problem, threads: int) -> Turn:
    import daal4py

    daal4py.daalinit(threads)
    weights = problem.weights().astype(problem.X.dtype)[None, :]
    covariances = [np.atleast_2d(covariance) for covariance in problem.identities()]
    settings = {
        "fptype": "float" if problem.X.dtype == np.float32 else "double",
        "maxIterations": problem.iterations,
        "accuracyThreshold": 0.0,
        "covarianceStorage": ONEDAL_STORAGE[problem.covariance_type],
    }

    def call() -> Any:
        algorithm = daal4py.em_gmm(len(problem.means), **settings)
        return algorithm.compute(problem.X, weights, problem.means, covariances)

    def read(result: Any) -> Outcome:
        # Even a threshold of 0 stops it once rounding keeps the likelihood from rising.
        iterations = int(result.nIterations.item())
        arrays = map(np.array, (result.weights, result.means, result.covariances))
        return outcome(iterations, *arrays)

    return problem.turn(call, read)


def is_dense(covariance_type: str) -> bool:
    return covariance_type in ("full", "tied")


def affordable_pairs(n_features: int, covariance_type: str) -> float:
    """A rough model of oneDAL's cost for a row and a component, aimed at 40 ms an iteration."""
    nanoseconds = 2.5 + 0.4 * n_features + 0.035 * n_features**2 * is_dense(covariance_type)
    return 40e6 / nanoseconds


def ample_rows(n_features: int, covariance_type: str) -> int:
    return 200 + 12 * n_features * is_dense(covariance_type)


def redraw_starved(X: Array, means: Array, covariance_type: str, seed: int) -> Array:
    """Swap each starting row that is the nearest to too few rows for another random row.

    With many features, random rows share the data out very unevenly. A component left with fewer
    rows than features has a singular covariance, at which oneDAL gives up.
    """
    rng = np.random.default_rng([seed, 1])
    sample = X[:: 1 + len(X) // 50_000]
    needed = 4 * X.shape[1] if is_dense(covariance_type) else 25
    needed_share = min(needed / len(X), 1 / (3 * len(means)))
    means = means.copy()
    for _ in range(200):
        nearest = np.argmin(0.5 * np.sum(means**2, axis=1) - sample @ means.T, axis=1)
        starved = np.bincount(nearest, minlength=len(means)) < needed_share * len(sample)
        if not starved.any():
            break
        means[starved] = random_rows(X, int(starved.sum()), rng)
    return means


def cases(options: Namespace) -> Iterator[Case]:
    kinds = options.covariance or ["full", "diag"]
    standard, real = [], []
    for kind in kinds:
        sizes, named = (
            (DENSE_SIZES, DENSE_REAL) if is_dense(kind) else (DIAGONAL_SIZES, DIAGONAL_REAL)
        )
        standard += [Shape(*size, kind) for size in sizes]
        real += [(name, n_components, kind) for name, n_components in named]
    budget = Budget(affordable_pairs, ample_rows)
    for name, shape, X, rows in chosen_data(options, standard, kinds, budget, real):
        means = redraw_starved(X, rows, shape.kind, options.seed)
        for dtype in common.chosen_dtypes(options):
            problem = Problem(
                X.astype(dtype),
                means.astype(dtype),
                shape.kind,
                options.iterations,
                options.repeats,
            )
            # In float32 the peers' own rounding is too coarse to hold gmmfast to.
            binding = dtype == "float64"
            yield Case(
                f"{name}, {dtype}",
                problem,
                options.iterations * options.repeats,
                TOLERANCE[dtype],
                binding,
            )


def covariance_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--covariance",
        choices=COVARIANCE_TYPES,
        action="append",
        help="type for the standard, random and real shapes; may be repeated (default: full and "
        "diag); tied runs on full's shapes and spherical on diag's",
    )


JOB = Job(
    summary="Gaussian mixture EM from the same start.",
    unit="an iteration",
    libraries=[
        Library("gmmfast", "gmmfast", with_gmmfast),
        Library("sklearn", "sklearn", with_sklearn),
        Library("onedal", "daal4py", with_onedal, lambda p: p.covariance_type in ONEDAL_STORAGE),
    ],
    cases=cases,
    options=[
        common.dtype(),
        common.shape(COVARIANCE_TYPES),
        common.random_and_real,
        covariance_option,
        common.count("--iterations", 10, "in each fit"),
        common.count("--repeats", 1, "fits in a turn; a single small one meets cold caches"),
    ],
)
