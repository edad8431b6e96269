"""The CPU time that clrwatch and each peer add to a warmed-up ASP.NET Core service, inside it and outside.

The share inside is measured while all services take turns, since only then can it be told from the machine's drift. The
share outside is measured while that service alone keeps a CPU busy, since watchers also pay by the second.
"""

import contextlib
import random

from support.ports import free_port

from .meters import cpu_seconds
from .service_load import SETTLED, load_in_turns, saturate
from .setups import COUNTERS, OPENTELEMETRY, STORE, TRACE, UNTRACED, WATCH, Setup, mean_and_margin
from .table import Row

NOISE, DEFAULT = "untraced again", "`standard`"
PEERS = (COUNTERS, TRACE, OPENTELEMETRY)
BARE_TARGETS = {NOISE: None, "`light`": 1, DEFAULT: 3}


def percent_outside(setup, service, port, seconds):
    pids = [service.pid, *setup.watchers()]
    if len(pids) == 1:
        return 0
    before = list(map(cpu_seconds, pids))
    saturate([setup], [port], seconds)
    setup.scrape(port)
    own, *others = (cpu_seconds(pid) - then for pid, then in zip(pids, before))
    return 100 * sum(others) / own


def one_round(setups, program, scale):
    """For each setup, the CPU time per request of a new process, and its watchers' as a percentage of that."""
    ports = [free_port() for _ in setups]
    services = [setup.start(port, program=program, env=SETTLED) for setup, port in zip(setups, ports)]
    for setup, service in zip(setups, services):
        setup.attach(service.ready())
    saturate(setups, ports, scale * len(setups))
    load_in_turns(ports, scale)
    for setup, port in zip(setups, ports):
        setup.scrape(port)  # the first has to be compiled

    before = [cpu_seconds(service.pid) for service in services]
    requests = load_in_turns(ports, scale * len(setups) / 2)
    inside = [(cpu_seconds(service.pid) - then) / requests for service, then in zip(services, before)]
    outside = [percent_outside(*each, scale) for each in zip(setups, services, ports)]
    for setup in setups:
        setup.end_programs()
    return {setup.name: shares for setup, shares in zip(setups, zip(inside, outside))}


def compare(program, names, quick):
    """Returns a text for the untraced service, and for each name the percentage inside, its margin, and outside."""
    with contextlib.ExitStack() as stack:
        setups = [Setup(stack, name) for name in (UNTRACED, *names)]
        rounds = [one_round(random.Random(number).sample(setups, len(setups)), program, 1 if quick else 4)
                  for number in range(2 if quick else 5)]
    baseline, _ = mean_and_margin([each[UNTRACED][0] for each in rounds])
    return f"untraced: {baseline * 1e6:.1f} µs a request", {
        name: (*mean_and_margin([100 * (each[name][0] / each[UNTRACED][0] - 1) for each in rounds]),
               mean_and_margin([each[name][1] for each in rounds])[0]) for name in names}


def describe(inside, margin, outside):
    return f"{inside + outside:+.1f} %: {inside:+.1f} ± {margin:.1f} inside, {outside:.2f} outside"


def measure(quick):
    baseline, added = compare(STORE, (NOISE, DEFAULT, WATCH, *PEERS), quick)
    total = {name: inside + outside for name, (inside, _, outside) in added.items()}
    targets = {DEFAULT: ("1 %, and below each peer", total[DEFAULT] <= min(1, *(total[peer] for peer in PEERS))),
               WATCH: (f"a third of {TRACE} outside", added[WATCH][2] <= added[TRACE][2] / 3)}
    for name, shares in added.items():
        yield Row(f"CPU added to a service with EF Core: {name}", describe(*shares), baseline,
                  *targets.get(name, ("", None)))

    baseline, added = compare("Web", tuple(BARE_TARGETS), quick)
    for name, target in BARE_TARGETS.items():
        yield Row(f"CPU added to a bare JSON route: {name}", describe(*added[name]), baseline,
                  f"{target} % inside" if target else "", added[name][0] <= target if target else None)
