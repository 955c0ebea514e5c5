"""The system calls that Python lacks, and what /proc says about processes and cgroups."""

import ctypes
import os
import time
from collections import namedtuple
from pathlib import Path

CLONE_NEWNS, CLONE_NEWIPC = 0x20000, 0x8000000
MS_BIND, MS_REC, MS_PRIVATE, MS_SHARED = 0x1000, 0x4000, 0x40000, 0x100000
MNT_DETACH = 2
PR_SET_CHILD_SUBREAPER = 36
PF_EXITING = 4

# Only a failing test waits this long.
PATIENCE = int(os.environ.get("JOBCELL_TEST_PATIENCE", 60))

Process = namedtuple("Process", "pid name state parent")
Mount = namedtuple("Mount", "id root point type options")

_libc = ctypes.CDLL(None, use_errno=True)


def call(name, *arguments):
    words = [os.fsencode(a) if isinstance(a, (str, Path)) else a for a in arguments]
    if getattr(_libc, name)(*words) < 0:
        raise OSError(ctypes.get_errno(), f"{name}{arguments}: {os.strerror(ctypes.get_errno())}")


def mount(source, target, kind=None, flags=0, options=None):
    call("mount", source, target, kind, ctypes.c_ulong(flags), options)


def unmount(target):
    call("umount2", target, MNT_DETACH)


def mounts():
    for line in Path("/proc/thread-self/mountinfo").read_text().splitlines():
        fields = line.split(" ")
        yield Mount(fields[0], fields[3], fields[4], fields[-3], fields[-1].split(","))


def process(pid):
    """None once it is gone."""
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            text = file.read(4096).decode(errors="replace")
    except (FileNotFoundError, ProcessLookupError):
        return None
    name, _, rest = text.partition("(")[2].rpartition(") ")
    state, parent, _, _, _, _, flags = rest.split()[:7]
    # Process 1 of a PID namespace has exited, and waits for us to reap a zombie from inside.
    if state in "SI" and int(flags) & PF_EXITING and not os.path.exists(f"/proc/{pid}/ns/mnt"):
        state = "Z"
    return Process(int(pid), name, state, int(parent))


def is_running(pid):
    found = process(pid)
    return found is not None and found.state not in "ZX"


def descendants(ancestor):
    everyone = [p for p in map(process, filter(str.isdigit, os.listdir("/proc"))) if p]
    found, parents = [], {ancestor}
    while parents:
        children = [p for p in everyone if p.parent in parents]
        found += children
        parents = {p.pid for p in children}
    return found


def reap():
    """As init would, for the orphans that have come to us."""
    for found in descendants(os.getpid()):
        if found.parent == os.getpid():
            os.waitpid(found.pid, os.WNOHANG)


def folders_beneath(top, pattern="*"):
    """Unlike Path.rglob, it bears their going meanwhile, as cgroups do."""
    found = (Path(parent, name) for parent, names, _ in os.walk(top) for name in names)
    return [folder for folder in found if folder.match(pattern)]


def own_cgroups():
    """This process's cgroup folders, by controller; the unified hierarchy's is under ''."""
    folders = {}
    mounted = [m for m in mounts() if m.type in ("cgroup", "cgroup2")]
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        for name in controllers.split(","):
            for m in mounted:
                if name in m.options if name else m.type == "cgroup2":
                    folders[name] = Path(m.point, os.path.relpath(path, m.root))
    return folders


def wait_for(condition, what=None, patience=PATIENCE):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + patience
    pause = 0.002
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what or condition}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value
