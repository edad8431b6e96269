"""Watching running processes through EventPipe."""

import contextlib
import secrets
from datetime import datetime, timedelta, timezone
from pathlib import Path

from .live import processes, status
from .waiting import wait_for


def start_watching(daemon, pid):
    response = daemon.request(f"/api/v1/watches/{pid}", "POST")
    assert response.status == 200, response.text
    return response.json()


def watches(daemon):
    """By the host's pid."""
    return {watch["host_pid"]: watch for watch in status(daemon)["watching"]["watches"]}


def watch_of(daemon, pid, until=lambda watch: watch["state"] == "running"):
    return wait_for(lambda: watches(daemon).get(pid), until=lambda watch: watch and until(watch),
                    what=f"the watch of pid {pid}")


def watched_process(daemon, pid, until=lambda process: True):
    """As process_of(), by the host's pid."""
    return wait_for(lambda: [process for process in processes(daemon) if process["host_pid"] == pid],
                    until=lambda found: len(found) == 1 and until(found[0]), what=f"pid {pid}")[0]


def unique_service():
    """A name for CLRWATCH_SERVICE, so that a pattern matches no process of another test."""
    return f"service-{secrets.token_hex(6)}"


def count_sessions(pid):
    """Each EventPipe session has a thread. The one that listens on the socket has the same name."""
    def name(task):
        with contextlib.suppress(OSError):
            return (task / "comm").read_text().strip()

    return [name(task) for task in Path(f"/proc/{pid}/task").iterdir()].count(".NET EventPipe") - 1


def await_sessions(pid, count):
    wait_for(lambda: count_sessions(pid), until=lambda found: found == count, what=f"{count} sessions in pid {pid}")


WORK = "lambda:200 regex:5 xml:3 emit:10 generic:6 throw:9 alloc:60 loh:8 collect:2".split()
COUNTED_STEPS = ["ready", "wait", "report", "wait", *WORK, "report", "wait"]


def assert_counted_exactly(daemon, program, pid):
    """For a workload with COUNTED_STEPS that is ready and watched. Attaching makes a runtime compile a few methods, so
    this compares the growth between two reports. Returns the process."""
    def figures(process):
        totals = process["totals"]
        return {"jit_count": totals["jit"]["methods"], "collection_count_0": totals["gc"]["collections"],
                "collection_count_2": totals["gc"]["by_generation"]["gen2"],
                "first_chance_exceptions": totals["exceptions"]["thrown"]}

    def growth(before, after):
        return {name: after[name] - before[name] for name in counted}

    program.release()
    first_report = program.report()
    # A window ends at the time up to which the events are counted, unless the runtime has been kept from sending them.
    settled = datetime.now(timezone.utc) + timedelta(seconds=2)
    before = watched_process(daemon, pid, lambda found: datetime.fromisoformat(found["window"]["to"]) > settled)
    counted = figures(before)
    program.release()
    second_report = program.report()
    after = watched_process(daemon, pid,
                            lambda found: growth(counted, figures(found)) == growth(first_report, second_report))
    assert after["runtime_version"] == second_report["runtime"]
    return after
