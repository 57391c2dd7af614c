"""Every call on a fitted estimator or batch, and short fits, across sizes and forms of input."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import given_models
from . import options as common
from .contest import Case, Job, Library, Outcome, Turn, repeated, repeats_for
from .data import Array, Shape, synthetic
from .given_models import SCALE
from .mixture import COVARIANCE_TYPES

ONE_ROW = Shape(1, 8, 8, "full")
SMALL = Shape(200, 3, 4, "full")
LONG = Shape(10_000_000, 1, 2, "full")
MIDDLING = Shape(100_000, 16, 8, "full")
WIDE = Shape(30_000, 200, 3, "diag")
WIDEST = Shape(5000, 1024, 2, "full")
OTHERS = (
    Shape(100_000, 40, 1, "tied"),
    Shape(20_000, 100, 64, "spherical"),
    Shape(8000, 4, 2048, "diag"),
)
SHAPES = (ONE_ROW, SMALL, LONG, MIDDLING, WIDE, WIDEST, *OTHERS)
# The shapes that each call is tried on.
CALLS = {
    **dict.fromkeys(("predict", "predict_proba", "score_samples", "sample", "fit"), SHAPES),
    **dict.fromkeys(("kmeans.predict", "kmeans.transform", "kmeans.fit"), SHAPES),
    **dict.fromkeys(("variational.predict", "variational.score"), (ONE_ROW, MIDDLING, WIDE)),
    **dict.fromkeys(("ridge.predict", "ridge.score"), (SMALL, LONG, MIDDLING, WIDE, WIDEST)),
    **dict.fromkeys(("batch.predict", "batch.score_samples", "batch.bic"), (MIDDLING,)),
}
FORMS = ("C", "Fortran", "strided", "integer", "frame")
# These shapes also come in float32, and these calls on them in every form.
VARIED_SHAPES = (MIDDLING, WIDE)
VARIED_CALLS = ("score_samples", "fit", "kmeans.predict", "kmeans.fit", "ridge.predict")
BATCH_ROWS = 500
TOLERANCES = {"float64": 1e-6, "float32": 1e-2}


@dataclass(frozen=True)
class Problem:
    owner: str
    method: str
    form: str
    X: Array
    means: Array
    covariance_type: str

    @property
    def repeats(self) -> int:
        return repeats_for(len(self.X) <= 1000)

    def trial(self) -> Problem:
        n_samples = max(min(len(self.X) // 4, 500_000), 2 * len(self.means))
        return replace(self, X=self.X[:n_samples])

    def rows(self) -> Any:
        if self.form == "frame":
            import pandas

            return pandas.DataFrame(self.X)
        if self.form == "strided":
            return self.X.repeat(2, axis=1)[:, ::2]
        if self.form == "integer":
            return self.X.astype(np.int64)
        return np.asfortranarray(self.X) if self.form == "Fortran" else self.X

    def arguments(self) -> tuple[Any, ...]:
        if self.method == "sample":
            return (len(self.X),)
        if self.owner == "batch":
            size = min(BATCH_ROWS, len(self.X))
            return (self.X[: len(self.X) // size * size].reshape(-1, size, self.X.shape[1]),)
        if (self.owner, self.method) == ("ridge", "score"):
            return self.rows(), self.X.sum(axis=1)
        return (self.rows(),)

    def model(self, package: str, **extra: Any) -> Any:
        make = getattr(given_models, "mixture" if self.owner == "batch" else self.owner)
        return make(package, self.means, self.covariance_type, **extra)


def turn(problem: Problem, method: Callable[..., Any]) -> Turn:
    def read(result: Any) -> Outcome:
        if problem.method == "sample":
            result = result[0].shape
        elif problem.method == "fit":
            result = result.inertia_ if problem.owner == "kmeans" else result.lower_bound_
        return Outcome(problem.repeats, {problem.method: np.atleast_1d(result)[:200]})

    return Turn(repeated(problem.repeats, method, *problem.arguments()), read)


def with_gmmfast(problem: Problem, threads: int) -> Turn:
    from gmmfast import fit_batch

    model = problem.model("gmmfast", n_threads=threads)
    if problem.owner == "batch":
        model = fit_batch(model.set_params(max_iter=0), *problem.arguments())
    return turn(problem, getattr(model, problem.method))


def with_sklearn(problem: Problem, threads: int) -> Turn:
    method = getattr(problem.model("sklearn"), problem.method)
    if problem.owner == "batch":
        return turn(problem, lambda datasets: [method(X) for X in datasets])
    return turn(problem, method)


def rows_and_means(shape: Shape, seed: int) -> tuple[Array, Array]:
    n, _, k, _ = shape
    rng = np.random.default_rng(seed)
    rows = np.rint(SCALE * synthetic(shape._replace(n_samples=n + k), rng))
    # Halfway to the centre, where they claim more than one row even in many dimensions.
    return rows[:n], rows[n:] / 2 + rng.uniform(size=rows[n:].shape)


def variants(call: str, shape: Shape, options: Namespace) -> Iterator[tuple[str, str]]:
    """The dtypes and forms of the rows."""
    is_varied = shape in VARIED_SHAPES
    for dtype in common.chosen_dtypes(options):
        if dtype == "float32" and not (is_varied or options.shape or options.dtype == dtype):
            continue
        takes_rows = call != "sample" and not call.startswith("batch")
        every_form = is_varied and dtype == "float64" and call in VARIED_CALLS
        forms = options.form or (FORMS if every_form else FORMS[:1])
        yield from ((dtype, form) for form in (forms if takes_rows else FORMS[:1]))


def cases(options: Namespace) -> Iterator[Case]:
    for shape in options.shape or SHAPES:
        X, means = rows_and_means(shape, options.seed)
        for call in options.call or CALLS:
            owner, _, method = call.rpartition(".")
            too_few_rows = method == "fit" and len(X) < 2 * len(means)
            if too_few_rows or not (options.shape or shape in CALLS[call]):
                continue
            for dtype, form in variants(call, shape, options):
                arrays = X.astype(dtype, copy=False), means.astype(dtype)
                problem = Problem(owner or "mixture", method, form, *arrays, shape.kind)
                # scikit-learn's full-covariance scores of integer rows differ from its own
                # scores of the same values as floats.
                binding = dtype == "float64" and form != "integer"
                name = f"{call}: {shape}, {form}, {dtype}"
                yield Case(name, problem, problem.repeats, TOLERANCES[dtype], binding)


def call_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--call", choices=list(CALLS), action="append", help="may be repeated")
    add("--form", choices=FORMS, action="append", help="likewise")


JOB = Job(
    summary="Predicting, scoring, sampling and three-iteration fits. A batch holds the rows as "
    f"datasets of {BATCH_ROWS}, and its peer is a loop.",
    unit="a call",
    libraries=[
        Library("gmmfast", "gmmfast", with_gmmfast),
        Library("sklearn", "sklearn", with_sklearn),
    ],
    cases=cases,
    options=[common.dtype(), common.shape(COVARIANCE_TYPES), call_options],
)
