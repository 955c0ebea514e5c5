"""Who calls jobcell, and on what kind of host. Each takes another path through it."""

import os
from collections import namedtuple

import pytest

from . import linux
from .sandbox import GUEST, IS_ROOT

Caller = namedtuple(
    "Caller", "root cgroups wrapper", defaults=(True, "as they are", ())
)

CALLERS = {
    "root": Caller(),
    "root-v1": Caller(cgroups="v1"),
    "root-v2": Caller(cgroups="v2"),
    # RHEL 8
    "root-4.18-v1": Caller(cgroups="v1", wrapper=["old-kernel"]),
    "root-4.18-v2": Caller(cgroups="v2", wrapper=["old-kernel"]),
    "user": Caller(root=False),
    "user-4.18": Caller(root=False, wrapper=["old-kernel"]),
    "user-delegated": Caller(root=False, cgroups="delegated"),
    "user-no-namespaces": Caller(root=False, wrapper=["old-kernel", "--no-user-namespaces"]),
}

ALL = [name for name in CALLERS if name not in ("root-v1", "root-v2")]
ISOLATED = [name for name in ALL if name != "user-no-namespaces"]
LIMITED = ["root", "root-4.18-v1", "user-delegated"]
BOTH = ["root", "user"]

USER = 65534 if IS_ROOT else os.geteuid()
OTHER_USER = 65533


def as_user(uid):
    return ["setpriv", f"--reuid={uid}", "--regid=65534", "--clear-groups"] if IS_ROOT else []


def prepare(caller, sandbox):
    """Changes the sandbox to suit, and returns the words that go before a command."""
    if not IS_ROOT and (caller.root or caller.cgroups != "as they are"):
        pytest.skip("needs root")
    if caller.cgroups == "v1":
        keep_only(sandbox, "cgroup", needed="freezer")
    elif caller.cgroups == "v2" and GUEST != "systemd":
        keep_only(sandbox, "cgroup2", needed="")
    elif caller.cgroups == "delegated":
        for top in set(sandbox.cgroups.values()):
            for path in [top, *top.rglob("*")]:
                os.chown(path, USER, -1)
    return ([] if caller.root else as_user(USER)) + list(caller.wrapper)


def keep_only(sandbox, version, needed):
    if needed not in sandbox.cgroups:
        pytest.skip(f"needs cgroup {'v1' if needed else 'v2'}")
    for mount in list(linux.mounts()):
        if mount.type in {"cgroup", "cgroup2"} - {version}:
            linux.unmount(mount.point)
    sandbox.cgroups = {name: path for name, path in sandbox.cgroups.items() if path.exists()}


def environment(caller):
    """What a login would have set."""
    runtime = f"/run/user/{USER}"
    if caller.cgroups == "delegated" and GUEST == "systemd":
        return {"XDG_RUNTIME_DIR": runtime}
    return {}


def as_host(name):
    """The words before a command that sees this host name, and no JOBCELL_NODE."""
    if os.geteuid() != 0:
        pytest.skip("needs root")
    rename = 'echo "$0" >/proc/sys/kernel/hostname; unset JOBCELL_NODE; exec "$@"'
    return ["unshare", "--uts", "sh", "-c", rename, name]
