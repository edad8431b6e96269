"""The .NET runtimes of this machine. scripts/lib/dotnet.sh installs into the same places."""

import functools
import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .paths import ROOT, WORKLOADS

TESTED_VERSIONS = (8, 10)
ALL_VERSIONS = (8, 9, 10, 11)
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "clrwatch"


class MissingDotnet(Exception):
    pass


@dataclass(frozen=True)
class Dotnet:
    major: int
    host: Path
    roll_forward: str  # the policy under which this host picks that version

    @property
    def variables(self):
        return {
            "DOTNET_ROLL_FORWARD": self.roll_forward,
            # `report` waits for the tiering thread to end, several times over. By default it lingers for 4 s.
            "DOTNET_TC_BackgroundWorkerTimeoutMs": "0",
        }


def _installed(pattern):
    """Returns the finished installations of the cache, the highest version first."""
    folders = [marker.parent for marker in CACHE.glob(f"{pattern}/.complete")]
    return sorted(folders, key=lambda folder: [int(part) for part in re.findall(r"\d+", folder.name)], reverse=True)


def _hosts():
    """Microsoft's builds come first, since the one on PATH may be a distribution's."""
    on_path = shutil.which("dotnet")
    return [*(folder / "dotnet" for folder in _installed("microsoft-*")),
            *([Path(on_path).resolve()] if on_path else []),
            *(folder / "lib/dotnet/dotnet" for folder in _installed("dotnet-*"))]


def _built_for(runtime_config):
    options = json.loads(runtime_config.read_text())["runtimeOptions"]
    return int(options["framework"]["version"].split(".")[0])


@functools.cache
def _build_workloads():
    """Returns the major version that they were built for."""
    subprocess.run([ROOT / "scripts" / "build-workloads"], check=True)
    return _built_for(WORKLOADS / "Workload.runtimeconfig.json")


@functools.cache
def find_dotnet(major):
    """Returns that runtime, with the workloads built and able to run on it."""
    for host in _hosts():
        listing = subprocess.run([host, "--list-runtimes"], capture_output=True, text=True).stdout
        majors = {int(found) for found in re.findall(r"^Microsoft\.NETCore\.App (\d+)\.", listing, re.MULTILINE)}
        if major not in majors:
            continue
        usable = [found for found in majors if found >= _build_workloads()]
        if major == min(usable, default=None):
            return Dotnet(major, host, "Major")
        if major == max(usable, default=None):
            return Dotnet(major, host, "LatestMajor")
    raise MissingDotnet(f"no .NET {major} runtime can run the workloads; scripts/test installs one from a NuGet feed")


def newest_dotnet():
    for major in sorted(TESTED_VERSIONS, reverse=True):
        try:
            return find_dotnet(major)
        except MissingDotnet as error:
            missing = error
    raise missing


def _newest_for(dotnet, candidates, what):
    """Takes (major version of the runtime that it was built for, path) pairs."""
    usable = [candidate for candidate in candidates if candidate[0] <= dotnet.major]
    if not usable:
        raise MissingDotnet(f"no installed {what} runs on .NET {dotnet.major}")
    return max(usable)[1]


def find_sdk(dotnet):
    """Returns the folder of an SDK whose tools run on that runtime."""
    tools = [tool for host in _hosts() for tool in host.parent.glob("sdk/*/MSBuild.runtimeconfig.json")]
    return _newest_for(dotnet, [(_built_for(tool), tool.parent) for tool in tools], "SDK")


def find_powershell(dotnet):
    """Returns a pwsh.dll that runs on that runtime."""
    tools = [tool for folder in _installed("powershell-*") for tool in folder.glob("**/unix/pwsh.runtimeconfig.json")]
    return _newest_for(dotnet, [(_built_for(tool), tool.with_name("pwsh.dll")) for tool in tools], "PowerShell")


def diagnostic_tool(name):
    """Returns the command that runs Microsoft's dotnet-counters, dotnet-gcdump or dotnet-trace."""
    tools = [tool for folder in _installed("diagnostic-tools-*") for tool in folder.glob(f".store/**/any/{name}.dll")]
    if not tools:
        raise MissingDotnet(f"{name} is not installed; scripts/test takes it from a NuGet feed")
    return [newest_dotnet().host, "exec", "--roll-forward", "Major", tools[0]]
