"""What runs inside a library's process."""

import copy
import pickle
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .contest import Outcome, Turn

_turn: Turn | None = None


def ignore_iteration_limits() -> None:
    """Most races stop a fit early on purpose."""
    warnings.filterwarnings("ignore", message=".*converge")


def load(prepare: Callable[[Any, int], Turn], path: Path, threads: int, trial: bool) -> float:
    """Get ready for the problem stored at `path`. Returns the seconds that its trial took."""
    global _turn
    _turn = None
    ignore_iteration_limits()
    # Unpickled arrays live in the pickle's buffer; copies are allocated as a user's would be.
    problem = copy.deepcopy(pickle.loads(path.read_bytes()))
    times = []
    if trial:
        call = prepare(problem.trial(), threads).call
        times.append(_time(call)[0])
        while len(times) < 3 and sum(times) < 0.2:  # First-call costs would decide a short trial.
            times.append(_time(call)[0])
    _turn = prepare(problem, threads)
    _wait_until_idle()
    return min(times, default=0.0)


def take_turn(read: bool) -> tuple[float, Outcome | None]:
    assert _turn is not None
    seconds, result = _time(_turn.call)
    outcome = _turn.read(result) if read else None
    _wait_until_idle()
    return seconds, outcome


def _time(call: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = call()
    return time.perf_counter() - began, result


def _wait_until_idle(window: float = 0.02, patience: float = 1.0) -> None:
    """Thread pools spin for a while after their work, which would slow the next library."""
    for _ in range(round(patience / window)):
        used = time.process_time()
        time.sleep(window)
        if time.process_time() - used < 0.1 * window:
            return
