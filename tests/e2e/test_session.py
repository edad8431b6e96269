"""Without `--attach`, clrwatch finds or starts the LTTng daemons, and creates or adopts its session."""

import os
import signal
import socket
from pathlib import Path

import pytest

from support.live import FAST, frozen, has_thrown, pids_of, process_of, processes, status
from support.lttng import RelayPorts
from support.sandbox import IS_ROOT
from support.waiting import wait_for

LOOPBACK = {"0100007F", "00000000000000000000000001000000"}  # as /proc/net spells them
LISTENING = "0A"

needs_root = pytest.mark.needs_root("needs a second user")


def provenance(daemon):
    control = status(daemon)["control"]
    return control["session_daemon"], control["relay"], control["session"]


def listening_addresses(pids):
    sockets = {os.readlink(link) for pid in pids for link in Path(f"/proc/{pid}/fd").iterdir() if link.exists()}
    rows = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()[1:]]
    return [row[1].split(":")[0] for row in rows if row[3] == LISTENING and f"socket:[{row[9]}]" in sockets]


def await_nothing_running(sandbox):
    wait_for(sandbox.running, until=lambda running: not running)


@pytest.mark.sanitize
def test_it_starts_what_is_missing_and_removes_it_again(serve, relay_ports, sandbox, lttng, any_workload):
    daemon = serve(*relay_ports.flags, *FAST, "--trace-file-size", "1M", "--trace-file-count", "3").ready()
    assert provenance(daemon) == ("started", "started", "created")
    assert status(daemon)["control"]["visibility"]["scope"] == ("all_users" if IS_ROOT else "own_user")

    addresses = listening_addresses(sandbox.running())
    assert len(addresses) >= 4 and set(addresses) <= LOOPBACK
    listing = lttng.run("--mi=xml", "list", "clrwatch").stdout
    assert "<tracefile_count>3<" in listing and "<tracefile_size>1048576<" in listing
    assert "KERNEL" not in listing

    program = any_workload("throw:2", unprivileged=True)
    process_of(daemon, program, has_thrown(2))
    program.finish()
    assert list(sandbox.home().rglob("metadata"))

    daemon.stop(signal.SIGINT)
    await_nothing_running(sandbox)
    assert not list(sandbox.home().rglob("metadata"))


@needs_root
def test_an_ordinary_user_sees_only_its_own_processes_and_is_told_so(serve, relay_ports, sandbox, any_workload):
    daemon = serve(*relay_ports.flags, *FAST, unprivileged=True).ready()
    assert provenance(daemon) == ("started", "started", "created")
    visibility = status(daemon)["control"]["visibility"]
    assert visibility["scope"] == "own_user" and "group tracing" in visibility["message"]

    any_workload("throw:1").finish()
    own = any_workload("throw:2", "wait", launcher="run", unprivileged=True)
    process_of(daemon, own, lambda process: has_thrown(2)(process) and process["host_pid"] == own.pid)
    assert len(processes(daemon)) == 1


@needs_root
def test_a_member_of_the_tracing_group_uses_the_systems_daemon(serve, relay_ports, lttng, any_workload):
    lttng.sandbox.join_tracing_group()
    lttng.start_sessiond()
    daemon = serve(*relay_ports.flags, *FAST, unprivileged=True).ready()
    assert provenance(daemon) == ("found", "started", "created")
    assert status(daemon)["control"]["visibility"]["scope"] == "all_users"

    roots = any_workload("throw:2", "wait")
    assert process_of(daemon, roots, has_thrown(2))["name"] == "Workload"


def test_it_uses_running_daemons_and_leaves_them_and_their_sessions(serve, relay_ports, lttng, any_workload):
    sessiond, relayd = lttng.start_sessiond(), lttng.start_relayd(relay_ports)
    lttng.live_session(relay_ports, "clrwatch-of-another")
    daemon = serve(*relay_ports.flags, *FAST).ready()
    assert provenance(daemon) == ("found", "found", "created")
    process_of(daemon, any_workload("throw:2"), has_thrown(2))
    assert status(daemon)["ingest"]["events_duplicate"] == 0

    daemon.stop()
    assert sessiond.running and relayd.running
    assert lttng.sessions() == {"clrwatch-of-another": "active"}


def test_a_session_that_someone_made_is_adopted_as_it_is_and_left(serve, relay_ports, lttng, any_workload):
    lttng.start_sessiond()
    lttng.start_relayd(relay_ports)
    lttng.live_session(relay_ports, "clrwatch")
    earlier = any_workload("throw:2")
    earlier.finish()

    daemon = serve(*relay_ports.flags).ready()
    assert provenance(daemon) == ("found", "found", "adopted")
    assert process_of(daemon, earlier, has_thrown(2))["seen_from_start"]
    daemon.stop()
    assert lttng.sessions() == {"clrwatch": "active"}


@pytest.mark.parametrize("kind", ["on disk", "on another relay"])
def test_a_namesake_that_does_not_stream_to_us_is_reported_and_left(serve, relay_ports, lttng, kind):
    lttng.start_sessiond()
    if kind == "on disk":
        session = lttng.disk_session("clrwatch")
    else:
        lttng.start_relayd(elsewhere := RelayPorts())
        session = lttng.live_session(elsewhere, "clrwatch")

    daemon = serve(*relay_ports.flags, *FAST)
    wait_for(lambda: "lttng destroy clrwatch" in daemon.request("/readyz").text)
    assert lttng.sessions() == {"clrwatch": "active"}

    session.destroy()
    assert provenance(daemon.ready())[2] == "created"


def test_it_stops_and_takes_its_daemons_along_even_if_they_are_frozen(serve, relay_ports, sandbox):
    daemon = serve(*relay_ports.flags, *FAST).ready()
    with frozen(*(pid for pid in sandbox.running() if pid != daemon.process.pid)):
        daemon.stop()
        await_nothing_running(sandbox)


def test_it_stops_without_a_frozen_daemon_that_is_not_its_own(serve, relay_ports, lttng):
    sessiond = lttng.start_sessiond()
    daemon = serve(*relay_ports.flags, *FAST).ready()
    with frozen(sessiond.pid):
        daemon.stop()
        assert sessiond.running and not pids_of(lttng.sandbox, "lttng-relayd")


def test_its_daemons_end_when_it_is_killed(serve, relay_ports, sandbox):
    serve(*relay_ports.flags, *FAST).ready().kill()
    await_nothing_running(sandbox)


def test_missing_lttng_tools_are_named(serve, relay_ports):
    daemon = serve(*relay_ports.flags, env={"PATH": "/nonexistent"})
    wait_for(lambda: "install the package lttng-tools" in daemon.request("/readyz").text)


@pytest.mark.parametrize("flags", [(), ("--keep-session",)], ids=["own", "kept"])
def test_a_relay_that_does_not_start_is_quoted(serve, relay_ports, lttng, flags):
    lttng.start_sessiond()
    with socket.create_server(("127.0.0.1", relay_ports.data)):
        daemon = serve(*relay_ports.flags, *flags)
        wait_for(lambda: "Address already in use" in daemon.request("/readyz").text)
        daemon.stop()
