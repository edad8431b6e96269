"""Requests per second while events flow, beside libmicrohttpd with a constant body of the same size."""

import statistics

from support.ports import free_port

from .host import PROGRAMS, Emitter, await_events, describe_loss, has_lost, watched_host
from .table import Row
from .wrk import Wrk

PATHS = ("/api/v1/processes", "/metrics")
PROCESSES = 100
METHODS_PER_SECOND = 5000
CONNECTIONS = 8


def start_constant_server(sandbox, body):
    port = free_port()
    file = sandbox.folder / f"body-{port}"
    file.write_bytes(body)
    sandbox.spawn(PROGRAMS / "constant_server", port, file).read_line()
    return f"http://127.0.0.1:{port}/"


def compare(sandbox, daemon, path, rounds, seconds):
    body = daemon.request(path).text.encode()
    urls = (daemon.url + path, start_constant_server(sandbox, body))
    turns = [[Wrk(sandbox, url, CONNECTIONS, seconds).finish() / seconds for url in urls] for _ in range(rounds)]
    ours, constant = map(statistics.median, zip(*turns))
    return Row(f"`{path}` with {PROCESSES} busy processes (synthetic emitter), {len(body) / 1000:,.0f} kB",
               f"{ours:,.0f} requests a second, {ours / constant:.2f} times", f"a constant body: {constant:,.0f}",
               "half or more", ours >= constant / 2)


def measure(quick):
    rounds, seconds = (1, 1) if quick else (3, 2)
    duration = len(PATHS) * rounds * 2 * seconds + 4
    with watched_host() as (sandbox, daemon):
        emitter = Emitter(sandbox, PROCESSES, METHODS_PER_SECOND * duration, duration)
        emitter.release()
        await_events(daemon, emitter.events_at_start + 2 * METHODS_PER_SECOND)  # so that every process has figures
        for path in PATHS:
            yield compare(sandbox, daemon, path, rounds, seconds)
        fired = emitter.finish()
        counters = await_events(daemon, fired)
    yield Row("Events during those requests", f"{counters['events']:,} read; {describe_loss(counters)}",
              f"{fired:,} fired", "none lost", counters["events"] == fired and not has_lost(counters))
