"""The views of loads, exceptions, /proc and findings."""

import os
import sys
from pathlib import Path

import pytest

from support.daemon import assert_problem
from support.live import FAST, has_exited, has_thrown, process_of, processes
from support.ports import free_port
from support.recordings import HEALTHY, KILLED, report
from support.views import column, record, view, view_path
from support.waiting import wait_for

OWN = KILLED.truth["processes"][0]["self_reported"]


def test_assemblies_have_their_flags_and_failed_binds_their_requester():
    loader = view(KILLED.folder, "loader")
    assert loader["live"] == OWN["assemblies"] == len(view(KILLED.folder, "loader?state=loaded")["assemblies"])
    by_name = {row["name"]: row for row in loader["assemblies"]}
    core, emitted, plugin = (by_name[name] for name in ("System.Private.CoreLib", "Microsoft.GeneratedCode", "Plugin"))
    assert core["ready_to_run"] and core["path"].endswith("/System.Private.CoreLib.dll")
    assert core["version"] == "10.0.0.0"
    assert emitted["dynamic"] and emitted["path"] is None
    assert plugin["collectible"] and plugin["unloaded"] > plugin["loaded"] and plugin["bind_seconds"] > 0
    assert sorted((row["name"].split(",")[0], row["requester"].split(",")[0]) for row in loader["failed_binds"]) == \
        [("Missing.Assembly1", "Workload"), ("Missing.Assembly2", "Workload")]


def test_messages_show_only_if_asked_for():
    plain, told = (view(KILLED.folder, "exceptions", *flags) for flags in ([], ["--exception-messages"]))
    assert sum(row["count"] for row in plain["by_type"]) == OWN["first_chance_exceptions"]
    assert column(plain["by_type"], "type", "first_message") == {}
    assert column(told["by_type"], "type", "first_message")["Workload.ОшибкаException"].startswith('a "quoted" word,\n')


def test_contention_equals_the_runtimes_count():
    contention = view(KILLED.folder, "contention")
    assert contention["waits"] == OWN["lock_contentions"] > 0 and contention["seconds"] > 0


@pytest.mark.parametrize("flags", [[], ["--command-lines"]], ids=["default", "command lines"])
def test_proc_describes_a_local_process_while_it_lives(serve, relay_ports, any_workload, flags):
    daemon = serve(*relay_ports.flags, *FAST, *flags).ready()
    program = any_workload("throw", "wait")
    process = process_of(daemon, program, lambda found: has_thrown(1)(found) and "system" in found["views"])
    system = daemon.get(view_path(process, "system"))
    assert [system[key] for key in ("host_pid", "parent_pid", "uid", "bits")] == \
        [program.pid, os.getpid(), os.getuid(), sys.maxsize.bit_length() + 1]
    resident = int(Path(f"/proc/{program.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
    assert system["resident_bytes"] == pytest.approx(resident, rel=0.2)
    assert system["started"] <= process["first_seen"] and system["cpu"]["seconds"] > 0 and system["read_bytes"] > 0
    assert (system["command_line"] and system["command_line"][-2:]) == (["throw", "wait"] if flags else None)
    share = daemon.get(view_path(process, "jit"))["share_of_cpu"]
    assert share is None or 0 < share < 1  # the wall time exceeds the CPU time on a busy machine

    program.kill()
    assert "system" not in process_of(daemon, program, has_exited)["views"]
    assert_problem(daemon.request(view_path(process, "system")), 409)


def test_each_finding_has_its_evidence_and_a_link_that_works(serve, lttng, any_workload):
    trace, _ = record(lttng, any_workload, "collect:3", "loh:60", "missing:20", "badil", "retain-lambda:1500",
                      "collect:30", "pin:150", env={"DOTNET_JITMinOpts": "1", "DOTNET_TieredCompilation": "0"})
    daemon = serve("--replay", trace).ready()
    found = {row["code"]: row for row in daemon.get(view_path(processes(daemon)[0], "findings"))["findings"]}
    assert set(found) >= {"generated-code", "induced-collections", "large-objects", "failed-binds", "unoptimised-code",
                          "failed-compilations", "pinning", "handle-growth"}
    assert "1500 of them lambda_method#" in found["generated-code"]["evidence"]
    for finding in found.values():
        page, anchor = finding["link"].removeprefix(daemon.url).split("#")
        assert f'id="{anchor}"' in daemon.request(page).text
    assert [row["code"] for row in report(trace)["findings"]] == list(found)


@pytest.mark.parametrize("dotnet", [10], indirect=True)
def test_precompiled_code_for_another_instruction_set_is_a_finding(serve, relay_ports, workload):
    daemon = serve(*relay_ports.flags, *FAST).ready()
    service = workload(free_port(), program="Web", env={"DOTNET_EnableSSE42": "0"}).ready()
    path = view_path(process_of(daemon, service), "findings")
    wait_for(lambda: column(daemon.get(path)["findings"], "code", "evidence"),
             until=lambda found: "System.Private.CoreLib" in found.get("precompiled-code-rejected", ""))


def test_a_healthy_service_has_no_findings():
    answer = report(HEALTHY.folder)
    [web] = [process["id"] for process in answer["processes"] if process["pid"] == HEALTHY.truth["pids"]["web"]]
    assert [finding for finding in answer["findings"] if finding["process_id"] == web] == []
