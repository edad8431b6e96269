"""Heap graphs of real processes."""

import json

import pytest

from support.daemon import assert_problem
from support.heap import EVERY_LEAK, ask, own_figures, run_steps, serve_with_token, start_leaks, take, types_of
from support.live import FAST, frozen, process_of, status
from support.openapi import Description
from support.ports import free_port
from support.recordings import EXITED, run_clrwatch

HEAP_LIMIT = {"DOTNET_GCHeapHardLimit": "8000000"}  # 134 MB
SERVER_GC = {"DOTNET_gcServer": "1", "DOTNET_GCDynamicAdaptationMode": "0"}


@pytest.fixture
def start_daemon(sandbox, serve, relay_ports):
    return lambda *flags: serve_with_token(sandbox, serve, *relay_ports.flags, *FAST, *flags)


def holder_of(graph, name):
    holder = types_of(graph)[name]["holders"][0]
    return holder["root"]["field"] or holder["root"]["kind"], holder["count"]


@pytest.mark.parametrize("variables", [{}, SERVER_GC], ids=["workstation", "server"])
def test_each_leak_of_an_untraced_process_leads_to_its_root(sandbox, start_daemon, dotnet, variables):
    daemon, program = start_daemon(), start_leaks(sandbox, dotnet, *EVERY_LEAK, env=variables)
    response = ask(daemon, program)
    Description(daemon).check("/api/v1/heap/{host_pid}/graph", response)
    graph = response.json()
    assert graph["complete"] and graph["pause_seconds"] > 0
    assert "secret-user" not in response.text

    assert graph["roots"][0]["root"]["field"] == "OpenSessions"
    assert holder_of(graph, "Leaks.Session") == ("OpenSessions", 2999)  # another field is nearer to the newest
    assert holder_of(graph, "System.Byte[]")[0] == "OpenSessions"
    assert holder_of(graph, "Leaks.Attachment") == ("OpenSessions", 40)
    assert holder_of(graph, "Leaks.Subscriber") == ("PriceChanged", 500)
    assert holder_of(graph, "Leaks.Link") == ("chain", 50000)
    assert holder_of(graph, "Leaks.Handled") == ("strong_handle", 70)
    assert holder_of(graph, "Leaks.Local") == ("stack", 90)

    types = types_of(graph)
    assert [step["type"] for step in types["Leaks.Subscriber"]["holders"][0]["path"]][-2:] == [
        "System.Action", "Leaks.Subscriber"]
    assert types["Leaks.Subscriber"]["retained_bytes"] == 500 * (24 + 424)
    assert types["Leaks.Link"]["retained_bytes"] == types["Leaks.Link"]["bytes"] == 50000 * 24


@pytest.mark.sanitize
def test_growth_leads_to_the_field_that_grew_and_not_to_the_largest(sandbox, start_daemon, any_dotnet):
    daemon, program = start_daemon(), start_leaks(sandbox, any_dotnet, "blocks:100", "sessions:10")
    assert_problem(ask(daemon, program, "growth"), 404)
    files = sandbox.folder / "before.json", sandbox.folder / "after.json"
    for file in files:
        taken = run_clrwatch("heap", program.pid, "--format", "json", *daemon.client_flags)
        assert taken.stderr.index("expect a pause of up to") < taken.stderr.index("was paused for")
        file.write_text(taken.stdout)
        run_steps(program, "sessions:2000")

    for route in "estimate", "latest", "growth":
        Description(daemon).check("/api/v1/heap/{host_pid}/" + route, ask(daemon, program, route))
    assert "held by static field Blocks" in run_clrwatch("heap", program.pid, *daemon.client_flags).stdout
    program.kill()
    assert "static field OpenSessions" in run_clrwatch("heap", program.pid, "--growth", *daemon.client_flags).stdout

    growth = json.loads(run_clrwatch("heap", *files, "--format", "json").stdout)
    assert growth["roots"][0]["root"]["field"] == "OpenSessions"
    assert (growth["types"][0]["name"], growth["types"][0]["holder"]["root"]["field"]) == (
        "System.Byte[]", "OpenSessions")
    assert types_of(growth)["Leaks.Session"]["count_change"] == 2000


def test_a_traced_process_keeps_exact_figures_and_floods_nothing(sandbox, start_daemon, dotnet):
    daemon = start_daemon()
    program = start_leaks(sandbox, dotnet, "links:300000", launcher="run", env={"DOTNET_TieredCompilation": "0"})
    process_of(daemon, program)
    assert take(daemon, program)["complete"]
    own_figures(program)  # compiles what reporting takes
    own = own_figures(program)
    totals = process_of(daemon, program, lambda seen: seen["totals"]["jit"]["methods"] >= own["methods"])["totals"]
    assert (totals["jit"]["methods"], totals["gc"]["collections"]) == (own["methods"], own["collections"])
    ingest = status(daemon)["ingest"]
    assert ingest["events"] < 5000 and ingest["events_discarded"] == 0


def test_a_process_at_131_of_134_mb_survives_and_shows_its_leak(sandbox, start_daemon, dotnet):
    daemon, program = start_daemon(), start_leaks(sandbox, dotnet, "blocks:1308", env=HEAP_LIMIT)
    graph = take(daemon, program)
    assert graph["bytes"] > 130.8e6 and graph["roots"][0]["root"]["field"] == "Blocks"
    assert own_figures(program)["heap_bytes"] > 130.8e6


def test_an_exhausted_heap_is_left_alone(sandbox, start_daemon, any_dotnet):
    daemon, program = start_daemon(), start_leaks(sandbox, any_dotnet, "blocks:1300", env=HEAP_LIMIT)
    while not ask(daemon, program, "estimate").json()["refusal"]:
        run_steps(program, "blocks:1")
    assert "run out of memory" in assert_problem(ask(daemon, program), 409)["detail"]
    for command in "stacks", "watch":
        assert "run out of memory" in run_clrwatch(command, *daemon.client_flags, program.pid).stderr


def test_past_the_memory_ceiling_only_counts_and_sizes_are_given(sandbox, start_daemon, any_dotnet):
    daemon = start_daemon("--heap-max-memory", "1M")
    graph = take(daemon, start_leaks(sandbox, any_dotnet, "links:50000"))
    assert not graph["complete"] and "max_memory" in graph["notes"][0]
    assert graph["types"][0] == {"name": "Leaks.Link", "count": 50000, "bytes": 1200000, "retained_bytes": None,
                                 "holders": []}


def test_nothing_is_collected_for_an_estimate_or_a_refusal(sandbox, serve, start_daemon, any_dotnet):
    program = start_leaks(sandbox, any_dotnet, "blocks:300")
    before = own_figures(program)["collections"]

    daemon = start_daemon("--heap-max-size", "20M")
    estimate = ask(daemon, program, "estimate").json()
    assert estimate["heap_bytes"] > 30e6 and "max_size" in estimate["refusal"]
    assert "max_size" in assert_problem(ask(daemon, program), 409)["detail"]
    assert "no .NET process" in assert_problem(ask(daemon, daemon.process, "estimate"), 409)["detail"]
    assert_problem(daemon.request("/api/v1/heap/me/graph", "POST"), 404)
    assert_problem(ask(serve("--replay", EXITED.folder).ready(), program, "estimate"), 409)
    assert own_figures(program)["collections"] == before


def test_without_a_token_the_daemon_refuses_and_the_command_uses_its_users_rights(sandbox, serve, relay_ports,
                                                                                  any_dotnet):
    daemon, program = serve(*relay_ports.flags).ready(), start_leaks(sandbox, any_dotnet, "links:50000")
    assert "token" in assert_problem(ask(daemon, program), 403)["detail"]
    for url in daemon.url, f"http://127.0.0.1:{free_port()}":
        result = run_clrwatch("heap", "--url", url, program.pid)
        assert result.returncode == 0 and "static field chain" in result.stdout, result.stderr
        assert "expect a pause" in result.stderr
    assert "--format json" in run_clrwatch("heap", "--growth", "--url", daemon.url, program.pid).stderr


def test_a_stopped_process_is_not_asked_and_a_second_graph_has_to_wait(sandbox, start_daemon, any_dotnet):
    daemon, program = start_daemon("--stacks-min-interval", "1h"), start_leaks(sandbox, any_dotnet)
    with frozen(program.pid):
        assert "may be stopped" in assert_problem(ask(daemon, program), 409)["detail"]
    assert own_figures(program)["full_collections"] == 0
    take(daemon, program)
    assert "min_interval" in assert_problem(ask(daemon, program), 429)["detail"]


def test_the_command_refuses_a_file_that_is_no_graph(sandbox):
    file = sandbox.folder / "other.json"
    file.write_text('{"types": 3}')
    result = run_clrwatch("heap", file, file)
    assert result.returncode == 1 and "other.json is not what" in result.stderr
