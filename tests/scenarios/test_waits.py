"""Starved thread pools and lock convoys at the default settings, and the figures beside dotnet-counters."""

import csv
import time

import pytest

from support.advice import command_in, findings, findings_view, follow
from support.corpus import msbuild
from support.dotnet import diagnostic_tool, find_powershell, newest_dotnet
from support.live import alerts
from support.paths import CLRWATCH
from support.ports import free_port
from support.waiting import wait_for
from support.watching import start_watching, watched_process
from support.workload import Workload

WORKERS, QUEUE, WAITS = "ThreadPool Thread Count", "ThreadPool Queue Length", "Monitor Lock Contention Count"
FINDING_OF = {"ThreadPoolStarvation": "thread-pool-starvation", "LockContention": "lock-contention"}
FAULTS = {"starve": ("ThreadPoolStarvation", "BlockOnPriceLookup"),
          "starve-asleep": ("ThreadPoolStarvation", "SleepOnPoolThread"),
          "starve-querying": ("ThreadPoolStarvation", "QueryOnPoolThread"),
          "convoy": ("LockContention", "UpdateLedgerUnderMonitor"),
          "convoy-lock": ("LockContention", "UpdateLedgerUnderLock")}
LONGER_THAN_THE_RULES = 180


def readings(path, name):
    rows = csv.reader(path.read_text().splitlines()) if path.exists() else []
    return [float(row[4]) for row in rows if len(row) == 5 and row[2].startswith(name)]


def firing(daemon):
    return {alert["pid"]: alert for alert in alerts(daemon, "?state=firing") if alert["rule"] in FINDING_OF}


@pytest.mark.parametrize("step, figure",
                         [("starve", "blocking_adjustments"), ("starve-asleep", "starvation_adjustments")])
def test_the_figures_agree_with_dotnet_counters(without_lttng, sandbox, workload, dotnet, step, figure):
    convoys = ["convoy:1500", *["convoy-lock:1500"] * (dotnet.major >= 9)]
    daemon = without_lttng()
    program = workload("ready", "wait", "waits", *convoys, f"{step}:6000", "sleep:2500", "waits", "wait",
                       launcher=None).ready()
    start_watching(daemon, program.pid)
    path = sandbox.folder / "counters.csv"
    sandbox.spawn(*diagnostic_tool("dotnet-counters"), "collect", "--process-id", program.pid, "--output", path,
                  "--counters", r"EventCounters\System.Runtime", env=newest_dotnet().variables)
    wait_for(lambda: readings(path, WORKERS), 120, what="the first counters")
    program.release()
    before, after = program.report(), program.report()

    waits = after["lock_contentions"] - before["lock_contentions"]
    totals = watched_process(daemon, program.pid, lambda process: process["totals"]["contention"]["waits"] >= waits
                             and process["totals"]["thread_pool"]["workers"] == after["workers"])["totals"]
    wait_for(lambda: readings(path, WORKERS)[-1] == after["workers"] and sum(readings(path, WAITS)) >= waits - 2)
    print(totals["thread_pool"], totals["contention"], sum(readings(path, WAITS)), readings(path, WORKERS)[-1])
    assert totals["contention"]["waits"] == pytest.approx(sum(readings(path, WAITS)), rel=0.02)
    assert max(readings(path, QUEUE)) > 100 and totals["thread_pool"][figure] >= 3


def test_each_fault_leads_to_its_method_and_the_healthy_raise_nothing(serve, relay_ports, sandbox, workload, dotnet):
    daemon, port = serve(*relay_ports.flags).ready(), free_port()
    faulty = {step: workload("ready", "wait", f"{step}:900000", launcher="run").ready()
              for step in FAULTS if step != "convoy-lock" or dotnet.major >= 9}
    service = workload(port, program="Web", launcher="run").ready(120)
    burst = workload("ready", "wait", "starve:8000", "block-one:900000", launcher="run").ready()
    for program in *faulty.values(), burst, service:
        unchecked = wait_for(lambda: findings_view(daemon, program)["not_checked"]["thread-pool-starvation"],
                             until=lambda advice: str(program.pid) in advice)
        sandbox.run(CLRWATCH, *command_in(unchecked), "--url", daemon.url)
        program.release()
    started = time.monotonic()
    for path in "orders/5", "primes/20000":
        sandbox.spawn("wrk", "--threads=1", "--connections=128", "--duration=900s", f"http://127.0.0.1:{port}/{path}")

    for step, program in faulty.items():
        rule, method = FAULTS[step]
        alert = wait_for(lambda: firing(daemon).get(program.pid), 300, what=f"the alert about {step}")
        evidence = findings(daemon, program)[FINDING_OF[rule]]
        assert alert["rule"] == rule and command_in(alert["advice"]) == command_in(evidence)
        caller = follow(sandbox, alert["advice"], "--url", daemon.url)["callers"][0]
        print(f"{time.monotonic() - started:.0f} s", alert["summary"], evidence, caller["method"], caller["share"])
        assert caller["method"] == f"Workload.Waiting.{method}"
        program.kill()

    time.sleep(max(0, started + LONGER_THAN_THE_RULES - time.monotonic()))
    totals = watched_process(daemon, service.pid)["totals"]
    print("service", totals["thread_pool"], totals["contention"], totals["process"])
    assert findings(daemon, service) == {} and not findings(daemon, burst).keys() & FINDING_OF.values()
    assert [alert for alert in alerts(daemon) if alert["pid"] in (service.pid, burst.pid)] == []


def test_powershell_and_builds_raise_nothing(without_lttng, sandbox, any_dotnet):
    script = """'ready'; while ($true) {
        1..20 | ForEach-Object -Parallel { Start-Sleep -Milliseconds 200; Get-Date } -ThrottleLimit 10 | Out-Null
        Start-Sleep 2 }"""
    daemon, build = without_lttng(), msbuild(any_dotnet)
    shell = sandbox.spawn(any_dotnet.host, find_powershell(any_dotnet), "-NoProfile", "-Command", script, kind=Workload,
                          env={**any_dotnet.variables, "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
                               "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}).ready(120)
    start_watching(daemon, shell.pid)
    until, programs = time.monotonic() + LONGER_THAN_THE_RULES, [shell]
    for _ in range(2):
        programs.append(sandbox.spawn(any_dotnet.host, *build.arguments,
                                      env={**any_dotnet.variables, **build.variables}))
        wait_for(lambda: daemon.request(f"/api/v1/watches/{programs[-1].pid}", "POST").status == 200, what="a watch")
        assert programs[-1].wait(600) == 0, programs[-1].log
    time.sleep(max(0, until - time.monotonic()))
    for program in programs:
        totals = watched_process(daemon, program.pid)["totals"]
        print(totals["thread_pool"], totals["contention"])
        assert not findings(daemon, program).keys() & FINDING_OF.values()
    assert [alert for alert in alerts(daemon) if alert["rule"] in FINDING_OF] == []
