"""What the search for .NET processes costs an idle daemon on a host with 10,000 other processes."""

import time

from .host import watched_host
from .meters import cpu_seconds
from .table import Row

CROWD = 'for i in $(seq "$1"); do sleep 3600 & done; echo ready; read -r line; kill $(jobs -p); wait'
TURNOVER = "while sleep 0.1; do :; done"  # a real host gives out some new pids in every second


def idle_ms_per_second(daemon, seconds):
    time.sleep(3)  # past the searches that look at every process
    before = cpu_seconds(daemon.process.pid)
    time.sleep(seconds)
    return (cpu_seconds(daemon.process.pid) - before) * 1000 / seconds


def measure(quick):
    count, seconds = (500, 3) if quick else (10_000, 15)
    with watched_host() as (sandbox, daemon):
        turnover = sandbox.spawn("sh", "-c", TURNOVER)
        few = idle_ms_per_second(daemon, seconds)
        crowd = sandbox.spawn("bash", "-c", CROWD, "bash", count)
        assert crowd.read_line() == "ready"
        many = idle_ms_per_second(daemon, seconds)
        crowd.write_line()
        crowd.wait()
        turnover.kill()
    yield Row(f"Idle CPU beside {count:,} more processes", f"{many:.2f} ms/s, {many / few:.2f} times",
              f"without them: {few:.2f} ms/s", "1.5 times", many <= 1.5 * few)
