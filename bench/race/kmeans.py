"""Lloyd iterations from given centres."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import options as common
from .contest import Case, Job, Library, Outcome, Turn
from .data import Array, Budget, Shape, chosen_data

ITERATIONS = 20
KINDS = ("blobs", "lowrank")
SHAPES = [
    Shape(1_000_000, 3, 16, "blobs"),
    Shape(500_000, 3, 256, "blobs"),
    Shape(500_000, 16, 64, "blobs"),
    Shape(100_000, 128, 256, "blobs"),
    Shape(30_000, 768, 128, "lowrank"),
]
REAL = [
    ("pixels", 64, "real"),
    ("diamonds", 32, "real"),
    ("patches", 256, "real"),
    ("mnist", 50, "real"),
]
TOLERANCE = {"float64": 1e-9, "float32": 1e-3}


@dataclass(frozen=True)
class Problem:
    X: Array
    centers: Array
    iterations: int

    def trial(self) -> Problem:
        return replace(self, iterations=3)

    def outcome(self, iterations: int, centers: Array) -> Outcome:
        answer: dict[str, Any] = {"inertia": inertia(self.X, centers)}
        # In float32 a near tie goes either way, and the centres drift apart from there.
        if self.X.dtype == np.float64:
            answer["centers"] = centers
        return Outcome(iterations, answer)


def inertia(X: Array, centers: Array, block: int = 2048) -> float:
    """The same float64 measure for every library, whatever each reports."""
    centers = centers.astype(np.float64)
    half_norms = 0.5 * np.sum(centers**2, axis=1)
    total = 0.0
    for first in range(0, len(X), block):
        rows = X[first : first + block].astype(np.float64)
        labels = np.argmin(half_norms - rows @ centers.T, axis=1)
        total += float(np.sum((rows - centers[labels]) ** 2))
    return total


def estimator_turn(estimator: Any, problem: Problem, **extra: Any) -> Turn:
    arguments = {"init": problem.centers, "n_init": 1, "tol": 0.0, "max_iter": problem.iterations}
    return Turn(
        lambda: estimator(len(problem.centers), **arguments, **extra).fit(problem.X),
        lambda fitted: problem.outcome(fitted.n_iter_, fitted.cluster_centers_),
    )


def with_gmmfast(problem: Problem, threads: int) -> Turn:
    from gmmfast import KMeans

    return estimator_turn(KMeans, problem, n_threads=threads)


def with_sklearn(problem: Problem, threads: int) -> Turn:
    from sklearn.cluster import KMeans

    return estimator_turn(KMeans, problem)


def with_sklearnex(problem: Problem, threads: int) -> Turn:
    import daal4py
    from sklearnex.cluster import KMeans

    daal4py.daalinit(threads)
    return estimator_turn(KMeans, problem)


def with_faiss(problem: Problem, threads: int) -> Turn:
    """Like SuperKMeans, it returns no labels, which spares it the others' last pass."""
    import faiss

    n_clusters, n_features = problem.centers.shape

    def call() -> Any:
        model = faiss.Kmeans(
            n_features,
            n_clusters,
            niter=problem.iterations,
            min_points_per_centroid=1,
            max_points_per_centroid=len(problem.X),  # Or it trains on a sample.
        )
        model.train(problem.X, init_centroids=problem.centers)
        return model

    return Turn(call, lambda model: problem.outcome(len(model.obj), model.centroids))


def with_superkmeans(problem: Problem, threads: int) -> Turn:
    """It cannot be given centres, and draws K random rows of its own.

    That is the same kind of start and the same work, so its time stands, but its inertia can only
    be checked loosely.
    """
    from superkmeans import SuperKMeans

    def call() -> Any:
        model = SuperKMeans(
            *problem.centers.shape,
            hierarchical=False,
            iters=problem.iterations,
            early_termination=False,
            sampling_fraction=1.0,
            max_points_per_cluster=len(problem.X),
            n_threads=threads,
        )
        centers = model.train(problem.X)
        return len(model.iteration_stats), centers

    return Turn(call, lambda result: problem.outcome(*result))


def is_float32(problem: Problem) -> bool:
    return bool(problem.X.dtype == np.float32)


def datasets(options: Namespace, shrink: int = 1) -> Iterator[tuple[str, Array, Array]]:
    """(name, rows, centres) in each precision. Standard and random shapes get N / `shrink` rows."""
    standard = [shape._replace(n_samples=shape.n_samples // shrink) for shape in SHAPES]
    budget = Budget(
        # A rough model of the fastest peer's cost, aimed at 20 ms an iteration.
        pairs=lambda n_features, kind: 20e6 / shrink / (0.6 + 0.02 * n_features),
        rows_per_component=lambda n_features, kind: max(20, 100 // shrink),
    )
    for name, _, X, centers in chosen_data(options, standard, ["blobs"], budget, REAL):
        for dtype in common.chosen_dtypes(options):
            yield f"{name}, {dtype}", X.astype(dtype), centers.astype(dtype)


def cases(options: Namespace) -> Iterator[Case]:
    for name, X, centers in datasets(options):
        problem = Problem(X, centers, ITERATIONS)
        yield Case(name, problem, ITERATIONS, TOLERANCE[X.dtype.name], not is_float32(problem))


JOB = Job(
    summary="Lloyd's k-means from the same centres.",
    unit=f"for {ITERATIONS} iterations",
    libraries=[
        Library("gmmfast", "gmmfast", with_gmmfast),
        Library("sklearn", "sklearn", with_sklearn),
        Library("sklearnex", "sklearnex", with_sklearnex),
        Library("faiss", "faiss", with_faiss, is_float32),
        Library("superkmeans", "superkmeans", with_superkmeans, is_float32, min_tolerance=0.1),
    ],
    cases=cases,
    options=[common.dtype(), common.shape(KINDS), common.random_and_real],
    work_per_unit=ITERATIONS,
)
