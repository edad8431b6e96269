"""/metrics and the shipped rules, against real Prometheus."""

import gzip
import re

import pytest
import yaml

from bench.host import Emitter
from support.daemon import exchange
from support.live import processes
from support.paths import DATA, ROOT
from support.peers import peer
from support.ports import free_port
from support.prometheus import Prometheus, metric, promtool, samples
from support.recordings import EXITED, KILLED, STORMS
from support.views import replace_in_events
from support.waiting import wait_for
from support.workload import Workload

RULES = ROOT / "config/prometheus/clrwatch.rules.yml"
OPENTELEMETRY_RULES = ROOT / "config/prometheus/opentelemetry.rules.yml"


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
    for name in [rule["name"] for rule in rules if rule["name"].startswith("service")]:
        prometheus.await_query(name)


def documented_jobs():
    """The scrape configurations of docs/fleet.md: Prometheus's own, and that of a Collector's receiver."""
    own, collector = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/fleet.md").read_text(), re.S))
    return own["scrape_configs"] + collector["receivers"]["prometheus"]["config"]["scrape_configs"]


def test_the_documented_jobs_keep_our_app_label(serve, sandbox):
    token = sandbox.folder / "token"
    token.write_text("0123456789abcdef" * 4)
    token.chmod(0o600)
    daemon = serve("--replay", KILLED.folder, "--token-file", token).ready()
    target = {"targets": [f"127.0.0.1:{daemon.port}"], "labels": {"app": "monitoring"}}
    jobs = [{**job, "job_name": f"job{index}", "scrape_interval": "500ms", "static_configs": [target],
             "authorization": {"credentials_file": str(token)}} for index, job in enumerate(documented_jobs())]
    rows = Prometheus(sandbox).start(jobs=jobs).await_query("clrwatch_jit_methods_total", lambda rows: len(rows) == 2)
    assert [labels["app"] for labels, _ in rows] == ["Workload", "Workload"]


def test_the_opentelemetry_rules_give_the_series_that_its_own_packages_export(serve, sandbox, any_dotnet):
    assert "SUCCESS" in promtool("check", "rules", OPENTELEMETRY_RULES)
    port = free_port()
    sandbox.spawn(any_dotnet.host, peer("OpenTelemetryNames"), port, env=any_dotnet.variables, kind=Workload).ready()
    daemon = serve("--replay", KILLED.folder).ready()
    prometheus = Prometheus(sandbox).start(rule_files=[OPENTELEMETRY_RULES], interval="1s", jobs=[
        {"job_name": name, "static_configs": [{"targets": [f"127.0.0.1:{target}"]}]}
        for name, target in (("clrwatch", daemon.port), ("instrumented", port))])

    def series(name, job):
        rows = prometheus.await_query(f'{name}{{job="{job}"}}')
        return {labels.get("gc_heap_generation"): value for labels, value in rows}

    [group] = yaml.safe_load(OPENTELEMETRY_RULES.read_text())["groups"]
    for name in [rule["record"] for rule in group["rules"]]:
        assert series(name, "Workload").keys() == series(name, "instrumented").keys(), name
    [process] = processes(daemon)
    assert series("dotnet_jit_compiled_methods_total", "Workload") == {None: process["totals"]["jit"]["methods"]}
    assert series("dotnet_gc_collections_total", "Workload") == process["totals"]["gc"]["by_generation"]


def test_the_opentelemetry_rules_count_nothing_twice():
    assert "SUCCESS" in promtool("test", "rules", DATA / "opentelemetry-rules.test.yml")


@pytest.mark.sanitize
def test_a_scrape_that_is_too_long_to_keep_as_text_is_whole_with_and_without_gzip(serve, sandbox, relay_ports):
    daemon, count = serve(*relay_ports.flags).ready(), 250
    emitter = Emitter(sandbox, count, methods=10 * count, seconds=1)
    emitter.release()
    emitter.finish()

    def methods(text):
        return re.findall(r"^clrwatch_jit_methods_total{.*} (\d+)$", text, re.M)

    wait_for(lambda: methods(daemon.request("/metrics").text) == ["10"] * count, what="all methods")
    with daemon.connect() as connection:
        assert exchange(connection, "/metrics", "HEAD").status == 200
        first, second = (exchange(connection, "/metrics") for _ in range(2))
        packed = exchange(connection, "/metrics", headers={"Accept-Encoding": "gzip"})
    assert (first.headers["Content-Encoding"], packed.headers["Content-Encoding"]) == (None, "gzip")
    for text in (first.text, second.text, gzip.decompress(packed.body).decode()):
        assert len(text) > 3 * 2**20 and methods(text) == ["10"] * count
        assert text.splitlines()[-1].startswith('clrwatch_processes{state="unknown"}')
    assert promtool("check", "metrics", text=second.text) == ""
