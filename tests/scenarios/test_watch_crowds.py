"""Watching among other tools, after crashes, and by the hundred."""

import os
import signal
import time
from pathlib import Path

from support.dotnet import diagnostic_tool
from support.live import frozen, has_thrown, pids_of, processes
from support.waiting import wait_for
from support.watching import await_sessions, count_sessions, start_watching, unique_service, watches


def test_beside_dotnet_counters_neither_is_disturbed(without_lttng, sandbox, workload):
    daemon, output = without_lttng(), sandbox.folder / "counters.csv"
    program = workload("ready", "wait", "lambda:500", "throw:9", "wait", launcher=None).ready()
    counters = sandbox.spawn(*diagnostic_tool("dotnet-counters"), "collect", "--process-id", program.pid, "--counters",
                             "EventCounters\\System.Runtime", "--format", "csv", "--output", output)

    def exception_counts():
        rows = [line.split(",") for line in output.read_text().splitlines()] if output.exists() else []
        return [float(row[-1]) for row in rows if row[2].startswith("Exception Count")]

    wait_for(exception_counts)
    process_id = start_watching(daemon, program.pid)["process_id"]
    program.release()
    wait_for(lambda: sum(exception_counts()) == 9)
    process = wait_for(lambda: daemon.get(f"/api/v1/processes/{process_id}"), until=has_thrown(9))
    causes = daemon.get(f"/api/v1/processes/{process_id}/jit")["by_cause"]
    assert sum(row["methods"] for row in causes if row["cause"] == "expression") == 500
    assert process["totals"]["complete"]

    daemon.stop()
    readings = len(exception_counts())
    wait_for(lambda: len(exception_counts()) > readings + 1)
    assert counters.running


def test_a_frozen_daemon_delays_an_exit_by_less_than_five_seconds(without_lttng, workload):
    daemon, program = without_lttng(), workload("ready", "wait", "emit:5000", "ready", launcher=None).ready()
    start_watching(daemon, program.pid)
    with frozen(daemon.process.pid):
        program.release()
        program.ready()
        began = time.monotonic()
        program.finish()
        print(f"the exit took {time.monotonic() - began:.1f} s")
        assert time.monotonic() - began < 5


def test_a_crash_loop_that_takes_the_closer_too_leaves_sessions_for_others(without_lttng, sandbox, any_workload):
    program = any_workload("ready", "wait", launcher=None).ready()
    for _ in range(20):
        daemon = without_lttng()
        daemon.request(f"/api/v1/watches/{program.pid}", "POST")
        for closer in pids_of(sandbox, "clrwatch-closer"):
            os.kill(closer, signal.SIGSTOP)
            daemon.kill()
            os.kill(closer, signal.SIGKILL)
        daemon.kill()
        assert count_sessions(program.pid) <= 16
    print(f"{count_sessions(program.pid)} sessions are left")
    program.release()
    program.finish()


def test_two_hundred_processes_share_one_reader(without_lttng, any_workload):
    def threads():
        return sorted((task / "comm").read_text() for task in Path(f"/proc/{daemon.process.pid}/task").iterdir())

    service = unique_service()
    daemon = without_lttng("--watch", service)
    before = threads()
    programs = [any_workload("ready", "wait", "throw:3", "wait", launcher=None, env={"CLRWATCH_SERVICE": service})
                .ready() for _ in range(200)]
    wait_for(lambda: [watch["state"] for watch in watches(daemon).values()] == ["running"] * 200, 180)
    for program in programs:
        program.release()
    wait_for(lambda: sum(map(has_thrown(3), processes(daemon, "?limit=200"))) == 200)
    wait_for(threads, until=lambda now: len(now) <= len(before) + 1)  # one more may be reading /proc
    assert threads().count("reader\n") == 1
    daemon.stop()
    for program in programs:
        await_sessions(program.pid, 0)
