"""The seed of the crash-point sample and the storms: each commit tries other cases."""

import os
import shutil
import subprocess

from .sandbox import SOURCE


def of_the_commit():
    """1 outside a git checkout."""
    if not shutil.which("git"):
        return 1
    words = ["git", "-C", SOURCE, "rev-parse", "--verify", "--quiet", "HEAD"]
    commit = subprocess.run(words, capture_output=True, text=True).stdout
    return int(commit[:7] or "1", 16)


SEED = int(os.environ.get("JOBCELL_TEST_SEED") or of_the_commit())
