"""Whether an event costs the live daemon more when there are many of them, or many processes."""

import time

from .host import Emitter, await_events, describe_loss, has_lost, watched_host
from .meters import cpu_seconds
from .table import Row

METHODS_PER_SECOND = 25_000  # about what one core of real .NET compiles
TARGET_RATIO = 1.5
DRAIN_SECONDS = 1.5  # the default live timer, and the time to read


def nanoseconds_per_event(processes, seconds):
    with watched_host() as (sandbox, daemon):
        emitter = Emitter(sandbox, processes, METHODS_PER_SECOND * seconds, seconds)
        await_events(daemon, emitter.events_at_start)
        before = cpu_seconds(daemon.process.pid)
        emitter.release()
        fired = emitter.finish()
        time.sleep(DRAIN_SECONDS)  # asking whether it is done would add to the time
        used = cpu_seconds(daemon.process.pid) - before
        counters = await_events(daemon, fired)
        assert not has_lost(counters), describe_loss(counters)
        return used * 1e9 / (fired - emitter.events_at_start)


def measure(quick):
    seconds, many = (1, 100) if quick else (2, 1000)
    short, long, crowded = (nanoseconds_per_event(*load) for load in
                            [(10, seconds), (10, 10 * seconds), (many, 10 * seconds)])
    for what, cost, baseline, than in [("10 times the events", long, short, "a tenth of them"),
                                       (f"{many:,} processes", crowded, long, "10 processes")]:
        yield Row(f"Daemon CPU per live event at {what} (synthetic emitter)",
                  f"{cost:.0f} ns, {cost / baseline:.2f} times", f"{than}: {baseline:.0f} ns",
                  f"within {TARGET_RATIO} times", cost <= TARGET_RATIO * baseline)
