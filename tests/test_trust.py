"""The claims of docs/security.md that no other test backs."""

import os
import shutil
import stat

from support.callers import USER, as_user


def test_it_refuses_to_run_setuid(node):
    copy = shutil.copy(node.programs / "jobcell", node.sandbox.folder)
    os.chmod(copy, 0o4755)
    refused = node.spawn(copy, "run", "touch", "ran", prefix=as_user(USER)).finish(125)
    assert "setuid" in refused.err and not (node.work / "ran").exists()


def test_scratch_runs_no_setuid_program_and_opens_no_device(node):
    node.jobcell("create", "job", "--user", USER)
    scratch = f"{node.show()['scratch']}/tmp"
    os.chmod(shutil.copy("/usr/bin/id", scratch), 0o4755)
    os.mknod(f"{scratch}/null", stat.S_IFCHR, os.makedev(1, 3))
    os.chmod(f"{scratch}/null", 0o666)
    assert node.exec("/tmp/id -u; ! cat /tmp/null").out == f"{USER}\n"
    node.jobcell("destroy", "job")


def test_root_does_not_act_on_a_record_that_a_user_could_have_written(node):
    node.jobcell("create", "job")
    scratch = node.show()["scratch"]
    os.chown(node.state / "n1/job", USER, -1)
    assert "another user could have written" in node.jobcell("destroy", "job", status=1).err
    assert os.path.isdir(scratch)
    os.chown(node.state / "n1/job", 0, -1)
    node.jobcell("destroy", "job")


def test_records_history_and_samples_are_closed_to_users(node):
    node.sh("true", "--user", USER)
    node.jobcell("create", "job", "--user", USER, "--sample", "1s")
    for path in (node.state / "n1/job", node.data / "n1/history", node.data / "n1/samples"):
        assert "denied" in node.spawn("cat", path, prefix=as_user(USER)).finish(1).err
    node.jobcell("destroy", "job")
