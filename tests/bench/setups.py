"""The ways of watching a program that are compared. They run side by side on one CPU, so that noise hits all alike."""

import math
import statistics
import urllib.request

from support import live, profiles
from support.dotnet import diagnostic_tool, newest_dotnet
from support.paths import BRIDGE, CLRWATCH, ROOT
from support.sandbox import Sandbox
from support.waiting import wait_for
from support.workload import start_workload

from .host import watched_host, watchers
from .meters import pinned

UNTRACED, WATCH, OPENTELEMETRY = "untraced", "`clrwatch watch`", "OpenTelemetry"
COUNTERS, TRACE = "dotnet-counters", "dotnet-trace"
PROFILES = ("`light`", "`standard`", "`detailed`")
STORE = ROOT / "build/store/bin/Store/release/Store"  # scripts/bench builds it from programs/Store

VARIABLES = {
    "the bridge alone": {"LD_PRELOAD": BRIDGE},
    "`standard` with no session": {"LD_PRELOAD": BRIDGE, **profiles.runtime_variables("standard")},
}
TOOL_OPTIONS = {
    COUNTERS: ("--format", "csv"),
    TRACE: ("--providers", profiles.runtime_variables("standard")["DOTNET_LTTngConfig"]),
}

# Student's t for 95 %, by the number of values.
T_95 = {2: 12.71, 3: 4.30, 4: 3.18, 5: 2.78, 6: 2.57, 8: 2.36, 10: 2.26, 12: 2.20}


class Setup:
    """Any name that is not declared above means that nothing watches."""

    def __init__(self, stack, name):
        self.name, self.daemon, self._programs, self._tools = name, None, [], []
        if name in PROFILES:
            self.sandbox, self.daemon = stack.enter_context(watched_host("--profile", name.strip("`")))
        elif name == WATCH:
            self.sandbox, self.daemon = stack.enter_context(watched_host())
        else:
            self.sandbox = stack.enter_context(Sandbox())

    def start(self, *arguments, program="Workload", env=None):
        how = {"launcher": "run", "profile": self.name.strip("`")} if self.name in PROFILES else {"launcher": None}
        extra = ["opentelemetry"] if self.name == OPENTELEMETRY else []
        with pinned(-1):
            self._programs.append(start_workload(self.sandbox, newest_dotnet(), *arguments, *extra, program=program,
                                                 env={**VARIABLES.get(self.name, {}), **(env or {})}, **how))
        return self._programs[-1]

    def attach(self, program):
        """Returns once the running program is being watched."""
        if self.name == WATCH:
            self.sandbox.run(CLRWATCH, "watch", "--url", self.daemon.url, program.pid)
        if self.daemon:
            live.process_of(self.daemon, program)
        if self.name in TOOL_OPTIONS:
            output = self.sandbox.folder / f"{program.pid}.csv"
            self._tools.append(self.sandbox.spawn(*diagnostic_tool(self.name), "collect", "--process-id", program.pid,
                                                  "--output", output, *TOOL_OPTIONS[self.name], name=self.name))
            wait_for(output.exists, what=f"{self.name} to write")

    def scrape(self, port):
        """The two tools write their files unasked."""
        if self.daemon or self.name == OPENTELEMETRY:
            url = self.daemon.url if self.daemon else f"http://127.0.0.1:{port}"
            with urllib.request.urlopen(f"{url}/metrics") as answer:
                assert b"gc_collections" in answer.read()

    def watchers(self):
        """The pids of all that watches from outside."""
        assert all(tool.running for tool in self._tools), [tool.log for tool in self._tools]
        return watchers(self.sandbox, self.daemon) if self.daemon else [tool.pid for tool in self._tools]

    def end_programs(self):
        for process in self._tools + self._programs:
            process.kill()
        self._programs, self._tools = [], []
        for output in self.sandbox.folder.glob("*.csv"):
            output.unlink()


def mean_and_margin(values):
    """The margin is half of the 95 % confidence interval."""
    return statistics.mean(values), T_95[len(values)] * statistics.stdev(values) / math.sqrt(len(values))
