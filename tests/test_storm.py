"""Many cells at once, and many in a row."""

import contextlib
import os
import random
import signal
import subprocess

import pytest

from support import linux
from support.crash import SEED, SHARE
from support.neighbour import neighbour
from support.node import MESS

pytestmark = pytest.mark.crash

QUIET = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)


def test_a_storm_over_200_cells_leaves_nothing(node):
    chance = random.Random(SEED)
    ids = [f"c{number}" for number in range(200)]
    commands = []

    def start(*words):
        commands.append(node.start(*words, **QUIET))

    def start_cell(id):
        options = chance.choice([[], ["--epilog", "true"], ["--time", "2s"], ["--shm", "1M"]])
        if chance.random() < 0.5:
            start("create", id, *options)
        else:
            start("run", "--id", id, *options, "sh", "-c", MESS + "sleep 600")

    def kill_some(spared):
        ours = [p for p in linux.descendants(os.getpid()) if p.name.startswith("jobcell")]
        victims = [p.pid for p in ours if f"process {p.pid}" not in spared]
        for pid in chance.sample(victims, min(2, len(victims))):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    # LeakSanitizer's helper has our name, and a process that loses it spins for ever.
    node.do_without_leak_sanitizer()
    node.configure("Grace=100ms")
    with neighbour(node) as observer:
        for id in ids:
            start_cell(id)
        actions = [
            start_cell,
            lambda id: start("exec", id, "sh", "-c", MESS),
            lambda id: start("stage", id, "/etc/passwd", "/tmp/f"),
            lambda id: start("destroy", id),
            lambda id: start("sweep") if chance.random() < 0.2 else None,
            lambda id: kill_some(observer.before),
        ]
        for _ in range(600):
            chance.choice(actions)(chance.choice(ids))

        left = []

        def calm():
            running = [command.args for command in commands if command.poll() is None]
            cells = {id for id, state in node.states().items() if state == "live"} - {"neighbour"}
            for destroy in [node.start("destroy", id) for id in cells]:
                destroy.finish()
            node.jobcell("sweep")
            left[:] = [*running, *cells]
            return not left

        linux.wait_for(calm, left)
        assert observer.look_when_calm() == observer.before


def test_jobs_in_a_row_leave_the_counts_unchanged(node, record_property):
    count = round(10000 * SHARE)
    job = "setsid sleep 600 & echo >/tmp/f; echo >/dev/shm/f"
    loop = f"for i in $(seq {count}); do jobcell run sh -c '{job}' || exit; done; echo $i"
    shell = node.spawn("sh", "-c", loop)
    assert shell.communicate() == (b"%d\n" % count, b"")
    node.assert_clean()
    record_property("jobs in a row", count)
