"""Runs commands, and tests, in the VM bed."""

import platform
import shlex
import shutil
import subprocess

import pytest

from .sandbox import BUILD, IS_ROOT, SOURCE

# A login leaves root in a scope that is not delegated, and a user with a manager running.
LOGIN = (
    "systemctl start dbus user@65534.service && "
    "systemd-run --quiet --scope --slice user-0.slice --unit session-1"
)


def boot(command, *options, status=0):
    """Returns what the command printed."""
    if not IS_ROOT:
        pytest.skip("needs root")
    if platform.machine() != "x86_64" or not all(map(shutil.which, ["apt", "qemu-system-x86_64"])):
        pytest.skip("needs QEMU and Debian's x86-64 kernel")
    command = f"PATH={shlex.quote(str(BUILD))}:$PATH; {command}"
    words = [SOURCE / "tests/beds/vm-bed", "-t", "900", *map(str, options), "--", command]
    result = subprocess.run(words, cwd=SOURCE / "tests", capture_output=True, errors="replace")
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


def run_tests(guest, callers, arguments, *options, before="", share=0):
    """The guest has every facility that these tests need, so none of them may skip."""
    settings = {"BUILD": BUILD, "GUEST": guest, "CALLERS": " ".join(callers), "PATIENCE": 240}
    settings["SHARE"] = share
    words = [f"JOBCELL_TEST_{name}={value}" for name, value in settings.items()]
    words += ["/usr/bin/python3", "-B", "-m", "pytest", "-p", "no:xdist", "--color=no"]
    words += ["--assert=plain", *arguments]
    printed = boot(f"{before} env {shlex.join(words)}", *options)
    assert printed.endswith(" 0 failed, 0 skipped\n"), printed
    print(printed)
