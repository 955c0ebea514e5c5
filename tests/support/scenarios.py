"""Twelve ways for a Slurm job to end. Each returns once it has done its part."""

from .cluster import QUICK_REQUEUE, RELEASE, STOCK

MESS = "echo data >/tmp/file; echo data >/dev/shm/file; setsid sleep 600 &"
# From 24.11, a slurmd that restarts before a job's first step waits for ever for its prolog, with
# any plugin or none.
REMEMBER = "srun true"
STEP = "srun sh -c 'touch up; exec sleep 600' & until [ -e up ]; do sleep 0.05; done"
SETTINGS = ["HungStepAfter=1s", "EndHungSteps=yes", "Grace=1s"]
SLURM_SETTINGS = [*QUICK_REQUEUE, "UnkillableStepTimeout=10"]


def plain_job(cluster):
    cluster.release(cluster.start_job(MESS))


def restart_slurmd(cluster, signal):
    job = cluster.start_job(f"{MESS} {REMEMBER}", "srun cat /tmp/file /dev/shm/file")
    cluster.stop_slurmd(signal)
    cluster.start_slurmd()
    cluster.release(job)
    assert cluster.output(job) == "data\ndata\n"


def system_v_segment(cluster):
    cluster.release(cluster.start_job("ipcmk -M 4096"))


def extern_stepd_killed(cluster):
    job = cluster.start_job(MESS)
    cluster.root(f"kill -KILL {cluster.stepd(job, 'extern')}")
    cluster.release(job)
    if RELEASE >= (24, 5) and cluster.mode == "container":
        # From then on, only that step would have called the plugin.
        cluster.wait("jobcell sweep | grep 'cleaned up'")


def batch_stepd_killed(cluster):
    job = cluster.start_job(MESS)
    cluster.root(f"kill -KILL {cluster.stepd(job, 'batch')}; scancel {job}")


def child_cgroup(cluster):
    job = cluster.start_job(MESS)
    cluster.root("mkdir $(find /sys/fs/cgroup -name step_batch | head -n 1)/child")
    cluster.release(job)


def batch_stepd_stopped(cluster):
    job = cluster.start_job("echo data >/tmp/file")
    cluster.root(f"kill -STOP {cluster.stepd(job, 'batch')}")
    cluster.release(job)
    if cluster.mode not in STOCK:
        # As the timer does.
        cluster.wait("jobcell sweep 2>&1 | grep 'ending it'")


def deadlocked(cluster, step):
    job = cluster.start_job(f"echo data >/tmp/file; {STEP if step == '0' else ''}")
    pid = cluster.deadlock(job, step)
    cluster.release(job)
    if cluster.mode not in STOCK:
        cluster.sweep_until(f"ps -o stat= {pid} | grep -qv Z || echo gone")


def full_disk(cluster):
    # Slurm's own plugin prepares the base folder when slurmd starts.
    cluster.stop_slurmd()
    cluster.small_base()
    cluster.start_slurmd()
    filler = cluster.start_job("cat /dev/zero >/tmp/fill")
    cluster.submit("echo data >/tmp/file")
    cluster.wait("squeue -h -t all -o %T | grep FAILED || sinfo -h -t drain -o %N")
    cluster.release(filler)


SCENARIOS = {
    "plain job": plain_job,
    "slurmd restarted": lambda cluster: restart_slurmd(cluster, "TERM"),
    "slurmd killed and started": lambda cluster: restart_slurmd(cluster, "KILL"),
    "job makes a System V segment": system_v_segment,
    "kill -9 of the extern slurmstepd": extern_stepd_killed,
    "kill -9 of the batch slurmstepd, then scancel": batch_stepd_killed,
    "a child cgroup under the step's": child_cgroup,
    "kill -STOP of the batch slurmstepd": batch_stepd_stopped,
    "the extern slurmstepd deadlocks": lambda cluster: deadlocked(cluster, "extern"),
    "the batch slurmstepd deadlocks": lambda cluster: deadlocked(cluster, "batch"),
    "a task's slurmstepd deadlocks": lambda cluster: deadlocked(cluster, "0"),
    "a job fills the disk, and another comes": full_disk,
}
