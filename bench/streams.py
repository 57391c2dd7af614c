"""What streaming and Dask cost, beside a threaded fit in memory.

    python -m bench.streams chunks    # a 4 GB stream: resident memory, and share of the throughput
    python -m bench.streams dask      # persisted 20M x 16, K = 32, on one process for each core

With `--model kmeans`, both time k-means in place of a mixture with full covariances.

Every fit takes plain steps from the same start. The rows repeat a few synthetic blocks, which
keeps the set-up short and changes nothing in the work for each row. Linux only.
"""

import argparse
import os
import re
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gmmfast import Chunks, ConvergenceWarning, GaussianMixture, KMeans, Mixture

from .race.data import Shape, random_rows, synthetic

N_FEATURES = 16
BLOCK_ROWS = 62_500
N_BLOCKS = 4


class Timing(NamedTuple):
    first: float  # For a stream, with the pass that checks and samples it.
    iteration: float  # The median of the others.
    whole: float
    means: np.ndarray


def problem(n_components: int) -> tuple[np.ndarray, Mixture]:
    rng = np.random.default_rng(0)
    rows = synthetic(Shape(N_BLOCKS * BLOCK_ROWS, N_FEATURES, n_components, "full"), rng)
    identities = np.tile(np.eye(N_FEATURES), (n_components, 1, 1))
    weights = np.full(n_components, 1 / n_components)
    return rows, Mixture(weights, random_rows(rows, n_components, rng), identities)


def timed(
    X: Any,
    start: Mixture,
    options: argparse.Namespace,
    clock: Callable[[], float] = time.perf_counter,
) -> Timing:
    k, steps = start.n_components, {"tol": 0, "max_iter": options.iterations}
    if options.model == "kmeans":
        model = KMeans(k, init=start.means, n_init=1, **steps)
    else:
        model = GaussianMixture(k, init_params=start, reg_covar=1e-6, **steps)
    stamps = [clock()]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(X, callback=lambda *_: stamps.append(clock()))
    first, *others = np.diff(stamps)
    means = model.cluster_centers_ if options.model == "kmeans" else model.means_
    return Timing(first, float(np.median(others)), clock() - stamps[0], means)


def compare(name: str, other: Timing, memory: Timing, scale: float = 1) -> None:
    """`scale` is how many times more rows the other fit had."""
    np.testing.assert_allclose(other.means, memory.means, rtol=0, atol=1e-9)
    # In memory, only the first iteration of k-means visits every row, as each of a stream's does.
    for what, ours, theirs in (
        ("one iteration, against the first", other.iteration, memory.first * scale),
        ("one iteration, against later ones", other.iteration, memory.iteration * scale),
        ("whole fit", other.whole, memory.whole * scale),
    ):
        print(f"{what:34} {name} {ours:.3f} s, in memory {theirs:.3f} s: {theirs / ours:.0%}")


def peak_resident_megabytes() -> float:
    found = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


def chunks(options: argparse.Namespace) -> None:
    n_components = options.components
    rows, start = problem(n_components)
    repeats, repeats_in_memory, reading = 125, 25, 0.0

    def read() -> Iterator[np.ndarray]:
        nonlocal reading
        for block in np.split(rows, N_BLOCKS) * repeats:
            began = time.perf_counter()
            fresh = block.copy()
            reading += time.perf_counter() - began
            yield fresh

    streamed = timed(Chunks(read), start, options, lambda: time.perf_counter() - reading)
    print(
        f"{rows.nbytes * repeats / 1e9:.1f} GB in chunks of {BLOCK_ROWS} rows, K = {n_components}"
    )
    print(f"peak resident  {peak_resident_megabytes():.0f} MB")
    memory = timed(np.tile(rows, (repeats_in_memory, 1)), start, options)
    compare("streamed", streamed, memory, repeats / repeats_in_memory)


def dask(options: argparse.Namespace) -> None:
    import dask.array as da
    from distributed import Client, LocalCluster, wait

    n_components = options.components
    rows, start = problem(n_components)
    n_partitions, repeats, n_cores = 20, 4, len(os.sched_getaffinity(0))
    threaded = timed(np.tile(rows, (n_partitions * repeats, 1)), start, options)

    def partition() -> np.ndarray:
        return np.tile(problem(n_components)[0], (repeats, 1))

    with (
        LocalCluster(
            n_workers=n_cores,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            memory_limit=0,
        ) as cluster,
        Client(cluster),
    ):
        sizes = ((len(rows) * repeats,) * n_partitions, (N_FEATURES,))
        X = da.map_blocks(partition, chunks=sizes, meta=rows[:0]).persist()
        wait(X)
        print(f"{X.shape} in {n_partitions} partitions, K = {n_components}, {n_cores} workers")
        compare("on Dask", timed(X, start, options), threaded)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=("chunks", "dask"))
    parser.add_argument("--model", choices=("mixture", "kmeans"), default="mixture")
    parser.add_argument("--iterations", type=int, default=5, help="at least 2")
    parser.add_argument("--components", type=int, default=32)
    options = parser.parse_args()
    if options.iterations < 2:
        parser.error("--iterations must be at least 2")
    {"chunks": chunks, "dask": dask}[options.what](options)


if __name__ == "__main__":
    main()
