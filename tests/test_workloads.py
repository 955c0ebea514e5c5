"""Real programs, ended in every way."""

import shutil
import signal

import pytest

from support import linux
from support.sandbox import SOURCE

pytestmark = pytest.mark.callers(["root", "user", "user-delegated"])

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2", "mpi-ring"]
BUILD = """
    meson setup --buildtype plain --auto-features=disabled $TMPDIR/build source >/dev/null
    echo building
    ninja -j 4 -C $TMPDIR/build jobcell >/dev/null && $TMPDIR/build/jobcell --version"""


@pytest.fixture
def mpi(node):
    if not (node.programs / "mpi-ring").exists() or not shutil.which("mpirun"):
        pytest.skip("needs Open MPI")


@pytest.fixture
def source(node):
    for name in ("src", "packaging", "docs"):
        shutil.copytree(SOURCE / name, node.work / "source" / name)
    for name in ("meson.build", "meson_options.txt", "README.md"):
        shutil.copy(SOURCE / name, node.work / "source")
    node.spawn("chmod", "-R", "a+rX", "source", prefix=[]).finish()


def test_mpi_runs(node, mpi):
    assert node.jobcell("run", "--time", "10m", "--", *MPIRUN).out == "token 3\n"


def test_mpi_killed_midway(node, mpi):
    job = node.start("run", "--id", "job", *MPIRUN, "wait")
    job.expect("token 3")
    [mpirun] = [p for p in linux.descendants(job.pid) if p.name == "mpirun"]
    linux.call("kill", mpirun.pid, int(signal.SIGKILL))
    job.finish(137)


def test_mpi_times_out(node, mpi):
    node.jobcell("run", "--time", "3s", *MPIRUN, "wait", status=124)


@pytest.mark.callers(["root", "user-delegated"])
def test_mpi_runs_out_of_memory(node, mpi):
    node.require_limits()
    assert "out of memory" in node.jobcell("run", "--mem", "200M", *MPIRUN, "grow", status=137).err


@pytest.mark.callers(["user"])
@pytest.mark.slow
def test_jobcell_builds_itself(node, source):
    """Root's turn is in test_old_tools.py."""
    assert node.sh(BUILD).out == "building\n" + node.jobcell("--version").out


@pytest.mark.callers(["root", "user"])
def test_a_build_killed_midway(node, source):
    job = node.start("run", "--id", "job", "sh", "-c", BUILD)
    job.expect("building")
    linux.wait_for(lambda: "cc1" in [p.name for p in linux.descendants(job.pid)], "a compiler")
    node.kill_supervisors(job)
    node.jobcell("sweep")


@pytest.mark.callers(["root", "user"])
@pytest.mark.slow
def test_a_build_times_out(node, source):
    again = f"while rm -rf $TMPDIR/build; do {BUILD}; done"
    node.sh(again, "--time", "4s", status=124)


@pytest.mark.callers(["root", "user-delegated"])
@pytest.mark.slow
def test_a_build_runs_out_of_memory(node, source):
    node.require_limits()
    crowded = BUILD.replace("-j 4", "-j 40")
    assert "out of memory" in node.sh(crowded, "--mem", "64M", status=137).err
