"""The front and the keeper cover for each other, and a sweep covers for both."""

import os
import signal
from pathlib import Path

import pytest

from support import linux
from support.callers import ALL, BOTH
from support.neighbour import neighbour


def keeper_of(node):
    return node.show()["keeper_pid"]


@pytest.mark.cgroups
@pytest.mark.callers(ALL)
def test_when_the_front_is_killed_the_keeper_cleans_up(node):
    with neighbour(node) as observer:
        job = node.start_job("--report", "report.json")
        job.kill()
        linux.wait_for(lambda: not observer.leaks(), "the cell to go")
    assert node.report()["outcome"] == "cancelled"


@pytest.mark.cgroups
@pytest.mark.callers(ALL)
def test_when_the_keeper_is_killed_the_job_runs_to_its_true_status(node):
    with neighbour(node):
        job = node.start_job(then="read line; cat $TMPDIR/a/b/file; exit 9")
        os.kill(keeper_of(node), signal.SIGKILL)
        linux.wait_for(lambda: keeper_of(node) is None, "the takeover")
        node.jobcell("sweep")
        assert job.release(9).out == "data\n"


@pytest.mark.cgroups
@pytest.mark.callers(ALL)
def test_when_both_are_killed_one_sweep_cleans_up(node):
    with neighbour(node):
        node.kill_supervisors(node.start_job())
        assert node.states() == {"job": "dead", "neighbour": "live"}
        assert node.jobcell("sweep").out == "cell job is cleaned up\n"


@pytest.mark.callers(["root", "root-4.18-v1", "user"])
def test_row_11_a_stopped_keeper_is_noticed_when_the_job_ends(node):
    job = node.start_job(then="read line; exit 5")
    os.kill(keeper_of(node), signal.SIGSTOP)
    assert "does not answer" in job.release(5).err


def test_row_11_a_stopped_keeper_does_not_swallow_a_signal(node):
    job = node.start_job(then="exec sleep 600")
    os.kill(keeper_of(node), signal.SIGSTOP)
    job.terminate()
    job.finish(143)


def test_row_11_a_stopped_keeper_does_not_lift_the_time_limit(node):
    job = node.start_job("--time", "3s", then="exec sleep 600")
    os.kill(keeper_of(node), signal.SIGSTOP)
    job.finish(124)


def test_row_11_a_stopped_front_does_not_hold_the_cell(node):
    job = node.start_job(then="read line; exit 5")
    job.send_signal(signal.SIGSTOP)
    job.release(5)


def test_row_11_destroy_gets_past_two_stopped_supervisors(node):
    job = node.start_job()
    keeper = keeper_of(node)
    for pid in (job.pid, keeper):
        os.kill(pid, signal.SIGSTOP)
    node.jobcell("destroy", "job")
    assert node.observer.leaks() == [f"process {job.pid}"]
    job.send_signal(signal.SIGCONT)
    job.finish(143)


@pytest.mark.callers(BOTH)
def test_idle_supervisors_do_not_wake(node):
    def switches():
        texts = [Path(f"/proc/{pid}/status").read_text() for pid in (job.pid, keeper)]
        return [line for text in texts for line in text.splitlines() if "ctxt_switches" in line]

    def quiet_for_longer_than_a_pulse():
        before = switches()
        node.spawn("sleep", "1.5").finish()
        return switches() == before

    job = node.start_job()
    keeper = keeper_of(node)
    linux.wait_for(quiet_for_longer_than_a_pulse)
    job.release()


def test_row_11_a_full_pipe_on_standard_error_does_not_hold_the_cell(node):
    job = node.start("run", "--time", "1s", "sh", "-c", "exec yes >&2")
    assert job.wait(linux.PATIENCE) == 124
