"""GPUs and cores belong to one cell at a time, and come back whatever happens."""

import os
from pathlib import Path

import pytest

from support.callers import USER

# Prints the GPUs that it can open.
TRY = 'echo $(for gpu in $POOL; do (: <$gpu) 2>/dev/null && echo $gpu; done)'
CPUS = "grep Cpus_allowed_list /proc/self/status | cut -f2"


def require_two_cores():
    siblings = Path("/sys/devices/system/cpu/cpu0/topology/thread_siblings_list").read_text()
    if len(os.sched_getaffinity(0)) < (2 if siblings == "0\n" else 4):
        pytest.skip("needs two cores")


@pytest.mark.cgroups
@pytest.mark.callers(["root", "root-v1", "root-v2", "root-4.18-v2"])
def test_two_cells_cannot_open_each_others_gpu(node):
    first, second = node.add_gpus()
    job = node.start_job("--gpus", 1, "--user", USER, first="", then=f"read line; {TRY}")
    look = f"{TRY}; echo $CUDA_VISIBLE_DEVICES $JOBCELL_GPUS $HIP_VISIBLE_DEVICES"
    stale = {"CUDA_VISIBLE_DEVICES": "5", "HIP_VISIBLE_DEVICES": "5"}
    assert node.sh(look, "--gpus", 1, env=stale).out == f"{second}\n0 {second}\n"
    assert node.exec(TRY).out == f"{first}\n"
    assert job.release().out == f"{first}\n"


def test_only_roots_own_cell_sees_gpus_that_it_did_not_ask_for(node):
    gpus = node.add_gpus()
    assert node.sh(TRY).out.split() == gpus
    assert node.sh(TRY, "--gpus", 0).out == "\n"
    visible = f'{TRY}; echo "[${{CUDA_VISIBLE_DEVICES-unset}}]"'
    assert node.sh(visible, "--user", USER).out == "\n[]\n"


def test_a_cell_inside_a_cell_chooses_among_its_gpus(node):
    _, second = node.add_gpus()
    job = node.start_job("--gpus", 1)
    assert node.sh(f"jobcell run --gpus 1 sh -c '{TRY}'", "--gpus", 1).out == f"{second}\n"
    for option in ("--gpus=1", "--bind"):
        assert "inside a cell" in node.sh(f"jobcell run {option} true", status=125).err
    job.release()


def test_a_request_that_cannot_be_met_says_who_has_them(node):
    node.add_gpus()
    assert "this node has 2" in node.sh("true", "--gpus", 3, status=125).err
    node.jobcell("create", "first", "--gpus", 1)
    assert "1 is free; in use by cell first" in node.sh("true", "--gpus", 2, status=125).err
    node.jobcell("destroy", "first")
    assert node.sh("echo $CUDA_VISIBLE_DEVICES", "--gpus", 2).out == "0,1\n"


@pytest.mark.callers(["user"])
def test_an_ordinary_user_is_refused_what_only_root_can_enforce(node):
    node.add_gpus()
    assert "only root" in node.sh("true", "--gpus", 1, status=125).err


def test_of_many_at_once_each_gpu_goes_to_one(node):
    gpus = node.add_gpus()
    racers = [node.start("create", f"c{index}", "--gpus", 1) for index in range(8)]
    assert sorted(racer.finish(None).returncode for racer in racers) == [0] * 2 + [1] * 6
    cells = node.json("list")
    assert sorted(gpu for cell in cells for gpu in cell["gpus"]) == gpus
    for cell in cells:
        node.jobcell("destroy", cell["id"])


def test_a_dead_cell_keeps_its_gpus_until_its_processes_are_gone(node):
    node.add_gpus()
    node.kill_supervisors(node.start_job("--gpus", 2, then="sleep 600"))
    assert "job (dead: run jobcell sweep)" in node.sh("true", "--gpus", 1, status=125).err
    node.jobcell("sweep")
    node.sh("true", "--gpus", 2)


def test_row_16_the_next_cell_waits_for_the_epilog(node):
    node.add_gpus()
    epilog = "echo in; until [ -e go ]; do sleep 0.02; done; echo epilog >>order"
    job = node.start("run", "--gpus", 2, "--epilog", epilog, "true")
    job.expect("in")
    after = node.start("run", "-v", "--gpus", 2, "--prolog", "echo prolog >>order", "true")
    assert b"claiming" in after.stderr.readline()
    (node.work / "go").touch()
    job.finish()
    after.finish()
    assert (node.work / "order").read_text() == "epilog\nprolog\n"


def test_a_held_cell_keeps_no_gpu(node):
    node.add_gpus()
    node.sh("false", "--id", "job", "--gpus", 2, "--keep-on-failure", status=1)
    node.sh("true", "--gpus", 2)
    node.jobcell("destroy", "job")


def test_the_queue_fences_its_jobs_and_waits_for_a_gpu_that_another_cell_has(node, queue):
    first, second = node.add_gpus()
    queue.start("--cpus", 4)
    node.jobcell("create", "outsider", "--gpus", 1)
    one, none, both = (queue.submit(TRY, "--gpus", count) for count in (1, 0, 2))
    queue.wait(one, none)
    assert (queue.logs(one), queue.logs(none)) == (f"{second}\n", "\n")
    waiting = queue.jobs()[both]
    assert (waiting["state"], waiting["reason"]) == ("PENDING", "Resources")
    node.jobcell("destroy", "outsider")
    queue.wait(both)
    assert queue.logs(both) == f"{first} {second}\n"


def test_the_queue_keeps_off_the_slots_of_other_cells(node, queue):
    require_two_cores()
    node.add_gpus()
    node.jobcell("create", "job", "--gpus", 1, "--bind")
    queue.start()
    queue.sh(f"sbatch -W --gres=gpu:1 --wrap 'echo $SLURM_JOB_GPUS; {CPUS}'")
    gpu, core = queue.logs(1).split()
    assert gpu == "1" and core not in node.show()["cores"].replace("-", ",").split(",")
    node.jobcell("destroy", "job")
    queue.stop()
    queue.start("--cpus", 9999)
    assert "cannot enforce --bind" in node.jobcell("submit", "--bind", "true", status=1).err


@pytest.mark.cgroups
@pytest.mark.callers(["root", "user-delegated"])
def test_a_bound_cell_has_its_cores_and_is_told_how_many(node):
    node.require_limits()
    job = node.start_job("--cpus", 1, "--bind", "--epilog", "true", first="")
    cores = node.show()["cores"]
    assert node.exec(f"{CPUS}; echo $OMP_NUM_THREADS").out == f"{cores}\n1\n"
    assert node.exec("echo $OMP_NUM_THREADS", env={"OMP_NUM_THREADS": "7"}).out == "7\n"
    every = len(os.sched_getaffinity(0))
    assert "in use by cell job" in node.sh("true", "--cpus", every, "--bind", status=125).err
    job.release()
    node.sh("true", "--cpus", every, "--bind")


def test_two_bound_cells_share_no_core_and_cannot_leave_theirs(node):
    require_two_cores()
    if "cpuset" not in node.sandbox.cgroups:
        pytest.skip("needs the v1 cpuset controller")
    job = node.start_job("--bind")
    before, after = node.sh(f"{CPUS}; taskset -c 0-999 sh -c '{CPUS}'", "--bind").out.split()
    assert before == after != node.show()["cores"]
    job.release()
