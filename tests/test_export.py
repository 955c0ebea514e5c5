"""Prometheus and InfluxDB get the figures, and no job ever waits for either."""

import http.server
import os
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from support import linux
from support.influx import LOGIN, URL, Influx, enter_own_network
from support.metrics import NAME, SHOWN_NAME, need, series
from support.node import MESS
from support.sandbox import SOURCE

RULES = SOURCE / "packaging/prometheus/jobcell.rules.yml"


class Collector:
    def __init__(self, node, *settings, secret=LOGIN):
        self.file = node.work / "jobcell.prom"
        credentials = node.sandbox.folder / "credentials"
        credentials.write_text(f"\ufeff\r\n{secret} \r\n")
        credentials.chmod(0o600)
        node.configure(
            *["SampleInterval=100ms", f"MetricsFile={self.file}", f"InfluxUrl={URL}/"],
            *[f"InfluxCredentialsFile={credentials}", *settings],
        )
        self.process = node.start_collector()
        node.observer.before.add(f"process {self.process.pid}")

    def await_log(self, part):
        line = self.process.stderr.readline().decode()
        assert part in line and "hunter2" not in line

    def stop(self):
        self.process.terminate()
        assert "hunter2" not in self.process.finish().err


@pytest.fixture
def influx(node):
    enter_own_network(node.sandbox)
    return Influx(node)


def test_promtool_accepts_the_metrics_of_cells_in_every_state(node):
    node.sh(MESS)
    node.sh("head -c 1M /dev/zero >/tmp/a; false", "--id", "held", "--keep-on-failure", status=1)
    stuck = node.start_job(id="stuck", first="mkdir /tmp/busy")
    busy = Path(node.show("stuck")["scratch"], "tmp/busy")
    linux.mount("busy", busy, "tmpfs")
    stuck.release()
    node.kill_supervisors(node.start_job(id="dead", first="head -c 3M /dev/zero >/tmp/a"), "dead")
    job = node.start_job("--name", os.fsdecode(NAME.encode() + b"\xff"), "--scratch", "32M")

    node.jobcell("metrics", "--output", "out.prom")
    found = series((node.work / "out.prom").read_text())
    assert [found[f'cells{{state="{s}"}}'] for s in ("live", "dead", "stuck", "held")] == [1] * 4
    assert 3 << 20 <= found["awaiting_deletion_bytes"] < 4 << 20 > found["held_bytes"] >= 1 << 20
    assert found['recent_cells{outcome="exited"}'] == 1
    assert found["recent_longest_cleanup_seconds"] > 0 < found['cell_cpu_seconds_total{id="job"}']
    assert found['cell_limit_scratch_bytes{id="job"}'] == 32 << 20
    escaped = SHOWN_NAME.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    assert f'cell_info{{id="job",user="root",name="{escaped}\ufffd"}}' in found
    assert any(name.startswith('cell_stuck_seconds{id="stuck"') for name in found)

    job.release()
    linux.unmount(busy)
    node.jobcell("destroy", "held")
    node.jobcell("sweep")
    node.wait_until_clean()


def test_promtool_accepts_the_rules_and_they_fire():
    need("promtool")
    subprocess.run(["promtool", "check", "rules", RULES], check=True)
    subprocess.run(["promtool", "test", "rules", SOURCE / "tests/alerts.yml"], check=True)


@pytest.mark.parametrize("setting, tags", [("no", "node user"), ("yes", "id node user")])
def test_ids_are_no_tag_unless_that_is_asked_for(node, influx, setting, tags):
    influx.start()
    influx.query("CREATE DATABASE jobcell")
    jobs = [node.start_job(id=id) for id in ("a", "b")]
    collector = Collector(node, f"InfluxIdTag={setting}")
    for id in ("a", "b"):
        influx.await_rows(f"SELECT * FROM jobcell_cell WHERE id = '{id}'")
    keys = [row["tagKey"] for row in influx.query("SHOW TAG KEYS FROM jobcell_cell")]
    assert keys == tags.split()
    collector.stop()
    for job in jobs:
        job.release()


def test_points_come_back_from_influxdb_with_their_names_whole(node, influx):
    influx.start()
    influx.query("CREATE DATABASE jobcell")
    collector = Collector(node)
    job = node.start_job("--name", NAME, then="read line; exit 3")
    live = influx.await_rows("SELECT * FROM jobcell_cell WHERE processes > 0")[-1]
    assert (live["id"], live["node"], live["user"]) == ("job", "n1", "root")
    assert live["name"] == SHOWN_NAME
    for name in ("cmdline", "environ"):
        assert b"hunter2" not in Path(f"/proc/{collector.process.pid}/{name}").read_bytes()
    job.release(3)
    [ended] = influx.await_rows("SELECT * FROM jobcell_job")
    [cell] = node.json("history")
    assert (ended["name"], cell["name"]) == (SHOWN_NAME, NAME)
    for key in ("outcome", "exit_code", "cpu_seconds", "wall_seconds", "killed_processes"):
        assert ended[key] == cell[key]
    assert influx.query("SELECT * FROM jobcell_node WHERE live = 1")
    node.sh("false", "--id", "held", "--keep-on-failure", status=1)
    influx.await_rows("SELECT * FROM jobcell_job WHERE id = 'held'")
    node.jobcell("destroy", "held")
    collector.stop()
    found = series(collector.file.read_text())
    assert found["export_dropped_bytes_total"] == 0


@pytest.mark.parametrize("trouble", ["stopped", "never answers", "errors", "collector stopped"])
def test_row_11_jobs_run_and_leave_nothing_whatever_ails_the_export(node, influx, trouble):
    influx.start()
    if trouble != "errors":
        influx.query("CREATE DATABASE jobcell")
    collector = Collector(node)
    job = node.start_job("--scratch", "32M")
    linux.wait_for(lambda: list(node.data.glob("n1/samples/job@*")))
    victim = collector.process if trouble == "collector stopped" else influx.server
    if trouble == "stopped":
        influx.stop()
    elif trouble != "errors":
        victim.send_signal(signal.SIGSTOP)

    assert job.release().err == ""
    assert node.sh(f"{MESS} echo done", "--id", "second").out == "done\n"
    node.assert_clean()
    if trouble != "collector stopped":
        linux.wait_for(lambda: 'outcome="exited"} 2' in collector.file.read_text())

    if trouble == "stopped":
        influx.start()
    elif trouble == "errors":
        collector.await_log("HTTP 404")
        influx.query("CREATE DATABASE jobcell")
    else:
        victim.send_signal(signal.SIGCONT)
    linux.wait_for(lambda: len(influx.query("SELECT * FROM jobcell_job")) == 2)
    collector.stop()


def test_wrong_credentials_are_named_but_not_shown(node, influx):
    influx.start()
    collector = Collector(node, secret="nobody:hunter2")
    collector.await_log("refuses the credentials")
    collector.stop()
    (node.sandbox.folder / "credentials").chmod(0o644)
    assert "open to every user" in node.jobcell("collect", status=2).err
    node.configure("InfluxUrl=http://admin:hunter2@127.0.0.1")
    refusal = node.jobcell("collect", status=2).err
    assert "InfluxCredentialsFile" in refusal and "hunter2" not in refusal


def test_the_second_interface_has_its_path_and_token(node):
    """Debian's influxd is too old for it, so this only looks at the request."""
    seen = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            seen.append((self.path, self.headers["Authorization"], body.split()[0]))
            self.send_response(204)
            self.end_headers()

    enter_own_network(node.sandbox)
    with http.server.HTTPServer(("127.0.0.1", 8086), Handler) as server:
        thread = threading.Thread(target=server.handle_request, daemon=True)
        thread.start()
        collector = Collector(node, 'InfluxOrg="a&b c"', "InfluxDatabase=hpc", secret="hunter2==")
        thread.join(linux.PATIENCE)
    collector.stop()
    path = "/api/v2/write?org=a%26b%20c&bucket=hpc"
    assert seen == [(path, "Token hunter2==", b"jobcell_node,node=n1")]
