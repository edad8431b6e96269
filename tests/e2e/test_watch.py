"""Running processes that were not started for tracing, watched through their diagnostics sockets."""

import os
import signal

import pytest

from support.daemon import assert_problem
from support.live import FAST, configured, frozen, has_exited, has_thrown, note_codes, pids_of, processes
from support.openapi import Description
from support.recordings import EXITED, run_clrwatch
from support.waiting import wait_for
from support.watching import (COUNTED_STEPS, assert_counted_exactly, await_sessions, count_sessions, start_watching,
                              unique_service, watch_of, watched_process, watches)

ROUTE = "/api/v1/watches/{pid}"


@pytest.fixture
def plain(any_workload):
    return lambda *steps, **options: any_workload("ready", "wait", *steps, launcher=None, **options).ready()


def closer_of(sandbox):
    [pid] = pids_of(sandbox, "clrwatch-closer")
    return pid


@pytest.mark.sanitize
def test_a_plain_process_is_counted_exactly_from_the_attach_on(serve, relay_ports, workload):
    program = workload(*COUNTED_STEPS, launcher=None).ready()
    daemon = serve(*relay_ports.flags, *FAST).ready()
    assert not watches(daemon) and count_sessions(program.pid) == 0

    result = run_clrwatch("watch", "--url", daemon.url, program.pid)
    process = assert_counted_exactly(daemon, program, program.pid)
    assert f"Watching pid {program.pid} (Workload)" in result.stdout and process["id"] in result.stdout
    assert (process["name"], process["state"], process["seen_from_start"]) == ("Workload", "running", False)
    assert process["totals"]["jit"]["by_class"]["dynamic"] >= 210 and process["totals"]["complete"]
    Description(daemon).check("/api/v1/status", daemon.request("/api/v1/status"))

    program.release()
    program.finish()
    assert watched_process(daemon, program.pid, has_exited)["totals"]["complete"]
    wait_for(lambda: not watches(daemon))
    assert "not being watched" not in daemon.log


def test_stopping_and_starting_again_leaves_a_marked_gap(without_lttng, plain):
    daemon, program = without_lttng(), plain("throw:3", "wait", "throw:4", "ready", "wait", "throw:5", "wait")
    path = ROUTE.format(pid=program.pid)
    first = start_watching(daemon, program.pid)
    assert start_watching(daemon, program.pid)["sessions"] == 1
    program.release()
    watched_process(daemon, program.pid, has_thrown(3))

    stopped = daemon.request(path, "DELETE")
    Description(daemon).check(ROUTE, stopped, "delete")
    assert stopped.json()["state"] == "stopped"
    await_sessions(program.pid, 0)
    assert "not being watched" in assert_problem(daemon.request(path, "DELETE"), 409)["detail"]
    program.release()
    program.ready()

    assert start_watching(daemon, program.pid)["process_id"] == first["process_id"]
    program.release()
    assert not watched_process(daemon, program.pid, has_thrown(8))["totals"]["complete"]


def test_a_pattern_takes_present_and_future_processes_and_is_reloaded(without_lttng, sandbox, plain):
    name = unique_service()
    present, other = (plain(env={"CLRWATCH_SERVICE": service}) for service in (f"{name}-a", f"not-{name}"))
    daemon = without_lttng(*configured(sandbox, f"[watch]\nservices = {name}-*"))
    future = plain(env={"CLRWATCH_SERVICE": f"{name}-b"})
    closed = plain(env={"CLRWATCH_SERVICE": f"{name}-c", "DOTNET_EnableDiagnostics": "0"})
    assert [watch_of(daemon, program.pid)["reason"] for program in (present, future)] == ["pattern"] * 2
    assert watched_process(daemon, future.pid)["service"] == f"{name}-b"
    assert "DOTNET_EnableDiagnostics" in watch_of(daemon, closed.pid, lambda watch: watch["problem"])["problem"]
    assert other.pid not in watches(daemon)

    run_clrwatch("watch", "--url", daemon.url, "--stop", future.pid)
    configured(sandbox, f"[watch]\nservices = not-{name} {name}-b")
    assert daemon.reload()
    watch_of(daemon, other.pid)
    await_sessions(present.pid, 0)
    assert watches(daemon)[future.pid]["state"] == "stopped" and count_sessions(future.pid) == 0


def test_what_cannot_be_watched_is_refused_with_the_reason(without_lttng, serve, sandbox, plain):
    def refusal(daemon, pid, status=409, headers=None):
        return assert_problem(daemon.request(ROUTE.format(pid=pid), "POST", headers), status)["detail"]

    daemon, program = without_lttng(), plain()
    assert "not a .NET process" in refusal(daemon, sandbox.spawn("cat").pid)
    assert "no process" in refusal(daemon, 2**31 - 1)
    assert "pid" in refusal(daemon, "0", 400)
    assert "another origin" in refusal(daemon, program.pid, 403, {"Sec-Fetch-Site": "cross-site"})
    assert daemon.request(ROUTE.format(pid=program.pid)).headers["Allow"] == "POST, DELETE"
    assert "recording" in refusal(serve("--replay", EXITED.folder), program.pid)
    assert not watches(daemon) and not processes(daemon) and count_sessions(program.pid) == 0


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_watch_goes_on_after_a_restart(without_lttng, sandbox, plain, ending):
    flags = "--state-folder", sandbox.folder / "state"
    daemon, program = without_lttng(*flags), plain("throw:3", "wait", "throw:4", "wait")
    first = start_watching(daemon, program.pid)
    program.release()
    watched_process(daemon, program.pid, has_thrown(3))
    getattr(daemon, ending)()
    await_sessions(program.pid, 0)  # although the process is idle

    daemon = without_lttng(*flags)
    watch_of(daemon, program.pid)
    program.release()
    process = watched_process(daemon, program.pid, has_thrown(7 if ending == "stop" else 4))
    assert process["id"] == first["process_id"] and (ending == "kill" or not process["totals"]["complete"])


def test_a_frozen_daemon_does_not_keep_a_process_from_exiting(without_lttng, plain):
    daemon, leaving, staying = without_lttng(), plain("emit:3000"), plain("throw:3", "wait", "throw:4", "wait")
    for program in leaving, staying:
        start_watching(daemon, program.pid)
    with frozen(daemon.process.pid):
        staying.release()
        leaving.release()
        leaving.finish()
        await_sessions(staying.pid, 0)
    watch_of(daemon, staying.pid, lambda watch: watch["sessions"] > 1)
    staying.release()
    assert not watched_process(daemon, staying.pid, has_thrown(7))["totals"]["complete"]


def test_a_closer_that_has_died_is_replaced(without_lttng, sandbox, plain):
    daemon, program = without_lttng(), plain()
    start_watching(daemon, program.pid)
    os.kill(closer_of(sandbox), signal.SIGKILL)
    watch_of(daemon, program.pid, lambda watch: watch["sessions"] > 1)
    daemon.kill()
    await_sessions(program.pid, 0)


def test_a_module_from_before_the_attach_has_its_name(without_lttng, workload):
    daemon, program = without_lttng(), workload("ready", "wait", "throw", "wait", launcher=None).ready()
    process_id = start_watching(daemon, program.pid)["process_id"]
    program.release()
    wait_for(lambda: "Workload.dll" in daemon.request(f"/api/v1/processes/{process_id}/jit").text)


def test_a_watch_stands_in_for_lttng_only_while_that_is_away(serve, lttng, relay_ports, any_workload):
    def events_become(events):
        watch_of(daemon, program.pid, lambda watch: (watch["state"], watch["events"]) == ("running", events))

    lttng.start_sessiond()
    lttng.start_relayd(relay_ports)
    session = lttng.live_session(relay_ports, "first")
    daemon = serve("--attach", relay_ports.url).ready()
    program = any_workload("throw:3", "wait", "throw:4", "lambda:20/s:600")
    watched_process(daemon, program.pid, has_thrown(3))
    assert start_watching(daemon, program.pid)["events"] == "supplement"
    session.destroy()
    events_become("all")
    watched_process(daemon, program.pid, lambda process: process["source"] == "eventpipe")
    lttng.live_session(relay_ports, "second")
    program.release()
    watched_process(daemon, program.pid, has_thrown(7))
    events_become("supplement")
    assert has_thrown(7)(watched_process(daemon, program.pid))


def test_a_process_is_among_the_unwatched_only_while_it_is_not_watched(without_lttng, plain):
    def is_listed():
        return program.pid in [process["pid"] for process in daemon.get("/api/v1/unwatched")["processes"]]

    daemon, program = without_lttng(), plain()
    wait_for(is_listed)
    start_watching(daemon, program.pid)
    wait_for(lambda: not is_listed())
    daemon.request(ROUTE.format(pid=program.pid), "DELETE")
    wait_for(is_listed)


def test_the_gc_of_a_process_with_many_pins_is_left_alone(without_lttng, any_workload):
    daemon = without_lttng()
    program = any_workload("pins:3000", "ready", "wait", "timed-collect", "wait", program="Hazards", launcher=None)
    start_watching(daemon, program.ready().pid)
    program.release()
    process = watched_process(daemon, program.pid, lambda process: process["totals"]["gc"]["collections"] is None)
    assert "gc_not_measured" in note_codes(process) and process["totals"]["jit"]["methods"]


def test_a_pattern_starts_no_session_on_a_full_heap(without_lttng, any_workload):
    name = unique_service()
    program = any_workload("retain:240", "ready", "wait", launcher=None,
                           env={"DOTNET_GCHeapHardLimit": hex(256 << 20), "CLRWATCH_SERVICE": name}).ready()
    daemon = without_lttng("--watch", name)
    assert "nearly full" in watch_of(daemon, program.pid, lambda watch: watch["problem"])["problem"]
    assert count_sessions(program.pid) == 0
