"""What the storms of jobs with results share: the weather, and killing at random."""

import contextlib
import os
import signal
import time
from collections import Counter

from . import linux


class Weather:
    def __init__(self, chance, disks):
        self.chance = chance
        self.disks = disks
        self.struck = Counter()

    def kill_one(self):
        """Any jobcell process of the test's own: a supervisor, a copier, a daemon, a sweep."""
        ours = [p.pid for p in linux.descendants(os.getpid()) if p.name.startswith("jobcell")]
        for pid in self.chance.sample(ours, min(len(ours), self.chance.choice([1, 1, 3]))):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
                self.struck["kills"] += 1

    def fill_a_disk(self):
        with self.chance.choice(self.disks).full():
            self.struck["full disks"] += 1
            self.pause()

    def make_a_disk_read_only(self):
        with self.chance.choice(self.disks).read_only() as is_so:
            self.struck["read-only disks"] += is_so
            self.pause()

    def pause(self):
        time.sleep(self.chance.random() * 0.1)

    def strike(self, *more):
        """`more` are the storm's own commands, which race with its jobs."""
        usual = [self.kill_one, self.kill_one, self.fill_a_disk, self.make_a_disk_read_only]
        self.chance.choice([*usual, *more])()
