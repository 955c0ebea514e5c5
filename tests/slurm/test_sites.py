"""Whatever runs under Slurm's own plugin runs under ours, and prints the same."""

import subprocess
from collections import namedtuple

import pytest

from support.cluster import RELEASE, STOCK

# `cluster` has the arguments of both clusters, and `first` runs in each as root.
Site = namedtuple("Site", "settings cluster first job", defaults=((), {}, "", None))

JOB = """
    srun -N2 sh -c 'id -un; touch /tmp/a /dev/shm/b; ls /tmp /dev/shm | xargs' | sort
    srun sh -c 'stat -c %U /tmp /dev/shm; chmod 700 /tmp'
    sbatch -W -Q -N2 -o out --wrap 'sbcast /bin/sh /tmp/f; srun ls /tmp'; cat out
    sbatch -W -Q -a 1-3 -o 'out-%a' --wrap 'mktemp >/dev/null; ls /tmp | wc -l'; cat out-?
"""
AS_SLURM = dict(slurm=["SlurmUser=daemon"])
CONTAIN_SPANK = "SlurmdParameters=config_overrides,contain_spank"
FETCHING = "env -u SLURM_CONF slurmd -N n1 --conf-server localhost"

# Says what Slurm has told it, for the job to read.
HOOK = """
cat >$BED/hook <<'END'; chmod +x $BED/hook
#!/bin/sh
exec >/run/bed/work/$SLURM_JOB_ID.told
env | grep -E '^SLURM_(JOB_(ID|UID|GID|USER|WORK_DIR|MEM|CPUS|NUM_NODES)|HET_JOB_ID)=' | sort
echo ${SLURM_JOB_SLUID:+sluid}
END
"""
MOUNTS = """
    srun -w n1 sh -c 'for d in /tmp /dev/shm /srv/nobody /mnt; do
        findmnt -no FSTYPE,OPTIONS $d | tail -n 1 |
            grep -Eo "^tmpfs|noexec|noatime| ro|size=[0-9]+k" | xargs
        touch $d/f 2>/dev/null && echo wrote $d; done; true'
    ls /srv/nobody
"""
FOLDERS = """
defaults:
  auto_base_path: true
  base_path: "{base}"
node_confs:
  - nodes: ["n[1,3]"]
    options:
      dir_confs:
        - {path: /tmp, tmpfs: true, options: "noexec,size=8m"}
        - {path: /dev/shm, options: "size=2m"}
        - {path: "/srv/%u", base_path: "{base}-2", options: noatime}
        - {path: /mnt, options: ro}
"""
HOOKS = """
defaults: {auto_base_path: true, base_path: "{base}", clone_ns_script: /run/bed/hook}
"""
PIDS = """
defaults: {auto_base_path: true, base_path: "{base}", clone_ns_flags: [CLONE_NEWPID]}
"""
SEES_PIDS = """
    srun -w n1 sh -c 'test -e /proc/$$/fd && ps -e -o comm= | grep -c "^slurmctld\\|^munged"; true'
"""


def since(*release):
    return pytest.mark.slurm_from(*release)


def with_line(line):
    return dict(slurm=[line])


def site(name, *marks, **fields):
    return pytest.param(Site(**fields), id=name, marks=marks)


SITES = [
    site("plain"),
    site("base of mode 1777", cluster=dict(before="chmod 1777 base")),
    site("base of mode 777", cluster=dict(before="chmod 777 base")),
    site(
        "a user is in the base first",
        cluster=dict(before="chmod 1777 base; install -d -o nobody base/.jobcell"),
    ),
    site("base under SlurmUser's", cluster=dict(before="chown daemon . base", **AS_SLURM)),
    site(
        "SlurmUser's file",
        cluster=dict(before="chown daemon: *.conf; chmod g+w *.conf", **AS_SLURM),
    ),
    site("more folders", since(23, 2), settings=["Dirs=/tmp,/dev/shm,/srv", "Shared=true"]),
    site("nested folders", since(23, 2), settings=["Dirs=/var/lib/dpkg,/var/lib,/tmp,/dev/shm"]),
    site("off on n2", since(23, 11), settings=["NodeName=n2 BasePath=none"], job="srun -N2 id"),
    site("configless", cluster=with_line("SlurmctldParameters=enable_configless"), first=FETCHING),
    site("root's job", first="srun -w n1 touch /tmp/roots; ! ls /tmp/roots"),
    site("heterogeneous", job="srun -w n1 ls /tmp : -w n2 id -un"),
    site("RunInJob", since(24, 5), cluster=dict(slurm=["PrologFlags=RunInJob"], contain=False)),
    site("contain_spank", since(24, 5), cluster=with_line(CONTAIN_SPANK)),
    site("EntireStepInNS", since(24, 11, 1), settings=["EntireStepInNS=true"]),
]

YAML_SITES = [
    site("plain", cluster=dict(yaml=HOOKS), first=HOOK),
    site(
        "hooks",
        since(26, 5),
        cluster=dict(yaml=HOOKS),
        first=HOOK,
        job="srun -w n1 -c2 true; grep -v CPUS 1.told",
    ),
    site("PIDs", cluster=dict(yaml=PIDS), job=SEES_PIDS + JOB),
    site(
        "folders",
        since(26, 5),
        cluster=dict(yaml=FOLDERS),
        first="mount -t tmpfs srv /srv; mkdir /srv/nobody",
        job=MOUNTS,
    ),
]


def output_under(start_cluster, mode, site):
    cluster = start_cluster(mode, *site.settings, **site.cluster, may_leak=mode in STOCK)
    if site.first == FETCHING:
        cluster.stop_slurmd()
    cluster.root(site.first)
    return cluster.user(f"set -e -o pipefail\n{site.job or JOB}")


@pytest.mark.parametrize("site", SITES)
def test_a_site_that_works_with_tmpfs_works_the_same(start_cluster, site):
    expected = output_under(start_cluster, "stock", site)
    assert expected
    for mode in ("container", "both"):
        assert output_under(start_cluster, mode, site) == expected


@since(25, 11)
@pytest.mark.parametrize("site", YAML_SITES)
def test_a_site_that_works_with_namespace_linux_works_the_same(start_cluster, site):
    expected = output_under(start_cluster, "linux", site)
    assert output_under(start_cluster, "both", site) == expected != ""


def test_namespace_yaml_is_honoured(start_cluster):
    cluster = start_cluster("both", yaml=FOLDERS)
    cluster.root("mount -t tmpfs srv /srv; mkdir /srv/nobody")
    assert cluster.user(MOUNTS).splitlines() == [
        *["tmpfs noexec size=8192k", "wrote /tmp", "tmpfs size=2048k", "wrote /dev/shm"],
        *["noatime", "wrote /srv/nobody", "ro"],
    ]
    assert "more than the 2M" in cluster.user("! srun -w n1 --shm=1G true")
    job = cluster.start_job("echo data >/srv/nobody/f")
    assert cluster.root(f"cat $BASE-2/.jobcell/*/{job}@*/srv/nobody/f") == "data\n"
    cluster.release(job)
    cluster.wait("find $BASE-2 -name '*@*' | grep -q . || echo gone")


def test_hooks_get_the_variables_that_namespace_linux_gives(start_cluster):
    cluster = start_cluster("container", yaml=HOOKS)
    cluster.root(HOOK)
    assert cluster.user("srun -w n1 -c2 true; grep = 1.told").split() == [
        *["SLURM_JOB_CPUS=2", "SLURM_JOB_GID=65534", "SLURM_JOB_ID=1", "SLURM_JOB_NUM_NODES=1"],
        *["SLURM_JOB_UID=65534", "SLURM_JOB_USER=nobody", "SLURM_JOB_WORK_DIR=/run/bed/work"],
    ]
    assert RELEASE < (26, 5) or "sluid" in cluster.root("cat 1.told")


def test_a_user_namespace_is_refused_by_name(start_cluster):
    cluster = start_cluster("container", yaml=PIDS.replace("NEWPID", "NEWUSER"), may_leak=True)
    refusal = "line 2: clone_ns_flags: jobcell cannot honour CLONE_NEWUSER"
    assert refusal in cluster.root("jobcell config --slurm", 2)
    said = cluster.root("jobcell doctor --slurm")
    assert refusal in said and "left nothing" in said and "not ready" in said
    assert refusal in cluster.wait("sinfo -h -n n1 -t drain -o %E")


def test_a_user_can_neither_forge_a_hooks_variables_nor_drain_by_a_folder(start_cluster):
    cluster = start_cluster("both", "InitScript=/run/bed/hook", "Dirs=/tmp,/srv/%u/tmp")
    cluster.root(f"{HOOK}mount -t tmpfs -o mode=755 srv /srv; ln -s real /srv/nobody")
    cluster.root("install -d -o nobody /srv/real /srv/real/tmp")
    forged = r"x\n   HetJobId=9 WorkDir=/forged\n   WorkDir=/forged\nJobId=0 y\n Nodes=n1 Mem=77"
    told = cluster.user(f"srun -w n1 -J $'{forged}' touch /srv/nobody/tmp/f; cat 1.told")
    assert "NUM_NODES=1" in told and not any(word in told for word in ("forged", "HET", "MEM"))
    said = cluster.user("rmdir /srv/real/tmp; ln -s /etc /srv/real/tmp; ! srun -w n1 true")
    assert "has a link" in said


@since(24, 11, 1)
@pytest.mark.parametrize("key", ["PrivatePIDs", "EntireStepInNS"])
def test_options_work_with_the_slurmstepd_inside(start_cluster, key):
    cluster = start_cluster("both", f"{key}=yes")
    script = "srun cat /tmp/passwd >/dev/null; ps -e -o comm= >/tmp/r; setsid sleep 600 &"
    options = "-N2 --shm=1M --stage-in=/etc/passwd:/tmp/ --stage-out=/tmp/r:res"
    job = cluster.submit(script, options)
    assert cluster.output(job) == ""
    assert ("munged" in cluster.root("cat res")) == (key != "PrivatePIDs")
    said = cluster.user("srun --stage-out=/tmp/r:/no/such/ sh -c 'echo precious >/tmp/r'", 125)
    cluster.user(f"jobcell fetch {int(job) + 1} back && jobcell destroy {int(job) + 1}")
    assert "is held" in said and cluster.root("cat back/tmp/r") == "precious\n"


@since(24, 5)
@pytest.mark.parametrize("mode", ["spank", "both"])
def test_options_work_under_run_in_job(start_cluster, mode):
    cluster = start_cluster(mode, "Backend=tmpfs", slurm=["PrologFlags=RunInJob"], contain=False)
    size = "df -BM --output=size /tmp | tail -n 1"
    options = "-N2 --scratch=20M --stage-in=/etc/passwd:/tmp/ --stage-out=/tmp/r:res-%N"
    cluster.output(cluster.submit(f"srun sh -c 'ls /tmp/passwd && {size} >/tmp/r'", options))
    assert cluster.user("cat res-n1 res-n2").split() == ["20M", "20M"]
    cluster.user(f"srun --scratch=9M --stage-out=/tmp/r:alone sh -c '{size} >/tmp/r'")
    assert cluster.user("cat alone").split() == ["9M"]
    parts = f"-w n1 --scratch=7M sh -c '{size}' : -w n2 --scratch=8M sh -c '{size}'"
    assert cluster.user(f"srun {parts} | sort").split() == ["7M", "8M"]
    said = cluster.user("srun --stage-out=/tmp/r:/no/such/ touch /tmp/r", 125)
    cluster.user(said.split("`")[3])
    assert "stuck" not in cluster.root("cat $BED/log/n?.log") and "will retry" not in cluster.logs()
    if mode == "both":
        script = "sbcast /etc/passwd /tmp/r; srun true"
        cluster.output(cluster.submit(script, "-N2 --stage-out=/tmp/r:late-%N"))
        cluster.user("cmp late-n2 /etc/passwd")


@pytest.mark.parametrize("mode", ["spank", "both"])
def test_each_part_of_a_heterogeneous_job_has_its_own_options(start_cluster, mode):
    cluster = start_cluster(mode, "Backend=tmpfs", "Scratch=5M")
    steps = "; ".join(f"srun --het-group={part} df -BM --output=size /tmp" for part in (0, 1))
    for first, second, sizes in [
        ("--scratch=20M", "--scratch=100M", ["20M", "100M"]),
        ("--scratch=20M", "", ["20M", "5M"]),
        ("", "--scratch=100M", ["5M", "100M"]),
    ]:
        parts = f"-w n1 {first} : -w n2 {second}"
        for submit in ("sbatch -Q -W -o out {} --wrap '{}'", "salloc -Q {} sh -c '{}' >out"):
            cluster.user(submit.format(parts, steps))
            assert cluster.user("grep -v 1M-b out").split() == sizes


@pytest.mark.parametrize("mode", ["container", "spank"])
def test_commands_find_slurms_name_and_folder_by_themselves(start_cluster, mode):
    cluster = start_cluster(mode, "HungStepAfter=1s")
    job = cluster.start_job()
    timer = f"env -i PATH=/usr/bin {cluster.programs}/jobcell"
    assert f"BasePath={cluster.folder}/base\n" in cluster.root(f"{timer} config")
    assert f"{cluster.folder}/base/n1/{job}@" in cluster.root(f"{timer} list")
    stepd = cluster.stepd(job, "batch")
    cluster.root(f"kill -STOP {stepd}")
    cluster.release(job)
    assert "has hung" in cluster.wait(f"{timer} sweep")
    assert "has hung" in cluster.root(f"{timer} check", 1)
    cluster.root(f"kill -CONT {stepd}")


@pytest.mark.parametrize("mode", ["container", "spank"])
def test_a_node_that_the_controller_names(start_cluster, mode):
    shape = subprocess.check_output(["lscpu", "-p=socket,core"], text=True)
    cpus = [line.split(",") for line in shape.splitlines() if line[0] != "#"]
    sockets, cores = (len(set(column)) for column in zip(*cpus))
    threads = len(cpus) // cores
    size = f"Sockets={sockets} CoresPerSocket={cores // sockets} ThreadsPerCore={threads}"
    future = [f"NodeName=later State=FUTURE Port=6818 {size}", "PartitionName=new Nodes=later"]
    cluster = start_cluster(mode, slurm=future)
    cluster.root("mkdir $BED/spool/{later,other}; unshare -u sh -c 'hostname other; slurmd -F'")
    cluster.wait("sinfo -h -p new -t idle -o %N")
    script = "sbcast /bin/sh /tmp/f; " * (mode == "container") + "touch /tmp/f; ls /tmp"
    job = cluster.user(f"sbatch --parsable -p new -o %j.out --wrap '{script}'").strip()
    assert cluster.output(job) == "f\n"
    assert "# node later" in cluster.root("env -u JOBCELL_NODE jobcell config")


def test_a_task_that_another_plugin_has_given_a_thread_enters_its_cell(start_cluster):
    cluster = start_cluster("spank")
    plugin = f"{cluster.programs}/spank-thread.so"
    cluster.root(f"sed -i '1i required {plugin}' $BED/plugstack.conf; touch /tmp/hosts")
    cluster.stop_slurmd()
    cluster.start_slurmd()
    assert cluster.user("srun -w n1 ls /tmp") == ""
    cluster.root("rm /tmp/hosts")
