"""The whole default KMeans fit, seeding included."""

from __future__ import annotations

import statistics
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from . import options as common
from .contest import Case, Job, Library, Outcome, Score, Turn
from .data import Array
from .kmeans import KINDS, datasets, inertia

# A default fit may take hundreds of iterations, and is repeated for each seed.
SHRINK = 10
# The libraries draw different seeds, and so find different local minima.
TOLERANCE = 0.05


@dataclass(frozen=True)
class Problem:
    X: Array
    n_clusters: int
    seeds: range

    def trial(self) -> Problem:
        return replace(self, seeds=self.seeds[:1])


def estimator_turn(estimator: Any, problem: Problem, **extra: Any) -> Turn:
    def call() -> list[Any]:
        return [
            estimator(problem.n_clusters, random_state=seed, **extra).fit(problem.X)
            for seed in problem.seeds
        ]

    def read(fits: list[Any]) -> Outcome:
        mean = statistics.fmean(inertia(problem.X, fit.cluster_centers_) for fit in fits)
        return Outcome(len(fits), {"inertia": mean}, score=mean)

    return Turn(call, read)


def with_gmmfast(problem: Problem, threads: int) -> Turn:
    from gmmfast import KMeans

    return estimator_turn(KMeans, problem, n_threads=threads)


def with_sklearn(problem: Problem, threads: int) -> Turn:
    from sklearn.cluster import KMeans

    return estimator_turn(KMeans, problem)


def cases(options: Namespace) -> Iterator[Case]:
    seeds = range(options.seed, options.seed + options.seeds)
    for name, X, centers in datasets(options, SHRINK):
        yield Case(name, Problem(X, len(centers), seeds), len(seeds), TOLERANCE, binding=True)


JOB = Job(
    summary="KMeans with its default settings, averaged over seeds.",
    unit="a fit",
    libraries=[
        Library("gmmfast", "gmmfast", with_gmmfast),
        Library("sklearn", "sklearn", with_sklearn),
    ],
    cases=cases,
    options=[
        common.dtype(),
        common.shape(KINDS),
        common.random_and_real,
        common.count("--seeds", 5, "fits in each turn"),
    ],
    turns=2,
    score=Score("inertia", "ratio"),
)
