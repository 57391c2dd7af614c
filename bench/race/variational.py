"""Variational iterations from a given start, with gmmfast's plain EM beside them."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import mixture
from . import options as common
from .contest import Case, Job, Library, Turn
from .data import Array, Shape, random_rows, synthetic

SHAPES = [
    Shape(200_000, 1, 10, "full"),
    Shape(50_000, 8, 16, "full"),
    Shape(30_000, 32, 16, "diag"),
]
REG_COVAR = 1e-6


@dataclass(frozen=True)
class Problem:
    """The start is an M-step from the labels. Both libraries have it inside the timed call."""

    X: Array
    labels: Array
    shape: Shape
    iterations: int

    def trial(self) -> Problem:
        return replace(self, iterations=1)

    def arguments(self) -> dict[str, Any]:
        return {
            "n_components": self.shape.n_components,
            "covariance_type": self.shape.kind,
            "reg_covar": REG_COVAR,
            "tol": 0.0,
            "max_iter": self.iterations,
        }


def gmmfast_turn(estimator: Any, problem: Problem, **arguments: Any) -> Turn:
    from gmmfast import Mixture

    def call() -> Any:
        start = Mixture.from_responsibilities(problem.X, problem.labels, problem.shape.kind)
        return estimator(init_params=start, **problem.arguments(), **arguments).fit(problem.X)

    return Turn(call, mixture.read_estimator)


def with_gmmfast(problem: Problem, threads: int) -> Turn:
    from gmmfast import BayesianGaussianMixture

    sklearn_priors = {"mean_precision_prior": None, "covariance_prior": None}
    return gmmfast_turn(BayesianGaussianMixture, problem, n_threads=threads, **sklearn_priors)


def with_plain_em(problem: Problem, threads: int) -> Turn:
    from gmmfast import GaussianMixture

    return gmmfast_turn(GaussianMixture, problem, n_threads=threads)


def with_sklearn(problem: Problem, threads: int) -> Turn:
    from sklearn.mixture import BayesianGaussianMixture

    responsibilities = np.eye(problem.shape.n_components, dtype=problem.X.dtype)[problem.labels]

    # scikit-learn has no public way to give this estimator a start.
    class FromLabels(BayesianGaussianMixture):  # type: ignore[misc]
        def _initialize_parameters(self, X: Array, *arguments: Any, **keywords: Any) -> None:
            self._initialize(X, responsibilities)

    return Turn(lambda: FromLabels(**problem.arguments()).fit(problem.X), mixture.read_estimator)


def cases(options: Namespace) -> Iterator[Case]:
    for shape in options.shape or SHAPES:
        rng = np.random.default_rng(options.seed)
        X = synthetic(shape, rng)
        rows = random_rows(X, shape.n_components, rng)
        means = mixture.redraw_starved(X, rows, shape.kind, options.seed)
        labels = np.argmin(0.5 * np.sum(means**2, axis=1) - X @ means.T, axis=1)
        for dtype in common.chosen_dtypes(options):
            problem = Problem(X.astype(dtype), labels, shape, options.iterations)
            # gmmfast's start lacks the ridge, which shows faintly in the answer.
            tolerance = max(mixture.TOLERANCE[dtype], 1e-4)
            binding = dtype == "float64"
            yield Case(f"{shape}, {dtype}", problem, options.iterations, tolerance, binding)


JOB = Job(
    summary="Variational Bayesian mixture from the same start.",
    unit="an iteration",
    libraries=[
        Library("gmmfast", "gmmfast", with_gmmfast),
        Library("sklearn", "sklearn", with_sklearn),
        Library("plain-em", "gmmfast", with_plain_em, rival=False),
    ],
    cases=cases,
    options=[
        common.dtype("float64"),
        common.shape(mixture.COVARIANCE_TYPES),
        common.count("--iterations", 100, "in each fit"),
    ],
)
