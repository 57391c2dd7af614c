"""What more threads gain: python -m bench.threads [--threads 1 4 16] [--only TEXT ...]."""

import argparse
import os
import pickle
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import gmmfast

from .race.data import Array, Shape, photograph, synthetic

# Takes the number of threads, and returns an answer that must not depend on it.
Call = Callable[[int], Any]
PLAIN: dict[str, Any] = {"tol": 0, "reg_covar": 1e-6, "max_iter": 10}
TURNS = 3
LEAST_TURN_SECONDS = 0.05


def rows(shape: Shape) -> Array:
    return synthetic(shape, np.random.default_rng(0))


def start_for(X: Array, shape: Shape) -> gmmfast.Mixture:
    _, d, k, kind = shape
    unit = {"full": np.tile(np.eye(d), (k, 1, 1)), "tied": np.eye(d), "diag": np.ones((k, d))}
    return gmmfast.Mixture(np.full(k, 1 / k), X[:k], unit[kind], kind)


def fit_mixture(X: Array, shape: Shape, model: Any = gmmfast.GaussianMixture, **more: Any) -> Call:
    make = partial(model, shape.n_components, covariance_type=shape.kind, random_state=0, **more)
    return lambda threads: make(n_threads=threads).fit(X).means_


def em(shape: Shape) -> Call:
    X = rows(shape)
    return fit_mixture(X, shape, init_params=start_for(X, shape), **PLAIN)


def em_with_gaps(shape: Shape) -> Call:
    X = rows(shape)
    gappy = np.where(np.random.default_rng(1).random(X.shape) < 0.1, np.nan, X)
    start = start_for(X, shape)
    return fit_mixture(gappy, shape, init_params=start, missing="marginalize", **PLAIN)


def default_mixture(shape: Shape) -> Call:
    return fit_mixture(rows(shape), shape)


def variational(shape: Shape) -> Call:
    return fit_mixture(rows(shape), shape, gmmfast.BayesianGaussianMixture)


def fit_kmeans(X: Array, shape: Shape, **more: Any) -> Call:
    make = partial(gmmfast.KMeans, shape.n_components, random_state=0, **more)
    return lambda threads: make(n_threads=threads).fit(X).cluster_centers_


def lloyd(shape: Shape) -> Call:
    X = rows(shape)
    return fit_kmeans(X, shape, init=X[: shape.n_components], max_iter=20, tol=0)


def default_kmeans(shape: Shape) -> Call:
    return fit_kmeans(rows(shape), shape)


def applied(method: str, shape: Shape) -> Call:
    X = rows(shape)
    model: Any = (
        gmmfast.KMeans(shape.n_components, random_state=0).fit(X[:5000])
        if shape.kind == "blobs"
        else gmmfast.GaussianMixture.from_mixture(start_for(X, shape))
    )
    return lambda threads: getattr(model.set_params(n_threads=threads), method)(X)


def selection(shape: Shape) -> Call:
    X = rows(shape)
    return lambda threads: gmmfast.select(X, random_state=0, n_threads=threads).best_.means_


def batch(shape: Shape) -> Call:
    datasets = rows(shape).reshape(-1, 200, shape.n_features)
    make = partial(gmmfast.GaussianMixture, shape.n_components, random_state=0)
    return lambda threads: gmmfast.fit_batch(make(n_threads=threads), datasets).means_


def regression(shape: Shape) -> Call:
    X = rows(shape)
    y = X.sum(axis=1) + np.random.default_rng(1).standard_normal(len(X))
    return lambda threads: gmmfast.BayesianRidge(n_threads=threads).fit(X, y).coef_


def quantisation(n_colors: int) -> Call:
    quantize = partial(gmmfast.quantize, photograph("retina"), n_colors, random_state=0)
    return lambda threads: quantize(n_threads=threads).palette


JOBS: dict[str, tuple[Callable[[Shape], Call], str]] = {
    "10 EM steps": (
        em,
        "1000000,2,8,full 100000,16,32,full 20000,64,16,full 10000,256,8,full 5000,8,5,full "
        "100000,32,64,diag 20000,128,256,diag 100000,32,16,tied",
    ),
    "10 EM steps, 10% missing": (em_with_gaps, "100000,8,16,full 20000,32,8,full"),
    "default mixture fit": (
        default_mixture,
        "1000,4,3,full 10000,8,8,full 500000,4,6,full 100000,16,8,full 50000,32,32,diag",
    ),
    "default variational fit": (variational, "20000,8,10,full"),
    "20 Lloyd steps": (
        lloyd,
        "1000000,3,16,blobs 200000,32,64,blobs 50000,128,1024,lowrank 10000,768,10,lowrank "
        "5000,16,10,blobs",
    ),
    "default k-means fit": (
        default_kmeans,
        "2000000,1,8,blobs 500000,8,16,blobs 50000,64,256,lowrank 10000,16,10,blobs",
    ),
    "`predict`": (partial(applied, "predict"), "1000000,8,16,full 500000,32,64,blobs"),
    "`predict_proba`": (partial(applied, "predict_proba"), "1000000,8,16,full"),
    "`select`": (selection, "5000,4,4,full"),
    "`fit_batch`, 200 rows each": (batch, "400000,2,3,full"),
    "regression": (regression, "500000,32,1,blobs 5000,500,1,blobs"),
}


def cases() -> Iterator[tuple[str, Callable[[], Call]]]:
    for job, (prepare, shapes) in JOBS.items():
        for text in shapes.split():
            n, d, k, kind = text.split(",")
            shape = Shape(int(n), int(d), int(k), kind)
            yield f"{job}: {shape}", partial(prepare, shape)
    yield "`quantize`: retina, 64 colours", partial(quantisation, 64)


def timed(call: Call, threads: int) -> tuple[float, bytes]:
    """The median seconds of a turn's calls, and their answer."""
    times: list[float] = []
    while sum(times) < LEAST_TURN_SECONDS:
        start = time.perf_counter()
        answer = call(threads)
        times.append(time.perf_counter() - start)
    return statistics.median(times), pickle.dumps(answer)


def main() -> None:
    cores = os.process_cpu_count() or 1
    parser = argparse.ArgumentParser(prog="python -m bench.threads", description=__doc__)
    doublings = sorted({cores, *(2**i for i in range(cores.bit_length()))})
    parser.add_argument("--threads", type=int, nargs="+", default=doublings)
    parser.add_argument(
        "--only", nargs="+", default=[""], help="cases whose name holds any of these"
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore", gmmfast.ConvergenceWarning)

    first, *others = options.threads
    print(f"| case | ms with {first} |" + "".join(f" gain with {n} |" for n in others))
    print("| --- |" + " ---: |" * len(options.threads))
    gains = []
    for name, prepare in cases():
        if not any(text in name for text in options.only):
            continue
        call = prepare()
        turns = [[timed(call, n) for n in options.threads] for _ in range(TURNS)]
        if len({answer for turn in turns for _, answer in turn}) > 1:
            raise SystemExit(f"{name}: the answer depends on the number of threads.")
        best = np.min([[seconds for seconds, _ in turn] for turn in turns], axis=0)
        gains.append(best[0] / best[1:])
        cells = "".join(f" {gain:.1f} |" for gain in gains[-1])
        print(f"| {name} | {1e3 * best[0]:.4g} |{cells}", flush=True)
    means = np.exp(np.log(gains).mean(axis=0))
    print("| geometric mean | |" + "".join(f" {mean:.1f} |" for mean in means))


if __name__ == "__main__":
    main()
