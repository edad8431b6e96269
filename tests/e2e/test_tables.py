"""Every list can be sorted, searched and paged, and reaches what an engineer looks for however much has come since."""

import datetime
from urllib.parse import quote

import pytest

from support.live import FAST, has_exited, process_of, processes
from support.openapi import Description
from support.ports import free_port
from support.recordings import EXITED, KILLED, STORMS, report
from support.views import ALL_OPERATIONS, EVERYTHING, record, view, view_path
from support.waiting import wait_for

SMALL_BUDGET = "--detail-memory=1M"


def at(value, path):
    for key in path.split("."):
        value = value and value[key]
    return value


def declared_tables(daemon):
    """Each table that has rows, with a function that asks for it."""
    process_id = processes(daemon)[0]["id"]
    for route, methods in Description(daemon).paths.items():
        path = route.replace("{id}", process_id)
        for table in methods.get("get", {}).get("x-tables", []):
            def ask(query, path=path, name=table["table"]):
                answer = daemon.get(f"{path}?{f'table={name}&' if 'processes' in path else ''}{query}")
                return at(answer, name), answer["page"]

            if daemon.request(path).status == 200 and ask("limit=1")[0]:
                yield table, ask


def test_every_column_sorts_and_every_text_is_searched(serve):
    seen = 0
    for table, ask in declared_tables(serve("--replay", KILLED.folder).ready()):
        seen += 1
        for column in table["texts"] + table["amounts"]:
            for order in "asc", "desc":
                rows, page = ask(f"sort={column}&order={order}&limit=60")
                values = [value.lower() if isinstance(value, str) else value for value in (at(r, column) for r in rows)]
                known = sorted((value for value in values if value is not None), reverse=order == "desc")
                assert values == known + [None] * (len(values) - len(known)), (table["table"], column)
                assert (page["sort"], page["order"], page["total"]) == (column, order, page["unfiltered"])
            assert ask(f"sort={column}&order=desc&offset=1&limit=2")[0] == rows[1:3]
        for column in table["texts"]:
            text = (at(ask(f"sort={column}&limit=1")[0][0], column) or "")[:40].strip()
            rows, page = ask(f"search={quote(f'  {text.swapcase()} ')}&limit=60")
            assert rows and all(any(text.lower() in (row[key] or "").lower() for key in table["texts"]) for row in rows)
        if table["texts"]:
            rows, page = ask("search=held+by+no+row")
            assert (rows, page["total"], page["missing"]) == ([], 0, []) and page["unfiltered"] > 0
    assert seen > 20


@pytest.mark.parametrize("query, parameter, hint", [("gc?sort=pause", "sort", "pause_seconds"),
                                                    ("jit?table=failed", "table", "failed.recent"),
                                                    ("jit?table=by_tier&sort=module", "sort", "tier")])
def test_a_mistake_is_answered_with_the_choices(serve, query, parameter, hint):
    daemon = serve("--replay", EXITED.folder).ready()
    response = daemon.request(view_path(processes(daemon)[0], query))
    assert response.status == 400 and f'"{parameter}"' in response.json()["detail"] and hint in response.text


def test_processes_and_services_are_lists_too(serve):
    daemon = serve("--replay", STORMS[0].folder).ready()
    everyone = processes(daemon, "?sort=heap")
    heaps = [sum(size or 0 for size in each["totals"]["gc"]["heap_size_bytes_by_generation"].values())
             for each in everyone]
    assert heaps == sorted(heaps, reverse=True) and heaps[0]
    page = daemon.get(f"/api/v1/processes?search=+{everyone[0]['pid']}+")["page"]
    assert 1 <= page["total"] < page["unfiltered"] == len(everyone)
    methods = [each["totals"]["jit"]["methods"]
               for each in daemon.get("/api/v1/services?sort=totals.jit.methods&order=asc")["services"]]
    assert methods == sorted(methods)


def test_the_longest_pauses_and_the_full_collection_outlast_the_journal(lttng, any_workload):
    trace, _ = record(lttng, any_workload, "retain:10", "collect:2", "alloc:400", profile="standard",
                      env={"DOTNET_GCgen0size": "100000"})
    whole, cramped = (view(trace, "gc?sort=pause_seconds&limit=10", *flags) for flags in ([], [SMALL_BUDGET]))
    assert whole["page"]["missing"] == [] and cramped["page"]["missing"] == ["evicted"]
    assert cramped["page"]["total"] < whole["page"]["total"] / 2
    assert cramped["collections"] == whole["collections"]
    assert whole["collections"][0]["pause_seconds"] == whole["totals"]["pause_max_seconds"]

    roots = view(trace, "roots", SMALL_BUDGET)
    alive = {row["source"]: row["alive_bytes"] for row in roots["by_source"]}
    assert 10 * 2**20 < sum(alive.values()) <= roots["full_collection"]["heap_bytes"] < 15e6
    assert sum(row["bytes"] for row in roots["by_source"]) > 20e6


def test_the_heap_of_a_history_row_is_that_of_one_moment(lttng, any_workload):
    trace, _ = record(lttng, any_workload, "retain:10", "collect:2", profile="standard")
    sizes = [sum(size or 0 for key, size in row.items() if key.startswith("gc_heap_size_bytes_by_generation"))
             for row in view(trace, "history")["history"]]
    assert 10 * 2**20 < [size for size in sizes if size][-1] < 12e6


def record_crowd(lttng, any_workload, *words, profile="detailed"):
    lttng.start_sessiond()
    recording = lttng.disk_session(profile=profile)
    program = any_workload(*words, program="Crowds", profile=profile).ready()
    program.release()
    program.finish()
    recording.stop()
    return recording.path


def test_leaked_assemblies_outlast_those_that_unloaded_and_the_exit(lttng, any_workload):
    trace = record_crowd(lttng, any_workload, "leak", 520, profile="standard")
    for flags in [], [SMALL_BUDGET]:
        loader = view(trace, "loader?state=loaded&search=acme, inc", *flags)
        assert [row["name"] for row in loader["assemblies"]] == ["Acme, Inc. Rules"] * 40
    assert loader["page"]["missing"] == ["evicted"]
    assert 40 < loader["live"] == view(trace, "loader?state=loaded")["page"]["total"] < 100
    assert loader["totals"]["assemblies_live"] is None


def test_failed_compilations_are_named_after_a_storm(lttng, any_workload):
    trace, _ = record(lttng, any_workload, "emit:800", "badil:25", "emit:1000", profile="standard")
    jit = view(trace, "jit?table=failed.recent", SMALL_BUDGET)
    names = [row["name"] for row in jit["failed"]["recent"]]
    assert len(names) == jit["failed"]["count"] == 25 and jit["pages"]["recent"]["missing"] == ["evicted"]
    [finding] = [each for each in view(trace, "findings")["findings"] if each["code"] == "failed-compilations"]
    assert names[0].partition("(")[0] in finding["evidence"]


def test_what_has_no_measured_time_has_none():
    loads = view(KILLED.folder, "timeline?kind=assembly")["operations"]
    assert loads and {each["inclusive_seconds"] for each in loads} == {None}
    pauses = view(EXITED.folder, "gc")["pauses"]["not_for_gc"]
    assert (pauses["max_seconds"] is None) == (pauses["count"] == 0)


def test_history_rows_cover_a_life_from_its_start_to_its_exit():
    def unix(text):
        return datetime.datetime.fromisoformat(text).timestamp()

    [process], rows = report(EXITED.folder)["processes"], view(EXITED.folder, "history")["history"]
    assert rows[0]["from"] == process["first_seen"]
    assert unix(rows[-1]["from"]) + rows[-1]["seconds"] == pytest.approx(unix(process["last_seen"]), abs=1e-5)
    assert all(row["observed_seconds"] == row["seconds"] and not row["blind"] for row in rows)
    assert sum(row["jit_methods"] for row in rows) == process["totals"]["jit"]["methods"]


def test_the_last_bucket_of_an_exited_process_is_in_its_trend(serve):
    [process] = processes(serve("--replay", EXITED.folder).ready(), "?trend=jit.methods")
    assert has_exited(process)
    assert sum(filter(None, process["trend"]["jit_methods"])) == process["totals"]["jit"]["methods"]
    assert 0 < process["trend_seconds"][-1] < 10


def test_time_that_was_not_recorded_is_a_gap_and_has_no_rate(serve, lttng, relay_ports, any_workload):
    lttng.start_sessiond()
    lttng.start_relayd(relay_ports)
    session = lttng.live_session(relay_ports, "clrwatch")
    daemon = serve(*relay_ports.flags, *FAST).ready()
    program = any_workload("wait")
    process = process_of(daemon, program)
    session.stop()
    blind = process_of(daemon, program, lambda process: process["window"]["observed_seconds"] == 0, "?window=10s")
    assert blind["window"]["rates"]["jit_methods_per_second"] is None
    wait_for(lambda: any(row["blind"] for row in daemon.get(view_path(process, "history"))["history"]), what="a gap")


def test_a_large_timeline_loses_no_thread_and_knows_its_slowest(lttng, any_workload):
    trace = record_crowd(lttng, any_workload, "mvc", free_port())
    whole, drawn = view(trace, f"timeline?{ALL_OPERATIONS}"), view(trace, "timeline?bars=2000")
    operations, bars = whole["operations"], drawn["operations"]
    assert len(operations) > 20000 and 500 < len(bars) <= 2000
    for thread in whole["threads"]:
        own = [bar for bar in bars if bar["thread"] == thread["thread"]]
        assert sum(bar["count"] for bar in own) == thread["operations"]
        assert sum(bar["exclusive_seconds"] or 0 for bar in own) == pytest.approx(thread["seconds"])
    assert all(each in bars for each in operations if (each["inclusive_seconds"] or 0) >= drawn["merged_below_seconds"])
    times = sorted((each["inclusive_seconds"] or 0 for each in operations), reverse=True)
    assert [each["inclusive_seconds"] for each in drawn["slowest"]] == times[:20]
    found = view(trace, f"timeline?search= orderscontroller&{EVERYTHING}")["operations"]
    assert found == [each for each in operations if "OrdersController" in (each["name"] or "")] != []


def test_many_threads_are_paged_with_their_operations(lttng, any_workload):
    trace = record_crowd(lttng, any_workload, "threads", 1700, profile="standard")
    everyone = view(trace, "timeline?bars=100")
    assert len(everyone["operations"]) == len(everyone["threads"]) > 1700
    busiest = view(trace, "timeline?table=threads&sort=seconds&limit=50&bars=5000")
    assert busiest["threads"] == sorted(everyone["threads"], key=lambda thread: -thread["seconds"])[:50]
    assert {bar["thread"] for bar in busiest["operations"]} == {thread["thread"] for thread in busiest["threads"]}
