"""/metrics and the shipped rules, against real Prometheus."""

import pytest

from support.live import processes
from support.paths import DATA, ROOT
from support.prometheus import Prometheus, metric, promtool, samples
from support.recordings import EXITED, KILLED, STORMS
from support.views import replace_in_events

RULES = ROOT / "config/prometheus/clrwatch.rules.yml"


@pytest.mark.sanitize
def test_the_text_is_valid_and_holds_the_figures_of_the_api(serve):
    daemon = serve("--replay", KILLED.folder).ready()
    response, [process] = daemon.request("/metrics"), processes(daemon)
    assert response.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    assert promtool("check", "metrics", text=response.text) == ""
    series = [(name, *sorted(labels.items())) for name, labels, _ in samples(response.text)]
    assert len(set(series)) == len(series)

    totals = process["totals"]
    assert metric(daemon, "clrwatch_jit_methods_total", app="Workload") == [totals["jit"]["methods"]]
    assert metric(daemon, "clrwatch_jit_by_tier_total") == list(totals["jit"]["by_tier"].values())
    assert sum(metric(daemon, "clrwatch_jit_by_cause_total")) == totals["jit"]["unbounded_methods"]
    assert metric(daemon, "clrwatch_jit_duration_seconds_sum") == [pytest.approx(totals["jit"]["seconds"])]
    assert sum(metric(daemon, "clrwatch_gc_pause_duration_seconds_count")) == totals["gc"]["pauses"]
    buckets = metric(daemon, "clrwatch_gc_pause_duration_seconds_bucket", generation="gen2")
    assert buckets == sorted(buckets)
    assert buckets[-1:] == metric(daemon, "clrwatch_gc_pause_duration_seconds_count", generation="gen2")


def test_what_is_not_measured_has_no_series(serve):
    daemon = serve("--replay", EXITED.folder).ready()
    assert metric(daemon, "clrwatch_loader_assemblies_loaded_total")
    assert metric(daemon, "clrwatch_loader_types_loaded_total") == []


def test_an_awkward_name_stays_one_label(serve, tmp_path):
    folder = KILLED.unpack(tmp_path)
    replace_in_events(folder, b"Workload, V", b'a"\\\n}\xff{b, V')
    text = serve("--replay", folder).ready().request("/metrics").text
    assert promtool("check", "metrics", text=text) == ""
    assert {labels["app"] for _, labels, _ in samples(text) if "app" in labels} == {'a"\\\n}\ufffd{b'}


def test_the_rules_pass_their_tests():
    assert "SUCCESS" in promtool("test", "rules", DATA / "prometheus-rules.test.yml")


def test_prometheus_scrapes_two_daemons_and_each_recording_rule_has_data(serve, sandbox):
    daemons = [serve("--replay", recording.folder).ready() for recording in STORMS]
    prometheus = Prometheus(sandbox).start(*daemons, rule_files=[RULES])
    expected = {f"127.0.0.1:{daemon.port}": sum(process["totals"]["jit"]["methods"] for process in processes(daemon))
                for daemon in daemons}
    prometheus.await_query("sum by (instance) (clrwatch_jit_methods_total)",
                           lambda rows: {labels["instance"]: value for labels, value in rows} == expected)

    rules = [rule for group in prometheus.get("/api/v1/rules")["data"]["groups"] for rule in group["rules"]]
    assert not [rule for rule in rules if rule["health"] == "err"]
    for name in [rule["name"] for rule in rules if rule["name"].startswith("app")]:
        prometheus.await_query(name)
