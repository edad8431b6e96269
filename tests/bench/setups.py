"""The ways of watching a program that are compared. They run side by side on one CPU, so that noise hits all alike."""

import contextlib
import math
import statistics

from support import profiles
from support.dotnet import newest_dotnet
from support.paths import BRIDGE, WORKLOADS
from support.sandbox import Sandbox
from support.workload import start_workload

from .host import watched_host
from .meters import pinned

MASK = profiles.runtime_variables("standard")["DOTNET_LTTngConfig"]
UNTRACED = "untraced"

# These need no LTTng daemon.
VARIABLES = {
    UNTRACED: {},
    "untraced again": {},
    "the bridge alone": {"LD_PRELOAD": BRIDGE},
    "`standard` with no session": {"LD_PRELOAD": BRIDGE, **profiles.runtime_variables("standard")},
    "EventListener": {"DOTNET_STARTUP_HOOKS": WORKLOADS / "Listener.dll", "LISTENER_KEYWORDS": MASK.split(":")[1]},
    "EventPipe": {"DOTNET_EnableEventPipe": "1", "DOTNET_EventPipeConfig": MASK, "DOTNET_EventPipeRundown": "0",
                  "DOTNET_EventPipeOutputStreaming": "1", "DOTNET_EventPipeOutputPath": "/dev/null"},
}

# Student's t for 95 %, by the number of values.
T_95 = {2: 12.71, 3: 4.30, 4: 3.18, 5: 2.78, 6: 2.57, 8: 2.36, 10: 2.26, 12: 2.20}


class Setup:
    """Its name is one of VARIABLES, or a profile in backquotes."""

    def __init__(self, stack: contextlib.ExitStack, name: str) -> None:
        self.name, self.profile, self.daemon = name, name.strip("`"), None
        if name in VARIABLES:
            self.sandbox = stack.enter_context(Sandbox())
        else:
            self.sandbox, self.daemon = stack.enter_context(watched_host("--profile", self.profile))

    def start(self, *arguments, program="Workload", env=None):
        how = {"launcher": "run", "profile": self.profile} if self.daemon else {"launcher": None}
        with pinned(-1):
            return start_workload(self.sandbox, newest_dotnet(), *arguments, program=program,
                                  env={**VARIABLES.get(self.name, {}), **(env or {})}, **how)


def mean_and_margin(values: list[float]) -> tuple[float, float]:
    """The margin is half of the 95 % confidence interval."""
    return statistics.mean(values), T_95[len(values)] * statistics.stdev(values) / math.sqrt(len(values))
