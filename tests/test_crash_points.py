"""No leak and no harm, at any crash point. `make test` takes a seeded share of them."""

import os
import shlex
import subprocess

import pytest

from support.crash import Scenario, Sweep
from support.node import MESS
from support.sandbox import BUILD, SOURCE

pytestmark = pytest.mark.crash

JOB = MESS + "echo result >$TMPDIR/result; touch ran"
EXTRAS = [
    *["--prolog", "true", "--epilog", "touch epilog", "--keep-on-failure", "--time", "1h"],
    *["--stage-in", "tree:/tmp/tree", "--stage-out", "/tmp/result:result"],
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
    assert not result.exists() or result.read_text() == "result\n"
    assert not [name for name in os.listdir(node.work) if name.startswith(".")]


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
        "create": Scenario(["create", "job", *EXTRAS, *options(node)], fresh, whole_or_gone),
        "exec": Scenario(["exec", "job", "true"], created, unharmed),
        "stage": Scenario(["stage", "job", "tree", "/tmp/new"], created, unharmed),
        "destroy": Scenario(["destroy", "job"], created, nothing_is_lost),
        "sweep": Scenario(["sweep"], dead, nothing_is_lost),
    }


@pytest.mark.callers(["root-v1", "root-v2", "user"])
@pytest.mark.parametrize(
    "name", "run run-with-everything run-with-sampler create exec stage destroy sweep".split()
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


def build_with(changed):
    """Links a jobcell from the build's objects, with this file in place of its namesake."""
    commands = subprocess.check_output(["ninja", "-t", "commands", "jobcell"], cwd=BUILD, text=True)
    *steps, link = map(shlex.split, commands.splitlines())
    [step] = [words for words in steps if "-c" in words and words[-1].endswith(f"/{changed.name}")]
    replacement, program = changed.with_suffix(".o"), changed.with_name("planted")
    compiler = step[:step.index("-MD")]
    subprocess.run([*compiler, "-w", "-o", replacement, "-c", changed], cwd=BUILD, check=True)
    # An object that comes first keeps the linker from taking the library's.
    output = link.index("-o") + 1
    link[output:output + 1] = [program, replacement]
    subprocess.run(link, cwd=BUILD, check=True)
    return program


@pytest.mark.slow
def test_the_sweep_catches_a_cgroup_that_is_made_before_it_is_recorded(node):
    source = (SOURCE / "src/resource/cgroup/place.c").read_text()
    note = "if (record_note(cell, &parents[hierarchy]) < 0)"
    assert note in source
    early = "folder_make(cgroup_path(cell, hierarchy, NULL), 0755);"
    place = node.sandbox.folder / "place.c"
    place.write_text(source.replace(note, early + note))

    sweep = Sweep(node, scenarios(node)["run"], jobcell=build_with(place))
    with pytest.raises(AssertionError, match=r"(?s)kill-all at .* write.*cgroup /sys"):
        sweep.run(share=1, faults=["kill-all"])
    node.jobcell("destroy", "neighbour")
    [leak] = node.observer.look_when_calm() - node.observer.before
    os.rmdir(leak.split()[1])
