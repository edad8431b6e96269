"""How a process ended."""

import os
import re
import signal
from pathlib import Path

import pytest

from support.live import FAST, frozen, process_of
from support.paths import CLRWATCH, WORKLOADS
from support.requirements import unavailable
from support.workload import Workload

KERNEL = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
needs_exit_status = pytest.mark.skipif(KERNEL < (6, 15), reason="the kernel tells a signal only to the parent")


def ending(process):
    return process["exit"] and tuple(process["exit"][key] for key in ("kind", "code", "signal"))


def assert_ending(daemon, program, *accepted):
    return process_of(daemon, program, lambda process: ending(process) in accepted)


def running(daemon, program):
    program.report()  # it is in no tracepoint now, where its death would stall the buffer
    process_of(daemon, program, lambda process: process["state"] == "running" and process["host_pid"])
    return program


@pytest.mark.sanitize
@needs_exit_status
def test_signals_and_crashes_are_told_apart(serve, relay_ports, workload):
    daemon = serve(*relay_ports.flags, *FAST).ready()
    cases = {signal.SIGTERM: [("clean", None, "SIGTERM"), ("clean", 143, None)],  # .NET 8 turns it into a code
             signal.SIGKILL: [("unclean", None, "SIGKILL")]}
    for number, accepted in cases.items():
        program = running(daemon, workload("report", "wait"))
        program.send_signal(number)
        program.wait()
        assert_ending(daemon, program, *accepted)

    for step, name in ("segfault", "SIGSEGV"), ("crash", "SIGABRT"):
        crashing = running(daemon, workload("report", "wait", step))
        crashing.release()
        process = assert_ending(daemon, crashing, ("unclean", None, name))
        assert process["exit"]["at"] >= process["last_seen"]


def test_the_end_of_a_process_that_proc_never_showed_is_known(serve, relay_ports, workload):
    daemon = serve(*relay_ports.flags, *FAST).ready()
    with frozen(daemon.process.pid):
        programs = [workload(*steps) for steps in (["sleep:1"], ["exit:3"], ["crash"])]
        for program in programs:
            program.wait()
    for program, expected in zip(programs, [("clean", 0, None), ("unclean", 3, None), ("unclean", None, None)]):
        assert assert_ending(daemon, program, expected)["host_pid"] is None


@pytest.fixture
def small_cgroup():
    """A cgroup below our own, with 150 MiB of memory and no swap."""
    cgroups = Path("/proc/self/cgroup").read_text()
    if own := re.search(r":memory:/(.*)", cgroups):
        folder, limits = Path("/sys/fs/cgroup/memory", own[1]), {"limit_in_bytes": "150M", "swappiness": "0"}
    else:
        folder, limits = Path("/sys/fs/cgroup", re.search(r"0::/(.*)", cgroups)[1]), {"max": "150M", "swap.max": "0"}
    folder /= f"clrwatch-test-{os.getpid()}.service"
    try:
        folder.mkdir()
    except OSError as error:
        unavailable(f"cannot make a cgroup: {error}")
    try:
        if not (folder / "memory.stat").exists():
            pytest.skip("our cgroup does not hand its memory controller down")
        for name, value in limits.items():
            (folder / f"memory.{name}").write_text(value)
        yield folder
    finally:
        folder.rmdir()


@pytest.mark.needs_root("needs a cgroup")
@needs_exit_status
def test_a_kill_for_memory_is_told_from_another_at_the_same_time(small_cgroup, serve, relay_ports, sandbox, any_dotnet,
                                                                 any_workload):
    daemon = serve(*relay_ports.flags, *FAST).ready()
    bystander = running(daemon, any_workload("report", "wait"))
    # Left to itself the runtime would keep its heap within the limit, and throw.
    hungry = running(daemon, sandbox.spawn(
        "sh", "-c", 'echo $$ > "$0" && exec "$@"', small_cgroup / "cgroup.procs", CLRWATCH, "run", "--profile", "light",
        "--", any_dotnet.host, WORKLOADS / "Workload.dll", "report", "wait", "retain:2000", kind=Workload,
        env={**any_dotnet.variables, "DOTNET_GCHeapHardLimit": "100000000", "LTTNG_UST_REGISTER_TIMEOUT": "30000"}))
    hungry.release()
    assert hungry.wait() == -signal.SIGKILL
    bystander.kill()

    process = assert_ending(daemon, hungry, ("out_of_memory", None, "SIGKILL"))
    assert process["unit"] == small_cgroup.name
    assert_ending(daemon, bystander, ("unclean", None, "SIGKILL"))
