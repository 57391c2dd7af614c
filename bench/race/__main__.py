"""The command line."""

import argparse
import contextlib
import dataclasses
import json
import os
import secrets
import sys
from collections.abc import Sequence

from . import (
    batch,
    calls,
    distribution,
    installed,
    kmeans,
    kmeans_default,
    mixture,
    quantize,
    regression,
    sweep,
    variational,
)
from .arena import Arena, Contestant
from .contest import Job
from .options import positive
from .report import Row, Table, judge, summarize

JOBS = {
    "mixture": mixture.JOB,
    "kmeans": kmeans.JOB,
    "kmeans-default": kmeans_default.JOB,
    "quantize": quantize.JOB,
    "regression": regression.JOB,
    "batch": batch.JOB,
    "sweep": sweep.JOB,
    "calls": calls.JOB,
    "distribution": distribution.JOB,
    "variational": variational.JOB,
}
INSTRUCTION_SETS = ("baseline", "avx2", "avx512")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m bench.race",
        description="Race gmmfast against its peers. Exits with 1 if gmmfast fails or disagrees.",
    )
    commands = parser.add_subparsers(dest="job", required=True)
    cores = os.process_cpu_count()
    for name, job in JOBS.items():
        command = commands.add_parser(name, help=job.summary, description=job.summary)
        add = command.add_argument
        add(
            "--libraries",
            type=lambda text: text.split(","),
            metavar="A,B",
            help=f"any of {', '.join(library.name for library in job.libraries)} (default: all "
            f"that are installed); gmmfast takes the suffixes :{', :'.join(INSTRUCTION_SETS)} "
            "and :1thread",
        )
        add("--turns", type=positive, default=job.turns, help="best of (default: %(default)s)")
        add("--threads", type=positive, default=cores, help="at most (default: %(default)s)")
        add("--seed", type=int, help="of shapes and data (default: 0, or fresh with --random)")
        add("--json", action="store_true", help="print JSON in place of a Markdown table")
        for add_options in job.options:
            add_options(command)
    return parser


def choose_contestants(job: Job, names: Sequence[str] | None, threads: int) -> list[Contestant]:
    libraries = {library.name: library for library in job.libraries}
    found = {name: installed.find(library.module) for name, library in libraries.items()}
    if names is None:
        names = [name for name in libraries if found[name] or name == "gmmfast"]
        for name in sorted(libraries.keys() - names):
            print(f"{name} is not installed, and is left out", file=sys.stderr)

    contestants = []
    for name in dict.fromkeys(names):
        base, *suffixes = name.split(":")
        allowed = {*INSTRUCTION_SETS, "1thread"} if base == "gmmfast" else set()
        if base not in libraries or not allowed.issuperset(suffixes):
            raise ValueError(f"unknown library {name!r}; choose from {', '.join(libraries)}")
        if not (installation := found[base]):
            raise ValueError(f"{base} is not installed; see bench/requirements.txt")
        counts = [1 if "1thread" in suffixes else threads]
        if base != "gmmfast" and not libraries[base].spread and threads > 1:
            counts.append(1)  # Several peers are faster without their thread pools.
        forced = [suffix for suffix in suffixes if suffix in INSTRUCTION_SETS]
        environment = {"GMMFAST_ISA": forced[-1]} if forced else {}
        contestants.append(Contestant(name, libraries[base], installation, counts, environment))
    return contestants


def main() -> int:
    parser = build_parser()
    options = parser.parse_args()
    job = JOBS[options.job]
    try:
        contestants = choose_contestants(job, options.libraries, options.threads)
    except ValueError as error:
        parser.error(str(error))
    if options.seed is None:
        options.seed = secrets.randbelow(10**6) if getattr(options, "random", None) else 0

    setting = {key: getattr(options, key) for key in ("seed", "threads", "turns")}
    for contestant in contestants:
        setting |= contestant.installation.versions
    table = None if options.json else Table(job, contestants, setting)
    has_rivals = any(c.is_rival for c in contestants)
    rows: dict[str, Row] = {}
    with contextlib.closing(Arena(contestants)) as arena:
        for case in job.cases(options):
            if case.name not in rows and (results := arena.race(case, options.turns)):
                rows[case.name] = judge(job, case, results, has_rivals)
                if table:
                    table.add(case.name, rows[case.name])
    if table:
        table.finish(rows)
    else:
        report = {"job": options.job, "unit": f"ms {job.unit}", "setting": setting}
        report |= {"cases": rows, "summary": summarize(rows)}
        print(json.dumps(report, indent=2, default=dataclasses.asdict))
    return int(any(cell.failed for row in rows.values() for cell in row.values()))


if __name__ == "__main__":
    sys.exit(main())
