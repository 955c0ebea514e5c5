"""The tests that depend on the cgroup layout, again on the layouts that this host lacks."""

import pytest

from support import vm
from support.sandbox import SOURCE

pytestmark = pytest.mark.vm

# Named, because a guest takes long to import the others.
FILES = [path for path in (SOURCE / "tests").rglob("test_*.py") if path.name != "test_vm.py"]
CGROUPS = ["-m", "cgroups", *sorted(str(p) for p in FILES if "mark.cgroups" in p.read_text())]


def test_on_pure_cgroup_v2():
    with vm.storage_disks() as disks:
        callers = ["root", "root-4.18-v2", "user-delegated"]
        vm.run_tests("v2", callers, CGROUPS, *disks[:2])


def test_under_systemd_from_a_login():
    vm.run_tests("systemd", ["root", "user-delegated"], CGROUPS, "-s", before=vm.LOGIN)


@pytest.mark.long
def test_under_systemd_on_cgroup_v1():
    legacy = "systemd.unified_cgroup_hierarchy=0 systemd.legacy_systemd_cgroup_controller=1"
    some = [*CGROUPS, "-k", "messy or memory or both or later_step or each_accounted"]
    vm.run_tests("systemd", ["root"], some, "-s", "-k", legacy, before=vm.LOGIN)


@pytest.mark.long
def test_crash_points_on_pure_cgroup_v2():
    vm.run_tests("v2", ["root-v2"], ["test_crash_points.py", "-k", "every"], share=0.004)


@pytest.mark.long
def test_crash_points_and_the_storm_under_systemd():
    files = ["test_crash_points.py", "queueing/test_result_storm.py"]
    some = [*files, "-k", "every or is_lost"]
    vm.run_tests("systemd", ["root-v2"], some, "-s", before=vm.LOGIN, share=0.004)


@pytest.mark.parametrize("kinds", ["xfs ext4 nfs", "thick thin"])
def test_on_real_storage(kinds):
    files, kinds = ["test_scratch.py", "test_nfs.py"], kinds.split()
    with vm.storage_disks() as disks:
        vm.run_tests("storage", ["root"], files, *disks, before="guest/storage", kinds=kinds)


@pytest.mark.long
def test_slurm_on_pure_cgroup_v2():
    some = "child and container or scancel and both or cancelled_job and spank"
    vm.run_tests("v2", ["root"], ["slurm/test_jobs.py", "-k", some])
