"""Submitting, waiting, cancelling, and who may do what."""

import os
import socket
import struct

import pytest

from support import linux
from support.callers import OTHER_USER, USER, as_user
from support.node import MESS


def test_a_job_runs_in_a_cell_with_its_submitters_setting(node, queue):
    queue.start()
    script = MESS + 'pwd; echo "$WORD" "$1"; umask; ls /proc/$$/fd; echo oops >&2; exit 3'
    words = ["submit", "sh", "-c", script, "sh", "two\nlines"]
    assert node.jobcell(*words, env={"WORD": "caf\udce9"}, umask=0o27).out == "1\n"
    queue.wait(1, status=1)
    assert queue.logs(1) == f"{node.work}\ncaf\ufffd two\nlines\n0027\n0\n1\n2\noops\n"
    assert (queue.states(), queue.states("exit_code")) == ({1: "FAILED"}, {1: 3})
    assert node.json("queue") == []


def test_each_ending_has_its_state(node, queue):
    node.require_limits()
    queue.start("--cpus", 8)
    queue.submit("true")
    queue.submit("sleep 600", "--time", "200ms")
    queue.submit("tail /dev/zero", "--mem", "32M")
    queue.submit("true", "--output", "/no/such/folder/out")
    stubborn = queue.submit("trap '' TERM; touch 5.up; sleep 600")
    queue.submit("true", "--after", stubborn)
    queue.await_up(stubborn)
    node.jobcell("cancel", stubborn)
    queue.wait(status=1)
    states = ["COMPLETED", "TIMEOUT", "OUT_OF_MEMORY", "FAILED", "CANCELLED", "CANCELLED"]
    assert list(queue.states().values()) == states
    assert "time limit" in queue.logs(2)
    assert "cannot open /no/such/folder/out" in node.jobcell("logs", 4, status=1).err
    queue.wait()


@pytest.mark.callers(["user"])
def test_an_ordinary_user_has_nothing_to_set_up(node, queue):
    ids = [node.start("submit", "sh", "-c", "id -u; ls /tmp") for _ in range(3)]
    assert sorted(int(submit.finish().out) for submit in ids) == [1, 2, 3]
    queue.wait()
    assert queue.logs(2) == f"{node.uid}\n"
    assert "cannot enforce --mem" in node.jobcell("submit", "--mem", "1G", "true", status=1).err
    node.kill_named("jobcell-queue")
    assert queue.states() == dict.fromkeys([1, 2, 3], "COMPLETED")
    node.kill_named("jobcell-queue")


def test_root_is_told_to_start_the_daemon(node, queue):
    assert "start `jobcell daemon`" in node.jobcell("submit", "true", status=1).err


def test_an_attached_job_has_our_descriptors_and_goes_when_we_do(node, queue):
    queue.start()
    job = node.jobcell("submit", "--attach", "sh", "-c", "tr a b; exit 7", input="a\n", status=7)
    assert job.out == "b\n"
    job = node.start("submit", "--attach", "sh", "-c", "echo ready; sleep 600")
    job.expect("ready")
    job.kill()
    queue.wait(2, status=1)
    assert queue.states()[2] == "CANCELLED"


def test_logs_follows_a_job_to_its_end(node, queue):
    queue.start()
    id = queue.submit("echo first; until [ -e go ]; do sleep 0.03; done; echo last")
    logs = node.start("logs", "-f", id)
    logs.expect("first")
    (node.work / "go").touch()
    assert logs.finish().out == "last\n"


def test_a_drained_queue_starts_nothing(node, queue):
    queue.start()
    node.jobcell("drain", "new", "disks")
    queue.submit("true")
    assert queue.states("reason") == {1: "ReqNodeNotAvail"}
    assert "new disks" in node.jobcell("queue").err
    node.jobcell("resume")
    queue.wait()


def test_two_users_cannot_reach_each_others_jobs_files_or_environment(node, queue):
    queue.start("--cpus", 4)
    alice, bob = (dict(prefix=as_user(uid)) for uid in (USER, OTHER_USER))
    script = "echo $SECRET | tee /tmp/secret; echo $$ >pid; touch 1.up; sleep 600"
    queue.submit(script, **alice, env={"SECRET": "sesame"}, umask=0o77)
    queue.await_up(1)
    for words in (["cancel", 1], ["logs", 1], ["wait", 1]):
        assert "another user's" in node.jobcell(*words, **bob, status=1).err
    for command in ("scancel 1", "scancel -s USR1 1", "scancel -u nobody"):
        assert "permission denied" in queue.sh(command, 210, **bob).err
    for command in ("scontrol requeue 1", "scontrol hold 1"):
        assert "another user's" in queue.sh(command, 1, **bob).err
    listed = node.jobcell("queue", "--json", **bob).out + queue.sh("scontrol show job", **bob).out
    assert "RUNNING" in listed and "sesame" not in listed and str(node.work) not in listed
    pid = (node.work / "pid").read_text().strip()
    places = f"/tmp /proc/{pid}/environ /proc/{pid}/root/tmp . {queue.data} {node.home}"
    spy = ["sh", "-c", f"grep -rs sesame {places}"]
    assert node.jobcell("submit", "--attach", *spy, **bob, status=2).out == ""
    assert "administrator" in node.jobcell("drain", "x", **bob, status=1).err
    assert queue.states()[1] == "RUNNING"
    node.jobcell("cancel", 1, **alice)
    queue.wait(1, status=1)


def test_nothing_of_a_users_steers_root(node, queue):
    queue.start()
    user = dict(prefix=as_user(USER))
    for words in (["--dirs", "/etc"], ["--backend", "tmpfs"], ["--user", "0"]):
        assert "only" in node.jobcell("submit", *words, "true", **user, status=1).err
    roots = node.folder("roots")
    (node.work / "link").symlink_to(roots / "file")
    queue.submit("echo x", "--output", "link", **user)
    # With that file for its settings, root's mkfs would fail.
    elsewhere = dict(JOBCELL_BASE_DIR=f"{roots}/base", MKE2FS_CONFIG="/etc/passwd", WORD="mine")
    queue.submit("id -u", "--scratch", "8M", "--epilog", "echo $WORD", **user, env=elsewhere)
    queue.sh("sbatch -W -i /proc/self/maps -o maps --wrap cat", 125, **user)
    assert "it is in /proc" in (node.work / "maps").read_text()
    queue.wait(1, 2, status=1)
    assert os.listdir(roots) == [] and queue.logs(2) == f"{USER}\nmine\n"


def test_a_slow_silent_or_malformed_client_delays_no_one(node, queue):
    def connect(data):
        client = socket.socket(socket.AF_UNIX)
        client.settimeout(linux.PATIENCE)
        client.connect(str(node.state / ".queue/n1"))
        client.sendall(data)
        return client

    def frame(body):
        return struct.pack("=I", len(body)) + body

    queue.start()
    node.jobcell("drain", "x")
    queue.submit("true", "--array", "1-3000", "--name", "n" * 2000)
    idlers = [connect(b""), connect(b"\x10\0\0\0abc"), connect(frame(b"version=1\0do=list\0"))]
    for data, message in [
        (b"\xff\xff\xff\x7f", b"may have 4 MiB"),
        (frame(b"\xff" * 99), b"version"),
        (frame(b"version=1\0do=nothing\0"), b"does not know"),
        (frame(b"version=1\0do=submit\0memory=-5\0"), b"out of range"),
        (frame(b"version=1\0do=cancel\0job=1 OR 1\0"), b"not a job's id"),
    ]:
        with connect(data) as client:
            assert message in client.recv(999)
    with socket.create_server(("127.0.0.1", 0)) as deaf, connect(b"") as client:
        lingering = socket.create_connection(deaf.getsockname())
        lingering.setblocking(False)
        lingering.send(bytes(64 << 20))
        lingering.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 600))
        socket.send_fds(client, [b"\x10"], [lingering.fileno()] * 3)
        node.jobcell("drain", "y")
        lingering.close()
        client.close()
        assert len(queue.jobs()) == 3000
    for client in idlers:
        client.close()


@pytest.mark.parametrize(
    "words, message",
    [
        (["--cpus", "5"], "asks for 5 CPUs, and the queue has 4"),
        (["--mem", "2G"], "asks for 2G of memory"),
        (["--gpus", "3"], "asks for 3 GPUs"),
        (["--scratch", "2G"], "of scratch"),
        (["--after", "7"], "there is no job 7"),
        (["--array", "5-1"], "must go upwards"),
        (["--array", "1-9999999"], "may have 200000 tasks"),
        (["--stage-in", "x"], "is not SOURCE:DEST"),
    ],
)
def test_a_job_that_can_never_run_is_refused(node, queue, words, message):
    queue.start("--cpus", 4, "--mem", "1G", "--gpus", 2, "--scratch", "1G")
    assert message in node.jobcell("submit", *words, "true", status=1).err
    assert queue.jobs() == {}
