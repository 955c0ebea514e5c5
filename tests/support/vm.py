"""Runs commands, and tests, in the VM bed."""

import contextlib
import os
import platform
import shlex
import shutil
import subprocess
import tempfile

import pytest

from . import disks
from .sandbox import BUILD, IS_ROOT, SOURCE
from .seed import SEED

# Of each guest's tests. `make vm-test` sets it to 1.
SAMPLE = os.environ.get("JOBCELL_TEST_VM_SHARE", 0.2)

# A login leaves root in a scope that is not delegated, and a user with a manager running.
LOGIN = (
    """sh -c 'systemctl start dbus user@65534.service && exec "$@"' sh """
    "systemd-run --quiet --scope --slice user-0.slice --unit session-1"
)


def boot(command, *options, status=0):
    """Returns what the command printed."""
    if not IS_ROOT:
        pytest.skip("needs root")
    if platform.machine() != "x86_64" or not all(map(shutil.which, ["apt", "qemu-system-x86_64"])):
        pytest.skip("needs QEMU and Debian's x86-64 kernel")
    command = f"PATH={shlex.quote(str(BUILD))}:$PATH; {command}"
    words = [SOURCE / "tests/beds/vm-bed", "-t", "1500", *map(str, options), "--", command]
    result = subprocess.run(words, cwd=SOURCE / "tests", capture_output=True, errors="replace")
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


@contextlib.contextmanager
def storage_disks():
    """Yields the options that attach the disks which guest/storage expects."""
    with tempfile.TemporaryDirectory(prefix="jobcell-test-disks.", dir="/var/tmp") as folder:
        paths = [f"{folder}/{name}" for name in ("ext4", "xfs", "lvm")]
        disks.run("truncate", "-s", "1G", *paths)
        disks.run("mkfs.ext4", "-q", "-O", "quota,project", paths[0])
        disks.run("mkfs.xfs", "-q", paths[1])
        yield [word for path in paths for word in ("-d", path)]


def run_tests(guest, callers, arguments, *options, before="", share=0, kinds=()):
    """The guest has every facility that these tests need, so none of them may skip."""
    settings = {"BUILD": BUILD, "GUEST": guest, "CALLERS": " ".join(callers), "PATIENCE": 240}
    settings.update(SEED=SEED, SHARE=share, KINDS=" ".join(kinds), SAMPLE=SAMPLE)
    words = [f"JOBCELL_TEST_{name}={value}" for name, value in settings.items()]
    words += ["PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", *shlex.split(before), "/usr/bin/python3", "-B"]
    words += ["-m", "pytest", "--color=no", "--assert=plain", *arguments]
    printed = boot(f"env {shlex.join(words)}", *options)
    assert printed.endswith(" 0 failed, 0 skipped\n"), printed
    print(printed)
