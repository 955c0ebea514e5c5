"""The user's prolog and epilog, and the administrator's scripts."""

import os
import signal

import pytest

from support import linux
from support.callers import ALL, BOTH, USER

SCRIPTS = ["InitScript", "CloneNSScript", "Prolog", "Epilog", "CloneNSEpilog"]
DAEMON = "setsid sleep 600 <&- >&- 2>&- &"


def install(node, text, keys=SCRIPTS, *settings):
    node.configure(*(f"{key}={node.script(key, text)}" for key in keys), *settings)


@pytest.mark.cgroups
@pytest.mark.callers(ALL)
def test_the_users_hooks_run_in_the_cell_around_the_job(node):
    hooks = ["--prolog", "echo $ODD >$TMPDIR/f", "--epilog", "cat $TMPDIR/f; pwd"]
    job = node.sh("echo job >>$TMPDIR/f; exit 3", *hooks, env={"ODD": "a 'b"}, status=3)
    assert job.out == f"a 'b\njob\n{node.work}\n"


def test_hooks_run_in_order_with_their_own_rights(node):
    install(node, 'echo "${0##*/} $(id -u) $(ls /tmp | grep made)"')
    hooks = ["--prolog", "echo prolog $(id -u) >&2", "--epilog", "echo epilog $(id -u) >&2"]
    job = node.sh("touch /tmp/made", "--user", USER, *hooks)
    assert job.out == ""
    assert [line.strip() for line in job.err.splitlines()] == [
        "InitScript 0", "CloneNSScript 0", "Prolog 0", f"prolog {USER}",
        f"epilog {USER}", "Epilog 0 made", "CloneNSEpilog 0",
    ]


def test_the_administrators_scripts_get_slurms_variables_and_nothing_of_the_users(node):
    install(node, f"cat /proc/$$/environ >{node.work}/${{0##*/}}")
    node.sh("true", "--id", "7", "--user", "nobody", env={"EVIL": "1", "SLURM_CONF": "/s.conf"})
    for key in SCRIPTS:
        env = dict(item.split("=", 1) for item in (node.work / key).read_text().split("\0")[:-1])
        assert env.pop("SLURM_JOB_MOUNTPOINT_SRC").startswith(f"{node.base}/n1/7@")
        assert (env.pop("SLURM_NS", None) is None) == (key == "InitScript")
        assert str(node.programs) not in env.pop("PATH")
        ending = {name: env.pop(name) for name in list(env) if "EXIT" in name or "OUTCOME" in name}
        assert len(ending) == (4 if "Epilog" in key else 0)
        assert env == dict(
            JOBCELL_ID="7", SLURM_JOB_ID="7", SLURM_JOB_UID=str(USER), SLURM_JOB_GID="65534",
            SLURM_JOB_USER="nobody", SLURM_JOB_WORK_DIR=str(node.work), SLURM_CONF="/s.conf",
            SLURMD_NODENAME="n1",
        )


@pytest.mark.parametrize(
    "script, status, told",
    [("exit 3", 3, "exited 3 768 3:0"), ("kill -9 $$", 137, "signaled 137 9 0:9")],
)
def test_epilogs_are_told_how_the_job_ended(node, script, status, told):
    own = "echo $JOBCELL_OUTCOME $JOBCELL_EXIT_CODE"
    install(node, f"{own} $SLURM_JOB_EXIT_CODE $SLURM_JOB_EXIT_CODE2", ["Epilog"])
    job = node.sh(script, "--epilog", own, status=None)
    assert job.returncode in (status, 128 - status)
    assert told in job.err and job.out.split() == told.split()[:2]


def test_the_clone_script_can_enter_the_namespace(node):
    install(node, "nsenter --mount=$SLURM_NS touch /tmp/furnished", ["CloneNSScript"])
    assert node.sh("ls /tmp").out == "furnished\n"


def test_a_job_cannot_replace_a_script_that_is_in_a_private_folder(node):
    private = node.folder("private")
    script = node.script("private/epilog", "echo genuine")
    node.configure(f"Epilog={script}", f"Dirs={private}")
    job = node.sh(f"echo echo forged >{script}; chmod +x {script}", "--user", USER)
    assert job.err == "genuine\n"


def test_a_script_that_others_can_change_is_refused(node):
    install(node, "true", ["Prolog"])
    os.chown(node.sandbox.folder / "Prolog", USER, -1)
    assert "Prolog" in node.sh("true", status=125).err
    assert os.listdir(node.home) == []


@pytest.mark.callers(ALL)
def test_row_9_no_hook_inherits_a_descriptor_or_leaves_a_child(node):
    look = f"{DAEMON} ls /proc/self/fd/ >&2; readlink /proc/$$/fd/0 >&2"
    install(node, look)
    with open(os.devnull) as extra:
        hooks = ["--prolog", look, "--epilog", look]
        job = node.start_job(*hooks, first=":", pass_fds=[extra.fileno()])
    assert "sleep" not in [p.name for p in linux.descendants(os.getpid()) if p.state != "Z"]
    lines = [line for line in job.release().err.splitlines() if "TMPDIR" not in line]
    assert lines == ["0", "1", "2", "3", "/dev/null"] * 7  # ls itself opens the 3


@pytest.mark.parametrize("key", ["InitScript", "CloneNSScript", "Prolog"])
def test_a_failed_script_stops_the_job(node, key):
    install(node, "exit 4", [key])
    assert f"{key} failed with status 4" in node.sh("touch ran", status=125).err
    assert f"{key} failed" in node.jobcell("create", "job", status=1).err
    assert not (node.work / "ran").exists()


@pytest.mark.callers(BOTH)
def test_a_failed_prolog_stops_the_job_but_not_the_epilog(node):
    job = node.sh("echo job", "--prolog", "false", "--epilog", "echo epilog", status=125)
    assert job.out == "epilog\n" and "prolog failed" in job.err


@pytest.mark.callers(BOTH)
def test_a_hook_that_hangs_is_killed_at_its_deadline(node):
    node.configure("HookTimeout=1s")
    hang = "trap '' TERM; sleep 600"
    assert "prolog did not finish within 1s" in node.sh("true", "--prolog", hang, status=125).err
    assert "epilog did not finish within 1s" in node.sh("exit 3", "--epilog", hang, status=3).err


def test_the_clone_scripts_take_slurms_waits(node):
    install(node, "sleep 600", ["CloneNSEpilog"], "CloneNSEpilog_Wait=1")
    assert "CloneNSEpilog did not finish within 1s" in node.sh("true").err


@pytest.mark.callers(BOTH)
@pytest.mark.parametrize("command", [["run", "--id", "job"], ["create", "job"]])
@pytest.mark.parametrize("how", ["signal", "destroy"])
def test_a_prolog_can_be_cancelled(node, command, how):
    program = ["true"] if command[0] == "run" else []
    job = node.start(*command, "--prolog", "echo ready; sleep 600", *program)
    job.expect("ready")
    if how == "signal":
        job.send_signal(signal.SIGTERM)
    else:
        node.jobcell("destroy", "job")
    assert job.finish(None).returncode != 0


def test_the_jobs_limits_cannot_defeat_the_administrators_epilog(node):
    node.require_limits()
    install(node, "true | true | true && echo done", ["Epilog"])
    assert node.jobcell("run", "--pids", 1, "true").err == "done\n"


@pytest.mark.cgroups
@pytest.mark.callers(["root", "root-4.18-v1", "user"])
def test_a_sweep_runs_the_epilog_once_in_the_jobs_own_setting(node):
    epilog = 'echo $(cat /tmp/a/b/file) $(ls /dev/shm) $ODD $SWEEPERS >>log'
    node.kill_supervisors(node.start_job("--epilog", epilog, env={"ODD": "odd"}))
    for _ in range(2):
        node.jobcell("sweep", cwd="/", env={"SWEEPERS": "secret"})
    assert (node.work / "log").read_text() == "data segment odd\n"


def test_an_epilog_that_a_crash_cuts_short_runs_again(node):
    epilog = "echo run >>log; [ -e once ] || { touch once; echo ready; sleep 600; }"
    job = node.start("run", "--id", "job", "--epilog", epilog, "true")
    job.expect("ready")
    node.kill_supervisors(job)
    node.jobcell("sweep")
    assert (node.work / "log").read_text() == "run\nrun\n"
