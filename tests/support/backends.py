"""Each kind of scratch, set up for a node. What the host lacks is in the guest `storage`."""

import contextlib
import os
import tempfile
from collections import namedtuple
from pathlib import Path

import pytest

from . import disks, linux
from .sandbox import GUEST

# `disk` is a folder that guest/storage has mounted.
Kind = namedtuple("Kind", "backend disk settings", defaults=(None, ()))

KINDS = {
    "dir": Kind("dir"),
    "tmpfs": Kind("tmpfs"),
    "image": Kind("image"),
    "xfs": Kind("quota", "/mnt/xfs"),
    "ext4": Kind("quota", "/mnt/ext4"),
    "thick": Kind("lvm", settings=["VolumeGroup=scratch"]),
    "thin": Kind("lvm", settings=["VolumeGroup=scratch", "ThinPool=pool"]),
    "nfs": Kind("dir", "/mnt/nfs"),
}
ALL = list(KINDS)
CAPPED = [name for name, kind in KINDS.items() if kind.backend != "dir"]
IN_GUEST = GUEST == "storage"
HERE = [name for name, kind in KINDS.items() if bool(kind.disk or kind.settings) == IN_GUEST]
CAP = 16 << 20


def prepare(node, name):
    """Makes it the node's default. Returns the cell options that ask for it."""
    kind = KINDS[name]
    if name == "image" and not os.path.exists("/dev/loop-control"):
        pytest.skip("needs loop devices")
    if kind.disk:
        node.base.mkdir()
        folder = tempfile.mkdtemp(dir=kind.disk)
        os.chmod(folder, 0o1777 if name == "nfs" else 0o711)
        linux.mount(folder, node.base, flags=linux.MS_BIND)
    if kind.backend == "lvm":
        node.observer.extras = [logical_volumes, lvm_archives]
    elif kind.backend == "quota":
        node.observer.extras = [lambda: limited_projects(kind.disk)]
    node.observer.before = node.observer.look()
    node.settings = [f"Backend={kind.backend}", *kind.settings]
    node.configure()
    return [] if kind.backend == "dir" else ["--scratch", f"{CAP >> 20}M"]


def logical_volumes():
    return [f"volume {name}" for name in disks.run("lvs", "--noheadings", "-o", "name").split()]


def lvm_archives():
    return [f"file {path}" for path in Path("/etc/lvm/archive").glob("*")]


def limited_projects(disk):
    report = disks.run("xfs_quota", "-x", "-f", "-c", "report -p -n -N -b", disk)
    rows = [line.split() for line in report.splitlines() if line]
    return [f"project {row[0]}" for row in rows if row[3] != "0"]


def on_the_server(path, node):
    """Where the NFS server has a path that is under the node's base folder."""
    [found] = Path("/mnt/ext4/export").glob(f"*/{Path(path).relative_to(node.base)}")
    return found


@contextlib.contextmanager
def nfs_server_away():
    disks.run("rpc.nfsd", 0)
    try:
        yield
    finally:
        disks.run("rpc.nfsd", 4)
