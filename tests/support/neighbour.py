"""A live cell that must come through a test untouched."""

import contextlib
import copy

from .node import MESS


@contextlib.contextmanager
def neighbour(node):
    """Yields an observer for which the neighbour is part of the node."""
    check = "read line; kill -0 $! && cat $TMPDIR/a/b/file"
    # A whole sweep may take longer than the usual daemon sleeps.
    job = node.start_job(id="neighbour", first=MESS.replace("600", "86400"), then=check)
    observer = copy.copy(node.observer)
    observer.before = observer.look()
    yield observer
    assert observer.look() >= observer.before
    assert job.release().out == "data\n"
