"""Many small fits: one `fit_batch` call against a loop spread over all cores."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import mixture
from . import options as common
from .contest import Case, Job, Library, Outcome, Turn
from .data import Array, Shape, random_rows, synthetic
from .spread import MakeTask, spread

SKLEARN_DEFAULTS = {"tol": 1e-3, "reg_covar": 1e-6, "init_params": "kmeans", "max_iter": 100}
ITERATIONS = 10

MIXTURE_SHAPES = [Shape(200, 1, 2, "full"), Shape(500, 2, 3, "full"), Shape(2000, 4, 5, "full")]
SHAPES = {
    "whole-fit": MIXTURE_SHAPES,
    "given-start": MIXTURE_SHAPES,
    "weighted-kmeans": [Shape(4096, 1, 16, "blobs")],
}
# Only from a given start do the libraries take the same steps. Otherwise their random starts
# differ, and the mean objective is compared.
COMPARED = {"whole-fit": "lower_bound_", "given-start": "means_", "weighted-kmeans": "inertia_"}
TOLERANCE = {"whole-fit": 0.01, "given-start": 1e-3, "weighted-kmeans": 0.05}


@dataclass(frozen=True)
class Problem:
    task: str
    datasets: Array  # (B, N, D)
    means: Array  # (B, K, D): the given starts.
    weights: Array | None  # (B, N)
    covariance_type: str
    seed: int

    def trial(self) -> Problem:
        few = slice(64)
        weights = None if self.weights is None else self.weights[few]
        return replace(self, datasets=self.datasets[few], means=self.means[few], weights=weights)

    def given_start(self, index: int) -> mixture.Problem:
        X, means = self.datasets[index], self.means[index]
        return mixture.Problem(X, means, self.covariance_type, ITERATIONS)

    def arguments(self) -> dict[str, Any]:
        """For the estimator, all but a given start's means."""
        n_components = self.means.shape[1]
        if self.task == "given-start":
            return self.given_start(0).arguments()
        if self.task == "weighted-kmeans":
            return {"n_clusters": n_components, "random_state": self.seed}
        model = {"n_components": n_components, "covariance_type": self.covariance_type}
        return {**model, **SKLEARN_DEFAULTS, "random_state": self.seed}

    def pick(self, fitted: Any) -> Any:
        """What is compared, from one fit or stacked from a batch."""
        return getattr(fitted, COMPARED[self.task])

    def outcome(self, values: Any) -> Outcome:
        answer = np.array(values) if self.task == "given-start" else np.mean(values)
        return Outcome(len(values), {COMPARED[self.task]: answer})


def with_gmmfast(problem: Problem, threads: int) -> Turn:
    from gmmfast import GaussianMixture, KMeans, fit_batch

    estimator: Any = KMeans if problem.task == "weighted-kmeans" else GaussianMixture
    arguments = problem.arguments() | {"n_threads": threads}
    if problem.task == "given-start":
        arguments["means_init"] = problem.means
    return Turn(
        lambda: fit_batch(estimator(**arguments), problem.datasets, sample_weight=problem.weights),
        lambda batch: problem.outcome(problem.pick(batch)),
    )


def sklearn_task(problem: Problem) -> Callable[[int], Any]:
    from sklearn.cluster import KMeans
    from sklearn.mixture import GaussianMixture

    arguments = problem.arguments()

    def fit(index: int) -> Any:
        X = problem.datasets[index]
        if problem.weights is not None:
            return problem.pick(KMeans(**arguments).fit(X, sample_weight=problem.weights[index]))
        if problem.task == "given-start":
            arguments["means_init"] = problem.means[index]
        return problem.pick(GaussianMixture(**arguments).fit(X))

    return fit


def onedal_task(problem: Problem) -> Callable[[int], Any]:
    """A fit that has stopped improving ends early, and counts as a whole one.

    Much of so small a fit is the call itself, so scaling its time up would wrong oneDAL.
    """
    turns = [mixture.with_onedal(problem.given_start(i), 1) for i in range(len(problem.datasets))]
    return lambda index: turns[index].call().means


def loop_turn(make_task: MakeTask, problem: Problem, processes: int) -> Turn:
    call = spread(make_task, problem, len(problem.datasets), processes)
    return Turn(call, problem.outcome)


def with_sklearn(problem: Problem, threads: int) -> Turn:
    return loop_turn(sklearn_task, problem, threads)


def with_onedal(problem: Problem, threads: int) -> Turn:
    return loop_turn(onedal_task, problem, threads)


def onedal_accepts(problem: Problem) -> bool:
    return problem.task == "given-start" and problem.covariance_type in mixture.ONEDAL_STORAGE


def cases(options: Namespace) -> Iterator[Case]:
    count = options.models or 500 * options.threads
    for task in options.task or SHAPES:
        for shape in options.shape or SHAPES[task]:
            rng = np.random.default_rng(options.seed)
            datasets = np.stack([synthetic(shape, rng) for _ in range(count)])
            means = np.stack([random_rows(X, shape.n_components, rng) for X in datasets])
            is_kmeans = task == "weighted-kmeans"
            weights = rng.uniform(0.1, 2, datasets.shape[:2]) if is_kmeans else None
            for dtype in common.chosen_dtypes(options):
                rows, starts = datasets.astype(dtype), means.astype(dtype)
                row_weights = None if weights is None else weights.astype(dtype)
                problem = Problem(task, rows, starts, row_weights, shape.kind, options.seed)
                name = f"{task}: {count} of {shape}, {dtype}"
                yield Case(name, problem, count, TOLERANCE[task], binding=dtype == "float64")


def task_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--task",
        choices=list(SHAPES),
        action="append",
        help="a mixture with scikit-learn's default settings, ten EM iterations from given means, "
        "or a default KMeans with weights; may be repeated (default: all)",
    )


JOB = Job(
    summary="Many small models, against a loop with one process on each core.",
    unit="for 1,000 fits",
    libraries=[
        Library("gmmfast", "gmmfast", with_gmmfast),
        Library("sklearn", "sklearn", with_sklearn, spread=True),
        Library("onedal", "daal4py", with_onedal, onedal_accepts, spread=True),
    ],
    cases=cases,
    options=[
        common.dtype("float64"),
        common.shape(mixture.COVARIANCE_TYPES),
        task_option,
        common.count("--models", None, "in each batch (default: 500 for each thread)"),
    ],
    work_per_unit=1000,
)
