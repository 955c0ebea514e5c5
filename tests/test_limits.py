"""Limits hold, and say so in one line."""

import time

import pytest

from support.callers import ALL, BOTH, LIMITED

HOG = "perl -e '$n = 200e6; $x = q(a) x $n'"


@pytest.mark.cgroups
@pytest.mark.callers(LIMITED)
def test_out_of_memory_says_so(node):
    node.require_limits()
    job = node.sh(f"exec {HOG}", "--mem", "32M", "--report", "report.json", status=137)
    assert job.err.count("\n") == 1 and "out of memory" in job.err and "32M" in job.err
    report = node.report()
    assert report["outcome"] == "oom"
    assert 24 << 20 < report["peak_memory_bytes"] <= 33 << 20


@pytest.mark.cgroups
def test_a_cell_inside_a_cell_cannot_escape_its_limit(node):
    node.require_limits()
    job = node.sh(f"jobcell run --mem 1G {HOG}", "--mem", "64M", status=137)
    assert "out of memory" in job.err and "limit 1G" not in job.err


@pytest.mark.cgroups
@pytest.mark.callers(LIMITED)
def test_the_process_limit_holds(node):
    node.require_limits()
    script = "for (1..20) { $p = fork; last unless defined $p; $p or sleep 600; $n++ } print $n"
    assert node.jobcell("run", "--pids", 5, "perl", "-e", script).out == "4"


@pytest.mark.cgroups
@pytest.mark.callers(LIMITED)
def test_the_cpu_limit_holds(node):
    node.require_limits()
    words = ["perl", "-e", "1 while (times)[0] < 0.2"]
    node.jobcell("run", "--cpus", "0.2", "--report", "report.json", *words)
    report = node.report()
    # One period's quota may be spent at the very start, and one at the end.
    assert report["cpu_seconds"] <= 0.2 * report["wall_seconds"] + 0.1


@pytest.mark.callers(["user"])
def test_a_limit_that_cannot_be_enforced_is_refused(node):
    if not node.sandbox.cgroups:
        pytest.skip("needs root, to make cgroups that the user cannot write")
    job = node.sh("touch ran", "--mem", "1G", status=125)
    assert "cannot enforce --mem" in job.err and "doctor" in job.err
    assert not (node.work / "ran").exists()


@pytest.mark.callers(BOTH)
@pytest.mark.parametrize("option, folder", [("--shm", "/dev/shm"), ("--scratch", "/tmp")])
def test_a_size_cap_holds(node, option, folder):
    script = f"head -c 8M /dev/zero >{folder}/a && echo fits && head -c 32M /dev/zero >{folder}/b"
    job = node.sh(script, option, "32M", status=1)
    assert job.out == "fits\n" and "No space left" in job.err


@pytest.mark.callers(ALL)
def test_the_time_limit_sends_term_and_says_so(node):
    job = node.sh("exec sleep 600", "--time", "200ms", "--report", "report.json", status=124)
    assert job.err.endswith("time limit of 200ms reached\n")
    report = node.report()
    assert (report["outcome"], report["signal"]) == ("timeout", 15)
    assert report["wall_seconds"] >= 0.2


@pytest.mark.callers(BOTH)
def test_a_process_may_use_its_grace(node):
    daemon = "trap 'sleep 0.2; touch saved; exit' TERM; echo >up; while :; do sleep 1; done"
    node.sh(f'mkfifo up; setsid sh -c "{daemon}" & read line <up', "--grace", "5m")
    assert (node.work / "saved").exists()


def dd_seconds(node, option, operands):
    node.sh(f"dd {operands} bs=64k count=16 status=none", option, "1M", "--report", "report.json")
    return node.report()["wall_seconds"]


def test_the_read_limit_holds(node):
    if "blkio" not in node.sandbox.cgroups:
        pytest.skip("needs the v1 blkio controller")
    node.sh("dd if=/dev/urandom of=data bs=1M count=1 conv=fsync status=none")
    assert dd_seconds(node, "--io-read", "if=data of=/dev/null iflag=direct") > 0.6
    read = "dd if=data of=/dev/null iflag=direct bs=64k status=none"
    started = time.monotonic()
    node.sh("true", "--io-read", "1M", "--prolog", read)
    assert time.monotonic() - started > 0.6
    nested = node.sh("jobcell run --io-read 1G true", "--io-read", "1M", status=125)
    assert "would get round the read limit" in nested.err
    assert "buffered writes" in node.sh("true", "--io-write", "1M", status=125).err


@pytest.mark.cgroups
@pytest.mark.guest("v2")
@pytest.mark.parametrize("option, key", [("--io-read", "rbps"), ("--io-write", "wbps")])
def test_the_io_limits_hold_on_cgroup_v2(node, option, key):
    reads, writes = "if=/dev/vda of=/dev/null iflag=direct", "if=/dev/zero of=/dev/vda conv=fsync"
    assert dd_seconds(node, option, reads if key == "rbps" else writes) > 0.6
    own = "/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)"
    assert f"{key}=1048576" in node.sh(f"cat {own}/../io.max", option, "1M").out
