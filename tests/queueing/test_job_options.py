"""The options of sbatch, srun and salloc, and what a job inherits. Those that real Slurm can show
in the same setting are in alike/options.cases."""

import os
import re
import time

import pytest

from support import accounts, linux
from support.accounts import NAMESAKE, NUMBERED
from support.callers import USER, as_user
from support.cluster import Cluster, what_is_missing
from support.queue import GATE
from support.sandbox import SOURCE

OPTION = re.compile(r"(?m)^ +(?:-(\w),? +)?--([a-z][-a-z0-9]+)")
ROW = re.compile(r"""(?m)^    \{"([-\w]+)", (?:0|'(\w)'), (?:NULL|"[^"]*"), ([A-Z |]+),""")


def options_in(help):
    return {name: letter for letter, name in OPTION.findall(help)}


def output_of(queue, options, script, before="", **how):
    return queue.sh(f"{before} sbatch -QW -o out {options} --wrap '{script}' && cat out", **how).out


@pytest.fixture
def member(node, queue):
    """The words before a command of an account that is in two groups."""
    accounts.add_to_node(node, NUMBERED, NAMESAKE)
    node.work.chmod(0o777)
    queue.start()
    return NUMBERED.login


def test_the_table_has_every_option_of_the_installed_slurm():
    if missing := what_is_missing():
        pytest.skip(f"needs {missing}")
    rows = ROW.findall((SOURCE / "src/queue/compat/option_table.c").read_text())
    with Cluster("stock") as cluster:
        for command in ["sbatch", "srun", "salloc"]:
            theirs = options_in(cluster.root(f"{command} --help"))
            ours = {row[0]: row[1] for row in rows if re.search(f"ALL|{command.upper()}", row[2])}
            assert len(theirs) > 70
            assert {name for name in theirs if name not in ours} == set(), command
            assert {name for name in theirs if theirs[name] not in ("", ours[name])} == set()


def test_help_says_what_becomes_of_each_option(queue):
    queue.start()
    _, _, honoured, labels, refused = queue.sh("sbatch -n 1 -h").out.split("\n\n")
    assert re.search(r"--time=TIME +\[SBATCH_TIMELIMIT\]", honoured)
    assert "account" in options_in(labels)
    for name, value, advice in re.findall(r"(?m)--([-\w]+)(\S*) +([^\[\n]+?)(?: \[.*)?$", refused):
        word = f"--{name}=1" if value else f"--{name}"
        error = queue.sh(f"sbatch {word} --wrap true", 1).err
        assert f"cannot honour --{name}; {advice}" in error
    assert "SBATCH_CORE_SPEC: cannot" in queue.sh("SBATCH_CORE_SPEC=1 sbatch --wrap true", 1).err
    assert "did you mean --exclusive" in queue.sh("sbatch --exlusive", 255).err
    assert "heterogeneous" in queue.sh("sbatch -n 1 : -n 2 --wrap true", 1).err
    assert queue.jobs() == {}


def test_what_names_another_node_is_taken_with_a_warning(node, queue):
    queue.start()
    (node.work / "nodes").write_text("a1\na2\n")
    elsewhere = "-Cfast -wn[2-9] -xn[1-3] --reservation=r -Mother -Fnodes --sockets-per-node=999"
    for option in elsewhere.split():
        warning = queue.sh(f"sbatch -H '{option}' --wrap true").err
        assert re.fullmatch("sbatch: warning: --.*; the job runs here all the same\n", warning)
    assert queue.sh("sbatch -H -w 'n[1-2]' -x a1 -M jobcell --wrap true").err == ""
    assert len(queue.jobs()) == len(elsewhere.split()) + 1


def test_a_constraint_is_checked_against_the_features(node, queue):
    node.settings.append("Features=fast,avx2")
    node.configure()
    queue.start()
    assert queue.sh("sinfo -h -o %f").out == "fast,avx2\n"
    assert queue.sh("sbatch -H -C '(slow|fast)&avx2' --batch fast --wrap true").err == ""
    for options in ["-C 'fast&slow'", "-C fast --batch slow", "-C 'fast*2'"]:
        assert "this machine has fast,avx2" in queue.sh(f"sbatch {options} --wrap true", 1).err


def test_exclusive_takes_every_cpu_and_gpu_and_mem_0_all_memory(node, queue):
    node.add_gpus()
    node.settings.append("UnenforcedMemory=yes")
    node.configure()
    queue.start("--cpus", 6, "--mem", "900M")
    names = "$SLURM_CPUS_ON_NODE $SLURM_TASKS_PER_NODE $SLURM_GPUS_ON_NODE $SLURM_MEM_PER_NODE"
    assert output_of(queue, "--exclusive -c 2 --mem 0", f"echo {names}") == "6 3 2 900\n"


def test_a_job_has_the_variables_of_slurm_24_11(queue):
    queue.start("--cpus", 4)
    script = "echo $((SLURM_JOB_END_TIME - SLURM_JOB_START_TIME)) $SLURM_TRES_PER_TASK"
    assert output_of(queue, "-t 5 --tres-per-task cpu=3", script) == "300 cpu=3\n"
    assert abs(int(output_of(queue, "", "echo $SLURM_JOB_START_TIME")) - time.time()) < 600


def hours_until_start(queue, options):
    said = queue.sh(f"sbatch --test-only {options} --wrap true").err
    start = time.mktime(time.strptime(said.split()[6], "%Y-%m-%dT%H:%M:%S"))
    return round((start - time.time()) / 3600)


def test_a_trial_tells_when_there_will_be_room(queue):
    queue.start("--cpus", 3)
    jobs = [queue.gated("--time", limit) for limit in ("10h", "20h")]
    queue.await_up(*jobs)
    for cpus, hours in [(1, 0), (2, 10), (3, 20)]:
        assert hours_until_start(queue, f"-c {cpus}") == hours
    assert list(queue.jobs()) == jobs
    queue.let_go(*jobs)
    queue.wait()


def test_a_trial_knows_of_a_downtime(queue):
    queue.start()
    queue.sh("jobcell downtime --begin now+2hours --duration 3h")
    for options, hours in [("-t 60", 0), ("-t 180", 5), ("", 5), ("-t 60 -b now+6hours", 6)]:
        assert hours_until_start(queue, options) == hours
    assert hours_until_start(queue, "-t 60 --stage-out=/tmp/o:o") == 5


def test_a_trial_counts_no_preemptible_job(queue):
    queue.start("--cpus", 1)
    queue.await_up(queue.gated("--time", "10h", "--preemptible"))
    assert hours_until_start(queue, "") == 0
    queue.let_go(1)
    queue.wait()


def test_a_job_without_our_variables_has_those_of_a_login(node, queue):
    accounts.add_to_node(node, NUMBERED)
    profile = node.sandbox.folder / "profile"
    profile.write_text("echo noise; export FROM_PROFILE=yes\n")
    linux.mount(profile, "/etc/profile", flags=linux.MS_BIND)
    node.observer.before = node.observer.look()
    node.work.chmod(0o777)
    queue.start()
    script = "echo $FROM_PROFILE,$V,$HOME,$(command -v sbatch)"
    for options, expected in [
        ("--export=NONE", f"yes,,/,{node.programs}/slurm-compat/sbatch\n"),
        ("--export=NIL", ",,,"),
        ("--get-user-env", "yes,v,"),
    ]:
        output = output_of(queue, options, script, "V=v", prefix=NUMBERED.login)
        assert output.startswith(expected)


def test_an_export_file_needs_no_last_nul_and_one_of_lines_is_warned_of(node, queue):
    queue.start()
    (node.work / "variables").write_text("A=1\0B=2")
    assert output_of(queue, "--export-file variables", "echo $A$B") == "12\n"
    (node.work / "variables").write_text("A=1\nB=2\n")
    assert "env -0" in queue.sh("sbatch -H --export-file variables --wrap true").err


def test_a_job_has_its_submitters_group(node, queue, member):
    # The kernel's word is enough, though the group database knows nothing of it.
    under_sg = ["setpriv", "--reuid=a", "--regid=4711", "--init-groups"]
    assert output_of(queue, "", "id -g; stat -c %g out", prefix=under_sg) == "4711\n4711\n"
    assert queue.sh("squeue -h -t all -j 1 -o %G").out == "4711\n"
    (node.work / "out").unlink()
    assert output_of(queue, "--gid a-other", "id -g", prefix=member) == f"{NUMBERED.other_gid}\n"
    queue.wait(queue.submit("id -G", prefix=under_sg))
    assert queue.logs(3) == f"4711 {NUMBERED.gid} {NUMBERED.other_gid}\n"


def test_only_root_chooses_any_user_or_group(node, queue, member):
    for options in ["--gid 0", "--gid 41000-other", "--gid 4294967295"]:
        assert "--gid" in queue.sh(f"sbatch {options} --wrap true", 1, prefix=member).err
    queue.sh("sbatch --uid 0 --wrap true", 255, prefix=member)
    assert output_of(queue, "--uid a", "id") == NUMBERED.id_line
    assert output_of(queue, "--uid a --gid 5", "id -u; id -g") == f"{NUMBERED.uid}\n5\n"
    assert output_of(queue, "--gid 5", "id -u; id -g") == "0\n5\n"


def test_submit_passes_resource_limits_on_too(queue):
    queue.start()
    queue.wait(queue.submit("ulimit -n", prefix=["prlimit", "--nofile=333:"]))
    assert queue.logs(1) == "333\n"


@pytest.mark.parametrize(
    "options, command, cause",
    [
        ("", "scancel 1", ""),
        ("-t 0:01", "true", " DUE TO TIME LIMIT"),
        ("", "scontrol requeue 1", " DUE TO JOB REQUEUE"),
    ],
)
def test_a_jobs_errors_say_why_it_was_ended(node, queue, options, command, cause):
    queue.start()
    script = 'test $SLURM_RESTART_COUNT && exit; >1.up; exec sleep 99'
    queue.sh(f"sbatch -e err --open-mode=append {options} --wrap '{script}'")
    queue.await_up(1)
    queue.sh(command)
    queue.wait(status=None)
    line = rf"slurmstepd: error: \*\*\* JOB 1 ON n1 CANCELLED AT [-\d]+T[:\d]+{cause} \*\*\*\n"
    assert re.match(line, (node.work / "err").read_text())


def test_no_hard_limit_is_raised(node, queue):
    if os.geteuid() != 0:
        pytest.skip("needs root")
    node.work.chmod(0o777)
    queue.start()
    queue.sh(f"prlimit --pid {queue.daemon.pid} --cpu=1000:2000")
    script = "ulimit -St; ulimit -Ht"
    assert output_of(queue, "", script, prefix=as_user(USER)) == "2000\n2000\n"
    told = output_of(queue, "--propagate=CPU", script, prefix=as_user(USER))
    assert "RLIMIT_CPU stops at the hard limit of 2000" in told


def test_a_tmpdir_that_is_of_no_use_gives_way_to_the_cells(queue):
    queue.start()
    output = output_of(queue, "--export=ALL,TMPDIR=/no/where", "echo $TMPDIR")
    assert re.fullmatch(r".*cannot use TMPDIR=/no/where.*\n/tmp\n", output)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_sbatch_and_scancel_find_this_machine_in_a_file_of_nodes(node, queue, line_end):
    queue.start("--cpus", 1)
    (node.work / "nodes").write_text(f"n1{line_end}n2{line_end}")
    assert queue.sh(f"sbatch --nodefile nodes --wrap '{GATE}' 2>&1").out == (
        "Submitted batch job 1\n"
    )
    queue.await_up(1)
    queue.sh("scancel --nodelist ./nodes")
    queue.wait(status=None)
    assert queue.sh("sacct -nXP -j 1 -o State").out == "CANCELLED\n"
