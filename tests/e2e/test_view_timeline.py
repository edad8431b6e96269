"""The loader timeline: nesting, filters and exports."""

import csv
import io
import json
import os
import random
from datetime import datetime, timedelta

import pytest

from support.recordings import EXITED, KILLED, packets_of, run_clrwatch, streams_of
from support.views import ALL_OPERATIONS, nanoseconds, record, replace_in_events, view, view_text

KINDS = ["jit", "r2r_found", "r2r_not_found", "assembly", "bind", "type"]


def timeline(trace, query="", *flags):
    return view(trace, f"timeline?{ALL_OPERATIONS}&{query}", *flags)


def span_of(operation):
    start = nanoseconds(operation["start_seconds"])
    return start, start + nanoseconds(operation["inclusive_seconds"])


def identity_of(operation):
    return operation["thread"], operation["kind"], operation["name"], span_of(operation)


def with_ancestors(operations):
    """Yields each operation with those around it, outermost first."""
    path = []
    for operation in operations:
        assert operation["depth"] <= len(path)
        del path[operation["depth"]:]
        yield operation, list(path)
        path.append(operation)


def check_nesting(answer):
    operations = answer["operations"]
    own_time = {}
    for operation, ancestors in with_ancestors(operations):
        start, end = span_of(operation)
        own_time[id(operation)] = end - start
        if ancestors:
            parent = ancestors[-1]
            assert parent["thread"] == operation["thread"]
            assert span_of(parent)[0] <= start and end <= span_of(parent)[1]
            own_time[id(parent)] -= end - start
    assert [nanoseconds(operation["exclusive_seconds"]) for operation in operations] == list(own_time.values())
    assert min(own_time.values(), default=0) >= 0
    assert sum(own_time.values()) == nanoseconds(answer["seconds"])
    starts = [(operation["thread"], operation["start_seconds"]) for operation in operations]
    assert starts == sorted(starts)


def time_at(answer, seconds):
    moment = datetime.fromisoformat(answer["origin"].replace("Z", "+00:00")) + timedelta(seconds=seconds)
    return moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ")


@pytest.fixture(scope="module")
def whole():
    return timeline(KILLED.folder)


@pytest.mark.sanitize
def test_every_finished_operation_is_listed_once(whole):
    events = KILLED.truth["events_by_name"]
    counts = {kind: sum(operation["kind"] == kind for operation in whole["operations"]) for kind in KINDS}
    assert counts["jit"] == KILLED.truth["processes"][0]["self_reported"]["jit_count"]
    assert counts["r2r_found"] + counts["r2r_not_found"] == events["DotNETRuntime:R2RGetEntryPoint"]
    assert counts["assembly"] == events["DotNETRuntime:AssemblyLoad_V1"]
    assert counts["bind"] == events["DotNETRuntime:AssemblyLoadStop"]
    assert counts["type"] == events["DotNETRuntime:TypeLoadStop"]
    assert all(counts.values())
    check_nesting(whole)


@pytest.mark.parametrize("recording, between", [(KILLED, ["bind Plugin"]), (EXITED, [])], ids=["net10", "net8"])
def test_what_a_resolve_handler_compiles_is_nested_under_its_cause(recording, between):
    [ancestors] = [ancestors for operation, ancestors in with_ancestors(timeline(recording.folder)["operations"])
                   if operation["kind"] == "jit" and "CompiledInResolveHandler" in operation["name"]]
    assert [f"{each['kind']} {each['name'].split(',')[0]}" for each in ancestors] == \
        ["jit Workload.Loading.UsePlugin()", *between]


def test_a_compilation_that_never_ends_adopts_nothing():
    operations = timeline(KILLED.folder, "kind=jit")["operations"]
    assert view(KILLED.folder, "jit")["failed"]["count"] == 2
    assert {ancestors[0]["name"] for _, ancestors in with_ancestors(operations) if ancestors} == \
        {"Workload.Loading.UsePlugin()"}


@pytest.mark.parametrize("seed", range(6))
def test_filters_select_before_nesting(whole, seed):
    chance = random.Random(seed)
    kinds = chance.sample(KINDS, chance.randint(1, 4))
    thread = chance.choice([None, whole["threads"][0]["thread"]])
    since, until = sorted(round(each["start_seconds"], 6) for each in chance.sample(whole["operations"], 2))
    answer = timeline(KILLED.folder, f"kind={','.join(kinds)}&from={time_at(whole, since)}&to={time_at(whole, until)}"
                      + (f"&thread={thread}" if thread else ""))

    def wanted(slack):  # times are given in microseconds
        return {identity_of(each) for each in whole["operations"]
                if each["kind"] in kinds and thread in (None, each["thread"])
                and span_of(each)[1] >= nanoseconds(since) - slack and span_of(each)[0] <= nanoseconds(until) + slack}

    assert wanted(-2000) <= set(map(identity_of, answer["operations"])) <= wanted(2000)
    check_nesting(answer)


def test_a_hidden_childs_time_stays_with_its_parent(whole):
    def use_plugin(answer):
        [found] = [each for each in answer["operations"] if each["kind"] == "jit" and "UsePlugin" in each["name"]]
        return found

    shown, hidden = use_plugin(whole), use_plugin(timeline(KILLED.folder, "kind=jit"))
    assert shown["inclusive_seconds"] == hidden["inclusive_seconds"]
    assert shown["exclusive_seconds"] < hidden["exclusive_seconds"] < hidden["inclusive_seconds"]


def test_a_flat_list_has_no_exclusive_time(whole):
    flat = timeline(KILLED.folder, "nested=false")["operations"]
    assert flat == [{**each, "exclusive_seconds": None, "depth": None} for each in whole["operations"]]
    for form in ("text", "csv"):
        assert "exclusive" not in view_text(KILLED.folder, f"timeline?format={form}&nested=no&limit=1")[0].lower()


def test_text_is_indented_by_depth(whole):
    header, *lines = view_text(KILLED.folder, "timeline?format=text")[0].splitlines()
    assert len(lines) == len(whole["operations"])
    for line, operation in zip(lines, whole["operations"]):
        assert line[header.index("Operation"):].startswith(f"{'  ' * operation['depth']}{operation['kind']} ")


def csv_rows(trace):
    text, _ = view_text(trace, "timeline?format=csv")
    assert text.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(text[1:]), strict=True))


def test_csv_holds_what_json_holds(whole):
    assert [(row["name"], row["kind"], int(row["depth"]), round(float(row["exclusive_ms"]) * 1e6))
            for row in csv_rows(KILLED.folder)] == \
        [(each["name"], each["kind"], each["depth"], nanoseconds(each["exclusive_seconds"]))
         for each in whole["operations"]]


@pytest.mark.sanitize
def test_a_name_is_never_a_formula_in_a_spreadsheet(tmp_path):
    folder = KILLED.unpack(tmp_path)
    cells = {"System.Object": "'=SUM(1,\"2\")aa", "System.String": "'+1+2+3+4+5+67", "System.Double": "'-1-2-3-4-5-67",
             "System.Single": "'@SUM(1,2,3,4)", "System.UInt16": "' =1+2+3+4+5+6"}
    for name, cell in cells.items():
        replace_in_events(folder, f"{name}\0".encode(), f"{cell[1:]}\0".encode())
    replace_in_events(folder, b"System.UInt32\0", b"\t=1\r\n=2+3+4+5\0")

    names = {row["name"] for row in csv_rows(folder)}
    assert set(cells.values()) < names
    assert not [name for name in names if name.lstrip(" ")[:1] in set("=+-@\t\r") or "\n" in name]


def test_chrome_events_nest_as_speedscope_demands(whole):
    spans = [event for event in json.loads(view_text(KILLED.folder, "timeline?format=chrome")[0])["traceEvents"]
             if event["ph"] == "X"]
    assert [(span["tid"], span["cat"], round(span["ts"] * 1000), round((span["ts"] + span["dur"]) * 1000))
            for span in spans] == [(each["thread"], each["kind"], *span_of(each)) for each in whole["operations"]]
    open_ends = {}
    for span in spans:
        ends = open_ends.setdefault(span["tid"], [])
        while ends and ends[-1] <= span["ts"]:
            ends.pop()
        assert not ends or span["ts"] + span["dur"] <= ends[-1]
        ends.append(span["ts"] + span["dur"])


def test_a_kind_that_is_not_recorded_names_its_profile():
    assert timeline(EXITED.folder)["needs_profile"] == dict.fromkeys(["r2r_found", "r2r_not_found", "bind", "type"],
                                                                     "detailed")
    refused = run_clrwatch("report", "--view=timeline?kind=type,bind&format=csv", EXITED.folder)
    assert (refused.returncode, refused.stdout) == (1, "") and "the profile detailed" in refused.stderr
    assert "the profile detailed" in view_text(EXITED.folder, "timeline?kind=jit,type&format=csv")[1]


@pytest.mark.sanitize
def test_start_up_outlasts_what_a_small_budget_evicts(whole):
    cramped = timeline(KILLED.folder, "", "--detail-memory=1M")
    assert cramped["entries_evicted"] > 0 == whole["entries_evicted"]
    check_nesting(cramped)
    kept = set(map(identity_of, cramped["operations"]))
    by_end = sorted(map(identity_of, whole["operations"]), key=lambda identity: identity[-1][1])
    assert set(by_end[:500] + by_end[-20:]) < kept < set(by_end)

    early, late = (timeline(KILLED.folder, f"phase={phase}", "--detail-memory=1M")["operations"]
                   for phase in ("startup", "recent"))
    assert set(map(identity_of, early + late)) == kept
    assert by_end[0] in set(map(identity_of, early)) - set(map(identity_of, late))
    assert by_end[-1] in set(map(identity_of, late)) - set(map(identity_of, early))
    assert "evicted" in view_text(KILLED.folder, "timeline?format=text", "--detail-memory=1M")[1]


def lose_packets(folder, every):
    for stream in streams_of(folder):
        content = stream.read_bytes()
        stream.write_bytes(b"".join(content[packet.offset:packet.offset + packet.size]
                                    for index, packet in enumerate(packets_of(stream)) if index % every != every - 1))


@pytest.mark.sanitize
def test_lost_events_take_operations_away_but_misplace_none(lttng, any_workload):
    """On one CPU, since nothing shows that a thread has been on another CPU and back within a packet that is lost."""
    cpus = os.sched_getaffinity(0)

    def start_on_one_cpu(*steps, **options):
        os.sched_setaffinity(0, {min(cpus)})
        try:
            return any_workload(*steps, **options)
        finally:
            os.sched_setaffinity(0, cpus)

    trace, _ = record(lttng, start_on_one_cpu, "resolve", "xml:2", "lambda:20", "collect:150", subbuffer_size="4k",
                      subbuffers=2048)
    truth = {identity_of(operation): set(map(identity_of, ancestors))
             for operation, ancestors in with_ancestors(timeline(trace)["operations"])}
    collections = {each["number"]: each for each in view(trace, "gc?limit=1000")["collections"]}
    lose_packets(trace, every=3)

    damaged = timeline(trace)
    assert not damaged["complete"] and len(truth) / 2 < len(damaged["operations"]) < len(truth)
    check_nesting(damaged)
    for operation, ancestors in with_ancestors(damaged["operations"]):
        if operation["inclusive_seconds"]:  # one whose start was lost has no length
            assert set(map(identity_of, ancestors)) <= truth[identity_of(operation)]
    assert "were not seen" in view_text(trace, "timeline?format=csv")[1]
    assert "events are missing" in view_text(trace, "perf.map")[1]

    left = view(trace, "gc?limit=1000")["collections"]
    assert 0 < len({each["number"] for each in left}) == len(left) < len(collections)
    for each in left:
        assert all(each[key] in (None, collections[each["number"]][key]) for key in ("pause_seconds", "size_bytes"))
