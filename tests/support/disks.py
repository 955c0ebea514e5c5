"""File systems of the test's own."""

import contextlib
import subprocess
import tempfile

import pytest

from . import linux

MS_RDONLY, MS_REMOUNT = 1, 32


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


class SmallDisk:
    """A tmpfs on a folder, which can be made full or read-only under its users."""

    def __init__(self, folder, size="32M", mode=0o755):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        linux.mount("small", folder, "tmpfs", options=f"size={size},mode={mode:o}")

    @contextlib.contextmanager
    def full(self):
        """The filler has no name."""
        with tempfile.TemporaryFile(dir=self.folder, buffering=0) as filler:
            with contextlib.suppress(OSError):
                while filler.write(bytes(1 << 20)):
                    continue
            yield

    @contextlib.contextmanager
    def read_only(self):
        """Yields whether it is: the kernel refuses while a file is open for writing."""
        def remount(flags):
            with contextlib.suppress(OSError):
                linux.mount(None, self.folder, flags=MS_REMOUNT | flags)
                return True

        try:
            yield any(remount(MS_RDONLY) for _ in range(3000))
        finally:
            assert remount(0)

    def remove(self):
        linux.unmount(self.folder)
