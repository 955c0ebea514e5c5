"""A job on a real terminal, under a real interactive shell."""

import os
import termios

import pytest

from support import linux
from support.callers import BOTH
from support.terminal import Terminal

pytestmark = pytest.mark.callers(BOTH)

# A cell's random id may have those digits too.
SECOND_ROUND_OR_PROMPT = r"(?<![\w-])42\s|outer> "


@pytest.fixture
def terminal(node):
    terminal = Terminal(node)
    yield terminal
    os.write(terminal.fd, b"exit 0\n")
    terminal.shell.wait(linux.PATIENCE)
    os.close(terminal.fd)


def test_ctrl_c_ends_the_job(terminal):
    terminal.type("jobcell run perl -le 'print 6*7; sleep 600'\n", "42")
    terminal.type("\x03", "outer> ")
    assert terminal.status() == 130


def test_ctrl_c_stops_a_loop_of_jobs(terminal):
    terminal.type("for i in 1 2; do jobcell run perl -le 'print 6*7; sleep 600'; done\n", "42")
    assert terminal.type("\x03", SECOND_ROUND_OR_PROMPT).endswith("outer> ")


def test_ctrl_c_in_a_stage_in_stops_a_loop_of_jobs(node, terminal):
    node.spawn("mkfifo", "fifo").finish()
    loop = "for i in 1 2; do echo $((i * 21)); jobcell run --stage-in fifo:/tmp/f true; done"
    terminal.type(f"{loop}\n", r"21\s+$")
    with open(node.work / "fifo", "wb"):
        assert terminal.type("\x03", SECOND_ROUND_OR_PROMPT).endswith("outer> ")


def test_ctrl_c_cancels_a_stage_out_and_stops_a_loop_of_jobs(node, terminal):
    job = "sh -c 'mkdir /tmp/o; cd /tmp/o; seq 3000 | xargs touch'"
    (node.work / "o").mkdir(0o777)
    (node.work / "o").chmod(0o777)
    node.do_without_leak_sanitizer()
    slow = "strace -DDD -fo trace -e fsync -e inject=fsync:delay_enter=200000"
    run = f"{slow} jobcell run --id job --stage-out /tmp/o/.:o/ {job}"
    terminal.type(f"for i in 1 2; do echo $((i * 21)); {run}; done\n", r"21\s+$")
    linux.wait_for(lambda: any((node.work / "o").iterdir()), "the stage-out to begin")
    said = terminal.type("\x03", SECOND_ROUND_OR_PROMPT)
    assert "cancelled" in said and said.endswith("outer> ")
    node.jobcell("destroy", "job")


def test_ctrl_c_arrives_once(terminal):
    script = "$SIG{INT} = sub { print 40 + ++$n }; print 6*6; 1 until <STDIN>; exit $n"
    # Otherwise Perl puts off a signal that comes just before the read until after it.
    terminal.type(f"PERL_SIGNALS=unsafe jobcell run perl -le '{script}'\n", "36")
    terminal.type("\x03", "41")
    terminal.type("line\n", "outer> ")
    assert terminal.status() == 1


def test_ctrl_z_and_fg_work(terminal):
    terminal.type("jobcell run perl -le 'print 6*7; exit <STDIN>'\n", "42")
    terminal.type("\x1a", "Stopped.*outer> ")
    terminal.type("fg\n", "STDIN")
    terminal.type("3\n", "outer> ")
    assert terminal.status() == 3


@pytest.mark.parametrize("shell", ["bash --norc --noediting", "dash"])
def test_an_interactive_shell_has_job_control(terminal, shell):
    seen = terminal.type(f"PS1=in\\ner: jobcell run {shell} -i\n", "inner:")
    assert "job control" not in seen
    terminal.type("perl -le 'print 6*7; sleep 600'\n", "42")
    terminal.type("\x1a", "Stopped.*inner:")
    terminal.type("fg\n", "perl")
    linux.wait_for(lambda: all(p.state != "T" for p in linux.descendants(os.getpid())))
    terminal.type("\x03", "inner:")
    terminal.type("exit 6\n", "outer> ")
    assert terminal.status() == 6


@pytest.mark.callers(["root"])
def test_another_users_job_cannot_type_into_the_terminal(terminal):
    script = f'$c = "x"; ioctl(STDIN, {termios.TIOCSTI}, $c); exit $!'
    terminal.type(f"jobcell run --user nobody perl -e '{script}'\n", "outer> ")
    assert terminal.status() == 1
