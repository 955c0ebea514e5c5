"""The oldest compiler, C library and Meson that the manual claims. scripts/old-tools gets them."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support.node import MESS
from support.sandbox import SOURCE

pytestmark = [pytest.mark.long, pytest.mark.slow]

TOOLS = Path(os.environ.get("JOBCELL_TEST_OLD_TOOLS", "/var/cache/jobcell-old-tools"))
MESON = TOOLS / "meson/usr/bin/meson"
COMPILER = TOOLS / "rhel8/bin/x86_64-conda-linux-gnu-gcc"
LIBRARIES = TOOLS / "rhel8/x86_64-conda-linux-gnu/sysroot/lib64"


@pytest.fixture
def configure(node):
    """Returns what the old Meson said."""
    if not MESON.exists():
        pytest.skip("needs Meson 0.56, which scripts/old-tools unpacks with apt")
    # A cell would not see a checkout in /tmp.
    source = node.work / "source"
    shutil.copytree(SOURCE, source, ignore=shutil.ignore_patterns(".git", "build", "build-*"))

    def run(*options, **env):
        env["PYTHONPATH"] = str(TOOLS / "meson/usr/lib/python3/dist-packages")
        words = [MESON, "setup", node.work / "build", source, "--fatal-meson-warnings", *options]
        return node.spawn(*words, env=env).finish().out

    return run


def test_the_oldest_meson_that_we_claim_configures_every_feature(node, configure):
    claim = re.search(r"meson_version: '>= (.*)'", (SOURCE / "meson.build").read_text())[1]
    assert f"\nVersion: {claim}." in configure("--auto-features=enabled")
    node.spawn("ninja", "-C", "build", "-t", "commands", "all").finish()


def test_the_core_builds_without_a_warning_on_rhel_8_and_runs_a_cell(node, configure):
    if not COMPILER.exists():
        pytest.skip("needs gcc 8 and glibc 2.28, which scripts/old-tools installs with micromamba")
    # The programs run on that C library too.
    link = f"-Wl,--dynamic-linker={LIBRARIES}/ld-linux-x86-64.so.2,-rpath={LIBRARIES}"
    link += ",--disable-new-dtags"
    said = configure("--auto-features=disabled", "-Dwerror=true", CC=str(COMPILER), LDFLAGS=link)
    assert re.search(r"C compiler for the host machine: .* 8\.\d\.\d", said)
    build = node.start("run", "--", "ninja", "-k", "0", "-C", "build")
    out, _ = build.communicate(timeout=900)
    assert build.returncode == 0, re.sub(r"(?m)^(\[|/).*\n", "", out.decode())

    look = "grep -o 'libc-2.28.so' /proc/$PPID/maps | uniq; ls /tmp; exit 3"
    for kernel in ([], ["old-kernel"]):
        job = node.spawn(*kernel, "build/jobcell", "run", "sh", "-c", MESS + look).finish(3)
        assert (job.out, job.err) == ("libc-2.28.so\na\n", "")
    assert len(node.spawn("build/jobcell-metrics", "history").finish().out.splitlines()) == 4
