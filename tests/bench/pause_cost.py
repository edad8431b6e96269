"""What watching adds to the pause of a full collection in a process with many pinned objects."""

import contextlib
import statistics

from support import live
from support.dotnet import TESTED_VERSIONS, find_dotnet
from support.workload import start_workload

from .host import watched_host
from .meters import pinned
from .table import Row

PINS = 20_000
PROFILES = ("standard", "light")
COLLECTIONS_PER_TURN = 15
HIGHEST_RATIO = 1.1


def pause_ns(program):
    program.release()
    return int(program.read_line())


def one_round(sandbox, daemon, dotnet, turns):
    """Returns the pauses of the first collection and of the later ones, each by profile. None is unwatched."""
    turn = ["wait", f"timed-collect:{COLLECTIONS_PER_TURN}"]
    steps = [f"pins:{PINS}", "ready", "wait", "timed-collect", *turn * turns]
    with contextlib.ExitStack() as stack:
        programs = {}
        for profile in (None, *PROFILES):
            with pinned(-1):
                programs[profile] = start_workload(sandbox, dotnet, *steps, "wait", program="Hazards", profile=profile,
                                                   launcher=profile and "run").ready()
            stack.callback(programs[profile].kill)
        for profile in PROFILES:
            live.process_of(daemon, programs[profile], lambda process: process["host_pid"])
        # They take turns, so that noise hits all alike.
        pauses = [{profile: pause_ns(program) for profile, program in programs.items()} for _ in range(1 + turns)]
    return pauses[0], pauses[1:]


def ratio(turns, profile):
    return statistics.median(pauses[profile] / pauses[None] for pauses in turns)


def describe(turns):
    return (", ".join(f"`{profile}` {ratio(turns, profile):.2f}" for profile in PROFILES) + " times as long",
            f"unwatched: {statistics.median(pauses[None] for pauses in turns) / 1e6:.2f} ms")


def measure(quick):
    round_count, turns_per_round = (1, 5) if quick else (7, 20)
    with watched_host() as (sandbox, daemon):
        for major in TESTED_VERSIONS:
            rounds = [one_round(sandbox, daemon, find_dotnet(major), turns_per_round) for _ in range(round_count)]
            later = [pauses for _, turns in rounds for pauses in turns]
            what = f"with {PINS:,} pinned objects, .NET {major}"
            yield Row(f"The first full collection {what}", *describe([first for first, _ in rounds]))
            yield Row(f"Later full collections {what}", *describe(later), f"under {HIGHEST_RATIO}",
                      all(ratio(later, profile) < HIGHEST_RATIO for profile in PROFILES))
