"""Cells that outlive their commands: `create`, `exec` and `destroy`."""

import contextlib
import os
import shutil
import signal

import pytest

from support import linux
from support.callers import ALL, BOTH, ISOLATED, LIMITED, OTHER_USER, USER, as_user
from support.node import MESS, NAME
from support.sandbox import BUILD

JOBCELL_PROCESSES = ("jobcell", "jobcell-warden", "jobcell-holder")
LOOK = "cat /tmp/a/b/file; ls /dev/shm; ipcs -m | grep -c ^0x"
SEEN = "data\nsegment\n1\n"


def mount_namespace(pid):
    return os.readlink(f"/proc/{pid}/ns/mnt")


def pins(node):
    return [mount.point for mount in linux.mounts() if mount.point.endswith(".mnt")]


@pytest.mark.cgroups
@pytest.mark.callers(ISOLATED)
def test_a_later_step_sees_the_same_files_and_ipc(node):
    assert node.jobcell("create", "job").err == ""
    node.exec(MESS)
    node.jobcell("sweep")
    assert node.exec(LOOK).out == SEEN
    assert node.states() == {"job": "live"}
    node.jobcell("destroy", "job")


@pytest.mark.callers(["user-no-namespaces"])
def test_steps_share_a_tmpdir_where_there_are_no_namespaces(node):
    node.jobcell("create", "job")
    node.exec(MESS)
    node.jobcell("stage", "job", "-", "/tmp/staged", input="more\n")
    assert node.exec("cat $TMPDIR/a/b/file $TMPDIR/staged").out == "data\nmore\n"
    node.jobcell("destroy", "job")


def test_a_created_cell_has_no_process_and_one_pin(node):
    node.jobcell("create", "job")
    node.jobcell("create", "other")
    leaks = node.observer.leaks()
    assert not [leak for leak in leaks if leak.startswith("process")]
    assert len([leak for leak in leaks if leak.startswith("mount")]) == 3  # and their folder
    node.jobcell("destroy", "other")
    node.exec("true")
    node.jobcell("destroy", "job")


def test_ipc_is_pinned_even_if_the_state_folder_is_private(node):
    node.jobcell("create", "job", "--dirs", f"/tmp,/dev/shm,{node.home}")
    node.exec(MESS)
    assert node.exec(LOOK).out == SEEN
    node.jobcell("destroy", "job")


@pytest.mark.cgroups
@pytest.mark.callers(LIMITED)
def test_steps_share_the_limits_and_are_each_accounted_for(node):
    node.require_limits()
    node.jobcell("create", "job", "--mem", "64M", "--cpus", 1)
    idle = node.start_step(":")
    node.jobcell("exec", "job", "--report", "report.json", "perl", "-e", "1 while (times)[0] < 0.3")
    hog = node.jobcell("exec", "job", "perl", "-e", "$n = 200e6; $x = q(a) x $n", status=137)
    assert "out of memory" in hog.err
    idle.release()
    busy, hog, idle = node.show()["steps"]
    assert [step["exit_code"] for step in (busy, hog, idle)] == [0, 137, 0]
    assert node.report()["cpu_seconds"] == busy["cpu_seconds"] > 0.28 > idle["cpu_seconds"]
    assert hog["peak_memory_bytes"] > 40 << 20 > busy["peak_memory_bytes"]
    assert "perl: status 137" in node.jobcell("show", "job").out
    node.jobcell("destroy", "job")


@pytest.mark.callers(ALL)
def test_exec_passes_on_input_signals_and_status(node):
    node.jobcell("create", "job")
    assert node.exec("cat; echo $JOBCELL_ID; exit 3", input="in\n", status=3).out == "in\njob\n"
    node.jobcell("exec", "job", "nosuch", status=127)
    assert node.exec("ls /proc/$$/fd").out.split() == ["0", "1", "2"]
    step = node.start_step("trap 'exit 7' TERM", then="sleep 600 >&- 2>&- & wait")
    step.terminate()
    step.finish(7)
    node.jobcell("destroy", "job")


@pytest.mark.callers(ISOLATED)
def test_exec_enters_a_cell_made_by_run(node):
    job = node.start_job()
    assert node.exec(LOOK).out == SEEN
    step = node.start_step(":", then="exec sleep 600")
    job.release()
    step.finish(143)


def test_only_the_cells_user_acts_in_it(node):
    node.jobcell("create", "job", "--user", USER)
    assert node.exec("touch /tmp/secret; id -u").out == f"{USER}\n"
    for uid in (USER, OTHER_USER):
        stranger = dict(prefix=as_user(uid))
        node.exec("true", status=125, **stranger)
        node.jobcell("stage", "job", "/etc/passwd", "/tmp/x", status=1, **stranger)
        node.jobcell("destroy", "job", status=1, **stranger)
        node.spawn("nsenter", f"--mount={pins(node)[0]}", "true", **stranger).finish(1)
    assert node.exec("ls /tmp").out == "secret\n"
    node.jobcell("destroy", "job")


@pytest.mark.callers(BOTH)
def test_a_missing_cell_or_a_taken_id_is_refused(node):
    assert "no such live cell" in node.exec("true", status=125).err
    node.jobcell("create", "job")
    assert "in use" in node.jobcell("create", "job", status=1).err
    node.jobcell("create", "a/b", status=2)
    node.jobcell("destroy", "job")


@pytest.mark.callers(ALL)
def test_the_time_limit_ends_a_created_cell_by_itself(node):
    node.jobcell("create", "job", "--time", "500ms")
    node.wait_until_clean()


@pytest.mark.callers(BOTH)
def test_a_step_meets_the_time_limit_although_the_warden_is_dead(node):
    node.jobcell("create", "job", "--time", "4s")
    step = node.start_step(":", then="exec sleep 600")
    assert node.kill_named("jobcell-warden")
    assert "time limit of 4s reached" in step.finish(124).err
    node.jobcell("check", status=1)
    node.jobcell("sweep")


@pytest.mark.callers(BOTH)
def test_row_1_a_cell_outlives_every_jobcell_process_and_its_binary(node):
    old = shutil.copy(BUILD / "jobcell", node.folder("old"))
    node.spawn(old, "create", "job", "--time", "1h", "--epilog", "cp /tmp/a/b/file saved").finish()
    step = node.start_step(MESS)
    os.unlink(old)
    node.kill_named(*JOBCELL_PROCESSES)
    step.wait()
    node.jobcell("sweep")
    assert node.exec("cat /tmp/a/b/file").out == "data\n"
    if node.caller.root:
        assert node.exec(LOOK).out == SEEN
    node.jobcell("destroy", "job")
    assert (node.work / "saved").read_text() == "data\n"


@pytest.mark.parametrize("step", [MESS, "mkdir -p /tmp/a/b; echo data >/tmp/a/b/file"])
def test_row_1_a_cell_whose_pin_has_vanished_can_still_be_joined(node, step):
    node.jobcell("create", "job", "--user", USER)
    node.exec(step)
    linux.unmount(*pins(node))
    assert node.exec("cat /tmp/a/b/file").out == "data\n"
    node.jobcell("destroy", "job")


@pytest.mark.callers(["user"])
def test_a_users_cell_survives_a_logout(node):
    node.jobcell("create", "job")
    node.exec(MESS)
    shutil.rmtree(node.state)
    assert node.states() == {"job": "live"}
    assert node.exec(LOOK).out == SEEN
    node.jobcell("destroy", "job")


@pytest.mark.callers(BOTH)
def test_row_2_a_job_that_ended_unwatched_is_swept_and_live_ones_are_not(node):
    node.jobcell("create", "idle")
    live = node.start_job(id="live")
    job = node.start_job(first="echo $$ >pid")
    node.kill_supervisors(job)
    job.stdin.close()
    assert node.jobcell("sweep").out == "cell job is cleaned up\n"
    assert node.states() == {"idle": "live", "live": "live"}
    node.jobcell("destroy", "idle")
    live.release()


@pytest.mark.parametrize("call", ["fcntl", "openat", "read", "newfstatat"])
def test_row_2_a_probe_that_fails_never_costs_a_live_job(node, call):
    job = node.start_job(then="read line; cat /tmp/a/b/file")
    faults = ["-P", node.state / NAME / "job", "-e", f"inject={call}:error=EIO"]
    node.do_without_leak_sanitizer()
    sweep = node.spawn("strace", "-f", *faults, "jobcell", "sweep").finish(None)
    assert "INJECTED" in sweep.err
    assert job.release().out == "data\n"


@pytest.mark.callers(["root", "root-4.18-v1", "user"])
def test_row_7_teardown_closes_the_door_and_waits_for_every_step(node):
    node.jobcell("create", "job", "--grace", "5m")
    trap = "trap 'echo closing; read line; cat /tmp/a/b/file; exit 0' TERM"
    step = node.start_step(f"{MESS}\n{trap}", then="sleep 600 & wait")
    destroy = node.start("destroy", "job")
    step.expect("closing")
    assert "takes no steps" in node.exec("true", status=125).err
    assert destroy.poll() is None
    assert step.release().out == "data\n"
    destroy.finish()


@contextlib.contextmanager
def step_on_its_way_in(node):
    """Yields `exec` and the step's process, which is in the cell but is kept from its command.
    The block must have that process killed."""
    node.do_without_leak_sanitizer()
    tracer = ["strace", "-o", "trace", "-e", "inject=sendto:error=EINTR:signal=STOP:when=1"]
    step = node.spawn(*tracer, "jobcell", "exec", "job", "echo", "ran")
    trace = node.work / "trace"
    linux.wait_for(lambda: trace.exists() and "stopped by SIGSTOP" in trace.read_text())

    def running():
        return [found.pid for found in linux.descendants(step.pid) if found.state not in "ZX"]

    # A process that only leads into a PID namespace may still be there.
    linux.wait_for(lambda: len(running()) == 2)
    supervisor, process = running()
    linux.wait_for(lambda: mount_namespace(process) != mount_namespace(supervisor))
    yield step, process
    linux.wait_for(lambda: not linux.is_running(process))
    os.kill(supervisor, signal.SIGCONT)


@pytest.mark.callers(["root", "root-4.18-v1", "user"])
def test_row_7_a_step_that_a_teardown_kills_on_its_way_in_is_refused(node):
    node.jobcell("create", "job", "--grace", "0")
    with step_on_its_way_in(node) as (step, _):
        destroy = node.start("destroy", "job")
    assert step.finish(125).out == ""
    assert "takes no more steps" in step.err
    destroy.finish()


def test_a_step_that_is_held_up_on_its_way_in_until_the_time_limit_has_timed_out(node):
    node.jobcell("create", "job", "--time", "5s", "--grace", "0")
    with step_on_its_way_in(node) as (step, _):
        pass
    assert "time limit" in step.finish(124).err
    node.wait_until_clean()


def test_a_step_that_is_killed_on_its_way_into_a_live_cell_ends_by_that_signal(node):
    node.jobcell("create", "job")
    with step_on_its_way_in(node) as (step, process):
        os.kill(process, signal.SIGKILL)
    assert step.finish(128 + signal.SIGKILL).out == ""
    node.jobcell("destroy", "job")


@pytest.mark.callers(["root", "root-4.18-v1", "user"])
def test_row_7_a_step_that_races_a_teardown_has_a_whole_cell_or_is_refused(node):
    for _ in range(10):
        node.jobcell("create", "job")
        node.exec("echo whole >/tmp/file")
        script = "trap '' TERM; cat /tmp/file"
        commands = [["exec", "job", "sh", "-c", script]] * 8
        commands.insert(4, ["destroy", "job"])
        started = [node.start(*words) for words in commands]
        started.pop(4).finish()
        for step in started:
            outcome = step.finish(None).returncode, step.out
            assert outcome in [(0, "whole\n"), (125, ""), (128 + signal.SIGTERM, "")], step.err
        node.assert_clean()
