"""`jobcell run` in front of the commands that people type every day."""

import shlex
import signal

import pytest

from support import accounts, callers, linux
from support.kerberos import KDC
from support.metrics import need
from support.terminal import Terminal

both = pytest.mark.callers(callers.BOTH)


@pytest.fixture
def shell(node):
    """Runs a script as the caller, and then empties the test's own /tmp."""
    if "/tmp" not in node.sandbox.shared_folders:
        pytest.skip("needs root, for a /tmp of its own")

    def run(script, status=0, **how):
        return node.spawn("bash", "-ec", script, **how).finish(status)

    yield run
    node.spawn("find", "/tmp", "-mindepth", 1, "-delete", prefix=[]).finish()


@both
@pytest.mark.parametrize("socket", ["$SSH_AUTH_SOCK", "$PWD/link"])
def test_the_ssh_agent_answers(shell, socket):
    need("ssh-agent")
    script = f"""
        ssh-keygen -qt ed25519 -N '' -C mine -f key; ssh-add -q key; touch /tmp/other
        ln -s $SSH_AUTH_SOCK link
        SSH_AUTH_SOCK={socket} jobcell run sh -c 'ssh-add -l; ! ls /tmp/other; rm -r /tmp/*'
        ssh-add -l
    """
    agent = "ssh-agent -Da /tmp/agent/1 >/dev/null & trap 'kill $!; wait' EXIT"
    ready = "export SSH_AUTH_SOCK=/tmp/agent/1; until [ -S /tmp/agent/1 ]; do sleep 0.02; done"
    said = shell(f"mkdir -m700 /tmp/agent; {agent}; {ready}\n{script}")
    assert said.out.count("mine (ED25519)") == 2 and "No such file" in said.err


@both
def test_x11_answers_with_a_cookie_in_tmp(shell):
    need("Xvfb", "xdpyinfo", "xauth")
    # Not on the abstract socket, which no folder hides.
    script = """
        export DISPLAY=:7 XAUTHORITY=/tmp/cookie
        touch /tmp/cookie; xauth add :7 . $(mcookie); mkdir -m1777 /tmp/.X11-unix
        Xvfb :7 -auth /tmp/cookie -nolisten local -nolisten tcp -listen unix -noreset &
        trap 'kill $!; wait' EXIT
        until xdpyinfo >/dev/null; do sleep 0.05; done
        jobcell run xdpyinfo
    """
    assert "X.Org" in shell(script).out


@both
@pytest.mark.parametrize("cache", ["", "FILE:/tmp/mine", "DIR:/tmp/caches"])
def test_a_kerberos_ticket_is_there_and_outlives_kdestroy(node, shell, cache):
    need("kinit", "krb5kdc", "ip")
    name = f"export KRB5CCNAME={cache}" if cache else ":"
    login = f"{name}; mkdir -m700 /tmp/caches; echo word | kinit nobody"
    realm = f"ip link set lo up; {KDC}\ntrap 'kill $(cat kdc.pid)' EXIT"
    as_caller = shlex.join([*node.prefix, "sh", "-ec", login])
    shell(f"{realm}; {as_caller}", prefix=["unshare", "--net"])
    linux.wait_for(lambda: not linux.is_running(int((node.work / "kdc.pid").read_text())))
    said = shell(f"{name}; jobcell run sh -ec 'klist; kdestroy'; klist")
    assert said.out.count("krbtgt/TEST@TEST") == 2


@both
def test_tmux_answers(node, shell):
    need("tmux")
    inside = "jobcell run tmux display -p '#{session_name}' >said 2>&1; tmux wait -S done"
    start = shlex.join(["tmux", "new", "-ds", "mine", inside, ";", "wait", "done"])
    shell(start, env={"SHELL": "/bin/sh", "LANG": "C.UTF-8"})
    node.observer.look_when_calm()
    assert (node.work / "said").read_text() == "mine\n"


@pytest.mark.callers(["user"])
@pytest.mark.parametrize("saved", ["Include {}\n", "\r\nINCLUDE=\"{}\" # ours\r\n"])
def test_without_root_ssh_and_git_read_roots_settings(node, queue, shell, saved):
    need("ssh", "git")
    settings = node.sandbox.folder / "ssh"
    (settings / "ssh_config.d").mkdir(parents=True)
    (settings / "ssh_config").write_text(saved.format("/etc/ssh/ssh_config.d/*.conf"))
    (settings / "ssh_config.d/50-site.conf").write_text("Port 2200\nInclude policy\n")
    (settings / "policy").write_text("ProxyCommand touch reached-%p\n")
    linux.mount(settings, "/etc/ssh", flags=linux.MS_BIND)
    node.observer.accept_disks()
    assert "\nport 2200\n" in shell("jobcell run ssh -G server").out
    shell("jobcell run git ls-remote server:project", status=128)
    assert (node.work / "reached-2200").exists()
    assert "Read-only" in node.sh("echo >>/etc/ssh/policy", status=2).err
    queue.start()
    shell("jobcell wait $(jobcell submit ssh -G server)")


@both
def test_descriptors_that_the_command_names_are_kept_and_no_others(shell):
    assert shell("jobcell run diff <(echo a) <(echo b)", status=1).out == "1c1\n< a\n---\n> b\n"
    assert shell("jobcell run sh -c 'echo a >&5; ls /proc/$$/fd' 5>&1 6>&1").out.split() == [
        *"a0125"
    ]
    shell("exec 9>lock; jobcell run flock 9; ! flock -n lock true")
    script = "jobcell create job; jobcell exec job cat <(echo a); jobcell destroy job"
    assert shell(script).out == "a\n"


@both
def test_a_recipe_shares_makes_jobserver(node, shell):
    (node.work / "Makefile").write_text(
        "all: ; +@jobcell run -- $(MAKE) -s a b\n"
        "a b: ; @touch $@; timeout 60 sh -c 'until [ -e a -a -e b ]; do sleep 0.02; done'\n"
    )
    assert shell("make -j3").err == ""


@both
def test_a_fifo_that_the_environment_names_is_the_hosts(shell):
    """As the jobserver of make 4.4 is."""
    script = """
        mkfifo /tmp/GMfifo1; cat /tmp/GMfifo1 &
        MAKEFLAGS='-j2 --jobserver-auth=fifo:/tmp/GMfifo1' jobcell run sh -c 'echo + >/tmp/GMfifo1'
        wait
    """
    assert shell(script).out == "+\n"


@both
def test_a_path_that_is_passed_through_is_the_hosts(shell):
    script = """
        printf 'b\\na\\n' >/tmp/in
        jobcell run --pass-through /tmp/in --pass-through /tmp/sorted sort -o /tmp/sorted /tmp/in
        jobcell run --pass-through /tmp/out/ sh -c 'echo c >/tmp/out/f; : >/tmp/x; rm -rf $TMPDIR'
        cat /tmp/sorted /tmp/out/f; ls /tmp; stat -c %a /tmp/out /tmp/sorted
    """
    assert shell(script).out.split() == "a b c in out sorted 700 600".split()


@pytest.mark.parametrize(
    "path, reason",
    [("/tmp", "all of /tmp"), ("/tmp/a/../b", ".. in it"), ("/tmp/link", "has a link"),
     ("/tmp/no/such", "cannot make /tmp/no/such"), ("", "empty")],
)
def test_a_path_that_cannot_be_passed_through_is_refused(shell, path, reason):
    said = shell(f"ln -s /etc /tmp/link; jobcell run --pass-through '{path}' true", status=125)
    assert "--pass-through" in said.err and reason in said.err


def test_nothing_is_made_through_a_link(shell):
    script = "mkdir shut; ln -s $PWD/shut /tmp/link; jobcell run --pass-through /tmp/link/new true"
    assert "has a link" in shell(script, status=125).err
    assert shell("ls -A shut").out == ""


@both
def test_the_session_is_not_among_the_results(shell):
    script = """
        mkdir -p /tmp/agent/deep /tmp/used; mkfifo /tmp/agent/deep/1 /tmp/used/2 /tmp/replaced
        echo secret >/tmp/krb5cc_$(id -u)
        export A=/tmp/agent/deep/1 B=/tmp/used/2 C=/tmp/replaced
        jobcell run --stage-out /tmp:results sh -ec 'cat /tmp/krb5cc_*; rm $C; touch $C /tmp/used/r'
        cd results; find . | sort; test -p $C
    """
    assert shell(script).out.split() == ["secret", ".", "./replaced", "./used", "./used/r"]
    assert shell("stat -c %a results").out == "755\n"


def test_a_link_that_another_user_has_left_for_a_ticket_is_not_followed(shell):
    script = "echo secret >file; ln -s $PWD/file /tmp/krb5cc_0; chown -h nobody /tmp/krb5cc_0"
    assert shell(f"{script}; jobcell run ls -A /tmp").out == ""


def test_another_users_job_gets_nothing_of_roots_session(shell):
    script = """
        mkfifo -m666 /tmp/agent; echo secret >/tmp/ticket; mkdir -m700 /tmp/closed
        touch /tmp/closed/file; export SSH_AUTH_SOCK=/tmp/agent KRB5CCNAME=/tmp/ticket
        jobcell run --user nobody sh -c 'ls -A /tmp; ! echo >&5' 5>&1
        jobcell run --user nobody --pass-through /tmp/closed/file true
    """
    said = shell(script, status=125)
    assert said.out == "" and "Permission denied" in said.err


def test_a_queued_job_has_a_path_passed_through(queue, shell):
    queue.start()
    shell("jobcell wait $(jobcell submit --pass-through /tmp/o sh -c 'echo a >/tmp/o')")
    assert shell("cat /tmp/o").out == "a\n"


@both
def test_on_a_terminal_a_path_in_tmp_gets_one_line(node, shell):
    shell("echo a >/tmp/in; echo a >in")
    terminal = Terminal(node)
    for words, path in [("sort -o /tmp/sorted in", "/tmp/sorted"), ("cat /tmp/in", "/tmp/in"),
                        ("sort --output=/tmp/o in", "/tmp/o"),
                        ("sh -c 'cat in >/tmp/n;:'", "/tmp/n")]:
        said = terminal.type(f"jobcell run {words}\n", "outer> ")
        assert said.count("jobcell: ") == 1 and f"--pass-through {path} " in said
    assert "/tmp is not the host's" in terminal.type("jobcell run cp in /tmp/\n", "outer> ")
    for words in ["--pass-through /tmp/in cat /tmp/in", "cat /var/tmp/none"]:
        assert "jobcell: " not in terminal.type(f"jobcell run {words}\n", "outer> ")
    terminal.type("exit\n", "")
    terminal.shell.wait()
    assert shell("jobcell run sort -o /tmp/sorted in").err == ""


def test_under_sudo_the_job_gets_its_users_variables(node):
    accounts.add_to_node(node, accounts.NUMBERED)
    show = "echo $HOME $USER $LOGNAME ${XDG_RUNTIME_DIR-none}"
    roots = dict(HOME="/root", USER="root", LOGNAME="root", XDG_RUNTIME_DIR="/run/user/0")
    chosen = dict(HOME="/h", USER="u", LOGNAME="l", XDG_RUNTIME_DIR="/x")
    assert node.sh(show, "--user", "a", env=roots).out == "/ a a none\n"
    assert node.sh(show, "--user", "a", env=chosen).out == "/h u l /x\n"
    assert node.sh(show, env=roots).out == "/root root root /run/user/0\n"


@both
def test_a_bus_error_names_the_cap_on_shm(node):
    fill = """if True:
        import mmap
        file = open("/dev/shm/f", "w+b"); file.truncate(128 << 20)
        mmap.mmap(file.fileno(), 0).write(bytes(32 << 20))
    """
    said = node.jobcell("run", "--shm", "16M", "python3", "-c", fill, status=128 + signal.SIGBUS)
    assert "/dev/shm" in said.err and "16M" in said.err


@pytest.mark.callers(["user"])
def test_where_apparmor_refuses_a_namespace_the_job_still_runs(node):
    node.prefix += ["old-kernel", "--apparmor"]
    said = node.sh("echo $TMPDIR")
    assert said.out.startswith(str(node.base)) and "no private /tmp" in said.err
    advice = node.jobcell("doctor", status=None).out
    assert "AppArmor" in advice and "BasePath" not in advice


def test_a_line_for_a_shell_gets_a_hint_at_once(node, queue):
    queue.start()
    assert "sh -c" in node.jobcell("submit", "echo a | wc -c").err
    assert "sh -c" in node.jobcell("run", "echo a | wc -c", status=127).err
    program = node.script("my job", "true")
    assert node.jobcell("submit", program).err == ""
    node.jobcell("wait", status=None)
