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
NODES, NODE_CPUS = 2, 16  # as the bed's slurm.conf claims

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


def array(jobs: int, cpus: int) -> str:
    submit = f"sbatch -Q -a 1-{jobs} -c {cpus} -o /dev/null --wrap true"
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
        seconds(array(NODES, NODE_CPUS))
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
    with ExitStack() as stack:
        clusters = {each: stack.enter_context(start_cluster(bed, each)) for each in PLUGINS}
        compare(clusters, "srun true", "srun -Q true", 101)
        for jobs, cpus in [(100, NODE_CPUS), (200, 1)]:
            name = f"an array of {jobs}, {NODES * NODE_CPUS // cpus} at once"
            compare(clusters, name, array(jobs, cpus), 11)
