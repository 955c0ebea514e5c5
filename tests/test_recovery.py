"""`list`, `show`, `check`, `sweep`, `destroy` and `doctor`."""

import os
import shutil
from pathlib import Path

import pytest

from support import linux
from support.callers import ALL, BOTH
from support.node import NAME


@pytest.mark.callers(BOTH)
def test_an_idle_node_has_nothing_to_say(node):
    assert node.json("list") == []
    for words in (["check"], ["sweep"], ["sweep", "--dry-run"], ["destroy", "nosuch"]):
        assert node.jobcell(*words).out == ""
    assert "there is no cell nosuch" in node.jobcell("show", "nosuch", status=1).err


def test_a_live_cell_is_listed_and_shown(node):
    job = node.start_job("--user", "nobody", "--time", "1h")
    [cell] = node.json("list")
    assert cell == node.show()
    assert {"id": "job", "user": "nobody", "state": "live", "holders": []}.items() <= cell.items()
    assert Path(cell["scratch"], "tmp/a/b/file").exists()
    assert node.jobcell("list").out.splitlines()[1].split()[:3] == ["job", "nobody", "live"]
    assert "--time 1h" in node.jobcell("show", "job").out
    job.release()


@pytest.mark.callers(BOTH)
def test_check_and_a_dry_run_name_a_dead_cell_and_change_nothing(node):
    job = node.start_job()  # its input must stay open, or its shell would end
    node.kill_supervisors(job)
    before = node.observer.look()
    assert "cell job is dead" in node.jobcell("check", status=1).out
    assert "cell job is dead" in node.jobcell("sweep", "--dry-run", status=1).out
    assert node.observer.look() == before
    node.jobcell("sweep")
    node.jobcell("check")


@pytest.mark.cgroups
@pytest.mark.callers(ALL)
def test_destroy_cancels_a_live_job(node):
    job = node.start_job("--report", "report.json", then="exec sleep 600")
    node.jobcell("destroy", "job")
    assert node.json("list") == []
    job.finish(143)
    assert node.report()["outcome"] == "cancelled"


def test_the_next_run_sweeps(node):
    node.kill_supervisors(node.start_job())
    node.configure("SweepInterval=1ms")
    node.sh("true")
    node.wait_until_clean()


@pytest.mark.callers(["user"])
def test_row_3_files_go_although_the_namespaces_are_gone_already(node):
    job = node.start_job()
    node.kill_supervisors(job)
    assert node.kill_named("jobcell-holder")
    node.jobcell("sweep")


def test_row_3_files_go_although_a_mount_will_not(node):
    job = node.start_job(first="mkdir /tmp/busy /tmp/free; touch /tmp/free/file")
    scratch = Path(node.show()["scratch"])
    witness = node.folder("witness")
    (witness / "file").touch()
    linux.mount(witness, scratch / "tmp/busy", flags=linux.MS_BIND)

    assert "something is mounted there" in job.release().err
    assert os.listdir(scratch / "tmp") == ["busy"] and (witness / "file").exists()
    assert node.show()["state"] == "stuck"
    node.jobcell("sweep", status=1)
    linux.unmount(scratch / "tmp/busy")
    node.jobcell("sweep")
    node.wait_until_clean()


def test_row_5_nodes_that_share_a_base_folder_keep_apart(node):
    other = {"JOBCELL_NODE": "n2", "JOBCELL_STATE_DIR": f"{node.state}2"}
    job = node.start_job(env=other, then="read line; cat /tmp/a/b/file")
    node.sh("true", "--id", "job")
    node.jobcell("destroy", "job")
    node.jobcell("sweep")
    assert sorted(os.listdir(node.base)) == ["n1", "n2"]
    assert job.release().out == "data\n"


def test_row_5_host_and_node_names_expand(node):
    node.configure(f"BasePath={node.home}/base-%h-%n")
    del node.env["JOBCELL_BASE_DIR"]
    node.sh("true")
    assert (node.home / f"base-{os.uname().nodename.split('.')[0]}-{NAME}").is_dir()


def test_row_5_a_second_installation_leaves_the_firsts_cells_alone(node):
    second = {"JOBCELL_STATE_DIR": f"{node.state}2"}
    job = node.start_job()
    scratch = Path(node.show()["scratch"])
    node.jobcell("sweep", env=second)
    node.kill_supervisors(job)
    node.jobcell("sweep", env=second)
    assert (scratch / "tmp/a/b/file").exists()
    node.jobcell("sweep")


@pytest.mark.callers(BOTH)
def test_row_14_a_requeued_job_starts_empty(node):
    node.kill_supervisors(node.start_job())
    assert node.sh("ls -A /tmp /dev/shm | grep -v ^/; :", "--id", "job").out.strip() == ""


def test_row_14_a_requeued_job_starts_while_its_old_scratch_remains(node):
    job = node.start_job()
    busy = Path(node.show()["scratch"], "tmp/a")
    linux.mount("busy", busy, "tmpfs")
    job.release()
    assert node.sh("ls -A /tmp", "--id", "job").out == ""
    linux.unmount(busy)
    node.jobcell("sweep")
    node.wait_until_clean()


@pytest.mark.callers(BOTH)
def test_a_job_survives_the_loss_of_its_state_folder(node):
    job = node.start_job(then="read line; cat /tmp/a/b/file")
    shutil.rmtree(node.state)
    node.jobcell("sweep")
    assert job.release().out == "data\n"


@pytest.mark.callers(BOTH)
def test_scratch_that_has_lost_its_record_is_swept(node):
    node.kill_supervisors(node.start_job())
    shutil.rmtree(node.state)
    assert node.states() == {"job": "dead"}
    node.jobcell("sweep")


def test_a_sweep_keeps_and_reports_what_it_does_not_understand(node):
    node.sh("true")
    later = node.state / NAME / "later"
    later.write_text("jobcell-record 99\nend\n")
    stranger = node.base / NAME / "precious"
    stranger.write_text("not ours")
    assert "from a later jobcell" in node.jobcell("sweep", status=1).err
    later.unlink()
    stranger.unlink()


def test_doctor_tries_only_what_it_is_asked_for(node):
    checks = node.json("doctor", "--only", "mem", "--only", "shm")["checks"]
    assert [check["name"] for check in checks] == ["cells", "--mem", "--shm", "space"]
    assert "did you mean mem?" in node.jobcell("doctor", "--only", "men", status=2).err


def test_doctor_agrees_with_run_as_root(node):
    node.require_limits()
    node.add_gpus()
    lacking = {check["name"] for check in node.json("doctor")["checks"] if not check["ok"]}
    assert lacking <= {"--io-read", "--io-write"}
    for option in ("--io-read", "--io-write"):
        node.sh("true", option, "1G", status=125 if option in lacking else 0)


@pytest.mark.callers(["user-no-namespaces"])
def test_doctor_says_how_to_fix_what_is_missing(node):
    checks = {check["name"]: check for check in node.json("doctor")["checks"]}
    assert checks["cells"]["ok"] and not checks["namespaces"]["ok"]
    assert "max_user_namespaces" in checks["namespaces"]["fix"]
    assert "NO  namespaces" in node.jobcell("doctor").out


@pytest.mark.callers(BOTH)
def test_a_live_cell_that_has_lost_its_record_can_be_destroyed(node):
    job = node.start_job(then="exec sleep 600")
    shutil.rmtree(node.state)
    assert node.states() == {"job": "live"}
    node.jobcell("destroy", "job")
    job.finish(143)


def test_a_cell_can_be_named_with_its_generation(node):
    job = node.start_job(then="exec sleep 600")
    node.jobcell("destroy", "job@00000000")
    node.jobcell("destroy", f"job@{node.show()['generation']}")
    job.finish(143)
