"""The plugins enter a settled cell by themselves, and ask the helper about any other."""

import pytest

from support.cluster import MODES

each_plugin = pytest.mark.parametrize("mode", ["container", "spank"])

# Stands in the program's place, and lists the plugins' calls.
SPY = """#!/bin/sh
[ "$1" = slurm ] && echo "$2 $3" >>/run/bed/calls
exec {folder}/real/jobcell "$@"
"""
FS_IOC_FSSETXATTR = 0x401C5820
PINS = "/run/jobcell/n1/.pins/*.mnt"
FILL = "echo data >/tmp/file; echo data >/dev/shm/file; readlink /proc/self/ns/ipc >ipc"
LOOK = "sh -c 'cat /tmp/file /dev/shm/file; readlink /proc/self/ns/ipc'"


def spy_on_the_helper(cluster):
    (cluster.folder / "real").mkdir()
    (cluster.folder / "spy").write_text(SPY.format(folder=cluster.folder))
    cluster.root("install -m 666 /dev/null $BED/calls")
    cluster.root(f"cd {cluster.folder}; cp jobcell jobcell-* real; chmod +x spy; mv spy jobcell")


def joins_of(cluster, job):
    """Since the last time."""
    calls = map(str.split, cluster.root("cat $BED/calls; : >$BED/calls").splitlines())
    return [verb for whose, verb in calls if whose == job and verb in ("stepd", "join", "task")]


def assert_tasks_are_inside(cluster, job, count):
    seen = cluster.user(f"srun --jobid {job} --overlap -n {count} {LOOK}").split()
    assert sorted(seen) == ["data"] * 2 * count + [cluster.root("cat ipc").strip()] * count


@pytest.mark.parametrize("mode", MODES)
def test_tasks_enter_without_the_helper(start_cluster, mode):
    cluster = start_cluster(mode, "StateDir=/run/elsewhere")
    spy_on_the_helper(cluster)
    options = "-n 8" if mode == "container" else "-n 8 --shm=9M --stage-in=/etc/passwd:/tmp/"
    steps = "srun sh -c 'echo ${SLURM_TMPDIR:-none}; ls /tmp/passwd 2>/dev/null; true' | sort -u"
    job = cluster.start_job(FILL, steps, options)
    joins_of(cluster, job)
    assert_tasks_are_inside(cluster, job, 8)
    assert joins_of(cluster, job) == []
    cluster.release(job)
    assert cluster.output(job) == ("none\n" if mode == "container" else "/tmp\n/tmp/passwd\n")
    assert joins_of(cluster, job) == []


@each_plugin
def test_the_helper_is_asked_once_after_the_record_has_changed(start_cluster, mode):
    cluster = start_cluster(mode)
    spy_on_the_helper(cluster)
    job = cluster.start_job(FILL)
    cluster.root(f"jobcell exec {job} true")
    joins_of(cluster, job)
    for is_asked in (True, False):
        assert_tasks_are_inside(cluster, job, 1)
        assert bool(joins_of(cluster, job)) == is_asked
    cluster.release(job)


@each_plugin
def test_a_cell_that_is_ending_takes_no_more_tasks(start_cluster, mode):
    """Closed by hand, it adopts no cgroups, and so those that Slurm leaves stay."""
    cluster = start_cluster(mode, has_bare_jobs=True)
    job = cluster.start_job()
    cluster.root(f"""echo 'state="stopping"' >>/run/jobcell/n1/{job}""")
    said = cluster.user(f"! srun --jobid {job} --overlap touch entered")
    assert "takes no more steps" in said + cluster.root("cat $BED/log/n1.log; [ ! -e entered ]")
    cluster.release(job)


@each_plugin
def test_tasks_are_bound_to_their_quota_without_the_helper(start_cluster, mode):
    """Only the record says that it has one: this machine's disk need not have quotas."""
    cluster = start_cluster(mode)
    spy_on_the_helper(cluster)
    job = cluster.start_job()
    set_project = f"import fcntl; fcntl.ioctl(0, {FS_IOC_FSSETXATTR}, bytes(28))"

    def is_bound():
        said = cluster.user(f"! srun --jobid {job} --overlap /usr/bin/python3 -c '{set_project}'")
        assert "[Errno" in said
        return "PermissionError" in said

    assert not is_bound()
    cluster.root(f"""echo 'project="5"' >>/run/jobcell/n1/{job}""")
    joins_of(cluster, job)
    for is_asked in (True, False):
        assert is_bound()
        assert bool(joins_of(cluster, job)) == is_asked
    cluster.release(job)


@each_plugin
def test_a_step_finds_the_cell_whose_pin_has_been_unmounted_and_pins_it(start_cluster, mode):
    cluster = start_cluster(mode)
    job = cluster.start_job(FILL)
    cluster.root(f"umount -l {PINS}")
    assert_tasks_are_inside(cluster, job, 1)
    assert cluster.root(f"nsenter --mount=$(ls {PINS}) cat /dev/shm/file") == "data\n"
    cluster.release(job)


@pytest.mark.parametrize("then", ["true", "srun true"])
def test_a_job_whose_pin_has_been_unmounted_delivers_and_succeeds(start_cluster, then):
    cluster = start_cluster("spank")
    job = cluster.start_job(FILL, then, "--stage-out=/tmp/file:result")
    cluster.root(f"umount -l {PINS}")
    cluster.release(job)
    assert cluster.await_states() == {job: "COMPLETED"}
    assert cluster.root("cat result") == "data\n"


def test_a_result_in_memory_that_went_with_the_pin_fails_its_job(start_cluster):
    cluster = start_cluster("spank")
    job = cluster.start_job(FILL, options="--stage-out=/dev/shm:result")
    cluster.root(f"umount -l {PINS}")
    cluster.release(job)
    assert cluster.await_states() == {job: "FAILED"}
    destroy = cluster.wait(f"grep -o 'jobcell destroy [^`]*' {job}.out")
    assert "what it had in memory is lost" in cluster.output(job)
    cluster.user(f"[ ! -e result ] && {destroy}")
