"""Checks the answers against each other, and lays out the results."""

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .arena import Contestant, Result
from .contest import Case, Job, Outcome


@dataclass
class Cell:
    """One contestant on one case."""

    ms: float | None = None
    threads: int | None = None
    score: float | None = None
    speedup: float | None = None  # Over the fastest peer, or without peers over the first column.
    relative_score: float | None = None
    notes: list[str] = field(default_factory=list)
    failed: bool = False


Row = dict[str, Cell]


def judge(job: Job, case: Case, results: Sequence[Result], has_rivals: bool) -> Row:
    """Compare every answer with the most trusted peer's, and every time with the fastest's."""
    finished = [r for r in results if not r.error]
    rivals = [r for r in finished if r.contestant.is_rival]
    standards = rivals or [r for r in finished if r.contestant.is_ours][:1]
    standard = min(standards, key=lambda r: job.libraries.index(r.contestant.library), default=None)

    row = {}
    for result in results:
        contestant, outcome = result.contestant, result.outcome
        cell = row[contestant.name] = Cell()
        if result.error or outcome is None:
            cell.notes.append(str(result.error))
            cell.failed = contestant.is_ours
            continue
        cell.ms = 1e3 * result.seconds_per_work * job.work_per_unit
        cell.threads, cell.score = result.threads, outcome.score
        if outcome.work != case.work:
            cell.notes.append(f"did {outcome.work / case.work:.1%} of the work; time scaled up")
        if standard is None or standard.outcome is None or not contestant.library.rival:
            continue

        # The standard meets itself here too, which catches an answer that is not finite.
        gap = relative_gap(outcome, standard.outcome)
        slack = max(r.contestant.library.min_tolerance for r in (result, standard))
        if not gap <= max(case.tolerance, slack):
            cell.notes.append(f"differs from {standard.contestant.name} by {gap:.1e}")
            cell.failed = contestant.is_ours and (case.binding or not is_finite(outcome))
        if contestant.is_ours and result is not standard and (rivals or not has_rivals):
            cell.speedup = min(r.seconds_per_work for r in standards) / result.seconds_per_work
            ours, theirs = outcome.score, standard.outcome.score
            if job.score and ours is not None and theirs is not None:
                is_ratio = job.score.compare == "ratio"
                cell.relative_score = ours / theirs if is_ratio else ours - theirs
    return row


def is_finite(outcome: Outcome) -> bool:
    return all(np.isfinite(values).all() for values in outcome.answer.values())


def relative_gap(outcome: Outcome, standard: Outcome) -> float:
    """The largest difference in any array, relative to that array's largest entry."""
    if not (is_finite(outcome) and is_finite(standard)):
        return math.inf
    gaps = []
    for name, expected in standard.answer.items():
        difference = np.abs(np.ravel(outcome.answer[name]) - np.ravel(expected)).max()
        gaps.append(float(difference) / (float(np.abs(expected).max()) or 1.0))
    return max(gaps)


def summarize(rows: Mapping[str, Row]) -> dict[str, dict[str, float]]:
    """Totals for each contestant that has ratios."""
    compared: dict[str, list[Cell]] = {}
    for row in rows.values():
        for name, cell in row.items():
            if cell.speedup is not None:
                compared.setdefault(name, []).append(cell)
    summary = {}
    for name, cells in compared.items():
        speedups = [cell.speedup for cell in cells if cell.speedup is not None]
        summary[name] = {
            "geometric_mean": statistics.geometric_mean(speedups),
            "minimum": min(speedups),
        }
        if scores := [cell.relative_score for cell in cells if cell.relative_score is not None]:
            summary[name]["mean_relative_score"] = statistics.fmean(scores)
    return summary


class Table:
    """Prints Markdown a row at a time, so that a long run shows its progress."""

    def __init__(self, job: Job, contestants: Sequence[Contestant], setting: Mapping[str, Any]):
        self._job = job
        self._threads = setting["threads"]
        self._names = [c.name for c in contestants]
        self._compared = [c.name for c in contestants if c.is_ours]
        self._notes: list[str] = []
        if any(c.is_rival for c in contestants):
            self._standard = "the fastest peer"
        elif self._compared:
            self._standard = self._compared.pop(0)

        print(f"{job.summary} Milliseconds {job.unit}.\n")
        print("; ".join(f"{key} {value}" for key, value in setting.items()), end="\n\n")
        header = ["case", *self._names, *(f"{name} speed-up" for name in self._compared)]
        if job.score:
            header += [f"{name} {job.score.name}" for name in self._names]
        _print_row(header)
        _print_row(["---"] + ["---:"] * (len(header) - 1))

    def add(self, case: str, row: Row) -> None:
        cells = {name: row.get(name, Cell()) for name in self._names}
        texts = [case, *(self._time(name, cell) for name, cell in cells.items())]
        texts += [_figure(cells[name].speedup, 3, "×") for name in self._compared]
        if self._job.score:
            texts += [_figure(cell.score, 5) for cell in cells.values()]
        _print_row(texts)

    def finish(self, rows: Mapping[str, Row]) -> None:
        lines = []
        for name, totals in summarize(rows).items():
            line = f"{name} against {self._standard}: geometric mean "
            line += f"{totals['geometric_mean']:.2f}×, minimum {totals['minimum']:.2f}×"
            if score := self._job.score:
                line += f"; mean {score.name} {score.compare} {totals['mean_relative_score']:.4f}"
            lines.append(line)
        if lines or self._notes:
            print("", *(f"- {line}" for line in self._notes + lines), sep="\n")

    def _time(self, name: str, cell: Cell) -> str:
        text = _figure(cell.ms, 3)
        if cell.threads == 1 < self._threads:
            text += " (1 thread)"
        if cell.notes:
            number = f"[{len(self._notes) + 1}]"
            self._notes.append(f"{number} {name}: {'; '.join(cell.notes)}")
            text += f" {number}"
        return text + " **FAILED**" * cell.failed


def _figure(value: float | None, digits: int, suffix: str = "") -> str:
    if value is None:
        return "–"
    large = value >= 10 ** (digits - 1)
    return (f"{value:.0f}" if large else f"{value:#.{digits}g}") + suffix


def _print_row(texts: Iterable[str]) -> None:
    print("|", " | ".join(texts), "|", flush=True)
