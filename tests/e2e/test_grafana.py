"""The Grafana dashboard's queries, against real Prometheus."""

import json
import math
import re

from support.live import FAST, QUICK_STORM, configured
from support.paths import ROOT
from support.prometheus import Prometheus
from support.watching import start_watching

DASHBOARD = json.loads((ROOT / "config/grafana/clrwatch.json").read_text())


def test_every_query_has_data(serve, sandbox, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST, "--profile", "detailed", *configured(sandbox, QUICK_STORM)).ready()
    any_workload("lambda:100/s:600")
    any_workload("throw", "alloc", "contend", "collect:5/s:600", profile="detailed")
    start_watching(daemon, any_workload("ready", "block-one:600000").ready().pid)
    prometheus = Prometheus(sandbox).start(daemon)

    values = {"__rate_interval": "1m"}

    def filled(query):
        return re.sub(r"\$(\w+)", lambda match: values[match[1]], query)

    for variable in DASHBOARD["templating"]["list"][1:]:
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", filled(variable["query"])).groups()
        rows = prometheus.await_query(f'{series} and on (process_id) clrwatch_process_info{{service!=""}}')
        values[variable["name"]] = rows[0][0][label]

    queries = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
    assert len(queries) > 10 and values["service"] == "Workload"
    declared = daemon.request("/metrics").text
    for query in queries:
        if "cgroup_memory_limit" in query:  # it has data only where the tests run under a limit
            assert all(f"# TYPE {name} " in declared for name in re.findall(r"clrwatch_\w+", query))
            prometheus.await_query(filled(query), lambda rows: True)
        else:
            prometheus.await_query(filled(query), lambda rows: any(not math.isnan(value) for _, value in rows))
