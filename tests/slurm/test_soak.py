"""Mixed jobs on two nodes while everything goes wrong. Only the timer's command is ever run."""

import os
import random
import shlex
import time
from collections import Counter

import pytest

from support import linux
from support.cluster import DEADLOCK, QUICK_REQUEUE, QUICK_STEP_RETRY, STEP_RETRY_PATIENCE
from support.seed import SEED

pytestmark = [pytest.mark.long, pytest.mark.slow]

WANTED = int(os.environ.get("JOBCELL_TEST_SOAK", 80))
SETTINGS = ["HungStepAfter=3s", "EndHungSteps=yes", "Grace=100ms", "BasePath={base}/%n"]
# A slurmd that is away for a moment is no reason to give up on its node.
SLURM = [*QUICK_REQUEUE, "MinJobAge=86400", "UnkillableStepTimeout=60", "MessageTimeout=60"]
SLURM.append(QUICK_STEP_RETRY)
TIMER = "while sleep 1; do for n in n1 n2; do JOBCELL_NODE=$n jobcell sweep; done; done"

DONE = "echo $SLURM_JOB_ID >>done"
# None needs room on the disk once it runs: that a disk can fill under a job is not for us to mend.
KINDS = {
    "plain": (f"touch /tmp/a; {DONE}", ""),
    "daemon": (f"setsid sleep 600 & {DONE}", ""),
    "idle": (f"sleep 5; {DONE}", ""),
    "capped": (f"touch /tmp/a; {DONE}", "--scratch=8M"),
    "staged": (f"echo r >/dev/shm/r; {DONE}", "--stage-out=/dev/shm/r:results/%j"),
    "no requeue": (DONE, "--no-requeue"),
    "slow reader": (f"srun seq 300000 | (sleep 5; wc -l) | grep -qx 300000 && {DONE}", ""),
    "two nodes": (f"srun true && {DONE}", "-N2"),
}


class Soak:
    def __init__(self, cluster):
        self.cluster = cluster
        self.chance = random.Random(SEED)
        self.struck = Counter()
        self.victims = set()

    def pause(self):
        time.sleep(self.chance.uniform(0.5, 3))

    def node(self):
        return self.chance.choice(["n1", "n2"])

    def submit(self, size):
        script, options = KINDS[self.chance.choice(list(KINDS))]
        words = f"-a 1-{size} -o %j.out --open-mode=append {options} --wrap {shlex.quote(script)}"
        self.cluster.user(f"sbatch {words}")

    def fill_a_disk(self):
        filler = f"$BASE/{self.node()}/filler"
        self.cluster.root(f"cat /dev/zero >{filler}", 1)
        self.pause()
        self.cluster.root(f"rm {filler}")

    def break_the_config(self):
        line = self.chance.choice(["Dirz=/tmp", "Prolog=/nonesuch", "NodeName=x Scratch=lots"])
        self.cluster.root(f"echo {line} >>$BED/job_container.conf")
        self.pause()
        self.cluster.root("sed -i '$d' $BED/job_container.conf")

    def kill_our_daemons(self):
        pids = self.cluster.root("pgrep '^jobcell-(sweep|warden)'", None).split()
        self.cluster.root(f"kill -KILL {' '.join(pids)}", None)

    def kill_the_controller(self):
        pid = self.cluster.root("cat $BED/slurmctld.pid").strip()
        self.cluster.root(f"kill {pid}")
        self.cluster.wait(f"ps -o stat= {pid} | grep -qv Z || echo gone")
        self.pause()
        self.cluster.root("slurmctld")

    def kill_slurmd(self):
        """Under a running job. Slurm alone loses a launch that is on its way, so there is none."""
        job = self.cluster.start_job("srun true", DONE)
        self.cluster.root("scontrol update partition=main state=down")
        self.cluster.wait(f"squeue -h -w n1 -o %A | grep -qvx {job} || echo calm")
        self.cluster.stop_slurmd("KILL")
        self.cluster.start_slurmd()
        self.cluster.root("scontrol update partition=main state=up")
        self.cluster.release(job)

    def deadlock_a_step(self):
        """Its job is cancelled if it is the batch step."""
        step = self.chance.choice(["extern", "batch"])
        job = self.cluster.start_job("", DONE, f"-w {self.node()}")
        self.cluster.root(f"{DEADLOCK} {self.cluster.stepd(job, step)}")
        self.cluster.release(job)
        self.victims.add(job)

    def strike(self):
        faults = [self.fill_a_disk, self.fill_a_disk, self.break_the_config, self.deadlock_a_step]
        kills = [self.kill_our_daemons, self.kill_the_controller, self.kill_slurmd]
        fault = self.chance.choice([*faults, *kills])
        fault()
        self.struck[fault.__name__.replace("_", " ")] += 1

    def backlog(self):
        return len(self.cluster.root("squeue -hr -o %i").split())


def test_no_job_fails_and_the_nodes_look_after_themselves(start_cluster, record_property):
    before = "mkdir base/n1 base/n2"
    cluster = start_cluster("both", *SETTINGS, slurm=SLURM, before=before, may_leak=True)
    cluster.root("for n in n1 n2; do mount -t tmpfs -o size=256M,mode=755 small $BASE/$n; done")
    cluster.root(f"({TIMER}) >>$BED/log/sweep.log 2>&1 & echo $! >timer")
    soak = Soak(cluster)

    for _ in range(WANTED // 10):
        soak.submit(10)
        soak.strike()
        linux.wait_for(lambda: soak.backlog() < 40, "the jobs to get on", STEP_RETRY_PATIENCE)
    linux.wait_for(lambda: soak.backlog() == 0, "the jobs to end", STEP_RETRY_PATIENCE)
    states = cluster.states()
    cluster.wait("sinfo -hN -t idle -o %T | grep -cx idle | grep -x 2")
    cluster.wait("find $BASE/*/*/ /run/jobcell/*/ -mindepth 1 | grep -q . || echo clean")
    cluster.root("kill $(cat timer); umount -l $BASE/n?")

    failed = {job for job, state in states.items() if state != "COMPLETED"} - soak.victims
    assert not failed, cluster.root(f"tail {' '.join(f'{job}.out' for job in failed)}", None)
    assert sorted(cluster.root("cat done").split()) == sorted(states)
    ended = cluster.root("grep -ho 'cell [0-9]*: .*ending it' $BED/log/sweep.log", None)
    assert {line.split()[1][:-1] for line in ended.splitlines()} == soak.victims
    cluster.assert_clean()

    requeues = sum(map(int, cluster.root("squeue -hr -t all -O restartcnt").split()))
    for name, count in {"jobs": len(states), "requeues": requeues, **soak.struck}.items():
        record_property(f"soak, {name}", count)
