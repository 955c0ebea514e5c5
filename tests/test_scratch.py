"""One suite for every kind of scratch, and what is special to each."""

import os
import socket
import stat
from pathlib import Path

import pytest

from support import disks, linux
from support.backends import ALL, CAP, CAPPED, KINDS
from support.callers import OTHER_USER, USER, as_user
from support.crash import Scenario, Sweep

FILL = "dd if=/dev/zero of=/tmp/fill bs=1M count=64 conv=fsync"


def is_refusal(text):
    return "No space left" in text or "quota exceeded" in text


@pytest.mark.kinds(ALL)
def test_steps_share_it_and_container_tools_work_in_it(node, scratch, kind):
    node.jobcell("create", "job", *scratch)
    assert node.show()["backend"] == KINDS[kind].backend
    job = node.start_step("cd /tmp; ls -A; cp /bin/echo .; mkdir lower upper work merged")
    [shell] = linux.descendants(job.pid)
    with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
        server.bind(f"/proc/{shell.pid}/root/tmp/socket")
        server.listen()
        client.connect(server.getsockname())
    script = "cd /tmp; test -S socket && ./echo runs"
    if kind != "nfs":  # version 3 has no extended attributes
        script += """ && setfattr -n trusted.a -v b echo && getfattr -m - echo | grep trusted.a &&
            mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work overlay merged &&
            touch merged/new && ls upper"""
    assert node.exec(script).out == ("runs\n" if kind == "nfs" else "runs\ntrusted.a\nnew\n")
    job.release()
    node.jobcell("destroy", "job")


@pytest.mark.kinds(CAPPED)
def test_a_job_at_its_cap_is_refused_and_its_neighbour_does_not_notice(node, scratch):
    write = "dd if=/dev/zero of=/tmp/f bs=1M count=8 conv=fsync"
    other = node.start_job(*scratch, "--report", "other.json", first="", then=f"read l; {write}")
    options = [*scratch, "--user", USER, "--report", "report.json"]
    full = node.start_job(*options, id="full", first=FILL, then="read line; false")
    other.release()
    error = full.release(1).err
    assert is_refusal(error) and "its scratch is full" in error
    assert node.report()["scratch_limit_hit"] and not node.report("other.json")["scratch_limit_hit"]
    assert CAP * 0.8 < node.report()["scratch_used_bytes"] <= CAP
    assert 8 << 20 <= node.report("other.json")["scratch_used_bytes"] < 9 << 20


@pytest.mark.kinds(ALL)
def test_held_files_reach_their_user_alone(node, scratch, kind):
    options = [*scratch, "--id", "job", "--user", OTHER_USER, "--keep-on-failure"]
    node.sh("echo clue >/tmp/f; false", *options, status=1)
    path = Path(node.show()["scratch"], "tmp/f")
    assert node.spawn("cat", path, prefix=as_user(OTHER_USER)).finish().out == "clue\n"
    assert "denied" in node.spawn("cat", path, prefix=as_user(OTHER_USER - 1)).finish(1).err
    if KINDS[kind].backend == "quota":
        path.rename(node.base / "rescued")
        node.observer.before.add(f"file {node.base}/rescued")
    node.jobcell("destroy", "job")


@pytest.mark.kinds(["image", "thick"])
def test_a_held_volume_goes_although_later_cells_have_its_mount(node, scratch):
    node.sh("false", *scratch, "--id", "job", "--keep-on-failure", status=1)
    later = node.start_job(id="later")
    node.jobcell("destroy", "job")
    later.release()


@pytest.mark.kinds(ALL)
def test_background_deletion_leaves_nothing(node, scratch):
    options = [*scratch, "--background-delete", "--report", "report.json", "--user", OTHER_USER]
    node.sh("umask 77; mkdir -p /tmp/a/b; touch /tmp/a/b/f; chmod 0 /tmp/a", *options)
    assert node.report()["deleting"]
    node.wait_until_clean()


@pytest.mark.kinds(["dir"])
def test_a_sweep_that_gets_there_before_the_background_deleter_finishes_the_cell(node, scratch):
    node.do_without_leak_sanitizer()
    # As root, only the warden goes to the root folder, and it does so before it claims the cell.
    tracer = ["strace", "-fo", "trace", "-P", "/", "-e", "inject=chdir:signal=STOP"]
    job = node.spawn(*tracer, "jobcell", "run", *scratch, "--background-delete", "mktemp")
    trace = node.work / "trace"
    linux.wait_for(lambda: trace.exists() and "stopped by SIGSTOP" in trace.read_text())
    linux.wait_for(lambda: not linux.descendants(job.pid), "the supervisors to end")
    node.jobcell("sweep")
    job.finish()


@pytest.mark.crash
@pytest.mark.kinds(ALL)
@pytest.mark.parametrize("extras", ["--keep-on-failure", "--background-delete"])
def test_every_crash_point_returns_the_space(node, scratch, extras, record_property):
    def held_or_gone(node, state, status):
        assert state in (None, "held" if extras == "--keep-on-failure" else None)

    job = ["run", "--id", "job", *scratch, extras, "sh", "-c", "mkdir /tmp/a; echo data >/tmp/a/f"]
    record_property("crash points", Sweep(node, Scenario(job, check=held_or_gone)).run())


@pytest.mark.kinds(["tmpfs", "image", "xfs", "thin"])
def test_a_cap_that_cannot_be_honoured_beside_the_others_is_refused(node, scratch, kind):
    if kind == "image":
        node.base.mkdir()
        linux.mount("small", node.base, "tmpfs", options="size=256M,mode=711")
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20
    most = f"{ {'tmpfs': memory, 'xfs': 900}.get(kind, 256) * 2 // 3 }M"
    node.jobcell("create", "job", "--scratch", most)
    assert "promised to other cells" in node.sh("true", "--scratch", most, status=125).err
    node.configure("Overcommit=yes")
    node.sh("true", "--scratch", most)
    node.jobcell("destroy", "job")
    if kind == "image":
        linux.unmount(node.base)


@pytest.mark.kinds(["thick"])
def test_a_volume_that_does_not_fit_or_has_no_group_is_refused(node, scratch):
    assert "cannot be honoured" in node.sh("true", "--scratch", "1T", status=125).err
    node.settings = ["Backend=lvm", "VolumeGroup=mistyped"]
    node.configure()
    assert "mistyped" in node.sh("true", *scratch, status=125).err


@pytest.mark.kinds(["image", "thick", "thin"])
def test_a_volume_never_shows_an_earlier_jobs_data(node, scratch):
    node.sh("yes secret | head -c 12M >/tmp/f; sync -f /tmp", *scratch)
    script = "ls -A /tmp; fallocate -l 12M /tmp/f; grep -c secret /tmp/f"
    assert node.sh(script, *scratch, "--user", USER, status=1).out == "0\n"


@pytest.mark.kinds(["image", "thick"])
def test_row_9_a_volume_goes_after_a_cancelled_copy_while_other_cells_run(node, scratch):
    node.jobcell("create", "earlier", *scratch)
    alone = node.observer.look()
    node.jobcell("create", "job", *scratch, "--epilog", "ls -A /tmp; ls /proc/$$/fd")
    later = node.start_job(id="later")
    stage = node.start("stage", "job", "-", "/tmp/file")
    stage.stdin.write(b"x" * (1 << 20))
    stage.stdin.flush()
    assert node.jobcell("destroy", "job").out.split() == ["0", "1", "2"]
    assert stage.wait() == 1
    assert {new.split()[0] for new in node.observer.look() - alone} <= {"process", "cgroup", "file"}
    later.release()
    node.jobcell("destroy", "earlier")


@pytest.mark.kinds(["image", "thick", "xfs"])
def test_row_9_an_outsiders_open_file_keeps_the_space_until_it_lets_go(node, scratch):
    job = node.start_job(*scratch, first="echo data >/tmp/file", then="echo $$; read line")
    with open(f"/proc/{job.read_line()}/root/tmp/file") as file:
        outsider = node.spawn("sleep", 600, stdin=file)
    assert "will retry" in job.release().err
    holders = [(holder["pid"], holder["reason"]) for holder in node.show()["holders"]]
    assert holders == [(outsider.pid, "open file")]
    outsider.kill()
    node.wait_until_clean()


@pytest.mark.kinds(["xfs", "ext4"])
def test_a_job_cannot_lift_its_quota(node, scratch):
    script = f"""mkdir /tmp/d; : >/tmp/fill
        chattr -p 0 /tmp/fill || chattr -P /tmp/d || echo refused; {FILL}"""
    for user in (USER, 0):
        job = node.sh(script, *scratch, "--user", user, status=1)
        assert job.out == "refused\n" and is_refusal(job.err)


@pytest.mark.kinds(["xfs", "ext4"])
def test_cells_that_start_at_once_get_projects_of_their_own(node, scratch):
    for create in [node.start("create", id, *scratch) for id in "abcd"]:
        create.finish()
    assert len([new for new in node.observer.leaks() if new.startswith("project")]) == 4
    for id in "abcd":
        node.jobcell("destroy", id)


@pytest.mark.kinds(["image", "xfs", "thick"])
def test_the_best_back_end_is_chosen_and_doctor_says_why(node, scratch, kind):
    node.settings = KINDS[kind].settings
    node.configure()
    [check] = [check for check in node.json("doctor")["checks"] if check["name"] == "--scratch"]
    assert check["detail"].startswith(f"the {KINDS[kind].backend} back end")
    assert ("no VolumeGroup" in check["detail"]) == (kind != "thick")


@pytest.mark.kinds(["image"])
@pytest.mark.parametrize(
    "words, message",
    [
        (["--backend", "quota", "--scratch", "1G"], "mounted with prjquota"),
        (["--backend", "lvm", "--scratch", "1G"], "no VolumeGroup is configured"),
        (["--backend", "dir", "--scratch", "1G"], "cannot enforce --scratch"),
        (["--backend", "image"], "needs a --scratch of at least 4M"),
        (["--scratch", "1G"], "mkfs.ext4 is not installed; it is in e2fsprogs"),
    ],
)
def test_what_is_missing_is_named(node, scratch, words, message):
    mkfs = os.path.realpath("/sbin/mkfs.ext4")
    linux.mount("/etc/passwd", mkfs, flags=linux.MS_BIND)
    assert message in node.sh("true", *words, status=125).err
    linux.unmount(mkfs)


@pytest.mark.kinds(["image"])
@pytest.mark.callers(["root", "root-4.18-v1"])
def test_an_image_is_sparse_and_allows_no_device(node, scratch):
    node.jobcell("create", "job", "--scratch", "2G")
    [image] = node.base.glob("n1/*/volume.img")
    assert image.stat().st_blocks * 512 < 16 << 20 and stat.S_IMODE(image.stat().st_mode) == 0o600
    assert "nosuid,nodev" in node.exec("findmnt -no OPTIONS /tmp").out
    assert str(image) in disks.run("losetup")
    node.jobcell("destroy", "job")


@pytest.mark.kinds(["image"])
def test_a_held_image_gives_back_the_space_of_deleted_files(node, scratch):
    image = node.sandbox.folder / "image"
    script = "head -c 100M /dev/zero >/tmp/f; sync -f /tmp; rm /tmp/f"
    options = ["--scratch", "200M", "--keep-on-failure"]
    job = node.start_job(*options, first=script, then="read l; false")
    image.hardlink_to(*node.base.glob("n1/*/volume.img"))
    job.release(1)
    assert image.stat().st_blocks * 512 < 16 << 20
    node.jobcell("destroy", "job")


@pytest.mark.kinds(["tmpfs"])
def test_a_held_cell_keeps_no_promise_of_memory(node, scratch):
    most = f"{os.sysconf('SC_PHYS_PAGES') * os.sysconf('SC_PAGE_SIZE') * 2 // 3 >> 20}M"
    node.sh("false", "--id", "job", "--scratch", most, "--keep-on-failure", status=1)
    node.sh("true", "--scratch", most)
    node.jobcell("destroy", "job")
