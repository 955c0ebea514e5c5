"""Accounts that exist only in the test's own mount namespace."""

import os
from collections import namedtuple
from pathlib import Path

import pytest

from . import linux
from .sandbox import IS_ROOT


class Account(namedtuple("Account", "name uid gid other_gid")):
    """Its own group is named after it, and it is the only member of one other."""

    @property
    def login(self):
        """The words before a command that the account runs. setpriv tries a name first too."""
        return ["setpriv", f"--reuid={self.name}", f"--regid={self.gid}", "--init-groups"]

    @property
    def id_line(self):
        """What `id` prints for it."""
        own, other = f"{self.gid}({self.name}-own)", f"{self.other_gid}({self.name}-other)"
        return f"uid={self.uid}({self.name}) gid={own} groups={own},{other}\n"


# The second is named like the uid of the first.
NUMBERED = Account("a", 41000, 42000, 43000)
NAMESAKE = Account("41000", 41001, 42001, 43001)


def add(sandbox, *accounts):
    """Lays longer copies over /etc/passwd and /etc/group. They go with the sandbox."""
    if not IS_ROOT:
        pytest.skip("needs root")
    # nscd would answer from the machine's own files.
    if os.path.isdir("/run/nscd"):
        linux.mount("test", "/run/nscd", "tmpfs")
    _extend(sandbox, "passwd", [f"{a.name}:x:{a.uid}:{a.gid}::/:/bin/sh" for a in accounts])
    own = [f"{a.name}-own:x:{a.gid}:" for a in accounts]
    other = [f"{a.name}-other:x:{a.other_gid}:{a.name}" for a in accounts]
    _extend(sandbox, "group", own + other)


def add_to_node(node, *accounts):
    add(node.sandbox, *accounts)
    node.observer.before = node.observer.look()


def _extend(sandbox, name, lines):
    original, copy = Path("/etc", name), sandbox.folder / name
    copy.write_text("\n".join([*original.read_text().splitlines(), *lines, ""]))
    copy.chmod(0o644)
    linux.mount(copy, original, flags=linux.MS_BIND)
