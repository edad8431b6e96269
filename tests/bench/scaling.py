"""Whether an event costs the live daemon more when there are many of them, or many processes."""

import time

from support.waiting import wait_for

from .host import Emitter, await_events, describe_loss, has_lost, watched_host
from .meters import cpu_seconds, thread_cpu_seconds
from .table import Row

METHODS_PER_SECOND = 25_000  # about what one core of real .NET compiles
TARGET_RATIO = 1.5
DRAIN_SECONDS = 1.5  # the default live timer, and the time to read


def is_sampled(daemon):
    listed = daemon.get("/api/v1/processes")["processes"]
    return all(each["totals"]["process"]["resident_bytes"] for each in listed)


def cpu_in_all_and_of_sampler(daemon):
    return cpu_seconds(daemon.process.pid), thread_cpu_seconds(daemon.process.pid, "sampler")


def nanoseconds_per_event(processes, seconds):
    """Returns the whole cost, and the part of it that goes to reading /proc."""
    with watched_host() as (sandbox, daemon):
        emitter = Emitter(sandbox, processes, METHODS_PER_SECOND * seconds, seconds)
        await_events(daemon, emitter.events_at_start)
        wait_for(lambda: is_sampled(daemon), what="a first sample of each")  # which is no cost of events
        before = cpu_in_all_and_of_sampler(daemon)
        emitter.release()
        fired = emitter.finish()
        time.sleep(DRAIN_SECONDS)  # asking whether it is done would add to the time
        after = cpu_in_all_and_of_sampler(daemon)
        counters = await_events(daemon, fired)
        assert not has_lost(counters), describe_loss(counters)
        return [(late - early) * 1e9 / (fired - emitter.events_at_start) for early, late in zip(before, after)]


def measure(quick):
    seconds, many = (1, 100) if quick else (2, 1000)
    short, long, crowded = (nanoseconds_per_event(*load) for load in
                            [(10, seconds), (10, 10 * seconds), (many, 10 * seconds)])
    for what, (cost, sampling), baseline, than in [("10 times the events", long, short[0], "a tenth of them"),
                                                   (f"{many:,} processes", crowded, long[0], "10 processes")]:
        yield Row(f"Daemon CPU per live event at {what} (synthetic emitter)",
                  f"{cost:.0f} ns, {cost / baseline:.2f} times; {sampling:.0f} ns of it samples /proc",
                  f"{than}: {baseline:.0f} ns", f"within {TARGET_RATIO} times", cost <= TARGET_RATIO * baseline)
