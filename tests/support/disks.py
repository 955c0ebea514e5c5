"""File systems of the test's own."""

import contextlib
import subprocess

import pytest


def run(*words):
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout


@contextlib.contextmanager
def loop_file_system(node, name, size="64M", mkfs=("mkfs.ext4", "-q"), options="loop"):
    """Yields the folder where it is mounted."""
    image = node.sandbox.folder / f"{name}.img"
    folder = node.folder(name)
    run("truncate", "-s", size, image)
    run(*mkfs, image)
    try:
        run("mount", "-o", options, image, folder)
    except subprocess.CalledProcessError as error:
        pytest.skip(f"needs loop devices, {mkfs[0][5:]} and {options}: {error.stderr.strip()}")
    try:
        yield folder
    finally:
        run("umount", "--lazy", folder)


@contextlib.contextmanager
def frozen(folder):
    """Whoever writes to it sleeps, uninterruptibly."""
    assert run("findmnt", "-no", "SOURCE", "--mountpoint", folder).startswith("/dev/loop")
    run("fsfreeze", "--freeze", folder)
    try:
        yield
    finally:
        run("fsfreeze", "--unfreeze", folder)
