"""What a job declares: its libraries, its cases, and what to read from a finished call."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol


class Problem(Protocol):
    """The input that every library gets."""

    def trial(self) -> Problem:
        """A cheaper problem of the same kind, to warm up on and to compare thread counts with."""


@dataclass(frozen=True)
class Outcome:
    """What a call did."""

    work: float  # Iterations or fits really done. Times are divided by it.
    answer: Mapping[str, Any]  # Numbers or arrays on which the libraries should agree.
    score: float | None = None  # Quality, where the libraries may rightly differ.


@dataclass(frozen=True)
class Turn:
    """`call` is timed. `read` gets its result, off the clock."""

    call: Callable[[], Any]
    read: Callable[[Any], Outcome]


def repeats_for(is_small: bool) -> int:
    """One small call would time little but the cold caches of a process that just woke."""
    return 50 if is_small else 1


def repeated(count: int, function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    """A turn's call, which gives the last result."""

    def call() -> Any:
        for _ in range(count - 1):
            function(*arguments)
        return function(*arguments)

    return call


@dataclass(frozen=True)
class Library:
    """One library's way to do one job."""

    name: str
    module: str  # Tells whether it is installed.
    prepare: Callable[[Any, int], Turn]  # (problem, threads). Runs in the library's process.
    accepts: Callable[[Any], bool] = lambda problem: True
    spread: bool = False  # A loop over one-thread processes, in place of threads.
    rival: bool = True  # If not, it solves another problem: shown, but in no ratio or check.
    min_tolerance: float = 0.0  # For a library that cannot be made to take the same steps.


@dataclass(frozen=True)
class Case:
    """One row of the table."""

    name: str
    problem: Problem
    work: float  # What was asked for. A library that does another amount is marked.
    tolerance: float  # On each array of the answer, relative to its largest entry.
    binding: bool  # Whether gmmfast fails the run by exceeding the tolerance.


@dataclass(frozen=True)
class Score:
    """How `Outcome.score` is shown and compared."""

    name: str
    compare: Literal["ratio", "difference"]


@dataclass(frozen=True)
class Job:
    """A race. The first of `libraries` is gmmfast; the peers follow, most trusted first."""

    summary: str
    unit: str
    libraries: Sequence[Library]
    cases: Callable[[Namespace], Iterator[Case]]
    options: Sequence[Callable[[ArgumentParser], object]] = field(default=())
    turns: int = 3
    work_per_unit: int = 1
    score: Score | None = None
