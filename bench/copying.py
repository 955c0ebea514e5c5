"""`jobcell stage` beside `cp -a`, to the same file system."""

import os
import subprocess
from functools import partial
from pathlib import Path

from bed import Bed
from measure import medians, print_table, print_target, seconds
from trees import conda_like

ROUNDS = 7


def one_file(path: Path) -> None:
    with path.open("wb") as file:
        for _ in range(1024):
            file.write(os.urandom(1 << 20))


def by_cp(bed: Bed, source: Path) -> float:
    os.sync()
    elapsed = seconds(["cp", "-a", str(source), f"{bed.folder}/copy"])
    subprocess.run(["rm", "-r", bed.folder / "copy"], check=True)
    return elapsed


def by_stage(bed: Bed, source: Path) -> float:
    subprocess.run([bed.jobcell, "create", "bench"], check=True)
    try:
        os.sync()
        return seconds([bed.jobcell, "stage", "bench", str(source), "/tmp/copy"])
    finally:
        subprocess.run([bed.jobcell, "destroy", "bench"], check=True)


def run(bed: Bed) -> None:
    sources = {"one file of 1 GiB": bed.folder / "file", "20,000 small files": bed.folder / "tree"}
    one_file(bed.folder / "file")
    conda_like(bed.folder / "tree", 20_000)
    rows, worst = [], 0.0
    for name, source in sources.items():
        trials = {"stage": partial(by_stage, bed, source), "cp": partial(by_cp, bed, source)}
        stage, cp = medians(trials, ROUNDS).values()
        rows.append([name, f"{stage:.3f}", f"{cp:.3f}", f"{stage / cp:.2f}"])
        worst = max(worst, stage / cp)
    print_table([f"Copying, median of {ROUNDS}", "stage, s", "cp -a, s", "times cp"], *rows)
    print_target(worst, 1, "times cp -a")
