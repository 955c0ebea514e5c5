"""What srun's steps get and leave, beyond what alike/steps.cases can compare with Slurm."""

import fcntl
import os
import signal
import socket
import struct

import pytest

from support import callers, linux
from support.callers import OTHER_USER, USER, as_user
from support.queue import GATE

AFFINITY = "grep Cpus_allowed_list /proc/self/status | cut -f 2"
WAIT = "touch up; until [ -e go ]; do sleep 0.03; done"


def batch(queue, options, script, status=0, **how):
    (queue.node.work / "job").write_text(f"#!/bin/bash\n{script}\n")
    queue.sh(f"sbatch -W -o out {options} job", status, **how)
    return (queue.node.work / "out").read_text()


def start_job(queue, options="", script=GATE, **how):
    id = int(queue.sh(f"sbatch --parsable {options} --wrap '{script}'", **how).out)
    queue.await_up(id)
    return id


def await_file(node, name):
    linux.wait_for((node.work / name).exists, name)


def steps(queue, id, fields="JobID,State,ExitCode"):
    return queue.sh(f"sacct -nP -j {id} -o {fields}").out.splitlines()[2:]


def needs_two_cores():
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")


@pytest.mark.callers(callers.ALL)
def test_steps_take_turns_and_leave_nothing(node, queue):
    queue.start("--cpus", 2)
    task = """
        mkdir in.$0; setsid sleep 600 &
        until ls -d in.* | wc -l >>seen; grep -q 2 seen && grep -q "step creation" out; do
            sleep 0.03
        done
        rmdir in.$0
    """
    script = f"for i in 1 2 3 4 5; do srun --exclusive -n1 sh -c '{task}' $i & done; wait"
    said = batch(queue, "-n 2", script)
    assert max(map(int, (node.work / "seen").read_text().split())) == 2
    assert said.count("temporarily disabled") == said.count("Step created") > 0
    assert steps(queue, 1) == [f"1.{number}|COMPLETED|0:0" for number in range(5)]
    assert os.listdir(queue.data / "n1/steps") == []


@pytest.mark.cgroups
def test_a_step_has_its_own_memory_and_waits_for_it(node, queue):
    node.require_limits()
    queue.start("--cpus", 4)
    eat = "python3 -c 'import sys; b\"x\" * (int(sys.argv[1]) << 20)'"
    script = f"""
        srun -n1 --exact --mem=200M sh -c '{WAIT}' & until [ -e up ]; do sleep 0.03; done
        srun -n1 --exact --mem=200M --immediate true; touch go; wait
        srun -n1 --mem=400M true
        srun -n1 --mem=40M {eat} 100; echo status $?
        srun -n1 {eat} 100; echo status $?
    """
    said = batch(queue, "-n 4 --mem=300M", script)
    assert "nodes are busy" in said and "Memory required by task is not available" in said
    assert "Out Of Memory\nstatus 1\nstatus 0\n" in said
    ended = [line.split("|") for line in steps(queue, 1, "State,MaxRSS --units=M")]
    assert [state for state, _ in ended] == ["COMPLETED", "OUT_OF_MEMORY", "COMPLETED"]
    assert 100 < float(ended[2][1].rstrip("M")) < 150


def test_jobs_steps_and_tasks_keep_to_their_cores(node, queue):
    needs_two_cores()
    node.require_limits()
    queue.start("--cpus", 2)
    leave = f"taskset -c 0-{os.cpu_count() - 1} {AFFINITY}"
    assert batch(queue, "-n 1", leave).strip().isdigit()
    step = f"touch $0; until [ -e a -a -e b ]; do sleep 0.03; done; {leave}"
    script = f"for i in a b; do srun -n1 --exact sh -c '{step}' $i & done; wait"
    for each in (script, f"srun sh -c '{AFFINITY}'"):
        cores = batch(queue, "-n 2", each).split()
        assert len(set(cores)) == 2 and all(map(str.isdigit, cores))
    assert len(set(batch(queue, "-n 2", f"srun --cpu-bind=none sh -c '{AFFINITY}'").split())) == 1
    assert "outside of job step" in batch(queue, "", "srun --cpu-bind=map_cpu:1000 true", 1)


@pytest.mark.cgroups
def test_a_step_can_open_only_its_own_gpu(node, queue):
    gpus = node.add_gpus()
    queue.start("--cpus", 2)
    step = (
        "touch $0; until [ -e a -a -e b ]; do sleep 0.03; done;"
        "for gpu in $POOL; do head -c1 $gpu >/dev/null 2>&1 && echo $gpu; done; true"
    )
    script = f"for i in a b; do srun -n1 --exact --gres=gpu:1 sh -c '{step}' $i & done; wait"
    assert sorted(batch(queue, "-n 2 --gres=gpu:2", script).split()) == gpus
    assert batch(queue, "--gres=gpu:2", f"srun --gres=none sh -c '{step}' a") == ""


def test_a_step_ends_at_its_time_limit(node, queue):
    queue.start()
    said = batch(queue, "", "srun -t 0:1 sleep 600; echo status $?")
    assert "DUE TO TIME LIMIT" in said and said.endswith("status 143\n")
    assert steps(queue, 1) == ["1.0|TIMEOUT|0:15"]


def test_a_cancelled_job_gets_one_term_and_is_refused_steps_at_once(node, queue):
    node.settings.append("Grace=10m")
    node.configure()
    queue.start("--cpus", 8)
    script = """
        trap 'echo saving; srun true; echo status $?; exit' TERM
        touch $JOBCELL_ID.up; sleep 600 & wait
    """
    (node.work / "job").write_text(f"#!/bin/bash\n{script}")
    queue.sh("sbatch -a 1-8 -o %a.out job")
    queue.await_up(*range(1, 9))
    queue.sh("scancel 1")
    queue.wait(1, status=1)
    for task in range(1, 9):
        said = (node.work / f"{task}.out").read_text()
        assert said.count("saving") == 1 and "already completing" in said and "status 1" in said


def test_missing_folders_are_made_and_a_step_of_several_parts_is_refused(node, queue):
    queue.start()
    queue.sh("sbatch -W -o logs/%j/out --wrap 'echo job; srun -o more/%t/out echo step'")
    assert queue.sh("cat logs/1/out more/0/out").out == "job\nstep\n"
    assert "heterogeneous" in queue.sh("srun -n1 echo a : -n1 echo b", 1).err


def test_a_task_that_ignores_its_input_does_not_hold_up_the_others(node, queue):
    queue.start("--cpus", 2)
    task = "if [ $SLURM_PROCID = 0 ]; then wc -c; touch go; else " + WAIT + "; fi"
    script = f"head -c 4M /dev/zero | srun sh -c '{task}'"
    script += f"; rm go; truncate -s 40M big; srun sh -c '{task}' <big"
    assert batch(queue, "-n 2", script).split() == [str(4 << 20), str(40 << 20)]
    assert batch(queue, "-n 2", "echo word | srun -l -i 1 cat") == "1: word\n"


def test_steps_run_and_wait_through_restarts_of_the_daemon(node, queue):
    queue.start("--cpus", 1)
    script = f"""
        srun sh -c '{WAIT}; exit 3' 2>/dev/null & until [ -e up ]; do sleep 0.03; done
        srun echo second 2>said & until [ -s said ]; do sleep 0.03; done; touch waiting
        wait; touch between; srun echo third
    """
    (node.work / "job").write_text(f"#!/bin/bash\n{script}")
    queue.sh("sbatch -o out job")
    await_file(node, "waiting")
    queue.stop(signal.SIGKILL)
    (node.work / "go").touch()
    await_file(node, "between")
    queue.start()
    queue.wait(1)
    assert (node.work / "out").read_text() == "second\nthird\n"
    assert steps(queue, 1) == ["1.0|FAILED|3:0", "1.1|COMPLETED|0:0", "1.2|COMPLETED|0:0"]


@pytest.mark.callers(callers.BOTH)
@pytest.mark.parametrize("victim", ["srun", "jobcell-step", "supervisor"])
def test_a_step_ends_with_whoever_is_killed_and_gives_its_share_back(node, queue, victim):
    queue.start("--cpus", 1)
    id = start_job(queue)
    srun = node.spawn("srun", f"--jobid={id}", "sh", "-c", "setsid sleep 600 & echo up; wait")
    srun.expect("up")
    processes = linux.descendants(os.getpid())
    [launcher] = [process for process in processes if process.name == "jobcell-step"]
    sleepers = [p.pid for p in linux.descendants(launcher.pid)]
    pid = {"srun": srun.pid, "jobcell-step": launcher.pid, "supervisor": launcher.parent}[victim]
    os.kill(pid, signal.SIGKILL)
    assert srun.wait(linux.PATIENCE) != 0
    assert queue.sh(f"srun -Q --jobid={id} echo next").out == "next\n"
    if node.caller.root or victim != "jobcell-step":
        linux.wait_for(lambda: not any(map(linux.is_running, sleepers)), "the tasks to die")
    queue.let_go(id)
    queue.wait(id)
    srun.finish(None)
    assert steps(queue, id, "State") == ["CANCELLED", "COMPLETED"]


def test_only_its_owner_enters_a_job_and_is_then_within_its_limits(node, queue):
    node.require_limits()
    queue.start()
    owner, other = (dict(prefix=as_user(uid)) for uid in (USER, OTHER_USER))
    id = start_job(queue, "--mem=50M", f"echo secret >/tmp/mine; {GATE}", **owner)
    look = ["sh", "-c", "id -u; cat /tmp/mine; echo $SLURM_JOB_ID; exit 3"]
    for way in (["jobcell", "exec", id, "--"], ["srun", f"--jobid={id}"]):
        assert node.spawn(*way, *look, **owner).finish(3).out == f"{USER}\nsecret\n{id}\n"
        assert "another user's" in node.spawn(*way, *look, **other).finish(None).err
        eat = node.spawn(*way, "python3", "-c", "b'x' * (200 << 20)", **owner).finish(1)
        assert "Out Of Memory" in eat.err
    assert queue.sh(f"srun --jobid={id} id -u").out == f"{USER}\n"
    queue.let_go(id)
    queue.wait(id)


@pytest.mark.callers(["user"])
def test_srun_finds_a_personal_daemon_whose_folder_is_in_tmp(node, queue):
    del node.env["JOBCELL_STATE_DIR"]
    node.env["XDG_RUNTIME_DIR"] = "/tmp/runtime"
    node.spawn("mkdir", "/tmp/runtime").finish()
    queue.start(wait=False)
    linux.wait_for(lambda: os.path.exists("/tmp/runtime/jobcell/.queue/n1"), "its socket")
    assert batch(queue, "--export=PATH", "srun true; srun printenv SLURM_STEP_ID") == "1\n"
    queue.stop()
    node.spawn("rm", "-r", "/tmp/runtime").finish()


def test_many_steps_are_all_listed_while_the_job_runs_and_afterwards(node, queue):
    queue.start()
    id = start_job(queue, script=f"srun -J first true; {GATE}")
    log = queue.data / f"n1/steps/{id}/log"
    entry = log.read_bytes()
    log.write_bytes(b"".join(entry.replace(b"step=0", b"step=%d" % n) for n in range(3000)))
    expected = [f"{id}.{number}|first" for number in range(3000)]
    assert steps(queue, id, "JobID,JobName") == expected
    queue.let_go(id)
    queue.wait(id)
    assert steps(queue, id, "JobID,JobName") == expected


def test_a_cancelled_sbcast_leaves_no_open_file_and_no_name(node, queue):
    queue.start()
    id = start_job(queue, script=f"mkdir /tmp/to; {GATE}")
    os.mkfifo(node.work / "endless")
    for number in (signal.SIGINT, signal.SIGKILL):
        copy = node.spawn("sbcast", "-j", id, "endless", "/tmp/to/file")
        with open(node.work / "endless", "wb", buffering=0) as source:
            source.write(bytes(1 << 20))
            copy.send_signal(number)
            assert copy.finish(None).returncode != 0
            linux.wait_for(lambda: "sbcast" not in queue.sh(f"squeue -s -j {id}").out)
        assert node.exec("ls -A /tmp/to", id=id).out == ""
    queue.sh(f"touch -d 2020-01-02 old; sbcast -p -j {id} old /tmp/to/")
    assert node.exec("date -r /tmp/to/old +%F", id=id).out == "2020-01-02\n"
    queue.let_go(id)
    queue.wait(id)


@pytest.mark.parametrize(
    "mpi, program, facility",
    [("pmix", "mpi-ring", "Open MPI"), ("pmi2", "mpich-ring", "MPICH")],
)
def test_srun_starts_a_real_mpi(node, queue, mpi, program, facility):
    if not (node.programs / program).exists():
        pytest.skip(f"needs {facility}")
    if mpi == "pmix":
        node.do_without_leak_sanitizer()  # the library has leaks of its own
    queue.start("--cpus", 3)
    how = dict(prefix=as_user(USER), env={"UCX_LOG_LEVEL": "error"})
    script = f"srun --mpi={mpi} {program}; srun --mpi={mpi} {program} abort &>/dev/null; echo $?"
    assert batch(queue, "-n 3", script, **how) == "token 6\n7\n"


def test_srun_serves_the_second_version_of_pmi(node, queue):
    if not (node.programs / "pmi2-ring").exists():
        pytest.skip("needs Slurm's PMI2 library")
    queue.start("--cpus", 3)
    said = queue.sh("srun -n3 --mpi=pmi2 pmi2-ring | sort").out
    assert said == "0 hears from 1\n1 hears from 2\n2 hears from 0\n"


def test_a_working_directory_does_not_lead_among_another_cells_mounts(node, queue):
    queue.start("--cpus", 2)
    start_job(queue, script=f"echo $$ >pid; {GATE}", prefix=as_user(OTHER_USER))
    foreign = f"/proc/{(node.work / 'pid').read_text().strip()}/root"
    owner = dict(prefix=as_user(USER))
    id = start_job(queue, **owner)
    assert queue.sh(f"srun --jobid={id} -D {foreign} /bin/pwd", **owner).out == "/tmp\n"
    queue.let_go(id)
    swap = f"cd ..; mv start moved; ln -s {foreign}{node.work}/moved start"
    submit = f"jobcell submit --attach --prolog '{swap}' -- /bin/pwd"
    assert queue.sh(f"mkdir start; cd start; {submit}", **owner).out == "/tmp\n"
    queue.let_go(1)
    queue.wait(1, id)


def test_a_step_that_is_asked_for_twice_runs_once(node, queue):
    """The daemon has died before it could answer, and a supervisor has taken the descriptors."""
    queue.start()
    id = start_job(queue)
    request = b"version=1\0do=step\0job=%d\0argument=/bin/true\0" % id
    near, far = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with near, far, socket.socket(socket.AF_UNIX) as line:
        line.connect(f"{node.state}/.queue/n1")
        socket.send_fds(line, [struct.pack("I", len(request)) + request], [far.fileno()] * 3)
        far.close()
        near.settimeout(linux.PATIENCE)
        assert near.recv(100) == b""
    assert queue.sh(f"srun --jobid={id} printenv SLURM_STEP_ID").out == "0\n"
    queue.let_go(id)
    queue.wait(id)


def test_a_step_with_many_arguments_runs_but_counts_as_several(node, queue):
    queue.start()
    id = start_job(queue, script=f"srun true; {GATE}")
    with open(queue.data / f"n1/steps/{id}/seats", "w") as seats:
        fcntl.lockf(seats, fcntl.LOCK_EX, 1023)
        srun = f"srun --jobid={id} --immediate true"
        assert "too many of the job's steps" in queue.sh(f"{srun} $(seq 30000)", 1).err
        queue.sh(srun)
    assert queue.sh(f"srun --jobid={id} sh -c 'echo $#' $(seq 0 30000)").out == "30000\n"
    queue.let_go(id)
    queue.wait(id)


def test_a_step_may_ask_for_memory_in_a_job_that_has_no_memory_cgroup(node, queue):
    """As in one that was running at an upgrade."""
    queue.start()
    id = queue.gated()
    queue.await_up(id)
    assert queue.sh(f"srun --jobid={id} --mem=100M echo ran").out == "ran\n"
    queue.let_go(id)
    queue.wait(id)


def test_each_task_can_have_an_input_file_of_its_own(node, queue):
    """Not in alike/, since Slurm 22.05 hangs on it in the bed."""
    queue.start("--cpus", 2)
    script = "echo zero >in0; echo one >in1; srun -l -i in%t cat | sort"
    assert batch(queue, "-n 2", script) == "0: zero\n1: one\n"
