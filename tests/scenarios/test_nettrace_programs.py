"""Files of programs that others wrote, as dotnet-trace records them with its own profiles. TraceEvent is the oracle."""

import pytest

from support import nettrace
from support.corpus import powershell
from support.dotnet import diagnostic_tool, find_sdk
from support.paths import WORKLOADS
from support.recordings import report_with_warnings

FLAGS = {
    "default": [],
    "gc-verbose": ["--profile", "gc-verbose"],
    "sampling": ["--profile", "dotnet-sampled-thread-time", *nettrace.providers("standard")],
    "ours": nettrace.providers("standard"),
    "no rundown": [*nettrace.providers("standard"), "--rundown", "false"],
}


def check(sandbox, dotnet, flags, name, *argv, env=None):
    path = nettrace.record(sandbox, dotnet, sandbox.folder / "a.nettrace", FLAGS[flags], *argv, env=env)
    result, warnings = report_with_warnings(path)
    [process] = result["processes"]
    totals = process["totals"]
    print(name, flags, totals["jit"]["methods"], totals["jit"]["seconds"], totals["gc"]["collections"],
          totals["gc"]["pause_seconds"], result["ingest"]["events_late"], nettrace.trace_event_statistics(path))
    assert process["name"] == name and result["ingest"]["events_malformed"] == 0
    assert ("shows no compilations" in warnings) == (totals["jit"]["methods"] is None)
    nettrace.assert_agrees_with_trace_event(path, process)


@pytest.mark.parametrize("flags", ["default", "ours"])
def test_powershell(sandbox, any_dotnet, flags):
    program = powershell(any_dotnet)
    check(sandbox, any_dotnet, flags, "pwsh", *program.arguments[:3], "-Command", "[GC]::Collect()",
          env=program.variables)


@pytest.mark.parametrize("flags", ["gc-verbose", "sampling"])
def test_the_compiler_of_c_sharp(sandbox, any_dotnet, flags):
    framework = max(any_dotnet.host.parent.glob("shared/Microsoft.NETCore.App/*"))
    (sandbox.folder / "a.cs").write_text('System.Console.WriteLine(System.Linq.Enumerable.Count("text"));')
    references = [f"-reference:{framework / name}.dll"
                  for name in ("System.Private.CoreLib", "System.Runtime", "System.Console", "System.Linq")]
    check(sandbox, any_dotnet, flags, "csc", find_sdk(any_dotnet) / "Roslyn" / "bincore" / "csc.dll", *references,
          f"-out:{sandbox.folder / 'a.dll'}", sandbox.folder / "a.cs", env={"DOTNET_GCgen0size": "400000"})


@pytest.mark.parametrize("flags", ["sampling", "no rundown"])
def test_dotnet_trace_itself(sandbox, dotnet, flags):
    other = nettrace.record(sandbox, dotnet, sandbox.folder / "other.nettrace", [], WORKLOADS / "Workload.dll", "tier")
    check(sandbox, dotnet, flags, "dotnet-trace", diagnostic_tool("dotnet-trace")[-1], "convert", other,
          "--format", "speedscope", env={"DOTNET_GCgen0size": "400000"})
