"""Running the C# programs of tests/workloads."""

import json
from pathlib import Path

from . import profiles
from .paths import BRIDGE, BUILD, CLRWATCH, WORKLOADS
from .process import Process
from .waiting import DEADLINE


class Workload(Process):
    def ready(self, deadline=DEADLINE):
        """Waits for the program to reach a `ready` step."""
        line = self.read_line(deadline)
        assert line == "ready", f"expected 'ready' from {self.name}, not {line!r}"
        return self

    def report(self, deadline=DEADLINE):
        """Waits for a `report` step, and returns the process's own counters."""
        return json.loads(self.read_line(deadline))

    def release(self):
        """Lets the program go on from a `wait` step."""
        self.write_line()

    def remaining_lines(self, deadline=DEADLINE):
        """Waits for the end of the output."""
        return list(iter(lambda: self._lines.get(timeout=deadline), None))

    def finish(self, deadline=DEADLINE):
        """Waits for a clean exit."""
        status = self.wait(deadline)
        assert status == 0, f"{self.name} ended with status {status}:\n{self.log}"


def start_workload(sandbox, dotnet, *steps, program="Workload", profile="standard", launcher="variables", env=None,
                   unprivileged=False):
    """Starts PROGRAM.dll. The launcher says how tracing is switched on:

    "variables"  the bridge and the profile's variables are set here, so the clrwatch program is not needed
    "run"        through `clrwatch run --profile PROFILE`
    None         not at all
    """
    def reachable(path):
        return sandbox.reachable(path, unprivileged)

    argv = [reachable(dotnet.host), reachable(WORKLOADS) / f"{program}.dll", *steps]
    # A busy machine can exceed the tracer's 3 s, and the program would then start without its first events.
    variables = {**dotnet.variables, "LTTNG_UST_REGISTER_TIMEOUT": "30000"}
    if launcher == "variables":
        variables.update(profiles.runtime_variables(profile), LD_PRELOAD=reachable(BRIDGE))
    elif launcher == "run":
        argv = [reachable(BUILD) / CLRWATCH.name, "run", "--profile", profile, "--", *argv]
    elif launcher is not None:
        raise ValueError(f"unknown launcher {launcher!r}")
    variables.update(env or {})
    return sandbox.spawn(*argv, env=variables, unprivileged=unprivileged, name=Path(program).name, kind=Workload)
