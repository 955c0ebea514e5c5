"""The options that the SPANK plugin gives to sbatch, salloc and srun."""

import pytest

from support import docs

pytestmark = pytest.mark.parametrize("mode", ["spank", "both"])

SIZES = "df -BM --output=size /tmp /dev/shm | tail -n 2 | xargs"


def test_sizes_are_hard_caps_for_every_way_to_submit(start_cluster, mode):
    cluster = start_cluster(mode, "Backend=tmpfs")
    options = "--scratch=20M --shm=3M"
    job = cluster.submit(f"srun sh -c '{SIZES}'; head -c 30M /dev/zero >/tmp/f", options)
    assert cluster.output(job).startswith("20M 3M\n") and "No space" in cluster.output(job)
    for submit in (f"srun {options}", f"salloc -Q {options} srun"):
        assert cluster.user(f"{submit} sh -c '{SIZES}'") == "20M 3M\n"
    script = f"#!/bin/sh\n#SBATCH --scratch=9M --shm=1M\n{SIZES}"
    job = cluster.user(f"sbatch --parsable -o %j.out --shm=2M <<'END'\n{script}\nEND").strip()
    assert cluster.output(job) == "9M 2M\n"


def test_tmp_becomes_the_cap_where_that_is_turned_on(start_cluster, mode):
    cluster = start_cluster(mode, "Backend=tmpfs", "TmpAsScratch=yes", "MaxScratch=50M")
    assert cluster.user(f"srun --tmp=20M sh -c '{SIZES}'").startswith("20M ")
    assert "--tmp 60M is more than" in cluster.user("! srun --tmp=60M true")
    assert "more than the job's --tmp" in cluster.user("! srun --tmp=10M --scratch=20M true")


def test_files_go_in_on_each_node_and_come_out_where_they_were_made(start_cluster, mode):
    cluster = start_cluster(mode)
    cluster.user("mkdir tree; echo one >tree/a; echo two >b")
    options = "-N2 -n4 --stage-in=tree:/tmp/tree --stage-in=b:/tmp/ --stage-out=/tmp/all:out-%j"
    job = cluster.submit("srun cat /tmp/tree/a /tmp/b | sort | uniq -c >/tmp/all", options)
    assert cluster.output(job) == ""
    assert cluster.root(f"cat out-{job}").split() == ["4", "one", "4", "two"]


def test_a_users_mistake_fails_that_job_alone(start_cluster, mode):
    cluster = start_cluster(mode, "MaxScratch=1G", "NodeName=n1 MaxShm=1G")
    for options, message in [
        ("--stage-in=nosuch:/tmp/x", "cannot open /run/bed/work/nosuch: No such file"),
        ("--stage-in=/etc/shadow:/tmp/x", "Permission denied"),
        ("--stage-in=b:relative", "must be absolute"),
        ("--stage-out=nocolon", "is not SOURCE:DEST"),
        ("--scratch=2G", "more than the 1G that this cluster allows"),
        ("--shm=2G", "more than the 1G that this node allows"),
        ("--scratch=lots", "--scratch: 'lots'"),
        ("srun --scratch=1M", "is for a whole job"),
        ("--jobid=1 --scratch=1M", "is for a whole job"),
    ]:
        assert message in cluster.user(f"! srun -w n1 {options} touch ran")
    job = cluster.submit("touch ran", "--stage-in=nosuch:/tmp/x")
    assert "nosuch: No such file" in cluster.output(job)
    assert cluster.root(f"! ls ran 2>/dev/null && squeue -h -t all -j {job} -o %T") == "FAILED\n"


def test_a_failed_stage_out_holds_the_scratch(start_cluster, mode):
    cluster = start_cluster(mode)
    cluster.output(cluster.submit("echo result >/tmp/f", "--stage-out=/tmp/f:/no/such/place"))
    scratch = cluster.wait("jobcell list | grep held").split()[-1]
    assert cluster.user(f"cat {scratch}/tmp/f") == "result\n"
    cluster.root("jobcell destroy $(ls /run/jobcell/n1)")


def test_a_job_that_is_submitted_from_inside_another_has_none_of_its_options(start_cluster, mode):
    cluster = start_cluster(mode)
    child = "sbatch --parsable -o %j.out --wrap 'ls /tmp; echo child >/tmp/r'"
    options = "--stage-in=/etc/passwd:/tmp/ --stage-out=/tmp/r:result"
    child = cluster.output(cluster.submit(f"echo parent >/tmp/r; {child}", options)).strip()
    assert (cluster.output(child), cluster.root("cat result")) == ("", "parent\n")


def test_the_manuals_examples_run(start_cluster, mode):
    cluster = start_cluster(mode, "Overcommit=yes")
    cluster.root("printf '#!/bin/sh\\ncp /tmp/input /tmp/out' >job.sh; echo data >input")
    script = docs.script("sh slurm").replace("NODE", "n1").replace("sleep 30", "true")
    cluster.root(f"cd $BED/work; export SLURMD_NODENAME=n1; {script}\nwait")
    assert cluster.wait("cat results-[0-9] 2>/dev/null") == "data"
