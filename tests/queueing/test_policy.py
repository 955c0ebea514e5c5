"""Fair shares, limits, defaults and preemption."""

import contextlib
import signal
import sqlite3
import time

import pytest

from support import linux
from support.callers import OTHER_USER, USER, as_user
from support.queue import GATE

ALICE, BOB = (dict(prefix=as_user(uid)) for uid in (USER, OTHER_USER))


def refusal(node, *words, **how):
    return node.jobcell("submit", *words, "true", status=1, **how).err


def test_a_user_with_many_cpus_is_next_for_a_gpu(node, queue):
    node.add_gpus()
    queue.start("--cpus", 8)
    queue.await_up(queue.gated("--cpus", 4, **ALICE))
    queue.gated("--gpus", 1, "--array", "1-10", **BOB)
    queue.await_up(2, 3)
    late = queue.gated("--gpus", 1, **ALICE)
    queue.let_go(2)
    queue.await_up(late)
    assert queue.states()[4] == "PENDING"
    node.jobcell("cancel", 1, 2, late)
    queue.wait(1, 2, late, status=1)


def test_past_use_counts_after_a_restart(node, queue):
    queue.start("--cpus", 1)
    queue.wait(queue.submit("sleep 0.2", **ALICE))
    node.jobcell("drain", "to line them up")
    ids = [queue.submit("true", **user) for user in (ALICE, BOB)]
    queue.stop(signal.SIGKILL)
    queue.start()
    node.jobcell("resume")
    queue.wait(*ids)
    assert queue.order_of_starts() == [1, 3, 2]


def test_a_nice_job_goes_last(node, queue):
    queue.start("--cpus", 1)
    queue.await_up(queue.gated(**BOB))
    queue.sh("sbatch --nice=10000 --wrap true", **ALICE)
    queue.submit("true", "--nice", 5, **BOB)
    queue.submit("true", **BOB)
    assert queue.sh("squeue -ho %y -j 2").out == "10000\n"
    assert "administrator" in refusal(node, "--nice", -1, **BOB)
    assert "--nice" in queue.sh("sbatch --nice=very --wrap true", 255).err
    queue.let_go(1)
    queue.wait(2, 3, 4)
    assert queue.order_of_starts() == [1, 4, 3, 2]


def test_a_job_gets_the_default_time_and_memory_and_no_more_than_the_longest(node, queue):
    node.require_limits()
    node.configure("DefaultTime=90", "MaxTime=1-0", "DefMemPerCPU=100")
    queue.start("--cpus", 2, "--mem", "1G")
    queue.await_up(queue.gated("--cpus", 2))
    limits = node.show("1")["limits"]
    assert (limits["time_seconds"], limits["memory_bytes"]) == (5400, 200 << 20)
    assert "1d at most" in refusal(node, "--time", "25h")
    assert "time limit is invalid" in queue.sh("sbatch -t UNLIMITED --wrap true", 1).err
    assert queue.sh("sinfo -ho '%l %L'").out == "1-00:00:00 1:30:00\n"
    assert "DefMemPerCPU=100 Max" in queue.sh("scontrol show partition").out
    queue.let_go(1)
    queue.wait()


def test_with_a_longest_time_small_jobs_pass_an_exclusive_one(node, queue):
    node.add_gpus()
    node.configure("MaxTime=2d")
    queue.start("--cpus", 8)
    queue.await_up(queue.gated(**ALICE))
    queue.sh("sbatch --exclusive --wrap true", **BOB)
    queue.wait(queue.submit("true", "--gpus", 2, "--time", "1d", **ALICE))
    waiting = queue.jobs()[2]
    assert abs(waiting["expected_start"] - time.time() - 2 * 86400) < 600
    assert waiting["why"].startswith("it lacks 1 CPU; it should start by")
    queue.let_go(1)
    queue.wait(1, 2)


@pytest.mark.parametrize(
    "setting, reason",
    [
        ("MaxJobsPerUser=1", "QOSMaxJobsPerUserLimit"),
        ("MaxTRESPerUser=cpu=1", "QOSMaxCpuPerUserLimit"),
        ("MaxTRESPerUser=GRES/gpu=1,cpu=-1", "QOSMaxGRESPerUser"),
        ("MaxTRESPerUser=mem=150", "QOSMaxMemoryPerUser"),
    ],
)
def test_a_limit_holds_one_user_back_until_it_is_lifted(node, queue, setting, reason):
    node.configure(setting, "UnenforcedMemory=yes")
    queue.start("--cpus", 4, "--gpus", 4)
    size = ["--gpus", 1, "--mem", "100M"]
    ids = [queue.gated(*size, **user) for user in (ALICE, ALICE, BOB)]
    queue.await_up(1, 3)
    assert queue.states("reason")[2] == reason
    node.configure("UnenforcedMemory=yes")
    queue.await_up(2)
    queue.let_go(*ids)
    queue.wait(*ids)


def test_a_long_sweep_at_its_limit_hides_no_other_job(node, queue):
    node.configure("MaxTRESPerUser=gres/gpu=1")
    queue.start("--cpus", 4, "--gpus", 4)
    assert "one user may have 1 GPU" in refusal(node, "--gpus", 2)
    queue.await_up(queue.gated("--gpus", 1, "--array", "1-2000"))
    queue.wait(queue.submit("true"))
    node.jobcell("cancel", 1)
    queue.wait(1, status=1)


def test_a_user_may_submit_only_so_many(node, queue):
    node.configure("MaxSubmitJobsPerUser=3")
    queue.start()
    queue.sh("sbatch -H -a 1-2 --wrap true", **ALICE)
    assert "QOSMaxSubmitJob" in queue.sh("sbatch -a 1-2 --wrap true", 1, **ALICE).err
    queue.sh("sbatch -H --wrap true", **ALICE)
    assert "may have 3 jobs" in refusal(node, **ALICE)
    queue.wait(queue.submit("true", **BOB))


def test_a_wrong_config_leaves_the_rules_as_they_were(node, queue):
    node.configure("MaxTime=1h")
    queue.start()
    node.config.write_text("")  # as an editor leaves it for a moment
    assert "1h at most" in refusal(node, "--time", "2h")
    node.configure("MaxTime=3h", "MaxTRESPerUser=gpus=2")
    assert "there is no resource 'gpus'" in node.jobcell("reload", status=1).err
    assert "1h at most" in refusal(node, "--time", "2h")
    included = node.sandbox.folder / "rules.conf"
    included.write_text("")
    included.chmod(0o644)
    node.configure(f"Include {included}")
    queue.sh("scontrol reconfigure")
    included.write_text("\ufeff\r\nmaxtime=30\r\n")
    queue.daemon.send_signal(signal.SIGHUP)
    linux.wait_for(lambda: queue.sh("sinfo -ho %l").out == "30:00\n")
    assert "administrator" in node.jobcell("reload", status=1, **ALICE).err


def test_preemptible_jobs_fill_idle_gpus_and_make_way(node, queue):
    node.add_gpus()
    node.configure("MaxTRESPerUser=gres/gpu=1")
    queue.start("--cpus", 4)
    script = f"echo run; trap 'echo saved; exit 0' TERM; {GATE}"
    for id in (1, 2):
        queue.await_up(queue.submit(script, "--gpus", 1, "--preemptible", **ALICE))
    queue.await_up(queue.gated("--gpus", 1, **BOB))
    jobs = queue.jobs()
    assert [(jobs[id]["state"], jobs[id]["restarts"]) for id in (1, 2)] == [
        ("RUNNING", 0),
        ("PENDING", 1),
    ]
    queue.let_go(1, 2, 3)
    queue.wait(1, 2, 3)
    said = queue.logs(2)
    assert said.count("run\n") == 2 and "saved" in said and "job 2 was preempted at" in said
    linux.wait_for(lambda: "preempted" in node.jobcell("history").out)
    assert [job["job"] for job in node.json("history") if job["preempted"]] == ["2"]
    assert "cannot be preemptible" in node.jobcell(
        "submit", "--attach", "--preemptible", "true", status=125
    ).err


def test_a_preemptible_job_that_has_finished_does_not_run_again(node, queue):
    queue.start("--cpus", 1)
    queue.await_up(queue.submit("echo run", "--preemptible", "--epilog", GATE))
    queue.submit("true")
    queue.await_state(2, "Resources", "reason")
    queue.let_go(1)
    queue.wait(1, 2)
    assert (queue.logs(1), queue.jobs()[1]["restarts"]) == ("run\n", 0)


def test_settings_that_do_nothing_are_pointed_out(node, queue):
    queue.start()
    node.configure("MailProg=/nowhere", "Devices=/nothing*", "DefaultTime=2d", "MaxTime=1d")
    for said in (node.jobcell("reload").err, node.jobcell("config", "--check", status=1).out):
        assert all(key in said for key in ("MailProg", "Devices", "DefaultTime"))


def test_a_preempted_job_gets_its_own_signal_first_and_is_ended_all_the_same(node, queue):
    node.configure("GraceTime=1")
    queue.start("--cpus", 1)
    script = f"trap 'echo warned' USR1; trap '' TERM; {GATE}"
    queue.sh("sbatch -q preemptible --signal=B:USR1 --wrap \"$S\"", env={"S": script}, **ALICE)
    queue.await_up(1)
    queue.await_up(queue.gated(**BOB))
    assert queue.sh("squeue -ho '%q %T' -j 1").out == "preemptible PENDING\n"
    said = queue.logs(1)
    assert said.index("warned") < said.index("DUE TO PREEMPTION")
    queue.let_go(1, 2)
    queue.wait(1, 2)


def test_a_job_can_keep_other_users_out(node, queue):
    queue.start("--cpus", 4)
    queue.await_up(queue.gated(**BOB))
    queue.sh('sbatch --exclusive=user --wrap "$S"', env={"S": GATE}, **ALICE)
    assert "other users' jobs" in queue.jobs()[2]["why"]
    queue.let_go(1)
    queue.await_up(2)
    queue.submit("true", **BOB)
    queue.wait(queue.submit("true", **ALICE))
    assert "keeps others out" in queue.jobs()[3]["why"]
    queue.let_go(2)
    queue.wait(2, 3)


def promise_to_bob(queue):
    """Alice's first job runs, Bob's waits for it, and her second has given way to his."""
    queue.start("--cpus", 2)
    queue.await_up(queue.gated("--time", "1h", **ALICE))
    queue.gated("--cpus", 2, **BOB)
    queue.submit("true", "--time", "2h", **ALICE)


@pytest.mark.parametrize("limit", [["--time", "1h"], []], ids=["known", "unknown"])
def test_a_job_that_has_passed_another_is_not_extended_into_its_way(node, queue, limit):
    """It passes in the round that makes the reservation, and the daemon is killed after that."""
    queue.start("--cpus", 2)
    queue.await_up(queue.gated(*limit, **ALICE), queue.gated(*limit, **ALICE))
    large, short = queue.gated("--cpus", 2, **BOB), queue.gated("--time", "10m", **ALICE)
    queue.let_go(2)
    queue.await_up(short)
    queue.stop(signal.SIGKILL)
    queue.start()
    node.jobcell("update", short, "--time", "+10m", **ALICE)
    node.jobcell("update", 1, "--time", "10h", **ALICE)
    for longer in ("+1h", "unlimited"):
        refusal = node.jobcell("update", short, "--time", longer, status=1, **ALICE)
        assert f"it has passed job {large}" in refusal.err
    node.jobcell("update", short, "--time", "+1h")
    node.jobcell("cancel", large)
    node.jobcell("update", short, "--time", "unlimited", **ALICE)
    queue.let_go(1, short)
    queue.wait(1, 2, short)


def test_a_promise_outlives_a_crash(node, queue):
    promise_to_bob(queue)
    assert queue.states()[3] == "PENDING"
    node.jobcell("update", 2, "--nice", 10000, **BOB)
    queue.stop(signal.SIGKILL)
    queue.start()
    queue.let_go(1, 2)
    queue.wait(1, 2, 3)
    assert queue.order_of_starts() == [1, 2, 3]


def test_a_wait_for_a_turn_still_counts_after_a_restart(node, queue):
    queue.start("--cpus", 2)
    queue.await_up(queue.gated())
    queue.submit("true", "--cpus", 2, "--nice", 10000, **ALICE)
    # The answer to this comes after the round that follows the submission.
    assert queue.states()[2] == "PENDING"
    queue.stop(signal.SIGKILL)
    database = sqlite3.connect(queue.data / "n1/queue.db")
    with contextlib.closing(database), database:
        month = "UPDATE standings SET waiting_since = waiting_since - 30 * 86400000"
        assert database.execute(f"{month} WHERE waiting_since").rowcount == 1
    queue.start()
    queue.submit("true", "--cpus", 2, **BOB)
    queue.let_go(1)
    queue.wait(1, 2, 3)
    assert queue.order_of_starts() == [1, 2, 3]
