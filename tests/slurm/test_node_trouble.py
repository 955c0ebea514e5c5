"""A fault of the node's costs a Slurm job time, and the node comes back with no command run."""

import json
import shlex

import pytest

from support.cluster import QUICK_REQUEUE

each_plugin = pytest.mark.parametrize("mode", ["container", "spank"])
FILL = "head -c 1G /dev/zero >/tmp/fill; for i in $(seq 3000); do : >/tmp/$i || break; done"
TMPFS = "mount -t tmpfs -o mode=755 other"
WRITE = "echo data >/tmp/file && cat /tmp/file"


@pytest.fixture
def start(start_cluster):
    def start(mode, *settings, slurm=(), **more):
        return start_cluster(mode, *settings, slurm=[*QUICK_REQUEUE, *slurm], **more)

    return start


def await_drain(cluster):
    return cluster.wait("sinfo -h -n n1 -t drain -o %E")


def await_service(cluster):
    cluster.wait("sinfo -h -n n1 -t drain -o %E | grep -q . || echo back")


def mount_image(cluster, size, mkfs):
    image = cluster.folder / "disk"
    cluster.root(f"truncate -s {size} {image}; {mkfs} -q {image}; mount -o loop {image} $BASE")
    cluster.root("rm -df $BASE/lost+found")


@pytest.mark.parametrize(
    "mode, disk", [("both", "tmpfs"), ("container", "xfs"), ("spank", "ext4-inodes")]
)
def test_jobs_that_follow_one_that_fills_the_disk_all_run(start, mode, disk):
    cluster = start(mode)
    if disk == "tmpfs":
        cluster.small_base()
    else:
        mount_image(cluster, "300M", "mkfs.xfs" if disk == "xfs" else "mkfs.ext4 -N 512")
    fill = FILL.replace("1G", "1M") if disk == "ext4-inodes" else FILL
    filler = cluster.start_job(f"({fill}) 2>/dev/null")
    array = cluster.submit(WRITE, "-a 1-30")
    assert await_drain(cluster).startswith("jobcell: base folder: ")
    assert "is full" in cluster.root("jobcell check", 1)
    assert "requeued by node n1" in cluster.wait("squeue -hr -o %k | grep requeued")
    cluster.release(filler)
    assert list(cluster.await_states().values()) == ["COMPLETED"] * 31
    assert cluster.output(array).endswith("data\n")
    assert 'jobcell_refused_jobs_total{cause="fault"} 0' not in cluster.root("jobcell metrics")


def test_a_requeued_job_runs_on_another_node(start):
    cluster = start("both", "NodeName=n1 Prolog=/run/bed/prolog", "NodeName=n2 Grace=1s")
    cluster.root("printf '#!/bin/sh\\n[ -e /run/bed/mended ]' >$BED/prolog; chmod +x $BED/prolog")
    job = cluster.user("sbatch --parsable -o %j.out --wrap 'echo $SLURMD_NODENAME'").strip()
    assert "the Prolog failed" in await_drain(cluster)
    assert cluster.output(job) == "n2\n"
    assert "the Prolog failed" in cluster.root("jobcell check", 1)
    cluster.root("touch $BED/mended")
    await_service(cluster)


@each_plugin
def test_jobs_that_cannot_be_requeued_wait_where_they_are(start, mode):
    cluster = start(mode, "InitScript=/run/bed/init")
    gate = "until [ -e /run/bed/gate ]; do sleep 0.05; done; [ -e /run/bed/mended ]"
    cluster.root(f"printf '#!/bin/sh\\n{gate}' >$BED/init; chmod +x $BED/init")
    batch = cluster.submit(WRITE, "--no-requeue")
    cluster.user(f"srun -w n1 -n 3 sh -c {shlex.quote(WRITE)} >srun.out 2>srun.err &")
    cluster.wait("squeue -h -t r | wc -l | grep -x 2")
    cluster.root("touch $BED/gate")
    assert "the InitScript failed" in await_drain(cluster)
    cluster.wait("squeue -h -o %k | grep 'delayed by node n1'")
    cluster.wait("grep 'delayed by node n1: .*InitScript failed' srun.err")
    cluster.root("touch $BED/mended")
    assert list(cluster.await_states().values()) == ["COMPLETED"] * 2
    assert cluster.output(batch).endswith("data\n") and "data" in cluster.root("cat srun.out")
    await_service(cluster)


@pytest.mark.parametrize("mode", ["both", "container"])
def test_a_run_that_slurmd_gives_no_prolog_still_gets_its_cell(start_cluster, mode):
    cluster = start_cluster(mode)
    script = "df --output=size -BM /tmp | tail -n 1; touch /tmp/file"
    jobs = [cluster.start_job("", script, "--scratch=32M" * (mode == "both")) for _ in range(4)]
    cluster.root(f"scontrol requeue {','.join(jobs)}")
    cluster.wait("squeue -h -t pd | wc -l | grep -x 4")
    for job in jobs:
        cluster.release(job)
    hurry = f"scontrol update job={','.join(jobs)} starttime=now"
    cluster.wait(f"{hurry}; squeue -ht pd | grep -q . || echo on")
    assert list(cluster.await_states().values()) == ["COMPLETED"] * 4
    assert mode != "both" or all(int(cluster.output(job).split()[-1][:-1]) <= 32 for job in jobs)
    cluster.sweep_until("jobcell list | wc -l | grep -x 1")


def test_a_wait_outlasts_slurms_limit_on_the_prolog(start):
    cluster = start("both", "InitScript=/bin/false", slurm=["PrologEpilogTimeout=4"])
    job = cluster.submit(WRITE, "--no-requeue")
    cluster.stepd(job, "batch")
    cluster.root("sed -i /InitScript/d $BED/job_container.conf")
    assert cluster.output(job).endswith("data\n")
    await_service(cluster)


def test_no_mistake_drains_a_node_whose_hook_needs_a_real_job(start):
    cluster = start("both", "Prolog=/run/bed/prolog")
    cluster.root("printf '#!/bin/sh\\n! printenv JOBCELL_TRIAL' >$BED/prolog; chmod +x $BED/prolog")
    cluster.small_base("16M")
    cluster.user("head -c 10M /dev/zero | tee a >b")
    for mistake in ("--scratch=100T", "--stage-in=a:/tmp/ --stage-in=b:/tmp/"):
        cluster.output(cluster.submit("true", mistake))
        cluster.assert_clean()
    assert list(cluster.states().values()) == ["FAILED"] * 2
    assert "draining" not in cluster.root("cat $BED/log/n1.log")


def test_a_stage_in_waits_for_the_room_that_a_neighbour_has(start):
    cluster = start("both")
    cluster.small_base("16M")
    cluster.user("head -c 10M /dev/zero >input")
    neighbour = cluster.start_job("cp input /tmp")
    job = cluster.submit("wc -c </tmp/input", "--stage-in=input:/tmp/")
    cluster.wait("squeue -h -o %k | grep 'delayed by.*No space'")
    cluster.release(neighbour)
    assert cluster.output(job).endswith(f"{10 << 20}\n")


def test_a_source_that_a_step_may_still_make_is_never_expendable(start):
    cluster = start("both", slurm=["KillWait=30"])
    step = "trap 'echo checkpoint >/tmp/o; exit' TERM; touch up; while :; do sleep 0.05; done"
    # If srun dies before its child, that kills the step, which then races with the stage-out.
    orphan = "until [ -e up ]; do sleep 0.05; done; kill -KILL $(pgrep -P $!) $!"
    script = f"srun sh -c {shlex.quote(step)} & {orphan}; false"
    assert "first to go" not in cluster.output(cluster.submit(script, "--stage-out=/tmp/o:o"))
    cluster.wait("jobcell list | grep -w held")
    [cell] = json.loads(cluster.root("jobcell list --json"))
    assert not cell["expendable"]
    cluster.root(f"jobcell destroy {cell['id']}@{cell['generation']}")


def test_a_job_on_two_nodes_loses_nothing_while_the_second_is_busy(start):
    cluster = start("both", "BasePath={base}/%n", before="mkdir base/n1 base/n2", may_leak=True)
    cluster.root("mount -t tmpfs -o size=200M,mode=755 small $BASE/n2")
    neighbour = cluster.start_job(options="-w n2 --scratch=150M")
    size = "srun sh -c 'df --output=size -BM /tmp | tail -n 1'"
    jobs = [cluster.submit(size, f"-N2 --scratch=60M {how}") for how in ("", "--no-requeue")]
    cluster.user("srun -N2 --scratch=60M echo ran >srun.out 2>srun.err &")
    cluster.wait("grep 'delayed by node n2' srun.err")
    cluster.wait("squeue -h -o %k | grep -c 'by node n2' | grep -x 2")
    # Longer than Slurm waits for a launch.
    cluster.wait(f"squeue -h -j {jobs[1]} -o %M | grep '0:[2-5]'")
    cluster.release(neighbour)
    assert list(cluster.await_states().values()) == ["COMPLETED"] * 4
    assert "did not complete quickly" not in cluster.root("cat $BED/log/n2.log")
    assert cluster.root("cat srun.out") == "ran\nran\n"
    assert all(int(cluster.output(job).split()[-1][:-1]) <= 60 for job in jobs)


def test_a_job_that_waits_can_be_cancelled(start):
    cluster = start("both", "InitScript=/bin/false")
    job = cluster.submit("touch ran", "--no-requeue")
    cluster.wait("squeue -h -o %k | grep delayed")
    cluster.root(f"scancel {job}")
    assert cluster.await_states() == {job: "CANCELLED"}
    cluster.root("! ls ran && sed -i /InitScript/d $BED/job_container.conf")
    await_service(cluster)


@pytest.mark.parametrize(
    "settings, fault, mend, reason",
    [
        ([], "mount -o remount,ro $BASE", "mount -o remount,rw $BASE", "read-only"),
        (["MinFree=40M"], "head -c 30M /dev/zero >$BASE/x", "rm $BASE/x", "MinFree is 40"),
        (["BaseIsMount=yes"], "umount -l $BASE", f"{TMPFS} $BASE", "not mounted"),
        (["AutoBasePath=no", "BasePath={base}/b"], "rm -r $BASE/b", "mkdir $BASE/b", "No such"),
        ([], f"{TMPFS} -o ro $JOBCELL_DATA_DIR", "umount $JOBCELL_DATA_DIR", "data"),
    ],
    ids=["read-only", "MinFree", "BaseIsMount", "missing", "data"],
)
def test_the_timer_notices_before_a_job_does(start, settings, fault, mend, reason):
    cluster = start("container", *settings, before="mkdir data base/b")
    if "AutoBasePath=no" not in settings:
        cluster.small_base()
    cluster.user("srun -w n1 true")
    cluster.wait("pgrep -x 'jobcell.*' >/dev/null || echo calm")
    cluster.root(f"{fault}; jobcell sweep", None)
    assert reason in cluster.node_state() and reason in cluster.root("jobcell check", 1)
    job = cluster.submit(WRITE)
    cluster.root(f"{mend}; jobcell sweep; jobcell check")
    assert cluster.output(job) == "data\n"
    assert cluster.root(f"squeue -h -t all -j {job} -O restartcnt").strip() == "0"
    cluster.root("rmdir $BASE/b/n? 2>/dev/null", None)


def test_a_frozen_base_or_a_full_state_folder_loses_no_job(start):
    cluster = start("both", "KillTimeout=2s")
    mount_image(cluster, "64M", "mkfs.ext4")
    cluster.user("srun -w n1 true")
    cluster.assert_clean()
    cluster.root("fsfreeze -f $BASE")
    try:
        job = cluster.submit(WRITE)
        assert "does not answer" in await_drain(cluster)
    finally:
        cluster.root("fsfreeze -u $BASE")
    assert cluster.output(job).endswith("data\n")
    cluster.assert_clean()

    small = "mount -t tmpfs -o size=1M,mode=700 state /run/jobcell/n1"
    cluster.root(f"{small}; cat /dev/zero >/run/jobcell/n1/.fill", 1)
    job = cluster.submit(WRITE, "--stage-out=/tmp/file:result")
    assert "state folder" in await_drain(cluster)
    cluster.root("umount -l /run/jobcell/n1")
    assert cluster.output(job).endswith("data\n") and cluster.root("cat result") == "data\n"


def test_jobs_whose_caps_do_not_fit_together_run_in_turn(start):
    cluster = start("container", "Scratch=150M")
    cluster.small_base("400M")
    cluster.submit("head -c 20M /dev/zero >/tmp/a && sleep 0.5", "-a 1-12")
    assert list(cluster.await_states().values()) == ["COMPLETED"] * 12
    assert "draining" not in cluster.root("cat $BED/log/n1.log")


@pytest.mark.parametrize(
    "option, reason",
    [("--scratch=1G", "cannot be honoured"), ("--stage-in=big:/tmp/", "No space left")],
)
def test_what_no_empty_node_could_give_fails_that_job_alone(start, option, reason):
    cluster = start("both")
    cluster.small_base("16M")
    cluster.user("head -c 20M /dev/zero >big")
    job = cluster.submit("touch ran", option)
    assert reason in cluster.output(job) and cluster.states() == {job: "FAILED"}
    assert cluster.is_in_service()


def test_failed_jobs_with_no_result_make_way_and_results_do_not(start):
    cluster = start("both", "HoldExpiry=7d")
    cluster.small_base("48M")
    kept = cluster.submit("echo result >/tmp/out; false", "--stage-out=/tmp/out:/nonesuch/out")
    assert "first to go" not in cluster.output(kept)
    for _ in range(6):
        crash = "head -c 10M /dev/zero >/tmp/a && kill -SEGV $$"
        job = cluster.submit(crash, "--stage-out=/tmp/o:o")
        said = cluster.output(job)
        assert "first to go" in said and "a sweep after 7d" in said and "No space" not in said
    held = json.loads(cluster.root("jobcell list --json"))
    assert {kept, job} <= {cell["id"] for cell in held} and len(held) < 7
    assert "of scratch is held for" in cluster.root("jobcell check")
    assert "of scratch is held for" in cluster.root("jobcell doctor --slurm", None)
    for cell in held:
        cluster.root(f"jobcell destroy {cell['id']}@{cell['generation']}")


@each_plugin
def test_a_typo_drains_no_node(start, mode):
    cluster = start(mode, "NodeName=gpu[1-9] BasePth=/nvme")
    assert cluster.user(f"srun -N2 sh -c {shlex.quote(WRITE)}") == "data\n" * 2
    assert "unknown key 'BasePth'" in cluster.root("jobcell config --check", 1)
    cluster.root("sed -i /gpu/d $BED/job_container.conf; jobcell check")
    for line in ("Dirz=/tmp", "Prolog=/nonesuch"):
        cluster.root(f"echo {line} >>$BED/job_container.conf")
        assert cluster.user(f"srun -N2 sh -c {shlex.quote(WRITE)}") == "data\n" * 2
        assert "the last good settings are in force" in cluster.root("jobcell check", 1)
        assert "jobcell_config_errors 1" in cluster.root("jobcell metrics")
        cluster.root("sed -i '$d' $BED/job_container.conf; jobcell sweep; jobcell check")


def test_a_node_that_never_had_a_good_config_waits_for_one(start):
    cluster = start("container")
    cluster.stop_slurmd()
    cluster.root("echo Dirz=/tmp >>$BED/job_container.conf; rm /run/jobcell/.last-good-n1")
    cluster.start_slurmd()
    assert "unknown key 'Dirz'" in await_drain(cluster)
    job = cluster.submit(WRITE)
    cluster.root("sed -i '$d' $BED/job_container.conf")
    assert cluster.output(job) == "data\n"


def test_no_lock_is_held_across_a_call_to_slurm(start):
    slow = "touch /run/bed/asked; while [ -e /run/bed/slow ]; do sleep 0.05; done"
    cluster = start("both", "DrainAfter=1s")
    cluster.root(f"""
        mkdir $BED/bin; cd $BED/bin; ln -s $(command -v squeue scontrol scancel srun) .
        printf '#!/bin/sh\\n{slow}\\nexec %s "$@"' $(command -v sinfo) >sinfo; chmod +x sinfo
        echo SlurmBinDir=$PWD >>$BED/job_container.conf
    """)
    job = cluster.start_job("mkdir /tmp/busy")
    busy = cluster.root(f"echo $BASE/n1/{job}@*/tmp/busy").strip()
    cluster.root(f"mount -t tmpfs busy {busy}; touch $BED/slow; rm -f $BED/asked")
    cluster.release(job)
    cluster.wait("ls $BED/asked 2>/dev/null")
    cluster.root("flock -w 5 /run/jobcell/n1 true")
    assert cluster.user(f"srun -w n1 --scratch=8M sh -c {shlex.quote(WRITE)}") == "data\n"
    cluster.root(f"rm $BED/slow; umount {busy}")


@pytest.mark.parametrize("mode, key, unit", [("both", "scratch", "M"), ("container", "disk:M", "")])
def test_a_gres_is_the_cap_and_doctor_gives_the_lines(start, mode, key, unit):
    name = key.split(":")[0]
    cluster = start(mode, f"ScratchGres={key}")
    cluster.small_base("400M")
    changes = json.loads(cluster.root("jobcell doctor --slurm --json", None))["changes"]
    types, node, gres = (line.split(": ", 1)[1] for line in changes)
    assert types == f"GresTypes={name}" and gres in cluster.root("jobcell doctor")

    cluster = start(mode, f"ScratchGres={key}", slurm=[types], gres=[gres], n1=node.split()[-1])
    cluster.small_base("400M")
    script = "head -c 100M /dev/zero >/tmp/a && ! head -c 100M /dev/zero >/tmp/b 2>/dev/null"
    option = f"--gres={name}:150{unit}"
    jobs = [cluster.start_job(script + " || exit", options=option) for _ in range(2)]
    jobs.append(cluster.submit(script, option))
    # With no accounting, Slurm 23.11 and 24.05 give the second reason to a job that has to wait.
    cluster.wait(f"squeue -h -j {jobs[-1]} -o %r | grep -E 'Resources|InvalidAccount'")
    for job in jobs:
        cluster.release(job)
    assert list(cluster.await_states().values()) == ["COMPLETED"] * 3
    if mode == "both":
        assert "more than the job's --gres" in cluster.user(
            "! srun --gres=scratch:10M --scratch=20M true"
        )


def test_a_job_gets_slurm_tmpdir_and_sees_its_use(start):
    cluster = start("both")
    script = "head -c 3M /dev/zero >$SLURM_TMPDIR/a; jobcell scratch --json"
    seen = json.loads(cluster.user(f"srun --scratch=32M sh -c {shlex.quote(script)}"))
    assert seen["path"] == "/tmp" and 3 << 20 <= seen["used_bytes"] < 4 << 20
    assert 20 << 20 < seen["free_bytes"] < 29 << 20
