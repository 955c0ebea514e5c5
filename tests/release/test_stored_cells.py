"""Today's commands open the records, labels, history and samples that the release wrote."""

import json
from pathlib import Path

import pytest

import stored
from support import linux
from support.callers import USER


def assert_has(found, **wanted):
    assert {key: found[key] for key in wanted} == wanted


def test_a_live_cell_is_shown_with_its_user_limits_and_steps(node):
    stored.plant(node, "live")
    cell = node.show("live")
    assert_has(cell, generation="bdeb2b24", state="live", name='a "fit", 100%', backend="dir")
    assert_has(cell, user="nobody", uid=USER, scratch=f"{node.base}/n1/live@bdeb2b24")
    assert int(cell["created"]) == 1798286333 + stored.shift()
    assert_has(cell["limits"], memory_bytes=64 << 20, cpus=1.5, pids=100, shm_bytes=8 << 20)
    [step] = cell["steps"]
    assert_has(step, command="sh", exit_code=4, wall_seconds=0.003, cpu_seconds=0.002835)
    node.jobcell("destroy", "live")


def test_a_live_cell_survives_a_sweep_takes_a_step_and_delivers_its_result(node):
    stored.plant(node, "live")
    node.jobcell("sweep")
    assert node.exec("id -u; echo more >>/tmp/result", id="live").out == f"{USER}\n"
    node.jobcell("destroy", "live", cwd="/")
    assert (node.work / "delivered").read_text() == "result\nmore\n"
    assert (node.work / "delivered").stat().st_uid == USER
    assert (node.work / "epilog").read_text() == "two\nlines\n"


def test_a_run_is_live_while_its_record_is_locked_and_is_then_swept_and_held(node):
    stored.plant(node, "run")
    with stored.supervising(node.state / "n1/run"):
        node.jobcell("sweep")
        assert_has(node.show("run"), state="live", user="root", uid=0)
        assert node.show("run")["limits"]["time_seconds"] == 3600
    assert node.states() == {"run": "dead"}
    node.jobcell("sweep")
    assert (node.work / "delivered").read_text() == "result\n"
    assert node.show("run")["hold"]["reason"] == "its job did not succeed"
    node.jobcell("destroy", "run")


@pytest.mark.parametrize("id", ["live", "run", "4711"])
def test_a_result_that_a_reboot_kept_from_its_stage_out_is_held_by_its_label(node, id):
    stored.plant(node, "slurm" if id == "4711" else id, rebooted=True)
    node.jobcell("sweep")
    cell = node.show(id)
    assert cell["state"] == "held"
    assert cell["hold"]["reason"] == "the node restarted before its stage-out"
    assert Path(cell["scratch"], "tmp/result").read_text() == "result\n"
    assert not (node.work / "delivered").exists()
    node.jobcell("destroy", f"{id}@{cell['generation']}")
    node.wait_until_clean()


def test_a_stuck_cell_is_reported_with_its_problem_and_then_swept(node):
    stored.plant(node, "stuck")
    problem = f"cannot remove {node.base}/n1/stuck@0e24a9c7/tmp/busy: something is mounted there"
    assert_has(node.show("stuck"), state="stuck", problem=problem)
    assert problem in node.jobcell("check", status=1).out
    node.jobcell("sweep")
    [entry] = node.json("history")
    assert_has(entry, id="stuck", outcome="exited", exit_code=0)


def test_a_stuck_cell_is_swept_by_its_label_after_a_reboot(node):
    stored.plant(node, "stuck", rebooted=True)
    assert node.states() == {"stuck": "dead"}
    node.jobcell("sweep")
    assert node.states() == {}


@pytest.mark.parametrize("rebooted", [False, True], ids=["record", "label"])
def test_a_held_cell_keeps_its_files_until_it_is_destroyed(node, rebooted):
    stored.plant(node, "held", rebooted)
    node.jobcell("sweep")
    node.jobcell("check")
    cell = node.show("held")
    assert_has(cell, state="held", user="nobody", uid=USER)
    assert_has(cell["hold"], reason="its job did not succeed", expires=None)
    assert rebooted or cell["hold"]["bytes"] == 12288
    assert Path(cell["scratch"], "tmp/result").read_text() == "result\n"
    node.jobcell("destroy", "held")


def test_a_slurm_jobs_cell_lives_until_the_controller_says_that_the_job_is_over(node):
    stored.plant(node, "slurm")
    node.script("squeue", f"echo $SLURM_CONF >{node.work}/asked; echo 4711 RUNNING")
    node.jobcell("sweep")
    assert_has(node.show("4711"), state="live", user="nobody", uid=USER)
    assert (node.work / "asked").read_text() == f"{node.sandbox.folder}/slurm.conf\n"
    node.script("squeue", "echo 4711 COMPLETED")
    node.jobcell("sweep")
    linux.wait_for(lambda: node.states() == {})
    assert (node.work / "delivered").read_text() == "result\n"
    node.wait_until_clean()


def test_the_history_lists_the_releases_cells_beside_todays(node):
    stored.plant(node, "history")
    node.sh("true", "--id", "today")
    entries = {entry["id"]: entry for entry in node.json("history")}
    assert {id: (e["user"], e["outcome"], e["exit_code"]) for id, e in entries.items()} == {
        "live": ("nobody", "ended", None),
        "run": ("root", "exited", 0),
        "stuck": ("root", "exited", 0),
        "held": ("nobody", "exited", 3),
        "fit": ("root", "exited", 7),
        "today": ("root", "exited", 0),
    }
    assert [step["exit_code"] for step in entries["live"]["steps"]] == [4]
    assert_has(entries["fit"], wall_seconds=0.411, cleanup_seconds=0.006, deleted_files=3)
    assert_has(entries["fit"], cpu_seconds=0.011314, peak_memory_bytes=5107712)
    assert_has(entries["fit"], read_bytes=8192, written_bytes=4 << 20, io_stall_seconds=0.000104)
    assert entries["fit"]["limits"]["memory_bytes"] == 64 << 20


def test_samples_give_the_history_its_peaks_and_the_page_its_curves(node):
    stored.plant(node, "history")
    [entry] = [entry for entry in node.json("history") if entry["id"] == "fit"]
    assert_has(entry, scratch_used_bytes=4202496, processes=2)
    page = node.jobcell("report", "fit").out
    assert "limit 64M" in page and "with status 7" in page and "was not sampled" not in page


def test_a_report_still_has_every_key_of_the_releases_with_the_same_meaning(node):
    node.require_limits()
    released = json.loads((stored.SAMPLES / "report.json").read_text())
    options = ["--id", "fit", "--mem", "64M", "--report", "report.json"]
    node.sh("exit 7", *options, status=7)
    today = node.report()
    measured = {key for key in released if key.endswith(("_seconds", "_bytes"))}
    assert_has(today, **{key: released[key] for key in released.keys() - measured})
    assert all(isinstance(today[key], (int, float, type(None))) for key in measured)
    assert min(today[key] for key in ("cpu_seconds", "peak_memory_bytes")) > 0
