"""No leak and no harm, at any crash point. `make test` takes a seeded share of them."""

import os
import shutil

import pytest

from support.crash import Scenario, Sweep
from support.node import MESS
from support.planted import plant

pytestmark = pytest.mark.crash

JOB = MESS + "echo result >$TMPDIR/result; touch ran"
EXTRAS = [
    *["--prolog", "true", "--epilog", "touch epilog", "--keep-on-failure", "--time", "1h"],
    *["--stage-in", "tree:/tmp/tree", "--stage-out", "/tmp/result:result"],
]
RIVALS = [
    *["--stage-out", "/tmp/a/r:both/", "--stage-out", "/tmp/b/r:both/", "sh", "-c"],
    "for i in a b; do mkdir /tmp/$i; echo $i >/tmp/$i/r; done; touch ran",
]


def options(node):
    """Each trial takes the whole pool of GPUs, and so fails if an earlier one has lost any."""
    limits = ["--mem", "256M", "--pids", "99"] if node.has_limits() else []
    return [*limits, *(["--gpus", "2"] if node.caller.root else [])]


def fresh(node):
    for name in ("ran", "epilog", "result"):
        (node.work / name).unlink(missing_ok=True)


def created(node):
    fresh(node)
    node.jobcell("create", "job", *EXTRAS, *options(node))
    node.exec(JOB)


def dead(node):
    fresh(node)
    node.kill_supervisors(node.start_job(*EXTRAS, *options(node), first=JOB))


def nothing_is_lost(node, state, status):
    """A job's result is delivered whole, or else held."""
    result = node.work / "result"
    if (node.work / "ran").exists() and not result.exists():
        assert state in ("held", "live")
        if state == "held":
            assert os.path.exists(f"{node.show()['scratch']}/tmp/result")
    if state == "held":
        assert [held["id"] for held in node.json("held")] == ["job"]
    assert not result.exists() or result.read_text() == "result\n"
    assert not [name for name in os.listdir(node.work) if name.startswith(".")]


def held(node):
    fresh(node)
    shutil.rmtree(node.work / "fetched", ignore_errors=True)
    node.sh(JOB + "; false", "--id", "job", "--keep-on-failure", status=1)


def fetched_or_still_held(node, state, status):
    assert state == "held"
    assert status != 0 or (node.work / "fetched/tmp/result").read_text() == "result\n"


def rivals(node):
    """An earlier run has left a result, which the first of the two must replace."""
    shutil.rmtree(node.work / "both", ignore_errors=True)
    node.sh("echo old >/tmp/r", "--stage-out", "/tmp/r:both/")
    fresh(node)


def both_are_kept(node, state, status):
    delivered = {path.read_text() for path in (node.work / "both").glob("r*")}
    assert state == "held" or not (node.work / "ran").exists() or delivered >= {"a\n", "b\n"}
    assert status != 0 or delivered >= {"a\n", "b\n"}


def run_is_over(node, state, status):
    assert state != "live"
    assert status != 0 or (node.work / "result").exists()
    nothing_is_lost(node, state, status)


def whole_or_gone(node, state, status):
    assert status != 0 or state == "live"
    if state == "live":
        node.exec("cat /tmp/tree/sub/file; echo result >/tmp/result")


def unharmed(node, state, status):
    assert state == "live"
    staged = node.exec("cat /tmp/a/b/file; ls /dev/shm; ! [ -e /tmp/new ] || cat /tmp/new/sub/file")
    assert staged.out in ("data\nsegment\n", "data\nsegment\nleaf\n")


def scenarios(node):
    return {
        "run": Scenario(["run", "--id", "job", "sh", "-c", JOB]),
        "run-with-everything": Scenario(
            ["run", "--id", "job", *EXTRAS, *options(node), "sh", "-c", JOB], fresh, run_is_over
        ),
        "run-with-sampler": Scenario(["run", "--id", "job", "--sample=1s", "--summary", "true"]),
        "run-with-rivals": Scenario(["run", "--id", "job", *RIVALS], rivals, both_are_kept),
        "fetch": Scenario(["fetch", "job", "fetched"], held, fetched_or_still_held),
        "create": Scenario(["create", "job", *EXTRAS, *options(node)], fresh, whole_or_gone),
        "exec": Scenario(["exec", "job", "true"], created, unharmed),
        "stage": Scenario(["stage", "job", "tree", "/tmp/new"], created, unharmed),
        "destroy": Scenario(["destroy", "job"], created, nothing_is_lost),
        "sweep": Scenario(["sweep"], dead, nothing_is_lost),
    }


@pytest.mark.callers(["root-v1", "root-v2", "user"])
@pytest.mark.parametrize(
    "name",
    "run run-with-everything run-with-sampler run-with-rivals".split()
    + "create exec stage fetch destroy sweep".split(),
)
def test_every_crash_point_ends_clean(node, name, record_property):
    node.spawn("sh", "-c", "mkdir -p tree/sub; echo leaf >tree/sub/file").finish()
    if name != "run":
        script = node.script("script", "true")
        node.settings = [f"CloneNSScript={script}", f"Epilog={script}"]
    if node.caller.root:
        node.add_gpus()
    sweep = Sweep(node, scenarios(node)[name])
    record_property("crash points", sweep.run())
    node.jobcell("run", *options(node), "true")


@pytest.mark.slow
def test_the_sweep_catches_a_cgroup_that_is_made_before_it_is_recorded(node):
    note = "if (record_note(cell, &parents[hierarchy]) < 0)"
    early = "folder_make(cgroup_path(cell, hierarchy, NULL), 0755);"
    planted = plant(node.sandbox.folder, "src/resource/cgroup/place.c", note, early + note)

    sweep = Sweep(node, scenarios(node)["run"], jobcell=planted)
    with pytest.raises(AssertionError, match=r"(?s)kill-all at .* write.*cgroup /sys"):
        sweep.run(share=1, faults=["kill-all"])
    node.jobcell("destroy", "neighbour")
    [leak] = node.observer.look_when_calm() - node.observer.before
    os.rmdir(leak.split()[1])
