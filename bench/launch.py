"""What a cell costs: the time to run /bin/true in one, and the memory of its supervisors."""

from __future__ import annotations

import json
import re
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from time import sleep
from typing import Iterator

from bed import Bed
from measure import medians, print_table, print_target, seconds

ROUNDS = 300
TARGET_TIMES_BWRAP = 1.15
TARGET_MIB = 1
IDLE_SECONDS = 10

BWRAP = "bwrap --dev-bind / / --tmpfs /tmp --tmpfs /dev/shm --unshare-ipc --unshare-pid".split()
LIMITS = "--mem 1G --pids 100"


def own_cgroup() -> Path:
    mount = re.search(r"^\S+ (\S+) cgroup2 ", Path("/proc/mounts").read_text(), re.MULTILINE)
    path = re.search(r"^0::/(.*)", Path("/proc/self/cgroup").read_text(), re.MULTILINE)
    if not mount or not path:
        raise OSError("cgroup v2 is not mounted")
    return Path(mount[1], path[1])


def remove_cgroup(cgroup: Path) -> None:
    # A floor that failed or was interrupted has left its own beneath.
    for each in [*cgroup.glob("floor.*"), cgroup]:
        each.rmdir()


def prepare_floor(bed: Bed, cleanup: ExitStack) -> list[str]:
    cgroup = Path(tempfile.mkdtemp(prefix="jobcell-bench-", dir=own_cgroup()))
    cleanup.callback(remove_cgroup, cgroup)
    source, program = Path(__file__).with_name("floor.c"), str(bed.folder / "floor")
    subprocess.run(["cc", "-O2", "-D_GNU_SOURCE", "-o", program, source], check=True)
    return [program, str(cgroup), str(bed.folder)]


def works(name: str, launcher: list[str]) -> bool:
    """Runs a launcher once, which also warms the caches for it."""
    result = subprocess.run([*launcher, "/bin/true"], stderr=subprocess.PIPE, text=True)
    if result.returncode != 0:
        print(f"Left out: {name} ({result.stderr.strip()})")
    return result.returncode == 0


def time_launchers(launchers: dict[str, list[str]], rounds: int) -> dict[str, float]:
    trials = {
        name: partial(seconds, [*launcher, "/bin/true"])
        for name, launcher in launchers.items()
        if works(name, launcher)
    }
    return medians(trials, rounds)


def time_launches(bed: Bed) -> dict[str, float]:
    launchers: dict[str, list[str]] = {
        "jobcell run": [bed.jobcell, "run", "--"],
        f"jobcell run {LIMITS}": [bed.jobcell, "run", *LIMITS.split(), "--"],
        "bwrap": BWRAP,
        "no launcher": [],
    }
    with ExitStack() as cleanup:
        try:
            launchers["floor"] = prepare_floor(bed, cleanup)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"Left out: floor ({error})")
        times = time_launchers(launchers, ROUNDS)
    return times


def report_time(times: dict[str, float], rounds: int, target: float) -> None:
    bwrap = times.get("bwrap")
    print_table(
        (f"Running /bin/true, median of {rounds}", "ms", "times bwrap"),
        *[
            (name, f"{time * 1000:.2f}", f"{time / bwrap:.2f}" if bwrap else "-")
            for name, time in times.items()
        ],
    )
    if bwrap and "jobcell run" in times:
        print_target(times["jobcell run"] / bwrap, target, "times bwrap")


def private_kib(pid: int) -> int:
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return sum(map(int, re.findall(r"^Private_(?:Clean|Dirty): +(\d+)", rollup, re.MULTILINE)))


@contextmanager
def idle_job(launcher: list[str]) -> Iterator[tuple[int, int]]:
    """Yields the PIDs of the launcher and of a job that waits until its input is closed."""
    command = [*launcher, "--", "sh", "-c", "echo $$; exec cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as front:
        assert front.stdout
        job = int(front.stdout.readline())
        front.stdout.close()
        yield front.pid, job


def wake_ups(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return sum(map(int, re.findall(r"ctxt_switches:\s+(\d+)", status)))


def report_idle(bed: Bed) -> None:
    with idle_job([bed.jobcell, "run", "--id", "idle"]) as (front, _):
        cell = json.loads(subprocess.check_output([bed.jobcell, "show", "idle", "--json"]))
        pids = [front, cell["keeper_pid"]]
        sleep(2)
        before = sum(map(wake_ups, pids))
        sleep(IDLE_SECONDS)
        woken, size = sum(map(wake_ups, pids)) - before, sum(map(private_kib, pids))
    print_table(
        (f"The two supervisors, while a job idles for {IDLE_SECONDS} s", ""),
        ("private memory, KiB", str(size)),
        ("wake-ups", str(woken)),
    )
    print_target(size / 1024, TARGET_MIB, "MiB")
    print_target(woken, 0, "wake-ups")


def run(bed: Bed) -> None:
    report_time(time_launches(bed), ROUNDS, TARGET_TIMES_BWRAP)
    report_idle(bed)
