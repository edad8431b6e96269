"""The programs that tracing must not change: legal but unusual ones, and real ones that others wrote."""

from dataclasses import dataclass, field

from .dotnet import find_powershell, find_sdk
from .paths import ROOT, WORKLOADS

SCRIPTS = ROOT / "tests" / "workloads" / "scripts"
ABORTED = -6


@dataclass(frozen=True)
class Program:
    name: str
    arguments: list  # of the runtime's host
    variables: dict = field(default_factory=dict)
    status: int = 0  # when nobody watches


def unusual(*cases, name=None, **options):
    return Program(name or cases[0], [WORKLOADS / "Unusual.dll", *cases], **options)


MEDLEY = unusual("Exceptions", "Loading", "Names", "Threads", "Heap", name="Medley")
LISTENING = unusual("Listening", "Exceptions", "Loading", "Heap")
FULL_HEAP = unusual("FullHeap", variables={"DOTNET_GCHeapHardLimit": "2000000"})
SERVER_GC = unusual("Heap", "Loading", name="ServerGc", variables={"DOTNET_gcServer": "1"})
HOSTILE_CONTEXTS = unusual("HostileContexts")
DEEP_TYPES = unusual("DeepTypes", variables={"NESTING": "100"})
ENDINGS = [unusual("Endings.ExitWhileOthersWork", status=42),
           *(unusual(f"Endings.{case}", status=ABORTED) for case in ("Unhandled", "FailFast", "StackOverflow"))]


def unusual_programs(profile):
    """The manual states that `detailed` is not for a program with such load contexts."""
    contexts = [] if profile == "detailed" else [HOSTILE_CONTEXTS]
    return [MEDLEY, LISTENING, FULL_HEAP, SERVER_GC, DEEP_TYPES, *contexts, *ENDINGS]


def fsharp_interactive(dotnet):
    return Program("fsi", [find_sdk(dotnet) / "FSharp" / "fsi.dll", SCRIPTS / "script.fsx"])


def powershell(dotnet):
    return Program("pwsh", [find_powershell(dotnet), "-NoProfile", "-NonInteractive", "-File", SCRIPTS / "script.ps1"],
                   {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"})


def msbuild(dotnet):
    """The compiler is a child process, and inherits the tracing."""
    sdk = find_sdk(dotnet)
    installation = sdk.parents[1]
    return Program("msbuild", [sdk / "MSBuild.dll", SCRIPTS / "library" / "Library.csproj", "-restore",
                               "-target:Rebuild", "-nologo", "-verbosity:quiet", "-terminalLogger:off",
                               "-nodeReuse:false", "-property:ImportDirectoryBuildProps=false"],
                   {"DOTNET_ROOT": installation, "DOTNET_HOST_PATH": installation / "dotnet",
                    "DOTNET_MSBUILD_SDK_RESOLVER_CLI_DIR": installation, "DOTNET_CLI_TELEMETRY_OPTOUT": "1"})


REAL = [fsharp_interactive, powershell, msbuild]
