"""Real Prometheus and Alertmanager on loopback, and the text of /metrics."""

import contextlib
import json
import re
import subprocess
import tempfile
import urllib.parse
import urllib.request
from pathlib import Path

from .ports import free_port
from .waiting import DEADLINE, wait_for

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
_LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


def promtool(*arguments, text=None):
    """Runs promtool, which has to succeed, and returns what it has printed."""
    result = subprocess.run(["promtool", *map(str, arguments)], input=text or "", encoding="utf-8", timeout=DEADLINE,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout
    return result.stdout


def samples(text):
    """Each sample of Prometheus's text format, as (name, labels, value)."""
    def unescaped(value):
        return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], value)

    lines = [_SAMPLE.fullmatch(line) for line in text.split("\n") if line and not line.startswith("#")]
    return [(line[1], {name: unescaped(value) for name, value in _LABEL.findall(line[2] or "")}, float(line[3]))
            for line in lines]


def metric(daemon, name, **labels):
    """The values of the daemon's series that have this name and these labels."""
    return [value for found, its_labels, value in samples(daemon.request("/metrics").text)
            if found == name and labels.items() <= its_labels.items()]


class _Service:
    """The sandbox stops it at the end of the test."""

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        self.folder = Path(tempfile.mkdtemp(dir=sandbox.folder))
        self.process = None

    def get(self, path, **query):
        with _DIRECT.open(f"{self.url}{path}?{urllib.parse.urlencode(query)}", timeout=DEADLINE) as response:
            return json.load(response)

    def stop(self):
        self.process.stop()

    def _start(self, program, configuration, *flags):
        def is_ready():
            with contextlib.suppress(OSError), _DIRECT.open(f"{self.url}/-/ready", timeout=DEADLINE):
                return True

        file = self.folder / "configuration.yml"
        file.write_text(json.dumps(configuration))  # JSON is YAML
        self.process = self.sandbox.spawn(program, f"--config.file={file}", f"--web.listen-address={self.address}",
                                          *flags)
        wait_for(lambda: not self.process.running or is_ready(), what=f"{program} to be ready")
        assert self.process.running, f"{program} ended:\n{self.process.log}"
        return self


class Alertmanager(_Service):
    """`url` is known before `start`, and stays after `stop`. With a webhook's URL, it passes alerts on at once."""

    def __init__(self, sandbox, prefix=""):
        super().__init__(sandbox)
        self.url += prefix

    def start(self, webhook=None):
        receiver = {"name": "all", "webhook_configs": [{"url": webhook}] if webhook else []}
        route = {"receiver": "all", "group_by": ["..."], "group_wait": "0s", "group_interval": "200ms"}
        return self._start("prometheus-alertmanager", {"route": route, "receivers": [receiver]},
                           f"--storage.path={self.folder}", "--cluster.listen-address=",
                           f"--web.external-url={self.url}")

    def alerts(self, name=None):
        """Those that have not ended."""
        return [alert for alert in self.get("/api/v2/alerts") if name in (None, alert["labels"]["alertname"])]


class Prometheus(_Service):
    """Prometheus(sandbox).start(daemon, ...) scrapes them as the job "clrwatch", after a few seconds.

    `jobs` are scrape configurations to use instead.
    """

    def start(self, *daemons, rule_files=(), interval="500ms", jobs=None):
        targets = [f"127.0.0.1:{daemon.port}" for daemon in daemons]
        return self._start("prometheus", {
            "global": {"scrape_interval": interval, "scrape_timeout": interval, "evaluation_interval": interval},
            "rule_files": [str(file) for file in rule_files],
            "scrape_configs": jobs or [{"job_name": "clrwatch", "static_configs": [{"targets": targets}]}],
        }, f"--storage.tsdb.path={self.folder / 'data'}")

    def query(self, expression):
        """An instant vector, as a list of (labels, value). A bad expression raises."""
        return [(row["metric"], float(row["value"][1]))
                for row in self.get("/api/v1/query", query=expression)["data"]["result"]]

    def await_query(self, expression, until=bool):
        return wait_for(lambda: self.query(expression), until=until, what=expression)
