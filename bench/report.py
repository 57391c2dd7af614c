"""Measures every published figure, and rewrites docs/performance.md and its chart."""

import argparse
import os
import platform
import re
import secrets
import subprocess
import sys
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

DOCS = Path(__file__).parents[1] / "docs"
PAGE = DOCS / "performance.md"
CHART = "images/speed-ups.png"
MOST_ROWS = 20

INTRODUCTION = f"""# Performance

`python -m bench.report` measures everything here and rewrites this page, in about an hour.
It needs nothing else running, and what `bench/requirements.txt` lists. Two of those peers, oneDAL
(scikit-learn-intelex) and SuperKMeans, run on Python 3.13; that file says how.

![Speed-up over the fastest peer, for every case below]({CHART})

## Method

Each library runs in its own process, on the same data, start and precision. Turns are interleaved,
the best counts, and the answers are checked against each other. A peer gets the better of one
thread and all; faiss and SuperKMeans have their subsampling turned off. The public call is timed,
with its checks and copies. A speed-up is against the fastest peer on that row. Synthetic clusters
overlap, because separated ones flatter code that skips distant rows. Random shapes come from a
fresh seed. Of a table with more than {MOST_ROWS} rows, the weakest {MOST_ROWS} are shown; its
summary covers all. The machine is shared: between runs, a single row can move by a third or more.

A turn follows a pause, so its first call meets cold caches, which add about half a millisecond.
The smallest calls and regression fits are therefore repeated 50 times in a turn; small EM fits are
shown both ways. The differences noted under "Every call" are on integer input, where scikit-learn's
full-covariance scores differ from its own scores of the same values as floats.
"""


class Section(NamedTuple):
    title: str
    command: str


def shapes(sizes: Iterable[str]) -> str:
    return " ".join(f"--shape {size}" for size in sizes)


EM = "bench.race mixture --turns 2 --libraries gmmfast"
QUALITY = "bench.quality --further 500 --group"
WIDE = ("50000,256,3", "120000,128,2", "20000,768,4", "280000,57,4")
SMALL = ("300,2,2", "1000,8,3", "3000,30,3", "1000,20,2,diag", "2000,100,3,diag")
HARD_FOR_LLOYD = (
    "200000,30,2",
    "2000,500,20",
    "50000,64,32",
    "30000,12,1000",
    "10000,768,10",
    "5000,1536,20",
)
EMBEDDINGS = ("40000,384,150", "15000,1024,300", "8000,1536,100", "60000,256,80")
LLOYD = "bench.race kmeans --turns 3"
SECTIONS = {
    "em": Section("EM iteration", f"{EM},onedal"),
    "em-random": Section("EM, random shapes", f"{EM},onedal --random 14 --odd --seed SEED"),
    "em-real": Section("EM, real data", f"{EM},onedal --real"),
    "em-wide": Section(
        "EM, wide rows and few diagonal components",
        f"{EM},onedal {shapes(f'{shape},diag' for shape in WIDE)}",
    ),
    "em-small": Section("EM, small fits in a loop", f"{EM},onedal --repeats 50 {shapes(SMALL)}"),
    "em-cold": Section("EM, one small fit after a pause", f"{EM},onedal {shapes(SMALL)}"),
    "em-builds": Section(
        "EM without AVX, and on one thread", f"{EM},gmmfast:baseline,gmmfast:1thread"
    ),
    "em-types": Section("EM, tied and spherical", f"{EM} --covariance tied --covariance spherical"),
    "defaults": Section("Default mixture fit, real data", "bench.quality"),
    "defaults-held-out": Section("Default mixture fit, held-out data", f"{QUALITY} held-out"),
    "defaults-synthetic": Section("Default mixture fit, synthetic data", f"{QUALITY} synthetic"),
    "kmeans": Section("k-means iterations", LLOYD),
    "kmeans-random": Section("k-means, random shapes", f"{LLOYD} --random 6 --seed SEED"),
    "kmeans-real": Section("k-means, real data", f"{LLOYD} --real"),
    "kmeans-embeddings": Section(
        "k-means, long rows and many clusters",
        f"{LLOYD} {shapes(f'{shape},lowrank' for shape in EMBEDDINGS)}",
    ),
    "kmeans-hard": Section(
        "k-means, the weakest shapes found", f"{LLOYD} {shapes(HARD_FOR_LLOYD)}"
    ),
    "kmeans-default": Section("Default k-means fit", "bench.race kmeans-default --turns 2"),
    "quantize": Section("Image quantisation", "bench.race quantize --turns 2"),
    "batch": Section("Batches", "bench.race batch --turns 2"),
    "sweep": Section("Model selection", "bench.race sweep --turns 1"),
    "variational": Section("Variational mixture", "bench.race variational --turns 1"),
    "regression": Section("Bayesian regression", "bench.race regression --turns 2"),
    "calls": Section("Every call", "bench.race calls --turns 3"),
    "distribution": Section("Methods of Mixture", "bench.race distribution --turns 2"),
    "missing": Section("Missing values", "bench.missing"),
    "stream": Section("A stream larger than memory", "bench.streams chunks --iterations 3"),
    "stream-kmeans": Section("Streamed k-means", "bench.streams chunks --model kmeans"),
    "dask": Section("Dask", "bench.streams dask --iterations 3"),
    "threads": Section("Threads", "bench.threads"),
    "scale": Section("Memory and growth", "bench.scale"),
}


def speed_up(row: str) -> float | None:
    found = re.search(r"\| ([\d.]+)× \|", row)
    return float(found[1]) if found and row.startswith("|") else None


def measure(section: Section) -> str:
    command = section.command.replace("SEED", str(secrets.randbelow(10**6)))
    print(command, file=sys.stderr, flush=True)
    arguments = [sys.executable, "-m", *command.split()]
    lines = subprocess.run(
        arguments, stdout=subprocess.PIPE, text=True, check=True
    ).stdout.splitlines()
    ratios = {line: ratio for line in lines if (ratio := speed_up(line))}
    hidden = sorted(ratios, key=ratios.__getitem__)[MOST_ROWS:]
    shown = "\n".join(line for line in lines if line not in hidden)
    if "| --- |" not in shown:
        shown = f"```text\n{shown}\n```"
    # The chart needs the hidden rows too.
    every = " ".join(map(str, ratios.values()))
    note = f"\n\n<!-- speed-ups: {every} -->" if every else ""
    return f"`python -m {command}`\n\n{shown}{note}\n"


def hardware() -> str:
    cpu = dict(
        re.findall(r"^(model name|cpu family)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.M)
    )
    code = "import gmmfast; gmmfast.show_config()"
    build = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    cores = len(os.sched_getaffinity(0))
    machine = f"{cpu['model name']} (family {cpu['cpu family']}), {cores} cores, Linux."
    machine += f" Python {platform.python_version()}, NumPy {version('numpy')}."
    return f"{machine}\n\n```text\n{build.stdout}```\n"


def draw_chart(bodies: dict[str, str]) -> None:
    from matplotlib.figure import Figure

    # Our own builds are not peers.
    ratios = {
        title: [float(ratio) for ratio in found[1].split()]
        for title, body in bodies.items()
        if "gmmfast:1thread" not in body
        and (found := re.search(r"<!-- speed-ups: (\d.*) -->", body))
    }
    figure = Figure(figsize=(8, 0.3 * len(ratios) + 1), layout="constrained")
    axes = figure.subplots()
    for position, values in enumerate(ratios.values()):
        axes.plot(values, [position] * len(values), "o", color="tab:blue", alpha=0.45)
    ticks = (1, 2, 5, 10, 20, 50, 100, 200)
    axes.set(xscale="log", xlabel="speed-up over the fastest peer; one dot for each case")
    axes.set_xticks(ticks, [f"{tick}×" for tick in ticks])
    axes.set_yticks(range(len(ratios)), list(ratios))
    axes.invert_yaxis()
    axes.grid(axis="x", alpha=0.3)
    figure.savefig(DOCS / CHART, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.report", description=__doc__)
    parser.add_argument(
        "only", nargs="*", help=f"keep the other sections; any of {', '.join(SECTIONS)}"
    )
    chosen = parser.parse_args().only or SECTIONS
    parts = re.split(r"^## (.*)\n\n", PAGE.read_text() if PAGE.exists() else "", flags=re.M)
    known = dict(zip(parts[1::2], parts[2::2], strict=True))
    known["Hardware"] = hardware()
    titles = ["Hardware", *(section.title for section in SECTIONS.values())]
    for name in chosen:
        known[SECTIONS[name].title] = measure(SECTIONS[name])
        bodies = {title: known[title].strip() for title in titles if title in known}
        PAGE.write_text(
            INTRODUCTION + "".join(f"\n## {title}\n\n{body}\n" for title, body in bodies.items())
        )
    draw_chart(bodies)


if __name__ == "__main__":
    main()
