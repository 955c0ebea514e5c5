"""`srun true` and arrays of short jobs, under Slurm's own plugin and under jobcell's."""

from __future__ import annotations

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

from bed import Bed
from measure import medians, print_table, print_target

PLUGINS = ["jobcell_tmpfs", "tmpfs"]
SLURM_BED = Path(__file__).resolve().parents[1] / "tests/beds/slurm-bed"
AS_USER = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
BED_CPUS = 32  # what its two nodes claim to have

# Times each line, in microseconds. What a job's end sets going is over before the next is timed.
TIMER = """
    while read -r script; do
        start=${EPOCHREALTIME/.}
        eval "$script" </dev/null >&2 || exit
        end=${EPOCHREALTIME/.}
        while [ -n "$(squeue -h)" ]; do sleep 0.02; done
        sleep 0.1
        echo $((end - start))
    done
"""

Cluster = Callable[[str], float]


def array(jobs: int, at_once: int) -> str:
    submit = f"sbatch -Q -a 1-{jobs} -c {max(BED_CPUS // at_once, 1)} -o /dev/null --wrap true"
    return f'{submit} && while [ -n "$(squeue -h)" ]; do sleep 0.05; done'


@contextmanager
def start_cluster(bed: Bed, plugin: str) -> Iterator[Cluster]:
    """Gives a function that runs a line of shell there, as an ordinary user, and times it."""
    conf = bed.folder / plugin / "job_container.conf"
    conf.parent.mkdir()
    ours = f"DataDir={bed.folder}/data\n" if "jobcell" in plugin else ""
    conf.write_text(f"AutoBasePath=true\nBasePath={conf.parent}/base\n{ours}")
    lines = [
        f"PluginDir={next(Path('/usr/lib').glob('*/slurm-wlm'))}:{bed.folder}/build/plugins",
        "PrologFlags=Contain",
        f"JobContainerType=job_container/{plugin}",
    ]
    words = [str(SLURM_BED), "-f", str(conf), *(word for line in lines for word in ("-c", line))]
    words += ["--", *AS_USER, "bash", "-c", TIMER]
    pipe = subprocess.PIPE
    with subprocess.Popen(words, cwd="/", stdin=pipe, stdout=pipe, text=True) as timer:

        def seconds(script: str) -> float:
            assert timer.stdin and timer.stdout
            print(script, file=timer.stdin, flush=True)
            return int(timer.stdout.readline()) / 1e6

        # A new controller keeps its first batch job waiting for 3 s, which would hide differences.
        seconds(array(2, 2))
        yield seconds


def compare(clusters: dict[str, Cluster], name: str, script: str, rounds: int) -> None:
    times = medians({each: partial(clusters[each], script) for each in PLUGINS}, rounds)
    rows = [(f"job_container/{each}", f"{time:.3f}") for each, time in times.items()]
    print_table((f"Slurm: {name}, median of {rounds}", "s"), *rows)
    print_target(times["jobcell_tmpfs"] / times["tmpfs"], 1, "times Slurm's own")


def run(bed: Bed) -> None:
    plugin = Path(bed.jobcell).parent / "plugins/job_container_jobcell_tmpfs.so"
    if os.geteuid() != 0 or not plugin.exists() or not shutil.which("slurmctld"):
        print("Left out: Slurm (it needs root, and Slurm from 22.05 to 25.05)")
        return
    # The bed hides /tmp, where the checkout may be.
    (bed.folder / "build/plugins").mkdir(parents=True)
    bed.folder.chmod(0o755)
    shutil.copy(bed.jobcell, bed.folder / "build")
    shutil.copy(plugin, bed.folder / "build/plugins")
    cores = min(max(len(os.sched_getaffinity(0)), 2), BED_CPUS)
    with ExitStack() as stack:
        clusters = {each: stack.enter_context(start_cluster(bed, each)) for each in PLUGINS}
        compare(clusters, "srun true", "srun -Q true", 101)
        compare(clusters, f"an array of 100, {cores} at once", array(100, cores), 11)
        compare(clusters, f"an array of 200, {BED_CPUS} at once", array(200, BED_CPUS), 11)
