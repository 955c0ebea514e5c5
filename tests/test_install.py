"""jobcell as a stranger gets it: from a clone, and from the Debian packages."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import docs, vm
from support.cluster import Cluster, what_is_missing
from support.metrics import need
from support.sandbox import SOURCE

# These two are what runs this test and the next.
BUT_NOT_AGAIN = 'make() { case $1 in test | deb) set -- -n $1; esac; command make "$@"; }'


@pytest.mark.slow
def test_a_clone_runs_the_readme_and_installs_a_cell_the_queue_and_the_plugin(node, queue):
    need("git", "mpirun", "scdoc")
    if missing := what_is_missing() or not (SOURCE / ".git").exists() and "a git checkout":
        pytest.skip(f"needs {missing}")
    node.require_limits()
    node.configure("Overcommit=yes")
    clone, prefix = node.work / "clone", node.sandbox.folder / "prefix"
    node.spawn("git", "-c", "safe.directory=*", "clone", "-q", f"file://{SOURCE}", clone).finish()
    shutil.copy(node.programs / "mpi-ring", clone / "solver")
    script = f"{BUT_NOT_AGAIN}\n{docs.script('sh source')}".replace("/opt/jobcell", str(prefix))
    # The optimiser would take most of the time, and has its turn in the build under test.
    settings = {"USER": "nobody", "CFLAGS": "-O0 -g0 -w", "OMPI_MCA_rmaps_base_oversubscribe": "1"}
    build = node.spawn("bash", "-c", script, cwd=clone, env=settings)
    out, err = build.communicate(timeout=900)
    assert build.returncode == 0 and b"token 3" in out, (out[-2000:], err[-2000:])
    assert (clone / "stage/usr/bin/jobcell").exists()
    shutil.rmtree(clone)

    node.env["PATH"] = f"{prefix}/bin:{prefix}/libexec/jobcell/slurm-compat:/usr/bin:/bin"
    assert node.sh("readlink /proc/$PPID/exe").out == f"{prefix}/bin/jobcell\n"
    queue.start()
    assert queue.sh("sbatch -QW --wrap 'echo $JOBCELL_ID'; cat slurm-1.out").out == "1\n"
    assert len(node.json("history")) >= 2
    assert (prefix / "share/man/man5/jobcell.conf.5").read_text().count(".SH") > 5
    with Cluster("both", installed=prefix) as cluster:
        assert cluster.user("srun --shm=8M df --output=size /dev/shm").split()[-1] == "8192"
        cluster.assert_clean()


def repack(package, folder):
    """The same files as a later version."""
    with tempfile.TemporaryDirectory() as files:
        subprocess.run(["dpkg-deb", "-R", package, files], check=True)
        control, version = Path(files, "DEBIAN/control"), package.name.split("_")[1]
        control.write_text(control.read_text().replace(version, f"{version}+later"))
        os.chmod(files, 0o755)
        subprocess.run(["dpkg-deb", "-Znone", "-b", files, folder], check=True)


@pytest.mark.long
@pytest.mark.longest
@pytest.mark.vm
def test_the_packages_are_clean_and_install_upgrade_and_go_under_systemd():
    need("dh", "lintian", "slurmd")
    with tempfile.TemporaryDirectory(prefix="jobcell-test.", dir="/var/tmp") as name:
        folder = Path(name)
        folder.chmod(0o755)
        quick = {**os.environ, "DEB_BUILD_OPTIONS": "noopt", "DEB_CFLAGS_APPEND": "-g0"}
        subprocess.run([SOURCE / "scripts/deb", folder / "build-deb"], env=quick, check=True)
        packages = sorted(folder.glob("build-deb/*.deb"))
        subprocess.run(["lintian", "--fail-on", "error,warning", *packages], check=True)
        (folder / "later").mkdir()
        for package in packages:
            repack(package, folder / "later")
        pages = sorted(docs.PAGES, key=lambda page: page.name != "install.md")
        (folder / "manual").write_text(docs.script("sh package", pages))
        assert vm.boot(f"guest/packages {folder}", "-s").endswith("all is well\n")
