"""What cannot be released is named with its holders, and goes by itself when it can."""

import os
import socket
import stat
from pathlib import Path

import pytest

from support import disks, linux


def holders(node):
    return {(holder["pid"], holder["reason"]) for holder in node.show()["holders"]}


def test_row_8_every_kind_of_holder_is_named_and_none_is_killed(node):
    job = node.start_job(first="mkdir /tmp/busy")
    busy = Path(node.show()["scratch"], "tmp/busy")
    linux.mount("busy", busy, "tmpfs")
    node.spawn("cp", "/bin/sleep", busy).finish()
    outsiders = {
        "cwd": node.spawn("sleep", 600, cwd=busy),
        "mapping": node.spawn(busy / "sleep", 600),
        "open file": node.spawn("sleep", 600, stdin=(file := open(busy / "sleep"))),
    }
    file.close()

    assert "held by" in job.release().err
    assert holders(node) == {(None, "mount"), *((p.pid, why) for why, p in outsiders.items())}
    [line] = node.jobcell("check", status=1).out.splitlines()
    assert line.startswith("cell job is stuck") and f"sleep (pid {outsiders['cwd'].pid})" in line
    node.jobcell("destroy", "job", status=1)
    assert "held by" in node.jobcell("sweep", status=1).err
    for outsider in outsiders.values():
        assert outsider.poll() is None
        outsider.kill()
    linux.unmount(busy)
    node.wait_until_clean()


@pytest.mark.callers(["root", "root-4.18-v1"])
def test_row_8_an_outsider_in_the_cells_namespace_is_named(node):
    node.jobcell("create", "job")
    [pin] = [mount.point for mount in linux.mounts() if mount.point.endswith(".mnt")]
    outsider = node.spawn("nsenter", f"--mount={pin}", "sh", "-c", "echo in; read line", prefix=[])
    outsider.expect("in")
    assert "namespace is still in use" in node.jobcell("destroy", "job", status=1).err
    assert holders(node) == {(outsider.pid, "namespace")}
    assert os.listdir(node.base / "n1") == []
    outsider.release()
    node.wait_until_clean()


@pytest.mark.cgroups
@pytest.mark.callers(["root", "root-4.18-v1"])
def test_row_17_uninterruptible_sleep_makes_a_stuck_cell_that_clears_by_itself(node):
    def sleeper():
        return [p.pid for p in linux.descendants(job.pid) if (p.name, p.state) == ("touch", "D")]

    node.configure("KillTimeout=1s", "Grace=100ms")
    with disks.loop_file_system(node, "disk") as disk, disks.frozen(disk):
        job = node.start_job("--epilog", "touch over", first=f"touch {disk}/f <&- >&- 2>&- &")
        [pid] = linux.wait_for(sleeper)
        assert "uninterruptible sleep" in job.release().err
        assert (node.show()["state"], holders(node)) == ("stuck", {(pid, "uninterruptible sleep")})
        assert "uninterruptible sleep" in node.jobcell("check", status=1).out
        assert not (node.work / "over").exists()
    node.wait_until_clean()
    assert (node.work / "over").exists()


def test_a_frozen_base_folder_hangs_no_command(node):
    node.configure("KillTimeout=1s")
    with disks.loop_file_system(node, "disk") as disk:
        node.env["JOBCELL_BASE_DIR"] = f"{disk}/base"
        node.jobcell("create", "job")
        with disks.frozen(disk):
            assert "no progress" in node.jobcell("destroy", "job", status=1).err
            node.jobcell("sweep", status=1)
            assert [reason for _, reason in holders(node)] == ["uninterruptible sleep"]
        linux.wait_for(lambda: node.json("list") == [])
        assert os.listdir(disk / "base/n1") == []
    node.wait_until_clean()


def test_what_happens_unattended_goes_to_syslog(node):
    dev = node.folder("dev")
    (dev / "shm").mkdir()
    os.mknod(dev / "null", stat.S_IFCHR | 0o666, os.makedev(1, 3))
    linux.mount(dev, "/dev", flags=linux.MS_BIND)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog:
        syslog.bind(str(dev / "log"))
        syslog.settimeout(linux.PATIENCE)
        node.jobcell("create", "job", "--time", "100ms")
        assert b"cell job: time limit reached" in syslog.recv(4096)
    linux.unmount("/dev")
    node.wait_until_clean()


def test_verbose_traces_each_step_of_a_cells_life(node):
    trace = node.sh("true", "-v", "--epilog", "true").err
    steps = ["acquiring cgroups", "the job is", "running the epilog", "releasing scratch", "gone"]
    assert sorted(steps, key=trace.index) == steps
