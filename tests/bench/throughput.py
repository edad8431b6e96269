"""Compares the events per CPU-second of `clrwatch report` and `babeltrace2 -o dummy`. Run it through scripts/bench."""

import argparse
import json
import os
import platform
import re
import resource
import statistics
import subprocess
import sys
from pathlib import Path

from support.babeltrace import count_events
from support.paths import CLRWATCH

from .recordings import MINIMUM_EVENTS, RECORDINGS, recording

REQUIRED_RATIO = 15


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(*argv):
    """Returns the command's user plus system time over all its threads, and its output."""
    before = children_cpu_seconds()
    output = subprocess.run(argv, check=True, stdout=subprocess.PIPE).stdout
    return children_cpu_seconds() - before, output


def describe_machine():
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    babeltrace = subprocess.run(["babeltrace2", "--version"], check=True, capture_output=True, text=True).stdout
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} CPUs, "
            f"Linux {platform.release()}, {' '.join(babeltrace.split()[:2])}")


def print_reader(reader, events, seconds):
    median = statistics.median(seconds)
    print(f"  {reader:<12} {events / median:>12,.0f} events per CPU-second"
          f"  (median {median:.3f} s, from {min(seconds):.3f} to {max(seconds):.3f})")


def compare(name, trace, runs):
    """Returns how many times as many events per CPU-second clrwatch handles."""
    # Counting also brings the trace into the page cache for both readers.
    events = count_events(trace)
    if events < MINIMUM_EVENTS:
        sys.exit(f"{name} has only {events:,} events; the benchmark needs {MINIMUM_EVENTS:,}")

    ours, theirs = [], []
    # Taking turns spreads any other load on the machine over both.
    for _ in range(runs):
        seconds, output = measure(CLRWATCH, "report", "--format", "json", trace)
        events_read = json.loads(output)["ingest"]["events"]
        if events_read != events:
            sys.exit(f"{name}: clrwatch read {events_read:,} events and babeltrace2 read {events:,}")
        ours.append(seconds)
        theirs.append(measure("babeltrace2", "-o", "dummy", trace)[0])

    ratio = statistics.median(theirs) / statistics.median(ours)
    print(f"{name}: {events:,} events")
    print_reader("clrwatch", events, ours)
    print_reader("babeltrace2", events, theirs)
    print(f"  {'ratio':<12} {ratio:>12.1f}", flush=True)
    return ratio


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="RECORDING", help=f"{' or '.join(RECORDINGS)}; default: all")
    parser.add_argument("--runs", type=int, default=3, help="runs of each reader (default: 3)")
    parser.add_argument("--record-again", action="store_true", help="replace the kept recordings")
    options = parser.parse_args()
    if options.runs < 1 or not set(options.names) <= set(RECORDINGS):
        parser.error(f"--runs is at least 1, and the recordings are {', '.join(RECORDINGS)}")

    print(describe_machine())
    ratios = {name: compare(name, recording(name, options.record_again), options.runs)
              for name in options.names or RECORDINGS}
    too_slow = [name for name, ratio in ratios.items() if ratio < REQUIRED_RATIO]
    if too_slow:
        sys.exit(f"the ratio is below {REQUIRED_RATIO} on {', '.join(too_slow)}")


if __name__ == "__main__":
    main()
