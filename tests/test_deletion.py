"""Deleting in the background, and saying so when it takes long."""

import os
import pty
import signal
from pathlib import Path

import pytest

from support import disks, linux
from support.callers import BOTH

MANY = "mkdir -p /tmp/a/b; cd /tmp/a; seq 3000 | xargs touch"


@pytest.fixture
def disk(node):
    with disks.loop_file_system(node, "disk") as folder:
        node.env["JOBCELL_BASE_DIR"] = f"{folder}/base"
        yield folder
        linux.wait_for(lambda: node.states() == {})
        assert os.listdir(folder / "base/n1") == []
    node.wait_until_clean()


def blocked_deleter():
    """The warden's child, once it waits for the frozen disk."""
    found = {p.pid: p for p in linux.descendants(os.getpid()) if p.name == "jobcell-warden"}
    return next((p for p in found.values() if p.parent in found and p.state == "D"), None)


def test_the_id_is_free_at_once_and_the_record_stays_until_the_last_file_is_gone(node, disk):
    job = node.start_job("--background-delete", first=MANY)
    with disks.frozen(disk):
        assert job.release().err == ""
        assert node.states() == {"job": "stopping"}
        assert not [leak for leak in node.observer.leaks() if leak.startswith("cgroup")]
        elsewhere = {"JOBCELL_BASE_DIR": str(node.base)}
        node.jobcell("check", env=elsewhere)
        assert node.sh("ls /tmp", "--id", "job", env=elsewhere).out == ""


@pytest.mark.parametrize("filled, niceness", [("1M", 19), ("50M", 0)])
def test_it_yields_to_jobs_unless_the_disk_is_getting_full(node, disk, filled, niceness):
    job = node.start_job("--background-delete", first=f"{MANY}; fallocate -l {filled} big")
    with disks.frozen(disk):
        job.release()
        deleter = linux.wait_for(blocked_deleter)
        assert os.getpriority(os.PRIO_PROCESS, deleter.pid) == (niceness or os.nice(0))


def test_a_crash_in_between_loses_nothing(node, disk):
    job = node.start_job("--background-delete", first=MANY)
    scratch = Path(node.show()["scratch"])
    with disks.frozen(disk):
        job.release()
        os.kill(linux.wait_for(blocked_deleter).parent, signal.SIGKILL)
        linux.wait_for(lambda: node.states() == {"job": "dead"})
    assert scratch.exists()
    node.jobcell("sweep")
    assert not scratch.exists()


@pytest.mark.callers(BOTH)
def test_the_config_can_make_it_the_default(node):
    node.configure("BackgroundDelete=yes")
    node.sh(MANY, "--report", "report.json")
    assert node.report()["deleting"]
    node.wait_until_clean()


def test_a_terminal_shows_a_deletion_that_takes_long(node, disk):
    ours, theirs = pty.openpty()
    job = node.start_job(first=MANY, stderr=theirs)
    with disks.frozen(disk):
        job.stdin.write(b"\n")
        job.stdin.flush()
        seen = b""
        while b"files: deleting" not in seen:
            seen += os.read(ours, 4096)
    job.finish()
    os.close(ours)
    os.close(theirs)


def test_a_cap_waits_for_the_space_that_is_being_freed(node, disk):
    for _ in range(5):
        node.sh(f"{MANY}; fallocate -l 40M big", "--background-delete")
        node.sh("true", "--backend", "image", "--scratch", "30M")


def test_a_job_that_has_left_nothing_needs_no_background(node):
    options = ["run", "--background-delete", "--report", "report.json"]
    node.jobcell(*options, "true")
    # A sanitized program takes longer to start than such a job may run.
    assert not node.report()["deleting"] or node.report()["cpu_seconds"] >= 0.01
    for job in (["mktemp"], ["sh", "-c", "seq 20000000 >/dev/shm/f"]):
        node.jobcell(*options, *job)
        assert node.report()["deleting"]
    node.wait_until_clean()
