"""What the differential suite cannot compare: accounting, a drained node, privacy and bad input."""

import re
import shlex

import pytest

from support.callers import OTHER_USER, USER, as_user
from support.queue import GATE

# Touches 40 MB, and uses a third of a second of CPU time.
WORK = (
    "/usr/bin/python3 -c 'import time; data = b\"x\" * 40_000_000\n"
    "while time.process_time() < 0.33: pass'"
)


def table(queue, options, **how):
    return [line.split("|") for line in queue.sh(f"sacct -nP {options}", **how).out.splitlines()]


def seconds(time):
    return sum(float(part) * 60**place for place, part in enumerate(reversed(time.split(":"))))


def test_sacct_has_slurms_columns_and_a_line_for_the_script(queue):
    queue.start()
    queue.sh("sbatch -W -J a-rather-long-name -t 90 --wrap 'exit 2'", 2)
    queue.sh("sbatch -H -a 1-3 --wrap true")
    queue.sh("sbatch -H --wrap true", prefix=as_user(USER))
    queue.sh("scancel 5")
    assert queue.sh("sacct").out.splitlines() == [
        "JobID           JobName  Partition    Account  AllocCPUS      State ExitCode ",
        "------------ ---------- ---------- ---------- ---------- ---------- -------- ",
        "1            a-rather-+       main    default          1     FAILED      2:0 ",
        "1.batch           batch               default          1     FAILED      2:0 ",
        "2_[1-3]            wrap       main    default          1    PENDING      0:0 ",
        "5                  wrap       main    default          1  CANCELLED      0:0 ",
    ]
    assert table(queue, "-j 1 -o user,timelimit -o timelimitraw,ntasks,nodel,alloctres") == [
        ["root", "01:30:00", "90", "", "n1", "billing=1,cpu=1,node=1"],
        ["", "", "", "1", "n1", "cpu=1,node=1"],
    ]
    cancelled = table(queue, "-j 5 -o state,start,nodelist")
    assert cancelled == [["CANCELLED", "None", "None assigned"]]
    tasks = table(queue, "--array -j 2 -o jobid,jobidraw")
    assert tasks == [["2_1", "2"], ["2_2", "3"], ["2_3", "4"]]
    assert queue.sh("SACCT_FORMAT=jobid%-3,state%8 sacct -Xnj 1").out == "1     FAILED \n"
    assert queue.sh("sacct -Xj 1 -p --delimiter=:: -o jobid").out == "JobID::\n1::\n"
    year = table(queue, "-Xj 1 -o end", env={"SLURM_TIME_FORMAT": "in %Y"})
    assert re.fullmatch(r"in \d{4}", year[0][0])
    relative = table(queue, "-Xj 1 -o end", env={"SLURM_TIME_FORMAT": "relative"})
    assert re.fullmatch(r"(Ystday )?[\d:]+", relative[0][0])
    queue.sh("scancel 2")
    assert table(queue, "-j 2_1 -o state") == [["CANCELLED"]]


def test_every_field_that_a_command_lists_can_be_printed(queue):
    queue.start()
    queue.gated()
    queue.await_up(1)
    for listing, printing in [
        ("sacct --helpformat", "sacct -nXP -o"),
        ("sstat --helpformat", "sstat -nPj 1.batch -o"),
        ("squeue --helpFormat", "squeue -hO"),
        ("squeue -s --helpFormat", "squeue -hs -O"),
        ("sinfo --helpFormat", "sinfo -hO"),
    ]:
        names = queue.sh(listing).out.split()
        suffix = "" if "-o" in printing else ":|"
        line = queue.sh(f"{printing} '{','.join(name + suffix for name in names)}'").out
        assert len(names) > 15 and len(line.split("|")) == len(names) + bool(suffix), listing
    queue.sh("sacct -l && sacct -o ALL && sstat -a 1 && squeue -o %all && scontrol -d show job")
    queue.let_go(1)
    queue.wait()


def test_sacct_looks_at_a_period_and_at_the_states_in_it(queue):
    queue.start()
    queue.sh("sbatch --wrap true && jobcell wait 1 && sbatch -H --wrap true")
    for options, ids in [
        ("-S now-1hour", "12"),
        ("-S now-2d -E now", "12"),
        ("-S now+1hour", "2"),
        ("-S 2001-01-01 -E 2001-01-02", ""),
        ("-s R", ""),
        ("-s R -S now-1hour", "1"),
        ("-s cd,pd", "12"),
        ("-s cd -S now+1minute", ""),
        ("-u nobody", ""),
        ("-g root -A default -r main -N n1", "1"),
    ]:
        assert "".join(id for id, in table(queue, f"-X -o jobid {options}")) == ids, options
    queue.sh("scancel 2")


def test_memory_is_resident_memory_and_never_the_page_cache(node, queue):
    node.configure("UnenforcedMemory=yes")
    queue.start()
    script = f"{WORK}; dd if=/dev/zero of=/tmp/big bs=1M count=150"
    queue.sh(f"sbatch --mem=1G --wrap {shlex.quote(script)} && jobcell wait 1")
    job, batch = table(queue, "-o maxrss,reqmem,totalcpu --units=M")
    assert job[:2] == ["", "1024M"] and 38 < float(batch[0].rstrip("M")) < 80
    assert re.fullmatch(r"00:0\d\.\d{3}|00:00:0[1-9]", job[2])
    said = re.fullmatch(
        r"Job ID: 1\nCluster: jobcell\nUser/Group: root/root\nState: COMPLETED \(exit code 0\)\n"
        r"Cores: 1\nCPU Utilized: 00:00:0\d\nCPU Efficiency: ([\d.]+)% of [\d:]{8} core-walltime\n"
        r"Job Wall-clock time: [\d:]{8}\nMemory Utilized: ([\d.]+) MB\n"
        r"Memory Efficiency: ([\d.]+)% of 1.00 GB \(1.00 GB/node\)\n",
        queue.sh("seff 1").out,
    )
    cpu, megabytes, memory = map(float, said.groups())
    assert 0 < cpu < 200 and 38 < megabytes < 80
    assert memory == pytest.approx(megabytes / 10.24, 0.01)
    assert queue.sh("seff 9", 2).err == "Job not found.\n"


def test_each_step_has_its_own_line_and_figures(queue):
    queue.start("--cpus", 2)
    script = f"srun -J busy {WORK}; srun -n 1 sh -c 'exit 4'; true"
    queue.sh(f"sbatch -n 2 --wrap {shlex.quote(script)} && jobcell wait 1")
    assert table(queue, "-o jobid,jobname,ntasks,state,exitcode,derivedexitcode") == [
        ["1", "wrap", "", "COMPLETED", "0:0", "4:0"],
        ["1.batch", "batch", "1", "COMPLETED", "0:0", ""],
        ["1.0", "busy", "2", "COMPLETED", "0:0", ""],
        ["1.1", "sh", "1", "FAILED", "4:0", ""],
    ]
    assert table(queue, "-j 1.1 -o jobid") == [["1"], ["1.1"]]
    job, batch, busy, _ = (seconds(time) for time, in table(queue, "-o totalcpu"))
    assert batch < 0.66 <= busy <= job
    _, busy, idle = (float(size[:-1]) for size, in table(queue, "-o maxrss --units=M")[1:])
    assert idle < 38 < busy < 80
    used = re.search(r"Memory Utilized: (\S+) MB", queue.sh("seff 1").out)
    assert float(used[1]) == pytest.approx(2 * busy, 0.01)


def test_sstat_shows_what_the_steps_that_run_have_used(queue):
    queue.start("--cpus", 2)
    holder = "import os; data = b'x' * 40_000_000; os.system(os.environ['GATE'])"
    script = f"srun -n 1 /usr/bin/python3 -c {shlex.quote(holder)}"
    queue.sh(f"sbatch -n 2 --wrap {shlex.quote(script)}", env={"GATE": GATE})
    queue.await_up(1)
    for options, ids in [("-j 1", "1.0"), ("1.batch", "1.batch"), ("-aj 1", "1.batch 1.0")]:
        assert queue.sh(f"sstat -nP -o jobid {options}").out.split() == ids.split()
    sizes = queue.sh("sstat -nP -o maxrss,averss --noconvert -j 1").out.split("|")
    assert all(38e6 < int(size) < 80e6 for size in sizes)
    assert queue.sh("sstat -nP -o jobid,maxrss -j 1", prefix=as_user(USER)).out == "1.0|\n"
    assert "WARNING" in queue.sh("seff 1").out
    queue.let_go(1)
    queue.wait(1)
    over = queue.sh("sstat -n -j 1")
    assert not over.out and "no steps running for job 1" in over.err


def test_a_drained_node_and_the_start_of_the_next_job(node, queue):
    node.configure("Features=fast,new")
    queue.start("--cpus", 2)
    queue.sh(f"sbatch -t 10 --wrap {shlex.quote(GATE)}")
    queue.await_up(1)
    queue.sh("sbatch -c 2 --wrap true")
    times = "SLURM_TIME_FORMAT=%s squeue -h"
    end, start = queue.sh(f"{times} -j 1 -o %e; {times} --start -o %S").out.split()
    assert 0 <= int(start) - int(end) < 60
    assert queue.sh("sinfo -ho '%t %C %F %f'").out == "mix 1/1/0/2 1/0/0/1 fast,new\n"
    queue.sh("jobcell drain 'new disk'")
    assert queue.sh("sinfo -Rho '%E|%U|%T|%C'").out == "new disk|root(0)|draining|1/0/1/2\n"
    shown = queue.sh("scontrol show node").out
    assert "State=MIXED+DRAIN " in shown and shown.endswith("\n   Reason=new disk\n\n")
    queue.let_go(1)
    queue.wait(1)
    assert queue.sh("sinfo -ht 'idle&drain' -p gpu -o '%P %t %F'").out == "gpu drain 0/0/1/1\n"
    queue.sh("jobcell resume && jobcell wait 2")


def test_paths_commands_and_comments_are_for_the_owner_and_root(node, queue):
    queue.start()
    (node.work / "sesame.sh").write_text(f"#!/bin/sh\n{GATE}\n")
    private = "--comment=sesame -o sesame.out -e sesame.err --mail-type=END --mail-user=sesame"
    queue.sh(f"sbatch -J public {private} sesame.sh sesame", prefix=as_user(USER))
    queue.await_up(1)
    everything = (
        "squeue -o %all; squeue -O $(squeue --helpFormat | xargs printf %s:0,); squeue -s -o %all;"
        "scontrol -d show job; scontrol show step; sacct -aP -o ALL; seff 1"
    )
    for who in ([], as_user(USER)):
        shown = queue.sh("scontrol show job 1", prefix=who).out
        assert f"\n   Command={node.work}/sesame.sh\n" in shown and "Comment=sesame" in shown
    seen = queue.sh(everything, prefix=as_user(OTHER_USER))
    assert "public" in seen.out and not seen.err
    assert "sesame" not in seen.out and str(node.work) not in seen.out
    queue.let_go(1)
    queue.wait(1)


def test_bad_input_is_refused_before_anything_is_printed(queue):
    queue.start()
    queue.sh("sbatch -H --wrap true")
    for command, message in [
        ("squeue -o '%i %s'", "no field %s"),
        ("squeue -h -o '%i %.5'", "in the middle of a field"),
        ("squeue -O JobID,Nmae", "did you mean Name?"),
        ("squeue -S i,s", "--sort"),
        ("squeue -w 'n['", "not a list of nodes"),
        ("squeue -i 0", "--iterate"),
        ("squeue --json", "--json"),
        ("sinfo -o '%P %k'", "no field %k"),
        ("sinfo -t sleepy", "sleepy"),
        ("sacct -o JobID,Nonsense", "Nonsense"),
        ("sacct -j 1,x", "Invalid job id: x"),
        ("sacct -S someday", "someday"),
        ("sacct --units=X", "--units"),
        ("sstat -j 1 -o JobID,State", "State"),
        ("sstat -j 1,x", "Invalid job id: x"),
        ("sstat", "which jobs"),
        ("scontrol update JobId=1 Licenses=5", "cannot honour 'Licenses=5'"),
        ("scontrol show hostnames 'n[1-9999999999]'", "at most"),
    ]:
        refused = queue.sh(command, 1)
        assert message in refused.err and not refused.out, command
    queue.sh("scancel 1")


def test_squeue_iterates_until_nobody_reads(queue):
    queue.start()
    assert queue.sh("squeue -i 1 -o %i | sed -n '2p; 5{p;q}'").out == "JOBID\nJOBID\n"
