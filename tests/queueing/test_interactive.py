"""Terminals for jobs and steps, and clients whose files misbehave."""

import contextlib
import fcntl
import os
import re
import signal
import socket
import struct
import termios
import threading

import pytest

from support import callers, linux
from support.callers import USER, as_user
from support.terminal import Terminal

SHELL = "env PS1='inner> ' bash --norc --noediting -i"
WAYS = ["srun --pty", "salloc", "jobcell submit --attach --", "srun --jobid=1 --pty"]
ECHO = "(?<!')inner> "


@pytest.fixture
def terminal(node, queue):
    queue.start("--cpus", 2)
    queue.await_up(queue.gated())
    terminal = Terminal(node)
    yield terminal
    if terminal.shell.poll() is None:
        terminal.type("\nexit\n", "exit")
    terminal.shell.wait(linux.PATIENCE)
    os.close(terminal.fd)
    queue.let_go(1)
    queue.wait(status=None)


def modes(terminal):
    return termios.tcgetattr(terminal.fd)


def await_process(name):
    return linux.wait_for(lambda: [p for p in linux.descendants(os.getpid()) if p.name == name])


@pytest.mark.callers(callers.BOTH)
@pytest.mark.parametrize("way", WAYS)
def test_a_shell_has_keys_job_control_and_the_windows_size(node, queue, terminal, way):
    before = modes(terminal)
    terminal.type(f"{way} {SHELL}\n", ECHO)
    terminal.type("sh -c 'echo runs-$((1 + 1)); exec tail -f /dev/null'\n", "runs-2")
    terminal.type("\x1a", "Stopped.*inner> ")
    terminal.type("fg\n", "tail")
    await_process("tail")
    linux.wait_for(lambda: all(p.state != "T" for p in await_process("tail")), "it to go on")
    terminal.type("\x03", ECHO)
    fcntl.ioctl(terminal.fd, termios.TIOCSWINSZ, struct.pack("4H", 31, 97, 0, 0))
    linux.wait_for(lambda: "31 97" in terminal.type("stty size\n", ECHO), "the new size")
    # A user's client would start a daemon of its own.
    if node.caller.root:
        queue.stop(signal.SIGKILL)
        terminal.type("echo without-$((2 + 2))\n", "without-4.*inner> ")
        queue.start()
    terminal.type("exit 5\n", "outer> ")
    assert terminal.status() == 5 and modes(terminal) == before


@pytest.mark.parametrize("way", WAYS)
def test_a_dropped_connection_ends_the_shell_and_all_that_it_started(node, queue, terminal, way):
    terminal.type(f"{way} {SHELL}\n", ECHO)
    terminal.type("setsid tail -f /dev/null & \n", ECHO)
    [left] = await_process("tail")
    os.close(terminal.fd)
    terminal.fd = os.open(os.devnull, os.O_RDONLY)
    terminal.shell.wait(linux.PATIENCE)
    linux.wait_for(lambda: not linux.is_running(left.pid), "it to die")
    linux.wait_for(lambda: [job["id"] for job in node.json("queue")] == [1], "the job to end")


def test_ctrl_c_reaches_a_command_that_has_no_terminal(node, queue, terminal):
    script = 'trap "echo caught-$((1 + 1))" INT; echo up-$((1 + 1));'
    script += " until read a; do :; done; echo =$a="
    terminal.type(f"srun bash -c '{script}'\n", "up-2")
    terminal.type("\x03", "caught-2")
    terminal.type("word\n", "=word=.*outer> ")
    assert terminal.status() == 0


def test_a_stopped_srun_leaves_the_keys_to_the_shell(node, queue, terminal):
    terminal.type("srun sh -c 'echo up-$((1 + 1)); read a; echo =$a='\n", "up-2")
    terminal.type("\x1a", "Stopped.*outer> ")
    terminal.type("echo mine-$((2 + 2))\n", "mine-4.*outer> ")
    terminal.type("fg\n", "srun")
    terminal.type("word\n", "=word=.*outer> ")


def test_a_job_that_waits_says_so_and_can_be_given_up(node, queue, terminal):
    terminal.type("srun -n2 --pty true\n", "job 2 queued and waiting")
    terminal.type("\x03", "outer> ")
    linux.wait_for(lambda: queue.states()[2] == "CANCELLED")
    assert "nodes are busy" in terminal.type("srun -n2 --immediate true\n", "outer> ")
    terminal.type("salloc -n2 true\n", "job 4 queued and waiting")
    queue.let_go(1)
    said = terminal.expect("outer> ")
    assert re.search("has been allocated.*Granted.*Relinquishing", said, re.DOTALL)


def test_exec_gives_the_owner_a_terminal(node, queue):
    queue.start()
    node.prefix = as_user(USER)
    queue.await_up(queue.gated())
    terminal = Terminal(node)
    terminal.type(f"jobcell exec 1 {SHELL}\n", ECHO)
    terminal.type("echo in-$JOBCELL_ID; exit 4\n", "in-1.*outer> ")
    assert terminal.status() == 4
    terminal.type("exit\n", "exit")
    terminal.shell.wait(linux.PATIENCE)
    os.close(terminal.fd)
    queue.let_go(1)
    queue.wait(1)


def serve_file_that_never_closes(fuse):
    """One file, whose server answers all but FLUSH and RELEASE."""
    attributes = struct.pack("QII", 60, 0, 0)
    attributes += struct.pack("6Q10I", 1, *[0] * 8, 0o100666, 1, *[0] * 5)
    answers = {26: struct.pack("IIII", 7, 31, 0, 0) + bytes(48), 3: attributes, 14: bytes(16)}
    try:
        while request := os.read(fuse, 1 << 20):
            _, operation, unique = struct.unpack_from("IIQ", request)
            if body := answers.get(operation):
                os.write(fuse, struct.pack("IiQ", 16 + len(body), 0, unique) + body)
    except OSError:
        pass


@contextlib.contextmanager
def file_that_never_closes(path):
    if not os.path.exists("/dev/fuse"):
        pytest.skip("needs FUSE")
    path.touch()
    fuse = os.open("/dev/fuse", os.O_RDWR)
    linux.mount("deaf", path, "fuse", options=f"fd={fuse},rootmode=100666,user_id=0,group_id=0")
    server = threading.Thread(target=serve_file_that_never_closes, args=[fuse])
    server.start()
    try:
        yield
    finally:
        linux.call("umount2", bytes(path), 3)  # by force, which aborts the connection
        server.join()
        os.close(fuse)


def test_an_attached_file_that_never_closes_does_not_stall_the_daemon(node, queue):
    queue.start("--cpus", 1)
    with file_that_never_closes(node.work / "file"):
        queue.await_up(queue.gated())
        waiting = queue.submit("true", "--after", 1)
        # In a process of its own, which hangs as it exits. It does what the release's client did.
        request = b"version=1\0do=wait\0job=%d\0" % waiting
        client = node.spawn("python3", "-c", f"""if True:
            import os, socket
            line = socket.socket({int(socket.AF_UNIX)})
            line.connect("{node.state}/.queue/n1")
            frame = {struct.pack("I", len(request)) + request!r}
            socket.send_fds(line, [frame], [os.open("file", os.O_RDWR)] * 3)
            print("sent", flush=True)
            line.recv(100)
        """)
        client.expect("sent")
        queue.states()
        queue.let_go(1)
        queue.wait(waiting, queue.submit("true"))
    client.finish(None)


def test_files_that_never_close_cost_the_daemon_only_so_many_threads(node, queue):
    queue.start()
    with file_that_never_closes(node.work / "file"):
        client = node.spawn("python3", "-c", f"""if True:
            import os, socket
            file = os.open("file", os.O_RDWR)
            os.setuid({USER})
            line = socket.socket({int(socket.AF_UNIX)})
            line.connect("{node.state}/.queue/n1")
            for _ in range(4):
                socket.send_fds(line, [bytes(1)], [file] * 250)
            print(b"do not close" in line.recv(200), flush=True)
        """)
        client.expect("True")
        assert len(os.listdir(f"/proc/{queue.daemon.pid}/task")) < 800
        queue.wait(queue.submit("true"))
    client.finish(None)
    linux.wait_for(lambda: node.jobcell("queue", prefix=as_user(USER), status=None).returncode == 0)
