"""`run` behaves as the command would without it."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from support import linux
from support.callers import ALL, BOTH
from support.node import MESS


@pytest.mark.cgroups
@pytest.mark.callers(ALL)
def test_a_messy_job_leaves_nothing(node):
    assert node.sh(MESS + "cat $TMPDIR/a/b/file").out == "data\n"


@pytest.mark.callers(BOTH)
def test_it_prints_nothing_of_its_own(node):
    job = node.sh("cat; echo oops >&2", input="text\n")
    assert (job.out, job.err) == ("text\n", "oops\n")


@pytest.mark.callers(BOTH)
@pytest.mark.parametrize(
    "script, status",
    [("exit 3", 3), ("exit 255", 255), ("kill -TERM $$", 143), ("kill -9 $$", 137)],
)
def test_the_exit_status_is_the_commands(node, script, status):
    assert node.sh(script, status=status).err == ""


@pytest.mark.callers(BOTH)
def test_a_command_that_cannot_run_is_reported_as_by_a_shell(node):
    (node.work / "data").touch()
    assert "nosuch: command not found" in node.jobcell("run", "nosuch", status=127).err
    assert "Permission denied" in node.jobcell("run", "./data", status=126).err
    assert "/tmp is private" in node.jobcell("run", "/tmp/script", status=127).err


@pytest.mark.callers(BOTH)
def test_the_job_keeps_the_environment_folder_and_umask(node):
    script = 'echo "$JOBCELL_ID $TMPDIR $ODD $(pwd) $(umask)"'
    job = node.sh(script, "--id", "j1", env={"ODD": "a 'b", "TMPDIR": "/x"}, umask=0o27)
    assert job.out == f"j1 /tmp a 'b {node.work} 0027\n"


@pytest.mark.callers(ALL)
def test_the_job_inherits_no_other_descriptor(node):
    with open(os.devnull) as extra:
        job = node.sh("ls /proc/$$/fd", pass_fds=[extra.fileno()])
    assert job.out.split() == ["0", "1", "2"]


def test_closed_standard_descriptors_stay_closed(node):
    script = "jobcell run sh -c 'find /proc/$$/fd/ -mindepth 1 -fprint fds; :' <&- >&- 2>&-"
    node.spawn("sh", "-c", script).finish()
    assert (node.work / "fds").read_text() == ""


def test_the_job_keeps_the_callers_ignored_and_blocked_signals(node):
    def disturb():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    words = ["grep", "^Sig[BI]", "/proc/self/status"]
    plain = node.spawn(*words, preexec_fn=disturb).finish()
    assert node.jobcell("run", *words, preexec_fn=disturb).out == plain.out


@pytest.mark.callers(BOTH)
@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "USR1"])
def test_a_signal_to_run_reaches_the_job(node, name):
    job = node.start_job(first=f"trap 'echo got; exit 7' {name}", then="sleep 600 & wait")
    job.send_signal(signal.Signals["SIG" + name])
    assert job.finish(7).out == "got\n"


def test_a_closed_pipe_ends_the_writer(node):
    job = node.spawn("bash", "-c", "jobcell run yes | head -1; echo ${PIPESTATUS[0]}").finish()
    assert (job.out, job.err) == ("y\n141\n", "")


def test_the_reader_sees_the_end_when_the_job_closes_its_output(node):
    job = node.start_job(then="exec >&-; read line")
    assert job.stdout.read() == b""
    job.release()


def test_a_process_substitution_of_the_callers_is_not_killed(node):
    script = "exec jobcell run echo text > >(cat >copy; echo finished >>copy)"
    node.spawn("bash", "-c", script).finish()
    linux.wait_for(lambda: (node.work / "copy").read_text() == "text\nfinished\n")
    node.wait_until_clean()


def test_a_live_id_is_refused(node):
    job = node.start_job()
    assert "in use" in node.jobcell("run", "--id", "job", "true", status=125).err
    job.release()


@pytest.mark.callers(ALL)
def test_cells_nest(node):
    assert node.sh(f"jobcell run --id inner sh -c '{MESS} echo $JOBCELL_ID'").out == "inner\n"


@pytest.mark.cgroups
@pytest.mark.callers(ALL)
def test_the_report_counts_daemonised_processes(node):
    script = """
        mkfifo done
        (setsid perl -e '1 while (times)[0] < 0.3; open F, ">done"; close F; sleep 600' &)
        cat done; exit 4"""
    node.sh(script, "--id", "j", "--report", "report.json", status=4)
    report = node.report()
    assert report["cpu_seconds"] >= 0.28
    assert report["wall_seconds"] >= 0.28
    expected = dict(id="j", outcome="exited", exit_code=4, killed_processes=1, clean=True)
    assert {key: report[key] for key in expected} == expected


def test_a_report_to_standard_output_follows_the_jobs_own(node):
    with open(node.work / "out", "w") as out:
        node.sh("echo first", "--report", "/dev/stdout", stdout=out)
        subprocess.run(["echo", "last"], stdout=out)
    first, report, last = (node.work / "out").read_text().splitlines()
    assert (first, json.loads(report)["outcome"], last) == ("first", "exited", "last")


def test_a_refused_run_replaces_an_old_report(node):
    node.sh("true", "--report", "report.json")
    node.sh("true", "--report", "report.json", "--user", "nosuch", status=125)
    report = node.report()
    assert (report["outcome"], report["exit_code"], report["cpu_seconds"]) == ("error", 125, None)


def test_a_bad_report_path_costs_no_job(node):
    assert "--report" in node.sh("touch ran", "--report", "no/such/file", status=125).err
    assert not (node.work / "ran").exists()


@pytest.mark.callers(BOTH)
def test_any_umask_will_do(node):
    assert node.sh("umask", umask=0o777).out == "0777\n"


def test_a_command_whose_program_is_not_installed_says_what_to_do(node):
    alone = shutil.copy(node.programs / "jobcell", node.work)
    assert "jobcell-queue: install its package" in node.spawn(alone, "queue").finish(2).err
