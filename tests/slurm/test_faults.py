"""The plugins under faults: at each crash point of their helper, and in a storm."""

import os
import random
import shlex
import shutil
from collections import Counter

import pytest

from support import linux
from support.cluster import QUICK_STEP_RETRY, RELEASE, STEP_RETRY_PATIENCE, Cluster, what_is_missing
from support.crash import FAULTS, SEED, SHARE
from support.disks import SmallDisk
from support.results import Results, Word
from support.sandbox import BUILD, Sandbox
from support.storm import Weather

pytestmark = pytest.mark.crash

WANTED = int(os.environ.get("JOBCELL_TEST_SLURM_STORM", max(30, 300 * SHARE)))
JOB = "$SLURM_JOB_ID"

# Stands in the program's place. The first call with the verb that a job is to be hit in is traced.
# A job that is to be hit in `join` has its shortcut voided, or the plugin would not call.
TRACER = """#!/bin/sh
export ASAN_OPTIONS=detect_leaks=0
plan={folder}/plans/$2-$3
[ "$1" = slurm ] && mv "$plan" "$plan.taken" 2>/dev/null &&
    exec {folder}/crash-at "$plan.log" $(cat "$plan.taken") {folder}/real/jobcell "$@"
if [ "$3" = start ] && [ -e {folder}/plans/$2-join ]; then
    {folder}/real/jobcell "$@"
    echo >>{state}/$JOBCELL_NODE/$2
    exit
fi
exec {folder}/real/jobcell "$@"
"""


class Site:
    """A cluster whose state, base and destination folders are on disks of their own."""

    def __init__(self, sandbox, mode):
        self.out, self.logs = sandbox.folder / "out", sandbox.folder / "logs"
        state, base = sandbox.folder / "state", sandbox.folder / "base"
        self.state = state
        self.disks = [SmallDisk(state), SmallDisk(base), SmallDisk(self.out, mode=0o1777)]
        SmallDisk(self.logs, mode=0o1777)
        self.results = Results(self.logs / "ledger", self.out, base)
        self.cluster = Cluster(mode, "Grace=100ms", slurm=["MinJobAge=86400", QUICK_STEP_RETRY])
        sandbox.enter_context(self.cluster)
        self.cluster.root(f"""
            mkdir -p /run/jobcell; mount --bind {state} /run/jobcell; mount --bind {base} $BASE
        """)

    def submit(self, script, options):
        words = f"--parsable --no-requeue -D {self.out} -o {self.logs}/%j {options}"
        return self.cluster.user(f"sbatch {words} --wrap {shlex.quote(script)}").strip()

    def has_jobs(self):
        """Slurm drains a node whose prolog has failed."""
        resume = "xargs -rI_ scontrol update node=_ state=resume"
        slurms = "sinfo -hN -t drain -o '%N %E' | awk '$2 != \"jobcell:\" { print $1 }'"
        self.cluster.root(f"{slurms} | {resume}")
        return self.cluster.root("squeue -h")

    def sweep(self):
        script = "for n in n1 n2; do JOBCELL_NODE=$n jobcell sweep --slurm || exit; done; echo ok"
        return self.cluster.root(script, None).endswith("ok\n")

    def settle(self):
        """Returns how many results were delivered and held, and leaves the nodes clean."""
        linux.wait_for(lambda: not self.has_jobs(), "the jobs to end", STEP_RETRY_PATIENCE)
        linux.wait_for(self.sweep, "a sweep")
        listing = self.cluster.root("squeue -hr -t all -o '%A %T'")
        states = dict(line.split() for line in listing.splitlines())
        counts = self.results.account(
            lambda job: Word(states[job] == "COMPLETED", (self.logs / job).read_text())
        )
        self.cluster.root("""
            for n in n1 n2; do
                export JOBCELL_NODE=$n
                jobcell held | awk 'NR > 1 { print $1 }' | xargs -rn1 jobcell destroy || exit
            done
        """)
        self.cluster.assert_clean()
        self.results.forget()
        return counts


@pytest.fixture
def site(mode):
    if missing := what_is_missing():
        pytest.skip(f"needs {missing}")
    with Sandbox() as sandbox:
        yield Site(sandbox, mode)


@pytest.mark.parametrize("mode", ["both"])
def test_no_result_is_lost_in_a_storm(site, record_property):
    chance = random.Random(SEED)
    weather, write = Weather(chance, site.disks), site.results.write
    on_each_node = shlex.quote(write("/tmp/o", f"nodes-{JOB}/o", JOB))
    counts = Counter()

    def cancel_one():
        if running := site.cluster.root("squeue -hr -t running -o %i").split():
            site.cluster.root(f"scancel {chance.choice(running)}", None)

    while counts.total() < WANTED:
        site.submit(write("/tmp/o", f"own-{JOB}", JOB), "-a 1-15 --stage-out=/tmp/o:own-%j")
        shared = write("/tmp/o", "same-$SLURM_ARRAY_JOB_ID/o", JOB)
        site.submit(shared, "-a 1-15 --stage-out=/tmp/o:same-%A/")
        site.submit(f"srun sh -c {on_each_node}", "-a 1-5 -N2 --stage-out=/tmp/o:nodes-%j/")
        for _ in range(40):
            if not site.has_jobs():
                break
            weather.strike(cancel_one, site.sweep)
        counts += site.settle()
    for name, count in (counts + weather.struck).items():
        record_property(f"storm under Slurm, {name}", count)


def trace_the_helper(site):
    """Returns the folder of plans."""
    folder = site.cluster.folder
    if not (BUILD / "tests/programs/crash-at").exists():
        pytest.skip("needs x86-64")
    shutil.copy(BUILD / "tests/programs/crash-at", folder)
    for name in ("plans", "real"):
        (folder / name).mkdir()
    (folder / "jobcell").rename(folder / "real/jobcell")
    (folder / "jobcell").write_text(TRACER.format(folder=folder, state=site.state))
    (folder / "jobcell").chmod(0o755)
    return folder / "plans"


@pytest.mark.parametrize(
    "mode, verbs",
    [
        ("both", "start task deliver finish"),
        ("container", f"start join {'release' if RELEASE >= (24, 5) else 'finish'}"),
    ],
)
def test_every_crash_point_of_the_plugins(site, mode, verbs, record_property):
    plans = trace_the_helper(site)
    script, options = "echo >/tmp/f; setsid sleep 600 &", ""
    if mode == "both":
        script += site.results.write("/tmp/o", f"res-{JOB}", JOB)
        options = "--stage-in=/etc/passwd:/tmp/ --stage-out=/tmp/o:res-%j"

    def run(trials):
        """Returns the calls that each has logged."""
        jobs = [site.submit(script, f"--hold {options}") for _ in trials]
        for job, (verb, *fault) in zip(jobs, trials):
            (plans / f"{job}-{verb}").write_text(" ".join(map(str, fault)))
        site.cluster.root(f"scontrol release {','.join(jobs)}")
        try:
            site.settle()
        except AssertionError as error:
            raise AssertionError(f"{error}\n{dict(zip(jobs, trials))}") from None
        logs = [plans / f"{job}-{trial[0]}.log" for job, trial in zip(jobs, trials)]
        return [log.read_text().splitlines() if log.exists() else [] for log in logs]

    listed = run([(verb, "list") for verb in verbs.split()])
    cases = [
        (verb, fault, line.split()[0])
        for verb, lines in zip(verbs.split(), listed)
        for line in lines
        for fault in FAULTS
        if not line.endswith("exit_group") or isinstance(fault, str)
    ]
    cases = random.Random(SEED).sample(cases, max(8, round(len(cases) * SHARE)))
    struck = sum(len(log) for at in range(0, len(cases), 24) for log in run(cases[at:at + 24]))
    assert all(listed) and struck > len(cases) // 3
    record_property("crash points", struck)
