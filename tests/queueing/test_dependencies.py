"""Dependencies, begin times and long work, where Slurm is no oracle: limits, restarts, crashes."""

import shutil
import signal
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from support import linux
from support.callers import OTHER_USER, USER, as_user

DAY = 24 * 3600 * 1000


def sql(queue, statement):
    """On the database of a daemon that is not running."""
    with closing(sqlite3.connect(queue.data / "n1/queue.db", isolation_level=None)) as database:
        return database.execute(statement).fetchall()


@pytest.fixture
def paused(node, queue):
    queue.start()
    node.jobcell("drain", "no job is to start")
    return queue


def test_a_job_may_have_10000_dependencies_and_no_more(node, paused):
    paused.submit("true", "--array", "1-10000")
    after = [f"--after=1_{task}" for task in range(1, 10001)]
    last = paused.submit("true", *after)
    refused = node.jobcell("submit", *after, "--after=1", "true", status=1)
    assert "may depend on 10000" in refused.err
    node.jobcell("cancel", "1_10000")
    paused.wait(last, status=1)


def test_begin_times_and_delays_outlast_the_daemon(queue):
    queue.start()
    queue.sh("sbatch -W --wrap true; sbatch -d after:1+5 --wrap true")
    queue.sh("sbatch -b now+1hour -a 1-2 --wrap true")
    queue.stop(signal.SIGKILL)
    queue.start()
    assert queue.states("reason") == {1: None, 2: "Dependency", 3: "BeginTime", 4: "BeginTime"}
    queue.stop()
    sql(queue, f"UPDATE alarms SET time = time - {DAY}")
    sql(queue, f"UPDATE jobs SET started = started - {DAY}")
    queue.start()
    queue.wait(2, 3)


def test_a_daemon_that_exits_when_idle_stays_for_a_begin_time_unless_the_job_is_gone(node, queue):
    queue.start()
    queue.sh("sbatch -b now+3 --wrap 'touch ran'; sbatch -b now+1hour --wrap true; scancel 2")
    queue.stop()
    node.jobcell("daemon", "--idle-exit", "100ms")
    assert (node.work / "ran").exists()


def test_long_work_lets_others_be_answered_and_is_finished_after_a_kill(node, paused):
    def state(job):
        return paused.sh(f"squeue -h -t all -j {job} -o %T").out.strip()

    paused.submit("true", "--array", "1-20000")
    dependent = paused.submit("true", "--after", 1)
    client = node.start("cancel", 1)
    linux.wait_for(lambda: state("1_20000") == "CANCELLED")
    paused.stop(signal.SIGKILL)
    client.kill()
    client.finish(None)
    assert sql(paused, "SELECT state FROM jobs WHERE id = 1") == [("PENDING",)]
    paused.start()
    paused.wait(1, dependent, status=1)


def test_a_large_array_is_stored_whole_and_once_though_the_daemon_is_killed(node, paused):
    client = node.start("submit", "--array", "1-60000:2%3", "true")
    linux.wait_for(lambda: paused.sh("squeue -h -j 1_1", None).out)
    paused.stop(signal.SIGKILL)
    assert sql(paused, "SELECT count(*) FROM backlog") != [(0,)]
    paused.start()
    assert client.finish().out == "1\n"
    paused.stop()
    figures = "count(*), sum(task = 2 * id - 1), sum(blocks = 0), sum(blocks = 4)"
    assert sql(paused, f"SELECT {figures} FROM jobs") == [(30000, 30000, 3, 29997)]


def test_a_throttle_keeps_its_number_of_places_through_holds_cancels_and_requeues(paused):
    def waiting():
        return Counter(paused.states("reason").values())

    paused.sh("sbatch -a 1-250%5 --wrap true")
    for command, held, ended in [
        ("scontrol hold 1_[1-2,200-204],1_3 1_[205-209]", 13, 0),
        ("scancel 1_[4-120]", 13, 117),
        ("scontrol requeue 1_[4-100]", 13, 20),
        ("scontrol hold 1; scontrol release 1", 0, 20),
    ]:
        paused.sh(command)
        throttled = 250 - 5 - held - ended
        assert waiting() == +Counter(
            {"ReqNodeNotAvail": 5, "JobHeldUser": held, None: ended, "JobArrayTaskLimit": throttled}
        )


def test_old_jobs_are_forgotten_with_all_that_is_theirs(paused):
    paused.sh("sbatch --wrap true; sbatch -b now+1hour -a 1-250 -d aftercorr:1 --wrap true")
    paused.sh("scancel 2")
    paused.stop()
    sql(paused, f"UPDATE progress SET ended = ended - 31 * {DAY}")
    paused.start()
    linux.wait_for(lambda: list(paused.jobs()) == [1])
    paused.stop()
    tables = "families details progress needs alarms backlog".split()
    assert [len(sql(paused, f"SELECT 1 FROM {name}")) for name in tables] == [1, 1, 1, 0, 0, 0]


def test_singletons_of_two_users_do_not_wait_for_each_other(queue):
    queue.start()
    queue.sh("sbatch -H -J same --wrap true", prefix=as_user(USER))
    queue.sh("sbatch -W -J same -d singleton -o /dev/null --wrap true", prefix=as_user(OTHER_USER))


def test_a_singleton_that_is_requeued_after_its_namesake_has_ended_runs(queue):
    queue.start()
    queue.sh("sbatch -H --wrap true; sbatch -d singleton --wrap true; scancel 2; scancel 1")
    queue.sh("scontrol requeue 2")
    assert queue.states("reason")[2] != "Dependency"
    queue.wait(2)


def test_ranges_that_overlap_cannot_multiply_the_work_of_one_request(paused):
    paused.sh("sbatch -a 1-300 --wrap true")
    tasks = ",".join(["1-300"] * 700)
    assert "may name 200000 tasks" in paused.sh(f"scontrol hold '1_[{tasks}]'", 1).err
    assert "may depend on 10000" in paused.sh(f"sbatch -d 'after:1_[{tasks}]' --wrap true", 1).err


@pytest.mark.parametrize(
    "options",
    [
        "--time=1s --prolog=true",
        "--time=1s --epilog=true",
        "--time=1s --stage-in=input:/tmp/in",
        "--time=91s",  # its output may be a FIFO that takes 30 s to open
    ],
)
def test_what_surrounds_a_job_counts_against_it_if_it_would_pass_another(node, queue, options):
    (node.work / "input").touch()
    queue.start("--cpus", 2)
    first = queue.gated("--time", "2m")
    queue.submit("true", "--cpus", 2)
    slow, quick = queue.submit("true", *options.split()), queue.submit("true", "--time", "1s")
    queue.wait(quick)
    assert queue.states()[slow] == "PENDING"
    node.jobcell("cancel", slow, first)
    queue.wait(status=1)


@pytest.mark.callers(["user"])
def test_a_personal_daemon_whose_socket_is_deleted_makes_it_again(node, queue):
    queue.wait(queue.submit("true"))
    shutil.rmtree(node.state / ".queue")
    assert queue.states() == {1: "COMPLETED"}
    node.kill_named("jobcell-queue")


def test_scancel_takes_the_batch_step_and_cannot_signal_a_job_that_waits(node, queue):
    queue.start("--cpus", 1)
    loop = "trap 'exit 0' USR1; touch 1.up; while :; do sleep 0.05; done"
    queue.sh(f'sbatch --wrap "{loop}"; sbatch -H --wrap true')
    queue.await_up(1)
    queue.sh("scancel -s USR1 1.batch")
    queue.wait(1)
    assert "can not be altered now" in queue.sh("scancel -s USR1 2", 228).err
    queue.sh("scancel -p ''; scancel -u ''; scancel -t ,; scancel --me ''", 1)
    assert queue.states()[2] == "PENDING"
