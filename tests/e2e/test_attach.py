"""`clrwatch serve --attach` reads the sessions that others have made."""

import shlex

import pytest

from support.live import has_thrown, process_of, processes, sessions, status
from support.lttng import RelayPorts
from support.mock_relay import ctf2_relay
from support.paths import BUILD
from support.recordings import CTF2
from support.waiting import wait_for


@pytest.fixture
def relay(lttng, relay_ports):
    lttng.start_sessiond()
    lttng.start_relayd(relay_ports)
    return relay_ports


def await_states(daemon, expected):
    wait_for(lambda: {name: session["state"] for name, session in sessions(daemon).items()},
             until=lambda states: states == expected)


@pytest.mark.sanitize
def test_it_follows_the_sessions_that_match_as_they_come_and_go(serve, lttng, relay, any_workload):
    lttng.live_session(relay, "other")
    daemon = serve("--attach", relay.url, "--session", "shop-*")
    wait_for(lambda: "no live session matches" in daemon.request("/readyz").text)

    first = lttng.live_session(relay, "shop-1")
    assert sessions(daemon.ready())["shop-1"]["streams"] == 0
    program = any_workload("throw:2", "wait", "throw:3", "wait")
    before = process_of(daemon, program, has_thrown(2))

    first.destroy()
    await_states(daemon, {})
    lttng.live_session(relay, "shop-2")
    program.release()
    after = process_of(daemon, program, has_thrown(5))
    await_states(daemon, {"shop-2": "live"})
    assert after["id"] == before["id"]
    assert before["totals"]["complete"] and not after["totals"]["complete"]

    assert status(daemon)["control"] is None
    daemon.stop()
    assert lttng.sessions() == {"other": "active", "shop-2": "active"}


def test_it_reads_several_relays_and_counts_a_process_once(serve, lttng, relay, any_workload):
    second = RelayPorts()
    lttng.live_session(relay, "one")
    daemon = serve("--attach", relay.url, "--attach", second.url)
    await_states(daemon, {"one": "live"})
    assert f"127.0.0.1:{second.live}" in daemon.request("/readyz").text

    lttng.start_relayd(second)
    lttng.live_session(second, "two")
    await_states(daemon.ready(), {"one": "live", "two": "live"})
    program = any_workload("throw:7", "report", "wait")
    report = program.report()

    wait_for(lambda: status(daemon)["ingest"]["events_duplicate"] >= 2 * report["jit_count"])
    process_of(daemon, program,
               lambda process: has_thrown(7)(process) and process["totals"]["jit"]["methods"] == report["jit_count"])


def test_a_session_without_vpid_gets_the_command_that_mends_it(serve, lttng, relay, any_workload):
    session = lttng.live_session(relay, "no pids", contexts=())
    any_workload("throw:1").finish()
    daemon = serve("--attach", relay.url)
    await_states(daemon, {"no pids": "unusable"})
    problem = sessions(daemon)["no pids"]["problem"]
    assert problem in daemon.log and problem in daemon.request("/readyz").json()["detail"]
    wait_for(lambda: status(daemon)["ingest"]["events_without_pid"])
    assert processes(daemon) == []

    session.destroy()
    session = lttng.live_session(relay, "no pids", contexts=(), start=False)
    lttng.run(*shlex.split(problem.rpartition("run: lttng ")[2]))
    session.start()
    process_of(daemon, any_workload("throw:2"), has_thrown(2))


def test_events_of_other_providers_are_counted_and_skipped(serve, lttng, relay, sandbox, any_workload):
    lttng.live_session(relay)
    lttng.run("enable-event", "--userspace", "--session=live", "--channel=clr", "DotNETRuntime:Native,lttng_ust_*")
    daemon = serve("--attach", relay.url).ready()

    sandbox.run(next(BUILD.rglob("native_program")))
    ingest = wait_for(lambda: status(daemon)["ingest"], until=lambda ingest: ingest["events"] > 100)
    assert ingest["events_skipped"] == ingest["events"]

    # Its event classes arrive after the first metadata has been read.
    program = any_workload("throw:2")
    assert process_of(daemon, program, has_thrown(2))["totals"]["complete"]
    assert len(processes(daemon)) == 1


def test_a_second_viewer_waits_for_the_first_to_leave(serve, lttng, relay):
    lttng.live_session(relay)
    first = serve("--attach", relay.url).ready()
    second = serve("--attach", relay.url)
    wait_for(lambda: "another viewer" in second.request("/readyz").text)
    first.stop()
    second.ready()


@pytest.mark.sanitize
def test_a_ctf_2_session_is_counted_exactly(serve, relay_ports):
    [own] = [process["self_reported"] for process in CTF2.truth["processes"]]
    with ctf2_relay(relay_ports.live, CTF2.folder):
        daemon = serve("--attach", relay_ports.url)
        wait_for(lambda: [process["totals"]["jit"]["methods"] for process in processes(daemon)],
                 until=lambda counts: counts == [own["jit_count"]])
        wait_for(lambda: status(daemon)["ingest"]["events"], until=lambda events: events == CTF2.truth["events"])
        assert status(daemon)["ingest"]["damaged_places"] == 0
