"""Prints a Markdown table: python -m bench.quality [data sets]."""

import argparse
import multiprocessing
import statistics
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from .datasets import GROUPS
from .fits import Fit, dithered, with_gmmfast, with_sklearn

HEADINGS = (
    "data set", "N × D, K", "gmmfast", "less scikit-learn's best", "less its median",
    "still to gain", "ms", "scikit-learn's ms", "speed-up",
)  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.quality", description=__doc__)
    known = {name: entry for group in GROUPS.values() for name, entry in group.items()}
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}")
    parser.add_argument("--group", choices=GROUPS, default="tuned", help="in place of names")
    parser.add_argument("--first-seed", type=int, default=0, help="of gmmfast's five")
    parser.add_argument("--further", type=int, default=2000, help="plain iterations after a fit")
    options = parser.parse_args()
    # The libraries' thread pools would fight in one process.
    ours, theirs = (ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) for _ in range(2))

    def run(process: ProcessPoolExecutor, fit: Callable[..., list[Fit]], *more: Any) -> list[Fit]:
        return process.submit(fit, X, n_components, *more).result()

    print(f"| {' | '.join(HEADINGS)} |\n| --- |{' ---: |' * (len(HEADINGS) - 1)}")
    speed_ups, n_as_good = [], 0
    for name in options.names or GROUPS[options.group]:
        load, n_components = known[name]
        X = load()
        peer = run(theirs, with_sklearn, range(10))
        if all(fit.collapsed for fit in peer):
            X, name = dithered(X), f"{name}, dithered"
            peer = run(theirs, with_sklearn, range(10))
        seeds = range(options.first_seed, options.first_seed + 5)
        fits = run(ours, with_gmmfast, seeds, options.further)

        score = statistics.median(-float("inf") if fit.collapsed else fit.score for fit in fits)
        scores = [fit.score for fit in peer if not fit.collapsed] or [float("nan")]
        times = [1000 * statistics.median(fit.seconds for fit in each) for each in (fits, peer)]
        speed_ups.append(times[1] / times[0])
        n_as_good += score >= max(scores) - 0.01
        print(
            f"| {name} | {len(X):,} × {X.shape[1]}, {n_components} | {score:.3f} "
            f"| {score - max(scores):+.3f} | {score - statistics.median(scores):+.3f} "
            f"| {max(fit.still_to_gain for fit in fits):.0e} "
            f"| {times[0]:.3g} | {times[1]:.4g} | {speed_ups[-1]:.1f}× |",
            flush=True,
        )
    print(
        f"\nWithin 0.01 of scikit-learn's best, or better, on {n_as_good} of {len(speed_ups)}. "
        f"Speed-up: geometric mean {statistics.geometric_mean(speed_ups):.1f}×, "
        f"minimum {min(speed_ups):.1f}×."
    )


if __name__ == "__main__":
    main()
