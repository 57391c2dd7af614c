"""Choosing K by BIC: one `select` call against a loop spread over all cores."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import options as common
from .batch import SKLEARN_DEFAULTS
from .contest import Case, Job, Library, Outcome, Score, Turn
from .data import Array, Shape, synthetic
from .mixture import COVARIANCE_TYPES
from .spread import spread

SHAPE = Shape(5000, 10, 50, "full")  # K is the largest candidate.
TRUE_COMPONENTS = 8
# On the lowest BIC. The libraries draw different starts.
TOLERANCE = 0.01


@dataclass(frozen=True)
class Problem:
    X: Array
    max_components: int
    covariance_type: str
    seed: int

    def trial(self) -> Problem:
        return replace(self, max_components=min(4, self.max_components))


def outcome(lowest_bic: float) -> Outcome:
    return Outcome(1, {"lowest BIC": lowest_bic}, score=float(lowest_bic))


def with_gmmfast(problem: Problem, threads: int) -> Turn:
    from gmmfast import select

    arguments: dict[str, Any] = {
        "n_components": range(1, problem.max_components + 1),
        "covariance_types": (problem.covariance_type,),
        "criterion": "bic",
        "allow_degenerate": True,  # As the loop does.
        "random_state": problem.seed,
        "n_threads": threads,
        **SKLEARN_DEFAULTS,
    }
    return Turn(
        lambda: select(problem.X, **arguments),
        lambda selection: outcome(selection.best_.bic(problem.X)),
    )


def sklearn_task(problem: Problem) -> Callable[[int], Any]:
    from sklearn.mixture import GaussianMixture

    def bic(index: int) -> Any:
        model = GaussianMixture(
            problem.max_components - index,  # Longest first, so that the cores finish together.
            covariance_type=problem.covariance_type,
            random_state=problem.seed,
            **SKLEARN_DEFAULTS,
        )
        return model.fit(problem.X).bic(problem.X)

    return bic


def with_sklearn(problem: Problem, threads: int) -> Turn:
    call = spread(sklearn_task, problem, problem.max_components, threads)
    return Turn(call, lambda bics: outcome(min(bics)))


def cases(options: Namespace) -> Iterator[Case]:
    for shape in options.shape or [SHAPE]:
        source = shape._replace(n_components=min(TRUE_COMPONENTS, shape.n_components))
        X = synthetic(source, np.random.default_rng(options.seed))
        for dtype in common.chosen_dtypes(options):
            problem = Problem(X.astype(dtype), shape.n_components, shape.kind, options.seed)
            name = f"{str(shape).replace('K = ', 'K = 1..')}, {dtype}"
            yield Case(name, problem, 1, TOLERANCE, binding=dtype == "float64")


JOB = Job(
    summary="A BIC sweep over K, against a loop with one process on each core.",
    unit="a sweep",
    libraries=[
        Library("gmmfast", "gmmfast", with_gmmfast),
        Library("sklearn", "sklearn", with_sklearn, spread=True),
    ],
    cases=cases,
    options=[common.dtype("float64"), common.shape(COVARIANCE_TYPES)],
    score=Score("lowest BIC", "ratio"),
)
