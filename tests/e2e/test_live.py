"""The figures of real .NET processes, read live from a session that clrwatch has made."""

import pytest
from pytest import approx

from support.live import FAST, frozen, has_compiled, has_thrown, note_codes, pids_of, process_of, status
from support.paths import BRIDGE
from support.waiting import eventually, wait_for

EVERY_KIND_OF_WORK = """
    lambda:200 regex:5 xml:3 emit:10 invoke:5 generic:6 badil:2 pinvoke tier resolve missing:2 unload:2 throw:9
    alloc:60 loh:8 retain:40 background:2 collect:2
""".split()


def assert_agreement(totals, report):
    jit, loader, gc = totals["jit"], totals["loader"], totals["gc"]
    assert jit["methods"] == sum(jit["by_tier"].values()) == report["jit_count"]
    assert 0 < jit["il_bytes"] <= report["il_bytes"]
    assert loader["assemblies_loaded"] - loader["assemblies_unloaded"] == report["assemblies"]
    assert gc["collections"] == report["collection_count_0"]
    for oldest in range(3):
        assert sum(gc["by_generation"][f"gen{n}"] for n in range(oldest, 3)) == report[f"collection_count_{oldest}"]
    assert abs(gc["allocated_bytes"] - report["allocated_bytes"]) <= 0.05 * report["allocated_bytes"] + 300_000
    assert totals["exceptions"]["thrown"] == report["first_chance_exceptions"]
    assert totals["complete"]


def times_agree(totals, report):
    pause = report["pause_ns"] / 1e9
    return (totals["jit"]["seconds"] == approx(report["jit_ns"] / 1e9, rel=0.1) and
            totals["gc"]["pause_seconds"] == approx(pause, abs=0.1 * pause + 0.002))


@pytest.mark.sanitize
def test_live_figures_equal_the_runtimes_own(serve, relay_ports, workload):
    daemon = serve(*relay_ports.flags, *FAST).ready()

    # The runtime's stopwatches and its events are a few instructions apart, and a busy machine can preempt a thread
    # there. So the times get several tries. The counts have to be exact in each.
    for _ in range(5):
        program = workload(*EVERY_KIND_OF_WORK, "report", "wait", launcher="run")
        report = program.report()
        eventually(lambda: assert_agreement(process_of(daemon, program)["totals"], report))
        process = process_of(daemon, program, lambda process: process["host_pid"])
        if times_agree(process["totals"], report):
            break
    assert times_agree(process["totals"], report), (process["totals"], report)

    assert (process["name"], process["state"], process["host_pid"]) == ("Workload", "running", program.pid)
    assert process["runtime_version"] == report["runtime"]
    assert process["seen_from_start"] and not process["notes"]
    assert process["totals"]["loader"]["types_loaded"] is None
    ingest = status(daemon)["ingest"]
    assert ingest["events"] > report["jit_count"]
    assert ingest["events_discarded"] == ingest["packets_lost"] == ingest["events_malformed"] == 0


def test_a_figure_needs_both_halves_of_a_profile(serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST, "--profile", "light").ready()
    steps = ("throw:3", "alloc:5", "collect:2", "report", "wait")
    light = any_workload(*steps, launcher="run", profile="light")
    richer = any_workload(*steps, launcher="run", profile="detailed")

    for program, profile in (light, "light"), (richer, "detailed"):
        report = program.report()
        process = process_of(daemon, program, has_compiled(report["jit_count"]))
        totals = process["totals"]
        assert totals["gc"]["induced"] == 2
        assert totals["exceptions"]["thrown"] is totals["gc"]["allocated_bytes"] is None
        assert totals["loader"]["types_loaded"] is None
        assert process["profile"] == {"process": profile, "process_is_guessed": False, "session": "light"}
        assert note_codes(process) == ({"profile_richer_than_session"} if program is richer else set())


def test_a_detailed_session_shows_what_each_process_emits(serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST, "--profile", "detailed").ready()
    detailed = any_workload("missing:2", "throw:3", "ready", "wait", launcher="run", profile="detailed")
    bare = any_workload("collect:2", "ready", "wait", launcher=None,
                        env={"LD_PRELOAD": BRIDGE, "LTTNG_UST_REGISTER_TIMEOUT": "30000"})

    loader = process_of(daemon, detailed, has_thrown(5))["totals"]["loader"]
    assert loader["binds_failed"] == 2
    assert loader["types_loaded"] > 100 and loader["r2r_found"] > 100

    process = process_of(daemon, bare, lambda process: process["totals"]["gc"]["collections"] == 2)
    assert process["totals"]["jit"]["methods"] is process["totals"]["loader"]["assemblies_loaded"] is None
    assert process["window"]["rates"]["jit_methods_per_second"] is None
    assert "not_started_for_tracing" in note_codes(process)


@pytest.mark.sanitize
def test_every_event_is_either_read_or_counted_as_discarded(serve, relay_ports, sandbox, any_workload):
    daemon = serve(*relay_ports.flags, *FAST, "--buffer-size", "32K").ready()
    program = any_workload("throw:1", "report", "wait", "throw:3000", "ready", "wait", "throw:1", "report", "wait")
    program.report()
    process_of(daemon, program, lambda process: process["totals"]["exceptions"]["thrown"] is not None)

    # With nobody to empty the buffers, they overflow on any machine.
    with frozen(*pids_of(sandbox, "lttng-consumerd")):
        program.release()
        program.ready()
    wait_for(lambda: status(daemon)["ingest"]["events_discarded"] > 2000)
    program.release()
    thrown = program.report()["first_chance_exceptions"]

    def check():
        totals, ingest = process_of(daemon, program)["totals"], status(daemon)["ingest"]
        assert totals["loss"]["events_discarded"] == ingest["events_discarded"]
        assert totals["exceptions"]["thrown"] < thrown <= totals["exceptions"]["thrown"] + ingest["events_discarded"]

    eventually(check)
    process = process_of(daemon, program)
    assert not process["totals"]["complete"] and not process["window"]["complete"]
    assert "events_lost" in note_codes(process)
