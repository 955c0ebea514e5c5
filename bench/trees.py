"""The trees that benchmarks copy and delete. The same arguments always give the same tree."""

import os
import random
from pathlib import Path


def fill(folder: int, files: int, size: int) -> None:
    for number in range(files):
        fd = os.open(f"file-{number}.py", os.O_WRONLY | os.O_CREAT, dir_fd=folder)
        os.write(fd, bytes(size))
        os.close(fd)


def flat(top: Path, files: int, size: int = 0) -> None:
    top.mkdir(parents=True)
    folder = os.open(top, os.O_DIRECTORY)
    fill(folder, files, size)
    os.close(folder)


def conda_like(top: Path, files: int, size: int = 2000) -> None:
    """Packages of nested folders, with a dozen small files in each on average."""
    chance = random.Random(1)
    package: list[Path] = []
    for number in range(files):
        if not package or chance.random() < 0.02:
            package = [top / "lib/site-packages"]
        folder = chance.choice(package[1:] or package) / f"part-{number}"
        package.append(folder)
        count = min(files, 1 + int(chance.expovariate(1 / 12)))
        flat(folder, count, size)
        files -= count
        if files == 0:
            return


def deep(top: Path, depth: int) -> None:
    """One file at each level."""
    top.mkdir(parents=True)
    folder = os.open(top, os.O_DIRECTORY)
    for _ in range(depth):
        fill(folder, 1, 0)
        os.mkdir("d", dir_fd=folder)
        inner = os.open("d", os.O_DIRECTORY, dir_fd=folder)
        os.close(folder)
        folder = inner
    os.close(folder)
