"""The power is cut under live cells, with the base folder on a disk that survives."""

import re
import tempfile

import pytest

from support import disks, vm

pytestmark = pytest.mark.vm


def test_one_sweep_after_a_power_cut_keeps_what_was_to_be_held_and_nothing_else():
    with tempfile.NamedTemporaryFile(prefix="jobcell-test-disk.", dir="/var/tmp") as disk:
        disk.truncate(2 << 30)
        disks.run("mkfs.ext4", "-q", "-O", "quota,project", disk.name)
        before = vm.boot("guest/power-cut before", "-d", disk.name, status=125)
        assert re.search(r"^cutting the power$", before, re.MULTILINE), before
        assert vm.boot("guest/power-cut after", "-d", disk.name).endswith("all is well\n")
