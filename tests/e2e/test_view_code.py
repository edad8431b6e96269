"""The views of compiled code: JIT, methods, the code map, inlining and tail calls."""

import collections
import re

import pytest

from support.live import FAST, has_compiled, process_of
from support.recordings import EXITED, KILLED
from support.views import (EVERYTHING, column, nanoseconds, record, rename_events, replace_in_events, view, view_path,
                           view_text)
from support.waiting import eventually

MAP_LINE = re.compile(r"(?:0x)?([0-9a-f]+) ([0-9a-f]+) .* \[[^]]*\] (?:\S.*)::(.+?)\(.*\)\[(\w+)\]")


def parse_map(text):
    """Yields address, size, name and tier. The runtime's map also lists stubs, and spells signatures differently."""
    for match in filter(None, map(MAP_LINE.fullmatch, text.splitlines())):
        yield int(match[1], 16), int(match[2], 16), match[3], match[4]


@pytest.mark.sanitize
def test_the_perf_map_equals_the_runtimes_own(serve, relay_ports, workload, tmp_path):
    daemon = serve(*relay_ports.flags, *FAST).ready()
    env = {"DOTNET_PerfMapEnabled": "3", "DOTNET_PerfMapShowOptimizationTiers": "1",
           "DOTNET_PerfMapJitDumpPath": str(tmp_path)}
    program = workload("tier", "pinvoke", "generic:3", "lambda:20", "unload:1", "unload:1", "retain-lambda:5",
                       "report", "wait", env=env)
    own = program.report()
    process = process_of(daemon, program, has_compiled(own["jit_count"]))
    theirs = list(parse_map((tmp_path / f"perf-{program.pid}.map").read_text(errors="replace")))
    assert len(theirs) == own["jit_count"]

    # Their map has no record of an unload. What has gone is the plugin's code, and the first 20 expressions.
    collected = [method for method in theirs if method[2].startswith("lambda_method")][:20]
    unloaded = {int(each["compilations"][0]["address"], 16)
                for each in daemon.get(view_path(process, "methods?name=Plugin.Entry"))["methods"]}
    live = sorted(method for method in theirs if method not in collected and method[0] not in unloaded)
    assert unloaded and len({method[3] for method in live}) == 7

    def maps_agree():
        answer = daemon.request(view_path(process, "perf.map"))
        assert list(parse_map(answer.text)) == live and len(answer.text.splitlines()) == len(live)
        assert "Clrwatch-Incomplete" not in answer.headers
        return answer.text

    with_tiers = eventually(maps_agree)
    assert daemon.request(view_path(process, "perf.map?tiers=false")).text == \
        re.sub(r"\[\w+\]$", "", with_tiers, flags=re.MULTILINE)


def test_a_reused_address_resolves_to_the_method_of_that_time(lttng, any_workload):
    trace, _ = record(lttng, any_workload, *["emit:20", "unload:1"] * 3, profile="standard")
    holders = collections.defaultdict(list)
    for method in view(trace, f"methods?order=oldest&{EVERYTHING}")["methods"]:
        holders[method["compilations"][0]["address"]].append(method)
    address, (first, second, *_) = next(item for item in holders.items() if len(item[1]) > 1 and item[1][0]["dynamic"])
    assert first["name"] != second["name"]

    def holder(query):
        return view(trace, f"code?address={query}")["method"]

    for method in (first, second):
        assert holder(f"{address}&at={method['compilations'][0]['time']}")["name"] == method["name"]
    assert holder(address) is None

    [plugin, *_] = view(trace, "methods?name=plugin.entry.run&order=oldest")["methods"]
    [compiled] = plugin["compilations"]
    start, size, then = int(compiled["address"], 16), compiled["native_bytes"], f"at={compiled['time']}"
    last_byte = view(trace, f"code?address={start + size - 1:x}&{then}")
    assert (last_byte["method"]["name"], last_byte["offset_bytes"]) == (plugin["name"], size - 1)
    assert holder(f"{start + size:x}&{then}") is holder(f"{start - 1:x}&{then}") is holder(f"{start:x}") is None
    assert "[Plugin]" in view_text(trace, f"perf.map?{then}")[0] and "[Plugin]" not in view_text(trace, "perf.map")[0]


def test_the_map_says_when_it_is_incomplete(tmp_path):
    assert view(KILLED.folder, "code")["complete"]
    cramped = view(KILLED.folder, "code", "--detail-memory=1M")
    assert not cramped["complete"] and "evicted" in cramped["incomplete_because"]

    rename_events(folder := EXITED.unpack(tmp_path), {"MethodUnloadVerbose_V1": "Unknown"})
    assert "collected dynamic methods stay" in view_text(folder, "perf.map")[1]


@pytest.mark.parametrize("recording", [KILLED, EXITED], ids=["net10", "net8"])
def test_each_breakdown_of_the_jit_adds_up(recording):
    jit = view(recording.folder, "jit")
    for table in ("by_module", "by_tier", "by_trigger"):
        for figure in ("methods", "seconds", "il_bytes", "native_bytes"):
            assert sum(row[figure] for row in jit[table]) == pytest.approx(jit["totals"][figure], rel=1e-12)
    times = [row["seconds"] for row in jit["by_module"]]
    assert times == sorted(times, reverse=True)

    methods = view(recording.folder, f"methods?{EVERYTHING}")["methods"]
    compilations = [each for method in methods for each in method["compilations"]]
    durations = sorted((each["seconds"] for each in compilations if each["seconds"]), reverse=True)
    assert [method["seconds"] for method in jit["slowest"]] == durations[:20]
    assert [method["time"] for method in jit["recent"]] == sorted(each["time"] for each in compilations)[:-21:-1]
    assert (jit["percentiles"]["count"], jit["percentiles"]["max_seconds"]) == (len(durations), durations[0])
    assert jit["percentiles"]["p50_seconds"] == pytest.approx(durations[len(durations) // 2], rel=1 / 3)

    threads = {trigger: {each["thread"] for each in compilations if each["trigger"] == trigger}
               for trigger in ("foreground", "background")}
    assert recording.truth["processes"][0]["vpid"] in threads["foreground"] - threads["background"]
    assert [failure["name"].split(".")[0] for failure in jit["failed"]["recent"]] == ["dynamicClass"] * 2


@pytest.mark.parametrize("recording", [KILLED, EXITED], ids=["net10", "net8"])
def test_a_method_shows_its_path_through_the_tiers(recording):
    def path_of(name):
        [method] = view(recording.folder, f"methods?name={name}(")["methods"]
        assert nanoseconds(method["seconds"]) == sum(nanoseconds(each["seconds"]) for each in method["compilations"])
        return [(each["tier"], each["trigger"]) for each in method["compilations"]]

    assert path_of("ordinarycode.hot") == [("tier0", "foreground"), ("tier0_instrumented", "background"),
                                           ("tier1", "background")]
    assert path_of("LongLoop")[1:] == [("tier1_osr", "foreground")]


@pytest.mark.parametrize("name, event", [("inlining", "MethodJitInlining"), ("tail-calls", "MethodJitTailCall")])
def test_decisions_are_counted_and_filtered(name, event):
    events = KILLED.truth["events_by_name"]
    everything = view(KILLED.folder, f"{name}?{EVERYTHING}")
    failures = [decision for decision in everything["decisions"] if not decision["succeeded"]]
    assert everything["succeeded"] == events[f"DotNETRuntime:{event}Succeeded"]
    assert everything["failed"] == events[f"DotNETRuntime:{event}Failed"] == len(failures)
    assert column(everything["by_reason"], "reason", "count") == \
        collections.Counter(each["reason"] for each in failures)
    assert view(KILLED.folder, f"{name}?failed&{EVERYTHING}")["decisions"] == failures
    assert "<null>" not in str(everything)

    ours = view(KILLED.folder, f"{name}?namespace=Workload.&{EVERYTHING}")
    assert ours["decisions"] == [each for each in everything["decisions"] if any(
        (each[party] or "").startswith("Workload.") for party in ("compiled", "caller", "callee"))]
    assert ours["succeeded"] + ours["failed"] == len(ours["decisions"])
    assert sum(row["count"] for row in ours["by_reason"]) == ours["failed"] > 0


def test_a_refused_tail_call_names_both_methods_and_the_reason():
    [refusal] = [each for each in view(KILLED.folder, "tail-calls?namespace=Workload&failed")["decisions"]
                 if each["compiled"] == "Workload.OrdinaryCode.RefusedTailCall"]
    assert (refusal["callee"], refusal["reason"]) == ("Workload.OrdinaryCode.Read(int32&)", "Local address taken")


@pytest.mark.sanitize
def test_the_ansi_failures_of_older_runtimes_read_the_same(tmp_path):
    """They differ in name, and in the encoding of the reason."""
    folder = KILLED.unpack(tmp_path)
    before = {name: view(folder, f"{name}?{EVERYTHING}") for name in ("inlining", "tail-calls")}
    reasons = {row["reason"] for answer in before.values() for row in answer["by_reason"]}
    for reason in sorted(reasons, key=len, reverse=True):
        replace_in_events(folder, f"{reason}\0".encode("utf-16-le"), reason.encode())
    rename_events(folder, {name: f"{name}Ansi" for name in ("MethodJitInliningFailed", "MethodJitTailCallFailed")})
    assert {name: view(folder, f"{name}?{EVERYTHING}") for name in before} == before
