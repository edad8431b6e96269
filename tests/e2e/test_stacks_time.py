"""Stacks that are weighed by time, and captures of processes that no daemon knows."""

import json
import signal

import pytest

from support.live import QUICK_STORM, alerts, configured
from support.paths import CLRWATCH
from support.recordings import run_clrwatch
from support.waiting import wait_for
from support.waits import NO_DAEMON, callers_of, line_of, place, stacks_of, start_waits
from support.watching import start_watching


@pytest.fixture
def waits(sandbox, dotnet):
    return lambda *steps: start_waits(sandbox, dotnet, *steps)


def test_a_storm_in_a_process_that_nobody_traces_gets_its_line(waits):
    program = waits("storm:5")
    result = wait_for(lambda: stacks_of(program, "jit"),
                      until=lambda found: line_of("storm") in map(place, found["callers"]))
    assert "Waits.Work.Storm" in callers_of(result)
    assert (result["process_id"], result["rundown"], result["remedy"]) == (None, True, None)

    unnamed = wait_for(lambda: stacks_of(program, "jit", "--no-rundown"), until=lambda found: found["callers"])
    assert not unnamed["complete"] and not unnamed["rundown"]
    assert (unnamed["remedy"], unnamed["callers"][0]["remedy"]) == ("rundown", "rundown")


def captured_alert(daemon, state):
    return wait_for(lambda: [alert for alert in alerts(daemon, f"?state={state}") if alert["rule"] == "JitStorm"
                             and "has been started" not in (alert["callers_problem"] or "")], what="the capture")[0]


def test_a_watched_storm_pages_with_its_line_by_default_and_keeps_it(without_lttng, sandbox, waits):
    daemon, program = without_lttng(*configured(sandbox, QUICK_STORM)), waits("storm:5")
    start_watching(daemon, program.pid)
    callers = captured_alert(daemon, "firing")["callers"]
    assert (callers[0]["method"], place(callers[0])) == ("Waits.Work.Storm", line_of("storm"))
    program.kill()
    assert captured_alert(daemon, "resolved")["callers"] == callers


def test_an_alert_starts_no_capture_on_a_full_heap(without_lttng, sandbox, any_workload):
    daemon = without_lttng(*configured(sandbox, QUICK_STORM))
    program = any_workload("ready", "wait", "retain:232", "lambda:300", "wait", launcher=None,
                           env={"DOTNET_GCHeapHardLimit": hex(256 << 20)}).ready()
    start_watching(daemon, program.pid)
    program.release()
    assert "% of its limit" in captured_alert(daemon, "firing")["callers_problem"]
    assert "capturing" not in daemon.log


def test_cpu_time_is_not_put_down_to_a_sleep(waits):
    """The shares themselves are in tests/scenarios."""
    program = waits("compute:25000:75", "idle:3")

    def weight(result, method):
        return sum(stack["weight"] for stack in result["stacks"] if any(method in f["name"] for f in stack["frames"]))

    wait_for(lambda: stacks_of(program, "cpu", duration="1s"),
             until=lambda result: weight(result, "Work.Compute") > 3 * weight(result, "Thread.Sleep"))


def test_wall_time_leads_to_the_line_that_starves_the_thread_pool(waits):
    program = waits("starve")
    wait_for(lambda: stacks_of(program, "wall")["callers"][:1],
             until=lambda top: top and (top[0]["method"], place(top[0])) == ("Waits.Orders.Load", line_of("starve")))


def test_contention_shows_a_convoy_and_a_wait_that_outlasts_the_capture_but_no_sleep(waits, dotnet):
    program = waits("convoy:4", "stuck:1", "idle:2", *["lock-convoy:3"] * (dotnet.major > 8))
    expected = {"Waits.Locks.Convoy", "Waits.Locks.Stuck", *["Waits.Locks.TakeTurn"] * (dotnet.major > 8)}

    def is_settled(result):
        found = callers_of(result)
        return (set(found) == expected
                and [place(found[f"Waits.Locks.{name}"]) for name in ("Convoy", "Stuck")]
                == [line_of("convoy"), line_of("stuck")]
                and found["Waits.Locks.Stuck"]["share"] * result["total"] > 0.99e6 * result["seconds"])

    wait_for(lambda: stacks_of(program, "contention"), until=is_settled)


def test_an_interrupt_ends_the_capture_and_keeps_what_it_has(sandbox, any_dotnet):
    program = start_waits(sandbox, any_dotnet, "idle:1")
    command = sandbox.spawn(CLRWATCH, "stacks", *NO_DAEMON, "--duration=30s", "--format=json", program.pid)

    def has_session():
        with open("/proc/net/unix") as table:
            connections = [line for line in table if f"dotnet-diagnostic-{program.pid}-" in line]
        with open(f"/proc/{command.pid}/status") as status:
            blocked = next(int(line.split()[1], 16) for line in status if line.startswith("SigBlk"))
        return len(connections) > 1 and blocked >> (signal.SIGINT - 1) & 1

    wait_for(has_session)
    command.send_signal(signal.SIGINT)
    assert "ended early" in json.loads(command.read_line())["notes"][0] and command.wait() == 0


def test_what_is_no_dotnet_process_is_refused():
    result = run_clrwatch("stacks", *NO_DAEMON, "1")
    assert result.returncode == 1 and "no running process 1 that runs .NET" in result.stderr
