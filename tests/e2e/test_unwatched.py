"""The .NET processes from which no events are expected. Other tests' processes are listed too."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support import profiles
from support.live import FAST, has_thrown, process_of
from support.paths import WORKLOADS
from support.recordings import EXITED, run_clrwatch
from support.waiting import wait_for
from support.workload import Workload


def unwatched(daemon):
    return {process["pid"]: process for process in daemon.get("/api/v1/unwatched")["processes"]}


def entry_of(daemon, program, reason):
    return wait_for(lambda: unwatched(daemon).get(program.pid), until=lambda entry: entry and entry["reason"] == reason)


@pytest.mark.sanitize
def test_a_plain_process_is_listed_until_it_ends(serve, relay_ports, workload):
    early = workload("ready", "named:s3cret", "wait", launcher=None, env={"OTEL_SERVICE_NAME": "till\x1b[2J"}).ready()
    daemon = serve(*relay_ports.flags, *FAST).ready()
    traced = workload("throw", "wait")
    process_of(daemon, traced, has_thrown(1))
    late = workload("ready", "wait", launcher=None, env={"DOTNET_EnableDiagnostics": "0"}).ready()

    entry = entry_of(daemon, early, "not_started_for_tracing")
    assert (entry["name"], entry["service"], entry["readable"]) == ("Workload", "till\x1b[2J", True)
    assert entry["remedy"].startswith(f"clrwatch watch {early.pid} ") and "s3cret" not in str(entry)
    entry_of(daemon, late, "not_started_for_tracing")
    assert traced.pid not in unwatched(daemon)
    wait_for(lambda: daemon.metric('unwatched_processes{reason="not_started_for_tracing"}') >= 2)
    text = run_clrwatch("top", "--url", daemon.url).stdout
    assert re.search(rf"^ *{early.pid} [ -]+till\\u001b\[2J \(unwatched: not_started_for_tracing\) \$ clrwatch watch",
                     text, re.MULTILINE)

    early.release()
    wait_for(lambda: early.pid not in unwatched(daemon))


def test_a_script_that_executes_dotnet_later_is_found(sandbox, serve, relay_ports, any_dotnet):
    script = sandbox.spawn("sh", "-c", 'read -r line; exec "$@"', "sh", any_dotnet.host, WORKLOADS / "Workload.dll",
                           "wait", env=any_dotnet.variables, kind=Workload)
    daemon = serve(*relay_ports.flags).ready()
    wait_for(lambda: "first search" not in (daemon.get("/api/v1/unwatched")["hidden"] or ""))
    script.release()
    assert entry_of(daemon, script, "not_started_for_tracing")["name"] == "Workload"


def test_each_obstacle_has_its_reason(sandbox, serve, relay_ports, any_dotnet, any_workload):
    daemon = serve(*relay_ports.flags, *FAST).ready()
    maps = Path(f"/proc/{any_workload('ready', 'wait').ready().pid}/maps").read_text()

    older = sandbox.folder / "liblttng-ust.so.1"  # the real tracer, with the socket number of LTTng 2.12
    real = Path(re.search(r"/\S+/liblttng-ust\.so\.1\S*", maps)[0]).read_bytes()
    older.write_bytes(re.sub(rb"ust-sock-\d+", lambda name: b"ust-sock-7".ljust(len(name[0]), b"\0"), real))
    of_other_version = any_workload("wait", env={"LD_LIBRARY_PATH": older.parent})

    framework = Path(re.search(r"(/\S+)/libcoreclr\.so", maps)[1])
    root, copy = framework.parents[2], sandbox.folder / "dotnet"
    for part in root / "host", framework:
        shutil.copytree(part, copy / part.relative_to(root), ignore=shutil.ignore_patterns("*traceptprovider*"))
    shutil.copy(any_dotnet.host, copy)
    without_provider = sandbox.spawn(copy / "dotnet", WORKLOADS / "Workload.dll", "wait", kind=Workload,
                                     env=any_dotnet.variables)
    without_bridge = any_workload("wait", launcher=None, env=profiles.runtime_variables("standard"))

    assert "lttng-ust-sock-7" in entry_of(daemon, of_other_version, "other_tracer_version")["message"]
    assert entry_of(daemon, without_provider, "no_provider")["remedy"] == f"clrwatch watch {without_provider.pid}"
    assert "bridge" in entry_of(daemon, without_bridge, "not_started_for_tracing")["message"]


def test_a_process_without_buffers_is_listed_until_it_gets_them(serve, lttng, relay_ports, any_workload):
    lttng.start_sessiond()
    lttng.start_relayd(relay_ports)
    program = any_workload("wait", "throw", "wait")
    daemon = serve("--attach", relay_ports.url)
    entry_of(daemon, program, "no_buffers")
    lttng.live_session(relay_ports)
    program.release()
    wait_for(lambda: program.pid not in unwatched(daemon))


@pytest.mark.needs_root("needs two users")
def test_another_users_processes_are_found_and_said_to_be_closed(serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, unprivileged=True).ready()
    program = any_workload("wait", launcher=None, env={"CLRWATCH_SERVICE": "till"})
    entry = entry_of(daemon, program, "not_started_for_tracing")
    assert (entry["readable"], entry["service"], entry["uid"]) == (False, "Workload", os.getuid())
    assert "may not read" in entry["message"]


def test_a_replay_does_not_look(serve):
    answer = serve("--replay", EXITED.folder).ready().get("/api/v1/unwatched")
    assert answer["processes"] == [] and "recording" in answer["hidden"]
