"""What a job has used: its report, its summary, `top` and the history."""

import csv
import io
import os
import re
import signal
import stat

import pytest

from support import disks, linux
from support.callers import BOTH, LIMITED
from support.metrics import NAME, SHOWN_NAME, need
from support.node import MESS

MIB = 1 << 20
WRITE = "dd if=/dev/zero of=$TMPDIR/data bs=1M count=8 conv=fsync status=none"
HOG = "perl -e '$x = q(a); $x x= 30e6; %s'"


@pytest.mark.callers(["root", "root-v1", "user"])
def test_cpu_time_agrees_with_gnu_time(node):
    need("/usr/bin/time")
    burn = ["perl", "-e", "for (;;) { $x++ for 1..1e5; last if (times)[0] > 2 }"]
    options = ["--report", "report.json", "--prolog", "perl -e '1 while (times)[0] < 0.1'"]
    job = node.jobcell("run", *options, "/usr/bin/time", "-f", "%U %S", *burn)
    theirs = sum(map(float, job.err.split()))
    assert node.report()["cpu_seconds"] == pytest.approx(theirs, rel=0.02)


@pytest.mark.cgroups
@pytest.mark.callers(LIMITED)
def test_the_summary_says_what_was_used_and_what_to_ask_for(node):
    node.require_limits()
    text = node.sh(HOG % "", "--summary", "--mem", "1G", "--time", "1h").err
    assert re.search(r"time +\S+ of 1h\n", text) and "CPUs" in text
    if used := re.search(r"memory +([\d.]+)M of 1G", text):
        assert 28 < float(used[1]) < float(re.search(r"try .*--mem (\d+)M", text)[1]) <= 256
    else:
        assert "largest process" in text and "old-kernel" in node.prefix
    short = node.sh(HOG % "", "--summary", "--mem", "16M", status=137).err
    assert "not enough" in short and "--mem 32M" in short


@pytest.mark.callers(BOTH)
def test_each_step_has_its_own_figures_and_the_cell_their_sum(node):
    node.jobcell("create", "job", "--summary")
    node.exec(WRITE)
    node.exec(HOG % "exit 3", status=3)
    assert re.search(r"scratch +8(\.0)?M at the end", node.jobcell("destroy", "job").err)
    [cell] = node.json("history")
    writer, hog = cell["steps"]
    assert writer["written_bytes"] >= 8 * MIB > hog["written_bytes"]
    assert writer["largest_process_bytes"] < 28 * MIB < hog["largest_process_bytes"]
    assert cell["started"] <= writer["started"] <= hog["started"] <= cell["ended"]
    assert cell["written_bytes"] == writer["written_bytes"] + hog["written_bytes"]
    assert cell["cpu_seconds"] > hog["cpu_seconds"] > 0
    assert (cell["outcome"], hog["exit_code"]) == ("ended", 3)


@pytest.mark.callers(BOTH)
def test_top_shows_what_live_cells_use(node):
    busy = HOG % "$| = 1; print qq(busy\\n); 1 while 1"
    job = node.start_job("--name", NAME, first=f"{WRITE}; sleep 600 &", then=f"exec {busy}")
    job.expect("busy")
    [cell] = node.json("top", "--interval", "300ms")
    assert (cell["name"], cell["processes"]) == (NAME, 2)
    assert cell["cpus"] > 0 and cell["memory_bytes"] > 28 * MIB
    assert cell["scratch_used_bytes"] >= 8 * MIB <= cell["written_bytes"]
    head, row = node.jobcell("top", "--interval", "100ms").out.splitlines()
    assert head.startswith("ID ") and row.startswith("job ") and "\x1b" not in row
    job.terminate()
    job.finish(143)


def test_top_follows_each_cell_from_look_to_look(node):
    ids = ["8", "9", "10", "11", "100"]
    for id in ids:
        node.jobcell("create", id)
    top = node.json("top", "--interval=100ms")
    assert {cell["id"]: cell["cpus"] for cell in top} == dict.fromkeys(ids, 0)
    for id in ids:
        node.jobcell("destroy", id)


def test_pressure_shows_a_job_that_waits_for_a_cpu(node):
    if "" not in node.sandbox.cgroups or not os.path.exists("/proc/pressure/cpu"):
        pytest.skip("needs cgroup v2 with pressure stall information")
    burn = f"taskset -c {min(os.sched_getaffinity(0))} perl -e '1 while (times)[0] < 0.1'"
    node.sh(f"{burn} & {burn}; wait", "--report", "report.json")
    assert node.report()["cpu_stall_seconds"] > 0.02


def test_gpu_use_is_read_through_nvml_when_it_is_there(node):
    """With a stand-in for NVIDIA's library, and a node that is never opened."""
    gpu = node.sandbox.folder / "nvidia"
    os.mknod(gpu, stat.S_IFCHR | 0o600, os.makedev(195, 201))
    node.configure(f"Devices={gpu}")
    job = node.start_job("--gpus", 1)
    [without] = node.json("top", "--interval", "100ms")
    assert without["gpu_busy_ratio"] is None
    node.env["LD_LIBRARY_PATH"] = str(node.programs)
    [cell] = node.json("top", "--interval", "100ms")
    assert (cell["gpu_busy_ratio"], cell["gpu_memory_bytes"]) == (0.41, 2 << 30)
    job.release()


@pytest.mark.callers(BOTH)
def test_the_history_has_each_ending_once_newest_first(node):
    node.sh(MESS, "--id", "messy", "--name", NAME, env={"SECRET": "hunter2"})
    node.sh("sleep 600", "--id", "late", "--time", "50ms", "--epilog", ": hunter2", status=124)
    node.kill_supervisors(node.start_job(id="dead"), "dead")
    node.jobcell("sweep")
    node.sh("exit 7", "--id", "held", "--keep-on-failure", status=7)
    node.jobcell("doctor")
    wanted = [("held", "exited", 7), ("dead", "lost", None), ("late", "timeout", 124)]
    for clean in (False, True):
        *cells, messy = node.json("history")
        assert [(c["id"], c["outcome"], c["exit_code"]) for c in cells] == wanted
        assert cells[0]["clean"] == clean
        node.jobcell("destroy", "held")
    assert (messy["name"], messy["killed_processes"]) == (NAME, 1) and messy["deleted_files"] >= 3
    assert "hunter2" not in (node.data / "n1/history").read_text()

    rows = list(csv.DictReader(io.StringIO(node.jobcell("history", "--csv").out)))
    assert rows[3]["name"] == f"'{SHOWN_NAME}"
    assert float(rows[3]["cpu_seconds"]) == messy["cpu_seconds"]
    table = node.jobcell("history").out
    assert table.count("\n") == 5 and "\x1b" not in table
    assert len(node.json("history", "--last", 2)) == 2
    assert node.json("history", "--user", "no-one") == []


def test_the_history_is_bounded_and_outlasts_a_torn_entry(node):
    node.configure("HistorySize=16K")
    path = node.data / "n1/history"
    for index in range(40):
        node.jobcell("run", "--id", index, "true")
    assert sum(file.stat().st_size for file in path.parent.iterdir()) < 20 << 10
    with path.open("a") as file:
        file.write('\njobcell-record 1\nid="to')
    node.jobcell("run", "--id", 40, "true")
    ids = [int(cell["id"]) for cell in node.json("history")]
    assert 5 < len(ids) < 30 and ids == list(range(40, 40 - len(ids), -1))
    node.configure("HistorySize=0")
    node.jobcell("run", "true")
    assert node.json("history")[0]["id"] == "40"


def test_row_11_a_data_folder_that_hangs_holds_up_no_job(node):
    with disks.loop_file_system(node, "slow") as folder:
        node.env["JOBCELL_DATA_DIR"] = str(folder)
        with disks.frozen(folder):
            assert node.sh("echo done; exit 3", "--sample", "100ms", status=3).out == "done\n"
            node.jobcell("create", "job")
            node.jobcell("destroy", "job")
            assert node.states() == {} and os.listdir(node.base / "n1") == []
        linux.wait_for(lambda: not list(node.observer.processes()))
    node.wait_until_clean()


@pytest.mark.callers(["root", "user", "user-no-namespaces"])
def test_row_11_a_stopped_sampler_holds_up_no_job(node):
    job = node.start_job("--sample", "100ms", "--report", "report.json", first="")
    linux.wait_for(lambda: list(node.data.glob("n1/samples/*")))
    [sampler] = [p for p in linux.descendants(os.getpid()) if p.name == "jobcell-metrics"]
    os.kill(sampler.pid, signal.SIGSTOP)
    job.release()
    assert node.report()["killed_processes"] == 0


def test_old_samples_go_and_a_live_cells_stay(node):
    node.configure("HistorySize=16K")
    folder = node.data / "n1/samples"
    job = node.start_job("--sample", "1h")
    linux.wait_for(lambda: list(folder.glob("job@*")))
    os.utime(*folder.iterdir(), (0, 0))
    for age in range(1, 4):
        (folder / f"{age}@00000000").write_text("x" * 7000)
        os.utime(folder / f"{age}@00000000", (9 - age, 9 - age))
    collector = node.start_collector()
    linux.wait_for(lambda: not (folder / "3@00000000").exists())
    collector.terminate()
    collector.finish()
    assert sorted(path.name.split("@")[0] for path in folder.iterdir()) == ["1", "2", "job"]
    job.release()


def test_a_queued_job_has_its_name_and_its_summary(node, queue):
    queue.start()
    id = queue.submit("echo $OMP_NUM_THREADS", "--name", NAME, "--summary", "--bind")
    queue.wait(id)
    assert re.match(r"1\njobcell: cell 1 used\n(.*\n)+.*next time", queue.logs(id))
    assert node.json("history")[0]["name"] == NAME


def test_memory_advice_leaves_out_cached_files(node):
    node.require_limits()
    copy = "dd if=/dev/zero of=/tmp/big bs=1M count=150 status=none; rm /tmp/big"
    hoard = "python3 -c 'b\"x\" * (100 << 20)'"
    advice = [
        re.search(r"--mem (\d+)M", node.sh(script, "--summary").err)[1]
        for script in (copy, f"{copy}; {hoard}")
    ]
    assert int(advice[0]) <= 64 and 128 <= int(advice[1]) <= 192
