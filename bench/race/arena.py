"""Keeps a process for each library and thread count, and gives them their turns."""

import math
import pickle
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import worker
from .contest import Case, Library, Outcome
from .installed import Installation
from .process import Process

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

# A peer this far behind the fastest, or a thread count this far behind the library's better one,
# cannot change a ratio. Giving it no more turns is what keeps a run short.
OUT_OF_REACH = 1.5


@dataclass(frozen=True)
class Contestant:
    """A column of the table: a library, or a variant of gmmfast."""

    name: str
    library: Library
    installation: Installation
    thread_counts: Sequence[int]
    environment: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_ours(self) -> bool:
        return self.library.module == "gmmfast"

    @property
    def is_rival(self) -> bool:
        return self.library.rival and not self.is_ours


@dataclass
class Result:
    """A contestant's best turn on one case, or why it has none."""

    contestant: Contestant
    seconds: float = math.inf
    threads: int = 0
    outcome: Outcome | None = None
    error: str | None = None

    @property
    def seconds_per_work(self) -> float:
        return self.seconds / self.outcome.work if self.outcome and not self.error else math.inf


class Arena:
    def __init__(self, contestants: Sequence[Contestant]) -> None:
        self._contestants = contestants
        self._processes: dict[tuple[str, int], Process] = {}

    def close(self) -> None:
        for process in self._processes.values():
            process.close()

    def race(self, case: Case, turns: int) -> list[Result]:
        results = [Result(c) for c in self._contestants if c.library.accepts(case.problem)]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "problem.pickle")
            path.write_bytes(pickle.dumps(case.problem))
            thread_counts = [self._load(result, path) for result in results]

        for result, counts in zip(results, thread_counts, strict=True):
            self._take_turn(result, counts[0])
        for _ in range(turns - 1):
            rivals = [r.seconds_per_work for r in results if r.contestant.is_rival]
            reach = OUT_OF_REACH * min(rivals, default=math.inf)
            for result, counts in zip(results, thread_counts, strict=True):
                if not result.contestant.is_rival or result.seconds_per_work <= reach:
                    for threads in counts:
                        self._take_turn(result, threads)
        return results

    def _load(self, result: Result, path: Path) -> list[int]:
        """Hand over the problem. Returns the thread counts worth a turn, best first."""
        library = result.contestant.library
        trial = not library.spread  # A spread loop warms its own pool, and has one thread count.
        seconds = {
            n: self._call(result, n, worker.load, library.prepare, path, n, trial) or 0.0
            for n in result.contestant.thread_counts
        }
        ranked = sorted(seconds, key=seconds.__getitem__)
        return [n for n in ranked if seconds[n] <= OUT_OF_REACH * seconds[ranked[0]]]

    def _take_turn(self, result: Result, threads: int) -> None:
        if reply := self._call(result, threads, worker.take_turn, result.outcome is None):
            seconds, outcome = reply
            result.outcome = result.outcome or outcome
            if seconds < result.seconds:
                result.seconds, result.threads = seconds, threads

    def _call(self, result: Result, threads: int, function: Callable[..., Any], *args: Any) -> Any:
        """Run in the contestant's process. A failure is recorded, and ends its part in the case."""
        if result.error:
            return None
        contestant = result.contestant
        key = (contestant.name, threads)
        if key not in self._processes:
            limits = dict.fromkeys(
                THREAD_VARIABLES, str(1 if contestant.library.spread else threads)
            )
            environment = {**limits, **contestant.environment}
            self._processes[key] = Process(contestant.installation.python, environment)
        try:
            return self._processes[key].call(function, *args)
        except RuntimeError as error:
            result.error = str(error)
        except (EOFError, OSError):
            self._processes.pop(key).close()
            result.error = "its process died"
        return None
