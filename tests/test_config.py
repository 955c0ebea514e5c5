"""The config file, the options, and the folders that jobcell must be able to trust."""

import json
import os

import pytest

from support.callers import OTHER_USER

pytestmark = pytest.mark.callers(["user"])

SITE_FILE = """\
# A site's job_container.conf
AutoBasePath = True
Basepath=/scratch/%n   # local disk
Dirs="/tmp,/var/tmp"
NodeName=gpu[01-10],login1 \\
    BasePath=/nvme Shared=no
NodeName=head BasePath=none
"""


def settings(node, text, *words):
    node.config.write_bytes(text if isinstance(text, bytes) else text.encode())
    node.env.pop("JOBCELL_BASE_DIR", None)
    return node.json("config", *words)


@pytest.mark.parametrize(
    "saved",
    [
        SITE_FILE,
        SITE_FILE.replace("\n", "\r\n"),
        "\ufeff" + SITE_FILE,
        f"\n\n{SITE_FILE}".rstrip(),
        SITE_FILE.replace(" ", "\u00a0"),
    ],
    ids=["plain", "crlf", "bom", "blank-lines", "no-break-spaces"],
)
def test_a_sites_file_is_read_however_it_was_saved(node, saved):
    here = settings(node, saved)
    assert (here["BasePath"], here["Dirs"]) == ("/scratch/n1", ["/tmp", "/var/tmp"])
    gpu = settings(node, saved, "--node", "gpu07")
    assert (gpu["BasePath"], gpu["Shared"], here["Shared"]) == ("/nvme", False, True)


def test_the_printed_settings_are_a_config_file(node):
    first = settings(node, 'BasePath="/with space/\\#1"\nGrace=1m30s\n')
    assert settings(node, node.jobcell("config").out) == first


def test_options_override_the_environment_which_overrides_the_file(node):
    node.configure("BasePath=/from/file", "Backend=tmpfs")
    assert node.json("config")["BasePath"] == str(node.base)
    job = node.start_job("--backend", "dir")
    assert node.show()["backend"] == "dir"
    job.release()


@pytest.mark.parametrize(
    "line, message",
    [
        ("BsaePath=/x", "unknown key 'BsaePath'; did you mean BasePath?"),
        ("Shared=maybe", "Shared: 'maybe' is neither yes nor no"),
        ("Grace=10", "Grace: '10' needs a unit"),
        ("KillTimeout=0", "KillTimeout: it must be at least 1s"),
        ("Dirs=tmp", "Dirs: 'tmp' is not an absolute path"),
        ("PrivatePIDs=maybe", "PrivatePIDs: 'maybe' is neither"),
        ("NodeName=n[3-1] Shared=no", "NodeName: 'n[3-1]' is not a list of nodes"),
        ("NodeName=n1 Grace=soon", "Grace: 'soon' is not a duration"),
        ("Include jobcell.conf", "Include is nested more than 8 deep"),
        ("\x1b[2J", "expected Key=Value, found '\\x1b[2J'"),
    ],
)
def test_a_bad_setting_is_refused_with_its_place_before_anything_is_made(node, line, message):
    node.configure(line)
    assert f"{node.config}:2: {message}" in node.jobcell("config", status=2).err
    assert message in node.sh("true", status=125).err
    assert os.listdir(node.home) == []


@pytest.mark.parametrize(
    "words, message",
    [
        (["--memory", "1G"], "did you mean --mem?"),
        (["--mem", "512"], "needs a unit, such as 512M"),
        (["--time", "-1s"], "is not a duration"),
        (["--pids", "0"], "at least 1"),
        (["--id", "../x"], "must be 1 to 64 of"),
        (["--backend", "tmfps"], "did you mean tmpfs?"),
        (["--backend", "dir", "--scratch", "1G"], "cannot enforce --scratch"),
        (["--backend", "image"], "it needs a --scratch"),
        (["--backend", "image", "--scratch", "1G"], "the image back end: it needs root"),
        (["--dirs", "/no/such"], "cannot make /no/such private"),
        (["--dirs", "/"], "no job could run without it"),
        (["--gpus", "1"], "cannot enforce --gpus"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_made(node, words, message):
    assert message in node.sh("true", *words, status=125).err
    assert os.listdir(node.home) == []


def test_bad_usage_has_its_own_status(node):
    assert "did you mean sweep?" in node.jobcell("sweap", status=2).err
    assert "usage" in node.jobcell("show", status=2).err
    assert "usage" in node.jobcell("run", status=125).err
    assert "--mem SIZE" in node.jobcell("run", "--help").out


def test_odd_paths_stay_text_in_json(node):
    odd = f'{node.home}/base "\\\t\u00e9'
    assert json.loads(node.jobcell("config", "--json", env={"JOBCELL_BASE_DIR": odd}).out)[
        "BasePath"
    ] == odd


@pytest.mark.callers(["root"])
@pytest.mark.parametrize("which", ["base", "state"])
@pytest.mark.parametrize("flaw", ["owner", "mode", "parent", "link"])
def test_a_folder_that_others_could_tamper_with_is_refused(node, which, flaw):
    folder = node.home / which
    if flaw == "link":
        folder.symlink_to(node.folder("target"))
    else:
        folder.mkdir()
    if flaw in ("owner", "link"):
        os.chown(folder, OTHER_USER, -1, follow_symlinks=False)
    else:
        (folder if flaw == "mode" else node.home).chmod(0o777)
    assert "is unsafe" in node.sh("touch ran", status=125).err
    assert "is unsafe" in node.jobcell("sweep", status=None).err
    assert os.listdir(folder) == [] and not (node.work / "ran").exists()


@pytest.mark.callers(["root"])
def test_a_config_file_that_others_can_write_is_refused(node):
    node.config.chmod(0o666)
    assert "is unsafe" in node.jobcell("config", status=2).err
