"""Entering a cell, and what other cells on the node cost."""

from __future__ import annotations

import subprocess
from contextlib import ExitStack, contextmanager
from functools import partial
from statistics import median
from time import sleep
from typing import Callable, ContextManager, Iterator

from bed import Bed
from launch import BWRAP, idle_job
from measure import medians, print_table, print_target, seconds

ROUNDS = 300
TURNS = 3
TARGET_TIMES_NSENTER = 1.5
TARGET_TIMES_EMPTY = 1.25
TARGET_GROWTH = 10


def run_exec(bed: Bed) -> None:
    subprocess.run([bed.jobcell, "create", "target"], check=True)
    try:
        with idle_job([bed.jobcell, "exec", "target"]) as (_, pid):
            commands = {
                "jobcell exec": [bed.jobcell, "exec", "target", "/bin/true"],
                "nsenter": ["nsenter", "--target", str(pid), "--mount", "--ipc", "/bin/true"],
            }
            times = medians({n: partial(seconds, words) for n, words in commands.items()}, ROUNDS)
    finally:
        subprocess.run([bed.jobcell, "destroy", "target"], check=True)
    print_table(
        (f"/bin/true in a live cell, median of {ROUNDS}", "ms"),
        *[(name, f"{time * 1000:.2f}") for name, time in times.items()],
    )
    print_target(times["jobcell exec"] / times["nsenter"], TARGET_TIMES_NSENTER, "times nsenter")


@contextmanager
def running(bed: Bed, count: int) -> Iterator[None]:
    """They share two pipes, since each descriptor of ours would slow every launch."""
    command = f"for i in $(seq {count}); do {bed.jobcell} run sh -c 'echo; exec cat' <&3 & done"
    words = ["sh", "-c", f"exec 3<&0; {command}; wait"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        assert shell.stdout and len(shell.stdout.read(count)) == count
        yield


@contextmanager
def created(bed: Bed, count: int) -> Iterator[None]:
    with ExitStack() as cells:
        for index in range(count):
            subprocess.run([bed.jobcell, "create", str(index)], check=True)
            cells.callback(subprocess.call, [bed.jobcell, "destroy", str(index)])
        yield


def time_commands(bed: Bed) -> dict[str, float]:
    launches = {"launch": [bed.jobcell, "run", "/bin/true"], "bwrap": [*BWRAP, "/bin/true"]}
    surveys = {"list": [bed.jobcell, "list"], "sweep": [bed.jobcell, "sweep"]}
    return {
        **medians({name: partial(seconds, words) for name, words in launches.items()}, 100),
        **medians({name: partial(seconds, words) for name, words in surveys.items()}, 9),
    }


def fill_and_time(bed: Bed, fill: Callable[[Bed, int], ContextManager[None]]) -> None:
    """The sizes take turns, because the machine's speed drifts."""
    turns: dict[int, list[dict[str, float]]] = {0: [], 100: [], 1000: []}
    for count in [*turns] * TURNS:
        with fill(bed, count):
            sleep(1)
            turns[count].append(time_commands(bed))
    rows = {
        count: {name: median(turn[name] for turn in times) for name in times[0]}
        for count, times in turns.items()
    }
    print_table(
        (f"Cells {fill.__name__}; ms, median of {TURNS} turns", *rows[0]),
        *[(str(n), *(f"{time * 1000:.2f}" for time in row.values())) for n, row in rows.items()],
    )
    print_target(rows[1000]["launch"] / rows[0]["launch"], TARGET_TIMES_EMPTY, "times the launch")
    for name in ("list", "sweep"):
        print_target(rows[1000][name] / rows[100][name], TARGET_GROWTH, f"times the {name} of 100")


def run(bed: Bed) -> None:
    fill_and_time(bed, running)
    fill_and_time(bed, created)
