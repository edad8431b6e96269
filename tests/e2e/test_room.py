"""A process that cannot afford the tracer runs untraced, and `clrwatch doctor` says why."""

import re

import pytest

from support import profiles
from support.babeltrace import count_by_name
from support.paths import BRIDGE, CLRWATCH, WORKLOADS
from support.ports import free_port
from support.workload import Workload

needs_mounts = pytest.mark.needs_root("mounts over the machine's files")


def start_session(lttng):
    lttng.start_sessiond()
    return lttng.disk_session(subbuffer_size="64k", subbuffers=8)


@pytest.fixture
def session_on_128_cpus(sandbox, lttng):
    sandbox.pretend_possible_cpus(128)
    return start_session(lttng)


def start_limited(sandbox, dotnet, limit, *steps, env={}):
    """`limit` is shell code. The program stays until it is released."""
    variables = {**dotnet.variables, **profiles.runtime_variables("standard"), "LD_PRELOAD": BRIDGE,
                 "LTTNG_UST_REGISTER_TIMEOUT": "30000", **env}
    return sandbox.spawn("bash", "-ec", f'{limit}\nexec "$@"', "bash", dotnet.host, WORKLOADS / "Hazards.dll", *steps,
                         "ready", "wait", env=variables, name="Hazards", kind=Workload).ready()


def finish(program):
    program.release()
    program.finish()
    assert program.log == "ready\n"


def diagnosis(sandbox, program):
    """Returns the cause and the command that mends it."""
    text = sandbox.run(CLRWATCH, "doctor", "--url", f"http://127.0.0.1:{free_port()}", program.pid, check=False).stdout
    [found] = re.findall(r"PROBLEM  it runs untraced, because (.*)\n +\$ (.+)", text)
    assert "found no tracer" not in text
    return found


def starts_recorded(session):
    session.stop()
    return count_by_name(session.path).get("clrwatch:process_start", 0)


@needs_mounts
def test_few_descriptors_on_many_cpus(sandbox, session_on_128_cpus, dotnet):
    untraced = start_limited(sandbox, dotnet, "ulimit -n 400", "descriptors:350")
    cause, remedy = diagnosis(sandbox, untraced)
    assert "limit on open files" in cause
    finish(untraced)

    # With the remedy, the program keeps most of its limit.
    finish(start_limited(sandbox, dotnet, remedy, "descriptors:1100"))
    assert starts_recorded(session_on_128_cpus) == 1


@needs_mounts
def test_low_soft_limit_on_descriptors_is_no_obstacle(sandbox, session_on_128_cpus, dotnet):
    finish(start_limited(sandbox, dotnet, "ulimit -S -n 256", "descriptors:1000"))
    assert starts_recorded(session_on_128_cpus) == 1


@needs_mounts
def test_small_address_space(sandbox, session_on_128_cpus, any_dotnet):
    # Each malloc arena takes 64 MB of it, and the machine's size sets their number.
    heap = {"DOTNET_GCHeapHardLimit": "4000000", "MALLOC_ARENA_MAX": "8"}
    untraced = start_limited(sandbox, any_dotnet, "ulimit -v 2000000", env=heap)
    cause, remedy = diagnosis(sandbox, untraced)
    assert "address space" in cause
    finish(untraced)

    finish(start_limited(sandbox, any_dotnet, remedy, env=heap))
    assert starts_recorded(session_on_128_cpus) == 1


@needs_mounts
def test_full_shared_memory(sandbox, lttng, workload):
    session = start_session(lttng)
    sandbox.run("mount", "-o", "remount,size=32M", "/dev/shm")
    assert "No space left" in sandbox.run("cp", "/dev/zero", "/dev/shm/filler", check=False).stderr
    untraced = workload("collect", "ready", "wait", program="Hazards", unprivileged=True).ready()

    # The cause is still known after it has passed.
    sandbox.run("rm", "/dev/shm/filler")
    assert "/dev/shm was full" in diagnosis(sandbox, untraced)[0]
    finish(untraced)

    workload("collect", program="Hazards", unprivileged=True).finish()
    assert starts_recorded(session) == 1


@needs_mounts
def test_shared_memory_without_a_limit_is_not_taken_for_full(sandbox, lttng, any_workload):
    sandbox.run("mount", "-t", "tmpfs", "-o", "size=0", "tmpfs", "/dev/shm")
    session = start_session(lttng)
    any_workload("collect", program="Hazards").finish()
    assert starts_recorded(session) == 1
