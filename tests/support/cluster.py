"""A real two-node Slurm cluster, in the Slurm bed, and an observer for it."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections import namedtuple
from pathlib import Path

from . import linux
from .sandbox import BUILD, SOURCE

MODES = ["container", "spank", "both"]
# The folder where a Slurm other than the packaged one is installed.
PREFIX = os.environ.get("JOBCELL_TEST_SLURM")
OWN_PLUGINS = Path(f"{PREFIX}/lib/slurm") if PREFIX else None
OWN_PLUGINS = OWN_PLUGINS or next(Path("/usr/lib").glob("*/slurm-wlm"), None)


def read_release():
    """Such as (24, 11, 5), from the headers."""
    header = Path(PREFIX or "/usr", "include/slurm/slurm_version.h")
    found = header.exists() and re.search(r"SLURM_VERSION_NUMBER 0x(\w{6})", header.read_text())
    return tuple(bytes.fromhex(found[1])) if found else (0, 0, 0)


RELEASE = read_release()
FAMILY = "namespace" if RELEASE >= (25, 11) else "job_container"
KEY = "NamespaceType" if RELEASE >= (25, 11) else "JobContainerType"
# Slurm's own plugins, by the mode that stands for each.
STOCK = {"stock": "tmpfs", "linux": "linux"}

# A new slurmctld keeps its first batch job waiting for 3 s, whatever batch_sched_delay says, unless
# the backfill scheduler comes first.
EAGER = "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1"

# A requeued job waits for as long as its credential lasts, which is two minutes by default, and
# then for the scheduler's next round.
QUICK_REQUEUE = ["AuthInfo=cred_expire=5", f"{EAGER},sched_interval=1"]

# An srun that waits for its step is forgotten by a controller that restarts, or that takes a node
# for silent in the second after its drain is lifted. It asks again only after SlurmctldTimeout, a
# minute at least, and up to 9 s more.
QUICK_STEP_RETRY = "SlurmctldTimeout=60"
STEP_RETRY_PATIENCE = linux.PATIENCE + 70

# Points a process's main thread at a mutex that is taken, as happens in the field. For x86-64.
DEADLOCK = """gdb -q -batch -iex 'set auto-solib-add off' -ex 'sharedlibrary libc.so' \\
    -ex 'set $mutex = ((long) $sp - 4096) & ~63' -ex 'set {long[6]} $mutex = {1, 0, 0, 0, 0, 0}' \\
    -ex 'set $sp = $mutex - 136' -ex 'set $rdi = $mutex' -ex 'set $orig_rax = -1' \\
    -ex 'set $pc = pthread_mutex_lock' -p"""

# Scripts that take the controller away from Slurm's commands, and bring it back.
CUT_OFF = "echo SlurmctldPort=1 MessageTimeout=1 >>$BED/slurm.conf"
RECONNECT = "sed -i '$d' $BED/slurm.conf"

# Runs in the bed, and obeys one line at a time.
AGENT = """
import json, subprocess, sys, tempfile
print("up", flush=True)
for line in sys.stdin:
    with tempfile.TemporaryFile("w+", dir="/run", errors="replace") as out:
        words, streams = json.loads(line), dict(stdin=subprocess.DEVNULL, stdout=out, stderr=out)
        status = subprocess.call(words, cwd="/run/bed/work", **streams)
        out.seek(0)
        print(json.dumps([status, out.read()]), flush=True)
"""

# Never asks jobcell, or Slurm but for the queue.
LOOK = """
    squeue -h -o 'slot %i'
    ps -eo stat=,user=,pid=,comm= |
        awk '$1 !~ /Z/ && ($2 == "nobody" || $4 ~ /^(jobcell|slurmstepd|sleep)/) {
            print "process", $3, $4 }'
    awk '$5 ~ /\\/base\\/n.\\/|^\\/run\\/jobcell\\// { print "mount", $5 }' /proc/self/mountinfo
    find /sys/fs/cgroup -type d '(' -name 'job*' -o -name 'uid_*' -o -name 'step_*' \\
        -o -regex '.*scope/s[0-9A-Z]*' ')' \\
        -printf 'cgroup %p\\n'
    find $BASE/*/ $BASE/.jobcell/*/ /run/jobcell/*/ /tmp /dev/shm -mindepth 1 -maxdepth 1 \\
        ! -name .swept -printf 'file %p\\n'
    awk 'NR > 1 { print "segment", $2 }' /proc/sysvipc/shm
    losetup | grep -o "$BASE.*" | sed 's/^/loop /'
"""

Result = namedtuple("Result", "status out")


def what_is_missing():
    if os.geteuid() != 0:
        return "root"
    if not all(map(shutil.which, ["munged", "ip", *([] if PREFIX else ["slurmd", "slurmctld"])])):
        return "Slurm"
    if not (BUILD / f"plugins/{FAMILY}_jobcell_tmpfs.so").exists():
        return "the headers of a Slurm that jobcell knows"
    return None


class Cluster(contextlib.ExitStack):
    """`mode` is one of MODES, or of STOCK. `settings` go in job_container.conf, and `yaml` in
    namespace.yaml; in both, {base} is the base folder. `before` is a script that runs in the
    cluster's folder before it starts. `installed` is a prefix to take jobcell from, instead of the
    build folder. `n1` is more for that node's line in slurm.conf."""

    def __init__(self, mode, *settings, slurm=(), contain=True, **more):
        super().__init__()
        self.mode = mode
        # Where a job has no cell, nobody removes the cgroups that Slurm leaves now and then.
        is_off = any("basepath=none" in setting.lower() for setting in settings)
        self.has_bare_jobs = more.pop("has_bare_jobs", is_off or mode in STOCK)
        self.yaml, self.before = more.pop("yaml", None), more.pop("before", "")
        self.cgroup_conf, installed = more.pop("cgroup_conf", []), more.pop("installed", None)
        self.gres, self.n1 = more.pop("gres", []), more.pop("n1", "")
        assert not more
        self.folder = Path(tempfile.mkdtemp(prefix="jobcell-test.", dir="/var/tmp"))
        self.callback(subprocess.run, ["rm", "-rf", "--one-file-system", self.folder], check=True)
        self.folder.chmod(0o755)
        try:
            self.install(installed)
            self.start(settings, [*slurm, *(["PrologFlags=Contain"] if contain else [])])
        except BaseException:
            self.close()
            raise

    def install(self, installed):
        (self.folder / "base").mkdir()
        if installed:
            self.programs = installed / "bin"
            self.plugins = next(installed.rglob("spank_jobcell.so")).parent
            return
        self.programs, self.plugins = self.folder, self.folder / "plugins"
        self.plugins.mkdir()
        for plugin in BUILD.glob("plugins/*.so"):
            shutil.copy(plugin, self.plugins)
        helpers = [*BUILD.glob("tests/programs/*-ring"), *BUILD.glob("tests/programs/spank-*.so")]
        helpers += BUILD.glob("jobcell-yaml")
        for path in [BUILD / "jobcell", BUILD / "jobcell-metrics", *helpers]:
            shutil.copy(path, self.folder)

    def start(self, settings, lines):
        folder = self.folder
        lines = [f"PluginDir={OWN_PLUGINS}:{self.plugins}", EAGER, *lines]
        if self.mode != "spank":
            lines.append(f"{KEY}={FAMILY}/{STOCK.get(self.mode, 'jobcell_tmpfs')}")
        base = ["AutoBasePath=true", f"BasePath={folder}/base"]
        spank = [f"required {self.plugins}/spank_jobcell.so"] * (self.mode in ("spank", "both"))
        ours = ["SweepInterval=0", f"DataDir={folder}/data"] * (self.mode not in STOCK)
        files = {
            "job_container.conf": [*base, *ours, *settings],
            "plugstack.conf": spank,
            "gres.conf": self.gres,
        }
        if self.yaml:
            files["namespace.yaml"] = [self.yaml]
            del files["job_container.conf"]
        words = [SOURCE / "tests/beds/slurm-bed", *(w for line in lines for w in ("-c", line))]
        words += ["-n", self.n1]
        words += [word for line in self.cgroup_conf for word in ("-g", line)]
        if self.yaml:
            (folder / "jobcell.conf").write_text("".join(f"{line}\n" for line in ours))
            words += ["-j", folder / "jobcell.conf"]
        for name, content in files.items():
            text = "".join(f"{line}\n" for line in content)
            (folder / name).write_text(text.replace("{base}", f"{folder}/base"))
            words += ["-f", folder / name]
        subprocess.run(["bash", "-ec", self.before], cwd=folder, check=True)
        path = [self.programs, *([f"{PREFIX}/bin", f"{PREFIX}/sbin"] if PREFIX else [])]
        environment = {
            "PATH": ":".join(map(str, [*path, "/usr/sbin", "/usr/bin", "/sbin", "/bin"])),
            "BASE": f"{folder}/base",
            "JOBCELL_NODE": "n1",
            "JOBCELL_DATA_DIR": f"{folder}/data",
            "HOME": "/run/bed/work",
        }
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        words += ["--", "/usr/bin/python3", "-c", AGENT]
        self.bed = self.enter_context(subprocess.Popen(words, env=environment, cwd="/", **pipes))
        assert self.bed.stdout.readline() == "up\n", "the bed did not start"

    def root(self, script, status=0, prefix=()):
        """Runs a shell script in the bed. Returns its output and errors together."""
        words = ["timeout", "-k", "5", str(linux.PATIENCE * 2), *prefix, "bash", "-c", script]
        print(json.dumps(words), file=self.bed.stdin, flush=True)
        result = Result(*json.loads(self.bed.stdout.readline()))
        assert status is None or result.status == status, (script, result)
        return result.out

    def user(self, script, status=0):
        prefix = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        # Whether srun has to wait is a matter of milliseconds.
        waiting = r"(?m)^srun: job \d+ (queued|has been).*\n"
        return re.sub(waiting, "", self.root(script, status, prefix))

    def wait(self, script):
        """Until the script prints something, which is returned."""
        return linux.wait_for(lambda: self.root(script, None).strip(), script)

    def submit(self, script, options=""):
        """On n1, unless the options say otherwise. The output goes to ID.out."""
        words = f"--parsable -w n1 -o %j.out --open-mode=append {options}"
        return self.user(f"sbatch {words} --wrap {shlex.quote(script)}").strip()

    def start_job(self, first="", then="", options=""):
        """Returns the id once the job has done `first`. It does `then` after `release`."""
        wait = "until [ -e $SLURM_JOB_ID.go ]; do sleep 0.05; done"
        job = self.submit(f"{first}\ntouch $SLURM_JOB_ID.ready\n{wait}\n{then}", options)
        self.wait(f"ls {job}.ready 2>/dev/null")
        return job

    def release(self, job):
        self.root(f"touch {job}.go")

    def output(self, job):
        """Waits for the job's end."""
        self.wait(f"squeue -h -o %A | grep -qx {job} || echo over")
        return self.root(f"cat {job}.out")

    def stepd(self, job, step):
        return self.wait(f"pgrep -f '^slurmstepd: .{job}.{step}'").split()[0]

    def deadlock(self, job, step):
        """Returns the slurmstepd's PID. Its other threads go on."""
        pid = self.stepd(job, step)
        self.root(f"{DEADLOCK} {pid}")
        self.wait(f"grep '^202 [^ ]* 0x80 0x2 ' /proc/{pid}/syscall")
        return pid

    def sweep_until(self, script):
        """As the timer would. Returns what the script prints."""
        return self.wait(f"jobcell sweep >>$BED/log/sweep.log 2>&1; {script}")

    def small_base(self, size="64M"):
        self.root(f"mount -t tmpfs -o size={size},mode=755 small $BASE")

    def states(self):
        """Of all the jobs that the controller remembers."""
        return dict(map(str.split, self.root("squeue -hr -t all -o '%A %T'").splitlines()))

    def await_states(self):
        try:
            self.wait("squeue -h | grep -q . || echo over")
        except AssertionError as error:
            left = self.root("scontrol show job $(squeue -ho %A | head -n 1); sinfo -R", None)
            raise AssertionError(f"{error}\n{left}\n{self.logs()}") from None
        return self.states()

    def stop_slurmd(self, signal="TERM"):
        pid = self.root("cat $BED/n1.pid").strip()
        self.root(f"kill -{signal} {pid}")
        self.wait(f"ps -o stat= {pid} | grep -qv Z || echo gone")

    def start_slurmd(self):
        self.root("$BED/slurmd n1")
        self.wait("scontrol listpids >/dev/null 2>&1; ss -Hltn sport = 7001")

    def node_state(self):
        return self.root("sinfo -h -n n1 -o '%T %E'").strip()

    def is_in_service(self):
        """Some releases keep the reason of a drain after it has been lifted."""
        return self.node_state().startswith(("idle", "mixed", "completing", "planned"))

    def remains(self):
        return self.root(f"({LOOK}) 2>/dev/null", None).splitlines()

    def leaks(self):
        slurms = re.compile(r"cgroup (?!.*/jobcell)")
        return [leak for leak in self.remains() if not (self.has_bare_jobs and slurms.match(leak))]

    def assert_clean(self):
        with contextlib.suppress(AssertionError):
            linux.wait_for(lambda: not self.leaks())
        leaks = self.leaks()
        assert not leaks, "\n".join(leaks)

    def logs(self):
        logs = "$BED/log/{n?,slurmctld,sweep}.log"
        return self.root(f"tail -n 40 {logs}; tail *.out; sinfo -R; squeue", None)
