"""Which process is which, and when it has ended."""

import os
import signal

import pytest

from support.live import FAST, has_exited, has_thrown, note_codes, process_of, processes
from support.paths import CLRWATCH, WORKLOADS
from support.waiting import wait_for
from support.workload import Workload

needs_root = pytest.mark.needs_root("needs pid namespaces")

CONTAINER = ("unshare", "--pid", "--kill-child", "--mount-proc")


def spawn_in_container(sandbox, dotnet, *argv):
    return sandbox.spawn(*CONTAINER, *argv, env={**dotnet.variables, "LTTNG_UST_REGISTER_TIMEOUT": "30000"},
                         kind=Workload)


def traced(dotnet):
    return CLRWATCH, "run", "--", dotnet.host, WORKLOADS / "Workload.dll"


def by_exceptions(daemon, *counts):
    """Waits for exactly these processes, which the number of their exceptions tells apart."""
    def thrown(process):
        return process["totals"]["exceptions"]["thrown"] or 0

    return wait_for(lambda: sorted(processes(daemon), key=thrown),
                    until=lambda found: tuple(map(thrown, found)) == counts)


@pytest.mark.sanitize
def test_every_way_to_end_is_noticed(serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST).ready()
    clean, crashing = any_workload("ready", "wait"), any_workload("ready", "wait", "crash")
    killed, idle = any_workload("report", "wait"), any_workload("ready", "wait")
    killed.report()  # it is in no tracepoint now, where its death would stall the buffer
    for program in clean, crashing, killed, idle:
        process_of(daemon, program, lambda process: process["state"] == "running" and process["host_pid"])

    clean.release()
    crashing.release()
    killed.kill()
    for program in clean, crashing, killed:
        assert process_of(daemon, program, has_exited)["name"] == "Workload"
    assert crashing.wait() == -signal.SIGABRT
    assert [process["pid"] for process in processes(daemon, "?state=running")] == [idle.pid]


def test_an_exited_process_goes_after_a_while(serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST, "--keep-exited", "1s").ready()
    brief, lasting = any_workload("wait"), any_workload("wait")
    gone = process_of(daemon, brief)["id"]
    process_of(daemon, lasting)

    brief.release()
    wait_for(lambda: [process["pid"] for process in processes(daemon)], until=lambda pids: pids == [lasting.pid])
    assert daemon.request(f"/api/v1/processes/{gone}").status == 404


def test_a_process_that_started_before_the_session_is_named_and_marked(serve, relay_ports, lttng, any_workload):
    lttng.start_sessiond()
    program = any_workload("throw:5", "ready", "wait", "throw:2", "wait", launcher="run").ready()
    daemon = serve(*relay_ports.flags, *FAST).ready()
    program.release()

    process = process_of(daemon, program, lambda process: has_thrown(2)(process) and process["host_pid"])
    assert (process["name"], process["state"], process["seen_from_start"]) == ("Workload", "running", False)
    assert process["runtime_version"] and note_codes(process) == {"start_not_seen"}
    assert process["profile"] == {"process": "standard", "process_is_guessed": False, "session": "standard"}


@needs_root
def test_two_containers_that_are_both_pid_1_are_two_processes(serve, relay_ports, sandbox, any_dotnet):
    daemon = serve(*relay_ports.flags, *FAST).ready()
    containers = [spawn_in_container(sandbox, any_dotnet, *traced(any_dotnet), f"throw:{count}", "report", "wait")
                  for count in (2, 3)]
    for container in containers:
        container.report()

    wait_for(lambda: all(process["host_pid"] for process in by_exceptions(daemon, 2, 3)))
    first, second = by_exceptions(daemon, 2, 3)
    assert first["pid"] == second["pid"] == 1
    for process in first, second:
        assert os.readlink(f"/proc/{process['host_pid']}/ns/pid") == f"pid:[{process['pid_namespace']}]"

    containers[0].kill()
    wait_for(lambda: [process["state"] for process in by_exceptions(daemon, 2, 3)] == ["exited", "running"])
    containers[1].release()
    containers[1].finish()


@needs_root
def test_a_reused_pid_is_a_new_process(serve, relay_ports, sandbox, any_dotnet):
    daemon = serve(*relay_ports.flags, *FAST).ready()
    thrice_as_pid_100 = """
        for steps in "throw:2 crash" throw:3 "throw:4 wait"; do
            echo 99 >/proc/sys/kernel/ns_last_pid
            "$@" $steps
        done
    """
    container = spawn_in_container(sandbox, any_dotnet, "sh", "-c", thrice_as_pid_100, "sh", *traced(any_dotnet))

    wait_for(lambda: [process["state"] for process in by_exceptions(daemon, 2, 3, 4)] == ["exited"] * 2 + ["running"])
    found = by_exceptions(daemon, 2, 3, 4)
    assert {(process["pid"], process["pid_namespace"]) for process in found} == {(100, found[0]["pid_namespace"])}
    assert len({process["id"] for process in found}) == 3
    container.release()
    container.finish()
