"""Heap graphs, from clrwatch and from Microsoft's dotnet-gcdump."""

import json
import re

from .dotnet import diagnostic_tool
from .workload import start_workload

TOKEN = "open-sesame"
EVERY_LEAK = "sessions:3000", "attach:40", "subscribers:500", "links:50000", "handles:70", "locals:90"


def serve_with_token(sandbox, serve, *flags):
    """Returns a ready daemon. Its `client_flags` are for a command that asks it."""
    token_file = sandbox.folder / "token"
    token_file.write_text(TOKEN)
    token_file.chmod(0o600)
    daemon = serve("--token-file", token_file, "--stacks-min-interval", "0", *flags).ready()
    daemon.headers["Authorization"] = f"Bearer {TOKEN}"
    daemon.client_flags = "--url", daemon.url, "--token-file", token_file
    return daemon


def start_leaks(sandbox, dotnet, *steps, launcher=None, **options):
    return start_workload(sandbox, dotnet, *steps, program="Leaks", launcher=launcher, **options).ready()


def run_steps(program, steps):
    program.write_line(steps)
    program.ready()


def own_figures(program):
    program.write_line("report:1")
    figures = json.loads(program.read_line())
    program.ready()
    return figures


def ask(daemon, program, what="graph"):
    return daemon.request(f"/api/v1/heap/{program.pid}/{what}", "POST" if what == "graph" else "GET")


def take(daemon, program):
    response = ask(daemon, program)
    assert response.status == 200, response.text
    return response.json()


def types_of(graph):
    return {row["name"]: row for row in graph["types"]}


def gcdump_report(sandbox, program):
    """Runs `collect` and `report`, and returns the latter's text."""
    file = sandbox.folder / "heap.gcdump"
    file.unlink(missing_ok=True)
    for arguments in ("collect", "--process-id", program.pid, "--timeout", 300, "--output", file), ("report", file):
        tool = sandbox.spawn(*diagnostic_tool("dotnet-gcdump"), *arguments, name="dotnet-gcdump")
        assert tool.wait(300) == 0, tool.log
    return tool.log


def gcdump_rows(report):
    """Returns (name, count, bytes of one) for each row. It gives a type several rows, by the size of its objects."""
    rows = re.findall(r"^ *([\d,]+) +([\d,]+) +(\S.*?)(?: \(Bytes > \w+\))? +\[[^][]*\]$", report, re.MULTILINE)
    return [(name, int(count.replace(",", "")), int(size.replace(",", ""))) for size, count, name in rows]
