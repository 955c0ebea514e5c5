"""What each back end costs, beside a plain folder. Those that the node lacks are left out."""

from __future__ import annotations

import subprocess
from functools import partial

from bed import Bed
from measure import medians, print_table, seconds

ROUNDS = 5
MIB = 256
BACKENDS = ["dir", "tmpfs", "image", "quota", "lvm"]
WRITE = ["dd", "if=/dev/zero", "of=/tmp/file", "bs=1M", f"count={MIB}", "conv=fsync", "status=none"]


def options(backend: str) -> list[str]:
    return ["--backend", backend, "--scratch", "0" if backend == "dir" else f"{MIB * 3 // 2}M"]


def works(bed: Bed, backend: str) -> bool:
    trial = subprocess.run([bed.jobcell, "run", *options(backend), "true"], stderr=subprocess.PIPE)
    if trial.returncode != 0:
        print(f"Left out: {backend} ({trial.stderr.decode().strip()})")
    return trial.returncode == 0


def time_phase(bed: Bed, backend: str, phase: str) -> float:
    times = {"set-up": seconds([bed.jobcell, "create", "bench", *options(backend)])}
    if phase == "write":
        times["write"] = seconds([bed.jobcell, "exec", "bench", *WRITE])
    times["teardown"] = seconds([bed.jobcell, "destroy", "bench"])
    return times[phase]


def run(bed: Bed) -> None:
    here = [backend for backend in BACKENDS if works(bed, backend)]
    set_up, teardown, write = (
        medians({backend: partial(time_phase, bed, backend, phase) for backend in here}, ROUNDS)
        for phase in ("set-up", "teardown", "write")
    )
    print_table(
        (f"Back ends, median of {ROUNDS}", "create, ms", "destroy, ms", "MiB/s", "times dir"),
        *[
            (
                name,
                f"{set_up[name] * 1000:.1f}",
                f"{teardown[name] * 1000:.1f}",
                f"{MIB / write[name]:.0f}",
                f"{write['dir'] / write[name]:.2f}",
            )
            for name in here
        ],
    )
