"""The programs that have to reach into a job's cell."""

from pathlib import Path

import pytest

from support import linux
from support.cluster import OWN_PLUGINS, PREFIX
from support.kerberos import KDC

each_plugin = pytest.mark.parametrize("mode", ["container", "spank"])

needs_pmix = pytest.mark.skipif(
    not (OWN_PLUGINS and any(OWN_PLUGINS.glob("mpi_pmix*"))), reason="needs Slurm's PMIx plugin"
)

OPEN_MPI = "OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo"

# sshd's part of a login, with the real module.
LOGIN = """
import ctypes, os
pam, handle = ctypes.CDLL("libpam.so.0", ctypes.RTLD_GLOBAL), ctypes.c_void_p()
conversation = (ctypes.c_void_p * 2)(ctypes.cast(ctypes.CDLL(None).getpid, ctypes.c_void_p))
assert pam.pam_start_confdir(b"sshd", b"nobody", conversation, b"pam", ctypes.byref(handle)) == 0
assert pam.pam_set_item(handle, 4, b"127.0.0.1") == 0
assert pam.pam_acct_mgmt(handle, 0x8000) == 0
print(*os.listdir("/tmp"))
"""


@needs_pmix
@each_plugin
def test_open_mpi_runs_through_pmix_on_two_nodes(start_cluster, mode):
    cluster = start_cluster(mode, slurm=["TmpFS=/run/bed/tmp-%n"])
    assert "token 10" in cluster.user(f"{OPEN_MPI} srun -N2 -n4 --mpi=pmix mpi-ring </dev/null")


@needs_pmix
@each_plugin
def test_with_pmix_in_the_hosts_tmp_open_mpi_fares_as_under_slurms_plugin(start_cluster, mode):
    job = "srun -N1 -n2 --mpi=pmix mpi-ring"
    ours = start_cluster(mode).user(job, None)
    slurms = start_cluster("stock").user(job, None)
    assert ("token 3" in ours) == ("token 3" in slurms)


@needs_pmix
@pytest.mark.slurm_from(24, 11, 1)
def test_with_the_slurmstepd_inside_pmix_may_have_its_folder_in_tmp(start_cluster):
    cluster = start_cluster("container", "EntireStepInNS=yes")
    assert "token 3" in cluster.user("srun -N1 -n2 --mpi=pmix mpi-ring")


@each_plugin
def test_a_pmi2_client_runs_on_two_nodes(start_cluster, mode):
    said = start_cluster(mode).user("srun -N2 -n3 --mpi=pmi2 pmi2-ring")
    assert sorted(said.splitlines()) == ["0 hears from 1", "1 hears from 2", "2 hears from 0"]


@pytest.mark.parametrize("mode", ["container", "both"])
def test_the_x11_authority_file_is_in_the_cell(start_cluster, mode):
    cluster = start_cluster(mode, slurm=["PrologFlags=X11"], contain=False)
    cookie = "0123456789abcdef" * 2
    display = "export DISPLAY=localhost:10 XAUTHORITY=$PWD/authority; touch authority"
    job = "srun -w n1 --x11 sh -c 'echo $XAUTHORITY; xauth list'"
    said = cluster.user(f"{display}; xauth add $DISPLAY . {cookie}; {job}")
    assert said.startswith("/tmp/.Xauthority-") and cookie in said
    # Slurm reserves the name on the host before it enters the cell, and forgets that file.
    cluster.root(f"[ ! -s {said.split()[0]} ] && rm -f {said.split()[0]}")


@each_plugin
def test_a_kerberos_cache_is_passed_through(start_cluster, mode):
    cluster = start_cluster(mode, "PassThrough=/tmp/krb5cc_%U*")
    cluster.root(KDC)
    login = "export KRB5_CONFIG=$PWD/krb5.conf; echo word | kinit >/dev/null; touch /tmp/other"
    said = cluster.user(f"{login}; srun -w n1 sh -c 'ls /tmp; klist'; kdestroy; rm /tmp/other")
    assert said.startswith("krb5cc_65534\nTicket") and "krbtgt/TEST@TEST" in said


@pytest.mark.parametrize("mode", ["container", "both"])
def test_sbcast_lands_in_the_cell_on_each_node(start_cluster, mode):
    cluster = start_cluster(mode)
    job = cluster.submit("sbcast /bin/bash /tmp/f; srun cmp /bin/bash /tmp/f && echo same", "-N2")
    assert cluster.output(job) == "same\n"


def test_row_9_a_cancelled_sbcast_does_not_keep_the_volume(start_cluster):
    cluster = start_cluster("both")
    cluster.user("truncate -s 1G big")
    job = cluster.submit("sbcast --size=1k big /tmp/big", "--scratch=2G")
    cluster.wait("ls -l /proc/$(cat $BED/n1.pid)/fd | grep /big")
    assert "broadcast" in cluster.root("jobcell doctor --slurm", 1)
    cluster.root(f"scancel {job}")


def test_without_sbcast_srun_can_put_a_file_in_each_cell(start_cluster):
    cluster = start_cluster("spank")
    send = "srun --ntasks-per-node=1 sh -c 'cat >/tmp/f' </bin/bash"
    job = cluster.submit(f"{send}; srun cmp /bin/bash /tmp/f && echo same", "-N2")
    assert cluster.output(job) == "same\n"


def test_an_adopted_login_sees_the_cell(start_cluster):
    modules = list(Path(PREFIX or "/usr").glob("lib/**/security/pam_slurm_adopt.so"))
    if not modules:
        pytest.skip("needs pam_slurm_adopt")
    cluster = start_cluster("container")
    cluster.root(f"mkdir pam; echo account required {modules[0]} nodename=n1 >pam/sshd")
    login = f"/usr/bin/python3 - <<'END'{LOGIN}END"
    idle = cluster.user("salloc -w n1 --no-shell 2>&1 | grep -o '[0-9]\\+$'").split()[0]
    cluster.stepd(idle, "extern")
    cluster.root("touch /tmp/hosts")
    assert linux.wait_for(lambda: cluster.root(login, None) == "\n")
    cluster.user(f"srun --jobid {idle} touch /tmp/mine")
    assert cluster.root(login) == "mine\n"
    cluster.root(f"scancel {idle}; rm /tmp/hosts")
