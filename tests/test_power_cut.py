"""The power is cut under live cells on each kind of scratch, with disks that survive."""

import re

import pytest

from support import vm

pytestmark = [pytest.mark.vm, pytest.mark.long]

SCRIPT = "JOBCELL_TEST_KINDS=nfs guest/storage guest/power-cut"


def test_one_sweep_after_a_power_cut_keeps_what_was_to_be_held_and_nothing_else():
    with vm.storage_disks() as disks:
        before = vm.boot(f"{SCRIPT} before", *disks, status=125)
        assert re.search(r"^cutting the power$", before, re.MULTILINE), before
        assert vm.boot(f"{SCRIPT} after", *disks).endswith("all is well\n")
