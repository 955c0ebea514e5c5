"""Puts the samples of what the release stores on a test's node."""

import contextlib
import fcntl
import functools
import os
import re
import sqlite3
import struct
import time
from pathlib import Path

SAMPLES = Path(__file__).with_name("samples")
# Above the kernel's limit.
NO_PID = 5000000
MILLISECONDS = re.compile(r"\b\d{13}\b")
EARLIER_BOOT = "00000000-0000-4000-8000-000000000000"


def boot():
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


def folders(node):
    own = dict(state=node.state, base=node.base, data=node.data, work=node.work)
    return dict(own, programs=node.programs, sandbox=node.sandbox.folder)


@functools.cache
def shift():
    """Seconds to add to every stored time, since the queue forgets old jobs. The newest sample
    is then a minute old."""
    texts = (path.read_text() for path in SAMPLES.rglob("*") if path.is_file())
    newest = max(int(found) for text in texts for found in MILLISECONDS.findall(text))
    return int(time.time()) - 60 - newest // 1000


def cgroups(node):
    return {name or "unified": path for name, path in node.sandbox.cgroups.items()}


def fill_in(node, path, rebooted):
    values = {f"cgroup.{name}": folder for name, folder in cgroups(node).items()}
    values.update(folders(node), machine=os.uname().nodename.partition(".")[0])
    values.update(boot=EARLIER_BOOT if rebooted else boot())
    text = MILLISECONDS.sub(lambda found: str(int(found[0]) + shift() * 1000), path.read_text())
    for name, value in values.items():
        text = text.replace(f"<{name}>", str(value))
    # Hierarchies that this machine lacks.
    return re.sub(r'(?m)^cgroup\.\w+="<.*\n', "", text)


def plant(node, sample, rebooted=False):
    """A reboot leaves no record and no cgroup. Otherwise only processes and mounts are missing."""
    for top in ("base", "data") if rebooted else ("base", "data", "state"):
        for path in filter(Path.is_file, (SAMPLES / sample / top).rglob("*")):
            target = getattr(node, top) / path.relative_to(SAMPLES / sample / top)
            make_folder(target.parent, 0o700 if top == "data" else 0o711)
            target.write_text(fill_in(node, path, rebooted))
            target.chmod(0o600)
    for label in (SAMPLES / sample).glob("base/n1/*.cell"):
        make_scratch(node.base / "n1" / label.stem, label.read_text())
        record = node.state / "n1" / label.stem.partition("@")[0]
        # The record of a cell whose processes are gone has been renamed.
        text = record.read_text() if record.exists() else ""
        for name in re.findall(r"(?m)^cgroup\.(\w+)=", text):
            (cgroups(node)[name] / f"jobcell-{label.stem}").mkdir(exist_ok=True)


def make_folder(path, mode):
    if not path.exists():
        make_folder(path.parent, mode)
        path.mkdir()
        path.chmod(mode)


def make_scratch(scratch, label):
    """Git keeps neither owners nor empty folders."""
    owner = re.search(r'(?m)^uid="(\d+)"', label)
    make_folder(scratch / "tmp", 0o700)
    scratch.chmod(0o700)
    (scratch / "tmp").chmod(0o1777)
    for path in [scratch, *scratch.glob("tmp/*")]:
        os.chown(path, int(owner[1]) if owner else 0, -1)


def plant_queue(node, rebooted=False):
    plant(node, "queue", rebooted)
    script = fill_in(node, SAMPLES / "queue.sql", rebooted)
    load_database(node.data / "n1/queue.db", f"PRAGMA journal_mode = WAL; {script}").close()


def load_database(path, script):
    database = sqlite3.connect(path, isolation_level=None)
    database.execute("PRAGMA synchronous = OFF")
    database.create_function("items", -1, lambda *items: "\0".join([*items, ""]).encode())
    database.executescript(script)
    return database


@contextlib.contextmanager
def supervising(*paths):
    """Holds the lock that the release's supervisors have on a record or a run file."""
    first_byte = struct.pack("hhqqi4x", fcntl.F_WRLCK, os.SEEK_SET, 0, 1, 0)
    with contextlib.ExitStack() as stack:
        for path in paths:
            fcntl.fcntl(stack.enter_context(open(path, "a")), fcntl.F_OFD_SETLK, first_byte)
        yield
