"""`jobcell report`."""

import re

from support import linux
from support.metrics import NAME
from support.page import Page


def test_the_page_has_curves_limits_steps_and_the_ending(node):
    node.require_limits()
    limits = ["--mem", "256M", "--scratch", "32M", "--sample", "100ms"]
    node.jobcell("create", "job", "--name", NAME, *limits)
    node.jobcell("exec", "job", "<b>", status=127)
    step = node.start_step("head -c 8M /dev/zero >/tmp/data")
    wanted = {"CPUs", "Memory", "I/O each second", "Scratch", "Processes"}
    linux.wait_for(lambda: set(Page(node.jobcell("report", "job").out).charts) >= wanted)
    assert "It is live" in node.jobcell("report", "job").out
    node.jobcell("destroy", "job")
    step.finish(143)

    node.jobcell("report", "job", "--output", "page.html")
    source = (node.work / "page.html").read_text()
    page = Page(source)
    for part in ("<script>alert(1)</script> &amp; é", "<b>", "limit 256M", "limit 32M", "Ended"):
        assert part in page.text
    assert "Processes still running: 1" in page.text
    assert not page.tags & {"script", "b", "link", "img"} and not page.attributes & {"src", "href"}
    assert not re.search(r"url\(|https?:|\b(nan|inf)\b", source)


def test_a_cell_that_was_not_sampled_has_its_totals(node):
    node.sh("exit 3", "--id", "job", status=3)
    [first] = node.json("history")
    node.sh("sleep 600", "--id", "job", "--time", "20ms", status=124)
    page = Page(node.jobcell("report", "job").out)
    assert "Reached its time limit" in page.text and "--sample" in page.text and not page.charts
    assert "with status 3" in node.jobcell("report", f"job@{first['generation']}").out
    assert "no cell or job other" in node.jobcell("report", "other", status=1).err
    assert "No space" in node.jobcell("report", "job", "--output", "/dev/full", status=1).err
