"""One process seen through LTTng, through a watch, through both, or only in /proc."""

import signal
from datetime import datetime, timezone

import pytest

from support.live import FAST, has_exited, has_thrown, note_codes, process_of, processes
from support.watching import start_watching, watched_process

FIRST_WITH_LOCK = 9


def caught_up(daemon, program):
    """A window ends at the time up to which the events are counted."""
    now = datetime.now(timezone.utc)
    return process_of(daemon, program, lambda process: datetime.fromisoformat(process["window"]["to"]) > now)


@pytest.mark.parametrize("profile", ["standard", "detailed"])
def test_beside_lttng_a_watch_adds_what_that_lacks_and_nothing_twice(serve, relay_ports, workload, dotnet, profile):
    daemon = serve(*relay_ports.flags, *FAST, "--profile", profile).ready()
    convoys = ["convoy:200", *["convoy-lock:200"] * (dotnet.major >= FIRST_WITH_LOCK)]
    program = workload("throw:3", "ready", "wait", "waits", "throw:9", "lambda:50", *convoys, "starve:300",
                       "report", "wait", profile=profile).ready()
    before = process_of(daemon, program, has_thrown(3))
    assert (before["source"], before["watched"]) == ("lttng", False)
    assert before["totals"]["thread_pool"]["workers_started"] is None

    start_watching(daemon, program.pid)
    process_of(daemon, program, lambda process: process["watched"])
    program.release()
    at_attach, report = program.report(), program.report()
    caught_up(daemon, program)
    waits = report["lock_contentions"] - at_attach["lock_contentions"]
    after = process_of(daemon, program, lambda process: process["totals"]["contention"]["waits"] == waits
                       and process["totals"]["thread_pool"]["workers_started"])
    totals = after["totals"]
    assert (after["id"], after["source"], totals["complete"]) == (before["id"], "lttng", True)
    assert (totals["jit"]["methods"], totals["exceptions"]["thrown"]) == (report["jit_count"], 12)
    assert totals["gc"]["collections"] == report["collection_count_0"]
    assert [row["count"] for row in daemon.get(f"/api/v1/processes/{after['id']}/exceptions")["by_type"]] == [3, 3, 3]

    daemon.request(f"/api/v1/watches/{program.pid}", "DELETE")
    totals = process_of(daemon, program, lambda process: not process["watched"])["totals"]
    assert (totals["thread_pool"]["workers"], totals["complete"]) == (None, True)
    assert (totals["contention"]["waits"] is None) == (profile == "standard")


def test_a_watched_process_says_that_its_counts_began_late_and_how_it_ended(without_lttng, any_workload):
    daemon = without_lttng()
    leaves, killed = (any_workload("ready", "wait", "exit:3", launcher=None).ready() for _ in range(2))
    for program in leaves, killed:
        start_watching(daemon, program.pid)
        process = watched_process(daemon, program.pid, lambda process: process["watched"])
        assert (process["source"], process["seen_from_start"]) == ("eventpipe", False)
        assert process["totals"]["loader"]["assemblies_live"] is None and "start_not_seen" in note_codes(process)
    leaves.release()
    killed.send_signal(signal.SIGKILL)
    for program, how in (leaves, (3, None)), (killed, (None, "SIGKILL")):
        process_of(daemon, program, lambda process: has_exited(process)
                   and (process["exit"]["code"], process["exit"]["signal"]) == how)


def test_an_idle_process_is_listed_by_a_daemon_that_has_no_event_of_it(serve, lttng, relay_ports, any_workload):
    lttng.start_sessiond()
    lttng.start_relayd(relay_ports)
    lttng.live_session(relay_ports, "mine")
    program = any_workload("report", "wait", "throw:2", "ready", "wait")
    program.report()
    first = serve("--attach", relay_ports.url).ready()
    known = process_of(first, program)
    first.stop()
    lttng.run("clear", "mine")

    daemon = serve("--attach", relay_ports.url).ready()
    idle = process_of(daemon, program)
    assert (idle["id"], idle["name"], idle["state"]) == (known["id"], "Workload", "running")
    assert not idle["seen_from_start"] and idle["totals"]["jit"]["methods"] == 0
    program.release()
    assert process_of(daemon, program, has_thrown(2))["id"] == known["id"] and len(processes(daemon)) == 1
