"""The session's buffers fit the host, and a user who gets none is never passed over in silence."""

import re
from pathlib import Path

import pytest

from support.live import FAST, has_thrown, process_of, status
from support.waiting import wait_for

MIB = 1 << 20

# What the consumer of LTTng 2.16 says as it aborts, when it finds no room for a user's buffers.
CONSUMER_ABORT = "Assertion `chan->uchan' failed"

pytestmark = pytest.mark.needs_root("mounts over /dev/shm and /sys")


def limit_shared_memory(sandbox, size):
    sandbox.run("mount", "-o", f"remount,size={size}", "/dev/shm")


def leave_free(sandbox, size):
    free = int(sandbox.run("df", "--block-size=1", "--output=avail", "/dev/shm").stdout.split()[1])
    sandbox.run("fallocate", "--length", free - size, "/dev/shm/hog")


def mapped_buffer_bytes(program):
    ranges = re.findall(r"^(\w+)-(\w+) .* /dev/shm/", Path(f"/proc/{program.pid}/maps").read_text(), re.MULTILINE)
    return sum(int(end, 16) - int(start, 16) for start, end in ranges)


def await_outage(daemon, remedy):
    wait_for(lambda: remedy in daemon.request("/readyz").json().get("detail", ""), what=remedy)
    wait_for(lambda: [outage["kind"] for outage in status(daemon)["outages"]["open"]] == ["no_buffers"])


def await_flow(daemon, program):
    """The program throws each time that it is released."""
    def has_been_counted():
        program.release()
        return any(process["pid"] == program.pid and process["totals"]["exceptions"]["thrown"]
                   for process in daemon.get("/api/v1/processes")["processes"])

    wait_for(has_been_counted)
    daemon.ready()


@pytest.fixture
def thrower(any_workload):
    return lambda **options: any_workload("ready", *("wait", "throw:1") * 2000, **options).ready()


def test_an_application_on_a_host_with_128_cpus_maps_no_more_than_the_budget(serve, relay_ports, sandbox, any_workload):
    sandbox.pretend_possible_cpus(128)
    daemon = serve(*relay_ports.flags).ready()
    program = any_workload("throw:2", "wait")
    assert process_of(daemon, program, has_thrown(2))["totals"]["complete"]
    assert 32 * MIB < mapped_buffer_bytes(program) < 75 * MIB


def test_the_buffers_of_several_users_fit_a_small_shared_memory(serve, relay_ports, sandbox, any_workload):
    limit_shared_memory(sandbox, "6M")
    daemon = serve(*relay_ports.flags, *FAST).ready()
    for unprivileged in False, True:
        program = any_workload("throw:2", "wait", unprivileged=unprivileged)
        assert process_of(daemon, program, has_thrown(2))["totals"]["complete"]
    assert not any(status(daemon)["outages"]["counts"].values())


def test_a_set_size_that_no_user_can_have_is_an_outage_until_there_is_room(serve, relay_ports, sandbox, lttng,
                                                                           thrower):
    limit_shared_memory(sandbox, "3M")
    daemon = serve(*relay_ports.flags, *FAST, "--buffer-size", "4M")
    await_outage(daemon, "or lower buffer_size")
    program = thrower()
    assert lttng.sessions() == {}
    limit_shared_memory(sandbox, "50%")
    await_flow(daemon, program)


@pytest.mark.sanitize
def test_a_later_user_who_finds_no_room_gets_it_from_smaller_buffers(serve, relay_ports, sandbox, thrower):
    limit_shared_memory(sandbox, "400M")
    daemon = serve(*relay_ports.flags, *FAST).ready()
    first = thrower()
    await_flow(daemon, first)
    leave_free(sandbox, 2 * MIB)

    await_flow(daemon, thrower(unprivileged=True))
    if CONSUMER_ABORT in daemon.log:
        assert status(daemon)["outages"]["counts"]["consumer_down"] == 1
    else:
        assert "the processes of user 65534 have no buffers" in daemon.log
        assert status(daemon)["outages"]["counts"]["no_buffers"] == 1
    assert not process_of(daemon, first)["totals"]["complete"]


def test_a_full_shared_memory_is_an_outage(serve, relay_ports, sandbox, thrower):
    limit_shared_memory(sandbox, "64M")
    daemon = serve(*relay_ports.flags, *FAST).ready()
    await_flow(daemon, thrower())
    leave_free(sandbox, 0)
    await_outage(daemon, "/dev/shm is full")
    sandbox.run("rm", "/dev/shm/hog")
    await_flow(daemon, thrower(unprivileged=True))


def test_a_user_without_buffers_in_the_session_of_another_is_reported(serve, relay_ports, sandbox, lttng, thrower):
    limit_shared_memory(sandbox, "3M")
    sessiond = lttng.start_sessiond()
    lttng.start_relayd(relay_ports)
    lttng.live_session(relay_ports, "shop")
    daemon = serve("--attach", relay_ports.url).ready()
    thrower()
    if CONSUMER_ABORT in sessiond.log:
        wait_for(lambda: "no live session matches" in daemon.request("/readyz").text)
    else:
        await_outage(daemon, "lttng destroy shop")
