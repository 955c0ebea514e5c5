"""What a queued job makes reaches its owner, and a restart costs no job."""

import os
import re
import signal

import pytest

from support import accounts, linux
from support.accounts import NAMESAKE, NUMBERED
from support.callers import USER, as_host, as_user
from support.disks import SmallDisk

TASK = "echo $SLURM_ARRAY_TASK_ID$JOBCELL_TASK | cut -c1 >/tmp/o"


def texts(node, pattern):
    return {path.name: path.read_text().strip() for path in node.work.glob(pattern)}


@pytest.mark.parametrize(
    "submit",
    [
        f"sbatch -a 1-5 --stage-out=/tmp/o:res-%A_%2a-%q --wrap '{TASK}'",
        f"jobcell submit --array 1-5 --stage-out /tmp/o:res-%A_%2a-%q sh -c '{TASK}'",
    ],
)
def test_staging_paths_take_file_name_patterns(node, queue, submit):
    queue.start("--cpus", 2)
    queue.sh(f"{submit} && jobcell wait")
    assert texts(node, "res-*") == {f"res-1_0{task}-%q": str(task) for task in range(1, 6)}


def test_tasks_that_bring_one_name_keep_every_result(node, queue):
    queue.start("--cpus", 4)
    queue.sh(f"sbatch -W -a 1-8 --stage-out=/tmp/o:res/ --wrap '{TASK}'")
    assert sorted(texts(node, "res/*").values()) == list("12345678")


def test_a_clash_that_can_be_seen_is_refused(node, queue):
    queue.start()
    assert "put %a" in queue.sh("sbatch -a 1-2 --stage-out=/tmp/o:res --wrap true", 1).err
    both = "--stage-out=/tmp/a:res --stage-out=/tmp/b:res"
    assert "name them apart" in queue.sh(f"sbatch {both} --wrap true", 1).err


@pytest.mark.parametrize(
    "script",
    [
        '#!/usr/bin/perl\nprint "ran\\n";\n',
        '#!/bin/sh\nsh -c \'grep -q again "$0" && echo ran\' "$(readlink -f "$0")"\n',
    ],
)
def test_a_batch_script_is_a_real_file(node, queue, script):
    queue.start()
    (node.work / "script").write_text(script)
    queue.sh("sbatch -W -o out script")
    assert (node.work / "out").read_text() == "ran\n"


@pytest.mark.kinds(["dir", "image"])
def test_an_ordinary_user_fetches_what_the_machines_queue_holds(node, queue, scratch):
    accounts.add_to_node(node, NUMBERED, NAMESAKE)
    owner, other = dict(prefix=NUMBERED.login), dict(prefix=NAMESAKE.login)
    queue.start()
    stage = ["--stage-out", "/tmp/r:/no/such/"]
    job = queue.submit("echo precious >/tmp/r", *scratch, *stage, **owner)
    queue.wait(job, status=1)
    fetch, destroy = re.findall(r"`(jobcell .*?)`", queue.logs(job))
    assert f"{job}@" not in node.jobcell("held", **other).out
    node.spawn(*fetch.split(), **other).finish(1)
    node.spawn(*destroy.split(), **other).finish(None)
    assert f"{job}@" in node.jobcell("held", **owner).out
    node.spawn(*fetch.split(), **owner).finish()
    assert (node.work / f"held-{job}/tmp/r").read_text() == "precious\n"
    node.spawn(*destroy.split(), **owner).finish()
    assert f"{job}@" not in node.jobcell("held", **owner).out


@pytest.mark.parametrize("damage", [os.unlink, lambda path: os.truncate(path, 0)])
def test_a_lost_database_is_not_taken_for_a_new_one(node, queue, damage):
    queue.start()
    queue.wait(queue.submit("true"))
    queue.stop()
    damage(queue.data / "n1/queue.db")
    daemon = node.jobcell("daemon", "--idle-exit", "100ms", status=1)
    assert "missing or empty; put a copy back" in daemon.err


@pytest.mark.parametrize("trap", ["", "trap 'exit 1' TERM"])
def test_an_orderly_reboot_requeues_a_job_that_asked_for_it(node, queue, trap):
    queue.start()
    script = f"{trap}\n[ -e 1.up ] || {{ touch 1.up; sleep 600 & wait; }}"
    queue.await_up(queue.submit(script, "--requeue"))
    queue.stop()
    for process in linux.descendants(os.getpid()):
        if process.name == "jobcell":
            os.kill(process.pid, signal.SIGTERM)
    node.wait_until_clean()
    queue.start()
    queue.wait(1)
    assert queue.states("restarts") == {1: 1}


def test_a_waiting_job_survives_a_restart_on_a_half_full_disk(node, queue):
    base = SmallDisk(node.base, "100M")
    queue.start("--cpus", 1)
    queue.await_up(queue.submit("head -c 60M /dev/zero >/tmp/f; touch 1.up; sleep 600"))
    waiting = queue.submit("true", "--scratch", "60M", "--backend", "tmpfs")
    queue.stop()
    queue.start()
    assert queue.states() == {1: "RUNNING", waiting: "PENDING"}
    node.jobcell("cancel", 1)
    queue.wait(waiting)
    queue.stop()
    linux.wait_for(lambda: not node.states())
    base.remove()


def test_a_renamed_host_keeps_its_queue(node, queue):
    def on(host):
        return dict(prefix=as_host(host))

    first = node.start("daemon", **on("before"))
    linux.wait_for((node.state / ".queue/before").exists)
    queue.await_up(queue.gated(**on("before")))
    assert queue.submit("true", **on("after")) == 2
    first.terminate()
    first.finish()
    second = node.start("daemon", **on("after"))
    queue.let_go(1)
    node.jobcell("wait", 1, 2, **on("after"))
    second.terminate()
    second.finish()


@pytest.mark.parametrize(
    "submit", ["sbatch --stage-out=/tmp/o:{} --wrap", "jobcell submit --stage-out /tmp/o:{} sh -c"]
)
@pytest.mark.parametrize("destination, found", [("res", "res"), ("all/%j/%u", "all/1/root")])
def test_a_second_run_replaces_the_first_in_place(node, queue, submit, destination, found):
    queue.start()
    script = "mkdir /tmp/o; ls again 2>&1 | wc -w >/tmp/o/r"
    queue.sh(f"{submit.format(destination)} '{script}' && jobcell wait 1")
    queue.sh("touch again; scontrol requeue 1 && jobcell wait 1")
    assert os.listdir(node.work / found) == ["r"] and texts(node, f"{found}/r") == {"r": "1"}


def test_a_file_that_serves_for_two_tasks_is_not_replaced_by_one(node, queue):
    queue.start("--cpus", 1)
    script = "ls again >/tmp/o 2>&1; true"
    queue.sh(f"sbatch -W -a 1-2 --stage-out=/tmp/o:res/ --wrap '{script}'")
    queue.sh("touch again; scontrol requeue 1_1 && jobcell wait 1")
    assert len(set(texts(node, "res/*").values())) == 2


@pytest.mark.parametrize("daemon", ["personal", "the machine's"])
def test_destroy_takes_one_task_or_all_of_an_array(node, queue, daemon):
    owner = dict(prefix=as_user(USER)) if daemon != "personal" else {}
    queue.start("--cpus", 2)
    queue.wait(queue.submit("false", "--keep-on-failure", "--array", "5-8", **owner), status=1)
    queue.wait(queue.submit("false", "--keep-on-failure", **owner), status=1)

    def held():
        return sorted(each["task"] or each["id"] for each in node.json("held"))

    node.jobcell("destroy", "1_6", **owner)
    assert held() == ["1_5", "1_7", "1_8", "5"]
    node.jobcell("destroy", "1_*", **owner)
    node.jobcell("destroy", "5_*", **owner)
    assert held() == ["5"]
    node.jobcell("destroy", 5, **owner)


def test_destroy_says_that_an_arrays_id_is_only_one_of_its_tasks(node, queue):
    owner = dict(prefix=as_user(USER))
    queue.start()
    queue.wait(queue.submit("false", "--keep-on-failure", "--array", "5-7", **owner), status=1)
    assert "`jobcell destroy '1_*'`" in node.jobcell("destroy", 1, **owner).err
    assert node.jobcell("destroy", 2, **owner).err == ""
    assert node.jobcell("destroy", "1_*", **owner).err == ""


def test_destroy_spares_an_earlier_run_while_a_later_one_is_there(node, queue):
    owner = dict(prefix=as_user(USER))
    queue.start()
    queue.await_up(queue.gated("--keep-on-failure", "--array", "7", **owner))
    (node.work / "1.up").unlink()
    queue.sh("scontrol requeue 1")
    queue.await_up(1)
    [held] = node.json("held")
    for name, status in {"1": 0, "1_7": 0, "1_*": 1}.items():
        said = node.jobcell("destroy", name, status=status, **owner).err
        assert "an earlier run, is still held" in said
    assert "(task 1_7)" in node.jobcell("fetch", held["name"], "back", **owner).out
    node.jobcell("destroy", held["name"], **owner)
    assert node.json("held") == []
    queue.let_go(1)
    queue.wait(1)
