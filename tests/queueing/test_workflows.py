"""Programs that were written for Slurm, unmodified, each with a failure and a cancellation."""

import os
import shutil

import pytest

from support import linux

CLIENTS = os.environ.get("JOBCELL_TEST_CLIENTS", "/var/cache/jobcell-clients")

SUBMITIT = """
import os, pathlib, time, submitit

def square(x):
    if x == 3:
        raise ValueError("three")
    return x * x, os.environ["JOBCELL_ID"] == submitit.JobEnvironment().raw_job_id

def linger():
    pathlib.Path("up").touch()
    time.sleep(600)

executor = submitit.AutoExecutor("logs", cluster="slurm")
executor.update_parameters(timeout_min=5, mem_gb=1, slurm_array_parallelism=2)
endless = executor.submit(linger)
jobs = executor.map_array(square, range(1, 4))
print([job.result() for job in jobs[:2]], "three" in str(jobs[2].exception()))
while not os.path.exists("up"):
    time.sleep(0.05)
endless.cancel()
while not endless.done(force_check=True):
    time.sleep(0.05)
print(endless.state)
"""

DASK = """
import os, time
from dask_jobqueue import SLURMCluster
from distributed import Client

with SLURMCluster(cores=1, memory="1GB", walltime="00:05:00", log_directory="logs", nanny=False,
                  scheduler_options=dict(host="127.0.0.1", dashboard_address=None)) as cluster:
    cluster.scale(jobs=2)
    with Client(cluster) as client:
        client.wait_for_workers(2)
        print(client.submit(sum, client.map(pow, range(10), [2] * 10)).result())
        print(sorted(client.run(lambda: os.environ["JOBCELL_ID"]).values()))
        print(type(client.submit(divmod, 1, 0).exception()).__name__)
        doomed = client.submit(time.sleep, 600)
        doomed.cancel()
"""

PARSL = """
import parsl
from parsl.executors import HighThroughputExecutor
from parsl.launchers import SrunLauncher
from parsl.providers import SlurmProvider

@parsl.python_app
def square(x):
    import os
    return x * x, os.environ["JOBCELL_ID"], os.environ["SLURM_STEP_ID"]

@parsl.bash_app
def broken():
    return "exit 3"

provider = SlurmProvider(launcher=SrunLauncher(), exclusive=False, cores_per_node=2, max_blocks=1)
executor = HighThroughputExecutor(provider=provider, address="127.0.0.1", max_workers_per_node=1)
with parsl.load(parsl.Config(executors=[executor], usage_tracking=0)):
    print([result.result() for result in map(square, [2, 3])], broken().exception().exitcode)
    print([status.state.name for status in provider.status(list(provider.resources))])
"""

TOIL = """
import os, sys
from toil.common import Toil
from toil.exceptions import FailedJobsException
from toil.job import Job

SMALL = dict(cores=1, memory="500M", disk="1M")

def square(job, x):
    return x * x, os.environ["JOBCELL_ID"]

def root(job):
    return [job.addChildJobFn(square, x, **SMALL).rv() for x in (2, 3)]

def broken(job):
    os._exit(3)

def run(function):
    words = "--batchSystem=slurm --statePollingWait=1 --retryCount=0 --clean=always"
    options = Job.Runner.getDefaultArgumentParser().parse_args(["store", *words.split()])
    options.batch_logs_dir = os.getcwd()
    with Toil(options) as toil:
        return toil.start(Job.wrapJobFn(function, **SMALL))

if __name__ == "__main__":
    results = run(root)
    print([square for square, _ in results], sorted(id for _, id in results))
    try:
        run(broken)
    except FailedJobsException:
        print("failed")
"""

SNAKEFILE = """
localrules: total
rule total:
    input: "a.part"
    output: "total"
    shell: "cat {input} >{output}"
rule part:
    output: "{name}.part"
    shell: "echo {wildcards.name} $TMPDIR >{output}"
rule broken:
    output: "never"
    shell: "exit 1"
rule endless:
    output: "never-either"
    shell: "echo $SLURM_JOB_ID >id; mv id up; sleep 600"
"""


@pytest.fixture
def python(node, queue):
    if not os.path.exists(f"{CLIENTS}/bin/dask"):
        pytest.skip("needs submitit and dask-jobqueue, which scripts/clients installs")
    node.configure("UnenforcedMemory=yes")
    queue.start("--cpus", 4)
    node.env["TMPDIR"] = str(node.work)
    return lambda script: node.spawn(f"{CLIENTS}/bin/python", "-c", script).finish().out


@pytest.fixture
def on_path(node):
    """Parsl and Toil start their own programs by name."""
    if not os.path.exists(f"{CLIENTS}/bin/toil"):
        pytest.skip("needs Parsl and Toil, which scripts/clients installs")
    node.env["PATH"] = f"{CLIENTS}/bin:{node.env['PATH']}"
    node.env["HOME"] = str(node.work)


def test_submitit(queue, python):
    assert python(SUBMITIT) == "[(1, True), (4, True)] True\nCANCELLED\n"
    queue.wait(status=1)
    assert list(queue.states().values()) == ["CANCELLED", "COMPLETED", "COMPLETED", "FAILED"]


def test_dask_jobqueue(queue, python):
    assert python(DASK) == "285\n['1', '2']\nZeroDivisionError\n"
    queue.wait(status=None)
    assert set(queue.states().values()) <= {"CANCELLED", "COMPLETED"}


@pytest.mark.long
@pytest.mark.slow
def test_parsl_with_its_srun_launcher(queue, on_path, python):
    assert python(PARSL) == "[(4, '1', '0'), (9, '1', '0')] 3\n['RUNNING']\n"
    queue.wait(status=None)
    assert queue.states() == {1: "CANCELLED"}


@pytest.mark.long
@pytest.mark.slow
def test_toil(node, queue, on_path, python):
    (node.work / "workflow.py").write_text(TOIL)
    assert queue.sh("python workflow.py").out == "[4, 9] ['2', '3']\nfailed\n"
    queue.wait(status=1)
    assert list(queue.states().values()) == ["COMPLETED"] * 3 + ["FAILED"]


@pytest.mark.long
@pytest.mark.slow
def test_snakemake(node, queue):
    """It asks about three jobs in 100 s at most, whatever its options say."""
    if not shutil.which("snakemake"):
        pytest.skip("needs Snakemake")
    node.configure("UnenforcedMemory=yes")
    node.env["USER"] = "root"
    queue.start("--cpus", 4)
    (node.work / "Snakefile").write_text(SNAKEFILE)
    command = ["snakemake", "--slurm", "--jobs", 4, "--keep-going", "--nolock", "--latency-wait", 1]
    workflow = node.spawn(*command, "total", "never", "never-either")
    linux.wait_for((node.work / "up").exists)
    queue.sh("scancel $(cat up)")
    said = workflow.finish(1).err
    assert "SLURM status is: 'FAILED'" in said and "SLURM status is: 'CANCELLED'" in said
    assert (node.work / "total").read_text() == "a /tmp\n"
    queue.wait(status=1)
    assert sorted(queue.states().values()) == ["CANCELLED", "COMPLETED", "FAILED"]
