"""Events per CPU-second of `clrwatch report`, beside `babeltrace2 -o dummy`, on real recordings."""

import json
import resource
import statistics
import subprocess

from support.babeltrace import count_events
from support.paths import CLRWATCH

from .recordings import RECORDINGS, recording
from .table import Row

TARGET_RATIOS = {"jit-storm": 35, "start-ups": 12}
OUR_RUNS_PER_ROUND = 3  # they are short, and so the noisier side


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(*argv):
    """Returns the command's user plus system time over all its threads, and its output."""
    before = children_cpu_seconds()
    output = subprocess.run(argv, check=True, stdout=subprocess.PIPE).stdout
    return children_cpu_seconds() - before, output


def compare(name, trace, rounds):
    # Counting also brings the trace into the page cache for both readers.
    events = count_events(trace)
    ours, theirs = [], []
    # Taking turns spreads any other load on the machine over both.
    for _ in range(rounds):
        for _ in range(OUR_RUNS_PER_ROUND):
            seconds, output = timed(CLRWATCH, "report", "--format", "json", trace)
            events_read = json.loads(output)["ingest"]["events"]
            assert events_read == events, f"clrwatch read {events_read:,} events and babeltrace2 read {events:,}"
            ours.append(events / seconds)
        theirs.append(events / timed("babeltrace2", "-o", "dummy", trace)[0])

    our_rate, their_rate = statistics.median(ours), statistics.median(theirs)
    return Row(f"Events per CPU-second, recording `{name}` of {events:,}",
               f"{our_rate / 1e6:.2f} million, {our_rate / their_rate:.1f} times",
               f"`babeltrace2 -o dummy`: {their_rate / 1e6:.2f} million", f"{TARGET_RATIOS[name]} times",
               our_rate >= TARGET_RATIOS[name] * their_rate)


def measure(quick):
    for name in RECORDINGS:
        yield compare(name, recording(name, quick), rounds=1 if quick else 3)
