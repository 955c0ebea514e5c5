"""Each private folder's own settings, a PID namespace on request, and namespace.yaml."""

import os
import subprocess

import pytest

from support.callers import BOTH, USER
from support.node import MESS
from support.sandbox import BUILD


@pytest.mark.callers(BOTH)
def test_a_folder_can_be_a_tmpfs_with_a_size_and_flags(node):
    node.configure("DirConf=/tmp:tmpfs,size=2m,noexec")
    script = "cp /bin/true /tmp; /tmp/true; head -c 3M /dev/zero >/tmp/f; true"
    assert all(word in node.sh(script).err for word in ("Permission denied", "No space left"))


@pytest.mark.callers(BOTH)
def test_a_folder_can_have_a_base_of_its_own(node):
    fast, place = node.folder("fast", 0o1777), node.folder("place")
    node.configure(f"DirConf={place}:base={fast}")
    job = node.start_job(first=f"echo data >{place}/f")
    [file] = fast.rglob("f")
    assert file.read_text() == "data\n" and os.listdir(place) == []
    node.kill_supervisors(job)
    node.jobcell("sweep")
    assert not list(fast.rglob("*@*"))
    assert "cannot cap" in node.sh("true", "--scratch", "8M", status=125).err
    node.configure(f"DirConf={place}:base={fast}/unmounted", "AutoBasePath=no")
    assert "AutoBasePath is off" in node.sh("true", status=125).err


@pytest.mark.parametrize("options", ["tmpfs", "base={}"])
def test_such_folders_are_held_with_the_rest(node, options):
    fast = node.folder("fast")
    node.configure(f"DirConf=/tmp:{options.format(fast)}")
    node.sh("echo precious >/tmp/f; false", "--id", "job", "--keep-on-failure", status=1)
    node.jobcell("fetch", "job", "back")
    assert (node.work / "back/tmp/f").read_text() == "precious\n" and not list(fast.rglob("*@*"))
    node.jobcell("destroy", "job")


def test_a_pattern_names_a_folder_that_the_init_script_makes_and_never_a_link(node):
    homes = node.folder("homes")
    script = node.script("init", f"mkdir -p {homes}/$SLURM_JOB_ID || true")
    node.configure(f"Dirs={homes}/%j", f"InitScript={script}")
    node.sh(f"touch {homes}/job/f", "--id", "job", "--user", USER)
    assert os.listdir(homes / "job") == []
    (homes / "linked").symlink_to("/etc")
    os.lchown(homes / "linked", USER, -1)
    assert "has a link" in node.sh("true", "--id", "linked", "--user", USER, status=125).err


@pytest.mark.callers(["root", "user-delegated"])
def test_private_pids_hide_the_hosts_processes(node):
    node.configure("PrivatePIDs=yes")
    assert node.sh(f"{MESS}\nls /proc/{os.getpid()}/fd/0 2>/dev/null; cat /proc/1/comm").out == (
        "jobcell-holder\n"
    )


@pytest.mark.parametrize(
    "value, message",
    [
        ("tmp:ro", "not an absolute path"),
        ("/tmp:size=1g", "needs the option tmpfs"),
        ("/tmp:tmpfs,base=/x", "can have no base"),
        ("/tmp:tmpfs,size=8GB", "'size=8GB' is not a size"),
        ("/tmp:nonesuch", "no mount option 'nonesuch'"),
    ],
)
def test_a_wrong_dir_conf_is_named(node, value, message):
    node.configure(f"DirConf={value}")
    assert message in node.jobcell("config", status=2).err


def translate(tmp_path, text, node="n1"):
    if not (BUILD / "jobcell-yaml").exists():
        pytest.skip("needs libyaml")
    (tmp_path / "namespace.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    words = [BUILD / "jobcell-yaml", tmp_path / "namespace.yaml", node]
    return subprocess.run(words, capture_output=True, text=True)


YAML = """---
defaults:   # for all
  base_path: "/a #1"
  dirs: /tmp,/var/tmp
  shared: True

node_confs:
  - nodes: ["n[1-2]", gpu]
    options: {base_path: /b, clone_ns_flags: [CLONE_NEWNS, CLONE_NEWPID]}
  - nodes: n2
    options: {clone_ns_flags: [CLONE_NEWUSER]}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_first_entry_for_a_node_overrides_the_defaults(tmp_path, encoding, end):
    text = YAML.replace("\n", end).encode(encoding)
    common = ['Dirs="/tmp,/var/tmp"', 'Shared="True"']
    assert translate(tmp_path, text, "n2").stdout.splitlines() == [
        'BasePath="/b"', *common, 'PrivatePIDs="yes"',
    ]
    assert translate(tmp_path, text, "n3").stdout.splitlines() == ['BasePath="/a \\#1"', *common]


@pytest.mark.parametrize(
    "text, message",
    [
        ("defaults:\n  base_pth: /x", "line 2: jobcell does not know the key 'base_pth'"),
        ("defaults:\n  base_path: x", "line 2: base_path: 'x' is neither"),
        ('defaults: {base_path: "/x\\nProlog=/y"}', "line break"),
        ("defaults: {clone_ns_flags: [CLONE_NEWNET]}", "no flag 'CLONE_NEWNET'"),
        ("defaults: {dir_confs: [{tmpfs: true}]}", "dir_confs"),
        ("defaults: [", "line 2"),
        ("[" * 100000, "may nest 16 deep"),
        ("#" * (2 << 20), "namespace.yaml"),
    ],
    ids=range(8),
)
def test_what_cannot_be_honoured_is_refused_by_name(tmp_path, text, message):
    result = translate(tmp_path, text)
    assert result.returncode == 2 and message in result.stderr and result.stdout == ""
