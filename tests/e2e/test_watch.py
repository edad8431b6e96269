"""Running processes that were not started for tracing, watched through their diagnostics sockets."""

import os
import signal

import pytest

from support.daemon import assert_problem
from support.live import configured, pids_of, processes
from support.recordings import EXITED, run_clrwatch
from support.watching import (await_sessions, count_sessions, start_watching, unique_service, watch_of,
                              watched_process, watches)

ROUTE = "/api/v1/watches/{pid}"


@pytest.fixture
def plain(any_workload):
    return lambda *steps, **options: any_workload("ready", "wait", *steps, launcher=None, **options).ready()


def keeper_of(sandbox):
    [pid] = pids_of(sandbox, "clrwatch-keeper")
    return pid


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


def test_a_keeper_that_has_died_is_replaced(without_lttng, sandbox, plain):
    daemon, program = without_lttng(), plain()
    start_watching(daemon, program.pid)
    os.kill(keeper_of(sandbox), signal.SIGKILL)
    watch_of(daemon, program.pid, lambda watch: watch["sessions"] > 1)
    daemon.kill()
    await_sessions(program.pid, 0)
