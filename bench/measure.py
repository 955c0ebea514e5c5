"""Timing and tables, for every benchmark."""

from __future__ import annotations

import os
import random
import statistics
import subprocess
import time
from typing import Callable, Mapping, Sequence

SILENCE = (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)


def seconds(command: Sequence[str]) -> float:
    """Times one run of a command, which must succeed."""
    environment = dict(os.environb)
    start = time.perf_counter()
    pid = os.posix_spawnp(command[0], list(command), environment, file_actions=[SILENCE])
    _, status = os.waitpid(pid, 0)
    elapsed = time.perf_counter() - start
    if status != 0:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return elapsed


def medians(trials: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Runs every trial once a round, so that the machine's noise hits all alike.

    The order is shuffled, because the kernel finishes one trial's cleanup during the next.
    """
    samples: dict[str, list[float]] = {name: [] for name in trials}
    for _ in range(rounds):
        for name in random.sample(list(trials), len(trials)):
            samples[name].append(trials[name]())
    return {name: statistics.median(values) for name, values in samples.items()}


def print_table(*rows: Sequence[str]) -> None:
    """The first row is the heading; the first column holds names, and the others figures."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    print()
    for name, *figures in (rows[0], ["-" * width for width in widths], *rows[1:]):
        print(name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), sep="  ")


def print_target(value: float, limit: float, unit: str) -> None:
    verdict = "met" if value <= limit else "missed"
    print(f"Target: at most {limit:g} {unit}: {verdict} ({value:.2f})")
