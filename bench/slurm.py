"""`srun true` and an array of short jobs, under Slurm's own plugin and under jobcell's."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
from functools import partial
from pathlib import Path

from bed import Bed
from measure import medians, print_table, print_target

ROUNDS = 5
PLUGINS = ["jobcell_tmpfs", "tmpfs"]
SLURM_BED = Path(__file__).resolve().parents[1] / "tests/beds/slurm-bed"
AS_USER = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]

# Each prints times in microseconds.
SRUN = """
    for i in $(seq 30); do
        start=${EPOCHREALTIME/.}; srun -Q true || exit; echo $((${EPOCHREALTIME/.} - start))
    done
"""
ARRAY = """
    start=${EPOCHREALTIME/.}
    sbatch -Q -a 1-200 -o /dev/null --wrap true || exit
    while [ -n "$(squeue -h)" ]; do sleep 0.05; done
    echo $((${EPOCHREALTIME/.} - start))
"""


def in_cluster(bed: Bed, plugin: str, script: str) -> float:
    """The median of what the script prints, in seconds."""
    conf = bed.folder / "job_container.conf"
    ours = f"DataDir={bed.folder}/data\n" if "jobcell" in plugin else ""
    conf.write_text(f"AutoBasePath=true\nBasePath={bed.folder}/{plugin}\n{ours}")
    lines = [
        f"PluginDir={next(Path('/usr/lib').glob('*/slurm-wlm'))}:{bed.folder}/build/plugins",
        "PrologFlags=Contain",
        f"JobContainerType=job_container/{plugin}",
    ]
    words = [str(SLURM_BED), "-f", str(conf), *(word for line in lines for word in ("-c", line))]
    printed = subprocess.check_output([*words, "--", *AS_USER, "bash", "-c", script], cwd="/")
    return statistics.median(map(int, printed.split())) / 1e6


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
    for name, script in [("srun true", SRUN), ("an array of 200", ARRAY)]:
        trials = {each: partial(in_cluster, bed, each, script) for each in PLUGINS}
        times = medians(trials, ROUNDS)
        rows = [(f"job_container/{each}", f"{time:.3f}") for each, time in times.items()]
        print_table((f"Slurm: {name}, median of {ROUNDS} clusters", "s"), *rows)
        print_target(times["jobcell_tmpfs"] / times["tmpfs"], 1, "times Slurm's own")
