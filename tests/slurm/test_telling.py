"""Under Slurm, a batch job's output says once what is held, however the job has ended."""

import re

import pytest

from support.cluster import CUT_OFF, RECONNECT, RELEASE

pytestmark = pytest.mark.parametrize("mode", ["both"])

NOWHERE = "--stage-out=/tmp/r:/no/such/"
WRITE = "echo precious >/tmp/r"
ON_BOTH_NODES = f"srun sh -c '{WRITE}'"
ON_N2 = f"srun -N1 -w n2 sh -c '{WRITE}'"
HOST = "n1" if RELEASE >= (25, 11) else "localhost"


def await_held(cluster, count):
    cluster.await_states()
    listings = "for n in n1 n2; do JOBCELL_NODE=$n jobcell list; done"
    cluster.wait(f"{listings} | grep -cw held | grep -x {count}")


def destroy_as_told(cluster, output, count):
    """The output must name each of the `count` held cells, and none twice."""
    await_held(cluster, count)
    destroys = re.findall(r"`(jobcell destroy .*?)`", cluster.root(f"cat {output}"))
    assert len(destroys) == len(set(destroys)) == count
    cluster.user("; ".join(destroys))


@pytest.mark.parametrize("interruption", ["scancel {job}", "kill -9 {helper}"])
def test_what_the_nodes_have_said_is_not_lost_on_its_way(start_cluster, mode, interruption):
    cluster = start_cluster(mode, slurm=["TaskEpilog=/run/bed/linger"])
    cluster.root("""
        echo '#!/bin/sh
            [ "$SLURM_JOB_NAME" = stage-out ] || exit 0
            cd /run/bed/work; touch asked-$SLURMD_NODENAME
            until [ -e go ]; do sleep 0.05; done' >$BED/linger
        chmod +x $BED/linger
    """)
    job = cluster.submit(ON_BOTH_NODES, f"-N2 {NOWHERE}")
    cluster.wait("ls asked-n1 asked-n2 >/dev/null 2>&1 && echo asked")
    helper = cluster.wait(f"pgrep -P {cluster.stepd(job, 'batch')} -x jobcell")
    cluster.root(interruption.format(job=job, helper=helper))
    cluster.wait(f"[ -e /proc/{helper} ] || echo gone")
    cluster.root("touch go")
    destroy_as_told(cluster, f"{job}.out", 2)


@pytest.mark.parametrize(
    "options, output",
    [
        ("", "slurm-1.out"),
        ("-a 7", "slurm-1_7.out"),
        ("-a 7 -o %N-%n-%t-%s-%u-%4A-%2a", f"{HOST}-0-0-batch-nobody-0001-07"),
        (r"-J $'a|b\n1|c' -o %x", r"$'a|b\n1|c'"),
        ("-o /dev/null -e /run/bed/work/100%%-%j", "100%-1"),
    ],
)
def test_a_cancelled_job_is_told_whatever_its_output_is_called(
    start_cluster, mode, options, output
):
    cluster = start_cluster(mode)
    script = f"{ON_BOTH_NODES}; touch ready; sleep 600"
    cluster.user(f'sbatch -N2 {NOWHERE} {options} --wrap "{script}"')
    cluster.wait("ls ready 2>/dev/null")
    cluster.root("scancel 1")
    destroy_as_told(cluster, output, 2)


def test_an_output_that_was_full_is_told_once_there_is_room(start_cluster, mode):
    cluster = start_cluster(mode)
    cluster.root("mkdir home; mount -t tmpfs -o size=64k,mode=777 home home")
    fill = "cat /dev/zero >home/big 2>&-"
    cluster.submit(f"{WRITE}; {fill}; true", "-o home/out --stage-out=/tmp/r:home/")
    await_held(cluster, 1)
    assert cluster.root("cat home/out; rm home/big") == ""
    # By then the controller may have forgotten the job.
    cluster.root(CUT_OFF)
    cluster.sweep_until("cat home/out")
    cluster.root(f"{RECONNECT}; jobcell sweep")
    destroy_as_told(cluster, "home/out", 1)


def test_a_node_that_could_not_reach_the_controller_tells_later(start_cluster, mode):
    cluster = start_cluster(mode, "SlurmBinDir=/run/bed/bin")
    cluster.root("ln -s $(dirname $(which squeue)) $BED/bin")
    cluster.assert_clean()
    cluster.root("mv $BED/bin $BED/away")
    job = cluster.start_job(ON_N2, options=f"-N2 {NOWHERE}")
    cluster.root(f"scancel {job}")
    await_held(cluster, 1)
    assert "is held" not in cluster.output(job)
    cluster.root("mv $BED/away $BED/bin")
    assert "No such file" in cluster.wait(f"JOBCELL_NODE=n2 jobcell sweep; grep /no/such {job}.out")
    destroy_as_told(cluster, f"{job}.out", 1)


def test_a_job_that_has_been_renamed_is_told_although_a_reader_locks_its_output(
    start_cluster, mode
):
    cluster = start_cluster(mode)
    job = cluster.start_job(f"{ON_N2}; printf 50%", options=f"-N2 {NOWHERE} -J old -o %x")
    reader = "touch locked; until [ -e go ]; do sleep 0.1; done"
    cluster.root(f"flock -s old sh -c '{reader}' >/dev/null 2>&1 &")
    cluster.wait("ls locked 2>/dev/null")
    cluster.root(f"scontrol update job={job} name=new; scancel {job}")
    destroy_as_told(cluster, "old", 1)
    cluster.root("touch go")


@pytest.mark.parametrize("background", ["yes", "no"])
def test_a_cancelled_job_is_told_of_files_that_could_not_be_kept(start_cluster, mode, background):
    cluster = start_cluster(mode, "HoldLimit=1K", f"BackgroundDelete={background}")
    job = cluster.start_job(ON_N2, options=f"-N2 {NOWHERE}")
    cluster.root(f"scancel {job}")
    cluster.await_states()
    cluster.assert_clean()
    assert cluster.output(job).count("failed on n2, and its files could not be kept") == 1


def test_a_user_who_has_destroyed_the_files_is_not_told_that_they_were_lost(start_cluster, mode):
    cluster = start_cluster(mode)
    job = cluster.start_job(f"{ON_N2}; chmod 0 $SLURM_JOB_ID.out", options=f"-N2 {NOWHERE}")
    cluster.root(f"scancel {job}")
    await_held(cluster, 1)
    cluster.root(f"chmod 644 {job}.out; JOBCELL_NODE=n2 jobcell destroy {job}", None)
    cluster.root(f"JOBCELL_NODE=n2 jobcell destroy {job}", None)
    cluster.assert_clean()
    assert "could not be kept" not in cluster.output(job)


def test_a_later_part_of_a_cancelled_job_tells_in_the_scripts_output(start_cluster, mode):
    cluster = start_cluster(mode)
    script = f"srun --het-group=1 sh -c '{WRITE}'"
    job = cluster.start_job(script, options=f": -w n2 {NOWHERE}")
    cluster.root(f"scancel {job}")
    destroy_as_told(cluster, f"{job}.out", 1)


def test_a_job_that_is_requeued_gets_the_comment(start_cluster, mode):
    cluster = start_cluster(mode)
    job = cluster.start_job(ON_N2, options=f"-N2 {NOWHERE} --requeue")
    cluster.root(f"scontrol requeuehold {job}")
    assert f"jobcell fetch n2:{job}@" in cluster.wait(f"squeue -h -j {job} -o %k | grep jobcell")
    cluster.root(f"scancel {job}")
    destroy_as_told(cluster, f"{job}.out", 1)
