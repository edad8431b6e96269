"""CPU time and memory of `clrwatch report` on a .nettrace, beside TraceEvent working out its JIT and GC statistics."""

import json
import statistics
import subprocess
import sys

from support import nettrace
from support.dotnet import newest_dotnet
from support.paths import CLRWATCH, WORKLOADS
from support.sandbox import Sandbox

from .meters import MB
from .recordings import CACHE, RECORDING_DEADLINE
from .table import Row
from .throughput import children_cpu_seconds

TARGET_SPEED, TARGET_MEMORY = 10, 5

# Each is repeated ten times, for about a million events.
STEPS = {"storm": ["lambda:20000", "emit:3500", "regex:300", "xml:10", "collect"],
         "mixed": ["lambda:5000", "alloc:5000", "throw:5000", "collect:20"]}


def recording(name, quick):
    path = CACHE / f"{name}{'-quick' if quick else ''}.nettrace"
    if not path.exists():
        print(f"recording {path.name}...", file=sys.stderr)
        CACHE.mkdir(parents=True, exist_ok=True)
        with Sandbox() as sandbox:
            nettrace.record(sandbox, newest_dotnet(), path.with_suffix(".partial"), nettrace.providers("standard"),
                            WORKLOADS / "Workload.dll", *STEPS[name] * (1 if quick else 10),
                            deadline=RECORDING_DEADLINE).rename(path)
    return path


def cost(*argv):
    """Returns the command's CPU seconds, its peak of resident bytes, and its JSON."""
    before = children_cpu_seconds()
    # Our own child would start with our peak of memory, so a small program stands between.
    run = subprocess.run(["/usr/bin/time", "--format", "%M", *argv], check=True, capture_output=True, text=True)
    return children_cpu_seconds() - before, int(run.stderr.split()[-1]) * 1024, json.loads(run.stdout)


def compare(name, path, rounds):
    their_command = nettrace.trace_event_command(path)
    ours, theirs = [], []
    for _ in range(rounds):
        theirs.append(cost(*their_command))
        ours += [cost(CLRWATCH, "report", "--format", "json", path) for _ in range(3)]

    report, their_figures = ours[0][2], theirs[0][2]
    totals = report["processes"][0]["totals"]
    assert (totals["jit"]["methods"], totals["gc"]["collections"]) == (
        their_figures["methods"], sum(their_figures["collections"])), (totals, their_figures)
    our_seconds, our_bytes, their_seconds, their_bytes = (
        statistics.median(run[part] for run in runs) for runs in (ours, theirs) for part in (0, 1))
    what = f"`report`, .nettrace `{name}` of {report['ingest']['events']:,} events"
    yield Row(f"CPU time of {what}", f"{our_seconds:.2f} s, {their_seconds / our_seconds:.1f} times less",
              f"TraceEvent: {their_seconds:.2f} s", f"{TARGET_SPEED} times",
              their_seconds >= TARGET_SPEED * our_seconds)
    yield Row(f"Peak memory of {what}", f"{our_bytes / MB:.0f} MB, {their_bytes / our_bytes:.1f} times less",
              f"TraceEvent: {their_bytes / MB:.0f} MB", f"{TARGET_MEMORY} times",
              their_bytes >= TARGET_MEMORY * our_bytes)


def measure(quick):
    for name in STEPS:
        yield from compare(name, recording(name, quick), rounds=1 if quick else 3)
