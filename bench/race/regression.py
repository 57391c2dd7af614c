"""BayesianRidge: the whole fit, or a prediction."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import options as common
from .contest import Case, Job, Library, Outcome, Turn, repeated, repeats_for
from .data import Array

SHAPES = [(500, 10), (200_000, 100), (20_000, 1000), (500, 5000)]
CALLS = ("fit", "predict", "predict-std")
# scikit-learn's defaults, as numbers, so that both libraries take the same steps.
SETTINGS = {"tol": 1e-3, "max_iter": 300} | dict.fromkeys(
    ("alpha_1", "alpha_2", "lambda_1", "lambda_2"), 1e-6
)
TOLERANCES = {"float64": 1e-6, "float32": 1e-2}
# A model that only has to predict is fitted on no more rows than this.
TRAINING_ROWS = 2000


@dataclass(frozen=True)
class Problem:
    X: Array
    y: Array
    call: str

    @property
    def repeats(self) -> int:
        return repeats_for(self.call == "fit" and self.X.size <= 10_000)

    def trial(self) -> Problem:
        return replace(self, X=self.X[:20_000, :300], y=self.y[:20_000])


def estimator_turn(model: Any, problem: Problem) -> Turn:
    X, y = problem.X, problem.y
    if problem.call == "fit":
        return Turn(
            repeated(problem.repeats, model.fit, X, y),
            lambda fit: Outcome(problem.repeats, {"coefficients": fit.coef_}),
        )
    model.fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS])
    return_std = problem.call == "predict-std"
    model.predict(X[:1], return_std=return_std)  # Whatever is built once counts as fitting.
    return Turn(
        lambda: model.predict(X, return_std=return_std),
        lambda predictions: Outcome(1, {"predictions": np.asarray(predictions)}),
    )


def with_gmmfast(problem: Problem, threads: int) -> Turn:
    from gmmfast import BayesianRidge

    return estimator_turn(BayesianRidge(n_threads=threads, **SETTINGS), problem)


def with_sklearn(problem: Problem, threads: int) -> Turn:
    from sklearn.linear_model import BayesianRidge

    return estimator_turn(BayesianRidge(**SETTINGS), problem)


def cases(options: Namespace) -> Iterator[Case]:
    for n_samples, n_features in options.shape or SHAPES:
        rng = np.random.default_rng([options.seed, n_samples, n_features])
        X = rng.standard_normal((n_samples, n_features))
        y = X @ rng.standard_normal(n_features) / np.sqrt(n_features)
        y += 0.5 * rng.standard_normal(n_samples)
        for dtype in common.chosen_dtypes(options):
            name = f"{options.call}, {n_samples} × {n_features}, {dtype}"
            problem = Problem(X.astype(dtype), y.astype(dtype), options.call)
            yield Case(
                name, problem, problem.repeats, TOLERANCES[dtype], binding=dtype == "float64"
            )


def parse_shape(text: str) -> tuple[int, ...]:
    if text.count(",") != 1:
        raise ArgumentTypeError(f"expected N,D, got {text!r}")
    return tuple(map(common.positive, text.split(",")))


def shape_and_call(parser: ArgumentParser) -> None:
    add = parser.add_argument
    meaning = "in place of the standard shapes; may be repeated"
    add("--shape", type=parse_shape, action="append", metavar="N,D", help=meaning)
    add("--call", choices=CALLS, default="fit", help="(default: fit)")


JOB = Job(
    summary="BayesianRidge, with scikit-learn's default settings in both libraries.",
    unit="a call",
    libraries=[
        Library("gmmfast", "gmmfast", with_gmmfast),
        Library("sklearn", "sklearn", with_sklearn),
    ],
    cases=cases,
    options=[common.dtype("float64"), shape_and_call],
)
