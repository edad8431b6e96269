"""A real process that compiles as fast as one core can: what is lost, and what the daemon costs beside the relay."""

import time

from support import live
from support.dotnet import newest_dotnet
from support.waiting import wait_for
from support.workload import start_workload

from .host import describe_loss, has_lost, ingest, watched_host
from .meters import MB, cpu_seconds, pinned, resident_bytes
from .table import Row

STEP = "emit"  # the step that compiles the most methods in a second
TRIAL_METHODS = 30_000
MARGIN = 1.6  # so that a storm sized by the trial lasts long enough


def start_storm(sandbox, methods):
    """Returns the process, once it has compiled them all, and how long that took."""
    with pinned(-1):
        workload = start_workload(sandbox, newest_dotnet(), f"{STEP}:{TRIAL_METHODS // 10}", "ready",
                                  f"{STEP}:{methods}", "ready", "report", "wait", launcher="run")
    workload.ready()
    began = time.monotonic()
    return workload.ready(deadline=300), time.monotonic() - began


def measure(quick):
    wanted_seconds = 3 if quick else 60
    with watched_host() as (sandbox, _):
        methods = round(TRIAL_METHODS / start_storm(sandbox, TRIAL_METHODS)[1] * wanted_seconds * MARGIN)

    with watched_host() as (sandbox, daemon):
        pids = [daemon.process.pid, *live.pids_of(sandbox, "lttng-relayd")]
        before = list(map(cpu_seconds, pids))
        workload, seconds = start_storm(sandbox, methods)
        report = workload.report()
        time.sleep(2)  # past the live timer
        ours, relay = (cpu_seconds(pid) - then for pid, then in zip(pids, before))
        wait_for(lambda: ingest(daemon)["lag_seconds"] < 2, what="the daemon to catch up")
        counted, counters = live.process_of(daemon, workload)["totals"]["jit"]["methods"], ingest(daemon)
        peak = resident_bytes(daemon.process.pid, peak=True)

    yield Row(f"A real storm, flat out on one core for {seconds:.0f} s, default buffers",
              f"{counted:,} methods; {describe_loss(counters)}", f"the runtime's count: {report['jit_count']:,}",
              "nothing lost", counted == report["jit_count"] and not has_lost(counters) and seconds >= wanted_seconds)
    yield Row(f"Daemon CPU for that live stream of {counters['events']:,} events",
              f"{ours:.2f} s, {ours / relay:.2f} times; peak memory {peak / MB:.0f} MB",
              f"`lttng-relayd`: {relay:.2f} s", "less", ours < relay)
