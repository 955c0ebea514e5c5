"""The queue on a test's node."""

import signal
import socket
import subprocess

import pytest

from . import linux

QUIET = dict(stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
# A job that says when it runs, and ends when it is let go.
GATE = "touch $JOBCELL_ID.up; until [ -e $JOBCELL_ID.go ]; do sleep 0.03; done"


class Queue:
    def __init__(self, node):
        if not (node.programs / "jobcell-queue").exists():
            pytest.skip("needs SQLite and Jansson")
        self.node = node
        self.daemon = None
        self.options = []
        self.data = node.data
        node.env["PATH"] = f"{node.programs}/slurm-compat:{node.env['PATH']}"
        node.settings.append("Grace=1s")
        node.configure()

    def start(self, *options, wait=True):
        self.options = options or self.options
        self.daemon = self.node.start("daemon", *self.options, **QUIET)
        if wait:
            linux.wait_for(self._listens, "the daemon's socket")
            self.node.jobcell("queue")

    def _listens(self):
        """At a socket that a killed daemon has left, a user's client would start another."""
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.node.state / ".queue/n1")) == 0

    def stop(self, number=signal.SIGTERM):
        """Returns what the daemon has logged."""
        daemon, self.daemon = self.daemon, None
        if daemon:
            daemon.send_signal(number)
            return daemon.finish(0 if number == signal.SIGTERM else None).err

    def submit(self, script, *options, **how):
        return int(self.node.jobcell("submit", *options, "--", "sh", "-c", script, **how).out)

    def gated(self, *options, then="", **how):
        return self.submit(f"{GATE}; {then}", *options, **how)

    def await_up(self, *ids):
        for id in ids:
            linux.wait_for((self.node.work / f"{id}.up").exists, f"job {id} to run")

    def let_go(self, *ids):
        for id in ids:
            (self.node.work / f"{id}.go").touch()

    def jobs(self):
        return {job["id"]: job for job in self.node.json("queue", "--all")}

    def states(self, key="state"):
        return {id: job[key] for id, job in self.jobs().items()}

    def await_state(self, id, state, key="state"):
        linux.wait_for(lambda: self.states(key)[id] == state, f"job {id} to be {state}")

    def order_of_starts(self):
        jobs = [job for job in self.jobs().values() if job["started"]]
        return [job["id"] for job in sorted(jobs, key=lambda job: job["started"])]

    def wait(self, *ids, status=0):
        self.node.jobcell("wait", *ids, status=status)

    def logs(self, id):
        return self.node.jobcell("logs", id).out

    def sh(self, script, status=0, **how):
        """With Slurm's commands on the path."""
        return self.node.spawn("bash", "-c", script, **how).finish(status)
