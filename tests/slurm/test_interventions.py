"""What an administrator does to a node while its jobs run."""

import pytest

from support.cluster import CUT_OFF, MODES, RECONNECT

each_plugin = pytest.mark.parametrize("mode", ["container", "spank"])

CELLS_OFF = "NodeName=n1 BasePath=none"
WRITE = "srun sh -c 'echo $SLURMD_NODENAME >/tmp/file'"
READ = "srun cat /tmp/file | sort"


def test_destroying_the_cell_of_a_running_job_cancels_it_and_keeps_its_results(start_cluster):
    cluster = start_cluster("both")
    options = "-N2 --stage-out=/tmp/file:result-%N"
    job = cluster.start_job(WRITE, "srun touch /tmp/file", options)
    destroy = f"JOBCELL_NODE=n2 jobcell destroy {job}"
    assert "cannot be cancelled" in cluster.root(f"{CUT_OFF}; {destroy}", 1)
    assert "has been cancelled" in cluster.root(f"{RECONNECT}; {destroy}")
    assert cluster.await_states() == {job: "CANCELLED"}
    assert "its cell on n2 was destroyed" in cluster.root("squeue -t all -o %k")
    cluster.assert_clean()
    assert cluster.root("cat result-n1 result-n2") == "n1\nn2\n"


def test_destroying_the_cell_of_an_earlier_run_leaves_the_job_running(start_cluster):
    cluster = start_cluster("spank", has_bare_jobs=True)
    for change in ('slurm.run="7"', 'uid="1"'):
        job = cluster.start_job()
        cluster.root(f"echo '{change}' >>/run/jobcell/n1/{job}")
        assert "cancelled" not in cluster.root(f"jobcell destroy {job}")
        assert "was destroyed" not in cluster.root(f"squeue -t all -j {job} -o %k")
        cluster.release(job)
        assert cluster.await_states()[job] != "CANCELLED"


def test_a_new_state_folder_waits_for_a_cell_that_has_no_record_yet(start_cluster):
    settings = ["StateDir=/run/old", "TmpAsScratch=yes", "SlurmBinDir=/run/slow"]
    cluster = start_cluster("spank", *settings)
    cluster.root("""
        mkdir /run/slow; ln -s $(dirname $(which squeue))/s{info,control,run} /run/slow
        echo '#!/bin/sh
            case "$*" in *%d*)
                touch /run/bed/work/building
                until [ -e /run/bed/work/go ]; do sleep 0.05; done
            esac
            exec '$(which squeue)' "$@"' >/run/slow/squeue
        chmod +x /run/slow/squeue
    """)
    job = cluster.submit(f"{WRITE}; {READ}")
    cluster.wait("ls building 2>/dev/null")
    cluster.root("sed -i s,/run/old,/run/new, $BED/job_container.conf")
    assert "StateDir=/run/new takes effect" in cluster.root("jobcell config --check --slurm")
    cluster.root("touch go")
    assert cluster.output(job) == "n1\n"


@each_plugin
def test_a_new_state_folder_waits_until_the_old_one_is_empty(start_cluster, mode):
    cluster = start_cluster(mode, "StateDir=/run/old")
    job = cluster.start_job(WRITE, READ, "-N2")
    cluster.root("mkdir -m 777 /run/new; sed -i s,/run/old,/run/new, $BED/job_container.conf")
    assert "/run/new is unsafe" in cluster.root("jobcell config --check --slurm", 1)
    cluster.root("chmod 755 /run/new")
    assert "StateDir=/run/new takes effect" in cluster.root("jobcell config --check --slurm")
    cluster.user("srun -N2 true")
    assert job in cluster.root("jobcell list").split()
    cluster.release(job)
    assert cluster.output(job) == "n1\nn2\n"
    cluster.assert_clean()
    cluster.wait("find /run/old/n? -mindepth 1 ! -name .swept | grep -q . || echo empty")
    job = cluster.start_job()
    assert cluster.root("ls /run/new/n1").split() == [job]
    cluster.release(job)


@pytest.mark.parametrize("mode", MODES)
def test_a_job_that_began_while_cells_were_off_stays_outside(start_cluster, mode):
    cluster = start_cluster(mode, CELLS_OFF)
    job = cluster.start_job(WRITE, f"{READ}; rm /tmp/file")
    cluster.root("sed -i /none/d $BED/job_container.conf")
    assert cluster.user("srun -w n1 ls /tmp") == ""
    cluster.release(job)
    assert cluster.output(job) == "n1\n"


def test_options_are_refused_where_cells_are_off(start_cluster):
    cluster = start_cluster("spank", CELLS_OFF)
    job = cluster.submit("touch ran", "--stage-out=/tmp/file:result")
    assert "cells are turned off on this node" in cluster.output(job)
    assert cluster.root("! ls ran 2>/dev/null") == "" and cluster.states() == {job: "FAILED"}
    parts = "-w n2 --shm=1M true : -w n1 echo ran"
    assert cluster.user(f"srun {parts}") == "ran\n"


@pytest.mark.parametrize("mode", MODES)
def test_srun_without_an_allocation_gets_no_cell_as_under_slurms_plugin(start_cluster, mode):
    cluster = start_cluster(mode, has_bare_jobs=True)
    said = cluster.root("touch /tmp/hosts; srun -Z -w n1 sh -c 'pwd; rm -v /tmp/hosts'")
    assert said.splitlines()[-2:] == ["/run/bed/work", "removed '/tmp/hosts'"]
    assert cluster.root("ls /run/jobcell/n1 2>/dev/null", None) == ""
