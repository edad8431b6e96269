"""The figures of resources beside dotnet-counters, and the rules that rest on them, at their defaults."""

import csv
import os
import re
import time

import pytest

from support import cgroups
from support.advice import findings, follow
from support.dotnet import diagnostic_tool, newest_dotnet
from support.live import alerts, process_of
from support.waiting import wait_for

MB = 1_000_000
LIMIT = {"DOTNET_GCHeapHardLimit": hex(128 << 20)}


def test_the_figures_agree_with_dotnet_counters(serve, relay_ports, workload, sandbox):
    daemon = serve(*relay_ports.flags).ready()
    program = workload("ready", "wait", "keep:60", "collect", "thin", "background", "spin:2000", "ready", "wait",
                       program="Resources").ready()
    output = sandbox.folder / "counters.csv"
    # The prefix asks .NET 9 and later for the counters that .NET 8 has.
    tool = sandbox.spawn(*diagnostic_tool("dotnet-counters"), "collect", "-p", program.pid, "--format", "csv", "-o",
                         output, "--counters", r"EventCounters\System.Runtime", env=newest_dotnet().variables)
    wait_for(lambda: output.exists() and "Working Set" in output.read_text(), what="the first counters")
    process_of(daemon, program, lambda process: process["totals"]["process"]["cpu_seconds"])
    time.sleep(6)
    before = process_of(daemon, program)["totals"]
    rows_before = len(output.read_text().splitlines())
    program.release()
    program.ready(300)
    time.sleep(8)
    ours, lines = process_of(daemon, program)["totals"], output.read_text().splitlines()
    tool.kill()

    def theirs(name):
        return [float(row[-1]) for row in csv.reader(lines[rows_before:-1]) if row[2].startswith(name)]

    gc, cpu_seconds = ours["gc"], ours["process"]["cpu_seconds"] - before["process"]["cpu_seconds"]
    pairs = {"cpu": (cpu_seconds, sum(theirs("CPU Usage")) / 100 * len(os.sched_getaffinity(0))),
             "working set": (ours["process"]["resident_bytes"] / MB, theirs("Working Set")[-1]),
             "heap": ((gc["heap_bytes"] - gc["fragmented_bytes"]) / MB, theirs("GC Heap Size")[-1]),
             "fragmentation": (100 * gc["fragmented_bytes"] / gc["heap_bytes"], theirs("GC Fragmentation")[-1]),
             "committed": (gc["committed_bytes"] / MB, theirs("GC Committed")[-1])}
    print(pairs)
    for name, (our_value, their_value) in pairs.items():
        # Their heap size takes in what has been allocated since the collection.
        assert our_value == pytest.approx(their_value, rel=0.2 if name == "heap" else 0.1), name


def test_a_leak_near_the_heap_limit_fires_and_a_heap_full_of_garbage_does_not(serve, relay_ports, workload, sandbox):
    daemon = serve(*relay_ports.flags).ready()
    healthy = workload("keep:60", "churn:45000", "wait", program="Resources", env=LIMIT)
    leaking = workload("leak:116", "report", "wait", program="Resources", env=LIMIT)
    print(leaking.report(300))
    [alert] = wait_for(lambda: [each for each in alerts(daemon, "?state=firing") if each["rule"] == "MemoryNearLimit"],
                       120, what="the alert")
    print(alert["summary"], process_of(daemon, healthy)["totals"]["gc"])
    assert alert["pid"] == leaking.pid
    assert f"`clrwatch heap {leaking.pid}`" in alert["advice"]
    assert "heap limit" in findings(daemon, leaking)["memory-near-limit"]
    assert not {"memory-near-limit", "heap-growth"} & findings(daemon, healthy).keys()
    assert [each["pid"] for each in alerts(daemon) if each["rule"] == "MemoryNearLimit"] == [leaking.pid]
    root = follow(sandbox, alert["advice"], "--url", daemon.url)["roots"][0]
    print(root)
    assert "kept" in str(root) and leaking.running


def test_a_slow_leak_is_a_finding_with_its_time_left_and_a_cache_that_has_filled_is_none(serve, relay_ports, workload):
    daemon, limit = serve(*relay_ports.flags).ready(), {"DOTNET_GCHeapHardLimit": hex(512 << 20)}
    grow, serve_on = ["leak:5", "churn:1000", "wait"], ["churn:1000", "wait"]
    leaking = workload(*grow * 90, program="Resources", env=limit)
    caching = workload(*grow * 18, *serve_on * 72, program="Resources", env=limit)
    for step in range(89):
        time.sleep(10)
        assert "heap-growth" not in findings(daemon, caching)
        if evidence := findings(daemon, leaking).get("heap-growth"):
            break
        leaking.release()
        caching.release()
    print(step, evidence)
    minutes_left = ((512 << 20) / MB - 5 * step) / 30
    said = re.search(r"heap limit of 537 MB in about (\d+) minutes", evidence)
    assert int(said[1]) == pytest.approx(minutes_left, rel=0.3) and f"`clrwatch heap {leaking.pid}`" in evidence


@pytest.mark.needs_root("needs a cgroup")
def test_the_quota_of_an_outer_cgroup_is_a_finding(serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags).ready()
    with cgroups.limited("cpu", 5000) as cgroup:
        program = any_workload("ready", "spin:60000", program="Resources").ready()
        (cgroup / "cgroup.procs").write_text(str(program.pid))
        found = wait_for(lambda: findings(daemon, program).get("cpu-throttled"), 150, what="the finding")
        print(found)
        assert "quota of 0.05 CPUs" in found
