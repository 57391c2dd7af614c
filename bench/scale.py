"""Memory and growth at large sizes: python -m bench.scale. Linux only."""

import multiprocessing
import re
import resource
import statistics
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import gmmfast

PLAIN: dict[str, Any] = {"tol": 0, "reg_covar": 1e-6, "max_iter": 3, "random_state": 0}
Call = Callable[[], Any]


def clusters(*shape: int) -> Any:
    rng = np.random.default_rng(0)
    X = rng.standard_normal(shape)
    X[..., ::2, 0] += 5
    return X


def em_from_parameters(n: int) -> Call:
    X = clusters(n, 8)
    start = gmmfast.Mixture(np.full(64, 1 / 64), X[:64], np.tile(np.eye(8), (64, 1, 1)))
    return lambda: gmmfast.GaussianMixture(64, init_params=start, **PLAIN).fit(X)


def em_from_kmeans(n: int) -> Call:
    X = clusters(n, 8)
    return lambda: gmmfast.GaussianMixture(64, init_params="kmeans", **PLAIN).fit(X)


def kmeans(n: int) -> Call:
    X = clusters(n, 8)
    return lambda: gmmfast.KMeans(64, max_iter=10, random_state=0).fit(X)


def scoring(n: int) -> Call:
    X = clusters(n, 8)
    model = gmmfast.GaussianMixture(16, init_params="kmeans", **PLAIN).fit(X[:5000])
    return lambda: model.score_samples(X)


def batch(n: int) -> Call:
    datasets = clusters(n, 100, 1)
    template = gmmfast.GaussianMixture(2, tol=1e-3, reg_covar=1e-6, init_params="kmeans")
    return lambda: gmmfast.fit_batch(template, datasets)


CASES = {
    "3 EM steps from given parameters, N × 8, K = 64": (em_from_parameters, 10**7),
    "the same from a k-means start": (em_from_kmeans, 10**7),
    "k-means++ and 10 Lloyd steps, N × 8, K = 64": (kmeans, 10**7),
    "`score_samples`, N × 8, K = 16": (scoring, 10**7),
    "`fit_batch`, N models of 100 × 1, K = 2": (batch, 10**6),
}


def megabytes(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s+(\d+)", status)[0]) * 1024 / 1e6


class Cost(NamedTuple):
    seconds: float  # The median of three calls.
    user_seconds: float  # Of all threads in all three, without the system's work on page faults.
    megabytes: float  # The most that a call added, its results included.


def measure(prepare: Callable[[int], Call], n: int) -> Cost:
    warnings.simplefilter("ignore")
    call = prepare(n)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, user_before = megabytes("VmRSS"), resource.getrusage(resource.RUSAGE_SELF).ru_utime
    times: list[float] = []
    for _ in range(3):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    user = resource.getrusage(resource.RUSAGE_SELF).ru_utime - user_before
    return Cost(statistics.median(times), user, megabytes("VmHWM") - before)


def in_new_process(prepare: Callable[[int], Call], n: int) -> Cost:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, prepare, n).result()


def main() -> None:
    print("| case | N | seconds | against N / 10 | the same in user time | MB added |")
    print("| --- |" + " ---: |" * 5)
    for name, (prepare, n) in CASES.items():
        tenth, whole = in_new_process(prepare, n // 10), in_new_process(prepare, n)
        print(
            f"| {name} | {n:,} | {whole.seconds:.3g} | {whole.seconds / tenth.seconds:.1f} times "
            f"| {whole.user_seconds / tenth.user_seconds:.1f} times | {whole.megabytes:.0f} |"
        )


if __name__ == "__main__":
    main()
