"""A host with 128 possible CPUs: what tracing adds to an application, and whether the smaller buffers hold a storm."""

from support import live
from support.dotnet import newest_dotnet
from support.waiting import wait_for
from support.workload import start_workload

from .host import describe_loss, has_lost, ingest, watched_host
from .meters import MB, descriptors, resident_bytes
from .storm import start_storm
from .table import Row

CPUS = 128
MOST_ADDED_MB = 80


def measure(quick):
    with watched_host(possible_cpus=CPUS) as (sandbox, daemon):
        plain, traced = (start_workload(sandbox, newest_dotnet(), "throw:1", "ready", "wait", launcher=launcher).ready()
                         for launcher in (None, "run"))
        live.process_of(daemon, traced, live.has_thrown(1))
        added = (resident_bytes(traced.pid) - resident_bytes(plain.pid)) / MB
        yield Row(f"Added to an application on a host with {CPUS} possible CPUs",
                  f"{added:.0f} MB resident, {descriptors(traced.pid) - descriptors(plain.pid)} descriptors",
                  f"untraced: {resident_bytes(plain.pid) / MB:.0f} MB", f"{MOST_ADDED_MB} MB", added <= MOST_ADDED_MB)

        workload, seconds = start_storm(sandbox, 100_000 if quick else 2_000_000)
        compiled = workload.report()["jit_count"]
        wait_for(lambda: has_lost(ingest(daemon)) or live.has_compiled(compiled)(live.process_of(daemon, workload)),
                 what="the daemon to catch up")
        counted, counters = live.process_of(daemon, workload)["totals"]["jit"]["methods"], ingest(daemon)
    yield Row(f"A real storm there, flat out for {seconds:.0f} s", f"{counted:,} methods; {describe_loss(counters)}",
              f"the runtime's count: {compiled:,}", "nothing lost", counted == compiled and not has_lost(counters))
