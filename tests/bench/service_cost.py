"""The CPU time that watching adds to each request of a warmed-up ASP.NET Core service."""

import contextlib
import random
import time

from support.ports import free_port

from .host import watchers
from .meters import cpu_seconds, pinned
from .setups import UNTRACED, Setup, mean_and_margin
from .table import Row
from .wrk import Wrk

TARGETS = {"untraced again": None, "`light`": 1, "`standard`": 3, "EventListener": None, "EventPipe": None}
CONNECTIONS = 16
SETTLED = {"DOTNET_ThreadPool_UnfairSemaphoreSpinLimit": "0"}  # spinning would count as work


def load(setups, ports, seconds):
    """Returns the number of requests that each has answered."""
    with pinned(0):
        clients = [Wrk(setup.sandbox, f"http://127.0.0.1:{port}/orders/7", CONNECTIONS)
                   for setup, port in zip(setups, ports)]
    time.sleep(seconds)
    for client in clients:
        client.interrupt()
    return [client.finish() for client in clients]


def one_round(setups, warm_up, seconds):
    """For each setup, the CPU time per request of a new process, and of what watches it."""
    ports = [free_port() for _ in setups]
    services = [setup.start(port, program="Web", env=SETTLED) for setup, port in zip(setups, ports)]
    groups = [[service.ready().pid, *(watchers(setup.sandbox, setup.daemon) if setup.daemon else [])]
              for setup, service in zip(setups, services)]
    load(setups, ports, warm_up)
    before = [list(map(cpu_seconds, pids)) for pids in groups]
    requests = load(setups, ports, seconds)
    used = [[(cpu_seconds(pid) - then) / count for pid, then in zip(pids, earlier)]
            for pids, earlier, count in zip(groups, before, requests)]
    for service in services:
        service.kill()
    return {setup.name: (times[0], sum(times[1:])) for setup, times in zip(setups, used)}


def measure(quick):
    count, warm_up, seconds = (2, 3, 2) if quick else (10, 22, 10)
    with contextlib.ExitStack() as stack:
        setups = [Setup(stack, name) for name in (UNTRACED, *TARGETS)]
        rounds = [one_round(random.Random(number).sample(setups, len(setups)), warm_up, seconds)
                  for number in range(count)]

    baseline, _ = mean_and_margin([each[UNTRACED][0] for each in rounds])
    for name, target in TARGETS.items():
        added, margin = mean_and_margin([100 * (each[name][0] / each[UNTRACED][0] - 1) for each in rounds])
        outside, _ = mean_and_margin([100 * each[name][1] / each[UNTRACED][0] for each in rounds])
        yield Row(f"CPU added to ASP.NET Core under load: {name}",
                  f"{added:+.1f} ± {margin:.1f} %" + (f", and {outside:.1f} % in the daemons" if outside else ""),
                  f"untraced: {baseline * 1e6:.1f} µs a request", f"{target} %" if target else "",
                  added <= target if target else None)
