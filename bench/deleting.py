"""How long a cell's teardown takes beside `rm -rf` of the same tree, and in how much memory."""

from __future__ import annotations

import json
import os
import subprocess
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

from bed import Bed
from measure import medians, print_table, print_target, seconds
from trees import conda_like, deep, flat

ROUNDS = 5
Planter = Callable[[Path], None]

# With the most that the time may be, as a share of rm's.
TREES: dict[str, tuple[Planter, float]] = {
    "conda-like, 200,000 files": (partial(conda_like, files=200_000), 1 / 1.5),
    "one folder of 200,000 files": (partial(flat, files=200_000, size=2000), 1),
    "10,000 folders deep": (partial(deep, depth=10_000), 1),
}


def plant_in_cell(bed: Bed, plant: Planter) -> None:
    cell = json.loads(subprocess.check_output([bed.jobcell, "show", "bench", "--json"]))
    plant(Path(cell["scratch"], "tmp/tree"))
    os.sync()


@contextmanager
def job_with(bed: Bed, plant: Planter, *options: str) -> Iterator[subprocess.Popen[bytes]]:
    """A job that has the tree, and exits when its input is closed."""
    command = [bed.jobcell, "run", "--id", "bench", *options, "sh", "-c", "echo; exec cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        assert job.stdout
        job.stdout.readline()
        plant_in_cell(bed, plant)
        yield job


def by_jobcell(bed: Bed, plant: Planter, *options: str) -> float:
    """From the job's exit until `run` returns."""
    with job_with(bed, plant, *options) as job:
        start = time.perf_counter()
        job.communicate()
        elapsed = time.perf_counter() - start
    subprocess.run([bed.jobcell, "destroy", "bench"], check=True)
    return elapsed


def by_rm(bed: Bed, plant: Planter) -> float:
    plant(bed.folder / "tree")
    os.sync()
    return seconds(["rm", "-rf", f"{bed.folder}/tree"])


def run(bed: Bed) -> None:
    for name, (plant, target) in TREES.items():
        trials = {"jobcell": partial(by_jobcell, bed, plant), "rm -rf": partial(by_rm, bed, plant)}
        times = medians(trials, ROUNDS)
        rows = [(who, f"{elapsed:.3f}") for who, elapsed in times.items()]
        print_table((f"Deleting: {name}, median of {ROUNDS}", "s"), *rows)
        print_target(times["jobcell"] / times["rm -rf"], round(target, 2), "times rm -rf")


def run_background(bed: Bed) -> None:
    plant, _ = TREES["conda-like, 200,000 files"]
    worst = max(by_jobcell(bed, plant, "--background-delete") for _ in range(ROUNDS))
    print(f"\nFrom a job's exit to the return of run --background-delete, worst of {ROUNDS}")
    print_target(worst * 1000, 50, "ms")


def run_memory(bed: Bed) -> None:
    def plant(top: Path) -> None:
        flat(top / "flat", 1_000_000)
        conda_like(top / "conda", 1_000_000, size=0)

    subprocess.run([bed.jobcell, "create", "bench"], check=True)
    plant_in_cell(bed, plant)
    # GNU time gives the largest of the command's processes, without Python's share.
    destroy = ["/usr/bin/time", "--format", "%M", bed.jobcell, "destroy", "bench"]
    peak = int(subprocess.run(destroy, stderr=subprocess.PIPE, check=True).stderr)
    print("\nPeak memory while deleting two million files, half of them in one folder")
    print_target(peak / 1024, 32, "MiB")
