"""`doctor --slurm`: what Slurm's own plugins have leaked, and whether a node can switch."""

import json

import pytest

from support import scenarios
from support.cluster import CUT_OFF, FAMILY, KEY, RECONNECT


def audit(cluster, status, options=""):
    return json.loads(cluster.root(f"jobcell doctor --slurm --json {options}", status))


def kill_job(cluster, script):
    dead = cluster.start_job(script)
    stepds = " ".join(cluster.stepd(dead, step) for step in ("batch", "extern"))
    cluster.root(f"kill -KILL {stepds}; scancel {dead}")
    cluster.output(dead)
    return dead


def test_doctor_lists_what_stock_slurm_leaks_and_fixes_only_what_is_over(start_cluster):
    cluster = start_cluster("stock")
    live = cluster.start_job("echo data >/tmp/file", "cat /tmp/file")
    dead = kill_job(cluster, f"head -c 2M /dev/zero >/tmp/big; {scenarios.MESS}")
    cluster.root("mkdir $BASE/n1/2026")
    before = {leak for leak in cluster.remains() if not leak.startswith("process")}
    found = audit(cluster, 1)["leftovers"]
    assert {(item["job"], item["over"]) for item in found} == {(dead, True)}
    assert {item["kind"] for item in found} == {"process", "cgroup", "mount", "folder"}
    assert found[-1]["bytes"] >= 2 << 20 and found[-1]["holders"]
    assert before <= set(cluster.remains())
    assert "set JOBCELL_NODE" in cluster.root("env -u JOBCELL_NODE jobcell doctor --slurm", 2)
    assert "removed" not in cluster.root(f"{CUT_OFF}; jobcell doctor --slurm --fix", 1)
    cluster.root(f"{RECONNECT}; jobcell doctor --slurm --fix && rmdir $BASE/n1/2026")
    cluster.release(live)
    assert cluster.output(live) == "data\n"
    assert not [left for left in cluster.remains() if f"/job_{dead}" in left]


def test_doctor_reports_a_hung_step_and_risky_settings(start_cluster):
    cluster = start_cluster("stock")
    job = cluster.start_job()
    stepd = cluster.stepd(job, "batch")
    cluster.root(f"kill -STOP {stepd}")
    cluster.release(job)
    cluster.wait(f"ps -o state= --ppid {stepd} | grep Z")
    said = cluster.root("jobcell doctor --slurm --fix", 1)
    assert said.split()[:6] == ["suspect", "job", job, "slurmstepd", "step", f"{job}.batch"]
    cluster.root(f"kill -CONT {stepd}; mkdir other; echo ProctrackType=pgid >other/s.conf")
    said = cluster.root("SLURM_CONF=$PWD/other/s.conf jobcell doctor --slurm", None)
    assert all(risk in said for risk in ["no JobContainerType", "lacks Contain", "ProctrackType"])


def test_doctor_names_a_dead_jobs_segment_and_cgroup(start_cluster):
    cluster = start_cluster("stock")
    job = cluster.start_job("ipcmk -M 4096")
    cluster.root("mkdir $(find /sys/fs/cgroup -name step_batch | head -n 1)/child")
    cluster.release(job)
    cluster.output(job)
    cluster.wait("pgrep slurmstepd >/dev/null || echo gone")
    other = cluster.start_job()
    cluster.root("echo 'defaults: {base_path: /unused}' >$BED/namespace.yaml")
    found = {item["kind"]: item for item in audit(cluster, 1, "--fix")["leftovers"]}
    assert found["ipc"]["bytes"] == 4096 and not found["ipc"]["fixed"]
    assert all(item["fixed"] for kind, item in found.items() if kind != "ipc")
    cluster.root(found["ipc"]["what"].split("`")[1])
    assert not [left for left in cluster.remains() if f"/job_{job}" in left]
    cluster.release(other)
    cluster.assert_clean()
    # Slurm may have left a cgroup of the other job by itself.
    cluster.root("jobcell doctor --slurm --fix")
    assert cluster.remains() == []
    assert "left nothing" in cluster.root("jobcell doctor --slurm")


@pytest.mark.slurm_from(26, 5)
def test_doctor_finds_what_namespace_linux_leaves(start_cluster):
    yaml = """defaults:
      {auto_base_path: true, base_path: "{base}", clone_ns_flags: [CLONE_NEWPID],
       dir_confs: [{path: /tmp, base_path: "{base}-2"}]}"""
    cluster = start_cluster("linux", yaml=yaml)
    dead = kill_job(cluster, "echo data >/tmp/f")
    found = audit(cluster, 1)["leftovers"]
    assert {item["kind"] for item in found} >= {"slurmstepd", "cgroup", "mount", "folder"}
    assert f"{cluster.folder}/base-2/n1/{dead}" in [item["what"] for item in found]
    cluster.root("jobcell doctor --slurm --fix; ! ls -d $BASE-2/n1/*")


def test_doctor_gives_no_all_clear_for_what_it_cannot_see(start_cluster):
    cluster = start_cluster("stock")
    said = cluster.root(f"{CUT_OFF}; jobcell doctor --slurm", 1)
    assert "unseen   which jobs are over" in said and "left nothing" not in said
    cluster.root(RECONNECT)


def test_doctor_says_whether_a_node_is_ready_and_its_lines_switch_it(start_cluster):
    cluster = start_cluster("stock")
    job = cluster.start_job()
    assert "jobs are running" in audit(cluster, 0)["obstacles"][0]
    cluster.release(job)
    cluster.assert_clean()
    cluster.root("jobcell doctor --slurm --fix")
    plugin = f"{cluster.plugins}/{FAMILY}_jobcell_tmpfs.so"
    cluster.root(f"cp {plugin} good; sed -i 's/built for Slurm 2/built for Slurm 1/' {plugin}")
    assert "would not start" in audit(cluster, 0)["obstacles"][0]
    cluster.root(f"cp good {plugin}")

    found = audit(cluster, 0)
    assert found["ready"] and not found["switched"]
    assert found["changes"] == [f"slurm.conf: {KEY}={FAMILY}/jobcell_tmpfs"]
    cluster.root(f"echo {found['changes'][0].split()[1]} >>$BED/slurm.conf")
    cluster.root("echo DataDir=$JOBCELL_DATA_DIR >>$BED/job_container.conf")
    cluster.stop_slurmd()
    cluster.start_slurmd()
    job = cluster.start_job()
    assert audit(cluster, 0)["switched"] and job in cluster.root("jobcell list")
    cluster.release(job)


def test_doctor_finds_the_name_and_configuration_of_the_running_slurmd(start_cluster):
    cluster = start_cluster("stock")
    cluster.root("kill $(cat $BED/n2.pid)")
    doctor = f"env -i {cluster.programs}/jobcell doctor --slurm"
    said = cluster.wait(f"{doctor} 2>&1 | grep 'left nothing'")
    assert said == "Slurm has left nothing on node n1."
