"""A lost record, another clock or a new host name is no reason to kill, delete or forget."""

import os
import subprocess

import pytest

from support import linux
from support.callers import as_host


@pytest.mark.parametrize("damage", ["rm {}", ": >{}", "sed -i '/^end$/q' {}"])
def test_a_created_cell_outlives_its_record(node, damage):
    node.jobcell("create", "job")
    step = node.start_step("echo precious >/tmp/f", "read line; cat /tmp/f")
    subprocess.run(damage.format(node.state / "n1/job"), shell=True, check=True)
    assert "record" in node.jobcell("sweep", status=None).err
    assert step.release().out == "precious\n"
    assert node.exec("cat /tmp/f").out == "precious\n"
    node.jobcell("destroy", "job")


def test_a_sweep_with_another_clock_keeps_a_cell_that_has_time_left(node):
    ahead = ["unshare", "--time", "--fork", "--boottime=7200", "--monotonic=7200"]
    if node.spawn(*ahead, "true").finish(None).returncode:
        pytest.skip("needs time namespaces")
    node.jobcell("create", "job", "--time", "1h")
    node.jobcell("sweep", prefix=ahead)
    assert node.states() == {"job": "live"}
    node.jobcell("destroy", "job")


def test_a_cell_is_found_after_the_host_is_renamed(node):
    node.jobcell("create", "job", prefix=as_host("before"))
    node.exec("setsid sleep 600 </dev/null >/dev/null 2>&1 &", prefix=as_host("before"))
    assert "job" in node.jobcell("list", prefix=as_host("after")).out
    node.jobcell("destroy", "job", prefix=as_host("after"))


def test_a_host_without_a_name_runs_jobs(node):
    assert node.sh("echo ran", prefix=as_host("(none)")).out == "ran\n"


@pytest.mark.callers(["root-v1"])
def test_cells_inside_a_cell_leave_no_cgroup(node):
    node.require_limits()
    node.sh("jobcell create inner --mem 100M --pids 50")
    node.assert_clean()
    inner = "jobcell run --mem 100M --pids 50 sh -c 'trap \"\" TERM; echo ready; sleep 600'"
    job = node.start("run", "--id", "job", "--grace", "100ms", "sh", "-c", inner)
    job.expect("ready")
    node.jobcell("destroy", "job")
    job.finish(None)


def test_two_destroys_during_a_slow_start_leave_nothing(node):
    node.do_without_leak_sanitizer()
    slow = ["strace", "-fo", "/dev/null", "-e", "fsync", "-e", "inject=fsync:delay_enter=700000"]
    job = node.start("run", "--id", "job", "--stage-out", "/tmp/r:r", "true", prefix=slow)
    linux.wait_for(lambda: list((node.state / "n1/.pins").glob("*")), "the cell's pin")
    for destroy in [node.start("destroy", "job") for _ in range(2)]:
        destroy.finish()
    job.finish(None)
    assert node.states() == {}


def test_scratch_in_memory_is_held_although_the_job_leaves_a_dead_mount(node):
    if not os.path.exists("/dev/fuse") or os.geteuid() != 0:
        pytest.skip("needs root and FUSE")
    mount = "mount -it fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 dead /tmp/m 3<>/dev/fuse"
    script = f"echo precious >/tmp/f; mkdir /tmp/m; {mount} && exit 3"
    node.sh(script, "--id", "job", "--backend", "tmpfs", "--keep-on-failure", status=3)
    assert node.states() == {"job": "held"}
    node.jobcell("fetch", "job", "back")
    assert (node.work / "back/tmp/f").read_text() == "precious\n"
    node.jobcell("destroy", "job")


@pytest.mark.parametrize(
    "folder, cap", [("/dev/shm", "--shm 1M"), ("/tmp", "--scratch 4M --backend tmpfs")]
)
def test_empty_files_cannot_get_round_a_cap_on_memory(node, folder, cap):
    flood = node.sh(f"cd {folder}; seq 20000 | xargs touch 2>&1 | head -n 1", *cap.split())
    assert "No space left" in flood.out


def test_a_report_that_nobody_reads_does_not_keep_run_for_ever(node):
    job = node.start("run", "--time", "1s", "--report", "/dev/stdout", "yes")
    assert job.wait(linux.PATIENCE) in (124, 125)
    job.finish(None)


def test_an_escape_in_a_name_reaches_no_terminal(node):
    job = node.start_job("--name", "red\x1b[31m", first="")
    metrics = node.jobcell("metrics").out
    job.release()
    for text in (metrics, node.jobcell("history", "--csv").out):
        assert "red" in text and "\x1b" not in text


def test_space_is_not_promised_while_the_records_cannot_be_listed(node):
    node.do_without_leak_sanitizer()
    options = ["--backend", "tmpfs", "--scratch", "4M"]
    node.jobcell("create", "job", *options)
    fault = "inject=getdents64:error=EIO"
    blind = ["strace", "-fo", "/dev/null", "-P", node.state / "n1", "-e", fault]
    assert "Input/output error" in node.sh("true", *options, prefix=blind, status=125).err
    node.jobcell("destroy", "job")


def test_a_cell_whose_record_was_restored_keeps_its_time_limit(node):
    def wardens():
        found = linux.descendants(os.getpid())
        return [p.pid for p in found if p.name == "jobcell-warden" and p.state != "Z"]

    node.jobcell("create", "job", "--time", "1h")
    [old] = linux.wait_for(wardens)
    (node.state / "n1/job").unlink()
    node.jobcell("sweep")
    linux.wait_for(lambda: wardens() not in ([], [old]), "a new warden")
    node.jobcell("destroy", "job")
    node.wait_until_clean()
