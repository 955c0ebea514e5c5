"""The Slurm tests again on Debian 13, which has Slurm 24.11."""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import vm
from support.sandbox import SOURCE
from support.seed import SEED

pytestmark = [pytest.mark.long, pytest.mark.slow, pytest.mark.longest]

BED = SOURCE / "tests/beds/debian-bed"
# The rest differ from these only in which plugins are loaded.
ON_THIS_HOST = (
    "not (spank and (test_delivery or test_options or test_sweeps)) and not (both and test_jobs)"
)
SAMPLE = os.environ.get("JOBCELL_TEST_NEWER_SHARE", 0.4)
ON_CGROUP_V2 = "child and container or run_in_job and spank or dead_jobs"


def in_bed(folder, script):
    result = subprocess.run([BED, "trixie", script], cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-20000:] + result.stderr[-5000:]
    return result.stdout


def test_on_slurm_24_11():
    if os.geteuid() != 0 or not shutil.which("debootstrap"):
        pytest.skip("needs root and debootstrap")
    prepared = subprocess.run([SOURCE / "scripts/newer-slurm"], capture_output=True, text=True)
    if prepared.returncode:
        pytest.skip(f"needs Debian 13, which cannot be had: {prepared.stderr[-300:]}")

    with tempfile.TemporaryDirectory(prefix="jobcell-test-trixie.", dir="/var/tmp") as folder:
        os.chmod(folder, 0o755)
        copy = Path(folder, "source")
        shutil.copytree(SOURCE, copy, True, shutil.ignore_patterns(".git", "build-*", "build"))
        shutil.copy(SOURCE / "scripts/build", copy / "scripts")
        options = "-Dtests=enabled -Dwerror=true -Doptimization=0 -Ddebug=false"
        in_bed(copy, f"scripts/build build {options}")

        seed = f"JOBCELL_TEST_SEED={SEED}"
        some = f"-m 'not slow' -k {shlex.quote(ON_THIS_HOST)}"
        printed = in_bed(copy, f"{seed} JOBCELL_TEST_SAMPLE={SAMPLE} tests/run build slurm {some}")
        assert printed.endswith(" 0 failed, 0 skipped\n"), printed

        chosen = f"slurm -k {shlex.quote(ON_CGROUP_V2)}"
        few = f"{seed} JOBCELL_TEST_PATIENCE=240 JOBCELL_TEST_SAMPLE={SAMPLE} tests/run build -n0"
        few += f" {chosen}"
        printed = vm.boot(f"cd {copy} && {BED} trixie {shlex.quote(few)}")
        assert printed.endswith(" 0 failed, 0 skipped\n"), printed
