"""The observer finds each kind of leak when one is planted."""

import pytest

from support import linux

PLANTS = {
    "process": ("setsid sleep 600 <&- >&- 2>&- & echo $! >pid", "kill $(cat pid)"),
    "mount": ("mount -t tmpfs planted $PWD", "cd /; umount $OLDPWD"),
    "cgroup": ("mkdir $CGROUP/planted", "rmdir $CGROUP/planted"),
    "file /tmp": ("touch /tmp/planted", "rm /tmp/planted"),
    "file /dev/shm": ("touch /dev/shm/planted", "rm /dev/shm/planted"),
    "file {base}": ("mkdir -p $JOBCELL_BASE_DIR/n1/x@1", "rmdir $JOBCELL_BASE_DIR/n1/x@1"),
    "file {state}": (
        "mkdir -p $JOBCELL_STATE_DIR/n1; touch $JOBCELL_STATE_DIR/n1/x",
        "rm $JOBCELL_STATE_DIR/n1/x",
    ),
    "shm": ("ipcmk -M 4096", "ipcrm --all=shm"),
    "sem": ("ipcmk -S 1", "ipcrm --all=sem"),
    "msg": ("ipcmk -Q", "ipcrm --all=msg"),
    "loop": ("truncate -s 1M disk; losetup -f --show disk >device", "losetup -d $(cat device)"),
}


@pytest.mark.parametrize("kind", PLANTS)
def test_a_planted_leak_is_found(node, kind):
    plant, remove = PLANTS[kind]
    if kind == "file /tmp" and "/tmp" not in node.sandbox.shared_folders:
        pytest.skip("needs a checkout outside /tmp")
    env = {"CGROUP": str(next(iter(node.sandbox.cgroups.values())))}
    node.spawn("sh", "-ec", plant, env=env).finish()
    try:
        [leak] = node.observer.leaks()
        assert leak.startswith(kind.format(base=node.base, state=node.state))
    finally:
        node.spawn("sh", "-ec", remove, env=env).finish()
    linux.wait_for(lambda: not node.observer.leaks())
