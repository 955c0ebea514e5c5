"""What the collector costs while it samples 100 cells once a second."""

from __future__ import annotations

import os
import subprocess
import time
from contextlib import ExitStack

from bed import Bed
from measure import print_table, print_target

CELLS = 100
SECONDS = 30
TARGET_PER_CENT = 1
# It wakes often enough for every figure to move between two samples.
JOB = ["perl", "-e", "$| = 1; print qq(\\n); $bits = chr 1; 1 until select $r = $bits, $w, $e, 0.5"]


def cpu_seconds(pid: int) -> float:
    """Of all its threads, past ones too."""
    return time.clock_gettime(~pid << 3 | 2)


def share_of_a_core(bed: Bed, *settings: str) -> float:
    config = bed.folder / "collect.conf"
    config.write_text("\n".join(["SampleInterval=1s", *settings]))
    environment = {**os.environ, "JOBCELL_CONFIG": str(config)}
    with subprocess.Popen([bed.jobcell, "collect"], env=environment) as collector:
        time.sleep(2.5)
        before = cpu_seconds(collector.pid)
        time.sleep(SECONDS)
        used = cpu_seconds(collector.pid) - before
        collector.terminate()
    return 100 * used / SECONDS


def run(bed: Bed) -> None:
    command = [bed.jobcell, "run", "--report", "/dev/null", "--", *JOB]
    with ExitStack() as jobs:
        for _ in range(CELLS):
            job = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            jobs.enter_context(job)
            assert job.stdin and job.stdout and job.stdout.readline()
        shares = {
            "samples": share_of_a_core(bed),
            "samples and MetricsFile": share_of_a_core(bed, f"MetricsFile={bed.folder}/out.prom"),
        }
    print_table(
        (f"Collecting {CELLS} cells each second, for {SECONDS} s", "% of a core"),
        *[(name, f"{share:.2f}") for name, share in shares.items()],
    )
    print_target(max(shares.values()), TARGET_PER_CENT, "% of a core")
