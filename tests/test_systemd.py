"""Where cells go under systemd, on cgroup v2."""

import os
import re
from pathlib import Path

import pytest

from support import linux

pytestmark = [pytest.mark.cgroups, pytest.mark.guest("systemd")]

SCOPE = r"jobcell-cells-\w+\.scope"
WHERE = "cut -d: -f3 /proc/self/cgroup"
EAT = "head -c 100M /dev/zero | tail"


def shared_scopes():
    return linux.folders_beneath("/sys/fs/cgroup", "jobcell-cells-*.scope")


def in_unit(*options):
    return ["systemd-run", "--quiet", "--scope", "-pOOMPolicy=continue", *options]


def test_cells_share_a_scope_in_the_callers_slice_and_it_goes_by_itself(node):
    job = node.start_job()
    first, second = node.show()["cgroup"], node.sh(WHERE, "--mem", "64M").out
    [scope] = set(re.findall(f"/user-0.slice/({SCOPE})/", first + second))
    assert scope in first and scope in second
    job.release()
    linux.wait_for(lambda: not shared_scopes(), "the scope to go")
    units = ["systemctl", "list-units", "--all", "--plain", "--no-legend", "jobcell*"]
    linux.wait_for(lambda: not node.spawn(*units).finish().out, "the unit to go")
    assert not [p for p in linux.descendants(os.getpid()) if p.state not in "ZX"]


def test_a_cell_outlives_the_anchor_and_the_next_gets_a_new_scope(node):
    job = node.start_job(then="read line; cat /tmp/a/b/file")
    [old] = re.findall(SCOPE, node.show()["cgroup"])
    assert node.kill_named("jobcell-anchor")
    assert old not in node.sh(WHERE).out
    assert job.release().out == "data\n"
    linux.wait_for(lambda: old not in str(shared_scopes()), "the scope to go")


@pytest.mark.parametrize("options", [[], ["--mem", "1G"], ["--keep-on-failure"]])
def test_a_cell_keeps_to_the_limits_of_its_callers_unit(node, options):
    limited = in_unit("-pMemoryMax=48M", "-pMemorySwapMax=0")
    assert "Killed" in node.sh(f"{EAT} >/dev/null; true", *options, prefix=limited).err


def test_the_cells_of_one_caller_share_its_limit(node):
    script = f"for i in 1 2; do jobcell run sh -c '{WHERE}'; done"
    places = node.spawn(*in_unit("-pTasksMax=77"), "sh", "-c", script).finish().out.split()
    [mirror] = {re.match(r".*/caller-\d+", place)[0] for place in places}
    job = node.start_job(prefix=in_unit("-pTasksMax=78"))
    other = Path(node.show()["cgroup"]).parent
    assert (other / "pids.max").read_text() == "78\n" and not str(other).endswith(mirror)
    job.release()


def test_launches_that_come_at_once_start_one_scope(node):
    linux.wait_for(lambda: not shared_scopes(), "earlier scopes to go")
    script = f"for i in 1 2 3; do jobcell run sh -c '{WHERE}' & done; wait"
    places = re.findall(SCOPE, node.spawn("sh", "-c", script).finish().out)
    assert len(places) == 3 and len(set(places)) == 1


def test_a_mirror_follows_a_lifted_limit_and_goes_while_other_cells_run(node):
    job = node.start_job()
    show = f"jobcell run sh -c 'cat /sys/fs/cgroup$({WHERE} | grep -o .*caller-[0-9]*)/memory.max'"
    script = f"{show}; systemctl set-property --runtime lifted.scope MemoryMax=infinity; {show}"
    unit = in_unit("--unit=lifted", "-pTasksMax=77", "-pMemoryMax=1G")
    assert node.spawn(*unit, "sh", "-ec", script).finish().out.split() == [str(1 << 30), "max"]
    for scope in shared_scopes():
        linux.wait_for(
            lambda: not any(
                not linux.folders_beneath(mirror, "jobcell-*")
                for mirror in linux.folders_beneath(scope, "cells/caller-*")
            ),
            "the mirror to go",
        )
    job.release()
