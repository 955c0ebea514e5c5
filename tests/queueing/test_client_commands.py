"""The command lines of clients that the tests do not install, read as those clients read them."""

import re
import shlex

import pytest

from support.queue import GATE


@pytest.fixture
def jobs(node, queue):
    """1 has failed, 2 runs, and 3 is held."""
    queue.start("--cpus", 2)
    queue.sh("sbatch -W -J run --wrap 'exit 3'", 3)
    queue.sh(f"sbatch -J run --wrap {shlex.quote(GATE)}; sbatch -H -J run -t 90 --wrap true")
    queue.await_up(2)
    yield lambda command: queue.sh(command).out
    queue.sh("scancel 2 3")
    queue.wait(status=None)


def test_batchspawner_finds_the_host_of_a_running_job(jobs):
    gone, running, pending = (jobs(f"squeue -h -j {id} -o '%T %B'") for id in (1, 2, 3))
    assert (gone, running, pending) == ("", "RUNNING n1\n", "PENDING n/a\n")


def test_psij_gets_three_words_for_each_job_and_a_reason_that_it_knows(node, jobs):
    lines = jobs("squeue -O JobArrayID,StateCompact,Reason -t all --me").splitlines()[1:]
    assert [line.split() for line in lines] == [
        ["1", "F", "NonZeroExitCode"],
        ["3", "PD", "JobHeldUser"],
        ["2", "R", "None"],
    ]
    assert jobs("squeue --me -o %i -h -r -t all").split() == ["1", "3", "2"]
    info = jobs("squeue -ho '%A %a %C %l %j %M %P %t %V %Z %S %u %N' --job ,3 --user root")
    expected = rf"3 default 1 1:30:00 run 0:00 main PD \S{{19}} {node.work} N/A root \n"
    assert re.fullmatch(expected, info)


def test_toil_reads_partitions_and_exit_codes(jobs):
    partition = jobs("sinfo -a -o '%P %G %l %p %c %m'").splitlines()[1]
    assert re.fullmatch(r"main\* \(null\) infinite 1 2 \d+", partition)
    assert re.search(r"(?m)^2 R \d+:\d\d$", jobs("squeue -h --format '%i %t %M'"))
    records = jobs("scontrol show job; scontrol show job 1").strip().split("\n\n")
    words = [dict(word.partition("=")[::2] for word in record.split()) for record in records]
    assert [(job["JobId"], job["JobState"], job["ExitCode"]) for job in words] == [
        ("2", "RUNNING", "0:0"),
        ("3", "PENDING", "0:0"),
        ("1", "FAILED", "3:0"),
    ]
    ended = jobs("TZ=XXX-9 sacct -n -j 1,3 --format JobIDRaw,State,ExitCode -P -S 1970-01-01")
    assert ended == "1|FAILED|3:0\n1.batch|FAILED|3:0\n3|PENDING|0:0\n"


def test_the_clients_that_list_by_state_or_by_name(node, jobs):
    batchtools = "squeue --user=root --noheader --format=%i -r --states="
    assert jobs(f"{batchtools}R,S,CG,RS,SI,SO,ST") == "2\n"
    assert jobs(f"{batchtools}PD,CF,RF,RH,RQ,SE") == "3\n"
    assert jobs("squeue -M jobcell -o %i -t R") == "CLUSTER: jobcell\nJOBID\n2\n"
    rslurm = jobs("squeue -n run").splitlines()
    assert [line.split()[4] for line in rslurm] == ["ST", "PD", "R"]
    pysqa = jobs("squeue --format '%A|%u|%t|%.15j|%Z' --noheader").splitlines()
    assert pysqa[1] == f"2|root|R|{'run':>15}|{node.work}"
    snakemake = jobs("squeue '--format=%i|%T' --states=all --noheader --name run")
    assert snakemake == "1|FAILED\n3|PENDING\n2|RUNNING\n"
    assert re.search(r"(?m)^MinJobAge += \d+ sec$", jobs("scontrol show config"))


def test_clustermq_pipes_in_an_array_of_workers_and_cancels_it_by_name(node, queue):
    queue.start("--cpus", 2)
    (node.work / "workers").write_text(
        "#!/bin/sh\n"
        "#SBATCH --job-name=pool --array=1-3 --cpus-per-task=1 --mem-per-cpu=64\n"
        "#SBATCH --output=/dev/null --error=/dev/null\n"
        "touch $SLURM_ARRAY_TASK_ID.up; sleep 600\n"
    )
    queue.sh("sbatch <workers; sbatch -H -J other --wrap true")
    queue.await_up(1, 2)
    queue.sh("scancel --name pool")
    assert queue.sh("squeue -h -t PD,R -o %j").out == "other\n"
    queue.sh("scancel --name other")
    queue.wait(status=None)
    assert sorted(path.name for path in node.work.glob("*.up")) == ["1.up", "2.up"]


def test_ipyparallel_interrupts_its_engines_by_the_first_number_that_sbatch_prints(node, queue):
    queue.start("--cpus", 2)
    (node.work / "engine").write_text(
        "trap 'touch interrupted.$SLURM_PROCID; exit' INT\n"
        "touch $SLURM_PROCID.up\n"
        "while :; do sleep 0.05; done\n"
    )
    (node.work / "engines").write_text("#!/bin/sh\n#SBATCH --ntasks=2\nsrun sh engine\n")
    job = re.search(r"\d+", queue.sh("sbatch --export=ALL engines").out).group()
    queue.await_up(0, 1)
    queue.sh(f"scancel -s 2 {job}")
    queue.wait(status=None)
    interrupted = sorted(path.name for path in node.work.glob("interrupted.*"))
    assert interrupted == ["interrupted.0", "interrupted.1"]
