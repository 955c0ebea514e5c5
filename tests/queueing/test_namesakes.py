"""An account may be named like another's uid, and the two are never taken for each other."""

import pytest

from support import accounts
from support.accounts import NAMESAKE, NUMBERED
from support.callers import as_user


@pytest.fixture(autouse=True)
def both_accounts(node):
    accounts.add_to_node(node, NUMBERED, NAMESAKE)


@pytest.mark.parametrize("account", [NUMBERED, NAMESAKE], ids=lambda account: account.name)
def test_a_job_runs_as_its_submitter_with_their_groups(node, queue, account):
    queue.start()
    for options in ([], ["--user", account.name]):
        job = node.jobcell("submit", "--attach", *options, "--", "id", prefix=account.login)
        assert job.out == account.id_line
    queue.sh("sbatch --wait --wrap 'id; echo $SLURM_JOB_USER $SLURM_JOB_UID'", prefix=account.login)
    assert queue.logs(3) == f"{account.id_line}{account.name} {account.uid}\n"
    assert (node.work / "slurm-3.out").stat().st_uid == account.uid


def test_a_typed_user_is_a_name_before_it_is_a_number(node, queue):
    queue.start()
    for typed, account in [("a", NUMBERED), ("41000", NAMESAKE), ("41001", NAMESAKE)]:
        assert node.jobcell("submit", "--attach", "--user", typed, "id").out == account.id_line


def test_a_uid_with_no_account_does_not_get_its_namesakes_groups(node, queue):
    accounts.add_to_node(node, accounts.Account("41002", 41003, 42003, 43003))
    queue.start()
    by_number = as_user("+41002")
    job = node.jobcell("submit", "--attach", "sh", "-c", "id -u; id -G", prefix=by_number)
    assert job.out == "41002\n65534\n"


def test_a_filter_by_user_selects_one_users_jobs(queue):
    queue.start()
    for account in (NUMBERED, NAMESAKE):
        queue.sh("sbatch --hold --wrap true", prefix=account.login)
    for typed, ids in [("a", "1"), ("41000", "2"), ("41001", "2"), ("a,41000", "12"), ("no", "")]:
        for command in ("squeue -h -o %i", "sacct -nP -o JobID"):
            assert queue.sh(f"{command} -u {typed}").out.split() == list(ids)
    queue.sh("scancel -u 41000")
    assert queue.states() == {1: "PENDING", 2: "CANCELLED"}
