"""The crash-point sweep: one fault at one system call, then a sweep, then the observer."""

import contextlib
import errno
import os
import random
import subprocess
from collections import namedtuple

import pytest

from . import linux
from .neighbour import neighbour
from .node import describe
from .seed import SEED

# `make crash-test` sets it to 1.
SHARE = float(os.environ.get("JOBCELL_TEST_SHARE", 0.02))
# For a small sample that happens to draw calls which are not always made.
SPARE_CASES = 10
FAULTS = ["kill", "kill-all", errno.ENOSPC, errno.ENOMEM, errno.EBUSY, errno.EINTR]

# `before` sets the scene, `command` meets the fault, and `check` looks at what the sweep has left.
Scenario = namedtuple("Scenario", "command before check settles_itself", defaults=[None] * 3)


class Sweep:
    def __init__(self, node, scenario, jobcell=None):
        if not (node.programs / "crash-at").exists():
            pytest.skip("needs x86-64")
        self.node = node
        self.scenario = scenario
        self.jobcell = jobcell or node.programs / "jobcell"
        node.do_without_leak_sanitizer()
        node.configure("Grace=100ms")

    def trace(self, *fault):
        """Returns the log, and the command's exit status."""
        if self.scenario.before:
            self.scenario.before(self.node)
        words = ["crash-at", "log", *fault, self.jobcell, *self.scenario.command]
        # No pipes, which the processes of a dead cell would keep open.
        with open(self.node.work / "output", "w") as output:
            streams = dict(stdin=subprocess.DEVNULL, stdout=output, stderr=output)
            status = self.node.spawn(*words, **streams).wait(linux.PATIENCE * 2)
        return [line.split() for line in (self.node.work / "log").open()], status

    def recover(self, observer, status):
        node = self.node
        if self.scenario.settles_itself:
            self.scenario.check(node, None, status)
            with contextlib.suppress(AssertionError):
                linux.wait_for(lambda: observer.look() == observer.before)
        else:
            self.sweep(status)
        changed = observer.look_when_calm() ^ observer.before
        gone = changed & observer.before
        assert not changed, f"left: {list(map(describe, changed - gone))}; gone: {gone}"

    def sweep(self, status):
        node = self.node
        node.jobcell("sweep")
        left = node.states()
        assert left.pop("neighbour") == "live"
        assert set(left.values()) <= {"live", "held"}
        if self.scenario.check:
            self.scenario.check(node, left.get("job"), status)
        else:
            assert not left
        if left:
            node.jobcell("destroy", "job", status=None)
            node.jobcell("destroy", "job")

    def run(self, share=SHARE, faults=FAULTS):
        """Returns how many faults were struck."""
        tried = struck = 0
        with neighbour(self.node) as observer:
            points, status = self.trace("list")
            assert status == 0, (self.node.work / "output").read_text()
            self.recover(observer, status)
            cases = [
                (point, call, fault)
                for point, call in points
                for fault in faults
                if call != "exit_group" or isinstance(fault, str)
            ]
            random.Random(SEED).shuffle(cases)
            wanted = max(3, round(len(cases) * share))
            for point, call, fault in cases[:wanted + SPARE_CASES]:
                if tried >= wanted and struck > tried // 2:
                    break
                tried += 1
                try:
                    reached, status = self.trace(fault, point)
                    self.recover(observer, status)
                except (AssertionError, subprocess.TimeoutExpired) as error:
                    output = (self.node.work / "output").read_text()
                    raise AssertionError(f"{fault} at {point} {call}: {error}\n{output}") from None
                struck += len(reached)
                linux.reap()
        # A few calls are made only when the timing is so.
        assert struck > tried // 2
        return struck
