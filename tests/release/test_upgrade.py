"""Work that the release has begun is finished by today's build, installed over it."""

import fcntl
import json
import os
import tempfile
from pathlib import Path

import pytest

import released
from support import linux
from support.callers import BOTH, USER, as_user
from support.cluster import MODES, PREFIX, Cluster, what_is_missing
from support.sandbox import BUILD

pytestmark = [pytest.mark.long, pytest.mark.slow]

AS_USER = dict(prefix=as_user(USER))
BATCH_SCRIPT = """#!/bin/sh
#SBATCH -J batch -n 2 -t 90 -o %x-%j.out
echo $SLURM_JOB_NAME $SLURM_JOB_ID $SLURM_JOB_USER "$1"
srun printenv SLURM_PROCID | sort
"""


def new_prefix():
    """Not in /tmp, which a sandbox hides."""
    return tempfile.TemporaryDirectory(prefix="jobcell-test-programs.", dir="/var/tmp")


@pytest.fixture(scope="session")
def old(tmp_path_factory):
    """The release's programs, which no test replaces. The workers share one build."""
    if not released.is_in_history():
        pytest.skip(f"needs commit {released.COMMIT[:7]} in the git history")
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent
    (folder / "release").mkdir(exist_ok=True)
    with open(folder / "release.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        build = released.build(folder / "release")
    with new_prefix() as prefix:
        yield released.install(build, Path(prefix))


@pytest.fixture
def programs(old):
    """The node has the release's until `upgrade`."""
    with new_prefix() as prefix:
        yield released.install(old, Path(prefix))


def upgrade(programs, plugins=True):
    released.install(BUILD, programs.parent, plugins)


def is_of_the_release(pid):
    return os.readlink(f"/proc/{pid}/exe").endswith(" (deleted)")


def read(node, name):
    return (node.work / name).read_text()


@pytest.mark.callers(BOTH)
def test_a_run_takes_a_step_and_delivers_its_result(node, programs):
    options = ["--stage-out", "/tmp/a/b/file:out", "--report", "report.json", "--sample", "100ms"]
    job = node.start_job(*options, then="read line; exit 3")
    upgrade(programs)
    node.jobcell("sweep")
    assert node.states() == {"job": "live"} and is_of_the_release(node.show()["keeper_pid"])
    node.exec("echo more >>/tmp/a/b/file")
    job.release(3)
    assert read(node, "out") == "data\nmore\n" and node.report()["clean"]
    [entry] = node.json("history")
    assert (entry["outcome"], entry["exit_code"], len(entry["steps"])) == ("exited", 3, 1)


@pytest.mark.callers(BOTH)
def test_a_run_whose_supervisors_die_is_swept(node, programs):
    job = node.start_job("--stage-out", "/tmp/a/b/file:out", "--epilog", "echo over >epilog")
    upgrade(programs)
    node.kill_supervisors(job)
    node.jobcell("sweep", cwd="/")
    assert (read(node, "out"), read(node, "epilog")) == ("data\n", "over\n")
    node.wait_until_clean()


@pytest.mark.callers(BOTH)
def test_a_created_cell_is_destroyed_with_its_running_step(node, programs):
    node.jobcell("create", "job", "--time", "1h", "--stage-out", "/tmp/file:out")
    step = node.start_step("echo old | tee /tmp/file >/dev/shm/segment")
    upgrade(programs)
    node.jobcell("sweep")
    node.exec("cat /dev/shm/segment >>/tmp/file; echo new >>/tmp/file")
    assert step.poll() is None
    node.jobcell("destroy", "job")
    step.wait(linux.PATIENCE)
    step.finish(143)
    assert read(node, "out") == "old\nold\nnew\n"
    node.wait_until_clean()


@pytest.mark.callers(BOTH)
def test_held_scratch_stays_until_it_is_destroyed(node, programs):
    node.sh("echo clue >/tmp/file; exit 3", "--id", "job", "--keep-on-failure", status=3)
    before = node.show()
    upgrade(programs)
    node.jobcell("sweep")
    after = node.show()
    assert after["state"] == "held"
    assert all(after[key] == before[key] for key in ("generation", "user", "uid", "hold"))
    assert Path(after["scratch"], "tmp/file").read_text() == "clue\n"
    node.jobcell("destroy", "job")


def submit_one_of_each(node, queue):
    """Jobs 1 and 2 take both CPUs, and 3 to 8 wait."""
    queue.start("--cpus", 2)
    result = ["--stage-out", "/tmp/result:result"]
    queue.await_up(
        queue.gated(*result, then="id -u >/tmp/result", **AS_USER),
        queue.gated(**AS_USER),
    )
    setting = dict(env={"WORD": "mine"}, umask=0o27, **AS_USER)
    queue.submit("id -u; umask; echo $WORD", "--cpus", 2, "--time", "1h", **setting)
    queue.submit("cat result", "--after", 1)
    queue.submit("echo task $JOBCELL_TASK", "--array", "1-3%1", **AS_USER)
    (node.work / "script").write_text(BATCH_SCRIPT)
    queue.sh("sbatch script 'an argument'", **AS_USER)


def finish_one_of_each(node, queue):
    assert queue.states() == {1: "RUNNING", 2: "RUNNING", **dict.fromkeys(range(3, 9), "PENDING")}
    assert all(is_of_the_release(node.show(id)["keeper_pid"]) for id in ("1", "2"))
    node.jobcell("cancel", 2, **AS_USER)
    queue.wait(2, status=1)
    queue.let_go(1)
    queue.wait(1, 3, 4, 5, 8)
    assert queue.states() == {**dict.fromkeys(range(1, 9), "COMPLETED"), 2: "CANCELLED"}
    assert [queue.logs(id) for id in (3, 4)] == [f"{USER}\n0027\nmine\n", f"{USER}\n"]
    assert [queue.logs(id) for id in (5, 6, 7)] == ["task 1\n", "task 2\n", "task 3\n"]
    assert read(node, "batch-8.out") == "batch 8 nobody an argument\n0\n1\n"
    assert (node.work / "batch-8.out").stat().st_uid == USER


def test_a_new_daemon_finishes_the_jobs_of_the_old_one(node, queue, programs):
    submit_one_of_each(node, queue)
    waiter = node.start("wait", 1, 8, **AS_USER)
    linux.wait_for(lambda: linux.process(waiter.pid).name == "jobcell-queue", "the old client")
    upgrade(programs)
    queue.stop()
    queue.start()
    assert not is_of_the_release(queue.daemon.pid) and is_of_the_release(waiter.pid)
    finish_one_of_each(node, queue)
    waiter.finish()


def test_an_old_daemon_serves_new_clients_and_starts_new_supervisors(node, queue, programs):
    submit_one_of_each(node, queue)
    upgrade(programs)
    finish_one_of_each(node, queue)
    id = queue.gated(then="id -u; exit 6", **AS_USER)
    queue.await_up(id)
    assert is_of_the_release(queue.daemon.pid)
    assert not is_of_the_release(node.show(str(id))["keeper_pid"])
    queue.let_go(id)
    queue.wait(id, status=1)
    assert (queue.logs(id), queue.states("exit_code")[id]) == (f"{USER}\n", 6)


def test_old_clients_use_a_new_daemon(node, queue, programs, old):
    def client(script, status=0, **how):
        path = f"{old}/slurm-compat:{old}:/usr/bin:/bin"
        return queue.sh(script, status, env={"PATH": path}, **{**AS_USER, **how}).out

    upgrade(programs)
    queue.start("--cpus", 2)
    assert client("sbatch --parsable -H -J held -a 1-2 --wrap 'id -u'") == "1\n"
    assert client("jobcell submit --after 1 --name last sh -c 'echo last; exit 4'") == "3\n"
    assert client("jobcell submit --after 3 true && jobcell cancel 4") == "4\n"
    listed = client("squeue -hr -o '%i %j %u %T %r' | sort").splitlines()
    assert listed == [
        "1_1 held nobody PENDING JobHeldUser",
        "1_2 held nobody PENDING JobHeldUser",
        "3 last nobody PENDING Dependency",
    ]
    client("jobcell drain repairs && sinfo -h -o %T | grep drain && jobcell resume", prefix=[])
    client("scontrol release 1 && jobcell wait 1")
    client("jobcell wait 3", 1)
    assert client("cat slurm-1_2.out; jobcell logs 3") == f"{USER}\nlast\n"
    assert client("echo in | jobcell submit --attach sh -c 'tr a-z A-Z; exit 9'", 9) == "IN\n"
    jobs = json.loads(client("jobcell queue --all --json"))
    assert {job["id"]: (job["uid"], job["state"], job["exit_code"]) for job in jobs} == {
        1: (USER, "COMPLETED", 0),
        2: (USER, "COMPLETED", 0),
        3: (USER, "FAILED", 4),
        4: (USER, "CANCELLED", None),
        5: (USER, "FAILED", 9),
    }


@pytest.mark.parametrize("mode", MODES)
def test_slurm_jobs_go_on_through_each_stage_of_an_upgrade(programs, mode):
    def start():
        options = "" if mode == "container" else "--stage-out=/tmp/file:result-%j"
        then = "srun sh -c 'id -un; cat /tmp/file'"
        return cluster.start_job("ls /tmp; echo $SLURM_JOB_ID >/tmp/file", then, options)

    def finish(job):
        cluster.root("jobcell sweep --slurm")
        assert cluster.root(f"ls /tmp; jobcell exec {job} cat /tmp/file") == f"{job}\n"
        cluster.release(job)
        assert cluster.output(job) == f"nobody\n{job}\n"
        assert mode == "container" or cluster.wait(f"cat result-{job} 2>/dev/null") == job

    def slurmd_has_the_old_plugin():
        return ".so (deleted)" in cluster.root("grep jobcell /proc/$(cat $BED/n1.pid)/maps", None)

    if missing := "the packaged Slurm" if PREFIX else what_is_missing():
        pytest.skip(f"needs {missing}")
    with Cluster(mode, installed=programs.parent) as cluster:
        try:
            first, second, third = start(), start(), start()
            # The plugins are a package of their own.
            upgrade(programs, plugins=False)
            finish(first)
            finish(start())
            # From here on, each slurmstepd that starts loads today's.
            upgrade(programs)
            assert slurmd_has_the_old_plugin()
            finish(second)
            finish(start())
            cluster.stop_slurmd()
            cluster.start_slurmd()
            assert not slurmd_has_the_old_plugin()
            finish(third)
            cluster.assert_clean()
            assert cluster.node_state().endswith(" none")
        finally:
            print(cluster.logs())
