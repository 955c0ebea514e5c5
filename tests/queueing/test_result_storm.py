"""Arrays with results, under kills, racing commands, and full and read-only disks."""

import os
import random
import shlex
import shutil
import subprocess
from collections import Counter

import pytest

from support import linux
from support.crash import SEED, SHARE
from support.disks import SmallDisk
from support.planted import plant
from support.results import Results, Word
from support.storm import Weather

pytestmark = pytest.mark.crash

# The full storm takes longer than all the crash points together.
WANTED = int(os.environ.get("JOBCELL_TEST_STORM", max(200, 5000 * SHARE)))
ROUND = min(WANTED, 1000)
QUIET = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)


class Storm:
    def __init__(self, node, queue):
        self.node, self.queue = node, queue
        self.chance = random.Random(SEED)
        self.out, self.logs = node.sandbox.folder / "out", node.sandbox.folder / "logs"
        self.faulty = [SmallDisk(folder) for folder in (node.state, node.base, self.out)]
        self.disks = [*self.faulty, SmallDisk(node.data, "1G"), SmallDisk(self.logs)]
        self.weather = Weather(self.chance, self.faulty)
        self.results = Results(self.logs / "ledger", self.out, node.base)
        self.racers = []
        node.do_without_leak_sanitizer()
        node.observer.before = node.observer.look()
        queue.options = ["--cpus", 6]

    def kinds(self):
        """Each is a stage-out, and the job that it is for."""
        write, array, task = self.results.write, "${SLURM_ARRAY_JOB_ID}", "$SLURM_ARRAY_TASK_ID"
        inner = "jobcell run --stage-out /tmp/i:{path} sh -c 'echo $text >/tmp/i'"
        job = "$SLURM_JOB_ID"
        return [
            ("/tmp/o:own-%A_%a", write("/tmp/o", f"own-{array}_{task}", job)),
            ("/tmp/o:same-%A/", write("/tmp/o", f"same-{array}/o", job)),
            ("/tmp/t:tree-%A/", "mkdir /tmp/t; " + write("/tmp/t/$$", f"tree-{array}/t/$$", job)),
            ("/dev/shm/o:shm-%j", write("/dev/shm/o", f"shm-{job}", job)),
            ("/tmp/o:nested-%j", write("/tmp/o", f"nested-{job}", job, inner)),
        ]

    def submit(self, tasks):
        for pair, script in self.kinds():
            options = f"--no-requeue -D {self.out} -o {self.logs}/%j -a 1-{tasks} --parsable"
            yield int(self.queue.sh(
                f"sbatch {options} --stage-out={pair} --wrap {shlex.quote(script)}"
            ).out)

    def race(self, *words):
        self.racers = [racer for racer in self.racers if racer.poll() is None]
        self.racers.append(self.node.start(*words, **QUIET))
        self.weather.struck["racing commands"] += 1

    def cancel_one(self):
        if running := [name for name in os.listdir(self.node.state / "n1") if name.isdigit()]:
            self.race("cancel", self.chance.choice(running))

    def keep_daemon_running(self):
        if not self.queue.daemon or self.queue.daemon.poll() is not None:
            words = ["daemon", *self.queue.options]
            self.queue.daemon = self.node.start(*words, **QUIET)

    def is_calm(self):
        self.keep_daemon_running()
        return self.node.jobcell("queue", "--json", status=None).out.strip() == "[]"

    def blow(self, last):
        """Until the last job has started, or all have ended."""
        commands = [self.cancel_one, lambda: self.race(self.chance.choice(["sweep", "held"]))]
        while not (self.logs / str(last)).exists():
            self.weather.strike(*commands)
            self.keep_daemon_running()
            self.weather.pause()
            self.weather.pause()
            if self.chance.random() < 0.05 and self.is_calm():
                break

    def account(self):
        jobs = self.queue.jobs()

        def word_on(id):
            job, output = jobs[int(id)], (self.logs / id).read_text()
            return Word(job["state"] == "COMPLETED", f"{job['note']} {output}")

        return self.results.account(word_on)

    def clear_away(self):
        for held in self.node.json("held"):
            self.node.jobcell("destroy", held["address"])
        for path in [*self.out.iterdir(), *self.logs.iterdir()]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        self.results.forget()

    def round(self, size):
        self.queue.start()
        self.node.jobcell("run", "true")
        self.node.jobcell("drain", "submitting")
        tasks = size // len(self.kinds())
        last = max(self.submit(tasks)) + tasks - 1
        self.node.jobcell("resume")
        self.blow(last)
        for racer in self.racers:
            racer.wait()
        linux.wait_for(self.is_calm, "the jobs to end")
        linux.wait_for(lambda: self.node.jobcell("sweep", status=None).returncode == 0, "a sweep")
        counts = self.account()
        self.queue.stop()
        self.clear_away()
        self.node.wait_until_clean()
        # Each job leaves us an orphan, and their zombies would use up the machine's PIDs.
        linux.reap()
        return counts


@pytest.fixture
def storm(node, queue):
    if node.uid != 0 or os.geteuid() != 0:
        pytest.skip("needs root")
    storm = Storm(node, queue)
    yield storm
    queue.stop()
    node.wait_until_clean()
    for disk in storm.disks:
        disk.remove()


def test_no_result_is_lost_in_a_storm(storm, record_property):
    counts = Counter()
    while counts.total() < WANTED:
        counts += storm.round(ROUND)
    for name, count in (counts + storm.weather.struck).items():
        record_property(f"storm on the queue, {name}", count)


def test_a_job_whose_files_could_be_kept_only_later_says_where_they_are(node, queue, storm):
    queue.start()
    job = queue.gated("--stage-out", "/dev/shm/o:/no/such/", then="echo precious >/dev/shm/o")
    queue.await_up(job)
    with storm.faulty[1].full():
        queue.let_go(job)
        linux.wait_for(lambda: "stuck" in (queue.jobs()[job]["note"] or ""), "it to be stuck")
    linux.wait_for(lambda: node.jobcell("sweep", status=None).returncode == 0, "a sweep")
    queue.wait(job, status=1)
    note, [held] = queue.jobs()[job]["note"], node.json("held")
    storm.clear_away()
    assert note.endswith(held["address"])


@pytest.mark.slow
def test_the_storm_catches_a_result_that_replaces_another(node, storm):
    careful = "is_same_as_ours(move, &status) && share(move, &status) ? PLACED : TAKEN"
    folder = node.folder("planted")
    plant(folder, "src/linux/rivalry.c", careful, "replace_old(move, &status)").rename(
        folder / "jobcell"
    )
    for name in ("jobcell-queue", "jobcell-metrics"):
        shutil.copy(node.programs / name, folder)
    node.env["PATH"] = f"{folder}:{node.env['PATH']}"
    with pytest.raises(AssertionError, match="lost: .*same-"):
        for _ in range(5):
            storm.round(100)
    storm.clear_away()
