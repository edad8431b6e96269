"""Requests for several ASP.NET Core services at once, such that their CPU times can be compared."""

import contextlib
import random
import socket
import time

from .meters import pinned
from .wrk import Wrk

CONNECTIONS = 64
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


def saturate(setups, ports, seconds):
    """Returns the number of requests that each has answered."""
    with pinned(0):
        clients = [Wrk(setup.sandbox, f"http://127.0.0.1:{port}{PATH}", CONNECTIONS, seconds)
                   for setup, port in zip(setups, ports)]
    return [client.finish() for client in clients]


def take_turn(connections):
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
    return turns * CONNECTIONS
