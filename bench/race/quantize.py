"""Colour quantisation of photographs."""

from __future__ import annotations

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import options as common
from .contest import Case, Job, Library, Outcome, Score, Turn
from .data import Array, photograph

PHOTOGRAPHS = ("china", "flower", "astronaut", "coffee", "chelsea")
COLOR_COUNTS = (16, 256)
# On the mean squared error: about 0.4 dB, well above the spread between seeds.
TOLERANCE = 0.1


@dataclass(frozen=True)
class Problem:
    image: Array
    n_colors: int
    seed: int

    def trial(self) -> Problem:
        return replace(self, image=self.image[::3, ::3].copy())

    def outcome(self, restored: Array) -> Outcome:
        """Scores the 8-bit picture that a viewer would get."""
        pixels = restored.reshape(-1, 3).astype(np.int64)
        n_colors = len(np.unique(pixels @ [1 << 16, 1 << 8, 1]))
        if n_colors > self.n_colors:
            raise ValueError(f"{n_colors} colours in place of {self.n_colors}")
        error = float(np.mean((pixels - self.image.reshape(-1, 3)) ** 2))
        return Outcome(1, {"squared error": error}, score=10 * math.log10(255**2 / error))


def with_gmmfast(problem: Problem, threads: int) -> Turn:
    from gmmfast import quantize

    return Turn(
        lambda: quantize(
            problem.image, problem.n_colors, random_state=problem.seed, n_threads=threads
        ),
        lambda result: problem.outcome(np.asarray(result.reconstruct())),
    )


def with_sklearn(problem: Problem, threads: int) -> Turn:
    from sklearn.cluster import KMeans

    def call() -> Any:
        pixels = problem.image.reshape(-1, 3).astype(np.float32)  # Its faster precision.
        return KMeans(problem.n_colors, random_state=problem.seed).fit(pixels)

    return Turn(call, lambda fit: problem.outcome(np.rint(fit.cluster_centers_)[fit.labels_]))


def with_pillow(problem: Problem, threads: int) -> Turn:
    from PIL import Image

    image = Image.fromarray(problem.image)
    return Turn(
        lambda: image.quantize(
            problem.n_colors, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE
        ),
        lambda result: problem.outcome(np.asarray(result.convert("RGB"))),
    )


def cases(options: Namespace) -> Iterator[Case]:
    for name in options.image or PHOTOGRAPHS:
        image = photograph(name)
        for n_colors in options.colors or COLOR_COUNTS:
            label = f"{name}, {image.shape[1]} × {image.shape[0]}, {n_colors} colours"
            yield Case(label, Problem(image, n_colors, options.seed), 1, TOLERANCE, binding=True)


def image_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--image", choices=PHOTOGRAPHS, action="append", help="may be repeated (default: all)")
    add("--colors", type=common.positive, action="append", help="likewise (default: 16 and 256)")


JOB = Job(
    summary=(
        "Colour quantisation, against k-means on all pixels. "
        "Pillow's median cut is a cruder method, and is not counted as a peer."
    ),
    unit="an image",
    libraries=[
        Library("gmmfast", "gmmfast", with_gmmfast),
        Library("sklearn", "sklearn", with_sklearn),
        Library("pillow", "PIL", with_pillow, rival=False),
    ],
    cases=cases,
    options=[image_options],
    turns=2,
    score=Score("PSNR (dB)", "difference"),
)
