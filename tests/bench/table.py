"""What a measure finds, and the Markdown that shows it."""

import os
import platform
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.dotnet import newest_dotnet


@dataclass
class Row:
    what: str
    result: str
    baseline: str = ""
    target: str = ""
    met: bool = None  # None where there is no target

    @property
    def markdown(self):
        verdict = {True: "met", False: "**missed**", None: ""}[self.met]
        cells = (self.what, self.result, self.baseline, self.target, verdict)
        return f"| {' | '.join(cell.replace('|', '/') for cell in cells)} |"


def markdown(rows):
    head = ["| Measure | Result | Baseline | Target | Verdict |", "| --- | --- | --- | --- | --- |"]
    return "\n".join(head + [row.markdown for row in rows])


def _version(*argv):
    return re.search(r"\d+\.\d+\.\d+", subprocess.run(argv, check=True, capture_output=True, text=True).stdout)[0]


def describe_machine():
    processor = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", processor, re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} "
            f"{'virtual ' if ' hypervisor' in processor else ''}CPUs, {memory / 2**30:.0f} GiB, "
            f"Linux {platform.release()}, LTTng {_version('lttng', '--version')}, "
            f"Babeltrace {_version('babeltrace2', '--version')}, .NET {newest_dotnet().major}")
