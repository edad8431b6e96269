"""What a capture of call stacks costs the process, beside a twin that is only traced."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from support import live
from support.dotnet import TESTED_VERSIONS, find_dotnet, newest_dotnet
from support.views import view_path
from support.workload import start_workload

from .event_cost import used_by_step
from .host import watched_host
from .meters import MB, cpu_seconds, pinned, resident_bytes
from .table import Row

KINDS = {"jit": "emit:15000", "exceptions": "throw:40000", "allocations": "alloc:2500", "cpu": "emit:15000",
         "wall": "emit:15000"}
FLAGS = ("--stacks-min-interval", "0", "--stacks-max-size", "1G")
TOKEN = "bench"
SESSION_START_SECONDS = 0.7


def known(daemon, program):
    return live.process_of(daemon, program, lambda process: process["host_pid"])


def slowdown(sandbox, daemon, kind):
    step = KINDS[kind]
    with pinned(-1):
        twins = [start_workload(sandbox, newest_dotnet(), step[:-1], "ready", "wait", step, "ready", "wait")
                 for _ in range(2)]
    path = view_path(known(daemon, twins[1].ready()), f"stacks?kind={kind}&duration=30s")
    twins[0].ready()
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(daemon.request, path, "POST")
        time.sleep(SESSION_START_SECONDS)
        plain, captured = used_by_step(twins)
        for twin in twins:
            twin.kill()
        assert answer.result().json()["total"] > 0
    return captured / plain - 1


def rundown(sandbox, daemon, major, methods):
    program = start_workload(sandbox, find_dotnet(major), f"retain-lambda:{methods}", "ready", "wait").ready(300)
    path = view_path(known(daemon, program), "stacks?duration=100ms&rundown=true")
    cpu, memory = cpu_seconds(program.pid), resident_bytes(program.pid)
    assert daemon.request(path, "POST").json()["complete"]
    added = resident_bytes(program.pid, peak=True) - memory
    result = f".NET {major}: {cpu_seconds(program.pid) - cpu:.2f} s of CPU, {added / MB:.0f} MB"
    program.kill()
    return result


def measure(quick):
    with watched_host(*FLAGS) as (sandbox, daemon):
        for kind in KINDS:
            added = statistics.median(slowdown(sandbox, daemon, kind) for _ in range(1 if quick else 3))
            yield Row(f"CPU added during a capture of `{kind}` stacks, flat out (`{KINDS[kind].split(':')[0]}`)",
                      f"{100 * added:+.0f} %", "a traced twin")

    methods = 5000 if quick else 100_000
    with watched_host(*FLAGS, token=TOKEN) as (sandbox, daemon):
        yield Row(f"A rundown of {methods:,} live dynamic methods",
                  "; ".join(rundown(sandbox, daemon, major, methods) for major in TESTED_VERSIONS))
