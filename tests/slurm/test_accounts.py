"""An account that is named like the uid of a job's user gets nothing of that job."""

import json

import pytest

from support import accounts
from support.accounts import NAMESAKE, NUMBERED
from support.sandbox import Sandbox


@pytest.fixture
def both_accounts():
    with Sandbox() as sandbox:
        accounts.add(sandbox, NUMBERED, NAMESAKE)
        yield


@pytest.mark.parametrize("mode", ["container", "spank"])
def test_a_cell_belongs_to_the_uid_of_its_job(both_accounts, start_cluster, mode):
    cluster = start_cluster(mode)
    for account in (NUMBERED, NAMESAKE):
        assert cluster.root("srun -Q -w n1 id", prefix=account.login) == account.id_line
    cluster.assert_clean()
    history = json.loads(cluster.root("jobcell history --json"))
    owners = {cell["id"]: cell["user"] for cell in history}
    assert owners == {"1": NUMBERED.name, "2": NAMESAKE.name}
