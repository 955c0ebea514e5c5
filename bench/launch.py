"""What a cell costs: the time to run /bin/true in one, and the memory of its supervisors."""

from __future__ import annotations

import json
import re
import subprocess
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bed import Bed
from measure import medians, print_table, print_target, seconds

ROUNDS = 300
TARGET_TIMES_BWRAP = 1.5
TARGET_MIB = 2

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


def time_launches(bed: Bed) -> dict[str, float]:
    launchers = {
        "jobcell run": [bed.jobcell, "run", "--"],
        f"jobcell run {LIMITS}": [bed.jobcell, "run", *LIMITS.split(), "--"],
        "bwrap": BWRAP,
    }
    with ExitStack() as cleanup:
        try:
            launchers["floor"] = prepare_floor(bed, cleanup)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"Left out: floor ({error})")
        trials = {
            name: partial(seconds, [*launcher, "/bin/true"])
            for name, launcher in launchers.items()
            if works(name, launcher)
        }
        times = medians(trials, ROUNDS)
    return times


def report_time(times: dict[str, float]) -> None:
    bwrap = times.get("bwrap")
    print_table(
        (f"Running /bin/true, median of {ROUNDS}", "ms", "times bwrap"),
        *[
            (name, f"{time * 1000:.2f}", f"{time / bwrap:.2f}" if bwrap else "-")
            for name, time in times.items()
        ],
    )
    if bwrap and "jobcell run" in times:
        print_target(times["jobcell run"] / bwrap, TARGET_TIMES_BWRAP, "times bwrap")


def private_kib(pid: int) -> int:
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return sum(map(int, re.findall(r"^Private_(?:Clean|Dirty): +(\d+)", rollup, re.MULTILINE)))


def weigh_supervisors(bed: Bed) -> dict[str, int]:
    # The job says that it runs, then idles until its input is closed.
    command = [bed.jobcell, "run", "--id", "idle", "--", "sh", "-c", "echo; exec cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as front:
        assert front.stdout
        front.stdout.readline()
        cell = json.loads(subprocess.check_output([bed.jobcell, "show", "idle", "--json"]))
        return {"front": private_kib(front.pid), "keeper": private_kib(cell["keeper_pid"])}


def report_memory(sizes: dict[str, int]) -> None:
    total = sum(sizes.values())
    print_table(
        ("Private memory while a job idles", "KiB"),
        *[(name, str(size)) for name, size in sizes.items()],
        ("together", str(total)),
    )
    print_target(total / 1024, TARGET_MIB, "MiB")


def run(bed: Bed) -> None:
    report_time(time_launches(bed))
    report_memory(weigh_supervisors(bed))
