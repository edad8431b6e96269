"""An event is counted exactly once, or else the figures that it belongs to say that they are incomplete."""

import gzip
import json

import pytest

from support.live import FAST, frozen, has_compiled, has_exited, has_thrown, process_of, processes, sessions, status
from support.recordings import EXITED, metadata_of, report, report_with_warnings
from support.waiting import wait_for

# Nearly the longest argument that Linux passes. In UTF-16, with the rest of its event, it is over 256 KiB.
HUGE_METHOD = "named:" + "x" * 131_060


def by_pid(listed):
    return {process["pid"]: process["totals"] for process in listed}


def test_an_oversized_event_is_charged_to_its_process_alone(lttng, any_workload):
    lttng.start_sessiond()
    session = lttng.disk_session()
    large, plain = any_workload(HUGE_METHOD), any_workload("lambda:1")
    large.finish()
    plain.finish()
    session.stop()

    parsed = report(session.path)
    totals = by_pid(parsed["processes"])
    assert totals[large.pid]["loss"]["events_unused"] == parsed["ingest"]["events_oversized"] > 0
    assert not totals[large.pid]["complete"] and totals[plain.pid]["complete"]


def test_an_event_that_lacks_a_field_is_charged_to_its_process(tmp_path):
    metadata = metadata_of(EXITED.unpack(tmp_path))
    content = metadata.read_bytes()
    at = content.index(b"_MethodILSize;", content.index(b"MethodJittingStarted"))
    metadata.write_bytes(content[:at] + b"_x" + content[at + 2:])

    parsed = report(tmp_path)
    [totals] = by_pid(parsed["processes"]).values()
    assert totals["loss"]["events_unused"] == parsed["ingest"]["events_malformed"] > 0
    assert not totals["complete"]


def test_events_that_name_no_process_mark_those_that_may_have_written_them(lttng, any_workload):
    lttng.start_sessiond()
    session = lttng.disk_session(start=False)
    where = ["--userspace", f"--session={session.name}"]
    lttng.run("enable-channel", *where, "bare")
    lttng.run("enable-event", *where, "--channel=bare", "DotNETRuntime:MethodJittingStarted_V1")
    session.start()
    any_workload("lambda:1").finish()
    session.stop()

    parsed, _ = report_with_warnings(session.path)
    assert parsed["ingest"]["events_without_pid"] > 0
    assert [process["totals"]["complete"] for process in parsed["processes"]] == [False]


@pytest.fixture
def relay(lttng, relay_ports):
    lttng.start_sessiond()
    return lttng.start_relayd(relay_ports)


@pytest.mark.needs_root("needs a second user")
def test_packets_that_come_before_their_metadata_wait_for_it(serve, relay, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST).ready()
    process_of(daemon, any_workload("throw:1", "wait"), has_thrown(1))
    streams = sessions(daemon)["clrwatch"]["streams"]
    with frozen(relay.pid):
        any_workload("throw:1", unprivileged=True, env={"LTTNG_UST_REGISTER_TIMEOUT": "500"}).finish()
    wait_for(lambda: sessions(daemon).get("clrwatch", {}).get("streams") == 2 * streams)
    process_of(daemon, any_workload("throw:1"), has_exited)  # by now the new user's first packets have been read

    program = any_workload("lambda:50", "report", "wait", unprivileged=True)
    assert process_of(daemon, program, has_compiled(program.report()["jit_count"]))["totals"]["complete"]
    ingest = status(daemon)["ingest"]
    assert ingest["packets_lost"] == ingest["damaged_places"] == 0
    assert "session_cleared" not in daemon.log


@pytest.mark.parametrize("leaves", ["before the start", "while it runs"])
def test_a_stop_while_the_relay_is_away_forgets_nothing(serve, sandbox, relay, relay_ports, any_workload, leaves):
    folder = sandbox.home() / "state"

    def start():
        return serve(*relay_ports.flags, *FAST, "--keep-session", "--keep-exited=1s", "--state-folder", folder)

    def positions():
        with gzip.open(folder / "checkpoint.jsonl.gz") as checkpoint:
            head = json.loads(checkpoint.readline())
        return [{trace["uuid"] for trace in head[name] if trace["time_ns"]}
                for name in ("traces_read", "traces_counted")]

    daemon = start().ready()
    any_workload("throw:1").finish()
    wait_for(lambda: status(daemon)["ingest"]["events"] and not processes(daemon), what="the process to expire")
    events = status(daemon)["ingest"]["events"]
    if leaves == "before the start":
        daemon.stop()
    with frozen(relay.pid):
        if leaves == "before the start":
            daemon = start()
            wait_for(lambda: "going on from the checkpoint" in daemon.log)
            status(daemon)
        else:
            wait_for(lambda: not sessions(daemon), what="the connection to be given up")
        daemon.stop()
    read, counted = positions()
    assert len(read) == 1 and counted == read

    daemon = start().ready()
    assert status(daemon)["ingest"]["events"] == events and not processes(daemon)
