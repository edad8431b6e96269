"""The views of the GC and of roots."""

from collections import Counter

import pytest

from support.babeltrace import count_by_name
from support.live import processes
from support.openapi import Description
from support.recordings import EXITED, FIXTURES, KILLED, name_of, run_clrwatch
from support.views import EVERYTHING, column, record, view, view_path


@pytest.mark.parametrize("recording", FIXTURES, ids=name_of)
def test_collections_one_by_one_add_up_to_the_runtimes_counts(recording):
    gc, own = view(recording.folder, f"gc?{EVERYTHING}"), recording.truth["processes"][0]["self_reported"]
    rows = gc["collections"]
    assert sorted(row["number"] for row in rows) == list(range(1, own["collection_count_0"] + 1))
    assert [sum(row["generation"] >= n for row in rows) for n in (1, 2)] == \
        [own["collection_count_1"], own["collection_count_2"]]
    assert Counter(row["reason"] for row in rows) == gc["by_reason"] and gc["by_type"]["background"] >= 2
    assert gc["without_induced"]["collections"] == sum(not row["induced"] for row in rows) > 0
    assert sum(row["pause_seconds"] or 0 for row in rows) == pytest.approx(gc["totals"]["pause_seconds"])
    assert all(row["suspension_seconds"] < row["pause_seconds"] for row in rows if row["suspension_seconds"])
    assert gc["mode"] == {"kind": "workstation", "configured": "workstation", "concurrent": True, "heaps": 1}
    assert gc["allocation"]["sampled_types"][0]["type"] == "System.Byte[]"


def test_pages_join_up():
    whole, rows, offset = view(KILLED.folder, "gc")["collections"], [], 0
    while offset is not None:
        page = view(KILLED.folder, f"gc?limit=7&offset={offset}")
        rows, offset = rows + page["collections"], page["page"]["next_offset"]
    assert rows == whole and len(whole) > 7


def test_handles_and_pinned_objects():
    roots, events = view(KILLED.folder, "roots"), KILLED.truth["events_by_name"]
    kinds = roots["handles"]["by_kind"]
    assert sum(row["assignments"] for row in kinds) == events["DotNETRuntime:SetGCHandle"]
    assert sum(row["destroyed"] for row in kinds) + roots["handles"]["destroyed_of_unknown_kind"] == \
        events["DotNETRuntime:DestroyGCHandle"]
    assert column(kinds, "kind", "destroyed")["pinned"] >= 10
    assert column(roots["pinned"], "type", "sightings")["System.Byte[]"] >= 10


def test_what_lacks_its_events_names_the_profile():
    roots = view(EXITED.folder, "roots")
    assert (roots["handles"], roots["needs_profile"]["handles"]) == (None, "detailed")
    result = run_clrwatch("report", "--view", "inlining", EXITED.folder)
    assert result.returncode == 1 and "profile detailed" in result.stderr


def test_server_heaps_are_summed_once_for_each_collection_and_growth_shows(lttng, any_workload):
    trace, own = record(lttng, any_workload, *["retain:2", "collect"] * 6, profile="standard",
                        env={"DOTNET_gcServer": "1", "DOTNET_GCHeapCount": "2", "DOTNET_GCDynamicAdaptationMode": "0"})
    roots, mode = view(trace, "roots"), view(trace, "gc")["mode"]
    if mode["kind"] != "server":
        pytest.skip("the runtime has no server GC on one CPU")
    assert mode["heaps"] == 2
    assert [row["number"] for row in roots["collections"]] == list(range(own["collection_count_0"], 0, -1))
    growth = sum(row["trend_bytes_per_collection"]["gen2"] for row in roots["by_source"])
    assert growth == pytest.approx(2 * 2**20, rel=0.25)


def test_the_roots_of_someone_elses_heap_dump_have_their_sources(serve, lttng, workload):
    """EnableEventLog without a filter or a mask makes the runtime dump its heap at start."""
    lttng.start_sessiond()
    session = lttng.disk_session(profile="detailed", start=False)
    lttng.run("enable-event", "--userspace", "--channel=clr", "DotNETRuntime:GCBulkRoot*")
    session.start()
    workload("ready", "wait", env={"DOTNET_EventSourceFilter": "", "COMPlus_EventSourceFilter": ""}).ready().kill()
    session.stop()
    assert count_by_name(session.path)["DotNETRuntime:GCBulkRootStaticVar"]

    daemon = serve("--replay", session.path).ready()
    response = daemon.request(view_path(processes(daemon)[0], f"dump-roots?{EVERYTHING}"))
    Description(daemon).check("/api/v1/processes/{id}/dump-roots", response)
    dump = response.json()
    assert sum(group["roots"] for group in dump["by_source"]) == len(dump["roots"])
    described = {(root["source"], root["description"]) for root in dump["roots"]}
    assert {("static", "s_dataStore"), ("handle", "strong")} <= described
    assert "stack" in {source for source, _ in described}
