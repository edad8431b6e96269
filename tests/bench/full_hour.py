"""Resident memory once the history of many busy processes holds its full hour. The hour passes in event time."""

from support.paths import BUILD
from support.sandbox import Sandbox

from .meters import MB, resident_bytes
from .soak import FLAT, TARGET_BYTES
from .table import Row

MINUTES = 90
STEP_MINUTES = 5
FULL_AT_MINUTE = 65  # the oldest page of the history outlasts the hour a little
REST_OF_DAEMON_BYTES = 30 * MB  # the answers to a scrape, the rings and the packets, which only the soak has


def measure(quick):
    processes = 50 if quick else 1000
    with Sandbox() as sandbox:
        program, memory = sandbox.spawn(BUILD / "tests" / "busy_hour", processes, MINUTES), {}
        for _ in range(MINUTES // STEP_MINUTES):
            minute = int(program.read_line())
            memory[minute], peak = resident_bytes(program.pid), resident_bytes(program.pid, peak=True)
            program.write_line()
    shown = [STEP_MINUTES, 30, FULL_AT_MINUTE, MINUTES]
    limit = TARGET_BYTES - REST_OF_DAEMON_BYTES
    yield Row(f"Resident memory for the statistics of {processes:,} busy processes (made-up events), at minutes "
              f"{', '.join(map(str, shown))}", f"{', '.join(f'{memory[minute] / MB:.0f}' for minute in shown)} MB",
              target=f"levels off under {limit / MB:.0f} MB",
              met=peak < limit and memory[MINUTES] <= memory[FULL_AT_MINUTE] * FLAT)
