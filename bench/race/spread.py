"""A peer's Python loop at its best: on every core, its data in place and its processes warm."""

import multiprocessing
from collections.abc import Callable
from multiprocessing.synchronize import Barrier
from typing import Any

from .worker import ignore_iteration_limits

# Enough chunks to balance the load, and too few for their dispatch to show in the time.
CHUNKS_PER_PROCESS = 16

MakeTask = Callable[[Any], Callable[[int], Any]]
_task: Callable[[int], Any]


def spread(
    make_task: MakeTask, problem: Any, count: int, processes: int
) -> Callable[[], list[Any]]:
    """A call that maps `make_task(problem)` over `range(count)`. The pool lives as long as it."""
    make_task(problem)(count - 1)  # Fail here: a pool would restart a failing process for ever.
    context = multiprocessing.get_context("spawn")
    ready = context.Barrier(processes + 1)
    pool = context.Pool(processes, _warm_up, (make_task, problem, count - 1, ready))
    ready.wait(timeout=300)
    chunk = max(1, count // (CHUNKS_PER_PROCESS * processes))
    return lambda: pool.map(_run, range(count), chunk)


def _warm_up(make_task: MakeTask, problem: Any, index: int, ready: Barrier) -> None:
    global _task
    ignore_iteration_limits()
    _task = make_task(problem)
    _task(index)
    ready.wait()


def _run(index: int) -> Any:
    return _task(index)
