"""The time from a real exception until an HTTP answer counts it."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from support import live
from support.dotnet import newest_dotnet
from support.workload import start_workload

from .host import watched_host
from .table import Row

TIMERS_MS = (1000, 100)
ALLOWANCE_MS = 300
THROW_SECONDS = 0.0193  # no divisor of a timer, so that throws fall on every phase of it
POLL_SECONDS = 0.005


def throw(workload, count):
    """Returns a time just before each exception."""
    times = []
    for _ in range(count):
        time.sleep(THROW_SECONDS)
        times.append(time.monotonic())
        workload.release()
    return times


def watch(daemon, path, count):
    """Returns a time just after the first answer that held each exception."""
    times = []
    while len(times) < count:
        time.sleep(POLL_SECONDS)
        thrown = daemon.get(path)["totals"]["exceptions"]["thrown"]
        times += [time.monotonic()] * (thrown - len(times))
    return times


def delays_ms(timer_ms, count):
    with watched_host("--live-timer", f"{timer_ms}ms") as (sandbox, daemon), ThreadPoolExecutor() as pool:
        workload = start_workload(sandbox, newest_dotnet(), "ready", *["wait", "throw"] * count, "wait", launcher="run")
        process = live.process_of(daemon, workload.ready(), until=live.has_thrown(0))
        thrown = pool.submit(throw, workload, count)
        seen = watch(daemon, f"/api/v1/processes/{process['id']}", count)
        return [(end - start) * 1000 for start, end in zip(thrown.result(), seen)]


def measure(quick):
    count = 150 if quick else 750
    for timer_ms in TIMERS_MS:
        percentiles = statistics.quantiles(delays_ms(timer_ms, count), n=100, method="inclusive")
        yield Row(f"From event to visible over HTTP, {count} exceptions",
                  f"p99 {percentiles[98]:,.0f} ms, p50 {percentiles[49]:,.0f} ms", f"live timer: {timer_ms:,} ms",
                  f"p99 within timer + {ALLOWANCE_MS} ms", percentiles[98] <= timer_ms + ALLOWANCE_MS)
