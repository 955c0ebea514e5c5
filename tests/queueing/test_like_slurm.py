"""Slurm's commands on the queue, beside the real ones."""

import re

import pytest

from support.cluster import Cluster, what_is_missing

SCRIPTS = r"""
cat >job <<'END'
#!/bin/bash
#SBATCH -J "my job" --cpus-per-task=2   # a comment

#SBATCH --ntasks 2 -t 1:30:00 --output=%x-%4j.out --mail-type=END
echo "$SLURM_JOB_NAME|$SLURM_NTASKS|$SLURM_CPUS_PER_TASK|$SLURM_JOB_NUM_NODES|$SLURM_JOB_ID|$1|$V"
#SBATCH --time=1
srun -o 'task-%t' bash -c 'echo $SLURM_PROCID/$SLURM_NTASKS'
srun -n1 bash -c 'exit 4' 2>/dev/null; echo "step $?"
exit 3
END
sbatch --wait --export=ALL,V=v job 'an argument' & wait $!; echo "status $?"
cat 'my job-0001.out' task-0 task-1
sbatch --parsable -H -J held -t 90 -c 2 --wrap 'echo released'
sbatch -d afterok:2 -t 2-3 -J after --wrap true
sbatch -H -a 1-3,7%2 -t 5 -J array --wrap 'echo $SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_MAX'
squeue -j 2 | tr -d '\n' | cut -c1-200
squeue -o '%.12i|%8j|%T|%t|%l|%C|%D|%u' | sort
scancel 4_2; squeue -h -n array -o %i; squeue -hr -n array -o '%i %K %F' | sort
scontrol release 2,4
while [ -n "$(squeue -h)" ]; do sleep 0.1; done
tail slurm-2.out slurm-4_*
squeue -h -t all -j 1,2,3 -o '%i %T' | sort
echo in | srun -Q -n1 tr a-z A-Z; srun -Q -n2 printenv SLURM_PROCID | sort
srun -Q bash -c 'exit 9' 2>/dev/null; echo "status $?"
sinfo -o %P; sinfo -h -o '%a %l'
echo 'echo no first line' | sbatch 2>/dev/null; echo "status $?"
"""


def test_the_same_scripts_print_the_same_here_and_on_slurm(node, queue):
    if missing := what_is_missing():
        pytest.skip(f"needs {missing}")
    queue.start("--cpus", 16)
    ours = queue.sh(SCRIPTS).out
    with Cluster("container") as cluster:
        theirs = cluster.root(SCRIPTS)
    assert ours.splitlines() == theirs.splitlines()


def test_sacct_and_scontrol_tell_how_jobs_ended(queue):
    queue.start()
    queue.sh("sbatch -W -J one -A lab --wrap 'exit 2'; sbatch -W -a 5 --wrap 'kill -9 $$'", 137)
    assert queue.sh("sacct -X -P -b").out == "JobID|State|ExitCode\n1|FAILED|2:0\n2_5|FAILED|0:9\n"
    flags = "-X --parsable2 --clusters all --noheader --starttime now-2days --endtime now"
    assert queue.sh(f"sacct {flags} --format=JobIdRaw,State --name one").out == "1|FAILED\n"
    assert queue.sh("sacct -Xnu root -o Account%5").out == "  lab \ndefa+ \n"
    shown = queue.sh("scontrol -o show job 1").out
    assert re.search(r"JobState=FAILED.*StdOut=/.*/slurm-1.out", shown)


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_script_with_other_line_ends_runs(node, queue, end):
    queue.start()
    (node.work / "job").write_text("\ufeff#!/bin/sh\n\n#SBATCH -o out\necho hi\n", newline=end)
    queue.sh("sbatch -W job")
    assert (node.work / "out").read_bytes() == b"hi\n"


def test_what_cannot_be_honoured_is_refused_by_name(queue):
    queue.start("--cpus", 2)
    for options, message in [
        ("-N 2", "--nodes=2"),
        ("--licenses=x", "--licenses"),
        ("--gres=license:1", "license"),
        ("-d expand:1", "expand"),
        ("-n 2 -c 2", "4 CPUs"),
    ]:
        assert message in queue.sh(f"sbatch {options} --wrap true", 1).err
    for options, message in [("-t 1:2:3:4", "is not a time"), ("--mem=lots", "--mem")]:
        assert message in queue.sh(f"sbatch {options} --wrap true", 255).err
    assert queue.jobs() == {}


def test_help_lists_the_options_that_are_taken(queue):
    lines = queue.sh("sbatch --help; squeue --usage").out.splitlines()
    assert {"  -H, --hold", "      --nice[=N]", "  -h, --noheader"} <= set(lines)
