"""`report`, `compare` and `serve --replay` on files of the real dotnet-trace. TraceEvent is the oracle."""

import json
import shutil
from dataclasses import replace

import pytest

from support import nettrace
from support.dotnet import TESTED_VERSIONS, diagnostic_tool, find_dotnet
from support.live import QUICK_STORM, processes
from support.nettrace import assert_agrees_with_trace_event
from support.paths import ROOT, WORKLOADS
from support.recordings import report, report_with_warnings, run_clrwatch
from support.sandbox import Sandbox
from support.waiting import wait_for
from support.workload import start_workload

EXPRESSIONS = 1100  # enough for a finding
STEPS = [f"lambda:{EXPRESSIONS}", "regex:2", "alloc:60", "collect:3", "throw:7", "contend:2", "pin:3", "unload:1"]
LINES = WORKLOADS / "lines" / "release"


@pytest.fixture(scope="module", params=TESTED_VERSIONS, ids="net{}".format)
def recorded(request, tmp_path_factory):
    """A file with every event that clrwatch reads."""
    with Sandbox() as sandbox:
        return nettrace.record(sandbox, find_dotnet(request.param), tmp_path_factory.mktemp("nettrace") / "a.nettrace",
                               nettrace.providers("detailed"), WORKLOADS / "Workload.dll", *STEPS)


@pytest.fixture(scope="module")
def stream(recorded):
    return nettrace.parse(recorded.read_bytes())


def written(folder, data):
    path = folder / "written.nettrace"
    path.write_bytes(data)
    return path


def view(path, name):
    result = run_clrwatch("report", "--view", name, path)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def storm_in(result):
    [finding] = [finding for finding in result["findings"] if finding["code"] == "generated-code"]
    return finding


def test_a_file_with_our_keywords_agrees_with_trace_event_and_with_the_program(recorded, stream):
    result = report(recorded)
    [process] = result["processes"]
    assert_agrees_with_trace_event(recorded, process)
    totals = process["totals"]
    assert (process["name"], process["pid"], process["state"]) == ("Workload", stream.pid, "exited")
    assert totals["jit"]["unbounded_methods"] >= EXPRESSIONS and totals["exceptions"]["thrown"] == 7
    assert totals["gc"]["allocated_bytes"] > 60e6 and totals["loader"]["types_loaded"] > 100
    assert result["ingest"]["events"] == len(stream.events)
    assert result["ingest"]["events_malformed"] == 0
    # The runtime stamps an event before it stores it, so a thread that loses its CPU in between is late by one.
    assert result["ingest"]["events_late"] < len(stream.events) / 100


def test_what_the_default_profile_leaves_out_is_null(sandbox, dotnet):
    path = nettrace.record(sandbox, dotnet, sandbox.folder / "a.nettrace", [], WORKLOADS / "Workload.dll", *STEPS[1:4])
    result, warnings = report_with_warnings(path)
    [process] = result["processes"]
    assert_agrees_with_trace_event(path, process)
    assert process["totals"]["gc"]["induced"] == 3
    assert process["totals"]["jit"]["methods"] is None and process["totals"]["gc"]["allocated_bytes"] is None
    assert " ".join(nettrace.providers("standard")) in warnings


def test_a_storm_names_its_caller(recorded):
    finding = storm_in(report(recorded))
    assert finding["callers"][0]["method"] == "Workload.DynamicCode.CompileExpression"
    assert "Called from Workload.DynamicCode.CompileExpression" in run_clrwatch("report", recorded).stdout


def test_an_alert_of_a_late_attach_names_the_line_by_a_pdb_beside_the_file(sandbox, dotnet, tmp_path):
    deployed = shutil.copytree(LINES, sandbox.folder / "deployed")
    program = start_workload(sandbox, dotnet, program=deployed / "Lines", launcher=None)
    wait_for(lambda: "Newtonsoft" in open(f"/proc/{program.pid}/maps").read(), what="the program's loop")
    path = tmp_path / "late.nettrace"
    sandbox.run(*diagnostic_tool("dotnet-trace"), "collect", "--process-id", program.pid, "--output", path,
                "--duration", "00:00:00:03", *nettrace.providers("light"))
    program.kill()
    shutil.rmtree(deployed)

    # A slower clock gives the rules the time that they need.
    stream = nettrace.parse(path.read_bytes())
    stretched = replace(stream, ticks=0, ticks_per_second=stream.ticks_per_second // 10,
                        events=[replace(event, ticks=event.ticks - stream.ticks) for event in stream.events])
    path.write_bytes(nettrace.version_4(stretched))
    (tmp_path / "rules.conf").write_text(QUICK_STORM.replace("threshold = 5", "threshold = 0.1"))

    def callers():
        result = report(path, "--config", tmp_path / "rules.conf")
        [process] = result["processes"]
        assert process["name"] == "Lines" and process["runtime_version"].startswith(f"{dotnet.major}.")
        assert not process["seen_from_start"] and process["totals"]["exceptions"]["thrown"] is None
        return next(alert for alert in result["alerts"] if alert["rule"] == "JitStorm")["callers"]

    assert callers()[0]["line"] is None
    for name in ("Lines.dll", "Lines.pdb"):
        shutil.copy(LINES / name, tmp_path)
    caller = callers()[0]
    source = ROOT / "tests" / "workloads" / "Lines" / caller["file"].rsplit("/", 1)[-1]
    assert source.read_text().splitlines()[caller["line"] - 1].endswith(f": {caller['method']}")


@pytest.mark.parametrize("write", [nettrace.version_4, nettrace.version_6])
def test_the_other_forms_of_the_format_give_the_same_figures(recorded, stream, tmp_path, write):
    path = written(tmp_path, write(stream))
    result = report(path)
    assert_agrees_with_trace_event(path, result["processes"][0])
    assert result["processes"][0]["totals"] == report(recorded)["processes"][0]["totals"]
    assert storm_in(result)["callers"][0]["method"] == "Workload.DynamicCode.CompileExpression"


def test_a_file_of_32_bit_windows(recorded, stream, tmp_path):
    path = written(tmp_path, nettrace.version_4(nettrace.as_32_bit_windows(stream)))
    result = report(path)
    [process], [original] = result["processes"], report(recorded)["processes"]
    assert_agrees_with_trace_event(path, process)
    assert process["totals"]["gc"]["allocated_bytes"] == original["totals"]["gc"]["allocated_bytes"]
    assert process["totals"]["jit"]["by_class"] == original["totals"]["jit"]["by_class"]
    assert result["ingest"]["events_malformed"] == 0
    ours, theirs = view(path, "gc")["allocation"], view(recorded, "gc")["allocation"]
    assert ours["sampled_types"] == theirs["sampled_types"]
    # The rates differ, since the copy has no sequence points and so ends sooner, with its last event.
    assert [kind["bytes"] for kind in ours["by_kind"]] == [kind["bytes"] for kind in theirs["by_kind"]]
    assert storm_in(result)["callers"][0]["module"] == "Workload.dll"


def test_a_file_that_is_cut_short_reads_as_far_as_it_goes(recorded, tmp_path):
    data = recorded.read_bytes()
    result, warnings = report_with_warnings(written(tmp_path, data[:len(data) // 2]))
    [process] = result["processes"]
    assert "the file is cut short" in warnings
    assert 0 < process["totals"]["jit"]["methods"] <= report(recorded)["processes"][0]["totals"]["jit"]["methods"]
    assert process["totals"]["complete"] is False


def test_gaps_in_a_threads_numbers_are_counted_as_loss(stream, tmp_path):
    main = [event for event in stream.events if event.writer == stream.pid]
    lost = set(main[500:537])
    path = written(tmp_path, nettrace.version_6(replace(stream, events=[e for e in stream.events if e not in lost])))
    result = report(path)
    assert result["ingest"]["events_discarded"] == nettrace.trace_event_statistics(path)["events_lost"] == 37
    assert result["processes"][0]["totals"]["complete"] is False


EMPTY = nettrace.Stream(bytes(16), 0, 1, 8, 1)


@pytest.mark.parametrize("data, cause", [
    (b"", "ends before its header"),
    (nettrace.START, "ends before its header"),
    (b"<html>", "not in the nettrace format"),
    (nettrace.START[8:] + bytes(100), "version 3 or older"),
    (nettrace.version_6(EMPTY, major=7), "version 7"),
    (nettrace.version_4(replace(EMPTY, ticks_per_second=0)), "damaged at byte 32"),
], ids=range(6))
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(tmp_path, data, cause):
    result = run_clrwatch("report", written(tmp_path, data))
    assert result.returncode == 1 and cause in result.stderr and "written.nettrace" in result.stderr


@pytest.mark.sanitize
def test_replay_and_compare_take_a_file_too(recorded, serve):
    totals = report(recorded)["processes"][0]["totals"]
    [process] = processes(serve("--replay", recorded).ready())
    assert process["totals"] == totals
    result = run_clrwatch("compare", recorded, recorded)
    assert result.returncode == 0 and "Workload" in result.stdout, result.stderr
