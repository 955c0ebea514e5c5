"""The observer's second question: is every result delivered or held, and was its owner told which?

A job writes a result whose text nobody else has, and then notes it in a ledger. The answer comes
from the ledger and the disks. jobcell is asked only what it has told the owner.
"""

import os
import re
from collections import Counter, namedtuple
from pathlib import Path

# `name` is where it must arrive, from the top of the destinations.
Result = namedtuple("Result", "job text name")
# What the job's owner has heard: whether it succeeded, and all the messages.
Word = namedtuple("Word", "succeeded said")


class Results:
    def __init__(self, ledger, destinations, base):
        self.ledger, self.destinations, self.base = ledger, destinations, base
        self.forget()

    def forget(self):
        self.ledger.write_text("")
        self.ledger.chmod(0o666)

    def write(self, path, name, job="$JOBCELL_ID", maker="echo $text >{path}"):
        """Shell text for a job that makes the result `path`, and stages it out to `name`."""
        return (
            f"read text </proc/sys/kernel/random/uuid; export text; {maker.format(path=path)} && "
            f"echo {job} $text {name} >>{self.ledger}"
        )

    def written(self):
        return [Result(*line.split()) for line in self.ledger.read_text().splitlines()]

    def account(self, word_on):
        """Returns how many were delivered and held. `word_on` gives the Word on a job."""
        delivered, held = _index(self.destinations), _index(self.base)
        counts = Counter()
        for result in self.written():
            word = word_on(result.job)
            if result.text in delivered:
                self._check_name(result, word, delivered[result.text])
                counts["delivered"] += 1
            else:
                assert result.text in held, f"lost: {result}, {word}"
                self._check_hold(result, word, held[result.text])
                counts["held"] += 1
        return counts

    def _check_name(self, result, word, names):
        # Where another result has the name, the job's id goes after it, and perhaps the node.
        beside = re.compile(rf"{re.escape(result.name)}(\.{result.job}(\.n\d)?)+")
        if result.name not in names:
            assert any(map(beside.fullmatch, names)), f"misnamed: {result}, {names}"
            assert not word.succeeded or "is called" in word.said, f"untold: {result}, {word}"

    def _check_hold(self, result, word, names):
        cell = Path(names[0]).parts[1]
        assert not word.succeeded, f"held, but a success: {result}, {word}"
        assert cell in word.said, f"held in {cell}, untold: {result}, {word}"


def _index(top):
    """The names of the files that have each text. One that is not whole yet has a hidden name."""
    found = {}
    for folder, _, names in os.walk(top):
        for path in (Path(folder, name) for name in names):
            name = str(path.relative_to(top))
            if ".jobcell-" not in name and path.is_file() and path.stat().st_size == 37:
                found.setdefault(path.read_text().strip(), []).append(name)
    return found
