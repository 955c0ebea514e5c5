"""scripts/layers, on copies of the source that each break one rule."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def check(tree):
    return subprocess.run([ROOT / "scripts/layers", tree], capture_output=True, text=True)


def test_the_source_keeps_the_rules():
    result = check(ROOT)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    "file, line, complaint",
    [
        ("src/linux/x.c", '#include "record/cell.h"', "src/linux may include only"),
        ("src/cell/steps/x.c", '#include "cell/life.h"', "src/cell/steps may include only"),
        ("src/metrics/x.c", '#include "slurm/job.h"', "src/metrics may include only"),
        ("src/metrics/main.c", '#include "cli/commands.h"', "another program"),
        ("src/cell/extra/x.c", "", "no place"),
        ("plugins/x.c", '#include "cell/life.h"', "the plugins may include only"),
        ("src/resource/x.c", "bool for_slurm;", "knows of Slurm"),
        ("src/cell/x.c", "bool queued;", "knows of Slurm or of the queue"),
        ("src/queue/daemon/x.c", 'run("SELECT id FROM jobs");', "speaks to SQLite"),
        ("src/queue/policy/x.c", '#include "queue/store/jobs.h"', "queue/policy may include only"),
        ("src/queue/policy/x.c", "now = clock_calendar();", "policy is pure"),
    ],
)
def test_a_broken_rule_is_named(tmp_path, file, line, complaint):
    for folder in "src", "plugins":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text(line + "\n")
    result = check(tmp_path)
    assert result.returncode == 1
    assert complaint in result.stderr
