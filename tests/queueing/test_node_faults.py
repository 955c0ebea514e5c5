"""A fault of the node's costs a queued job time, and nothing else."""

import contextlib

import pytest

from support import disks, linux
from support.disks import SmallDisk
from support.sandbox import IS_ROOT

pytestmark = pytest.mark.skipif(not IS_ROOT, reason="needs root")

COUNT = "echo data >/tmp/file && echo $JOBCELL_ID >>ran"


@pytest.fixture
def small(node, queue):
    """Puts one of the node's folders on a disk of its own."""
    with contextlib.ExitStack() as stack:

        def small(name, size="32M"):
            disk = SmallDisk(node.folder(f"small-{name}"), size)
            stack.callback(disk.remove)
            node.env[f"JOBCELL_{name.upper()}_DIR"] = str(disk.folder)
            setattr(node, name, disk.folder)
            node.observer.accept_disks()
            return disk

        yield small
        queue.stop()
        node.wait_until_clean()


def drain_reason(queue):
    return queue.sh("sinfo -h -o %E").out.strip()


def await_trouble(queue):
    linux.wait_for(lambda: drain_reason(queue) != "none", "the queue to stop")
    linux.wait_for(lambda: "RUNNING" not in queue.states().values(), "its jobs to come back")
    return drain_reason(queue)


def assert_each_ran_once(queue, count):
    queue.wait()
    assert sorted(map(int, (queue.node.work / "ran").read_text().split())) == list(queue.jobs())
    assert list(queue.states("restarts").values()) == [0] * count


@pytest.mark.parametrize("name", ["base", "state"])
def test_jobs_wait_while_a_disk_is_full(queue, small, name):
    disk = small(name)
    queue.start("--cpus", 4)
    with disk.full():
        queue.submit(COUNT, "--array", "1-300")
        assert f"{name} folder" in await_trouble(queue)
        assert set(queue.states().values()) == {"PENDING"}
        assert "is full" in queue.node.jobcell("queue").err
    assert_each_ran_once(queue, 300)


def test_jobs_wait_while_the_base_is_read_only_or_hangs(node, queue):
    node.configure("KillTimeout=1s")
    with disks.loop_file_system(node, "disk") as folder:
        node.env["JOBCELL_BASE_DIR"] = str(folder)
        node.observer.accept_disks()
        queue.start()
        disks.run("mount", "-o", "remount,ro", folder)
        queue.submit(COUNT)
        assert "read-only" in await_trouble(queue)
        disks.run("mount", "-o", "remount,rw", folder)
        queue.wait()
        with disks.frozen(folder):
            node.jobcell("sweep", status=None)
            assert "does not answer" in await_trouble(queue)
            queue.submit(COUNT)
        assert_each_ran_once(queue, 2)
        queue.stop()
        node.wait_until_clean()


def test_jobs_wait_for_a_failing_hook_but_not_for_their_own(node, queue):
    node.configure(f"Prolog={node.script('prolog', f'[ ! -e {node.work}/broken ]')}")
    queue.start()
    (node.work / "broken").touch()
    queue.submit(COUNT, "--array", "1-5")
    assert "the Prolog failed" in await_trouble(queue)
    (node.work / "broken").unlink()
    assert_each_ran_once(queue, 5)
    for mistake in ("--prolog=false", "--stage-in=nonesuch:/tmp/", "--dirs=/nonesuch"):
        queue.wait(queue.submit("true", mistake), status=1)
    assert drain_reason(queue) == "none"


def test_a_hook_that_fails_for_one_job_holds_up_no_other(node, queue):
    hook = node.script("prolog", f"[ $JOBCELL_ID != 1 ] || [ -e {node.work}/mended ]")
    node.configure(f"Prolog={hook}")
    queue.start("--cpus", 1)
    first, second = queue.submit(COUNT), queue.submit(COUNT)
    queue.wait(second)
    linux.wait_for(lambda: "to be tried again: the Prolog" in (queue.jobs()[first]["note"] or ""))
    (node.work / "mended").touch()
    assert_each_ran_once(queue, 2)


def test_resume_lets_jobs_past_a_hook_that_fails_only_in_trials(node, queue):
    hook = node.script("prolog", f'[ -z "$JOBCELL_TRIAL" ] && [ -e {node.work}/mended ]')
    node.configure(f"Prolog={hook}")
    queue.start()
    queue.submit(COUNT)
    await_trouble(queue)
    (node.work / "mended").touch()
    node.jobcell("resume")
    assert_each_ran_once(queue, 1)


def test_a_broken_config_stops_nothing(node, queue):
    queue.start()
    queue.wait(queue.submit(COUNT))
    for line in ("Grce=1s", "Prolog=/nonesuch"):
        node.configure(line)
        queue.wait(queue.submit(COUNT))
    node.configure("Grce=1s")
    (node.data / ".last-good-n1").unlink()
    queue.submit(COUNT)
    assert "Grce" in await_trouble(queue)
    node.configure()
    assert_each_ran_once(queue, 4)


def test_caps_that_do_not_fit_together_run_in_turn(node, queue, small):
    small("base", "400M")
    node.configure("Scratch=150M")
    queue.start("--cpus", 8, "--scratch", "2G")
    queue.submit(f"sleep 0.2; {COUNT}", "--array", "1-12")
    assert_each_ran_once(queue, 12)


def test_crashed_jobs_make_way(node, queue, small):
    small("base", "42M")
    queue.start("--cpus", 1)
    write = "head -c 10M /dev/zero >/tmp/a"
    for _ in range(4):
        queue.wait(queue.submit(f"{write}; exit 3", "--stage-out", "/tmp/o:o"), status=1)
    queue.wait(queue.submit(write), queue.submit("true", "--scratch", "30M"))
    for held in node.json("held"):
        node.jobcell("destroy", held["name"])


def test_cancel_works_while_the_databases_disk_is_full(node, queue, small):
    disk = small("data")
    queue.start("--cpus", 2)
    cancelled, spared, waiting = queue.gated(), queue.gated(), queue.gated()
    queue.await_up(cancelled, spared)
    with disk.full():
        node.jobcell("cancel", waiting)
        node.jobcell("cancel", cancelled)
        queue.let_go(spared)
        queue.wait(cancelled, spared, status=None)
        assert "is full" in node.jobcell("submit", "true", status=None).err
    queue.stop()
    queue.start()
    assert list(queue.states().values()) == ["CANCELLED", "COMPLETED", "CANCELLED"]


def test_a_daemon_that_restarts_on_a_full_disk_serves_its_jobs(node, queue, small):
    disk = small("base")
    queue.start("--cpus", 1)
    filler = queue.gated()
    queue.await_up(filler)
    queue.stop()
    with disk.full():
        queue.start()
        later = queue.submit("true", "--scratch", "8M")
        node.jobcell("cancel", filler)
        queue.wait(filler, status=None)
    queue.wait(later)


def test_a_script_gets_slurm_tmpdir(queue):
    queue.start()
    queue.sh("sbatch -W -o out --wrap 'echo $SLURM_TMPDIR; jobcell scratch'")
    assert (queue.node.work / "out").read_text().startswith("/tmp\n/tmp: ")
