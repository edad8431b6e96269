"""Measures clrwatch beside its baselines, and prints a Markdown table. docs/performance.md gives the methods."""

import argparse
import importlib
import signal
import sys
import time
import traceback

from . import soak
from .table import Row, describe_machine, markdown

# Each is a module whose measure(quick) yields rows.
MEASURES = ("throughput", "nettrace", "storm", "many_cpus", "scaling", "idle", "many_pids", "latency", "http_rate",
            "incidents", "full_hour", "soak", "service_cost", "fleet_memory", "event_cost", "capture_cost",
            "pause_cost", "heap_graph")
LONGEST_MEASURE_SECONDS = 600 + soak.SECONDS


class OutOfTime(Exception):
    pass


def give_up(*_):
    raise OutOfTime(f"still running after {LONGEST_MEASURE_SECONDS} s")


def run(name, quick):
    """Returns the measure's rows. If it fails, the last one says why."""
    print(f"== {name}", file=sys.stderr)
    rows, began = [], time.monotonic()
    signal.alarm(LONGEST_MEASURE_SECONDS)
    try:
        for row in importlib.import_module(f".{name}", __package__).measure(quick):
            print(row.markdown, file=sys.stderr)
            rows.append(row)
    except Exception as error:
        traceback.print_exc()
        reason = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        rows.append(Row(f"`{name}`", f"**failed to run**: {reason}", met=False))
    finally:
        signal.alarm(0)
    print(f"   {name} took {time.monotonic() - began:.0f} s", file=sys.stderr)
    return rows


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(MEASURES)}; default: all")
    parser.add_argument("--quick", action="store_true", help="small sizes, to see that the measures work")
    options = parser.parse_args()
    for name in set(options.names) - set(MEASURES):
        parser.error(f"no measure is called {name}; there are {', '.join(MEASURES)}")

    signal.signal(signal.SIGALRM, give_up)
    machine = describe_machine()
    rows = [row for name in options.names or MEASURES for row in run(name, options.quick)]
    caveat = " A quick run: the sizes are too small for the figures to count." if options.quick else ""
    print(f"\n{machine}.{caveat}\n\n{markdown(rows)}")
    return 1 if any(row.met is False for row in rows) else 0


sys.exit(main())
