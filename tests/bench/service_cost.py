"""The CPU time that watching adds to each request of a warmed-up ASP.NET Core service."""

import contextlib
import random
import socket
import time

from support.ports import free_port

from .host import watchers
from .meters import cpu_seconds, pinned
from .setups import UNTRACED, Setup, mean_and_margin
from .table import Row
from .wrk import Wrk

TARGETS = {"untraced again": None, "`light`": 1, "`standard`": 3, "EventListener": None, "EventPipe": None}
CONNECTIONS, VOLLEYS_PER_TURN = 64, 3
PATH = "/orders/7"
REQUEST = f"GET {PATH} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
LAST_CHUNK = b"0\r\n\r\n"

# Without these, two untraced processes differ by more than the targets.
SETTLED = {
    "DOTNET_ThreadPool_UnfairSemaphoreSpinLimit": "0",
    "DOTNET_ThreadPool_ForceMinWorkerThreads": "1",
    "DOTNET_ThreadPool_ForceMaxWorkerThreads": "1",
    "DOTNET_SYSTEM_NET_SOCKETS_INLINE_COMPLETIONS": "1",
    "DOTNET_TC_CallCountingDelayMs": "0",
    "DOTNET_TieredPGO": "0",
    "DOTNET_GCgen0size": "400000",  # hexadecimal: 4 MiB
}


def warm_up(setups, ports, seconds):
    with pinned(0):
        clients = [Wrk(setup.sandbox, f"http://127.0.0.1:{port}{PATH}", CONNECTIONS, seconds)
                   for setup, port in zip(setups, ports)]
    for client in clients:
        client.finish()


def take_turn(connections):
    for _ in range(VOLLEYS_PER_TURN):
        for connection in connections:
            connection.sendall(REQUEST)
        for connection in connections:
            answer = b""
            while not answer.endswith(LAST_CHUNK):
                piece = connection.recv(4096)
                assert piece, "the service closed the connection"
                answer += piece
            assert answer.startswith(b"HTTP/1.1 200")


def load_in_turns(ports, seconds):
    """Turns of a few milliseconds, so that the machine's drift hits all alike and none disturbs another.

    Returns the number of requests that each has answered.
    """
    turns, end, order = 0, time.monotonic() + seconds, random.Random(0)
    with contextlib.ExitStack() as stack, pinned(0):
        pools = [[stack.enter_context(socket.create_connection(("127.0.0.1", port))) for _ in range(CONNECTIONS)]
                 for port in ports]
        while time.monotonic() < end:
            for connections in order.sample(pools, len(pools)):
                take_turn(connections)
            turns += 1
    return turns * VOLLEYS_PER_TURN * CONNECTIONS


def one_round(setups, warm_up_seconds, seconds):
    """For each setup, the CPU time per request of a new process, and of what watches it."""
    ports = [free_port() for _ in setups]
    services = [setup.start(port, program="Web", env=SETTLED) for setup, port in zip(setups, ports)]
    groups = [[service.ready().pid, *(watchers(setup.sandbox, setup.daemon) if setup.daemon else [])]
              for setup, service in zip(setups, services)]
    warm_up(setups, ports, warm_up_seconds)
    load_in_turns(ports, seconds / 4)
    before = [list(map(cpu_seconds, pids)) for pids in groups]
    requests = load_in_turns(ports, seconds)
    used = [[(cpu_seconds(pid) - then) / requests for pid, then in zip(pids, earlier)]
            for pids, earlier in zip(groups, before)]
    for service in services:
        service.kill()
    return {setup.name: (times[0], sum(times[1:])) for setup, times in zip(setups, used)}


def measure(quick):
    count, warm_up_seconds, seconds = (2, 3, 2) if quick else (10, 14, 10)
    with contextlib.ExitStack() as stack:
        setups = [Setup(stack, name) for name in (UNTRACED, *TARGETS)]
        rounds = [one_round(random.Random(number).sample(setups, len(setups)), warm_up_seconds, seconds)
                  for number in range(count)]

    baseline, _ = mean_and_margin([each[UNTRACED][0] for each in rounds])
    for name, target in TARGETS.items():
        added, margin = mean_and_margin([100 * (each[name][0] / each[UNTRACED][0] - 1) for each in rounds])
        outside, _ = mean_and_margin([100 * each[name][1] / each[UNTRACED][0] for each in rounds])
        yield Row(f"CPU added to ASP.NET Core under load: {name}",
                  f"{added:+.1f} ± {margin:.1f} %" + (f", and {outside:.1f} % in the daemons" if outside else ""),
                  f"untraced: {baseline * 1e6:.1f} µs a request", f"{target} %" if target else "",
                  added <= target if target else None)
