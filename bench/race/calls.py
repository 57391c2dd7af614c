"""Every call on a fitted model, and short fits, across sizes and forms of input."""

from __future__ import annotations

import importlib
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import options as common
from .contest import Case, Job, Library, Outcome, Turn
from .data import Array, Shape, synthetic
from .mixture import COVARIANCE_TYPES

MIXTURE_CALLS = ("predict", "predict_proba", "score_samples", "sample", "fit")
KMEANS_CALLS = ("kmeans.predict", "kmeans.transform", "kmeans.fit")
FORMS = ("C", "Fortran", "strided", "integer", "frame")
SHAPES = [
    Shape(1, 8, 8, "full"),
    Shape(200, 3, 4, "full"),
    Shape(2_000_000, 1, 2, "full"),
    Shape(100_000, 16, 8, "full"),
    Shape(100_000, 40, 1, "tied"),
    Shape(30_000, 200, 3, "diag"),
    Shape(20_000, 100, 64, "spherical"),
    Shape(5000, 1024, 2, "full"),
    Shape(8000, 4, 2048, "diag"),
]
# The forms other than C order are tried on these.
FORM_SHAPES = (SHAPES[3], SHAPES[5])
# Whole numbers at this scale, so that every form holds the same values.
SCALE = 1000
FIT_ITERATIONS = 3


@dataclass(frozen=True)
class Problem:
    call: str
    form: str
    X: Array
    means: Array
    covariance_type: str
    repeats: int

    def trial(self) -> Problem:
        return replace(self, X=self.X[: max(len(self.X) // 4, 2 * len(self.means))])

    def rows(self) -> Any:
        if self.form == "frame":
            import pandas

            return pandas.DataFrame(self.X)
        if self.form == "strided":
            return self.X.repeat(2, axis=1)[:, ::2]
        if self.form == "integer":
            return self.X.astype(np.int64)
        return np.asfortranarray(self.X) if self.form == "Fortran" else self.X

    def mixture(self, package: str, **extra: Any) -> Any:
        k, d = self.means.shape
        identity = np.eye(d) if self.covariance_type in ("full", "tied") else np.ones(d)
        by_type = {"tied": identity, "spherical": np.ones(k)}
        unit = by_type.get(self.covariance_type, np.stack([identity] * k))
        model = importlib.import_module(f"{package}.mixture").GaussianMixture(
            k,
            covariance_type=self.covariance_type,
            tol=0,
            reg_covar=SCALE,
            max_iter=FIT_ITERATIONS,
            init_params="random_from_data",
            weights_init=np.full(k, 1 / k),
            means_init=self.means,
            precisions_init=unit / SCALE**2,
            random_state=0,
            **extra,
        )
        model.weights_, model.means_ = model.weights_init, self.means
        model.covariances_, model.precisions_cholesky_ = unit * SCALE**2, unit / SCALE
        return model

    def kmeans(self, package: str, **extra: Any) -> Any:
        estimator = importlib.import_module(f"{package}.cluster").KMeans
        model = estimator(len(self.means), init=self.means, max_iter=FIT_ITERATIONS, tol=0, **extra)
        return model.fit(self.means.astype(self.X.dtype))


def turn(problem: Problem, package: str, **extra: Any) -> Turn:
    owner, _, name = problem.call.rpartition(".")
    method = getattr((problem.kmeans if owner else problem.mixture)(package, **extra), name)
    argument = len(problem.X) if name == "sample" else problem.rows()

    def call() -> Any:
        for _ in range(problem.repeats - 1):
            method(argument)
        return method(argument)

    def read(result: Any) -> Outcome:
        if name == "sample":
            return Outcome(problem.repeats, {"shape": result[0].shape})
        if name == "fit":
            result = result.inertia_ if owner else result.lower_bound_
        return Outcome(problem.repeats, {name: np.atleast_1d(result)[:200]})

    return Turn(call, read)


def with_gmmfast(problem: Problem, threads: int) -> Turn:
    return turn(problem, "gmmfast", n_threads=threads)


def with_sklearn(problem: Problem, threads: int) -> Turn:
    return turn(problem, "sklearn")


def cases(options: Namespace) -> Iterator[Case]:
    for shape in options.shape or SHAPES:
        n, _, k, kind = shape
        rng = np.random.default_rng(options.seed)
        rows = np.rint(SCALE * synthetic(shape._replace(n_samples=n + k), rng))
        # Halfway to the centre, where they claim more than one row even in many dimensions.
        means = rows[n:] / 2 + rng.uniform(size=rows[n:].shape)
        forms = options.form or (FORMS if shape in FORM_SHAPES else FORMS[:1])
        for dtype in common.chosen_dtypes(options):
            for call in options.call or MIXTURE_CALLS + KMEANS_CALLS:
                if call.endswith("fit") and n < 2 * k:
                    continue
                for form in FORMS[:1] if call == "sample" else forms:
                    repeats = 50 if n <= 1000 else 1
                    problem = Problem(call, form, rows[:n].astype(dtype), means, kind, repeats)
                    name = f"{call}: {shape}, {form}, {dtype}"
                    # scikit-learn's full-covariance scores of integer rows differ from its own
                    # scores of the same values as floats.
                    binding = dtype == "float64" and form != "integer"
                    yield Case(name, problem, repeats, 1e-6, binding)


def call_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--call", choices=MIXTURE_CALLS + KMEANS_CALLS, action="append", help="may be repeated")
    add("--form", choices=FORMS, action="append", help="likewise")


JOB = Job(
    summary="Predicting, scoring, sampling and three-iteration fits.",
    unit="a call",
    libraries=[
        Library("gmmfast", "gmmfast", with_gmmfast),
        Library("sklearn", "sklearn", with_sklearn),
    ],
    cases=cases,
    options=[common.dtype("float64"), common.shape(COVARIANCE_TYPES), call_options],
)
