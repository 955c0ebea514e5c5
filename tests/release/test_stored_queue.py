"""Today's daemon takes over the database and the run files that the release left."""

import sqlite3
from contextlib import closing

import pytest

import stored
from support import linux
from support.callers import USER, as_user

NAMES = "completed failed running requeued ended waiting dependent doomed array array array"
NAMES += " batch held rescue cancelled"


@pytest.fixture
def supervised(node, queue):
    """The daemon runs, and has no CPU beside those of jobs 3 and 4, which look alive."""
    stored.plant_queue(node)
    locked = [folder / id for folder in (node.state / "n1", node.data / "n1/runs") for id in "34"]
    with stored.supervising(*locked):
        queue.start("--cpus", 2)
        linux.wait_for(lambda: queue.states()[5] != "RUNNING", "job 5's report to be read")
        yield
        node.jobcell("drain", "the test is over")
    linux.wait_for(lambda: "RUNNING" not in queue.states().values(), "jobs 3 and 4 to be swept")


def run_all(node, queue, rebooted):
    stored.plant_queue(node, rebooted)
    (node.work / "input").write_text("input\n")
    queue.let_go(4)
    queue.start("--cpus", 3)
    linux.wait_for(lambda: [job["id"] for job in node.json("queue")] == [13], "the jobs to end")


def test_every_job_is_listed_as_the_release_left_it(node, queue, supervised):
    jobs = queue.jobs()
    assert [jobs[id]["name"] for id in sorted(jobs)] == NAMES.split()
    assert {id: (job["state"], job["exit_code"]) for id, job in jobs.items()} == {
        **dict.fromkeys(range(6, 15), ("PENDING", None)),
        **dict.fromkeys([3, 4], ("RUNNING", None)),
        **dict.fromkeys([8, 15], ("CANCELLED", None)),
        1: ("COMPLETED", 0),
        2: ("FAILED", 3),
        5: ("FAILED", 5),
    }
    reasons = {id: jobs[id]["reason"] for id in (7, 10, 13)}
    assert reasons == {7: "Dependency", 10: "JobArrayTaskLimit", 13: "JobHeldUser"}
    users = {id for id, job in jobs.items() if (job["user"], job["uid"]) == ("nobody", USER)}
    assert users == {3, 6, 9, 10, 11, 12}
    assert [(jobs[id]["array"], jobs[id]["task"]) for id in (9, 10, 11)] == [(9, 2), (9, 4), (9, 6)]
    assert (jobs[6]["memory_bytes"], jobs[12]["cpus"]) == (64 << 20, 2)
    assert (jobs[6]["work_dir"], jobs[6]["output"]) == (str(node.work), f"{node.work}/waiting-6")
    times = {int(jobs[1][key]) for key in ("submitted", "started", "ended")}
    assert times == {1798286334 + stored.shift()}
    listed = queue.sh("squeue -h -j 12 -o '%j %a %P %k %l %u'").out
    assert listed == "batch lab short note 1:30:00 nobody\n"
    assert node.states() == {"3": "live", "4": "live"}


def test_a_stored_job_is_its_owners_alone_and_new_jobs_follow_it(node, queue, supervised):
    user = dict(prefix=as_user(USER))
    assert "another user's" in node.jobcell("cancel", 13, **user, status=1).err
    node.jobcell("cancel", "9_4", **user)
    assert [queue.states()[id] for id in (9, 10, 11)] == ["PENDING", "CANCELLED", "PENDING"]
    assert queue.submit("true", "--after", 6) == 16
    assert queue.states("reason")[16] == "Dependency"


def test_a_task_that_was_held_leaves_its_place_in_the_throttle_to_the_next(node, queue):
    stored.plant_queue(node)
    with closing(sqlite3.connect(node.data / "n1/queue.db", isolation_level=None)) as database:
        database.execute("UPDATE jobs SET blocks = 1 WHERE id = 9")
    queue.let_go(4)
    (node.work / "input").write_text("input\n")
    queue.start("--cpus", 3)
    assert queue.states("reason")[10] != "JobArrayTaskLimit"
    linux.wait_for(lambda: [job["id"] for job in node.json("queue")] == [9, 13], "the jobs to end")
    jobs = queue.jobs()
    assert jobs[10]["ended"] <= jobs[11]["started"]


def test_the_migrated_database_keeps_what_the_release_did_not(node, queue):
    run_all(node, queue, rebooted=False)
    node.jobcell("cancel", 13)
    queue.stop()
    with sqlite3.connect(node.data / "n1/queue.db") as database:
        rows = database.execute("SELECT id, cpu_us > 0, resident > 0, cancelled_by FROM jobs")
        added = {id: rest for id, *rest in rows}
    assert [added[id] for id in (1, 7, 13)] == [[None] * 3, [1, 1, None], [None, None, 0]]


def test_the_books_start_with_the_jobs_that_the_release_ran(node, queue, supervised):
    usage = {user["user"]: user for user in node.json("usage")}
    started = [job["user"] for job in queue.jobs().values() if job["started"]]
    assert usage["root"]["jobs"] >= 3 and set(usage) <= set(started)


def test_a_stored_job_can_be_changed_unless_the_release_supervises_it(node, queue, supervised):
    queue.sh("scontrol update JobId=12 TimeLimit+=30 Comment=new StartTime=now+1day")
    assert queue.sh("squeue -h -j 12 -o '%l %k %r'").out == "2:00:00 new BeginTime\n"
    for words in (["update", 3, "--time", "1h"], ["suspend", 3]):
        assert "older jobcell" in node.jobcell(*words, status=1).err


@pytest.mark.parametrize("rebooted", [False, True], ids=["same-boot", "rebooted"])
def test_jobs_that_were_running_get_their_true_ending_or_run_again(node, queue, rebooted):
    run_all(node, queue, rebooted)
    jobs = queue.jobs()
    assert [(jobs[id]["state"], jobs[id]["restarts"]) for id in (3, 4, 5)] == [
        ("NODE_FAIL", 0),
        ("COMPLETED", 1),
        ("FAILED", 0),
    ]
    assert (queue.logs(4), jobs[5]["exit_code"]) == ("again\n", 5)


def test_jobs_that_were_waiting_run_as_they_were_submitted(node, queue):
    def output(name):
        return (node.work / name).read_text()

    run_all(node, queue, rebooted=False)
    queue.sh("scontrol release 13")
    queue.wait(6, 7, 9, 12, 13, 14)
    assert output("waiting-6") == f"prolog\n{USER}\n{node.work}\n0027\nit's=é two\nlines\nepilog\n"
    status = (node.work / "waiting-6").stat()
    assert (status.st_uid, status.st_mode & 0o777) == (USER, 0o640)
    assert output("jobcell-7.out") == "input\n"
    assert [queue.logs(id) for id in (9, 10, 11)] == ["task 2\n", "task 4\n", "task 6\n"]
    jobs = queue.jobs()
    assert all(jobs[id]["ended"] <= jobs[id + 1]["started"] for id in (6, 9, 10))
    assert output("batch-12.out") == "batch 12 lab nobody 2 an argument\n"
    assert output("batch-12.err") == f"{USER}\n"
    assert (output("slurm-13.out"), output("slurm-14.out")) == ("released\n", "rescued\n")
    assert not any((node.work / f"jobcell-{id}.out").exists() for id in (1, 2, 8, 15))
    [limits] = [entry["limits"] for entry in node.json("history") if entry["id"] == "12"]
    assert limits["time_seconds"] == 5400
