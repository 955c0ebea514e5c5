"""Staging from and to a file system whose every request takes a millisecond, beside rclone."""

from __future__ import annotations

import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Iterator

from bed import Bed
from measure import medians, print_table, print_target, seconds
from trees import conda_like

ROUNDS = 5
FILES = 2000
RIVALS = ("jobcell", "rclone")
RCLONE = "rclone copy --config /dev/null --transfers 32 --checkers 32 --ignore-checksum".split()


def build_server(bed: Bed) -> None:
    source, program = Path(__file__).with_name("slow-disk.c"), bed.folder / "slow-disk"
    subprocess.run(["cc", "-O2", "-D_GNU_SOURCE", "-o", program, source, "-lfuse3"], check=True)


@contextmanager
def slow_disk(bed: Bed) -> Iterator[Path]:
    """A new mount each time, so that the kernel remembers nothing."""
    point = bed.folder / "slow"
    point.mkdir(exist_ok=True)
    with subprocess.Popen([bed.folder / "slow-disk", bed.folder / "server", point]) as server:
        while not point.is_mount() and server.poll() is None:
            time.sleep(0.01)
        try:
            yield point
        finally:
            subprocess.run(["umount", point], check=True)


def copy_by(tool: str, bed: Bed, source: Path, target: Path) -> float:
    if tool == "rclone":
        return seconds([*RCLONE, str(source), str(target)])
    if tool == "cp -a":
        return seconds(["cp", "-a", str(source), str(target)])
    inwards = bed.folder / "slow" in source.parents
    options = [] if inwards else ["--stage-out", f"/tmp/copy:{target}"]
    subprocess.run([bed.jobcell, "create", "bench", "--background-delete", *options], check=True)
    stage = seconds([bed.jobcell, "stage", "bench", str(source), "/tmp/copy"])
    destroy = seconds([bed.jobcell, "destroy", "bench"])
    while subprocess.check_output([bed.jobcell, "list", "--json"]).strip() != b"[]":
        time.sleep(0.05)
    return stage if inwards else destroy


def stage_in(tool: str, bed: Bed, name: str) -> float:
    os.sync()
    with slow_disk(bed) as slow:
        elapsed = copy_by(tool, bed, slow / name, bed.folder / "copy")
    shutil.rmtree(bed.folder / "copy", ignore_errors=True)
    return elapsed


def stage_out(tool: str, bed: Bed, name: str) -> float:
    os.sync()
    with slow_disk(bed) as slow:
        elapsed = copy_by(tool, bed, bed.folder / "server" / name, slow / "copy")
    shutil.rmtree(bed.folder / "server/copy")
    return elapsed


def run(bed: Bed) -> None:
    if os.geteuid() != 0 or not os.path.exists("/dev/fuse"):
        print("Left out: a slow file system (it needs root and /dev/fuse)")
        return
    build_server(bed)
    (bed.folder / "server/large").mkdir(parents=True)
    (bed.folder / "server/large/file").write_bytes(os.urandom(1 << 20) * 256)
    conda_like(bed.folder / "server/small", FILES)
    rows, worst = [], 0.0
    for name, title in [("small", f"{FILES} small files"), ("large", "one file of 256 MiB")]:
        for direction, trial in [("in", stage_in), ("out", stage_out)]:
            times = medians({tool: partial(trial, tool, bed, name) for tool in RIVALS}, ROUNDS)
            # Only once: it takes longer than all the rest.
            times["cp -a"] = trial("cp -a", bed, name)
            rows.append([f"{title}, {direction}", *(f"{each:.2f}" for each in times.values())])
            if name == "small":
                worst = max(worst, times["jobcell"] / times["rclone"])
    print_table([f"A slow file system, median of {ROUNDS}", *(f"{t}, s" for t in times)], *rows)
    print_target(worst, 1, "times rclone, for small files")
