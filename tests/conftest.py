import math
import os
import random
import shutil
import signal
import tempfile
from collections import Counter
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support import backends  # noqa: E402
from support.node import Node  # noqa: E402
from support.queue import Queue  # noqa: E402
from support.sandbox import BUILD, GUEST, Sandbox  # noqa: E402
from support.seed import SEED  # noqa: E402


def pytest_configure():
    # nohup and a script's & ignore these, and every job would inherit that.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("callers"):
        wanted = os.environ.get("JOBCELL_TEST_CALLERS", "").split()
        metafunc.parametrize("caller", [c for c in marker.args[0] if c in wanted or not wanted])
    if marker := metafunc.definition.get_closest_marker("kinds"):
        wanted = os.environ.get("JOBCELL_TEST_KINDS", "").split() or backends.HERE
        metafunc.parametrize("kind", [kind for kind in marker.args[0] if kind in wanted])


def pytest_collection_modifyitems(items):
    def belongs_here(item):
        marker = item.get_closest_marker("guest")
        params = item.callspec.params if hasattr(item, "callspec") else {}
        none_left = any(not isinstance(params.get(name, ""), str) for name in ("caller", "kind"))
        return (not marker or marker.args[0] == GUEST) and not none_left

    items[:] = filter(belongs_here, items)

    # A worker takes tests in runs, so the long ones are spread out, and none comes last.
    slow = [item for item in items if any(map(item.get_closest_marker, ["vm", "slow"]))]
    items[:] = [item for item in items if item not in slow]
    for position, item in enumerate(slow):
        items.insert(position * len(items) // (2 * len(slow)), item)
    # Each worker's first run has at least two tests.
    for position, item in enumerate([item for item in items if item.get_closest_marker("longest")]):
        items.remove(item)
        items.insert(2 * position, item)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session):
    """Where tests are only repeated, as in an emulated guest, a sample of them may do."""
    share = float(os.environ.get("JOBCELL_TEST_SAMPLE", 1))
    count = math.ceil(len(session.items) * share)
    drawn = random.Random(SEED).sample(session.items, count)
    session.items[:] = [item for item in session.items if item in drawn]


def pytest_terminal_summary(terminalreporter):
    totals = Counter()
    for report in terminalreporter.stats.get("passed", []):
        for name, count in report.user_properties:
            totals[name] += count
    for name, count in totals.items():
        terminalreporter.write_line(f"{name}: {count}")
    terminalreporter.write_line(f"to draw the same samples again: JOBCELL_TEST_SEED={SEED}")


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")
        )
        print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")


@pytest.fixture(scope="session")
def programs():
    """Copies, where every user can run them."""
    with tempfile.TemporaryDirectory(prefix="jobcell-test-programs.", dir="/var/tmp") as folder:
        os.chmod(folder, 0o755)
        for path in [*BUILD.glob("jobcell*"), *(BUILD / "tests/programs").iterdir()]:
            if path.is_file():
                os.chmod(shutil.copy(path, folder), 0o755)
        if (BUILD / "slurm-compat").exists():
            compat = shutil.copytree(BUILD / "slurm-compat", f"{folder}/slurm-compat", True)
            os.chmod(compat, 0o755)
        yield Path(folder)


@pytest.fixture
def caller():
    return "root"


@pytest.fixture
def node(programs, caller):
    """Every test that has a node ends with the observer finding nothing on it."""
    with Sandbox() as sandbox:
        node = Node(sandbox, programs, caller)
        yield node
        node.assert_no_sanitizer_report()
        if node.may_be_late:
            node.wait_until_clean()
        node.assert_clean()


@pytest.fixture
def scratch(node, kind):
    """The cell options for that kind of scratch."""
    return backends.prepare(node, kind)


@pytest.fixture
def queue(node):
    """Its daemon is not started yet. At the end it is stopped, and the node must become clean."""
    queue = Queue(node)
    yield queue
    queue.stop()
    node.wait_until_clean()
