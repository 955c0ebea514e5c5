"""One test's share of the machine, and its removal whatever the test did.

As root, that is a folder, cgroups beneath our own, and mount and IPC namespaces in which /tmp,
/dev/shm and /dev/mqueue are fresh. Without root it is the folder alone.
"""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from . import linux

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("JOBCELL_TEST_BUILD", SOURCE / "build"))
IS_ROOT = os.geteuid() == 0
HAS_SYSTEMD = os.path.isdir("/run/systemd/system")
# Only in a guest may a test have systemd make cgroups, since they are not beneath its own.
GUEST = os.environ.get("JOBCELL_TEST_GUEST")
CONTROLLERS = ("", "freezer", "cpuacct", "memory", "cpu", "pids", "cpuset", "blkio", "devices")


class Sandbox(contextlib.ExitStack):
    def __init__(self):
        super().__init__()
        linux.call("prctl", linux.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        # Not in /tmp, which a cell would hide.
        self.folder = Path(tempfile.mkdtemp(prefix="jobcell-test.", dir="/var/tmp"))
        self.folder.chmod(0o755)
        self.callback(self._remove_folder)
        self.shared_folders = []
        self.cgroups = {}
        if IS_ROOT:
            if GUEST != "systemd":
                self._enter_cgroups()
            self._enter_namespaces()
        self.callback(self.end_processes)

    def _enter_cgroups(self):
        own = {name: path for name, path in linux.own_cgroups().items() if name in CONTROLLERS}
        self.cgroups = {name: path / self.folder.name[8:] for name, path in own.items()}
        for top in set(self.cgroups.values()):
            (top / "caller").mkdir(parents=True)
            self.callback(remove_cgroup, top)
            if top == self.cgroups.get("cpuset"):
                for cgroup in (top, top / "caller"):
                    for name in ("cpuset.cpus", "cpuset.mems"):
                        (cgroup / name).write_text((top.parent / name).read_text())
            (top / "caller/cgroup.procs").write_text("0")
            self.callback((top.parent / "cgroup.procs").write_text, "0")

    def _enter_namespaces(self):
        self.callback(os.chdir, os.getcwd())
        for kind in ("mnt", "ipc"):
            namespace = os.open(f"/proc/thread-self/ns/{kind}", os.O_RDONLY)
            self.callback(os.close, namespace)
            self.callback(linux.call, "setns", namespace, 0)
        linux.call("unshare", linux.CLONE_NEWNS | linux.CLONE_NEWIPC)
        linux.mount(None, "/", flags=linux.MS_REC | linux.MS_PRIVATE)
        kept = {path: os.open(path, os.O_PATH) for path in (SOURCE, BUILD)}
        for folder, kind in (("/tmp", "tmpfs"), ("/dev/shm", "tmpfs"), ("/dev/mqueue", "mqueue")):
            if os.path.isdir(folder):
                linux.mount("test", folder, kind)
                self.shared_folders.append(folder)
        for path, fd in kept.items():
            if not path.exists():
                path.mkdir(parents=True)
                linux.mount(f"/proc/self/fd/{fd}", path, flags=linux.MS_BIND)
                self.shared_folders = [f for f in self.shared_folders if not path.is_relative_to(f)]
            os.close(fd)
        if HAS_SYSTEMD and not GUEST:
            linux.mount("test", "/run/systemd", "tmpfs")
        # As systemd leaves a host. These peer groups are new, so nothing reaches the real one.
        linux.mount(None, "/", flags=linux.MS_REC | linux.MS_SHARED)

    def end_processes(self):
        def none_left():
            found = linux.descendants(os.getpid())
            for process in found:
                with contextlib.suppress(ProcessLookupError, ChildProcessError):
                    os.kill(process.pid, signal.SIGKILL)
                    os.waitpid(process.pid, os.WNOHANG)
            if "freezer" in self.cgroups:
                top = self.cgroups["freezer"]
                for cgroup in [top, *linux.folders_beneath(top)]:
                    with contextlib.suppress(OSError):
                        (cgroup / "freezer.state").write_text("THAWED")
            return not found

        linux.wait_for(none_left, "the test's processes to die")

    def _remove_folder(self):
        if not IS_ROOT:
            subprocess.run(["chmod", "-R", "u+rwx", self.folder])
        subprocess.run(["rm", "-rf", "--one-file-system", self.folder], check=True)


def remove_cgroup(top):
    def removed():
        for folder, _, _ in os.walk(top, topdown=False):
            with contextlib.suppress(OSError):
                os.rmdir(folder)
        return not top.exists()

    linux.wait_for(removed, f"{top} to go")
