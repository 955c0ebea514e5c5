"""The released programs: built from git history, installed, and replaced by today's."""

import os
import shutil
import subprocess
from pathlib import Path

from support.sandbox import SOURCE

COMMIT = "6657447d1629963e536685089aaeecbd64db69ba"
# The cheapest build that has every program and plugin.
OPTIONS = ["--buildtype=plain", "-Dtests=disabled", "-Dman=disabled", "-Dinflux=disabled"]
# The checkout may be another user's.
GIT = ["git", "-c", f"safe.directory={SOURCE}", "-C", SOURCE]


def is_in_history():
    words = [*GIT, "cat-file", "-e", f"{COMMIT}^{{commit}}"]
    return bool(shutil.which("git")) and not subprocess.run(words, capture_output=True).returncode


def build(folder):
    """Returns the build folder. A second call for the same folder compiles nothing."""
    if not (folder / "build/build.ninja").exists():
        archive = subprocess.check_output([*GIT, "archive", COMMIT])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        subprocess.run(["meson", "setup", "build", *OPTIONS], cwd=folder, check=True)
    subprocess.run(["ninja", "-C", folder / "build"], check=True)
    return folder / "build"


def install(build, prefix, plugins=True):
    """As a package manager does: each file is renamed over the one that processes still run."""
    files = [*filter(Path.is_file, build.glob("jobcell*")), *build.glob("slurm-compat/*")]
    if plugins:
        files += build.glob("plugins/*.so")
    for folder in (prefix, prefix / "bin", prefix / "bin/plugins", prefix / "bin/slurm-compat"):
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)
    for path in files:
        new = Path(shutil.copy(path, prefix / "new", follow_symlinks=False))
        if not new.is_symlink():
            new.chmod(0o755)
        os.replace(new, prefix / "bin" / path.relative_to(build))
    return prefix / "bin"
