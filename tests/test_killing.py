"""No process outlives its cell, and no cgroup either."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support import linux
from support.callers import ALL, ISOLATED
from support.sandbox import IS_ROOT

STUBBORN = """
    trap '' TERM
    (setsid sleep 600 &)
    (env -i setsid sleep 600 &)
    sh -c 'kill -STOP $$' &
"""


def cgroups_of_job(node):
    """Every cgroup of the one cell that has its processes."""
    found = [Path(leak.split(" ", 1)[1]) for leak in node.observer.leaks() if "cgroup" in leak[:6]]
    return [path for path in found if "@" in str(path) and (path / "cgroup.procs").read_text()]


def assert_dead_before_the_epilog(node, command):
    """Whatever the command starts keeps a lock for as long as it lives."""
    job = f"exec 9>lock; flock 9; {command} >/dev/null 2>&1 & sleep 0.1; kill -KILL $!"
    node.sh(job, "--grace", "100ms", "--epilog", "flock -n lock touch unlocked")
    assert (node.work / "unlocked").exists()


@pytest.mark.cgroups
@pytest.mark.callers(ALL)
def test_row_6_stubborn_processes_die_at_the_time_limit(node):
    node.sh(STUBBORN + "sleep 600", "--time", "500ms", "--grace", "100ms", status=124)


@pytest.mark.cgroups
@pytest.mark.callers(ISOLATED)
def test_row_6_a_fork_storm_dies(node):
    job = node.jobcell("run", "--time", "500ms", "--grace", "100ms", "fork-storm", status=124)
    assert job.err.count("\n") == 1, job.err


@pytest.mark.cgroups
@pytest.mark.callers(ALL)
def test_a_process_that_is_too_quick_for_any_listing_is_dead_before_the_epilog(node):
    assert_dead_before_the_epilog(node, "fork-storm 1")


def unreadable_copy(node, program):
    """The kernel hides the namespaces of a process that runs it, even from its own user."""
    if not IS_ROOT:
        pytest.skip("needs root")
    copy = Path(shutil.copy(program, node.sandbox.folder))
    copy.chmod(0o711)
    return copy


@pytest.mark.callers(["user"])
def test_a_program_that_its_user_may_not_read_is_dead_before_the_epilog(node):
    assert_dead_before_the_epilog(node, f"sh -c '{unreadable_copy(node, '/bin/sleep')} 600; :'")


@pytest.mark.callers(["user"])
@pytest.mark.parametrize("start", ["exec", "trap : TERM;"])
def test_such_a_program_gets_its_grace_and_its_neighbour_no_signal(node, start):
    shell = unreadable_copy(node, "/bin/sh")
    loop = "trap 'touch $0.term; exit' TERM; touch $0.up; while :; do sleep 0.03; done"
    script = node.script("loop", loop)
    jobs = {}
    for id in ("job", "neighbour"):
        shutil.copy(script, node.work / id)
        jobs[id] = node.start("run", "--id", id, "sh", "-c", f"{start} {shell} ./{id}")
        linux.wait_for((node.work / f"{id}.up").exists)
    for id, job in jobs.items():
        assert not (node.work / f"{id}.term").exists()
        node.jobcell("destroy", id)
        job.finish(None)
        assert (node.work / f"{id}.term").exists()


# The old kernel's callers are left out: beside other tests, their filter makes this take seconds.
@pytest.mark.callers(["user"])
@pytest.mark.parametrize("program", ["sleep 600", "fork-storm 1"])
def test_a_pid_namespace_of_the_jobs_own_is_dead_before_the_epilog(node, program):
    assert_dead_before_the_epilog(node, f"unshare --user --pid --fork {program}")


@pytest.mark.callers(["root-4.18-v2"])
def test_a_fork_storm_that_cannot_be_frozen_dies_although_no_pid_lasts_for_two_listings(node):
    words = ["run", "--time", "500ms", "--grace", "100ms", "fork-storm"]
    job = node.jobcell(*words, status=124, prefix=["old-kernel", "--slow-opens"])
    assert job.err.count("\n") == 1, job.err


@pytest.mark.cgroups
@pytest.mark.callers(["root", "root-4.18-v1"])
def test_row_6_processes_frozen_in_a_child_cgroup_die(node):
    job = node.start_job("--grace", "100ms", first=STUBBORN)
    for cgroup in cgroups_of_job(node):
        child = cgroup / "frozen"
        child.mkdir()
        for pid in (cgroup / "cgroup.procs").read_text().split():
            if (process := linux.process(pid)) and process.name == "sleep":
                (child / "cgroup.procs").write_text(pid)
        for name, value in (("freezer.state", "FROZEN"), ("cgroup.freeze", "1")):
            if (child / name).exists():
                (child / name).write_text(value)
    assert job.release().err == ""


@pytest.mark.cgroups
@pytest.mark.callers(["root", "root-4.18-v1"])
def test_row_10_child_cgroups_go_with_the_cell(node):
    node.require_limits()
    job = node.start_job("--mem", "256M", "--pids", "99")
    cgroups = cgroups_of_job(node)
    assert cgroups
    for cgroup in cgroups:
        (cgroup / "a/b/c").mkdir(parents=True)
        (cgroup / "threads/t").mkdir(parents=True)
        if (cgroup / "cgroup.type").exists():
            (cgroup / "threads/t/cgroup.type").write_text("threaded")
    assert job.release().err == ""


@pytest.mark.callers(["root", "user"])
@pytest.mark.slow
def test_row_12_hundreds_of_array_jobs_leave_nothing(node):
    script = """
        f=$(mktemp); mkdir -p $TMPDIR/env/lib/a $TMPDIR/env/lib/b
        for i in 1 2 3 4 5 6 7 8; do : >$TMPDIR/env/lib/a/$i; : >$TMPDIR/env/lib/b/$i; done
        tail -f $f"""
    quiet = dict(stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    jobs = [node.start("run", "--time", "3s", "sh", "-c", script, **quiet) for _ in range(200)]
    for job in jobs:
        assert job.finish(124).err.endswith("time limit of 3s reached\n")
