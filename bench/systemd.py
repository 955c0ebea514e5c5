"""What a cell costs root under systemd. Where that does not run the host, in the VM bed."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from functools import partial
from pathlib import Path
from time import sleep

from bed import Bed
from launch import BWRAP, report_time, time_launchers
from measure import medians, print_table, print_target, seconds

ROUNDS = 60
FIRST_ROUNDS = 3
TARGET_TIMES_BWRAP = 2
SOURCE = Path(__file__).resolve().parent.parent
LOGIN = "systemctl start dbus && systemd-run --quiet --scope --slice user-0.slice --unit session-1"
SCOPE = "systemd-run --quiet --scope --property MemoryMax=1G"


def first_launch(bed: Bed) -> float:
    while any(Path("/sys/fs/cgroup").glob("**/jobcell-cells-*.scope")):
        sleep(1)
    return seconds([bed.jobcell, "run", "/bin/true"])


def measure_here(bed: Bed) -> None:
    launchers = {
        "jobcell run": [bed.jobcell, "run", "--"],
        "jobcell run --mem 1G": [bed.jobcell, "run", "--mem", "1G", "--"],
        "bwrap": BWRAP,
        SCOPE: SCOPE.split(),
    }
    times = time_launchers(launchers, ROUNDS)
    report_time(times, ROUNDS, TARGET_TIMES_BWRAP)
    print_target(times["jobcell run --mem 1G"] / times[SCOPE], 1, "times systemd-run, with --mem")
    first = medians({"first": partial(first_launch, bed)}, FIRST_ROUNDS)["first"]
    print_table(
        (f"The launch that starts the scope, median of {FIRST_ROUNDS}", "ms", "times bwrap"),
        ("jobcell run", f"{first * 1000:.2f}", f"{first / times['bwrap']:.2f}"),
    )


def run(bed: Bed) -> None:
    if os.geteuid() != 0:
        print("Left out: systemd (it needs root)")
    elif os.path.isdir("/run/systemd/system"):
        measure_here(bed)
    elif not shutil.which("qemu-system-x86_64"):
        print("Left out: systemd (it needs a host that systemd runs, or the VM bed)")
    else:
        print("\nUnder systemd, in the VM bed:", flush=True)
        again = shlex.join([f"{SOURCE}/bench/run", "--build", os.path.dirname(bed.jobcell)])
        command = f"{LOGIN} {again} systemd"
        subprocess.run([SOURCE / "tests/beds/vm-bed", "-s", "--", command], check=True)
