"""CPU time and wake-ups while the one traced process does nothing, beside Babeltrace on a session of its own."""

import contextlib
import socket
import time

from support import live
from support.dotnet import newest_dotnet
from support.lttng import Lttng, RelayPorts
from support.sandbox import Sandbox
from support.waiting import wait_for
from support.workload import start_workload

from .host import lttng_pids, watched_host
from .meters import MB, cpu_seconds, resident_bytes, wake_ups
from .table import Row

TIMERS_MS = (1000, 100)
SETTLING_SECONDS = 3


def start_idle_process(sandbox):
    workload = start_workload(sandbox, newest_dotnet(), "report", "wait")
    workload.report()
    return workload


def start_clrwatch(stack, timer_ms):
    sandbox, daemon = stack.enter_context(watched_host("--live-timer", f"{timer_ms}ms"))
    live.process_of(daemon, start_idle_process(sandbox))
    return daemon.process.pid, lttng_pids(sandbox)


def start_babeltrace(stack, timer_ms):
    sandbox, ports = stack.enter_context(Sandbox()), RelayPorts()
    lttng = Lttng(sandbox)
    lttng.start_sessiond()
    lttng.start_relayd(ports)
    lttng.live_session(ports, "idle", timer_ms * 1000)
    start_idle_process(sandbox)  # first, because Babeltrace crashes on the runtime's event classes if they come late
    viewer = sandbox.spawn("babeltrace2", "-i", "lttng-live", "-o", "dummy",
                           f"{ports.url}/host/{socket.gethostname()}/idle")
    wait_for(lambda: "1 client" in sandbox.run("babeltrace2", "-i", "lttng-live", ports.url).stdout,
             what="Babeltrace to attach")
    return viewer.pid, lttng_pids(sandbox)


def reading(viewer, daemons):
    return cpu_seconds(viewer) * 1000, wake_ups(viewer), sum(map(cpu_seconds, daemons)) * 1000


def measure(quick):
    seconds = 3 if quick else 20
    with contextlib.ExitStack() as stack:
        viewers = {(start, timer_ms): start(stack, timer_ms)
                   for timer_ms in TIMERS_MS for start in (start_clrwatch, start_babeltrace)}
        time.sleep(SETTLING_SECONDS)
        before = {key: reading(*pids) for key, pids in viewers.items()}
        time.sleep(seconds)
        rates = {key: [(now - then) / seconds for now, then in zip(reading(*pids), before[key])]
                 for key, pids in viewers.items()}
        memory = [resident_bytes(viewers[start, TIMERS_MS[0]][0]) for start in (start_clrwatch, start_babeltrace)]

    for timer_ms in TIMERS_MS:
        cpu, wakes, lttng_cpu = zip(rates[start_clrwatch, timer_ms], rates[start_babeltrace, timer_ms])
        timer = f"live timer {timer_ms:,} ms"
        yield Row(f"Idle CPU, {timer}", f"{cpu[0]:.2f} ms/s, and {lttng_cpu[0]:.2f} in LTTng's daemons",
                  f"Babeltrace: {cpu[1]:.2f} ms/s, and {lttng_cpu[1]:.2f}", "no more", cpu[0] <= cpu[1])
        yield Row(f"Idle wake-ups, {timer}", f"{wakes[0]:.1f} a second", f"Babeltrace: {wakes[1]:.1f}", "no more",
                  wakes[0] <= wakes[1])
    yield Row("Idle resident memory, one process", f"{memory[0] / MB:.0f} MB", f"Babeltrace: {memory[1] / MB:.0f} MB")
