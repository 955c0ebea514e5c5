"""A slurmstepd that is deadlocked is found and ended, and a healthy one never is."""

import json
import platform

import pytest

from support import scenarios
from support.cluster import RELEASE

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")

QUICK = ["HungStepAfter=1s", "Grace=100ms"]
SWEEPS = "for i in $(seq 8); do jobcell sweep; jobcell check; sleep .5; done"


def gone(pid):
    return f"ps -o stat= {pid} | grep -qv Z || echo gone"


@pytest.mark.parametrize("mode", ["container", "spank"])
def test_a_deadlocked_extern_step_is_ended_and_slurms_drain_lifted(start_cluster, mode):
    cluster = start_cluster(mode, *QUICK, "EndHungSteps=no", slurm=["UnkillableStepTimeout=5"])
    job = cluster.start_job("touch /tmp/file")
    pid = cluster.deadlock(job, "extern")
    cluster.release(job)
    if RELEASE < (24, 5):
        cluster.wait("sinfo -h -n n1 -o %E | grep 'Kill task failed'")
    cluster.wait(f"squeue -h -t cg,cd -j {job}")
    cluster.sweep_until(f"jobcell check | grep 'step {job}.extern (pid {pid}) has hung'")
    assert f"step {job}.extern (pid {pid})" in cluster.root("jobcell doctor --slurm", 1)
    assert cluster.root(gone(pid), None) == ""

    cluster.root("sed -i /EndHungSteps/d $BED/job_container.conf")
    cluster.sweep_until(gone(pid))
    cluster.sweep_until("jobcell list | wc -l | grep -x 1")
    assert cluster.root("jobcell check") == ""


def test_a_drain_of_slurms_for_something_earlier_stays(start_cluster):
    cluster = start_cluster("container", *QUICK, may_leak=True)
    job = cluster.start_job("srun true")
    cluster.root("scontrol update node=n1 state=drain reason='Kill task failed (JobId=99)'")
    pid = cluster.deadlock(job, "batch")
    cluster.root(f"scancel {job}")
    cluster.sweep_until(gone(pid))
    assert cluster.node_state().endswith("Kill task failed (JobId=99)")


def test_a_hung_batch_step_is_shown_described_and_ended_once_that_is_wanted(start_cluster):
    cluster = start_cluster("container", *QUICK)
    job = cluster.start_job(then="exit 3")
    pid = cluster.deadlock(job, "batch")
    assert cluster.root(SWEEPS) == ""
    cluster.release(job)
    cluster.sweep_until("jobcell list | grep hung")
    assert json.loads(cluster.root(f"jobcell show {job} --json"))["state"] == "hung"
    metrics = cluster.root("jobcell metrics").splitlines()
    assert {'jobcell_cells{state="hung"} 1', 'jobcell_cells{state="live"} 0'} <= set(metrics)
    assert "jobcell_hung_steps 1" in metrics
    report = cluster.root(f"cat $JOBCELL_DATA_DIR/n1/hung-steps/*-{job}.batch.txt")
    assert "exit status 3" in report and f"thread {pid} (slurmstepd): state S, wchan" in report
    assert "waiting for a mutex" in report and report.count("\nthread ") > 1
    assert cluster.states()[job] == "RUNNING"

    cluster.root("echo EndHungSteps=yes >>$BED/job_container.conf")
    cluster.sweep_until(gone(pid))
    assert cluster.await_states() == {job: "CANCELLED"}
    assert "jobcell_ended_steps_total 1" in cluster.root("jobcell metrics")


def test_the_hung_step_of_a_cancelled_job_is_ended_by_default(start_cluster):
    cluster = start_cluster("both", *QUICK)
    job = cluster.start_job("echo result >/tmp/out", options="--stage-out=/tmp/out:out")
    pid = cluster.deadlock(job, "batch")
    cluster.root(f"scancel {job}")
    cluster.sweep_until(gone(pid))
    assert cluster.sweep_until("cat out 2>/dev/null") == "result"


def test_a_hung_task_step_is_ended_with_its_job(start_cluster):
    cluster = start_cluster("container", *scenarios.SETTINGS)
    step = "srun sh -c 'touch up; until [ -e go ]; do sleep 0.05; done'"
    job = cluster.submit(f"{step} && touch succeeded")
    cluster.wait("ls up 2>/dev/null")
    pid = cluster.deadlock(job, "0")
    cluster.root("touch go")
    cluster.sweep_until(gone(pid))
    assert cluster.await_states() == {job: "CANCELLED"}
    assert f"hung at the end of step {job}.0" in cluster.root("squeue -t all -o %k; ! ls succeeded")


def test_only_the_hung_task_of_an_array_is_cancelled(start_cluster):
    cluster = start_cluster("container", *scenarios.SETTINGS)
    array = cluster.start_job(options="-a 1-2")
    other = str(int(array) + 1)
    pid = cluster.deadlock(array, "batch")
    cluster.release(array)
    cluster.sweep_until(gone(pid))
    cluster.release(other)
    assert cluster.await_states() == {array: "CANCELLED", other: "COMPLETED"}


def test_a_step_whose_reader_is_slow_is_left_alone(start_cluster):
    cluster = start_cluster("container", *scenarios.SETTINGS)
    reader = "{ until [ -e read ]; do sleep 0.05; done; wc -l; }"
    jobs = [cluster.submit(f"srun seq 1 {n} | {reader}") for n in (200000, 800000, 3000000)]
    cluster.wait("pgrep -fc '^slurmstepd: .[0-9]+.0' | grep -x '[23]'")
    assert cluster.root(SWEEPS) == ""
    cluster.root("touch read")
    assert [cluster.output(job) for job in jobs] == ["200000\n", "800000\n", "3000000\n"]


def test_long_epilogs_and_debuggers_are_left_alone(start_cluster):
    """The site's epilog, since Slurm kills that of srun's --task-epilog after 5 s."""
    lines = ["TaskEpilog=/run/bed/work/epilog"]
    cluster = start_cluster("container", *scenarios.SETTINGS, slurm=lines)
    wait = '[ "$SLOW" ] || exit 0; touch in-epilog; until [ -e go ]; do sleep 0.05; done'
    cluster.root(f"printf '#!/bin/sh\\n{wait}' >epilog; chmod +x epilog")
    slow = cluster.submit("SLOW=1 srun echo done")
    debugged = cluster.start_job(then="echo done")
    stepd = cluster.stepd(debugged, "batch")
    hold = "shell touch attached; until [ -e go ]; do sleep 0.05; done"
    cluster.root(f"gdb -q -batch -readnever -p {stepd} -ex '{hold}' >/dev/null 2>&1 &")
    cluster.wait("[ -e attached -a -e in-epilog ] && echo ready")
    cluster.release(debugged)
    assert cluster.root(SWEEPS) == ""
    assert cluster.states() == dict.fromkeys([slow, debugged], "RUNNING")
    cluster.root("touch go")
    assert cluster.await_states() == dict.fromkeys([slow, debugged], "COMPLETED")


def test_a_step_with_a_process_that_is_not_its_child_is_left_alone(start_cluster):
    """As with srun --wait-for-children, which only later releases have."""
    cluster = start_cluster("container", *scenarios.SETTINGS)
    job = cluster.start_job("(setsid sh -c 'echo $$ >daemon; exec sleep 600' &)")
    pid = cluster.deadlock(job, "batch")
    cluster.release(job)
    assert cluster.root(SWEEPS) == ""
    cluster.root("kill $(cat daemon)")
    cluster.sweep_until(gone(pid))


@pytest.mark.slurm_from(25, 5)
def test_wait_for_children_is_left_alone(start_cluster):
    cluster = start_cluster("container", *scenarios.SETTINGS, slurm=["TaskPlugin=task/cgroup"])
    if cluster.root("ls -d /sys/fs/cgroup/freezer 2>/dev/null", None):
        pytest.skip("needs cgroup v2")
    child = "(touch up; until [ -e go ]; do sleep 0.05; done; echo done) &"
    job = cluster.submit(f"srun --wait-for-children sh -c '{child}'")
    cluster.wait("ls up 2>/dev/null")
    assert cluster.root(SWEEPS) == ""
    cluster.root("touch go")
    assert cluster.output(job) == "done\n"
