"""The time and memory that a heap graph takes, beside dotnet-gcdump on the same process."""

import time

from support.dotnet import newest_dotnet
from support.heap import gcdump_report, start_leaks
from support.recordings import run_clrwatch

from .host import watched_host
from .meters import MB, cpu_seconds, resident_bytes
from .table import Row

TOKEN = "bench"
GROWTH = 5
LINEAR_SLACK = 1.5


def timed(action):
    began = time.monotonic()
    result = action()
    return time.monotonic() - began, result


def costs(objects):
    """Returns our seconds, the daemon's CPU seconds and added memory, gcdump's seconds, and the line with the pause."""
    with watched_host(token=TOKEN) as (sandbox, daemon):
        # A session is three objects, in a table. The links make one list.
        program = start_leaks(sandbox, newest_dotnet(), f"sessions:{objects // 50}", f"links:{objects * 47 // 50}")
        pid = daemon.process.pid
        cpu, memory = cpu_seconds(pid), resident_bytes(pid)
        ours, taken = timed(lambda: run_clrwatch("heap", program.pid, "--url", daemon.url, "--token-file",
                                                 sandbox.folder / "token"))
        assert taken.returncode == 0 and "Incomplete" not in taken.stdout, taken
        cpu, memory = cpu_seconds(pid) - cpu, resident_bytes(pid, peak=True) - memory
        theirs, _ = timed(lambda: gcdump_report(sandbox, program))
        return ours, cpu, memory, theirs, taken.stdout.splitlines()[0]


def measure(quick):
    objects = 250_000 if quick else 5_000_000
    _, small_cpu, small_memory, _, _ = costs(objects // GROWTH)
    ours, cpu, memory, theirs, first_line = costs(objects)
    yield Row(f"`clrwatch heap` of {objects:,} objects", f"{ours:.1f} s, {ours / theirs:.2f} times. {first_line}",
              f"`dotnet-gcdump collect` and `report`: {theirs:.1f} s", "no slower", ours <= theirs)
    for what, large, small, text in (("CPU time", cpu, small_cpu, f"{cpu:.2f} s"),
                                     ("memory", memory, small_memory, f"{memory / MB:.0f} MB")):
        yield Row(f"The daemon's {what} for it", f"{text}, {large / small:.1f} times",
                  f"{objects // GROWTH:,} objects", f"about {GROWTH} times", large / small <= GROWTH * LINEAR_SLACK)
