"""What is installed after the first build is found by the next."""

import json
import shutil
from pathlib import Path

import pytest

from support import linux
from support.metrics import need
from support.sandbox import SOURCE

pytestmark = [pytest.mark.slow, pytest.mark.callers(["root"])]

# One for each way of looking: a header, a header with its library, pkg-config, and a program.
LATE = {"spank_jobcell", "pmi2-ring", "jobcell-queue", "test_text", "mpi-ring", "jobcell.1"}
HEADERS = Path("/usr/include/slurm")


@pytest.fixture
def make(node):
    """Runs `make`, but compiles and installs nothing. Returns the targets that it would build."""
    need("make", "meson", "ninja", "scdoc", "mpirun")
    if not all((HEADERS / name).exists() for name in ("spank.h", "pmi2.h")):
        pytest.skip("needs the headers of Slurm and PMI-2")
    tools = node.folder("tools")
    for name in ("apt-get", "dnf"):
        node.script(f"tools/{name}", "exit 1")
    node.script("tools/ninja", f'[ "$1" = -C ] || exec {shutil.which("ninja")} "$@"')

    def run(**env):
        env["PATH"] = f"{tools}:{node.env['PATH']}"
        node.spawn("make", "-C", SOURCE, f"BUILD={node.work}/build", env=env).finish()
        targets = json.loads((node.work / "build/meson-info/intro-targets.json").read_text())
        return {target["name"] for target in targets}

    return run


def test_make_finds_headers_libraries_and_programs_that_have_come_since_it_last_ran(node, make):
    empty = node.folder("empty")
    (node.work / "no-program").touch(0o644)
    hidden = {HEADERS: empty, Path(shutil.which("scdoc")): node.work / "no-program"}
    for path, cover in hidden.items():
        linux.mount(cover, path, flags=linux.MS_BIND)
    first = make(PKG_CONFIG_LIBDIR=str(empty), CMAKE="false")
    for path in hidden:
        linux.unmount(path)
    assert "jobcell" in first and LATE & first == set()
    assert LATE - make() == set()


def test_make_notices_that_slurm_is_of_another_release(node, make):
    other = node.work / "slurm_version.h"
    other.write_text("#define SLURM_VERSION_NUMBER 0x150800\n")
    linux.mount(other, HEADERS / other.name, flags=linux.MS_BIND)
    first = make()
    other.write_text("#define SLURM_VERSION_NUMBER 0x160508\n")
    second = make()
    linux.unmount(HEADERS / other.name)
    assert second - first == {"job_container_jobcell_tmpfs"}
