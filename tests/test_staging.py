"""`stage`, --stage-in, --stage-out, and held scratch."""

import os
import pty
import signal
import stat
from pathlib import Path

import pytest

from support import linux
from support.callers import BOTH, USER, as_user

TREE = """
    mkdir -p tree/sub/deeper tree/empty; cd tree
    echo text >plain; chmod 640 plain; : >nothing; echo odd >"$(printf 'a b\\n\\377')"
    seq 200000 >sub/long; ln sub/long sub/deeper/second; ln -s ../plain sub/link; ln -s no broken
    mkfifo fifo; echo head >holes; truncate -s 1G holes; echo tail >>holes; truncate -s 2G holes
    find . -exec touch -h -d '2001-02-03 04:05:06.789' {} +; chmod 555 sub/deeper
"""


def describe(top):
    found = {}
    for path in [top, *top.rglob("*")]:
        status = path.lstat()
        facts = [status.st_mode, status.st_mtime_ns]
        if path.is_symlink():
            facts.append(os.readlink(path))
        elif stat.S_ISREG(status.st_mode):
            with open(path, "rb") as file:
                head = file.read(2 << 20)
                file.seek(1 << 30)
                facts += [head, file.read(9), status.st_size, status.st_nlink]
            assert status.st_blocks < 10000
        found[path.relative_to(top)] = facts
    return found


@pytest.fixture
def cell(node):
    node.jobcell("create", "job")
    yield
    node.jobcell("destroy", "job")


def stalled_stage(node, **options):
    """Returns once a part of the file has arrived."""
    stage = node.start("stage", "job", "-", "/tmp/file", **options)
    stage.stdin.write(b"x" * (1 << 20))
    stage.stdin.flush()
    return stage


@pytest.mark.callers(["root", "root-4.18-v1", "user"])
@pytest.mark.parametrize("backend", ["dir", "tmpfs"])
def test_a_tree_goes_in_and_out_with_modes_times_links_and_holes(node, backend):
    node.spawn("sh", "-ec", TREE).finish()
    stage = ["--stage-in", "tree:/tmp/a/b", "--stage-out", "/tmp/a/b:back"]
    assert node.sh("true", "--backend", backend, *stage).err == ""
    assert describe(node.work / "back") == describe(node.work / "tree")
    assert sorted(os.listdir(node.work)) == ["back", "tree"]


@pytest.mark.callers(BOTH)
def test_destinations_are_chosen_as_cp_chooses_them(node, cell):
    node.spawn("sh", "-ec", "mkdir d; echo one >d/f; echo two >g").finish()
    for source, destination in [
        ("g", "/tmp"), ("g", "/tmp/new/"), ("d", "/tmp"), ("d/.", "/tmp/new"), ("g", "/tmp/d/f"),
    ]:
        node.jobcell("stage", "job", source, destination)
    node.jobcell("stage", "job", "-", "/tmp/piped", input="three\n")
    assert sorted(node.exec("cd /tmp; grep -r .").out.split()) == [
        "d/f:two", "g:two", "new/f:one", "new/g:two", "piped:three",
    ]


def test_the_hosts_side_may_be_in_a_folder_that_the_cell_hides(node):
    private = node.folder("private")
    (private / "in").write_text("text")
    stage = ["--stage-in", f"{private}/in:/tmp/f", "--stage-out", f"/tmp/f:{private}"]
    node.sh("true", "--dirs", f"/tmp,{private}", *stage)
    assert (private / "f").read_text() == "text"


def test_a_tree_is_added_to_one_that_is_there(node):
    node.spawn("sh", "-ec", "mkdir -p out/r; echo old >out/r/a; echo kept >out/r/b").finish()
    node.sh("mkdir -p /tmp/r/s; echo new | tee /tmp/r/a >/tmp/r/s/c", "--stage-out", "/tmp/r:out")
    assert sorted(node.spawn("grep", "-r", ".", "out").finish().out.split()) == [
        "out/r/a:new", "out/r/b:kept", "out/r/s/c:new",
    ]


def test_copies_have_the_users_rights_and_no_more(node):
    shut = node.folder("shut", 0o700)
    (shut / "secret").write_text("secret")
    (shut / "secret").chmod(0o644)
    node.jobcell("create", "job", "--user", USER, "--stage-out", "/tmp/link:stolen")
    assert "denied" in node.jobcell("stage", "job", shut / "secret", "/tmp/f", status=1).err
    node.exec(f"ln -s {shut} /tmp/folder; ln -s {shut}/secret /tmp/link")
    assert "denied" in node.jobcell("stage", "job", "/etc/passwd", "/tmp/folder/f", status=1).err
    node.jobcell("stage", "job", "/etc/passwd", "/tmp/f")
    assert node.exec("stat -c %u /tmp/f").out == f"{USER}\n"
    assert "denied" in node.jobcell("destroy", "job", status=1).err
    assert os.listdir(node.work) == [] and os.listdir(shut) == ["secret"]
    node.jobcell("destroy", "job")


@pytest.mark.callers(["user"])
@pytest.mark.parametrize(
    "words, message",
    [
        (["--stage-in", "file"], "is not SOURCE:DEST"),
        (["--stage-in", "file:relative"], "must be absolute"),
        (["--stage-in", "nosuch:/tmp/x"], "cannot open nosuch: No such file"),
        (["--stage-in", "/etc/passwd:/dev/null"], "not a plain file"),
        (["--stage-in", "deep:/tmp/x"], "more than 256 folders deep"),
    ],
)
def test_a_bad_stage_in_stops_the_job(node, words, message):
    (node.work / ("deep/" * 300)).mkdir(parents=True)
    assert message in node.sh("touch ran", *words, status=125).err
    assert not (node.work / "ran").exists()


@pytest.mark.callers(BOTH)
@pytest.mark.parametrize("name", ["TERM", "INT", "KILL"])
def test_row_9_a_cancelled_copy_leaves_no_file_and_no_process(node, cell, name):
    before = node.observer.look()
    stage = stalled_stage(node)
    assert node.exec("ls -A /tmp").out == ""
    stage.send_signal(signal.Signals["SIG" + name])
    assert stage.wait() == -signal.Signals["SIG" + name]
    linux.wait_for(lambda: not [n for n in node.observer.look() - before if "cgroup" not in n[:6]])
    assert node.exec("ls -A /tmp").out == ""


@pytest.mark.callers(BOTH)
def test_row_9_a_copy_dies_with_the_cell(node):
    node.jobcell("create", "job", "--epilog", "ls -A /tmp")
    stage = stalled_stage(node)
    assert node.jobcell("destroy", "job").out == ""
    assert stage.wait() == 1


@pytest.mark.callers(BOTH)
def test_a_stalled_source_is_given_up(node):
    node.configure("StageTimeout=1s")
    node.jobcell("create", "job")
    stage = stalled_stage(node)
    assert stage.wait(linux.PATIENCE) == 1 and b"no progress for 1s" in stage.stderr.read()
    os.mkfifo(node.work / "fifo")
    assert "no progress" in node.jobcell("stage", "job", "fifo", "/tmp/f", status=1).err
    assert node.exec("ls -A /tmp").out == ""
    node.jobcell("destroy", "job")


@pytest.mark.callers(BOTH)
@pytest.mark.parametrize("source", ["tree/big", "tree"])
def test_a_full_disk_leaves_no_partial_file_and_spares_the_old_one(node, source):
    node.spawn("sh", "-ec", "mkdir tree; echo a >tree/a; head -c 3M /dev/zero >tree/big").finish()
    node.jobcell("create", "job", "--backend", "tmpfs", "--scratch", "2M")
    node.exec("echo old >/tmp/big")
    assert "No space left" in node.jobcell("stage", "job", source, "/tmp", status=1).err
    assert node.exec("ls -A /tmp; cat /tmp/big").out == "big\nold\n"
    node.jobcell("destroy", "job")


def test_a_terminal_shows_progress(node, cell):
    ours, theirs = pty.openpty()
    stage = stalled_stage(node, stderr=theirs)
    seen = b""
    while b"1M of -" not in seen:
        seen += os.read(ours, 4096)
    stage.finish()
    os.close(ours)
    os.close(theirs)


def test_results_are_on_disk_before_they_have_their_name_and_the_scratch_goes(node):
    trace = ["strace", "-f", "-o", "trace", "-e", "fsync,syncfs,renameat,renameat2,unlinkat"]
    stage = ["--stage-out", "/tmp/file:file", "--stage-out", "/tmp/tree:tree"]
    job = ["sh", "-c", "echo a >/tmp/file; mkdir /tmp/tree; echo b >/tmp/tree/leaf"]
    node.do_without_leak_sanitizer()
    node.spawn(*trace, "jobcell", "run", *stage, *job).finish()
    lines = (node.work / "trace").read_text().splitlines()
    calls = [line.split()[1].split("(")[0].rstrip("2") for line in lines if line.endswith("= 0")]
    assert calls[3:9] == ["fsync", "renameat", "fsync", "syncfs", "renameat", "fsync"]
    assert calls.index("unlinkat") > 8


@pytest.mark.callers(BOTH)
@pytest.mark.parametrize("backend", ["dir", "tmpfs"])
def test_a_failed_stage_out_holds_the_scratch(node, backend):
    options = ["--id", "job", "--backend", backend, "--report", "report.json"]
    stage = ["--stage-out", "/tmp/f:/no/such/place", "--stage-out", "/tmp/f:good"]
    job = node.sh("echo result >/tmp/f", *options, *stage, status=125)
    cell = node.show()
    assert (cell["state"], node.report()["held"]) == ("held", cell["scratch"])
    assert cell["scratch"] in job.err and "jobcell destroy job" in job.err
    assert all(leak.startswith("file") for leak in node.observer.leaks())
    node.jobcell("sweep")
    node.jobcell("check")
    assert Path(cell["scratch"], "tmp/f").read_text() == "result\n"
    assert (node.work / "good").read_text() == "result\n"
    node.jobcell("destroy", "job")


@pytest.mark.parametrize("backend", ["dir", "tmpfs"])
def test_keep_on_failure_hands_the_files_to_the_user(node, backend):
    options = ["--id", "job", "--user", USER, "--backend", backend, "--keep-on-failure"]
    node.sh("touch /tmp/f", *options)
    node.assert_clean()
    node.sh("umask 77; echo clue >/tmp/f; exit 3", *options, status=3)
    path = Path(node.show()["scratch"], "tmp/f")
    assert node.spawn("cat", path, prefix=as_user(USER)).finish().out == "clue\n"
    assert node.sh("ls /tmp", *options).out == ""
    node.jobcell("create", "job")
    assert "an earlier run, is still held" in node.jobcell("destroy", "job").err
    assert path.exists()
    node.jobcell("destroy", "job")


@pytest.mark.callers(BOTH)
def test_a_crash_counts_as_a_failure_and_a_sweep_does_the_stage_out(node):
    job = node.start_job("--keep-on-failure", "--stage-out", "/tmp/a/b/file:out")
    node.kill_supervisors(job)
    assert "is held" in node.jobcell("sweep", cwd="/").err
    assert (node.work / "out").read_text() == "data\n"
    node.jobcell("destroy", "job")


def test_a_created_cell_is_held_if_a_step_failed(node):
    for script, status in [("true", 0), ("false", 1)]:
        node.jobcell("create", "job", "--keep-on-failure")
        node.exec(script, status=status)
        node.jobcell("destroy", "job", status=status)
    assert node.states() == {"job": "held"}
    node.jobcell("destroy", "job")


def test_held_space_is_capped_for_each_user(node):
    def fail(id, user):
        options = ["--id", id, "--user", user, "--keep-on-failure"]
        return node.start("run", *options, "sh", "-c", "head -c 2M /dev/zero >/tmp/f; false")

    node.configure("HoldLimit=5M")
    errors = [job.finish(1).err for job in [fail(id, USER) for id in "abcd"] + [fail("e", 0)]]
    assert sum("HoldLimit is 5M" in error for error in errors) == 2
    assert sorted(cell["uid"] for cell in node.json("list")) == [0, USER, USER]
    for id in "abcde":
        node.jobcell("destroy", id)


def test_held_scratch_expires(node):
    node.configure("HoldExpiry=1s")
    node.sh("false", "--keep-on-failure", status=1)
    assert list(node.states().values()) == ["held"]
    linux.wait_for(lambda: "cleaned up" in node.jobcell("sweep").out)


def test_a_routine_destroy_does_not_take_a_hold_that_nobody_has_heard_of(node):
    node.jobcell("create", "job", "--time", "100ms", "--keep-on-failure")
    linux.wait_for(lambda: node.states() == {"job": "held"})
    assert "is held because" in node.jobcell("destroy", "job", status=1).err
    node.jobcell("destroy", "job")
    node.wait_until_clean()


def test_a_stream_is_not_staged_out(node):
    job = node.sh("ln -s /dev/zero /tmp/f", "--id", "job", "--stage-out", "/tmp/f:f", status=125)
    assert "neither a plain file nor a folder" in job.err
    node.jobcell("destroy", "job")


def test_a_link_through_proc_does_not_lead_to_roots_working_directory(node):
    inner = node.folder("shut", 0o700) / "inner"
    inner.mkdir()
    inner.chmod(0o777)
    node.jobcell("create", "job", "--user", USER, "--stage-out", "/tmp/f:out/")
    node.exec("touch /tmp/f; ln -s /proc/self/cwd out")
    node.jobcell("destroy", "job", cwd=inner, status=1)
    assert os.listdir(inner) == []
    node.jobcell("destroy", "job")


@pytest.mark.callers(["user"])
def test_a_read_only_tree_can_be_staged_out_twice(node):
    for text in ("first", "second"):
        script = f"mkdir -p /tmp/r/s; echo {text} | tee /tmp/r/f >/tmp/r/s/f; chmod -R a-w /tmp/r"
        node.sh(script, "--stage-out", "/tmp/r:.")
    assert (node.work / "r/s/f").read_text() == "second\n"
    assert stat.S_IMODE((node.work / "r/s").stat().st_mode) == 0o555


def test_what_cannot_be_moved_from_memory_to_disk_is_counted_and_the_rest_held(node):
    script = f"cd /tmp; touch good shut; chmod 0 shut; mkdir -p {'d/' * 300}; false"
    options = ["--id", "job", "--user", USER, "--backend", "tmpfs", "--keep-on-failure"]
    assert "2 entries of /tmp/. are unreadable" in node.sh(script, *options, status=1).err
    assert Path(node.show()["scratch"], "tmp/good").exists()
    node.jobcell("destroy", "job")


@pytest.mark.callers(["user"])
def test_results_that_were_lost_with_the_memory_are_not_called_delivered(node):
    node.jobcell("create", "job", "--backend", "tmpfs", "--stage-out", "/tmp/.:out/")
    node.exec("touch /tmp/result")
    node.kill_named("jobcell-holder")
    assert "its stage-out failed" in node.jobcell("destroy", "job", status=1).err
    node.jobcell("destroy", "job")
