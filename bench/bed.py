"""Where a benchmark runs: the machine, and a jobcell with temporary folders of its own."""

import os
import platform
import re
import subprocess
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Iterator, NamedTuple


class Bed(NamedTuple):
    jobcell: str
    folder: Path


@contextmanager
def temporary_bed(jobcell: Path) -> Iterator[Bed]:
    """The state folder is on a tmpfs, as the default one in /run is."""
    temporary = partial(tempfile.TemporaryDirectory, prefix="jobcell-bench-")
    with temporary(dir="/var/tmp") as folder, temporary(dir="/dev/shm") as in_memory:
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
