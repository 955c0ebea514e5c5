"""Under Slurm, a job's results are there when it is said to have succeeded, or can be fetched."""

import re
import shlex

import pytest

pytestmark = pytest.mark.parametrize("mode", ["spank", "both"])

NOWHERE = "--stage-out=/tmp/r:/no/such/"


def destroy_all(cluster, job, count):
    """With the commands in its output."""
    destroys = re.findall(r"`(jobcell destroy .*?)`", cluster.output(job))
    assert len(destroys) == count
    cluster.user("; ".join(destroys))


def test_tasks_and_nodes_keep_each_others_results(start_cluster, mode):
    cluster = start_cluster(mode)
    task = "--wrap 'echo $SLURM_ARRAY_TASK_ID >/tmp/o'"
    node = "--wrap \"srun sh -c 'echo \\$SLURMD_NODENAME >/tmp/o'\""
    cluster.user(f"""
        sbatch -W -a 1-5 -J fit --stage-out=/tmp/o:res-%x-%A_%a {task} &
        sbatch -W -a 1-5 --stage-out=/tmp/o:same/ {task} &
        sbatch -W -N2 --stage-out=/tmp/o:nodes/ --stage-out=/tmp/o:on-%N-%n {node} &
        wait
    """)
    assert re.fullmatch(r"(res-fit-\d+_(\d):\2\n){5}", cluster.user("grep . res-*"))
    assert "is called o." in cluster.user("cat $(ls -t slurm-*.out | grep -v _)")
    assert cluster.user("sort same/* | xargs") == "1 2 3 4 5\n"
    assert cluster.user("sort nodes/* | xargs; grep . on-*") == "n1 n2\non-n1-0:n1\non-n2-1:n2\n"


@pytest.mark.parametrize("submit", ["srun", "srun -N2", "salloc -Q"])
def test_results_are_there_when_the_command_returns(start_cluster, mode, submit):
    cluster = start_cluster(mode)
    step = "srun" * submit.startswith("salloc")
    script = "mkdir /tmp/o; cd /tmp/o; seq 999 | split -l1"
    job = f"{submit} --stage-out=/tmp/o:big {step} sh -c '{script}'"
    assert cluster.user(f"{job}; ls big | wc -l") == "999\n"


@pytest.mark.parametrize("node", ["n1", "n2"])
def test_a_failed_stage_out_fails_the_job_and_its_output_says_what_to_do(start_cluster, mode, node):
    cluster = start_cluster(mode)
    script = f"srun -N1 -w {node} sh -c 'echo precious >/tmp/r'"
    job = cluster.submit(script, f"{NOWHERE} --comment=mine {'-N2' * (node == 'n2')}")
    after = cluster.submit("touch ran", f"-d afterok:{job} --kill-on-invalid-dep=yes")
    fetch, destroy = re.findall(r"`(jobcell .*?)`", cluster.output(job))
    state, comment = cluster.user(f"squeue -h -t all -j {job} -o '%T|%k'").strip().split("|")
    assert state == "FAILED" and comment.startswith("mine; ") and fetch in comment
    cluster.wait(f"squeue -h -t cancelled -j {after}")

    # A login node has neither the node's folders nor its name.
    stranger = "setpriv --reuid=daemon --regid=daemon --clear-groups env -u JOBCELL_NODE"
    assert "no held cell" in cluster.root(f"{stranger} {fetch}", 1)
    cluster.root(f"{stranger} {destroy}", None)
    cluster.user(f"unset JOBCELL_NODE; jobcell held | grep {node}:{job}@ && {fetch}")
    assert cluster.user(f"! ls ran 2>/dev/null && cat held-{job}/tmp/r") == "precious\n"
    assert f"{job}@" not in cluster.user(f"unset JOBCELL_NODE; {destroy} && jobcell held")


@pytest.mark.parametrize("export", ["--export=NIL", "--export-file=variables"])
def test_a_job_that_exports_little_fails_too(start_cluster, mode, export):
    """As with NONE, for which Slurm would need the user's login shell."""
    cluster = start_cluster(mode)
    cluster.user(r"printf 'A=1\0' >variables")
    job = cluster.submit("echo precious >/tmp/r", f"{export} {NOWHERE}")
    assert cluster.await_states() == {job: "FAILED"}
    destroy_all(cluster, job, 1)


def test_a_heterogeneous_job_is_over_only_when_all_its_parts_have_delivered(start_cluster, mode):
    cluster = start_cluster(mode)
    script = "srun --het-group=1 sh -c 'mkdir /tmp/o; cd /tmp/o; seq 9999 | split -a5 -l1'"
    job = cluster.submit(script, ": -w n2 --stage-out=/tmp/o:big")
    after = cluster.submit("ls big | wc -l", f"-d afterok:{job}")
    assert cluster.output(after) == "9999\n" and cluster.output(job) == ""


def test_a_heterogeneous_job_with_no_stage_out_gets_no_further_step(start_cluster, mode):
    cluster = start_cluster(mode)
    job = cluster.submit("true", ": -w n2 --shm=1M")
    assert set(cluster.await_states().values()) == {"COMPLETED"} and cluster.output(job) == ""
    assert "launch task" not in cluster.root("cat $BED/log/n2.log")


def test_a_later_part_is_asked_by_its_directive_from_a_node_with_no_cells(start_cluster, mode):
    cluster = start_cluster(mode, "NodeName=n1 BasePath=none")
    directives = ["-w n1 -o %j.out", "hetjob", f"-w n2 {NOWHERE}"]
    lines = ["#!/bin/sh", *(f"#SBATCH {d}" for d in directives), "srun --het-group=1 touch /tmp/r"]
    job = cluster.user(f"printf '%s\\n' {shlex.join(lines)} | sbatch --parsable").strip()
    assert cluster.await_states()[job] == "FAILED"
    destroy_all(cluster, job, 1)


@pytest.mark.parametrize("script, held", [("srun --het-group=1 touch /tmp/r", 1), ("true", 0)])
def test_a_heterogeneous_job_fails_if_a_later_parts_stage_out_does(
    start_cluster, mode, script, held
):
    cluster = start_cluster(mode)
    job = cluster.submit(script, f": -w n2 {NOWHERE}")
    after = cluster.submit("touch ran", f"-d afterok:{job} --kill-on-invalid-dep=yes")
    states = cluster.await_states()
    assert (states[job], states[after]) == ("FAILED", "CANCELLED")
    destroy_all(cluster, job, held)


@pytest.mark.parametrize("submit", ["srun", "srun -N2"])
def test_srun_fails_if_its_stage_out_does(start_cluster, mode, submit):
    cluster = start_cluster(mode)
    said = cluster.user(f"{submit} {NOWHERE} sh -c 'echo precious >/tmp/r'", 125)
    destroys = re.findall(r"`(jobcell destroy .*?)`", said)
    assert len(destroys) == 1 + submit.count("-N2")
    cluster.user("; ".join(destroys))


def test_a_source_that_no_node_has_fails_the_job(start_cluster, mode):
    cluster = start_cluster(mode)
    options = "-N2 --stage-out=/tmp/r:res --stage-out=/tmp/typo:other"
    job = cluster.submit("srun -N1 -w n2 touch /tmp/r /tmp/work", options)
    assert "no /tmp/typo on any of the job's nodes" in cluster.output(job)
    assert "no /tmp/r" not in cluster.output(job)
    assert cluster.states() == {job: "FAILED"}
    assert cluster.user(f"jobcell fetch {job} all; cd all; ls */tmp/work").count("work") == 1
    destroy_all(cluster, job, 2)
    assert "no /tmp/typo on n1" in cluster.user("srun -N2 --stage-out=/tmp/typo:other true")


def test_a_missing_source_is_noticed_among_many_and_beside_a_failed_copy(start_cluster, mode):
    cluster = start_cluster(mode)
    many = " ".join(f"--stage-out=/tmp/{'long' * 20}-{number}:res/" for number in range(150))
    script = f"touch /tmp/r; srun -N1 -w n2 bash -c 'touch /tmp/{'long' * 20}-{{0..149}}'"
    job = cluster.submit(script, f"-N2 --stage-out=/tmp/typo:other {NOWHERE} {many}")
    assert re.findall(r"no (\S+) on any", cluster.output(job)) == ["/tmp/typo"]
    destroy_all(cluster, job, 2)


def test_results_that_cannot_be_kept_still_fail_the_command(start_cluster, mode):
    cluster = start_cluster(mode, "HoldLimit=1M")
    for submit in ("salloc -Q {} srun", "srun -N2 {}"):
        cluster.user(f"{submit.format(NOWHERE)} sh -c 'head -c 5M /dev/zero >/tmp/r'", 125)


def test_a_cancel_during_a_slow_stage_out_costs_neither_node_nor_result(start_cluster, mode):
    cluster = start_cluster(mode, slurm=["UnkillableStepTimeout=5", "MessageTimeout=1"])
    image = cluster.folder / "slow.img"
    cluster.root(f"mkfs.ext4 -q {image} 16M; mkdir slow; mount {image} slow && chmod 777 slow")
    job = cluster.start_job("echo precious >/tmp/r", options="--stage-out=/tmp/r:slow/r")
    stepd = cluster.stepd(job, "batch")
    cluster.root("mountpoint slow && fsfreeze --freeze slow")
    try:
        cluster.release(job)
        cluster.wait(f"pgrep -u nobody -f 'jobcell slurm {job} deliver'")
        cluster.root(f"scancel {job}")
        cluster.wait(f"ps -o stat= {stepd} | grep -qv Z || echo gone")
    finally:
        cluster.root("fsfreeze --unfreeze slow")
    cluster.output(job)
    assert cluster.user("cat slow/r") == "precious\n"


def test_fetch_works_although_the_sites_task_prolog_prints(start_cluster, mode):
    cluster = start_cluster(mode, slurm=["TaskProlog=/run/bed/welcome"])
    cluster.root("cd $BED; printf '#!/bin/sh\necho print Welcome' >welcome; chmod +x welcome")
    cluster.user(f"sbatch -Q -W -a 3-4 {NOWHERE}%a --wrap 'echo $SLURM_ARRAY_TASK_ID >/tmp/r'", 125)
    cluster.user("jobcell fetch 1 all; jobcell fetch 1_3 one")
    assert "1_" not in cluster.user("jobcell destroy '1_*'; jobcell held")
    assert cluster.user("cat one/tmp/r; sort all/*/tmp/r") == "3\n3\n4\n"


def test_fetch_gets_unreadable_files_and_keeps_parts_of_files_apart(start_cluster, mode):
    cluster = start_cluster(mode)
    cluster.root("mkdir small; mount -t tmpfs -o size=1M,mode=1777 small small")
    script = "mkdir /tmp/r; seq 500000 >/tmp/r/f; chmod 0 /tmp/r/f /tmp/r /tmp"
    job = cluster.submit(script, NOWHERE)
    fetch = re.search(r"`(jobcell fetch \S+)", cluster.output(job))[1]
    said = cluster.user(f"{fetch} small/to", 1)
    assert "No space left" in said or "Wrote only" in said
    [file] = cluster.root("find small -type f").split()
    assert file.endswith(".part/tmp/r/f") and file.removesuffix("/tmp/r/f") in said
    cluster.user(f"{fetch} to")
    assert cluster.user("find to -name '*.part'; wc -l <to/tmp/r/f") == "500000\n"
    destroy_all(cluster, job, 1)
    assert "no held cell" in cluster.user(f"{fetch} small/to", 1)
    assert cluster.root("find small -type f; umount small").split() == [file]


def test_a_job_whose_prolog_could_record_nothing_does_not_run_without_its_stage_out(
    start_cluster, mode
):
    cluster = start_cluster(mode)
    program = cluster.folder / "jobcell"
    program.rename(cluster.folder / "real")
    program.write_text(f"""#!/bin/sh
        [ "$3 $4" = "start --stepd=0" ] && exec printf y
        exec {cluster.folder}/real "$@"
    """)
    program.chmod(0o755)
    cluster.user("sbatch -Q -W --stage-out=/tmp/r:res --wrap 'echo precious >/tmp/r'")
    assert cluster.user("cat res") == "precious\n"
