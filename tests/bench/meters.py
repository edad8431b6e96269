"""What the kernel says that a running process has used."""

import contextlib
import os
import re
import time
from pathlib import Path

MB = 1e6


def cpu_seconds(pid):
    """User plus system time of all threads, ended ones included, to the nanosecond."""
    return time.clock_gettime(~pid << 3 | 2)  # the clock that clock_getcpuclockid(3) names


def thread_cpu_seconds(pid, name):
    """The CPU time of its present threads of that name."""
    total = 0
    for task in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if (task / "comm").read_text().strip() == name:
                total += int((task / "schedstat").read_text().split()[0]) / 1e9
    return total


def _status_number(folder, key):
    return int(re.search(rf"^{key}:\s*(\d+)", (folder / "status").read_text(), re.MULTILINE)[1])


def wake_ups(pid):
    """How often its present threads have gone to sleep."""
    return sum(_status_number(task, "voluntary_ctxt_switches") for task in Path(f"/proc/{pid}/task").iterdir())


def resident_bytes(pid, peak=False):
    return _status_number(Path(f"/proc/{pid}"), "VmHWM" if peak else "VmRSS") * 1024


def descriptors(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


def disk_bytes(folder):
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                total += os.lstat(os.path.join(parent, name)).st_size
    return total


@contextlib.contextmanager
def pinned(index):
    """Programs that start inside this stay on one of our CPUs: 0 is the first, and -1 the last."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {sorted(allowed)[index]})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
