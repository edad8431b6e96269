"""Cgroups with limits, below those of the test run."""

import contextlib
import re
import uuid
from pathlib import Path

import pytest

from .requirements import unavailable


def _own(controller):
    text = Path("/proc/self/cgroup").read_text()
    if line := re.search(rf"[:,]{controller}(?:,[^:]*)?:/(.*)", text):
        return Path("/sys/fs/cgroup", controller, line[1]), 1
    return Path("/sys/fs/cgroup", re.search(r"0::/(.*)", text)[1]), 2


@contextlib.contextmanager
def limited(controller, amount):
    """Yields a cgroup without limits, inside one that allows so many bytes, or microseconds in each 100 ms. At the
    end, the processes in it move back."""
    own, version = _own(controller)
    name = {("memory", 1): "memory.limit_in_bytes", ("memory", 2): "memory.max",
            ("cpu", 1): "cpu.cfs_quota_us", ("cpu", 2): "cpu.max"}[controller, version]
    outer = own / f"clrwatch-test-{uuid.uuid4().hex[:8]}"
    try:
        (outer / "inner").mkdir(parents=True)
    except OSError as error:
        unavailable(f"cannot make a cgroup: {error}")
    try:
        if not (outer / name).exists():
            pytest.skip(f"our cgroup does not hand its {controller} controller down")
        (outer / name).write_text(str(amount))
        yield outer / "inner"
    finally:
        for pid in (outer / "inner" / "cgroup.procs").read_text().split():
            with contextlib.suppress(ProcessLookupError):
                (own / "cgroup.procs").write_text(pid)
        (outer / "inner").rmdir()
        outer.rmdir()
