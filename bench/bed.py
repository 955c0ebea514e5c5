"""Where a benchmark runs: the machine, and a jobcell with temporary folders of its own."""

import ctypes
import os
import platform
import re
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, NamedTuple

CLONE_NEWNS = 0x20000


class Bed(NamedTuple):
    jobcell: str
    folder: Path


def keep_mounts_to_ourselves() -> None:
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS) != 0:
        raise OSError(ctypes.get_errno(), "cannot make a mount namespace")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)


@contextmanager
def folder_in_memory(folder: Path) -> Iterator[Path]:
    """Like /run, it is on a tmpfs that no cell makes private. An ordinary user has only a disk."""
    folder.mkdir()
    if os.geteuid() != 0:
        yield folder
        return
    keep_mounts_to_ourselves()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "bench", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def temporary_bed(jobcell: Path) -> Iterator[Bed]:
    with tempfile.TemporaryDirectory(prefix="jobcell-bench-", dir="/var/tmp") as folder:
        with folder_in_memory(Path(folder, "run")) as in_memory:
            for name, parent in [("state", in_memory), ("base", folder), ("data", folder)]:
                os.environ[f"JOBCELL_{name.upper()}_DIR"] = f"{parent}/{name}"
            try:
                yield Bed(str(jobcell), Path(folder))
            finally:
                subprocess.run([jobcell, "sweep"])


def file_system(path: str) -> str:
    found = subprocess.run(
        ["findmnt", "--noheadings", "--output", "FSTYPE", "--target", path],
        stdout=subprocess.PIPE, text=True, check=True,
    )
    return found.stdout.split()[-1]


def describe_machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)
    cgroups = "v2" if file_system("/sys/fs/cgroup") == "cgroup2" else "v1 or hybrid"
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} CPUs, {memory:.0f} GiB; "
        f"load {os.getloadavg()[0]:.1f}\n"
        f"Linux {platform.release()}, cgroup {cgroups}, /var/tmp on {file_system('/var/tmp')}; "
        f"as {'root' if os.geteuid() == 0 else 'an ordinary user'}"
    )
