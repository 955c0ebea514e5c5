"""The crash-point sweep, for srun on a terminal and for a step's supervisor."""

import os
import shlex
import shutil
import subprocess

import pytest

from support import linux
from support.crash import Scenario, Sweep

pytestmark = pytest.mark.crash

TASK = "setsid sleep 600 </dev/null >/dev/null 2>&1 & echo $! >left; echo ran >ran"


class StepSweep(Sweep):
    """`role` is the process that meets the fault. The job must go on, and take another step."""

    def __init__(self, node, queue, role):
        super().__init__(node, Scenario(None, check=self.check, settles_itself=True))
        self.queue, self.role = queue, role
        self.arrange_supervisor()

    def arrange_supervisor(self):
        """The daemon runs the `jobcell` that lies beside it."""
        node = self.node
        folder = node.folder("wrapped")
        shutil.copy(node.programs / "jobcell-queue", folder)
        fault = node.work / "fault"
        node.script(
            "wrapped/jobcell",
            f'if [ "$1" = step ] && mv {fault} {fault}.taken 2>/dev/null; then\n'
            f"exec crash-at {node.work}/log $(cat {fault}.taken) {node.programs}/jobcell step\nfi\n"
            f'exec {node.programs}/jobcell "$@"',
        )
        quiet = dict(stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        self.queue.daemon = node.spawn(folder / "jobcell-queue", "daemon", "--cpus", 1, **quiet)
        linux.wait_for((node.state / ".queue/n1").exists, "the daemon's socket")
        # Before it first answers it starts a check of the node, which the observer must not count.
        node.jobcell("queue")
        linux.wait_for(lambda: not linux.descendants(self.queue.daemon.pid), "the daemon's check")

    def trace(self, *fault):
        node = self.node
        for name in ("ran", "left"):
            (node.work / name).unlink(missing_ok=True)
        self.job = self.queue.gated("--output", "/dev/null")
        self.queue.await_up(self.job)
        words = [node.programs / "slurm-compat/srun", f"--jobid={self.job}", "--pty"]
        words += ["sh", "-c", TASK]
        if self.role == "srun":
            words = ["crash-at", "log", *fault, *words]
        else:
            (node.work / "fault").write_text(" ".join(map(str, fault)))
        with open(node.work / "output", "w") as output:
            command = ["script", "-qec", shlex.join(map(str, words)), "/dev/null"]
            srun = node.spawn(*command, stdout=output, stderr=output)
            status = srun.wait(linux.PATIENCE)
            srun.stdin.close()
        linux.wait_for(lambda: "crash-at" not in self.names(), "the tracer to end")
        return [line.split() for line in (node.work / "log").open()], status

    def names(self):
        return [process.name for process in linux.descendants(os.getpid()) if process.state != "Z"]

    def check(self, node, _, status):
        assert status != 0 or (node.work / "ran").exists()
        assert self.queue.sh(f"srun -Q --jobid={self.job} echo next").out == "next\n"
        left = (node.work / "left").exists() and (node.work / "left").read_text().strip()
        assert not left or not linux.is_running(int(left))
        self.queue.let_go(self.job)
        self.queue.wait(self.job)


@pytest.mark.parametrize("role", ["srun", "supervisor"])
def test_every_crash_point_of_a_step_on_a_terminal(node, queue, role, record_property):
    record_property("crash points", StepSweep(node, queue, role).run())
