"""A day on a lab's server, with four users and four GPUs, in a minute."""

import os
import signal
import stat

import pytest

from support import accounts, linux
from support.queue import GATE
from support.terminal import Terminal

NAMES = ["ana", "ben", "cem", "dia"]
LAB = [accounts.Account(name, 45000 + i, 46000 + i, 47000 + i) for i, name in enumerate(NAMES)]
ANA, BEN, CEM, DIA = (dict(prefix=account.login) for account in LAB)
TASKS = 200
# Fails unless it can open its own GPU, and no other.
ALONE = 'test "$(for gpu in $POOL; do test -r $gpu && echo $gpu; done)" = $JOBCELL_GPUS'


@pytest.fixture
def lab(node, queue):
    accounts.add_to_node(node, *LAB)
    gpus = [node.sandbox.folder / f"gpu{number}" for number in range(4)]
    for number, path in enumerate(gpus):
        os.mknod(path, stat.S_IFCHR, os.makedev(195, 210 + number))
        path.chmod(0o666)
    node.env["POOL"] = " ".join(map(str, gpus))
    rules = ["MaxTRESPerUser=gres/gpu=2", "DefaultTime=20", "MaxTime=2:00:00", "DefMemPerCPU=256"]
    node.configure(f"Devices={node.sandbox.folder}/gpu*", "UnenforcedMemory=yes", *rules)
    queue.start("--cpus", 8, "--mem", "4G")


def holders(node):
    return sorted(gpu["user"] or "-" for gpu in node.json("status")["gpus"])


def most_at_once(jobs):
    """Of their GPUs."""
    changes = [(job["started"], job["gpus"]) for job in jobs]
    changes += [(job["ended"], -job["gpus"]) for job in jobs]
    held = [0]
    for _, change in sorted(changes):
        held.append(held[-1] + change)
    return max(held)


@pytest.mark.slow
def test_a_day_with_four_users(node, queue, lab):
    # Ana's sweep stands at her limit, and Ben fills what is idle.
    task = f"touch $JOBCELL_ID.up; until [ -e noon ]; do sleep 0.03; done; {ALONE}"
    sweep = queue.submit(task, "--gpus", 1, "--array", f"1-{TASKS}", "--output", "/dev/null", **ANA)
    queue.await_up(sweep, sweep + 1)
    filler = f"trap 'echo saved; exit 0' TERM; {GATE}; {ALONE}"
    fillers = [queue.submit(filler, "--gpus", 1, "--preemptible", **BEN) for _ in range(2)]
    queue.await_up(*fillers)
    assert holders(node) == ["ana", "ana", "ben", "ben"]

    # Cem wants a shell with a GPU, and gets one of Ben's.
    terminal = Terminal(node)
    shell = "env PS1='inner> ' bash --norc --noediting -i"
    terminal.type(f"{' '.join(LAB[2].login)} srun --gpus=1 --pty {shell}\n", "(?<!')inner> ")
    assert "saved" in queue.logs(fillers[1])

    # Dia gets the other, and finds that she needs longer.
    training = queue.gated("--gpus", 1, "--time", "10m", then=ALONE, **DIA)
    queue.await_up(training)
    assert holders(node) == ["ana", "ana", "cem", "dia"]
    queue.sh(f"scontrol update JobId={training} TimeLimit=+20", **DIA)
    node.jobcell("downtime", "--begin", "now+1hour", "--duration", "2h", "a new driver")
    overnight = queue.submit(ALONE, "--gpus", 1, "--time", "2h", **DIA)

    # The daemon is killed while the sweep is in full flow.
    (node.work / "noon").touch()
    queue.await_up(sweep + TASKS // 2)
    queue.stop(signal.SIGKILL)
    queue.start()
    terminal.type(f"{ALONE} && echo still-$(id -un)\n", "still-cem")
    terminal.type("exit\n", "outer> ")
    terminal.type("exit\n", "exit")
    terminal.shell.wait(linux.PATIENCE)
    os.close(terminal.fd)
    assert node.show(training)["limits"]["time_seconds"] == 1800
    queue.let_go(training, *fillers)
    queue.wait(sweep, training, *fillers)

    # The downtime is called off, so the job that would have crossed it runs.
    # Then it is held at once.
    assert queue.states()[overnight] == "PENDING"
    node.jobcell("downtime", "--cancel")
    queue.wait(overnight)
    node.jobcell("downtime", "--begin", "now", "--wait")

    jobs = list(queue.jobs().values())
    assert {job["state"] for job in jobs} == {"COMPLETED"}
    assert most_at_once(jobs) <= 4
    usage = {user["user"]: user for user in node.json("usage")}
    assert [usage[name]["jobs"] for name in NAMES] == [TASKS, 4, 1, 2]
    for name in NAMES:
        theirs = [job for job in jobs if job["user"] == name]
        hours = sum(job["ended"] - job["started"] for job in theirs) / 3600
        # The listing has only the last run of each job, and the history has every one.
        in_cells = sum(cell["wall_seconds"] for cell in node.json("history", "--user", name)) / 3600
        assert usage[name]["gpu_hours"] >= in_cells - 1e-5
        if name != "ben":
            assert most_at_once(theirs) <= 2
            assert usage[name]["gpu_hours"] == pytest.approx(hours, abs=2e-6)
        assert usage[name]["cpu_hours"] == usage[name]["gpu_hours"]
        hours = usage[name]
        assert hours["memory_gib_hours"] == pytest.approx(hours["cpu_hours"] / 4, abs=2e-6)
