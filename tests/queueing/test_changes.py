"""Changing jobs, suspending them, downtimes, and what their users are told."""

import signal
import time
from pathlib import Path

import pytest

from support import linux
from support.callers import BOTH, OTHER_USER, USER, as_user
from support.queue import GATE

ALICE, BOB = (dict(prefix=as_user(uid)) for uid in (USER, OTHER_USER))


def test_a_waiting_job_runs_as_it_was_changed(node, queue):
    node.configure("UnenforcedMemory=yes")
    queue.start("--cpus", 4, "--gpus", 2, "--mem", "1G")
    show = "echo $SLURM_JOB_NAME $SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE $SLURM_GPUS_ON_NODE"
    queue.sh(f"sbatch -H -c 4 --mem-per-cpu=200 -t 5 -o %x --wrap '{show}; srun true'", **ALICE)
    queue.sh("scontrol update job 1 Name=new numcpus=2 MinMemoryNode=300 Gres=gpu:2", **ALICE)
    queue.sh("scontrol update JobId=1 TimeLimit+=5 Comment='a b'", **ALICE)
    assert queue.sh("squeue -ho '%j %C %m %l %k'").out == "new 2 300M 10:00 a b\n"
    for words, status, cause in [
        (["--cpus", 5], 1, "can never run"),
        (["--nice", -5], 1, "administrator"),
        (["--time", "-1h"], 1, "out of range"),
        (["--time", "soon"], 2, "--time"),
        ([], 2, "say what"),
    ]:
        assert cause in node.jobcell("update", 1, *words, status=status, **ALICE).err
    assert "another user's" in node.jobcell("update", 1, "--nice", 1, status=1, **BOB).err
    node.jobcell("update", 1, "--gpus", 1, "--release", **ALICE)
    queue.wait(1)
    assert (node.work / "new").read_text() == "new 2 300 1\n"
    assert "has ended" in node.jobcell("update", 1, "--time", "1h", status=1).err


def test_a_jobs_start_and_dependency_can_change(node, queue):
    queue.start("--cpus", 2)
    queue.await_up(queue.gated())
    queue.sh("sbatch -b now+1day --wrap true; sbatch -d afterok:1 -a 1-2 --wrap true")
    queue.sh("scontrol update JobId=2 Dependency=afterany:1 StartTime=now")
    assert queue.states("reason")[2] == "Dependency"
    assert "before it" in queue.sh("scontrol update JobId=2 Dependency=afterok:3", 1).err
    assert "whole array" in queue.sh("scontrol update JobId=3_2 Dependency=", 1).err
    queue.sh("scontrol update JobId=3 Dependency=")
    queue.wait(3)
    queue.let_go(1)
    queue.wait(2)


def test_an_arrays_throttle_can_be_set_raised_and_lowered(node, queue):
    def running():
        return [id for id, state in queue.states().items() if state == "RUNNING"]

    queue.start("--cpus", 4)
    node.jobcell("drain", "not yet")
    queue.gated("--array", "1-300")
    queue.sh("scontrol update JobId=1 ArrayTaskThrottle=1")
    node.jobcell("resume")
    queue.await_up(1)
    assert running() == [1]
    node.jobcell("update", 1, "--throttle", 3)
    queue.await_up(2, 3)
    node.jobcell("update", 1, "--throttle", 2)
    queue.let_go(1, 2)
    queue.await_up(4)
    queue.wait(2, "1_1")
    assert running() == [3, 4]
    node.jobcell("cancel", 1)
    queue.wait(1, status=1)


def test_a_user_moves_a_job_before_their_own_and_root_before_everybodys(node, queue):
    queue.start("--cpus", 1)
    queue.await_up(queue.gated(**BOB))
    ids = [queue.submit("true", **user) for user in (BOB, BOB, BOB, ALICE)]
    queue.sh("scontrol top 4", **BOB)
    node.jobcell("update", 3, "--front")
    queue.let_go(1)
    queue.wait(*ids)
    assert queue.order_of_starts() == [1, 3, 5, 4, 2]


@pytest.mark.callers(BOTH)
def test_a_running_jobs_time_is_extended_and_cut(node, queue):
    queue.start("--cpus", 2)
    for _ in range(2):
        node.jobcell("update", queue.gated("--time", "4s"), "--time", "+1h")
    queue.await_up(1, 2)
    queue.stop(signal.SIGKILL)
    queue.start()
    assert "cannot change" in node.jobcell("update", 1, "--cpus", 2, status=1).err
    queue.sh("scontrol update JobId=2 TimeLimit=0:05")
    queue.await_state(2, "TIMEOUT")
    queue.let_go(1)
    queue.wait(1)


def test_more_time_is_added_to_each_tasks_own_and_a_slip_ends_no_job(node, queue):
    queue.start("--cpus", 1)
    queue.await_up(queue.gated("--time", "1h", "--array", "1-2"))
    node.jobcell("update", "1_1", "--time", "10h")
    node.jobcell("update", 1, "--time", "+1h")
    assert queue.states("time_limit_seconds") == {1: 11 * 3600, 2: 2 * 3600}
    assert "would end it" in node.jobcell("update", "1_1", "--time", "1ms", status=1).err
    queue.let_go(1, 2)
    queue.wait(1)


def test_memory_for_each_cpu_follows_the_cpus(node, queue):
    node.configure("UnenforcedMemory=yes", "DefMemPerCPU=100")
    queue.start("--cpus", 4, "--mem", "2G")
    queue.sh("for mem in '' --mem-per-cpu=200 --mem=300; do sbatch -H $mem --wrap true; done")
    node.jobcell("update", 1, 2, 3, "--cpus", 3)
    assert [size >> 20 for size in queue.states("memory_bytes").values()] == [300, 600, 300]


@pytest.mark.parametrize("release", ["jobcell update --release", "scontrol release"])
@pytest.mark.parametrize("tasks", ["1", "1_[1-3]"])
def test_a_release_says_that_it_leaves_tasks_which_the_administrator_held(queue, release, tasks):
    queue.start()
    queue.sh("sbatch -H -a 1-3 -b now+1hour --wrap true", **ALICE)
    queue.sh("scontrol hold 1_3")
    folded = queue.sh("squeue -ho %i=%r -S i").out.split()
    assert folded == ["1_[1-2]=JobHeldUser", "1_[3]=JobHeldAdmin"]
    assert queue.sh(f"{release} '1_[1]'", **ALICE).err == ""
    assert "only the queue's administrator" in queue.sh(f"{release} '1_[3]'", 1, **ALICE).err
    assert "administrator has held" in queue.sh(f"{release} '{tasks}'", **ALICE).err
    assert queue.states("reason") == {1: "BeginTime", 2: "BeginTime", 3: "JobHeldAdmin"}
    assert queue.sh(f"{release} '{tasks}'").err == ""
    assert queue.states("reason")[3] == "BeginTime"


def test_uhold_hands_the_administrators_hold_to_the_user(queue):
    queue.start()
    queue.sh("sbatch -b now+1hour --wrap true", **ALICE)
    queue.sh("scontrol hold 1")
    queue.sh("scontrol uhold 1", **ALICE)
    assert queue.states("reason") == {1: "JobHeldAdmin"}
    queue.sh("scontrol uhold 1")
    assert queue.states("reason") == {1: "JobHeldUser"}


@pytest.mark.parametrize("tasks", ["1_7", "1_[7-9]"])
def test_every_change_to_tasks_that_an_array_lacks_is_refused(queue, tasks):
    queue.start()
    queue.sh("sbatch -H -a 1-3 --wrap true")
    for command in ("jobcell cancel", "scontrol hold", "scontrol release", "scontrol requeue"):
        assert f"there is no job {tasks}\n" in queue.sh(f"{command} '{tasks}'", 1).err


@pytest.mark.slow
def test_no_range_is_cancelled_in_part_while_its_array_is_being_stored(node, queue):
    queue.start()
    sbatch = node.spawn("sbatch", "-H", "-a", "1-100000", "--wrap", "true")
    linux.wait_for(lambda: queue.sh("squeue -hj 1_2", None).out, "the first tasks")
    first, rest = (node.start("cancel", tasks) for tasks in ("1_[1-2]", "1_[3-99999]"))
    first.finish()
    sbatch.finish()
    if rest.finish(None).returncode:
        assert "still being stored" in rest.err
        node.jobcell("cancel", "1_[3-99999]")
    assert queue.sh("squeue -ho %i").out == "1_[100000]\n"


def test_scontrol_goes_on_after_an_id_that_is_refused(queue):
    queue.start()
    queue.sh("sbatch -H -a 1-3 -t 10 --wrap true", **ALICE)
    for command in ("hold 1_1,1_9,1_2", "update JobId=1_1,1_9,1_2 TimeLimit=20"):
        assert queue.sh(f"scontrol {command}", 1).err == "scontrol: error: there is no job 1_9\n"
    listed = queue.sh("squeue -rho %r=%l -S i").out.split()
    assert listed == ["JobHeldAdmin=20:00", "JobHeldAdmin=20:00", "JobHeldUser=10:00"]


def test_a_change_whose_answer_is_lost_is_not_called_undone(node, queue):
    queue.start()
    queue.sh("sbatch -H -t 10 --wrap true")
    queue.daemon.send_signal(signal.SIGSTOP)
    update = node.start("update", 1, "--time", "+1h")
    wchan = Path(f"/proc/{update.pid}/wchan")
    linux.wait_for(lambda: "poll" in wchan.read_text(), "it to wait for the answer")
    queue.stop(signal.SIGKILL)
    assert "may have been carried out" in update.finish(1).err


def test_a_start_is_foreseen_behind_jobs_that_stage_files(node, queue):
    queue.start("--cpus", 1)
    queue.await_up(queue.gated("--array", "1-3", "--time", "1h", "--stage-out", "/tmp:r-%a"))
    waits = [queue.jobs()[id]["expected_start"] - time.time() for id in (2, 3)]
    assert [round(wait / 3600) for wait in waits] == [1, 2]
    queue.let_go(1, 2, 3)
    queue.wait()


def test_a_user_cannot_lift_the_administrators_hold(node, queue):
    queue.start()
    queue.sh("for _ in 1 2; do sbatch -b now+1hour --wrap true; done", **ALICE)
    queue.sh("scontrol hold 1; scontrol uhold 2")
    assert queue.states("reason") == {1: "JobHeldAdmin", 2: "JobHeldUser"}
    assert "administrator" in node.jobcell("update", 1, 2, "--release", status=1, **ALICE).err
    assert queue.states("reason") == {1: "JobHeldAdmin", 2: "BeginTime"}
    queue.sh("scontrol release 1")
    assert queue.states("reason")[1] == "BeginTime"


def test_a_user_extends_within_the_limit_and_root_beyond(node, queue):
    node.configure("MaxTime=2h")
    queue.start()
    queue.await_up(queue.gated("--time", "1h", **ALICE))
    node.jobcell("update", 1, "--time", "2h", **ALICE)
    for time_limit in ("+1s", "unlimited"):
        assert "root can" in node.jobcell("update", 1, "--time", time_limit, status=1, **ALICE).err
    queue.sh("scontrol update JobId=1 TimeLimit=1-0")
    node.jobcell("update", 1, "--time", "-1h", **ALICE)
    linux.wait_for(lambda: node.show("1")["limits"]["time_seconds"] == 23 * 3600)
    queue.let_go(1)
    queue.wait(1)


@pytest.mark.cgroups
@pytest.mark.callers(BOTH)
def test_a_suspended_job_stands_still_with_its_clock_and_lends_its_cpus(node, queue):
    queue.start("--cpus", 1)
    queue.await_up(queue.gated("--time", "1h"))
    queue.sh("scontrol suspend 1")
    queue.wait(queue.submit("true"))
    queue.let_go(1)
    queue.stop(signal.SIGKILL)
    queue.start()
    # Its limit passes on the wall, while another job runs.
    used = int(queue.sh("sacct -nXP -o ElapsedRaw -j 1").out)
    node.jobcell("update", 1, "--time", f"{used + 2}s")
    queue.wait(queue.submit("sleep 2.5"))
    assert queue.sh("squeue -ho %t").out == "S\n"
    assert "suspended" in queue.sh("srun --jobid=1 true", 1).err
    node.jobcell("update", 1, "--time", "1h")
    node.jobcell("resume", 1)
    queue.wait(1)
    job = queue.jobs()[1]
    assert int(queue.sh("sacct -nXP -o ElapsedRaw -j 1").out) < job["ended"] - job["started"] - 2


def test_a_suspension_counts_neither_against_a_step_nor_as_run_time(node, queue):
    queue.start("--cpus", 1)
    gate = node.script("gate", GATE.replace("$JOBCELL_ID", "1"))
    queue.sh(f"sbatch --wrap 'srun -t 0:05 {gate}'")
    queue.await_up(1)
    node.jobcell("suspend", 1)
    queue.wait(queue.submit("sleep 5.5"))
    assert queue.sh("sacct -nP -o State -j 1").out.split() == ["SUSPENDED"] * 3
    queue.let_go(1)
    node.jobcell("resume", 1)
    queue.wait(1)
    rows = [row.split("|") for row in queue.sh("sacct -nP -o State,Suspended -j 1").out.split()]
    assert [(state, pause >= "00:00:05") for state, pause in rows] == [("COMPLETED", True)] * 3
    [past] = linux.wait_for(lambda: [job for job in node.json("history") if job["job"] == "1"])
    assert past["suspended_seconds"] > 5
    assert past["wall_seconds"] < past["ended"] - past["started"] - 5


def test_a_job_that_is_cancelled_in_suspension_has_not_run_meanwhile(node, queue):
    queue.start("--cpus", 1, "--gpus", 1)
    queue.await_up(queue.gated("--gpus", 1))
    node.jobcell("suspend", 1)
    queue.wait(queue.submit("sleep 2"))
    waiting = queue.submit("true", "--gpus", 1)
    assert "1 GPU (suspended jobs keep 1 GPU)" in queue.jobs()[waiting]["why"]
    node.jobcell("cancel", 1)
    queue.wait(waiting)
    [past] = linux.wait_for(lambda: [job for job in node.json("history") if job["job"] == "1"])
    assert past["suspended_seconds"] > 1


@pytest.mark.parametrize("command", ["jobcell", "scontrol"])
def test_resuming_a_job_into_a_downtime_is_warned_of(node, queue, command):
    queue.start()
    queue.await_up(queue.gated("--time", "2h"))
    assert queue.sh(f"jobcell suspend 1; {command} resume 1; jobcell suspend 1").err == ""
    node.jobcell("downtime", "--begin", "now+1hour")
    assert "job 1 may run in the downtime" in queue.sh(f"{command} resume 1").err
    queue.let_go(1)
    queue.wait(1)


def test_ranges_of_tasks_are_changed_all_or_none(node, queue):
    def limits():
        return queue.sh("squeue -rho %l -S i").out.split()

    node.configure("MaxTime=30m")
    queue.start()
    queue.sh("sbatch -H -a 1-7 -t 10 --wrap true; scancel 1_7", **ALICE)
    node.jobcell("update", "1_[1-2,4-6:2,7]", "--time", "20m", **ALICE)
    assert limits() == ["20:00", "20:00", "10:00", "20:00", "10:00", "20:00"]
    queue.sh("scontrol update JobId=1_[2-3] TimeLimit=5", **ALICE)
    assert limits() == ["20:00", "5:00", "5:00", "20:00", "10:00", "20:00"]
    assert queue.sh("squeue -ho %i=%l -S i").out.split() == [
        "1_[1]=20:00",
        "1_[2-3]=5:00",
        "1_[4]=20:00",
        "1_[5]=10:00",
        "1_[6]=20:00",
    ]
    node.jobcell("update", "1_[1,3]", "--time", "+15m", status=1, **ALICE)
    assert limits() == ["20:00", "5:00", "5:00", "20:00", "10:00", "20:00"]
    node.jobcell("update", "1_[3,2-3,3]", "--time", "+1m", **ALICE)
    assert limits() == ["20:00", "6:00", "6:00", "20:00", "10:00", "20:00"]
    assert "there is no job 1_[8-9]" in node.jobcell("update", "1_[8-9]", "--nice", 1, status=1).err
    node.jobcell("cancel", 1)


def test_ranges_of_tasks_are_suspended_and_resumed(node, queue):
    def states():
        return queue.sh("squeue -rho %t -S i").out.split()

    queue.start("--cpus", 3)
    queue.gated("--array", "1-5%3")
    queue.await_up(1, 2, 3)
    node.jobcell("suspend", "1_[1,3-4]")
    assert states() == ["S", "R", "S", "PD", "PD"]
    queue.sh("scontrol resume '1_[2-3]'")
    assert states() == ["S", "R", "R", "PD", "PD"]
    assert "is not running" in node.jobcell("suspend", "1_[4-5]", status=1).err
    assert "there is no job 1_[8-9]" in node.jobcell("suspend", "1_[8-9]", status=1).err
    node.jobcell("cancel", 1)
    queue.wait(status=1)


def test_a_task_that_is_ending_does_not_keep_its_array_from_being_suspended(node, queue):
    queue.start("--cpus", 2)
    queue.submit(f"trap '' TERM; {GATE}", "--array", "1-2", "--grace", "1h")
    queue.await_up(1, 2)
    node.jobcell("cancel", "1_1")
    node.jobcell("suspend", 1)
    assert queue.sh("squeue -ho %t -j 1_2").out == "S\n"
    node.jobcell("resume", 1)
    queue.let_go(1, 2)
    queue.wait("1_2")
    queue.wait(status=1)


def test_a_wait_for_ranges_of_tasks_heeds_those_alone(node, queue):
    queue.start("--cpus", 4)
    queue.gated("--array", "1-4", then="[ $JOBCELL_TASK != 4 ]")
    queue.let_go(1, 3, 4)
    queue.wait("1_[1,3]")
    assert queue.states()[1] == queue.states()[3] == "COMPLETED"
    queue.wait("1_[1,3-9]", status=1)
    assert "there is no job 1_[8-9]" in node.jobcell("wait", "1_[8-9]", status=1).err
    assert queue.states()[2] == "RUNNING"
    queue.let_go(2)
    queue.wait("1_[1-3]")


def test_a_task_that_has_started_keeps_its_size_among_those_that_change(node, queue):
    queue.start("--cpus", 2)
    queue.await_up(queue.gated("--array", "1-3%1"))
    node.jobcell("update", "1_[1,3]", "--cpus", 2)
    assert queue.states("cpus") == {1: 1, 2: 1, 3: 2}
    assert "has started" in node.jobcell("update", "1_[1]", "--cpus", 2, status=1).err
    queue.let_go(1, 2, 3)
    queue.wait()


def test_only_the_administrator_suspends_and_a_suspended_job_can_be_cancelled(node, queue):
    queue.start()
    queue.await_up(queue.gated(**ALICE))
    assert "administrator" in node.jobcell("suspend", 1, status=1, **ALICE).err
    node.jobcell("suspend", 1)
    node.jobcell("cancel", 1)
    queue.await_state(1, "CANCELLED")
    assert "job 1 was cancelled by root at 2" in queue.logs(1)
    assert "not running" in node.jobcell("resume", 1, status=1).err


def test_no_job_starts_that_would_cross_a_downtime(node, queue):
    queue.start("--cpus", 4)
    queue.await_up(queue.gated("--time", "30m", **ALICE), queue.gated())
    reserve = "scontrol create reservation ReservationName=fans StartTime=now+1hour Duration=120"
    planned = queue.sh(f"{reserve} Users=root Flags=maint,ignore_jobs Nodes=ALL")
    assert planned.out == "Reservation created: fans\n" and planned.err.endswith("ended: 2\n")
    limits = (["--time", "2h"], [], ["--time", "50m"])
    long, endless, short = (queue.submit("true", *limit) for limit in limits)
    queue.wait(short)
    jobs = queue.jobs()
    assert "would cross the downtime" in jobs[long]["why"] and "could cross" in jobs[endless]["why"]
    assert abs(jobs[long]["expected_start"] - time.time() - 3 * 3600) < 600
    assert "downtime" in node.jobcell("update", 1, "--time", "2h", status=1, **ALICE).err
    assert "Duration=02:00:00" in queue.sh("scontrol show res").out
    assert "planned already" in node.jobcell("downtime", "--begin", "now", status=1).err
    assert "administrator" in node.jobcell("downtime", "--cancel", status=1, **ALICE).err
    queue.sh("scontrol delete ReservationName=fans")
    queue.let_go(1, 2)
    queue.wait(1, 2, long, endless)


def test_a_downtime_is_moved_with_no_gap_and_names_tasks_as_their_users_do(node, queue):
    queue.start("--cpus", 4)
    queue.gated("--array", "5-6")
    queue.await_up(1, 2)
    assert node.jobcell("downtime", "--begin", "now+1hour").err.endswith("ended: 1_5 1_6\n")
    long = queue.submit("true", "--time", "4h")
    node.jobcell("downtime", "--begin", "now+2hours", "--replace", "later")
    assert queue.states()[long] == "PENDING" and "later" in node.jobcell("status").out
    node.jobcell("downtime", "--cancel")
    queue.let_go(1, 2)
    queue.wait(1, long)


@pytest.mark.parametrize("words", [["downtime", "--begin", "now"], ["drain"]], ids=lambda w: w[0])
def test_the_administrator_waits_until_the_machine_is_empty(node, queue, words):
    queue.start("--cpus", 2)
    queue.await_up(queue.gated())
    waiter = node.start(*words, "--wait", "new disks")
    linux.wait_for(lambda: "new disks" in node.jobcell("status").out)
    queue.submit("true", "--time", "1s")
    assert waiter.poll() is None
    queue.let_go(1)
    waiter.finish()
    assert queue.states() == {1: "COMPLETED", 2: "PENDING"}


def test_a_downtime_ends_by_itself(node, queue):
    queue.start()
    node.jobcell("downtime", "--begin", "now", "--duration", "1s")
    queue.wait(queue.submit("true"))
    queue.sh("scontrol update NodeName=n1 State=DRAIN Reason=dust")
    assert node.json("status")["drain"] == "dust"
    queue.sh("scontrol update NodeName=n1 State=RESUME")
    queue.wait(queue.submit("true"))


@pytest.fixture
def mails(node):
    """Returns the mails so far, once there are so many."""

    def mails(count):
        linux.wait_for(lambda: len(box.read_text().splitlines()) >= count, f"{count} mails")
        return box.read_text().splitlines()

    box = node.work / "box"
    box.touch()
    told = "$SLURM_JOB_ID $SLURM_JOB_USER $SLURM_JOB_STATE $SLURM_JOB_MAIL_TYPE"
    program = node.script("mail", f'printf "%s|" "$@" "{told}" >>{box}; echo >>{box}')
    node.settings.append(f"MailProg={program}")
    node.configure()
    return mails


def test_mail_has_slurms_subjects_and_variables(node, queue, mails):
    queue.start("--cpus", 1)
    name = "$(id)\nTo: x"
    queue.sh('sbatch -W -J "$N" --mail-type=all --wrap "exit 3"', 3, env={"N": name}, **ALICE)
    began, failed = mails(2)
    assert began.startswith("-s|Slurm Job_id=1 Name=$(id)\\x0aTo: x Began, Queued time 00:00:")
    assert began.endswith("|nobody|1 nobody RUNNING Began|")
    assert "Failed, Run time 00:00:" in failed and ", FAILED, ExitCode 3|" in failed

    mail = ["--mail-type", "BEGIN,END", "--mail-user", "a@b"]
    queue.wait(queue.submit("true", "--array", "1-3", *mail))
    assert [mail.split("|")[1:3] for mail in mails(4)[2:]] == [
        ["Slurm Array Summary Job_id=2_* (2) Name=sh Began", "a@b"],
        ["Slurm Array Summary Job_id=2_* (2) Name=sh Ended, COMPLETED, ExitCode [0-0]", "a@b"],
    ]
    queue.gated("--time", "2s", "--mail-type", "TIME_LIMIT_50,TIME_LIMIT")
    half, whole = mails(6)[4:]
    assert "Reached 50% of time limit" in half and "Reached time limit" in whole


def test_no_mail_goes_to_what_is_no_address_or_without_a_program(node, queue, mails):
    queue.start()
    for address in ("-Ifile", "|id", "a,/etc/passwd"):
        job = node.jobcell("submit", "--mail-type", "END", f"--mail-user={address}", "true")
        assert "is no address" in job.err
    queue.sh('sbatch --mail-type=REQUEUE --wrap "$S"', env={"S": GATE})
    queue.await_up(4)
    queue.sh("scontrol requeue 4")
    [mail] = mails(1)
    assert "Job_id=4 Name=wrap Requeued" in mail
    queue.let_go(4)
    node.settings.pop()
    node.configure()
    assert "has no MailProg" in queue.sh("sbatch --mail-type=END --wrap true").err
    queue.wait()
