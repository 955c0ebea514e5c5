"""Copies that have many files, or many pieces of one, in flight at once."""

import os
import random

import pytest

from support.callers import BOTH

THERE_AND_BACK = ["--stage-in", "tree:/tmp/tree", "--stage-out", "/tmp/tree:back"]


def plant(top, seed, files):
    """A random tree, in which every fourth file is another name of an earlier one."""
    choose = random.Random(seed)
    folders, made = [top], []
    top.mkdir()
    for number in range(files):
        if number % 10 == 0:
            folders.append(choose.choice(folders[-4:]) / f"d{number}")
            folders[-1].mkdir()
        path = choose.choice(folders) / f"f{number}"
        if number % 4 == 3:
            os.link(choose.choice(made), path)
        else:
            path.write_bytes(choose.randbytes(choose.randrange(9000)))
        made.append(path)


def files_of(top):
    """What each file holds, by the set of its names."""
    names = {}
    for path in filter(lambda path: path.is_file(), top.rglob("*")):
        names.setdefault(path.stat().st_ino, []).append(path.relative_to(top))
    return {frozenset(each): (top / each[0]).read_bytes() for each in names.values()}


@pytest.mark.callers(BOTH)
def test_many_files_keep_their_contents_and_their_links_also_over_an_earlier_copy(node):
    plant(node.work / "tree", 1, 800)
    for _ in range(2):
        stage = ["--stage-in", "tree:/tmp/tree", "--stage-out", "/tmp/tree/.:back/"]
        assert node.sh("true", *stage).err == ""
        assert files_of(node.work / "back") == files_of(node.work / "tree")


@pytest.mark.parametrize("size", [32 << 20, (37 << 20) + 12345])
def test_large_files_cross_file_systems_in_pieces_and_arrive_whole(node, size):
    (node.work / "tree").mkdir()
    for seed in range(2):
        (node.work / f"tree/f{seed}").write_bytes(random.Random(seed).randbytes(size))
    assert node.sh("true", "--backend", "tmpfs", *THERE_AND_BACK).err == ""
    assert files_of(node.work / "back") == files_of(node.work / "tree")


def test_a_piece_that_does_not_fit_fails_the_whole_file(node):
    (node.work / "big").write_bytes(b"x" * (40 << 20))
    node.jobcell("create", "job", "--backend", "tmpfs", "--scratch", "38M")
    assert "No space left" in node.jobcell("stage", "job", "big", "/tmp", status=1).err
    assert node.exec("ls -A /tmp").out == ""
    node.jobcell("destroy", "job")


@pytest.mark.parametrize("limit", [["--pids", "4"], ["--pids", "24"], ["--mem", "64M"]])
def test_a_stage_in_fits_within_the_jobs_limits(node, limit):
    node.require_limits()
    plant(node.work / "tree", 2, 400)
    assert node.sh("true", *limit, *THERE_AND_BACK).err == ""
    assert files_of(node.work / "back") == files_of(node.work / "tree")


@pytest.mark.parametrize("descriptors", [256, 1024])
def test_deep_folders_side_by_side_fit_within_the_limit_on_descriptors(node, descriptors):
    for branch in range(40):
        folder = node.work.joinpath("tree", str(branch), *"d" * 60)
        folder.mkdir(parents=True)
        (folder / "leaf").write_text(str(branch))
    limited = ["prlimit", f"--nofile={descriptors}"]
    assert node.spawn(*limited, "jobcell", "run", *THERE_AND_BACK, "true").finish().err == ""
    assert files_of(node.work / "back") == files_of(node.work / "tree")


@pytest.mark.parametrize("error", ["ESPIPE", "EINVAL"])
@pytest.mark.parametrize("source, copy", [("tree", "/tmp/tree/big"), ("tree/big", "/tmp/big")])
def test_a_disk_that_writes_only_in_order_gets_a_large_file_in_order(node, source, copy, error):
    data = random.Random(3).randbytes(33 << 20)
    (node.work / "tree").mkdir()
    (node.work / "tree/big").write_bytes(data)
    node.do_without_leak_sanitizer()
    node.jobcell("create", "job", "--backend", "tmpfs")
    refusing = ["strace", "-fo", "trace", "-e", "pwrite64", "-e", f"inject=pwrite64:error={error}"]
    node.spawn(*refusing, "jobcell", "stage", "job", source, "/tmp").finish()
    assert "INJECTED" in (node.work / "trace").read_text()
    node.exec(f"cmp tree/big {copy}")
    node.jobcell("destroy", "job")


def test_a_stage_in_that_runs_out_of_memory_says_so(node):
    node.require_limits()
    (node.work / "big").write_bytes(b"x" * (64 << 20))
    said = node.sh("true", "--mem", "16M", "--shm", "1G", "--stage-in", "big:/dev/shm/", status=125)
    assert "--mem 16M" in said.err
