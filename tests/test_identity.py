"""An account may be named like another's uid, and the two are never taken for each other."""

import json

import pytest

from support import accounts
from support.accounts import NAMESAKE, NUMBERED


@pytest.fixture(autouse=True)
def both_accounts(node):
    accounts.add_to_node(node, NUMBERED, NAMESAKE)


@pytest.mark.parametrize(
    "typed, account", [("a", NUMBERED), ("41000", NAMESAKE), ("41001", NAMESAKE)]
)
def test_a_typed_user_is_a_name_before_it_is_a_number(node, typed, account):
    assert node.jobcell("run", "--user", typed, "id").out == account.id_line
    node.jobcell("create", "job", "--user", typed)
    assert node.exec("id").out == account.id_line
    node.jobcell("destroy", "job")


def test_the_history_of_a_user_is_chosen_as_the_user_is(node):
    for name in ("a", "41000"):
        node.jobcell("run", "--id", f"of-{name}", "--user", name, "true")
    for typed, wanted in [("a", ["of-a"]), ("41001", ["of-41000"]), ("41000", ["of-41000"])]:
        listed = json.loads(node.jobcell("history", "--json", "--user", typed).out)
        assert [cell["id"] for cell in listed] == wanted
