"""What jobs do, with each plugin and with both."""

import json

import pytest

from support import linux
from support.cluster import MODES, RELEASE
from support.scenarios import REMEMBER, SCENARIOS, SETTINGS, SLURM_SETTINGS

each_mode = pytest.mark.parametrize("mode", MODES)
each_plugin = pytest.mark.parametrize("mode", ["container", "spank"])


@each_mode
@pytest.mark.parametrize("name", SCENARIOS)
def test_the_node_is_clean_after(start_cluster, mode, name):
    SCENARIOS[name](start_cluster(mode, *SETTINGS, slurm=SLURM_SETTINGS))


@pytest.mark.parametrize("mode, contain", [*((mode, True) for mode in MODES), ("spank", False)])
def test_all_steps_of_a_job_share_one_cell_and_other_jobs_have_theirs(start_cluster, mode, contain):
    cluster = start_cluster(mode, contain=contain)
    look = "sh -c 'pwd; ls /tmp /dev/shm; ipcs -m | grep nobody | wc -l'"
    job = cluster.start_job("touch /tmp/a /dev/shm/b; ipcmk -M 99 >/dev/null", f"srun {look}")
    assert cluster.user(f"srun -w n1 {look}").split()[1:] == ["/dev/shm:", "/tmp:", "0"]
    assert cluster.root("ls /tmp /dev/shm").split() == ["/dev/shm:", "/tmp:"]
    assert cluster.root(f"jobcell exec {job} ls /tmp") == "a\n"
    if not contain:
        assert "PrologFlags=Alloc" in cluster.user("! srun --shm=1M true")
    cluster.release(job)
    assert cluster.output(job).split() == ["/run/bed/work", "/dev/shm:", "b", "/tmp:", "a", "1"]


@each_plugin
def test_row_1_a_reconfigure_and_a_new_binary_are_invisible(start_cluster, mode):
    cluster = start_cluster(mode)
    job = cluster.start_job(f"echo data >/tmp/file; {REMEMBER}", "srun cat /tmp/file")
    slurmd = cluster.root("cat $BED/n1.pid").strip()
    cluster.root(f"cd {cluster.folder}; cp jobcell new; mv new jobcell; scontrol reconfigure")
    if RELEASE >= (23, 11):
        # It hands over to a new process, and drops a launch that comes meanwhile.
        cluster.wait(f"ps -o stat= {slurmd} | grep -qv Z || echo gone")
    cluster.release(job)
    assert cluster.output(job) == "data\n"


@each_plugin
def test_slurmd_gains_no_descriptor_thread_or_child(start_cluster, mode):
    cluster = start_cluster(mode)
    pid = cluster.root("cat $BED/n1.pid").strip()
    count = f"(ls /proc/{pid}/fd /proc/{pid}/task; pgrep -P {pid}) | wc -l"
    cluster.user("srun -w n1 true")
    cluster.assert_clean()
    before = int(cluster.root(count))
    cluster.user("for i in 1 2 3 4; do srun -w n1 true; done")
    cluster.wait(f"[ $({count}) -le {before} ] && echo same")


@each_plugin
def test_row_7_a_cancelled_job_keeps_its_cell_until_its_last_step_ends(start_cluster, mode):
    cluster = start_cluster(mode, slurm=["KillWait=20"])
    job = cluster.start_job("echo data >/tmp/f; trap 'sleep 1; cat /tmp/f; exit' TERM")
    cluster.root(f"scancel {job}")
    assert cluster.output(job).endswith("data\n")


@each_plugin
def test_row_14_a_requeued_job_starts_empty(start_cluster, mode):
    cluster = start_cluster(mode, slurm=["AuthInfo=cred_expire=5"])
    job = cluster.start_job("echo fresh $(ls /tmp); touch /tmp/old", options="--requeue")
    cluster.root(f"scontrol requeue {job}")
    cluster.wait(f"squeue -h -t pending -j {job} | grep ' PD '")
    cluster.release(job)
    cluster.wait(f"scontrol update partition=main state=up; grep -c fresh {job}.out | grep 2")
    assert cluster.output(job).count("fresh\n") == 2


@each_plugin
def test_row_2_a_job_that_ends_while_slurmd_is_down_is_cleaned(start_cluster, mode):
    cluster = start_cluster(mode)
    job, other = (cluster.start_job("echo data >/tmp/f", "cat /tmp/f") for _ in range(2))
    cluster.stop_slurmd()
    cluster.release(job)
    cluster.wait(f"squeue -h -t completing -j {job}")
    cluster.start_slurmd()
    cluster.wait(f"ls $BASE/n1 | grep -q ^{job}@ || echo gone")
    cluster.release(other)
    assert cluster.output(other) == "data\n"


def wait_for_200(cluster, listing):
    """A busy machine may take minutes over them all, so only a lack of progress fails."""
    for count in range(10, 201, 10):
        cluster.wait(f"[ $({listing} | wc -l) -ge {count} ] && echo there")


@pytest.mark.slow
def test_row_12_an_array_of_200_at_its_time_limit_leaves_nothing(start_cluster):
    wide = ["PartitionName=wide Nodes=n1,n2 OverSubscribe=FORCE:8 State=UP"]
    # When a launch takes over 10 s, as on a busy machine, Slurm would requeue it for two minutes.
    cluster = start_cluster("both", slurm=[*wide, "MessageTimeout=90", "BatchStartTimeout=90"])
    script = "tail -f $(mktemp) & touch $SLURM_ARRAY_TASK_ID.up; wait"
    cluster.user(f"sbatch -p wide -a 1-200 -t 10 -o /dev/null --wrap '{script}'")
    wait_for_200(cluster, "ls")
    assert cluster.root("ls -d $BASE/n?/*/tmp/tmp.* | wc -l") == "200\n"
    # Slurm's shortest limit is a minute, so the end is brought forward.
    cluster.root("scontrol update jobid=1 endtime=now+2")
    wait_for_200(cluster, "squeue -hr -t timeout")


def test_a_sites_job_container_conf_works(start_cluster):
    script = "#!/bin/sh\necho $(basename $0) $SLURM_JOB_ID $SLURM_JOB_USER >>/run/bed/work/hooks"
    keys = ["InitScript", "CloneNSScript", "CloneNSEpilog"]
    settings = [f"{key}=/run/bed/{key}" for key in keys]
    cluster = start_cluster("container", *settings, "Dirs=/tmp,/srv", "NodeName=n2 Basepath=none")
    cluster.root(f"cd $BED; echo '{script}' | tee {' '.join(keys)}; chmod +x {' '.join(keys)}")
    cluster.root("mount -t tmpfs srv /srv")
    cluster.user("srun -w n1 touch /srv/private; srun -w n2 touch /tmp/shared")
    cluster.root("! ls /srv/private && rm /tmp/shared")
    cluster.assert_clean()
    assert cluster.root("cat hooks") == "".join(f"{key} 1 nobody\n" for key in keys)


def test_a_key_that_cannot_be_honoured_is_refused_by_name(start_cluster):
    cluster = start_cluster("spank")
    running = cluster.start_job("touch /tmp/kept", "srun ls /tmp")
    cluster.root("echo EntireStepInNS=yes >>$BED/job_container.conf")
    assert "EntireStepInNS needs" in cluster.root("jobcell config --check", 1)
    cluster.release(running)
    assert cluster.output(running) == "kept\n"


@pytest.mark.parametrize("mode", ["both"])
def test_a_job_shows_in_top_and_then_in_the_history(start_cluster, mode):
    cluster = start_cluster(mode)
    job = cluster.start_job("head -c 4M /dev/zero >/tmp/data", "true")
    [cell] = json.loads(cluster.root("jobcell top --json --interval 100ms"))
    assert cell["id"] == str(job) and cell["processes"] > 0 and cell["memory_bytes"] > 0
    assert cell["scratch_used_bytes"] >= 4 << 20
    cluster.release(job)
    linux.wait_for(lambda: '"outcome": "ended"' in cluster.root("jobcell history --json"))
