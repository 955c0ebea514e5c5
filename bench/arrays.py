"""Whether requests that name a large array take time in proportion, and let others be answered."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import threading
import time
from pathlib import Path

from bed import Bed
from measure import print_table, print_target, seconds
from queueing import daemon

SMALL, LARGE = 20_000, 200_000
ROUNDS = 3
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]

# In this order, in one queue that starts no job. Job 1 is the onlooker's, and 2 the first array.
# A step with no name only prepares. `jobcell wait` shows when what follows from a request is done.
STEPS = [
    ("submit an array", "sbatch -Q -J first -a 1-$N --wrap true"),
    ("hold it", "scontrol hold 2"),
    ("release it", "scontrol release 2"),
    ("`logs`", "jobcell logs 2"),
    (None, "for i in $(seq 200); do sbatch -Q -d afterany:2 --wrap true; done"),
    ("cancel it, with 200 jobs waiting for it", "scancel 2"),
    ("`wait` for it", "! jobcell wait 2"),
    ("requeue it", "scontrol requeue 2"),
    ("cancel a range of its tasks", 'scancel "2_[2-$N]"'),
    (None, "scontrol requeue 2"),
    ("submit another with `aftercorr`", "sbatch --parsable -a 1-$N%8 -d aftercorr:2 "
     "--kill-on-invalid-dep=yes --wrap true >second"),
    ("cancel the first by name, which dooms the other",
     "scancel -n first; ! jobcell wait $(<second)"),
    ("submit one that is doomed, and a job after it",
     "sbatch -Q -d after:$(jobcell submit --array 1-$N --after 2_1 true) --wrap true"),
]


class Onlooker(threading.Thread):
    """Another user, who asks for their own job again and again."""

    def __init__(self) -> None:
        super().__init__()
        self.longest = 0.0
        self.is_wanted = True

    def run(self) -> None:
        while self.is_wanted:
            self.longest = max(self.longest, seconds([*AS_NOBODY, "squeue", "-j", "1"]))
            time.sleep(0.02)


def watched(script: str) -> tuple[float, float]:
    """The time that it takes, and the onlooker's longest wait meanwhile."""
    onlooker = Onlooker()
    onlooker.start()
    try:
        taken = seconds(["bash", "-ec", script])
    finally:
        onlooker.is_wanted = False
        onlooker.join()
    return taken, onlooker.longest


def one_round(bed: Bed, tasks: int) -> dict[str, tuple[float, float]]:
    with daemon(bed):
        subprocess.run(["jobcell", "drain", "a benchmark"], check=True)
        seconds([*AS_NOBODY, "sbatch", "--wrap", "true"])
        times = {name: watched(f"cd {bed.folder}; N={tasks}; {script}") for name, script in STEPS}
    shutil.rmtree(os.environ["JOBCELL_DATA_DIR"])
    return {name: figures for name, figures in times.items() if name}


def run(bed: Bed) -> None:
    if os.geteuid() != 0:
        print("Left out: large arrays (they need root)")
        return
    build = Path(bed.jobcell).parent
    os.environ["PATH"] = f"{build}:{build}/slurm-compat:{os.environ['PATH']}"
    bed.folder.chmod(0o755)
    rounds = [(one_round(bed, SMALL), one_round(bed, LARGE)) for _ in range(ROUNDS)]
    rows, ratios, waits = [], [], []
    for name in rounds[0][0]:
        less = statistics.median(small[name][0] for small, _ in rounds)
        more = statistics.median(large[name][0] for _, large in rounds)
        ratios.append(more / less)
        waits.append(1000 * max(times[name][1] for pair in rounds for times in pair))
        rows.append((name, f"{less:.2f}", f"{more:.2f}", f"{ratios[-1]:.1f}", f"{waits[-1]:.0f}"))
    heads = (f"Median of {ROUNDS}", f"{SMALL}, s", f"{LARGE}, s", "ratio", "longest squeue, ms")
    print_table(heads, *rows)
    print_target(max(ratios), 12, "times as long")
    print_target(max(waits), 200, "ms for another user's squeue -j")
