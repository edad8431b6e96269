"""What a restart finds: a session that no longer fits the settings, another viewer, or another clrwatch."""

import contextlib
import socket
import struct

import pytest

from support.live import FAST, has_compiled, has_thrown, process_of, status
from support.waiting import wait_for

CONNECT, LIST_SESSIONS, ATTACH, CREATE_SESSION = 1, 2, 3, 8
SESSION_RECORD_SIZE = 339


@pytest.fixture
def kept(serve, lttng, relay_ports):
    """kept(*flags) starts a daemon whose session outlives it."""
    lttng.start_sessiond()
    lttng.start_relayd(relay_ports)
    return lambda *flags: serve(*relay_ports.flags, *FAST, "--keep-session", *flags)


def outage_counts(daemon):
    return {kind: count for kind, count in status(daemon)["outages"]["counts"].items() if count}


@contextlib.contextmanager
def other_viewer(relay_ports):
    """Attaches to the relay's only session, and reads nothing. Babeltrace would end when the session is idle."""
    with socket.create_connection(("127.0.0.1", relay_ports.live)) as link, link.makefile("rb") as replies:
        def ask(command, payload, size):
            link.sendall(struct.pack(">QII", len(payload), command, 0) + payload)
            return replies.read(size)

        ask(CONNECT, struct.pack(">QIII", 0, 2, 4, 1), 20)
        ask(CREATE_SESSION, b"", 4)
        session_id = ask(LIST_SESSIONS, b"", 4 + SESSION_RECORD_SIZE)[4:12]
        assert ask(ATTACH, session_id + struct.pack(">QI", 0, 1), 4) == struct.pack(">I", 1)
        yield


@pytest.mark.sanitize
def test_a_richer_session_is_read_to_its_end_and_made_again(kept, lttng, any_workload):
    kept("--profile", "detailed").ready().stop()
    program = any_workload("lambda:50", "report", "wait", "throw:1", "wait", profile="detailed")
    report = program.report()

    daemon = kept()
    wait_for(lambda: "created the live session" in daemon.log)
    process_of(daemon.ready(), program, has_compiled(report["jit_count"]))
    assert outage_counts(daemon) == {"session_outdated": 1}
    assert "which the profile standard does not" in daemon.log
    assert "TypeLoadStart" not in lttng.run("list", "clrwatch").stdout

    program.release()
    process = process_of(daemon, program, has_thrown(1))
    assert process["profile"]["session"] == "standard"
    assert not process["totals"]["complete"]
    assert daemon.metric("ingest_packets_lost_total") == 0 and "EventsLost" not in daemon.log


def test_the_unsafe_event_of_an_earlier_release_is_switched_off_at_once(kept, lttng, relay_ports):
    kept().ready().stop()
    lttng.run("enable-event", "--userspace", "--session=clrwatch", "--channel=clrwatch",
              "DotNETRuntime:ExceptionThrown_V1")

    def unsafe_rules():
        return [line for line in lttng.run("list", "clrwatch", check=False).stdout.splitlines() if "Thrown_V1" in line]

    with other_viewer(relay_ports):  # which keeps the session from being read, and so from being replaced
        daemon = kept()
        wait_for(unsafe_rules, until=lambda rules: not any("[enabled]" in rule for rule in rules))
    daemon.ready()
    assert not unsafe_rules()


def test_a_stopped_session_is_not_started_with_the_unsafe_event(kept, lttng, relay_ports):
    kept().ready().stop()
    lttng.run("enable-event", "--userspace", "--session=clrwatch", "--channel=clrwatch",
              "DotNETRuntime:ExceptionThrown_V1")
    lttng.run("stop", "--no-wait", "clrwatch")

    with other_viewer(relay_ports):
        kept()
        listing = wait_for(lambda: lttng.run("list", "clrwatch").stdout, until=lambda text: "[active]" in text)
    assert not [line for line in listing.splitlines() if "Thrown_V1" in line and "[enabled]" in line]


@pytest.mark.parametrize("flags, setting", [(("--buffer-size", "1M"), "buffer_size"),
                                            (("--live-timer", "200ms"), "live_timer")])
def test_a_changed_setting_takes_effect(kept, flags, setting):
    kept().ready().stop()
    daemon = kept(*flags)
    wait_for(lambda: "created the live session" in daemon.log)
    assert f"it was made with another {setting}" in daemon.log
    daemon.ready().stop()
    assert not outage_counts(kept(*flags).ready())


def test_a_viewer_that_leaves_soon_is_an_outage_that_loses_nothing(kept, relay_ports, any_workload):
    kept().ready().stop()
    program = any_workload("lambda:50", "report", "wait")
    report = program.report()
    with other_viewer(relay_ports):
        daemon = kept()
        wait_for(lambda: outage_counts(daemon))
        assert "end that viewer" in daemon.request("/readyz").text
    assert process_of(daemon.ready(), program, has_compiled(report["jit_count"]))["totals"]["complete"]
    assert outage_counts(daemon) == {"session_taken": 1}


def test_a_viewer_that_stays_loses_the_session(kept, relay_ports, any_workload):
    kept().ready().stop()
    with other_viewer(relay_ports):
        daemon = kept().ready()
        process_of(daemon, any_workload("throw:2"), has_thrown(2))
    assert outage_counts(daemon) == {"session_taken": 1}


def test_a_second_clrwatch_leaves_the_session_of_the_first_alone(kept, lttng, any_workload):
    first = kept("--profile", "detailed").ready()
    second = kept("--profile", "light")
    wait_for(lambda: "another clrwatch runs the session" in second.request("/readyz").text)
    assert process_of(first, any_workload("throw:2"), has_thrown(2))["totals"]["complete"]
    assert not outage_counts(first)
    assert "[disabled]" not in lttng.run("list", "clrwatch").stdout


def test_when_attaching_another_viewer_is_an_outage(serve, kept, lttng, relay_ports):
    lttng.live_session(relay_ports)
    with other_viewer(relay_ports):
        daemon = serve("--attach", relay_ports.url)
        wait_for(lambda: outage_counts(daemon) == {"session_taken": 1})
    daemon.ready()
