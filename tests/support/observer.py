"""The leak observer. It compares the node before and after, and never asks jobcell.

Tests run side by side, so it looks at one test's share of the node: the descendants of this
process (a subreaper, from which none can escape), its mount and IPC namespaces, the cgroups
beneath its own, and the loop devices and files under its folders.
"""

import contextlib
import os
import re
from pathlib import Path

from . import linux

# An idle node keeps its base and state folders, each with an empty folder for a node's name.
IDLE = re.compile(r"(base|state)[^/]*(/[^/@]+(/\.swept)?)?")
# And the queue's socket, and the counts of what has befallen the node.
KEPT_FILES = re.compile(r".*/state/(\.queue/|\.bulletin-)[^/]+")
# Part of the test's own wrapper, and what keeps the shared scope.
OUR_PROCESSES = {"old-kernel-open", "jobcell-anchor"}
# It goes by itself a little after its last cell, which test_systemd.py checks.
SHARED_SCOPE = re.compile(r".*/jobcell-cells-\w+\.scope(/anchor|/cells(/caller-\d+)*)?")


class Observer:
    def __init__(self, home, shared_folders, cgroups):
        self.home = home
        self.shared_folders = shared_folders
        self.cgroups = cgroups
        self.extras = []  # more ways of looking, for storage that only some tests have
        self.before = self.look()

    def look(self):
        return {
            *self.processes(),
            *self.mounts(),
            *self.cgroup_folders(),
            *self.files(),
            *self.ipc_objects(),
            *self.loop_devices(),
            *(found for look in self.extras for found in look()),
        }

    def accept_disks(self):
        """Those that the test itself has mounted by now."""
        self.before |= {*self.mounts(), *self.loop_devices()}

    def leaks(self):
        return sorted(self.look() - self.before)

    def look_when_calm(self):
        """A process that has been killed, or has seen its parent die, needs a moment to go."""
        with contextlib.suppress(AssertionError):
            linux.wait_for(lambda: set(self.processes()) <= self.before)
        return self.look()

    def processes(self):
        for process in linux.descendants(os.getpid()):
            if process.state not in "ZX" and process.name not in OUR_PROCESSES:
                yield f"process {process.pid}"

    def mounts(self):
        return (f"mount {mount.point} ({mount.id})" for mount in linux.mounts())

    def cgroup_folders(self):
        for top in self.cgroups:
            for folder, _, _ in os.walk(top):
                if SHARED_SCOPE.fullmatch(folder):
                    continue
                # Under systemd, the observer sees other units come and go as well.
                if "jobcell" in folder or not re.search(r"\.(slice|scope|mount)", folder):
                    yield f"cgroup {folder}"

    def files(self):
        for top in [self.home, *self.shared_folders]:
            for path in entries(top):
                idle = top == self.home and IDLE.fullmatch(os.path.relpath(path, top))
                if not (idle and os.path.isdir(path)) and not KEPT_FILES.fullmatch(path):
                    yield f"file {path}"

    def ipc_objects(self):
        for kind in ("shm", "sem", "msg"):
            for line in Path("/proc/sysvipc", kind).read_text().splitlines()[1:]:
                yield f"{kind} {line.split()[1]}"

    def loop_devices(self):
        for path in Path("/sys/block").glob("loop*/loop/backing_file"):
            try:
                backing = path.read_text().strip()
            except OSError:
                continue
            if self.home.parent.name in backing:
                yield f"loop {path.parts[3]} {backing}"


def entries(folder, depth=5):
    """What lies deeper has an ancestor among these."""
    try:
        found = list(os.scandir(folder))
    except OSError:
        return
    for entry in found:
        yield entry.path
        if depth and entry.is_dir(follow_symlinks=False):
            yield from entries(entry.path, depth - 1)
