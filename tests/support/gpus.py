"""A made-up /dev, /sys and /proc/driver with GPUs in them. No driver answers for their nodes."""

import os
import stat

import pytest

from .sandbox import IS_ROOT

# Prints the nodes that its cgroups let it open, without opening any.
OPEN = "echo $(for gpu in /dev/nvidia? /dev/dri/renderD*; do test -r $gpu && echo $gpu; done)"
AMD, INTEL = "0x1002", "0x8086"


class Cards:
    def __init__(self, node):
        if not IS_ROOT:
            pytest.skip("needs root")
        self.dev, self.char, self.driver = map(node.folder, ("dev", "char", "driver"))
        self.devices = node.folder("devices")
        for folder in ("dri", "shm"):
            (self.dev / folder).mkdir()
        self.add_node("null", 1, 3)
        self.add_node("zero", 1, 5)
        mounts = {self.dev: "/dev", self.char: "/sys/dev/char", self.driver: "/proc/driver"}
        script = " && ".join(f"mount --bind {ours} {real}" for ours, real in mounts.items())
        # The node's commands see it all from now on.
        node.prefix = ["unshare", "-m", "sh", "-c", f'{script} && exec "$@"', "sh", *node.prefix]

    def add_node(self, name, major, minor):
        os.mknod(self.dev / name, stat.S_IFCHR, os.makedev(major, minor))
        (self.dev / name).chmod(0o666)

    def add_nvidia(self, minor, model="NVIDIA A100-SXM4-40GB", bus=None, with_node=True):
        card = self.driver / f"nvidia/gpus/0000:{minor if bus is None else bus:02x}:00.0"
        card.mkdir(parents=True)
        (card / "information").write_text(f"Model: \t\t {model}\nDevice Minor: \t {minor}\n")
        if with_node:
            self.add_node(f"nvidia{minor}", 195, minor)

    def add_render_node(self, minor, device, **files):
        (self.devices / device).mkdir()
        for name, text in files.items():
            (self.devices / device / name).write_text(f"{text}\n")
        (self.char / f"226:{minor}").mkdir()
        (self.char / f"226:{minor}/device").symlink_to(self.devices / device)
        self.add_node(f"dri/renderD{minor}", 226, minor)
