"""Whether the node can start a job: `check`, `config --check`, and the last good settings."""

import json
import os

import pytest

from support import disks
from support.disks import SmallDisk
from support.metrics import series
from support.sandbox import IS_ROOT

pytestmark = pytest.mark.skipif(not IS_ROOT, reason="needs root")


@pytest.fixture
def disk(node):
    disk = SmallDisk(node.folder("disk"), "32M")
    node.env["JOBCELL_BASE_DIR"] = str(disk.folder)
    yield disk
    disk.remove()


def test_check_and_doctor_say_that_the_disk_is_full_or_read_only(node, disk):
    assert node.jobcell("check").out == ""
    with disk.full():
        assert "is full" in node.jobcell("check", status=1).out
        assert "NO  space" in node.jobcell("doctor", status=None).out
        assert "takes no jobs" in node.jobcell("sweep").err
        assert series(node.jobcell("metrics").out)["node_unfit"] == 1
    with disk.read_only():
        assert "read-only" in node.jobcell("check", status=1).out
    node.jobcell("sweep")
    found = series(node.jobcell("metrics").out)
    assert node.jobcell("check").out == "" and found["node_unfit"] == 0
    assert 31 << 20 < found["base_free_bytes"] <= found["base_size_bytes"] == 32 << 20


def test_check_answers_while_the_disk_hangs(node):
    node.configure("KillTimeout=1s")
    with disks.loop_file_system(node, "disk") as folder:
        node.env["JOBCELL_BASE_DIR"] = str(folder)
        node.observer.accept_disks()
        node.sh("true")
        with disks.frozen(folder):
            for _ in range(2):
                assert "does not answer" in node.jobcell("check", status=1).out
        node.wait_until_clean()
        node.jobcell("check")


def test_min_free_and_base_is_mount_refuse_a_cell(node, disk):
    node.configure("BaseIsMount=yes", "MinFree=20M")
    node.sh("true")
    (disk.folder / "filler").write_bytes(bytes(16 << 20))
    assert "and MinFree is 20" in node.sh("true", status=125).err
    node.env["JOBCELL_BASE_DIR"] = "/jobcell-test-not-mounted/base"
    assert "is not mounted" in node.jobcell("check", status=1).out


def test_config_check_names_each_setting_that_is_wrong(node):
    assert node.jobcell("config", "--check").out == ""
    del node.env["JOBCELL_BASE_DIR"]
    node.configure(
        "BasePath=/tmp", "Prolog=/nonesuch", "Scratch=2G", "MaxScratch=1G", "Grce=1s",
        "NodeName=gpu1 Shared=perhaps", "Dirs=/tmp,/nonesuch", "ScratchGres=a:lot", "MinFree",
    )
    lines = json.loads(node.jobcell("config", "--check", "--json", status=1).out)
    keys = ["BasePath", "Prolog", "Scratch", "Shared", "Dirs", "ScratchGres"]
    wrong = ["'Grce'", "'MinFree'", *(f"{key}: " for key in keys)]
    assert [sum(word in line for line in lines) for word in wrong] == [1] * len(lines)


def test_check_misses_no_hook_that_has_been_removed(node):
    hook = node.script("prolog", "true")
    node.configure(f"Prolog={hook}")
    node.jobcell("sweep")
    hook.unlink()
    assert "takes no jobs: Prolog" in node.jobcell("check", status=1).out


@pytest.mark.parametrize(
    "line", ["Scratch=1G", "MinFree=1G", "SlurmBinDir=/nonesuch", "MetricsFile=/nonesuch/x"]
)
def test_config_check_knows_the_machine(node, disk, line):
    node.configure(line)
    assert node.jobcell("config", "--check", status=1).out.startswith(line.split("=")[0] + ": ")


def test_config_check_builds_a_cell(node):
    node.configure("CgroupParent=/nonesuch/at/all")
    assert "no cell can be built" in node.jobcell("config", "--check", status=1).out


def test_a_config_that_turns_bad_gives_way_to_the_last_good_one(node):
    node.configure("Grace=3s", "Dirs=/tmp")
    node.jobcell("sweep")
    node.configure("Grace=3s", "Dirs=/tmp", "Dirz=/var/tmp")
    ran = node.sh("touch /dev/shm/shared; true")
    os.unlink("/dev/shm/shared")
    assert "unknown key 'Dirz'" in ran.err and "last good settings" in ran.err
    assert "Dirz" in node.jobcell("check", status=1).out
    assert "Dirz" in node.jobcell("config", status=2).err
    (node.data / ".last-good-n1").unlink()
    assert "Dirz" in node.sh("true", status=125).err
    assert series(node.jobcell("metrics").out)["config_errors"] == 1


def test_the_printed_settings_leave_end_hung_steps_unset(node):
    assert "\n#EndHungSteps=\n" in node.jobcell("config").out
    node.configure("EndHungSteps=no")
    assert "\nEndHungSteps=no\n" in node.jobcell("config").out


def test_only_scratch_with_no_result_makes_way(node, disk):
    write = "head -c 5M /dev/zero >/tmp/a"
    jobs = {
        "crashed": (f"{write}; false", "--stage-out=/tmp/out:out"),
        "mistyped": (write, "--stage-out=/tmp/out:out"),
        "kept": (f"{write}; false", "--stage-out=/tmp/out:out", "--keep-on-failure"),
        "result": (f"{write}; false", "--stage-out=/tmp/a:/nonesuch/a", "--stage-out=/tmp/b:b"),
    }
    for id, (script, *options) in jobs.items():
        said = node.sh(script, "--id", id, *options, status=None).err
        assert "is held" in said and ("first to go" in said) == (id == "crashed")
    assert [one["id"] for one in node.json("held") if one["expendable"]] == ["crashed"]
    node.jobcell("sweep")
    assert set(node.states()) == set(jobs)
    assert "is held for 4 jobs, and 5" in node.jobcell("check").out
    assert 5 << 20 <= series(node.jobcell("metrics").out)["expendable_bytes"] < 6 << 20

    node.configure("MinFree=25M")
    assert "is held for 3 jobs" in node.jobcell("sweep").err
    assert set(node.states()) == set(jobs) - {"crashed"}
    for id in node.states():
        node.jobcell("destroy", id)
    node.jobcell("sweep")
    node.jobcell("check")
