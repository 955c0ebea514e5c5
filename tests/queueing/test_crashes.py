"""Nothing that the daemon has acknowledged is lost, and no job runs twice."""

import os
import random
import signal
import sqlite3
import time
from collections import Counter

import pytest

from support import linux
from support.crash import SEED, Scenario, Sweep

KILL = signal.SIGKILL


def test_jobs_run_on_through_a_crash_and_keep_their_limits_and_status(node, queue):
    queue.start("--cpus", 3)
    queue.await_up(queue.gated(then="exit 5"), queue.gated(), queue.gated("--time", "3s"))
    queue.gated("--cpus", 3)
    waiter = node.start("wait", 2)
    queue.stop(KILL)
    queue.let_go(1, 4)
    linux.wait_for(lambda: list(node.states()) == ["2"])
    queue.start()
    linux.wait_for(lambda: queue.states()[3] == "TIMEOUT")
    assert queue.states() == {1: "FAILED", 2: "RUNNING", 3: "TIMEOUT", 4: "PENDING"}
    queue.let_go(2)
    waiter.finish()
    queue.wait(4)
    assert queue.states("exit_code") == {1: 5, 2: 0, 3: 124, 4: 0}


@pytest.mark.slow
def test_1000_jobs_run_exactly_once_while_the_daemon_is_killed_at_random(node, queue):
    chance = random.Random(SEED)
    job = "sh -c 'echo $JOBCELL_ID >>ran; exit $((JOBCELL_ID % 7))'"
    submit = f"jobcell submit --array 1-10 --output /dev/null {job}"
    queue.start("--cpus", 4)
    submitter = node.spawn("sh", "-c", f"for i in $(seq 100); do {submit} || exit; done")
    waiter, kills = None, 0
    while not waiter or waiter.poll() is None:
        if not waiter and submitter.poll() is not None:
            waiter = node.start("wait", *submitter.finish().out.split())
        queue.stop(KILL)
        queue.start()
        time.sleep(chance.random() * 0.1)
        kills += 1
    assert Counter(map(int, (node.work / "ran").read_text().split())) == Counter(range(1, 1001))
    assert queue.states("exit_code") == {id: id % 7 for id in range(1, 1001)}
    assert kills > 5 and os.listdir(queue.data / "n1/runs") == []


def test_a_job_whose_supervisors_are_killed_is_swept_and_failed_or_requeued(node, queue):
    queue.start("--cpus", 2)
    queue.await_up(queue.gated(), queue.gated("--requeue"))
    queue.stop()
    node.kill_named("jobcell")
    queue.let_go(2)
    queue.start()
    queue.wait(status=1)
    assert queue.states() == {1: "NODE_FAIL", 2: "COMPLETED"}
    assert queue.states("restarts") == {1: 0, 2: 1}


def test_a_full_disk_refuses_new_jobs_and_loses_no_old_one(node, queue):
    linux.mount("small", queue.data, "tmpfs", options="size=2M,mode=755")
    queue.start()
    queue.await_up(queue.gated(then="exit 4"))
    node.spawn("sh", "-c", f"cat /dev/zero >{queue.data}/fill").finish(1)
    assert "disk is full" in node.jobcell("submit", "true", status=1).err
    queue.let_go(1)
    linux.wait_for(lambda: node.states() == {})
    queue.wait(1, status=1)
    assert queue.states("exit_code") == {1: 4}
    queue.stop()
    linux.unmount(queue.data)


def test_a_database_from_a_later_release_is_left_alone(node, queue):
    queue.start()
    assert "another daemon" in node.jobcell("daemon", status=1).err
    queue.stop()
    database = sqlite3.connect(queue.data / "n1/queue.db")
    assert database.execute("PRAGMA user_version").fetchone() == (4,)
    database.execute("PRAGMA user_version = 99")
    database.close()
    assert "from a later jobcell" in node.jobcell("daemon", status=1).err


@pytest.mark.crash
def test_every_crash_point_of_the_daemon(node, queue, record_property):
    command = ["daemon", "--cpus", "1", "--idle-exit", "200ms"]
    job = ["--array", "1-2", "--output", "/dev/null", "sh", "-c", "echo $JOBCELL_ID >>ran; exit 3"]
    pending = []

    def submit(node):
        (node.work / "ran").write_text("")
        pending.append(node.start("submit", *job))

    def each_ran_once(node, state, status):
        queue.start(*command[1:3])
        acknowledged = pending.pop().finish(None).out.split()
        queue.wait(status=None)
        ran = Counter(map(int, (node.work / "ran").read_text().split()))
        assert set(ran.values()) <= {1} and {queue.states("exit_code")[id] for id in ran} <= {3}
        assert all(int(id) + task in ran for id in acknowledged for task in (0, 1))
        queue.stop()

    queue.start()
    queue.stop()
    scenario = Scenario(command, submit, each_ran_once, settles_itself=True)
    sweep = Sweep(node, scenario, node.programs / "jobcell-queue")
    record_property("crash points", sweep.run())


def test_jobs_that_a_shutdown_has_ended_are_failed_or_requeued(node, queue):
    queue.start("--cpus", 2)
    queue.await_up(queue.gated(), queue.gated("--requeue"))
    queue.stop()
    for id in ("1", "2"):
        os.kill(node.show(id)["keeper_pid"], signal.SIGTERM)
    node.wait_until_clean()
    database = sqlite3.connect(queue.data / "n1/queue.db", isolation_level=None)
    database.execute("UPDATE jobs SET boot = 'an earlier one'")
    database.close()
    queue.let_go(2)
    queue.start()
    queue.wait(status=1)
    assert queue.states() == {1: "NODE_FAIL", 2: "COMPLETED"}
