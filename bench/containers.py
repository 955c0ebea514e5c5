"""A cell with limits, beside a crun container with the same."""

from __future__ import annotations

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

from bed import Bed
from measure import medians, print_table, print_target, seconds

ROUNDS = 200
TARGET_TIMES_CRUN = 0.5


def mount_cgroups_for_crun() -> None:
    """crun refuses a hybrid host, so there both get version 1 alone. In our cgroup namespace the
    new mounts start at our own cgroups."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    version_1 = [(point, options) for _, point, kind, options, *_ in mounts if kind == "cgroup"]
    subprocess.run(["umount", "-R", "/sys/fs/cgroup"], check=True)
    kind = "tmpfs" if version_1 else "cgroup2"
    subprocess.run(["mount", "-t", kind, "cgroup", "/sys/fs/cgroup"], check=True)
    for point, options in version_1:
        Path(point).mkdir()
        subprocess.run(["mount", "-t", "cgroup", "-o", options, "cgroup", point], check=True)


def make_bundle(folder: Path) -> None:
    (folder / "root").mkdir()
    for name in ("bin", "lib", "lib64"):
        (folder / "root" / name).symlink_to(f"usr/{name}")
    mounts = [("/proc", "proc"), ("/dev", "tmpfs"), ("/dev/shm", "tmpfs"), ("/tmp", "tmpfs")]
    config = {
        "ociVersion": "1.0.0",
        "root": {"path": "root"},
        "process": {"args": ["/bin/true"], "cwd": "/", "user": {"uid": 0, "gid": 0}},
        "mounts": [
            {"destination": "/usr", "type": "bind", "source": "/usr", "options": ["rbind", "ro"]},
            *({"destination": point, "type": kind, "source": kind} for point, kind in mounts),
        ],
        "linux": {
            "cgroupsPath": f"/{folder.name}",
            "namespaces": [{"type": kind} for kind in ("mount", "ipc", "pid")],
            "resources": {"memory": {"limit": 1 << 30, "swap": 1 << 30}, "pids": {"limit": 100}},
        },
    }
    (folder / "config.json").write_text(json.dumps(config))


def compare(bed: Bed) -> None:
    mount_cgroups_for_crun()
    make_bundle(bed.folder)
    commands = {
        "jobcell run": [bed.jobcell, "run", "--mem", "1G", "--pids", "100", "/bin/true"],
        "crun run": ["crun", "--root", f"{bed.folder}/crun", "run", "-b", str(bed.folder), "bench"],
    }
    times = medians({name: partial(seconds, words) for name, words in commands.items()}, ROUNDS)
    print_table(
        (f"/bin/true with 1 GiB and 100 processes, median of {ROUNDS}", "ms"),
        *[(name, f"{time * 1000:.2f}") for name, time in times.items()],
    )
    print_target(times["jobcell run"] / times["crun run"], TARGET_TIMES_CRUN, "times crun")


def run(bed: Bed) -> None:
    sys.stdout.flush()
    again = [sys.executable, "-B", __file__, bed.jobcell, str(bed.folder)]
    if subprocess.run(["unshare", "--mount", "--cgroup", *again]).returncode != 0:
        print("Left out: crun")


if __name__ == "__main__":
    compare(Bed(sys.argv[1], Path(sys.argv[2])))
