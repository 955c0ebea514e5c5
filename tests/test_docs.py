"""The manual, the man pages and the completions say what the programs do."""

import re
import subprocess

import pytest

from support import docs
from support.metrics import need
from support.sandbox import BUILD, SOURCE
from support.terminal import Terminal

MAN = "".join(path.read_text() for path in (SOURCE / "man").glob("*.scd"))
MANUAL = "".join(page.read_text() for page in docs.PAGES)


def jobcell(*words):
    return subprocess.run([BUILD / "jobcell", *words], capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def options():
    """Those of each command that is for people."""
    commands = re.findall(r"^  (\w+) (?!.*by hand)", jobcell("--help"), re.MULTILINE)
    return {name: set(re.findall(r"^  (--\S+)", jobcell(name, "-h"), re.M)) for name in commands}


@pytest.mark.parametrize(
    "page", [page for page in docs.PAGES if docs.blocks("sh", [page])], ids=lambda page: page.stem
)
def test_the_examples_run(node, queue, page):
    node.require_limits()
    node.add_gpus()
    node.configure("Overcommit=yes")
    solver = "#!/bin/sh\nmkdir -p /tmp/out; echo solved | tee /tmp/result\n"
    for name in ("solver", "train", "prepare", "solve", "fit", "input", "data", "mesh.h5"):
        (node.work / name).write_text(solver)
        (node.work / name).chmod(0o755)
    queue.start("--cpus", 4, "--mem", "8G")
    node.spawn("bash", "-c", docs.script("sh", [page]), env={"USER": "nobody"}).finish()


def test_the_example_settings_are_accepted(node):
    example = re.sub(r"(?m)^#(?! )", "", (SOURCE / "packaging/jobcell.conf").read_text())
    (node.sandbox.folder / "local.conf").touch(0o644)
    for text in [example, *docs.blocks("ini")]:
        node.configure(text)
        assert node.json("config")["SweepInterval"] == 0


def test_every_block_is_of_a_kind_that_somebody_runs():
    assert {kind for kind, _ in docs.BLOCK.findall(MANUAL)} == set(docs.KINDS)
    assert not re.search(r"\n\n {4}", docs.BLOCK.sub("", MANUAL))


def test_what_the_manual_names_exists(options):
    for command, rest in re.findall(r"`jobcell ([a-z]+)([^`]*)`", MANUAL):
        named = set(re.findall(r"--\w\S*\w", rest))
        assert command in ("slurm", "queued", "step") or named <= options[command]
    for target in re.findall(r"`make ([a-z-]+)", MANUAL):
        assert f"\n{target}:" in (SOURCE / "Makefile").read_text()
    for path in re.findall(r"`((?:src|tests|scripts|bench|packaging)/[\w./-]+)", MANUAL):
        assert (SOURCE / path).exists()
    for path in re.findall(r"`(\w+/[\w/]+\.[ch])`", MANUAL):
        assert (SOURCE / path).exists() or (SOURCE / "src" / path).exists()
    tests = "".join(path.read_text() for path in (SOURCE / "tests").rglob("test_*.*"))
    for name in re.findall(r"`test_(\w+)`", MANUAL):
        assert f"def test_{name}(" in tests or f"TEST({name})" in tests, name


def test_every_link_leads_somewhere():
    for page in docs.PAGES:
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w-]", "", t.lower().replace(" ", "-")) for t in titles]


def test_every_option_and_key_is_in_the_manual_and_the_man_pages(node, options):
    for word in {*options, *set.union(*options.values()), *node.json("config")}:
        assert word in MAN and word in MANUAL, word


def test_the_chart_shows_the_manuals_figures():
    drawn = subprocess.check_output([SOURCE / "bench/chart"], text=True)
    assert drawn == (SOURCE / "docs/launch.svg").read_text() and drawn.count(" ms<") == 5


def test_the_packages_have_the_programs_version():
    version = jobcell("--version").split()[1]
    assert (SOURCE / "packaging/debian/changelog").read_text().startswith(f"jobcell ({version})")
    assert re.search(rf"Version: +{version}\n", (SOURCE / "packaging/rpm/jobcell.spec").read_text())


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_completion_in_a_real_shell(node, shell):
    need(shell)
    folder = SOURCE / "packaging/completion"
    node.jobcell("create", "survey")
    terminal = Terminal(node)
    if shell == "bash":
        terminal.type("exec bash --norc\n", "outer> ")
        terminal.type(f". {folder}/jobcell.bash\n", "\n.*outer> ")
    else:
        terminal.type("exec zsh -f\n", "outer> ")
        terminal.type(f"fpath+={folder}; autoload compinit; compinit -uD\n", "\n.*outer> ")
    terminal.type("jobcell sho\tsur\t--js\t\n", '"id": "survey"')
    terminal.type("exit\n", "")
    terminal.shell.wait()
    node.jobcell("destroy", "survey")


def test_the_programs_are_hardened_and_the_launch_path_needs_only_libc():
    need("readelf")
    for path in filter(lambda path: path.is_file(), BUILD.glob("jobcell*")):
        facts = subprocess.check_output(["readelf", "-dlW", "--dyn-syms", path], text=True)
        assert all(mark in facts for mark in ("GNU_RELRO", "NOW", "PIE", "__stack_chk_fail"))
        assert not re.search(r"GNU_STACK.*E ", facts)
        if "libasan" not in facts:
            assert "printf_chk" in facts
            needed = set(re.findall(r"NEEDED.*\[(lib\w+)", facts))
            assert path.name != "jobcell" or needed <= {"libc", "libpthread"}
