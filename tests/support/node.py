"""A node of the test's own, and the ways to use jobcell on it."""

import contextlib
import json
import os
import select
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from . import callers, linux
from .observer import Observer
from .sandbox import GUEST, IS_ROOT

NAME = "n1"

# Leaves one of everything: a daemon, files, shared memory.
MESS = """
    setsid sleep 600 </dev/null >/dev/null 2>&1 &
    mkdir -p $TMPDIR/a/b && echo data >$TMPDIR/a/b/file
    if [ -z "$JOBCELL_CELL" ]; then touch /dev/shm/segment; ipcmk -M 4096 >/dev/null; fi
"""


class Node:
    def __init__(self, sandbox, programs, caller):
        self.sandbox = sandbox
        self.programs = programs
        self.caller = callers.CALLERS[caller]
        self.prefix = callers.prepare(self.caller, sandbox)
        self.uid = 0 if self.caller.root else callers.USER
        self.home = self.folder("node", 0o755)
        self.work = self.folder("work", 0o1777)
        self.base = self.home / "base"
        self.state = self.home / "state"
        self.data = self.folder("data")
        self.config = sandbox.folder / "jobcell.conf"
        self.settings = []
        self.configure()
        self.env = {
            "PATH": f"{programs}:/usr/sbin:/usr/bin:/sbin:/bin",
            "HOME": str(self.work),
            "JOBCELL_CONFIG": str(self.config),
            "JOBCELL_BASE_DIR": str(self.base),
            "JOBCELL_STATE_DIR": str(self.state),
            "JOBCELL_DATA_DIR": str(self.data),
            "JOBCELL_NODE": NAME,
            **sanitizer_settings(self.folder("sanitizer", 0o1777)),
            **callers.environment(self.caller),
        }
        cgroups = ["/sys/fs/cgroup"] if GUEST == "systemd" else set(sandbox.cgroups.values())
        self.observer = Observer(self.home, sandbox.shared_folders, cgroups)
        self.may_be_late = False

    def folder(self, name, mode=0o755):
        path = self.sandbox.folder / name
        path.mkdir()
        path.chmod(mode)
        if IS_ROOT:
            os.chown(path, self.uid, -1)
        return path

    def configure(self, *lines):
        """Sweeps happen only when a test asks, so that none hides a leak."""
        self.config.write_text("\n".join(["SweepInterval=0", *lines, *self.settings, ""]))
        self.config.chmod(0o644)

    def do_without_leak_sanitizer(self):
        """A test that traces jobcell must, since LeakSanitizer needs ptrace for itself."""
        self.env["ASAN_OPTIONS"] += ":detect_leaks=0"

    def spawn(self, *words, prefix=None, env=None, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        options = {**pipes, "cwd": self.work, "start_new_session": True, **options}
        words = [*(self.prefix if prefix is None else prefix), *map(str, words)]
        return Command(words, env={**self.env, **(env or {})}, **options)

    def start(self, *words, **options):
        return self.spawn("jobcell", *words, **options)

    def jobcell(self, *words, status=0, input=None, **options):
        return self.start(*words, **options).finish(status, input)

    def sh(self, script, *cell_options, **options):
        """Runs a shell script in a cell."""
        return self.jobcell("run", *cell_options, "--", "sh", "-c", script, **options)

    def start_job(self, *cell_options, id="job", first=MESS, then="read line", **options):
        """Returns once a script has done `first`. By default it ends when it reads a line."""
        script = f"{first}\necho ready\n{then}"
        job = self.start("run", "--id", id, *cell_options, "sh", "-c", script, **options)
        job.expect("ready")
        return job

    def exec(self, script, id="job", **options):
        return self.jobcell("exec", id, "--", "sh", "-c", script, **options)

    def start_step(self, first, then="read line", id="job", **options):
        step = self.start("exec", id, "sh", "-c", f"{first}\necho ready\n{then}", **options)
        step.expect("ready")
        return step

    def script(self, name, text):
        """A program that only its owner can change."""
        path = self.sandbox.folder / name
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return path

    def add_gpus(self):
        """Two device nodes of the test's own, with the numbers of /dev/full and /dev/random."""
        if not IS_ROOT:
            pytest.skip("needs root")
        paths = [self.sandbox.folder / f"gpu{index}" for index in range(2)]
        for path, minor in zip(paths, (7, 8)):
            os.mknod(path, stat.S_IFCHR, os.makedev(1, minor))
            path.chmod(0o666)
        self.settings.append(f"Devices={self.sandbox.folder}/gpu*")
        self.configure()
        self.env["POOL"] = " ".join(map(str, paths))
        return list(map(str, paths))

    def kill_named(self, *names):
        """Among the test's own processes."""
        found = [p.pid for p in linux.descendants(os.getpid()) if p.name in names]
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for pid in found:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, number)
        linux.wait_for(lambda: not any(map(linux.is_running, found)), "them to die")
        return found

    def json(self, *words):
        return json.loads(self.jobcell(*words, "--json").out)

    def show(self, id="job"):
        return self.json("show", id)

    def states(self):
        return {cell["id"]: cell["state"] for cell in self.json("list")}

    def report(self, name="report.json"):
        return json.loads((self.work / name).read_text())

    def has_limits(self):
        """Asks the kernel rather than `doctor`, so that a fault in jobcell cannot skip a test."""
        unified = self.sandbox.cgroups.get("")
        available = set(self.sandbox.cgroups)
        if unified:
            available.update((unified / "cgroup.controllers").read_text().split())
        allowed = self.caller.root or self.caller.cgroups == "delegated"
        return allowed and (GUEST == "systemd" or available >= {"memory", "cpu", "pids"})

    def require_limits(self):
        if not self.has_limits():
            pytest.skip("needs the memory, cpu and pids controllers beneath the test's cgroup")

    def kill_supervisors(self, job, id="job"):
        """Both at once, so that neither sees the other die."""
        keeper = self.show(id)["keeper_pid"]
        for number in (signal.SIGSTOP, signal.SIGKILL):
            os.kill(keeper, number)
            os.kill(job.pid, number)
        job.wait()
        linux.wait_for(lambda: not linux.is_running(keeper), "the keeper to die")

    def start_collector(self):
        """What it has started dies only after it, so the test's last look may have to wait."""
        self.may_be_late = True
        return self.start("collect")

    def assert_clean(self):
        leaks = self.observer.leaks()
        assert not leaks, [describe(leak) for leak in leaks]

    def wait_until_clean(self):
        try:
            linux.wait_for(lambda: not self.observer.leaks())
        except AssertionError:
            self.assert_clean()

    def assert_no_sanitizer_report(self):
        for report in (self.sandbox.folder / "sanitizer").iterdir():
            pytest.fail(report.read_text())


class Command(subprocess.Popen):
    """After `finish`, `out` and `err` hold what it printed."""

    def finish(self, status=0, input=None):
        out, err = self.communicate(input and input.encode(), timeout=linux.PATIENCE * 5)
        self.out, self.err = ((text or b"").decode(errors="replace") for text in (out, err))
        assert status is None or self.returncode == status, (self.args, self.out, self.err)
        return self

    def read_line(self):
        line = b""
        while not line.endswith(b"\n"):
            assert select.select([self.stdout], [], [], linux.PATIENCE)[0], "it printed nothing"
            byte = os.read(self.stdout.fileno(), 1)
            assert byte, f"it ended early: {self.finish(None).err}"
            line += byte
        return line.decode().rstrip("\n")

    def expect(self, line):
        assert self.read_line() == line

    def release(self, status=0):
        """Ends a job that waits for a line."""
        return self.finish(status, "\n")


def describe(leak):
    kind, _, pid = leak.partition(" ")
    path = Path("/proc", pid, "cmdline")
    return f"{leak} {path.read_text()!r}" if kind == "process" and path.exists() else leak


def sanitizer_settings(folder):
    """Reports go to files, since many of jobcell's processes have no standard error."""
    settings = f"log_path={folder}/report:print_stacktrace=1"
    # With a signal stack, ASan reports its own cleanup in a thread that has been cancelled.
    return {"ASAN_OPTIONS": f"{settings}:use_sigaltstack=0", "UBSAN_OPTIONS": settings}
