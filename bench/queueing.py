"""The queue's rate beside task-spooler's and Slurm's, and how it copes with a long line."""

from __future__ import annotations

import os
import re
import shutil
import statistics
import subprocess
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Iterator

from bed import Bed
from measure import medians, print_table, print_target, seconds
from slurm import SLURM_BED

ROUNDS = 3
JOBS = 1000
SLURM_JOBS = 100
WAITING = 100_000
CPUS = len(os.sched_getaffinity(0))


@contextmanager
def daemon(bed: Bed) -> Iterator[int]:
    """Yields its PID. It has an empty database."""
    os.environ["JOBCELL_DATA_DIR"] = mkdtemp(dir=bed.folder)
    with subprocess.Popen([bed.jobcell, "daemon"]) as process:
        while subprocess.run([bed.jobcell, "queue"], capture_output=True).returncode != 0:
            time.sleep(0.05)
        try:
            yield process.pid
        finally:
            process.terminate()


def shell(script: str) -> float:
    return seconds(["bash", "-ec", script])


def rate_of_jobcell(bed: Bed) -> float:
    submit = f"{bed.jobcell} submit --array 1-{JOBS} --output /dev/null /bin/true >/dev/null"
    with daemon(bed):
        return JOBS / shell(f"{submit}; {bed.jobcell} wait")


def rate_of_spooler(bed: Bed) -> float:
    setting = f"export TS_SOCKET={bed.folder}/tsp TS_SLOTS={CPUS}"
    jobs = f"for i in $(seq {JOBS}); do tsp -n /bin/true; done >/dev/null"
    return JOBS / shell(f"{setting}; {jobs}; tsp -w; tsp -K")


def rate_of_slurm() -> float:
    """With as many slots as the bed has, which suits it better than two."""
    script = f"""
        start=${{EPOCHREALTIME/.}}
        sbatch -Q -a 1-{SLURM_JOBS} -o /dev/null --wrap true
        while [ -n "$(squeue -h)" ]; do sleep 0.05; done
        echo $((${{EPOCHREALTIME/.}} - start))"""
    printed = subprocess.check_output([SLURM_BED, "--", "bash", "-ec", script], cwd="/")
    return SLURM_JOBS / int(printed) * 1e6


def run(bed: Bed) -> None:
    trials = {"jobcell": partial(rate_of_jobcell, bed)}
    if shutil.which("tsp"):
        trials["task-spooler"] = partial(rate_of_spooler, bed)
    if os.geteuid() == 0 and shutil.which("slurmctld"):
        trials["Slurm"] = partial(rate_of_slurm)
    rates = medians(trials, ROUNDS)
    rows = [(name, f"{rate:.0f}") for name, rate in rates.items()]
    print_table((f"Jobs that do nothing, median of {ROUNDS}", "each second"), *rows)
    for peer, most in [("task-spooler", 1.67), ("Slurm", 0.1)]:
        if peer in rates:
            print_target(rates[peer] / rates["jobcell"], most, f"times the time of {peer}")


def latencies(bed: Bed) -> tuple[float, float]:
    """Of `submit`, and from `submit` to the end of the job."""
    ahead = [bed.jobcell, "submit", "--output", "/dev/null", "--time", "1s", "/bin/true"]
    submits, wholes = [], []
    for _ in range(100):
        start = time.perf_counter()
        job = subprocess.check_output(ahead).strip()
        submits.append(time.perf_counter() - start)
        subprocess.run([bed.jobcell.encode(), b"wait", job], check=True)
        wholes.append(time.perf_counter() - start)
    return statistics.median(submits), statistics.median(wholes)


def run_long_line(bed: Bed) -> None:
    def submit(*words: str) -> str:
        command = [bed.jobcell, "submit", "--output", "/dev/null", *words]
        return subprocess.check_output(command, text=True).strip()

    if os.geteuid() != 0 or CPUS < 2:
        print("Left out: the long line (it needs root and two CPUs)")
        return
    with daemon(bed) as pid:
        blocker = submit("--time", "1h", "sleep", "3600")
        empty = latencies(bed)
        # Another user's jobs, which are ready but for the CPU that the blocker has.
        line = submit("--user", "nobody", "--cpus", str(CPUS), "--array", f"1-{WAITING}", "true")
        full = latencies(bed)
        subprocess.run([bed.jobcell, "queue"], stdout=subprocess.DEVNULL, check=True)
        status = Path(f"/proc/{pid}/status").read_text()
        subprocess.run([bed.jobcell, "cancel", line, blocker], check=True)
        subprocess.run([bed.jobcell, "wait", blocker])
    names = ["submit", "submit, start and end"]
    print_table(
        ("Median of 100", "empty, ms", f"{WAITING} waiting, ms"),
        *[(name, f"{a * 1000:.1f}", f"{b * 1000:.1f}") for name, a, b in zip(names, empty, full)],
    )
    print_target(max(b / a for a, b in zip(empty, full)), 2, "times as long")
    print_target(int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024, 64, "MiB for the daemon")
