"""What the live tests ask of a running daemon."""

import contextlib
import os
import signal
from pathlib import Path

from .waiting import wait_for

FAST = ("--live-timer", "100ms")

# Fires at the end of the first bucket with 50 generated methods, and resolves after the first without.
QUICK_STORM = "[rule JitStorm]\nmin_age = 0\nwindow = 10s\nfor = 0\nthreshold = 5\nshare = 0\nresolve_after = 0\n"


def configured(sandbox, text):
    """Writes the sandbox's configuration file, and returns the flags that name it."""
    path = sandbox.folder / "clrwatch.conf"
    path.write_text(text)
    return "--config", path


def alerts(daemon, query=""):
    return daemon.get(f"/api/v1/alerts{query}")["alerts"]


def processes(daemon, query=""):
    return daemon.get(f"/api/v1/processes{query}")["processes"]


def status(daemon):
    return daemon.get("/api/v1/status")


def sessions(daemon):
    """Every session of every relay, by name."""
    return {session["name"]: session for source in status(daemon)["sources"] for session in source["sessions"]}


def process_of(daemon, program, until=lambda process: True, query=""):
    """Waits until the daemon knows the program as one process, which `until` accepts, and returns it."""
    def matches():
        return [process for process in processes(daemon, query) if process["pid"] == program.pid]

    return wait_for(matches, until=lambda found: len(found) == 1 and until(found[0]), what=f"pid {program.pid}")[0]


def has_thrown(count):
    return lambda process: process["totals"]["exceptions"]["thrown"] == count


def has_compiled(count):
    return lambda process: process["totals"]["jit"]["methods"] == count


def has_exited(process):
    return process["state"] == "exited"


def note_codes(process):
    return {note["code"] for note in process["notes"]}


def pids_of(sandbox, program):
    """The sandbox's processes that run this program."""
    def runs_it(pid):
        with contextlib.suppress(OSError):
            return Path(f"/proc/{pid}/comm").read_text().strip() == program

    return [pid for pid in sandbox.running() if runs_it(pid)]


def freeze(pid):
    def is_stopped(task):
        with contextlib.suppress(OSError):
            return (task / "stat").read_text().rpartition(")")[2].split()[0] == "T"

    os.kill(pid, signal.SIGSTOP)
    wait_for(lambda: all(map(is_stopped, Path(f"/proc/{pid}/task").iterdir())), what=f"pid {pid} to stop")


@contextlib.contextmanager
def frozen(*pids):
    assert pids
    try:
        for pid in pids:
            freeze(pid)
        yield
    finally:
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)
