"""No result replaces another, lands outside its destination, or is called held when it is not."""

import fcntl
import os
import re
import shutil
import subprocess

import pytest

from support import linux
from support.callers import BOTH, USER
from support.disks import SmallDisk
from support.sandbox import SOURCE


def texts(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_text().strip() for path in files}


@pytest.mark.callers(BOTH)
def test_two_options_that_bring_one_name_keep_both(node):
    script = "cd /tmp; mkdir a b; echo one >a/r; echo two >b/r"
    stage = ["--stage-out", "/tmp/a/r:res/", "--stage-out", "/tmp/b/r:res/"]
    assert "is called r.job" in node.sh(script, "--id", "job", *stage).err
    assert texts(node.work / "res") == {"r": "one", "r.job": "two"}
    node.sh(script.replace("one", "new"), "--id", "job", *stage)
    assert texts(node.work / "res") == {"r": "new", "r.job": "two"}


def test_copies_into_one_new_folder_merge(node):
    for attempt in range(5):
        stage = ["--stage-out", f"/tmp/out:res{attempt}/"]
        first = "mkdir -p /tmp/out/sub; echo $JOBCELL_ID >/tmp/out/sub/$JOBCELL_ID"
        jobs = [node.start_job(*stage, id=f"j{i}", first=first) for i in range(8)]
        for job in jobs:
            job.stdin.write(b"\n")
            job.stdin.flush()
        for job in jobs:
            job.finish()
        assert texts(node.work / f"res{attempt}") == {f"out/sub/j{i}": f"j{i}" for i in range(8)}


def test_nothing_is_written_through_a_link_that_an_earlier_run_has_left(node):
    elsewhere = node.folder("elsewhere")
    (elsewhere / "f").write_text("precious")
    stage = ["--stage-out", "/tmp/out:res/"]
    node.sh(f"mkdir /tmp/out; ln -s {elsewhere} /tmp/out/data", *stage)
    node.sh("mkdir -p /tmp/out/data; echo new >/tmp/out/data/f", *stage)
    assert texts(elsewhere) == {"f": "precious"}
    assert texts(node.work / "res") == {"out/data/f": "new"}


def test_a_percent_sign_in_a_plain_run_stays_as_typed(node):
    node.sh("echo text >/tmp/r", "--stage-out", "/tmp/r:100%%-%j")
    assert os.listdir(node.work) == ["100%%-%j"]


def test_a_failed_step_is_remembered_although_the_state_folder_is_full(node):
    state = SmallDisk(node.state, "1M")
    node.jobcell("create", "job", "--keep-on-failure")
    with state.full():
        for _ in range(30):
            node.exec(f"echo {'x' * 300} >/tmp/f")
        node.exec("echo precious >/tmp/f; exit 3", status=3)
        assert "is held" in node.jobcell("destroy", "job", status=1).err
    node.jobcell("fetch", "job", "back")
    assert texts(node.work / "back") == {"tmp/f": "precious"}
    node.jobcell("destroy", "job")
    state.remove()


@pytest.mark.kinds(["dir", "tmpfs", "image", "xfs", "thin"])
@pytest.mark.parametrize("source", ["/tmp/r", "/dev/shm/r"])
def test_the_commands_in_the_message_fetch_and_delete_what_is_held(node, scratch, source):
    stage = ["--stage-out", f"{source}:/proc/no/such/"]
    said = node.sh(f"echo precious >{source}", "--id", "job", *scratch, *stage, status=125).err
    fetch, destroy = re.findall(r"`(jobcell .*?)`", said)
    [held] = node.json("held")
    assert (held["id"], held["reason"]) == ("job", "its stage-out failed")
    node.spawn(*fetch.split()).finish()
    assert list(texts(node.work / "held-job").values()) == ["precious"]
    node.spawn(*destroy.split()).finish()
    assert node.json("held") == []


@pytest.mark.callers(BOTH)
def test_fetch_replaces_nothing(node):
    node.sh("echo held >/tmp/f; false", "--id", "job", "--keep-on-failure", status=1)
    node.spawn("sh", "-c", "mkdir -p to/tmp; echo mine >to/tmp/f").finish()
    node.jobcell("fetch", "job", "to")
    assert sorted(texts(node.work / "to").values()) == ["held", "mine"]
    assert "there already" in node.jobcell("fetch", "job", "to", status=1).err
    assert "no held cell" in node.jobcell("fetch", "other", "to", status=1).err
    node.jobcell("destroy", "job")


@pytest.mark.callers(BOTH)
def test_fetch_gets_what_its_owner_has_made_unreadable(node):
    script = "cd /tmp; mkdir -p a/b; echo precious >a/b/f; chmod 0 a/b/f a/b a; false"
    node.sh(script, "--id", "job", "--keep-on-failure", status=1)
    node.jobcell("fetch", "job", "to")
    assert texts(node.work / "to") == {"tmp/a/b/f": "precious"}
    node.jobcell("destroy", "job")


def test_a_fetch_that_fails_looks_unfinished_and_can_be_repeated(node):
    small = SmallDisk(node.work / "small", "1M")
    node.sh("echo held >/tmp/f; false", "--id", "job", "--keep-on-failure", status=1)
    with small.full():
        said = node.jobcell("fetch", "job", "small/to", status=1).err
    [part] = os.listdir(small.folder / "to")
    assert part.endswith(".part") and f"small/to/{part}" in said
    with small.full():
        said = node.jobcell("fetch", "job", "small/to", status=1).err
    assert f"earlier tries take room in small/to/{part.removesuffix('.part')}*.part" in said
    node.jobcell("fetch", "job", "small/to")
    assert texts(small.folder / "to") == {"tmp/f": "held"}
    assert not list(small.folder.glob("to/*.part*"))
    node.jobcell("destroy", "job")
    small.remove()


@pytest.mark.parametrize("saved", [".bak/f", ".tgz", "2/f"])
def test_fetch_leaves_what_a_user_has_saved_of_an_unfinished_one(node, saved):
    node.sh("echo held >/tmp/f; false", "--id", "job", "--keep-on-failure", status=1)
    [held] = node.json("held")
    path = node.work / f"to/unfinished-{held['name']}.part{saved}"
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    node.jobcell("fetch", "job", "to")
    assert sorted(texts(node.work / "to").values()) == ["held", "mine"]
    node.jobcell("destroy", "job")


def test_fetch_keeps_out_of_a_folder_that_another_is_writing_to(node):
    node.sh("echo held >/tmp/f; false", "--id", "job", "--keep-on-failure", status=1)
    [held] = node.json("held")
    part = node.work / f"to/unfinished-{held['name']}.part"
    part.mkdir(parents=True)
    other = os.open(part.parent, os.O_RDONLY)
    fcntl.flock(other, fcntl.LOCK_EX)
    said = node.jobcell("fetch", "job", "to", status=1).err
    os.close(other)
    assert "another fetch" in said and part.exists()
    node.jobcell("destroy", "job")


def test_the_history_does_not_call_a_job_with_a_failed_stage_out_a_success(node):
    node.sh("echo text >/tmp/r", "--id", "job", "--stage-out", "/tmp/r:/proc/no/such/", status=125)
    [past] = node.json("history")
    assert (past["outcome"], past["exit_code"]) == ("error", 125)
    node.jobcell("destroy", "job")


def test_a_cell_that_is_held_inside_another_says_how_long_it_lasts(node):
    inner = "jobcell run --id inner --keep-on-failure false"
    assert "or the end of cell outer" in node.sh(inner, "--id", "outer", status=1).err


def test_scratch_that_somebody_has_removed_is_not_called_held(node):
    job = node.start_job("--keep-on-failure", first="", then="read line; false")
    shutil.rmtree(node.show()["scratch"])
    said = job.release(1).err
    assert "files are lost" in said and "is held" not in said


def test_systemd_tmpfiles_spares_our_files(node):
    if not shutil.which("systemd-tmpfiles"):
        pytest.skip("needs systemd-tmpfiles")
    root = node.folder("root")
    rules = root / "usr/lib/tmpfiles.d"
    rules.mkdir(parents=True)
    (rules / "tmp.conf").write_text("q /var/tmp 1777 - - 0\n")
    shutil.copy(SOURCE / "packaging/tmpfiles/jobcell.conf", rules)
    (root / "var/tmp").mkdir(parents=True)
    (root / "var/tmp/stranger").touch()
    node.env["JOBCELL_BASE_DIR"] = str(root / "var/tmp/jobcell")
    node.sh("echo precious >/tmp/f; false", "--id", "job", "--keep-on-failure", status=1)
    before = texts(root / "var/tmp/jobcell")
    subprocess.run(["systemd-tmpfiles", "--clean", f"--root={root}"], check=True)
    assert os.listdir(root / "var/tmp") == ["jobcell"]
    assert texts(root / "var/tmp/jobcell") == before and len(before) == 2
    node.jobcell("destroy", "job")


@pytest.mark.parametrize("exception, is_safe", [("", False), ("x {}/b*", True)])
def test_doctor_says_if_systemd_tmpfiles_would_age_the_base_folder(node, exception, is_safe):
    if not shutil.which("systemd-tmpfiles") or os.geteuid() != 0:
        pytest.skip("needs root and systemd-tmpfiles")
    rules = node.folder("rules")
    (rules / "a.conf").write_text(f"d {node.home} - - - 10d\n{exception.format(node.home)}\n")
    linux.mount(rules, "/usr/lib/tmpfiles.d", flags=linux.MS_BIND)
    checks = {check["name"]: check["ok"] for check in node.json("doctor")["checks"]}
    linux.unmount("/usr/lib/tmpfiles.d")
    assert checks["ageing"] == is_safe


def test_two_names_of_one_folder_keep_both_results(node):
    node.spawn("sh", "-c", "mkdir res; ln -s res alias").finish()
    script = "cd /tmp; mkdir a b; echo one >a/r; echo two >b/r"
    node.sh(script, "--stage-out", "/tmp/a/r:res/", "--stage-out", "/tmp/b/r:alias/")
    assert sorted(texts(node.work / "res").values()) == ["one", "two"]


def test_a_failed_step_is_remembered_although_the_record_is_lost(node):
    node.jobcell("create", "job", "--keep-on-failure")
    node.exec("exit 3", status=3)
    (node.state / "n1/job").unlink()
    node.jobcell("sweep", status=None)
    assert "is held" in node.jobcell("destroy", "job", status=1).err
    node.jobcell("destroy", "job")


def test_root_fetches_through_no_link_and_into_no_folder_of_a_users(node):
    node.sh("touch /tmp/f; false", "--id", "job", "--keep-on-failure", "--user", USER, status=1)
    rules = node.folder("rules")
    (node.work / "link").symlink_to(rules)
    (node.work / "theirs").mkdir()
    os.chown(node.work / "theirs", USER, -1)
    for destination in ("link", "link/", "theirs"):
        node.jobcell("fetch", "job", destination, status=1)
    assert os.listdir(rules) == os.listdir(node.work / "theirs") == []
    node.jobcell("destroy", "job")
