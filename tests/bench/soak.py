"""Resident memory, descriptors and disk under far more processes and names than the daemon can keep."""

import os
import sys
import time
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

from .host import Emitter, await_events, describe_loss, has_lost, watched_host
from .meters import MB, cpu_seconds, descriptors, disk_bytes, resident_bytes
from .table import Row

Sample = namedtuple("Sample", "memory descriptors disk")

USUAL_SECONDS = 300  # the tables take four minutes to fill
SECONDS = int(os.environ.get("CLRWATCH_SOAK_SECONDS", USUAL_SECONDS))
SCRAPE_SECONDS = 15
FLAT = 1.05  # a later highest value over an earlier one
STILL = 1.01  # the same, for the few minutes after the history has filled
TARGET_BYTES = 128 * MB
HISTORY_FULL_SECONDS = 3800  # an hour, and the oldest page of the history


def scrape(daemon):
    for path in ("/metrics", "/api/v1/processes?state=running", "/api/v1/alerts"):
        assert daemon.request(path).status == 200, f"GET {path} failed"


def soak(**load):
    """Returns a sample for each second, the peak of resident memory, the events fired, and the ingest counters."""
    with watched_host() as (sandbox, daemon), ThreadPoolExecutor() as pool:
        pid, samples = daemon.process.pid, []
        emitter = Emitter(sandbox, **load)
        emitter.release()
        fired = pool.submit(emitter.finish)
        began = time.monotonic()
        while not fired.done():
            time.sleep(max(0, began + len(samples) + 1 - time.monotonic()))
            samples.append(Sample(resident_bytes(pid), descriptors(pid), disk_bytes(sandbox.home())))
            if len(samples) % SCRAPE_SECONDS == 0:
                scrape(daemon)
                memory, open_files, disk = samples[-1]
                peak = resident_bytes(pid, peak=True)
                print(f"  {len(samples)} s: {memory / MB:.1f} MB resident, {peak / MB:.1f} MB at the peak, "
                      f"{open_files} descriptors, {disk / MB:.0f} MB on disk, {cpu_seconds(pid):.0f} s of CPU",
                      file=sys.stderr, flush=True)
        counters = await_events(daemon, fired.result())
        scrape(daemon)
        return samples, resident_bytes(pid, peak=True), fired.result(), counters


def highest_by_quarter(values):
    return [max(values[len(values) * part // 4:len(values) * (part + 1) // 4]) for part in range(4)]


def course(quarters, unit=1):
    return ", ".join(f"{value / unit:,.0f}" for value in quarters)


def is_flat(quarters):
    return quarters[3] <= quarters[2] * FLAT


def is_level(samples):
    """Memory may grow while the history fills. A run that outlasts that has to stay near where it then was."""
    memory = [sample.memory for sample in samples]
    if len(memory) <= HISTORY_FULL_SECONDS:
        return is_flat(highest_by_quarter(memory))
    return max(memory[HISTORY_FULL_SECONDS:]) <= max(memory[:HISTORY_FULL_SECONDS]) * STILL


def measure(quick):
    processes, short_lived, methods, seconds = (100, 500, 200_000, 8) if quick else (1000, 20_000, 10_000_000, SECONDS)
    if not quick and seconds < USUAL_SECONDS:  # a shorter run keeps the usual pace
        short_lived, methods = (count * seconds // USUAL_SECONDS for count in (short_lived, methods))
    samples, peak, fired, counters = soak(processes=processes, short_lived=short_lived, methods=methods,
                                          seconds=seconds)
    memory, open_files, disk = map(highest_by_quarter, zip(*samples))
    yield Row(f"Soak (synthetic emitter): {processes:,} processes, {short_lived:,} short-lived ones, "
              f"{methods:,} unique method names in {seconds:,} s",
              f"{counters['events']:,} events read; {describe_loss(counters)}", f"{fired:,} fired", "all read",
              counters["events"] == fired and not has_lost(counters))
    yield Row("Soak: resident memory, highest in each quarter", f"{course(memory, MB)} MB; peak {peak / MB:.0f} MB",
              target=f"levels off under {TARGET_BYTES / MB:.0f} MB", met=is_level(samples) and peak < TARGET_BYTES)
    yield Row("Soak: descriptors, likewise", course(open_files), target="flat", met=is_flat(open_files))
    yield Row("Soak: disk, likewise", f"{course(disk, MB)} MB", target="flat", met=is_flat(disk))

    methods, seconds = (100_000, 4) if quick else (1_000_000, 20)
    samples, peak, *_ = soak(processes=10, methods=methods, seconds=seconds)
    memory = highest_by_quarter([sample.memory for sample in samples])
    yield Row(f"Resident memory with 10 processes and {methods:,} unique names (synthetic emitter)",
              f"{course(memory, MB)} MB; peak {peak / MB:.0f} MB", target="under 40 MB", met=peak < 40 * MB)
