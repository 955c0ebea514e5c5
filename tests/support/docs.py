"""The examples in the README and the manual. The word after a block's ``` says who runs it."""

import re
import textwrap

from .sandbox import SOURCE

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]
KINDS = {
    "sh": "test_docs.py, on a node",
    "sh slurm": "slurm/test_options.py, in a cluster",
    "sh source": "test_install.py, in a clone",
    "sh package": "test_install.py, in the VM bed",
    "ini": "test_docs.py, as a config file",
    "mermaid": "nobody: it is a diagram",
    "text": "nobody: it is output, or another program's settings",
}
BLOCK = re.compile(r"^ *```(.*?)\n(.*?)^ *```\n", re.MULTILINE | re.DOTALL)


def blocks(kind, pages=PAGES):
    found = [block for page in pages for block in BLOCK.findall(page.read_text())]
    return [textwrap.dedent(text) for its_kind, text in found if its_kind == kind]


def script(kind, pages=PAGES):
    """For bash, as root."""
    assert blocks(kind, pages)
    return "".join(['sudo() { "$@"; }\n', "set -ex\n", *blocks(kind, pages)])
