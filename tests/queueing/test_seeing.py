"""`status`, `usage`, and a user's own figures in the machine's queue."""

import csv
import io
import json
import sqlite3
import time
from contextlib import closing

import pytest

from support import linux
from support.callers import OTHER_USER, USER, as_user
from support.metrics import NAME
from support.page import Page

ALICE, BOB = (dict(prefix=as_user(uid)) for uid in (USER, OTHER_USER))


def as_json(node, *words, **how):
    return json.loads(node.jobcell(*words, "--json", **how).out)


def test_one_screen_shows_who_has_the_gpus_and_who_waits_for_what(node, queue):
    node.add_gpus()
    queue.start("--cpus", 4, "--mem", "8G")
    queue.await_up(queue.gated("--gpus", 1, "--time", "1h", "--name", NAME, **ALICE))
    queue.gated("--gpus", 1, "--array", "1-200", "--name", "sweep", "--time", "2h", **BOB)
    queue.await_up(2)
    screen = node.jobcell("status", **BOB).out
    lines = [" ".join(line.split()) for line in screen.splitlines()]
    assert lines[0] == "n1 has free: 2 of 4 CPUs, 8G of 8G of memory, 0 of 2 GPUs"
    assert lines[3].startswith("0 gpu0 - nobody, job 1 (") and f"{OTHER_USER}, job 2_1" in lines[4]
    assert lines[-1].startswith(f"2_[2-200] {OTHER_USER} sweep 1 - 1 it lacks 1 GPU; it should")
    assert len(lines) < 24 and "\x1b" not in screen
    status = node.json("status")
    assert [(gpu["job"], gpu["user"]) for gpu in status["gpus"]] == [(1, "nobody"), (2, "65533")]
    [waiting] = status["waiting"]
    assert waiting["count"] == 199 and abs(waiting["expected_start"] - time.time() - 3600) < 300
    assert "too far off" in queue.jobs()[150]["why"]
    node.jobcell("cancel", 1, 2)
    queue.wait(1, 2, status=1)


def test_an_owner_gets_their_jobs_figures_and_nobody_elses(node, queue):
    queue.start("--cpus", 4)
    queue.gated("--array", "5,7", "--name", "mine", **ALICE)
    queue.await_up(1, 2, queue.gated("--name", "his", **BOB))
    top = ["top", "--interval", "100ms"]
    assert sorted(job["job"] for job in as_json(node, *top, **ALICE)) == ["1_5", "1_7"]
    assert [line.split()[0] for line in node.jobcell(*top, **BOB).out.splitlines()] == ["ID", "3"]
    linux.wait_for(lambda: "Processes" in Page(node.jobcell("report", "1_7", **ALICE).out).charts)
    queue.let_go(1, 2, 3)
    queue.wait(1, 3)

    node.configure("MaxTme=2d")
    history = as_json(node, "history", **ALICE)
    assert sorted(job["job"] for job in history) == ["1_5", "1_7"]
    assert all(job["cpu_seconds"] > 0 for job in history)
    assert len(as_json(node, "history", "--last", 1, **ALICE)) == 1
    assert [job["name"] for job in as_json(node, "history", "--user", USER, **BOB)] == []
    for reader in (ALICE, {}):
        assert "job 1_7 of nobody" in Page(node.jobcell("report", "1_7", **reader).out).text
    for name in ("1_7", "2", f"2@{history[0]['generation']}"):
        assert "there is no cell" in node.jobcell("report", name, status=1, **BOB).err


def test_a_user_who_names_the_machines_state_folder_can_still_run_cells(node, queue):
    queue.start()
    own = node.folder("own")
    node.spawn("chown", USER, own).finish()
    env = {"XDG_RUNTIME_DIR": str(own), "HOME": str(own), "JOBCELL_BASE_DIR": f"{own}/base"}
    assert node.sh("id -u", env=env, **ALICE).out == f"{USER}\n"
    queue.wait(queue.submit("true", env=env, **ALICE))
    assert [job["job"] for job in as_json(node, "history", env=env, **ALICE)] == ["1", None]


@pytest.fixture
def books(node, queue):
    """Alice has had 2 CPUs and a GPU for all of 2 days, long ago. Bob's job is the latest."""
    queue.start()
    queue.stop()
    start = time.mktime((*time.localtime(time.time() - 300 * 86400)[:3], 0, 0, 0, 0, 0, -1))
    with closing(sqlite3.connect(node.data / "n1/queue.db")) as database, database:
        for quarter in range(2 * 96):
            row = (int(start * 1000) + quarter * 900000, quarter == 0, 2 * 9e5, 2**30 * 9e5, 9e5)
            database.executemany(
                "INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?)",
                [(row[0], uid, *row[1:]) for uid in (USER, *range(50000, 50012))],
            )
    queue.start()
    queue.wait(queue.submit("true", **BOB))
    return lambda hours: time.strftime("%Y-%m-%dT%H:%M", time.localtime(start + hours * 3600))


def test_usage_gives_each_users_hours_for_any_period(node, books):
    assert [(user["uid"], user["jobs"]) for user in node.json("usage")] == [(OTHER_USER, 1)]
    year = {user["uid"]: user for user in as_json(node, "usage", "--since", "now-365days", **BOB)}
    hours = dict(jobs=1, cpu_hours=96, gpu_hours=48, memory_gib_hours=48)
    assert year[USER] == dict(user="nobody", uid=USER, **hours) and len(year) == 14
    period = ["--since", books(3), "--until", books(4.5)]
    rows = csv.DictReader(io.StringIO(node.jobcell("usage", "--csv", *period).out))
    assert {float(row["cpu_hours"]) for row in rows} == {3}
    assert node.jobcell("usage", *period).out.split()[-4:] == ["0", "39.00", "19.50", "19.50"]
    backwards = ["--since", books(1), "--until", books(0)]
    for words in (["--since", "never"], backwards, ["--csv", "--html"]):
        node.jobcell("usage", *words, status=2)


def test_usage_is_a_page_with_charts(node, books):
    page = Page(node.jobcell("usage", "--html", "--since", "now-365days").out)
    assert page.charts == ["GPU hours", "CPU hours", "GiB hours of memory"]
    assert "nobody" in page.text and "624.00" in page.text and "each week" in page.text
    assert "script" not in page.tags and not page.attributes & {"src", "href"}


def test_a_job_is_charged_until_it_ended_and_not_until_the_daemon_is_back(node, queue):
    queue.start()
    queue.await_up(queue.gated())
    queue.stop()
    queue.let_go(1)
    node.wait_until_clean()
    gone = time.time()
    queue.start()
    queue.wait(1)
    job = queue.jobs()[1]
    [user] = node.json("usage")
    assert job["ended"] <= gone
    assert abs(user["cpu_hours"] * 3600 - (job["ended"] - job["started"])) < 0.01
