"""What each kind of event, and the start, cost a program that does nothing else."""

import contextlib
import statistics

from .meters import cpu_seconds
from .setups import PROFILES, TRACE, UNTRACED, WATCH, Setup
from .table import Row

AT_START = ("the bridge alone", "`standard` with no session", *PROFILES)
SETUPS = (*AT_START, WATCH, TRACE)
STEPS = {"emit": ("A dynamic method", 10_000), "throw": ("An exception", 20_000),
         "alloc": ("A megabyte of small objects", 1500), "collect": ("A full collection", 1500)}


def used_by_step(programs):
    """Lets each go on to its next `ready`, and returns the CPU time that this took it."""
    before = [cpu_seconds(program.pid) for program in programs]
    for program in programs:
        program.release()
    return [cpu_seconds(program.ready().pid) - then for program, then in zip(programs, before)]


def one_round(setups, scale):
    """Seconds for each setup, of one of each step."""
    warm_up = [f"{step}:{count // 5 // scale}" for step, (_, count) in STEPS.items()]
    timed = [word for step, (_, count) in STEPS.items() for word in ("wait", f"{step}:{count // scale}", "ready")]
    programs = [setup.start("ready", "wait", *warm_up, "ready", *timed, "wait") for setup in setups]
    for setup, program in zip(setups, programs):
        setup.attach(program.ready())
    used_by_step(programs)
    times = [[seconds / (count // scale) for seconds in used_by_step(programs)] for _, count in STEPS.values()]
    for setup in setups:
        setup.end_programs()
    return times


def describe(rounds, names, unit, scale):
    """`rounds` has the times of each round, the untraced one first."""
    added = [statistics.median(times[index] - times[0] for times in rounds) for index in range(1, len(names) + 1)]
    return (", ".join(f"{name} {scale * seconds:+.1f}" for name, seconds in zip(names, added)) + f" {unit}",
            f"untraced: {scale * statistics.median(times[0] for times in rounds):.1f} {unit}")


def starts(setups):
    """One at a time, since programs that start together slow each other."""
    times = []
    for setup in setups:
        times.append(cpu_seconds(setup.start("ready", "wait").ready().pid))
        setup.end_programs()
    return times


def measure(quick):
    with contextlib.ExitStack() as stack:
        setups = [Setup(stack, name) for name in (UNTRACED, *SETUPS)]
        start = [starts(setups[:len(AT_START) + 1]) for _ in range(2 if quick else 40)]
        steps = zip(*[one_round(setups, 10 if quick else 1) for _ in range(1 if quick else 3)])
    added = statistics.median(times[1 + AT_START.index("`standard`")] - times[0] for times in start)
    yield Row("CPU added to the start of a console program", *describe(start, AT_START, "ms", 1e3),
              "8 ms under `standard`", added <= 0.008)
    for (what, _), rounds in zip(STEPS.values(), steps):
        yield Row(f"CPU added to: {what.lower()}", *describe(rounds, SETUPS, "µs", 1e6))
