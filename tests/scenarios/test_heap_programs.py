"""Heap graphs of programs that were not written for it, and of processes that are short of memory."""

import urllib.request
from collections import Counter

import pytest

from support.cgroups import limited
from support.daemon import assert_problem
from support.dotnet import find_powershell
from support.heap import (EVERY_LEAK, ask, gcdump_report, gcdump_rows, own_figures, run_steps, serve_with_token,
                          start_leaks, take, types_of)
from support.live import status
from support.paths import WORKLOADS
from support.ports import free_port
from support.watching import count_sessions, start_watching, watch_of, watched_process
from support.workload import Workload, start_workload


@pytest.fixture
def daemon(sandbox, serve, relay_ports):
    return serve_with_token(sandbox, serve, *relay_ports.flags)


def test_counts_and_sizes_agree_with_gcdump(sandbox, daemon, dotnet):
    program = start_leaks(sandbox, dotnet, *EVERY_LEAK)
    theirs = {name: (count, count * size) for name, count, size in gcdump_rows(gcdump_report(sandbox, program))
              if name.startswith("Leaks.") and "[" not in name}
    ours = types_of(take(daemon, program))
    assert len(theirs) == 6
    assert {name: (ours[name]["count"], ours[name]["bytes"]) for name in theirs} == theirs


def assert_agrees_with_gcdump(sandbox, daemon, program):
    """The program lives on between the two, so a few of its objects come and go."""
    for _ in range(2):  # the first session leaves objects of its own, some of which wait to be finalized
        take(daemon, program)
    report = gcdump_report(sandbox, program)
    graph = take(daemon, program)
    assert graph["complete"], graph["notes"]
    total_bytes = int(report.split()[0].replace(",", ""))
    theirs = Counter()
    for name, count, _ in gcdump_rows(report):
        theirs[name] += count
    total_objects = sum(theirs.values())  # its heading counts a node for each static field too
    shared = [row for row in graph["types"] if row["name"] in theirs]
    equal = [row for row in shared if row["count"] == theirs[row["name"]]]
    print(f"objects {graph['objects']} for {total_objects}, bytes {graph['bytes']} for {total_bytes}, "
          f"{len(equal)} of {len(shared)} types equal, pause {graph['pause_seconds']} "
          f"of {graph['expected_pause_seconds']}")
    assert graph["objects"] == pytest.approx(total_objects, rel=0.02)
    assert graph["bytes"] == pytest.approx(total_bytes, rel=0.05)  # a pool may trim a few large buffers
    assert len(equal) > max(0.95 * len(shared), 200)
    return graph


@pytest.mark.parametrize("server", "01", ids=["workstation", "server"])
def test_a_web_service_agrees_with_gcdump_and_serves_on(sandbox, daemon, dotnet, server):
    port = free_port()
    program = start_workload(sandbox, dotnet, port, program="Web", launcher="run",
                             env={"DOTNET_gcServer": server}).ready()
    for _ in range(2):
        for number in range(100):
            assert urllib.request.urlopen(f"http://127.0.0.1:{port}/orders/{number}").status == 200
        assert_agrees_with_gcdump(sandbox, daemon, program)


@pytest.mark.parametrize("server", "01", ids=["workstation", "server"])
def test_a_variable_of_powershell_is_found(sandbox, daemon, any_dotnet, server):
    script = "$hoard = 1..20000 | ForEach-Object { [version]::new(1, $_) }; 'ready'; [Console]::ReadLine()"
    variables = {**any_dotnet.variables, "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "DOTNET_gcServer": server,
                 "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    program = sandbox.spawn(any_dotnet.host, find_powershell(any_dotnet), "-NoProfile", "-Command", script,
                            env=variables, kind=Workload).ready()
    holder = types_of(assert_agrees_with_gcdump(sandbox, daemon, program))["System.Version"]["holders"][0]
    print(holder)
    assert holder["count"] >= 20000
    assert "System.Management.Automation.PSVariable" in [step["type"] for step in holder["path"]]


@pytest.mark.needs_root("needs a cgroup")
def test_a_process_is_never_killed_on_its_way_to_its_cgroups_limit(sandbox, daemon, dotnet):
    with limited("memory", 150 << 20) as cgroup:
        program = sandbox.spawn("sh", "-c", 'echo $$ > "$0" && exec "$@"', cgroup / "cgroup.procs", dotnet.host,
                                WORKLOADS / "Leaks.dll", env={**dotnet.variables, "DOTNET_GCHeapHardLimit": "10000000"},
                                kind=Workload).ready()
        try:
            outcomes = []
            while len(outcomes) < 2 or outcomes[-1] != "refused":
                run_steps(program, "links:500000")
                response = ask(daemon, program)
                if response.status == 200:
                    outcomes.append("whole" if response.json()["complete"] else "incomplete")
                else:
                    assert "could be killed" in assert_problem(response, 409)["detail"]
                    outcomes.append("refused")
                assert own_figures(program)["heap_bytes"] > len(outcomes) * 12e6
            assert list(dict.fromkeys(outcomes)) == ["whole", "incomplete", "refused"]
        finally:
            program.kill()


def test_every_runtime_gives_a_graph_twice(sandbox, daemon, every_dotnet):
    program = start_leaks(sandbox, every_dotnet, "subscribers:100")
    for _ in range(2):
        graph = take(daemon, program)
        assert graph["complete"]
        assert types_of(graph)["Leaks.Subscriber"]["holders"][0]["root"]["field"] == "PriceChanged"


def test_a_standing_session_counts_the_collections_and_gets_none_of_the_graph(sandbox, daemon, dotnet):
    program = start_leaks(sandbox, dotnet, "links:1000000")
    start_watching(daemon, program.pid)
    watch_of(daemon, program.pid)
    before, sessions = own_figures(program)["collections"], count_sessions(program.pid)
    for _ in range(2):
        assert take(daemon, program)["notes"] == []
    added = own_figures(program)["collections"] - before
    assert added == (2 if dotnet.major >= 10 else 4)
    watched_process(daemon, program.pid, lambda seen: seen["totals"]["gc"]["collections"] == added)
    assert status(daemon)["ingest"]["events"] < 1000 and count_sessions(program.pid) == sessions
