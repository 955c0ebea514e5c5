"""Finding GPUs, closing them, and what their makers' software is told."""

import contextlib
import os
import stat
from pathlib import Path

import pytest

from support import linux
from support.callers import USER
from support.gpus import AMD, INTEL, OPEN, Cards
from support.queue import GATE

VARIABLES = "env | grep -E '^(CUDA|ROCR|HIP|ZE)_' | sort"
DISCRETE = dict(vendor=AMD, mem_info_vram_vendor="samsung")


@pytest.fixture
def cards(node):
    return Cards(node)


def given(node, count):
    return node.sh(f"echo $JOBCELL_GPUS; {VARIABLES}", "--gpus", count).out.split()


def test_nvidias_cards_come_before_a_processors_graphics(node, cards):
    cards.add_render_node(128, "0000:00:02.0", vendor=INTEL)
    cards.add_node("nvidiactl", 195, 255)
    for minor in (0, 1):
        cards.add_nvidia(minor)
    assert given(node, 2) == [
        "/dev/nvidia0,/dev/nvidia1",
        "CUDA_DEVICE_ORDER=PCI_BUS_ID",
        "CUDA_VISIBLE_DEVICES=0,1",
    ]


def test_amds_cards_and_partitions_are_found_but_not_a_ryzens_graphics(node, cards):
    cards.add_render_node(128, "0000:10:00.0", vendor=AMD)
    cards.add_render_node(129, "0000:03:00.0", **DISCRETE)
    cards.add_render_node(130, "amdgpu_xcp_0")
    assert given(node, 2) == [
        "/dev/dri/renderD129,/dev/dri/renderD130",
        "HIP_VISIBLE_DEVICES=0,1",
        "ROCR_VISIBLE_DEVICES=0,1",
    ]
    assert "this node has 2" in node.sh("true", "--gpus", 3, status=125).err


def test_intels_mask_counts_cards(node, cards):
    cards.add_render_node(128, "0000:00:02.0", vendor=INTEL)
    cards.add_render_node(129, "0000:29:00.0", vendor=INTEL)
    assert given(node, 1) == [
        "/dev/dri/renderD129",
        "ZE_AFFINITY_MASK=0",
        "ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE",
    ]


@pytest.mark.cgroups
@pytest.mark.callers(["root", "root-v1", "root-v2"])
def test_a_gpu_that_the_pool_leaves_out_is_closed_too(node, cards):
    cards.add_render_node(128, "0000:00:02.0", vendor=INTEL)
    for minor in range(4):
        cards.add_nvidia(minor)
    node.configure("Devices=/dev/nvidia[1-3]")
    assert node.sh(OPEN, "--gpus", 1).out == "/dev/nvidia1\n"
    assert node.sh(OPEN, "--user", USER).out == "\n"


def under_rules(node, *rules):
    """The words before a command that runs in a v1 cgroup which allows only that."""
    if "devices" not in node.sandbox.cgroups:
        pytest.skip("needs the v1 devices controller")
    parent = node.sandbox.cgroups["devices"] / "strict"
    parent.mkdir()
    node.observer.before = node.observer.look()
    (parent / "devices.deny").write_text("a")
    for rule in rules:
        (parent / "devices.allow").write_text(rule)
    return ["sh", "-c", f'echo 0 >{parent}/tasks && exec "$@"', "sh", *node.prefix]


@pytest.mark.callers(["root", "root-v1"])
def test_the_fence_holds_under_a_v1_parent_that_allows_a_whole_driver(node, cards):
    cards.add_node("nvidiactl", 195, 255)
    for minor in range(3):
        cards.add_nvidia(minor)
    prefix = under_rules(node, "c 1:* rwm", "c 195:* rwm")
    job = node.sh(f"{OPEN}; test -w /dev/nvidiactl", "--gpus", 1, prefix=prefix)
    assert job.out == "/dev/nvidia0\n"


@pytest.mark.callers(["root-v1"])
def test_a_fence_that_does_not_hold_is_refused(node, queue, cards):
    for minor in range(2):
        cards.add_nvidia(minor)
    node.prefix = under_rules(node, "c *:* rwm", "b *:* rwm")
    assert "/dev/nvidia1 stays open" in node.sh("true", "--gpus", 1, status=125).err
    assert "NO  --gpus" in node.jobcell("doctor", "--only", "gpus").out
    queue.start()
    assert "stays open" in node.jobcell("submit", "--gpus", 1, "true", status=1).err
    node.configure("UnenforcedGpus=yes")
    queue.sh("sbatch -H -G 1 --wrap 'test $CUDA_VISIBLE_DEVICES = 0'")
    node.configure()
    queue.sh("scontrol release 1")
    queue.await_state(1, "no job can be kept to its GPUs: see `jobcell doctor`", "why")
    node.configure("UnenforcedGpus=yes")
    queue.wait(1)


@pytest.mark.cgroups
@pytest.mark.callers(["root-v2"])
def test_what_a_v2_parents_program_closes_stays_closed(node):
    _, second = node.add_gpus()
    parent = node.sandbox.cgroups[""] / "strict"
    parent.mkdir()
    node.observer.before = node.observer.look()
    # The first GPU, and /dev/zero.
    node.spawn("close-devices", parent, 7, 5).finish()
    prefix = ["sh", "-c", f'echo 0 >{parent}/cgroup.procs && exec "$@"', "sh"]
    look = "for device in $POOL /dev/zero; do test -r $device && echo $device; done; true"
    assert node.sh(look, "--gpus", 1, prefix=prefix).out == f"{second}\n"


def test_gpus_whose_nodes_come_late_are_closed_and_then_counted(node, queue, cards):
    cards.add_nvidia(0, with_node=False)
    queue.start("--cpus", 2)
    assert "the queue has 0" in node.jobcell("submit", "--gpus", 1, "true", status=1).err
    queue.await_up(queue.gated(then=OPEN))
    cards.add_node("nvidia0", 195, 0)
    queue.let_go(1)
    queue.wait(1, queue.submit(OPEN, "--gpus", 1))
    assert (queue.logs(1), queue.logs(2)) == ("\n", "/dev/nvidia0\n")


def test_gpus_whose_driver_comes_late_are_counted_and_fenced(node, queue, cards):
    queue.start("--cpus", 2)
    for minor in (0, 1):
        cards.add_nvidia(minor)
    queue.wait(queue.submit(OPEN), queue.submit(OPEN, "--gpus", 1))
    assert (queue.logs(1), queue.logs(2)) == ("\n", "/dev/nvidia0\n")


def test_a_job_gets_the_type_that_it_asks_for(node, queue, cards):
    for minor, model in enumerate(["NVIDIA A100-SXM4-40GB", "NVIDIA A10", "Tesla V100"]):
        cards.add_nvidia(minor, model)
    node.configure("GpuType=old:/dev/nvidia2")
    queue.start("--cpus", 4)
    assert queue.sh("sinfo -ho %G").out.split(",") == [
        "gpu:nvidia_a10:1",
        "gpu:nvidia_a100_sxm4_40gb:1",
        "gpu:old:1\n",
    ]
    queue.await_up(queue.gated("--gpus", 1, "--gpu-type", "A10", then=OPEN))
    queue.sh(f"sbatch --gres=gpu:a10:1 --wrap '{OPEN}'; sbatch -W -G old:1 --wrap '{OPEN}'")
    assert "too few GPUs of its type" in queue.jobs()[2]["why"]
    queue.let_go(1)
    queue.wait()
    assert [queue.logs(id) for id in (1, 2, 3)] == [f"/dev/nvidia{n}\n" for n in (1, 1, 2)]
    for gres in ("gpu:h100:1", "gpu:a100:2"):
        assert " has nvidia_a100" in queue.sh(f"sbatch --gres={gres} --wrap true", 1).err


def test_a_step_gets_the_type_that_it_asks_for(node, queue, cards):
    for minor, model in enumerate(["NVIDIA A10", "Tesla V100", "NVIDIA A10"]):
        cards.add_nvidia(minor, model)
    queue.start("--cpus", 4)
    show = node.script("show", f"mkdir $1 || exit; {OPEN}; sleep 0.3; rmdir $1")
    step = "srun -n1 --exact --gres=gpu"
    script = f"""
        {step}:v100:1 {show} v & {step}:v100:1 {show} v; wait
        {step}:a10:2 {show} a
        {step}:v100:2 true; {step}:h100:1 true
    """
    queue.sh('sbatch -W -n3 -G3 -o out --wrap "$S"', None, env={"S": script})
    lines = (node.work / "out").read_text().splitlines()
    assert [line for line in lines if not line.startswith("srun:")] == [
        "/dev/nvidia1",
        "/dev/nvidia1",
        "/dev/nvidia0 /dev/nvidia2",
    ]
    assert sum("Invalid generic resource" in line for line in lines) == 2


def test_an_exclusive_job_gets_all_gpus_of_its_type(node, queue, cards):
    for minor, model in enumerate(["NVIDIA A10", "Tesla V100", "NVIDIA A10"]):
        cards.add_nvidia(minor, model)
    queue.start()
    queue.sh(f"sbatch -W --exclusive --gres=gpu:a10:1 --wrap '{OPEN}'")
    assert queue.logs(1) == "/dev/nvidia0 /dev/nvidia2\n"


def test_status_names_each_gpu_by_its_device(node, queue, cards):
    for minor in range(3):
        cards.add_nvidia(minor)
    node.configure("Devices=/dev/nvidia[12]")
    queue.start()
    rows = [line.split() for line in node.jobcell("status").out.splitlines()]
    assert [row[:2] for row in rows if row[-1:] == ["free"]] == [["0", "nvidia1"], ["1", "nvidia2"]]


def test_where_no_type_is_known_any_will_do_with_a_warning(node, queue):
    node.add_gpus()
    queue.start()
    assert "any will do for 'a100'" in queue.sh("sbatch -W -G a100:1 --wrap true").err


def open_gpu(node, path):
    shell = node.spawn("sh", "-c", f"exec 3<{path}; echo ready; read line")
    shell.expect("ready")
    return shell


def test_a_gpu_that_an_outsider_has_open_is_passed_over_and_shown(node, queue):
    first, second = node.add_gpus()
    queue.start("--cpus", 4)
    shell = open_gpu(node, first)
    queue.await_up(queue.gated("--gpus", 1, then="echo $JOBCELL_GPUS"))
    queue.submit("echo $JOBCELL_GPUS", "--gpus", 1)
    assert f"outside the queue: sh of root (pid {shell.pid})" in node.jobcell("status").out
    assert "in use outside the queue" in queue.jobs()[2]["why"]
    shell.release()
    queue.wait(2)
    queue.let_go(1)
    queue.wait(1)
    assert (queue.logs(1), queue.logs(2)) == (f"{second}\n", f"{first}\n")


@contextlib.contextmanager
def traced(node, queue, path, fault):
    """The daemon's calls on that path get the fault."""
    words = ["-o", "/dev/null", "-P", path, "-e", f"inject={fault}"]
    tracer = node.spawn("strace", *words, "-p", queue.daemon.pid)
    status = Path(f"/proc/{queue.daemon.pid}/status")
    linux.wait_for(lambda: "TracerPid:\t0" not in status.read_text(), "strace")
    try:
        yield
    finally:
        tracer.terminate()
        tracer.finish(None)


@contextlib.contextmanager
def slow_search(node, queue, seconds):
    """The daemon takes so long over the open files of one process."""
    bystander = open_gpu(node, "/dev/null")
    delay = f"readlink,readlinkat:delay_enter={int(seconds * 1e6)}"
    with traced(node, queue, f"/proc/{bystander.pid}/fd/3", delay):
        yield
    bystander.release()


@pytest.mark.parametrize("seconds, has_searched", [(0.5, True), (1.1, False)])
def test_a_slow_search_misses_no_outsider(node, queue, seconds, has_searched):
    first, second = node.add_gpus()
    queue.start("--cpus", 4)
    with slow_search(node, queue, seconds):
        if has_searched:
            node.jobcell("status")
        shell = open_gpu(node, first)
        queue.wait(queue.submit("echo $JOBCELL_GPUS", "--gpus", 1))
    shell.release()
    assert queue.logs(1) == f"{second}\n"


def test_a_job_with_no_gpu_does_not_wait_for_a_search(node, queue):
    node.add_gpus()
    queue.start("--cpus", 4)
    node.jobcell("drain", "so that both are ready at once")
    queue.submit("true", "--gpus", 1)
    queue.submit("true")
    with slow_search(node, queue, 0.5):
        node.jobcell("resume")
        queue.wait(1, 2)
    assert queue.order_of_starts() == [2, 1]


def test_no_job_is_preempted_for_a_gpu_that_an_outsider_has_too(node, queue):
    _, second = node.add_gpus()
    queue.start("--cpus", 4)
    for _ in range(2):
        queue.await_up(queue.gated("--gpus", 1, "--preemptible"))
    shell = open_gpu(node, second)
    queue.await_up(queue.gated("--gpus", 1))
    queue.submit("true", "--gpus", 1)
    queue.wait(queue.submit("true"))
    assert queue.states("restarts") == {1: 1, 2: 0, 3: 0, 4: 0, 5: 0}
    assert queue.states()[2] == "RUNNING"
    shell.release()
    queue.wait(4)
    queue.let_go(1, 2, 3)
    queue.wait(1, 2, 3)


@pytest.mark.callers(["user", "user-no-namespaces"])
def test_a_jobs_container_is_no_outsider(node, queue, caller):
    first, _ = node.add_gpus()
    queue.start("--cpus", 4)
    container = "env -i" + " unshare --user --pid --fork" * (caller == "user")
    script = f"[ -e 1.up ] || {container} sh -c 'exec 3<{first}; touch 1.up; sleep 600'"
    queue.await_up(queue.submit(script, "--gpus", 2, "--preemptible"))
    queue.wait(queue.submit("true", "--gpus", 2))
    queue.wait(1)


def test_a_search_that_fails_gives_out_no_gpu(node, queue):
    first, second = node.add_gpus()
    queue.start("--cpus", 4)
    shell = open_gpu(node, first)
    with traced(node, queue, "/proc", "openat:error=ENFILE"):
        queue.submit("echo $JOBCELL_GPUS", "--gpus", 1)
        queue.wait(queue.submit("true"))
        assert queue.states()[1] == "PENDING"
        assert "the search for its users fails" in node.jobcell("status").out
    queue.wait(1)
    shell.release()
    assert queue.logs(1) == f"{second}\n" and "can be looked for" in queue.stop()


def test_a_container_that_has_a_gpu_under_anothers_name_keeps_the_right_one(node, queue):
    first, second = node.add_gpus()
    queue.start("--cpus", 4)
    script = f"mount --bind {second} {first}; exec 3<{first}; echo ready; read line"
    container = node.spawn("unshare", "--mount", "sh", "-c", script)
    container.expect("ready")
    queue.wait(queue.submit("echo $JOBCELL_GPUS", "--gpus", 1))
    container.release()
    assert queue.logs(1) == f"{first}\n"


def test_an_outsider_on_a_jobs_gpu_is_shown_and_the_job_itself_is_not(node, queue):
    first, _ = node.add_gpus()
    queue.start("--cpus", 4)
    queue.await_up(queue.submit(f"exec 3<{first}; {GATE}", "--gpus", 1))
    shell = open_gpu(node, first)
    shown = f"and outside the queue: sh of root (pid {shell.pid})"
    linux.wait_for(lambda: shown in node.jobcell("status").out)
    shell.release()
    queue.let_go(1)
    queue.wait(1)


def test_a_login_of_a_moment_costs_a_promised_job_nothing(node, queue):
    _, second = node.add_gpus()
    queue.start("--cpus", 4)
    queue.await_up(queue.gated("--gpus", 1, "--time", "1h"))
    queue.submit("true", "--gpus", 2)
    queue.submit("true", "--gpus", 1, "--time", "3d")
    assert "kept for job 2" in queue.jobs()[3]["why"]
    shell = open_gpu(node, second)
    queue.let_go(1)
    queue.wait(1)
    linux.wait_for(lambda: "outside the queue" in (queue.jobs()[2]["why"] or ""))
    queue.wait(queue.submit("true", "--gpus", 1, "--time", "10m"))
    shell.release()
    queue.wait(2, 3)
    assert queue.order_of_starts() == [1, 4, 2, 3]


def test_a_job_that_waits_for_an_outsider_keeps_no_gpu_idle(node, queue):
    first, _ = node.add_gpus()
    queue.start("--cpus", 4)
    shell = open_gpu(node, first)
    queue.submit("true", "--gpus", 2)
    queue.wait(queue.submit("true", "--gpus", 1))
    shell.release()
    queue.wait(1)


def test_a_program_that_only_watches_takes_no_gpu(node, queue):
    node.settings.append("GpuWatchers=lookout")
    first, _ = node.add_gpus()
    queue.start()
    watcher = node.spawn(node.script("lookout", f"exec 3<{first}; echo up; read a"))
    watcher.expect("up")
    queue.wait(queue.submit("true", "--gpus", 2))
    watcher.release()


@pytest.mark.callers(["user"])
@pytest.mark.parametrize("maker", ["nvidia", "amd"])
def test_a_personal_queue_names_gpus_by_their_makers_numbers(node, queue, cards, maker):
    for minor in range(3):
        if maker == "nvidia":
            cards.add_nvidia(minor, bus=9 - minor)
        else:
            cards.add_render_node(128 + minor, f"0000:0{minor}:00.0", **DISCRETE)
    node.configure("Devices=/dev/nvidia0,/dev/dri/renderD130")
    queue.start()
    queue.sh(f'sbatch -W -G 1 --wrap "{VARIABLES}; srun {VARIABLES}"')
    told = {
        "nvidia": ["CUDA_DEVICE_ORDER=PCI_BUS_ID", "CUDA_VISIBLE_DEVICES=2"],
        "amd": ["HIP_VISIBLE_DEVICES=0", "ROCR_VISIBLE_DEVICES=2"],
    }
    assert queue.logs(1).split() == 2 * told[maker]


def add_watched_gpus(node, *minors):
    """Those that the stand-in for NVIDIA's library knows."""
    for minor in minors:
        os.mknod(node.sandbox.folder / f"nv{minor}", stat.S_IFCHR | 0o600, os.makedev(195, minor))
    node.settings += [f"Devices={node.sandbox.folder}/nv*", "SampleInterval=100ms"]
    node.configure()
    node.env["LD_LIBRARY_PATH"] = str(node.programs)


def test_an_idle_gpu_is_pointed_out(node):
    add_watched_gpus(node, 201, 203)
    job = node.start_job("--gpus", 2, "--summary", "--sample", "100ms")
    assert "20% 1 idle" in node.jobcell("top", "--interval", "100ms").out
    linux.wait_for(lambda: "1 of 2 stayed idle" in node.jobcell("report", "job").out)
    said = job.release().err
    assert "1 of 2, 20% busy on average, with 2G; 1 stayed idle" in said and "--gpus 1" in said


def test_the_collector_lets_go_of_the_driver_when_no_gpu_job_runs(node):
    def has_driver_open():
        return "/dev/zero" in node.spawn("ls", "-l", f"/proc/{collector.pid}/fd").finish(None).out

    add_watched_gpus(node, 201)
    collector = node.start_collector()
    job = node.start_job("--gpus", 1)
    linux.wait_for(has_driver_open)
    job.release()
    linux.wait_for(lambda: not has_driver_open())
    collector.terminate()
    collector.finish()
