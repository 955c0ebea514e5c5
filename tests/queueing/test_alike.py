"""The differential suite: each script in alike/ must do the same on the queue as on real Slurm.

A file there has one topic. A line `### NAME` starts a case, and the bash script follows. It runs as
an ordinary user in an empty folder, beside other cases, on a node of 16 CPUs, 8000M and two GPUs.
What it prints on standard output and its exit status are compared. alike/prelude.sh comes first.
"""

import re
import shlex
from pathlib import Path

import pytest

from support import linux
from support.callers import USER, as_user
from support.cluster import EAGER, Cluster, what_is_missing

FOLDER = Path(__file__).parent / "alike"
TOPICS = sorted(path.stem for path in FOLDER.glob("*.cases"))
AT_ONCE = 8


def cases_of(topic):
    parts = re.split(r"(?m)^### (.*)\n", (FOLDER / f"{topic}.cases").read_text())[1:]
    assert len(set(parts[::2])) == len(parts[::2]), "two cases have one name"
    return dict(zip(parts[::2], parts[1::2]))


def lay_out(node, side, cases):
    """Returns the folder, and a script that runs the cases in it."""
    folder = node.folder(side, 0o777)
    prelude = (FOLDER / "prelude.sh").read_text()
    for number, script in enumerate(cases.values()):
        (folder / f"{number}.sh").write_text(prelude + script)
    one = (
        f"mkdir $0 && cd $0 && timeout -k 5 {linux.PATIENCE} bash ../$0.sh"
        " </dev/null >../$0.out 2>../$0.err; echo exit status $? >>../$0.out"
    )
    all = f"seq 0 {len(cases) - 1} | xargs -n 1 -P {AT_ONCE} bash -c {shlex.quote(one)}"
    return folder, f"cd {folder} && export HOME={folder} && {all}"


def one_node_cluster(gpus):
    lines = [
        "GresTypes=gpu",
        "SelectTypeParameters=CR_CPU",
        f"{EAGER},sched_interval=1,step_retry_time=1",
        "AuthInfo=cred_expire=5",
    ]
    gres = [f"NodeName=n1 Name=gpu File={path}" for path in gpus]
    return Cluster("stock", slurm=lines, gres=gres, n1="Gres=gpu:2 RealMemory=8000")


@pytest.mark.slow
@pytest.mark.parametrize("topic", TOPICS)
def test_scripts_do_the_same_here_and_on_slurm(node, queue, topic, record_property):
    if missing := what_is_missing():
        pytest.skip(f"needs {missing}")
    cases = cases_of(topic)
    gpus = node.add_gpus()
    ours, run_ours = lay_out(node, "ours", cases)
    theirs, run_theirs = lay_out(node, "theirs", cases)

    queue.start("--cpus", 16, "--mem", "8000M")
    on_queue = node.spawn("bash", "-c", run_ours, prefix=as_user(USER))
    with one_node_cluster(gpus) as cluster:
        cluster.root("scontrol update PartitionName=main Nodes=n1")
        cluster.user(f"({run_theirs}; touch done) &>/dev/null &")
        for number in range(len(cases)):
            out = theirs / f"{number}.out"
            linux.wait_for(lambda: out.exists() and "exit status" in out.read_text(), out)
    on_queue.finish()

    differences = []
    for number, name in enumerate(cases):
        here, there = ((side / f"{number}.out").read_text() for side in (ours, theirs))
        if here != there or there.count("\n") < 2 or there.endswith(" status 124\n"):
            errors = ((side / f"{number}.err").read_text() for side in (ours, theirs))
            differences.append(
                "### {}\n-- queue:\n{}{}-- Slurm:\n{}{}".format(
                    name, here, next(errors), there, next(errors)
                )
            )
    assert not differences, "\n".join(differences)
    record_property("scripts compared with Slurm", len(cases))
