"""Running tests/workloads/Waits untraced, and capturing its stacks with no daemon."""

import json

from .paths import ROOT
from .recordings import run_clrwatch
from .workload import start_workload

NO_DAEMON = ("--url", "http://127.0.0.1:1")


def start_waits(sandbox, dotnet, *steps, env=None):
    return start_workload(sandbox, dotnet, *steps, program="waits/Waits", launcher=None, env=env).ready(120)


def stacks_of(program, kind, *flags, duration="300ms"):
    result = run_clrwatch("stacks", *NO_DAEMON, "--format=json", "--kind", kind, "--duration", duration, *flags,
                          program.pid)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def callers_of(result):
    return {caller["method"]: caller for caller in result["callers"]}


def place(caller):
    return caller["file"], caller["line"]


def line_of(word):
    """The place whose line ends with that word as a comment."""
    lines = (ROOT / "tests/workloads/Waits/Program.cs").read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if line.endswith(f"// {word}")]
    return "/src/Waits/Program.cs", number
