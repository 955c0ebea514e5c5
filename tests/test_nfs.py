"""The base folder is on a real NFSv3 server that squashes root."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import backends, linux
from support.callers import OTHER_USER

pytestmark = [pytest.mark.kinds(["nfs"]), pytest.mark.usefixtures("scratch")]


def test_row_4_files_that_the_job_has_open_go_with_it(node):
    script = """umask 77; cd /tmp; mkdir d; touch d/open d/deleted; sleep 600 <d/open &
        exec 3<d/deleted; sleep 600 & rm d/deleted; ls -A d"""
    job = node.sh(script, "--user", OTHER_USER)
    assert job.out.startswith(".nfs") and job.err == ""


def test_row_4_what_an_outsider_keeps_busy_is_retried_until_gone(node):
    job = node.start_job(first="touch /tmp/file")
    folder = Path(node.show()["scratch"], "tmp")
    with open(folder / "file") as file:
        outsider = node.spawn("sleep", 600, stdin=file)
    assert f"held by sleep (pid {outsider.pid}): open file" in job.release().err
    assert [name[:4] for name in os.listdir(folder)] == [".nfs"]
    outsider.kill()
    node.wait_until_clean()


def test_row_4_stale_handles_do_not_stop_the_deletion(node):
    job = node.start_job(first="mkdir -p /tmp/a/b /tmp/c; touch /tmp/a/b/f; ls -R /tmp >/dev/null")
    folder = backends.on_the_server(node.show()["scratch"], node) / "tmp/a"
    shutil.rmtree(folder)
    (folder / "b/other").mkdir(parents=True)
    for path in (folder, folder / "b"):
        path.chmod(0o777)
    job.release()
    node.wait_until_clean()


def test_row_5_nodes_that_share_the_server_leave_each_other_alone(node):
    second = {"JOBCELL_NODE": "n2", "JOBCELL_STATE_DIR": f"{node.state}2"}
    same_name = {"JOBCELL_STATE_DIR": f"{node.state}3"}
    elsewhere = ["unshare", "--uts", "sh", "-c", 'hostname elsewhere; exec "$@"', "sh"]
    node.jobcell("create", "job", env=second)
    node.exec("echo data >/tmp/file", env=second)
    node.jobcell("create", "job", env=same_name, prefix=elsewhere)
    node.exec("echo data >/tmp/file", env=same_name, prefix=elsewhere)
    node.kill_supervisors(node.start_job())
    # Another machine's records are not in sight.
    linux.mount("cover", same_name["JOBCELL_STATE_DIR"], "tmpfs", options="mode=700")
    assert node.jobcell("sweep").out.count("cleaned up") == 1
    linux.unmount(same_name["JOBCELL_STATE_DIR"])
    for env, prefix in [(second, []), (same_name, elsewhere)]:
        assert node.exec("cat /tmp/file", env=env, prefix=prefix).out == "data\n"
        node.jobcell("destroy", "job", env=env, prefix=prefix)


def test_a_server_that_goes_away_makes_a_stuck_cell_and_hangs_no_command(node):
    link = node.sandbox.folder / "link"
    link.symlink_to(node.base)
    node.env["JOBCELL_BASE_DIR"] = str(link)
    node.configure("KillTimeout=2s")
    job = node.start_job(first="touch /tmp/file", stderr=subprocess.DEVNULL)
    with backends.nfs_server_away():
        job.release()
        assert node.states() == {"job": "stuck"}
        assert "cell job is stuck" in node.jobcell("check", status=1).out
        assert "no progress" in node.sh("true", status=125).err
    linux.wait_for(lambda: node.states() == {})
    node.wait_until_clean()


def test_scratch_that_ends_up_in_memory_is_announced(node):
    said = node.sh("true", "--scratch", "8M").err
    assert "is in memory" in said and "is on a server" in said
