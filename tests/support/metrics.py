"""What the tests of accounting and export share."""

import re
import shutil
import subprocess

import pytest

# Everything that one of the output formats gives a meaning to.
NAME = '=a "b", c=d \'e\'\n<script>alert(1)</script> &amp; é \\" \x1b[2J \\'
# No terminal would obey this.
SHOWN_NAME = NAME.replace("\x1b", "\ufffd")


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"needs {program}")


def series(text):
    """Has promtool check the text, and returns its values by series."""
    need("promtool")
    subprocess.run(["promtool", "check", "metrics"], input=text.encode(), check=True)
    found = re.findall(r"^jobcell_(.*) (\S+)$", text, re.MULTILINE)
    assert len(dict(found)) == len(found)
    return {name: float(value) for name, value in found}
