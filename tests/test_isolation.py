"""What a cell shows and hides."""

import os
from pathlib import Path

import pytest

from support import linux
from support.callers import BOTH, ISOLATED, OTHER_USER, USER, as_user


@pytest.mark.callers(ISOLATED)
def test_row_13_shared_memory_and_queues_are_private(node):
    script = """
        touch /dev/shm/left; ipcmk -M 1M -Q -S 1 >/dev/null
        python3 -c 'import ctypes, os
assert ctypes.CDLL("librt.so.1").mq_open(b"/left", os.O_CREAT | os.O_RDWR, 0o600, None) >= 0'
    """
    job = node.start_job(first="set -e" + script, then="read line; ipcs | grep -c ^0x")
    assert not [leak for leak in node.observer.leaks() if leak.startswith(("shm", "sem", "msg"))]
    assert node.sh("ls -A /dev/shm /dev/mqueue 2>&- | grep left; ipcs | grep ^0x; :").out == ""
    assert job.release().out == "3\n"


@pytest.mark.callers(BOTH)
@pytest.mark.parametrize("backend", ["dir", "tmpfs"])
def test_a_cell_sees_nothing_of_another(node, backend):
    job = node.start_job("--backend", backend, first="touch /tmp/secret")
    assert node.sh(f"find /tmp {node.base} {node.state} -type f -o -name 'job*'").out == ""
    job.release()


def test_other_users_cannot_read_a_cells_files(node):
    job = node.start_job("--user", USER, first="echo secret >/tmp/f; chmod 666 /tmp/f")
    path = Path(node.show()["scratch"], "tmp/f")
    assert path.read_text() == "secret\n"
    assert "denied" in node.spawn("cat", path, prefix=as_user(OTHER_USER)).finish(1).err
    job.release()


def test_a_job_runs_as_the_user_with_no_way_back(node):
    script = "id -u; id -G; grep CapEff /proc/self/status; findmnt -no OPTIONS /tmp | tail -1"
    uid, groups, capabilities, options = node.sh(script, "--user", "nobody").out.splitlines()
    assert (int(uid), int(capabilities.split()[1], 16)) == (USER, 0)
    assert "0" not in groups.split()
    assert {"nosuid", "nodev"} <= set(options.split(","))


@pytest.mark.callers(["user"])
def test_only_root_can_choose_the_user(node):
    assert "only root" in node.sh("true", "--user", "root", status=125).err


@pytest.mark.callers(BOTH)
def test_any_folder_can_be_private(node):
    extra = node.folder("extra")
    (extra / "host").touch()
    assert node.sh(f"touch {extra}/job; ls {extra}", "--dirs", f"/tmp,{extra}").out == "job\n"
    assert os.listdir(extra) == ["host"]


@pytest.mark.callers(BOTH)
def test_a_private_folder_may_hold_the_base_folder(node):
    job = node.sh(f"touch {node.home}/x; ls {node.home}", "--dirs", node.home)
    assert job.out == "x\n"


@pytest.mark.callers(BOTH)
def test_a_working_directory_in_a_private_folder_survives(node):
    private = node.folder("private")
    checkout = node.folder("private/checkout")
    (checkout / "source").touch()
    script = 'touch built; rm -rf $TMPDIR/*; pwd; [ "$TMPDIR" != /tmp ]'
    assert node.sh(script, "--dirs", f"/tmp,{private}", cwd=checkout).out == f"{checkout}\n"
    assert sorted(os.listdir(checkout)) == ["built", "source"]


def test_from_tmp_itself_the_job_starts_in_its_own(node):
    assert node.sh("touch here; ls /tmp", cwd="/tmp").out == "here\n"


def test_the_pass_through_list_keeps_sockets_and_tickets_in_reach(node):
    private = node.folder("private")
    for name in (f"krb5cc_{USER}", "other"):
        (private / name).write_text(name)
    node.configure(f"Dirs={private}", f"PassThrough={private}/krb5cc_%U*")
    assert node.sh(f"cat {private}/*", "--user", USER).out == f"krb5cc_{USER}"


def test_ipc_can_stay_shared(node):
    node.configure("PrivateIPC=no")
    assert node.sh("readlink /proc/self/ns/ipc").out.strip() == os.readlink("/proc/self/ns/ipc")


@pytest.mark.callers(["root", "user-delegated"])
def test_row_15_later_host_mounts_show_in_the_cell(node):
    late = node.folder("late")
    job = node.start_job(then=f"for i in 1 2; do read line; echo $(ls {late}); done")
    linux.mount("late", late, "tmpfs")
    (late / "file").touch()
    os.write(job.stdin.fileno(), b"\n")
    job.expect("file")
    linux.unmount(late)
    assert job.release().out == "\n"


def test_row_15_the_cells_mounts_never_show_on_the_host(node):
    job = node.start_job(first=f"mount -t tmpfs inner {node.folder('inner')}")
    assert not [leak for leak in node.observer.leaks() if leak.startswith("mount")]
    job.release()


@pytest.mark.callers(["user-no-namespaces"])
def test_without_namespaces_there_is_a_tmpdir_and_a_notice(node):
    job = node.sh("echo $TMPDIR")
    assert job.out.startswith(str(node.base))
    assert job.err.count("\n") == 1 and "only TMPDIR is cleaned" in job.err
    assert "--shm needs a mount namespace" in node.sh("true", "--shm", "1M", status=125).err


@pytest.mark.callers(["root", "root-4.18-v1", "user"])
def test_whatever_a_job_writes_is_deleted_and_nothing_else(node):
    (node.work / "witness").write_text("safe")
    script = f"""
        cd /tmp; ln -s {node.work} link; mkfifo fifo; touch -- '-rf' "$(printf 'a\\nb\\377')"
        mkdir -p shut/in; chmod 0 shut/in shut; touch fixed; chattr +i fixed 2>&-
        perl -e 'for (1..3000) {{ mkdir "d"; chdir "d" or die }}'; chmod 0 /tmp"""
    node.sh(script)
    assert (node.work / "witness").read_text() == "safe"


def test_the_rest_of_a_base_folder_is_left_as_it_is(node):
    node.sh("true")
    node.sh(f"echo result >{node.base}/results")
    assert (node.base / "results").read_text() == "result\n"
    (node.base / "results").unlink()


def test_the_checkout_around_a_working_directory_stays_reachable(node):
    private = node.folder("private")
    for name in ("checkout/.git", "checkout/build", "other"):
        (private / name).mkdir(parents=True)
    job = node.sh("touch ../made; ls ../..", "--dirs", private, cwd=private / "checkout/build")
    assert job.out == "checkout\n" and (private / "checkout/made").exists()


def test_pass_through_opens_nothing_that_is_closed_to_the_user(node):
    private = node.folder("private")
    (node.folder("private/shut", 0o700) / "file").touch()
    node.configure(f"Dirs={private}", f"PassThrough={private}/shut/*")
    assert node.sh(f"ls {private}", "--user", USER).out == ""


def test_root_does_not_follow_a_users_link_to_write_the_report(node):
    victim = node.folder("shut") / "file"
    victim.write_text("safe")
    node.sh(f"ln -s {victim} report.json", "--user", USER)
    assert "denied" in node.sh("true", "--user", USER, "--report", "report.json", status=125).err
    assert victim.read_text() == "safe"


@pytest.mark.callers(["user"])
def test_jobs_in_pid_namespaces_have_different_pids(node):
    assert node.sh("echo $$").out != node.sh("echo $$").out


def test_a_flood_of_matches_does_not_stop_a_cell(node):
    node.configure("PassThrough=/tmp/cache*")
    node.spawn("sh", "-c", "cd /tmp; seq -f cache%g 400 | xargs touch").finish()
    limited = ["prlimit", "--nofile=300"]
    assert node.sh("ls /tmp | wc -l", prefix=limited).out == "256\n"
    node.spawn("sh", "-c", "rm /tmp/cache*").finish()
