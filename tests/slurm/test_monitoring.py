"""Every alert and dashboard query, against a real Prometheus that has scraped real faults."""

import functools
import http.server
import json
import re
import subprocess
import threading
import urllib.parse
import urllib.request

import pytest

from support import linux, scenarios
from support.cluster import QUICK_REQUEUE
from support.influx import enter_own_network
from support.metrics import need, series
from support.sandbox import SOURCE, Sandbox

pytestmark = pytest.mark.slow

RULES = SOURCE / "packaging/prometheus/jobcell.rules.yml"
DASHBOARD = json.loads((SOURCE / "packaging/grafana/jobcell-fleet.json").read_text())
# The others need minutes or gigabytes, and must only find their series.
PROVOKED = "NodeUnfit StepHung SpaceLow JobsRefused HeldLarge ConfigBad SlurmLeaks".split()
SETTINGS = """
global: {{scrape_interval: 500ms, evaluation_interval: 500ms}}
rule_files: [{rules}]
scrape_configs:
  - {{job_name: ours, metrics_path: /ours.txt, static_configs: [targets: ["127.0.0.1:9100"]]}}
  - {{job_name: stock, metrics_path: /stock.txt, static_configs: [targets: ["127.0.0.2:9100"]]}}
"""


def ask(path, **parameters):
    """None while the server is starting."""
    url = f"http://127.0.0.1:9090/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
            return json.load(answer)["data"]
    except OSError as error:
        assert getattr(error, "code", 503) == 503, (parameters, error.read())
        return None


def query(expression):
    return (ask("query", query=expression) or {}).get("result")


def start_prometheus(sandbox):
    """It scrapes the files in the sandbox's folder, as node_exporter would serve them."""
    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *words):
            pass

    handler = functools.partial(Quiet, directory=sandbox.folder)
    server = sandbox.enter_context(http.server.HTTPServer(("", 9100), handler))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sandbox.callback(server.shutdown)
    (sandbox.folder / "prometheus.yml").write_text(SETTINGS.format(rules=RULES))
    words = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    prometheus = sandbox.enter_context(subprocess.Popen(words, cwd=sandbox.folder))
    sandbox.callback(prometheus.kill)


def figures_of_stock_node(cluster):
    scenarios.child_cgroup(cluster)
    cluster.await_states()
    return cluster.root("jobcell metrics")


def figures_before_and_after_faults(cluster):
    cluster.small_base()
    cluster.user("srun -w n1 true")
    cluster.root("jobcell collect >/dev/null 2>&1 &")
    before = cluster.wait("cat $BED/metrics 2>/dev/null")

    cluster.output(cluster.submit("head -c 20M /dev/zero >/tmp/o", "--stage-out=/tmp/o:/no/o"))
    stuck = cluster.start_job("mkdir /tmp/busy")
    cluster.root(f"mount -t tmpfs busy $BASE/n1/{stuck}@*/tmp/busy")
    cluster.release(stuck)
    hung = cluster.start_job()
    cluster.deadlock(hung, "batch")
    cluster.release(hung)
    cluster.start_job("cat /dev/zero >/tmp/fill")
    cluster.submit("true")
    cluster.root("echo Dirz=/tmp >>$BED/job_container.conf")

    def shows_all(text):
        found = series(text + "\n")
        wanted = ["hung_steps", "config_errors", "node_unfit", 'cells{state="stuck"}']
        return all(map(found.get, [*wanted, 'refused_jobs_total{cause="fault"}'])) and text

    return before, linux.wait_for(lambda: shows_all(cluster.sweep_until("cat $BED/metrics")))


def test_alerts_fire_and_every_panel_has_data(start_cluster):
    need("prometheus")
    settings = ["HungStepAfter=1s", "DrainAfter=0", "SampleInterval=200ms"]
    export = ["MetricsFile=/run/bed/metrics", "InfluxUrl=http://127.0.0.1:1"]
    # The beds end first: a sandbox kills all our children, and they could not remove their cgroups.
    with start_cluster("stock", may_leak=True) as cluster:
        stock = figures_of_stock_node(cluster)
    with start_cluster("both", *settings, *export, slurm=QUICK_REQUEUE, may_leak=True) as cluster:
        before, after = figures_before_and_after_faults(cluster)

    def raised():
        return {alert["labels"]["alertname"][7:] for alert in ask("alerts")["alerts"]}

    with Sandbox() as sandbox:
        enter_own_network(sandbox)
        (sandbox.folder / "ours.txt").write_text(before + "\n")
        start_prometheus(sandbox)
        linux.wait_for(lambda: query("count_over_time(jobcell_node_unfit[1m]) > 3"), "a scrape")
        assert raised() <= {"MetricsStale"}

        (sandbox.folder / "ours.txt").write_text(after + "\n")
        (sandbox.folder / "stock.txt").write_text(stock)
        linux.wait_for(lambda: raised() >= set(PROVOKED), "the alerts")
        for rule in ask("rules")["groups"][0]["rules"]:
            assert rule["health"] == "ok"
            assert all(map(query, re.findall(r"jobcell_\w+", rule["query"]))), rule["name"]
        for panel in DASHBOARD["panels"]:
            for target in panel["targets"]:
                assert query(target["expr"].replace("$instance", ".*")), panel["title"]
