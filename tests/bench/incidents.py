"""A full store of incidents: the time to list it and to start with it, beside that of reading its files."""

import statistics
import subprocess
import time

from support.daemon import Daemon
from support.incidents import incident, incidents, write_copies
from support.lttng import RelayPorts
from support.recordings import STORMS
from support.sandbox import Sandbox
from support.waiting import wait_for

from .table import Row

FEW = 100


def seconds_of(action, rounds=1):
    def once():
        began = time.perf_counter()
        action()
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(rounds))


def real_incident(sandbox):
    daemon = Daemon(sandbox, "--replay", STORMS[0].folder).ready()
    found = incident(daemon, wait_for(lambda: incidents(daemon, "?rule=JitStorm"))[0]["id"],
                     until=lambda found: found["state"] == "resolved")
    daemon.stop()
    return found


def serve_copies(sandbox, model, count):
    """Returns the seconds to the first list and for a later one, the resident bytes, and the folder."""
    state = sandbox.folder / f"state-{count}"
    write_copies(state, model, range(count))
    began = time.perf_counter()
    daemon = Daemon(sandbox, "--attach", RelayPorts().url, "--state-folder", state)
    incidents(daemon)
    start = time.perf_counter() - began
    assert daemon.get("/api/v1/incidents")["total"] == count
    listing = seconds_of(lambda: daemon.request("/api/v1/incidents"), 21)
    resident = daemon.metric("resident_memory_bytes")
    daemon.stop()
    return start, listing, resident, state / "incidents"


def measure(quick):
    count = 500 if quick else 10_000
    with Sandbox() as sandbox:
        model = real_incident(sandbox)
        _, few_listing, few_resident, _ = serve_copies(sandbox, model, FEW)
        start, listing, resident, folder = serve_copies(sandbox, model, count)
        reading = seconds_of(lambda: subprocess.run(["gzip", "-tr", folder], check=True))
        size = sum(file.stat().st_size for file in folder.iterdir())
    yield Row(f"Listing the latest of {count:,} incidents, {size / 1e6:.0f} MB",
              f"{1000 * listing:.1f} ms, {listing / reading:.4f} times",
              f"`gzip -t` of their files: {reading:.2f} s; the list of {FEW}: {1000 * few_listing:.1f} ms",
              "a hundredth or less", listing <= reading / 100)
    yield Row("From the start to the first such list", f"{start:.2f} s, {start / reading:.2f} times",
              "the same `gzip -t`")
    yield Row("Memory for each incident on disk", f"{(resident - few_resident) / (count - FEW):,.0f} bytes",
              f"the daemon with {FEW}: {few_resident / 1e6:.1f} MB")
