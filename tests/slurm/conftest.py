import contextlib

import pytest

from support.cluster import RELEASE, Cluster, what_is_missing


def pytest_collection_modifyitems(items):
    """A feature that this Slurm lacks is tested where there is a later one."""
    def is_too_new(item):
        return any(RELEASE < marker.args for marker in item.iter_markers("slurm_from"))

    items[:] = [item for item in items if not is_too_new(item)]


@pytest.fixture
def start_cluster():
    """Every test ends with nothing left, the node in service, and no report from a sanitizer."""
    if missing := what_is_missing():
        pytest.skip(f"needs {missing}")
    with contextlib.ExitStack() as stack:
        clusters = []

        def start(*arguments, may_leak=False, **options):
            cluster = stack.enter_context(Cluster(*arguments, **options))
            if not may_leak:
                clusters.append(cluster)
            return cluster

        yield start
        for cluster in clusters:
            print(cluster.logs())
            cluster.assert_clean()
            assert cluster.is_in_service(), cluster.node_state()
            assert cluster.root("grep -rI 'Sanitizer\\|runtime error' $BED/log", None) == ""
