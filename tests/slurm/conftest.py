import contextlib

import pytest

from support.cluster import Cluster, what_is_missing


@pytest.fixture
def start_cluster():
    """Every test ends with nothing left, the node in service, and no report from a sanitizer."""
    if missing := what_is_missing():
        pytest.skip(f"needs {missing}")
    with contextlib.ExitStack() as stack:
        clusters = []

        def start(*arguments, **options):
            clusters.append(stack.enter_context(Cluster(*arguments, **options)))
            return clusters[-1]

        yield start
        for cluster in clusters:
            print(cluster.logs())
            cluster.assert_clean()
            assert cluster.node_state().endswith(" none")
            assert cluster.root("grep -rI 'Sanitizer\\|runtime error' $BED/log", None) == ""
