"""A real influxd, in a network namespace that the test has to itself."""

import base64
import json
import os
import subprocess
import urllib.parse
import urllib.request

import pytest

from . import linux
from .metrics import need
from .sandbox import IS_ROOT

URL = "http://127.0.0.1:8086"
LOGIN = "admin:hunter2"
CLONE_NEWNET = 0x40000000


def enter_own_network(sandbox):
    if not IS_ROOT:
        pytest.skip("needs root")
    need("ip")
    network = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
    sandbox.callback(os.close, network)
    sandbox.callback(linux.call, "setns", network, 0)
    linux.call("unshare", CLONE_NEWNET)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


class Influx:
    def __init__(self, node):
        need("influxd")
        self.node = node
        self.folder = node.folder("influx")
        self.server = None

    def start(self):
        settings = {f"{part}_DIR": self.folder / part for part in ("META", "DATA", "DATA_WAL")}
        settings.update(HTTP_AUTH_ENABLED="true", MONITOR_STORE_ENABLED="false")
        settings.update(REPORTING_DISABLED="true")
        self.server = self.node.spawn(
            *["influxd", "-config", "/dev/null"],
            env={f"INFLUXDB_{key}": str(value) for key, value in settings.items()},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.node.observer.before.add(f"process {self.server.pid}")
        linux.wait_for(self._has_its_user, "influxd to start")

    def _has_its_user(self):
        try:
            self.query("CREATE USER admin WITH PASSWORD 'hunter2' WITH ALL PRIVILEGES")
        except OSError:
            return False
        return True

    def stop(self):
        self.server.terminate()
        self.server.wait()

    def query(self, text):
        """Returns the rows."""
        form = urllib.parse.urlencode({"db": "jobcell", "q": text}).encode()
        headers = {"Authorization": f"Basic {base64.b64encode(LOGIN.encode()).decode()}"}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(urllib.request.Request(f"{URL}/query", form, headers)) as answer:
            tables = json.load(answer)["results"][0].get("series", [])
        return [dict(zip(table["columns"], row)) for table in tables for row in table["values"]]

    def await_rows(self, text):
        linux.wait_for(lambda: self.query(text), text)
        return self.query(text)
