"""Cleaning up after Slurm: stopped steps, jobs that ended unseen, and drains."""

import pytest

from support import scenarios
from support.cluster import CUT_OFF, RECONNECT

each_plugin = pytest.mark.parametrize("mode", ["container", "spank"])


@each_plugin
def test_row_11_a_hung_step_is_reported_and_only_ended_when_that_is_wanted(start_cluster, mode):
    cluster = start_cluster(mode, "HungStepAfter=1s")
    job = cluster.start_job(then="exit 3")
    stepd = cluster.stepd(job, "batch")
    cluster.root(f"kill -STOP {stepd}")
    cluster.release(job)
    assert f"step {job}.batch (pid {stepd})" in cluster.wait("jobcell sweep")
    assert "has hung" in cluster.root("jobcell check", 1)
    assert cluster.root(f"ps -o state= {stepd}; kill -CONT {stepd}") == "T\n"


@pytest.mark.parametrize("mode, contain", [("container", True), ("spank", False)])
def test_idle_suspended_and_extended_jobs_are_never_touched(start_cluster, mode, contain):
    cluster = start_cluster(mode, *scenarios.SETTINGS, contain=contain)
    idle = cluster.user("salloc -w n1 --no-shell 2>&1 | grep -o '[0-9]\\+$'").split()[0]
    cluster.user(f"srun --jobid {idle} touch /tmp/kept")
    jobs = [cluster.start_job("touch /tmp/kept", "ls /tmp", "-t 1") for _ in range(2)]
    cluster.root(f"scontrol suspend {jobs[0]}; scontrol update job={jobs[1]} timelimit=60")
    assert cluster.root("for i in $(seq 7); do jobcell sweep; jobcell check; sleep .5; done") == ""
    cluster.root(f"scontrol resume {jobs[0]}")
    assert cluster.user(f"srun --jobid {idle} ls /tmp; scancel {idle}") == "kept\n"
    for job in jobs:
        cluster.release(job)
        assert cluster.output(job) == "kept\n"


def test_row_2_a_sweep_takes_a_cell_only_when_the_controller_says_that_it_is_over(start_cluster):
    cluster = start_cluster("spank", "Grace=100ms", contain=False)
    job = cluster.start_job(scenarios.MESS)
    cluster.stop_slurmd()
    cluster.root(f"kill -KILL {cluster.stepd(job, 'batch')}")
    assert cluster.root("SQUEUE_USERS=root jobcell sweep") == ""
    cluster.root(f"scancel {job}; {CUT_OFF}")
    assert "cannot ask Slurm" in cluster.root("jobcell sweep; ls $BASE/n1/*/tmp/file")
    assert cluster.root(f"{RECONNECT}; jobcell sweep") == f"cell {job} is cleaned up\n"
    assert cluster.leaks() == [f"slot {job}"]
    cluster.start_slurmd()


def make_stuck(cluster):
    job = cluster.start_job("mkdir /tmp/busy")
    busy = cluster.root(f"echo $BASE/n1/{job}@*/tmp/busy").strip()
    cluster.root(f"mount -t tmpfs busy {busy}; cd {busy}; tail -f /dev/null & echo $! >~/holder")
    cluster.release(job)
    return f"kill $(cat holder); umount -l {busy}"


@each_plugin
def test_row_17_a_stuck_cell_drains_the_node_until_it_is_clean(start_cluster, mode):
    cluster = start_cluster(mode, "DrainAfter=1s")
    undo = make_stuck(cluster)
    reason = cluster.wait("sinfo -h -n n1 -t drain -o %E | grep stuck")
    assert reason.startswith("jobcell: cell 1 is stuck") and "held by tail (pid" in reason
    cluster.root("scontrol update nodename=n1 state=resume")
    cluster.wait("sinfo -h -n n1 -t drain -o %E | grep stuck")
    cluster.root(undo)


@pytest.mark.parametrize("when", ["before", "after"])
def test_somebody_elses_drain_is_never_lifted(start_cluster, when):
    cluster = start_cluster("container", "DrainAfter=2s")
    undo = make_stuck(cluster)
    if when == "after":
        cluster.wait("sinfo -h -n n1 -t drain -o %E | grep stuck")
    cluster.root("scontrol update nodename=n1 state=drain reason=fan")
    cluster.wait("grep -l 'slurm.drained=\"1\"' /run/jobcell/n1/* 2>/dev/null")
    cluster.root(undo)
    cluster.assert_clean()
    assert cluster.node_state() == "drained fan"
    cluster.root("scontrol update nodename=n1 state=resume")


def test_our_drain_is_lifted_when_a_reboot_has_taken_its_cause(start_cluster):
    cluster = start_cluster("container")
    cluster.root("scontrol update nodename=n1 state=drain reason='jobcell: cell 7 is stuck'")
    cluster.stop_slurmd()
    cluster.start_slurmd()
    cluster.wait("sinfo -h -n n1 -o %T | grep -x idle")
