"""The methods of Mixture, against scikit-learn's nearest call or plain SciPy and NumPy."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import options as common
from .calls import TOLERANCES
from .contest import Case, Job, Library, Outcome, Turn, repeated, repeats_for
from .data import Array, Shape, synthetic

SHAPES = [
    Shape(1, 8, 4, "full"),
    Shape(300_000, 1, 4, "full"),
    Shape(200_000, 2, 2, "full"),
    Shape(50_000, 16, 8, "full"),
    Shape(10_000, 128, 4, "full"),
]
METHODS = (
    "logpdf",
    "responsibilities",
    "squared_mahalanobis",
    "statistics",
    "from_responsibilities",
    "sample",
    "regress",
    "impute",
    "cdf",
    "ppf",
)
# Few patterns of missing values are the peer's best case.
COLUMNS_WITH_GAPS = 3


@dataclass(frozen=True)
class Problem:
    method: str
    X: Array
    means: Array
    covariances: Array

    @property
    def repeats(self) -> int:
        return repeats_for(len(self.X) <= 1000)

    def trial(self) -> Problem:
        return replace(self, X=self.X[: max(len(self.X) // 4, 1001)])

    def arguments(self) -> tuple[Any, ...]:
        X, rng = self.X, np.random.default_rng(0)
        n_samples, n_features = X.shape
        match self.method:
            case "from_responsibilities":
                return X, rng.dirichlet(np.ones(len(self.means)), n_samples).astype(X.dtype)
            case "sample":
                return (n_samples,)
            case "regress":
                return list(range(n_features // 2)), X[:, : n_features // 2].copy()
            case "impute":
                X = X.copy()
                some = X[:, 1 : 1 + COLUMNS_WITH_GAPS]
                some[rng.uniform(size=some.shape) < 0.3] = np.nan
            case "cdf":
                X = X[:, 0]
            case "ppf":
                X = rng.uniform(size=n_samples // 10 + 1)
        return (X,)


def turn(problem: Problem, kind: Any) -> Turn:
    weights = np.full(len(problem.means), 1 / len(problem.means), problem.X.dtype)
    method = getattr(kind(weights, problem.means, problem.covariances), problem.method)

    def read(result: Any) -> Outcome:
        if problem.method == "sample":
            result = result[0].shape
        elif problem.method == "statistics":
            result = result[1] if isinstance(result, tuple) else result.means
        elif problem.method == "from_responsibilities":
            result = result.covariances
        return Outcome(problem.repeats, {problem.method: np.asarray(result)[:200]})

    return Turn(repeated(problem.repeats, method, *problem.arguments()), read)


def with_gmmfast(problem: Problem, threads: int) -> Turn:
    from gmmfast import Mixture

    return turn(problem, Mixture)


def with_plain_code(problem: Problem, threads: int) -> Turn:
    from .plain_mixture import PlainMixture

    return turn(problem, PlainMixture)


def applies(method: str, shape: Shape) -> bool:
    if method in ("cdf", "ppf"):
        return shape.n_features == 1
    if method in ("regress", "impute"):
        return shape.n_features > 1
    return method not in ("statistics", "from_responsibilities") or shape.n_samples > 1


def cases(options: Namespace) -> Iterator[Case]:
    for shape in options.shape or SHAPES:
        n, d, k, _ = shape
        rng = np.random.default_rng(options.seed)
        rows = synthetic(shape._replace(n_samples=n + k), rng)
        roots = np.eye(d) + 0.3 * rng.standard_normal((k, d, d)) / np.sqrt(d)
        arrays = rows[:n], rows[n:] / 2, roots @ roots.swapaxes(1, 2)
        for dtype in common.chosen_dtypes(options):
            for method in options.call or METHODS:
                if applies(method, shape):
                    problem = Problem(method, *(array.astype(dtype) for array in arrays))
                    name = f"{method}: {shape}, {dtype}"
                    binding = dtype == "float64"
                    yield Case(name, problem, problem.repeats, TOLERANCES[dtype], binding)


def call_option(parser: ArgumentParser) -> None:
    parser.add_argument("--call", choices=METHODS, action="append", help="may be repeated")


JOB = Job(
    summary="The methods of Mixture, against scikit-learn's nearest call or plain SciPy and NumPy. "
    "ppf gets a tenth as many values.",
    unit="a call",
    libraries=[
        Library("gmmfast", "gmmfast", with_gmmfast),
        Library("plain", "sklearn", with_plain_code),
    ],
    cases=cases,
    options=[common.dtype("float64"), common.shape(["full"]), call_option],
)
