"""Which job starts when, and where."""

import os
from pathlib import Path

import pytest

from support import linux
from support.callers import OTHER_USER, USER, as_user


def running(queue):
    return [id for id, state in queue.states().items() if state == "RUNNING"]


@pytest.mark.parametrize(
    "option, size", [("--cpus", 3), ("--mem", "600M"), ("--gpus", 2), ("--scratch", "60M")]
)
def test_jobs_that_do_not_fit_together_take_turns(node, queue, option, size):
    node.configure("UnenforcedMemory=yes")
    queue.start("--cpus", 4, "--mem", "1G", "--gpus", 3, "--scratch", "100M")
    for _ in range(3):
        queue.gated(option, size)
    queue.await_up(1)
    assert queue.states("reason") == {1: None, 2: "Resources", 3: "Priority"}
    queue.let_go(1, 2, 3)
    queue.wait()


def test_jobs_get_cores_and_gpus_of_their_own(node, queue):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    queue.start("--gpus", 2)
    look = "echo $CUDA_VISIBLE_DEVICES; grep Cpus_allowed_list /proc/self/status | cut -f2"
    ids = [queue.gated("--gpus", 1, then=look) for _ in range(2)]
    queue.await_up(*ids)
    queue.let_go(*ids)
    queue.wait()
    (gpu, core), (other_gpu, other_core) = (queue.logs(id).split() for id in ids)
    assert (gpu, other_gpu) == ("0", "1") and int(core) != int(other_core)


def test_a_user_with_one_job_does_not_wait_behind_anothers_hundred(queue):
    queue.start("--cpus", 2)
    queue.gated("--array", "1-100", prefix=as_user(USER))
    queue.await_up(1, 2)
    late = queue.gated(prefix=as_user(OTHER_USER))
    queue.let_go(1)
    queue.await_up(late)
    queue.node.jobcell("cancel", 1, late)
    queue.wait(1, late, status=1)


def test_backfill_fills_gaps_and_never_delays_a_large_job(queue):
    queue.start("--cpus", 4)
    first = queue.gated("--cpus", 2, "--time", "1h")
    large = queue.gated("--cpus", 4)
    endless, long, short = queue.gated(), queue.gated("--time", "2h"), queue.gated("--time", "10m")
    queue.await_up(first, short)
    assert running(queue) == [first, short]
    queue.let_go(first, short)
    queue.await_up(large)
    assert running(queue) == [large]
    queue.let_go(large, endless, long)
    queue.wait()


def test_an_array_keeps_to_its_throttle(node, queue):
    queue.start("--cpus", 8)
    queue.gated("--array", "10-30:5%2", then="echo $JOBCELL_TASK")
    queue.await_up(1, 2)
    assert running(queue) == [1, 2] and queue.states("reason")[3] == "JobArrayTaskLimit"
    node.jobcell("cancel", "1_10", "1_30")
    queue.await_up(3)
    assert running(queue) == [2, 3]
    queue.let_go(2, 3, 4)
    queue.wait(1, status=1)
    assert [queue.logs(f"1_{task}") for task in (15, 20, 25)] == ["15\n", "20\n", "25\n"]


def test_dependencies_of_each_kind(queue):
    queue.start("--cpus", 8)
    queue.gated("--array", "0-1", then="exit $JOBCELL_TASK")
    kinds = ["after:1", "afterany:1", "afterok:1_0", "afternotok:1", "afterok:1", "afternotok:1_0"]
    queue.sh("; ".join(f"sbatch -d {kind} --wrap true" for kind in kinds))
    queue.wait(3)
    assert set(list(queue.states("reason").values())[3:]) == {"Dependency"}
    queue.let_go(1, 2)
    queue.wait(4, 5, 6)
    assert list(queue.states("reason").values())[6:] == ["DependencyNeverSatisfied"] * 2


def test_hold_release_and_requeue(node, queue):
    queue.start()
    script = "echo run $SLURM_RESTART_COUNT $(ls /tmp); touch /tmp/old; [ -e 1.go ] || sleep 600"
    queue.sh(f"sbatch --hold --open-mode=append --wrap '{script}'")
    assert queue.states("reason") == {1: "JobHeldUser"}
    queue.sh("scontrol release 1")
    linux.wait_for(lambda: [p for p in linux.descendants(os.getpid()) if p.name == "sleep"])
    queue.let_go(1)
    queue.sh("scontrol requeue 1")
    queue.wait(1)
    assert [line for line in queue.logs(1).splitlines() if "run" in line] == ["run", "run 1"]


@pytest.mark.parametrize("signal, heard", [("B:USR1@59", "script"), ("USR1@59", "step")])
def test_a_warning_comes_before_the_time_limit(node, queue, signal, heard):
    queue.start()
    (node.work / "job").write_text(
        f"""#!/bin/bash
#SBATCH -t 0:62 --signal={signal}
trap 'echo script; exit' USR1
srun bash -c 'trap "echo step; exit" USR1; sleep 600 & wait' & wait"""
    )
    queue.sh("sbatch --wait job")
    assert [line for line in queue.logs(1).splitlines() if "srun: " not in line] == [heard]


def test_row_16_a_gpu_is_free_only_when_the_processes_and_the_epilog_are_over(node, queue):
    queue.start("--cpus", 4, "--gpus", 1)
    straggler = "trap 'sleep 0.3; echo straggler >>order; exit' TERM; touch up; sleep 600 & wait"
    job = f"({straggler}) & until [ -e up ]; do sleep 0.01; done"
    queue.submit(job, "--gpus", 1, "--grace", "9s", "--epilog", "sleep 0.3; echo epilog >>order")
    queue.submit("true", "--gpus", 1, "--prolog", "echo prolog >>order")
    queue.wait()
    assert (node.work / "order").read_text().split() == ["straggler", "epilog", "prolog"]


def test_a_stuck_cell_withholds_its_own_share_until_it_clears(node, queue):
    node.configure("BackgroundDelete=no")
    queue.start("--cpus", 2)
    queue.submit("mkdir /tmp/busy; touch 1.up; until [ -e 1.go ]; do sleep 0.03; done")
    queue.await_up(1)
    busy = Path(node.show("1")["scratch"], "tmp/busy")
    linux.mount("busy", busy, "tmpfs")
    queue.let_go(1)
    assert "something is mounted" in linux.wait_for(lambda: queue.states("note")[1])
    queue.wait(queue.submit("true"))
    queue.submit("true", "--cpus", 2)
    assert queue.states() == {1: "COMPLETING", 2: "COMPLETED", 3: "PENDING"}
    linux.unmount(busy)
    queue.wait()


def test_behind_jobs_with_no_limit_only_a_short_one_may_pass(queue):
    queue.start("--cpus", 3)
    ids = [queue.gated(), queue.gated("--cpus", 3), queue.gated("--time", "300d")]
    ids.append(queue.gated("--time", "5m"))
    queue.await_up(1, 4)
    assert running(queue) == [1, 4]
    queue.let_go(*ids)
    queue.wait()


def test_a_requeued_job_keeps_to_its_throttle_and_is_not_blocked_by_a_met_need(node, queue):
    queue.start("--cpus", 4)
    first = queue.gated()
    array = queue.gated("--array", "1-3%1", "--after", first)
    node.jobcell("cancel", array)
    queue.let_go(first)
    queue.wait(first)
    queue.sh(f"scontrol requeue {array}")
    assert len(linux.wait_for(lambda: running(queue))) == 1
    queue.let_go(2, 3, 4)
    queue.wait(array)
